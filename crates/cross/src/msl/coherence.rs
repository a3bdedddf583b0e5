//! Finds the memory that has to be coherent between threadgroups, which by default none is (MSL 4.1, 4.8).

use spirv_kit_grammar::{Capability, Decoration, ImageOperands, MemoryAccess, Op, StorageClass};
use spirv_kit_ir::{Id, InstRef, Module, view};

use super::features;
use super::metal::{COHERENT_DEVICE, Metal, VOLATILE_DEVICE};
use crate::tree::{Decorations, Expr, Kind, Program, Ty, Type, Usage, Var};

fn says_coherent(decorations: &Decorations) -> bool {
    decorations.has(Decoration::Coherent) || decorations.has(Decoration::Volatile)
}

fn has_coherent_member(program: &Program<'_>, ty: Ty) -> bool {
    program.members(program.innermost(ty)).iter().any(|member| says_coherent(&member.decorations))
}

pub(super) fn is_coherent(program: &Program<'_>, var: Var) -> bool {
    says_coherent(&program[var].decorations) || has_coherent_member(program, program[var].ty)
}

/// Under Vulkan's memory model, each access to a texel says what shading languages say of the image.
pub(super) fn is_coherent_texel_access(program: &Program<'_>, access: Expr) -> bool {
    let mask = match program[access].kind {
        Kind::Op(Op::ImageRead) => program.arg(access, view::ImageRead::IMAGE_OPERANDS),
        Kind::Op(Op::ImageWrite) => program.arg(access, view::ImageWrite::IMAGE_OPERANDS),
        _ => return false,
    };
    let mask = ImageOperands(program.as_literal(mask).unwrap_or(0) as u32);
    mask.intersects(ImageOperands::NonPrivateTexel | ImageOperands::VolatileTexel)
}

fn shares_through_pointers(module: &Module) -> bool {
    let is_shared = |pointer: Id, access: MemoryAccess| {
        access.intersects(MemoryAccess::NonPrivatePointer)
            && module.storage_class(module.type_of(pointer)) != Some(StorageClass::Workgroup)
    };
    let shares = |inst: InstRef<'_>| match inst.op() {
        Op::Load => {
            let load: view::Load<'_> = inst.fields();
            is_shared(load.pointer, load.memory_access.flags())
        }
        Op::Store => {
            let store: view::Store<'_> = inst.fields();
            is_shared(store.pointer, store.memory_access.flags())
        }
        _ => false,
    };
    module.features().has_capability(Capability::VulkanMemoryModel) && module.insts().any(shares)
}

/// Any pointer can be cast to any other, so all are coherent if one has to be.
pub(super) fn qualify_pointers(program: &Program<'_>, usage: &Usage, metal: &mut Metal<'_>) {
    let pointees = usage
        .types
        .iter()
        .filter_map(|&ty| if let Type::Pointer(pointee) = program[ty] { Some(pointee) } else { None });
    let pointees = Vec::from_iter(pointees);
    if pointees.is_empty() {
        return;
    }
    let may_reach_buffers = program.module.features().has_capability(Capability::VariablePointersStorageBuffer);
    let is_coherent_buffer =
        |&var: &Var| program[var].class() == Some(StorageClass::StorageBuffer) && is_coherent(program, var);
    if pointees.iter().any(|&pointee| has_coherent_member(program, pointee))
        || may_reach_buffers && usage.globals.iter().any(is_coherent_buffer)
        || shares_through_pointers(program.module)
    {
        metal.pointer_space = if metal.has(&features::DEVICE_COHERENCE) { COHERENT_DEVICE } else { VOLATILE_DEVICE };
    }
}
