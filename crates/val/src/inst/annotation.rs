//! Debug and annotation instructions.

use crate::prelude::*;

rules! {
    /// An instruction that names or decorates a member gives a structure type and the index of one of its members,
    /// counted from 0.
    MEMBER_TARGET;
    /// Decoration groups may apply 2^20 decorations, and one more for each word of the module. This limit is the
    /// validator's own. Decorate the targets directly.
    GROUP_EXPANSION;
}

pub(super) fn member_name(cx: &Context, inst: InstRef) -> Check {
    let (ty, member) = (cx.info(inst.id_at(0)), inst.word_at(1));
    ensure!(cx, inst, ty.is_struct() && member < ty.count, MEMBER_TARGET, "{} has no member {member}", cx.show(ty.id));
    Ok(())
}
