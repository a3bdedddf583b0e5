//! Findings as the checks make them, and as diagnostics. Only those that are reported are put into words.

use spirv_kit_diagnostic::{Diagnostic, Place};
use spirv_kit_ir::{Entity, Id, InstRef, Module};
use spirv_kit_text::{Names, ShaderLines, show_instruction};

use crate::{Options, Rule};

/// A breach of a rule.
pub(crate) struct Finding<'m> {
    pub(crate) rule: Rule,
    /// The instruction to blame.
    pub(crate) inst: InstRef<'m>,
    /// What the message names: a variable, or else the block of `inst`.
    pub(crate) subject: Id,
    /// The instruction that explains it.
    pub(crate) cause: Option<InstRef<'m>>,
}

impl Finding<'_> {
    fn message(&self, names: &Names) -> String {
        let op = self.inst.op();
        let subject = names.show(self.subject);
        match self.rule {
            Rule::DivergentDerivative => {
                format!("{op} takes a derivative in divergent control flow, in block {subject}")
            }
            Rule::UnprovenDerivative => {
                format!(
                    "{op} takes a derivative in control flow that is likely but not plainly uniform, in block {subject}"
                )
            }
            Rule::DivergentBarrier => {
                format!("{op} waits for the whole workgroup in divergent control flow, in block {subject}")
            }
            Rule::MissingNonUniform => {
                format!("{op} uses a descriptor of {subject} by a non-uniform index, but its operand lacks NonUniform")
            }
            Rule::NeverWritten => format!("the variable {subject} is read, but never written"),
            Rule::UnusedInput => format!("the input {subject} is never used"),
            Rule::UnusedResource => format!("the resource {subject} is never used"),
        }
    }

    fn cause_label(&self) -> &'static str {
        match self.rule {
            Rule::DivergentDerivative | Rule::DivergentBarrier => "invocations can part here",
            Rule::UnprovenDerivative => "this depends on memory or on a call",
            Rule::MissingNonUniform => "indexed here",
            Rule::NeverWritten => "defined here",
            Rule::UnusedInput | Rule::UnusedResource => "of this type",
        }
    }
}

pub(crate) fn describe(module: &Module, mut findings: Vec<Finding<'_>>, options: &Options) -> Vec<Diagnostic> {
    if findings.is_empty() {
        return Vec::new();
    }
    findings.sort_by_key(|finding| (finding.inst.handle(), finding.rule));
    let left_out = findings.len().saturating_sub(options.max_findings);
    findings.truncate(options.max_findings);

    let names = if options.friendly_names { Names::new(module) } else { Names::raw() };
    let mut lines = ShaderLines::new(module);
    let place = |inst: InstRef<'_>| Place::instruction(inst.handle().index() + 1, show_instruction(inst, &names));
    let mut diagnostics = Vec::from_iter(findings.iter().map(|finding| {
        let mut diagnostic = Diagnostic::warning(finding.rule.code(), finding.message(&names));
        diagnostic.places.push(place(finding.inst));
        diagnostic.places.extend(finding.cause.map(|cause| place(cause).with_label(finding.cause_label())));
        diagnostic.places.extend(lines.place_of(finding.inst.handle()));
        if finding.cause.is_none() && matches!(finding.rule, Rule::DivergentDerivative | Rule::DivergentBarrier) {
            diagnostic.notes.push("the function is called in divergent control flow".to_owned());
        }
        diagnostic.with_help(finding.rule.help())
    }));
    if let Some(last) = diagnostics.last_mut().filter(|_| left_out > 0) {
        last.notes.push(format!("the limit on findings leaves out {left_out} more"));
    }
    diagnostics
}
