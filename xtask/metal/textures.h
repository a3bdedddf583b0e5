// Textures and samplers. They are declared and no more: nothing that uses one is run.

namespace metal {

enum class access { sample, read, write, read_write };
enum class component { x, y, z, w };
struct sampler { int handle; };
struct bias { explicit bias(float); };
struct level { explicit level(float); };
struct min_lod_clamp { explicit min_lod_clamp(float); };
struct gradient2d { gradient2d(float2, float2); };
struct gradient3d { gradient3d(float3, float3); };
struct gradientcube { gradientcube(float3, float3); };

#define ITEMS(...) __VA_ARGS__
#define ONLY(...) template<access B = A, WHERE(__VA_ARGS__)>
#define SAMPLED ONLY(B == access::sample)
#define READ ONLY(B != access::write)
#define WRITTEN ONLY(B == access::write || B == access::read_write)
#define TEXTURE(name, usual, ...) \
    template<typename T, access A = access::usual> struct name { \
        static_assert(__is_arithmetic(T) && !__is_same(T, bool) && (sizeof(T) == 2 || sizeof(T) == 4), "a texel's type"); \
        typedef vec<T, 4> T4; \
        int handle; \
        __VA_ARGS__ \
    };
// `place` and `offset` are lists of parameters in parentheses.
#define SAMPLES(R, name, place, gradient, offset) \
    SAMPLED R name(sampler, ITEMS place ITEMS offset) const; \
    SAMPLED R name(sampler, ITEMS place, bias ITEMS offset) const; \
    SAMPLED R name(sampler, ITEMS place, level ITEMS offset) const; \
    SAMPLED R name(sampler, ITEMS place, gradient ITEMS offset) const; \
    SAMPLED R name(sampler, ITEMS place, min_lod_clamp ITEMS offset) const; \
    SAMPLED R name(sampler, ITEMS place, bias, min_lod_clamp ITEMS offset) const; \
    SAMPLED R name(sampler, ITEMS place, gradient, min_lod_clamp ITEMS offset) const;
#define LODS(P) SAMPLED float calculate_clamped_lod(sampler, P) const; SAMPLED float calculate_unclamped_lod(sampler, P) const;
#define TEXELS(...) \
    READ T4 read(__VA_ARGS__, uint lod = 0) const; WRITTEN void write(T4, __VA_ARGS__, uint lod = 0) const; \
    ONLY(B == access::read_write) void fence();
#define COLOURS(place, gradient, offset) \
    SAMPLES(T4, sample, place, gradient, offset) SAMPLED T4 gather(sampler, ITEMS place ITEMS offset, component = component::x) const;
#define DEPTHS(place, gradient, offset, ...) \
    static_assert(__is_same(T, float), "a depth is a float"); \
    SAMPLES(T, sample, place, gradient, offset) SAMPLES(T, sample_compare, (ITEMS place, float), gradient, offset) \
    SAMPLED T4 gather(sampler, ITEMS place ITEMS offset) const; \
    SAMPLED T4 gather_compare(sampler, ITEMS place, float ITEMS offset) const; \
    READ T read(__VA_ARGS__, uint lod = 0) const;
#define LINE uint get_width(uint lod = 0) const; uint get_num_mip_levels() const;
#define PLANE LINE uint get_height(uint lod = 0) const;
#define LAYERS uint get_array_size() const;
#define MULTISAMPLED uint get_width() const; uint get_height() const; uint get_num_samples() const;
#define OFFSET (, int2 = int2(0))

TEXTURE(texture1d, sample, LINE TEXELS(uint) SAMPLED T4 sample(sampler, float) const;)
TEXTURE(texture1d_array, sample, LINE LAYERS TEXELS(uint, uint) SAMPLED T4 sample(sampler, float, uint) const;)
TEXTURE(texture2d, sample, PLANE TEXELS(uint2) LODS(float2) COLOURS((float2), gradient2d, OFFSET))
TEXTURE(texture2d_array, sample, PLANE LAYERS TEXELS(uint2, uint) LODS(float2) COLOURS((float2, uint), gradient2d, OFFSET))
TEXTURE(texture3d, sample, PLANE uint get_depth(uint lod = 0) const; TEXELS(uint3) LODS(float3)
        SAMPLES(T4, sample, (float3), gradient3d, (, int3 = int3(0))))
TEXTURE(texturecube, sample, PLANE TEXELS(uint2, uint) LODS(float3) COLOURS((float3), gradientcube, ()))
TEXTURE(texturecube_array, sample, PLANE LAYERS TEXELS(uint2, uint, uint) LODS(float3) COLOURS((float3, uint), gradientcube, ()))
TEXTURE(texture2d_ms, read, MULTISAMPLED READ T4 read(uint2, uint) const;)
TEXTURE(texture2d_ms_array, read, MULTISAMPLED LAYERS READ T4 read(uint2, uint, uint) const;)
TEXTURE(depth2d, sample, PLANE LODS(float2) DEPTHS((float2), gradient2d, OFFSET, uint2))
TEXTURE(depth2d_array, sample, PLANE LAYERS LODS(float2) DEPTHS((float2, uint), gradient2d, OFFSET, uint2, uint))
TEXTURE(depthcube, sample, PLANE LODS(float3) DEPTHS((float3), gradientcube, (), uint2, uint))
TEXTURE(depthcube_array, sample, PLANE LAYERS LODS(float3) DEPTHS((float3, uint), gradientcube, (), uint2, uint, uint))
TEXTURE(depth2d_ms, read, MULTISAMPLED READ T read(uint2, uint) const;)
TEXTURE(depth2d_ms_array, read, MULTISAMPLED LAYERS READ T read(uint2, uint, uint) const;)

} // namespace metal
