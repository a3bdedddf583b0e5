//! The built-in passes and pipelines. Each function gives a [`Builtin`], which goes into a
//! [`Pipeline`](crate::Pipeline).
//!
//! ```
//! use std::num::NonZeroU32;
//!
//! use spirv_kit_opt::{Pipeline, passes};
//!
//! let pipeline = Pipeline::new()
//!     .then(passes::scalar_replacement(NonZeroU32::new(20)))
//!     .then(passes::performance())
//!     .then(passes::strip_debug());
//! assert!(pipeline.names().eq(["scalar-replacement", "-O", "strip-debug"]));
//! ```
//!
//! A function is named after its flag in `spirv-opt`, and `-O` and `-Os` are [`performance`] and [`size`].

pub use crate::builtin::Builtin;
pub use crate::dead::passes::*;
pub use crate::flow::passes::*;
pub use crate::housekeeping::passes::*;
pub use crate::inline::passes::*;
pub use crate::legalize::passes::*;
pub use crate::locals::passes::*;
pub use crate::loops::passes::*;
pub use crate::portability::ModeChange;
pub use crate::portability::passes::*;
pub use crate::recipes::passes::*;
pub use crate::resources::interface_passes::*;
pub use crate::resources::passes::*;
pub use crate::resources::{DescriptorSlot, PackingRule};
pub use crate::simplify::passes::*;
pub use crate::specialize::passes::*;
