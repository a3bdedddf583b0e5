//! Where the typed methods of [`InstBuilder`](crate::InstBuilder) put their instructions.

use spirv_kit_grammar::{ExtInstSet, Op};

use crate::{At, Editor, Id, Inst, Operands, Section};

/// Takes instructions whose operands are encoded already. Each sink is an [`InstBuilder`](crate::InstBuilder).
pub trait InstSink {
    /// The editor of the module that is being written.
    fn editor(&mut self) -> &mut Editor;

    /// Adds an instruction that has no result.
    #[track_caller]
    fn append(&mut self, op: Op, operands: &[u32]) -> Inst;

    /// Adds an instruction that has a result. `ty` is ignored if the opcode has no result type.
    #[track_caller]
    fn append_value(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id;

    /// Adds an extended instruction, and imports its set if the module lacks it.
    #[track_caller]
    fn append_extended(&mut self, ty: Id, set: ExtInstSet, instruction: u32, arguments: &[u32]) -> Id {
        let import = self.editor().import(set);
        self.append_value(Op::ExtInst, ty, &(import, instruction, arguments).to_words())
    }
}

/// The section of an instruction that never stands in a function.
#[inline]
pub(super) fn fixed_section(op: Op) -> Option<Section> {
    let section = Section::of(op);
    (section != Section::Globals || op.is_type() || op.is_constant()).then_some(section)
}

/// Whether one declaration serves for all that have its words. Those that may get decorations of their own do not.
#[inline]
pub(super) fn is_declared_once(op: Op) -> bool {
    match op {
        Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer | Op::TypeUntypedPointerKHR => false,
        _ => op.is_type() || op.is_constant() && !op.is_spec_constant(),
    }
}

/// A place in an edited module at which [`InstBuilder`](crate::InstBuilder)'s methods add instructions, one after another.
#[derive(Debug)]
pub struct Cursor<'e> {
    editor: &'e mut Editor,
    place: At,
}

impl Editor {
    /// A cursor for typed instructions: `editor.at(At::Before(inst)).f_mul(float, x, y)`.
    #[inline]
    pub fn at(&mut self, place: At) -> Cursor<'_> {
        Cursor { editor: self, place }
    }
}

impl Cursor<'_> {
    #[inline]
    fn define(&mut self, op: Op, ty: Id, id: Id, operands: &[u32]) -> Inst {
        if let Some(section) = fixed_section(op) {
            return self.editor.add_words(At::Section(section), op, ty, id, operands);
        }
        let inst = self.editor.add_words(self.place, op, ty, id, operands);
        // Otherwise the next instruction would come before this one.
        if let At::After(_) = self.place {
            self.place = At::After(inst);
        }
        inst
    }
}

impl InstSink for Cursor<'_> {
    #[inline]
    fn editor(&mut self) -> &mut Editor {
        self.editor
    }

    #[inline]
    fn append(&mut self, op: Op, operands: &[u32]) -> Inst {
        self.define(op, Id::NONE, Id::NONE, operands)
    }

    #[inline]
    fn append_value(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        if is_declared_once(op) {
            return self.editor.intern(op, ty, operands);
        }
        let id = self.editor.fresh_id();
        self.define(op, ty, id, operands);
        id
    }
}
