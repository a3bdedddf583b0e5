//! Looking into a module: its control flow as a graph or a picture, and what it records of how it was compiled.
//!
//! The module need not be valid, and its names and strings stay text in every output.
//!
//! ```
//! # let source = "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main \"main\"
//! #     %file = OpString \"../a.vert\" OpSource GLSL 450 %file \"void main() {}\"
//! #     %void = OpTypeVoid %action = OpTypeFunction %void
//! #     %main = OpFunction %void None %action %entry = OpLabel OpReturn OpFunctionEnd";
//! # let module = spirv_kit_binary::read(&spirv_kit_text::assemble(source, &Default::default())?)?;
//! assert!(spirv_kit_inspect::dot(&module).starts_with("digraph {"));
//! assert!(spirv_kit_inspect::svg(&module)?.contains("OpReturn"));
//!
//! let sources = spirv_kit_inspect::sources(&module)?;
//! assert_eq!(sources[0].name, "../a.vert");
//! assert_eq!(sources[0].safe_path, "a.vert");
//! assert_eq!(sources[0].text, b"void main() {}");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod dot;
mod edges;
mod error;
mod picture;
mod safe_paths;
mod sources;

pub use dot::dot;
pub use error::Error;
pub use picture::svg;
pub use sources::{Source, compiler_arguments, sources};
