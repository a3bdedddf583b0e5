//! Branches, phis and the other instructions of control flow, each on its own.

use std::iter::successors;

use spirv_kit_grammar::{AddressingModel, Capability, ExtInstSet, LoopControl, Op, StorageClass, Version};
use spirv_kit_ir::{Entity, Id, InstRef, view, view_family};

use super::logical_match::logically_match;
use crate::context::{Context, Stages};
use crate::ids::is_non_semantic;
use crate::report::Check;

rules! {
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
#[inline(always)]
pub(crate) fn is_in_entry_block(cx: &Context, inst: InstRef) -> bool {
    // The blocks of a packed module are numbered in order, so the one before belongs to another function.
    let before = inst.block().and_then(|block| block.index().checked_sub(1)).map(Entity::new);
    before.is_none_or(|before| Some(cx.function_of(before)) != inst.function())
}

pub(super) fn phi(cx: &Context, inst: InstRef) -> Check {
    ensure!(cx, inst, !is_in_entry_block(cx, inst), PHI_PLACE, "a function's first block cannot have an OpPhi");
    let before = previous_proper(inst).map_or(Op::Nop, InstRef::op);
    ensure!(cx, inst, is!(before, Op::{Label | Phi}), PHI_PLACE, "OpPhi must open its block, but follows {before}");
    let ty = cx.result_type(inst);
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
    let op = inst.op();
    let next = inst.next().map_or(Op::Nop, InstRef::op);
    let other = if op == Op::LoopMerge { Op::Branch } else { Op::Switch };
    ensure!(
        cx,
        inst,
        next == Op::BranchConditional || next == other,
        MERGE_PLACE,
        "{op} must come directly before OpBranchConditional or {other}, not {next}"
    );
    let Some(view::LoopMerge { merge_block: merge, continue_target, loop_control, .. }) = inst.view() else {
        return Ok(());
    };
    let control = loop_control.flags();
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
    let multiple = loop_control.literal_of(LoopControl::IterationMultiple);
    ensure!(cx, inst, multiple != Some(0), LOOP_MERGE, "IterationMultiple is zero");
    Ok(())
}

pub(super) fn branch_conditional(cx: &Context, inst: InstRef) -> Check {
    let view::BranchConditional { condition, true_label: if_true, false_label: if_false, branch_weights, .. } =
        inst.fields();
    let weights = branch_weights.len();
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
        cx.value_type(condition).is_bool(),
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
    let view::Switch { selector, cases: case_words, .. } = inst.fields();
    ensure!(
        cx,
        inst,
        cx.value_type(selector).is_int(),
        SWITCH,
        "expected an integer selector, but {} has {}",
        cx.show(selector),
        cx.show_type_of(selector)
    );
    let cases = inst.switch_cases().count();
    let limit = cx.options.limits.switch_branches;
    ensure!(cx, inst, cases <= limit as usize, SWITCH, "the switch has {cases} cases, over the limit of {limit}");
    let ty = cx.value_type(selector);
    // A case is a literal as wide as the selector, low word first, and then a label.
    let literal_words = ty.width.div_ceil(32) as usize;
    for case in case_words.chunks_exact(literal_words + 1) {
        if let [.., high_word, _label] = *case {
            super::constants::high_bits(cx, inst, ty, high_word)?;
        }
    }
    Ok(())
}

pub(super) fn only_in(cx: &Context, inst: InstRef, stages: Stages) -> Check {
    cx.limit_stages(inst, stages, &TERMINATOR_STAGE);
    Ok(())
}

view_family! {
    /// `OpLifetimeStart` or `OpLifetimeStop`.
    struct Lifetime<'m> {
        pointer: Id,
        size: u32,
    }
    view::LifetimeStart | view::LifetimeStop => { pointer, size },
}

pub(super) fn lifetime(cx: &Context, inst: InstRef) -> Check {
    let Lifetime { pointer, size, .. } = inst.fields();
    ensure!(
        cx,
        inst,
        cx.value_type(pointer).storage == Some(StorageClass::Function),
        LIFETIME,
        "expected a pointer into the Function class, but {} has {}",
        cx.show(pointer),
        cx.show_type_of(pointer)
    );
    ensure!(cx, inst, size == 0 || cx.has(Capability::Addresses), LIFETIME, "a size needs the Addresses capability");
    Ok(())
}

pub(super) fn abort(cx: &Context, inst: InstRef) -> Check {
    let view::AbortKHR { message_type: ty, message, .. } = inst.fields();

    ensure!(
        cx,
        inst,
        logically_match(cx, ty, cx.value_type(message).id),
        ABORT_MESSAGE,
        "expected a message like {}, but {} has {}",
        cx.show(ty),
        cx.show(message),
        cx.show_type_of(message)
    );
    Ok(())
}
