//! Runs a module before and after a pipeline, and finds the step that changed a result.

use std::borrow::Cow;
use std::fmt;

use spirv_kit_interp::{Comparison, Options, compare};
use spirv_kit_ir::{Editor, Module};

use crate::{Error, ErrorKind, Observer, Pipeline};

/// What the interpreter says of a pipeline that it found no fault with. It displays as a phrase.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use = "the interpreter may have been unable to tell"]
pub enum Verified {
    /// The module gives the same results as before.
    Same,
    /// The interpreter cannot run the module, or a pass changed results on purpose. The text says which.
    CannotTell(String),
}

impl fmt::Display for Verified {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same => formatter.write_str("same results"),
            Self::CannotTell(reason) => write!(formatter, "cannot tell: {reason}"),
        }
    }
}

/// Compares the module after every step with what it should equal.
struct Culprit<'m> {
    pipeline: &'m Pipeline,
    options: &'m Options,
    /// The original, or what the last step that changed results on purpose made of it.
    expected: Cow<'m, Module>,
    /// The name of that step.
    deliberate: Option<String>,
    /// The editor's revision when it was last compared.
    compared: Option<u64>,
}

impl Observer for Culprit<'_> {
    fn after(&mut self, step: &str, depth: usize, editor: &Editor) -> Result<(), Error> {
        let is_unchanged = self.compared.replace(editor.revision()) == Some(editor.revision());
        if is_unchanged && depth > 0 {
            return Ok(());
        }
        let module = editor.snapshot()?;
        let verdict = judge(&self.expected, &module, self.options);
        let is_deliberate = self.pipeline.passes.iter().any(|pass| pass.name() == step && !pass.keeps_results());
        if !is_deliberate {
            return verdict.map(drop);
        }
        if verdict.is_err() {
            self.deliberate = Some(step.to_owned());
        }
        self.expected = Cow::Owned(module);
        Ok(())
    }
}

fn judge(before: &Module, after: &Module, options: &Options) -> Result<Verified, Error> {
    match compare(before, after, options) {
        Comparison::Same => Ok(Verified::Same),
        Comparison::CannotTell(reason) => Ok(Verified::CannotTell(reason.to_string())),
        Comparison::Different(how) => Err(Error::new(ErrorKind::Miscompiled, format!("a result changed: {how}"))),
    }
}

impl Pipeline {
    /// Checks in the interpreter that `optimized`, which this pipeline made of `original`, gives the same results.
    ///
    /// A pass that does not [keep results](crate::Pass::keeps_results) is not blamed for a difference. The passes
    /// before and after it are then checked apart.
    ///
    /// # Errors
    /// If any other pass changed a result. [`Error::pass`] is the first that did.
    pub fn verify(&self, original: &Module, optimized: &Module) -> Result<Verified, Error> {
        let mut options = Options::default();
        options.fast_math = self.options.fast_math;
        // Once a pass has fixed the constants, only their defaults can be compared.
        options.specialize = !self.passes.iter().any(|pass| pass.fixes_spec_constants());
        let difference = match judge(original, optimized, &options) {
            Ok(verified) => return Ok(verified),
            Err(difference) => difference,
        };
        // Runs the pipeline again and compares after each step, which fails at the first that is to blame.
        let expected = Cow::Borrowed(original);
        let mut culprit = Culprit { pipeline: self, options: &options, expected, deliberate: None, compared: None };
        self.run_observed(&mut original.clone(), &mut culprit)?;
        let pass = culprit.deliberate.ok_or(difference)?;
        judge(&culprit.expected, optimized, &options).map(drop)?;
        let reason = format!("{pass} changes results or bindings on purpose, and no other pass was seen to");
        Ok(Verified::CannotTell(reason))
    }
}
