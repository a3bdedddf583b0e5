//! What a host must know to make a pipeline of the text, in the words of WebGPU.

use spirv_kit_ir::Id;

use super::WgslPlace;
use crate::{FinalName, SlotClaims, TreeDump};

/// An entry point in WGSL, with what a host must know to bind against it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct WgslTranslation {
    /// The source text.
    pub source: String,
    /// The name of the entry point in it.
    pub entry_point: String,
    /// The resources that the entry point uses, by group and binding. The text declares no others.
    pub bindings: Vec<WgslBinding>,
    /// The `immediateSize` that the pipeline's layout needs, in bytes.
    pub immediate_size: u32,
    /// The specialization constants that the pipeline's `constants` can set, by id.
    pub overrides: Vec<WgslOverride>,
    /// The inputs that have locations: a vertex stage's attributes, or what a fragment stage is handed.
    pub inputs: Vec<WgslVarying>,
    /// The outputs that have locations.
    pub outputs: Vec<WgslVarying>,
    /// The device's `requiredFeatures`, such as `shader-f16`.
    pub features: Vec<&'static str>,
    /// What `wgslLanguageFeatures` has to hold, such as `immediate_address_space`.
    pub language_features: Vec<&'static str>,
    /// The final names, if [`CommonOptions::list_names`](crate::CommonOptions::list_names) asked for them.
    pub names: Vec<FinalName>,
    /// What its resources claim, for [`CommonOptions::pipeline_claims`](crate::CommonOptions::pipeline_claims).
    pub claims: SlotClaims,
    /// The translator's tree after each step, if [`CommonOptions::dump_tree`](crate::CommonOptions::dump_tree) asked.
    pub tree_dumps: Vec<TreeDump>,
}

/// A resource in the text: one entry for `createBindGroupLayout`, and what to bind there.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct WgslBinding {
    /// The module's variable.
    pub id: Id,
    /// Its name in the text.
    pub name: String,
    /// What of the variable is bound here.
    pub part: WgslPart,
    /// Which element, if the variable is an array of resources.
    pub element: Option<u32>,
    /// The variable's descriptor set and binding, if it has a binding.
    pub source: Option<WgslPlace>,
    /// Its place in the text.
    pub place: WgslPlace,
    /// Whether it is not at its usual place, because another resource is, or because it has no binding.
    pub has_moved: bool,
    /// The entry of the layout.
    pub layout: WgslLayout,
}

/// An entry of a bind group layout, without its binding and visibility.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WgslLayout {
    /// `buffer`
    Buffer {
        /// `type`
        ty: WgslBufferType,
        /// `minBindingSize`, which counts one element of an array without a length.
        min_binding_size: u32,
    },
    /// `sampler`, with its `type`.
    Sampler(WgslSamplerType),
    /// `texture`
    Texture {
        /// `sampleType`
        sample_type: WgslSampleType,
        /// `viewDimension`
        view_dimension: WgslViewDimension,
        /// `multisampled`
        multisampled: bool,
    },
    /// `storageTexture`
    StorageTexture {
        /// `access`
        access: WgslAccess,
        /// `format`
        format: &'static str,
        /// `viewDimension`
        view_dimension: WgslViewDimension,
    },
}

/// A specialization constant that is an `override`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct WgslOverride {
    /// Its `SpecId`.
    pub id: u32,
    /// Its name in the text.
    pub name: String,
    /// Its key in `constants`: the id, or the name if the id is too large for `@id` or an earlier constant has it.
    pub key: String,
}

/// An input or output with a location.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct WgslVarying {
    /// The number in `@location`.
    pub location: u32,
    /// Its type, such as `vec3f`.
    pub ty: &'static str,
}

macro_rules! words {
    ($($(#[doc = $about:literal])+ $name:ident { $($(#[doc = $more:literal])* $variant:ident $word:literal,)+ })+) => {$(
        $(#[doc = $about])+
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            #[default]
            $(#[doc = concat!("`", $word, "`")] $(#[doc = $more])* $variant,)+
        }

        impl $name {
            /// How WebGPU and `spvc --slots-json` spell it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }
    )+};
}

words! {
    /// What a binding holds of a variable.
    WgslPart {
        /// is the resource itself, or the image of a combined image sampler.
        Resource "resource",
        /// is the sampler of a combined image sampler.
        Sampler "sampler",
        /// is a uniform buffer with the bytes of the push constants.
        PushConstants "push-constants",
    }
    /// `GPUBufferBindingType`
    WgslBufferType {
        Uniform "uniform",
        Storage "storage",
        ReadOnlyStorage "read-only-storage",
    }
    /// `GPUSamplerBindingType`
    WgslSamplerType {
        Filtering "filtering",
        NonFiltering "non-filtering",
        Comparison "comparison",
    }
    /// `GPUTextureSampleType`
    WgslSampleType {
        Float "float",
        UnfilterableFloat "unfilterable-float",
        Depth "depth",
        Sint "sint",
        Uint "uint",
    }
    /// `GPUTextureViewDimension`
    WgslViewDimension {
        D2 "2d",
        D1 "1d",
        D2Array "2d-array",
        Cube "cube",
        CubeArray "cube-array",
        D3 "3d",
    }
    /// `GPUStorageTextureAccess`
    WgslAccess {
        WriteOnly "write-only",
        ReadOnly "read-only",
        ReadWrite "read-write",
    }
}
