//! Gives a function one return, outside every construct.
//!
//! The body goes into a switch with only a default, and a return becomes a break from it. One inside a loop or a switch
//! can only break from that, so it sets a flag that is tested after each construct on the way out.

use spirv_kit_grammar::SelectionControl;

use super::{cfg_edit, prune, repair};
use crate::analysis::{traits, validity};
use crate::locals::{self, Handles};
use crate::prelude::*;

pub(crate) fn is_return(inst: InstRef<'_>) -> bool {
    matches!(inst.op(), Op::Return | Op::ReturnValue)
}

/// Says whether the function now has one return. It keeps the others if merging them would take a phi or a variable
/// that is not valid, unless `handles` allows those for handles.
#[must_use]
pub(crate) fn merge_returns(editor: &mut Editor, function: Function, handles: Handles) -> bool {
    if editor.is_straight_line(function) || has_one_exit(editor, function) {
        return true;
    }
    // Some returns may be in dead code.
    prune(editor, function);
    if has_one_exit(editor, function) {
        return true;
    }
    let flow = editor.control_flow(function);
    let returns: Vec<Node> = flow.nodes().filter(|&node| is_return(editor.terminator(flow.block(node)))).collect();
    if !can_merge(editor, function, &flow, &returns, handles) {
        return false;
    }
    let entry = flow.entry_block();
    let result = editor.function_def(function).ty();
    // The result and the flag are variables at first, and are promoted at the end.
    let value = (editor.ty(result) != Type::Void).then(|| editor.add_local(entry, result, None));
    let exit_label = editor.fresh_id();
    let exit = editor.add_block(function, exit_label);
    let mut exits = Exits { flow: &flow, exit: exit_label, flag: None, tests: Map::default(), edges: Vec::new() };

    for node in returns {
        let end = editor.terminator(flow.block(node)).handle();
        if let Some(value) = value {
            let returned = editor.inst(end).view::<view::ReturnValue>().map_or(Id::NONE, |end| end.value);
            editor.at(At::Before(end)).store(value, returned);
        }
        let target = exits.way_out(editor, node);
        if let Some(flag) = exits.flag.filter(|_| target != exit_label) {
            let set = editor.bool_constant(true);
            editor.at(At::Before(end)).store(flag, set);
        }
        editor.rewrite(end, Op::Branch, target);
        exits.edges.push(Edge { source: flow.label(node), target });
    }
    exits.edges.sort_by_key(|edge| edge.target);
    for edges in exits.edges.chunk_by(|one, other| one.target == other.target) {
        add_undefined_edges(editor, edges);
    }
    match value {
        Some(value) => {
            let loaded = editor.at(At::EndOf(exit)).load(result, value);
            editor.at(At::EndOf(exit)).return_value(loaded)
        }
        None => editor.at(At::EndOf(exit)).return_void(),
    };
    // A kernel needs no construct to break from.
    if editor.features().has_capability(Capability::Shader) {
        wrap_body(editor, entry, exit_label);
    }
    // The tests of the flag are new ways past the code after a loop.
    if exits.flag.is_some() {
        repair::restore_dominance(editor, function);
    }
    let variables: SmallVec<[Id; 2]> = value.into_iter().chain(exits.flag).collect();
    locals::promote_variables(editor, function, &variables, Handles::Keep);
    true
}

/// Whether the result, and every value that the new edges bypass, can go through a phi or a variable.
fn can_merge(editor: &Editor, function: Function, flow: &ControlFlow, returns: &[Node], handles: Handles) -> bool {
    let is_excused =
        |ty| traits::holds_handle(editor, ty) && (handles == Handles::Merge || has_illegal_variable(editor, function));
    let result = editor.function_def(function).ty();
    if validity::is_illegal_in_variable(editor, result) && !is_excused(result) {
        return false;
    }
    // For each node, the innermost loop or switch that it is in, which a return can only break from.
    let mut breakable = EntityMap::<Node, Option<Construct>>::with_len(flow.blocks().len());
    for node in flow.nodes() {
        let own_loop = flow.own_loop(node);
        breakable[node] = own_loop.or_else(|| {
            let around = flow.enclosing_construct(node)?;
            if is_breakable(editor, flow, around) { Some(around) } else { breakable[around.header] }
        });
    }
    let can_be_left = |node: Node| {
        breakable[node].is_none_or(|construct| {
            let mut defs = editor.block_insts(flow.block(node));
            defs.all(|def| repair::can_leave_early(editor, flow, construct, def) || is_excused(def.ty()))
        })
    };
    returns.iter().all(|&node| breakable[node].is_none()) || flow.nodes().all(can_be_left)
}

/// Whether this is a loop or a switch.
fn is_breakable(module: &Module, flow: &ControlFlow, construct: Construct) -> bool {
    construct.is_loop() || module.terminator(flow.block(construct.header)).op() == Op::Switch
}

/// Whether a function keeps handles in local memory, and so has yet to be legalized.
fn has_illegal_variable(editor: &Editor, function: Function) -> bool {
    let pointers = editor.parameters(function).map(InstRef::id).chain(editor.local_variables(function));
    pointers.into_iter().any(|pointer| {
        matches!(editor.value_type(pointer), Type::Pointer { class: StorageClass::Function, pointee }
            if traits::holds_handle(editor, pointee))
    })
}

/// Moves a function's only return to a block after all others.
pub(super) fn return_last(editor: &mut Editor, function: Function) {
    let found = editor.blocks(function).find(|&block| is_return(editor.terminator(block)));
    if let Some(block) = found.filter(|&block| editor.next_block(block).is_some()) {
        let end = editor.terminator(block).handle();
        let label = editor.fresh_id();
        let last = editor.add_block(function, label);
        editor.at(At::Before(end)).branch(label);
        editor.move_to(end, At::EndOf(last));
    }
}

/// Whether a function has no return, or one that is outside every construct.
fn has_one_exit(editor: &mut Editor, function: Function) -> bool {
    let flow = editor.control_flow(function);
    let mut returns = flow.nodes().filter(|&node| is_return(editor.terminator(flow.block(node))));
    returns.next().is_none_or(|only| flow.enclosing_construct(only).is_none()) && returns.next().is_none()
}

/// A new branch, by the labels of its two ends.
struct Edge {
    source: Id,
    target: Id,
}

/// Tells the phis of one block of new edges to it, on which their values do not matter.
fn add_undefined_edges(editor: &mut Editor, edges: &[Edge]) {
    let Some(block) = edges.first().and_then(|edge| editor.block_named(edge.target)) else { return };
    for phi in cfg_edit::phi_handles(editor, block) {
        let undefined = editor.undef(editor.inst(phi).ty());
        cfg_edit::extend_phi(editor, phi, &Vec::from_iter(edges.iter().flat_map(|edge| [undefined, edge.source])));
    }
}

/// Puts all of a function but its variables into a switch that has only a default, and that ends at `exit`.
fn wrap_body(editor: &mut Editor, entry: Block, exit: Id) {
    let last_variable = editor.block_insts(entry).rfind(|inst| inst.is::<view::AnyVariable>());
    let first = last_variable.map_or_else(|| editor.block_insts(entry).next(), InstRef::next);
    let Some(first) = first.map(Inst::from) else { return };
    let body = editor.split_block(entry, first);
    let definitions = editor.block_insts(body).filter(|&inst| crate::debug_info::is_function_definition(inst));
    for inst in definitions.map(Inst::from).collect::<Vec<_>>() {
        editor.move_to(inst, At::EndOf(entry));
    }
    let zero = editor.u32_constant(0);
    let body = editor.label(body);
    editor.at(At::EndOf(entry)).selection_merge(exit, SelectionControl::None);
    editor.add(At::EndOf(entry), Op::Switch, (zero, body));
}

/// The ways out that the returns of one function have been given.
struct Exits<'f> {
    flow: &'f ControlFlow,
    /// The label of the block with the one return.
    exit: Id,
    /// The variable that says whether the function has returned.
    flag: Option<Id>,
    /// For the header of a loop or switch, the label of the block after it that tests the flag.
    tests: Map<Node, Id>,
    edges: Vec<Edge>,
}

impl Exits<'_> {
    /// The label that a return from `node` breaks to.
    fn way_out(&mut self, editor: &mut Editor, node: Node) -> Id {
        let flow = self.flow;
        let around =
            std::iter::successors(flow.enclosing_construct(node), |inner| flow.enclosing_construct(inner.header));
        let mut untested = SmallVec::<[Construct; 4]>::new();
        let mut target = self.exit;
        for construct in around {
            if let Some(&test) = self.tests.get(&construct.header) {
                target = test;
                break;
            }
            if is_breakable(editor, flow, construct) {
                untested.push(construct);
            }
        }
        // Outermost first, since each test leads to the next one out.
        untested.into_iter().rev().fold(target, |outer, construct| self.add_test(editor, construct, outer))
    }

    /// Ends a construct in a new block that goes on to `outer` if the function has returned.
    fn add_test(&mut self, editor: &mut Editor, construct: Construct, outer: Id) -> Id {
        let flow = self.flow;
        let boolean = editor.bool_type();
        let flag = *self.flag.get_or_insert_with(|| {
            let unset = editor.bool_constant(false);
            editor.add_local(flow.entry_block(), boolean, Some(unset))
        });
        let is_inside = |block| flow.node(block).is_some_and(|node| construct.contains(node));
        let test = cfg_edit::merge_predecessors(editor, flow.block(construct.merge), is_inside);
        let label = editor.label(test);
        let branch = editor.terminator(test).handle();
        let merge = editor.merge_inst(flow.block(construct.header)).map(Inst::from);
        if let Some(merge) = merge {
            editor.set_operand(merge, view::SelectionMerge::MERGE_BLOCK, label);
        }
        // If nothing else leaves the construct, only a return can have.
        let has_returned = match flow.is_reachable(construct.merge) {
            true => editor.at(At::Before(branch)).load(boolean, flag),
            false => editor.bool_constant(true),
        };
        editor.rewrite(branch, Op::BranchConditional, (has_returned, outer, flow.label(construct.merge)));
        self.edges.push(Edge { source: label, target: outer });
        self.tests.insert(construct.header, label);
        label
    }
}
