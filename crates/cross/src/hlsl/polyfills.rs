//! What each shader model lacks, and gets from the shared polyfills.

use super::ShaderModel;
use super::model::Target;
use crate::polyfill::{FloatTests, Missing, Polyfill};

/// No model has these, or has them with the meaning that SPIR-V gives them.
const ALWAYS_MISSING: Missing = Missing::INVERSE_HYPERBOLIC
    .union(Missing::LDEXP)
    .union(Missing::FREXP)
    .union(Missing::QUANTIZE)
    .union(Missing::FLOAT_MODULO)
    .union(Missing::FLOAT_REMAINDER)
    .union(Missing::SIGNED_MODULO)
    .union(Missing::SIGNED_REMAINDER)
    .union(Missing::OUTER_PRODUCT)
    .union(Missing::INVERSE)
    .union(Missing::SCALAR_GEOMETRY)
    .union(Missing::BIT_FIELDS)
    .union(Missing::EXTENDED_PRODUCT)
    .union(Missing::BITS_OF_OTHER_WIDTHS)
    .union(Missing::CARRY)
    .union(Missing::INTEGER_DOT)
    .union(Missing::PACK_NORM_2X16)
    .union(Missing::PACK_NORM_4X8)
    .union(Missing::MIN_MAX_OF_THREE);

pub(super) fn for_target(target: &Target) -> Polyfill {
    let mut missing = ALWAYS_MISSING;
    // Direct3D 9 rounds halves up.
    missing.set(Missing::ROUND_EVEN, target.is_legacy());
    missing.set(Missing::FMA | Missing::BIT_SCANS, !target.has(ShaderModel::V5_0));
    // Both compilers take `isnan` to be false unless they are told to be strict.
    let float_tests = if target.is_legacy() { FloatTests::Native } else { FloatTests::ByBits };
    Polyfill { missing, float_tests }
}
