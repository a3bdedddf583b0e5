//! What each version lacks, and gets from the shared polyfills.

use super::features::*;
use crate::polyfill::{FloatTests, Missing, Polyfill};

/// No version has these, or has them with the meaning that SPIR-V gives them.
const ALWAYS_MISSING: Missing = Missing::NAN_MIN_MAX
    .union(Missing::QUANTIZE)
    .union(Missing::FLOAT_REMAINDER)
    .union(Missing::SIGNED_REMAINDER)
    .union(Missing::CARRY)
    .union(Missing::BITS_OF_OTHER_WIDTHS)
    .union(Missing::MIN_MAX_OF_THREE)
    .union(Missing::INTEGER_DOT);

/// A polyfill works on every driver, so it is preferred to an extension.
const UNLESS_CORE: &[(Feature, Missing)] = &[
    (GLSL_120, Missing::OUTER_PRODUCT.union(Missing::TRANSPOSE)),
    (GLSL_130, Missing::TRUNC.union(Missing::ROUND).union(Missing::ROUND_EVEN).union(Missing::MODF)),
    (GLSL_130, Missing::HYPERBOLIC.union(Missing::INVERSE_HYPERBOLIC)),
    (INVERSES, Missing::INVERSE),
    (DETERMINANTS, Missing::DETERMINANT),
    (GPU_SHADER5, Missing::FMA),
    (BIT_FIELDS, Missing::BIT_FIELDS.union(Missing::BIT_SCANS).union(Missing::EXTENDED_PRODUCT)),
    (BIT_FIELDS, Missing::LDEXP.union(Missing::FREXP)),
    (PACK_2X16, Missing::PACK_NORM_2X16),
    (PACK_4X8, Missing::PACK_NORM_4X8),
];

pub(super) fn for_target(target: &Target) -> Polyfill {
    let lacking = UNLESS_CORE.iter().filter(|(feature, _)| !target.has(feature));
    let mut missing = lacking.fold(ALWAYS_MISSING, |all, &(_, more)| all | more);
    // Vulkan GLSL's `%` is `OpSMod`. Elsewhere it is undefined for negative numbers.
    missing.set(Missing::SIGNED_MODULO, !target.vulkan);
    let float_tests = match () {
        // `isnan` is `OpIsNan` again.
        () if target.vulkan => FloatTests::Native,
        // GLSL lets a driver have no NaNs, and some then make `isnan` false.
        () if target.has(&BIT_CASTS) => FloatTests::ByBits,
        () if target.has(&GLSL_130) => FloatTests::Native,
        () => FloatTests::ByComparison,
    };
    Polyfill { missing, float_tests }
}
