//! Translates SPIR-V to shading languages.
//!
//! ```
//! # #[cfg(feature = "glsl")] {
//! let source = r#"OpCapability Shader
//!                 OpMemoryModel Logical GLSL450
//!                 OpEntryPoint Vertex %main "main"
//!         %void = OpTypeVoid
//!           %fn = OpTypeFunction %void
//!         %main = OpFunction %void None %fn
//!        %entry = OpLabel
//!                 OpReturn
//!                 OpFunctionEnd"#;
//! let module = spirv_kit_binary::read(&spirv_kit_text::assemble(source, &Default::default())?)?;
//! let glsl = spirv_kit_cross::glsl(&module, &Default::default())?;
//! assert_eq!(glsl.source, "#version 450\n\nvoid main()\n{\n}\n");
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// docs/cross-compiler.md describes the tree, the shared transforms, and how to add a target.

// Each target uses only some of the shared parts.
#![cfg_attr(
    not(all(feature = "glsl", feature = "hlsl", feature = "msl", feature = "wgsl")),
    allow(dead_code, unused_imports, unused_macros)
)]

mod collections;
mod combined_samplers;
mod error;
mod gate;
#[cfg(feature = "glsl")]
mod glsl;
#[cfg(feature = "hlsl")]
mod hlsl;
mod lift;
mod limits;
mod lower;
#[cfg(feature = "msl")]
mod msl;
mod options;
mod polyfill;
mod print;
mod slots;
mod transform;
mod tree;
#[cfg(feature = "wgsl")]
mod wgsl;

pub use combined_samplers::{CombinedImageSampler, add_combined_image_samplers, build_combined_image_samplers};
pub use error::{Error, ErrorKind};
#[cfg(feature = "glsl")]
pub use glsl::*;
#[cfg(feature = "hlsl")]
pub use hlsl::*;
#[cfg(feature = "msl")]
pub use msl::*;
pub use options::table::{COption, Flag, FlagOperands, OptionTable, Setting};
pub use options::{CommonOptions, MaskedLocation};
pub use slots::SlotClaims;
pub use transform::TreeDump;
pub use transform::names::FinalName;
#[cfg(feature = "wgsl")]
pub use wgsl::*;
