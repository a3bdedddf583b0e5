//! The global variables that a host, or a neighbouring stage, provides or reads.

use std::borrow::Cow;

use hashbrown::HashSet;
use spirv_kit_ir::grammar::{BuiltIn, Decoration, Dim, Op, StorageClass, Version};
use spirv_kit_ir::{Id, InstRef, Section, view};

use crate::{DataType, Element, EntryPoint, Reflection};

/// A global variable that is not the shader's own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Resource<'m> {
    /// The variable.
    pub id: Id,
    /// What it is to the host.
    pub kind: ResourceKind,
    /// The variable's name. A block often has one only on its type, `ty.element_id`.
    pub name: Option<Cow<'m, str>>,
    /// The type of its value.
    pub ty: DataType,
    /// Its descriptor set.
    pub set: Option<u32>,
    /// Its binding in that set.
    pub binding: Option<u32>,
    /// Its location.
    pub location: Option<u32>,
    /// Its first component within that location.
    pub component: Option<u32>,
    /// Which input of blending a fragment output is.
    pub index: Option<u32>,
    /// Which attachment a subpass input reads.
    pub input_attachment_index: Option<u32>,
    /// The byte offset of an atomic counter, or of an output in its transform feedback buffer.
    pub offset: Option<u32>,
    /// The built-in value that it is. A block of built-ins has them on its members.
    pub built_in: Option<BuiltIn>,
    /// The [size](crate::StructLayout::size) of one block.
    pub size: Option<u64>,
    /// The qualifiers of the variable, with those that all its members have.
    pub qualifiers: Qualifiers,
}

/// What a [`Resource`] is to the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ResourceKind {
    /// A uniform buffer.
    UniformBuffer,
    /// A storage buffer.
    StorageBuffer,
    /// An image with its sampler.
    CombinedImageSampler,
    /// An image to sample, or a uniform texel buffer.
    SampledImage,
    /// A storage image, or a storage texel buffer.
    StorageImage,
    /// A sampler.
    Sampler,
    /// An input attachment.
    SubpassInput,
    /// An acceleration structure.
    AccelerationStructure,
    /// A tensor.
    Tensor,
    /// An atomic counter of OpenGL.
    AtomicCounter,
    /// A uniform outside any block, as OpenGL has them.
    PlainUniform,
    /// A heap of descriptors.
    DescriptorHeap,
    /// Something with a binding whose type, storage class or declaration is newer than the grammar.
    Unknown,
    /// A block of push constants.
    PushConstants,
    /// The data of a record in a shader binding table.
    ShaderRecord,
    /// An input of the stage.
    Input,
    /// An output of the stage.
    Output,
    /// A built-in input, or a block of them.
    BuiltInInput,
    /// A built-in output, or a block of them.
    BuiltInOutput,
}

/// What a shader may do with a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Access {
    /// It may only ask for its size.
    None,
    /// Read it.
    Read,
    /// Write it.
    Write,
    /// Both.
    ReadWrite,
}

/// The decorations that say how memory is accessed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Qualifiers {
    /// `NonReadable`
    pub non_readable: bool,
    /// `NonWritable`
    pub non_writable: bool,
    /// `Restrict`
    pub restrict: bool,
    /// `Coherent`
    pub coherent: bool,
    /// `Volatile`
    pub volatile: bool,
}

impl Qualifiers {
    pub(crate) fn of(has: impl Fn(Decoration) -> bool) -> Self {
        Self {
            non_readable: has(Decoration::NonReadable),
            non_writable: has(Decoration::NonWritable),
            restrict: has(Decoration::Restrict),
            coherent: has(Decoration::Coherent),
            volatile: has(Decoration::Volatile),
        }
    }

    pub(crate) fn common(self, other: Self) -> Self {
        self.combine(other, |a, b| a && b)
    }

    fn combine(self, other: Self, by: fn(bool, bool) -> bool) -> Self {
        Self {
            non_readable: by(self.non_readable, other.non_readable),
            non_writable: by(self.non_writable, other.non_writable),
            restrict: by(self.restrict, other.restrict),
            coherent: by(self.coherent, other.coherent),
            volatile: by(self.volatile, other.volatile),
        }
    }
}

impl Resource<'_> {
    /// What its kind and its qualifiers let the shader do.
    pub fn access(&self) -> Access {
        use ResourceKind as Kind;
        let kind_is_writable = matches!(
            self.kind,
            Kind::StorageBuffer
                | Kind::StorageImage
                | Kind::Tensor
                | Kind::AtomicCounter
                | Kind::Output
                | Kind::BuiltInOutput
        );
        match (!self.qualifiers.non_readable, kind_is_writable && !self.qualifiers.non_writable) {
            (false, false) => Access::None,
            (true, false) => Access::Read,
            (false, true) => Access::Write,
            (true, true) => Access::ReadWrite,
        }
    }
}

impl<'m> Reflection<'m> {
    /// Every resource that the module declares, in its order.
    pub fn resources(&self) -> impl Iterator<Item = Resource<'m>> {
        self.module.section(Section::Globals).filter_map(|inst| self.describe(inst))
    }

    /// The resource whose variable is `id`.
    pub fn resource(&self, id: Id) -> Option<Resource<'m>> {
        self.describe(self.module.def(id)?)
    }

    /// The resources that an entry point declares, used or not.
    ///
    /// Before SPIR-V 1.4 an entry point lists only inputs and outputs, so all other resources count.
    pub fn resources_of<'r>(&'r self, entry: &EntryPoint<'_>) -> impl Iterator<Item = Resource<'m>> + use<'r, 'm> {
        use ResourceKind::{BuiltInInput, BuiltInOutput, Input, Output};
        let listed: HashSet<Id> = entry.interface.iter().copied().collect();
        let lists_all = self.module.version() >= Version::V1_4;
        self.resources().filter(move |resource| {
            listed.contains(&resource.id)
                || !lists_all && !matches!(resource.kind, Input | Output | BuiltInInput | BuiltInOutput)
        })
    }

    /// The resources that an entry point's code refers to, itself or through its calls, in the module's order.
    pub fn used_resources(&self, entry: &EntryPoint<'_>) -> Vec<Resource<'m>> {
        let mut used: Vec<_> =
            self.module.used_variables(entry.function).into_iter().filter_map(|id| self.module.def(id)).collect();
        used.sort_by_key(|variable| variable.word_offset());
        used.into_iter().filter_map(|variable| self.describe(variable)).collect()
    }

    fn describe(&self, variable: InstRef<'m>) -> Option<Resource<'m>> {
        let (id, ty) = match variable.op() {
            Op::Variable => (variable.id(), self.module.pointee(variable.ty())?),
            Op::UntypedVariableKHR => {
                (variable.id(), variable.fields::<view::UntypedVariableKHR>().data_type.unwrap_or_default())
            }
            // Only its binding shows that an unknown opcode declares a resource.
            op if op.info().is_none() => (variable.id(), self.module.pointee(variable.ty()).unwrap_or(variable.ty())),
            _ => return None,
        };
        let ty = self.data_type(ty);
        let value = |decoration| self.decoration(id, decoration);
        let built_in = value(Decoration::BuiltIn).map(BuiltIn);
        let block = self.structs.get(&ty.element_id);
        let is_built_in = built_in.is_some() || block.is_some_and(|block| block.has_built_ins);
        let of_members = block.map(|block| block.qualifiers).unwrap_or_default();
        let has_unknown_type = self.module.def(ty.element_id).is_some_and(|def| def.op().info().is_none());
        let kind = if variable.is_unknown() || has_unknown_type && value(Decoration::Binding).is_some() {
            value(Decoration::Binding).map(|_| ResourceKind::Unknown)?
        } else {
            self.kind_of(variable.view::<view::AnyVariable>()?.storage_class, &ty, is_built_in)?
        };
        Some(Resource {
            id,
            kind,
            name: self.name(id),
            set: value(Decoration::DescriptorSet),
            binding: value(Decoration::Binding),
            location: value(Decoration::Location),
            component: value(Decoration::Component),
            index: value(Decoration::Index),
            input_attachment_index: value(Decoration::InputAttachmentIndex),
            offset: value(Decoration::Offset),
            built_in,
            size: block.and_then(|block| block.size),
            qualifiers: Qualifiers::of(|decoration| self.has(id, decoration)).combine(of_members, |a, b| a || b),
            ty,
        })
    }

    fn kind_of(&self, class: StorageClass, ty: &DataType, is_built_in: bool) -> Option<ResourceKind> {
        use ResourceKind as Kind;
        Some(match class {
            StorageClass::Input if is_built_in => Kind::BuiltInInput,
            StorageClass::Input => Kind::Input,
            StorageClass::Output if is_built_in => Kind::BuiltInOutput,
            StorageClass::Output => Kind::Output,
            StorageClass::Uniform if self.has(ty.element_id, Decoration::BufferBlock) => Kind::StorageBuffer,
            StorageClass::Uniform => Kind::UniformBuffer,
            StorageClass::StorageBuffer => Kind::StorageBuffer,
            StorageClass::PushConstant => Kind::PushConstants,
            StorageClass::ShaderRecordBufferKHR => Kind::ShaderRecord,
            StorageClass::AtomicCounter => Kind::AtomicCounter,
            StorageClass::UniformConstant if is_built_in => Kind::DescriptorHeap,
            StorageClass::UniformConstant => match ty.element {
                Element::Image(image) if image.dim == Dim::SubpassData => Kind::SubpassInput,
                Element::Image(image) if image.storage => Kind::StorageImage,
                Element::Image(_) => Kind::SampledImage,
                Element::SampledImage(_) => Kind::CombinedImageSampler,
                Element::Sampler => Kind::Sampler,
                Element::AccelerationStructure => Kind::AccelerationStructure,
                Element::Other(Op::TypeTensorARM) => Kind::Tensor,
                _ => Kind::PlainUniform,
            },
            _ => return None,
        })
    }
}
