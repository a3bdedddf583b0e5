//! The SPIR-V validator.

mod options;

pub use options::{Limits, Options};
