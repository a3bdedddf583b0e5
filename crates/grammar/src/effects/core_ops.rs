//! The effects of core instructions.
//!
//! Types and constants are pure. Left unlisted, and so given every effect, are: barriers, calls, whatever runs another
//! shader or kernel, reorders or ends invocations, control flow, the instructions that describe the module, and vendor
//! instructions for video and FPGAs.

use crate::generated::{CORE_INST_COUNT, INSTS};
use crate::instruction::Role;
use crate::{Effects, Op};

/// Opcodes, and runs `First..=Last` of them. A run must have no gap, which a later grammar could fill with anything.
macro_rules! ops {
    (@last $first:ident) => { Op::$first };
    (@last $first:ident $last:ident) => { Op::$last };
    ($($first:ident $(..= $last:ident)?),* $(,)?) => { &[$((Op::$first, ops!(@last $first $($last)?))),*] };
}

type Runs = &'static [(Op, Op)];

const PURE: Runs = ops! {
    // Values and addresses. A variable can go when unused, though no two are the same.
    Nop, Undef, PoisonKHR, FreezeKHR, ExpectKHR, ArithmeticFenceEXT, SizeOf, Phi, FunctionParameter, Variable,
    UntypedVariableKHR, AccessChain..=InBoundsPtrAccessChain, PtrEqual..=PtrDiff, ImageTexelPointer,
    UntypedAccessChainKHR, UntypedInBoundsAccessChainKHR, UntypedPtrAccessChainKHR, UntypedInBoundsPtrAccessChainKHR,
    UntypedArrayLengthKHR, UntypedImageTexelPointerEXT, RawAccessChainNV,
    // Composites.
    VectorExtractDynamic..=Transpose, CopyLogical, CompositeConstructReplicateEXT, ExtractSubArrayQCOM,
    // Conversions.
    ConvertFToU..=Bitcast, BitcastExtractEXT, BitCastArrayQCOM, ConvertFToBF16INTEL, ConvertBF16ToFINTEL,
    RoundFToTF32INTEL, ConvertUToAccelerationStructureKHR, ConvertUToImageNV..=ConvertSampledImageToUNV,
    ConvertHandleToImageINTEL..=ConvertHandleToSampledImageINTEL,
    // Arithmetic, logic and bits.
    SNegate..=SMulExtended, FmaKHR, SDot..=SUDotAccSat, FDot2MixAcc32VALVE..=FDot4MixAcc32VALVE,
    Any..=FUnordGreaterThanEqual, ShiftRightLogical..=BitCount, BitwiseFunctionINTEL,
    UCountLeadingZerosINTEL..=UMul32x16INTEL, BFloat16MulAddQCOM,
    // What a handle says of its resource cannot change while a shader runs.
    SampledImage, Image..=ImageQuerySize, ImageQueryLevels, ImageQuerySamples, ImageSparseTexelsResident,
    TensorQuerySizeARM, CooperativeMatrixLengthKHR, CooperativeMatrixLengthNV, IsValidReserveId, BuildNDRange,
    CreateTensorLayoutNV, TensorLayoutSetDimensionNV, TensorLayoutSetStrideNV, TensorLayoutSliceNV,
    TensorLayoutSetClampValueNV, TensorLayoutSetBlockSizeNV, CreateTensorViewNV, TensorViewSetDimensionNV,
    TensorViewSetStrideNV, TensorViewSetClipNV,
};

const READS: Runs = ops! {
    Load, MaskedGatherINTEL, BufferPointerEXT, TensorReadARM, CooperativeVectorLoadNV, CooperativeVectorMatrixMulNV,
    CooperativeVectorMatrixMulAddNV, PredicatedLoadINTEL,
    // Demotion changes the answer.
    IsHelperInvocationEXT,
    // Images, without an implicit level of detail.
    ImageSampleExplicitLod, ImageSampleDrefExplicitLod, ImageSampleProjExplicitLod, ImageSampleProjDrefExplicitLod,
    ImageSparseSampleExplicitLod, ImageSparseSampleDrefExplicitLod, ImageSparseSampleProjExplicitLod,
    ImageSparseSampleProjDrefExplicitLod, ImageFetch, ImageRead, ImageSparseFetch, ImageSparseRead,
    ImageDrefGather, ImageSparseDrefGather,
    FragmentMaskFetchAMD, FragmentFetchAMD, ColorAttachmentReadEXT..=StencilAttachmentReadEXT,
    // Ray queries.
    RayQueryGetIntersectionTypeKHR, RayQueryGetRayTMinKHR..=RayQueryGetIntersectionWorldToObjectKHR,
    RayQueryGetIntersectionTriangleVertexPositionsKHR, RayQueryGetIntersectionClusterIdNV,
    RayQueryGetIntersectionSpherePositionNV..=RayQueryGetIntersectionLSSHitValueNV, RayQueryIsSphereHitNV,
    RayQueryIsLSSHitNV, FetchMicroTriangleVertexPositionNV, FetchMicroTriangleVertexBarycentricNV,
    // Hit objects.
    HitObjectGetWorldToObjectNV..=HitObjectGetObjectRayOriginNV, HitObjectGetShaderRecordBufferHandleNV,
    HitObjectGetShaderBindingTableRecordIndexNV, HitObjectGetCurrentTimeNV, HitObjectGetHitKindNV..=HitObjectIsMissNV,
    HitObjectGetClusterIdNV, HitObjectGetSpherePositionNV..=HitObjectIsLSSHitNV,
    HitObjectGetIntersectionTriangleVertexPositionsEXT, HitObjectGetRayFlagsEXT, HitObjectGetCurrentTimeEXT,
    HitObjectGetHitKindEXT..=HitObjectGetRayTMaxEXT, HitObjectGetRayTMinEXT..=HitObjectIsMissEXT,
    // Queues, pipes and work graphs.
    GetNumPipePackets, GetMaxPipePackets, IsValidEvent, GetDefaultQueue, NodePayloadArrayLengthAMDX,
    IsNodePayloadValidAMDX,
};

const WRITES: Runs = ops! {
    Store, ImageWrite, MaskedScatterINTEL, TensorWriteARM, CooperativeVectorStoreNV, LifetimeStart, LifetimeStop,
    AssumeTrueKHR, WritePackedPrimitiveIndices4x8NV, PredicatedStoreINTEL,
};

const READS_AND_WRITES: Runs = ops! {
    CopyMemory, CopyMemorySized, UntypedPrefetchKHR, VariableLengthArrayINTEL..=RestoreMemoryINTEL,
    UntypedVariableLengthArrayINTEL,
    // Even an atomic load or store orders other accesses.
    AtomicLoad..=AtomicXor, AtomicFlagTestAndSet, AtomicFlagClear, AtomicFMinEXT, AtomicFMaxEXT, AtomicFAddEXT,
    // A reading of the clock keeps its place among other effects.
    ReadClockKHR,
    // These take the outputs and leave them undefined.
    EmitVertex..=EndStreamPrimitive,
    RayQueryInitializeKHR, RayQueryTerminateKHR, RayQueryGenerateIntersectionKHR, RayQueryConfirmIntersectionKHR,
    RayQueryProceedKHR, HitObjectGetAttributesNV, HitObjectGetAttributesEXT,
};

const CONVERGENT: Runs = ops! {
    DPdx..=FwidthCoarse, ImageQueryLod,
    // Groups and subgroups.
    GroupAll..=GroupSMax, GroupIMulKHR..=GroupLogicalXorKHR, GroupNonUniformElect..=GroupNonUniformQuadSwap,
    GroupNonUniformRotateKHR, GroupNonUniformQuadAllKHR, GroupNonUniformQuadAnyKHR, GroupNonUniformPartitionEXT,
    GroupIAddNonUniformAMD..=GroupSMaxNonUniformAMD, SubgroupBallotKHR, SubgroupFirstInvocationKHR, SubgroupAllKHR,
    SubgroupAnyKHR, SubgroupAllEqualKHR, SubgroupReadInvocationKHR, SubgroupShuffleINTEL..=SubgroupShuffleXorINTEL,
    // Matrices that are spread over invocations.
    CooperativeMatrixMulAddKHR, CooperativeMatrixMulAddNV, CooperativeMatrixConvertUseEXT, CooperativeMatrixTransposeNV,
    CooperativeMatrixGetCoordinateEXT,
    CompositeConstructCoopMatQCOM, CompositeExtractCoopMatQCOM, SubgroupMatrixMultiplyAccumulateINTEL,
};

const CONVERGENT_READS: Runs = ops! {
    ImageSampleImplicitLod, ImageSampleDrefImplicitLod, ImageSampleProjImplicitLod, ImageSampleProjDrefImplicitLod,
    ImageSparseSampleImplicitLod, ImageSparseSampleDrefImplicitLod, ImageSparseSampleProjImplicitLod,
    ImageSparseSampleProjDrefImplicitLod, ImageSampleFootprintNV,
    // SPV_AMD_texture_gather_bias_lod gives a gather an implicit level of detail.
    ImageGather, ImageSparseGather, ImageGatherQCOM,
    ImageSampleWeightedQCOM..=ImageBlockMatchSADQCOM, ImageBlockMatchWindowSSDQCOM..=ImageBlockMatchGatherSADQCOM,
    CooperativeMatrixLoadKHR, CooperativeMatrixLoadNV, SubgroupBlockReadINTEL, SubgroupImageBlockReadINTEL,
    SubgroupImageMediaBlockReadINTEL,
};

const CONVERGENT_WRITES: Runs = ops! {
    CooperativeMatrixStoreKHR, CooperativeMatrixStoreNV, CooperativeMatrixStoreTensorNV, SubgroupBlockWriteINTEL,
    SubgroupImageBlockWriteINTEL, SubgroupImageMediaBlockWriteINTEL, SetMeshOutputsEXT,
};

const TABLE: [(Effects, Runs); 7] = [
    (Effects::PURE, PURE),
    (Effects::READS, READS),
    (Effects::WRITES, WRITES),
    (Effects::READS.union(Effects::WRITES), READS_AND_WRITES),
    (Effects::CONVERGENT, CONVERGENT),
    (Effects::CONVERGENT.union(Effects::READS), CONVERGENT_READS),
    (Effects::CONVERGENT.union(Effects::WRITES), CONVERGENT_WRITES),
];

static EFFECTS: [Effects; CORE_INST_COUNT + 1] = {
    let mut effects = [Effects::ALL; CORE_INST_COUNT + 1];
    let mut position = 0;
    while position < CORE_INST_COUNT {
        if !matches!(INSTS[position].role, Role::Other) {
            effects[position] = Effects::PURE;
        }
        position += 1;
    }
    let mut rows = TABLE.as_slice();
    while let &[(effect, mut runs), ref later_rows @ ..] = rows {
        while let [(first, last), later_runs @ ..] = runs {
            let mut position = first.position();
            while position <= last.position() {
                effects[position] = effect;
                position += 1;
            }
            runs = later_runs;
        }
        rows = later_rows;
    }
    effects
};

impl Op {
    /// What it may do to the world. For `OpExtInst`, ask [`ExtInstSet::effects`](crate::ExtInstSet::effects).
    #[inline]
    pub fn effects(self) -> Effects {
        EFFECTS[self.position()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_have_no_gaps_and_do_not_overlap() {
        let mut listed = std::collections::BTreeSet::new();
        for &(first, last) in TABLE.iter().flat_map(|&(_, runs)| runs) {
            assert!(first <= last, "{first}..={last} is backwards");
            for op in (first.0..=last.0).map(Op) {
                assert!(op.info().is_some(), "{first}..={last} has a gap at {op}");
                assert!(listed.insert(op), "{op} is listed twice");
            }
        }
    }
}
