//! The effects of extended instructions.

use crate::{AmdGcnShaderOp, Effects, ExtInstSet, GlslOp, OpenClOp};

impl ExtInstSet {
    /// What the instruction with this number may do to the world.
    ///
    /// Debug information and reflection count as writes: nothing uses their results, yet they are there to be kept.
    pub fn effects(self, number: u32) -> Effects {
        if self.inst(number).is_none() {
            return Effects::ALL;
        }
        match self {
            // These list only their exceptions, so the bounds keep out whatever a later grammar appends.
            Self::Glsl if number <= GlslOp::NClamp.0 => glsl(GlslOp(number)),
            Self::OpenCl if number <= OpenClOp::u_mad_hi.0 => opencl(OpenClOp(number)),
            Self::AmdGcnShader if AmdGcnShaderOp(number) == AmdGcnShaderOp::TimeAMD => Effects::READS | Effects::WRITES,
            Self::AmdGcnShader | Self::AmdTrinaryMinMax | Self::Tosa | Self::MotionEngine => Effects::PURE,
            Self::AmdShaderBallot => Effects::CONVERGENT,
            Self::AmdExplicitVertexParameter => Effects::READS | Effects::CONVERGENT,
            Self::DebugInfo
            | Self::OpenClDebugInfo
            | Self::ShaderDebugInfo
            | Self::GraphDebugInfo
            | Self::ClspvReflection
            | Self::VkspReflection
            | Self::DebugPrintf => Effects::WRITES,
            _ => Effects::ALL,
        }
    }
}

fn glsl(op: GlslOp) -> Effects {
    match op {
        GlslOp::Modf | GlslOp::Frexp => Effects::WRITES,
        GlslOp::InterpolateAtCentroid | GlslOp::InterpolateAtSample | GlslOp::InterpolateAtOffset => {
            Effects::READS | Effects::CONVERGENT
        }
        _ => Effects::PURE,
    }
}

fn opencl(op: OpenClOp) -> Effects {
    use OpenClOp as Cl;
    match op {
        Cl::vloadn | Cl::vload_half | Cl::vload_halfn | Cl::vloada_halfn => Effects::READS,
        // These give a second result through a pointer.
        Cl::fract | Cl::frexp | Cl::lgamma_r | Cl::modf | Cl::remquo | Cl::sincos => Effects::WRITES,
        Cl::vstoren | Cl::vstore_half | Cl::vstore_half_r | Cl::vstore_halfn | Cl::vstore_halfn_r => Effects::WRITES,
        Cl::vstorea_halfn | Cl::vstorea_halfn_r => Effects::WRITES,
        Cl::printf | Cl::prefetch => Effects::READS | Effects::WRITES,
        _ => Effects::PURE,
    }
}
