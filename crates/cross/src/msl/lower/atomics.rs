//! Atomics. Metal's are relaxed, so one that orders other accesses stands between fences.

use spirv_kit_grammar::{Dim, Effects, MemorySemantics, Op};

use super::Lower;
use crate::error::Result;
use crate::msl::dialect::number_name;
use crate::msl::features;
use crate::msl::metal::space;
use crate::tree::{Args, Base, BinaryOp, Expr, Kind, Number, Ty};

/// The name of an operation, and the signedness that it needs.
fn operation(op: Op) -> Option<(&'static str, Option<Base>)> {
    Some(match op {
        Op::AtomicLoad => ("load", None),
        Op::AtomicStore => ("store", None),
        Op::AtomicExchange => ("exchange", None),
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => ("compare_exchange", None),
        Op::AtomicIAdd | Op::AtomicIIncrement | Op::AtomicFAddEXT => ("fetch_add", None),
        Op::AtomicISub | Op::AtomicIDecrement => ("fetch_sub", None),
        Op::AtomicAnd => ("fetch_and", None),
        Op::AtomicOr => ("fetch_or", None),
        Op::AtomicXor => ("fetch_xor", None),
        Op::AtomicSMin => ("fetch_min", Some(Base::Int)),
        Op::AtomicSMax => ("fetch_max", Some(Base::Int)),
        Op::AtomicUMin => ("fetch_min", Some(Base::Uint)),
        Op::AtomicUMax => ("fetch_max", Some(Base::Uint)),
        _ => return None,
    })
}

impl Lower<'_, '_, '_> {
    pub(super) fn atomic(&mut self, op: Op) -> Result<Option<Expr>> {
        operation(op).map(|(name, sign)| self.named_atomic(op, name, sign)).transpose()
    }

    fn named_atomic(&mut self, op: Op, name: &str, sign: Option<Base>) -> Result<Expr> {
        let args = self.program.arg_list(self.expr);
        let compares = name == "compare_exchange";
        let [mut place, scope, semantics] = self.program.operands(self.expr);
        let held = self.program.number_of(place);
        let mut number = held.with_base(sign.filter(|_| held.is_integer()).unwrap_or(held.base));
        let is_shared = self.program.root(place).is_some_and(|var| !space(self.program, var).ends_with("device"))
            && self.program.is_place(place);
        match (number.base, number.bits, number.components) {
            (Base::Float, 32, 1) if op == Op::AtomicFAddEXT && is_shared => {
                return Err(self.program.unsupported("Metal adds floats atomically only in buffers"));
            }
            (Base::Float, 32, 1) if op == Op::AtomicFAddEXT => self.need(&features::FLOAT_ATOMICS)?,
            (Base::Float, 32, 1) => number = Number::UINT,
            (Base::Int | Base::Uint, 32, 1) => {}
            _ => return Err(self.program.unsupported("Metal has such atomics only on 32-bit scalars")),
        }
        let mut values: Args =
            args.iter().skip(if compares { 4 } else { 3 }).map(|&value| self.reinterpret(value, number)).collect();
        values
            .extend(matches!(op, Op::AtomicIIncrement | Op::AtomicIDecrement).then(|| self.program.literal(number, 1)));
        let reach = self.reach(scope);
        let order = self.semantics(semantics);
        let both = MemorySemantics::AcquireRelease | MemorySemantics::SequentiallyConsistent;
        if order.intersects(MemorySemantics::Release | both) {
            self.fence(reach, order)?;
        }
        let ty = if op == Op::AtomicStore { Ty::default() } else { self.program.intern(number) };
        let is_texel = matches!(self.program[place].kind, Kind::Op(Op::ImageTexelPointer));
        let result = if is_texel && self.dialect.has(&features::TEXTURE_ATOMICS) {
            match (name.strip_prefix("fetch_"), &values[..]) {
                _ if number == held => self.texel_atomic(place, name, ty, &values)?,
                (Some(extreme @ ("min" | "max")), &[value]) => self.texel_extreme_by_swaps(place, extreme, value)?,
                _ => return Err(self.program.unsupported("Metal's atomics on a texture have the type of its texels")),
            }
        } else {
            if is_texel {
                place = self.backing_element(place)?;
            }
            values.insert(0, self.dialect.address(self.program, place, &format!("atomic_{}", number_name(number))));
            let name = if compares { "spvCompareExchange".into() } else { format!("atomic_{name}_explicit") };
            values.extend((!compares).then(|| self.word("memory_order_relaxed")));
            crate::msl::helpers::define(self.program, &name);
            self.program.intrinsic_with(&name, ty, &values, Effects::ALL)
        };
        self.program.anchor(result);
        if order.intersects(MemorySemantics::Acquire | both) {
            self.fence(reach, order)?;
        }
        Ok(if op == Op::AtomicStore { result } else { self.reinterpret(result, self.result()) })
    }

    fn texel_atomic(&mut self, pointer: Expr, name: &str, ty: Ty, values: &[Expr]) -> Result<Expr> {
        let [image, coordinate] = self.program.operands(pointer);
        let texture = self.program.load(image);
        let number = self.program.number_of(pointer);
        let shape = self.shape_of(texture)?;
        if shape.multisampled {
            return Err(self.program.unsupported("Metal has no atomics on multisampled textures"));
        }
        if self.dialect.texture_dim(shape) == Dim::Cube {
            self.need(&features::CUBE_ATOMICS)?;
        }
        let mut args = Args::from_slice(&[texture]);
        if name == "compare_exchange" {
            args.extend_from_slice(values);
            args.extend(self.texel_place(texture, shape, coordinate));
            return Ok(self.call_as("spvTexelCompareExchange", number, &args));
        }
        args.extend(self.texel_place(texture, shape, coordinate));
        args.extend(values.iter().map(|&value| self.program.splat(value, 4)));
        let texel = if ty == Ty::default() { ty } else { self.program.intern(number.with_components(4)) };
        let result = self.program.method(&format!("atomic_{name}"), texel, &args, Effects::ALL);
        Ok(if ty == Ty::default() { result } else { self.program.part(result, 0) })
    }

    /// The minimum or maximum with a value whose signedness is not that of the texels.
    fn texel_extreme_by_swaps(&mut self, pointer: Expr, extreme: &str, value: Expr) -> Result<Expr> {
        let held = self.program.number_of(pointer);
        let number = self.program.number_of(value);
        self.program.anchor(value);
        let swapping = self.program.start_swapping(held);
        let old = self.program.convert(swapping.guess, number);
        let new = self.like_first(extreme, &[old, value]);
        let new = self.program.convert(new, held);
        let found = self.texel_atomic(pointer, "compare_exchange", self.program[pointer].ty, &[new, swapping.guess])?;
        let old = self.program.finish_swapping(swapping, found);
        Ok(self.program.convert(old, number))
    }

    /// A texel in the buffer that backs its image, whose rows are aligned.
    fn backing_element(&mut self, pointer: Expr) -> Result<Expr> {
        let [image, coordinate] = self.program.operands(pointer);
        let buffer = self.program.root(image).and_then(|var| self.dialect.companions.get(&var)?.atomics);
        let buffer = buffer.ok_or_else(|| self.program.unsupported("the image of an atomic must be a variable"))?;
        let texture = self.program.load(image);
        let coordinate = self.unsigned(coordinate);
        let mut index = self.program.swizzle(coordinate, [0]);
        if self.shape_of(texture)?.dim == Dim::Dim2D {
            let width = self.extent(texture, "get_width", None);
            let row_length = self.like_first("spvRowLength", &[width]);
            let row = self.program.swizzle(coordinate, [1]);
            let row_start = self.program.binary(BinaryOp::Mul, row, row_length);
            index = self.program.binary(BinaryOp::Add, row_start, index);
        }
        let buffer = self.program.place(buffer);
        Ok(self.program.element(buffer, index))
    }
}
