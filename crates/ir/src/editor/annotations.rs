//! Names and decorations, which follow their target.

use smallvec::SmallVec;
use spirv_kit_grammar::{Decoration, Op, OperandKind};

use super::uses::Role;
use super::{At, Editor};
use crate::view::{self, AnyDecorate, Name};
use crate::{Id, Inst, InstRef, Operands, Section};

impl Editor {
    /// The names and decorations of `id` and of its members.
    #[inline]
    pub fn annotations(&self, id: Id) -> impl Iterator<Item = InstRef<'_>> + Clone {
        self.uses.list(id, Role::Annotation).map(|(_, inst)| self.inst(inst))
    }

    /// The decorations of `id` and of its members.
    #[inline]
    pub fn decorations(&self, id: Id) -> impl Iterator<Item = AnyDecorate<'_>> + Clone {
        self.annotations(id).filter_map(InstRef::view)
    }

    /// One decoration of `id` as a whole.
    #[inline]
    pub fn decoration(&self, id: Id, decoration: Decoration) -> Option<AnyDecorate<'_>> {
        self.decorations(id).find(|found| found.decoration == decoration && found.member.is_none())
    }

    /// Whether `id` as a whole has a decoration.
    #[inline]
    pub fn has_decoration(&self, id: Id, decoration: Decoration) -> bool {
        self.decoration(id, decoration).is_some()
    }

    /// The first parameter of a decoration of `id`, such as its binding.
    pub fn decoration_value(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.decoration(id, decoration)?.parameters.first().copied()
    }

    /// One decoration of a struct's member.
    pub fn member_decoration(&self, id: Id, member: u32, decoration: Decoration) -> Option<AnyDecorate<'_>> {
        self.decorations(id).find(|found| found.decoration == decoration && found.member == Some(member))
    }

    /// The `OpName` of `id`.
    pub fn name(&self, id: Id) -> Option<&[u8]> {
        self.annotations(id).find_map(InstRef::view::<Name<'_>>).map(|found| found.name)
    }

    /// Gives `id` a name in place of any that it has.
    pub fn set_name(&mut self, id: Id, name: impl AsRef<[u8]>) {
        self.remove_annotations_if(id, |inst| inst.op() == Op::Name);
        self.add(At::Section(Section::Names), Op::Name, (id, name.as_ref()));
    }

    /// Gives a struct's member a name in place of any that it has.
    pub fn set_member_name(&mut self, ty: Id, member: u32, name: impl AsRef<[u8]>) {
        self.remove_annotations_if(ty, |inst| inst.view::<view::MemberName>().is_some_and(|old| old.member == member));
        self.add(At::Section(Section::Names), Op::MemberName, (ty, member, name.as_ref()));
    }

    /// Decorates `id`, with the opcode that the decoration's parameters call for.
    pub fn decorate<M>(&mut self, id: Id, decoration: Decoration, parameters: impl Operands<M>) {
        let op = decorating_op(decoration, [Op::Decorate, Op::DecorateId, Op::DecorateString]);
        self.add(At::Section(Section::Annotations), op, (id, decoration, parameters));
    }

    /// Decorates a struct's member.
    pub fn decorate_member<M>(&mut self, id: Id, member: u32, decoration: Decoration, parameters: impl Operands<M>) {
        let op = decorating_op(decoration, [Op::MemberDecorate, Op::MemberDecorateIdEXT, Op::MemberDecorateString]);
        self.add(At::Section(Section::Annotations), op, (id, member, decoration, parameters));
    }

    /// Removes a decoration from `id` as a whole.
    pub fn undecorate(&mut self, id: Id, decoration: Decoration) {
        let matches = |found: AnyDecorate<'_>| found.decoration == decoration && found.member.is_none();
        self.remove_annotations_if(id, |inst| inst.view().is_some_and(matches));
    }

    /// Gives `to` a copy of each name and decoration of `from` that `filter` accepts.
    pub fn copy_annotations(&mut self, from: Id, to: Id, filter: impl FnMut(InstRef<'_>) -> bool) {
        for inst in self.annotations_where(from, filter) {
            let at = At::Section(Section::of(self.inst(inst).op()));
            self.add_copy(at, inst, |id| if id == from { to } else { id });
        }
    }

    /// Gives `to` a copy of each decoration of `from`.
    #[inline]
    pub fn copy_decorations(&mut self, from: Id, to: Id) {
        self.copy_annotations(from, to, |inst| inst.view::<AnyDecorate<'_>>().is_some());
    }

    /// Removes the names and decorations of `id` that `filter` accepts.
    pub fn remove_annotations_if(&mut self, id: Id, filter: impl FnMut(InstRef<'_>) -> bool) {
        if self.annotations(id).next().is_some() {
            self.annotations_where(id, filter).into_iter().for_each(|inst| self.remove(inst));
        }
    }

    #[inline]
    pub(super) fn remove_annotations(&mut self, id: Id) {
        while let Some(inst) = { self.annotations(id).next().map(Inst::from) } {
            self.remove_one(inst);
        }
    }

    #[inline]
    fn annotations_where(&self, id: Id, mut filter: impl FnMut(InstRef<'_>) -> bool) -> SmallVec<[Inst; 8]> {
        self.annotations(id).filter(|&inst| filter(inst)).map(Inst::from).collect()
    }
}

/// Which of three opcodes, for literal, id and string parameters, applies a decoration.
fn decorating_op(decoration: Decoration, [literals, ids, strings]: [Op; 3]) -> Op {
    let parameters = OperandKind::Decoration.enumerant(decoration.0).map_or(&[][..], |known| known.parameters());
    match parameters {
        [first, ..] if first.kind.is_id() => ids,
        [_, ..] if parameters.iter().all(|parameter| parameter.kind == OperandKind::LiteralString) => strings,
        _ => literals,
    }
}
