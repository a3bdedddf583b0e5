//! The vocabulary in which tables say what type something must have.
//!
//! A [`Want`] starts from one of the constants below and is narrowed by its methods:
//! `INTS.bits(32).component_count_of(RESULT)` is a scalar or vector of 32-bit integers, as long as the result.

use std::fmt;

use bitflags::bitflags;
use spirv_kit_grammar::{AddressingModel, Op, StorageClass};

use crate::context::{Context, Form, Kind, Ty};
use crate::report::one_of;

bitflags! {
    /// Sorts of scalar.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    struct Kinds: u8 {
        const BOOL = 1 << 0;
        const SIGNED = 1 << 1;
        const UNSIGNED = 1 << 2;
        const IEEE = 1 << 3;
        /// `bfloat16`, the 8-bit floats and the microscaling ones.
        const ENCODED = 1 << 4;
    }
}

bitflags! {
    /// Arrangements of scalars.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    struct Forms: u8 {
        const SCALAR = 1 << 0;
        const VECTOR = 1 << 1;
        const MATRIX = 1 << 2;
        const COOPERATIVE = 1 << 3;
    }
}

/// The result, or an operand. The set and number of an extended instruction, and the opcode of an `OpSpecConstantOp`,
/// are not counted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Slot {
    Result,
    Operand(u8),
}

impl Slot {
    /// The operand at a position, such as the constant of a core instruction's view.
    pub(crate) const fn at(position: usize) -> Self {
        Self::Operand(position as u8)
    }
}

pub(crate) const RESULT: Slot = Slot::Result;
pub(crate) const FIRST: Slot = Slot::at(0);
pub(crate) const SECOND: Slot = Slot::at(1);
pub(crate) const THIRD: Slot = Slot::at(2);
pub(crate) const FOURTH: Slot = Slot::at(3);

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
    ComponentCount,
    /// Their scalars have as many bits.
    Width,
}

/// What lies around the type that is described.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wrapper {
    None,
    /// A pointer into one of these classes, or into any if there are none.
    Pointer(&'static [StorageClass]),
    /// A sized array, of this length if one is given.
    Array(Option<u32>),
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

/// How many bits a scalar may have.
#[derive(Clone, Copy)]
enum Widths {
    Any,
    /// As many as an address.
    Address,
    /// One of some powers of two, which are joined by `|`.
    OneOf(u8),
}

/// Some numbers of components, each below 32.
#[derive(Clone, Copy)]
struct Counts(u32);

impl Counts {
    /// Asks nothing.
    const ANY: Self = Self(0);

    fn is_any(self) -> bool {
        self.0 == 0
    }

    #[inline]
    fn contains(self, count: u32) -> bool {
        self.0.checked_shr(count).is_some_and(|rest| rest & 1 != 0)
    }
}

/// A set of types. It asks for numbers by `kinds` and `forms`, for another type by `declared_by`, or for neither.
#[derive(Clone, Copy)]
pub(crate) struct Want {
    kinds: Kinds,
    forms: Forms,
    widths: Widths,
    columns: Option<u8>,
    /// The components of a vector, or the rows of a matrix.
    component_counts: Counts,
    declared_by: Option<Op>,
    pub(super) ties: [Option<(Tie, Slot)>; 2],
    pub(super) wrapper: Wrapper,
    pub(super) origin: Origin,
}

pub(crate) const ANY: Want = Want {
    kinds: Kinds::empty(),
    forms: Forms::empty(),
    widths: Widths::Any,
    columns: None,
    component_counts: Counts::ANY,
    declared_by: None,
    ties: [None; 2],
    wrapper: Wrapper::None,
    origin: Origin::Anywhere,
};

const fn scalar(kinds: Kinds) -> Want {
    Want { kinds, forms: Forms::SCALAR, ..ANY }
}

// A singular name is a scalar, and a plural one a scalar or a vector.
pub(crate) const BOOL: Want = scalar(Kinds::BOOL);
pub(crate) const INT: Want = scalar(Kinds::SIGNED.union(Kinds::UNSIGNED));
pub(crate) const UINT: Want = scalar(Kinds::UNSIGNED);
/// An IEEE float.
pub(crate) const FLOAT: Want = scalar(Kinds::IEEE);
/// A float of any encoding.
pub(crate) const ANY_FLOAT: Want = scalar(Kinds::IEEE.union(Kinds::ENCODED));
pub(crate) const NUMBER: Want = INT.or(ANY_FLOAT);
pub(crate) const BOOLS: Want = BOOL.or_vector();
pub(crate) const INTS: Want = INT.or_vector();
pub(crate) const UINTS: Want = UINT.or_vector();
pub(crate) const FLOATS: Want = FLOAT.or_vector();
pub(crate) const ANY_FLOATS: Want = ANY_FLOAT.or_vector();
pub(crate) const NUMBERS: Want = NUMBER.or_vector();
/// A 32-bit integer, signed or not.
pub(crate) const I32: Want = INT.bits(32);
pub(crate) const U32: Want = UINT.bits(32);
pub(crate) const F32: Want = FLOAT.bits(32);
/// An integer as wide as an address.
pub(crate) const SIZE: Want = Want { widths: Widths::Address, ..INT };
pub(crate) const POINTER: Want = ANY.pointer();
/// The result type.
pub(crate) const SAME: Want = same_as(RESULT);
pub(crate) const EXECUTION_SCOPE: Want = Want { origin: Origin::ExecutionScope, ..ANY };

/// A type that this instruction declares.
pub(crate) const fn declared_by(op: Op) -> Want {
    Want { declared_by: Some(op), ..ANY }
}

/// The type of another slot.
pub(crate) const fn same_as(slot: Slot) -> Want {
    ANY.tied(Tie::Type, slot)
}

/// The type of another slot's scalars.
pub(crate) const fn component_type_of(slot: Slot) -> Want {
    ANY.tied(Tie::Scalar, slot)
}

/// What one index selects in another slot's type, or what that points to.
pub(crate) const fn element_of(slot: Slot) -> Want {
    ANY.tied(Tie::Element, slot)
}

/// A variable itself, in one of these classes.
pub(crate) const fn variable_in(classes: &'static [StorageClass]) -> Want {
    Want { origin: Origin::Variable(classes), ..ANY }
}

impl Want {
    /// Also with the other's sorts of scalar.
    pub(crate) const fn or(self, other: Self) -> Self {
        Self { kinds: self.kinds.union(other.kinds), ..self }
    }

    pub(crate) const fn or_vector(self) -> Self {
        Self { forms: self.forms.union(Forms::VECTOR), ..self }
    }

    pub(crate) const fn or_cooperative(self) -> Self {
        Self { forms: self.forms.union(Forms::COOPERATIVE), ..self }
    }

    pub(crate) const fn vector(self) -> Self {
        Self { forms: Forms::VECTOR, ..self }
    }

    /// A vector of exactly this many.
    pub(crate) const fn times(self, component_count: u32) -> Self {
        self.vector().with_components(&[component_count])
    }

    pub(crate) const fn matrix(self) -> Self {
        Self { forms: Forms::MATRIX, ..self }
    }

    pub(crate) const fn matrix_of(self, columns: u8, rows: u32) -> Self {
        Self { columns: Some(columns), ..self.matrix().with_components(&[rows]) }
    }

    /// With one of these widths, joined by `|`.
    pub(crate) const fn bits(self, widths: u8) -> Self {
        Self { widths: Widths::OneOf(widths), ..self }
    }

    /// With one of these numbers of components, or of those that it allows already.
    pub(crate) const fn with_components(mut self, mut counts: &[u32]) -> Self {
        while let [count, rest @ ..] = counts {
            self.component_counts.0 |= 1 << *count;
            counts = rest;
        }
        self
    }

    /// A pointer to it, of any storage class. An untyped pointer counts as one to any type.
    pub(crate) const fn pointer(self) -> Self {
        Self { wrapper: Wrapper::Pointer(&[]), ..self }
    }

    /// As [`pointer`](Self::pointer), into one of these classes.
    pub(crate) const fn pointer_in(self, classes: &'static [StorageClass]) -> Self {
        Self { wrapper: Wrapper::Pointer(classes), ..self }
    }

    pub(crate) const fn array(self) -> Self {
        Self { wrapper: Wrapper::Array(None), ..self }
    }

    pub(crate) const fn array_of(self, length: u32) -> Self {
        Self { wrapper: Wrapper::Array(Some(length)), ..self }
    }

    pub(crate) const fn constant(self) -> Self {
        Self { origin: Origin::Constant, ..self }
    }

    pub(crate) const fn component_count_of(self, slot: Slot) -> Self {
        self.tied(Tie::ComponentCount, slot)
    }

    pub(crate) const fn width_of(self, slot: Slot) -> Self {
        self.tied(Tie::Width, slot)
    }

    /// With scalars of the same type as those of another slot.
    pub(crate) const fn scalars_of(self, slot: Slot) -> Self {
        self.tied(Tie::SameScalar, slot)
    }

    /// With the components and width of another slot.
    pub(crate) const fn sized_as(self, slot: Slot) -> Self {
        self.component_count_of(slot).width_of(slot)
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
                cx.type_info(ty.element)
            }
            Wrapper::Array(length) if ty.op == Op::TypeArray && length.is_none_or(|length| length == ty.count) => {
                cx.type_info(ty.element)
            }
            Wrapper::Array(_) => return None,
        };
        let fits =
            if self.forms.is_empty() { self.declared_by.is_none_or(|op| op == inner.op) } else { self.fits(cx, inner) };
        fits.then_some(inner)
    }

    #[inline]
    fn fits(&self, cx: &Context, ty: &Ty) -> bool {
        let kind = match ty.kind {
            Kind::Other => Kinds::empty(),
            Kind::Bool => Kinds::BOOL,
            Kind::Int if ty.signed => Kinds::SIGNED,
            Kind::Int => Kinds::UNSIGNED,
            Kind::Float if ty.encoding.is_none() => Kinds::IEEE,
            Kind::Float => Kinds::ENCODED,
        };
        let form = match ty.form {
            Form::Other => Forms::empty(),
            Form::Scalar => Forms::SCALAR,
            Form::Vector => Forms::VECTOR,
            Form::Matrix => Forms::MATRIX,
            Form::CooperativeMatrix => Forms::COOPERATIVE,
        };
        let has_width = match self.widths {
            Widths::Any => true,
            Widths::Address => address_width(cx) == Some(ty.width),
            Widths::OneOf(widths) => ty.width.is_power_of_two() && u32::from(widths) & ty.width != 0,
        };
        self.kinds.intersects(kind)
            && self.forms.intersects(form)
            && has_width
            && (self.component_counts.is_any() || self.component_counts.contains(ty.component_count))
            && self.columns.is_none_or(|columns| u32::from(columns) == ty.count)
    }

    fn describe_scalar(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.widths {
            Widths::Any => {}
            Widths::Address => formatter.write_str("address-sized ")?,
            Widths::OneOf(widths) => {
                write!(formatter, "{}-bit ", one_of([8, 16, 32, 64].into_iter().filter(|width| widths & width != 0)))?;
            }
        }
        let has = |kinds| self.kinds.intersects(kinds);
        let names = [
            (has(Kinds::SIGNED), "integer"),
            (has(Kinds::UNSIGNED) && !has(Kinds::SIGNED), "unsigned integer"),
            (has(Kinds::ENCODED), "float"),
            (has(Kinds::IEEE) && !has(Kinds::ENCODED), "IEEE float"),
            (has(Kinds::BOOL), "Boolean"),
        ];
        write!(formatter, "{}", one_of(names.into_iter().filter_map(|(applies, name)| applies.then_some(name))))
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

/// Reads like "a vector of 32-bit integer type with 3 components". Ties are left out.
impl fmt::Display for Want {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_free = self.forms.is_empty() && self.declared_by.is_none();
        match self.wrapper {
            Wrapper::None => {}
            Wrapper::Pointer([]) => formatter.write_str("a pointer")?,
            Wrapper::Pointer(classes) => write!(formatter, "a {} pointer", one_of(classes))?,
            Wrapper::Array(None) => formatter.write_str("a sized array")?,
            Wrapper::Array(Some(length)) => write!(formatter, "an array of length {length}")?,
        }
        match self.wrapper {
            _ if is_free => return Ok(()),
            Wrapper::None => {}
            Wrapper::Pointer(_) => formatter.write_str(" to ")?,
            Wrapper::Array(_) => formatter.write_str(", each element ")?,
        }
        if let Some(op) = self.declared_by {
            return write!(formatter, "an {op}");
        }
        let forms = [
            (Forms::SCALAR, "scalar"),
            (Forms::VECTOR, "vector"),
            (Forms::MATRIX, "matrix"),
            (Forms::COOPERATIVE, "cooperative matrix"),
        ];
        let forms = one_of(forms.into_iter().filter_map(|(form, name)| self.forms.contains(form).then_some(name)));
        write!(formatter, "a {forms} of {} type", fmt::from_fn(|formatter| self.describe_scalar(formatter)))?;
        let counts = one_of((1..32).filter(|&count| self.component_counts.contains(count)));
        match self.columns {
            Some(columns) => write!(formatter, " with {columns} columns and {counts} rows"),
            None if self.component_counts.is_any() => Ok(()),
            None => write!(formatter, " with {counts} components"),
        }
    }
}
