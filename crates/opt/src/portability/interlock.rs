//! Widens a fragment shader's critical sections to one, which every invocation begins and ends exactly once.

use spirv_kit_grammar::ExecutionModel;

use super::{callee, entries, reached_from};
use crate::analysis::calls;
use crate::flow::returns;
use crate::prelude::*;

const BEGIN: Op = Op::BeginInvocationInterlockEXT;
const END: Op = Op::EndInvocationInterlockEXT;

pub(crate) fn place_interlocks(cx: &mut Context<'_>) -> Result {
    let [begins, ends] = [BEGIN, END].map(|op| Marker::new(cx, op));
    let mut fragments = entries(cx, |stage| stage == ExecutionModel::Fragment);
    fragments.retain(|id| begins.holders.contains(id) || ends.holders.contains(id));
    let mut placed = Set::default();
    for function in fragments.iter().filter_map(|&id| cx.function_named(id)).collect::<Vec<_>>() {
        let all = || cx.function_insts(function).filter(|&inst| begins.is_in(inst) || ends.is_in(inst));
        // Unless one pair stands outside all constructs already, an early return could bypass the new end.
        let needs_one_return =
            all().count() > 2 || all().any(|inst| inst.op() == Op::FunctionCall) || !are_outermost(cx, function);
        if needs_one_return && !returns::merge_returns(cx, function, crate::locals::Handles::Keep) {
            let reason = "this function's returns cannot be merged, since a value that no phi may carry leaves a loop";
            return Err(Error::unsupported(cx.function_def(function), reason));
        }
        let spine = Spine::new(cx, function);
        for (op, at) in [(BEGIN, spine.before_first(cx, &begins)), (END, spine.after_last(cx, &ends))] {
            placed.extend(at.map(|at| cx.add(at, op, ())));
        }
    }
    // All others go, in the entry points and in what they call.
    let code = reached_from(cx, fragments).into_iter().flat_map(|function| cx.function_insts(function));
    let old: Vec<Inst> = code.filter(|inst| matches!(inst.op(), BEGIN | END)).map(Inst::from).collect();
    for inst in old.into_iter().filter(|inst| !placed.contains(inst)) {
        cx.remove(inst);
    }
    Ok(())
}

/// Whether every begin and end of a function lies outside all constructs.
fn are_outermost(editor: &mut Editor, function: Function) -> bool {
    let flow = editor.control_flow(function);
    let markers = editor.function_insts(function).filter(|inst| matches!(inst.op(), BEGIN | END));
    markers.filter_map(|inst| flow.node_of(inst)).all(|node| flow.enclosing_construct(node).is_none())
}

/// One of the two instructions.
struct Marker {
    op: Op,
    /// The functions that run it, themselves or through calls.
    holders: Set<Id>,
}

impl Marker {
    fn new(editor: &Editor, op: Op) -> Self {
        let found = editor.section(Section::Functions).filter(|inst| inst.op() == op);
        let mut pending = Vec::from_iter(found.filter_map(InstRef::function));
        let mut holders = Set::default();
        while let Some(function) = pending.pop() {
            let id = editor.function_def(function).id();
            if holders.insert(id) {
                pending.extend(calls::calls_of(editor, id).filter_map(InstRef::function));
            }
        }
        Self { op, holders }
    }

    /// Whether `inst` is this instruction, or a call that runs it.
    fn is_in(&self, inst: InstRef<'_>) -> bool {
        inst.op() == self.op || callee(inst).is_some_and(|id| self.holders.contains(&id))
    }
}

/// A function's reachable blocks in order, each with whether it lies outside all selections and loops.
struct Spine(Vec<(Block, bool)>);

impl Spine {
    fn new(editor: &mut Editor, function: Function) -> Self {
        let flow = editor.control_flow(function);
        let runs_once = |node| flow.enclosing_construct(node).is_none() && flow.own_loop(node).is_none();
        Self(flow.reachable_nodes().map(|node| (flow.block(node), runs_once(node))).collect())
    }

    /// The latest place that runs exactly once and comes before every such instruction.
    fn before_first(&self, editor: &Editor, marker: &Marker) -> Option<At> {
        let mut latest = None;
        for &(block, runs_once) in &self.0 {
            match editor.block_insts(block).find(|&inst| marker.is_in(inst)) {
                Some(inst) if runs_once => return Some(At::Before(inst.handle())),
                Some(_) => return latest.map(|block| editor.before_exit(block)),
                None if runs_once => latest = Some(block),
                None => {}
            }
        }
        None
    }

    /// The earliest place that runs exactly once and comes after every such instruction.
    fn after_last(&self, editor: &Editor, marker: &Marker) -> Option<At> {
        let mut earliest = None;
        for &(block, runs_once) in self.0.iter().rev() {
            match editor.block_insts(block).rfind(|&inst| marker.is_in(inst)) {
                Some(inst) if runs_once => return Some(At::After(inst.handle())),
                Some(_) => return earliest.map(|block| editor.start_of(block)),
                None if runs_once => earliest = Some(block),
                None => {}
            }
        }
        None
    }
}
