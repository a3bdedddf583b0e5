//! Finds likely mistakes in shaders that the validator accepts.
//!
//! Each finding is a warning with the code of a [`Rule`], the instruction, and the shader's line if the module records
//! it. The module need not be valid. Time and memory are linear.
//!
//! ```
//! # let source = "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main \"main\" %normal
//! #     OpName %normal \"normal\" %void = OpTypeVoid %action = OpTypeFunction %void %float = OpTypeFloat 32
//! #     %input = OpTypePointer Input %float %normal = OpVariable %input Input
//! #     %main = OpFunction %void None %action %entry = OpLabel OpReturn OpFunctionEnd";
//! # let module = spirv_kit_binary::read(&spirv_kit_text::assemble(source, &Default::default())?)?;
//! let findings = spirv_kit_lint::lint(&module, &Default::default());
//! assert_eq!(findings[0].code, "unused-input");
//! assert_eq!(findings[0].message, "the input %normal is never used");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod barriers;
mod context;
mod derivatives;
mod descriptors;
mod divergence;
mod report;
mod rule;
mod unused;
mod unwritten;

use spirv_kit_diagnostic::Diagnostic;
use spirv_kit_ir::Module;

use context::Context;
pub use rule::Rule;

/// What to look for, and how to report it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Options {
    /// The rules that are turned off.
    pub allowed: Vec<Rule>,
    /// The most findings to report. The last one says how many more there are.
    pub max_findings: usize,
    /// Messages call ids by their friendly names, and not by their numbers.
    pub friendly_names: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { allowed: Vec::new(), max_findings: 200, friendly_names: true }
    }
}

/// The findings in a module, in the order of its instructions.
pub fn lint(module: &Module, options: &Options) -> Vec<Diagnostic> {
    let cx = Context::new(module);
    let checks = [derivatives::check, barriers::check, descriptors::check, unwritten::check, unused::check];
    let mut findings = Vec::from_iter(checks.into_iter().flat_map(|check| check(&cx)));
    findings.retain(|finding| !options.allowed.contains(&finding.rule));
    report::describe(module, findings, options)
}
