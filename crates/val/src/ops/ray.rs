//! Ray tracing, ray queries, hit objects and reordering.

use super::vocabulary::*;

rules! {
    /// The optional `Hint` and `Bits` of a reordering come together or not at all.
    REORDER_HINT;
}

const SCENE: Want = declared_by(Op::TypeAccelerationStructureKHR);
const VEC3: Want = F32.times(3);
const TRANSFORM: Want = F32.matrix_of(4, 3);
const QUERY: Want = declared_by(Op::TypeRayQueryKHR).behind(&[]);
/// Chooses the candidate or the committed intersection.
const WHICH: Want = I32.constant();
const HIT_NV: Want = declared_by(Op::TypeHitObjectNV).behind(&[]);
const HIT: Want = declared_by(Op::TypeHitObjectEXT).behind(&[]);
const PAYLOAD: Want = variable_in(&[StorageClass::RayPayloadKHR, StorageClass::IncomingRayPayloadKHR]);
const CALLABLE_DATA: Want = variable_in(&[StorageClass::CallableDataKHR, StorageClass::IncomingCallableDataKHR]);
const ATTRIBUTES_NV: Want = variable_in(&[StorageClass::HitObjectAttributeNV]);
const ATTRIBUTES: Want = variable_in(&[StorageClass::HitObjectAttributeEXT]);

const GENERATION: Stages = Stages::RAY_GENERATION;
const TRACING: Stages = GENERATION.or(Stages::CLOSEST_HIT).or(Stages::MISS);

signatures! { Op:
    TraceRayKHR => ANY, [SCENE, I32, I32, I32, I32, I32, VEC3, F32, VEC3, F32, PAYLOAD], in TRACING, then flags::<1>;
    ReportIntersectionKHR => BOOL, [F32, U32], in Stages::INTERSECTION;
    ExecuteCallableKHR => ANY, [U32, CALLABLE_DATA], in TRACING.or(Stages::CALLABLE);

    RayQueryInitializeKHR => ANY, [QUERY, SCENE, I32, I32, VEC3, F32, VEC3, F32], then flags::<2>;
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
    ReorderThreadWithHitObjectNV => ANY, [HIT_NV, I32, I32], in GENERATION, then hint::<1>;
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
    ReorderThreadWithHitObjectEXT => ANY, [HIT, I32, I32], in GENERATION, then hint::<1>;
    HitObjectReorderExecuteShaderEXT => ANY, [HIT, PAYLOAD, I32, I32], in GENERATION, then hint::<2>;
    HitObjectTraceReorderExecuteEXT =>
        ANY, [HIT, SCENE, I32, U32, U32, U32, U32, VEC3, F32, VEC3, F32, PAYLOAD, I32, I32],
        in GENERATION, then hint::<12>;
    HitObjectTraceMotionReorderExecuteEXT =>
        ANY, [HIT, SCENE, I32, U32, U32, U32, U32, VEC3, F32, VEC3, F32, F32, PAYLOAD, I32, I32],
        in GENERATION, then hint::<13>;
}

fn flags<const SLOT: usize>(cx: &Context, inst: InstRef) -> Check {
    let flags = RayFlags(cx.u32_value(inst.id_at(SLOT)).unwrap_or(0));
    if flags.contains(RayFlags::ForceOpacityMicromap2StateKHR) {
        needs(cx, inst, Capability::RayTracingOpacityMicromapKHR, "the ray flag ForceOpacityMicromap2StateKHR")?;
    }
    Ok(())
}

fn hint<const SLOT: usize>(cx: &Context, inst: InstRef) -> Check {
    ensure!(
        cx,
        inst,
        inst.operands().len() != SLOT + 1,
        REORDER_HINT,
        "{} has a hint, but no number of bits",
        inst.op()
    );
    Ok(())
}
