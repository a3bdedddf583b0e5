//! Writes a module from nothing, the way a compiler's back end does.

mod mask;
mod sink;

use std::ops::{Deref, DerefMut};

use spirv_kit_grammar::{
    AddressingModel, Category, ExecutionMode, ExecutionModel, FunctionControl, MemoryModel, Op, OperandKind,
    StorageClass, Version,
};

pub use self::mask::MaskOperand;
pub use self::sink::{Cursor, InstSink};
use crate::{At, Block, EditError, Editor, Id, Inst, Module, Operands, Section};

/// An [`Editor`] with a cursor. Declarations go to their sections whenever they are made; code goes to the current
/// block. Types, constants, names and decorations are the editor's methods.
#[derive(Clone, Debug)]
#[must_use = "nothing is built unless the builder is finished"]
pub struct Builder {
    editor: Editor,
    block: Option<Block>,
}

impl Builder {
    /// Starts an empty module.
    pub fn new(version: Version) -> Self {
        Self { editor: Editor::new(Module::new(version)), block: None }
    }

    /// States the addressing and memory models.
    pub fn memory_model(&mut self, addressing: AddressingModel, memory: MemoryModel) {
        self.remove_if(Section::MemoryModel, |_| true);
        self.add(At::Section(Section::MemoryModel), Op::MemoryModel, (addressing, memory));
    }

    /// Declares an entry point.
    pub fn entry_point(&mut self, model: ExecutionModel, function: Id, name: &str, interface: &[Id]) {
        self.add(At::Section(Section::EntryPoints), Op::EntryPoint, (model, function, name, interface));
    }

    /// Declares an execution mode, with the opcode that its parameters call for.
    pub fn execution_mode<M>(&mut self, function: Id, mode: ExecutionMode, parameters: impl Operands<M>) {
        let first = OperandKind::ExecutionMode.enumerant(mode.0).and_then(|known| known.parameters().first());
        let takes_ids = first.is_some_and(|parameter| parameter.kind.category() == Category::Id);
        let op = if takes_ids { Op::ExecutionModeId } else { Op::ExecutionMode };
        self.add(At::Section(Section::ExecutionModes), op, (function, mode, parameters));
    }

    /// Declares a variable that holds a `ty`: in the current function for [`StorageClass::Function`], else globally.
    pub fn variable(&mut self, class: StorageClass, ty: Id, initializer: Option<Id>) -> Id {
        let pointer = self.pointer_type(class, ty);
        let entry = self
            .block
            .filter(|_| class == StorageClass::Function)
            .and_then(|block| self.entry_block(self.function_of(block)));
        let at = entry.map_or(At::Section(Section::Globals), |entry| self.after_label(entry));
        self.add_value(at, Op::Variable, pointer, (class, initializer))
    }

    /// Starts a function and its first block, and gives the ids of the function and of its parameters.
    pub fn begin_function(&mut self, result: Id, parameters: &[Id]) -> (Id, Vec<Id>) {
        let (signature, id, label) = (self.function_type(result, parameters), self.fresh_id(), self.fresh_id());
        let function = self.add_function(id, FunctionControl::None, signature);
        let parameters = parameters.iter().map(|&ty| self.add_parameter(function, ty)).collect();
        self.block = Some(self.add_block(function, label));
        (id, parameters)
    }

    /// Goes on in the block `label`, which is added to the current function if it is new.
    /// Take labels from [`Editor::fresh_id`], so that branches can name a block before it begins.
    pub fn begin_block(&mut self, label: Id) {
        let function = self.block.map(|block| self.function_of(block));
        self.block = self.block_named(label).or_else(|| Some(self.add_block(function?, label)));
    }

    /// The label of the current block, as a phi needs it.
    pub fn current_label(&self) -> Option<Id> {
        self.block.map(|block| self.label(block))
    }

    /// Appends an instruction that has a result: to the current block, or before any function to the globals.
    pub fn value<M>(&mut self, op: Op, ty: Id, operands: impl Operands<M>) -> Id {
        let at = self.cursor(op);
        self.add_value(at, op, ty, operands)
    }

    /// Appends an instruction that has no result.
    pub fn emit<M>(&mut self, op: Op, operands: impl Operands<M>) -> Inst {
        let at = self.cursor(op);
        self.add(at, op, operands)
    }

    fn cursor(&self, op: Op) -> At {
        let is_code = Section::of(op) == Section::Globals && !op.is_type() && !op.is_constant();
        self.block.filter(|_| is_code).map_or(At::Section(Section::of(op)), At::EndOf)
    }

    /// The module.
    ///
    /// # Errors
    /// If an instruction was given operands that do not fit it.
    pub fn finish(self) -> Result<Module, EditError> {
        self.editor.finish()
    }
}

impl Deref for Builder {
    type Target = Editor;

    fn deref(&self) -> &Editor {
        &self.editor
    }
}

impl DerefMut for Builder {
    fn deref_mut(&mut self) -> &mut Editor {
        &mut self.editor
    }
}
