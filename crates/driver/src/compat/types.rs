//! Types as SPIRV-Cross has them: a pointer or an array is the type within it, with a storage class or more dimensions.

use smallvec::SmallVec;
use spirv_kit_grammar::{FPEncoding, Op, StorageClass};
use spirv_kit_ir::{Id, ImageType, Module, Type};
use spirv_kit_reflect::MAX_DIMENSIONS;

use super::{Compiler, bad_argument};
use crate::Result;

/// What a type is made of. The numbers are those of `spvc_basetype` and `SPIRType::BaseType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants are SPIR-V's types")]
pub enum BaseType {
    Unknown,
    Void,
    Boolean,
    Int8,
    Uint8,
    Int16,
    Uint16,
    Int32,
    Uint32,
    Int64,
    Uint64,
    AtomicCounter,
    Float16,
    Float32,
    Float64,
    Struct,
    Image,
    SampledImage,
    Sampler,
    AccelerationStructure,
    RayQuery,
    CooperativeVector,
    BFloat16 = 26,
    FloatE4M3,
    FloatE5M2,
    Tensor,
    DescriptorHeapBuffer,
}

/// One dimension of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArrayDimension {
    /// Its length, or zero if that is known only when the shader runs.
    Literal(u32),
    /// The specialization constant that gives its length.
    Constant(Id),
}

/// A type together with all that its pointers and arrays lead to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FlatType {
    /// The whole type.
    pub id: Id,
    /// The type without its pointers and arrays.
    pub base_id: Id,
    /// What that is made of.
    pub base: BaseType,
    /// The bits in a component; 1 for a Boolean, and 0 for what is not a number.
    pub width: u32,
    /// The components in a vector or a column.
    pub vector_size: u32,
    /// The columns of a matrix, and otherwise 1.
    pub columns: u32,
    /// The dimensions of all its arrays, innermost first.
    pub dimensions: SmallVec<[ArrayDimension; 2]>,
    /// The storage class of its outermost pointer.
    pub storage: Option<StorageClass>,
    /// The image, with or without a sampler.
    pub image: Option<ImageType>,
}

impl Compiler {
    /// Describes a type.
    ///
    /// # Errors
    /// If `id` is not the type of any data, or it has more than 255 levels of pointers and arrays.
    pub fn flat_type(&self, id: Id) -> Result<FlatType> {
        let module = self.module();
        let mut flat = FlatType {
            id,
            base_id: id,
            base: BaseType::Unknown,
            width: 0,
            vector_size: 1,
            columns: 1,
            dimensions: SmallVec::new(),
            storage: None,
            image: None,
        };
        for _ in 0..=MAX_DIMENSIONS {
            flat.base_id = match module.ty(flat.base_id) {
                Type::Pointer { class, pointee } => {
                    flat.storage.get_or_insert(class);
                    pointee
                }
                Type::Array { element, length } => {
                    let literal = module.int_value(length).map(|length| ArrayDimension::Literal(length as u32));
                    flat.dimensions.push(literal.unwrap_or(ArrayDimension::Constant(length)));
                    element
                }
                Type::RuntimeArray { element } => {
                    flat.dimensions.push(ArrayDimension::Literal(0));
                    element
                }
                Type::None | Type::Function { .. } => {
                    return Err(bad_argument(format_args!("{} is not the type of any data", flat.base_id)));
                }
                _ => {
                    flat.dimensions.reverse();
                    flat.describe_base(module);
                    return Ok(flat);
                }
            };
        }
        Err(bad_argument(format_args!("the type {id} has over {MAX_DIMENSIONS} levels of pointers and arrays")))
    }

    /// The types of the members of a struct, or of the struct within pointers and arrays. Other types have none.
    pub fn member_types(&self, ty: &FlatType) -> &[Id] {
        match self.module().ty(ty.base_id) {
            Type::Struct { members } => members,
            _ => &[],
        }
    }
}

impl FlatType {
    fn describe_base(&mut self, module: &Module) {
        let mut part = self.base_id;
        if let Type::Matrix { column, count } = module.ty(part) {
            self.columns = count;
            part = column;
        }
        match module.ty(part) {
            Type::Vector { element, count } => {
                self.vector_size = count;
                part = element;
            }
            Type::CooperativeMatrix { element, .. } => part = element,
            Type::SampledImage { image } => part = image,
            _ => {}
        }
        self.base = match module.ty(part) {
            Type::Void => BaseType::Void,
            Type::Bool => {
                self.width = 1;
                BaseType::Boolean
            }
            Type::Int { width, signed } => {
                self.width = width;
                integer(width, signed)
            }
            Type::Float { width, encoding, .. } => {
                self.width = width;
                float(width, encoding)
            }
            Type::Image(image) => {
                self.image = Some(image);
                if part == self.base_id { BaseType::Image } else { BaseType::SampledImage }
            }
            Type::VectorId { element, .. } => {
                self.width = match module.ty(element) {
                    Type::Int { width, .. } | Type::Float { width, .. } => width,
                    _ => 0,
                };
                BaseType::CooperativeVector
            }
            Type::UntypedPointer { class } => {
                self.storage.get_or_insert(class);
                BaseType::Void
            }
            Type::Struct { .. } => BaseType::Struct,
            Type::Sampler => BaseType::Sampler,
            Type::Other(Op::TypeAccelerationStructureKHR) => BaseType::AccelerationStructure,
            Type::Other(Op::TypeRayQueryKHR) => BaseType::RayQuery,
            Type::Other(Op::TypeTensorARM) => BaseType::Tensor,
            Type::Other(Op::TypeBufferEXT) => BaseType::DescriptorHeapBuffer,
            _ => BaseType::Unknown,
        };
        if self.storage == Some(StorageClass::AtomicCounter) {
            self.base = BaseType::AtomicCounter;
        }
    }
}

fn integer(width: u32, signed: bool) -> BaseType {
    let (with_sign, without) = match width {
        8 => (BaseType::Int8, BaseType::Uint8),
        16 => (BaseType::Int16, BaseType::Uint16),
        32 => (BaseType::Int32, BaseType::Uint32),
        64 => (BaseType::Int64, BaseType::Uint64),
        _ => return BaseType::Unknown,
    };
    if signed { with_sign } else { without }
}

fn float(width: u32, encoding: Option<FPEncoding>) -> BaseType {
    match (width, encoding) {
        (16, None) => BaseType::Float16,
        (32, None) => BaseType::Float32,
        (64, None) => BaseType::Float64,
        (_, Some(FPEncoding::BFloat16KHR)) => BaseType::BFloat16,
        (_, Some(FPEncoding::Float8E4M3EXT)) => BaseType::FloatE4M3,
        (_, Some(FPEncoding::Float8E5M2EXT)) => BaseType::FloatE5M2,
        _ => BaseType::Unknown,
    }
}
