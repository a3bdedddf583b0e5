//! How a structured loop is entered and left, and how often it turns.

use spirv_kit_eval::Value;

use crate::flow::surgery;
use crate::prelude::*;
use crate::simplify::fold;

/// A loop's condition is computed from at most this many instructions.
const SLICE_LIMIT: usize = 64;

/// A loop with one way in and one back edge.
#[derive(Clone, Copy)]
pub(super) struct Loop {
    pub(super) construct: Construct,
    pub(super) continue_target: Node,
    /// The block with the back edge.
    pub(super) latch: Node,
}

/// A test that every turn comes to, and that ends the loop after a known number of them.
#[derive(Clone, Copy)]
pub(super) struct CountedExit {
    pub(super) node: Node,
    /// The value of the condition that leaves.
    pub(super) leaves_on: bool,
    /// How often the back edge is taken before then.
    pub(super) turns: usize,
}

impl Loop {
    pub(super) fn new(flow: &ControlFlow, construct: Construct) -> Option<Self> {
        let &[entry, latch] = flow.predecessors(construct.header) else { return None };
        let is_whole = entry < construct.header && construct.contains(latch) && flow.is_reachable(latch);
        Some(Self { construct, continue_target: construct.continue_target?, latch }).filter(|_| is_whole)
    }

    pub(super) fn size(&self, editor: &Editor, flow: &ControlFlow) -> usize {
        self.construct.nodes().map(|node| crate::analysis::traits::code(editor, flow.block(node)).count() + 1).sum()
    }

    /// A header phi's value on entry, and after a turn.
    pub(super) fn phi_values(&self, flow: &ControlFlow, phi: InstRef<'_>) -> Option<[Id; 2]> {
        let latch = flow.label(self.latch);
        Some([phi.phi_edges().find(|&(_, source)| source != latch)?.0, surgery::incoming(phi, latch)?])
    }

    /// The first test that ends the loop within `limit` turns.
    pub(super) fn counted_exit(&self, editor: &Editor, flow: &ControlFlow, limit: usize) -> Option<CountedExit> {
        let Construct { header, merge, .. } = self.construct;
        flow.predecessors(merge).iter().find_map(|&node| {
            let is_on_main_line = node == header
                || flow.enclosing_construct(node) == Some(self.construct) && flow.construct(node).is_none();
            let branch: view::BranchConditional<'_> = editor.terminator(flow.block(node)).view()?;
            if !is_on_main_line || !flow.dominates(node, self.latch) {
                return None;
            }
            let leaves_on = branch.if_true == flow.label(merge);
            Some(CountedExit {
                node,
                leaves_on,
                turns: self.count_turns(editor, flow, branch.condition, leaves_on, limit)?,
            })
        })
    }

    /// Runs the instructions that `condition` depends on, turn by turn.
    fn count_turns(
        &self,
        editor: &Editor,
        flow: &ControlFlow,
        condition: Id,
        leaves_on: bool,
        limit: usize,
    ) -> Option<usize> {
        let (phis, slice) = self.slice(editor, flow, condition)?;
        let mut values = Map::<Id, Value>::default();
        let value_of =
            |values: &Map<Id, Value>, id: Id| values.get(&id).cloned().or_else(|| Value::of_constant(editor, id));
        for turn in 0..=limit {
            let arriving =
                phis.iter().map(|&(phi, sources)| Some((phi, value_of(&values, sources[usize::from(turn > 0)])?)));
            let arriving: Vec<_> = arriving.collect::<Option<_>>()?;
            values.clear();
            values.extend(arriving);
            for &inst in &slice {
                if let Some(value) = fold::compute(editor, inst, |&id| value_of(&values, id)) {
                    values.insert(inst.id(), value);
                }
            }
            if value_of(&values, condition)?.lane(0)? == u64::from(leaves_on) {
                return Some(turn);
            }
        }
        None
    }

    /// The header's phis that `root` depends on, with their values, and the other instructions, operands first.
    fn slice<'e>(
        &self,
        editor: &'e Editor,
        flow: &ControlFlow,
        root: Id,
    ) -> Option<(Vec<(Id, [Id; 2])>, Vec<InstRef<'e>>)> {
        let (mut phis, mut slice) = (Vec::new(), Vec::<InstRef<'e>>::new());
        let (mut roots, mut path) = (vec![root], Vec::new());
        for _ in 0..SLICE_LIMIT * 4 {
            let is_done = |id: Id| {
                fold::is_constant(editor, id)
                    || phis.iter().any(|&(phi, _)| phi == id)
                    || slice.iter().any(|inst| inst.id() == id)
            };
            let Some(id) = path.pop().or_else(|| roots.pop()) else { return Some((phis, slice)) };
            if is_done(id) {
                continue;
            }
            let def = editor.def(id)?;
            if def.op() == Op::Phi {
                let sources =
                    self.phi_values(flow, def).filter(|_| def.block() == Some(flow.block(self.construct.header)))?;
                phis.push((id, sources));
                roots.push(sources[1]);
                continue;
            }
            spirv_kit_eval::Operation::of(def).filter(|operation| operation.is_exact() && def.effects().is_pure())?;
            match fold::arguments(def).iter().find(|&&argument| !is_done(argument)) {
                Some(&argument) => path.extend([id, argument]),
                None => slice.push(def),
            }
        }
        None
    }
}
