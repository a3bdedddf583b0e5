//! Functions of our own, for what HLSL has no function for.

use std::fmt::Write;

use super::Lower;
use crate::hlsl::types::number_name;
use crate::print::formulas;
use crate::tree::{Args, Base, Expr, Number};

/// The name of a function of `a`, `b`, `c` and `d`, and its statements. The last is the value that it returns. `$T` is
/// the type of `a`, and `$U` the unsigned type with as many lanes.
pub(super) type Helper = (&'static str, &'static str);

pub(super) const ASINH: Helper = ("spvAsinh", "$T(sign(a)) * log(abs(a) + sqrt(a * a + 1.0f))");
pub(super) const ACOSH: Helper = ("spvAcosh", "log(a + sqrt(a * a - 1.0f))");
pub(super) const ATANH: Helper = ("spvAtanh", "0.5f * log((1.0f + a) / (1.0f - a))");
pub(super) const ROUND_EVEN: Helper =
    ("spvRoundEven", "$T up = floor(a + 0.5f); up - $T(up - a == 0.5f) * 2.0f * frac(up * 0.5f)");
pub(super) const SCALAR_REFLECT: Helper = ("spvReflect", "a - 2.0f * b * a * b");
pub(super) const SCALAR_FACE_FORWARD: Helper = ("spvFaceForward", "c * b < 0.0f ? a : -a");
pub(super) const SCALAR_REFRACT: Helper =
    ("spvRefract", "$T k = 1.0f - c * c * (1.0f - b * a * b * a); k < 0.0f ? 0.0f : c * a - (c * b * a + sqrt(k)) * b");
/// In two steps, because 2^128 is no float.
pub(super) const LDEXP: Helper = ("spvLdexp", "a * exp2($T(b / 2)) * exp2($T(b - b / 2))");
/// This and the next take a subnormal number as zero, as Direct3D does.
pub(super) const EXPONENT: Helper =
    ("spvExponent", "$U biased = (asuint(a) >> 23u) & 255u; (biased - 126u) * min(biased, 1u)");
pub(super) const SIGNIFICAND: Helper = (
    "spvSignificand",
    "$U bits = asuint(a); asfloat((bits & 0x80000000u) | (((bits & 0x7FFFFFu) | 0x3F000000u) * min(bits & 0x7F800000u, 1u)))",
);
pub(super) const QUANTIZE: Helper = ("spvQuantizeToF16", "f16tof32(f32tof16(a * $T(!(abs(a) < 6.1035156e-5f))))");

pub(super) const INSERT_BITS: Helper = (
    "spvBitfieldInsert",
    "uint mask = (d == 32u ? 0xFFFFFFFFu : (1u << d) - 1u) << (c & 31u); (a & ~mask) | ((b << (c & 31u)) & mask)",
);
pub(super) const EXTRACT_BITS: Helper =
    ("spvBitfieldUExtract", "(a >> (b & 31u)) & (c == 32u ? 0xFFFFFFFFu : (1u << c) - 1u)");
pub(super) const EXTRACT_SIGNED_BITS: Helper =
    ("spvBitfieldSExtract", "((a << int((32u - b - c) & 31u)) >> int((32u - c) & 31u)) * int(c != 0u)");
pub(super) const HIGH_PRODUCT: Helper = (
    "spvMulHigh",
    "$T lower = (a >> 16u) * (b & 0xFFFFu) + (((a & 0xFFFFu) * (b & 0xFFFFu)) >> 16u); \
     $T upper = (a & 0xFFFFu) * (b >> 16u) + (lower & 0xFFFFu); \
     (a >> 16u) * (b >> 16u) + (lower >> 16u) + (upper >> 16u)",
);

pub(super) const PACK_HALF: Helper = ("spvPackHalf2x16", "uint2 parts = f32tof16(a); parts.x | (parts.y << 16u)");
pub(super) const UNPACK_HALF: Helper = ("spvUnpackHalf2x16", "f16tof32(uint2(a & 0xFFFFu, a >> 16u))");
pub(super) const PACK_UNORM_2: Helper =
    ("spvPackUnorm2x16", "uint2 parts = uint2(round(saturate(a) * 65535.0f)); parts.x | (parts.y << 16u)");
pub(super) const UNPACK_UNORM_2: Helper = ("spvUnpackUnorm2x16", "float2(uint2(a & 0xFFFFu, a >> 16u)) / 65535.0f");
pub(super) const PACK_SNORM_2: Helper = (
    "spvPackSnorm2x16",
    "uint2 parts = uint2(int2(round(clamp(a, -1.0f, 1.0f) * 32767.0f))) & 0xFFFFu; parts.x | (parts.y << 16u)",
);
pub(super) const UNPACK_SNORM_2: Helper =
    ("spvUnpackSnorm2x16", "max(float2(int2(uint2(a << 16u, a)) >> 16) / 32767.0f, -1.0f)");
pub(super) const PACK_UNORM_4: Helper = (
    "spvPackUnorm4x8",
    "uint4 parts = uint4(round(saturate(a) * 255.0f)); parts.x | (parts.y << 8u) | (parts.z << 16u) | (parts.w << 24u)",
);
pub(super) const UNPACK_UNORM_4: Helper =
    ("spvUnpackUnorm4x8", "float4(uint4(a, a >> 8u, a >> 16u, a >> 24u) & 255u) / 255.0f");
pub(super) const PACK_SNORM_4: Helper = (
    "spvPackSnorm4x8",
    "uint4 parts = uint4(int4(round(clamp(a, -1.0f, 1.0f) * 127.0f))) & 255u; \
     parts.x | (parts.y << 8u) | (parts.z << 16u) | (parts.w << 24u)",
);
pub(super) const UNPACK_SNORM_4: Helper =
    ("spvUnpackSnorm4x8", "max(float4(int4(uint4(a << 24u, a << 16u, a << 8u, a)) >> 24) / 127.0f, -1.0f)");
pub(super) const UNPACK_DOUBLE: Helper =
    ("spvUnpackDouble", "uint low; uint high; asuint(a, low, high); uint2(low, high)");

/// The ballot of the first `a` lanes.
pub(super) const FIRST_LANES: Helper = (
    "spvFirstLanes",
    "uint4 count = uint4(clamp(int(a) - int4(0, 32, 64, 96), 0, 32)); ((1u << (count & 31u)) - 1u) | (0u - (count >> 5u))",
);
pub(super) const BALLOT_BIT: Helper = ("spvBallotBit", "((a[b / 32u] >> (b % 32u)) & 1u) != 0u");
pub(super) const BALLOT_COUNT: Helper =
    ("spvBallotBitCount", "uint4 counts = countbits(a); counts.x + counts.y + counts.z + counts.w");
pub(super) const BALLOT_LOWEST: Helper = (
    "spvBallotFindLSB",
    "uint4 found = firstbitlow(a) | uint4(0u, 32u, 64u, 96u); min(min(found.x, found.y), min(found.z, found.w))",
);
pub(super) const BALLOT_HIGHEST: Helper = (
    "spvBallotFindMSB",
    "int4 found = int4(firstbithigh(a) | uint4(0u, 32u, 64u, 96u)); uint(max(max(found.x, found.y), max(found.z, found.w)))",
);

impl Lower<'_, '_, '_> {
    /// A call of a helper. 16-bit floats are widened on the way, since compilers may not tell overloads for them apart.
    pub(super) fn helper(&mut self, (name, body): (&str, &str), result: Number, args: &[Expr]) -> Expr {
        let widened = |number: Number| {
            if (number.base, number.bits) == (Base::Float, 16) { Number { bits: 32, ..number } } else { number }
        };
        let args: Args =
            args.iter().map(|&arg| self.program.convert(arg, widened(self.program.number_of(arg)))).collect();
        let spell = |number| number_name(&self.dialect.target, number);
        let first = self.program.number_of(args[0]);
        let body = body.replace("$T", &spell(first)).replace("$U", &spell(Number::UINT.with_lanes(first.lanes)));
        let parameter = |(&arg, name)| format!("{} {name}", spell(self.program.number_of(arg)));
        let parameters = Vec::from_iter(args.iter().zip('a'..).map(parameter)).join(", ");
        let mut text = format!("{} {name}({parameters})\n{{\n", spell(widened(result)));
        let mut statements = body.split("; ").peekable();
        while let Some(statement) = statements.next() {
            let _ = writeln!(text, "    {}{statement};", if statements.peek().is_none() { "return " } else { "" });
        }
        self.program.helpers.insert(text + "}\n");
        let value = self.call_as(name, widened(result), &args);
        self.program.convert(value, result)
    }

    pub(super) fn inverse(&mut self, matrix: Expr) -> Expr {
        let size = self.result().lanes.into();
        let body = format!(
            "$T adjugate = $T({}); adjugate * (1.0f / ({}))",
            formulas::adjugate(size).join(", "),
            formulas::determinant(size)
        );
        self.helper(("spvInverse", &body), self.result(), &[matrix])
    }
}
