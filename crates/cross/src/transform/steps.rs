//! A target's list of transforms, and how it is run.

use crate::error::Result;
use crate::tree::{Form, Program};
use crate::{CommonOptions, Error, ErrorKind};

/// One step from the lifted tree towards what the target `T` can print.
///
/// A shared transform is a value that holds its configuration, and implements this for every `T`.
pub(crate) trait Transform<T> {
    /// What dumps and errors call it.
    fn name(&self) -> &'static str;

    fn apply(&self, program: &mut Program<'_>, target: &mut T) -> Result<()>;
}

/// A step of one target's own, with its name.
pub(crate) struct Own<T>(pub(crate) &'static str, pub(crate) fn(&mut Program<'_>, &mut T) -> Result<()>);

impl<T> Transform<T> for Own<T> {
    fn name(&self) -> &'static str {
        self.0
    }

    fn apply(&self, program: &mut Program<'_>, target: &mut T) -> Result<()> {
        self.1(program, target)
    }
}

/// A step that only some versions or options need: `&is_legacy.then_some(Step)`.
impl<T, Step: Transform<T>> Transform<T> for Option<Step> {
    fn name(&self) -> &'static str {
        self.as_ref().map_or("", Step::name)
    }

    fn apply(&self, program: &mut Program<'_>, target: &mut T) -> Result<()> {
        self.as_ref().map_or(Ok(()), |step| step.apply(program, target))
    }
}

/// Makes a value a shared transform: `shared!(Type, "name", |step, program| ..)`.
macro_rules! shared {
    ($step:ty, $name:literal, |$this:pat_param, $program:ident| $apply:expr) => {
        impl<T> $crate::transform::Transform<T> for $step {
            fn name(&self) -> &'static str {
                $name
            }

            fn apply(&self, $program: &mut $crate::tree::Program<'_>, _: &mut T) -> $crate::error::Result<()> {
                let $this = self;
                $apply
            }
        }
    };
}
pub(crate) use shared;

/// The translator's tree after one step. The form of the listing may change with any release.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct TreeDump {
    /// The step.
    pub step: &'static str,
    /// The listing.
    pub text: String,
}

/// Applies the steps in order, and gives the dumps that the options ask for.
///
/// With debug assertions on, the tree is verified after each step.
pub(crate) fn run<T>(
    program: &mut Program<'_>,
    target: &mut T,
    options: &CommonOptions,
    steps: &[&dyn Transform<T>],
) -> Result<Vec<TreeDump>> {
    // The module need not be valid. If it gives an ill-formed tree, no step is to blame for that.
    let first_flaw = if cfg!(debug_assertions) { program.verify().err() } else { None };
    let verifies = cfg!(debug_assertions) && first_flaw.is_none();
    let mut dumps = Vec::new();
    if options.dump_tree {
        let remark = first_flaw.map(|flaw| format!("malformed: {flaw}\n")).unwrap_or_default();
        dumps.push(TreeDump { step: "lift", text: remark + &program.dump() });
    }
    for step in steps {
        step.apply(program, target)?;
        if step.name().is_empty() {
            continue;
        }
        if verifies && let Err(flaw) = program.verify() {
            let message = format_args!("the step \"{}\" left a malformed tree: {flaw}", step.name());
            return Err(Error::new(ErrorKind::Internal, message));
        }
        if options.dump_tree {
            dumps.push(TreeDump { step: step.name(), text: program.dump() });
        }
    }
    debug_assert!(program.form == Form::Statements, "the steps have to include `Structure`");
    Ok(dumps)
}
