//! Functions that Metal lacks, as source text.

use spirv_kit_grammar::Decoration;

use super::features;
use super::metal::Metal;
use crate::ErrorKind;
use crate::error::Result;
use crate::tree::Program;

/// Each name, and the text that defines it.
const HELPERS: &[(&str, &str)] = &[
    (
        "spvExactAdd",
        "template<typename T>
[[clang::optnone]] T spvExactAdd(T a, T b)
{
    return a + b;
}
",
    ),
    (
        "spvExactSub",
        "template<typename T>
[[clang::optnone]] T spvExactSub(T a, T b)
{
    return a - b;
}
",
    ),
    (
        "spvExactMul",
        "template<typename A, typename B>
[[clang::optnone]] auto spvExactMul(A a, B b) -> decltype(a * b)
{
    return a * b;
}
",
    ),
    (
        "spvRoundToHalf",
        "template<typename Half, typename Float>
[[clang::optnone]] Half spvRoundToHalf(Float value)
{
    return Half(value);
}
",
    ),
    (
        "spvImageFence",
        "// A copy of the handle, since fence() takes no constant texture.
template<typename Texture>
static inline void spvImageFence(Texture image)
{
    image.fence();
}
",
    ),
    (
        "spvCompareExchange",
        "// Metal's exchange is weak: it may fail although the values are equal.
template<typename Pointer, typename T>
static inline T spvCompareExchange(Pointer object, T value, T comparator)
{
    T seen = comparator;
    while (!atomic_compare_exchange_weak_explicit(object, &seen, value, memory_order_relaxed, memory_order_relaxed) &&
           seen == comparator)
    {
    }
    return seen;
}
",
    ),
    (
        "spvTexelCompareExchange",
        "template<typename Texture, typename T, typename... Place>
static inline T spvTexelCompareExchange(Texture image, T value, T comparator, Place... place)
{
    vec<T, 4> seen(comparator);
    while (!image.atomic_compare_exchange_weak(place..., &seen, vec<T, 4>(value)) && seen.x == comparator)
    {
    }
    return seen.x;
}
",
    ),
    (
        "spvDescriptor",
        "// An element of an array of resources without a length.
template<typename T>
struct spvDescriptor
{
    T value;
};
",
    ),
    (
        "spvBufferDescriptor",
        "// An element of an array of storage buffers without a length, with its size in bytes.
template<typename T>
struct spvBufferDescriptor
{
    T value;
    int length;
    int padding;
};
",
    ),
    (
        "spvBufferSize",
        "template<typename Descriptors>
static inline uint spvBufferSize(Descriptors descriptors, uint index)
{
    return uint(descriptors[index].length);
}
",
    ),
    (
        "spvCubeFace",
        "// The number of the face of a cube map that a direction points to.
static inline uint spvCubeFace(float3 direction)
{
    float3 size = abs(direction);
    if (size.z >= max(size.x, size.y)) return 4u + uint(direction.z < 0.0);
    if (size.y >= size.x) return 2u + uint(direction.y < 0.0);
    return uint(direction.x < 0.0);
}

// A vector in the axes of a face: across it, down it, and away from the centre.
static inline float3 spvOnFace(uint face, float3 v)
{
    float side = 1.0 - 2.0 * float(face & 1u);
    if (face >= 4u) return float3(side * v.x, -v.y, side * v.z);
    if (face >= 2u) return float3(v.x, side * v.z, side * v.y);
    return float3(-side * v.z, -v.y, side * v.x);
}

static inline float2 spvFaceCoord(float3 direction)
{
    float3 own = spvOnFace(spvCubeFace(direction), direction);
    return 0.5 * own.xy / own.z + 0.5;
}

static inline float2 spvFaceGradient(float3 direction, float3 gradient)
{
    uint face = spvCubeFace(direction);
    float3 own = spvOnFace(face, direction);
    float3 change = spvOnFace(face, gradient);
    return 0.5 * (change.xy - own.xy * (change.z / own.z)) / own.z;
}
",
    ),
    (
        "spvCubeGradients",
        "// Apple's GPUs want gradients that are already projected onto the face, and read two of their three components.
static inline gradientcube spvCubeGradients(float3 direction, float3 dx, float3 dy)
{
    float3 size = abs(direction);
    uint major = 2u - uint(size.y >= size.z);
    if (size.x >= max(size.y, size.z)) major = 0u;
    uint first = uint(major == 0u);
    uint second = 2u - uint(major == 2u);
    float2 slope = float2(direction[first], direction[second]) / direction[major];
    float2 across = float2(dx[first], dx[second]) - slope * dx[major];
    float2 down = float2(dy[first], dy[second]) - slope * dy[major];
    if (major == 0u) return gradientcube(across.xxy, down.xxy);
    return gradientcube(across.xyx, down.xyx);
}
",
    ),
    (
        "spvLoadMatrix",
        "template<typename Matrix, typename Pointer>
static inline Matrix spvLoadMatrix(Pointer first, uint stride, bool by_columns)
{
    Matrix result;
    simdgroup_load(result, first, stride, ulong2(0), by_columns);
    return result;
}
",
    ),
    (
        "spvMultiplyAdd",
        "template<typename Matrix>
static inline Matrix spvMultiplyAdd(Matrix a, Matrix b, Matrix c)
{
    Matrix result;
    simdgroup_multiply_accumulate(result, a, b, c);
    return result;
}
",
    ),
    (
        "spvQuadBallot",
        "static inline uint4 spvQuadBallot(bool value)
{
    return uint4(uint(quad_vote::vote_t(quad_ballot(value))) & 15u, 0u, 0u, 0u);
}
",
    ),
    (
        "spvSwizzleSource",
        "// Where a component comes from: 1 is zero, 2 is one, and 3 to 6 are red to alpha.
static inline uint spvSwizzleSource(uint swizzle, uint component)
{
    uint source = (swizzle >> (8u * component)) & 0xFFu;
    return source == 0u ? component + 3u : source;
}
",
    ),
    (
        "spvTextureSwizzle",
        "template<typename T>
static inline vec<T, 4> spvTextureSwizzle(vec<T, 4> texel, uint swizzle)
{
    vec<T, 4> result;
    for (uint component = 0u; component < 4u; component++)
    {
        uint source = spvSwizzleSource(swizzle, component);
        result[component] = source < 3u ? T(source - 1u) : texel[(source - 3u) & 3u];
    }
    return result;
}
",
    ),
    (
        "spvBallot",
        "static inline uint4 spvBallot(bool value)
{
    return uint4(as_type<uint2>(simd_vote::vote_t(simd_ballot(value))), 0u, 0u);
}
",
    ),
    (
        "spvLanesBelow",
        "static inline uint4 spvLanesBelow(uint lane)
{
    uint low = lane < 32u ? (1u << lane) - 1u : ~0u;
    uint high = lane <= 32u ? 0u : lane < 64u ? (1u << (lane - 32u)) - 1u : ~0u;
    return uint4(low, high, 0u, 0u);
}
",
    ),
    (
        "spvHasLane",
        "static inline bool spvHasLane(uint4 ballot, uint lane)
{
    return ((ballot[lane / 32u] >> (lane % 32u)) & 1u) != 0u;
}
",
    ),
    (
        "spvCountLanes",
        "static inline uint spvCountLanes(uint4 ballot)
{
    return popcount(ballot.x) + popcount(ballot.y);
}
",
    ),
    (
        "spvFirstLane",
        "static inline uint spvFirstLane(uint4 ballot)
{
    return ballot.x != 0u ? ctz(ballot.x) : 32u + ctz(ballot.y);
}
",
    ),
    (
        "spvLastLane",
        "static inline uint spvLastLane(uint4 ballot)
{
    return ballot.y != 0u ? 63u - clz(ballot.y) : 31u - clz(ballot.x);
}
",
    ),
    (
        "spvIntersectionParams",
        "static inline raytracing::intersection_params spvIntersectionParams(uint flags)
{
    using namespace raytracing;
    intersection_params params;
    if (flags & 0x3u) params.force_opacity(flags & 0x1u ? forced_opacity::opaque : forced_opacity::non_opaque);
    if (flags & 0x4u) params.accept_any_intersection(true);
    if (flags & 0x30u) params.set_triangle_cull_mode(flags & 0x10u ? triangle_cull_mode::back : triangle_cull_mode::front);
    if (flags & 0xC0u) params.set_opacity_cull_mode(flags & 0x40u ? opacity_cull_mode::opaque : opacity_cull_mode::non_opaque);
    if (flags & 0x300u) params.set_geometry_cull_mode(flags & 0x100u ? geometry_cull_mode::triangle : geometry_cull_mode::bounding_box);
    return params;
}
",
    ),
];

/// Has `name` defined in the output, if it is one of ours.
pub(super) fn define(program: &mut Program<'_>, name: &str) {
    if !name.starts_with("spv") {
        return;
    }
    if name == "spvTextureSwizzle" {
        define(program, "spvSwizzleSource");
    }
    if let Some(&(_, source)) =
        HELPERS.iter().find(|helper| helper.0 == name).filter(|found| !program.helpers.contains(found.1))
    {
        program.texts.reserve(name);
        program.helpers.insert(source.into());
    }
}

/// Defines `spvRowLength`, which gives the count of texels from one row to the next in a texture that a buffer backs.
pub(super) fn define_row_length(program: &mut Program<'_>, metal: &Metal<'_>) -> Result<()> {
    let id = metal.options.r32ui_alignment_constant_id;
    let mut alignment = format!("{}u", metal.options.r32ui_linear_texture_alignment);
    let mut source = String::from("// The alignment in bytes of the rows of a texture that a buffer backs.\n");
    if metal.has(&features::FUNCTION_CONSTANTS) {
        if program.globals.iter().any(|&var| program[var].decorations.get(Decoration::SpecId) == Some(id)) {
            let message = format_args!("function constant {id} is both the shader's own and the alignment of textures");
            return Err(program.error(ErrorKind::Options, message));
        }
        let name = "spvLinearTextureAlignmentOverride";
        source += &format!("constant uint {name} [[function_constant({id})]];\n");
        alignment = format!("is_function_constant_defined({name}) ? {name} : {alignment}");
    }
    source += &format!(
        "constant uint spvLinearTextureAlignment = {alignment};

static inline uint spvRowLength(uint width)
{{
    uint unit = spvLinearTextureAlignment / 4u;
    return (width + unit - 1u) / unit * unit;
}}
"
    );
    program.helpers.insert(source);
    Ok(())
}
