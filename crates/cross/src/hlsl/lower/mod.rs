//! Turns the instructions that are left into HLSL's functions and methods.

mod atomics;
mod bits;
mod helpers;
mod images;
mod math;
mod rays;
mod waves;

use spirv_kit_grammar::{BuiltIn, Effects, ExtInstSet, Op, StorageClass};

pub(super) use self::waves::wave_built_in;
use super::dialect::Hlsl;
use super::memory;
use crate::error::Result;
use crate::tree::{Base, BinaryOp, Expr, ImageAccess, Kind, Number, Program, Ty, UnaryOp};

/// The lowering of one expression.
struct Lower<'a, 'm, 'o> {
    program: &'a mut Program<'m>,
    hlsl: &'a mut Hlsl<'o>,
    expr: Expr,
}

pub(super) fn instructions(program: &mut Program<'_>, hlsl: &mut Hlsl<'_>) -> Result<()> {
    program.rewrite(|program, expr| Lower { program, hlsl, expr }.any())
}

impl Lower<'_, '_, '_> {
    fn any(&mut self) -> Result<Expr> {
        let (expr, [a, b]) = (self.expr, self.program.operands(self.expr));
        match self.program[expr].kind {
            Kind::Binary(op) => return self.binary_operator(op, a, b),
            Kind::Unary(UnaryOp::Complement) => self.want(40, "operators on bits")?,
            Kind::Ternary if self.program.is_opaque(self.ty()) => {
                return Err(self.program.unsupported("HLSL cannot choose between handles"));
            }
            Kind::Member(index) if self.program[a].kind == Kind::Construct => return Ok(self.program.part(a, index)),
            Kind::Index => {
                let index = self.program.plain_index(a, b);
                self.program.set_arg(expr, 1, index);
            }
            Kind::Glsl(op) => return self.standard(op),
            // Direct3D has nowhere to print to, and the instruction is not semantic.
            Kind::Ext(ExtInstSet::DebugPrintf, _) => return Ok(self.nothing()),
            Kind::Op(op) => return self.op(op),
            _ => {}
        }
        Ok(expr)
    }

    fn binary_operator(&mut self, op: BinaryOp, a: Expr, b: Expr) -> Result<Expr> {
        match op {
            BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor => self.want(40, "operators on bits")?,
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight => {
                self.want(40, "operators on bits")?;
                // Some compilers give both operands one type, which would make a signed shift unsigned.
                let count =
                    self.program.convert(b, self.program.number_of(a).with_lanes(self.program.number_of(b).lanes));
                self.program.set_arg(self.expr, 1, count);
            }
            // HLSL 2021 has these only for scalars, and earlier versions lack the functions that replace them.
            BinaryOp::And | BinaryOp::Or if !self.program.number_of(a).is_scalar() => {
                return Ok(self.program.by_lane(&[a, b], |program, parts| program.binary(op, parts[0], parts[1])));
            }
            _ => {}
        }
        Ok(self.expr)
    }

    fn op(&mut self, op: Op) -> Result<Expr> {
        if let Some(access) = ImageAccess::of(self.program, self.expr) {
            return self.image_access(access);
        }
        let families = [
            Self::arithmetic,
            Self::bits,
            Self::other,
            Self::image_query,
            Self::synchronization,
            Self::wave,
            Self::ray_query,
        ];
        for family in families {
            if let Some(lowered) = family(self, op)? {
                return Ok(lowered);
            }
        }
        Err(self.program.unsupported(format_args!("{op} has no translation to HLSL")))
    }

    fn other(&mut self, op: Op) -> Result<Option<Expr>> {
        let [a, b] = self.program.operands(self.expr);
        Ok(Some(match op {
            Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation => {
                self.program.word("discard", Ty::default(), Effects::ALL)
            }
            Op::IsHelperInvocationEXT => {
                match self.program.find_built_in(BuiltIn::HelperInvocation, StorageClass::Input) {
                    Some(helper) => self.program.read(helper),
                    None => self.call("IsHelperLane", &[]),
                }
            }
            // The order is a property of the resources.
            Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT => self.nothing(),
            Op::SetMeshOutputsEXT => self.call("SetMeshOutputCounts", &[a, b]),
            Op::ArrayLength => self.array_length(a, self.known(b)?)?,
            _ => return Ok(None),
        }))
    }

    fn array_length(&mut self, block: Expr, member: u32) -> Result<Expr> {
        let var =
            self.program.root(block).filter(|&var| self.program[var].class() == Some(StorageClass::StorageBuffer));
        let var = var.ok_or_else(|| self.program.unsupported("HLSL knows the size only of a storage buffer"))?;
        let array = self.program.part(block, member);
        let (buffer, address) = memory::locate(self.program, self.hlsl, var, array)?;
        let size = self.out_argument("size", Number::UINT);
        self.run_method("GetDimensions", &[buffer, size]);
        let (mut bytes, stride) = (self.program.load(size), address.stride(self.program).max(1));
        if address.offset != 0 {
            bytes = self.with_constant(BinaryOp::Sub, bytes, address.offset.into());
        }
        let length = if stride == 1 { bytes } else { self.with_constant(BinaryOp::Div, bytes, stride.into()) };
        Ok(self.as_result(length))
    }

    fn need(&self, model: u32, what: &str) -> Result<()> {
        self.hlsl.target.need(self.program, model, what)
    }

    fn want(&mut self, model: u32, what: &'static str) -> Result<()> {
        self.hlsl.target.want(self.program, model, what)
    }

    fn ty(&self) -> Ty {
        self.program[self.expr].ty
    }

    fn result(&self) -> Number {
        self.program.number_of(self.expr)
    }

    /// A number as the expression's type.
    fn as_result(&mut self, value: Expr) -> Expr {
        self.program.convert(value, self.result())
    }

    /// What an instruction becomes that leaves no statement.
    fn nothing(&mut self) -> Expr {
        self.program.bool(true)
    }

    /// A call with the expression's type and effects.
    fn call(&mut self, name: &str, args: &[Expr]) -> Expr {
        self.program.intrinsic_like(self.expr, name, args)
    }

    /// A call that gives `number`, with the expression's effects.
    fn call_as(&mut self, name: &str, number: Number, args: &[Expr]) -> Expr {
        let ty = self.program.intern(number);
        self.program.intrinsic_with(name, ty, args, self.program[self.expr].effects)
    }

    fn method_as(&mut self, name: &str, number: Number, args: &[Expr]) -> Expr {
        let ty = self.program.intern(number);
        self.program.method(name, ty, args, self.program[self.expr].effects)
    }

    /// Emits a call of a method that gives its results through its arguments.
    fn run_method(&mut self, name: &str, args: &[Expr]) {
        let call = self.program.method(name, Ty::default(), args, Effects::READS | Effects::WRITES);
        self.program.anchor(call);
    }

    fn out_argument(&mut self, name: &str, number: Number) -> Expr {
        let ty = self.program.intern(number);
        self.program.named_temporary(name, ty)
    }

    /// A scalar or vector with 32 bits of a kind in each lane.
    fn with_32_bits(&mut self, value: Expr, base: Base) -> Expr {
        self.program.convert(value, Number::scalar(base, 32).with_lanes(self.program.number_of(value).lanes))
    }

    /// An integer operator with a literal on the right.
    fn with_constant(&mut self, op: BinaryOp, value: Expr, bits: u64) -> Expr {
        let constant = self.program.literal(self.program.number_of(value).with_lanes(1), bits);
        self.program.binary(op, value, constant)
    }

    /// An operand that HLSL can only take into account if it is known.
    fn known(&self, value: Expr) -> Result<u32> {
        let bits = self.program.as_literal(value);
        bits.map(|bits| bits as u32).ok_or_else(|| self.program.unsupported("the operand must be a plain constant"))
    }
}
