//! Functions, calls, branches and the other instructions of control flow, each on its own.

use std::iter::successors;

use super::types::logically_match;
use crate::ids::is_non_semantic;
use crate::prelude::*;

rules! {
    /// `OpFunction` names an `OpTypeFunction`, whose return and parameter types are the function's own.
    FUNCTION_SIGNATURE;
    /// A function without a body is decorated as an import with `LinkageAttributes`, and one with a body is not.
    FUNCTION_LINKAGE;
    /// `OpFunctionCall` names a function, and has its return type and one argument of the right type for each
    /// parameter.
    CALL_SIGNATURE;
    /// Under logical addressing, a pointer argument is a variable or parameter in the Function, Private, Workgroup,
    /// UniformConstant or AtomicCounter class. The variable pointer capabilities allow more. Otherwise, copy the value
    /// to a local variable and pass that.
    POINTER_ARGUMENT;
    /// A void function ends with `OpReturn`, any other with `OpReturnValue` and a value of its return type.
    RETURN_TYPE;
    /// The `OpPhi`s of a block come before its other instructions, and a function's first block has none.
    PHI_PLACE;
    /// `OpPhi` yields a value: no void, no image or sampler, and a logical pointer only with variable pointers.
    PHI_TYPE;
    /// A merge instruction comes directly before its block's terminator: `OpBranchConditional`, or else `OpBranch`
    /// for a loop and `OpSwitch` for a selection.
    MERGE_PLACE;
    /// A loop's merge block is neither its header nor its continue target, and its controls do not contradict each
    /// other.
    LOOP_MERGE;
    /// `OpBranchConditional` has a scalar Boolean condition, either no weights or two, and from SPIR-V 1.6 two
    /// different targets.
    CONDITIONAL_BRANCH;
    /// `OpSwitch` has a scalar integer selector, and no more cases than `--max-switch-branches` allows.
    SWITCH;
    /// Only fragment shaders can discard, and only any-hit shaders can ignore an intersection or end a ray.
    TERMINATOR_STAGE;
    /// `OpLifetimeStart` and `OpLifetimeStop` take a pointer into the Function class, and a size only with the
    /// `Addresses` capability.
    LIFETIME;
    /// The message of `OpAbortKHR` logically matches the stated type.
    ABORT_MESSAGE;
}

/// The parameter types of an `OpFunction`.
fn parameter_types<'m>(cx: &Context<'m>, function: InstRef) -> Option<&'m [Id]> {
    cx.def(function.id_at(1)).filter(|def| def.op() == Op::TypeFunction).map(|def| def.ids_from(1))
}

pub(super) fn function(cx: &Context, inst: InstRef) -> Check {
    let (id, signature) = (inst.id(), inst.id_at(1));
    let (Type::Function { result, parameters: expected }, Some(function)) = (cx.ty(signature), inst.function()) else {
        bail!(cx, inst, FUNCTION_SIGNATURE, "{} is not a function type", cx.show(signature));
    };
    ensure!(
        cx,
        inst,
        result == inst.ty(),
        FUNCTION_SIGNATURE,
        "the result type is {}, but {} returns {}",
        cx.show(inst.ty()),
        cx.show(signature),
        cx.show(result)
    );
    for (index, parameter) in cx.parameters(function).enumerate() {
        let Some(&ty) = expected.get(index) else {
            bail!(cx, parameter, FUNCTION_SIGNATURE, "{} has only {} parameters", cx.show(signature), expected.len());
        };
        ensure!(
            cx,
            parameter,
            parameter.ty() == ty,
            FUNCTION_SIGNATURE,
            "parameter {index} of {} is {}, not {}",
            cx.show(signature),
            cx.show(ty),
            cx.show(parameter.ty())
        );
    }
    match (cx.entry_block(function).is_some(), cx.is_imported(id)) {
        (true, true) => fail!(cx, inst, FUNCTION_LINKAGE, "{} has a body, but is decorated as an import", cx.show(id)),
        (false, false) => {
            fail!(cx, inst, FUNCTION_LINKAGE, "{} has no body, and is not decorated as an import", cx.show(id))
        }
        _ => Ok(()),
    }
}

pub(super) fn call(cx: &Context, inst: InstRef) -> Check {
    let (callee, arguments) = (inst.id_at(0), inst.ids_from(1));
    let Some(function) = cx.def(callee).filter(|def| def.op() == Op::Function) else {
        bail!(cx, inst, CALL_SIGNATURE, "{} is not a function", cx.show(callee));
    };
    ensure!(
        cx,
        inst,
        function.ty() == inst.ty(),
        CALL_SIGNATURE,
        "{} returns {}, not {}",
        cx.show(callee),
        cx.show(function.ty()),
        cx.show(inst.ty())
    );
    let Some(parameters) = parameter_types(cx, function) else { return Ok(()) };
    ensure!(
        cx,
        inst,
        parameters.len() == arguments.len(),
        CALL_SIGNATURE,
        "{} takes {} arguments, but is given {}",
        cx.show(callee),
        parameters.len(),
        arguments.len()
    );
    for (index, (&argument, &expected)) in arguments.iter().zip(parameters).enumerate() {
        let (found, expected) = (cx.value(argument), cx.info(expected));
        let is_near = || {
            cx.options.before_hlsl_legalization
                && found.is_pointer()
                && expected.is_pointer()
                && logically_match(cx, found.element, expected.element)
                && cx
                    .decorations(expected.id)
                    .iter()
                    .all(|each| cx.decoration(found.id, each.kind).is_some_and(|own| own.parameters == each.parameters))
        };
        ensure!(
            cx,
            inst,
            found.id == expected.id || is_near(),
            CALL_SIGNATURE,
            "parameter {index} of {} is {}, but {} has {}",
            cx.show(callee),
            cx.show(expected.id),
            cx.show(argument),
            cx.show_type_of(argument)
        );
        if let Some(class) = expected.storage.filter(|_| cx.is_logical(expected) && !cx.relaxes_pointers()) {
            pointer_argument(cx, inst, argument, class)?;
        }
    }
    Ok(())
}

fn pointer_argument(cx: &Context, inst: InstRef, argument: Id, class: StorageClass) -> Check {
    let may_vary = cx.allows_variable_pointers(class);
    let is_passable =
        is!(class, StorageClass::{UniformConstant | Function | Private | Workgroup | AtomicCounter | TileImageEXT});
    ensure!(
        cx,
        inst,
        is_passable || may_vary,
        POINTER_ARGUMENT,
        "{} points into the {class} class, and cannot be an argument",
        cx.show(argument)
    );
    let is_declaration = is!(cx.op_of(argument), Op::{Variable | UntypedVariableKHR | FunctionParameter});
    ensure!(
        cx,
        inst,
        is_declaration || may_vary || class == StorageClass::UniformConstant,
        POINTER_ARGUMENT,
        "the pointer argument {} comes from {}, not from a variable or parameter",
        cx.show(argument),
        cx.op_of(argument)
    );
    Ok(())
}

pub(super) fn return_(cx: &Context, inst: InstRef) -> Check {
    let Some(function) = inst.function().map(|function| cx.function_def(function)) else { return Ok(()) };
    let expected = cx.result(function);
    if inst.op() == Op::Return {
        ensure!(
            cx,
            inst,
            expected.is_void(),
            RETURN_TYPE,
            "{} must return a value of type {}",
            cx.show(function.id()),
            cx.show(expected.id)
        );
        return Ok(());
    }
    let (value, found) = (inst.id_at(0), cx.operand(inst, 0));
    ensure!(cx, inst, !expected.is_void(), RETURN_TYPE, "{} is void, and returns no value", cx.show(function.id()));
    ensure!(
        cx,
        inst,
        found.id == expected.id,
        RETURN_TYPE,
        "the function returns {}, but {} has {}",
        cx.show(expected.id),
        cx.show(value),
        cx.show_type_of(value)
    );
    let may_point = cx.addressing != AddressingModel::Logical || cx.has_variable_pointers() || cx.relaxes_pointers();
    ensure!(
        cx,
        inst,
        !found.is_pointer() || may_point,
        RETURN_TYPE,
        "{} is a pointer, which a function can return only with variable pointers",
        cx.show(value)
    );
    Ok(())
}

/// The nearest earlier instruction that is more than a note on the source.
pub(crate) fn previous_proper(inst: InstRef) -> Option<InstRef> {
    let is_note = |inst: InstRef| {
        is!(inst.op(), Op::{Line | NoLine})
            || (inst.is_debug_info() && !is_non_semantic(inst))
            || inst.ext_inst().is_some_and(|(set, _)| set == ExtInstSet::ShaderDebugInfo)
    };
    successors(inst.previous(), |inst| inst.previous()).find(|&earlier| !is_note(earlier))
}

/// Whether an instruction stands in its function's first block.
pub(crate) fn is_in_entry_block(cx: &Context, inst: InstRef) -> bool {
    let before = inst.block().and_then(|block| block.index().checked_sub(1)).map(Entity::new);
    before.is_none_or(|before| Some(cx.function_of(before)) != inst.function())
}

pub(super) fn phi(cx: &Context, inst: InstRef) -> Check {
    ensure!(cx, inst, !is_in_entry_block(cx, inst), PHI_PLACE, "a function's first block cannot have an OpPhi");
    let before = previous_proper(inst).map_or(Op::Nop, InstRef::op);
    ensure!(cx, inst, is!(before, Op::{Label | Phi}), PHI_PLACE, "OpPhi must open its block, but follows {before}");
    let ty = cx.result(inst);
    ensure!(cx, inst, !ty.is_void(), PHI_TYPE, "OpPhi cannot be void");
    ensure!(
        cx,
        inst,
        !ty.is_pointer() || cx.addressing != AddressingModel::Logical || cx.has_variable_pointers(),
        PHI_TYPE,
        "choosing between pointers needs the capability VariablePointers or VariablePointersStorageBuffer"
    );
    let is_texture = is!(ty.op, Op::{TypeImage | TypeSampler | TypeSampledImage});
    ensure!(
        cx,
        inst,
        !is_texture || !cx.shader || cx.options.before_hlsl_legalization || cx.has(Capability::BindlessTextureNV),
        PHI_TYPE,
        "OpPhi cannot choose between values of the opaque type {}",
        cx.show(ty.id)
    );
    Ok(())
}

pub(super) fn merge(cx: &Context, inst: InstRef) -> Check {
    let (op, next) = (inst.op(), inst.next().map_or(Op::Nop, InstRef::op));
    let other = if op == Op::LoopMerge { Op::Branch } else { Op::Switch };
    ensure!(
        cx,
        inst,
        next == Op::BranchConditional || next == other,
        MERGE_PLACE,
        "{op} must come directly before OpBranchConditional or {other}, not {next}"
    );
    let Some(view::LoopMerge { merge, continue_target, control, parameters, .. }) = inst.view() else { return Ok(()) };
    ensure!(cx, inst, cx.ids[merge].block != inst.block(), LOOP_MERGE, "the loop's header is its own merge block");
    ensure!(
        cx,
        inst,
        merge != continue_target,
        LOOP_MERGE,
        "{} is both the merge block and the continue target",
        cx.show(merge)
    );
    let unrolling = control & (LoopControl::Unroll | LoopControl::PeelCount | LoopControl::PartialCount);
    ensure!(
        cx,
        inst,
        !control.contains(LoopControl::DontUnroll) || unrolling.0 == 0,
        LOOP_MERGE,
        "DontUnroll contradicts {unrolling}"
    );
    if control.contains(LoopControl::IterationMultiple) {
        let earlier =
            control & (LoopControl::DependencyLength | LoopControl::MinIterations | LoopControl::MaxIterations);
        ensure!(cx, inst, parameters.get(earlier.bits().count()) != Some(&0), LOOP_MERGE, "IterationMultiple is zero");
    }
    Ok(())
}

pub(super) fn branch_conditional(cx: &Context, inst: InstRef) -> Check {
    let ([condition, if_true, if_false], weights) = (inst.ids(), inst.words_from(3).len());
    ensure!(
        cx,
        inst,
        weights == 0 || weights == 2,
        CONDITIONAL_BRANCH,
        "expected two branch weights or none, found {weights}"
    );
    ensure!(
        cx,
        inst,
        cx.value(condition).is_bool(),
        CONDITIONAL_BRANCH,
        "expected a Boolean condition, but {} has {}",
        cx.show(condition),
        cx.show_type_of(condition)
    );
    ensure!(
        cx,
        inst,
        if_true != if_false || cx.version < Version::V1_6,
        CONDITIONAL_BRANCH,
        "both targets are {}, which SPIR-V 1.6 forbids",
        cx.show(if_true)
    );
    Ok(())
}

pub(super) fn switch(cx: &Context, inst: InstRef) -> Check {
    let selector = inst.id_at(0);
    ensure!(
        cx,
        inst,
        cx.value(selector).is_int(),
        SWITCH,
        "expected an integer selector, but {} has {}",
        cx.show(selector),
        cx.show_type_of(selector)
    );
    let (cases, limit) = (inst.switch_cases().count(), cx.options.limits.switch_branches);
    ensure!(cx, inst, cases <= limit as usize, SWITCH, "the switch has {cases} cases, over the limit of {limit}");
    let ty = cx.value(selector);
    let mut words =
        inst.words_from(2).chunks_exact(ty.width.div_ceil(32) as usize + 1).filter_map(|case| case.iter().rev().nth(1));
    words.try_for_each(|&word| super::constants::high_bits(cx, inst, ty, word))?;
    Ok(())
}

pub(super) fn only_in(cx: &Context, inst: InstRef, stages: Stages) -> Check {
    cx.limit_stages(inst, stages, &TERMINATOR_STAGE);
    Ok(())
}

pub(super) fn lifetime(cx: &Context, inst: InstRef) -> Check {
    let pointer = inst.id_at(0);
    ensure!(
        cx,
        inst,
        cx.value(pointer).storage == Some(StorageClass::Function),
        LIFETIME,
        "expected a pointer into the Function class, but {} has {}",
        cx.show(pointer),
        cx.show_type_of(pointer)
    );
    ensure!(
        cx,
        inst,
        inst.word_at(1) == 0 || cx.has(Capability::Addresses),
        LIFETIME,
        "a size needs the Addresses capability"
    );
    Ok(())
}

pub(super) fn abort(cx: &Context, inst: InstRef) -> Check {
    let [ty, message] = inst.ids();
    ensure!(
        cx,
        inst,
        logically_match(cx, ty, cx.value(message).id),
        ABORT_MESSAGE,
        "expected a message like {}, but {} has {}",
        cx.show(ty),
        cx.show(message),
        cx.show_type_of(message)
    );
    Ok(())
}
