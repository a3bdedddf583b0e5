//! Renumbers descriptor sets and bindings.

use super::{DescriptorSlot, set_number, slot_of, variables};
use crate::ErrorKind;
use crate::analysis::traits;
use crate::prelude::*;

pub(super) fn switch_set(cx: &mut Context<'_>, from: u32, to: u32) -> Result {
    let all = cx.views::<view::AnyDecorate>(Section::Annotations);
    let moved = all.filter(|found| found.decoration == Decoration::DescriptorSet && found.parameters == [from]);
    for target in moved.map(|found| found.target).collect::<Vec<_>>() {
        set_number(cx, target, Decoration::DescriptorSet, to);
    }
    Ok(())
}

/// Variables keep their order, so each needs only to get past those before it in the entry points that use it.
pub(super) fn resolve_conflicts(cx: &mut Context<'_>) -> Result {
    // The entry points that use each variable, by their positions.
    let mut users = Map::<Id, Vec<usize>>::default();
    for (index, entry) in cx.entry_points().enumerate() {
        for variable in cx.used_variables(entry.entry_point) {
            users.entry(variable).or_default().push(index);
        }
    }
    let is_sampler =
        |variable| cx.pointee_of(variable).is_some_and(|ty| cx.ty(traits::innermost_element(cx, ty)) == Type::Sampler);
    let bound = variables(cx, |_| true).into_iter().filter_map(|id| Some((slot_of(cx, id)?, is_sampler(id), id)));
    let mut bound: Vec<_> = bound.collect();
    // At one binding, the sampler comes after its image, and so is the one that moves.
    bound.sort_by_key(|&(slot, is_sampler, _)| (slot, is_sampler));
    let mut first_free = Map::<(usize, u32), u64>::default();
    for (DescriptorSlot { set, binding }, _, variable) in bound {
        let Some(users) = users.get(&variable) else { continue };
        let free =
            users.iter().filter_map(|&user| first_free.get(&(user, set)).copied()).fold(binding.into(), u64::max);
        first_free.extend(users.iter().map(|&user| ((user, set), free + 1)));
        let exhausted = |_| Error::new(ErrorKind::Limit, format!("set {set} has no free binding after {binding}"));
        set_number(cx, variable, Decoration::Binding, u32::try_from(free).map_err(exhausted)?);
    }
    Ok(())
}
