//! Turns the instructions that are left into WGSL's functions.

mod atomics;
mod barriers;
mod images;
mod math;
mod subgroups;

use spirv_kit_grammar::{Effects, ExecutionModel, ExtInstSet, Op};

pub(super) use self::barriers::Ordering;
pub(super) use self::subgroups::is_of_subgroup;
use super::{Wgsl, memory};
use crate::error::Result;
use crate::lower::Lowering;
use crate::tree::{Base, BinaryOp, Expr, ImageAccess, Kind, Length, Number, Ty, Type};

type Lower<'a, 'm, 'o> = crate::lower::Lower<'a, 'm, Wgsl<'o>>;

impl Lowering for Wgsl<'_> {
    const NAME: &'static str = "WGSL";

    fn any(lower: &mut Lower<'_, '_, '_>) -> Result<Expr> {
        let program = &mut *lower.program;
        let expr = lower.expr;
        let [a, b, c] = program.operands(expr);
        match program[expr].kind {
            Kind::Binary(op) => Ok(lower.binary_operator(op, a, b)),
            Kind::Ternary => lower.choice(a, b, c),
            Kind::Member(index) if program[a].kind == Kind::Construct => Ok(program.part(a, index)),
            Kind::Index if program.number_of(b).bits != 32 => {
                let index = program.convert(b, Number::INT);
                program.set_arg(expr, 1, index);
                Ok(expr)
            }
            Kind::Glsl(op) => lower.standard(op),
            // WebGPU has nowhere to print to, and the instruction is not semantic.
            Kind::Ext(ExtInstSet::DebugPrintf, _) => Ok(lower.nothing()),
            Kind::Op(op) => {
                let families = [
                    Lower::arithmetic,
                    Lower::other,
                    Lower::image_query,
                    Lower::atomic,
                    Lower::barrier,
                    Lower::subgroup,
                ];
                lower.op(op, &families)
            }
            _ => Ok(expr),
        }
    }

    fn image_access(lower: &mut Lower<'_, '_, '_>, access: ImageAccess) -> Result<Expr> {
        lower.image_access(access)
    }
}

impl Lower<'_, '_, '_> {
    fn binary_operator(&mut self, op: BinaryOp, a: Expr, b: Expr) -> Expr {
        let is_vector = !self.program.number_of(a).is_scalar();
        match op {
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight => {
                let count = self.with_32_bits(b, Base::Uint);
                self.program.set_arg(self.expr, 1, count);
            }
            // `&&` and `||` take only scalars.
            BinaryOp::And if is_vector => self.program[self.expr].kind = Kind::Binary(BinaryOp::BitAnd),
            BinaryOp::Or if is_vector => self.program[self.expr].kind = Kind::Binary(BinaryOp::BitOr),
            _ => {}
        }
        self.expr
    }

    /// `select` takes scalars and vectors. Anything else is chosen from an array of the two.
    fn choice(&mut self, condition: Expr, if_true: Expr, if_false: Expr) -> Result<Expr> {
        let ty = self.ty();
        if self.program.is_opaque(ty) {
            return Err(self.program.unsupported("WGSL cannot choose between textures or samplers"));
        }
        if self.program.as_number(ty).is_some_and(|number| !number.is_matrix()) {
            return Ok(self.expr);
        }
        let both = self.program.intern(Type::Array { element: ty, length: Length::Fixed(2), stride: 0 });
        let both = self.program.construct(both, &[if_false, if_true]);
        let index = self.program.convert(condition, Number::INT);
        Ok(self.program.element(both, index))
    }

    fn other(&mut self, op: Op) -> Result<Option<Expr>> {
        let [a, b] = self.program.operands(self.expr);
        Ok(Some(match op {
            Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation => {
                self.need_fragment_stage("discard")?;
                self.program.word("discard", Ty::default(), Effects::ALL)
            }
            Op::ArrayLength => {
                let array = self.program.part(a, self.known(b)?);
                let length = memory::array_length(self.program, array);
                self.as_result(length)
            }
            _ => return Ok(None),
        }))
    }

    fn need_fragment_stage(&self, what: &str) -> Result<()> {
        if self.program.entry.stage == ExecutionModel::Fragment {
            return Ok(());
        }
        Err(self.program.unsupported(format_args!("in WGSL only a fragment stage can {what}")))
    }
}
