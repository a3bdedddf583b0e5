//! What a host chooses.

mod bindings;
mod numbers;
mod samplers;
mod variables;

use std::fmt;

use spirv_kit_grammar::ExecutionModel;

pub use self::bindings::{MslArgumentBufferTier, MslBinding, MslDescriptor, MslDescriptorKind, MslDynamicBuffer};
pub use self::numbers::MslFloat;
pub use self::samplers::{
    MslAddressMode, MslBorderColor, MslChromaLocation, MslChromaResolution, MslCompareFunction, MslComponentSwizzle,
    MslConstexprSampler, MslCoordinates, MslFilter, MslMipFilter, MslSampler, MslSamplerTarget, MslYcbcrConversion,
    MslYcbcrModel, MslYcbcrRange,
};
pub use self::variables::{MslColorComponents, MslInterfaceVariable, MslVariableFormat, MslVariableRate};
use crate::error::Result;
use crate::options::choices::choices;
use crate::options::table::{c, off, on, options, sets, takes};
use crate::{CommonOptions, Error, ErrorKind};

options! {
    /// How to write the Metal Shading Language.
    pub struct MslOptions {
        /// The options that every target has.
        common: CommonOptions;
        /// The version of the language, as 20100 for 2.1, from 1.1 on. The default is 10200. The flag also takes `2.1`.
        version: u32 = 10200 => [takes("msl-version", &["N"]), c(17, "MSL_VERSION")];
        /// The system whose features may be used. By default it is macOS.
        platform: MslPlatform => [
            sets("msl-ios", "ios", "Uses what iOS has, and not what macOS has."),
            c(31, "MSL_PLATFORM"),
        ];

        // Resources.

        /// Indices that the host has chosen. Other resources get the lowest that are free. In the flag, the set of the
        /// push constants is `push`, and `,COUNT` and then `,KIND` may follow, as in `0:2=0,4,4,8,combined`.
        bindings: Vec<MslBinding> => [takes("msl-binding", &["SET:BINDING=BUFFER,TEXTURE,SAMPLER"])];
        /// Gives a resource the index of its binding. One that would collide moves to a free index, or is an error
        /// with `keep_bindings`.
        decoration_binding: bool => [on("msl-decoration-binding"), c(49, "MSL_ENABLE_DECORATION_BINDING")];
        /// What the name of a combined image sampler's sampler ends with; `Smplr` by default.
        combined_sampler_suffix: String = "Smplr".into() => [takes("msl-combined-sampler-suffix", &["SUFFIX"])];
        /// Samplers that the text defines itself, and that get no index. The flag's state is a list such as
        /// `min_filter=linear,s_address=repeat`.
        constexpr_samplers: Vec<MslConstexprSampler> => [takes("msl-constexpr-sampler", &["SET:BINDING|%ID", "STATE"])];
        /// Buffers in argument buffers to whose addresses an offset from the buffer of dynamic offsets is added. The
        /// flag turns argument buffers on, and its first use takes the first offset.
        dynamic_buffers: Vec<MslDynamicBuffer> => [takes("msl-dynamic-buffer", &["SET", "BINDING"])];
        /// Uniform blocks that lie in their argument buffer itself. The flag turns argument buffers on.
        inline_uniform_blocks: Vec<MslDescriptor> => [takes("msl-inline-uniform-block", &["SET", "BINDING"])];
        /// Makes each of the descriptor sets 0 to 7 one argument buffer.
        argument_buffers: bool => [
            on("msl-argument-buffers"),
            on("msl-dynamic-buffer"),
            on("msl-inline-uniform-block"),
            c(32, "MSL_ARGUMENT_BUFFERS"),
        ];
        /// The tier of the device's argument buffers, as 0 for tier 1, which is the default. On iOS, tier 1 keeps storage
        /// images outside them.
        argument_buffer_tier: MslArgumentBufferTier => [
            takes("msl-argument-buffer-tier", &["0|1"]),
            c(84, "MSL_ARGUMENT_BUFFERS_TIER"),
        ];
        /// The sets that are bound resource by resource even with argument buffers.
        discrete_descriptor_sets: Vec<u32> => [takes("msl-discrete-descriptor-set", &["SET"])];
        /// The sets whose argument buffers are in the device address space, in which they may be larger.
        device_argument_buffers: Vec<u32> => [takes("msl-device-argument-buffer", &["SET"])];
        /// Declares the resources of argument buffers even if the entry point does not use them.
        force_active_argument_buffer_resources: bool => [
            on("msl-force-active-argument-buffer-resources"),
            c(50, "MSL_FORCE_ACTIVE_ARGUMENT_BUFFER_RESOURCES"),
        ];
        /// Fills the gaps between the members of an argument buffer, so that each lies where its id says. The bindings
        /// must give the kind of each descriptor in a gap.
        pad_argument_buffer_resources: bool => [on("msl-pad-argument-buffer-resources")];
        /// In an array of storage buffers without a length, a size in bytes follows each address.
        runtime_array_rich_descriptor: bool => [on("msl-runtime-array-rich-descriptor")];
        /// Receives a buffer whose type may point to itself as a pointer to void, since such a type crashes Metal 3.1.
        replace_recursive_inputs: bool => [on("msl-replace-recursive-inputs"), c(87, "MSL_REPLACE_RECURSIVE_INPUTS")];

        // Auxiliary buffers.

        /// The index of the buffer of swizzles; 30 by default.
        swizzle_buffer_index: u32 = 30 => [
            takes("msl-swizzle-buffer-index", &["N"]),
            c(19, "MSL_SWIZZLE_BUFFER_INDEX"),
            c(19, "MSL_AUX_BUFFER_INDEX"),
        ];
        /// The index of the buffer that has the counts of a draw; 29 by default.
        indirect_params_buffer_index: u32 = 29 => [
            takes("msl-indirect-params-buffer-index", &["N"]),
            c(20, "MSL_INDIRECT_PARAMS_BUFFER_INDEX"),
        ];
        /// The index of the buffer of output vertices; 28 by default.
        shader_output_buffer_index: u32 = 28 => [
            takes("msl-shader-output-buffer-index", &["N"]),
            c(21, "MSL_SHADER_OUTPUT_BUFFER_INDEX"),
        ];
        /// The index of the buffer of each patch's outputs, or of a geometry stage's strips; 27 by default.
        shader_patch_output_buffer_index: u32 = 27 => [
            takes("msl-shader-patch-output-buffer-index", &["N"]),
            c(22, "MSL_SHADER_PATCH_OUTPUT_BUFFER_INDEX"),
        ];
        /// The index of the buffer of tessellation factors; 26 by default.
        shader_tess_factor_buffer_index: u32 = 26 => [
            takes("msl-shader-tess-factor-buffer-index", &["N"]),
            c(23, "MSL_SHADER_TESS_FACTOR_OUTPUT_BUFFER_INDEX"),
        ];
        /// The index of the buffer that holds the sizes of storage buffers; 25 by default.
        buffer_size_buffer_index: u32 = 25 => [
            takes("msl-buffer-size-buffer-index", &["N"]),
            c(36, "MSL_BUFFER_SIZE_BUFFER_INDEX"),
        ];
        /// The index of the buffer that says which views are drawn; 24 by default.
        view_mask_buffer_index: u32 = 24 => [takes("msl-view-mask-buffer-index", &["N"]), c(39, "MSL_VIEW_MASK_BUFFER_INDEX")];
        /// The index of the buffer of dynamic offsets; 23 by default.
        dynamic_offsets_buffer_index: u32 = 23 => [
            takes("msl-dynamic-offsets-buffer-index", &["N"]),
            c(43, "MSL_DYNAMIC_OFFSETS_BUFFER_INDEX"),
        ];
        /// The index of the buffer of input vertices; 22 by default.
        shader_input_buffer_index: u32 = 22 => [
            takes("msl-shader-input-buffer-index", &["N"]),
            c(62, "MSL_SHADER_INPUT_BUFFER_INDEX"),
        ];
        /// The index of the buffer of a draw's vertex indices; 21 by default.
        shader_index_buffer_index: u32 = 21 => [
            takes("msl-shader-index-buffer-index", &["N"]),
            c(63, "MSL_SHADER_INDEX_BUFFER_INDEX"),
        ];
        /// The index of the buffer of each patch's inputs; 20 by default.
        shader_patch_input_buffer_index: u32 = 20 => [
            takes("msl-shader-patch-input-buffer-index", &["N"]),
            c(80, "MSL_SHADER_PATCH_INPUT_BUFFER_INDEX"),
        ];
        /// The index of the buffer that has the number of the draw; 19 by default.
        draw_id_buffer_index: u32 = 19 => [takes("msl-draw-id-buffer-index", &["N"])];
        /// The index of the buffer that says which viewports have reversed depth; 18 by default.
        reversed_depth_viewport_buffer_index: u32 = 18 => [takes("msl-reversed-depth-viewport-buffer-index", &["N"])];
        /// The index of the threadgroup memory in which a control stage shares its inputs; 0 by default.
        shader_input_workgroup_index: u32 => [
            takes("msl-shader-input-workgroup-index", &["N"]),
            c(24, "MSL_SHADER_INPUT_WORKGROUP_INDEX"),
        ];

        // Textures.

        /// Swizzles each sample as a buffer of the host's says.
        swizzle_texture_samples: bool => [on("msl-swizzle-texture-samples"), c(28, "MSL_SWIZZLE_TEXTURE_SAMPLES")];
        /// Makes a texel buffer a `texture_buffer`, and not a 2D texture; from 2.1.
        texture_buffer_native: bool => [on("msl-texture-buffer-native"), c(34, "MSL_TEXTURE_BUFFER_NATIVE")];
        /// The width of the 2D textures that stand for texel buffers; 4096 by default. With 0, each is asked for its own.
        texel_buffer_texture_width: u32 = 4096 => [
            takes("msl-texel-buffer-texture-width", &["N"]),
            c(18, "MSL_TEXEL_BUFFER_TEXTURE_WIDTH"),
        ];
        /// Makes a 1D image a 2D texture with one row, which can have levels.
        texture_1d_as_2d: bool => [on("msl-texture-1d-as-2d"), c(44, "MSL_TEXTURE_1D_AS_2D")];
        /// Makes an array of cube maps a 2D array with six layers for each. Filtering then stops at the edge of a face.
        emulate_cube_array: bool => [on("msl-emulate-cube-array"), c(48, "MSL_EMULATE_CUBEMAP_ARRAY")];
        /// The alignment in bytes of the rows of a texture whose atomics work on a buffer; 4 by default.
        r32ui_linear_texture_alignment: u32 = 4 => [
            takes("msl-r32ui-linear-texture-align", &["BYTES"]),
            c(69, "MSL_R32UI_LINEAR_TEXTURE_ALIGNMENT"),
        ];
        /// The function constant that overrides that alignment; 65535 by default.
        r32ui_alignment_constant_id: u32 = 65535 => [
            takes("msl-r32ui-linear-texture-align-constant-id", &["ID"]),
            c(70, "MSL_R32UI_ALIGNMENT_CONSTANT_ID"),
        ];
        /// Whether a fence stands before each read of a texture that is also written. On by default.
        readwrite_texture_fences: bool = true => [
            off("msl-no-readwrite-texture-fences", "Leaves out the fences by which a thread sees its own writes to a texture."),
            c(86, "MSL_READWRITE_TEXTURE_FENCES"),
        ];
        /// In a fragment stage, compares with an array of depths by gradients and not at a level, which some GPUs bias.
        sample_dref_lod_array_as_grad: bool => [
            on("msl-sample-dref-lod-array-as-grad"),
            c(85, "MSL_SAMPLE_DREF_LOD_ARRAY_AS_GRAD"),
        ];
        /// Gives the gradients of a cube map in the form that Apple's own GPUs take.
        agx_manual_cube_grad_fixup: bool => [on("msl-agx-manual-cube-grad-fixup"), c(88, "MSL_AGX_MANUAL_CUBE_GRAD_FIXUP")];

        // Inputs and outputs.

        /// What the vertex buffers or the stage before give at each location. In the flags, a built-in's location is as
        /// `7:Position`.
        shader_inputs: Vec<MslInterfaceVariable> => [
            takes("msl-add-shader-input", &["LOCATION", "other|u8|u16|any16|any32", "SIZE", "vertex|primitive|patch"]),
            takes("msl-shader-input", &["LOCATION", "other|u8|u16|any16|any32", "SIZE"]),
        ];
        /// What the next stage expects at each location of outputs that go to a buffer.
        shader_outputs: Vec<MslInterfaceVariable> => [
            takes("msl-add-shader-output", &["LOCATION", "other|u8|u16|any16|any32", "SIZE", "vertex|primitive|patch"]),
            takes("msl-shader-output", &["LOCATION", "other|u8|u16|any16|any32", "SIZE"]),
        ];

        // Vertices.

        /// Makes a vertex function write its outputs to a buffer, and return nothing.
        capture_output: bool => [on("msl-capture-output"), c(27, "MSL_CAPTURE_OUTPUT_TO_BUFFER")];
        /// Makes a vertex or evaluation function return nothing.
        disable_rasterization: bool => [on("msl-disable-rasterization"), c(26, "MSL_DISABLE_RASTERIZATION")];
        /// Makes a vertex or evaluation function return nothing if it writes no position.
        auto_disable_rasterization: bool => [on("msl-auto-disable-rasterization"), c(92, "MSL_AUTO_DISABLE_RASTERIZATION")];
        /// Whether the point size is an output, which Metal allows only when points are drawn. On by default.
        point_size_built_in: bool = true => [
            off("msl-disable-point-size-builtin", "Leaves out the point size, which Metal allows only when points are drawn."),
            c(25, "MSL_ENABLE_POINT_SIZE_BUILTIN"),
        ];
        /// The default point size, which is 1. The flag also turns it on.
        default_point_size: MslFloat = MslFloat::new(1.0) => [takes("msl-default-point-size", &["SIZE"])];
        /// Outputs the default point size where the shader writes none.
        point_size_default: bool => [
            on("msl-enable-point-size-default"),
            on("msl-default-point-size"),
            c(93, "MSL_ENABLE_POINT_SIZE_DEFAULT"),
        ];
        /// Whether each clip distance is also a varying, for a fragment stage to read. On by default.
        clip_distance_user_varying: bool = true => [
            off("msl-no-clip-distance-user-varying", "Passes no clip distance on to the fragment stage."),
            c(59, "MSL_ENABLE_CLIP_DISTANCE_USER_VARYING"),
        ];
        /// Counts vertices and instances from zero, whatever the draw's first ones are, as HLSL does.
        base_index_zero: bool => [on("msl-enable-base-index-zero"), c(45, "MSL_ENABLE_BASE_INDEX_ZERO")];
        /// On iOS, whether the device has a base vertex and a base instance. On by default; otherwise both are 0.
        ios_base_vertex_instance: bool = true => [
            off("msl-ios-no-base-vertex-instance", "On iOS, takes the base vertex and the base instance to be 0."),
            c(76, "MSL_IOS_SUPPORT_BASE_VERTEX_INSTANCE"),
        ];
        /// Reverses the depth of a position whose viewport has its bit set in a buffer of the host's.
        emulate_reversed_depth_viewport: bool => [on("msl-emulate-reversed-depth-viewport")];

        // Tessellation.

        /// Makes a vertex stage a kernel that writes its outputs to a buffer, in the order of the draw.
        vertex_for_tessellation: bool => [on("msl-vertex-for-tessellation"), c(64, "MSL_VERTEX_FOR_TESSELLATION")];
        /// The type of the indices of the draw that such a kernel works on. By default it has none.
        vertex_index_type: MslIndexType => [
            takes("msl-vertex-index-type", &["none|uint16|uint32"]),
            c(65, "MSL_VERTEX_INDEX_TYPE"),
        ];
        /// Makes a control stage read its inputs from a buffer, and lets a threadgroup work on several patches.
        multi_patch_workgroup: bool => [on("msl-multi-patch-workgroup"), c(61, "MSL_MULTI_PATCH_WORKGROUP")];
        /// Makes an evaluation stage read its inputs from the control stage's buffers, and not from attributes.
        raw_buffer_tese_input: bool => [on("msl-raw-buffer-tese-input"), c(79, "MSL_RAW_BUFFER_TESE_INPUT")];
        /// Puts the origin of a quad's tessellation domain at the lower left.
        domain_lower_left: bool => [on("msl-domain-lower-left"), c(30, "MSL_TESS_DOMAIN_ORIGIN_LOWER_LEFT")];
        /// What is tessellated, for a stage that leaves it to the other one to say. Without this, quads are.
        patch_domain: Option<MslPatchDomain> => [takes("msl-patch-domain", &["quads|triangles"])];
        /// How many vertices the control stage outputs, for a stage that leaves it to the other one to say.
        patch_control_points: Option<u32> => [takes("msl-patch-control-points", &["N"])];

        // Fragments.

        /// Gives each colour output four components, or as many as are listed for its location.
        pad_fragment_output: bool => [on("msl-pad-fragment-output"), c(29, "MSL_PAD_FRAGMENT_OUTPUT_COMPONENTS")];
        /// How many components the padded colour at a location has.
        fragment_output_components: Vec<MslColorComponents> => [
            takes("msl-fragment-output-components", &["LOCATION", "COUNT"]),
        ];
        /// Has a bit for each location of a colour that is output. By default all are.
        frag_output_mask: u32 = u32::MAX => [takes("msl-enable-frag-output-mask", &["MASK"]), c(56, "MSL_ENABLE_FRAG_OUTPUT_MASK")];
        /// Whether the depth is an output, which Metal allows only with a depth attachment. On by default.
        frag_depth_built_in: bool = true => [
            off("msl-disable-frag-depth-builtin", "Leaves out the output of the depth."),
            c(57, "MSL_ENABLE_FRAG_DEPTH_BUILTIN"),
        ];
        /// Whether the stencil reference is an output, which Metal allows only with a stencil attachment. On by default.
        frag_stencil_ref_built_in: bool = true => [
            off("msl-disable-frag-stencil-ref-builtin", "Leaves out the output of the stencil reference."),
            c(58, "MSL_ENABLE_FRAG_STENCIL_REF_BUILTIN"),
        ];
        /// The pipeline's sample mask, which the shader applies since Metal has none. By default it has every sample.
        additional_fixed_sample_mask: u32 = u32::MAX => [takes("msl-additional-fixed-sample-mask", &["MASK"])];
        /// Runs a fragment function for each sample.
        force_sample_rate_shading: bool => [on("msl-force-sample-rate-shading"), c(75, "MSL_FORCE_SAMPLE_RATE_SHADING")];
        /// Reads a subpass input from the colour attachment that has its index; on macOS from 2.3.
        framebuffer_fetch: bool => [
            on("msl-framebuffer-fetch"),
            c(46, "MSL_FRAMEBUFFER_FETCH_SUBPASS"),
            c(46, "MSL_IOS_FRAMEBUFFER_FETCH_SUBPASS"),
        ];
        /// Makes a subpass input an array, which is read at the fragment's layer.
        arrayed_subpass_input: bool => [on("msl-arrayed-subpass-input"), c(68, "MSL_ARRAYED_SUBPASS_INPUT")];
        /// Makes a shader that reads a subpass input write its depth, so that Metal does not write that before it runs.
        input_attachment_is_ds_attachment: bool => [on("msl-input-attachment-is-ds-attachment")];
        /// Whether the shader itself notes that it has become a helper invocation, which some GPUs forget. On by default.
        manual_helper_invocation_updates: bool = true => [
            off("msl-no-manual-helper-invocation-updates", "Asks Metal whether a discarded fragment is a helper invocation."),
            c(81, "MSL_MANUAL_HELPER_INVOCATION_UPDATES"),
        ];
        /// Skips the stores of a fragment that has become a helper invocation, which some GPUs carry out.
        check_discarded_frag_stores: bool => [on("msl-check-discarded-frag-stores"), c(82, "MSL_CHECK_DISCARDED_FRAG_STORES")];
        /// Hides from Metal that a fragment is always discarded, so that it runs for its side effects.
        force_fragment_with_side_effects_execution: bool => [
            on("msl-force-frag-with-side-effects-execution"),
            sets("msl-force-frag-execution", "1", "The same as `--msl-force-frag-with-side-effects-execution`."),
            c(89, "MSL_FORCE_FRAGMENT_WITH_SIDE_EFFECTS_EXECUTION"),
        ];

        // Views and devices.

        /// Takes the index of the view from the buffer of the view mask, which holds the draw's first view and the count
        /// of its views. Without this, a shader that reads the index is refused.
        multiview: bool => [on("msl-multiview"), c(38, "MSL_MULTIVIEW")];
        /// With multiview, whether one draw renders all views, each to a layer. The host then multiplies the count of
        /// instances by that of the views. On by default; otherwise each view has a draw.
        multiview_layered_rendering: bool = true => [
            off("msl-multiview-no-layered-rendering", "With `--msl-multiview`, draws one view at a time."),
            c(67, "MSL_MULTIVIEW_LAYERED_RENDERING"),
        ];
        /// Makes the index of the device that of the view.
        view_index_from_device_index: bool => [
            on("msl-view-index-from-device-index"),
            c(41, "MSL_VIEW_INDEX_FROM_DEVICE_INDEX"),
        ];
        /// The index of the device in its group; 0 by default.
        device_index: u32 => [takes("msl-device-index", &["N"]), c(40, "MSL_DEVICE_INDEX")];

        // Kernels and subgroups.

        /// Counts workgroups from the origin of the host's stage-in region, as `vkCmdDispatchBase` does from its base.
        dispatch_base: bool => [on("msl-dispatch-base"), c(42, "MSL_DISPATCH_BASE")];
        /// On iOS, makes a subgroup a SIMD group. By default it is a quad, which older GPUs have too.
        ios_use_simdgroup_functions: bool => [on("msl-ios-use-simdgroup-functions"), c(72, "MSL_IOS_USE_SIMDGROUP_FUNCTIONS")];
        /// Makes each invocation a subgroup of its own.
        emulate_subgroups: bool => [on("msl-emulate-subgroups"), c(73, "MSL_EMULATE_SUBGROUPS")];
        /// The size that the shader is told a subgroup has, whose further invocations are inactive. With 0, which is the
        /// default, it is told Metal's.
        fixed_subgroup_size: u32 => [takes("msl-fixed-subgroup-size", &["N"]), c(74, "MSL_FIXED_SUBGROUP_SIZE")];

        // Arithmetic and arrays.

        /// Keeps the compiler from fusing or reordering any sum, difference or product of floats.
        invariant_float_math: bool => [on("msl-invariant-float-math"), c(47, "MSL_INVARIANT_FP_MATH")];
        /// From 3.2, states the module's fast-math flags in pragmas.
        fast_math_pragmas: bool => [on("msl-use-fast-math-pragmas")];
        /// Copies arrays element by element, and wraps none in a template, which some of Intel's drivers get wrong.
        force_native_arrays: bool => [on("msl-force-native-arrays"), c(51, "MSL_FORCE_NATIVE_ARRAYS")];
    }
}

/// The highest index of a function constant.
pub(super) const LAST_FUNCTION_CONSTANT: u32 = 65535;

impl MslOptions {
    /// What the host has chosen for a descriptor in a stage. The last word counts.
    pub(super) fn binding(&self, stage: ExecutionModel, descriptor: MslDescriptor) -> Option<&MslBinding> {
        let is_it =
            |own: &&MslBinding| own.holds_for(stage) && own.set == descriptor.set && own.binding == descriptor.binding;
        self.bindings.iter().rfind(is_it)
    }

    /// Refuses the values that fit no module.
    pub(super) fn check(&self) -> Result<()> {
        let refuse = |message: fmt::Arguments<'_>| Err(Error::new(ErrorKind::Options, message));
        let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        let alignment = self.r32ui_linear_texture_alignment;
        if !(10100..100_000).contains(&self.version) || self.version / 100 % 100 > 9 {
            return refuse(format_args!("{} is not a version of MSL from 1.1 on, such as 10200", self.version));
        }
        if !self.combined_sampler_suffix.bytes().all(is_in_name) {
            return refuse(format_args!("{:?} cannot be part of a sampler's name", self.combined_sampler_suffix));
        }
        if alignment < 4 || !alignment.is_power_of_two() {
            return refuse(format_args!(
                "the alignment of a texture's rows is a power of two from 4, and not {alignment}"
            ));
        }
        if self.r32ui_alignment_constant_id > LAST_FUNCTION_CONSTANT {
            return refuse(format_args!("Metal has no function constant {}", self.r32ui_alignment_constant_id));
        }
        if self.fixed_subgroup_size > 64 || self.fixed_subgroup_size.count_ones() > 1 {
            return refuse(format_args!("no subgroup in Metal has {} invocations", self.fixed_subgroup_size));
        }
        if let Some(color) = self.fragment_output_components.iter().find(|color| !(1..=4).contains(&color.count)) {
            return refuse(format_args!("a colour cannot have {} components", color.count));
        }
        if self.patch_control_points == Some(0) {
            return refuse(format_args!("a patch must have a control point"));
        }
        self.shader_inputs.iter().chain(&self.shader_outputs).try_for_each(MslInterfaceVariable::check)?;
        self.constexpr_samplers.iter().try_for_each(|constant| constant.sampler.check())
    }
}

choices! {
    /// A system that has Metal.
    pub enum MslPlatform {
        Ios = "ios",
        #[default]
        MacOs = "macos",
    }

    /// The shape that the tessellator divides, which decides the layout of a patch's factors.
    pub enum MslPatchDomain {
        /// The factors are `MTLQuadTessellationFactorsHalf`.
        #[default]
        Quads = "quads",
        /// The factors are `MTLTriangleTessellationFactorsHalf`.
        Triangles = "triangles",
    }

    /// The type of a draw's indices.
    pub enum MslIndexType {
        /// The draw has no indices.
        #[default]
        None = "none",
        Uint16 = "uint16",
        Uint32 = "uint32",
    }
}

impl MslOptions {
    /// The [`version`](Self::version) for a text such as `2.1`, which is 20100.
    pub fn dotted_version(text: &str) -> Option<u32> {
        let (major, minor) = text.split_once('.')?;
        let major = u32::from(major.parse::<u8>().ok()?);
        let minor = u32::from(minor.parse::<u8>().ok()?);
        Some(major * 10000 + minor * 100)
    }
}

impl fmt::Display for MslPlatform {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if *self == Self::Ios { "iOS" } else { "macOS" })
    }
}
