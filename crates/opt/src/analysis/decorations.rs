//! Which decorations a value keeps when it is rewritten, merged, forwarded, copied or inlined.
//!
//! A permission, such as `RelaxedPrecision`, may be dropped but must not spread. A restriction, such as `NoContraction`
//! or `NonUniform`, may spread but must not be dropped. A promise goes when it may have become false.

use spirv_kit_grammar::{FPFastMathMode, FunctionParameterAttribute, LoopControl, OpClass};

use super::memory;
use crate::prelude::*;

/// What a decoration says about the instruction that it is on.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// It may be computed with fewer bits.
    Precision,
    /// How far a driver may bend its float arithmetic.
    FloatControl,
    /// The operation does not overflow.
    NoWrap,
    /// Something is true of the value, where the program computes it.
    Fact,
    NonUniform,
    /// It concerns the outside, and not what is computed.
    Note,
    /// It computes something else than its opcode alone says, as with a rounding mode, saturation or a transposition.
    Meaning,
}

fn kind(decoration: Decoration) -> Kind {
    use Decoration as D;
    match decoration {
        D::RelaxedPrecision => Kind::Precision,
        D::NoContraction | D::FPFastMathMode => Kind::FloatControl,
        D::NoSignedWrap | D::NoUnsignedWrap => Kind::NoWrap,
        D::Uniform | D::UniformId | D::RestrictPointer | D::AliasedPointer => Kind::Fact,
        D::Alignment | D::AlignmentId | D::MaxByteOffset | D::MaxByteOffsetId => Kind::Fact,
        D::NonUniform => Kind::NonUniform,
        D::BuiltIn | D::SpecId | D::LinkageAttributes | D::UserSemantic | D::UserTypeGOOGLE => Kind::Note,
        // This is also the safe answer for a decoration that is newer than this list.
        _ => Kind::Meaning,
    }
}

/// Whether `id` computes something else than its opcode says, so that it can be neither folded nor rewritten.
#[inline]
pub(crate) fn changes_meaning(editor: &Editor, id: Id) -> bool {
    editor.decorations(id).any(|found| kind(found.decoration) == Kind::Meaning)
}

/// Whether `id` comes with a promise that may be false where the program would not have computed it.
pub(crate) fn makes_promise(editor: &Editor, id: Id) -> bool {
    editor.decorations(id).any(|found| matches!(kind(found.decoration), Kind::NoWrap | Kind::Fact))
}

/// Whether `id` has this decoration, with the same parameters.
fn has_same(editor: &Editor, id: Id, wanted: view::AnyDecorate<'_>) -> bool {
    editor.decoration(id, wanted.decoration).is_some_and(|found| found.parameters == wanted.parameters)
}

/// Whether `earlier` can stand for `later`, which is the same but for its decorations. More precision does no harm.
pub(crate) fn can_stand_for(editor: &Editor, earlier: Id, later: Id) -> bool {
    let is_met =
        |found: view::AnyDecorate<'_>| kind(found.decoration) == Kind::Precision || has_same(editor, earlier, found);
    editor.decorations(earlier).all(|found| has_same(editor, later, found)) && editor.decorations(later).all(is_met)
}

/// Whether `outer` may take over the work of its operand `inner`, and do it under its own decorations.
pub(crate) fn can_absorb(editor: &Editor, outer: Id, inner: Id) -> bool {
    let is_relaxed = |id| editor.has_decoration(id, Decoration::RelaxedPrecision);
    (is_relaxed(inner) || !is_relaxed(outer)) && can_bypass(editor, outer, inner)
}

/// Whether `outer` may cancel out against its operand `inner`, so that the work of neither is done.
pub(crate) fn can_bypass(editor: &Editor, outer: Id, inner: Id) -> bool {
    let flags = |id| editor.decoration_value(id, Decoration::FPFastMathMode).map(FPFastMathMode);
    let keeps_flags = match (flags(outer), flags(inner)) {
        (Some(outer), Some(inner)) => inner.contains(outer),
        // Without the decoration, the entry point's default holds, and that may allow more or less.
        (outer, inner) => outer == inner,
    };
    keeps_flags
        && editor.decorations(inner).all(|found| match found.decoration {
            Decoration::NoContraction | Decoration::NonUniform => has_same(editor, outer, found),
            other => kind(other) != Kind::Meaning,
        })
}

/// Whether users may look through `step`, which only moves bits, to its operand.
pub(crate) fn can_look_through(editor: &Editor, step: Id) -> bool {
    editor.decorations(step).all(|found| !matches!(kind(found.decoration), Kind::NonUniform | Kind::Meaning))
}

/// Whether the float operation `identity`, such as a product with one, can give way to its operand `value`.
///
/// One that must not be contracted also keeps a driver from fusing what comes before it with what comes after.
pub(crate) fn can_give_way(editor: &Editor, identity: Id, value: Id) -> bool {
    let is_barrier = |id| {
        let flags = editor.decoration_value(id, Decoration::FPFastMathMode).map(FPFastMathMode);
        editor.has_decoration(id, Decoration::NoContraction)
            || flags.is_some_and(|flags| !flags.intersects(FPFastMathMode::AllowContract | FPFastMathMode::Fast))
    };
    !is_barrier(identity) || is_barrier(value) || editor.op_of(value).is_constant()
}

/// Makes `inst` compute the same value in another way, and drops the decorations that spoke of the old way.
pub(crate) fn rewrite<M>(editor: &mut Editor, inst: Inst, op: Op, operands: impl Operands<M>) {
    editor.rewrite(inst, op, operands);
    let is_arithmetic = op == Op::ExtInst || op.class() == OpClass::Arithmetic;
    let is_outdated = |found: view::AnyDecorate<'_>| match found.decoration {
        Decoration::NoContraction => !is_arithmetic,
        other => kind(other) == Kind::NoWrap,
    };
    editor.remove_annotations_if(editor.inst(inst).id(), |found| found.view().is_some_and(is_outdated));
}

/// Whether `value` can take the place of `old` only if something says that it is not uniform.
#[inline]
fn lacks_non_uniform(editor: &Editor, old: Id, value: Id) -> bool {
    let is_marked = |id| editor.has_decoration(id, Decoration::NonUniform);
    // A constant or a global variable is the same for all invocations.
    is_marked(old) && !is_marked(value) && editor.def(value).is_none_or(|def| def.function().is_some())
}

/// Gives `value`, which takes the place of `old` or carries it somewhere, the decorations that must not be lost.
pub(crate) fn hand_over(editor: &mut Editor, old: Id, value: Id) {
    if lacks_non_uniform(editor, old, value) {
        editor.decorate(value, Decoration::NonUniform, ());
    }
}

/// Puts `value` in the place of what `inst` computes. A copy stays if it alone says that the value is not uniform.
#[inline]
pub(crate) fn forward(editor: &mut Editor, inst: Inst, value: Id) {
    let old = editor.inst(inst);
    if !lacks_non_uniform(editor, old.id(), value) {
        editor.replace(inst, value);
    } else if editor.op_of(value) == Op::SampledImage || old.op() == Op::Phi {
        // Neither can be copied here.
        editor.decorate(value, Decoration::NonUniform, ());
        editor.replace(inst, value);
    } else if old.view::<view::CopyObject>().is_none_or(|copy| copy.operand != value) {
        rewrite(editor, inst, Op::CopyObject, value);
    }
}

/// Gives `heir` the precision of `variable`, or of the element of it that `heir` now holds.
pub(crate) fn inherit_precision(editor: &mut Editor, variable: Id, element: Option<u32>, heir: Id) {
    let precision = Decoration::RelaxedPrecision;
    let of_member = |index| editor.member_decoration(editor.pointee_of(variable)?, index, precision);
    if editor.has_decoration(variable, precision) || element.and_then(of_member).is_some() {
        editor.decorate(heir, precision, ());
    }
}

/// Aligns `heir`, a variable that holds a part or a copy of `memory`, so that what accesses say of alignment stays
/// true.
pub(crate) fn inherit_alignment(editor: &mut Editor, memory: Id, heir: Id) {
    let aligns =
        |found: view::AnyDecorate<'_>| matches!(found.decoration, Decoration::Alignment | Decoration::AlignmentId);
    editor.copy_annotations(memory, heir, |found| found.view().is_some_and(aligns));
}

/// Whether the callee works on a copy of what the pointer `parameter` is given.
pub(crate) fn is_by_value(editor: &Editor, parameter: Id) -> bool {
    editor.decorations(parameter).any(|found| {
        found.decoration == Decoration::FuncParamAttr && found.parameters == [FunctionParameterAttribute::ByVal.0]
    })
}

/// Whether all that the callee and its parameters are decorated with can hold for its body in the place of `call`.
pub(crate) fn survive_inlining(editor: &Editor, call: InstRef<'_>, callee: Function) -> bool {
    let Some(caller) = call.function() else { return false };
    let [caller_id, callee_id] = [caller, callee].map(|function| editor.function_def(function).id());
    // Whether `other` has each float mode that `own` has.
    let runs_alike = |own: Id, other: Id| {
        let is_shared = |mode: view::AnyDecorate<'_>| {
            editor
                .decorations(other)
                .any(|found| found.decoration == mode.decoration && found.parameters == mode.parameters)
        };
        editor.decorations(own).filter(|found| super::floats::is_mode_of_function(found.decoration)).all(is_shared)
    };
    let mut bindings = editor.parameters(callee).zip(call.fields::<view::FunctionCall>().arguments);
    runs_alike(callee_id, caller_id)
        && runs_alike(caller_id, callee_id)
        // Specialization may remove such a call or function, which it could not do to a copy of the body.
        && [call.id(), callee_id].iter().all(|&id| !editor.has_decoration(id, Decoration::ConditionalINTEL))
        && bindings.all(|(parameter, &argument)| can_bind(editor, parameter, argument))
}

/// Whether `argument` can take the place of `parameter` without losing what that is decorated with.
fn can_bind(editor: &Editor, parameter: InstRef<'_>, argument: Id) -> bool {
    let local = match editor.ty(parameter.ty()) {
        Type::Pointer { class: StorageClass::Function, pointee } => Some(pointee),
        _ => None,
    };
    editor.decorations(parameter.id()).all(|found| match found.decoration {
        // A local variable that holds a descriptor is not legal, and goes away only by inlining.
        Decoration::Volatile | Decoration::Coherent => {
            memory::is_declared(editor, argument, found.decoration)
                || local.is_some_and(|ty| super::traits::holds_handle(editor, ty))
        }
        // The copy is made in a local variable.
        Decoration::FuncParamAttr => local.is_some() || !is_by_value(editor, parameter.id()),
        _ => true,
    })
}

/// The controls of a loop that are promises about how many iterations it has at least.
pub(crate) const LEAST_ITERATIONS: LoopControl =
    LoopControl::MinIterations.union(LoopControl::IterationMultiple).union(LoopControl::LoopCountALTERA);

/// The controls of a loop that are promises about which iterations depend on each other.
pub(crate) const INDEPENDENCE: LoopControl =
    LoopControl::DependencyInfinite.union(LoopControl::DependencyLength).union(LoopControl::DependencyArrayALTERA);

/// Removes controls that are no longer true from the loop that `header` heads.
pub(crate) fn drop_loop_controls(editor: &mut Editor, header: Block, untrue: LoopControl) {
    /// The core controls that have a parameter have one each, and come before those of extensions.
    const WITH_PARAMETER: std::ops::RangeInclusive<u32> = LoopControl::DependencyLength.0..=LoopControl::PartialCount.0;
    const CORE: LoopControl = LoopControl(LoopControl::PartialCount.0 * 2 - 1);

    let Some(old) = editor.merge_inst(header).and_then(InstRef::view::<view::LoopMerge>) else { return };
    let old_control = old.loop_control.flags();
    if !old_control.intersects(untrue) {
        return;
    }
    let mut control = old_control.without(untrue);
    let mut rest = old.loop_control.parameters().iter().copied();
    let owners = old_control.flags().filter(|flag| WITH_PARAMETER.contains(&flag.0));
    let kept = owners.zip(&mut rest).filter(|&(flag, _)| control.contains(flag));
    let mut parameters: Words = kept.map(|(_, parameter)| parameter).collect();
    if old_control.without(CORE).intersects(untrue) {
        // The controls of extensions are hints with any number of parameters, so they go together.
        control = control & CORE;
    } else {
        parameters.extend(rest);
    }
    let operands = (old.merge_block, old.continue_target, control, parameters).to_words();
    editor.rewrite(old.inst.handle(), Op::LoopMerge, operands);
}
