//! Puts the bodies of functions in the place of their calls.

mod copy;
pub(crate) mod passes;
mod scopes;
mod worth;

use spirv_kit_grammar::FunctionControl;

use self::copy::Body;
pub(crate) use self::worth::{Aim, collapsing_calls, is_worth_inlining};
use crate::analysis::calls::{self, CallOrder};
use crate::analysis::{decorations, traits};
use crate::flow::{self, returns};
use crate::locals::Handles;
use crate::prelude::*;
use crate::{ErrorKind, debug_info, limits};

/// Inlining that is not optional refuses to add more than this many instructions to a module.
const GROWTH_LIMIT: usize = 1 << 21;
/// A call stays if its callee's constructs would lie deeper than this. SPIR-V allows 1,023, and compilers fewer.
const DEPTH_LIMIT: u32 = 200;

/// Whether a function is marked `DontInline`.
pub(crate) fn asks_to_stay(editor: &Editor, function: Function) -> bool {
    editor.function_def(function).fields::<view::Function>().function_control.contains(FunctionControl::DontInline)
}

/// Whether a function takes or gives an image, a sampler or the like, by value or by pointer.
pub(crate) fn passes_handles(editor: &Editor, function: Function) -> bool {
    let mut types = editor.parameters(function).chain([editor.function_def(function)]).map(InstRef::ty);
    types.any(|ty| traits::holds_handle(editor, editor.pointee(ty).unwrap_or(ty)))
}

type Filter = fn(&Editor, Function) -> bool;

/// Inlines into the functions that `is_caller` accepts each call of one that `is_wanted` accepts.
fn inline_where(cx: &mut Context<'_>, is_caller: Filter, is_wanted: Filter) -> Result {
    let order = CallOrder::new(cx);
    check_growth(cx, &order, |function| is_caller(cx, function), |callee| is_wanted(cx, callee))?;
    let mut inliner = Inliner::new(&order);
    for &function in &order.functions {
        if cx.has_function(function) && is_caller(cx, function) {
            inliner.inline_into(cx, function, |editor, _, callee| is_wanted(editor, callee));
        }
    }
    Ok(())
}

/// Refuses at once if inlining every wanted call into those callers would pass the limit.
pub(crate) fn check_growth(
    editor: &Editor,
    order: &CallOrder,
    is_caller: impl Fn(Function) -> bool,
    is_wanted: impl Fn(Function) -> bool,
) -> Result {
    // How many instructions a call of each function turns into.
    let mut copies = EntityMap::<Function, usize>::default();
    let mut total = 0_usize;
    for &function in &order.functions {
        let copy = |call: view::FunctionCall<'_>| editor.function_named(call.function).map(|callee| copies[callee]);
        let sizes = editor.function_insts(function).map(|inst| inst.view().and_then(copy).unwrap_or(0).max(1));
        let size = sizes.fold(0, usize::saturating_add);
        let is_inlined = is_wanted(function) && !order.closes_cycle[function];
        copies[function] = if is_inlined { size } else { 0 };
        // The others are gone once they are inlined.
        if is_caller(function) && (!is_inlined || calls::is_root(editor, function)) {
            total = total.saturating_add(size);
        }
    }
    if total.saturating_sub(editor.inst_count()) > GROWTH_LIMIT {
        return Err(Error::new(ErrorKind::Limit, format!("inlining would add more than {GROWTH_LIMIT} instructions")));
    }
    Ok(())
}

/// Where a call stands.
#[derive(Clone, Copy, Default)]
struct Surroundings {
    in_loop: bool,
    in_continue: bool,
    /// How many constructs are around it.
    depth: u32,
}

impl Surroundings {
    /// Those of a node, in a function that is itself in `self`.
    fn at(self, flow: &ControlFlow, depths: &EntityMap<Node, u32>, node: Node) -> Self {
        let heads_loop = flow.own_loop(node).is_some();
        Self {
            in_loop: self.in_loop || heads_loop || flow.enclosing_loop(node).is_some(),
            in_continue: self.in_continue || flow.is_in_continue(node),
            depth: self.depth + depths[node],
        }
    }
}

/// The calls in a function, in order. `outer` is where the function's body goes.
fn calls_in(editor: &Editor, flow: &ControlFlow, outer: Surroundings) -> Vec<(Inst, Surroundings)> {
    let depths = limits::depths(flow);
    let mut calls = Vec::new();
    for node in flow.nodes() {
        for call in editor.block_insts(flow.block(node)).filter(|inst| inst.op() == Op::FunctionCall) {
            calls.push((call.handle(), outer.at(flow, &depths, node)));
        }
    }
    calls
}

/// Whether the constructs of `callee` would lie deeper than the limit at a call with these surroundings.
fn is_too_deep(editor: &mut Editor, callee: Function, surroundings: Surroundings) -> bool {
    // Each level has a header and a merge block, so counting blocks settles most calls.
    let levels = editor.blocks(callee).count() / 2;
    if levels == 0 || surroundings.depth as usize + levels <= DEPTH_LIMIT as usize {
        return false;
    }
    let flow = editor.control_flow(callee);
    let depths = limits::depths(&flow);
    flow.nodes().any(|node| surroundings.depth + depths[node] > DEPTH_LIMIT)
}

pub(crate) struct Inliner<'o> {
    order: &'o CallOrder,
    /// The ids of the callee's results in the copy being made.
    renamed: Map<Id, Id>,
    /// Whether the returns of a callee may be merged with phis of handles.
    pub(crate) handles: Handles,
}

impl<'o> Inliner<'o> {
    pub(crate) fn new(order: &'o CallOrder) -> Self {
        Self { order, renamed: Map::default(), handles: Handles::Keep }
    }

    /// Inlines the calls in `caller` that `is_wanted` accepts, given the call and the callee, and then those that came
    /// with them.
    /// A function whose last call goes is removed.
    pub(crate) fn inline_into(
        &mut self,
        editor: &mut Editor,
        caller: Function,
        mut is_wanted: impl FnMut(&Editor, Inst, Function) -> bool,
    ) {
        if self.order.functions.len() < 2 || !editor.function_insts(caller).any(|inst| inst.op() == Op::FunctionCall) {
            return;
        }
        let flow = editor.control_flow(caller);
        // The last call goes first, so that each split of a block moves only the code up to the split before.
        let mut pending = calls_in(editor, &flow, Surroundings::default());
        if let Some(&(first, _)) = pending.first() {
            debug_info::keep_definitions_before(editor, first);
        }
        let revision = editor.revision();
        while let Some((call, surroundings)) = pending.pop() {
            let id = editor.inst(call).fields::<view::FunctionCall>().function;
            let Some(callee) = editor.function_named(id).filter(|&callee| callee != caller) else { continue };
            if !is_wanted(editor, call, callee)
                || !self.can_inline(editor, call, callee, surroundings)
                || is_too_deep(editor, callee, surroundings)
            {
                continue;
            }
            if !returns::merge_returns(editor, callee, self.handles) {
                continue;
            }
            let is_last = editor.only_user(id).is_some() && !calls::is_exported(editor, id);
            let flow = editor.control_flow(callee);
            let renamed = &mut self.renamed;
            // The callee's own calls are found again by their results, since a copy has other handles.
            let inner = calls_in(editor, &flow, surroundings);
            let body = if is_last { Body::Moved } else { Body::Copied };
            let results = Vec::from_iter(inner.iter().map(|&(call, _)| editor.inst(call).id()));
            copy::inline_call(editor, call, callee, surroundings, body, renamed);
            for (id, (_, surroundings)) in results.into_iter().zip(inner) {
                let placed = editor.def_handle(renamed.get(&id).copied().unwrap_or(id));
                pending.extend(placed.map(|call| (call, surroundings)));
            }
            if is_last {
                editor.remove_function(callee);
            }
        }
        // Splitting blocks, and passing arguments, can part a sampled image from its users.
        if editor.revision() != revision {
            flow::repair::localize_sampled_images(editor, caller);
        }
    }

    fn can_inline(&self, editor: &Editor, call: Inst, callee: Function, surroundings: Surroundings) -> bool {
        let ends_invocation = |block| {
            let end = editor.terminator(block);
            !end.op().is_branch() && !returns::is_return(end)
        };
        editor.entry_block(callee).is_some()
            && decorations::survive_inlining(editor, editor.inst(call), callee)
            && !self.order.closes_cycle[callee]
            && !calls::may_be_replaced(editor, editor.function_def(callee).id())
            && !editor.is_pinned(editor.inst(call).id())
            && !editor.is_pinned(editor.function_def(callee).id())
            && editor.parameters(callee).count() == editor.inst(call).fields::<view::FunctionCall>().arguments.len()
            // Every path through a continue construct must reach the back edge.
            && !(surroundings.in_continue && editor.blocks(callee).any(ends_invocation))
    }
}
