//! What the runs of a comparison have reached of each module, and whether that earns a verdict.

mod census;
mod changes;
mod survey;

use std::collections::BTreeMap;
use std::fmt;

use spirv_kit_ir::Inst;
use spirv_kit_ir::view::EntryPoint;

use self::census::{Item, Role};
pub(crate) use self::survey::{Goal, Survey};
use crate::Options;
use crate::error::describe;
use crate::machine::{Facts, Machine};

/// How many of a module's instructions with an effect the runs reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Share {
    /// The writes that ran, and the computations whose value went into a compared result or chose a branch.
    pub reached: usize,
    /// All writes and computations, less those that can be shown never to matter.
    pub total: usize,
}

impl Share {
    /// The share that "same results" takes, in percent.
    pub const REQUIRED: usize = 90;

    /// Rounded down.
    pub fn percent(self) -> usize {
        (100 * self.reached).checked_div(self.total).unwrap_or(100)
    }
}

/// What the runs reached of both modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Coverage {
    /// Of the original.
    pub before: Share,
    /// Of the other module.
    pub after: Share,
}

impl Coverage {
    /// The lesser share.
    pub fn percent(self) -> usize {
        self.before.percent().min(self.after.percent())
    }
}

/// Too little of a module was reached. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    side: usize,
    scope: Scope,
    percent: usize,
    first: String,
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { percent, first, .. } = self;
        let module = ["original", "changed"][self.side];
        let what = if self.scope == Scope::Changes { "where the modules differ" } else { "with an effect" };
        write!(f, "the runs reached only {percent}% of the instructions {what}; ")?;
        write!(f, "the first that they missed is {first}, in the {module} module")
    }
}

pub(crate) fn surveys<'m>(
    facts: &'m [Facts<'m>; 2],
    entries: &[[EntryPoint<'m>; 2]],
    options: &Options,
) -> [Survey<'m>; 2] {
    let changes = changes::between(facts);
    [0, 1].map(|side| {
        let module = facts[side].module;
        // Where specialization constants keep their defaults, they decide branches as plain ones do.
        let frozen = (!options.specialize)
            .then(|| Machine::new(&facts[side], entries[0][side], BTreeMap::new(), 1).ok())
            .flatten();
        let constant = |id| {
            let plain = module.bool_value(id).map(u64::from).or_else(|| module.int_value(id));
            plain.or_else(|| frozen.as_ref()?.constant(id))
        };
        let items = census::items(module, entries.iter().map(|entry| entry[side].entry_point), constant);
        Survey::new(module, items, changes[side].clone())
    })
}

/// The instructions that a share is taken of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Scope {
    /// All that have an effect.
    Module,
    /// The stretch in which the modules differ, moves included. An operation counts there only once it has been
    /// reached with no operand that an input made zero.
    Changes,
}

/// Each instruction in the scope, and whether it was reached.
fn tally(survey: &Survey<'_>, scope: Scope) -> impl Iterator<Item = (Inst, bool)> + Clone {
    survey.items.iter().filter_map(move |&Item { inst, role }| match scope {
        Scope::Module => (role != Role::Move).then(|| (inst, survey.is_reached(inst))),
        Scope::Changes => survey.changes.as_ref()?.contains(&inst).then(|| (inst, survey.is_exercised(inst))),
    })
}

fn share(survey: &Survey<'_>, scope: Scope) -> Share {
    let all = tally(survey, scope);
    Share { reached: all.clone().filter(|&(_, is_reached)| is_reached).count(), total: all.count() }
}

pub(crate) fn of([before, after]: &[Survey<'_>; 2]) -> Coverage {
    Coverage { before: share(before, Scope::Module), after: share(after, Scope::Module) }
}

/// The share must be reached of each module, and also of the stretch in which they differ. Otherwise one changed
/// instruction could hide among the few that no run reaches.
pub(crate) fn gap(surveys: &[Survey<'_>; 2]) -> Option<Gap> {
    let mut all = [Scope::Module, Scope::Changes].into_iter().flat_map(|scope| [(scope, 0), (scope, 1)]);
    all.find_map(|(scope, side)| {
        let survey = &surveys[side];
        let percent = Some(share(survey, scope).percent()).filter(|&percent| percent < Share::REQUIRED)?;
        let (first, _) = tally(survey, scope).find(|&(_, is_reached)| !is_reached)?;
        Some(Gap { side, scope, percent, first: describe(survey.module.inst(first)) })
    })
}
