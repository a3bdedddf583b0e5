//! 8- and 16-bit types that a shader declares with a storage capability alone.

use crate::prelude::*;

rules! {
    /// Without the capability `Int8`, `Int16` or `Float16`, a shader may only load, store and copy values of that
    /// type, and convert their width. Declare the capability, or convert to 32 bits first.
    STORAGE_ONLY_USE;
}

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

pub(super) fn check_uses(cx: &Context) {
    if !cx.shader || !cx.types().iter().any(|ty| ty.holds(Holds::STORAGE_ONLY)) {
        return;
    }
    let may_use = |op| is!(op, Op::{Decorate | DecorateId | CopyObject | Store | FConvert | UConvert | SConvert});
    for inst in cx.insts().filter(|inst| !may_use(inst.op())) {
        let _ = inst.id_operands().try_for_each(|(_, id)| forbid_storage_only(cx, inst, cx.value(id)));
    }
}

fn missing(cx: &Context, ty: &Ty) -> Capability {
    let small = [(Holds::INT8, Capability::Int8), (Holds::INT16, Capability::Int16)];
    let found = small.into_iter().find(|&(held, capability)| ty.holds(held) && !cx.has(capability));
    found.map_or(Capability::Float16, |(_, capability)| capability)
}
