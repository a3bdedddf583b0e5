//! What variable pointers may point to, found by letting facts flow from each pointer to those made from it.

use hashbrown::HashMap;

use super::chains::Chain;
use super::logical::yields_variable;
use crate::prelude::*;

rules! {
    /// A variable pointer does not point to an array of blocks, to anything that holds a matrix, or into a matrix.
    /// Load the value first, and select that.
    VARIABLE_POINTER_TARGET;
    /// The length of a runtime array is not asked through a variable pointer.
    VARIABLE_POINTER_LENGTH;
    /// Without the `VariablePointers` capability, a choice is between pointers into the same buffer.
    VARIABLE_POINTER_SOURCES;
}

/// Something that a pointer flows through.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Holder {
    /// A pointer, or a function that returns one.
    Value(Id),
    /// The pointers that are stored in a variable.
    Contents(Id),
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Facts {
    is_variable: bool,
    is_in_matrix: bool,
    /// It may be an untyped pointer to a whole array of blocks.
    is_block_array: bool,
    /// One of the variables that it may point into.
    root: Option<Id>,
    has_many_roots: bool,
}

impl Facts {
    fn join(self, other: Self) -> Self {
        let roots_differ = self.root.zip(other.root).is_some_and(|(one, other)| one != other);
        Self {
            is_variable: self.is_variable | other.is_variable,
            is_in_matrix: self.is_in_matrix | other.is_in_matrix,
            is_block_array: self.is_block_array | other.is_block_array,
            root: self.root.or(other.root),
            has_many_roots: self.has_many_roots | other.has_many_roots | roots_differ,
        }
    }
}

pub(crate) fn check(cx: &Context) {
    if !cx.has_variable_pointers() || cx.relaxes_pointers() {
        return;
    }
    let pointers = || cx.insts().filter(|&inst| cx.is_logical(cx.result(inst)) && inst.op() != Op::Function);
    if !pointers().any(|inst| yields_variable(inst.op())) {
        return;
    }
    let mut facts: HashMap<_, _> = pointers().map(|inst| (Holder::Value(inst.id()), own_facts(cx, inst))).collect();
    let mut edges = Vec::new();
    cx.insts().for_each(|inst| add_edges(cx, inst, &mut edges));
    edges.sort_unstable();
    let mut pending: Vec<_> = pointers().map(|inst| Holder::Value(inst.id())).collect();
    while let Some(source) = pending.pop() {
        let (known, from) = (facts[&source], &edges[edges.partition_point(|&(each, _)| each < source)..]);
        for &(_, target) in from.iter().take_while(|&&(each, _)| each == source) {
            let selects =
                |id| cx.def(id).and_then(|def| Chain::of(cx, def)).is_some_and(|chain| !chain.indexes.is_empty());
            let is_block_array = known.is_block_array && !matches!(target, Holder::Value(id) if selects(id));
            let known = Facts { is_block_array, ..known };
            let old = facts.entry(target).or_default();
            if std::mem::replace(old, old.join(known)) != *old {
                pending.push(target);
            }
        }
    }
    let variable = |id| facts.get(&Holder::Value(id)).filter(|found| found.is_variable);
    for inst in cx.insts() {
        if let Some(found) = variable(inst.id()).filter(|_| inst.op() != Op::Function) {
            let _ = check_pointer(cx, inst, found);
        }
        if let Some(id) = inst.id_operands().map(|(_, id)| id).find(|&id| variable(id).is_some()) {
            let _ = check_use(cx, inst, id);
        }
    }
}

fn own_facts(cx: &Context, inst: InstRef) -> Facts {
    Facts {
        is_variable: yields_variable(inst.op()),
        is_in_matrix: Chain::of(cx, inst).is_some_and(|chain| enters_matrix(cx, &chain)),
        is_block_array: inst.op() == Op::UntypedVariableKHR && cx.is_block_array(cx.data_type(inst)),
        root: is!(inst.op(), Op::{Variable | UntypedVariableKHR}).then(|| inst.id()),
        has_many_roots: false,
    }
}

fn enters_matrix(cx: &Context, chain: &Chain) -> bool {
    let mut current = chain.start;
    chain.indexes.iter().any(|&index| {
        let is_matrix = cx.op_of(current) == Op::TypeMatrix;
        current = cx.element_type(current, cx.u32_value(index).unwrap_or(0)).unwrap_or(Id::NONE);
        is_matrix
    })
}

fn add_edges(cx: &Context, inst: InstRef, edges: &mut Vec<(Holder, Holder)>) {
    use Holder::{Contents, Value};
    let is_pointer = |id| cx.is_logical(cx.value(id));
    let (result, [first, second]) = (inst.id(), inst.ids());
    match inst.op() {
        Op::Store if is_pointer(second) => edges.push((Value(second), Contents(cx.origin_of(first)))),
        Op::ReturnValue if is_pointer(first) => {
            edges.extend(inst.function().map(|function| (Value(first), Value(cx.function_def(function).id()))));
        }
        Op::FunctionCall => {
            let parameters = cx.function_named(first).into_iter().flat_map(|function| cx.parameters(function));
            let pairs = inst.ids_from(1).iter().zip(parameters).filter(|&(&argument, _)| is_pointer(argument));
            edges.extend(pairs.map(|(&argument, parameter)| (Value(argument), Value(parameter.id()))));
            edges.extend(is_pointer(result).then_some((Value(first), Value(result))));
        }
        _ if !is_pointer(result) => {}
        Op::Load => edges.push((Contents(cx.origin_of(first)), Value(result))),
        op => {
            let target = if is!(op, Op::{Variable | UntypedVariableKHR}) { Contents(result) } else { Value(result) };
            edges.extend(inst.id_operands().filter(|&(_, id)| is_pointer(id)).map(|(_, id)| (Value(id), target)));
        }
    }
}

fn check_pointer(cx: &Context, inst: InstRef, facts: &Facts) -> Check {
    let (rule, target) = (&VARIABLE_POINTER_TARGET, cx.target(inst.id()));
    ensure!(
        cx,
        inst,
        !cx.is_block_array(target) && !facts.is_block_array,
        rule,
        "this variable pointer points to an array of blocks"
    );
    ensure!(
        cx,
        inst,
        !target.holds(Holds::MATRIX),
        rule,
        "this variable pointer points to {}, which is or holds a matrix",
        cx.show(target.id)
    );
    ensure!(cx, inst, !facts.is_in_matrix, rule, "this variable pointer may point into a matrix");
    ensure!(
        cx,
        inst,
        !facts.has_many_roots || !is!(inst.op(), Op::{Select | Phi}) || cx.has(Capability::VariablePointers),
        VARIABLE_POINTER_SOURCES,
        "choosing between different buffers needs the capability VariablePointers"
    );
    Ok(())
}

fn check_use(cx: &Context, inst: InstRef, pointer: Id) -> Check {
    let moved = match inst.op() {
        Op::ArrayLength | Op::UntypedArrayLengthKHR => {
            return fail!(cx, inst, VARIABLE_POINTER_LENGTH, "{} is a variable pointer", cx.show(pointer));
        }
        Op::Load => cx.result(inst),
        Op::Store => cx.operand(inst, 1),
        _ => return Ok(()),
    };
    ensure!(
        cx,
        inst,
        cx.value(pointer).op == Op::TypePointer || !moved.holds(Holds::MATRIX),
        VARIABLE_POINTER_TARGET,
        "{} is or holds a matrix, and is moved through the variable pointer {}",
        cx.show(moved.id),
        cx.show(pointer)
    );
    Ok(())
}
