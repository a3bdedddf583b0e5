//! Cooperative matrices.

use spirv_kit_grammar::{CooperativeMatrixOperands, Effects, Op};

use super::Lower;
use crate::error::Result;
use crate::glsl::features::{NO_ES, extension};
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
                // The module's operands say what is signed. In GLSL the types do, and only saturation is left to state.
                let operands = CooperativeMatrixOperands(self.program.as_literal(d).unwrap_or(0) as u32);
                let left =
                    self.with_matrix_sign(a, operands.contains(CooperativeMatrixOperands::MatrixASignedComponentsKHR));
                let right =
                    self.with_matrix_sign(b, operands.contains(CooperativeMatrixOperands::MatrixBSignedComponentsKHR));
                let is_signed = operands.contains(CooperativeMatrixOperands::MatrixCSignedComponentsKHR);
                let addend = self.with_matrix_sign(c, is_signed);
                if is_signed != operands.contains(CooperativeMatrixOperands::MatrixResultSignedComponentsKHR) {
                    return Err(self
                        .program
                        .unsupported("in GLSL a product of matrices has the signedness of its addend"));
                }
                let saturation =
                    self.program.int((operands & CooperativeMatrixOperands::SaturatingAccumulationKHR).0 as i32);
                let effects = self.program[self.expr].effects;
                let ty = self.program[addend].ty;
                let sum = self.program.intrinsic_with("coopMatMulAdd", ty, &[left, right, addend, saturation], effects);
                if ty == self.ty() { sum } else { self.program.add(Kind::Convert, self.ty(), &[sum]) }
            }
            Op::CooperativeMatrixLengthKHR => {
                let matrix = self.program.temporary(self.program[a].ty);
                let int = self.program.intern(Number::INT);
                let length = self.program.method("length", int, &[matrix], Effects::PURE);
                self.program.convert(length, self.result())
            }
            Op::CooperativeMatrixConvertUseEXT => {
                self.need(&extension(&["GL_NV_cooperative_matrix2"], 450, NO_ES).vulkan())?;
                self.program.add(Kind::Convert, self.ty(), &[a])
            }
            _ => return Ok(None),
        }))
    }

    /// A matrix of integers with the same bits and this signedness. One of floats stays as it is.
    fn with_matrix_sign(&mut self, matrix: Expr, is_signed: bool) -> Expr {
        let base = if is_signed { Base::Int } else { Base::Uint };
        match self.program.type_of(matrix) {
            Type::CooperativeMatrix { element, shape } if element.is_integer() && element.base != base => {
                let ty = self.program.intern(Type::CooperativeMatrix { element: element.with_base(base), shape });
                self.program.add(Kind::Convert, ty, &[matrix])
            }
            _ => matrix,
        }
    }

    /// Whether an operand and the result are cooperative matrices of integers of one width.
    pub(super) fn are_integer_matrices(&self, operand: Expr) -> bool {
        let width = |expr: Expr| match self.program.type_of(expr) {
            Type::CooperativeMatrix { element, .. } if element.is_integer() => Some(element.bits),
            _ => None,
        };
        width(operand).is_some() && width(operand) == width(self.expr)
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
