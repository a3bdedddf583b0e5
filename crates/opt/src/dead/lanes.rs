//! Removes the work on elements of a composite that nothing reads.

use super::Liveness;
use crate::analysis::marks::Marks;
use crate::analysis::validity;
use crate::prelude::*;

/// A bit for each element. The last stands for itself and all after it.
pub(super) type Mask = u64;

fn bit(index: u32) -> Mask {
    1 << index.min(Mask::BITS - 1)
}

/// The instructions that pass on less than all of an operand.
fn is_tracked(module: &Module, inst: InstRef<'_>) -> bool {
    let is_vector = || module.op_of(inst.ty()) == Op::TypeVector;
    match inst.op() {
        Op::CompositeInsert | Op::VectorShuffle => true,
        Op::CompositeConstruct | Op::Phi | Op::CopyObject => module.element_count(inst.ty()).is_some(),
        _ => is_vector() && is_lane_wise(inst),
    }
}

/// Whether each component of the result depends only on the same component of vector operands.
fn is_lane_wise(inst: InstRef<'_>) -> bool {
    use GlslOp as Glsl;
    let within = |first: Op, last: Op| (first..=last).contains(&inst.op());
    // An undefined divisor, or an undefined float to convert, would be undefined behaviour.
    let may_trap = matches!(inst.op(), Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod);
    (within(Op::SNegate, Op::VectorTimesScalar) && !may_trap)
        || within(Op::ConvertSToF, Op::QuantizeToF16)
        || within(Op::IsNan, Op::FUnordGreaterThanEqual)
        || within(Op::ShiftRightLogical, Op::Not)
        || inst.glsl_op().is_some_and(|op| {
            (Glsl::Round..=Glsl::InverseSqrt).contains(&op)
                || (Glsl::FMin..=Glsl::Fma).contains(&op)
                || (Glsl::NMin..=Glsl::NClamp).contains(&op)
        })
}

/// Calls `visit` with each operand of a tracked instruction, and the elements of it that those in `mask` come from.
fn for_each_source(module: &Module, inst: InstRef<'_>, mask: Mask, mut visit: impl FnMut(usize, Id, Mask)) {
    let lanes = |id| module.lanes(module.type_of(id)).1;
    let all_if = |is_needed: bool| if is_needed { Mask::MAX } else { 0 };
    match inst.op() {
        Op::CompositeInsert => {
            let index = inst.word_at(2);
            let covers = inst.operands().len() == 3 && index < Mask::BITS - 1;
            visit(0, inst.id_at(0), all_if(mask & bit(index) != 0));
            visit(1, inst.id_at(1), if covers { mask & !bit(index) } else { mask });
        }
        Op::VectorShuffle => {
            let (split, mut masks) = (lanes(inst.id_at(0)), [0; 2]);
            for (&source, _) in inst
                .words_from(2)
                .iter()
                .zip(0..)
                .filter(|&(&source, lane)| source != u32::MAX && mask & bit(lane) != 0)
            {
                masks[usize::from(source >= split)] |= bit(if source >= split { source - split } else { source });
            }
            (0..2).for_each(|side| visit(side, inst.id_at(side), masks[side]));
        }
        Op::CompositeConstruct => {
            let (is_vector, mut first) = (module.op_of(inst.ty()) == Op::TypeVector, 0);
            for (operand, id) in inst.id_operands() {
                let width = if is_vector { lanes(id) } else { 1 };
                let own = (0..width).filter(|&lane| mask & bit(first + lane) != 0).fold(0, |own, lane| own | bit(lane));
                visit(operand, id, if width == 1 { all_if(own != 0) } else { own });
                first += width;
            }
        }
        op => {
            for (operand, id) in inst.id_operands() {
                let is_alike = matches!(op, Op::Phi | Op::CopyObject) || lanes(id) > 1;
                visit(operand, id, if is_alike { mask } else { all_if(mask != 0) });
            }
        }
    }
}

pub(crate) fn remove_dead_lanes(cx: &mut Context<'_>, function: Function) {
    let (editor, Liveness { lanes: needed, pending, .. }) = (&mut cx.editor, &mut cx.liveness);
    let builds =
        |inst: InstRef<'_>| matches!(inst.op(), Op::CompositeInsert | Op::CompositeConstruct | Op::VectorShuffle);
    let builders: SmallVec<[Inst; 32]> =
        editor.function_insts(function).filter(|&inst| builds(inst)).map(Inst::from).collect();
    if builders.is_empty() {
        return;
    }
    find_needed(editor, &builders, needed, pending);
    for &inst in builders.iter().rev() {
        let def = editor.inst(inst);
        if !builds(def) {
            continue;
        }
        let mut unread = SmallVec::<[(usize, Id); 4]>::new();
        for_each_source(editor, def, needed.get(inst).unwrap_or(Mask::MAX), |operand, id, mask| {
            if mask == 0 {
                unread.push((operand, id));
            }
        });
        if def.op() == Op::CompositeInsert && unread.first().is_some_and(|&(operand, _)| operand == 0) {
            let composite = def.id_at(1);
            // A debugger must not be shown the old value as the new one.
            editor.replace_uses_if(def.id(), composite, |_| true);
            editor.remove_with_operands(inst);
            continue;
        }
        for (operand, id) in unread {
            let is_work = editor.def(id).is_some_and(|def| def.block().is_some() && def.op() != Op::Undef);
            let ty = editor.type_of(id);
            if is_work
                && editor.only_user(id).is_some()
                && !validity::is_illegal_in_variable(editor, ty)
                && validity::can_be_undefined(editor, ty)
            {
                let undefined = editor.undef(ty);
                editor.set_operand(inst, operand, undefined);
                editor.remove_if_dead(id);
            }
        }
    }
}

/// Finds the elements that are read of each of `builders`, and of the tracked results that are computed from them.
fn find_needed(editor: &Editor, builders: &[Inst], needed: &mut Marks<Inst, Mask>, pending: &mut Vec<Inst>) {
    needed.reset(editor.inst_count());
    builders.iter().for_each(|&inst| _ = needed.insert(inst, 0));
    pending.extend_from_slice(builders);
    let mut next = 0;
    while let Some(&inst) = pending.get(next) {
        let mut mask = 0;
        for user in editor.users(editor.inst(inst).id()) {
            match user.op() {
                Op::CompositeExtract => mask |= bit(user.word_at(1)),
                _ if needed.contains(user.handle()) => {}
                _ if is_tracked(editor, user) => {
                    needed.insert(user.handle(), 0);
                    pending.push(user.handle());
                }
                _ => mask = Mask::MAX,
            }
        }
        needed.insert(inst, mask);
        next += 1;
    }
    while let Some(inst) = pending.pop() {
        for_each_source(editor, editor.inst(inst), needed.get(inst).unwrap_or(0), |_, id, mask| {
            if let Some(source) = editor.def_handle(id)
                && let Some(known) = needed.get(source).filter(|known| mask & !known != 0)
            {
                needed.insert(source, known | mask);
                pending.push(source);
            }
        });
    }
}
