//! Variables, pointers, and the instructions that go through them.

pub(crate) mod access;
pub(crate) mod chains;
mod contents;
pub(crate) mod cooperative;
pub(crate) mod logical;
pub(crate) mod operands;
pub(crate) mod pointers;
pub(crate) mod tiles;
pub(crate) mod variable_pointers;
pub(crate) mod variables;

use spirv_kit_grammar::{AddressingModel, Capability, StorageClass};
use spirv_kit_ir::{Id, InstRef};

use crate::context::{Context, Ty};
use crate::report::Check;

rules! {
    include access, chains, contents, cooperative, logical, operands, pointers, tiles, variable_pointers, variables;

    /// The operand is a pointer. Under logical addressing it comes from a variable, a parameter or an access chain, or
    /// with variable pointers also from a choice between those.
    POINTER_OPERAND;
}

/// The type of an operand that must be a pointer, and its storage class.
#[inline]
fn pointer<'c>(cx: &'c Context, inst: InstRef, id: Id) -> Check<(&'c Ty, StorageClass)> {
    let ty = cx.value_type(id);
    match ty.storage {
        Some(class) => Ok((ty, class)),
        None => bail!(cx, inst, POINTER_OPERAND, "expected a pointer, but {} has {}", cx.show(id), cx.show_type_of(id)),
    }
}

/// As [`pointer`], for one that memory is read or written through.
#[inline]
fn accessed<'c>(cx: &'c Context, inst: InstRef, id: Id) -> Check<(&'c Ty, StorageClass)> {
    let found = pointer(cx, inst, id)?;
    let op = cx.op_of(id);
    let is_traceable = logical::yields_fixed(op)
        || cx.addressing != AddressingModel::Logical
        || (cx.has_variable_pointers() && logical::yields_variable(op));
    ensure!(
        cx,
        inst,
        is_traceable,
        POINTER_OPERAND,
        "under logical addressing, memory cannot be reached through {}, which comes from {op}",
        cx.show(id)
    );
    Ok(found)
}

/// Whether the module's storage capabilities cover numbers of 8 or 16 bits in a storage class.
fn stores_narrow(cx: &Context, class: StorageClass, width: u32) -> bool {
    narrow_capability(class, width).is_some_and(|capability| cx.has(capability))
}

fn narrow_capability(class: StorageClass, width: u32) -> Option<Capability> {
    use {Capability as C, StorageClass as S};
    let [for_8, for_16] = match class {
        S::StorageBuffer | S::PhysicalStorageBuffer => [C::StorageBuffer8BitAccess, C::StorageBuffer16BitAccess],
        S::Uniform => [C::UniformAndStorageBuffer8BitAccess, C::UniformAndStorageBuffer16BitAccess],
        S::PushConstant => [C::StoragePushConstant8, C::StoragePushConstant16],
        S::Workgroup => [C::WorkgroupMemoryExplicitLayout8BitAccessKHR, C::WorkgroupMemoryExplicitLayout16BitAccessKHR],
        S::Input | S::Output => return (width == 16).then_some(C::StorageInputOutput16),
        _ => return None,
    };
    Some(if width == 8 { for_8 } else { for_16 })
}
