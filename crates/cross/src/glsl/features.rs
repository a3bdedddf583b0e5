//! Which version or extension each part of the language came with.

use std::fmt;

use crate::error::Result;
use crate::tree::Program;

/// A version of GLSL or ESSL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Version {
    pub(super) number: u32,
    pub(super) es: bool,
}

impl Version {
    pub(super) const DESKTOP: [u32; 13] = [110, 120, 130, 140, 150, 330, 400, 410, 420, 430, 440, 450, 460];
    pub(super) const ES: [u32; 4] = [100, 300, 310, 320];
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", if self.es { "ESSL" } else { "GLSL" }, self.number)
    }
}

/// How one of the two languages has a feature.
#[derive(Clone, Copy)]
pub(super) struct Route {
    core: u32,
    /// The names of extensions, with spaces between them, and the first version that can use them.
    extensions: (&'static str, u32),
}

pub(super) const NO_ES: u32 = u32::MAX;
pub(super) const NEVER: Route = core(u32::MAX);

pub(super) const fn core(version: u32) -> Route {
    Route { core: version, extensions: ("", u32::MAX) }
}

pub(super) const fn ext(names: &'static str, from: u32) -> Route {
    NEVER.or(names, from)
}

impl Route {
    pub(super) const fn or(self, names: &'static str, from: u32) -> Self {
        Self { extensions: (names, from), ..self }
    }

    fn lowest(self) -> u32 {
        self.core.min(self.extensions.1)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Feature {
    what: &'static str,
    desktop: Route,
    es: Route,
    vulkan_only: bool,
}

pub(super) const fn feature(what: &'static str, desktop: Route, es: Route) -> Feature {
    Feature { what, desktop, es, vulkan_only: false }
}

/// A feature that both languages have only by the same extensions.
pub(super) const fn extension(names: &'static str, desktop: u32, es: u32) -> Feature {
    feature(names, ext(names, desktop), ext(names, es))
}

impl Feature {
    pub(super) const fn vulkan(self) -> Self {
        Self { vulkan_only: true, ..self }
    }

    pub(super) const fn called(self, what: &'static str) -> Self {
        Self { what, ..self }
    }
}

macro_rules! features {
    ($($name:ident = $value:expr;)*) => { $(pub(super) const $name: Feature = $value;)* };
}

const SHADER5: Route = core(400).or("GL_ARB_gpu_shader5", 150);

features! {
    ALWAYS = feature("this", core(110), core(100));
    GLSL_120 = feature("this operation", core(120), core(300));
    GLSL_130 = feature("this operation", core(130), core(300));
    ARRAYS_OF_ARRAYS = feature("arrays of arrays", core(430), core(310));
    DOUBLES = feature("64-bit floats", core(400).or("GL_ARB_gpu_shader_fp64", 150), NEVER);
    INT64 = feature("64-bit integers", ext("GL_ARB_gpu_shader_int64", 400), NEVER);
    EXPLICIT_INT64 = extension("GL_EXT_shader_explicit_arithmetic_types_int64", 400, NO_ES).called("64-bit integers");
    FLOAT16 = extension("GL_EXT_shader_explicit_arithmetic_types_float16 GL_EXT_shader_16bit_storage", 140, 310)
        .called("16-bit floats");
    INT16 = extension("GL_EXT_shader_explicit_arithmetic_types_int16 GL_EXT_shader_16bit_storage", 140, 310)
        .called("16-bit integers");
    INT8 = extension("GL_EXT_shader_explicit_arithmetic_types_int8 GL_EXT_shader_8bit_storage", 140, 310)
        .called("8-bit integers");
    BIT_CASTS = feature("the bits of floats", core(330).or("GL_ARB_shader_bit_encoding", 150), core(300));
    BIT_FIELDS = feature("this function", SHADER5, core(310));
    GPU_SHADER5 = feature("this operation", SHADER5, core(320).or("GL_EXT_gpu_shader5", 310));
    INTEGER_MIX = feature("mix on integers", core(450), core(310));
    PACK_2X16 = feature("packing", core(420).or("GL_ARB_shading_language_packing", 130), core(300));
    PACK_4X8 = feature("packing", core(400).or("GL_ARB_shading_language_packing", 130), core(310));
    DERIVATIVES = feature("derivatives", core(110), core(300).or("GL_OES_standard_derivatives", 100));
    DERIVATIVE_CONTROL = feature("fine and coarse derivatives", core(450).or("GL_ARB_derivative_control", 330), NEVER);
    INTERPOLATION =
        feature("this interpolation", SHADER5, core(320).or("GL_OES_shader_multisample_interpolation", 300));
    SAMPLE_SHADING = feature("sample variables", core(400).or("GL_ARB_sample_shading", 130), SAMPLE_VARIABLES);
    SAMPLE_MASK_IN = feature("the sample mask", SHADER5, SAMPLE_VARIABLES);
    GEOMETRY = feature("geometry shaders", core(150), core(320).or("GL_EXT_geometry_shader", 310));
    INSTANCED_GEOMETRY = feature("instanced geometry shaders", SHADER5, core(310));
    STREAMS = feature("vertex streams", SHADER5, NEVER);
    TESSELLATION = feature(
        "tessellation",
        core(400).or("GL_ARB_tessellation_shader", 150),
        core(320).or("GL_EXT_tessellation_shader", 310),
    );
    COMPUTE = feature("compute shaders", core(430).or("GL_ARB_compute_shader", 420), core(310));
    MESH = extension("GL_EXT_mesh_shader", 450, 320).vulkan();
    RAY_TRACING = extension("GL_EXT_ray_tracing", 460, NO_ES).vulkan();
    RAY_TRACING_NV = extension("GL_NV_ray_tracing", 460, NO_ES).vulkan();
    RAY_QUERY = extension("GL_EXT_ray_query", 460, NO_ES).vulkan();
    POSITION_FETCH = extension("GL_EXT_ray_tracing_position_fetch", 460, NO_ES).vulkan();
    MOTION_BLUR = extension("GL_NV_ray_tracing_motion_blur", 460, NO_ES).vulkan();
    CLUSTERS = extension("GL_NV_cluster_acceleration_structure", 460, NO_ES).vulkan();
    UNIFORM_BLOCKS = feature("uniform blocks", core(140), core(300));
    STORAGE_BLOCKS = feature("storage buffers", core(430).or("GL_ARB_shader_storage_buffer_object", 400), core(310));
    IO_BLOCKS = feature("input and output blocks", core(150), core(320).or("GL_EXT_shader_io_blocks", 310));
    ENHANCED_LAYOUTS = feature("this layout", core(440).or("GL_ARB_enhanced_layouts", 140), NEVER);
    SCALAR_LAYOUT = extension("GL_EXT_scalar_block_layout", 140, 310).vulkan().called("the block's strides");
    BINDINGS = feature("bindings", core(420).or("GL_ARB_shading_language_420pack", 130), core(310));
    BUFFER_REFERENCES = extension("GL_EXT_buffer_reference", 450, 320).vulkan();
    NON_UNIFORM = extension("GL_EXT_nonuniform_qualifier", 140, 310);
    STORAGE_IMAGES = feature("storage images", core(420).or("GL_ARB_shader_image_load_store", 130), core(310));
    SUBGROUPS = extension("GL_KHR_shader_subgroup_basic", 140, 310);
    BALLOT = extension("GL_KHR_shader_subgroup_ballot", 140, 310);
    QUAD_CONTROL = extension("GL_EXT_shader_quad_control GL_KHR_shader_subgroup_vote", 140, 310);

    BARYCENTRICS = extension("GL_EXT_fragment_shader_barycentric", 450, 320);
    EXPLICIT_VERTICES = extension("GL_AMD_shader_explicit_vertex_parameter", 450, NO_ES);
    NULL_INITIALIZERS = extension("GL_EXT_null_initializer", 420, 310);
    INTERLOCK = extension("GL_ARB_fragment_shader_interlock", 420, NO_ES);
    DEMOTE = extension("GL_EXT_demote_to_helper_invocation", 140, 310);
    COOPERATIVE_MATRICES = extension("GL_KHR_cooperative_matrix GL_KHR_memory_scope_semantics", 450, NO_ES).vulkan();
}

const SAMPLE_VARIABLES: Route = core(320).or("GL_OES_sample_variables", 300);

/// The language to write, and the extensions that the output has needed so far.
pub(super) struct Target {
    pub(super) version: Version,
    pub(super) vulkan: bool,
    pub(super) extensions: Vec<&'static str>,
    /// One that the output uses only if it is there.
    pub(super) optional_extension: Option<&'static str>,
}

impl Target {
    fn route(&self, feature: &Feature) -> Route {
        if self.version.es { feature.es } else { feature.desktop }
    }

    pub(super) fn at_least(&self, desktop: u32, es: u32) -> bool {
        self.version.number >= if self.version.es { es } else { desktop }
    }

    /// Before GLSL 130 and ESSL 300.
    pub(super) fn is_legacy(&self) -> bool {
        !self.at_least(130, 300)
    }

    /// Whether the feature needs no extension.
    pub(super) fn has(&self, feature: &Feature) -> bool {
        self.version.number >= self.route(feature).core && (self.vulkan || !feature.vulkan_only)
    }

    pub(super) fn can_have(&self, feature: &Feature) -> bool {
        self.version.number >= self.route(feature).lowest() && (self.vulkan || !feature.vulkan_only)
    }

    /// Turns on what the feature needs, if it can be had.
    pub(super) fn enable(&mut self, feature: &Feature) -> bool {
        if self.has(feature) || !self.can_have(feature) {
            return self.has(feature);
        }
        for name in self.route(feature).extensions.0.split(' ') {
            if !self.extensions.contains(&name) {
                self.extensions.push(name);
            }
        }
        true
    }

    /// The same, with an error that names the current instruction if it cannot.
    pub(super) fn need(&mut self, program: &Program<'_>, feature: &Feature) -> Result<()> {
        if self.enable(feature) { Ok(()) } else { Err(self.refusal(program, feature)) }
    }

    #[cold]
    pub(super) fn refusal(&self, program: &Program<'_>, feature: &Feature) -> crate::Error {
        let es = self.version.es != (self.route(feature).lowest() == u32::MAX);
        let lowest = Version { number: if es { feature.es } else { feature.desktop }.lowest(), es };
        let (ours, theirs) = match (feature.vulkan_only, self.vulkan) {
            (true, false) => (" without Vulkan semantics", " with Vulkan semantics"),
            _ => ("", ""),
        };
        let error = program.unsupported(format_args!("{}{ours} cannot express {}", self.version, feature.what));
        if lowest.number == u32::MAX { error } else { error.needs(format_args!("{lowest}{theirs}")) }
    }
}
