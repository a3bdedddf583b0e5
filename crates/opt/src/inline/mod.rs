//! Puts the bodies of functions in the place of their calls.

mod copy;
mod scopes;

use crate::ErrorKind;
use crate::analysis::calls::{self, CallOrder};
use crate::analysis::traits;
use crate::flow::{self, returns};
use crate::prelude::*;

/// Inlining refuses to grow a function by more than this many instructions, which is what the usual id bound allows.
const GROWTH_LIMIT: usize = 1 << 22;

pub(crate) static PASSES: PassGroup = PassGroup {
    title: "Inlining",
    passes: &[
        PassInfo::new(
            "--inline-entry-points-exhaustive",
            "Inline every call that an entry point or export reaches",
            |cx| inline_where(cx, calls::is_root, |editor, callee| !asks_to_stay(editor, callee)),
        ),
        PassInfo::new(
            "--inline-entry-points-opaque",
            "Inline the calls that pass or return images and samplers",
            |cx| inline_where(cx, |_, _| true, passes_handles),
        ),
    ],
};

/// Whether a function is marked `DontInline`.
pub(crate) fn asks_to_stay(editor: &Editor, function: Function) -> bool {
    editor.function_def(function).enum_at::<FunctionControl>(0).contains(FunctionControl::DontInline)
}

/// Whether a function takes or gives an image, a sampler or the like, by value or by pointer.
pub(crate) fn passes_handles(editor: &Editor, function: Function) -> bool {
    let mut types = editor.parameters(function).chain([editor.function_def(function)]).map(InstRef::ty);
    types.any(|ty| traits::holds_handle(editor, editor.pointee(ty).unwrap_or(ty)))
}

type Filter = fn(&Editor, Function) -> bool;

fn inline_where(cx: &mut Context<'_>, is_caller: Filter, is_wanted: Filter) -> Result {
    let order = CallOrder::new(cx);
    let mut inliner = Inliner::new(&order);
    for &function in &order.functions {
        if cx.has_function(function) && is_caller(cx, function) {
            inliner.inline_into(cx, function, is_wanted)?;
        }
    }
    Ok(())
}

/// Where a call stands.
#[derive(Clone, Copy, Default)]
struct Surroundings {
    in_loop: bool,
    in_continue: bool,
}

impl Surroundings {
    fn of(flow: &ControlFlow, node: Node) -> Self {
        let heads_loop = flow.construct(node).is_some_and(|construct| construct.continue_target.is_some());
        Self { in_loop: heads_loop || flow.enclosing_loop(node).is_some(), in_continue: flow.is_in_continue(node) }
    }

    fn within(self, outer: Self) -> Self {
        Self { in_loop: self.in_loop || outer.in_loop, in_continue: self.in_continue || outer.in_continue }
    }
}

pub(crate) struct Inliner<'o> {
    order: &'o CallOrder,
    /// The ids of the callee's results in the copy being made.
    renamed: Map<Id, Id>,
}

impl<'o> Inliner<'o> {
    pub(crate) fn new(order: &'o CallOrder) -> Self {
        Self { order, renamed: Map::default() }
    }

    /// Inlines the calls in `caller` whose callee `is_wanted` accepts, and then those that came with them.
    /// A function whose last call goes is removed.
    pub(crate) fn inline_into(
        &mut self,
        editor: &mut Editor,
        caller: Function,
        mut is_wanted: impl FnMut(&Editor, Function) -> bool,
    ) -> Result {
        if !editor.function_insts(caller).any(|inst| inst.op() == Op::FunctionCall) {
            return Ok(());
        }
        let flow = editor.control_flow(caller);
        let calls_in = |node| {
            let calls = editor.block_insts(flow.block(node)).filter(|inst| inst.op() == Op::FunctionCall);
            calls.map(move |call| (call.handle(), node))
        };
        // The last call goes first, so that each split of a block moves only the code up to the split before.
        let mut pending: Vec<_> =
            flow.nodes().flat_map(calls_in).map(|(call, node)| (call, Surroundings::of(&flow, node))).collect();
        let (start, revision) = (editor.inst_count(), editor.revision());
        while let Some((call, surroundings)) = pending.pop() {
            let id = editor.inst(call).id_at(0);
            let Some(callee) = editor.function_named(id).filter(|&callee| callee != caller) else { continue };
            if !self.can_inline(editor, call, callee, surroundings) || !is_wanted(editor, callee) {
                continue;
            }
            if editor.inst_count() - start > GROWTH_LIMIT {
                let message = format!("inlining would add more than {GROWTH_LIMIT} instructions to one function");
                return Err(Error::new(ErrorKind::Limit, message));
            }
            returns::merge_returns(editor, callee);
            copy::inline_call(editor, call, callee, surroundings, &mut self.renamed, &mut pending);
            if !editor.is_used(id) && !calls::is_exported(editor, id) {
                editor.remove_function(callee);
            }
        }
        if editor.revision() != revision {
            flow::repair::localize_sampled_images(editor, caller);
        }
        Ok(())
    }

    fn can_inline(&self, editor: &Editor, call: Inst, callee: Function, surroundings: Surroundings) -> bool {
        let ends_invocation = |block| {
            let end = editor.terminator(block);
            !end.op().is_branch() && !returns::is_return(end)
        };
        editor.entry_block(callee).is_some()
            // Specialization may remove such a call or function, which it could not do to a copy of the body.
            && [editor.inst(call).id(), editor.inst(call).id_at(0)].iter().all(|&id| !editor.has_decoration(id, Decoration::ConditionalINTEL))
            && !self.order.closes_cycle[callee]
            && editor.parameters(callee).count() + 1 == editor.inst(call).operands().len()
            // Every path through a continue construct must reach the back edge.
            && !(surroundings.in_continue && editor.blocks(callee).any(ends_invocation))
    }
}
