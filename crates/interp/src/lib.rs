//! Runs an entry point on seeded inputs, and tells whether two modules give the same results.
//!
//! Inputs and results are named as the host names them, by binding, offset, location, built-in and specialization id,
//! so two modules need share no id. What the interpreter cannot run gives an [`Error`], or no verdict.
//!
//! ```
//! use spirv_kit_interp::{Comparison, Options, compare};
//!
//! let shader = |instruction: &str| {
//!     let source = format!(
//!         r#"OpCapability Shader
//!            OpMemoryModel Logical GLSL450
//!            OpEntryPoint Vertex %main "main" %in %out
//!            OpDecorate %in Location 0
//!            OpDecorate %out Location 0
//!            %void = OpTypeVoid
//!            %signature = OpTypeFunction %void
//!            %int = OpTypeInt 32 1
//!            %two = OpConstant %int 2
//!            %input = OpTypePointer Input %int
//!            %output = OpTypePointer Output %int
//!            %in = OpVariable %input Input
//!            %out = OpVariable %output Output
//!            %main = OpFunction %void None %signature
//!            %entry = OpLabel
//!            %x = OpLoad %int %in
//!            %y = {instruction}
//!            OpStore %out %y
//!            OpReturn
//!            OpFunctionEnd"#
//!     );
//!     spirv_kit_binary::read(&spirv_kit_text::assemble(&source, &Default::default()).unwrap()).unwrap()
//! };
//! let doubled = shader("OpIMul %int %x %two");
//! let options = Options::default();
//! assert_eq!(compare(&doubled, &shader("OpIAdd %int %x %x"), &options), Comparison::Same);
//! assert!(matches!(compare(&doubled, &shader("OpIMul %int %x %x"), &options), Comparison::Different(_)));
//! ```

mod compare;
mod coverage;
mod device;
mod error;
mod inputs;
#[cfg(feature = "json")]
mod json;
mod judge;
mod machine;
mod options;
mod outcome;
mod pair;
mod place;
mod search;
mod seed;
mod settings;
mod source;
mod trace;
mod variation;
mod verdict;

pub use compare::{compare, examine};
pub use coverage::{Coverage, Gap, Share};
pub use device::compare_with_device;
pub use error::Error;
pub use inputs::{Input, Inputs};
#[cfg(feature = "json")]
pub use json::{InputError, buffer_named};
pub use options::{Buffers, Options};
pub use outcome::{Outcome, StageInput};
pub use place::{Binding, Place, Port, Resource};
use spirv_kit_ir::Module;
pub use verdict::{Comparison, Difference, Doubt, Report};

/// Runs one workgroup of a compute entry point, or four invocations of any other, and gives all that they wrote.
///
/// The entry point is the first that [`Options::entry_point`] allows. Specialization constants keep their defaults,
/// unless [`Options::inputs`] has others.
///
/// # Errors
/// If the run cannot reach its end.
pub fn run(module: &Module, options: &Options) -> Result<Outcome, Error> {
    let entry = options.entry_points(module).next().ok_or(Error::NoEntryPoint)?;
    let facts = machine::Facts::new(module, Default::default());
    let mut source = source::Source::new(&inputs::Trial::plain(options));
    let conditions = machine::Conditions { step_limit: options.step_limit, keeps_inputs: true, ..Default::default() };
    machine::Runner::new(&facts, entry, &options.buffers).run(&mut source, conditions)
}

/// The bits of a scalar, or `None` where it is undefined.
type Cell = Option<u64>;
