//! Scalars, vectors and matrices whose components can be undefined.

use std::fmt;

use spirv_kit_ir::grammar::Op;
use spirv_kit_ir::{Constant, Id, Module, Type};

use crate::Scalar;

/// The components of the longest vector, and of the largest matrix.
pub(crate) const MAX_COMPONENTS: usize = 16;

/// The type of a [`Value`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The type of each component.
    pub scalar: Scalar,
    /// The length of a vector or of a matrix's column; 1 for a scalar.
    pub rows: u8,
    /// The columns of a matrix; otherwise 1.
    pub columns: u8,
}

impl Shape {
    /// The shape of a scalar, vector or matrix type of at most 16 components in all.
    #[inline]
    pub fn of(module: &Module, ty: Id) -> Option<Self> {
        let (column, columns) = match module.ty(ty) {
            Type::Matrix { column, count } => (column, count),
            _ => (ty, 1),
        };
        let scalar = module.component_type(column);
        let rows = module.component_count(column).try_into().ok()?;
        let columns = columns.try_into().ok()?;
        Some(Self { scalar: Scalar::of(module, scalar)?, rows, columns }).filter(|shape| shape.is_supported())
    }

    /// One component.
    #[inline]
    pub const fn scalar(scalar: Scalar) -> Self {
        Self::vector(scalar, 1)
    }

    /// One column.
    #[inline]
    pub const fn vector(scalar: Scalar, rows: u8) -> Self {
        Self { scalar, rows, columns: 1 }
    }

    /// The components of all columns.
    #[inline]
    pub const fn len(self) -> usize {
        self.rows as usize * self.columns as usize
    }

    /// Whether it has no components, which is true of no type.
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
        (1..=MAX_COMPONENTS).contains(&self.len()) && (1..=64).contains(&self.scalar.width())
    }
}

/// The components of a scalar, a vector, or a matrix column by column. Equality is that of the bits.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Value {
    shape: Shape,
    /// A bit for each component. The others hold zero.
    defined: u16,
    bits: [u64; MAX_COMPONENTS],
}

impl Value {
    /// A value with these components, cut to the scalar's width. `None` is an undefined component, and so is a missing
    /// one.
    #[inline]
    pub fn new(shape: Shape, components: impl IntoIterator<Item = Option<u64>>) -> Self {
        let mut value = Self { shape, defined: 0, bits: [0; MAX_COMPONENTS] };
        let mask = shape.scalar.mask();
        for (index, component) in (0..shape.len().min(MAX_COMPONENTS)).zip(components) {
            value.defined |= u16::from(component.is_some()) << index;
            value.bits[index] = component.unwrap_or(0) & mask;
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
            Some(Constant::Replicated(id)) => Self::new(shape, part(id)?.components().cycle()),
            Some(Constant::Composite(ids)) => {
                let mut components = [None; MAX_COMPONENTS];
                let mut slots = components.iter_mut();
                for &id in ids {
                    part(id)?.components().zip(&mut slots).for_each(|(component, slot)| *slot = component);
                }
                Self::new(shape, components)
            }
            Some(_) => return None,
        })
    }

    /// Its type.
    #[inline]
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The bits of a component, zero-extended; `None` if it is undefined or beyond the last.
    #[inline]
    pub fn component(&self, index: usize) -> Option<u64> {
        self.bits.get(index).copied().filter(|_| self.defined >> index & 1 == 1)
    }

    /// Every component.
    #[inline]
    pub fn components(&self) -> impl ExactSizeIterator<Item = Option<u64>> + Clone + use<'_> {
        (0..self.shape.len()).map(|index| self.component(index))
    }

    /// Whether every component is defined.
    #[inline]
    pub fn is_defined(&self) -> bool {
        self.defined.count_ones() as usize == self.shape.len()
    }

    /// Whether it is one integer.
    #[inline]
    pub(crate) fn is_index(&self) -> bool {
        matches!(self.shape, Shape { scalar: Scalar::Int(_), rows: 1, columns: 1 })
    }

    /// A component of floats as a number.
    #[inline]
    pub(crate) fn number(&self, index: usize) -> Option<f64> {
        self.shape.scalar.to_f64(self.component(index)?)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut tuple = formatter.debug_tuple(&format!("{:?}", self.shape.scalar));
        for (index, component) in self.components().enumerate() {
            match (self.number(index), component) {
                (Some(number), _) => tuple.field(&number),
                (_, Some(bits)) => tuple.field(&bits),
                _ => tuple.field(&format_args!("undefined")),
            };
        }
        tuple.finish()
    }
}
