//! The types of a random program, and how GLSL spells them.

use std::fmt;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scalar {
    Bool,
    Int,
    Uint,
    Float,
    Int16,
    Uint16,
    Int64,
    Uint64,
}

impl Scalar {
    /// The name of the type, and what its vectors' names start with.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Bool => ("bool", "bvec"),
            Self::Int => ("int", "ivec"),
            Self::Uint => ("uint", "uvec"),
            Self::Float => ("float", "vec"),
            Self::Int16 => ("int16_t", "i16vec"),
            Self::Uint16 => ("uint16_t", "u16vec"),
            Self::Int64 => ("int64_t", "i64vec"),
            Self::Uint64 => ("uint64_t", "u64vec"),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Type {
    /// A scalar if there is one component, and otherwise a vector.
    Numeric {
        scalar: Scalar,
        components: usize,
    },
    Matrix {
        columns: usize,
        rows: usize,
    },
    Array {
        element: Rc<Type>,
        length: usize,
    },
    Struct {
        name: String,
        members: Rc<[Type]>,
    },
}

pub(super) const BOOL: Type = Type::of(Scalar::Bool, 1);
pub(super) const INT: Type = Type::of(Scalar::Int, 1);
pub(super) const UINT: Type = Type::of(Scalar::Uint, 1);
pub(super) const FLOAT: Type = Type::of(Scalar::Float, 1);

impl Type {
    pub(super) const fn of(scalar: Scalar, components: usize) -> Self {
        Self::Numeric { scalar, components }
    }

    pub(super) fn array(element: Self, length: usize) -> Self {
        Self::Array { element: Rc::new(element), length }
    }

    /// The types of its components, columns, elements or members. A scalar has none.
    pub(super) fn parts(&self) -> Vec<Self> {
        match self {
            Self::Numeric { components: 1, .. } => Vec::new(),
            Self::Numeric { scalar, components } => vec![Self::of(*scalar, 1); *components],
            Self::Matrix { columns, rows } => vec![Self::of(Scalar::Float, *rows); *columns],
            Self::Array { element, length } => vec![Self::clone(element); *length],
            Self::Struct { members, .. } => members.to_vec(),
        }
    }

    /// What follows an expression of this type to select one part.
    pub(super) fn selector(&self, index: usize) -> String {
        if matches!(self, Self::Struct { .. }) { format!(".m{index}") } else { format!("[{index}]") }
    }

    pub(super) fn is_integer(&self) -> bool {
        matches!(self, Self::Numeric { scalar, .. } if !matches!(scalar, Scalar::Bool | Scalar::Float))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Numeric { scalar, components: 1 } => formatter.write_str(scalar.names().0),
            Self::Numeric { scalar, components } => write!(formatter, "{}{components}", scalar.names().1),
            Self::Matrix { columns, rows } => write!(formatter, "mat{columns}x{rows}"),
            Self::Struct { name, .. } => formatter.write_str(name),
            Self::Array { element, length } => {
                // The outermost length comes first.
                let element = element.to_string();
                let (base, inner_lengths) = element.split_at(element.find('[').unwrap_or(element.len()));
                write!(formatter, "{base}[{length}]{inner_lengths}")
            }
        }
    }
}
