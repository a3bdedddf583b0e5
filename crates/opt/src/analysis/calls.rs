//! Which functions the outside can reach, and in what order to visit them.

use spirv_kit_ir::Graph;

use crate::prelude::*;

/// Whether other modules can link against `id`.
pub(crate) fn is_exported(editor: &Editor, id: Id) -> bool {
    let linkage = editor.decoration(id, Decoration::LinkageAttributes).and_then(|found| found.parameters.last());
    linkage.is_some_and(|&word| LinkageType(word) != LinkageType::Import)
}

/// Whether a linker or a driver may put another body in the place of this function's.
pub(crate) fn may_be_replaced(editor: &Editor, id: Id) -> bool {
    let linkage = editor.decoration(id, Decoration::LinkageAttributes).and_then(|found| found.parameters.last());
    linkage == Some(&LinkageType::WeakAMD.0) || editor.has_decoration(id, Decoration::IntrinsicSAMSUNG)
}

/// Whether anything outside the module's functions refers to this one: an entry point, an export, a table,
/// or perhaps an unknown instruction.
pub(crate) fn is_root(editor: &Editor, function: Function) -> bool {
    let id = editor.function_def(function).id();
    is_exported(editor, id)
        || editor.is_pinned(id)
        || editor.users(id).any(|user| user.function().is_none() && user.ext_inst().is_none())
}

/// The `OpFunctionCall`s of the function `id`.
pub(crate) fn calls_of(editor: &Editor, id: Id) -> impl Iterator<Item = InstRef<'_>> + Clone {
    editor
        .uses(id)
        .filter(|place| place.user.op() == Op::FunctionCall && place.operand == Some(0))
        .map(|place| place.user)
}

/// Whether a function's own calls are all that refers to it, so that its signature is ours to change.
pub(crate) fn is_internal(editor: &Editor, id: Id) -> bool {
    editor.decoration(id, Decoration::LinkageAttributes).is_none()
        && !editor.is_pinned(id)
        && !may_be_replaced(editor, id)
        && editor.uses(id).all(|place| place.user.op() == Op::FunctionCall && place.operand == Some(0))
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
        if matches!(all[..], [only] if is_root(editor, only)) {
            return Self { functions: all, closes_cycle: EntityMap::default() };
        }
        let mut nodes = EntityMap::<Function, usize>::default();
        all.iter().enumerate().for_each(|(index, &function)| nodes[function] = index);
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
        order.pop();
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
