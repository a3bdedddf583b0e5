//! Where a place lies in memory that has an explicit layout.

use smallvec::SmallVec;
use spirv_kit_grammar::Decoration;

use super::{Expr, Kind, Length, Program, Ty, Type};

/// A place, as a distance in bytes from the variable or [`Kind::Deref`] that it is part of.
#[derive(Clone, Debug, Default)]
pub(crate) struct Address {
    pub(crate) base: Expr,
    pub(crate) ty: Ty,
    pub(crate) offset: u32,
    /// Each index that is not a literal, with its stride.
    pub(crate) steps: SmallVec<[(Expr, u32); 2]>,
    /// The layout of the matrix that the place is, holds or is a column of.
    pub(crate) matrix_stride: u32,
    pub(crate) row_major: bool,
}

impl Address {
    pub(crate) fn of(program: &mut Program<'_>, place: Expr) -> Self {
        let [whole, index] = program.operands(place);
        match program[place].kind {
            Kind::Member(member) => Self::of(program, whole).part(program, member),
            Kind::Swizzle(components) => Self::of(program, whole).part(program, components.as_slice()[0].into()),
            Kind::Index => {
                let whole = Self::of(program, whole);
                let mut element = whole.part(program, program.as_literal(index).unwrap_or(0) as u32);
                if program.as_literal(index).is_none() {
                    element.steps.push((index, whole.stride(program)));
                }
                element
            }
            _ => Self { base: place, ty: program[place].ty, ..Self::default() },
        }
    }

    /// The distance between the parts of an array, matrix or vector.
    pub(crate) fn stride(&self, program: &Program<'_>) -> u32 {
        match program[self.ty] {
            Type::Array { stride, .. } => stride,
            Type::Number(number) if number.is_matrix() != self.row_major => self.matrix_stride,
            Type::Number(number) => u32::from(number.bits / 8),
            _ => 0,
        }
    }

    pub(crate) fn part(&self, program: &mut Program<'_>, index: u32) -> Self {
        let mut part = Self { ty: program.part_type(self.ty, index), ..self.clone() };
        let distance = match program.members(self.ty).get(index as usize) {
            Some(member) => {
                part.matrix_stride = member.decorations.get(Decoration::MatrixStride).unwrap_or(0);
                part.row_major = member.decorations.has(Decoration::RowMajor) && program.holds_matrices(member.ty);
                member.decorations.get(Decoration::Offset).unwrap_or(0)
            }
            None => index.wrapping_mul(self.stride(program)),
        };
        part.offset = self.offset.wrapping_add(distance);
        part
    }
}

impl Program<'_> {
    /// Whether a type is a matrix, or an array of them.
    pub(crate) fn holds_matrices(&self, ty: Ty) -> bool {
        self.as_number(self.innermost(ty)).is_some_and(|number| number.is_matrix())
    }

    /// Whether a type is an array without a length.
    pub(crate) fn is_unsized(&self, ty: Ty) -> bool {
        matches!(self[ty], Type::Array { length: Length::Runtime, .. })
    }
}
