//! Follows descriptors through passes that give them other bindings, so that both modules are run on the same ones.

use std::collections::BTreeMap;

use spirv_kit_interp::Binding;

use crate::prelude::*;

/// A descriptor set and a binding.
type Slot = (u32, u32);

#[derive(Default)]
pub(super) struct Rebinding {
    /// The descriptor that first stood at each slot. It is what [`spirv_kit_interp::Options::rebound`] takes.
    pub(super) origins: BTreeMap<Slot, Binding>,
    /// The variables before the running pass, with their slots.
    earlier: Vec<(Id, Slot)>,
}

fn bound_variables(editor: &Editor) -> Vec<(Id, Slot)> {
    let variables = editor.views::<view::AnyVariable<'_>>(Section::Globals).map(|variable| variable.inst.id());
    let slot = |id| {
        let set = editor.decoration_value(id, Decoration::DescriptorSet).unwrap_or(0);
        Some((id, (set, editor.decoration_value(id, Decoration::Binding)?)))
    };
    variables.filter_map(slot).collect()
}

impl Rebinding {
    pub(super) fn before_pass(&mut self, editor: &Editor) {
        self.earlier = bound_variables(editor);
    }

    /// A variable that is still there has moved. A new one is a part of the nearest one at or below its binding that
    /// has gone, as when an array of descriptors is split, or an image from its sampler.
    pub(super) fn after_pass(&mut self, editor: &Editor) {
        let earlier: Map<Id, Slot> = self.earlier.iter().copied().collect();
        let gone = self.earlier.iter().filter(|&&(id, _)| editor.def(id).is_none_or(InstRef::is_removed));
        let gone: std::collections::BTreeSet<Slot> = gone.map(|&(_, slot)| slot).collect();
        let origin = |(id, slot @ (set, binding)): (Id, Slot)| {
            let whole = || gone.range((set, 0)..=slot).next_back().map(|&whole| (whole, binding - whole.1));
            let (old, index) = earlier.get(&id).map(|&old| (old, 0)).or_else(whole).unwrap_or((slot, 0));
            let first = self.origins.get(&old).copied().unwrap_or(Binding { set: old.0, binding: old.1, element: 0 });
            (slot, Binding { element: first.element.wrapping_add(index), ..first })
        };
        self.origins = bound_variables(editor).into_iter().map(origin).collect();
    }
}
