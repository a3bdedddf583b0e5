// Barriers, atomics, and the functions of SIMD groups and quads.

// The host's: lets the other threads of the group run; ends a kernel that the mock cannot run.
extern "C" void host_barrier();
extern "C" [[noreturn]] void host_gives_up();

namespace metal {

enum class mem_flags {
    mem_none = 0,
    mem_device = 1,
    mem_threadgroup = 2,
#if SINCE(120, 200)
    mem_texture = 4,
#endif
#if SINCE(300, 300)
    mem_object_data = 8,
#endif
};
inline mem_flags operator|(mem_flags a, mem_flags b) { return mem_flags(int(a) | int(b)); }
inline void threadgroup_barrier(mem_flags) { host_barrier(); }
FROM(200, 120) inline void simdgroup_barrier(mem_flags) { host_gives_up(); }

// Only a fence takes another order than the relaxed one, so that has a type of its own here.
enum memory_order { memory_order_relaxed };
#if SINCE(320, 320)
enum fence_order { memory_order_seq_cst };
enum thread_scope { thread_scope_thread, thread_scope_simdgroup, thread_scope_threadgroup, thread_scope_device };
inline void atomic_thread_fence(mem_flags, fence_order, thread_scope = thread_scope_device) {}
#endif

template<typename T> class atomic {
public:
    // For the functions below. Threads take turns, so nothing else is needed.
    T mock_value;
};
typedef atomic<int> atomic_int;
typedef atomic<uint> atomic_uint;
#if SINCE(300, 300)
typedef atomic<float> atomic_float;
#endif
// Atomic arithmetic wraps.
template<typename T> using Wrapping = typename conditional<__is_same(T, int), uint, T>::type;

#define FETCH(space, T, name, ...) \
    inline T atomic_##name##_explicit(volatile space atomic<T>* object, T y, memory_order) { \
        T x = object->mock_value; \
        object->mock_value = __VA_ARGS__; \
        return x; \
    }
#define ATOMICS(space, T) \
    inline T atomic_load_explicit(const volatile space atomic<T>* object, memory_order) { return object->mock_value; } \
    inline void atomic_store_explicit(volatile space atomic<T>* object, T x, memory_order) { object->mock_value = x; } \
    inline bool atomic_compare_exchange_weak_explicit( \
        volatile space atomic<T>* object, thread T* expected, T desired, memory_order, memory_order) { \
        T x = object->mock_value; \
        if (x == *expected) { object->mock_value = desired; return true; } \
        *expected = x; \
        return false; \
    } \
    FETCH(space, T, exchange, y) FETCH(space, T, fetch_add, T(Wrapping<T>(x) + y)) FETCH(space, T, fetch_sub, T(Wrapping<T>(x) - y))
#define INTEGER_ATOMICS(space, T) \
    ATOMICS(space, T) FETCH(space, T, fetch_and, x & y) FETCH(space, T, fetch_or, x | y) FETCH(space, T, fetch_xor, x ^ y) \
    FETCH(space, T, fetch_min, min(x, y)) FETCH(space, T, fetch_max, max(x, y))
INTEGER_ATOMICS(device, int) INTEGER_ATOMICS(device, uint) ATOMICS(device, float)
#ifdef __OPENCL_CPP_VERSION__
INTEGER_ATOMICS(threadgroup, int) INTEGER_ATOMICS(threadgroup, uint)
#endif

// These take scalars and vectors of numbers, but neither Booleans nor 64 bits.
template<typename T> constexpr bool is_shuffled = __is_arithmetic(T) && !__is_same(T, bool) && sizeof(T) < 8;
template<typename T, int N> constexpr bool is_shuffled<vec<T, N>> = is_shuffled<T>;
template<typename T> constexpr bool has_bits = __is_integral(T);
template<typename T, int N> constexpr bool has_bits<vec<T, N>> = has_bits<T>;
#define ACROSS(from, name, ...) template<typename T, WHERE(is_shuffled<T>)> from T name(T, ##__VA_ARGS__) { host_gives_up(); }
#define BITWISE(name) template<typename T, WHERE(is_shuffled<T> && has_bits<T>)> FROM(210, 230) T name(T) { host_gives_up(); }
#define GROUP(group, Votes, shuffles, votes) \
    class group##_vote { \
    public: \
        typedef Votes vote_t; \
        explicit operator vote_t() const { host_gives_up(); } \
    }; \
    FROM(210, 220) inline group##_vote group##_ballot(bool) { host_gives_up(); } \
    votes inline group##_vote group##_active_threads_mask() { host_gives_up(); } \
    votes inline bool group##_all(bool) { host_gives_up(); } \
    votes inline bool group##_any(bool) { host_gives_up(); } \
    votes inline bool group##_is_first() { host_gives_up(); } \
    FROM(210, 230) bool group##_is_helper_thread(); \
    ACROSS(shuffles, group##_broadcast, ushort) ACROSS(shuffles, group##_shuffle, ushort) \
    ACROSS(shuffles, group##_shuffle_xor, ushort) ACROSS(shuffles, group##_shuffle_up, ushort) \
    ACROSS(shuffles, group##_shuffle_down, ushort) ACROSS(FROM(210, 220), group##_broadcast_first) \
    ACROSS(FROM(210, 220), group##_shuffle_rotate_up, ushort) ACROSS(FROM(210, 220), group##_shuffle_rotate_down, ushort) \
    BITWISE(group##_and) BITWISE(group##_or) BITWISE(group##_xor) \
    REDUCTION(group##_sum) REDUCTION(group##_product) REDUCTION(group##_min) REDUCTION(group##_max) \
    REDUCTION(group##_prefix_inclusive_sum) REDUCTION(group##_prefix_exclusive_sum) \
    REDUCTION(group##_prefix_inclusive_product) REDUCTION(group##_prefix_exclusive_product)
#define REDUCTION(name) ACROSS(FROM(210, 230), name)
GROUP(simd, ulong, FROM(200, 220), FROM(210, 220))
GROUP(quad, ushort, FROM(210, 200), FROM(210, 230))

#if SINCE(230, 230)
template<typename T, int Columns, int Rows> struct simdgroup_matrix { T mock_elements[2]; };
typedef simdgroup_matrix<half, 8, 8> simdgroup_half8x8;
typedef simdgroup_matrix<float, 8, 8> simdgroup_float8x8;
template<typename T, int C, int R> simdgroup_matrix<T, C, R> make_filled_simdgroup_matrix(T) { host_gives_up(); }
#define TRANSFERS(space, T) \
    inline void simdgroup_load(thread simdgroup_##T##8x8&, const space T*, ulong = 8, ulong2 = 0, bool = false) { host_gives_up(); } \
    inline void simdgroup_store(simdgroup_##T##8x8, space T*, ulong = 8, ulong2 = 0, bool = false) { host_gives_up(); }
#define SIMD_MATRICES(T, M) \
    TRANSFERS(device, T) \
    inline void simdgroup_multiply_accumulate(thread M&, thread M&, thread M&, thread M&) { host_gives_up(); }
SIMD_MATRICES(half, simdgroup_half8x8) SIMD_MATRICES(float, simdgroup_float8x8)
#ifdef __OPENCL_CPP_VERSION__
TRANSFERS(threadgroup, half) TRANSFERS(threadgroup, float)
#endif
#endif

} // namespace metal
