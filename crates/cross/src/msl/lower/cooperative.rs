//! Cooperative matrices, which Metal calls SIMD-group matrices (MSL 4.1, 2.4 and 6.8).

use spirv_kit_grammar::{CooperativeMatrixLayout, Effects, Op};

use super::Lower;
use crate::error::Result;
use crate::msl::dialect::number_name;
use crate::msl::helpers;
use crate::msl::metal::space;
use crate::tree::{BinaryOp, Expr, Kind, Number, Program, Ty, Type};

fn element_of(program: &Program<'_>, ty: Ty) -> Option<Number> {
    if let Type::CooperativeMatrix { element, .. } = program[ty] { Some(element) } else { None }
}

/// Refuses arithmetic on such matrices, and access to their elements. Instructions are refused where they are lowered.
pub(super) fn check_uses(program: &mut Program<'_>) -> Result<()> {
    if !(0..program.type_count()).any(|index| element_of(program, Ty::new(index)).is_some()) {
        return Ok(());
    }
    program.rewrite(|program, expr| {
        let looks_inside = match program[expr].kind {
            Kind::Op(op) => !matches!(
                op,
                Op::CooperativeMatrixStoreKHR | Op::CooperativeMatrixMulAddKHR | Op::CooperativeMatrixLengthKHR
            ),
            kind => !matches!(kind, Kind::Load | Kind::Call(_) | Kind::Ternary | Kind::Construct),
        };
        if looks_inside && program.args(expr).iter().any(|&arg| element_of(program, program[arg].ty).is_some()) {
            return Err(
                program.unsupported("Metal can only fill, load, store, and multiply and add cooperative matrices")
            );
        }
        Ok(expr)
    })
}

impl Lower<'_, '_, '_> {
    pub(super) fn cooperative(&mut self, op: Op) -> Result<Option<Expr>> {
        let [a, b, c, d] = self.program.operands(self.expr);
        Ok(Some(match op {
            Op::CooperativeMatrixLoadKHR => {
                let element = element_of(self.program, self.ty()).unwrap_or(Number::FLOAT);
                let args = self.memory_of_matrix(element, a, b, c)?;
                helpers::define(self.program, "spvLoadMatrix");
                let name = format!("spvLoadMatrix<simdgroup_{}8x8>", number_name(element));
                self.program.intrinsic_with(&name, self.ty(), &args, Effects::ALL)
            }
            Op::CooperativeMatrixStoreKHR => {
                let element = element_of(self.program, self.program[b].ty).unwrap_or(Number::FLOAT);
                let [first, stride, by_columns] = self.memory_of_matrix(element, a, c, d)?;
                let origin = self.word("ulong2(0)");
                self.program.intrinsic_with(
                    "simdgroup_store",
                    Ty::default(),
                    &[b, first, stride, origin, by_columns],
                    Effects::ALL,
                )
            }
            Op::CooperativeMatrixMulAddKHR => {
                let element = element_of(self.program, self.ty());
                if [a, b, c].iter().any(|&matrix| element_of(self.program, self.program[matrix].ty) != element) {
                    return Err(self.program.unsupported("Metal multiplies and adds only matrices of one type"));
                }
                self.call("spvMultiplyAdd", &[a, b, c])
            }
            Op::CooperativeMatrixLengthKHR => {
                let elements = self.program.uint(8 * 8);
                let threads = self.dialect.system_value(self.program, "thread_execution_width", Number::UINT);
                let threads = self.program.read(threads);
                let each = self.program.binary(BinaryOp::Div, elements, threads);
                self.as_result(each)
            }
            _ => return Ok(None),
        }))
    }

    /// The address of a matrix, its stride in elements, and whether that is from column to column.
    fn memory_of_matrix(&mut self, element: Number, first: Expr, layout: Expr, stride: Expr) -> Result<[Expr; 3]> {
        let by_columns = match CooperativeMatrixLayout(self.known(layout)?) {
            CooperativeMatrixLayout::RowMajorKHR => false,
            CooperativeMatrixLayout::ColumnMajorKHR => true,
            other => return Err(self.program.unsupported(format_args!("Metal has no matrices in the layout {other}"))),
        };
        let pointee = self.program.as_number(self.program[first].ty).filter(|_| self.program.is_place(first));
        let Some(pointee) = pointee.filter(|_| stride != Expr::default()) else {
            return Err(self
                .program
                .unsupported("a cooperative matrix must lie in an array of numbers, with a stride"));
        };
        let space = self.program.root(first).map_or(self.dialect.pointer_space, |var| space(self.program, var));
        if space.starts_with("volatile") {
            return Err(self.program.unsupported("Metal has no cooperative matrices in coherent or aliased memory"));
        }

        // The module counts the stride in what the pointer points to.
        let mut stride = self.unsigned(stride);
        let step = u32::from(pointee.bits / 8) * u32::from(pointee.components);
        let own = u32::from(element.bits / 8);
        if step != own {
            let [step, own] = [step, own].map(|bytes| self.program.uint(bytes));
            let bytes = self.program.binary(BinaryOp::Mul, stride, step);
            stride = self.program.binary(BinaryOp::Div, bytes, own);
        }
        let address = self.dialect.address(self.program, first, number_name(element));
        Ok([address, stride, self.program.bool(by_columns)])
    }
}
