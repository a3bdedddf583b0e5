//! A SPIR-V toolchain on one IR. Each module is a crate of its own, behind the feature of the same name.
//!
//! ```
//! # #[cfg(feature = "val")] {
//! use spirv_kit::{TargetEnv, binary, text, val};
//!
//! let source = "OpCapability Shader
//!               OpCapability Linkage
//!               OpMemoryModel Logical GLSL450";
//! let words = text::assemble(source, &Default::default())?;
//! let module = binary::read(&words)?;
//! assert!(val::validate(&module, TargetEnv::Universal1_6).is_ok());
//! assert_eq!(binary::write(&module), words);
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "binary")]
pub use spirv_kit_binary as binary;
#[cfg(feature = "cross")]
pub use spirv_kit_cross as cross;
pub use spirv_kit_diagnostic::{self as diagnostic, Diagnostic};
#[cfg(feature = "eval")]
pub use spirv_kit_eval as eval;
pub use spirv_kit_grammar::{self as grammar, TargetEnv};
#[cfg(feature = "interp")]
pub use spirv_kit_interp as interp;
#[cfg(feature = "ir")]
pub use spirv_kit_ir::{self as ir, Module};
#[cfg(feature = "link")]
pub use spirv_kit_link as link;
#[cfg(feature = "mutate")]
pub use spirv_kit_mutate as mutate;
#[cfg(feature = "opt")]
pub use spirv_kit_opt as opt;
#[cfg(feature = "reflect")]
pub use spirv_kit_reflect as reflect;
#[cfg(feature = "text")]
pub use spirv_kit_text as text;
#[cfg(feature = "val")]
pub use spirv_kit_val as val;
