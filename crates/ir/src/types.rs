//! Types and constants as enums to match on, and the questions most often asked of them.

use spirv_kit_grammar::{AccessQualifier, Dim, FPEncoding, ImageFormat, Op, StorageClass};

use crate::{Id, InstRef, Module, view, view_family};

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

impl ImageType {
    /// An image that is read through a sampler, and gives components of `sampled_type`.
    pub fn texture(sampled_type: Id, dim: Dim) -> Self {
        let format = ImageFormat::Unknown;
        Self { sampled_type, dim, depth: 0, arrayed: 0, multisampled: 0, sampled: 1, format, access: None }
    }

    /// An image that is read and written without a sampler.
    pub fn storage(sampled_type: Id, dim: Dim, format: ImageFormat) -> Self {
        Self { sampled: 2, format, ..Self::texture(sampled_type, dim) }
    }

    /// The same image, for depth comparisons.
    #[must_use]
    pub fn with_depth(self) -> Self {
        Self { depth: 1, ..self }
    }

    /// The same image, with array layers.
    #[must_use]
    pub fn with_layers(self) -> Self {
        Self { arrayed: 1, ..self }
    }

    /// The same image, with several samples to a texel.
    #[must_use]
    pub fn with_multisampling(self) -> Self {
        Self { multisampled: 1, ..self }
    }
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

view_family! {
    /// `OpTypeInt` or `OpTypeFloat`.
    pub(crate) struct NumberType<'m> {
        width: u32,
    }
    view::TypeInt | view::TypeFloat => { width },
}

view_family! {
    /// A pointer type, typed or not.
    struct AnyPointerType<'m> {
        storage_class: StorageClass,
    }
    view::TypePointer | view::TypeUntypedPointerKHR => { storage_class },
}

/// The low 64 bits of a literal number.
#[inline]
pub(crate) fn low_bits(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word))
}

impl<'m> Type<'m> {
    #[inline]
    fn declared_by(def: InstRef<'m>) -> Self {
        match def.op() {
            Op::TypeVoid => Type::Void,
            Op::TypeBool => Type::Bool,
            Op::TypeInt => {
                let view::TypeInt { width, signedness, .. } = def.fields();
                Type::Int { width, signed: signedness != 0 }
            }
            Op::TypeFloat => {
                let view::TypeFloat { width, floating_point_encoding, .. } = def.fields();
                Type::Float { width, encoding: floating_point_encoding }
            }
            Op::TypeVector => {
                let view::TypeVector { component_type, component_count, .. } = def.fields();
                Type::Vector { element: component_type, count: component_count }
            }
            Op::TypeVectorIdEXT => {
                let view::TypeVectorIdEXT { component_type, component_count, .. } = def.fields();
                Type::VectorId { element: component_type, count: component_count }
            }
            Op::TypeMatrix => {
                let view::TypeMatrix { column_type, column_count, .. } = def.fields();
                Type::Matrix { column: column_type, count: column_count }
            }
            Op::TypeImage => {
                let image: view::TypeImage = def.fields();
                Type::Image(ImageType {
                    sampled_type: image.sampled_type,
                    dim: image.dim,
                    depth: image.depth,
                    arrayed: image.arrayed,
                    multisampled: image.ms,
                    sampled: image.sampled,
                    format: image.image_format,
                    access: image.access_qualifier,
                })
            }
            Op::TypeSampler => Type::Sampler,
            Op::TypeSampledImage => Type::SampledImage { image: def.fields::<view::TypeSampledImage>().image_type },
            Op::TypeArray => {
                let view::TypeArray { element_type, length, .. } = def.fields();
                Type::Array { element: element_type, length }
            }
            Op::TypeRuntimeArray => Type::RuntimeArray { element: def.fields::<view::TypeRuntimeArray>().element_type },
            Op::TypeStruct => Type::Struct { members: def.fields::<view::TypeStruct>().member_types },
            Op::TypePointer => {
                let view::TypePointer { storage_class, ty, .. } = def.fields();
                Type::Pointer { class: storage_class, pointee: ty }
            }
            Op::TypeUntypedPointerKHR => {
                Type::UntypedPointer { class: def.fields::<view::TypeUntypedPointerKHR>().storage_class }
            }
            Op::TypeFunction => {
                let view::TypeFunction { return_type, parameter_types, .. } = def.fields();
                Type::Function { result: return_type, parameters: parameter_types }
            }
            Op::TypeCooperativeMatrixKHR => {
                let view::TypeCooperativeMatrixKHR { component_type, scope, rows, columns, usage, .. } = def.fields();
                Type::CooperativeMatrix { element: component_type, scope, rows, columns, usage: Some(usage) }
            }
            Op::TypeCooperativeMatrixNV => {
                let view::TypeCooperativeMatrixNV { component_type, execution, rows, columns, .. } = def.fields();
                Type::CooperativeMatrix { element: component_type, scope: execution, rows, columns, usage: None }
            }
            op if op.is_type() => Type::Other(op),
            // An unknown instruction with a result and no result type is most likely a new type.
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
        Some(self.def_as::<AnyPointerType>(pointer_type)?.storage_class)
    }

    /// What a typed pointer type points to.
    #[inline]
    pub fn pointee(&self, pointer_type: Id) -> Option<Id> {
        Some(self.def_as::<view::TypePointer>(pointer_type)?.ty)
    }

    /// [`component_type`](Self::component_type) and [`component_count`](Self::component_count) at once.
    #[inline]
    pub fn lanes(&self, ty: Id) -> (Id, u32) {
        self.def_as::<view::TypeVector>(ty).map_or((ty, 1), |vector| (vector.component_type, vector.component_count))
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
                let width = self.def_as::<NumberType>(def.ty())?.width;
                if !(1..=64).contains(&width) {
                    return None;
                }
                // The literal of a narrow signed type is sign-extended.
                let bits = low_bits(def.fields::<view::Constant>().value);
                Constant::Scalar(bits & (u64::MAX >> (64 - width)))
            }
            Op::ConstantComposite => Constant::Composite(def.fields::<view::ConstantComposite>().constituents),
            Op::ConstantCompositeReplicateEXT => {
                Constant::Replicated(def.fields::<view::ConstantCompositeReplicateEXT>().value)
            }
            Op::ConstantNull => Constant::Null,
            _ => return None,
        })
    }

    /// The bits of a scalar integer constant, zero-extended.
    #[inline]
    pub fn int_value(&self, id: Id) -> Option<u64> {
        let constant = self.constant(id)?;
        if self.op_of(self.type_of(id)) != Op::TypeInt {
            return None;
        }
        match constant {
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
