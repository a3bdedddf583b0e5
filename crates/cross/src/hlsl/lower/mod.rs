//! Turns the instructions that are left into HLSL's functions and methods.

mod atomics;
mod bits;
mod helpers;
mod images;
mod math;
mod rays;
mod waves;

use spirv_kit_grammar::{BuiltIn, Effects, ExtInstSet, Op, StorageClass};

pub(super) use self::rays::ray_description;
pub(super) use self::waves::wave_built_in;
use super::dialect::Hlsl;
use super::memory;
use crate::error::Result;
use crate::hlsl::ShaderModel;
use crate::lower::Lowering;
use crate::tree::{BinaryOp, Expr, ImageAccess, Kind, Number, Ty, UnaryOp};

type Lower<'a, 'm, 'o> = crate::lower::Lower<'a, 'm, Hlsl<'o>>;

impl Lowering for Hlsl<'_> {
    const NAME: &'static str = "HLSL";

    fn any(lower: &mut Lower<'_, '_, '_>) -> Result<Expr> {
        let program = &mut *lower.program;
        let expr = lower.expr;
        let [a, b] = program.operands(expr);
        match program[expr].kind {
            Kind::Binary(op) => lower.binary_operator(op, a, b),
            Kind::Unary(UnaryOp::Complement) => lower.need_bits().map(|()| expr),
            Kind::Ternary if program.is_opaque(program[expr].ty) => {
                Err(program.unsupported("HLSL cannot choose between handles"))
            }
            Kind::Member(index) if matches!(program[a].kind, Kind::Construct) => Ok(program.part(a, index)),
            Kind::Index => {
                let index = program.plain_index(a, b);
                program.set_arg(expr, 1, index);
                Ok(expr)
            }
            Kind::Glsl(op) => lower.standard(op),
            // Direct3D has nowhere to print to, and the instruction is not semantic.
            Kind::Ext(ExtInstSet::DebugPrintf, _) => Ok(lower.nothing()),
            Kind::Op(op) => lower.op(
                op,
                &[
                    Lower::arithmetic,
                    Lower::bits,
                    Lower::other,
                    Lower::image_query,
                    Lower::synchronization,
                    Lower::wave,
                    Lower::ray_query,
                ],
            ),
            _ => Ok(expr),
        }
    }

    fn image_access(lower: &mut Lower<'_, '_, '_>, access: ImageAccess) -> Result<Expr> {
        lower.image_access(access)
    }
}

impl Lower<'_, '_, '_> {
    fn binary_operator(&mut self, op: BinaryOp, a: Expr, b: Expr) -> Result<Expr> {
        match op {
            BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor => self.need_bits()?,
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight => {
                self.need_bits()?;
                // Some compilers give both operands one type, which would make a signed shift unsigned.
                let count = self
                    .program
                    .convert(b, self.program.number_of(a).with_components(self.program.number_of(b).components));
                self.program.set_arg(self.expr, 1, count);
                // To DXC, a literal without a suffix has no width yet.
                if op == BinaryOp::ShiftRight && self.program.as_literal(a).is_some() && self.result() == Number::INT {
                    let typed = self.program.add(Kind::Convert, self.ty(), &[a]);
                    self.program.set_arg(self.expr, 0, typed);
                }
            }
            // HLSL 2021 has these only for scalars, and earlier versions lack the functions that replace them.
            BinaryOp::And | BinaryOp::Or if !self.program.number_of(a).is_scalar() => {
                return Ok(self
                    .program
                    .componentwise(&[a, b], |program, parts| program.binary(op, parts[0], parts[1])));
            }
            _ => {}
        }
        Ok(self.expr)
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
            // The module's own have become polyfills. This one indexes a flattened buffer, and is not negative.
            Op::SMod => self.program.binary(BinaryOp::Rem, a, b),
            Op::ArrayLength => self.array_length(a, self.known(b)?)?,
            _ => return Ok(None),
        }))
    }

    fn array_length(&mut self, block: Expr, member: u32) -> Result<Expr> {
        if self.dialect.is_structured_buffer(self.program, block) {
            let [count, stride] = ["count", "stride"].map(|name| self.out_argument(name, Number::UINT));
            let buffer = self.program.part(block, member);
            self.run_method("GetDimensions", &[buffer, count, stride]);
            let count = self.program.load(count);
            return Ok(self.as_result(count));
        }
        if !self.is_in_buffer(block) {
            return Err(self.program.unsupported("HLSL knows the size only of a storage buffer"));
        }
        let array = self.program.part(block, member);
        let (buffer, address) = memory::locate(self.program, self.dialect, array)?;
        let size = self.out_argument("size", Number::UINT);
        self.run_method("GetDimensions", &[buffer, size]);
        let mut bytes = self.program.load(size);
        let stride = address.stride(self.program).max(1);
        if address.offset != 0 {
            bytes = self.with_constant(BinaryOp::Sub, bytes, address.offset.into());
        }
        let length = if stride == 1 { bytes } else { self.with_constant(BinaryOp::Div, bytes, stride.into()) };
        Ok(self.as_result(length))
    }

    fn need(&self, model: ShaderModel, what: &'static str) -> Result<()> {
        self.dialect.target.need(self.program, model, what)
    }

    /// FXC folds operations on the bits of constants even for model 3.0. `limits` refuses the others there.
    fn need_bits(&self) -> Result<()> {
        self.dialect.target.need_exactly(self.program, "operations on bits")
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

    /// An integer operator with a literal on the right.
    fn with_constant(&mut self, op: BinaryOp, value: Expr, bits: u64) -> Expr {
        let constant = self.program.literal(self.program.number_of(value).with_components(1), bits);
        self.program.binary(op, value, constant)
    }
}
