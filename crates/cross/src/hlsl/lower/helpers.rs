//! Functions of our own, for what HLSL has no function for.

use std::fmt::Write;

use super::Lower;
use crate::hlsl::types::number_name;
use crate::tree::{Args, Base, Expr, Number};

/// The name of a function of `a`, `b`, `c` and `d`, and its statements. The last is the value that it returns. `$T` is
/// the type of `a`, and `$U` the unsigned type with as many components.
pub(super) type Helper = (&'static str, &'static str);

pub(super) const PACK_HALF: Helper = ("spvPackHalf2x16", "uint2 parts = f32tof16(a); parts.x | (parts.y << 16u)");
pub(super) const UNPACK_HALF: Helper = ("spvUnpackHalf2x16", "f16tof32(uint2(a & 0xFFFFu, a >> 16u))");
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
        let body =
            body.replace("$T", &spell(first)).replace("$U", &spell(Number::UINT.with_components(first.components)));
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
}
