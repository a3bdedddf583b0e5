//! Ray tracing, ray queries, hit objects and reordering.

use spirv_kit_grammar::{Capability, Op, RayFlags, StorageClass};
use spirv_kit_ir::{Id, InstRef, view, view_family};

use super::signature::needs;
use super::want::{ANY, BOOL, F32, I32, U32, Want, declared_by, variable_in};
use crate::context::{Context, Stages};
use crate::report::Check;

rules! {
    /// The optional `Hint` and `Bits` of a reordering come together or not at all.
    REORDER_HINT;
}

const SCENE: Want = declared_by(Op::TypeAccelerationStructureKHR);
const VEC3: Want = F32.times(3);
const TRANSFORM: Want = F32.matrix_of(4, 3);
const QUERY: Want = declared_by(Op::TypeRayQueryKHR).pointer();
/// Chooses the candidate or the committed intersection.
const WHICH: Want = I32.constant();
const HIT_NV: Want = declared_by(Op::TypeHitObjectNV).pointer();
const HIT: Want = declared_by(Op::TypeHitObjectEXT).pointer();
const PAYLOAD: Want = variable_in(&[StorageClass::RayPayloadKHR, StorageClass::IncomingRayPayloadKHR]);
const CALLABLE_DATA: Want = variable_in(&[StorageClass::CallableDataKHR, StorageClass::IncomingCallableDataKHR]);
const ATTRIBUTES_NV: Want = variable_in(&[StorageClass::HitObjectAttributeNV]);
const ATTRIBUTES: Want = variable_in(&[StorageClass::HitObjectAttributeEXT]);

const GENERATION: Stages = Stages::RAY_GENERATION;
const TRACING: Stages = GENERATION.union(Stages::CLOSEST_HIT).union(Stages::MISS);

signatures! { Op:
    TraceRayKHR => ANY, [SCENE, I32, I32, I32, I32, I32, VEC3, F32, VEC3, F32, PAYLOAD], in TRACING, then flags;
    ReportIntersectionKHR => BOOL, [F32, U32], in Stages::INTERSECTION;
    ExecuteCallableKHR => ANY, [U32, CALLABLE_DATA], in TRACING.union(Stages::CALLABLE);

    RayQueryInitializeKHR => ANY, [QUERY, SCENE, I32, I32, VEC3, F32, VEC3, F32], then flags;
    RayQueryTerminateKHR | RayQueryConfirmIntersectionKHR | RayQueryGenerateIntersectionKHR => ANY, [QUERY, F32];
    RayQueryProceedKHR | RayQueryGetIntersectionFrontFaceKHR | RayQueryGetIntersectionCandidateAABBOpaqueKHR
    | RayQueryIsSphereHitNV | RayQueryIsLSSHitNV => BOOL, [QUERY, WHICH];
    RayQueryGetIntersectionTKHR | RayQueryGetRayTMinKHR | RayQueryGetIntersectionSphereRadiusNV
    | RayQueryGetIntersectionLSSHitValueNV => F32, [QUERY, WHICH];
    RayQueryGetRayFlagsKHR | RayQueryGetIntersectionTypeKHR | RayQueryGetIntersectionInstanceCustomIndexKHR
    | RayQueryGetIntersectionInstanceIdKHR | RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR
    | RayQueryGetIntersectionGeometryIndexKHR | RayQueryGetIntersectionPrimitiveIndexKHR
    | RayQueryGetIntersectionClusterIdNV => I32, [QUERY, WHICH];
    RayQueryGetIntersectionObjectRayDirectionKHR | RayQueryGetIntersectionObjectRayOriginKHR
    | RayQueryGetWorldRayDirectionKHR | RayQueryGetWorldRayOriginKHR | RayQueryGetIntersectionSpherePositionNV =>
        VEC3, [QUERY, WHICH];
    RayQueryGetIntersectionBarycentricsKHR => F32.times(2), [QUERY, WHICH];
    RayQueryGetIntersectionObjectToWorldKHR | RayQueryGetIntersectionWorldToObjectKHR => TRANSFORM, [QUERY, WHICH];
    RayQueryGetIntersectionTriangleVertexPositionsKHR => VEC3.array_of(3), [QUERY, WHICH];
    RayQueryGetIntersectionLSSPositionsNV => VEC3.array_of(2), [QUERY, WHICH];
    RayQueryGetIntersectionLSSRadiiNV => F32.array_of(2), [QUERY, WHICH];

    HitObjectIsEmptyNV | HitObjectIsHitNV | HitObjectIsMissNV | HitObjectIsSphereHitNV | HitObjectIsLSSHitNV =>
        BOOL, [HIT_NV], in TRACING;
    HitObjectGetHitKindNV | HitObjectGetPrimitiveIndexNV | HitObjectGetGeometryIndexNV | HitObjectGetInstanceIdNV
    | HitObjectGetInstanceCustomIndexNV | HitObjectGetShaderBindingTableRecordIndexNV | HitObjectGetClusterIdNV =>
        I32, [HIT_NV], in TRACING;
    HitObjectGetCurrentTimeNV | HitObjectGetRayTMaxNV | HitObjectGetRayTMinNV | HitObjectGetSphereRadiusNV =>
        F32, [HIT_NV], in TRACING;
    HitObjectGetObjectRayOriginNV | HitObjectGetObjectRayDirectionNV | HitObjectGetWorldRayOriginNV
    | HitObjectGetWorldRayDirectionNV | HitObjectGetSpherePositionNV => VEC3, [HIT_NV], in TRACING;
    HitObjectGetObjectToWorldNV | HitObjectGetWorldToObjectNV => TRANSFORM, [HIT_NV], in TRACING;
    HitObjectGetShaderRecordBufferHandleNV => I32.times(2), [HIT_NV], in TRACING;
    HitObjectGetLSSPositionsNV => VEC3.array_of(2), [HIT_NV], in TRACING;
    HitObjectGetLSSRadiiNV => F32.array_of(2), [HIT_NV], in TRACING;
    HitObjectRecordEmptyNV | HitObjectGetAttributesNV => ANY, [HIT_NV, ATTRIBUTES_NV], in TRACING;
    HitObjectExecuteShaderNV => ANY, [HIT_NV, PAYLOAD], in TRACING;
    HitObjectRecordMissNV => ANY, [HIT_NV, U32, VEC3, F32, VEC3, F32], in TRACING;
    HitObjectRecordHitNV =>
        ANY, [HIT_NV, SCENE, I32, I32, I32, U32, U32, U32, VEC3, F32, VEC3, F32, ATTRIBUTES_NV], in TRACING;
    HitObjectRecordHitWithIndexNV =>
        ANY, [HIT_NV, SCENE, I32, I32, I32, U32, U32, VEC3, F32, VEC3, F32, ATTRIBUTES_NV], in TRACING;
    HitObjectTraceRayNV => ANY, [HIT_NV, SCENE, I32, U32, U32, U32, U32, VEC3, F32, VEC3, F32, PAYLOAD], in TRACING;
    HitObjectTraceRayMotionNV =>
        ANY, [HIT_NV, SCENE, I32, U32, U32, U32, U32, VEC3, F32, VEC3, F32, F32, PAYLOAD], in TRACING;
    ReorderThreadWithHitObjectNV => ANY, [HIT_NV, I32, I32], in GENERATION, then hint;
    ReorderThreadWithHintNV | ReorderThreadWithHintEXT => ANY, [I32, I32], in GENERATION;

    HitObjectIsEmptyEXT | HitObjectIsHitEXT | HitObjectIsMissEXT => BOOL, [HIT], in TRACING;
    HitObjectGetHitKindEXT | HitObjectGetPrimitiveIndexEXT | HitObjectGetGeometryIndexEXT | HitObjectGetInstanceIdEXT
    | HitObjectGetInstanceCustomIndexEXT | HitObjectGetShaderBindingTableRecordIndexEXT | HitObjectGetRayFlagsEXT =>
        I32, [HIT], in TRACING;
    HitObjectGetCurrentTimeEXT | HitObjectGetRayTMaxEXT | HitObjectGetRayTMinEXT => F32, [HIT], in TRACING;
    HitObjectGetObjectRayOriginEXT | HitObjectGetObjectRayDirectionEXT | HitObjectGetWorldRayOriginEXT
    | HitObjectGetWorldRayDirectionEXT => VEC3, [HIT], in TRACING;
    HitObjectGetObjectToWorldEXT | HitObjectGetWorldToObjectEXT => TRANSFORM, [HIT], in TRACING;
    HitObjectGetShaderRecordBufferHandleEXT => I32.times(2), [HIT], in TRACING;
    HitObjectGetIntersectionTriangleVertexPositionsEXT => VEC3.array_of(3), [HIT], in TRACING;
    HitObjectRecordEmptyEXT | HitObjectGetAttributesEXT => ANY, [HIT, ATTRIBUTES], in TRACING;
    HitObjectExecuteShaderEXT => ANY, [HIT, PAYLOAD], in TRACING;
    HitObjectSetShaderBindingTableRecordIndexEXT => ANY, [HIT, I32], in TRACING;
    HitObjectRecordFromQueryEXT => ANY, [HIT, QUERY, I32, ATTRIBUTES, U32], in TRACING;
    HitObjectRecordMissEXT | HitObjectRecordMissMotionEXT =>
        ANY, [HIT, I32, U32, VEC3, F32, VEC3, F32, F32], in TRACING;
    HitObjectTraceRayEXT => ANY, [HIT, SCENE, I32, U32, U32, U32, U32, VEC3, F32, VEC3, F32, PAYLOAD], in TRACING;
    HitObjectTraceRayMotionEXT =>
        ANY, [HIT, SCENE, I32, U32, U32, U32, U32, VEC3, F32, VEC3, F32, F32, PAYLOAD], in TRACING;
    ReorderThreadWithHitObjectEXT => ANY, [HIT, I32, I32], in GENERATION, then hint;
    HitObjectReorderExecuteShaderEXT => ANY, [HIT, PAYLOAD, I32, I32], in GENERATION, then hint;
    HitObjectTraceReorderExecuteEXT =>
        ANY, [HIT, SCENE, I32, U32, U32, U32, U32, VEC3, F32, VEC3, F32, PAYLOAD, I32, I32],
        in GENERATION, then hint;
    HitObjectTraceMotionReorderExecuteEXT =>
        ANY, [HIT, SCENE, I32, U32, U32, U32, U32, VEC3, F32, VEC3, F32, F32, PAYLOAD, I32, I32],
        in GENERATION, then hint;
}

view_family! {
    /// An instruction that starts a ray with flags.
    struct RayStart<'m> {
        ray_flags: Id,
    }
    view::TraceRayKHR | view::RayQueryInitializeKHR => { ray_flags },
}

view_family! {
    /// An instruction that may give a hint for reordering, and the number of its bits that count.
    struct Reordering<'m> {
        hint: Option<Id>,
        bits: Option<Id>,
    }
    view::ReorderThreadWithHitObjectNV | view::ReorderThreadWithHitObjectEXT | view::HitObjectReorderExecuteShaderEXT
    | view::HitObjectTraceReorderExecuteEXT | view::HitObjectTraceMotionReorderExecuteEXT => { hint, bits },
}

fn flags(cx: &Context, inst: InstRef) -> Check {
    let flags = RayFlags(cx.u32_value(inst.fields::<RayStart>().ray_flags).unwrap_or(0));
    if flags.contains(RayFlags::ForceOpacityMicromap2StateKHR) {
        needs(cx, inst, Capability::RayTracingOpacityMicromapKHR, "the ray flag ForceOpacityMicromap2StateKHR")?;
    }
    Ok(())
}

fn hint(cx: &Context, inst: InstRef) -> Check {
    let Reordering { hint, bits, .. } = inst.fields();
    ensure!(
        cx,
        inst,
        hint.is_some() == bits.is_some(),
        REORDER_HINT,
        "{} has a hint, but no number of bits",
        inst.op()
    );
    Ok(())
}
