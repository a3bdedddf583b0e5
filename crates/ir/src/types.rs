//! Types and constants as enums to match on, and the questions most often asked of them.

use spirv_kit_grammar::{AccessQualifier, Dim, FPEncoding, ImageFormat, Op, StorageClass};

use crate::{Id, InstRef, Module};

/// The operands of `OpTypeImage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ImageType {
    /// The type of the components that sampling or reading gives.
    pub sampled_type: Id,
    /// The dimensionality.
    pub dim: Dim,
    /// 0: not a depth image; 1: a depth image; 2: not stated.
    pub depth: u32,
    /// 1 for an array of images.
    pub arrayed: u32,
    /// 1 for a multisampled image.
    pub multisampled: u32,
    /// 0: known only at run time; 1: used with a sampler; 2: a storage image.
    pub sampled: u32,
    /// The texel format.
    pub format: ImageFormat,
    /// The access that a kernel declares.
    pub access: Option<AccessQualifier>,
}

/// What an id means as a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "variants and fields are those of the OpType instructions")]
pub enum Type<'m> {
    /// The id is undefined, or not a type.
    None,
    Void,
    Bool,
    Int {
        width: u32,
        signed: bool,
    },
    #[non_exhaustive]
    Float {
        width: u32,
        encoding: Option<FPEncoding>,
    },
    Vector {
        element: Id,
        count: u32,
    },
    /// A vector whose length is a constant instruction: a cooperative or long vector.
    VectorId {
        element: Id,
        count: Id,
    },
    Matrix {
        column: Id,
        count: u32,
    },
    Image(ImageType),
    Sampler,
    SampledImage {
        image: Id,
    },
    Array {
        element: Id,
        length: Id,
    },
    RuntimeArray {
        element: Id,
    },
    Struct {
        members: &'m [Id],
    },
    Pointer {
        class: StorageClass,
        pointee: Id,
    },
    UntypedPointer {
        class: StorageClass,
    },
    Function {
        result: Id,
        parameters: &'m [Id],
    },
    /// Either vendor's form; only the KHR one has a `usage`.
    #[non_exhaustive]
    CooperativeMatrix {
        element: Id,
        scope: Id,
        rows: Id,
        columns: Id,
        usage: Option<Id>,
    },
    /// Any other type, by its opcode, which may be unknown. An opcode that is here stays here in later releases.
    Other(Op),
}

/// A constant that specialization cannot change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Constant<'m> {
    /// `OpConstantTrue` or `OpConstantFalse`.
    Bool(bool),
    /// The bits of an integer or float of at most 64 bits, zero-extended.
    Scalar(u64),
    /// The constituents of a composite, which can be undefined values.
    Composite(&'m [Id]),
    /// A composite with this constituent throughout.
    Replicated(Id),
    /// `OpConstantNull`.
    Null,
}

/// The low 64 bits of a literal number.
#[inline]
pub(crate) fn low_bits(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word))
}

impl<'m> Type<'m> {
    #[inline]
    fn declared_by(def: InstRef<'m>) -> Self {
        let optional = |index: usize| def.operands().get(index).copied();
        match def.op() {
            Op::TypeVoid => Type::Void,
            Op::TypeBool => Type::Bool,
            Op::TypeInt => Type::Int { width: def.word_at(0), signed: def.word_at(1) != 0 },
            Op::TypeFloat => Type::Float { width: def.word_at(0), encoding: optional(1).map(FPEncoding) },
            Op::TypeVector => Type::Vector { element: def.id_at(0), count: def.word_at(1) },
            Op::TypeVectorIdEXT => Type::VectorId { element: def.id_at(0), count: def.id_at(1) },
            Op::TypeMatrix => Type::Matrix { column: def.id_at(0), count: def.word_at(1) },
            Op::TypeImage => Type::Image(ImageType {
                sampled_type: def.id_at(0),
                dim: def.enum_at(1),
                depth: def.word_at(2),
                arrayed: def.word_at(3),
                multisampled: def.word_at(4),
                sampled: def.word_at(5),
                format: def.enum_at(6),
                access: optional(7).map(AccessQualifier),
            }),
            Op::TypeSampler => Type::Sampler,
            Op::TypeSampledImage => Type::SampledImage { image: def.id_at(0) },
            Op::TypeArray => Type::Array { element: def.id_at(0), length: def.id_at(1) },
            Op::TypeRuntimeArray => Type::RuntimeArray { element: def.id_at(0) },
            Op::TypeStruct => Type::Struct { members: def.ids_from(0) },
            Op::TypePointer => Type::Pointer { class: def.enum_at(0), pointee: def.id_at(1) },
            Op::TypeUntypedPointerKHR => Type::UntypedPointer { class: def.enum_at(0) },
            Op::TypeFunction => Type::Function { result: def.id_at(0), parameters: def.ids_from(1) },
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                let [element, scope, rows, columns, usage] = def.ids();
                Type::CooperativeMatrix { element, scope, rows, columns, usage: usage.present() }
            }
            op if op.is_type() => Type::Other(op),
            op if def.ty() == Id::NONE && op.info().is_none() => Type::Other(op),
            _ => Type::None,
        }
    }
}

impl Module {
    /// What `id` means as a type.
    #[inline]
    pub fn ty(&self, id: Id) -> Type<'_> {
        self.def(id).map_or(Type::None, Type::declared_by)
    }

    /// The type of the value `id`.
    #[inline]
    pub fn value_type(&self, id: Id) -> Type<'_> {
        self.ty(self.type_of(id))
    }

    /// The storage class of a pointer type, typed or not.
    #[inline]
    pub fn storage_class(&self, pointer_type: Id) -> Option<StorageClass> {
        let def = self.def(pointer_type)?;
        matches!(def.op(), Op::TypePointer | Op::TypeUntypedPointerKHR).then(|| def.enum_at(0))
    }

    /// What a typed pointer type points to.
    #[inline]
    pub fn pointee(&self, pointer_type: Id) -> Option<Id> {
        self.def(pointer_type).filter(|def| def.op() == Op::TypePointer).map(|def| def.id_at(1))
    }

    /// A vector type's component type and count; any other type is itself, once.
    #[inline]
    pub fn lanes(&self, ty: Id) -> (Id, u32) {
        self.def(ty).filter(|def| def.op() == Op::TypeVector).map_or((ty, 1), |def| (def.id_at(0), def.word_at(1)))
    }

    /// A vector type's component type; any other type is itself.
    #[inline]
    pub fn component_type(&self, ty: Id) -> Id {
        self.lanes(ty).0
    }

    /// How many components a vector type has; 1 for any other type.
    #[inline]
    pub fn component_count(&self, ty: Id) -> u32 {
        self.lanes(ty).1
    }

    /// The type of a composite type's element. Only a struct looks at `index`.
    #[inline]
    pub fn element_type(&self, composite: Id, index: u32) -> Option<Id> {
        match self.ty(composite) {
            Type::Struct { members } => members.get(index as usize).copied(),
            Type::Vector { element, .. }
            | Type::VectorId { element, .. }
            | Type::Matrix { column: element, .. }
            | Type::Array { element, .. }
            | Type::RuntimeArray { element }
            | Type::CooperativeMatrix { element, .. } => Some(element),
            _ => None,
        }
    }

    /// How many elements a composite type has, if that is known before specialization.
    #[inline]
    pub fn element_count(&self, composite: Id) -> Option<u32> {
        match self.ty(composite) {
            Type::Struct { members } => u32::try_from(members.len()).ok(),
            Type::Vector { count, .. } | Type::Matrix { count, .. } => Some(count),
            Type::Array { length, .. } | Type::VectorId { count: length, .. } => self.u32_value(length),
            _ => None,
        }
    }

    /// What `id` means as a constant. Specialization constants give `None`.
    #[inline]
    pub fn constant(&self, id: Id) -> Option<Constant<'_>> {
        let def = self.def(id)?;
        Some(match def.op() {
            Op::ConstantTrue => Constant::Bool(true),
            Op::ConstantFalse => Constant::Bool(false),
            Op::Constant => {
                let width = self.def(def.ty())?.word_at(0);
                if !(1..=64).contains(&width) {
                    return None;
                }
                Constant::Scalar(low_bits(def.operands()) & u64::MAX >> (64 - width))
            }
            Op::ConstantComposite => Constant::Composite(def.ids_from(0)),
            Op::ConstantCompositeReplicateEXT => Constant::Replicated(def.id_at(0)),
            Op::ConstantNull => Constant::Null,
            _ => return None,
        })
    }

    /// The bits of a scalar integer constant, zero-extended.
    #[inline]
    pub fn int_value(&self, id: Id) -> Option<u64> {
        match self.constant(id).filter(|_| self.op_of(self.type_of(id)) == Op::TypeInt)? {
            Constant::Scalar(bits) => Some(bits),
            Constant::Null => Some(0),
            _ => None,
        }
    }

    /// [`int_value`](Self::int_value), if it fits 32 bits.
    #[inline]
    pub fn u32_value(&self, id: Id) -> Option<u32> {
        u32::try_from(self.int_value(id)?).ok()
    }

    /// The value of a scalar Boolean constant.
    #[inline]
    pub fn bool_value(&self, id: Id) -> Option<bool> {
        match self.constant(id)? {
            Constant::Bool(value) => Some(value),
            Constant::Null if self.value_type(id) == Type::Bool => Some(false),
            _ => None,
        }
    }
}
