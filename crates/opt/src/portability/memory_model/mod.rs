//! Moves `Coherent` and `Volatile` from the memory, where GLSL450 has them, to each access, where Vulkan has them.

mod ordering;

use spirv_kit_grammar::{Extension, GlslOp, ImageOperands, MemoryAccess, MemoryModel, OpClass, OperandKind, Scope};
use spirv_kit_ir::IdMap;

use self::ordering::{order_patch_outputs, upgrade_order};
use super::remove_decorations;
use crate::analysis::{memory, traits};
use crate::prelude::*;

bitflags::bitflags! {
    /// The decorations that hold for some memory.
    #[derive(Clone, Copy, Default, PartialEq)]
    struct Marks: u8 {
        const COHERENT = 1 << 0;
        const VOLATILE = 1 << 1;
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Read,
    Write,
}

pub(super) fn upgrade(cx: &mut Context<'_>) -> Result {
    let editor = &mut cx.editor;
    let Some(model) = editor.memory_model().filter(|model| model.memory_model == MemoryModel::GLSL450) else {
        return Ok(());
    };
    editor.set_literal(model.inst.handle(), view::MemoryModel::MEMORY_MODEL, MemoryModel::Vulkan.0);
    editor.add_capability(Capability::VulkanMemoryModel);
    editor.set_version(editor.version().max(Version::V1_3));
    if editor.version() < Version::V1_5 {
        editor.add_extension(Extension::SPV_KHR_vulkan_memory_model);
    }
    // First, so that those stores are upgraded like any other.
    for inst in editor.section(Section::Functions).handles() {
        spell_out_store(editor, inst);
    }
    let memory = Memory::new(editor);
    for inst in editor.section(Section::Functions).handles() {
        memory.upgrade(editor, inst);
    }
    order_patch_outputs(editor);
    remove_decorations(editor, &[Decoration::Coherent, Decoration::Volatile]);
    Ok(())
}

fn marks_of(found: view::AnyDecorate<'_>) -> Marks {
    match found.decoration {
        Decoration::Coherent => Marks::COHERENT,
        Decoration::Volatile => Marks::VOLATILE,
        _ => Marks::empty(),
    }
}

struct Memory {
    /// For a pointer or an image, the marks of all that it may be a part of. For a type, those of any member in it.
    marks: IdMap<Marks>,
}

impl Memory {
    fn new(editor: &Editor) -> Self {
        let mut marks = editor.id_map::<Marks>();
        let mut pending = Vec::new();
        let mut members = Map::<(Id, u32), Marks>::default();
        for found in
            editor.views::<view::AnyDecorate>(Section::Annotations).filter(|&found| !marks_of(found).is_empty())
        {
            match found.member {
                Some(member) => {
                    *members.entry((found.target, member)).or_default() |= marks_of(found);
                    marks[found.target] |= marks_of(found);
                }
                None => pending.push((found.target, marks_of(found))),
            }
        }
        // Types take on the marks of their parts, and chains those of the members that they pass.
        for inst in editor.insts() {
            if matches!(inst.op(), Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray) {
                let of_parts: Marks = inst.referenced_ids().map(|part| marks[part]).collect();
                marks[inst.id()] |= of_parts;
            }
            let Some(chain) = inst.view::<view::TypedChain>() else { continue };
            let mut ty = editor.pointee_of(chain.base).unwrap_or_default();
            for index in chain.indexes.iter().map(|&index| editor.u32_value(index).unwrap_or(0)) {
                pending.extend(members.get(&(ty, index)).map(|&found| (inst.id(), found)));
                ty = editor.element_type(ty, index).unwrap_or_default();
            }
        }
        // From there the marks spread to all that may lead to the same memory.
        while let Some((id, added)) = pending.pop() {
            if !marks[id].contains(added) {
                marks[id] |= added;
                pending.extend(heirs(editor, id).into_iter().map(|heir| (heir, added)));
            }
        }
        Self { marks }
    }

    /// The marks of any of the memory that `pointer` leads to.
    fn behind(&self, editor: &Editor, pointer: Id) -> Marks {
        self.marks[pointer] | editor.pointee_of(pointer).map_or(Marks::empty(), |ty| self.marks[ty])
    }

    fn upgrade(&self, editor: &mut Editor, handle: Inst) {
        let inst = editor.inst(handle);
        if let Some((start, pointers)) = accessed_pointers(inst) {
            return self.upgrade_access(editor, handle, start, &pointers);
        }
        match inst.op() {
            Op::ImageRead | Op::ImageSparseRead => {
                self.upgrade_texel(editor, handle, view::ImageRead::IMAGE_OPERANDS, ImageOperands::MakeTexelVisible);
            }
            Op::ImageWrite => {
                self.upgrade_texel(editor, handle, view::ImageWrite::IMAGE_OPERANDS, ImageOperands::MakeTexelAvailable);
            }
            Op::MemoryBarrier => upgrade_order(editor, handle, view::MemoryBarrier::MEMORY, Marks::empty()),
            Op::ControlBarrier => upgrade_order(editor, handle, view::ControlBarrier::MEMORY, Marks::empty()),
            // All atomics start with the same operands.
            op if op.class() == OpClass::Atomic => {
                let marks = self.behind(editor, inst.id_at(view::AtomicLoad::POINTER));
                upgrade_order(editor, handle, view::AtomicLoad::MEMORY, marks);
            }
            _ => {}
        }
    }

    /// The bits that an access through `pointer` must have, and the scope that goes with them.
    fn demands(&self, editor: &mut Editor, pointer: Id, way: Way) -> (MemoryAccess, Option<Id>) {
        use StorageClass as Class;
        let marks = self.behind(editor, pointer);
        let scope = match editor.pointer_class(pointer) {
            // The marks of an image are those of its texels.
            Some(Class::UniformConstant) => return (MemoryAccess::None, None),
            Some(Class::Workgroup) => Some(Scope::Workgroup),
            Some(Class::Uniform | Class::StorageBuffer | Class::PhysicalStorageBuffer)
                if marks.contains(Marks::COHERENT) =>
            {
                Some(Scope::QueueFamily)
            }
            _ => None,
        };
        let mut mask = if marks.contains(Marks::VOLATILE) { MemoryAccess::Volatile } else { MemoryAccess::None };
        if scope.is_some() {
            let shares =
                if way == Way::Read { MemoryAccess::MakePointerVisible } else { MemoryAccess::MakePointerAvailable };
            mask = mask | shares | MemoryAccess::NonPrivatePointer;
        }
        (mask, scope.map(|scope| editor.u32_constant(scope.0)))
    }

    /// Rewrites the memory operands, which start at operand `start`.
    fn upgrade_access(&self, editor: &mut Editor, handle: Inst, start: usize, pointers: &[(Id, Way)]) {
        let mut demands: SmallVec<[_; 2]> =
            pointers.iter().map(|&(pointer, way)| self.demands(editor, pointer, way)).collect();
        let inst = editor.inst(handle);
        if demands.iter().all(|&(mask, _)| mask == MemoryAccess::None) || inst.operands().len() < start {
            return;
        }
        // A copy may have a second mask, for its source.
        let masks = inst.operand_kinds().iter().enumerate().skip(start + 1);
        let second = masks.filter(|&(_, &kind)| kind == OperandKind::MemoryAccess).map(|(index, _)| index).next();
        let (target, source) = inst.operands()[start..].split_at(second.unwrap_or(inst.operands().len()) - start);
        let mut operands = inst.operands()[..start].to_words();
        let mut append = |old: &[u32], demands: &[(MemoryAccess, Option<Id>)]| {
            // The parameters follow the order of their flags, which puts the new scopes right after the alignment.
            let (&mask, parameters) = old.split_first().unwrap_or((&0, &[]));
            let (alignment, rest) =
                parameters.split_at(usize::from(MemoryAccess(mask).contains(MemoryAccess::Aligned)));
            let mask = demands.iter().fold(MemoryAccess(mask), |all, &(more, _)| all | more);
            let scopes: Vec<_> = demands.iter().map(|&(_, scope)| scope).collect();
            (mask, alignment, scopes, rest).encode(&mut operands);
        };
        // A copy has had a mask for each side since 1.4.
        let apart = if editor.version() >= Version::V1_4 && demands.len() > 1 { demands.pop() } else { None };
        append(target, &demands);
        if let Some(demand) = apart {
            append(if second.is_some() { source } else { target }, &[demand]);
        }
        editor.rewrite(handle, inst.op(), operands);
    }

    /// Rewrites the image operands, which start at operand `at`. `shares` is the flag that a coherent access needs.
    fn upgrade_texel(&self, editor: &mut Editor, handle: Inst, at: usize, shares: ImageOperands) {
        let inst = editor.inst(handle);
        let op = inst.op();
        let access = inst.fields::<view::ImageAccess>();
        let marks = self.marks[access.image];
        let mut mask = access.image_operands.flags();
        let mut operands = inst.operands().to_words();
        if marks.is_empty() {
            return;
        }
        operands.resize(operands.len().max(at + 1), 0);
        if marks.contains(Marks::VOLATILE) {
            mask |= ImageOperands::VolatileTexel;
        }
        if marks.contains(Marks::COHERENT) {
            mask = mask | shares | ImageOperands::NonPrivateTexel;
            // Only `Offsets` has a parameter that comes after the scope.
            let later = usize::from(mask.contains(ImageOperands::Offsets));
            operands.insert(operands.len() - later, editor.u32_constant(Scope::QueueFamily.0).0);
        }
        operands[at] = mask.0;
        editor.rewrite(handle, op, operands);
    }
}

/// The pointers through which an instruction reads and writes.
type Pointers = SmallVec<[(Id, Way); 2]>;

/// For an instruction that can have memory operands, the position of those, and its pointers.
fn accessed_pointers(inst: InstRef<'_>) -> Option<(usize, Pointers)> {
    // All of these have the pointer that they access, or copy to, first.
    let first = inst.id_at(view::Access::POINTER);
    let one = |start, way| Some((start, Pointers::from_slice(&[(first, way)])));
    let copy = |start, source| Some((start, Pointers::from_slice(&[(first, Way::Write), (source, Way::Read)])));
    match inst.op() {
        Op::Load => one(view::Load::MEMORY_ACCESS, Way::Read),
        Op::Store => one(view::Store::MEMORY_ACCESS, Way::Write),
        Op::CooperativeMatrixLoadKHR => one(view::CooperativeMatrixLoadKHR::MEMORY_OPERAND, Way::Read),
        Op::CooperativeMatrixLoadNV => one(view::CooperativeMatrixLoadNV::MEMORY_ACCESS, Way::Read),
        Op::CooperativeMatrixStoreKHR => one(view::CooperativeMatrixStoreKHR::MEMORY_OPERAND, Way::Write),
        Op::CooperativeMatrixStoreNV => one(view::CooperativeMatrixStoreNV::MEMORY_ACCESS, Way::Write),
        Op::CopyMemory => copy(view::CopyMemory::MEMORY_ACCESS, inst.fields::<view::CopyMemory>().source),
        Op::CopyMemorySized => {
            copy(view::CopyMemorySized::MEMORY_ACCESS, inst.fields::<view::CopyMemorySized>().source)
        }
        _ => None,
    }
}

/// The pointers, images and variables that may lead to the same memory because `id` does.
fn heirs(editor: &Editor, id: Id) -> Vec<Id> {
    let leads_to_memory = |ty| {
        traits::type_holds(editor, ty, |_, found| {
            matches!(
                found,
                Type::Pointer { .. } | Type::UntypedPointer { .. } | Type::Image(_) | Type::SampledImage { .. }
            )
        })
    };
    let mut heirs = Vec::new();
    for place in editor.uses(id) {
        let user = place.user;
        match (user.op(), place.operand) {
            (Op::FunctionCall, Some(operand))
                if let Some(index) = operand.checked_sub(view::FunctionCall::ARGUMENTS) =>
            {
                let callee = editor.function_named(user.fields::<view::FunctionCall>().function);
                heirs.extend(callee.and_then(|callee| editor.parameters(callee).nth(index)).map(InstRef::id));
            }
            // The function's id stands for its result, and passes the marks on to its calls.
            (Op::ReturnValue, _) => heirs.extend(user.function().map(|function| editor.function_def(function).id())),
            (Op::Store, Some(view::Store::OBJECT)) => {
                heirs.push(memory::root(editor, user.fields::<view::Store>().pointer))
            }
            (Op::CopyMemory, Some(view::CopyMemory::SOURCE)) if editor.pointee_of(id).is_some_and(leads_to_memory) => {
                heirs.push(memory::root(editor, user.fields::<view::CopyMemory>().target));
            }
            _ if user.ty() != Id::NONE && leads_to_memory(user.ty()) => heirs.push(user.id()),
            _ => {}
        }
    }
    // A callee can hand a pointer back through a parameter.
    if let Some(function) = editor.def(id).filter(|def| def.op() == Op::FunctionParameter).and_then(InstRef::function)
        && editor.pointee_of(id).is_some_and(leads_to_memory)
        && let Some(position) = editor.parameters(function).position(|parameter| parameter.id() == id)
    {
        let calls = crate::analysis::calls::calls_of(editor, editor.function_def(function).id());
        heirs.extend(calls.map(|call| memory::root(editor, call.id_at(view::FunctionCall::ARGUMENTS + position))));
    }
    heirs
}

/// Puts the two results of a `Modf` or a `Frexp` in a struct, and stores the second in an instruction of its own.
fn spell_out_store(editor: &mut Editor, handle: Inst) {
    let inst = editor.inst(handle);
    let (op, value, pointer) = if let Some(modf) = inst.view::<view::glsl::Modf>() {
        (GlslOp::ModfStruct, modf.x, modf.i)
    } else if let Some(frexp) = inst.view::<view::glsl::Frexp>() {
        (GlslOp::FrexpStruct, frexp.x, frexp.exp)
    } else {
        return;
    };
    let first = inst.ty();
    let at = At::Before(handle);
    let Some(second) = editor.pointee_of(pointer) else { return };
    let pair = editor.intern(Op::TypeStruct, Id::NONE, (first, second));
    let both = editor.add_glsl(at, op, pair, &[value]);
    let stored = editor.at(at).composite_extract(second, both, &[1]);
    editor.at(at).store(pointer, stored);
    editor.rewrite(handle, Op::CompositeExtract, (both, 0));
}
