//! Removes the work on vector components, and on other elements of composites, that nothing reads.

use spirv_kit_grammar::GlslOp;

use super::Liveness;
use crate::analysis::marks::Marks;
use crate::analysis::validity;
use crate::prelude::*;
use crate::simplify::UNDEFINED_COMPONENT;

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
        _ => is_vector() && is_componentwise(inst),
    }
}

/// Whether each component of the result depends only on the same component of vector operands.
fn is_componentwise(inst: InstRef<'_>) -> bool {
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

/// Calls `visit` with the position and id of each operand of a tracked instruction, and with the elements of that
/// operand from which those in `mask` come.
fn for_each_source(module: &Module, inst: InstRef<'_>, mask: Mask, mut visit: impl FnMut(usize, Id, Mask)) {
    let width_of = |id| module.component_count(module.type_of(id));
    let all_if = |is_needed: bool| if is_needed { Mask::MAX } else { 0 };
    match inst.op() {
        Op::CompositeInsert => {
            let view::CompositeInsert { object, composite, indexes, .. } = inst.fields();
            let index = indexes.first().copied().unwrap_or(0);
            // Whether nothing is left of the old element, and its bit stands for no others.
            let covers = indexes.len() == 1 && index < Mask::BITS - 1;
            visit(view::CompositeInsert::OBJECT, object, all_if(mask & bit(index) != 0));
            visit(view::CompositeInsert::COMPOSITE, composite, if covers { mask & !bit(index) } else { mask });
        }
        Op::VectorShuffle => {
            let shuffle = inst.fields::<view::VectorShuffle>();
            let first_width = width_of(shuffle.vector_1);
            let mut of_first = 0;
            let mut of_second = 0;
            for (&source, place) in shuffle.components.iter().zip(0..) {
                if source == UNDEFINED_COMPONENT || mask & bit(place) == 0 {
                    continue;
                }
                match source.checked_sub(first_width) {
                    None => of_first |= bit(source),
                    Some(in_second) => of_second |= bit(in_second),
                }
            }
            visit(view::VectorShuffle::VECTOR_1, shuffle.vector_1, of_first);
            visit(view::VectorShuffle::VECTOR_2, shuffle.vector_2, of_second);
        }
        Op::CompositeConstruct => {
            let is_vector = module.op_of(inst.ty()) == Op::TypeVector;
            let mut first = 0;
            for (operand, id) in inst.id_operands() {
                let width = if is_vector { width_of(id) } else { 1 };
                let own = (0..width)
                    .filter(|&component| mask & bit(first + component) != 0)
                    .fold(0, |own, component| own | bit(component));
                visit(operand, id, if width == 1 { all_if(own != 0) } else { own });
                first += width;
            }
        }
        op => {
            for (operand, id) in inst.id_operands() {
                let is_alike = matches!(op, Op::Phi | Op::CopyObject) || width_of(id) > 1;
                visit(operand, id, if is_alike { mask } else { all_if(mask != 0) });
            }
        }
    }
}

/// Drops the inserts that nothing reads, and makes undefined each constituent that nothing reads.
pub(crate) fn remove_dead_components(cx: &mut Context<'_>, function: Function) {
    let editor = &mut cx.editor;
    let Liveness { components: needed, pending, .. } = &mut cx.liveness;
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
        // It has gone together with a later one.
        if !builds(def) {
            continue;
        }
        let mut unread = SmallVec::<[(usize, Id); 4]>::new();
        for_each_source(editor, def, needed.get(inst).unwrap_or(Mask::MAX), |operand, id, mask| {
            if mask == 0 {
                unread.push((operand, id));
            }
        });
        if let Some(view::CompositeInsert { composite, .. }) = def.view()
            && unread.first().is_some_and(|&(operand, _)| operand == view::CompositeInsert::OBJECT)
        {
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
    for &builder in builders {
        needed.insert(builder, 0);
    }
    pending.extend_from_slice(builders);
    // Forwards: finds the tracked users, and what the other users read.
    let mut next = 0;
    while let Some(&inst) = pending.get(next) {
        let mut mask = 0;
        for user in editor.users(editor.inst(inst).id()) {
            match user.op() {
                Op::CompositeExtract => {
                    mask |= bit(user.fields::<view::CompositeExtract>().indexes.first().copied().unwrap_or(0))
                }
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
    // Backwards: hands what is read of each result on to its operands, until nothing changes.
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
