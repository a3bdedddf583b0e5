//! SPIR-V 1.4 has no `BufferBlock`: a storage buffer is a `Block` in the `StorageBuffer` class.
//!
//! Uniform buffers and storage buffers share the types of pointers to their members, so each pointer is followed from
//! its variable, and gets a new type.

use spirv_kit_ir::grammar::{Decoration, Op, StorageClass};
use spirv_kit_ir::view::AnyDecorate;
use spirv_kit_ir::{At, Editor, Id, Inst, InstRef, Operands, Section};

use super::{Obstacle, find};
use crate::{Map, Set};

pub(super) fn to_storage_buffers(editor: &mut Editor) -> Result<(), Obstacle> {
    let is_buffer_block = |inst: InstRef<'_>| {
        inst.view::<AnyDecorate<'_>>().is_some_and(|found| found.decoration == Decoration::BufferBlock)
    };
    // The blocks, and the arrays of them.
    let mut buffer_types = Set::default();
    for decoration in find(editor, Section::Annotations, is_buffer_block) {
        let block = editor.inst(decoration).id_at(0);
        editor.rewrite(decoration, Op::Decorate, (block, Decoration::Block));
        buffer_types.insert(block);
    }
    if buffer_types.is_empty() {
        return Ok(());
    }

    let mut retyper = Retyper::default();
    let mut moved_pointer_types = Set::default();
    for handle in editor.section(Section::Globals).handles() {
        let inst = editor.inst(handle);
        let id = inst.id();
        let is_uniform = inst.enum_at::<StorageClass>(0) == StorageClass::Uniform;
        match inst.op() {
            Op::TypeArray | Op::TypeRuntimeArray if buffer_types.contains(&inst.id_at(0)) => {
                buffer_types.insert(id);
            }
            // Only a storage buffer can have such a pointer, so its type changes for all its users at once.
            Op::TypePointer if is_uniform && buffer_types.contains(&inst.id_at(1)) => {
                editor.set_literal(handle, 0, StorageClass::StorageBuffer.0);
                moved_pointer_types.insert(id);
            }
            Op::Variable if moved_pointer_types.contains(&inst.ty()) => {
                editor.set_literal(handle, 0, StorageClass::StorageBuffer.0);
            }
            Op::UntypedVariableKHR if is_uniform && buffer_types.contains(&inst.id_at(1)) => {
                editor.set_literal(handle, 0, StorageClass::StorageBuffer.0);
                retyper.retype(editor, handle);
            }
            _ => {}
        }
    }
    let whole_buffers = editor.insts().filter(|inst| moved_pointer_types.contains(&inst.ty()));
    retyper.pending.extend(whole_buffers.filter(|inst| inst.op() != Op::Function).map(InstRef::id));
    while let Some(pointer) = retyper.pending.pop() {
        let is_whole_buffer = moved_pointer_types.contains(&editor.type_of(pointer));
        retyper.follow(editor, pointer, is_whole_buffer)?;
    }
    Ok(())
}

#[derive(Default)]
struct Retyper {
    /// The `StorageBuffer` twin of each `Uniform` pointer type.
    twins: Map<Id, Id>,
    /// The pointers into storage buffers whose users have not been looked at.
    pending: Vec<Id>,
}

impl Retyper {
    fn follow(&mut self, editor: &mut Editor, pointer: Id, is_whole_buffer: bool) -> Result<(), Obstacle> {
        for handle in Vec::from_iter(editor.users(pointer).map(Inst::from)) {
            let user = editor.inst(handle);
            let escapes = match user.op() {
                Op::Store => user.id_at(1) == pointer,
                op => matches!(op, Op::FunctionCall | Op::ReturnValue | Op::Phi | Op::Select | Op::CompositeConstruct),
            };
            if escapes && !is_whole_buffer {
                // The other end may also hold pointers into uniform buffers. Only unlegalized HLSL does this.
                return Err(format!("an {} takes {pointer}, which points into a BufferBlock", user.op()));
            }
            if !escapes && editor.storage_class(user.ty()) == Some(StorageClass::Uniform) {
                self.retype(editor, handle);
            }
        }
        Ok(())
    }

    fn retype(&mut self, editor: &mut Editor, pointer: Inst) {
        let old_type = editor.inst(pointer).ty();
        let Some(declaration) = editor.def(old_type) else { return };
        let op = declaration.op();
        let operands = (StorageClass::StorageBuffer, declaration.words_from(1)).to_words();
        let twin = *self.twins.entry(old_type).or_insert_with(|| {
            let twin = editor.add_value(At::Section(Section::Globals), op, Id::NONE, operands);
            editor.copy_decorations(old_type, twin);
            twin
        });
        editor.set_type(pointer, twin);
        self.pending.push(editor.inst(pointer).id());
    }
}
