//! Questions that several engines ask.

pub(crate) mod calls;
pub(crate) mod convergence;
pub(crate) mod decorations;
pub(crate) mod floats;
pub(crate) mod marks;
pub(crate) mod memory;
pub(crate) mod queries;
pub(crate) mod soundness;
pub(crate) mod traits;
pub(crate) mod validity;

use spirv_kit_grammar::{ExtInstSet, GlslOp};

use crate::prelude::*;

/// Small edits and look-ups that passes keep needing.
pub(crate) trait EditorExt {
    /// The handle of the instruction that defines `id`.
    fn def_handle(&self, id: Id) -> Option<Inst>;
    /// The instructions that need `id`, each once, in a list that outlives changes.
    fn user_handles(&self, id: Id) -> SmallVec<[Inst; 8]>;
    /// What the pointer value `pointer` points to.
    fn pointee_of(&self, pointer: Id) -> Option<Id>;
    /// Whether a function is still in the module.
    fn has_function(&self, function: Function) -> bool;
    /// Whether a function is still in the module, and is more than a declaration.
    fn has_body(&self, function: Function) -> bool;
    /// The `OpVariable`s of a function.
    fn local_variables(&self, function: Function) -> Vec<Id>;
    /// Adds a variable that holds `ty` to the function that starts with `entry`.
    fn add_local(&mut self, entry: Block, ty: Id, initializer: Option<Id>) -> Id;
    /// A constant for an access chain's index.
    fn index_constant(&mut self, index: u32) -> Id;
    /// Adds an instruction of GLSL.std.450.
    fn add_glsl(&mut self, at: At, op: GlslOp, ty: Id, arguments: &[Id]) -> Id;
    /// Says that `to` is not uniform, if `from` is not.
    fn copy_non_uniform(&mut self, from: Id, to: Id);
    /// Puts `value` in the place of what `inst` computes. A copy stays if it alone says that the value is not uniform.
    fn forward(&mut self, inst: Inst, value: Id);
    /// Removes the definition of `id` if nothing needs it, and in turn those of its operands.
    fn remove_if_dead(&mut self, id: Id);
    /// Removes an instruction, and what only it needed.
    fn remove_with_operands(&mut self, inst: Inst);
}

impl EditorExt for Editor {
    #[inline]
    fn def_handle(&self, id: Id) -> Option<Inst> {
        self.def(id).map(Inst::from)
    }

    fn user_handles(&self, id: Id) -> SmallVec<[Inst; 8]> {
        let mut users: SmallVec<_> = self.users(id).map(Inst::from).collect();
        users.sort_unstable();
        users.dedup();
        users
    }

    #[inline]
    fn pointee_of(&self, pointer: Id) -> Option<Id> {
        self.pointee(self.type_of(pointer))
    }

    #[inline]
    fn has_function(&self, function: Function) -> bool {
        !self.function_def(function).is_removed()
    }

    fn has_body(&self, function: Function) -> bool {
        self.has_function(function) && self.entry_block(function).is_some()
    }

    fn local_variables(&self, function: Function) -> Vec<Id> {
        let insts = self.entry_block(function).into_iter().flat_map(|entry| self.block_insts(entry));
        // Variables open the first block, with only non-semantic instructions among them.
        let opening = insts.take_while(|inst| {
            inst.is::<view::AnyVariable>()
                || inst.ext_inst().is_some_and(|(set, _)| set.is_non_semantic() || inst.is_debug_info())
        });
        opening.filter(|inst| inst.op() == Op::Variable).map(InstRef::id).collect()
    }

    fn add_local(&mut self, entry: Block, ty: Id, initializer: Option<Id>) -> Id {
        let pointer = self.pointer_type(StorageClass::Function, ty);
        let variable =
            self.add_value(self.after_label(entry), Op::Variable, pointer, (StorageClass::Function, initializer));
        // Such a variable must say whether its pointers alias, and this is the answer that promises nothing.
        if traits::holds_physical_pointer(self, ty) {
            self.decorate(variable, Decoration::AliasedPointer, ());
        }
        variable
    }

    fn index_constant(&mut self, index: u32) -> Id {
        // Compilers for shaders index with signed constants, which are there to share. Kernels have no signed types.
        let is_signed =
            self.features().has_capability(Capability::Shader) && !self.features().has_capability(Capability::Kernel);
        let ty = self.int_type(32, is_signed);
        self.scalar_constant(ty, index.into())
    }

    fn add_glsl(&mut self, at: At, op: GlslOp, ty: Id, arguments: &[Id]) -> Id {
        let set = self.import(ExtInstSet::Glsl);
        self.add_value(at, Op::ExtInst, ty, (set, op.0, arguments))
    }

    fn copy_non_uniform(&mut self, from: Id, to: Id) {
        decorations::hand_over(self, from, to);
    }

    #[inline]
    fn forward(&mut self, inst: Inst, value: Id) {
        decorations::forward(self, inst, value);
    }

    #[inline]
    fn remove_if_dead(&mut self, id: Id) {
        if let Some(dead) = dead_def(self, id) {
            self.remove_with_operands(dead);
        }
    }

    fn remove_with_operands(&mut self, inst: Inst) {
        let mut operands = SmallVec::<[Id; 16]>::new();
        let mut next = Some(inst);
        while let Some(inst) = next {
            operands.extend(self.inst(inst).id_operands().map(|(_, id)| id));
            self.remove(inst);
            next = std::iter::from_fn(|| operands.pop()).find_map(|id| dead_def(self, id));
        }
    }
}

/// The instruction that computes `id` in a function, if it can go.
#[inline]
fn dead_def(editor: &Editor, id: Id) -> Option<Inst> {
    if editor.is_used(id) {
        return None;
    }
    let def = editor.def(id)?;
    (def.block().is_some() && !traits::has_side_effects(editor, def)).then(|| def.handle())
}
