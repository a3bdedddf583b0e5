//! Types as a host sees them: array dimensions around an element.

use hashbrown::HashMap;
use spirv_kit_ir::grammar::{Decoration, Dim, FPEncoding, ImageFormat, Op, StorageClass};
use spirv_kit_ir::{Id, Module, Section, Type};

use crate::{Error, MAX_DIMENSIONS, Reflection};

/// The type of a resource or a member.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct DataType {
    /// The whole type.
    pub id: Id,
    /// The type without its array dimensions.
    pub element_id: Id,
    /// What `element_id` is.
    pub element: Element,
    /// The array dimensions, outermost first.
    pub dimensions: Vec<Dimension>,
}

/// One dimension of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Dimension {
    /// How many elements it has.
    pub length: Length,
    /// Bytes from one element to the next.
    pub stride: Option<u32>,
}

/// The length of an array, or a side of a workgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Length {
    /// The module states it.
    Fixed(u64),
    /// It depends on specialization.
    #[non_exhaustive]
    Specialized {
        /// The constant instruction that gives it.
        constant: Id,
        /// Its value when nothing is specialized, if that can be told.
        default: Option<u64>,
    },
    /// It is known only when the shader runs.
    Runtime,
}

impl Length {
    /// The length when nothing is specialized.
    pub fn value(self) -> Option<u64> {
        match self {
            Self::Fixed(length) => Some(length),
            Self::Specialized { default, .. } => default,
            Self::Runtime => None,
        }
    }
}

/// A type that is not an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Element {
    /// A scalar, a vector (one column) or a matrix.
    Numeric {
        /// The type of its components.
        scalar: Scalar,
        /// Components in a column.
        rows: u32,
        /// Columns.
        columns: u32,
    },
    /// A struct, whose members [`Reflection::layout`] lists.
    Struct,
    /// A buffer's device address.
    #[non_exhaustive]
    Pointer {
        /// What it points to, unless it is untyped.
        pointee: Option<Id>,
    },
    /// An image without a sampler.
    Image(Image),
    /// An image with its sampler.
    SampledImage(Image),
    /// A sampler.
    Sampler,
    /// An acceleration structure.
    AccelerationStructure,
    /// Any other type, by its opcode. An opcode that is here stays here in later releases.
    Other(Op),
}

/// A Boolean, integer or float type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Scalar {
    /// What its bits mean.
    pub kind: ScalarKind,
    /// Its width in bits; 32 for a Boolean, as a host sets one.
    pub width: u32,
}

/// What the bits of a [`Scalar`] mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ScalarKind {
    /// A Boolean.
    Bool,
    /// A signed integer.
    Int,
    /// An unsigned integer.
    Uint,
    /// An IEEE 754 number.
    Float,
    /// A float in another encoding.
    EncodedFloat(FPEncoding),
}

/// The shape of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Image {
    /// Its dimensionality.
    pub dim: Dim,
    /// The type of the components that sampling or reading gives.
    pub sample_type: Option<Scalar>,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether it has several samples for each texel.
    pub multisampled: bool,
    /// Whether it is declared to hold depths.
    pub depth: bool,
    /// Whether it is read and written without a sampler.
    pub storage: bool,
    /// Its texel format, if it states one.
    pub format: Option<ImageFormat>,
}

impl Scalar {
    pub(crate) fn of(module: &Module, ty: Id) -> Option<Self> {
        let (kind, width) = match module.ty(ty) {
            Type::Bool => (ScalarKind::Bool, 32),
            Type::Int { width, signed } => (if signed { ScalarKind::Int } else { ScalarKind::Uint }, width),
            Type::Float { width, encoding, .. } => {
                (encoding.map_or(ScalarKind::Float, ScalarKind::EncodedFloat), width)
            }
            _ => return None,
        };
        Some(Self { kind, width })
    }
}

impl Image {
    fn of(module: &Module, ty: Id) -> Option<Self> {
        let Type::Image(image) = module.ty(ty) else { return None };
        Some(Self {
            dim: image.dim,
            sample_type: Scalar::of(module, image.sampled_type),
            arrayed: image.arrayed != 0,
            multisampled: image.multisampled != 0,
            depth: image.depth == 1,
            storage: image.sampled == 2,
            format: Some(image.format).filter(|&format| format != ImageFormat::Unknown),
        })
    }
}

impl Element {
    fn of(module: &Module, ty: Id) -> Option<Self> {
        let numeric = |column, columns| {
            let component = module.component_type(column);
            let rows = module.component_count(column);
            Some(Self::Numeric { scalar: Scalar::of(module, component)?, rows, columns })
        };
        match module.ty(ty) {
            Type::Matrix { column, count } => numeric(column, count),
            Type::Struct { .. } => Some(Self::Struct),
            Type::Pointer { class: StorageClass::PhysicalStorageBuffer, pointee } => {
                Some(Self::Pointer { pointee: Some(pointee) })
            }
            Type::UntypedPointer { class: StorageClass::PhysicalStorageBuffer } => {
                Some(Self::Pointer { pointee: None })
            }
            Type::Image(_) => Image::of(module, ty).map(Self::Image),
            Type::SampledImage { image } => Image::of(module, image).map(Self::SampledImage),
            Type::Sampler => Some(Self::Sampler),
            Type::Other(Op::TypeAccelerationStructureKHR) => Some(Self::AccelerationStructure),
            _ => numeric(ty, 1),
        }
    }
}

impl DataType {
    /// The shape of the element, if that is an image, with a sampler or without.
    pub fn image(&self) -> Option<Image> {
        match self.element {
            Element::Image(image) | Element::SampledImage(image) => Some(image),
            _ => None,
        }
    }

    /// The type of the element's components, if that is a scalar, a vector or a matrix.
    pub fn scalar(&self) -> Option<Scalar> {
        match self.element {
            Element::Numeric { scalar, .. } => Some(scalar),
            _ => None,
        }
    }

    /// Elements in all dimensions together, which is 1 without any. `None` if a length is unknown.
    pub fn count(&self) -> Option<u64> {
        self.dimensions.iter().try_fold(1_u64, |count, dimension| count.checked_mul(dimension.length.value()?))
    }
}

impl Reflection<'_> {
    /// Describes the type `id`.
    pub fn data_type(&self, id: Id) -> DataType {
        let mut element_id = id;
        let mut dimensions = Vec::new();
        loop {
            let (element, length) = match self.module.ty(element_id) {
                Type::Array { element, length } => (element, self.length(length)),
                Type::RuntimeArray { element } => (element, Length::Runtime),
                _ => break,
            };
            dimensions.push(Dimension { length, stride: self.decoration(element_id, Decoration::ArrayStride) });
            element_id = element;
        }
        let element = Element::of(self.module, element_id).unwrap_or(Element::Other(self.module.op_of(element_id)));
        DataType { id, element_id, element, dimensions }
    }

    pub(crate) fn length(&self, constant: Id) -> Length {
        let specialized = || Length::Specialized { constant, default: self.defaults.get(constant) };
        self.module.int_value(constant).map_or_else(specialized, Length::Fixed)
    }
}

/// Checks that arrays and structs are made of earlier types, so that every walk into one ends, and soon.
pub(crate) fn check(module: &Module) -> Result<(), Error> {
    let mut dimensions = HashMap::<Id, usize>::new();
    // A misplaced type is in a later section than its own.
    let outside_code = module.insts().skip_while(|inst| inst.section() < Some(Section::Globals));
    for inst in outside_code.filter(|inst| (inst.op().is_type() || inst.is_unknown()) && inst.id() != Id::NONE) {
        let ty = inst.id();
        let dimensions_of = |part: Id| match module.ty(part) {
            Type::Pointer { .. } | Type::UntypedPointer { .. } => Ok(0),
            _ => dimensions.get(&part).copied().ok_or(Error::UndeclaredPart { ty, part }),
        };
        let count = match module.ty(ty) {
            Type::Array { element, .. } | Type::RuntimeArray { element } => dimensions_of(element)? + 1,
            Type::Struct { members } => members.iter().try_fold(0, |_, &member| dimensions_of(member).map(|_| 0))?,
            _ => 0,
        };
        if count > MAX_DIMENSIONS {
            return Err(Error::TooManyDimensions(ty));
        }
        dimensions.insert(ty, count);
    }
    Ok(())
}
