//! Translates SPIR-V to shading languages.
//!
//! ```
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
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// # Adding a target
//
// A target is a folder with a list of transforms and a printer that decides nothing; `glsl/mod.rs` is the model.
//
// 1. `lift::lift` gives a `tree::Program`: one entry point, structured statements, and typed expressions in which
//    arithmetic is operators, and every instruction without a form of its own is still a `Kind::Op` with the specification's operands. Phis are
//    variables already, and a function that was passed a global is a copy that names the global itself.
// 2. Run the shared transforms that the target needs (`transform/`), then its own. Most are one call of
//    `Program::rewrite` or `Program::rewrite_statements`, which turn each `Kind::Op` into operators, `Kind::Intrinsic`,
//    `Kind::Method` and the like with the builders of `tree/build.rs`. Use an operand as often as you like and add
//    statements with `Program::emit`: order and sharing are sorted out later. Source text that the output needs goes
//    into `Program::helpers`; what the target cannot say is `Program::unsupported`, with `Error::needs`.
// 3. `transform::structure` places temporaries, shapes loops and declares locals. `transform::names` comes last.
// 4. Implement `print::Dialect` (type names, literals), print the global declarations that `Usage` lists, and call
//    `Printer::body` for each function. A `Kind::Op` that is left becomes an error that names its instruction.

mod collections;
mod combined_samplers;
mod error;
#[cfg(feature = "front")]
pub mod front;
mod glsl;
mod hlsl;
mod lift;
mod limits;
mod lower;
mod msl;
mod options;
mod print;
mod transform;
mod tree;

pub use combined_samplers::{CombinedImageSampler, build_combined_image_samplers};
pub use error::{Error, ErrorKind};
pub use glsl::{GlslOptions, glsl};
pub use hlsl::{HlslInterface, HlslOptions, HlslRegisterClass, HlslSlot, hlsl};
pub use msl::{MslBinding, MslContents, MslInterface, MslOptions, MslPlatform, MslSlot, MslTable, msl};
pub use options::CommonOptions;

/// A module in another language.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Translation {
    /// The source text.
    pub source: String,
    /// For HLSL, the registers that were assigned.
    pub hlsl: Option<HlslInterface>,
    /// For MSL, the name of the function and what has to be bound.
    pub msl: Option<MslInterface>,
}
