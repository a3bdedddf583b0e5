//! The vocabulary in which tables say what type something must have.
//!
//! A [`Want`] starts from one of the constants below and is narrowed by its methods:
//! `INTS.bits(32).lanes_of(RESULT)` is a scalar or vector of 32-bit integers, as long as the result.

use std::fmt;

use crate::prelude::*;

flags! {
    /// Sorts of scalar.
    Kinds(u8) {
        BOOL = 0,
        SIGNED = 1,
        UNSIGNED = 2,
        IEEE = 3,
        /// `bfloat16`, the 8-bit floats and the microscaling ones.
        ENCODED = 4,
    }
}

flags! {
    /// Arrangements of scalars.
    Forms(u8) {
        SCALAR = 0,
        VECTOR = 1,
        MATRIX = 2,
        COOPERATIVE = 3,
    }
}

/// An operand by its index, or the result.
pub(crate) type Slot = u8;
pub(crate) const RESULT: Slot = Slot::MAX;

/// What a type has in common with that of another slot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tie {
    /// It is that type.
    Type,
    /// It is the type of that one's scalars.
    Scalar,
    /// It is what one index selects in that one, or what that one points to.
    Element,
    /// Their scalars have the same type.
    SameScalar,
    /// They have as many components.
    Lanes,
    /// Their scalars have as many bits.
    Width,
}

/// What lies around the type that is described.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wrapper {
    None,
    /// A pointer into one of these classes, or into any if there are none.
    Pointer(&'static [StorageClass]),
    /// An array of this length, or of any if it is zero.
    Array(u32),
}

/// Where a value must come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Anywhere,
    Constant,
    ExecutionScope,
    /// A variable in one of these classes.
    Variable(&'static [StorageClass]),
}

/// A set of types. Each field that is zero or empty asks nothing.
#[derive(Clone, Copy)]
pub(crate) struct Want {
    kinds: Kinds,
    forms: Forms,
    /// The sum of the allowed widths, which are powers of two, or `ADDRESS_WIDTH`.
    widths: u8,
    columns: u8,
    /// A bit for each allowed number of components.
    lanes: u32,
    op: Op,
    pub(super) ties: [Option<(Tie, Slot)>; 2],
    pub(super) wrapper: Wrapper,
    pub(super) origin: Origin,
}

const ADDRESS_WIDTH: u8 = 1;

pub(crate) const ANY: Want = Want {
    kinds: Kinds::NONE,
    forms: Forms::NONE,
    widths: 0,
    columns: 0,
    lanes: 0,
    op: Op::Nop,
    ties: [None; 2],
    wrapper: Wrapper::None,
    origin: Origin::Anywhere,
};

const fn scalar(kinds: Kinds) -> Want {
    Want { kinds, forms: Forms::SCALAR, ..ANY }
}

pub(crate) const BOOL: Want = scalar(Kinds::BOOL);
pub(crate) const INT: Want = scalar(Kinds::SIGNED.or(Kinds::UNSIGNED));
pub(crate) const UINT: Want = scalar(Kinds::UNSIGNED);
pub(crate) const FLOAT: Want = scalar(Kinds::IEEE);
pub(crate) const ANY_FLOAT: Want = scalar(Kinds::IEEE.or(Kinds::ENCODED));
pub(crate) const NUMBER: Want = INT.or(ANY_FLOAT);
pub(crate) const BOOLS: Want = BOOL.or_vector();
pub(crate) const INTS: Want = INT.or_vector();
pub(crate) const UINTS: Want = UINT.or_vector();
pub(crate) const FLOATS: Want = FLOAT.or_vector();
pub(crate) const ANY_FLOATS: Want = ANY_FLOAT.or_vector();
pub(crate) const NUMBERS: Want = NUMBER.or_vector();
pub(crate) const I32: Want = INT.bits(32);
pub(crate) const U32: Want = UINT.bits(32);
pub(crate) const F32: Want = FLOAT.bits(32);
/// An integer as wide as an address.
pub(crate) const SIZE: Want = INT.bits(ADDRESS_WIDTH);
pub(crate) const POINTER: Want = ANY.behind(&[]);
/// The result type.
pub(crate) const SAME: Want = same_as(RESULT);
pub(crate) const EXECUTION_SCOPE: Want = Want { origin: Origin::ExecutionScope, ..ANY };

/// A type that this instruction declares.
pub(crate) const fn declared_by(op: Op) -> Want {
    Want { op, ..ANY }
}

pub(crate) const fn same_as(slot: Slot) -> Want {
    ANY.tied(Tie::Type, slot)
}

pub(crate) const fn scalar_of(slot: Slot) -> Want {
    ANY.tied(Tie::Scalar, slot)
}

pub(crate) const fn element_of(slot: Slot) -> Want {
    ANY.tied(Tie::Element, slot)
}

pub(crate) const fn variable_in(classes: &'static [StorageClass]) -> Want {
    Want { origin: Origin::Variable(classes), ..ANY }
}

impl Want {
    /// Also with the other's sorts of scalar.
    pub(crate) const fn or(self, other: Self) -> Self {
        Self { kinds: self.kinds.or(other.kinds), ..self }
    }

    pub(crate) const fn or_vector(self) -> Self {
        Self { forms: self.forms.or(Forms::VECTOR), ..self }
    }

    pub(crate) const fn or_cooperative(self) -> Self {
        Self { forms: self.forms.or(Forms::COOPERATIVE), ..self }
    }

    pub(crate) const fn vector(self) -> Self {
        Self { forms: Forms::VECTOR, ..self }
    }

    /// A vector of exactly this many.
    pub(crate) const fn times(self, lanes: u32) -> Self {
        self.vector().lanes(&[lanes])
    }

    pub(crate) const fn matrix(self) -> Self {
        Self { forms: Forms::MATRIX, ..self }
    }

    pub(crate) const fn matrix_of(self, columns: u8, rows: u32) -> Self {
        Self { columns, ..self.matrix().lanes(&[rows]) }
    }

    /// With one of these widths, joined by `|`.
    pub(crate) const fn bits(self, widths: u8) -> Self {
        Self { widths, ..self }
    }

    pub(crate) const fn lanes(mut self, mut counts: &[u32]) -> Self {
        while let [count, rest @ ..] = counts {
            self.lanes |= 1 << *count;
            counts = rest;
        }
        self
    }

    /// A pointer to it. An untyped pointer counts as one to any type.
    pub(crate) const fn behind(self, classes: &'static [StorageClass]) -> Self {
        Self { wrapper: Wrapper::Pointer(classes), ..self }
    }

    pub(crate) const fn array(self) -> Self {
        self.array_of(0)
    }

    pub(crate) const fn array_of(self, length: u32) -> Self {
        Self { wrapper: Wrapper::Array(length), ..self }
    }

    pub(crate) const fn constant(self) -> Self {
        Self { origin: Origin::Constant, ..self }
    }

    pub(crate) const fn lanes_of(self, slot: Slot) -> Self {
        self.tied(Tie::Lanes, slot)
    }

    pub(crate) const fn width_of(self, slot: Slot) -> Self {
        self.tied(Tie::Width, slot)
    }

    pub(crate) const fn scalars_of(self, slot: Slot) -> Self {
        self.tied(Tie::SameScalar, slot)
    }

    /// With the components and width of another slot.
    pub(crate) const fn sized_as(self, slot: Slot) -> Self {
        self.lanes_of(slot).width_of(slot)
    }

    const fn tied(mut self, tie: Tie, slot: Slot) -> Self {
        let free = self.ties[0].is_some() as usize;
        assert!(self.ties[free].is_none(), "a type has at most two ties");
        self.ties[free] = Some((tie, slot));
        self
    }

    /// Whether a type is in the set, ties aside.
    pub(crate) fn accepts(&self, cx: &Context, ty: &Ty) -> bool {
        self.described(cx, ty).is_some()
    }

    /// The type inside the wrapper, if all but the ties is as wanted.
    #[inline(always)]
    pub(super) fn described<'c>(&self, cx: &'c Context, ty: &'c Ty) -> Option<&'c Ty> {
        let inner = match self.wrapper {
            Wrapper::None => ty,
            Wrapper::Pointer(classes) => {
                ty.storage.filter(|class| classes.is_empty() || classes.contains(class))?;
                if ty.op == Op::TypeUntypedPointerKHR {
                    return Some(&Ty::NONE);
                }
                cx.info(ty.element)
            }
            Wrapper::Array(length) if ty.op == Op::TypeArray && (length == 0 || length == ty.count) => {
                cx.info(ty.element)
            }
            Wrapper::Array(_) => return None,
        };
        let fits =
            if self.forms == Forms::NONE { self.op == Op::Nop || self.op == inner.op } else { self.fits(cx, inner) };
        fits.then_some(inner)
    }

    #[inline]
    fn fits(&self, cx: &Context, ty: &Ty) -> bool {
        let kind = match ty.kind {
            Kind::Other => Kinds::NONE,
            Kind::Bool => Kinds::BOOL,
            Kind::Int if ty.signed => Kinds::SIGNED,
            Kind::Int => Kinds::UNSIGNED,
            Kind::Float if ty.encoding.is_none() => Kinds::IEEE,
            Kind::Float => Kinds::ENCODED,
        };
        let form = match ty.form {
            Form::Other => Forms::NONE,
            Form::Scalar => Forms::SCALAR,
            Form::Vector => Forms::VECTOR,
            Form::Matrix => Forms::MATRIX,
            Form::CooperativeMatrix => Forms::COOPERATIVE,
        };
        let has_width = match self.widths {
            0 => true,
            ADDRESS_WIDTH => address_width(cx) == Some(ty.width),
            widths => ty.width.is_power_of_two() && u32::from(widths) & ty.width != 0,
        };
        self.kinds.any(kind)
            && self.forms.any(form)
            && has_width
            && (self.lanes == 0 || self.lanes.checked_shr(ty.lanes).is_some_and(|rest| rest & 1 != 0))
            && (self.columns == 0 || u32::from(self.columns) == ty.count)
    }

    fn describe_scalar(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths = [8, 16, 32, 64].into_iter().filter(|width| self.widths & width != 0);
        match self.widths {
            0 => {}
            ADDRESS_WIDTH => formatter.write_str("address-sized ")?,
            _ => write!(formatter, "{}-bit ", one_of(widths))?,
        }
        let has = |kinds| self.kinds.any(kinds);
        let names = [
            (has(Kinds::SIGNED), "integer"),
            (has(Kinds::UNSIGNED) && !has(Kinds::SIGNED), "unsigned integer"),
            (has(Kinds::ENCODED), "float"),
            (has(Kinds::IEEE) && !has(Kinds::ENCODED), "IEEE float"),
            (has(Kinds::BOOL), "Boolean"),
        ];
        write!(formatter, "{}", one_of(names.iter().filter(|name| name.0).map(|name| name.1)))
    }
}

/// The bits of an address, unless addressing is logical.
pub(super) fn address_width(cx: &Context) -> Option<u32> {
    match cx.addressing {
        AddressingModel::Physical32 => Some(32),
        AddressingModel::Physical64 | AddressingModel::PhysicalStorageBuffer64 => Some(64),
        _ => None,
    }
}

/// Reads like "a vector of 3 32-bit integer components". Ties are left out.
impl fmt::Display for Want {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_free = self.forms == Forms::NONE && self.op == Op::Nop;
        match self.wrapper {
            Wrapper::None => {}
            Wrapper::Pointer([]) => formatter.write_str("a pointer")?,
            Wrapper::Pointer(classes) => write!(formatter, "a {} pointer", one_of(classes))?,
            Wrapper::Array(0) => formatter.write_str("a sized array")?,
            Wrapper::Array(length) => write!(formatter, "an array of length {length}")?,
        }
        match self.wrapper {
            _ if is_free => return Ok(()),
            Wrapper::None => {}
            Wrapper::Pointer(_) => formatter.write_str(" to ")?,
            Wrapper::Array(_) => formatter.write_str(", each element ")?,
        }
        if self.op != Op::Nop {
            return write!(formatter, "an {}", self.op);
        }
        let forms = [
            (Forms::SCALAR, "scalar"),
            (Forms::VECTOR, "vector"),
            (Forms::MATRIX, "matrix"),
            (Forms::COOPERATIVE, "cooperative matrix"),
        ];
        let forms = one_of(forms.iter().filter(|form| self.forms.any(form.0)).map(|form| form.1));
        write!(formatter, "a {forms} of {} type", fmt::from_fn(|formatter| self.describe_scalar(formatter)))?;
        let lanes = one_of((1..32).filter(|count| self.lanes >> count & 1 != 0));
        match (self.columns, self.lanes) {
            (0, 0) => Ok(()),
            (0, _) => write!(formatter, " with {lanes} components"),
            (columns, _) => write!(formatter, " with {columns} columns and {lanes} rows"),
        }
    }
}
