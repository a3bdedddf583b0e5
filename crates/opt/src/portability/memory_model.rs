//! Moves `Coherent` and `Volatile` from the memory, where GLSL450 has them, to each access, where Vulkan has them.

use spirv_kit_ir::IdMap;

use super::{entries, reached_from, remove_decorations};
use crate::analysis::{memory, traits};
use crate::prelude::*;

/// The decorations that hold for some memory, as bits.
type Marks = u8;
const COHERENT: Marks = 1;
const VOLATILE: Marks = 2;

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
    editor.set_literal(model.inst.handle(), 1, MemoryModel::Vulkan.0);
    editor.add_capability(Capability::VulkanMemoryModel);
    editor.set_version(editor.version().max(Version::V1_3));
    if editor.version() < Version::V1_5 {
        editor.add_extension(Extension::SPV_KHR_vulkan_memory_model);
    }
    editor.section(Section::Functions).handles().into_iter().for_each(|inst| spell_out_store(editor, inst));
    let memory = Memory::new(editor);
    editor.section(Section::Functions).handles().into_iter().for_each(|inst| memory.upgrade(editor, inst));
    order_patch_outputs(editor);
    remove_decorations(editor, &[Decoration::Coherent, Decoration::Volatile]);
    Ok(())
}

fn marks_of(found: view::AnyDecorate<'_>) -> Marks {
    match found.decoration {
        Decoration::Coherent => COHERENT,
        Decoration::Volatile => VOLATILE,
        _ => 0,
    }
}

struct Memory {
    /// For a pointer or an image, the marks of all that it may be a part of. For a type, those of any member in it.
    marks: IdMap<Marks>,
}

impl Memory {
    fn new(editor: &Editor) -> Self {
        let (mut marks, mut pending) = (editor.id_map::<Marks>(), Vec::new());
        let mut members = Map::<(Id, u32), Marks>::default();
        for found in editor.views::<view::AnyDecorate<'_>>(Section::Annotations).filter(|&found| marks_of(found) != 0) {
            match found.member {
                Some(member) => {
                    *members.entry((found.target, member)).or_default() |= marks_of(found);
                    marks[found.target] |= marks_of(found);
                }
                None => pending.push((found.target, marks_of(found))),
            }
        }
        for inst in editor.insts() {
            let first = match inst.op() {
                Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray => {
                    marks[inst.id()] |= inst.referenced_ids().fold(0, |all, part| all | marks[part]);
                    continue;
                }
                Op::AccessChain | Op::InBoundsAccessChain => 1,
                Op::PtrAccessChain | Op::InBoundsPtrAccessChain => 2,
                _ => continue,
            };
            let mut ty = editor.pointee_of(inst.id_at(0)).unwrap_or_default();
            for index in inst.ids_from(first).iter().map(|&index| editor.u32_value(index).unwrap_or(0)) {
                pending.extend(members.get(&(ty, index)).map(|&found| (inst.id(), found)));
                ty = editor.element_type(ty, index).unwrap_or_default();
            }
        }
        while let Some((id, added)) = pending.pop() {
            if marks[id] & added != added {
                marks[id] |= added;
                pending.extend(heirs(editor, id).into_iter().map(|heir| (heir, added)));
            }
        }
        Self { marks }
    }

    fn behind(&self, editor: &Editor, pointer: Id) -> Marks {
        self.marks[pointer] | editor.pointee_of(pointer).map_or(0, |ty| self.marks[ty])
    }

    fn upgrade(&self, editor: &mut Editor, handle: Inst) {
        let inst = editor.inst(handle);
        let ([first, second], op) = (inst.ids(), inst.op());
        match op {
            Op::Load => self.upgrade_access(editor, handle, 1, &[(first, Way::Read)]),
            Op::Store => self.upgrade_access(editor, handle, 2, &[(first, Way::Write)]),
            Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixLoadNV => {
                self.upgrade_access(editor, handle, 3, &[(first, Way::Read)]);
            }
            Op::CooperativeMatrixStoreKHR | Op::CooperativeMatrixStoreNV => {
                self.upgrade_access(editor, handle, 4, &[(first, Way::Write)]);
            }
            Op::CopyMemory | Op::CopyMemorySized => {
                let start = if op == Op::CopyMemory { 2 } else { 3 };
                self.upgrade_access(editor, handle, start, &[(first, Way::Write), (second, Way::Read)]);
            }
            Op::ImageRead | Op::ImageSparseRead => {
                self.upgrade_texel(editor, handle, 2, ImageOperands::MakeTexelVisible)
            }
            Op::ImageWrite => self.upgrade_texel(editor, handle, 3, ImageOperands::MakeTexelAvailable),
            Op::MemoryBarrier => upgrade_order(editor, handle, 0, 0),
            Op::ControlBarrier => upgrade_order(editor, handle, 1, 0),
            _ if op.class() == OpClass::Atomic => upgrade_order(editor, handle, 1, self.behind(editor, first)),
            _ => {}
        }
    }

    /// The bits that an access through `pointer` must have, and the scope that goes with them.
    fn demands(&self, editor: &mut Editor, pointer: Id, way: Way) -> (MemoryAccess, Option<Id>) {
        use StorageClass as Class;
        let marks = self.behind(editor, pointer);
        let scope = match editor.storage_class(editor.type_of(pointer)) {
            // The marks of an image are those of its texels.
            Some(Class::UniformConstant) => return (MemoryAccess::None, None),
            Some(Class::Workgroup) => Some(Scope::Workgroup),
            Some(Class::Uniform | Class::StorageBuffer | Class::PhysicalStorageBuffer) if marks & COHERENT != 0 => {
                Some(Scope::QueueFamily)
            }
            _ => None,
        };
        let mut mask = if marks & VOLATILE == 0 { MemoryAccess::None } else { MemoryAccess::Volatile };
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
        let masks = inst.operand_kinds().iter().enumerate().skip(start + 1);
        let second = masks.filter(|&(_, &kind)| kind == OperandKind::MemoryAccess).map(|(index, _)| index).next();
        let (target, source) = inst.operands()[start..].split_at(second.unwrap_or(inst.operands().len()) - start);
        let mut operands = inst.operands()[..start].to_words();
        let mut append = |old: &[u32], demands: &[(MemoryAccess, Option<Id>)]| {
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
        apart.into_iter().for_each(|demand| append(if second.is_some() { source } else { target }, &[demand]));
        editor.rewrite(handle, inst.op(), operands);
    }

    fn upgrade_texel(&self, editor: &mut Editor, handle: Inst, at: usize, shares: ImageOperands) {
        let inst = editor.inst(handle);
        let (op, marks, mut operands) = (inst.op(), self.marks[inst.id_at(0)], inst.operands().to_words());
        let mut mask: ImageOperands = inst.enum_at(at);
        if marks == 0 {
            return;
        }
        operands.resize(operands.len().max(at + 1), 0);
        if marks & VOLATILE != 0 {
            mask |= ImageOperands::VolatileTexel;
        }
        if marks & COHERENT != 0 {
            mask = mask | shares | ImageOperands::NonPrivateTexel;
            let later = usize::from(mask.contains(ImageOperands::Offsets));
            operands.insert(operands.len() - later, editor.u32_constant(Scope::QueueFamily.0).0);
        }
        operands[at] = mask.0;
        editor.rewrite(handle, op, operands);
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
            (Op::FunctionCall, Some(operand @ 1..)) => {
                let callee = editor.function_named(user.id_at(0));
                heirs.extend(callee.and_then(|callee| editor.parameters(callee).nth(operand - 1)).map(InstRef::id));
            }
            (Op::ReturnValue, _) => heirs.extend(user.function().map(|function| editor.function_def(function).id())),
            (Op::Store, Some(1)) => heirs.push(memory::root(editor, user.id_at(0))),
            (Op::CopyMemory, Some(1)) if editor.pointee_of(id).is_some_and(leads_to_memory) => {
                heirs.push(memory::root(editor, user.id_at(0)));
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
        heirs.extend(calls.map(|call| memory::root(editor, call.id_at(position + 1))));
    }
    heirs
}

/// Rewrites the memory scope of an atomic or a barrier, and the semantics after it.
fn upgrade_order(editor: &mut Editor, handle: Inst, scope: usize, marks: Marks) {
    use MemorySemantics as Semantics;
    match editor.u32_value(editor.inst(handle).id_at(scope)).map(Scope) {
        // What GLSL450 calls a device, Vulkan calls a queue family.
        Some(Scope::Device) => set_constant(editor, handle, scope, Scope::QueueFamily.0),
        Some(_) => {}
        None => editor.add_capability(Capability::VulkanMemoryModelDeviceScope),
    }
    let is_private = editor.u32_value(editor.inst(handle).id_at(scope)) == Some(Scope::Invocation.0);
    if is_private && editor.inst(handle).op() == Op::MemoryBarrier {
        return editor.remove(handle);
    }
    for operand in scope + 1..editor.inst(handle).operands().len() {
        let inst = editor.inst(handle);
        let is_semantics = inst.operand_kinds()[operand] == OperandKind::IdMemorySemantics;
        let Some(mut semantics) = editor.u32_value(inst.id_at(operand)).filter(|_| is_semantics).map(Semantics) else {
            continue;
        };
        semantics =
            if is_private { Semantics::None } else { legal_semantics(inst.op(), operand > scope + 1, semantics) };
        if marks & VOLATILE != 0 {
            semantics |= Semantics::Volatile;
        }
        set_constant(editor, handle, operand, semantics.0);
    }
}

/// Vulkan wants both an order and the memory that it orders, or neither. No result is weaker than `old`.
fn legal_semantics(op: Op, is_for_failure: bool, old: MemorySemantics) -> MemorySemantics {
    use MemorySemantics as Semantics;
    let all_memory = Semantics::UniformMemory | Semantics::WorkgroupMemory | Semantics::ImageMemory;
    let is_ordered = old.intersects(Semantics::Acquire | Semantics::Release | Semantics::AcquireRelease);
    let is_fence = op == Op::MemoryBarrier || op == Op::ControlBarrier && old.intersects(all_memory);
    let order = match op {
        _ if is_ordered => Semantics::None,
        _ if !is_fence && !old.contains(Semantics::SequentiallyConsistent) => return old.without(all_memory),
        Op::AtomicStore => Semantics::Release,
        _ if op == Op::AtomicLoad || is_for_failure => Semantics::Acquire,
        _ => Semantics::AcquireRelease,
    };
    let memory = if old.intersects(all_memory) { Semantics::None } else { all_memory };
    old.without(Semantics::SequentiallyConsistent) | order | memory
}

fn set_constant(editor: &mut Editor, inst: Inst, operand: usize, value: u32) {
    if editor.u32_value(editor.inst(inst).id_at(operand)) != Some(value) {
        let constant = editor.u32_constant(value);
        editor.set_operand(inst, operand, constant);
    }
}

/// A barrier in a tessellation control shader ordered its outputs without saying so.
fn order_patch_outputs(editor: &mut Editor) {
    use MemorySemantics as Semantics;
    let functions = reached_from(editor, entries(editor, |stage| stage == ExecutionModel::TessellationControl));
    let code = || functions.iter().flat_map(|&function| editor.function_insts(function));
    let is_output = |(_, id)| editor.storage_class(editor.type_of(id)) == Some(StorageClass::Output);
    if !code().flat_map(InstRef::id_operands).any(is_output) {
        return;
    }
    for barrier in code().filter(|inst| inst.op() == Op::ControlBarrier).map(Inst::from).collect::<Vec<_>>() {
        let [_, scope, semantics] = editor.inst(barrier).ids().map(|id| editor.u32_value(id));
        let Some(semantics) = semantics else { continue };
        let kept = Semantics(semantics).without(Semantics::Acquire | Semantics::Release);
        set_constant(editor, barrier, 2, (kept | Semantics::AcquireRelease | Semantics::OutputMemory).0);
        if scope == Some(Scope::Invocation.0) {
            set_constant(editor, barrier, 1, Scope::Workgroup.0);
        }
    }
}

/// Puts the two results of a `Modf` or a `Frexp` in a struct, and stores the second in an instruction of its own.
fn spell_out_store(editor: &mut Editor, handle: Inst) {
    let inst = editor.inst(handle);
    let op = match inst.glsl_op() {
        Some(GlslOp::Modf) => GlslOp::ModfStruct,
        Some(GlslOp::Frexp) => GlslOp::FrexpStruct,
        _ => return,
    };
    let ([_, _, value, pointer], first, at) = (inst.ids(), inst.ty(), At::Before(handle));
    let Some(second) = editor.pointee_of(pointer) else { return };
    let pair = editor.intern(Op::TypeStruct, Id::NONE, (first, second));
    let both = editor.add_glsl(at, op, pair, &[value]);
    let stored = editor.add_value(at, Op::CompositeExtract, second, (both, 1));
    editor.add(at, Op::Store, (pointer, stored));
    editor.rewrite(handle, Op::CompositeExtract, (both, 0));
}
