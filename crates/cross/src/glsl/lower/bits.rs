//! Bit casts, bit fields, wide arithmetic and addresses.

use spirv_kit_grammar::{Effects, Op};

use super::Lower;
use crate::error::Result;
use crate::glsl::features::*;
use crate::tree::{Address, Args, Base, BinaryOp, Expr, Kind, Number, Program, Ty, Type};

const ADDRESS: Number = Number::scalar(Base::Uint, 64);
const HALF: Number = Number::scalar(Base::Float, 16);
const DOUBLE: Number = Number::scalar(Base::Float, 64);

impl Lower<'_, '_, '_> {
    pub(super) fn bits(&mut self, op: Op) -> Result<Option<Expr>> {
        let [a, b, c, d] = self.program.operands(self.expr);
        let result = self.result();
        Ok(Some(match op {
            Op::Bitcast | Op::ConvertPtrToU | Op::ConvertUToPtr => self.cast(op, a)?,
            Op::PtrEqual | Op::PtrNotEqual if matches!(self.program.type_of(a), Type::Pointer(_)) => {
                let a = self.program.convert(a, ADDRESS);
                let b = self.program.convert(b, ADDRESS);
                self.program.binary(if op == Op::PtrEqual { BinaryOp::Equal } else { BinaryOp::NotEqual }, a, b)
            }
            Op::ArrayLength => {
                let array = self.program.part(a, self.known(b)?);
                let int = self.program.intern(Number::INT);
                let length = self.program.method("length", int, &[array], Effects::PURE);
                self.program.convert(length, result)
            }
            Op::BitCount => self.count_bits("bitCount", a)?,
            Op::BitReverse | Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => {
                self.need(&BIT_FIELDS)?;
                let (name, bases): (_, &[Base]) = match op {
                    Op::BitReverse => ("bitfieldReverse", &[result.base]),
                    Op::BitFieldInsert => ("bitfieldInsert", &[result.base, result.base, Base::Int, Base::Int]),
                    _ => ("bitfieldExtract", &[result.base, Base::Int, Base::Int]),
                };
                let args: Args =
                    [a, b, c, d].into_iter().zip(bases).map(|(arg, &base)| self.integer(arg, base)).collect();
                self.call(name, &args)
            }
            Op::UMulExtended | Op::SMulExtended => {
                self.need(&BIT_FIELDS)?;
                let [high, low] = ["high", "low"].map(|name| self.program.named_temporary(name, self.program[a].ty));
                let name = if op == Op::UMulExtended { "umulExtended" } else { "imulExtended" };
                let call = self.program.intrinsic_with(name, Ty::default(), &[a, b, high, low], Effects::WRITES);
                self.program.anchor(call);
                let low = self.program.load(low);
                let high = self.program.load(high);
                self.program.pair(self.ty(), low, high)
            }
            _ => return Ok(None),
        }))
    }

    /// A function of 32 bits that gives an `int`.
    pub(super) fn count_bits(&mut self, name: &str, value: Expr) -> Result<Expr> {
        self.need(&BIT_FIELDS)?;
        let count = self.call_as(name, self.program.number_of(value).with_base(Base::Int), &[value]);
        Ok(self.program.convert(count, self.result()))
    }

    /// A null pointer or cooperative matrix.
    pub(super) fn null(&mut self) -> Result<Expr> {
        let number = if let Type::CooperativeMatrix { element, .. } = self.program.type_of(self.expr) {
            element
        } else {
            ADDRESS
        };
        let zero = self.program.literal(number, 0);
        Ok(self.program.add(Kind::Construct, self.ty(), &[zero]))
    }

    fn cast(&mut self, op: Op, value: Expr) -> Result<Expr> {
        let from = self.program.as_number(self.program[value].ty);
        let to = self.program.as_number(self.ty());
        let number = match (from, to) {
            (Some(_), Some(to)) => return self.bit_cast(value, to),
            (None, None) if matches!(self.program.type_of(value), Type::Pointer(_)) => {
                return Ok(self.program.add(Kind::Convert, self.ty(), &[value]));
            }
            // Between integers of one width, a conversion keeps the bits.
            (None, None) if self.are_integer_matrices(value) => {
                return Ok(self.program.add(Kind::Convert, self.ty(), &[value]));
            }
            (None, None) => return Err(self.program.unsupported("GLSL cannot cast the bits of this type")),
            (Some(number), None) | (None, Some(number)) => number,
        };
        let is_pair = op == Op::Bitcast && number.components == 2;
        if is_pair {
            self.need(&extension(&["GL_EXT_buffer_reference_uvec2"], 450, 320).vulkan())?;
        }
        let bits = if is_pair { Number::UINT.with_components(2) } else { ADDRESS };
        let reinterpret = |lower: &mut Self, value, to| {
            if op == Op::Bitcast {
                return lower.bit_cast(value, to);
            }
            let unsigned = lower.program.with_sign(value, Base::Uint);
            Ok(lower.program.convert(unsigned, to))
        };
        if from.is_some() {
            let address = reinterpret(self, value, bits)?;
            return Ok(self.program.add(Kind::Convert, self.ty(), &[address]));
        }
        let address = self.program.convert(value, bits);
        reinterpret(self, address, number)
    }

    fn bit_cast(&mut self, value: Expr, to: Number) -> Result<Expr> {
        let from = self.program.number_of(value);
        if from.bits == to.bits && (from.is_integer() || to.is_integer()) {
            return self.same_width(value, to);
        }
        let are_words = |number: Number| number.is_integer() && number.bits == 32 && number.components == 2;
        let words = Number::UINT.with_components(2);
        // These need no 64-bit integers.
        if from == DOUBLE && are_words(to) {
            let unpacked = self.call_as("unpackDouble2x32", words, &[value]);
            return Ok(self.program.convert(unpacked, to));
        }
        if are_words(from) && to == DOUBLE {
            let unsigned = self.program.convert(value, words);
            return Ok(self.call_as("packDouble2x32", to, &[unsigned]));
        }
        let bits = self.same_width(value, from.with_base(Base::Uint))?;
        let regrouped = self.regroup(bits, to.with_base(Base::Uint));
        self.same_width(regrouped, to)
    }

    fn same_width(&mut self, value: Expr, to: Number) -> Result<Expr> {
        let from = self.program.number_of(value);
        if from.is_integer() && to.is_integer() {
            return Ok(self.program.convert(value, to));
        }
        self.need(&if from.bits < 32 {
            feature("the bits of narrow floats", core(450), core(310))
        } else {
            BIT_CASTS
        })?;
        let (float, integer) = if from.is_integer() { (to, from) } else { (from, to) };
        if float.with_components(1) == HALF && !self.dialect.target.vulkan {
            return Ok(self.cast_halves_in_pairs(value, to));
        }
        let (float_name, width) = match (float.base, float.bits) {
            (Base::Float8E4M3, _) => ("floate4m3", "EXT"),
            (Base::Float8E5M2, _) => ("floate5m2", "EXT"),
            (Base::BFloat16, _) => ("bfloat16", "EXT"),
            (_, 16) => ("float16", "16"),
            (_, 32) => ("float", ""),
            _ => ("double", "64"),
        };
        let (width, suffix) = if width == "EXT" { ("", width) } else { (width, "") };
        let integer_name = format!("{}{width}", if integer.base == Base::Int { "int" } else { "uint" });
        let (source, result) =
            if from.is_integer() { (&integer_name[..], float_name) } else { (float_name, &integer_name[..]) };
        let capitals = if result == "bfloat16" { 2 } else { 1 };
        let name = format!("{source}BitsTo{}{}{suffix}", result[..capitals].to_uppercase(), &result[capitals..]);
        Ok(self.call_as(&name, to, &[value]))
    }

    /// Casts between 16-bit floats and integers with the only functions that all of OpenGL's extensions have.
    fn cast_halves_in_pairs(&mut self, value: Expr, to: Number) -> Expr {
        let pair = HALF.with_components(2);
        let mut parts = Args::new();
        for component in 0..to.components {
            let part = self.program.swizzle(value, [component]);
            parts.push(if to.is_integer() {
                let twice = self.program.splat(part, 2);
                let word = self.call_as("packFloat2x16", Number::UINT, &[twice]);
                self.program.convert(word, to.with_components(1))
            } else {
                let word = self.program.convert(part, Number::UINT);
                let both = self.call_as("unpackFloat2x16", pair, &[word]);
                self.program.swizzle(both, [0])
            });
        }
        self.program.vector(to, &parts)
    }

    /// [`regroup`](Self::regroup) without `pack32` and its kin, which OpenGL's extensions lack.
    fn regroup_by_shifts(&mut self, value: Expr, to: Number) -> Expr {
        let program = &mut *self.program;
        let from = program.number_of(value);
        let narrow_bits = from.bits.min(to.bits);
        let ratio = from.bits.max(to.bits) / narrow_bits;
        let shifted = |program: &mut Program<'_>, op, value, position: u8| {
            let count = program.uint(u32::from(position) * u32::from(narrow_bits));
            if position == 0 { value } else { program.binary(op, value, count) }
        };
        let scalar = to.with_components(1);
        let mut parts = Args::new();
        for component in 0..to.components {
            let part = if from.bits > to.bits {
                let whole = program.swizzle(value, [component / ratio]);
                shifted(program, BinaryOp::ShiftRight, whole, component % ratio)
            } else {
                let mut pieces = Args::new();
                for position in 0..ratio {
                    let piece = program.swizzle(value, [component * ratio + position]);
                    let piece = program.convert(piece, Number { bits: to.bits.max(32), ..scalar });
                    pieces.push(shifted(program, BinaryOp::ShiftLeft, piece, position));
                }
                pieces[1..].iter().fold(pieces[0], |all, &piece| program.binary(BinaryOp::BitOr, all, piece))
            };
            parts.push(program.convert(part, scalar));
        }
        program.vector(to, &parts)
    }

    /// Unsigned integers as others of another width, the first in the lowest bits.
    fn regroup(&mut self, value: Expr, to: Number) -> Expr {
        let from = self.program.number_of(value);
        let ratio = from.bits.max(to.bits) / from.bits.min(to.bits);
        let is_64 = from.bits.max(to.bits) == 64 && ratio == 2;
        if ratio > 1 && !is_64 && !self.dialect.target.vulkan {
            return self.regroup_by_shifts(value, to);
        }
        let mut parts = Args::new();
        if from.bits < to.bits {
            for component in 0..to.components {
                let group = self.program.swizzle(value, (0..ratio).map(|part| component * ratio + part));
                let name = if is_64 { "packUint2x32".into() } else { format!("pack{}", to.bits) };
                parts.push(self.call_as(&name, to.with_components(1), &[group]));
            }
        } else if from.bits > to.bits {
            for component in 0..from.components {
                let whole = self.program.swizzle(value, [component]);
                let name = if is_64 { "unpackUint2x32".into() } else { format!("unpack{}", to.bits) };
                parts.push(self.call_as(&name, to.with_components(ratio), &[whole]));
            }
        } else {
            return value;
        }
        self.program.vector(to, &parts)
    }

    pub(super) fn address_of(&mut self, place: Expr) -> Expr {
        let address = Address::of(self.program, place);
        let base = self.program.arg(address.base, 0);
        if address.offset == 0 && address.steps.is_empty() {
            return self.program.add(Kind::Convert, self.ty(), &[base]);
        }
        let mut sum = self.program.convert(base, ADDRESS);
        for (index, stride) in address.steps {
            let index = self.program.with_sign(index, Base::Int);
            let stride = self.program.literal(ADDRESS, stride.into());
            let index = self.program.convert(index, ADDRESS);
            let distance = self.program.binary(BinaryOp::Mul, index, stride);
            sum = self.program.binary(BinaryOp::Add, sum, distance);
        }
        if address.offset != 0 {
            let offset = self.program.literal(ADDRESS, address.offset.into());
            sum = self.program.binary(BinaryOp::Add, sum, offset);
        }
        self.program.add(Kind::Convert, self.ty(), &[sum])
    }
}
