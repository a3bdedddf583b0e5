//! How a structured loop is entered and left, and its trip count.

use spirv_kit_eval::{Operation, Value};
use spirv_kit_grammar::LoopControl;

use crate::analysis::{decorations, traits};
use crate::flow::cfg_edit;
use crate::limits::Growth;
use crate::prelude::*;
use crate::simplify::fold;

/// A loop's condition is computed from at most this many instructions.
const SLICE_LIMIT: usize = 64;

/// The two values of a phi in a loop's header.
#[derive(Clone, Copy)]
pub(super) struct PhiValues {
    /// On entry.
    pub(super) start: Id,
    /// From the back edge.
    pub(super) next: Id,
}

/// All that one value of a loop is computed from.
#[derive(Default)]
struct Slice<'e> {
    /// The phis of the header.
    phis: Vec<(Id, PhiValues)>,
    /// The other instructions, each after its operands.
    insts: Vec<InstRef<'e>>,
}

/// A loop with one way in and one back edge.
#[derive(Clone, Copy)]
pub(super) struct Loop {
    pub(super) construct: Construct,
    pub(super) continue_target: Node,
    /// The block from which it is entered.
    pub(super) entry: Node,
    /// The block with the back edge.
    pub(super) latch: Node,
}

/// A test that every iteration comes to, and that ends the loop after a known number of them.
#[derive(Clone, Copy)]
pub(super) struct CountedExit {
    pub(super) branch: Inst,
    /// The value of the condition that leaves.
    pub(super) leaves_on: bool,
    /// How often the back edge is taken before then.
    pub(super) iterations: usize,
    /// Whether the test stands at the end of the body, which then runs once more than that.
    pub(super) is_at_end: bool,
}

impl CountedExit {
    /// How often the body runs.
    pub(super) fn trip_count(self) -> usize {
        self.iterations + usize::from(self.is_at_end)
    }

    /// Makes the test leave at once.
    pub(super) fn force(self, editor: &mut Editor) {
        let leaves = editor.bool_constant(self.leaves_on);
        editor.set_operand(self.branch, view::BranchConditional::CONDITION, leaves);
    }
}

impl Loop {
    pub(super) fn new(flow: &ControlFlow, construct: Construct) -> Option<Self> {
        // Predecessors are in order, so the back edge comes last.
        let (&latch, entries) = flow.predecessors(construct.header).split_last()?;
        let is_whole = entries.iter().all(|&entry| entry < construct.header)
            && construct.contains(latch)
            && flow.is_reachable(latch);
        let continue_target = construct.continue_target?;
        let entry = *entries.first()?;
        is_whole.then_some(Self { construct, continue_target, entry, latch })
    }

    pub(super) fn headed_by(flow: &ControlFlow, header: Block) -> Option<Self> {
        Self::new(flow, flow.construct(flow.node(header)?)?)
    }

    pub(super) fn blocks<'f>(&self, flow: &'f ControlFlow) -> &'f [Block] {
        &flow.blocks()[self.construct.header.index()..self.construct.merge.index()]
    }

    /// Its code, without labels and debug information.
    pub(super) fn insts<'m>(
        &self,
        module: &'m Module,
        flow: &'m ControlFlow,
    ) -> impl Iterator<Item = InstRef<'m>> + Clone + use<'m> {
        self.blocks(flow).iter().flat_map(|&block| traits::code(module, block))
    }

    pub(super) fn size(&self, module: &Module, flow: &ControlFlow) -> usize {
        self.insts(module, flow).count() + self.blocks(flow).len()
    }

    pub(super) fn control(&self, module: &Module, flow: &ControlFlow) -> LoopControl {
        let merge = module.merge_inst(flow.block(self.construct.header)).and_then(InstRef::view::<view::LoopMerge>);
        merge.map_or(LoopControl::None, |merge| merge.loop_control.flags())
    }

    /// Removes the controls that a transform has made untrue.
    pub(super) fn drop_controls(&self, editor: &mut Editor, flow: &ControlFlow, untrue: LoopControl) {
        decorations::drop_loop_controls(editor, flow.block(self.construct.header), untrue);
    }

    /// Whether `id` is a result or a label inside the loop.
    pub(super) fn defines(&self, module: &Module, flow: &ControlFlow, id: Id) -> bool {
        module.def(id).and_then(|def| flow.node_of(def)).is_some_and(|node| self.construct.contains(node))
    }

    /// Whether `node` lies in no construct inside the loop, and heads none.
    pub(super) fn is_on_main_line(&self, flow: &ControlFlow, node: Node) -> bool {
        node == self.construct.header
            || flow.enclosing_construct(node) == Some(self.construct) && flow.construct(node).is_none()
    }

    /// Whether the continue target is more than the next block of the body.
    pub(super) fn has_continues(&self, flow: &ControlFlow) -> bool {
        let stays_in_line = |node| {
            flow.successors(node).iter().all(|&next| next == self.continue_target || next == self.construct.merge)
        };
        let has_one_way = match *flow.predecessors(self.continue_target) {
            [only] => self.is_on_main_line(flow, only) && stays_in_line(only),
            _ => false,
        };
        self.continue_target != self.construct.header && !has_one_way
    }

    /// Whether more than one branch goes to the merge block.
    pub(super) fn has_breaks(&self, flow: &ControlFlow) -> bool {
        flow.predecessors(self.construct.merge).iter().filter(|&&source| self.construct.contains(source)).count() > 1
    }

    /// A copy of the body can break out of one construct only: that of its own iteration, or that around them all.
    pub(super) fn can_unroll(&self, module: &Module, flow: &ControlFlow) -> bool {
        let has_both_jumps = self.has_breaks(flow) && self.has_continues(flow);
        !has_both_jumps && !self.control(module, flow).contains(LoopControl::DontUnroll)
    }

    /// The values of a phi of the header, unless it has several on entry.
    pub(super) fn phi_values(&self, flow: &ControlFlow, phi: InstRef<'_>) -> Option<PhiValues> {
        let latch = flow.label(self.latch);
        let mut starts = phi.phi_edges().filter(|&(_, source)| source != latch).map(|(value, _)| value);
        let start = starts.next().filter(|&first| starts.all(|other| other == first))?;
        Some(PhiValues { start, next: cfg_edit::incoming(phi, latch)? })
    }

    /// Sets a header phi's value on entry.
    pub(super) fn set_start(&self, editor: &mut Editor, flow: &ControlFlow, phi: Inst, value: Id) {
        let edge = editor.inst(phi).phi_edges().position(|(_, source)| source != flow.label(self.latch));
        if let Some(edge) = edge {
            editor.set_operand(phi, view::phi_value_position(edge), value);
        }
    }

    /// The first test that ends the loop within `limit` iterations. Each iteration that is tried counts as growth, so
    /// that many loops that do not end take no longer than a few.
    pub(super) fn counted_exit(
        &self,
        editor: &Editor,
        flow: &ControlFlow,
        limit: usize,
        growth: &mut Growth,
    ) -> Option<CountedExit> {
        flow.predecessors(self.construct.merge).iter().find_map(|&node| {
            let branch: view::BranchConditional<'_> = editor.terminator(flow.block(node)).view()?;
            if !self.is_on_main_line(flow, node)
                || !flow.dominates(node, self.latch)
                || fold::is_constant(editor, branch.condition)
            {
                return None;
            }
            let leaves_on = branch.true_label == flow.label(self.construct.merge);
            let conditions = self.trace(editor, flow, branch.condition)?.take(limit + 1);
            let mut conditions = conditions.map_while(|value| growth.take(1).and(Some(value)));
            let iterations = conditions.position(|value| value.component(0) == Some(leaves_on.into()))?;
            Some(CountedExit {
                branch: branch.inst.handle(),
                leaves_on,
                iterations,
                is_at_end: node >= self.continue_target,
            })
        })
    }

    /// The value of `root` in each iteration, for as long as constants alone decide it.
    pub(super) fn trace<'e>(
        &self,
        editor: &'e Editor,
        flow: &ControlFlow,
        root: Id,
    ) -> Option<impl Iterator<Item = Value> + use<'e>> {
        let slice = self.slice(editor, flow, root)?;
        let mut values = Map::<Id, Value>::default();
        let value_of =
            |values: &Map<Id, Value>, id: Id| values.get(&id).cloned().or_else(|| Value::of_constant(editor, id));
        Some((0_usize..).map_while(move |iteration| {
            let arriving = slice.phis.iter().map(|&(phi, sources)| {
                let source = if iteration == 0 { sources.start } else { sources.next };
                Some((phi, value_of(&values, source)?))
            });
            // All phis take their values at once.
            let arriving: Vec<_> = arriving.collect::<Option<_>>()?;
            values.clear();
            values.extend(arriving);
            for &inst in &slice.insts {
                if let Some(value) = fold::compute(editor, inst, |&id| value_of(&values, id)) {
                    values.insert(inst.id(), value);
                }
            }
            value_of(&values, root).filter(Value::is_defined)
        }))
    }

    /// What `root` depends on, if that is only constants, the header's phis and exact arithmetic.
    fn slice<'e>(&self, editor: &'e Editor, flow: &ControlFlow, root: Id) -> Option<Slice<'e>> {
        let mut slice = Slice::default();
        // The values still to be sliced, and the way down from the current one.
        let mut roots = vec![root];
        let mut path = Vec::new();
        for _ in 0..SLICE_LIMIT * 4 {
            let is_done = |id: Id| {
                fold::is_constant(editor, id)
                    || slice.phis.iter().any(|&(phi, _)| phi == id)
                    || slice.insts.iter().any(|inst| inst.id() == id)
            };
            let Some(id) = path.pop().or_else(|| roots.pop()) else { return Some(slice) };
            if is_done(id) {
                continue;
            }
            let def = editor.def(id)?;
            if def.op() == Op::Phi {
                let sources =
                    self.phi_values(flow, def).filter(|_| def.block() == Some(flow.block(self.construct.header)))?;
                slice.phis.push((id, sources));
                roots.push(sources.next);
                continue;
            }
            if !Operation::of(def)?.is_exact() || !def.effects().is_pure() {
                return None;
            }
            match fold::arguments(def).iter().find(|&&argument| !is_done(argument)) {
                Some(&argument) => path.extend([id, argument]),
                None => slice.insts.push(def),
            }
        }
        None
    }
}
