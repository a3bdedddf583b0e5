//! The first version that has each feature, on macOS and on iOS, as 21 for 2.1.
//!
//! The numbers in comments are sections of the Metal Shading Language Specification 4.1.

use crate::gate::{Feature, core, feature};

const fn since(what: &'static str, macos: u32, ios: u32) -> Feature {
    feature(what, core(macos), core(ios))
}

/// What the lowest version has.
pub(super) const ALWAYS: Feature = since("this", 11, 11);

// What 1.1 lacks: 2.9, 2.10, 5.1.1.1, 5.2.3, 5.8 and 6.4.
pub(super) const FUNCTION_CONSTANTS: Feature = since("function constants", 12, 12);
pub(super) const TESSELLATION: Feature = since("tessellation", 12, 12);
pub(super) const GRID_REGION: Feature = since("the region of a kernel's grid", 12, 12);
pub(super) const READ_WRITE_TEXTURES: Feature = since("a texture that is both read and written", 12, 12);
pub(super) const DUAL_SOURCE_BLENDING: Feature = since("a second colour for blending", 12, 12);
pub(super) const BIT_FIELDS: Feature = since("bit fields", 12, 12);
pub(super) const BORDER_COLORS: Feature = since("a sampler with a border colour", 12, 23);

// Types: 2.1, 2.4, 2.8, 2.9, 2.12.1, 2.13 and 2.17.
pub(super) const LONGS: Feature = since("64-bit integers", 22, 22);
pub(super) const LONGS_IN_BUFFERS: Feature = since("64-bit integers in a buffer", 23, 23);
/// Only an argument buffer can hold a pointer.
pub(super) const POINTERS_IN_BUFFERS: Feature = since("pointers in a buffer", 20, 20);
pub(super) const BFLOAT: Feature = since("bfloat", 31, 31);
pub(super) const CUBE_ARRAYS: Feature = since("arrays of cube maps", 11, 20);
pub(super) const TEXTURE_BUFFERS: Feature = since("native texture buffers", 21, 21);
pub(super) const SIMD_MATRICES: Feature = since("cooperative matrices", 23, 23);
pub(super) const MULTISAMPLED_ARRAYS: Feature = since("multisampled array images", 20, 23);
pub(super) const MULTISAMPLED_DEPTH_ARRAYS: Feature = since("multisampled array images of depths", 20, 30);
pub(super) const TEXTURE_ARRAYS: Feature = since("arrays of textures", 20, 12);
pub(super) const WRITABLE_TEXTURE_ARRAYS: Feature = since("arrays of textures that are written", 20, 22);
pub(super) const SAMPLER_ARRAYS: Feature = since("arrays of samplers", 20, 20);
pub(super) const ARGUMENT_BUFFERS: Feature = since("argument buffers", 20, 20);
pub(super) const DESCRIPTOR_ARRAYS: Feature = since("an array of resources without a length", 20, 20);
/// From here on, every descriptor in an argument buffer has eight bytes.
pub(super) const MUTABLE_DESCRIPTORS: Feature = since("descriptors of several kinds at one id", 30, 30);
pub(super) const ACCELERATION_STRUCTURES: Feature = since("acceleration structures", 23, 23);
pub(super) const RAY_QUERIES: Feature = since("ray queries", 24, 24);

// Stages and their attributes: 5.1 and 5.2.
pub(super) const MESHES: Feature = since("object and mesh functions", 30, 30);
pub(super) const RASTER_ORDER_GROUPS: Feature = since("raster order groups", 20, 20);
pub(super) const INVARIANCE: Feature = since("an invariant position", 21, 21);
pub(super) const LAYER: Feature = since("the index of a layer", 11, 21);
pub(super) const FRAMEBUFFER_FETCH: Feature = since("a fetch from the framebuffer", 23, 11);
pub(super) const THREAD_LIMITS: Feature = since("a limit on a threadgroup's size", 21, 21);
pub(super) const VIEWPORT_INDEX: Feature = since("the index of a viewport", 20, 21);
pub(super) const POST_DEPTH_COVERAGE: Feature = since("the coverage after the depth test", 23, 20);
pub(super) const FRAGMENT_PRIMITIVE_ID: Feature = since("a fragment's primitive id", 22, 23);
pub(super) const BARYCENTRICS: Feature = since("barycentric coordinates", 22, 23);
pub(super) const STENCIL_OUTPUT: Feature = since("an output of the stencil reference", 21, 21);
// Section 5.11 still forbids these two outright, but Apple's compiler has taken them since these versions.
pub(super) const VERTEX_BUFFER_WRITES: Feature =
    since("a vertex function that has outputs and writes a buffer", 21, 21);
pub(super) const VERTEX_TEXTURE_WRITES: Feature =
    since("a vertex function that has outputs and writes a texture", 22, 22);

// SIMD groups: 6.10.
pub(super) const SIMD_GROUPS: Feature = since("SIMD groups", 20, 22);
pub(super) const FRAGMENT_SIMD_GROUPS: Feature = since("SIMD groups in a fragment function", 22, 22);
pub(super) const SIMD_BARRIER: Feature = since("a barrier for a SIMD group", 20, 12);
pub(super) const SIMD_VOTES: Feature = since("votes and ballots in a SIMD group", 21, 22);
pub(super) const SIMD_REDUCTIONS: Feature = since("reductions and scans in a SIMD group", 21, 23);
pub(super) const QUAD_SHUFFLES: Feature = since("shuffles in a quad", 21, 20);
pub(super) const QUAD_BALLOTS: Feature = since("ballots in a quad", 21, 22);
pub(super) const QUAD_VOTES: Feature = since("votes in a quad", 21, 23);
pub(super) const HELPER_THREADS: Feature = since("the test for a helper invocation", 21, 23);

// Memory: 4.8, 6.10.1, 6.13 and 6.16.
pub(super) const DEVICE_COHERENCE: Feature = since("coherence between threadgroups", 32, 32);
pub(super) const FENCES: Feature = since("a memory barrier that some threads of a group may skip", 32, 32);
pub(super) const TEXTURE_BARRIERS: Feature = since("a barrier for textures", 12, 20);
pub(super) const FLOAT_ATOMICS: Feature = since("atomics on floats", 30, 30);
pub(super) const TEXTURE_ATOMICS: Feature = since("atomics on an image that no buffer can back", 31, 31);
pub(super) const CUBE_ATOMICS: Feature = since("atomics on a cube image", 40, 40);

// Other functions: 6.4, 6.11, 6.12 and 6.13.
pub(super) const REVERSE_BITS: Feature = since("reverse_bits", 21, 21);
pub(super) const DEMOTION: Feature = since("a discard that leaves a helper invocation", 23, 23);
pub(super) const PULLED_INTERPOLATION: Feature = since("interpolation at a chosen place", 23, 23);
pub(super) const COMPARISON_LEVELS: Feature =
    since("a comparison with a bias, with gradients or at another level than 0", 23, 11);
pub(super) const MIN_LOD: Feature = since("a lowest level of detail", 22, 22);
pub(super) const LOD_QUERIES: Feature = since("a query of the level of detail", 22, 23);
pub(super) const LOGGING: Feature = since("a message to the log", 32, 32);
pub(super) const MATH_PRAGMAS: Feature = since("pragmas for floats", 32, 32);
