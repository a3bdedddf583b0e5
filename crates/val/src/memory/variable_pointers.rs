//! What variable pointers may point to, found by letting facts flow from each pointer to those made from it.

use hashbrown::HashMap;
use spirv_kit_grammar::{Capability, Op};
use spirv_kit_ir::{Id, InstRef, view};

use super::chains::Chain;
use super::logical::yields_variable;
use crate::context::{Context, Holds};
use crate::report::Check;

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

/// What may be true of a pointer. Facts only ever grow, so letting them flow comes to an end.
#[derive(Clone, Copy, Default, PartialEq)]
struct Facts {
    /// It may be, or come from, a variable pointer.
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
    // An `OpFunction` has its return type as its result type, but is no pointer itself.
    let pointers = || cx.insts().filter(|&inst| cx.is_logical(cx.result_type(inst)) && inst.op() != Op::Function);
    if !pointers().any(|inst| yields_variable(inst.op())) {
        return;
    }
    let mut facts: HashMap<_, _> = pointers().map(|inst| (Holder::Value(inst.id()), own_facts(cx, inst))).collect();
    propagate(cx, &mut facts, pointers().map(|inst| Holder::Value(inst.id())).collect());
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

/// Lets the facts of the `pending` holders flow along the edges, until nothing changes.
fn propagate(cx: &Context, facts: &mut HashMap<Holder, Facts>, mut pending: Vec<Holder>) {
    let mut edges = Vec::new();
    for inst in cx.insts() {
        add_edges(cx, inst, &mut edges);
    }
    edges.sort_unstable();
    let selects_part =
        |id| cx.def(id).and_then(|def| Chain::of(cx, def)).is_some_and(|chain| !chain.indexes.is_empty());
    while let Some(source) = pending.pop() {
        let known = facts[&source];
        let from_source = &edges[edges.partition_point(|&(each, _)| each < source)..];
        for &(_, target) in from_source.iter().take_while(|&&(each, _)| each == source) {
            // One block of an array is no array of blocks.
            let is_block_array = known.is_block_array && !matches!(target, Holder::Value(id) if selects_part(id));
            let old = facts.entry(target).or_default();
            let new = old.join(Facts { is_block_array, ..known });
            if new != *old {
                *old = new;
                pending.push(target);
            }
        }
    }
}

/// What the instruction that makes a pointer says of it.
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

/// Adds an edge from each holder that an instruction takes a pointer from to the holder that it puts it in.
fn add_edges(cx: &Context, inst: InstRef, edges: &mut Vec<(Holder, Holder)>) {
    use Holder::{Contents, Value};
    let is_pointer = |id| cx.is_logical(cx.value_type(id));
    let result = inst.id();
    match inst.op() {
        Op::Store => {
            let view::Store { pointer, object, .. } = inst.fields();
            if is_pointer(object) {
                edges.push((Value(object), Contents(cx.origin_of(pointer))));
            }
        }
        Op::ReturnValue => {
            let view::ReturnValue { value, .. } = inst.fields();
            if let Some(function) = inst.function().filter(|_| is_pointer(value)) {
                edges.push((Value(value), Value(cx.function_def(function).id())));
            }
        }
        Op::FunctionCall => {
            let view::FunctionCall { function: callee, arguments, .. } = inst.fields();
            let parameters = cx.function_named(callee).into_iter().flat_map(|function| cx.parameters(function));
            let pairs = arguments.iter().zip(parameters).filter(|&(&argument, _)| is_pointer(argument));
            edges.extend(pairs.map(|(&argument, parameter)| (Value(argument), Value(parameter.id()))));
            edges.extend(is_pointer(result).then_some((Value(callee), Value(result))));
        }
        _ if !is_pointer(result) => {}
        Op::Load => edges.push((Contents(cx.origin_of(inst.fields::<view::Load>().pointer)), Value(result))),
        op => {
            // The only pointer that a variable takes is its initializer.
            let target = if is!(op, Op::{Variable | UntypedVariableKHR}) { Contents(result) } else { Value(result) };
            edges.extend(inst.id_operands().filter(|&(_, id)| is_pointer(id)).map(|(_, id)| (Value(id), target)));
        }
    }
}

fn check_pointer(cx: &Context, inst: InstRef, facts: &Facts) -> Check {
    let rule = &VARIABLE_POINTER_TARGET;
    let target = cx.pointee_type(inst.id());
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
        Op::Load => cx.result_type(inst),
        Op::Store => cx.value_type(inst.fields::<view::Store>().object),
        _ => return Ok(()),
    };
    // A typed pointer to a matrix has been refused where it was made.
    ensure!(
        cx,
        inst,
        cx.value_type(pointer).op == Op::TypePointer || !moved.holds(Holds::MATRIX),
        VARIABLE_POINTER_TARGET,
        "{} is or holds a matrix, and is moved through the variable pointer {}",
        cx.show(moved.id),
        cx.show(pointer)
    );
    Ok(())
}
