//! A flat summary of each type, so that no rule has to walk one.

use bitflags::bitflags;
use spirv_kit_grammar::{Capability, Decoration, FPEncoding, Op, StorageClass};
use spirv_kit_ir::{Id, InstRef, view};

use super::Context;
use crate::families::CooperativeMatrixType;

/// The scalars of a scalar, vector or matrix type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Other,
    Bool,
    Int,
    Float,
}

/// How a type arranges its scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Other,
    Scalar,
    /// `OpTypeVector` or `OpTypeVectorIdEXT`.
    Vector,
    Matrix,
    CooperativeMatrix,
}

bitflags! {
    /// What a type is or contains, at any depth, without following pointers.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Holds: u32 {
        const BOOL = 1 << 0;
        const INT8 = 1 << 1;
        const INT16 = 1 << 2;
        /// The IEEE one only.
        const FLOAT16 = 1 << 3;
        const BFLOAT16 = 1 << 4;
        /// E4M3 or E5M2.
        const FLOAT8 = 1 << 5;
        const MATRIX = 1 << 6;
        const RUNTIME_ARRAY = 1 << 7;
        const COOPERATIVE_MATRIX = 1 << 8;
        /// `OpTypeVectorIdEXT`.
        const ID_VECTOR = 1 << 9;
        /// A vector of more than four components.
        const LONG_VECTOR = 1 << 10;
        /// A vector whose length is a specialization constant.
        const SPEC_VECTOR = 1 << 11;
        /// A pointer outside `PhysicalStorageBuffer`.
        const LOGICAL_POINTER = 1 << 12;
        const PHYSICAL_POINTER = 1 << 13;
        /// An image, sampler or sampled image.
        const TEXTURE = 1 << 14;
        /// An opaque type of kernels, such as an event or a pipe.
        const OPAQUE = 1 << 15;
        /// A type that a descriptor heap can hold.
        const DESCRIPTOR = 1 << 16;
        /// A structure decorated `Block` or `BufferBlock`.
        const BLOCK = 1 << 17;
        /// A structure with a `BuiltIn` member.
        const BUILT_IN = 1 << 18;
        /// An 8- or 16-bit type that the module may only load, store and convert.
        const STORAGE_ONLY = 1 << 19;
        /// A type that has no `OpConstantNull`.
        const NO_NULL = 1 << 20;
        /// `Offset`, `ArrayStride` or `MatrixStride`, as a literal or as an id.
        const LAYOUT = 1 << 21;
        /// A member with a `Location`.
        const LOCATION = 1 << 22;
        /// A logical pointer into a storage buffer.
        const BUFFER_POINTER = 1 << 23;
        /// A logical pointer into Workgroup memory.
        const WORKGROUP_POINTER = 1 << 24;
        /// A logical pointer of a class that has no variable pointers.
        const FIXED_POINTER = 1 << 25;
        /// A float in one of the OCP microscaling encodings.
        const MICROSCALED = 1 << 26;
        /// A float of 4 or 6 bits.
        const SUB_BYTE_FLOAT = 1 << 27;
        const ACCELERATION_STRUCTURE = 1 << 28;
    }
}

impl_when!(Holds);

/// The summary of a type. Fields that do not apply are zero, so that a rule can compare them without a test.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ty {
    pub(crate) id: Id,
    pub(crate) op: Op,
    pub(crate) form: Form,
    pub(crate) kind: Kind,
    pub(crate) signed: bool,
    /// The type of the scalars of a scalar, vector, matrix or cooperative matrix.
    pub(crate) component_type: Id,
    /// The bits of that scalar; 1 for a Boolean.
    pub(crate) width: u32,
    pub(crate) encoding: Option<FPEncoding>,
    /// 1 for a scalar, a vector's components, a matrix's rows; 0 if a specialization constant decides.
    pub(crate) component_count: u32,
    /// What one index selects in a vector, matrix, array or tensor; a typed pointer's pointee; a sampled image's image.
    pub(crate) element: Id,
    /// The components, columns, elements or members; 0 if unknown.
    pub(crate) count: u32,
    /// The type under all levels of arrays; the type itself if it is no array.
    pub(crate) innermost: Id,
    /// A pointer's storage class.
    pub(crate) storage: Option<StorageClass>,
    pub(crate) holds: Holds,
    /// The bytes of the widest scalar or physical pointer in it.
    pub(crate) widest: u32,
    /// How deeply structures nest in it.
    pub(crate) depth: u32,
    /// The locations that it takes up as an input or output.
    pub(crate) locations: u32,
}

impl Ty {
    pub(crate) const NONE: Ty = Ty {
        id: Id::NONE,
        op: Op::Nop,
        form: Form::Other,
        kind: Kind::Other,
        signed: false,
        component_type: Id::NONE,
        width: 0,
        encoding: None,
        component_count: 0,
        element: Id::NONE,
        count: 0,
        innermost: Id::NONE,
        storage: None,
        holds: Holds::empty(),
        widest: 0,
        depth: 0,
        locations: 0,
    };

    pub(crate) fn exists(&self) -> bool {
        self.id != Id::NONE
    }

    /// The [`count`](Self::count), unless specialization or the size of a buffer decides it.
    pub(crate) fn known_count(&self) -> Option<u32> {
        (self.count != 0).then_some(self.count)
    }

    /// Whether it is an image, sampler, sampled image, acceleration structure or tensor.
    pub(crate) fn is_resource_handle(&self) -> bool {
        is!(self.op, Op::{TypeImage | TypeSampler | TypeSampledImage | TypeAccelerationStructureKHR | TypeTensorARM})
    }

    pub(crate) fn is_void(&self) -> bool {
        self.op == Op::TypeVoid
    }

    pub(crate) fn is_bool(&self) -> bool {
        self.op == Op::TypeBool
    }

    pub(crate) fn is_int(&self) -> bool {
        self.op == Op::TypeInt
    }

    pub(crate) fn is_int_of(&self, width: u32) -> bool {
        self.is_int() && self.width == width
    }

    pub(crate) fn is_float(&self) -> bool {
        self.op == Op::TypeFloat
    }

    pub(crate) fn is_scalar(&self) -> bool {
        self.form == Form::Scalar
    }

    pub(crate) fn is_vector(&self) -> bool {
        self.form == Form::Vector
    }

    /// Whether it is a scalar or vector of this kind.
    pub(crate) fn has_components_of(&self, kind: Kind) -> bool {
        self.kind == kind && is!(self.form, Form::{Scalar | Vector})
    }

    /// Whether it is a scalar or vector of integers or floats.
    pub(crate) fn is_numeric(&self) -> bool {
        self.has_components_of(Kind::Int) || self.has_components_of(Kind::Float)
    }

    /// Whether it is a pointer, typed or not.
    pub(crate) fn is_pointer(&self) -> bool {
        self.storage.is_some()
    }

    /// Whether it is an array, sized or not.
    pub(crate) fn is_array(&self) -> bool {
        is!(self.op, Op::{TypeArray | TypeRuntimeArray})
    }

    pub(crate) fn is_struct(&self) -> bool {
        self.op == Op::TypeStruct
    }

    /// Whether it is or contains any of these.
    pub(crate) fn holds(&self, any: Holds) -> bool {
        self.holds.intersects(any)
    }
}

impl<'m> Context<'m> {
    /// The members of a structure type; none for any other id.
    #[inline]
    pub(crate) fn members(&self, ty: Id) -> &'m [Id] {
        self.module.def_as::<view::TypeStruct>(ty).map_or(&[], |structure| structure.member_types)
    }

    /// What a typed pointer value points to.
    #[inline]
    pub(crate) fn pointee_type(&self, pointer: Id) -> &Ty {
        let ty = self.value_type(pointer);
        self.type_info(if ty.is_pointer() { ty.element } else { Id::NONE })
    }

    /// The type that a variable holds, typed or not.
    #[inline]
    pub(crate) fn data_type(&self, variable: InstRef) -> &Ty {
        match variable.view() {
            Some(view::UntypedVariableKHR { data_type, .. }) => self.type_info(data_type.unwrap_or(Id::NONE)),
            None => self.pointee_type(variable.id()),
        }
    }

    /// Whether a type is itself decorated `Block` or `BufferBlock`.
    pub(crate) fn is_block(&self, ty: Id) -> bool {
        self.is_decorated(ty, Decoration::Block) || self.is_decorated(ty, Decoration::BufferBlock)
    }

    pub(crate) fn is_block_array(&self, ty: &Ty) -> bool {
        ty.is_array() && self.is_block(ty.innermost)
    }

    /// Summarizes a type from the summaries of its parts, which are declared before it.
    #[inline]
    pub(super) fn summarize(&self, inst: InstRef) -> Ty {
        let id = inst.id();
        let plain = Ty { id, op: inst.op(), innermost: id, ..Ty::NONE };
        let holding = |holds: Holds| Ty { holds, ..plain };
        let mut ty = match inst.op() {
            Op::TypeBool => holding(Holds::BOOL).into_scalar(Kind::Bool, 1),
            Op::TypeInt => self.summarize_int(inst.fields(), plain),
            Op::TypeFloat => self.summarize_float(inst.fields(), plain),
            Op::TypeVector => {
                let view::TypeVector { component_type, component_count: count, .. } = inst.fields();
                plain.into_vector(&self.part(component_type), count)
            }
            Op::TypeVectorIdEXT => {
                let view::TypeVectorIdEXT { component_type, component_count, .. } = inst.fields();
                let count = self.u32_value(component_count).unwrap_or(0);
                let holds = Holds::ID_VECTOR | Holds::SPEC_VECTOR.when(count == 0);
                holding(holds).into_vector(&self.part(component_type), count)
            }
            Op::TypeMatrix => {
                let view::TypeMatrix { column_type, column_count, .. } = inst.fields();
                let column = self.part(column_type);
                holding(Holds::MATRIX).around(&column, column_count).with_scalars_of(
                    &column,
                    Form::Matrix,
                    column.component_count,
                )
            }
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                let component = self.part(inst.fields::<CooperativeMatrixType>().component_type);
                let matrix = holding(Holds::COOPERATIVE_MATRIX).around(&component, 0);
                matrix.with_scalars_of(&component, Form::CooperativeMatrix, 0)
            }
            Op::TypeArray => {
                let view::TypeArray { element_type, length, .. } = inst.fields();
                plain.into_array(&self.part(element_type), self.u32_value(length).unwrap_or(0))
            }
            Op::TypeRuntimeArray => {
                let element = self.part(inst.fields::<view::TypeRuntimeArray>().element_type);
                holding(Holds::RUNTIME_ARRAY | Holds::NO_NULL).into_array(&element, 0)
            }
            Op::TypeStruct => self.summarize_struct(inst.fields(), plain),
            Op::TypePointer => {
                let view::TypePointer { storage_class, ty: pointee, .. } = inst.fields();
                Ty { element: pointee, storage: Some(storage_class), ..pointer_to(storage_class, plain) }
            }
            Op::TypeUntypedPointerKHR => {
                let view::TypeUntypedPointerKHR { storage_class, .. } = inst.fields();
                Ty { storage: Some(storage_class), ..pointer_to(storage_class, plain) }
            }
            Op::TypeImage | Op::TypeSampler => holding(Holds::TEXTURE | Holds::DESCRIPTOR | Holds::NO_NULL),
            Op::TypeSampledImage => {
                let image = self.part(inst.fields::<view::TypeSampledImage>().image_type);
                Ty { element: image.id, ..holding(Holds::TEXTURE | Holds::NO_NULL) }
            }
            Op::TypeAccelerationStructureKHR => {
                holding(Holds::ACCELERATION_STRUCTURE | Holds::DESCRIPTOR | Holds::NO_NULL)
            }
            Op::TypeBufferEXT => holding(Holds::DESCRIPTOR | Holds::NO_NULL),
            Op::TypeTensorARM => {
                let view::TypeTensorARM { element_type, shape, .. } = inst.fields();
                let holds = Holds::DESCRIPTOR | Holds::NO_NULL.when(shape.is_none());
                Ty { element: self.part(element_type).id, ..holding(holds) }
            }
            Op::TypeNodePayloadArrayAMDX => {
                let payload = self.part(inst.fields::<view::TypeNodePayloadArrayAMDX>().payload_type);
                holding(Holds::NO_NULL).around(&payload, 0)
            }
            Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeReserveId | Op::TypeQueue => holding(Holds::OPAQUE),
            Op::TypeOpaque | Op::TypePipe | Op::TypePipeStorage | Op::TypeNamedBarrier => {
                holding(Holds::OPAQUE | Holds::NO_NULL)
            }
            _ => holding(Holds::NO_NULL),
        };
        for decoration in self.decorations(id) {
            ty.holds |= match decoration.kind {
                Decoration::Block | Decoration::BufferBlock => Holds::BLOCK,
                Decoration::Location => Holds::LOCATION,
                Decoration::BuiltIn => Holds::BUILT_IN,
                // A pointer's stride lays out what it points to, and not the pointer.
                Decoration::Offset
                | Decoration::OffsetIdEXT
                | Decoration::ArrayStride
                | Decoration::ArrayStrideIdEXT
                | Decoration::MatrixStride => Holds::LAYOUT.when(!ty.is_pointer()),
                _ => Holds::empty(),
            };
        }
        ty
    }

    /// The summary of a type that another is made of, which may be a pointer that is only announced so far.
    fn part(&self, id: Id) -> Ty {
        match self.type_info(id) {
            known if known.exists() => *known,
            _ => {
                self.storage_class(id).map_or(Ty::NONE, |class| pointer_to(class, Ty { id, innermost: id, ..Ty::NONE }))
            }
        }
    }

    /// `STORAGE_ONLY`, unless the module has this capability for arithmetic.
    fn storage_only_without(&self, capability: Capability) -> Holds {
        Holds::STORAGE_ONLY.when(!self.has(capability))
    }

    fn summarize_int(&self, view::TypeInt { width, signedness, .. }: view::TypeInt, plain: Ty) -> Ty {
        let holds = match width {
            8 => Holds::INT8 | self.storage_only_without(Capability::Int8),
            16 => Holds::INT16 | self.storage_only_without(Capability::Int16),
            _ => Holds::empty(),
        };
        Ty { holds, signed: signedness != 0, ..plain }.into_scalar(Kind::Int, width)
    }

    fn summarize_float(&self, float: view::TypeFloat, plain: Ty) -> Ty {
        let encoding = float.floating_point_encoding;
        let holds = match (float.width, encoding) {
            (16, None) => Holds::FLOAT16 | self.storage_only_without(Capability::Float16),
            (16, _) => Holds::BFLOAT16,
            (8, Some(FPEncoding::Float8UnsignedE8M0EXT | FPEncoding::MXInt8EXT)) => Holds::MICROSCALED,
            (8, _) => Holds::FLOAT8,
            (4 | 6, _) => Holds::MICROSCALED | Holds::SUB_BYTE_FLOAT,
            _ => Holds::empty(),
        };
        Ty { holds, encoding, ..plain }.into_scalar(Kind::Float, float.width)
    }

    fn summarize_struct(&self, view::TypeStruct { member_types, .. }: view::TypeStruct, plain: Ty) -> Ty {
        let mut ty = Ty { count: member_types.len() as u32, depth: 1, ..plain };
        for &member in member_types {
            let inner = self.part(member);
            ty.holds |= inner.holds;
            ty.locations = ty.locations.saturating_add(inner.locations);
            ty.widest = ty.widest.max(inner.widest);
            ty.depth = ty.depth.max(inner.depth + 1);
        }
        ty
    }
}

/// The steps in which a summary is put together.
impl Ty {
    fn into_scalar(self, kind: Kind, width: u32) -> Ty {
        Ty {
            form: Form::Scalar,
            kind,
            component_type: self.id,
            width,
            component_count: 1,
            widest: width / 8,
            locations: 1,
            ..self
        }
    }

    fn into_vector(mut self, component: &Ty, count: u32) -> Ty {
        self.holds |= Holds::LONG_VECTOR.when(count > 4);
        // A location has room for four 32-bit components (Vulkan, "Location Assignment").
        let locations = if component.width == 64 && count > 2 { 2 } else { 1 };
        Ty { locations, ..self.around(component, count).with_scalars_of(component, Form::Vector, count) }
    }

    fn into_array(self, element: &Ty, length: u32) -> Ty {
        Ty { innermost: element.innermost, ..self.around(element, length) }
    }

    /// Makes it hold `count` of `element`; 0 if the number is unknown.
    fn around(self, element: &Ty, count: u32) -> Ty {
        Ty {
            element: element.id,
            count,
            holds: self.holds | element.holds,
            widest: element.widest,
            depth: element.depth,
            locations: element.locations.saturating_mul(count.max(1)),
            ..self
        }
    }

    fn with_scalars_of(self, part: &Ty, form: Form, component_count: u32) -> Ty {
        let Ty { kind, signed, component_type, width, encoding, .. } = *part;
        Ty { form, component_count, kind, signed, component_type, width, encoding, ..self }
    }
}

/// What a pointer adds to a type that holds it. Only a physical pointer has a size, and that is 8 bytes.
fn pointer_to(class: StorageClass, plain: Ty) -> Ty {
    let holds = match class {
        StorageClass::PhysicalStorageBuffer => Holds::PHYSICAL_POINTER | Holds::NO_NULL,
        StorageClass::StorageBuffer => Holds::LOGICAL_POINTER | Holds::BUFFER_POINTER,
        StorageClass::Workgroup => Holds::LOGICAL_POINTER | Holds::WORKGROUP_POINTER,
        _ => Holds::LOGICAL_POINTER | Holds::FIXED_POINTER,
    };
    Ty { holds, widest: 8, ..plain }
}
