//! The passes that change what the host binds.

use super::descriptors::{self, Split};
use super::{
    DescriptorSlot, PackingRule, bindings, combine, indexing, number_pair, packing, parse_slots, remove_dead_members,
    separate,
};

passes! {
    title: "Resources",
    with_unknown: Refuses,

    /// Combine the image and the sampler at each of these bindings.
    fn convert_to_sampled_image(slots: Vec<DescriptorSlot>) {
        flag: "--convert-to-sampled-image",
        argument: "\"SET:BINDING ...\"" => parse_slots,
        traits: CHANGES_RESULTS,
        run: move |cx| combine::combine(cx, &slots.iter().copied().collect()),
    }

    /// Give each element of a descriptor array a binding.
    fn descriptor_array_scalar_replacement() {
        flag: "--descriptor-array-scalar-replacement",
        traits: CHANGES_RESULTS,
        run: |cx| descriptors::split(cx, Split::Arrays),
    }

    /// Give each member of a struct of descriptors a binding.
    fn descriptor_composite_scalar_replacement() {
        flag: "--descriptor-composite-scalar-replacement",
        traits: CHANGES_RESULTS,
        run: |cx| descriptors::split(cx, Split::Structs),
    }

    /// Give each descriptor in an array or struct a binding.
    fn descriptor_scalar_replacement() {
        flag: "--descriptor-scalar-replacement",
        traits: CHANGES_RESULTS,
        run: |cx| descriptors::split(cx, Split::Both),
    }

    /// Remove unread struct members; the others keep their offsets.
    fn eliminate_dead_members() {
        flag: "--eliminate-dead-members",
        with_unknown: DoesWhatItCan,
        run: |cx| {
            remove_dead_members(cx);
            Ok(())
        },
    }

    /// Switch over the elements of a descriptor array in place of indexing it.
    fn replace_desc_array_access_using_var_index() {
        flag: "--replace-desc-array-access-using-var-index",
        traits: CHANGES_RESULTS,
        run: indexing::switch_on_indices,
    }

    /// Raise bindings until no entry point uses one twice; samplers give way.
    fn resolve_binding_conflicts() {
        flag: "--resolve-binding-conflicts",
        traits: CHANGES_RESULTS,
        with_unknown: Runs,
        run: bindings::resolve_conflicts,
    }

    /// Make an image and a sampler, at the same binding, of each combined one.
    fn split_combined_image_sampler() {
        flag: "--split-combined-image-sampler",
        traits: CHANGES_RESULTS,
        run: separate::separate,
    }

    /// Give a struct's members the least offsets under std140, std430, scalar or hlslCbuffer.
    ///
    /// `name` is the struct's `OpName`.
    fn struct_packing(name: String, rule: PackingRule) {
        flag: "--struct-packing",
        argument: "NAME:RULE" => packing::parse_argument,
        traits: CHANGES_RESULTS,
        run: move |cx| packing::pack(cx, &name, rule),
    }

    /// Move one descriptor set to another.
    fn switch_descriptor_set(from: u32, to: u32) {
        flag: "--switch-descriptorset",
        argument: "FROM:TO" => number_pair,
        traits: CHANGES_RESULTS,
        with_unknown: Runs,
        run: move |cx| bindings::switch_set(cx, from, to),
    }
}
