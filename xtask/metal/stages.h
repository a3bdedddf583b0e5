// What belongs to one stage: fragments, tessellation, meshes and ray queries. Declared and no more.

namespace metal {

#define DERIVATIVES(T) T dfdx(T); T dfdy(T); T fwidth(T);
DERIVATIVES(float) DERIVATIVES(float2) DERIVATIVES(float3) DERIVATIVES(float4)
DERIVATIVES(half) DERIVATIVES(half2) DERIVATIVES(half3) DERIVATIVES(half4)
void discard_fragment();
uint get_num_samples();
float2 get_sample_position(uint);

#if SINCE(230, 230)
namespace interpolation { struct perspective; struct no_perspective; }
template<typename T, typename> struct interpolant {
    T interpolate_at_center() const;
    T interpolate_at_centroid() const;
    T interpolate_at_offset(float2) const;
    T interpolate_at_sample(uint) const;
};
#endif

#if SINCE(320, 320)
struct os_log { template<typename Format, typename... Values> void log(Format, Values...) const {} };
extern const device os_log os_log_default;
#endif

struct MTLQuadTessellationFactorsHalf { half edgeTessellationFactor[4], insideTessellationFactor[2]; };
struct MTLTriangleTessellationFactorsHalf { half edgeTessellationFactor[3], insideTessellationFactor; };
template<typename T> struct patch_control_point {
    size_t size() const;
    const T& operator[](size_t) const;
};

#if SINCE(300, 300)
enum class topology { point, line, triangle };
struct mesh_grid_properties { void set_threadgroups_per_grid(uint3); };
template<typename V, typename P, uint vertices, uint, topology> struct mesh {
    static_assert(vertices <= 256, "an index is a byte");
    void set_vertex(uint, V);
    template<typename Q = P> void set_primitive(uint, typename enable_if<!__is_same(Q, void), Q>::type);
    void set_index(uint, uchar);
    void set_primitive_count(uint);
};
#endif

#if SINCE(230, 230)
namespace raytracing {

struct instancing;
struct triangle_data;
template<typename...> struct acceleration_structure { int handle; };
struct ray { ray(float3 origin, float3 direction, float min_distance = 0, float max_distance = INFINITY); };
enum class intersection_type { none, triangle, bounding_box };
enum class forced_opacity { none, opaque, non_opaque };
enum class triangle_cull_mode { none, front, back };
enum class opacity_cull_mode { none, opaque, non_opaque };
enum class geometry_cull_mode { none, triangle, bounding_box };
struct intersection_params {
    void force_opacity(forced_opacity);
    void accept_any_intersection(bool);
    void set_triangle_cull_mode(triangle_cull_mode);
    void set_opacity_cull_mode(opacity_cull_mode);
    void set_geometry_cull_mode(geometry_cull_mode);
};

#define INTERSECTION(which) \
    intersection_type get_##which##_intersection_type() const; \
    uint get_##which##_instance_id() const; uint get_##which##_user_instance_id() const; \
    uint get_##which##_geometry_id() const; uint get_##which##_primitive_id() const; \
    float2 get_##which##_triangle_barycentric_coord() const; bool is_##which##_triangle_front_facing() const; \
    float3 get_##which##_ray_origin() const; float3 get_##which##_ray_direction() const; \
    float4x3 get_##which##_object_to_world_transform() const; float4x3 get_##which##_world_to_object_transform() const;
template<typename...> struct intersection_query {
    intersection_query() = default;
    intersection_query(const intersection_query&) = delete;
    void operator=(const intersection_query&) = delete;
    FROM(240, 240) void reset(ray, acceleration_structure<instancing>, uint mask, intersection_params = intersection_params());
    bool next();
    void abort();
    void commit_triangle_intersection();
    void commit_bounding_box_intersection(float);
    float get_ray_min_distance() const;
    float3 get_world_space_ray_origin() const;
    float3 get_world_space_ray_direction() const;
    float get_candidate_triangle_distance() const;
    float get_committed_distance() const;
    bool is_candidate_non_opaque_bounding_box() const;
    INTERSECTION(candidate) INTERSECTION(committed)
};

} // namespace raytracing
#endif
} // namespace metal
