//! Functions that Metal lacks, as source text.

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
        "spvTexelBufferCoord",
        "// A texel buffer is a 2D texture that is 4096 wide.
static inline uint2 spvTexelBufferCoord(uint index)
{
    return uint2(index % 4096u, index / 4096u);
}
",
    ),
    (
        "spvRowLength",
        "// The alignment in bytes of the rows of a texture that a buffer backs.
constant uint spvLinearTextureAlignmentOverride [[function_constant(65535)]];
constant uint spvLinearTextureAlignment = is_function_constant_defined(spvLinearTextureAlignmentOverride) ? spvLinearTextureAlignmentOverride : 4u;

static inline uint spvRowLength(uint width)
{
    uint unit = spvLinearTextureAlignment / 4u;
    return (width + unit - 1u) / unit * unit;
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
