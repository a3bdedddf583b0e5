//! Which version or extension each part of the language came with.

use std::ops::{Deref, DerefMut};

use super::extensions::Optional;
pub(super) use crate::gate::{Feature, NEVER, Route, core, ext, feature};
use crate::gate::{Gate, Language};

/// In place of a version of ESSL, for what ESSL lacks.
pub(super) const NO_ES: u32 = u32::MAX;

/// A feature that both languages have only by the same extensions.
pub(super) const fn extension(names: &'static [&'static str], desktop: u32, es: u32) -> Feature {
    feature(names[0], ext(names, desktop), if es == NO_ES { NEVER } else { ext(names, es) })
}

macro_rules! features {
    ($($name:ident = $value:expr;)*) => { $(pub(super) const $name: Feature = $value;)* };
}

const SHADER5: Route = core(400).or(&["GL_ARB_gpu_shader5"], 150);

features! {
    ALWAYS = feature("this", core(110), core(100));
    GLSL_120 = feature("this operation", core(120), core(300));
    GLSL_130 = feature("this operation", core(130), core(300));
    INVERSES = feature("inverses", core(140), core(300));
    DETERMINANTS = feature("determinants", core(150), core(300));
    ARRAYS_OF_ARRAYS = feature("arrays of arrays", core(430), core(310));
    DOUBLES = feature("64-bit floats", core(400).or(&["GL_ARB_gpu_shader_fp64"], 150), NEVER);
    INT64 = feature("64-bit integers", ext(&["GL_ARB_gpu_shader_int64"], 400), NEVER);
    EXPLICIT_INT64 = extension(&["GL_EXT_shader_explicit_arithmetic_types_int64"], 400, NO_ES).called("64-bit integers");
    FLOAT16 = extension(&["GL_EXT_shader_explicit_arithmetic_types_float16", "GL_EXT_shader_16bit_storage"], 140, 310)
        .called("16-bit floats");
    INT16 = extension(&["GL_EXT_shader_explicit_arithmetic_types_int16", "GL_EXT_shader_16bit_storage"], 140, 310)
        .called("16-bit integers");
    INT8 = extension(&["GL_EXT_shader_explicit_arithmetic_types_int8", "GL_EXT_shader_8bit_storage"], 140, 310)
        .called("8-bit integers");
    BIT_CASTS = feature("the bits of floats", core(330).or(&["GL_ARB_shader_bit_encoding"], 150), core(300));
    BIT_FIELDS = feature("this function", SHADER5, core(310));
    GPU_SHADER5 = feature("this operation", SHADER5, core(320).or(&["GL_EXT_gpu_shader5"], 310));
    INTEGER_MIX = feature("mix on integers", core(450), core(310));
    PACK_2X16 = feature("packing", core(420).or(&["GL_ARB_shading_language_packing"], 130), core(300));
    PACK_4X8 = feature("packing", core(400).or(&["GL_ARB_shading_language_packing"], 130), core(310));
    DERIVATIVES = feature("derivatives", core(110), core(300).or(&["GL_OES_standard_derivatives"], 100));
    DERIVATIVE_CONTROL = feature("fine and coarse derivatives", core(450).or(&["GL_ARB_derivative_control"], 400), NEVER);
    INTERPOLATION =
        feature("this interpolation", SHADER5, core(320).or(&["GL_OES_shader_multisample_interpolation"], 300));
    SAMPLE_SHADING = feature("sample variables", core(400).or(&["GL_ARB_sample_shading"], 130), SAMPLE_VARIABLES);
    SAMPLE_MASK_IN = feature("the sample mask", SHADER5, SAMPLE_VARIABLES);
    GEOMETRY = feature("geometry shaders", core(150), core(320).or(&["GL_EXT_geometry_shader"], 310));
    INSTANCED_GEOMETRY = feature("instanced geometry shaders", SHADER5, core(310));
    STREAMS = feature("vertex streams", SHADER5, NEVER);
    TESSELLATION = feature(
        "tessellation",
        core(400).or(&["GL_ARB_tessellation_shader"], 150),
        core(320).or(&["GL_EXT_tessellation_shader"], 310),
    );
    COMPUTE = feature("compute shaders", core(430).or(&["GL_ARB_compute_shader"], 420), core(310));
    MESH = extension(&["GL_EXT_mesh_shader"], 450, 320).vulkan();
    RAY_TRACING = extension(&["GL_EXT_ray_tracing"], 460, NO_ES).vulkan();
    RAY_TRACING_NV = extension(&["GL_NV_ray_tracing"], 460, NO_ES).vulkan();
    RAY_QUERY = extension(&["GL_EXT_ray_query"], 460, NO_ES).vulkan();
    POSITION_FETCH = extension(&["GL_EXT_ray_tracing_position_fetch"], 460, NO_ES).vulkan();
    MOTION_BLUR = extension(&["GL_NV_ray_tracing_motion_blur"], 460, NO_ES).vulkan();
    CLUSTERS = extension(&["GL_NV_cluster_acceleration_structure"], 460, NO_ES).vulkan();
    UNIFORM_BLOCKS = feature("uniform blocks", core(140), core(300));
    STORAGE_BLOCKS = feature("storage buffers", core(430).or(&["GL_ARB_shader_storage_buffer_object"], 400), core(310));
    IO_BLOCKS = feature("input and output blocks", core(150), core(320).or(&["GL_EXT_shader_io_blocks"], 310));
    ENHANCED_LAYOUTS = feature("this layout", core(440).or(&["GL_ARB_enhanced_layouts"], 140), NEVER);
    SCALAR_LAYOUT = extension(&["GL_EXT_scalar_block_layout"], 140, 310).vulkan().called("the block's strides");
    BINDINGS = feature("bindings", core(420).or(&["GL_ARB_shading_language_420pack"], 130), core(310));
    BUFFER_REFERENCES = extension(&["GL_EXT_buffer_reference"], 450, 320).vulkan();
    NON_UNIFORM = extension(&["GL_EXT_nonuniform_qualifier"], 140, 310).vulkan();
    VARYING_LOCATIONS = feature("locations", core(410).or(&["GL_ARB_separate_shader_objects"], 140), core(310));
    PER_VERTEX_BLOCKS = feature("gl_PerVertex", core(410).or(&["GL_ARB_separate_shader_objects"], 150), core(310));
    OVR_MULTIVIEW = extension(&["GL_OVR_multiview2"], 330, 300);
    TENSORS = extension(&["GL_ARM_tensors"], 460, NO_ES).vulkan();
    STORAGE_IMAGES = feature("storage images", core(420).or(&["GL_ARB_shader_image_load_store"], 130), core(310));
    SUBGROUPS = extension(&["GL_KHR_shader_subgroup_basic"], 140, 310);
    BALLOT = extension(&["GL_KHR_shader_subgroup_ballot"], 140, 310);
    QUAD_CONTROL = extension(&["GL_EXT_shader_quad_control", "GL_KHR_shader_subgroup_vote"], 140, 310);

    BARYCENTRICS = extension(&["GL_EXT_fragment_shader_barycentric"], 450, 320);
    EXPLICIT_VERTICES = extension(&["GL_AMD_shader_explicit_vertex_parameter"], 450, NO_ES);
    NULL_INITIALIZERS = extension(&["GL_EXT_null_initializer"], 420, 310);
    INTERLOCK = extension(&["GL_ARB_fragment_shader_interlock"], 420, NO_ES);
    DEMOTE = extension(&["GL_EXT_demote_to_helper_invocation"], 140, 310);
    COOPERATIVE_MATRICES = extension(&["GL_KHR_cooperative_matrix", "GL_KHR_memory_scope_semantics"], 450, NO_ES).vulkan();
}

const SAMPLE_VARIABLES: Route = core(320).or(&["GL_OES_sample_variables"], 300);

/// The language to write, and the extensions that the output has needed so far.
pub(super) struct Target {
    pub(super) gate: Gate,
    /// Those that the output uses only if the driver has them.
    pub(super) optional: Vec<Optional>,
}

impl Target {
    pub(super) fn is_es(&self) -> bool {
        self.version.language == Language::Essl
    }

    pub(super) fn at_least(&self, desktop: u32, es: u32) -> bool {
        self.version.number >= if self.is_es() { es } else { desktop }
    }

    pub(super) fn use_if_present(&mut self, extension: Optional) {
        if !self.optional.contains(&extension) {
            self.optional.push(extension);
        }
    }

    /// Before GLSL 130 and ESSL 300.
    pub(super) fn is_legacy(&self) -> bool {
        !self.at_least(130, 300)
    }
}

impl Deref for Target {
    type Target = Gate;

    fn deref(&self) -> &Gate {
        &self.gate
    }
}

impl DerefMut for Target {
    fn deref_mut(&mut self) -> &mut Gate {
        &mut self.gate
    }
}
