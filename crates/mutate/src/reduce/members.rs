//! Removes a member of a structure, and renumbers those after it.

use spirv_kit_ir::grammar::Op;
use spirv_kit_ir::{Id, Inst, InstRef, Module, view};

use super::cuts::Cut;
use super::erase::Eraser;
use crate::cfg_editing::change_operands;

/// How an operand gives the number of a member.
#[derive(Clone, Copy)]
enum Spelling {
    Literal,
    /// As the id of a constant.
    Constant,
}

/// An operand that names a member of a structure.
#[derive(Clone, Copy)]
struct MemberOperand {
    position: usize,
    member: u32,
    spelling: Spelling,
}

/// The operands of `inst` that name a member of the structure `subject`.
fn member_operands(module: &Module, inst: InstRef<'_>, subject: Id) -> Vec<MemberOperand> {
    use Spelling::{Constant, Literal};
    let pointee = |pointer| module.pointee(module.type_of(pointer));
    let type_of = |value| Some(module.type_of(value));
    // The type that the indexes start from, and the position of the first.
    let (mut ty, first, spelling) = if let Some(chain) = inst.view::<view::AnyAccessChain>() {
        (pointee(chain.base), view::AccessChain::INDEXES, Constant)
    } else if let Some(chain) = inst.view::<view::AnyPtrAccessChain>() {
        (pointee(chain.base), view::PtrAccessChain::INDEXES, Constant)
    } else if let Some(length) = inst.view::<view::ArrayLength>() {
        (pointee(length.structure), view::ArrayLength::ARRAY_MEMBER, Literal)
    } else if let Some(extract) = inst.view::<view::CompositeExtract>() {
        (type_of(extract.composite), view::CompositeExtract::INDEXES, Literal)
    } else if let Some(insert) = inst.view::<view::CompositeInsert>() {
        (type_of(insert.composite), view::CompositeInsert::INDEXES, Literal)
    } else {
        return Vec::from_iter(annotated_member(inst, subject));
    };
    let mut found = Vec::new();
    for (position, &word) in inst.operands().iter().enumerate().skip(first) {
        let member = match spelling {
            Literal => word,
            // Only an array takes an index that is not constant, and its elements all have one type.
            Constant => module.u32_value(Id(word)).unwrap_or(0),
        };
        if ty == Some(subject) {
            found.push(MemberOperand { position, member, spelling });
        }
        ty = ty.and_then(|ty| module.element_type(ty, member));
    }
    found
}

/// The member of `subject` that `inst` names or decorates.
fn annotated_member(inst: InstRef<'_>, subject: Id) -> Option<MemberOperand> {
    let (structure, member, position) = match inst.view::<view::MemberName>() {
        Some(name) => (name.ty, name.member, view::MemberName::MEMBER),
        None => {
            let decorate = inst.view::<view::AnyDecorate>()?;
            (decorate.target, decorate.member?, view::MemberDecorate::MEMBER)
        }
    };
    (structure == subject).then_some(MemberOperand { position, member, spelling: Spelling::Literal })
}

pub(super) fn erase_member(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let editor = &mut eraser.editor;
    let gone = u32::try_from(cut.way).ok()?;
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
        for &MemberOperand { position, member, spelling } in operands.iter().filter(|operand| operand.member > gone) {
            match spelling {
                Spelling::Literal => editor.set_literal(*inst, position, member - 1),
                Spelling::Constant => {
                    let index_type = editor.type_of(editor.inst(*inst).id_at(position));
                    let index = editor.scalar_constant(index_type, u64::from(member - 1));
                    editor.set_operand(*inst, position, index);
                }
            }
        }
    }
    for (inst, operands) in naming {
        if operands.iter().any(|operand| operand.member == gone) {
            eraser.erase(inst);
        }
    }
    Some(())
}
