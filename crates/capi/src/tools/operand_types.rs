//! `spv_operand_type_t`

use std::ffi::c_uint;

use spirv_kit::grammar::{Category, OperandKind as K};

/// The kinds that a parsed operand can have, with their values in C.
#[rustfmt::skip]
const TYPES: &[(K, c_uint)] = &[
    (K::IdRef, 1), (K::IdResultType, 2), (K::IdResult, 3), (K::IdMemorySemantics, 4), (K::IdScope, 5),
    (K::LiteralInteger, 6), (K::LiteralExtInstInteger, 7), (K::LiteralSpecConstantOpInteger, 8),
    (K::LiteralContextDependentNumber, 9), (K::LiteralFloat, 10), (K::LiteralString, 11), (K::SourceLanguage, 12),
    (K::ExecutionModel, 13), (K::AddressingModel, 14), (K::MemoryModel, 15), (K::ExecutionMode, 16),
    (K::StorageClass, 17), (K::Dim, 18), (K::SamplerAddressingMode, 19), (K::SamplerFilterMode, 20),
    (K::ImageFormat, 21), (K::ImageChannelOrder, 22), (K::ImageChannelDataType, 23), (K::FPRoundingMode, 24),
    (K::LinkageType, 25), (K::AccessQualifier, 26), (K::FunctionParameterAttribute, 27), (K::Decoration, 28),
    (K::BuiltIn, 29), (K::GroupOperation, 30), (K::KernelEnqueueFlags, 31), (K::KernelProfilingInfo, 32),
    (K::Capability, 33), (K::FPEncoding, 34), (K::ImageOperands, 35), (K::FPFastMathMode, 36),
    (K::SelectionControl, 37), (K::LoopControl, 38), (K::FunctionControl, 39), (K::MemoryAccess, 40),
    (K::FragmentShadingRate, 41), (K::DebugInfoDebugInfoFlags, 56), (K::DebugInfoDebugBaseTypeAttributeEncoding, 57),
    (K::DebugInfoDebugCompositeType, 58), (K::DebugInfoDebugTypeQualifier, 59), (K::DebugInfoDebugOperation, 60),
    (K::OpenClDebugInfoDebugInfoFlags, 61), (K::OpenClDebugInfoDebugBaseTypeAttributeEncoding, 62),
    (K::OpenClDebugInfoDebugCompositeType, 63), (K::OpenClDebugInfoDebugTypeQualifier, 64),
    (K::OpenClDebugInfoDebugOperation, 65), (K::OpenClDebugInfoDebugImportedEntity, 66), (K::FPDenormMode, 67),
    (K::FPOperationMode, 68), (K::QuantizationModes, 69), (K::OverflowModes, 70), (K::RayFlags, 71),
    (K::RayQueryIntersection, 72), (K::RayQueryCommittedIntersectionType, 73),
    (K::RayQueryCandidateIntersectionType, 74), (K::PackedVectorFormat, 75), (K::CooperativeMatrixOperands, 77),
    (K::CooperativeMatrixLayout, 79), (K::CooperativeMatrixUse, 80), (K::InitializationModeQualifier, 81),
    (K::HostAccessQualifier, 82), (K::LoadCacheControl, 83), (K::StoreCacheControl, 84),
    (K::NamedMaximumNumberOfRegisters, 85), (K::RawAccessChainOperands, 86), (K::TensorClampMode, 88),
    (K::CooperativeMatrixReduce, 89), (K::TensorAddressingOperands, 90), (K::MatrixMultiplyAccumulateOperands, 91),
    (K::CooperativeVectorMatrixLayout, 93), (K::ComponentType, 94), (K::ClspvReflectionKernelPropertyFlags, 95),
    (K::ShaderDebugInfoBuildIdentifierFlags, 96), (K::ShaderDebugInfoDebugBaseTypeAttributeEncoding, 97),
    (K::ShaderDebugInfoDebugCompositeType, 98), (K::ShaderDebugInfoDebugImportedEntity, 99),
    (K::ShaderDebugInfoDebugInfoFlags, 100), (K::ShaderDebugInfoDebugOperation, 101),
    (K::ShaderDebugInfoDebugTypeQualifier, 102), (K::TensorOperands, 103), (K::GatherModes, 107),
];

/// Sets of bits that the reference does not count as masks.
const UNLISTED_MASKS: [K; 5] = [
    K::KernelProfilingInfo,
    K::RayFlags,
    K::ClspvReflectionKernelPropertyFlags,
    K::ShaderDebugInfoBuildIdentifierFlags,
    K::ShaderDebugInfoDebugInfoFlags,
];

pub(super) fn operand_type(kind: K) -> c_uint {
    TYPES.iter().find(|&&(known, _)| known == kind).map_or(0, |&(_, value)| value)
}

#[unsafe(no_mangle)]
extern "C" fn spvOperandIsConcrete(ty: c_uint) -> bool {
    TYPES.iter().any(|&(_, value)| value == ty)
}

#[unsafe(no_mangle)]
extern "C" fn spvOperandIsConcreteMask(ty: c_uint) -> bool {
    TYPES
        .iter()
        .any(|&(kind, value)| value == ty && kind.category() == Category::BitEnum && !UNLISTED_MASKS.contains(&kind))
}
