//! Checks a pipeline's output: by its decorations, and by running it beside the input. Finds the step that is to blame.

mod guarantees;
mod rebinding;

use std::borrow::Cow;
use std::fmt;

use spirv_kit_interp::{Comparison, Difference, Options, Report, compare, examine};
use spirv_kit_ir::{Editor, Module};

pub use self::guarantees::Guarantees;
use self::rebinding::Rebinding;
use crate::{Error, ErrorKind, Observer, Pipeline};

/// In the hunt for a culprit, each step of the pipeline gets one part in this many of the budget.
const BUDGET_PER_STEP: u64 = 4;

/// What the interpreter says of a pipeline that it found no fault with. It displays as a phrase.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use = "the interpreter may have been unable to tell"]
pub enum Verified {
    /// The module gives the same results as before.
    Same,
    /// The runs reached too little, the interpreter cannot run the module, or a pass changed results on purpose. The
    /// text says which.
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

/// All that [`Pipeline::examine`] finds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "a result may have changed"]
pub enum Examination {
    /// No difference was found.
    NoFault(Report),
    /// The pass with this name changed results on purpose, and no other pass was seen to.
    Deliberate(String),
    /// A result changed. [`Error::pass`] is the first pass that changed it, and the difference has the inputs.
    Fault(Error, Difference),
}

impl Examination {
    /// The verdict alone.
    ///
    /// # Errors
    /// That of a fault.
    pub fn verdict(self) -> Result<Verified, Error> {
        Ok(match self {
            Self::NoFault(Report { comparison: Comparison::CannotTell(doubt), .. }) => {
                Verified::CannotTell(doubt.to_string())
            }
            Self::NoFault(_) => Verified::Same,
            Self::Deliberate(pass) => Verified::CannotTell(format!(
                "{pass} changes results or bindings on purpose, and no other pass was seen to"
            )),
            Self::Fault(error, _) => return Err(error),
        })
    }
}

/// Makes the checks that need no run after each pass, and follows the bindings.
struct Audit<'p> {
    pipeline: &'p Pipeline,
    guarantees: Option<Guarantees>,
    rebinding: Rebinding,
}

impl Observer for Audit<'_> {
    fn before(&mut self, step: &str, depth: usize, editor: &Editor) -> Result<(), Error> {
        match depth {
            0 if self.pipeline.is_deliberate(step) => self.rebinding.before_pass(editor),
            0 => self.guarantees = Some(Guarantees::of(editor)),
            _ => {}
        }
        Ok(())
    }

    fn rebuilt(&mut self) {
        self.guarantees = None;
    }

    fn after(&mut self, step: &str, depth: usize, editor: &Editor) -> Result<(), Error> {
        match depth {
            0 if self.pipeline.is_deliberate(step) => self.rebinding.after_pass(editor),
            0 => return self.guarantees.take().map_or(Ok(()), |guarantees| guarantees.check(editor)),
            _ => {}
        }
        Ok(())
    }
}

/// Compares the module after every step with what it should equal, on the inputs that showed a difference.
struct Culprit<'m> {
    pipeline: &'m Pipeline,
    options: Options,
    /// The original, or what the last step that changed results on purpose made of it.
    expected: Cow<'m, Module>,
    /// The name of that step.
    deliberate: Option<String>,
    /// Since `expected`.
    rebinding: Rebinding,
    /// The editor's revision when it was last compared.
    compared: Option<u64>,
}

impl Observer for Culprit<'_> {
    fn before(&mut self, step: &str, _: usize, editor: &Editor) -> Result<(), Error> {
        if self.pipeline.is_deliberate(step) {
            self.rebinding.before_pass(editor);
        }
        Ok(())
    }

    fn after(&mut self, step: &str, depth: usize, editor: &Editor) -> Result<(), Error> {
        let is_unchanged = self.compared.replace(editor.revision()) == Some(editor.revision());
        // After a deliberate change only whole passes are compared, since most pipelines then have no fault to find.
        if depth > 0 && (is_unchanged || self.deliberate.is_some()) {
            return Ok(());
        }
        let is_deliberate = self.pipeline.is_deliberate(step);
        if is_deliberate {
            self.rebinding.after_pass(editor);
        }
        self.options.rebound.clone_from(&self.rebinding.origins);
        let module = editor.snapshot()?;
        match compare(&self.expected, &module, &self.options) {
            Comparison::Different(_) if is_deliberate => {
                self.deliberate = Some(step.to_owned());
                self.expected = Cow::Owned(module);
                self.rebinding = Rebinding::default();
                Ok(())
            }
            Comparison::Different(difference) => Err(changed(&difference)),
            _ => Ok(()),
        }
    }
}

fn changed(difference: &Difference) -> Error {
    Error::new(ErrorKind::Miscompiled, format!("a result changed: {difference}"))
}

impl Pipeline {
    fn is_deliberate(&self, step: &str) -> bool {
        self.passes.iter().any(|pass| pass.name() == step && !pass.keeps_results())
    }

    /// Checks that `optimized`, which this pipeline made of `original`, gives the same results and has lost no
    /// [guarantee](Guarantees). Resources that a pass has bound elsewhere are followed there.
    ///
    /// A pass that does not [keep results](crate::Pass::keeps_results) is not blamed for a difference. The passes
    /// before and after it are then checked apart.
    ///
    /// # Errors
    /// If any other pass changed a result or lost a guarantee. [`Error::pass`] is the first that did.
    pub fn verify(&self, original: &Module, optimized: &Module) -> Result<Verified, Error> {
        self.examine(original, optimized, &Options::default())?.verdict()
    }

    /// [`verify`](Self::verify) with the caller's inputs, seed and budget, and with all that it finds.
    ///
    /// # Errors
    /// If a pass lost a guarantee.
    pub fn examine(&self, original: &Module, optimized: &Module, options: &Options) -> Result<Examination, Error> {
        let mut audit = Audit { pipeline: self, guarantees: None, rebinding: Rebinding::default() };
        self.run_observed(&mut original.clone(), &mut audit)?;
        let mut options = options.clone();
        options.rebound = audit.rebinding.origins;
        options.fast_math |= self.options.fast_math;
        // Once a pass has fixed the constants, only their defaults can be compared.
        options.specialize &= !self.passes.iter().any(|pass| pass.fixes_spec_constants());
        let report = examine(original, optimized, &options);
        match report.comparison {
            Comparison::Different(difference) => Ok(self.blame(original, optimized, options, difference)),
            _ => Ok(Examination::NoFault(report)),
        }
    }

    /// Runs the pipeline again and compares after each step, which fails at the first that is to blame.
    fn blame(
        &self,
        original: &Module,
        optimized: &Module,
        mut options: Options,
        difference: Difference,
    ) -> Examination {
        let budget = options.budget_for(original);
        let mut replay = options.clone();
        replay.inputs = difference.inputs().cloned().unwrap_or_default();
        replay.search = false;
        replay.trials = 0;
        replay.budget = Some(budget / BUDGET_PER_STEP);
        let mut culprit = Culprit {
            pipeline: self,
            options: replay,
            expected: Cow::Borrowed(original),
            deliberate: None,
            rebinding: Rebinding::default(),
            compared: None,
        };
        if let Err(error) = self.run_observed(&mut original.clone(), &mut culprit) {
            return Examination::Fault(error, difference);
        }
        let Some(pass) = culprit.deliberate else { return Examination::Fault(changed(&difference), difference) };
        // Other inputs may show a fault in the passes after the deliberate one.
        options.rebound = culprit.rebinding.origins;
        options.budget = Some(budget / 2);
        match compare(&culprit.expected, optimized, &options) {
            Comparison::Different(difference) => Examination::Fault(changed(&difference), difference),
            _ => Examination::Deliberate(pass),
        }
    }
}
