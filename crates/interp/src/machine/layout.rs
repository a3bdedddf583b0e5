//! Where the scalars of a type lie, in cells and in the bytes of a buffer.

use smallvec::{SmallVec, smallvec};
use spirv_kit_eval::{Scalar, Shape};
use spirv_kit_ir::grammar::{Decoration, Op, Scope};
use spirv_kit_ir::{Id, InstRef, Type};

use super::cooperative::Grid;
use super::{MAX_CELLS, Machine};
use crate::error::{Halt, Supported};
use crate::outcome::size_of;

/// The cells of a pointer (its offset and its region) and of a sampled image (its image and its sampler).
pub(super) const PAIR: u64 = 2;
/// The most elements of a cooperative matrix.
const MAX_GRID: u64 = 1 << 16;

/// What the machine knows of a type. Offsets in bytes come from the module's decorations, never from a packing rule.
#[derive(Clone, Default)]
pub(super) struct Layout {
    /// `None` for a type that the interpreter does not know.
    cells: Option<u64>,
    pub(super) shape: Option<Shape>,
    /// The scalar of a type that has a shape, of a longer vector, or of a cooperative matrix.
    pub(super) component: Option<Scalar>,
    /// A cooperative matrix counts as an array of the elements that one invocation holds.
    pub(super) cooperative: Option<Grid>,
    /// The number of elements or members; a runtime array has no end.
    pub(super) count: u64,
    pub(super) array_stride: u32,
    members: Box<[Member]>,
}

#[derive(Clone, Copy)]
struct Member {
    cell: u64,
    byte: u32,
    matrix: MatrixLayout,
}

/// How the matrices within a struct's member lie in a buffer. It is narrow so that it fits a pointer's second cell.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct MatrixLayout {
    pub(super) stride: u16,
    pub(super) is_row_major: bool,
}

impl MatrixLayout {
    /// As it stands in a pointer's second cell: the stride in bits 32 to 47, and `RowMajor` in bit 48.
    #[inline]
    pub(super) fn to_bits(self) -> u64 {
        u64::from(self.stride) << 32 | u64::from(self.is_row_major) << 48
    }

    #[inline]
    pub(super) fn from_bits(bits: u64) -> Self {
        Self { stride: (bits >> 32) as u16, is_row_major: bits >> 48 != 0 }
    }
}

/// A part of a value, by its type and its distance from the start.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub(super) ty: Id,
    pub(super) cell: u64,
    pub(super) byte: u64,
    pub(super) matrix: MatrixLayout,
}

impl Part {
    pub(super) fn whole(ty: Id, matrix: MatrixLayout) -> Self {
        Self { ty, cell: 0, byte: 0, matrix }
    }
}

/// What a cell holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Leaf {
    Number(Scalar),
    /// The first cell of a pointer.
    Address,
    /// The second cell of a pointer.
    Region,
    /// An image, a sampler, or the state of a ray query.
    Handle,
}

impl Leaf {
    pub(super) fn scalar(self) -> Scalar {
        if let Self::Number(scalar) = self { scalar } else { Scalar::Int(64) }
    }
}

/// Each cell of a value, with its offset in bytes.
pub(super) type Leaves = SmallVec<[(Leaf, u64); 4]>;

impl Machine<'_> {
    pub(super) fn define_type(&mut self, inst: InstRef<'_>) -> Result<(), Halt> {
        let id = inst.id();
        let cells_of = |ty: Id| self.layouts[ty].cells.supported();
        let mut members = Vec::new();
        let mut cooperative = None;
        let repeated = |element, count: u64| Ok((cells_of(element)?.saturating_mul(count), count));
        let (cells, count) = match self.module.ty(id) {
            Type::Bool | Type::Int { .. } | Type::Float { .. } => {
                Scalar::of(self.module, id).map(|_| (1, 0)).supported()?
            }
            Type::Vector { element, count } | Type::Matrix { column: element, count } => {
                repeated(element, count.into())?
            }
            Type::Array { element, length } | Type::VectorId { element, count: length } => {
                let length = *self.slots(length)?.first().supported()?;
                if length.bits == 0 && length.origin.is_from_input() {
                    self.trace.empty_length.get_or_insert(length.origin);
                }
                repeated(element, length.cell().filter(|&length| length > 0).supported()?)?
            }
            Type::CooperativeMatrix { element, scope, rows, columns, .. } => {
                let grid = Grid { rows: self.scalar(rows)?.supported()?, columns: self.scalar(columns)?.supported()? };
                let is_known =
                    self.scalar(scope)? == Some(Scope::Subgroup.0.into()) && (1..=MAX_GRID).contains(&grid.len());
                cooperative = Some(is_known.then_some(grid).supported()?);
                repeated(element, grid.len().div_ceil(self.lanes.into()))?
            }
            Type::RuntimeArray { element } => (repeated(element, 0)?.0, i32::MAX as u64),
            Type::Struct { members: types } => {
                let mut cell = 0u64;
                for (index, &ty) in (0..).zip(types) {
                    let decoration = |decoration| self.decoration(id, Some(index), decoration);
                    let matrix = MatrixLayout {
                        stride: decoration(Decoration::MatrixStride).unwrap_or(0).try_into().ok().supported()?,
                        is_row_major: decoration(Decoration::RowMajor).is_some(),
                    };
                    members.push(Member { cell, byte: decoration(Decoration::Offset).unwrap_or(0), matrix });
                    cell = cell.saturating_add(cells_of(ty)?);
                }
                (cell, types.len() as u64)
            }
            Type::Pointer { .. } | Type::UntypedPointer { .. } | Type::SampledImage { .. } => (PAIR, 0),
            Type::Image(_) | Type::Sampler | Type::Other(Op::TypeAccelerationStructureKHR | Op::TypeRayQueryKHR) => {
                (1, 0)
            }
            Type::Void | Type::Function { .. } => (0, 0),
            _ => return Err(Halt::Unsupported),
        };
        let shape = Shape::of(self.module, id);
        let component = match self.module.ty(id) {
            Type::Vector { element, .. } | Type::VectorId { element, .. } | Type::CooperativeMatrix { element, .. } => {
                Scalar::of(self.module, element)
            }
            _ => shape.map(|shape| shape.scalar),
        };
        self.layouts[id] = Layout {
            cells: Some(cells),
            shape,
            component,
            cooperative,
            count,
            array_stride: self
                .decoration(id, None, Decoration::ArrayStride)
                .or(component.map(|scalar| size_of(scalar) as u32))
                .unwrap_or(0),
            members: members.into(),
        };
        Ok(())
    }

    pub(super) fn define_forward_pointer(&mut self, pointer: Id) {
        self.layouts[pointer].cells = Some(PAIR);
    }

    pub(super) fn is_pointer(&self, ty: Id) -> bool {
        matches!(self.module.op_of(ty), Op::TypePointer | Op::TypeUntypedPointerKHR)
    }

    /// The cells of a value of this type.
    #[inline]
    pub(super) fn size(&self, ty: Id) -> Result<usize, Halt> {
        let cells = self.layouts[ty].cells.supported()?;
        if cells > MAX_CELLS as u64 { Err(Halt::MemoryLimit) } else { Ok(cells as usize) }
    }

    /// An element or member of `part`; `None` past the last.
    #[inline]
    pub(super) fn element(&self, part: Part, index: u64) -> Option<Part> {
        let layout = &self.layouts[part.ty];
        let ty = self.module.element_type(part.ty, u32::try_from(index).ok().filter(|_| index < layout.count)?)?;
        let (cell, byte, matrix) = if let Some(member) = layout.members.get(index as usize) {
            (member.cell, member.byte.into(), member.matrix)
        } else {
            // The matrix stride lies between the columns of a column-major matrix, and between the components in a
            // column of a row-major one.
            let stride = match layout.shape {
                Some(shape) if (shape.columns > 1) != part.matrix.is_row_major => part.matrix.stride.into(),
                Some(shape) => size_of(shape.scalar),
                None => layout.array_stride.into(),
            };
            (self.layouts[ty].cells?.saturating_mul(index), stride * index, part.matrix)
        };
        // A block's `RowMajor` can be on members that hold no matrix.
        let is_plain_vector = layout.shape.is_none() && self.layouts[ty].shape.is_some_and(|shape| shape.columns == 1);
        let matrix = if is_plain_vector { MatrixLayout::default() } else { matrix };
        Some(Part { ty, cell: part.cell.saturating_add(cell), byte: part.byte.wrapping_add(byte), matrix })
    }

    /// What each cell of a value of this type holds, in order.
    pub(super) fn leaves(&self, ty: Id, matrix: MatrixLayout) -> Result<Leaves, Halt> {
        if let Some(Shape { scalar, rows, columns: 1 }) = self.layouts[ty].shape.filter(|_| !matrix.is_row_major) {
            return Ok((0..u64::from(rows)).map(|index| (Leaf::Number(scalar), index * size_of(scalar))).collect());
        }
        let mut leaves = Leaves::with_capacity(self.size(ty)?);
        let mut pending: SmallVec<[Part; 8]> = smallvec![Part::whole(ty, matrix)];
        while let Some(part) = pending.pop() {
            let layout = &self.layouts[part.ty];
            match (layout.count, layout.shape, layout.cells) {
                (.., Some(0)) => {}
                (0, Some(shape), _) => leaves.push((Leaf::Number(shape.scalar), part.byte)),
                (0, ..) if self.is_pointer(part.ty) => {
                    leaves.extend([(Leaf::Address, part.byte), (Leaf::Region, part.byte)]);
                }
                (0, ..) => leaves.extend(std::iter::repeat_n((Leaf::Handle, part.byte), self.size(part.ty)?)),
                (count, ..) => pending.extend((0..count).rev().filter_map(|index| self.element(part, index))),
            }
        }
        Ok(leaves)
    }
}
