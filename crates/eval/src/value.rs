//! Scalars, vectors and matrices whose lanes can be undefined.

use std::fmt;

use spirv_kit_ir::grammar::Op;
use spirv_kit_ir::{Constant, Id, Module, Type};

use crate::Scalar;

/// The lanes of the longest vector, and of the largest matrix.
pub(crate) const MAX_LANES: usize = 16;

/// The type of a [`Value`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The type of each lane.
    pub scalar: Scalar,
    /// The length of a vector or of a matrix's column; 1 for a scalar.
    pub lanes: u8,
    /// The columns of a matrix; otherwise 1.
    pub columns: u8,
}

impl Shape {
    /// The shape of a scalar, vector or matrix type of at most 16 lanes in all.
    #[inline]
    pub fn of(module: &Module, ty: Id) -> Option<Self> {
        let (column, columns) = match module.ty(ty) {
            Type::Matrix { column, count } => (column, count),
            _ => (ty, 1),
        };
        let (scalar, lanes) = module.lanes(column);
        let lanes = lanes.try_into().ok()?;
        let columns = columns.try_into().ok()?;
        Some(Self { scalar: Scalar::of(module, scalar)?, lanes, columns }).filter(|shape| shape.is_supported())
    }

    /// One lane.
    #[inline]
    pub const fn scalar(scalar: Scalar) -> Self {
        Self::vector(scalar, 1)
    }

    /// One column.
    #[inline]
    pub const fn vector(scalar: Scalar, lanes: u8) -> Self {
        Self { scalar, lanes, columns: 1 }
    }

    /// The lanes of all columns.
    #[inline]
    pub const fn len(self) -> usize {
        self.lanes as usize * self.columns as usize
    }

    /// Whether it has no lanes, which is true of no type.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub(crate) fn with_scalar(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }

    #[inline]
    pub(crate) fn is_supported(self) -> bool {
        (1..=MAX_LANES).contains(&self.len()) && (1..=64).contains(&self.scalar.width())
    }
}

/// The lanes of a scalar, a vector, or a matrix column by column. Equality is that of the bits.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Value {
    shape: Shape,
    /// A bit for each lane. The others hold zero.
    defined: u16,
    bits: [u64; MAX_LANES],
}

impl Value {
    /// A value with these lanes, cut to the scalar's width. `None` is an undefined lane, and so is a missing one.
    #[inline]
    pub fn new(shape: Shape, lanes: impl IntoIterator<Item = Option<u64>>) -> Self {
        let mut value = Self { shape, defined: 0, bits: [0; MAX_LANES] };
        let mask = shape.scalar.mask();
        for (index, lane) in (0..shape.len().min(MAX_LANES)).zip(lanes) {
            value.defined |= u16::from(lane.is_some()) << index;
            value.bits[index] = lane.unwrap_or(0) & mask;
        }
        value
    }

    /// The value of a constant that specialization cannot change, or of an `OpUndef`.
    pub fn of_constant(module: &Module, id: Id) -> Option<Self> {
        Self::of_constant_within(module, id, 2)
    }

    fn of_constant_within(module: &Module, id: Id, depth: u32) -> Option<Self> {
        let is_undefined = module.op_of(id) == Op::Undef;
        let constant = if is_undefined { None } else { Some(module.constant(id)?) };
        let shape = Shape::of(module, module.type_of(id))?;
        let part = |id| Self::of_constant_within(module, id, depth.checked_sub(1)?);
        Some(match constant {
            None => Self::new(shape, []),
            Some(Constant::Bool(value)) => Self::new(shape, [Some(value.into())]),
            Some(Constant::Scalar(bits)) => Self::new(shape, [Some(bits)]),
            Some(Constant::Null) => Self::new(shape, std::iter::repeat(Some(0))),
            Some(Constant::Replicated(id)) => Self::new(shape, part(id)?.lanes().cycle()),
            Some(Constant::Composite(ids)) => {
                let mut lanes = [None; MAX_LANES];
                let mut slots = lanes.iter_mut();
                for &id in ids {
                    part(id)?.lanes().zip(&mut slots).for_each(|(lane, slot)| *slot = lane);
                }
                Self::new(shape, lanes)
            }
            Some(_) => return None,
        })
    }

    /// Its type.
    #[inline]
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The bits of a lane, zero-extended; `None` if it is undefined or beyond the last.
    #[inline]
    pub fn lane(&self, index: usize) -> Option<u64> {
        self.bits.get(index).copied().filter(|_| self.defined >> index & 1 == 1)
    }

    /// Every lane.
    #[inline]
    pub fn lanes(&self) -> impl ExactSizeIterator<Item = Option<u64>> + Clone + use<'_> {
        (0..self.shape.len()).map(|index| self.lane(index))
    }

    /// Whether every lane is defined.
    #[inline]
    pub fn is_defined(&self) -> bool {
        self.defined.count_ones() as usize == self.shape.len()
    }

    /// Whether it is one integer.
    #[inline]
    pub(crate) fn is_index(&self) -> bool {
        matches!(self.shape, Shape { scalar: Scalar::Int(_), lanes: 1, columns: 1 })
    }

    /// A lane of floats as a number.
    #[inline]
    pub(crate) fn number(&self, index: usize) -> Option<f64> {
        self.shape.scalar.to_f64(self.lane(index)?)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut tuple = formatter.debug_tuple(&format!("{:?}", self.shape.scalar));
        for (index, lane) in self.lanes().enumerate() {
            match (self.number(index), lane) {
                (Some(number), _) => tuple.field(&number),
                (_, Some(bits)) => tuple.field(&bits),
                _ => tuple.field(&format_args!("undefined")),
            };
        }
        tuple.finish()
    }
}
