// The common, integer, relational, math, matrix, geometric, and pack and unpack functions.
//
// As in Metal each is an overload for every type, and no template, so a call that mixes types is ambiguous.
// Where the specification leaves a float undefined, the result is a NaN.

namespace metal {

// V is a scalar or a vector, and its lanes are those of the operands.
#define LANEWISE(V, n, ...) { const int N = n; EACH_LANE(V, __VA_ARGS__) }
#define WIDTHS(m, ...) m(2, __VA_ARGS__) m(3, __VA_ARGS__) m(4, __VA_ARGS__)
#define VECTOR_1(n, R, T, f) inline R##n f(T##n x) LANEWISE(R##n, n, f(x[i]))
#define VECTOR_2(n, T, f) inline T##n f(T##n x, T##n y) LANEWISE(T##n, n, f(x[i], y[i]))
#define VECTOR_3(n, T, f) inline T##n f(T##n x, T##n y, T##n z) LANEWISE(T##n, n, f(x[i], y[i], z[i]))
#define OF_1(T, f, ...) inline T f(T x) { return T(__VA_ARGS__); } WIDTHS(VECTOR_1, T, T, f)
#define OF_2(T, f, ...) inline T f(T x, T y) { return T(__VA_ARGS__); } WIDTHS(VECTOR_2, T, f)
#define OF_3(T, f, ...) inline T f(T x, T y, T z) { return T(__VA_ARGS__); } WIDTHS(VECTOR_3, T, f)
#define TEST(T, f, ...) inline bool f(T x) { return __VA_ARGS__; } WIDTHS(VECTOR_1, bool, T, f)

#define SELECT(n, T) inline T##n select(T##n x, T##n y, bool##n c) LANEWISE(T##n, n, c[i] ? y[i] : x[i])
#define SELECTS(T) inline T select(T x, T y, bool c) { return c ? y : x; } WIDTHS(SELECT, T)
#define VOTE(n, _) \
    inline bool any(bool##n v) { for (int i = 0; i < n; i++) if (v[i]) return true; return false; } \
    inline bool all(bool##n v) { return !any(!v); }
inline bool any(bool v) { return v; }
inline bool all(bool v) { return v; }
WIDTHS(VOTE, _) SELECTS(bool)

template<typename T> ulong bits_of(T x) { return ulong(x) & ~0ul >> (64 - 8 * sizeof(T)); }
template<typename T> T saturated(__int128 x) {
    __int128 low = T(-1) < 0 ? -(__int128(1) << (8 * sizeof(T) - 1)) : 0, high = low + bits_of(T(-1));
    return T(x < low ? low : x > high ? high : x);
}
#define BIT_FIELDS(n, T) \
    inline T##n extract_bits(T##n x, uint at, uint bits) LANEWISE(T##n, n, extract_bits(x[i], at, bits)) \
    inline T##n insert_bits(T##n x, T##n y, uint at, uint bits) LANEWISE(T##n, n, insert_bits(x[i], y[i], at, bits))
#if SINCE(210, 210)
#define REVERSAL(T) OF_1(T, reverse_bits, __builtin_bitreverse64(x) >> (64 - 8 * sizeof(T)))
#else
#define REVERSAL(T)
#endif
#define INTEGER(T) \
    OF_1(T, abs, x < 0 ? 0 - ulong(x) : x) OF_2(T, min, y < x ? y : x) OF_2(T, max, x < y ? y : x) \
    OF_3(T, clamp, min(max(x, y), z)) OF_3(T, min3, min(min(x, y), z)) OF_3(T, max3, max(max(x, y), z)) \
    OF_3(T, median3, clamp(z, min(x, y), max(x, y))) OF_1(T, popcount, __builtin_popcountl(bits_of(x))) \
    OF_1(T, clz, x ? __builtin_clzl(bits_of(x)) - 64 + 8 * sizeof(T) : 8 * sizeof(T)) \
    OF_1(T, ctz, x ? __builtin_ctzl(x) : 8 * sizeof(T)) \
    REVERSAL(T) \
    OF_2(T, mulhi, (unsigned __int128)x * (unsigned __int128)y >> 8 * sizeof(T)) \
    OF_2(T, addsat, saturated<T>(__int128(x) + y)) OF_2(T, subsat, saturated<T>(__int128(x) - y)) \
    OF_2(T, hadd, (__int128(x) + y) >> 1) OF_2(T, rhadd, (__int128(x) + y + 1) >> 1) \
    inline T extract_bits(T x, uint at, uint bits) { \
        return bits ? T(T(ulong(x) << (8 * sizeof(T) - at - bits)) >> (8 * sizeof(T) - bits)) : T(0); \
    } \
    inline T insert_bits(T x, T y, uint at, uint bits) { \
        ulong mask = bits ? ~0ul >> (64 - bits) << at : 0; \
        return T((x & ~mask) | (ulong(y) << at & mask)); \
    } \
    WIDTHS(BIT_FIELDS, T) SELECTS(T)
INTEGER(char) INTEGER(uchar) INTEGER(short) INTEGER(ushort) INTEGER(int) INTEGER(uint) INTEGER(long) INTEGER(ulong)
#define DISTANCES(n, T, U) inline U##n absdiff(T##n x, T##n y) LANEWISE(U##n, n, absdiff(x[i], y[i]))
#define DISTANCE(T, U) inline U absdiff(T x, T y) { return U(x < y ? ulong(y) - x : ulong(x) - y); } WIDTHS(DISTANCES, T, U)
#define BOTH_DISTANCES(T) DISTANCE(T, u##T) DISTANCE(u##T, u##T)
BOTH_DISTANCES(char) BOTH_DISTANCES(short) BOTH_DISTANCES(int) BOTH_DISTANCES(long)

#define OF_C_1(T, name) OF_1(T, name, __builtin_##name##f(x))
#define OF_C_2(T, name) OF_2(T, name, __builtin_##name##f(x, y))
#define SPLITS(n, T) \
    inline T##n ldexp(T##n x, int##n e) LANEWISE(T##n, n, ldexp(x[i], e[i])) \
    inline T##n frexp(T##n x, thread int##n& e) { T##n r; for (int i = 0; i < n; i++) { int p; r[i] = frexp(x[i], p); e[i] = p; } return r; } \
    inline T##n modf(T##n x, thread T##n& whole) { T##n r; for (int i = 0; i < n; i++) { T p; r[i] = modf(x[i], p); whole[i] = p; } return r; }
#define GEOMETRY(n, T) \
    inline T dot(T##n x, T##n y) { T sum = x[0] * y[0]; for (int i = 1; i < n; i++) sum += x[i] * y[i]; return sum; } \
    inline T length(T##n x) { return sqrt(dot(x, x)); } \
    inline T distance(T##n x, T##n y) { return length(x - y); } \
    inline T##n normalize(T##n x) { return x * rsqrt(dot(x, x)); } \
    inline T##n faceforward(T##n normal, T##n incident, T##n other) { return dot(other, incident) < 0 ? T##n(normal) : -normal; } \
    inline T##n reflect(T##n incident, T##n normal) { T##n unit = normalize(normal); return incident - T(2) * dot(unit, incident) * unit; } \
    inline T##n refract(T##n incident, T##n normal, T eta) { \
        T cosine = dot(normal, incident), k = T(1) - eta * eta * (T(1) - cosine * cosine); \
        return k < 0 ? T##n(0) : eta * incident - (eta * cosine + sqrt(k)) * normal; \
    }
#define MATH(T) \
    OF_C_1(T, acos) OF_C_1(T, acosh) OF_C_1(T, asin) OF_C_1(T, asinh) OF_C_1(T, atan) OF_C_1(T, atanh) OF_C_1(T, ceil) \
    OF_C_1(T, cos) OF_C_1(T, cosh) OF_C_1(T, exp) OF_C_1(T, exp2) OF_C_1(T, fabs) OF_C_1(T, floor) OF_C_1(T, log) \
    OF_C_1(T, log2) OF_C_1(T, log10) OF_C_1(T, rint) OF_C_1(T, round) OF_C_1(T, sin) OF_C_1(T, sinh) OF_C_1(T, sqrt) \
    OF_C_1(T, tan) OF_C_1(T, tanh) OF_C_1(T, trunc) OF_C_2(T, atan2) OF_C_2(T, copysign) OF_C_2(T, fdim) OF_C_2(T, fmax) \
    OF_C_2(T, fmin) OF_C_2(T, fmod) OF_C_2(T, pow) OF_1(T, abs, fabs(x)) OF_1(T, rsqrt, 1.0f / __builtin_sqrtf(x)) \
    OF_2(T, powr, x < 0 ? NAN : __builtin_powf(x, y)) OF_2(T, min, fmin(x, y)) OF_2(T, max, fmax(x, y)) \
    OF_1(T, fract, fmin(T(x - floor(x)), T(sizeof(T) == 2 ? 0x1.ffcp-1f : 0x1.fffffep-1f))) \
    OF_3(T, fma, __builtin_fmaf(x, y, z)) OF_3(T, clamp, fmin(fmax(x, y), z)) OF_1(T, saturate, clamp(x, T(0), T(1))) \
    OF_3(T, min3, fmin(fmin(x, y), z)) OF_3(T, max3, fmax(fmax(x, y), z)) OF_3(T, median3, clamp(z, fmin(x, y), fmax(x, y))) \
    inline T ldexp(T x, int e) { return T(__builtin_ldexpf(x, e)); } \
    inline T frexp(T x, thread int& e) { int p = x == 0 ? 0 : __builtin_ilogbf(x) + 1; e = p; return ldexp(x, -p); } \
    inline T modf(T x, thread T& whole) { whole = trunc(x); return copysign(__builtin_isinf(float(x)) ? T(0) : T(x - whole), x); } \
    WIDTHS(SPLITS, T)
#define FLOATING(T) \
    MATH(T) WIDTHS(GEOMETRY, T) SELECTS(T) \
    OF_3(T, mix, z < 0 || z > 1 ? T(NAN) : T(x + (y - x) * z)) OF_2(T, step, y < x ? 0 : 1) OF_1(T, sign, x > 0 ? T(1) : x < 0 ? T(-1) : x == 0 ? x : T(0)) \
    OF_3(T, smoothstep, smooth(saturate(T((z - x) / (y - x))))) \
    TEST(T, isnan, x != x) TEST(T, isinf, __builtin_isinf(float(x))) TEST(T, isfinite, __builtin_isfinite(float(x))) \
    TEST(T, isnormal, isfinite(x) && fabs(x) >= (sizeof(T) == 2 ? 0x1p-14f : 0x1p-126f)) TEST(T, signbit, __builtin_signbitf(x)) \
    bool isunordered(T, T); bool2 isunordered(T##2, T##2); bool3 isunordered(T##3, T##3); bool4 isunordered(T##4, T##4); \
    inline T##3 cross(T##3 x, T##3 y) { return x.yzx * y.zxy - x.zxy * y.yzx; }
template<typename T> T smooth(T t) { return t * t * (T(3) - T(2) * t); }
FLOATING(float) FLOATING(half)

} // namespace metal

// What `fast` and `precise` hold.
namespace single_precision {
using metal::float2, metal::float3, metal::float4;
#define SAME_1(T, f) inline T f(T x) { return metal::f(x); }
#define SAME_2(T, f) inline T f(T x, T y) { return metal::f(x, y); }
#define SAME_3(T, f) inline T f(T x, T y, T z) { return metal::f(x, y, z); }
#define SAME(m, f) m(float, f) m(float2, f) m(float3, f) m(float4, f)
SAME(SAME_1, acos) SAME(SAME_1, acosh) SAME(SAME_1, asin) SAME(SAME_1, asinh) SAME(SAME_1, atan) SAME(SAME_1, atanh)
SAME(SAME_1, cos) SAME(SAME_1, cosh) SAME(SAME_1, exp) SAME(SAME_1, exp2) SAME(SAME_1, log) SAME(SAME_1, log2)
SAME(SAME_1, sin) SAME(SAME_1, sinh) SAME(SAME_1, sqrt) SAME(SAME_1, rsqrt) SAME(SAME_1, tan) SAME(SAME_1, tanh)
SAME(SAME_1, abs) SAME(SAME_1, fabs) SAME(SAME_1, saturate) SAME(SAME_2, atan2) SAME(SAME_2, fmax) SAME(SAME_2, fmin)
SAME(SAME_2, fmod) SAME(SAME_2, max) SAME(SAME_2, min) SAME(SAME_2, pow) SAME(SAME_2, powr) SAME(SAME_3, clamp)
SAME_1(float2, normalize) SAME_1(float3, normalize) SAME_1(float4, normalize)
} // namespace single_precision

namespace metal {

namespace fast = single_precision;
namespace precise = single_precision;

template<typename T, int C, int R> matrix<T, R, C> transpose(matrix<T, C, R> m) {
    matrix<T, R, C> t;
    for (int c = 0; c < C; c++) for (int r = 0; r < R; r++) t[r][c] = m[c][r];
    return t;
}
template<typename T> T determinant(matrix<T, 2, 2> m) { return m[0].x * m[1].y - m[1].x * m[0].y; }
template<typename T> T determinant(matrix<T, 3, 3> m) { return dot(m[0], cross(m[1], m[2])); }
template<typename T> T determinant(matrix<T, 4, 4> m) {
    auto minor = [&](int a, int b, int c) { return determinant(matrix<T, 3, 3>(m[a].yzw, m[b].yzw, m[c].yzw)); };
    return m[0].x * minor(1, 2, 3) - m[1].x * minor(0, 2, 3) + m[2].x * minor(0, 1, 3) - m[3].x * minor(0, 1, 2);
}

#define NORMALIZED(name, F, I, low, scale) \
    inline uint pack_float_to_##name(F x) { return as_type<uint>(I(rint(clamp(x, F(low), F(1)) * scale))); } \
    inline F unpack_##name##_to_float(uint x) { return max(F(as_type<I>(x)) / scale, F(low)); }
NORMALIZED(unorm4x8, float4, uchar4, 0, 255) NORMALIZED(snorm4x8, float4, char4, -1, 127)
NORMALIZED(unorm2x16, float2, ushort2, 0, 65535) NORMALIZED(snorm2x16, float2, short2, -1, 32767)

} // namespace metal
