// Barriers, atomics, and the functions of SIMD groups and quads.

// The host's: lets the other threads of the group run; ends a kernel that the stand-in cannot run.
extern "C" void host_barrier();
extern "C" [[noreturn]] void host_gives_up();

namespace metal {

enum class mem_flags { mem_none = 0, mem_device = 1, mem_threadgroup = 2, mem_texture = 4, mem_object_data = 8 };
inline mem_flags operator|(mem_flags a, mem_flags b) { return mem_flags(int(a) | int(b)); }
inline void threadgroup_barrier(mem_flags) { host_barrier(); }
inline void simdgroup_barrier(mem_flags) { host_gives_up(); }

enum memory_order { memory_order_relaxed };
template<typename T> class atomic {
public:
    // For the functions below. Threads take turns, so nothing else is needed.
    T stand_in_value;
};
typedef atomic<int> atomic_int;
typedef atomic<uint> atomic_uint;
typedef atomic<float> atomic_float;

#define FETCH(space, T, name, ...) \
    inline T atomic_##name##_explicit(volatile space atomic<T>* object, T y, memory_order) { \
        T x = object->stand_in_value; \
        object->stand_in_value = __VA_ARGS__; \
        return x; \
    }
#define ATOMICS(space, T) \
    inline T atomic_load_explicit(const volatile space atomic<T>* object, memory_order) { return object->stand_in_value; } \
    inline void atomic_store_explicit(volatile space atomic<T>* object, T x, memory_order) { object->stand_in_value = x; } \
    inline bool atomic_compare_exchange_weak_explicit( \
        volatile space atomic<T>* object, thread T* expected, T desired, memory_order, memory_order) { \
        T x = object->stand_in_value; \
        if (x == *expected) { object->stand_in_value = desired; return true; } \
        *expected = x; \
        return false; \
    } \
    FETCH(space, T, exchange, y) FETCH(space, T, fetch_add, x + y) FETCH(space, T, fetch_sub, x - y)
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
#define ACROSS(name, ...) template<typename T, WHERE(is_shuffled<T>)> T name(T, ##__VA_ARGS__) { host_gives_up(); }
#define GROUP(group, Votes) \
    class group##_vote { \
    public: \
        typedef Votes vote_t; \
        explicit operator vote_t() const { host_gives_up(); } \
    }; \
    inline group##_vote group##_ballot(bool) { host_gives_up(); } \
    inline group##_vote group##_active_threads_mask() { host_gives_up(); } \
    inline bool group##_all(bool) { host_gives_up(); } \
    inline bool group##_any(bool) { host_gives_up(); } \
    inline bool group##_is_first() { host_gives_up(); } \
    bool group##_is_helper_thread(); \
    ACROSS(group##_broadcast, ushort) ACROSS(group##_broadcast_first) ACROSS(group##_shuffle, ushort) \
    ACROSS(group##_shuffle_xor, ushort) ACROSS(group##_shuffle_up, ushort) ACROSS(group##_shuffle_down, ushort) \
    ACROSS(group##_shuffle_rotate_up, ushort) ACROSS(group##_shuffle_rotate_down, ushort) \
    ACROSS(group##_sum) ACROSS(group##_product) ACROSS(group##_min) ACROSS(group##_max) \
    ACROSS(group##_and) ACROSS(group##_or) ACROSS(group##_xor) \
    ACROSS(group##_prefix_inclusive_sum) ACROSS(group##_prefix_exclusive_sum) \
    ACROSS(group##_prefix_inclusive_product) ACROSS(group##_prefix_exclusive_product)
GROUP(simd, ulong) GROUP(quad, ushort)

} // namespace metal
