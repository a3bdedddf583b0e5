//! What the text needs beyond the core of WGSL, and of the device.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Extensions: u16 {
        const F16 = 1;
        const CLIP_DISTANCES = 1 << 1;
        const DUAL_SOURCE_BLENDING = 1 << 2;
        const SUBGROUPS = 1 << 3;
        const PRIMITIVE_INDEX = 1 << 4;
        const READABLE_STORAGE_TEXTURES = 1 << 5;
        const FORMATS_OF_TIER_1 = 1 << 6;
        /// Reading and writing one texture whose texel is not one 32-bit number.
        const FORMATS_OF_TIER_2 = 1 << 7;
        const SUBGROUP_ID = 1 << 8;
        const IMMEDIATES = 1 << 9;
        /// A derivative is taken where WGSL cannot tell that control flow is uniform.
        const DIVERGENT_DERIVATIVES = 1 << 10;
    }
}

/// Each with its name after `enable`.
const ENABLES: [(Extensions, &str); 5] = [
    (Extensions::F16, "f16"),
    (Extensions::CLIP_DISTANCES, "clip_distances"),
    (Extensions::DUAL_SOURCE_BLENDING, "dual_source_blending"),
    (Extensions::SUBGROUPS, "subgroups"),
    (Extensions::PRIMITIVE_INDEX, "primitive_index"),
];

/// Each with its name after `requires`.
const LANGUAGE_FEATURES: [(Extensions, &str); 4] = [
    (Extensions::READABLE_STORAGE_TEXTURES, "readonly_and_readwrite_storage_textures"),
    (Extensions::FORMATS_OF_TIER_1, "texture_formats_tier1"),
    (Extensions::SUBGROUP_ID, "subgroup_id"),
    (Extensions::IMMEDIATES, "immediate_address_space"),
];

/// Each with its `GPUFeatureName`.
const DEVICE_FEATURES: [(Extensions, &str); 7] = [
    (Extensions::F16, "shader-f16"),
    (Extensions::CLIP_DISTANCES, "clip-distances"),
    (Extensions::DUAL_SOURCE_BLENDING, "dual-source-blending"),
    (Extensions::SUBGROUPS, "subgroups"),
    (Extensions::PRIMITIVE_INDEX, "primitive-index"),
    (Extensions::FORMATS_OF_TIER_1, "texture-formats-tier1"),
    (Extensions::FORMATS_OF_TIER_2, "texture-formats-tier2"),
];

/// The rules that are turned off. SPIR-V lets a subgroup's invocations work together wherever they are.
const WAIVED_RULES: [(Extensions, &str); 2] =
    [(Extensions::DIVERGENT_DERIVATIVES, "derivative_uniformity"), (Extensions::SUBGROUPS, "subgroup_uniformity")];

impl Extensions {
    fn among(self, table: &'static [(Self, &'static str)]) -> impl Iterator<Item = &'static str> {
        table.iter().filter(move |(flag, _)| self.contains(*flag)).map(|&(_, name)| name)
    }

    pub(super) fn enables(self) -> impl Iterator<Item = &'static str> {
        self.among(&ENABLES)
    }

    pub(super) fn language_features(self) -> impl Iterator<Item = &'static str> {
        self.among(&LANGUAGE_FEATURES)
    }

    pub(super) fn device_features(self) -> impl Iterator<Item = &'static str> {
        self.among(&DEVICE_FEATURES)
    }

    pub(super) fn waived_rules(self) -> impl Iterator<Item = &'static str> {
        self.among(&WAIVED_RULES)
    }
}
