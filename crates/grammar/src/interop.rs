//! Conversions to and from the `spirv` crate, whose types rspirv and naga use.
//!
//! Its enums are closed and follow an older grammar, so a conversion to them can fail. The lists here are kept by hand
//! for the same reason: they name only the types that it has.

use std::fmt;

use spirv_kit_diagnostic::{Diagnose, Diagnostic};

/// A value that the `spirv` crate's type cannot hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownValue {
    type_name: &'static str,
    value: u32,
}

impl fmt::Display for UnknownValue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "spirv::{} cannot hold the value {}", self.type_name, self.value)
    }
}

impl std::error::Error for UnknownValue {}

impl From<UnknownValue> for Diagnostic {
    fn from(error: UnknownValue) -> Self {
        Self::error("unknown-value", error.to_string())
    }
}

impl Diagnose for UnknownValue {}

macro_rules! convert {
    ($ours:ident, $theirs:ident, $from_word:ident, $to_word:expr) => {
        impl From<spirv::$theirs> for crate::$ours {
            fn from(value: spirv::$theirs) -> Self {
                Self($to_word(value))
            }
        }

        impl TryFrom<crate::$ours> for spirv::$theirs {
            type Error = UnknownValue;

            fn try_from(value: crate::$ours) -> Result<Self, UnknownValue> {
                let value = value.0.into();
                Self::$from_word(value).ok_or(UnknownValue { type_name: stringify!($theirs), value })
            }
        }
    };
}

macro_rules! opcodes {
    ($($ours:ident = $theirs:ident,)*) => { $(convert!($ours, $theirs, from_u32, |value| value as _);)* };
}

macro_rules! value_enums {
    ($($name:ident)*) => { $(convert!($name, $name, from_u32, |value| value as u32);)* };
}

macro_rules! bit_enums {
    ($($name:ident)*) => { $(convert!($name, $name, from_bits, |flags: spirv::$name| flags.bits());)* };
}

opcodes! {
    Op = Op,
    GlslOp = GlslStd450Op,
    OpenClOp = OpenclStd100Op,
    DebugInfoOp = DebuginfoOp,
    OpenClDebugOp = OpenclDebuginfo100Op,
    ShaderDebugOp = NonsemanticShaderDebuginfo100Op,
    ClspvOp = NonsemanticClspvreflectionOp,
    VkspOp = NonsemanticVkspreflectionOp,
    DebugPrintfOp = NonsemanticDebugprintfOp,
    DebugBreakOp = NonsemanticDebugbreakOp,
    AmdGcnShaderOp = SpvAmdGcnShaderOp,
    AmdShaderBallotOp = SpvAmdShaderBallotOp,
    AmdExplicitVertexParameterOp = SpvAmdShaderExplicitVertexParameterOp,
    AmdTrinaryMinMaxOp = SpvAmdShaderTrinaryMinmaxOp,
    TosaOp = Tosa0010001Op,
    MotionEngineOp = ArmMotionEngine100Op,
}

value_enums! {
    SourceLanguage ExecutionModel AddressingModel MemoryModel ExecutionMode StorageClass Dim SamplerAddressingMode
    SamplerFilterMode ImageFormat ImageChannelOrder ImageChannelDataType FPRoundingMode FPDenormMode QuantizationModes
    FPOperationMode OverflowModes LinkageType AccessQualifier HostAccessQualifier FunctionParameterAttribute Decoration
    BuiltIn Scope GroupOperation KernelEnqueueFlags Capability RayQueryIntersection RayQueryCommittedIntersectionType
    RayQueryCandidateIntersectionType PackedVectorFormat CooperativeMatrixLayout CooperativeMatrixUse TensorClampMode
    InitializationModeQualifier LoadCacheControl StoreCacheControl NamedMaximumNumberOfRegisters FPEncoding
    CooperativeVectorMatrixLayout ComponentType
}

bit_enums! {
    ImageOperands FPFastMathMode SelectionControl LoopControl FunctionControl MemorySemantics MemoryAccess
    KernelProfilingInfo RayFlags FragmentShadingRate RawAccessChainOperands CooperativeMatrixOperands
    CooperativeMatrixReduce TensorAddressingOperands MatrixMultiplyAccumulateOperands TensorOperands
}
