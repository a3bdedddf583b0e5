//! A flat summary of each type, so that no rule has to walk one.

use super::Role;
use crate::prelude::*;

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

flags! {
    /// What a type is or contains, at any depth, without following pointers.
    Holds(u32) {
        BOOL = 0,
        INT8 = 1,
        INT16 = 2,
        /// The IEEE one only.
        FLOAT16 = 3,
        BFLOAT16 = 4,
        /// E4M3 or E5M2.
        FLOAT8 = 5,
        MATRIX = 6,
        RUNTIME_ARRAY = 7,
        COOPERATIVE_MATRIX = 8,
        /// `OpTypeVectorIdEXT`.
        ID_VECTOR = 9,
        /// A vector of more than four components.
        LONG_VECTOR = 10,
        /// A vector whose length is a specialization constant.
        SPEC_VECTOR = 11,
        /// A pointer outside `PhysicalStorageBuffer`.
        LOGICAL_POINTER = 12,
        PHYSICAL_POINTER = 13,
        /// An image, sampler or sampled image.
        TEXTURE = 14,
        /// An opaque type of kernels, such as an event or a pipe.
        OPAQUE = 15,
        /// A type that a descriptor heap can hold.
        DESCRIPTOR = 16,
        /// A structure decorated `Block` or `BufferBlock`.
        BLOCK = 17,
        /// A structure with a `BuiltIn` member.
        BUILT_IN = 18,
        /// An 8- or 16-bit type that the module may only load, store and convert.
        STORAGE_ONLY = 19,
        /// A type that has no `OpConstantNull`.
        NO_NULL = 20,
        /// `Offset`, `ArrayStride` or `MatrixStride`, as a literal or as an id.
        LAYOUT = 21,
        /// A member with a `Location`.
        LOCATION = 22,
        BUFFER_POINTER = 23,
        WORKGROUP_POINTER = 24,
        /// A logical pointer of a class that has no variable pointers.
        FIXED_POINTER = 25,
        /// A float in one of the OCP microscaling encodings.
        MICROSCALED = 26,
        /// A float of 4 or 6 bits.
        SUB_BYTE_FLOAT = 27,
        ACCELERATION_STRUCTURE = 28,
    }
}

/// The summary of a type. Fields that do not apply are zero.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ty {
    pub(crate) id: Id,
    pub(crate) op: Op,
    pub(crate) form: Form,
    pub(crate) kind: Kind,
    pub(crate) signed: bool,
    /// The scalar type of a scalar, vector, matrix or cooperative matrix.
    pub(crate) scalar: Id,
    /// The bits of that scalar; 1 for a Boolean.
    pub(crate) width: u32,
    pub(crate) encoding: Option<FPEncoding>,
    /// 1 for a scalar, a vector's components, a matrix's rows; 0 if a specialization constant decides.
    pub(crate) lanes: u32,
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
    /// What its values are on its account.
    pub(super) value_role: Role,
}

impl Ty {
    pub(crate) const NONE: Ty = Ty {
        id: Id::NONE,
        op: Op::Nop,
        form: Form::Other,
        kind: Kind::Other,
        signed: false,
        scalar: Id::NONE,
        width: 0,
        encoding: None,
        lanes: 0,
        element: Id::NONE,
        count: 0,
        innermost: Id::NONE,
        storage: None,
        holds: Holds::NONE,
        widest: 0,
        depth: 0,
        locations: 0,
        value_role: Role::NONE,
    };

    pub(crate) fn exists(&self) -> bool {
        self.id != Id::NONE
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
    pub(crate) fn has_lanes_of(&self, kind: Kind) -> bool {
        self.kind == kind && is!(self.form, Form::{Scalar | Vector})
    }

    /// Whether it is a scalar or vector of integers or floats.
    pub(crate) fn is_numeric(&self) -> bool {
        self.has_lanes_of(Kind::Int) || self.has_lanes_of(Kind::Float)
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
        self.holds.any(any)
    }
}

impl<'m> Context<'m> {
    /// The members of a structure type; none for any other id.
    pub(crate) fn members(&self, ty: Id) -> &'m [Id] {
        self.def(ty).filter(|def| def.op() == Op::TypeStruct).map_or(&[], |def| def.ids_from(0))
    }

    /// What a typed pointer value points to.
    #[inline]
    pub(crate) fn target(&self, pointer: Id) -> &Ty {
        let ty = self.value(pointer);
        self.info(if ty.is_pointer() { ty.element } else { Id::NONE })
    }

    /// The type that a variable holds, typed or not.
    pub(crate) fn data_type(&self, variable: InstRef) -> &Ty {
        if variable.op() == Op::UntypedVariableKHR { self.info(variable.id_at(1)) } else { self.target(variable.id()) }
    }

    /// Whether a type is itself decorated `Block` or `BufferBlock`.
    pub(crate) fn is_block(&self, ty: Id) -> bool {
        self.is_decorated(ty, Decoration::Block) || self.is_decorated(ty, Decoration::BufferBlock)
    }

    pub(crate) fn is_block_array(&self, ty: &Ty) -> bool {
        ty.is_array() && self.is_block(ty.innermost)
    }

    pub(super) fn summarize(&self, inst: InstRef) -> Ty {
        let (id, op) = (inst.id(), inst.op());
        let plain = Ty { id, op, innermost: id, ..Ty::NONE };
        let holding = |holds: Holds| Ty { holds, ..plain };
        let scalar = |kind, width: u32, holds| Ty {
            form: Form::Scalar,
            kind,
            scalar: id,
            width,
            lanes: 1,
            widest: width / 8,
            locations: 1,
            ..holding(holds)
        };
        let inner = &if op == Op::TypePointer { Ty::NONE } else { self.part(inst.id_at(0)) };
        let around = |count: u32, holds: Holds| Ty {
            depth: inner.depth,
            locations: inner.locations.saturating_mul(count.max(1)),
            element: inner.id,
            count,
            widest: inner.widest,
            ..holding(inner.holds | holds)
        };
        let numbers = |form, lanes, outer: Ty| {
            let Ty { kind, signed, scalar, width, encoding, .. } = *inner;
            Ty { form, lanes, kind, signed, scalar, width, encoding, ..outer }
        };
        let storage_only = |capability| Holds::STORAGE_ONLY.when(!self.has(capability));
        let mut ty = match op {
            Op::TypeBool => scalar(Kind::Bool, 1, Holds::BOOL),
            Op::TypeInt => {
                let holds = match inst.word_at(0) {
                    8 => Holds::INT8 | storage_only(Capability::Int8),
                    16 => Holds::INT16 | storage_only(Capability::Int16),
                    _ => Holds::NONE,
                };
                Ty { signed: inst.word_at(1) != 0, ..scalar(Kind::Int, inst.word_at(0), holds) }
            }
            Op::TypeFloat => {
                let encoding = inst.operands().get(1).copied().map(FPEncoding);
                let holds = match (inst.word_at(0), encoding) {
                    (16, None) => Holds::FLOAT16 | storage_only(Capability::Float16),
                    (16, _) => Holds::BFLOAT16,
                    (8, Some(FPEncoding::Float8UnsignedE8M0EXT | FPEncoding::MXInt8EXT)) => Holds::MICROSCALED,
                    (8, _) => Holds::FLOAT8,
                    (4 | 6, _) => Holds::MICROSCALED | Holds::SUB_BYTE_FLOAT,
                    _ => Holds::NONE,
                };
                Ty { encoding, ..scalar(Kind::Float, inst.word_at(0), holds) }
            }
            Op::TypeVector => {
                let count = inst.word_at(1);
                numbers(Form::Vector, count, around(count, Holds::LONG_VECTOR.when(count > 4)))
            }
            Op::TypeVectorIdEXT => {
                let count = self.u32_value(inst.id_at(1)).unwrap_or(0);
                let holds = Holds::ID_VECTOR | Holds::LONG_VECTOR.when(count > 4) | Holds::SPEC_VECTOR.when(count == 0);
                numbers(Form::Vector, count, around(count, holds))
            }
            Op::TypeMatrix => numbers(Form::Matrix, inner.lanes, around(inst.word_at(1), Holds::MATRIX)),
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                numbers(Form::CooperativeMatrix, 0, around(0, Holds::COOPERATIVE_MATRIX))
            }
            Op::TypeArray | Op::TypeRuntimeArray => {
                let holds = (Holds::RUNTIME_ARRAY | Holds::NO_NULL).when(op == Op::TypeRuntimeArray);
                let count = self.u32_value(inst.id_at(1)).unwrap_or(0);
                Ty { innermost: inner.innermost, ..around(count, holds) }
            }
            Op::TypeStruct => self.summarize_struct(inst, plain),
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                Ty { element: inst.id_at(1), storage: Some(inst.enum_at(0)), ..pointer_to(inst.enum_at(0), plain) }
            }
            Op::TypeImage | Op::TypeSampler => holding(Holds::TEXTURE | Holds::DESCRIPTOR | Holds::NO_NULL),
            Op::TypeSampledImage => Ty { element: inner.id, ..holding(Holds::TEXTURE | Holds::NO_NULL) },
            Op::TypeAccelerationStructureKHR => {
                holding(Holds::ACCELERATION_STRUCTURE | Holds::DESCRIPTOR | Holds::NO_NULL)
            }
            Op::TypeBufferEXT => holding(Holds::DESCRIPTOR | Holds::NO_NULL),
            Op::TypeTensorARM => {
                let is_shaped = inst.operands().len() > 2;
                Ty { element: inner.id, ..holding(Holds::DESCRIPTOR | Holds::NO_NULL.when(!is_shaped)) }
            }
            Op::TypeNodePayloadArrayAMDX => around(0, Holds::NO_NULL),
            Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeReserveId | Op::TypeQueue => holding(Holds::OPAQUE),
            Op::TypeOpaque | Op::TypePipe | Op::TypePipeStorage | Op::TypeNamedBarrier => {
                holding(Holds::OPAQUE | Holds::NO_NULL)
            }
            _ => holding(Holds::NO_NULL),
        };
        if ty.is_vector() {
            ty.locations = 1 + u32::from(ty.width == 64 && ty.lanes > 2);
        }
        for decoration in self.decorations(id) {
            ty.holds |= match decoration.kind {
                Decoration::Block | Decoration::BufferBlock => Holds::BLOCK,
                Decoration::Location => Holds::LOCATION,
                Decoration::BuiltIn => Holds::BUILT_IN,
                Decoration::Offset
                | Decoration::OffsetIdEXT
                | Decoration::ArrayStride
                | Decoration::ArrayStrideIdEXT
                | Decoration::MatrixStride => Holds::LAYOUT.when(!ty.is_pointer()),
                _ => Holds::NONE,
            };
        }
        ty
    }

    /// The summary of a type that another is made of, which may be a pointer that is only announced so far.
    fn part(&self, id: Id) -> Ty {
        match self.info(id) {
            known if known.exists() => *known,
            _ => {
                self.storage_class(id).map_or(Ty::NONE, |class| pointer_to(class, Ty { id, innermost: id, ..Ty::NONE }))
            }
        }
    }

    fn summarize_struct(&self, inst: InstRef, plain: Ty) -> Ty {
        let mut ty = Ty { count: inst.operands().len() as u32, depth: 1, ..plain };
        for &member in inst.ids_from(0) {
            let inner = self.part(member);
            ty.holds |= inner.holds;
            ty.locations = ty.locations.saturating_add(inner.locations);
            ty.widest = ty.widest.max(inner.widest);
            ty.depth = ty.depth.max(inner.depth + 1);
        }
        ty
    }
}

fn pointer_to(class: StorageClass, plain: Ty) -> Ty {
    let holds = match class {
        StorageClass::PhysicalStorageBuffer => Holds::PHYSICAL_POINTER | Holds::NO_NULL,
        StorageClass::StorageBuffer => Holds::LOGICAL_POINTER | Holds::BUFFER_POINTER,
        StorageClass::Workgroup => Holds::LOGICAL_POINTER | Holds::WORKGROUP_POINTER,
        _ => Holds::LOGICAL_POINTER | Holds::FIXED_POINTER,
    };
    Ty { holds, widest: 8, ..plain }
}
