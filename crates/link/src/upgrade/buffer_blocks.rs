//! SPIR-V 1.4 has no `BufferBlock`: a storage buffer is a `Block` in the `StorageBuffer` class.
//!
//! Uniform buffers and storage buffers share the types of pointers to their members, so each pointer is followed from
//! its variable, and gets a new type.

use spirv_kit_ir::grammar::{Decoration, Op, StorageClass};
use spirv_kit_ir::view::{self, AnyDecorate};
use spirv_kit_ir::{At, Editor, Id, Inst, InstRef, Operands, Section, view_family};

use super::{Obstacle, find};
use crate::{Map, Set};

view_family! {
    struct AnyArray<'m> { element_type: Id }
    view::TypeArray | view::TypeRuntimeArray => { element_type },
}

pub(super) fn to_storage_buffers(editor: &mut Editor) -> Result<(), Obstacle> {
    let is_buffer_block = |inst: InstRef<'_>| {
        inst.view::<AnyDecorate<'_>>().is_some_and(|found| found.decoration == Decoration::BufferBlock)
    };
    // The blocks, and the arrays of them.
    let mut buffer_types = Set::default();
    for decoration in find(editor, Section::Annotations, is_buffer_block) {
        let block = editor.inst(decoration).fields::<AnyDecorate>().target;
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
        let holds_buffers = |class, ty| class == StorageClass::Uniform && buffer_types.contains(&ty);
        match inst.op() {
            _ if inst.view::<AnyArray>().is_some_and(|array| buffer_types.contains(&array.element_type)) => {
                buffer_types.insert(id);
            }
            // Only a storage buffer can have such a pointer, so its type changes for all its users at once.
            _ if let Some(view::TypePointer { storage_class, ty, .. }) = inst.view()
                && holds_buffers(storage_class, ty) =>
            {
                editor.set_literal(handle, view::TypePointer::STORAGE_CLASS, StorageClass::StorageBuffer.0);
                moved_pointer_types.insert(id);
            }
            Op::Variable if moved_pointer_types.contains(&inst.ty()) => {
                editor.set_literal(handle, view::Variable::STORAGE_CLASS, StorageClass::StorageBuffer.0);
            }
            _ if let Some(view::UntypedVariableKHR { storage_class, data_type: Some(ty), .. }) = inst.view()
                && holds_buffers(storage_class, ty) =>
            {
                editor.set_literal(handle, view::UntypedVariableKHR::STORAGE_CLASS, StorageClass::StorageBuffer.0);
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
                Op::Store => user.fields::<view::Store>().object == pointer,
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
        // An untyped pointer has no pointee.
        let pointee = Vec::from_iter(declaration.view::<view::TypePointer>().map(|pointer| pointer.ty));
        let operands = (StorageClass::StorageBuffer, pointee).to_words();
        let twin = *self.twins.entry(old_type).or_insert_with(|| {
            let twin = editor.add_value(At::Section(Section::Globals), op, Id::NONE, operands);
            editor.copy_decorations(old_type, twin);
            twin
        });
        editor.set_type(pointer, twin);
        self.pending.push(editor.inst(pointer).id());
    }
}
