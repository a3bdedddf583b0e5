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
//! val::validate(&module, TargetEnv::Universal1_6)?;
//! assert_eq!(binary::write(&module), words);
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Options are structs with public fields that later releases add to: start from `Default`, and set what you need.
//! Every error converts into a [`Diagnostic`], and implements [`Diagnose`].
//!
//! # Features
//!
//! With `default-features = false` only [`grammar`] and [`diagnostic`] are built. A feature turns on those that it needs.
//!
//! | Feature | Gives | Default |
//! |---|---|---|
//! | `ir` | `Module`, and the means to read, edit and build one | yes |
//! | `binary` | Words or bytes to a module, and back | yes |
//! | `text` | The assembler and disassembler | yes |
//! | `val` | The validator | yes |
//! | `opt` | The optimizer | yes |
//! | `link` | The linker | yes |
//! | `reflect` | Resources, interfaces and layouts | yes |
//! | `cross` | Translation to GLSL, HLSL, MSL and WGSL | yes |
//! | `glsl`, `hlsl`, `msl`, `wgsl` | One of those targets alone | yes |
//! | `front` | `cross::front`: validation, optimization, reflection and translation in one interface | yes |
//! | `mutate` | The reducer and the fuzzer | yes |
//! | `spirv` | Conversions to and from the enums of the `spirv` crate | yes |
//! | `uniformity` | Which values and blocks are the same for all invocations | no |
//! | `eval` | What each pure instruction computes | no |
//! | `interp` | The interpreter, and with `opt` the check of a pipeline's results | no |
//! | `diff` | A diff of two modules that matches ids by meaning | no |
//! | `lint` | Likely mistakes in valid shaders | no |
//! | `inspect` | Drawings of control flow, and embedded sources | no |
//! | `render` | Diagnostics as text for a terminal | no |
//! | `json` | Diagnostics and reflection as JSON | no |
//! | `csv` | The linker's tables of function variants | no |

#[cfg(feature = "binary")]
pub use spirv_kit_binary as binary;
pub use spirv_kit_diagnostic::{self as diagnostic, Diagnose, Diagnostic};
#[cfg(feature = "diff")]
pub use spirv_kit_diff as diff;
#[cfg(feature = "eval")]
pub use spirv_kit_eval as eval;
pub use spirv_kit_grammar::{self as grammar, TargetEnv};
#[cfg(feature = "inspect")]
pub use spirv_kit_inspect as inspect;
#[cfg(feature = "interp")]
pub use spirv_kit_interp as interp;
#[cfg(feature = "ir")]
pub use spirv_kit_ir::{self as ir, Module};
#[cfg(feature = "link")]
pub use spirv_kit_link as link;
#[cfg(feature = "lint")]
pub use spirv_kit_lint as lint;
#[cfg(feature = "mutate")]
pub use spirv_kit_mutate as mutate;
#[cfg(feature = "opt")]
pub use spirv_kit_opt as opt;
#[cfg(feature = "reflect")]
pub use spirv_kit_reflect as reflect;
#[cfg(feature = "text")]
pub use spirv_kit_text as text;
#[cfg(feature = "uniformity")]
pub use spirv_kit_uniformity as uniformity;
#[cfg(feature = "val")]
pub use spirv_kit_val as val;

/// Translates SPIR-V to shading languages.
#[cfg(any(feature = "glsl", feature = "hlsl", feature = "msl", feature = "wgsl"))]
pub mod cross {
    pub use spirv_kit_cross::*;
    #[cfg(feature = "front")]
    pub use spirv_kit_driver as front;
}
