// What a generated caller of a kernel needs. Its names are those of Metal's attributes.

struct Thread {
    uint size[3], index;
    char** buffers;

    struct Pointer { char* bytes; template<typename U> operator U*() const { return (U*)bytes; } };
    struct Reference { char* bytes; template<typename U> operator U&() const { return *(U*)bytes; } };
    struct Texture { char* bytes; template<typename U> operator U() const { return U{long(bytes)}; } };
    // Textures have the upper half of the indices.
    Texture texture(int n) { return {buffers[128 + n]}; }
    Pointer pointer(int n) { return {buffers[n]}; }
    Reference reference(int n) { return {buffers[n]}; }

    uint thread_index_in_threadgroup() { return index; }
    metal::uint3 thread_position_in_threadgroup() { return {index % size[0], index / size[0] % size[1], index / size[0] / size[1]}; }
    metal::uint3 thread_position_in_grid() { return thread_position_in_threadgroup(); }
    metal::uint3 threads_per_threadgroup() { return {size[0], size[1], size[2]}; }
    metal::uint3 threadgroup_position_in_grid() { return 0; }
    metal::uint3 threadgroups_per_grid() { return 1; }
    metal::uint3 grid_origin() { return 0; }
    metal::uint3 grid_size() { return threads_per_threadgroup(); }
    // Lavapipe is given eight lanes.
    uint threads_per_simdgroup() { return 8; }
    uint thread_execution_width() { return 8; }
    uint thread_index_in_simdgroup() { return index % 8; }
    uint simdgroup_index_in_threadgroup() { return index / 8; }
    uint simdgroups_per_threadgroup() { return (size[0] * size[1] * size[2] + 7) / 8; }
};
