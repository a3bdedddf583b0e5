//! Runs a module before and after a pipeline, and finds the step that changed a result.

use spirv_kit_interp::{Comparison, Options, compare};
use spirv_kit_ir::{Editor, Module};

use crate::{Error, ErrorKind, Observer, Pipeline};

/// What the interpreter says of a pipeline that it found no fault with.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use = "the interpreter may have been unable to tell"]
pub enum Verified {
    /// The module gives the same results as before.
    Same,
    /// The interpreter cannot run the module, for this reason.
    CannotTell(String),
}

/// Compares the module with the original after every step.
struct Culprit<'m> {
    original: &'m Module,
    options: &'m Options,
    /// The editor's revision when it was last compared.
    compared: Option<u64>,
}

impl Observer for Culprit<'_> {
    fn after(&mut self, _: &str, depth: usize, editor: &Editor) -> Result<(), Error> {
        if self.compared.replace(editor.revision()) == Some(editor.revision()) && depth > 0 {
            return Ok(());
        }
        judge(self.original, &editor.snapshot()?, self.options).map(drop)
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
    /// # Errors
    /// If it does not. [`Error::pass`] is the first pass that changed a result.
    pub fn verify(&self, original: &Module, optimized: &Module) -> Result<Verified, Error> {
        let mut options = Options::default();
        options.fast_math = self.options.fast_math;
        // Once a pass has fixed the constants, only their defaults can be compared.
        options.specialize = !self.names().any(|name| matches!(name, "freeze-spec-const" | "specialize"));
        judge(original, optimized, &options).or_else(|error| {
            self.run_observed(&mut original.clone(), &mut Culprit { original, options: &options, compared: None })?;
            Err(error)
        })
    }
}
