// What a ray tracing stage asks of the pipeline around it. The host defines the state and the methods.
#include <metal_stdlib>
#include <metal_raytracing>

struct spvRayPipelineState;

struct spvRayPipeline
{
    typedef metal::raytracing::acceleration_structure<metal::raytracing::instancing> Scene;

    thread spvRayPipelineState* state;

    // OpTraceRayKHR. The flags are SPIR-V's. It returns once the closest hit stage or the miss stage has run.
    template<typename Payload>
    void trace_ray(Scene scene, uint flags, uint cull_mask, uint record_offset, uint record_stride, uint miss_index,
                   metal::float3 origin, float t_min, metal::float3 direction, float t_max, thread Payload& payload);

    // OpTraceRayMotionNV
    template<typename Payload>
    void trace_ray_at_time(Scene scene, uint flags, uint cull_mask, uint record_offset, uint record_stride,
                           uint miss_index, metal::float3 origin, float t_min, metal::float3 direction, float t_max,
                           float time, thread Payload& payload);

    // OpExecuteCallableKHR
    template<typename Data>
    void execute_callable(uint record_index, thread Data& data);

    // OpReportIntersectionKHR. It runs the any-hit stage, and says whether the hit was accepted. If it was, it also
    // stores t in the variable that the intersection stage was given as gl_RayTmaxKHR.
    bool report_intersection(float t, uint hit_kind);

    // OpIgnoreIntersectionKHR and OpTerminateRayKHR. The any-hit stage returns straight after either.
    void ignore_intersection();
    void terminate_ray();
};
