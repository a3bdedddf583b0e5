//! Which functions the outside can reach, and in what order to visit them.

use spirv_kit_grammar::LinkageType;
use spirv_kit_ir::{Graph, Use};

use crate::prelude::*;

/// The `LinkageType` of `id`, which comes after the name in its decoration.
fn linkage_type(editor: &Editor, id: Id) -> Option<LinkageType> {
    editor.decoration(id, Decoration::LinkageAttributes)?.parameters.last().copied().map(LinkageType)
}

/// Whether other modules can link against `id`.
pub(crate) fn is_exported(editor: &Editor, id: Id) -> bool {
    linkage_type(editor, id).is_some_and(|linkage| linkage != LinkageType::Import)
}

/// Whether a linker or a driver may put another body in the place of this function's.
pub(crate) fn may_be_replaced(editor: &Editor, id: Id) -> bool {
    linkage_type(editor, id) == Some(LinkageType::WeakAMD) || editor.has_decoration(id, Decoration::IntrinsicSAMSUNG)
}

/// Whether anything outside the module's functions refers to this one: an entry point, an export, a table,
/// or perhaps an unknown instruction.
pub(crate) fn is_root(editor: &Editor, function: Function) -> bool {
    let id = editor.function_def(function).id();
    is_exported(editor, id)
        || editor.is_pinned(id)
        || editor.users(id).any(|user| user.function().is_none() && user.ext_inst().is_none())
}

/// Whether a use of a function calls it, and does not pass it on.
fn is_call(place: &Use<'_>) -> bool {
    place.user.op() == Op::FunctionCall && place.operand == Some(view::FunctionCall::FUNCTION)
}

/// The `OpFunctionCall`s of the function `id`.
pub(crate) fn calls_of(editor: &Editor, id: Id) -> impl Iterator<Item = InstRef<'_>> + Clone {
    editor.uses(id).filter(is_call).map(|place| place.user)
}

/// Whether a function's own calls are all that refers to it, so that its signature is ours to change.
pub(crate) fn is_internal(editor: &Editor, id: Id) -> bool {
    editor.decoration(id, Decoration::LinkageAttributes).is_none()
        && !editor.is_pinned(id)
        && !may_be_replaced(editor, id)
        && editor.uses(id).all(|place| is_call(&place))
}

/// The functions that the roots reach.
pub(crate) struct CallOrder {
    /// Each after those that it refers to, but for cycles.
    pub(crate) functions: Vec<Function>,
    /// Every cycle among two or more functions has one such function.
    pub(crate) closes_cycle: EntityMap<Function, bool>,
}

impl CallOrder {
    pub(crate) fn new(editor: &Editor) -> Self {
        let all: Vec<Function> = editor.functions().collect();
        // Many shaders have one function, and need no graph.
        if matches!(all[..], [only] if is_root(editor, only)) {
            return Self { functions: all, closes_cycle: EntityMap::default() };
        }
        let mut nodes = EntityMap::<Function, usize>::default();
        for (index, &function) in all.iter().enumerate() {
            nodes[function] = index;
        }
        // One more node stands for the outside.
        let outside = Node::new(all.len());
        let mut callers = Graph::with_capacity(all.len() + 1);
        for &function in &all {
            let users = editor.users(editor.function_def(function).id()).filter_map(InstRef::function);
            callers.push(users.map(|user| Node::new(nodes[user])).chain(is_root(editor, function).then_some(outside)));
        }
        callers.push([]);
        let callees = callers.reversed();

        let mut order = callees.post_order(outside);
        // The outside comes last.
        order.pop();
        // In post-order, a callee that is not done yet is further up the same path of calls.
        let mut is_done = vec![false; all.len()];
        let mut closes_cycle = EntityMap::default();
        for &node in &order {
            for callee in callees.edges(node).iter().filter(|callee| !is_done[callee.index()]) {
                closes_cycle[all[callee.index()]] = true;
            }
            is_done[node.index()] = true;
        }
        Self { functions: order.iter().map(|node| all[node.index()]).collect(), closes_cycle }
    }
}
