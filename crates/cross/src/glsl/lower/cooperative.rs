//! Cooperative matrices.

use spirv_kit_grammar::{Effects, Op};

use super::Lower;
use crate::error::Result;
use crate::tree::{Base, Expr, Kind, Number, Ty, Type};

impl Lower<'_, '_, '_> {
    pub(super) fn cooperative(&mut self, op: Op) -> Result<Option<Expr>> {
        let [a, b, c, d] = self.program.operands(self.expr);
        Ok(Some(match op {
            Op::CooperativeMatrixLoadKHR => {
                let matrix = self.program.temporary(self.ty());
                let call = self.transfer("coopMatLoad", matrix, a, b, c)?;
                self.program.anchor(call);
                self.program.load(matrix)
            }
            Op::CooperativeMatrixStoreKHR => self.transfer("coopMatStore", b, a, c, d)?,
            Op::CooperativeMatrixMulAddKHR => {
                // The types say what is signed; only saturation is left to state.
                let operands = self.program.as_literal(d).unwrap_or(0);
                let is_signed = |value: Expr| matches!(self.program.type_of(value), Type::CooperativeMatrix { element, .. } if element.base == Base::Int);
                if [a, b, c, self.expr]
                    .into_iter()
                    .zip(0..)
                    .any(|(value, bit)| is_signed(value) != (operands >> bit & 1 != 0))
                {
                    return Err(self
                        .program
                        .unsupported("GLSL takes the signedness of a cooperative matrix from its type"));
                }
                let saturation = self.program.int(operands as i32 & 0x10);
                self.call("coopMatMulAdd", &[a, b, c, saturation])
            }
            Op::CooperativeMatrixLengthKHR => {
                let matrix = self.program.temporary(self.program[a].ty);
                let int = self.program.intern(Number::INT);
                let length = self.program.method("length", int, &[matrix], Effects::PURE);
                self.program.convert(length, self.result())
            }
            _ => return Ok(None),
        }))
    }

    fn transfer(&mut self, name: &str, matrix: Expr, first: Expr, layout: Expr, stride: Expr) -> Result<Expr> {
        let [array, index] = self.program.operands(first);
        if !matches!(self.program[first].kind, Kind::Index) || !self.program.is_aggregate(self.program[array].ty) {
            return Err(self.program.unsupported("a cooperative matrix must lie in an array"));
        }
        let stride = if stride == Expr::default() { self.program.uint(0) } else { stride };
        let args = [
            matrix,
            array,
            self.integer(index, Base::Uint),
            self.integer(stride, Base::Uint),
            self.integer(layout, Base::Int),
        ];
        Ok(self.program.intrinsic_with(name, Ty::default(), &args, Effects::ALL))
    }
}
