//! Which loops are worth unrolling.
//!
//! A loop is judged together with the countable loops inside it. One walk estimates what is left of that nest once its
//! counters are constants: what depends on them alone folds, what does not vary with a counter is computed once, and a
//! local array whose indices all become constants leaves memory.

use spirv_kit_grammar::LoopControl;

use super::shape::{CountedExit, Loop};
use crate::analysis::{memory, traits};
use crate::limits::Growth;
use crate::prelude::*;
use crate::simplify::fold;

/// Iterations are counted up to this many.
const TRIP_LIMIT: usize = 8;
/// The same for a loop that asks to be unrolled.
const REQUESTED_TRIP_LIMIT: usize = 128;
/// A nest has at most this many levels of loops.
const DEPTH_LIMIT: usize = 4;
/// Its innermost body runs at most this often.
const RUN_LIMIT: usize = 1024;
/// The choice is made again at most this often, when an array that it counted on turns out to stay in memory.
const REVISION_LIMIT: usize = 2;
/// The instructions around each copy of a body that has a `continue`.
const CONTINUE_OVERHEAD: usize = 6;
/// What a branch that stays counts as: itself, and the label that it leads to.
const BRANCH_SIZE: usize = 2;

/// The loops to unroll now, by their headers. They are the innermost of their nests: those around them are chosen
/// again afterwards, so the code never passes through a size that was not estimated.
pub(super) type Choice = Map<Node, CountedExit>;

/// Chooses nests that add at most `room` instructions in all.
pub(super) fn choose(editor: &Editor, flow: &ControlFlow, room: usize, growth: &mut Growth) -> Choice {
    let mut countable = Vec::new();
    for found in flow.loops().filter_map(|construct| Loop::new(flow, construct)) {
        let is_requested = found.control(editor, flow).contains(LoopControl::Unroll);
        let limit = if is_requested { REQUESTED_TRIP_LIMIT } else { TRIP_LIMIT };
        if found.can_unroll(editor, flow) {
            countable.extend(found.counted_exit(editor, flow, limit, growth).map(|exit| (found, exit)));
        }
    }
    let mut planner = Planner {
        editor,
        flow,
        countable: countable.iter().map(|&(found, exit)| (found.construct.header, (found, exit))).collect(),
        stays_in_memory: Map::default(),
    };
    for _ in 0..=REVISION_LIMIT {
        let (choice, fixed_chains) = planner.choose(&countable, room);
        if !planner.note_arrays_that_stay(&fixed_chains) {
            return choice;
        }
    }
    Choice::default()
}

struct Planner<'e> {
    editor: &'e Editor,
    flow: &'e ControlFlow,
    countable: Map<Node, (Loop, CountedExit)>,
    /// The local variables that are known not to become values, or are assumed to.
    stays_in_memory: Map<Id, bool>,
}

/// What unrolling makes of a nest.
#[derive(Default)]
struct Estimate {
    size_before: usize,
    size_after: usize,
    /// The instructions that one run of the nest no longer executes.
    saved: usize,
    /// The access chains into local variables whose indices become constants.
    fixed_chains: Vec<Id>,
    /// The countable loops that hold no others.
    innermost: Vec<(Loop, CountedExit)>,
}

/// How a value differs between the copies of its instruction.
#[derive(Clone, Copy)]
struct Variation {
    /// A bit for each level of the nest with whose counter it changes.
    levels: u8,
    /// Whether each copy is a constant, or a fixed place in a variable that leaves memory.
    folds: bool,
}

/// A loop around the block that is being estimated.
struct Level {
    construct: Construct,
    /// `None` for a loop that stays.
    unrolled: Option<(Loop, CountedExit)>,
}

/// Where in a nest an instruction stands.
struct Place<'n> {
    node: Node,
    /// The loops around it, outermost first.
    nest: &'n [Level],
    /// Whether the whole nest lies in a loop that stays.
    is_in_loop: bool,
}

/// The copies of a value that changes with these levels.
fn copies(nest: &[Level], levels: u8) -> usize {
    let varying = nest.iter().enumerate().filter(|&(depth, _)| levels >> depth & 1 != 0);
    let trips = varying.filter_map(|(_, level)| level.unrolled).map(|(_, exit)| exit.trip_count());
    trips.product()
}

impl Planner<'_> {
    /// Takes nests in order while `room` lasts. Also gives the access chains that they make constant.
    fn choose(&mut self, countable: &[(Loop, CountedExit)], mut room: usize) -> (Choice, Vec<Id>) {
        let mut choice = Choice::default();
        let mut fixed_chains = Vec::new();
        let mut taken_until = Node::new(0);
        for &(found, _) in countable {
            if found.construct.header < taken_until {
                continue;
            }
            let Some(estimate) = self.estimate(found) else { continue };
            let added = estimate.size_after.saturating_sub(estimate.size_before);
            // Without a request, only arrays that leave memory are worth more code: the driver can do the rest.
            let is_wanted = found.control(self.editor, self.flow).contains(LoopControl::Unroll)
                || !estimate.fixed_chains.is_empty();
            if added == 0 || is_wanted && added <= room.min(estimate.saved) {
                room -= added;
                choice.extend(estimate.innermost.iter().map(|&(inner, exit)| (inner.construct.header, exit)));
                fixed_chains.extend(estimate.fixed_chains);
                taken_until = found.construct.merge;
            }
        }
        (choice, fixed_chains)
    }

    /// Finds the variables that keep a varying index even so, and says whether there are any.
    fn note_arrays_that_stay(&mut self, fixed_chains: &[Id]) -> bool {
        let editor = self.editor;
        let fixed: Set<Id> = fixed_chains.iter().copied().collect();
        let mut seen = Set::default();
        let mut has_found = false;
        for variable in fixed_chains.iter().map(|&chain| memory::root(editor, chain)).filter(|&id| seen.insert(id)) {
            let is_fixed = |user: InstRef<'_>| {
                !user.is::<view::AnyAccessChain>()
                    || fixed.contains(&user.id())
                    || memory::constant_path(editor, user).is_some()
            };
            if !editor.users(variable).all(is_fixed) {
                self.stays_in_memory.insert(variable, true);
                has_found = true;
            }
        }
        has_found
    }

    /// Whether only its varying indices keep a variable from being promoted.
    fn may_leave_memory(&mut self, variable: Id) -> bool {
        let editor = self.editor;
        let stays = || {
            let is_local = editor.def(variable).is_some_and(|def| def.op() == Op::Variable && def.block().is_some());
            !is_local || !memory::accesses_are(editor, variable, |user, _| user.is::<view::Access>())
        };
        !*self.stays_in_memory.entry(variable).or_insert_with(stays)
    }

    /// `None` for a nest that is too deep, or runs too often.
    fn estimate(&mut self, outermost: Loop) -> Option<Estimate> {
        let editor = self.editor;
        let flow = self.flow;
        let mut estimate = Estimate::default();
        let mut variations = Map::<Id, Variation>::default();
        let mut nest = SmallVec::<[Level; DEPTH_LIMIT]>::new();
        let is_in_loop = flow.enclosing_loop(outermost.construct.header).is_some();
        for node in outermost.construct.nodes() {
            while nest.last().is_some_and(|level| !level.construct.contains(node)) {
                nest.pop();
            }
            if let Some(construct) = flow.own_loop(node) {
                if nest.len() == DEPTH_LIMIT {
                    return None;
                }
                nest.push(Level { construct, unrolled: self.countable.get(&node).copied() });
            }
            let innermost = nest.last()?;
            let all_levels = (1 << nest.len()) - 1;
            let runs = copies(&nest, all_levels);
            if runs > RUN_LIMIT {
                return None;
            }
            let unrolled_here = innermost.unrolled.filter(|_| innermost.construct.header == node);
            if let Some(unrolled) = unrolled_here {
                // The loop around this one is not innermost after all.
                estimate.innermost.pop_if(|(around, _)| around.construct.contains(node));
                estimate.innermost.push(unrolled);
            }
            if unrolled_here.is_some_and(|(found, _)| found.has_continues(flow)) {
                estimate.size_after += CONTINUE_OVERHEAD * runs;
            }

            // The label.
            estimate.size_before += 1;
            for inst in traits::code(editor, flow.block(node)) {
                estimate.size_before += 1;
                let place = Place { node, nest: &nest, is_in_loop };
                let (left, variation) = self.remains_of(inst, &place, &variations)?;
                if inst.is::<view::AnyAccessChain>() && variation.folds && variation.levels != 0 {
                    estimate.fixed_chains.push(inst.id());
                }
                let kept = if left == 0 { 0 } else { copies(&nest, variation.levels) };
                estimate.size_after += kept * left;
                estimate.saved += runs.saturating_sub(kept);
                if inst.id() != Id::NONE {
                    variations.insert(inst.id(), variation);
                }
            }
        }
        Some(estimate)
    }

    /// How many instructions each copy of `inst` leaves, and how its result differs between the copies.
    fn remains_of(
        &mut self,
        inst: InstRef<'_>,
        place: &Place<'_>,
        variations: &Map<Id, Variation>,
    ) -> Option<(usize, Variation)> {
        let editor = self.editor;
        let flow = self.flow;
        let variation_of = |id: Id| {
            let outside = || Variation { levels: 0, folds: fold::is_constant(editor, id) };
            variations.get(&id).copied().unwrap_or_else(outside)
        };
        let joined = |ids: &[Id]| {
            let constant = Variation { levels: 0, folds: true };
            ids.iter()
                .map(|&id| variation_of(id))
                .fold(constant, |all, one| Variation { levels: all.levels | one.levels, folds: all.folds && one.folds })
        };
        let is_decided = |branch: InstRef<'_>| {
            branch.view::<view::Decision>().is_some_and(|found| variation_of(found.selector).folds)
        };
        let unrolled = place.nest.last()?.unrolled.map(|(found, _)| found);
        let unrolled_here = unrolled.filter(|found| found.construct.header == place.node);

        let mut variation = Variation { levels: (1 << place.nest.len()) - 1, folds: false };
        let left = match inst.op() {
            Op::Phi => {
                // A counter has a known value in the second iteration too.
                let trace = unrolled_here.and_then(|found| found.trace(editor, flow, inst.id()));
                if trace.is_some_and(|mut values| values.nth(1).is_some()) {
                    variation = Variation { levels: 1 << (place.nest.len() - 1), folds: true };
                }
                usize::from(unrolled_here.is_none())
            }
            Op::LoopMerge => usize::from(unrolled_here.is_none()),
            Op::SelectionMerge => usize::from(!is_decided(inst.next()?)),
            // The blocks of the main line are joined afterwards.
            Op::Branch if unrolled.is_some_and(|found| found.is_on_main_line(flow, place.node)) => 0,
            Op::BranchConditional | Op::Switch if is_decided(inst) => 0,
            Op::Branch | Op::BranchConditional | Op::Switch => BRANCH_SIZE,
            Op::Load if variation_of(inst.fields::<view::Load>().pointer).folds => 0,
            // An element that is stored inside a loop that stays needs a phi there.
            Op::Store if variation_of(inst.fields::<view::Store>().pointer).folds => usize::from(place.is_in_loop),
            _ if let Some(chain) = inst.view::<view::AnyAccessChain>() => {
                variation = joined(chain.indexes);
                variation.levels |= variation_of(chain.base).levels;
                variation.folds = variation.folds && self.may_leave_memory(chain.base);
                usize::from(!variation.folds)
            }
            _ if inst.effects().is_pure() && !inst.op().is_terminator() => {
                // The import of an extended set is no value.
                let imports = usize::from(inst.op() == Op::ExtInst);
                let operands: SmallVec<[Id; 4]> = inst.id_operands().skip(imports).map(|(_, id)| id).collect();
                variation = joined(&operands);
                usize::from(!variation.folds)
            }
            _ => 1,
        };
        Some((left, variation))
    }
}
