// Textures and samplers. They are declared and no more, but for a texel buffer and a 2D texture that stands for one.

#ifndef __OPENCL_CPP_VERSION__
extern "C" uint host_texture_width;
#endif

namespace metal {

enum class access { sample, read, write, read_write };
enum class component { x, y, z, w };
enum class coord { normalized, pixel };
enum class min_filter { nearest, linear };
enum class mag_filter { nearest, linear };
enum class mip_filter { none, nearest, linear };
enum class compare_func { never, less, less_equal, greater, greater_equal, equal, not_equal, always };
#if SINCE(120, 230)
#define ADDRESS(name) enum class name { clamp_to_zero, clamp_to_edge, repeat, mirrored_repeat, clamp_to_border };
enum class border_color { transparent_black, opaque_black, opaque_white };
#else
#define ADDRESS(name) enum class name { clamp_to_zero, clamp_to_edge, repeat, mirrored_repeat };
#endif
ADDRESS(s_address) ADDRESS(t_address) ADDRESS(r_address)
struct max_anisotropy { constexpr explicit max_anisotropy(int) {} };
struct lod_clamp { constexpr lod_clamp(float, float) {} };
template<typename T> constexpr bool is_sampler_state = __is_enum(T) || __is_same(T, max_anisotropy) || __is_same(T, lod_clamp);
struct sampler {
    long handle;
    template<typename... State, WHERE((is_sampler_state<State> && ...))> constexpr explicit sampler(State...) : handle(0) {}
};
struct bias { explicit bias(float); };
struct level { float lod; constexpr explicit level(float lod) : lod(lod) {} };
struct min_lod_clamp { FROM(220, 220) explicit min_lod_clamp(float); };
struct gradient2d { gradient2d(float2, float2); };
struct gradient3d { gradient3d(float3, float3); };
struct gradientcube { gradientcube(float3, float3); };

#define ITEMS(...) __VA_ARGS__
#define ONLY(...) template<access B = A, WHERE(__VA_ARGS__)>
#define SAMPLED ONLY(B == access::sample)
#define READ ONLY(B != access::write)
#define WRITTEN ONLY(B == access::write || B == access::read_write)
#if SINCE(320, 320)
enum memory_coherence { memory_coherence_threadgroup, memory_coherence_device };
#define COHERENCE , memory_coherence = memory_coherence_threadgroup
#else
#define COHERENCE
#endif
#define TEXTURE(name, usual, ...) \
    template<typename T, access A = access::usual COHERENCE> struct name { \
        static_assert(__is_arithmetic(T) && !__is_same(T, bool) && (sizeof(T) == 2 || sizeof(T) == 4), "a texel's type"); \
        typedef vec<T, 4> T4; \
        long handle; \
        __VA_ARGS__ \
    };
// `place` and `offset` are lists of parameters in parentheses.
#define SAMPLES(R, name, place, gradient, offset, from) \
    SAMPLED R name(sampler, ITEMS place ITEMS offset) const; \
    SAMPLED from R name(sampler, ITEMS place, bias ITEMS offset) const; \
    SAMPLED from R name(sampler, ITEMS place, gradient ITEMS offset) const; \
    SAMPLED R name(sampler, ITEMS place, min_lod_clamp ITEMS offset) const; \
    SAMPLED from R name(sampler, ITEMS place, bias, min_lod_clamp ITEMS offset) const; \
    SAMPLED from R name(sampler, ITEMS place, gradient, min_lod_clamp ITEMS offset) const;
#define AT_LEVEL(R, place, offset) SAMPLED R sample(sampler, ITEMS place, level ITEMS offset) const;
#if SINCE(230, 120)
#define COMPARABLE(at)
#else
#define COMPARABLE(at) __attribute__((enable_if(at.lod == 0, "the level must be a constant zero")))
#endif
#define LODS(P) \
    SAMPLED FROM(220, 230) float calculate_clamped_lod(sampler, P) const; \
    SAMPLED FROM(220, 230) float calculate_unclamped_lod(sampler, P) const;
#define FENCE ONLY(B == access::read_write) void fence() {}
#define TEXELS(...) \
    READ T4 read(__VA_ARGS__, uint lod = 0) const; WRITTEN void write(T4, __VA_ARGS__, uint lod = 0) const; FENCE
#define ATOMIC(from) template<access B = A, WHERE(B == access::read_write && __is_integral(T) && sizeof(T) == 4)> from
#define MODIFIES(from, name, ...) ATOMIC(from) T4 atomic_##name(__VA_ARGS__, T4) const;
#define TEXEL_ATOMICS(from, ...) \
    ATOMIC(from) T4 atomic_load(__VA_ARGS__) const; ATOMIC(from) void atomic_store(T4, __VA_ARGS__) const; \
    ATOMIC(from) bool atomic_compare_exchange_weak(__VA_ARGS__, thread T4*, T4) const; \
    MODIFIES(from, exchange, __VA_ARGS__) MODIFIES(from, fetch_add, __VA_ARGS__) MODIFIES(from, fetch_sub, __VA_ARGS__) \
    MODIFIES(from, fetch_and, __VA_ARGS__) MODIFIES(from, fetch_or, __VA_ARGS__) MODIFIES(from, fetch_xor, __VA_ARGS__) \
    MODIFIES(from, fetch_min, __VA_ARGS__) MODIFIES(from, fetch_max, __VA_ARGS__)
#define ATOMIC_TEXELS(...) TEXELS(__VA_ARGS__) TEXEL_ATOMICS(FROM(310, 310), __VA_ARGS__)
#define CUBE_TEXELS(...) TEXELS(__VA_ARGS__) TEXEL_ATOMICS(FROM(400, 400), __VA_ARGS__)
#ifdef __OPENCL_CPP_VERSION__
#define PLANE_TEXELS PLANE ATOMIC_TEXELS(uint2)
#define BUFFER_TEXELS \
    uint get_width() const; READ T4 read(uint) const; WRITTEN void write(T4, uint) const; FENCE TEXEL_ATOMICS(FROM(310, 310), uint)
#else
// The handle is the address of one of the host's buffers, in which each texel is one 32-bit component.
#define PLANE_TEXELS \
    uint get_width() const { return host_texture_width; } \
    uint get_height() const { return 16384 / host_texture_width; } \
    T& texel(uint2 at) const { return at.x < get_width() ? ((T*)handle)[at.y * get_width() + at.x] : (__builtin_trap(), *(T*)handle); } \
    READ T4 read(uint2 at) const { return T4(texel(at), 0, 0, 1); } \
    WRITTEN void write(T4 value, uint2 at) const { texel(at) = value.x; } \
    FENCE
#define BUFFER_TEXELS \
    uint get_width() const { return 16384; } \
    READ T4 read(uint at) const { return T4(((T*)handle)[at], 0, 0, 1); } \
    WRITTEN void write(T4 value, uint at) const { ((T*)handle)[at] = value.x; } \
    FENCE
#endif
#define COLOURS(place, gradient, offset) \
    SAMPLES(T4, sample, place, gradient, offset,) AT_LEVEL(T4, place, offset) \
    SAMPLED T4 gather(sampler, ITEMS place ITEMS offset, component = component::x) const;
#define DEPTHS(place, gradient, offset, ...) \
    static_assert(__is_same(T, float), "a depth is a float"); \
    static_assert(A == access::sample || A == access::read, "a depth texture is not written"); \
    SAMPLES(T, sample, place, gradient, offset,) AT_LEVEL(T, place, offset) \
    SAMPLES(T, sample_compare, (ITEMS place, float), gradient, offset, FROM(230, 120)) \
    SAMPLED T sample_compare(sampler, ITEMS place, float, level at ITEMS offset) const COMPARABLE(at); \
    SAMPLED T4 gather(sampler, ITEMS place ITEMS offset) const; \
    SAMPLED T4 gather_compare(sampler, ITEMS place, float ITEMS offset) const; \
    READ T read(__VA_ARGS__, uint lod = 0) const;
#define LINE uint get_width(uint lod = 0) const; uint get_num_mip_levels() const;
#define PLANE LINE uint get_height(uint lod = 0) const;
#define LAYERS uint get_array_size() const;
#define MULTISAMPLED \
    static_assert(A == access::read, "a multisampled texture is only read"); \
    uint get_width() const; uint get_height() const; uint get_num_samples() const;
#define OFFSET (, int2 = int2(0))

TEXTURE(texture1d, sample, LINE ATOMIC_TEXELS(uint) SAMPLED T4 sample(sampler, float) const;)
TEXTURE(texture1d_array, sample, LINE LAYERS ATOMIC_TEXELS(uint, uint) SAMPLED T4 sample(sampler, float, uint) const;)
TEXTURE(texture2d, sample, PLANE_TEXELS LODS(float2) COLOURS((float2), gradient2d, OFFSET))
TEXTURE(texture2d_array, sample, PLANE LAYERS ATOMIC_TEXELS(uint2, uint) LODS(float2) COLOURS((float2, uint), gradient2d, OFFSET))
TEXTURE(texture3d, sample, PLANE uint get_depth(uint lod = 0) const; ATOMIC_TEXELS(uint3) LODS(float3)
        SAMPLES(T4, sample, (float3), gradient3d, (, int3 = int3(0)),) AT_LEVEL(T4, (float3), (, int3 = int3(0))))
TEXTURE(texturecube, sample, PLANE CUBE_TEXELS(uint2, uint) LODS(float3) COLOURS((float3), gradientcube, ()))
TEXTURE(texturecube_array, sample, PLANE LAYERS CUBE_TEXELS(uint2, uint, uint) LODS(float3) COLOURS((float3, uint), gradientcube, ()))
#if SINCE(210, 210)
TEXTURE(texture_buffer, read, static_assert(A != access::sample, "a texture buffer is not sampled"); BUFFER_TEXELS)
#endif
TEXTURE(texture2d_ms, read, MULTISAMPLED READ T4 read(uint2, uint) const;)
#if SINCE(200, 230)
TEXTURE(texture2d_ms_array, read, MULTISAMPLED LAYERS READ T4 read(uint2, uint, uint) const;)
#endif
TEXTURE(depth2d, sample, PLANE LODS(float2) DEPTHS((float2), gradient2d, OFFSET, uint2))
TEXTURE(depth2d_array, sample, PLANE LAYERS LODS(float2) DEPTHS((float2, uint), gradient2d, OFFSET, uint2, uint))
TEXTURE(depthcube, sample, PLANE LODS(float3) DEPTHS((float3), gradientcube, (), uint2, uint))
TEXTURE(depthcube_array, sample, PLANE LAYERS LODS(float3) DEPTHS((float3, uint), gradientcube, (), uint2, uint, uint))
TEXTURE(depth2d_ms, read, MULTISAMPLED READ T read(uint2, uint) const;)
#if SINCE(200, 300)
TEXTURE(depth2d_ms_array, read, MULTISAMPLED LAYERS READ T read(uint2, uint, uint) const;)
#endif

} // namespace metal
