//! What measuring needs: the corpus, the reference tools, and generated modules. `cargo xtask` uses it too.

pub mod corpus;
pub mod generate;
pub mod paths;
pub mod reference;
