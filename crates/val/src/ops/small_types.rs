//! 8- and 16-bit types that a shader declares with a storage capability alone (SPIR-V 2.16.1).

use spirv_kit_grammar::Capability;
use spirv_kit_ir::InstRef;

use crate::context::{Context, Holds, Ty};
use crate::ids::STORAGE_ONLY_USE;
use crate::report::Check;

/// Refuses an instruction that makes a value of such a type.
#[inline]
pub(super) fn forbid_storage_only(cx: &Context, inst: InstRef, ty: &Ty) -> Check {
    ensure!(
        cx,
        inst,
        !(ty.holds(Holds::STORAGE_ONLY) && cx.shader),
        STORAGE_ONLY_USE,
        "{} cannot work on {} without the capability {}",
        inst.op(),
        cx.show(ty.id),
        missing(cx, ty)
    );
    Ok(())
}

/// The capability that would let the module compute with a type.
fn missing(cx: &Context, ty: &Ty) -> Capability {
    let small = [(Holds::INT8, Capability::Int8), (Holds::INT16, Capability::Int16)];
    let found = small.into_iter().find(|&(held, capability)| ty.holds(held) && !cx.has(capability));
    found.map_or(Capability::Float16, |(_, capability)| capability)
}
