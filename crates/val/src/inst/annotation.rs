//! The form of debug and annotation instructions. What each decoration may apply to is in `decorations`.

use spirv_kit_grammar::{Capability, Decoration, Op};
use spirv_kit_ir::{Id, InstRef, view};

use crate::context::Context;
use crate::families::GroupApplication;
use crate::report::Check;
use crate::small_set::SmallSet;

rules! {
    /// An instruction that names or decorates a member gives a structure type and the index of one of its members,
    /// counted from 0.
    MEMBER_TARGET;
    /// Decoration groups may apply 2^20 decorations, and one more for each word of the module. This limit is the
    /// validator's own. Decorate the targets directly.
    GROUP_EXPANSION;
    /// A decoration group is only named, decorated, and applied to ids that are not groups, each listed once.
    DECORATION_GROUP;
    /// A decoration whose parameters are ids is applied with `OpDecorateId` or `OpMemberDecorateIdEXT`, and no other
    /// is. Those ids are defined before the target.
    DECORATION_FORM;
    /// `OpLine` names its file with an `OpString`.
    LINE_FILE;
    /// `OpSourceContinued` directly follows `OpSource` or another `OpSourceContinued`.
    SOURCE_CONTINUED;
}

fn member(cx: &Context, inst: InstRef, target: Id, member: u32) -> Check {
    let ty = cx.type_info(target);
    ensure!(cx, inst, ty.is_struct(), MEMBER_TARGET, "{} is not a structure type", cx.show(target));
    // With long composites, `OpTypeStructContinuedINTEL` may add members that the summary does not count.
    ensure!(
        cx,
        inst,
        member < ty.count || cx.has(Capability::LongCompositesINTEL),
        MEMBER_TARGET,
        "{} has {} members, so there is no member {member}",
        cx.show(target),
        ty.count
    );
    Ok(())
}

pub(super) fn member_name(cx: &Context, inst: InstRef) -> Check {
    // The name is left unread, since finding its end takes time.
    member(cx, inst, inst.id_at(view::MemberName::TY), inst.word_at(view::MemberName::MEMBER))
}

pub(super) fn line(cx: &Context, inst: InstRef) -> Check {
    let view::Line { file, .. } = inst.fields();
    ensure!(cx, inst, cx.op_of(file) == Op::String, LINE_FILE, "the file {} is not an OpString", cx.show(file));
    Ok(())
}

pub(super) fn source_continued(cx: &Context, inst: InstRef) -> Check {
    let before = inst.previous().map_or(Op::Nop, InstRef::op);
    ensure!(
        cx,
        inst,
        is!(before, Op::{Source | SourceContinued}),
        SOURCE_CONTINUED,
        "this follows {before}, which has no source text"
    );
    Ok(())
}

pub(super) fn decorate(cx: &Context, inst: InstRef) -> Check {
    let ends_in_id = inst.operand_kinds().last().is_some_and(|kind| kind.is_id());
    // The commonest form, with literal parameters, can break none of these rules.
    if inst.op() == Op::Decorate && !ends_in_id {
        return Ok(());
    }
    let op = inst.op();
    let view::AnyDecorate { target, member: index, decoration, parameters, .. } = inst.fields();
    if let Some(index) = index {
        member(cx, inst, target, index)?;
    }
    // Its extension applies `ConditionalINTEL` with `OpDecorate`, although the condition is an id.
    let takes_ids = !parameters.is_empty() && ends_in_id && decoration != Decoration::ConditionalINTEL;
    let is_id_form = is!(op, Op::{DecorateId | MemberDecorateIdEXT});
    ensure!(
        cx,
        inst,
        takes_ids == is_id_form || (op != Op::Decorate && !is_id_form),
        DECORATION_FORM,
        "{decoration} takes {} ids, so {op} cannot apply it",
        if takes_ids { "some" } else { "no" }
    );
    if is_id_form {
        ensure!(
            cx,
            inst,
            index.is_none() || decoration == Decoration::OffsetIdEXT,
            DECORATION_FORM,
            "{op} is only for OffsetIdEXT"
        );
        ensure!(
            cx,
            inst,
            cx.op_of(target) != Op::DecorationGroup,
            DECORATION_GROUP,
            "{op} cannot decorate the group {}",
            cx.show(target)
        );
        let place = |id| cx.def(id).map(InstRef::handle);
        for &id in Id::slice(parameters) {
            ensure!(
                cx,
                inst,
                place(id) < place(target),
                DECORATION_FORM,
                "the parameter {} must be defined before the target {}",
                cx.show(id),
                cx.show(target)
            );
        }
    }
    Ok(())
}

pub(super) fn group(cx: &Context, inst: InstRef) -> Check {
    for user in cx.users(inst.id()) {
        let is_annotation =
            is!(user.op(), Op::{Name | Decorate | DecorateId | DecorateString | GroupDecorate | GroupMemberDecorate});
        ensure!(
            cx,
            inst,
            is_annotation || crate::ids::is_non_semantic(user),
            DECORATION_GROUP,
            "{} uses this decoration group",
            user.op()
        );
    }
    Ok(())
}

pub(super) fn apply_group(cx: &Context, inst: InstRef) -> Check {
    let GroupApplication { group, wholes, members, .. } = inst.fields();
    ensure!(
        cx,
        inst,
        cx.op_of(group) == Op::DecorationGroup,
        DECORATION_GROUP,
        "{} is not a decoration group",
        cx.show(group)
    );
    for &[ty, index] in members {
        member(cx, inst, Id(ty), index)?;
    }
    let mut targets = SmallSet::new();
    for &target in wholes {
        ensure!(cx, inst, targets.insert(target), DECORATION_GROUP, "the target {} is listed twice", cx.show(target));
        ensure!(
            cx,
            inst,
            cx.op_of(target) != Op::DecorationGroup,
            DECORATION_GROUP,
            "the target {} is itself a group",
            cx.show(target)
        );
    }
    Ok(())
}
