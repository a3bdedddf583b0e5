//! Types. Equal types have equal handles, but each structure is a type of its own.

use std::hash::{Hash, Hasher};
use std::ops::Index;

use spirv_kit_grammar::{Decoration, Dim, ImageFormat};
use spirv_kit_ir::Id;

use super::{Decorations, Expr, Program, Struct, Text, Ty, Var};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Base {
    Bool,
    Int,
    Uint,
    Float,
    BFloat16,
    Float8E4M3,
    Float8E5M2,
}

impl Base {
    /// Whether it is one of the floats that are not IEEE 754's.
    pub(crate) fn is_encoded(self) -> bool {
        matches!(self, Self::BFloat16 | Self::Float8E4M3 | Self::Float8E5M2)
    }
}

/// A scalar, vector or matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Number {
    pub(crate) base: Base,
    /// 32 for a Boolean.
    pub(crate) bits: u8,
    /// The length of a vector or of a matrix's column; 1 for a scalar.
    pub(crate) components: u8,
    /// 1 for a scalar or vector.
    pub(crate) columns: u8,
}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(u32::from_le_bytes([self.base as u8, self.bits, self.components, self.columns]));
    }
}

impl Number {
    pub(crate) const BOOL: Self = Self::scalar(Base::Bool, 32);
    pub(crate) const INT: Self = Self::scalar(Base::Int, 32);
    pub(crate) const UINT: Self = Self::scalar(Base::Uint, 32);
    pub(crate) const FLOAT: Self = Self::scalar(Base::Float, 32);

    pub(crate) const fn scalar(base: Base, bits: u8) -> Self {
        Self { base, bits, components: 1, columns: 1 }
    }

    /// A scalar or vector of this one's components.
    pub(crate) const fn with_components(self, components: u8) -> Self {
        Self { components, columns: 1, ..self }
    }

    pub(crate) const fn with_base(self, base: Base) -> Self {
        Self { base, bits: if matches!(base, Base::Bool) { 32 } else { self.bits }, ..self }
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!(self.base, Base::Int | Base::Uint)
    }

    pub(crate) fn is_scalar(self) -> bool {
        self.components == 1
    }

    pub(crate) fn is_matrix(self) -> bool {
        self.columns > 1
    }

    /// The position of a 32-bit scalar or vector in a table with rows for `bool`, `int`, `uint` and `float`, and a
    /// column for each length. Most numbers are these.
    #[inline]
    pub(crate) fn common_index(self) -> Option<usize> {
        let Self { base, bits: 32, components: components @ 1..=4, columns: 1 } = self else { return None };
        let row = match base {
            Base::Bool => 0,
            Base::Int => 1,
            Base::Uint => 2,
            Base::Float => 3,
            _ => return None,
        };
        Some(row * 4 + usize::from(components) - 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Length {
    Fixed(u32),
    /// A constant that depends on specialization.
    Constant(Var),
    Runtime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Image {
    pub(crate) texel: Number,
    pub(crate) dim: Dim,
    pub(crate) depth: bool,
    pub(crate) arrayed: bool,
    pub(crate) multisampled: bool,
    pub(crate) storage: bool,
    pub(crate) format: ImageFormat,
}

impl Image {
    /// The coordinates of a sample, without the layer.
    pub(crate) fn dimensions(self) -> u8 {
        match self.dim {
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim3D | Dim::Cube => 3,
            _ => 2,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Void,
    Number(Number),
    /// `stride` is zero outside explicit layouts.
    Array {
        element: Ty,
        length: Length,
        stride: u32,
    },
    Struct(Struct),
    Image(Image),
    Sampler {
        comparison: bool,
    },
    SampledImage(Image),
    /// An address in a buffer. Other pointers are places, and have no type of their own.
    Pointer(Ty),
    AccelerationStructure,
    RayQuery,
    /// `shape` is the scope, rows, columns and use.
    CooperativeMatrix {
        element: Number,
        shape: [Expr; 4],
    },
    /// A type of the target's, printed as it is.
    Word(Text),
    /// A type that the tree has no form for. Printing it is an error.
    Unknown(Id),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct StructDef {
    pub(crate) id: Id,
    pub(crate) name: Text,
    pub(crate) decorations: Decorations,
    pub(crate) members: Vec<Member>,
}

impl StructDef {
    pub(crate) fn is_block(&self) -> bool {
        self.decorations.has(Decoration::Block) || self.decorations.has(Decoration::BufferBlock)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Member {
    pub(crate) name: Text,
    pub(crate) ty: Ty,
    pub(crate) decorations: Decorations,
}

impl From<Number> for Type {
    fn from(number: Number) -> Self {
        Type::Number(number)
    }
}

impl Index<Ty> for Program<'_> {
    type Output = Type;

    fn index(&self, ty: Ty) -> &Type {
        &self.types[ty]
    }
}

impl Program<'_> {
    #[inline]
    pub(crate) fn intern(&mut self, ty: impl Into<Type>) -> Ty {
        self.types.intern(ty.into())
    }

    pub(crate) fn word_type(&mut self, name: &str) -> Ty {
        let name = self.texts.reserve(name);
        self.intern(Type::Word(name))
    }

    /// Changes a type wherever it is used. Nothing happens if the new one exists already.
    pub(crate) fn redefine_type(&mut self, ty: Ty, new: Type) {
        self.types.redefine(ty, new);
    }

    pub(crate) fn type_count(&self) -> usize {
        self.types.count()
    }

    pub(crate) fn add_struct(&mut self, def: StructDef) -> Ty {
        self.structs.push(def);
        self.intern(Type::Struct(Struct::new(self.structs.len() - 1)))
    }

    #[inline]
    pub(crate) fn type_of(&self, expr: Expr) -> Type {
        self[self[expr].ty]
    }

    #[inline]
    pub(crate) fn as_number(&self, ty: Ty) -> Option<Number> {
        if let Type::Number(number) = self[ty] { Some(number) } else { None }
    }

    /// The type of an expression that a valid module makes a number; anything else gives a Boolean.
    #[inline]
    pub(crate) fn number_of(&self, expr: Expr) -> Number {
        self.as_number(self[expr].ty).unwrap_or(Number::BOOL)
    }

    pub(crate) fn as_struct(&self, ty: Ty) -> Option<Struct> {
        if let Type::Struct(handle) = self[ty] { Some(handle) } else { None }
    }

    /// The members of a structure type; other types have none.
    pub(crate) fn members(&self, ty: Ty) -> &[Member] {
        self.as_struct(ty).map_or(&[], |handle| &self[handle].members)
    }

    /// A type without its array dimensions.
    pub(crate) fn innermost(&self, mut ty: Ty) -> Ty {
        while let Type::Array { element, .. } = self[ty] {
            ty = element;
        }
        ty
    }

    /// The type of a composite's part, or `void` if it has none. Only a structure looks at `index`.
    pub(crate) fn part_type(&mut self, ty: Ty, index: u32) -> Ty {
        match self[ty] {
            Type::Number(number) if number.is_matrix() => self.intern(number.with_components(number.components)),
            Type::Number(element) | Type::CooperativeMatrix { element, .. } => self.intern(element.with_components(1)),
            Type::Array { element, .. } => element,
            _ => self.members(ty).get(index as usize).map_or(Ty::default(), |member| member.ty),
        }
    }

    /// How many parts a composite has, if that is known before specialization.
    pub(crate) fn part_count(&self, ty: Ty) -> Option<u32> {
        match self[ty] {
            Type::Number(number) if number.is_matrix() => Some(number.columns.into()),
            Type::Number(number) if !number.is_scalar() => Some(number.components.into()),
            Type::Array { length: Length::Fixed(length), .. } => Some(length),
            Type::Struct(handle) => Some(self[handle].members.len() as u32),
            _ => None,
        }
    }

    pub(crate) fn is_aggregate(&self, ty: Ty) -> bool {
        matches!(self[ty], Type::Array { .. } | Type::Struct(_))
    }

    /// Whether a type is a handle, or an array of them, which no variable in a function can hold.
    pub(crate) fn is_opaque(&self, ty: Ty) -> bool {
        matches!(
            self[self.innermost(ty)],
            Type::Image(_)
                | Type::Sampler { .. }
                | Type::SampledImage(_)
                | Type::AccelerationStructure
                | Type::RayQuery
        )
    }

    /// The image type in a type: its own, or that of its elements.
    pub(crate) fn as_image(&self, ty: Ty) -> Option<Image> {
        match self[self.innermost(ty)] {
            Type::Image(image) | Type::SampledImage(image) => Some(image),
            _ => None,
        }
    }

    /// `ty` with the same array dimensions around another type.
    pub(crate) fn with_innermost(&mut self, ty: Ty, innermost: Ty) -> Ty {
        let Type::Array { element, length, stride } = self[ty] else { return innermost };
        let element = self.with_innermost(element, innermost);
        self.intern(Type::Array { element, length, stride })
    }
}
