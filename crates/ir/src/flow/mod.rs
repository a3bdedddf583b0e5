//! Control flow: graphs, dominators, and the structured constructs of a function.

mod control_flow;
mod dominators;
mod graph;

pub use control_flow::{Construct, ControlFlow};
pub use dominators::Dominators;
pub use graph::{Graph, Node};
