//! Removes a member of a structure, and renumbers those after it.

use spirv_kit_ir::view;

use super::cuts::Cut;
use super::erase::Eraser;
use crate::prelude::*;
use crate::surgery::change_operands;

/// The operands of `inst` that name a member of the structure `subject`: each one's position, number and whether it is an id.
fn member_operands(module: &Module, inst: InstRef<'_>, subject: Id) -> Vec<(usize, u32, bool)> {
    let base = |index| module.type_of(inst.id_at(index));
    let (mut ty, first, are_ids) = match inst.op() {
        Op::AccessChain | Op::InBoundsAccessChain => (module.pointee(base(0)), 1, true),
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => (module.pointee(base(0)), 2, true),
        Op::ArrayLength => (module.pointee(base(0)), 1, false),
        Op::CompositeExtract => (Some(base(0)), 1, false),
        Op::CompositeInsert => (Some(base(1)), 2, false),
        op if op == Op::MemberName
            || inst.view::<view::AnyDecorate<'_>>().is_some_and(|found| found.member.is_some()) =>
        {
            return Vec::from_iter((inst.id_at(0) == subject).then_some((1, inst.word_at(1), false)));
        }
        _ => return Vec::new(),
    };
    let mut found = Vec::new();
    for position in first..inst.operands().len() {
        let number = if are_ids { module.u32_value(inst.id_at(position)).unwrap_or(0) } else { inst.word_at(position) };
        found.extend((ty == Some(subject)).then_some((position, number, are_ids)));
        ty = ty.and_then(|ty| module.element_type(ty, number));
    }
    found
}

pub(super) fn erase_member(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let (editor, gone) = (&mut eraser.editor, u32::try_from(cut.way).ok()?);
    let subject = editor.inst(cut.inst).id();
    let listed = editor.insts().map(|inst| (inst.handle(), member_operands(editor, inst, subject)));
    let naming: Vec<_> = listed.filter(|(_, operands)| !operands.is_empty()).collect();
    let builds = |user: &InstRef<'_>| {
        user.ty() == subject
            && matches!(user.op(), Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite)
    };
    for inst in Vec::from_iter(editor.users(subject).filter(builds).map(Inst::from).chain([cut.inst])) {
        change_operands(editor, inst, |operands| _ = operands.remove(cut.way));
    }
    for (inst, operands) in &naming {
        for &(position, number, is_id) in operands.iter().filter(|&&(_, number, _)| number > gone) {
            if is_id {
                let index =
                    editor.scalar_constant(editor.type_of(editor.inst(*inst).id_at(position)), u64::from(number - 1));
                editor.set_operand(*inst, position, index);
            } else {
                editor.set_literal(*inst, position, number - 1);
            }
        }
    }
    let stranded = naming.iter().filter(|(_, operands)| operands.iter().any(|&(_, number, _)| number == gone));
    stranded.for_each(|&(inst, _)| eraser.erase(inst));
    Some(())
}
