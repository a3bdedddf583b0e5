//! Removes instructions, with what cannot stand without them and what only they needed.

use spirv_kit_ir::grammar::{Op, StorageClass};
use spirv_kit_ir::{Editor, Function, Id, Inst, InstRef, Section, Type};

use super::flow;

pub(super) struct Eraser {
    pub(super) editor: Editor,
    /// The only function that may change, if there is one.
    scope: Option<Function>,
    /// The functions whose branches have changed.
    pub(super) reshaped: Vec<Function>,
}

/// Whether an instruction is in a block, and is no part of its control flow.
pub(super) fn is_code(inst: InstRef<'_>) -> bool {
    inst.block().is_some()
        && !inst.op().is_terminator()
        && !matches!(inst.op(), Op::Label | Op::SelectionMerge | Op::LoopMerge)
}

/// Whether nothing needs an instruction's result, and it does nothing else.
pub(super) fn is_idle(editor: &Editor, inst: InstRef<'_>) -> bool {
    let is_declaration =
        matches!(inst.op(), Op::Function | Op::String | Op::ExtInstImport) || inst.section() == Some(Section::Globals);
    let is_needed =
        editor.users(inst.id()).any(|user| user.handle() != inst.handle() && user.op() != Op::TypeForwardPointer);
    inst.id() != Id::NONE
        && !matches!(inst.op(), Op::Label | Op::FunctionParameter)
        && !is_needed
        && (is_declaration || !inst.effects().writes())
}

impl Eraser {
    pub(super) fn new(editor: Editor, scope: Option<Function>) -> Self {
        Self { editor, scope, reshaped: Vec::new() }
    }

    pub(super) fn is_confined(&self) -> bool {
        self.scope.is_some()
    }

    /// Removes an instruction. Its value becomes undefined, and if it is a type or a pointer, its users go too.
    pub(super) fn erase(&mut self, first: Inst) {
        let editor = &mut self.editor;
        let mut pending = vec![first];
        while let Some(handle) = pending.pop() {
            let inst = editor.inst(handle);
            let id = inst.id();
            let ty = inst.ty();
            if inst.is_removed() || inst.op().is_terminator() {
                continue;
            }
            let is_value = !matches!(inst.op(), Op::Function | Op::Undef) && ty != Id::NONE;
            // Logical addressing has no undefined pointers.
            let may_be_undefined = editor.ty(ty) != Type::Void
                && editor.storage_class(ty).is_none_or(|class| class == StorageClass::PhysicalStorageBuffer);
            if id != Id::NONE && editor.is_used(id) {
                if is_value && may_be_undefined && editor.def(ty).is_some() {
                    let undefined = editor.undef(ty);
                    editor.replace_uses(id, undefined);
                } else {
                    pending.extend(editor.users(id).map(Inst::from));
                }
            }
            editor.remove(handle);
        }
    }

    /// With `sweeps`, also removes the declarations and functions that were needed in `original` and no longer are.
    pub(super) fn finish(mut self, original: &Editor, sweeps: bool) -> Editor {
        self.reshaped.dedup();
        for function in std::mem::take(&mut self.reshaped) {
            flow::tidy(&mut self, function);
        }
        let mut pending = if sweeps && !self.is_confined() { self.editor.insts().handles() } else { Vec::new() };
        while let Some(handle) = pending.pop() {
            let editor = &self.editor;
            let inst = self.editor.inst(handle);
            let was_needed = || original.def(inst.id()).is_none_or(|def| !is_idle(original, def));
            if inst.is_removed() || is_code(inst) || !is_idle(editor, inst) || !was_needed() {
                continue;
            }
            let whole: Vec<_> = match inst.function().filter(|_| inst.op() == Op::Function) {
                Some(function) => editor.function_insts(function).collect(),
                None => vec![inst],
            };
            let operands = whole.into_iter().flat_map(InstRef::referenced_ids);
            pending.extend(operands.filter_map(|id| editor.def(id)).map(Inst::from));
            self.erase(handle);
        }
        self.editor
    }
}
