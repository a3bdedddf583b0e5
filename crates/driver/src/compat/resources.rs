//! The lists of resources, and questions about one.

use std::borrow::Cow;
use std::ffi::{CStr, CString};

use hashbrown::HashSet;
use spirv_kit_grammar::{BuiltIn, Decoration, Dim, ExecutionModel, SourceLanguage, StorageClass, Version};
use spirv_kit_ir::{Id, Section, Type, view};

use super::{BaseType, Compiler, FlatType, Subject, VariableSet, bad_argument};
use crate::Result;

/// A list of resources. The numbers are those of `spvc_resource_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants are Vulkan's and OpenGL's kinds of resource")]
pub enum ResourceType {
    UniformBuffer = 1,
    StorageBuffer,
    StageInput,
    StageOutput,
    SubpassInput,
    StorageImage,
    /// An image with its sampler.
    SampledImage,
    AtomicCounter,
    PushConstant,
    SeparateImage,
    SeparateSampler,
    AccelerationStructure,
    ShaderRecordBuffer = 14,
    PlainUniform,
    Tensor,
}

impl ResourceType {
    /// The list that has this number.
    pub fn from_number(number: u32) -> Option<Self> {
        use ResourceType::*;
        #[rustfmt::skip]
        const ALL: [ResourceType; 15] = [
            UniformBuffer, StorageBuffer, StageInput, StageOutput, SubpassInput, StorageImage, SampledImage, AtomicCounter,
            PushConstant, SeparateImage, SeparateSampler, AccelerationStructure, ShaderRecordBuffer, PlainUniform, Tensor,
        ];
        ALL.into_iter().find(|&list| list as u32 == number)
    }
}

/// A global variable that a host or another stage provides or reads.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Resource<'c> {
    /// The variable.
    pub id: Id,
    /// Its pointer type.
    pub type_id: Id,
    /// Its type without the pointer and arrays.
    pub base_type_id: Id,
    /// Its name, or that of its block. A borrowed one stays where it is for as long as the compiler lives.
    pub name: Cow<'c, CStr>,
}

/// A built-in input or output.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct BuiltInResource<'c> {
    /// Which it is.
    pub built_in: BuiltIn,
    /// `Input` or `Output`.
    pub class: StorageClass,
    /// Its type for one vertex.
    pub value_type_id: Id,
    /// The variable that is it, or whose block has it.
    pub resource: Resource<'c>,
}

/// All that an entry point shares, in the module's order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Resources<'c> {
    /// What is not a built-in, each with its list.
    pub listed: Vec<(ResourceType, Resource<'c>)>,
    /// The built-ins.
    pub built_ins: Vec<BuiltInResource<'c>>,
}

impl Compiler {
    /// The resources of the entry point, or those of them that are in a set.
    ///
    /// # Errors
    /// If a variable's type is malformed.
    pub fn resources(&self, only: Option<&VariableSet>) -> Result<Resources<'_>> {
        let module = self.module();
        let declared = self.declared_variables();
        let lists_all = module.version() >= Version::V1_4;
        let mut by_variable = None;
        let mut resources = Resources { listed: Vec::with_capacity(16), built_ins: Vec::new() };
        for variable in module.views::<view::AnyVariable<'_>>(Section::Globals) {
            let id = variable.inst.id();
            let class = variable.storage_class;
            let is_between_stages = matches!(class, StorageClass::Input | StorageClass::Output);
            // No entry point lists the variables that were built for it.
            let must_be_listed = (lists_all || is_between_stages) && id.0 < self.parsed.module.header().bound;
            let is_left_out = must_be_listed && declared.as_ref().is_some_and(|declared| !declared.contains(id));
            let is_shared = super::activity::is_interface(class) || class == StorageClass::ShaderRecordBufferKHR;
            if !is_shared || is_left_out || only.is_some_and(|only| !only.contains(id)) {
                continue;
            }
            let ty = self.variable_type(id)?;
            let own_name = Cow::Borrowed(self.name(id.into()));
            let mut resource = Resource { id, type_id: variable.inst.ty(), base_type_id: ty.base_id, name: own_name };
            if self.list_built_ins(&resource, class, &ty, &mut resources.built_ins) {
                continue;
            }
            let Some(list) = self.list_for(class, &ty) else { continue };
            match list {
                ResourceType::StorageBuffer | ResourceType::ShaderRecordBuffer
                    if *by_variable.get_or_insert_with(|| self.names_storage_buffers_by_variable())
                        && self.final_names().is_none_or(|names| names.block(id).is_none()) =>
                {
                    let is_named = !resource.name.is_empty();
                    resource.name = if is_named { resource.name } else { made_up(format!("_{}", id.0)) };
                }
                ResourceType::PushConstant => {}
                _ if self.is_block(ty.base_id) => resource.name = self.name_of_block(id, ty.base_id),
                _ => {}
            }
            resources.listed.push((list, resource));
        }
        Ok(resources)
    }

    /// The name of a variable's block. After compiling it is that in the text.
    ///
    /// # Errors
    /// If `variable` is not a global variable.
    pub fn block_name(&self, variable: Id) -> Result<Cow<'_, CStr>> {
        Ok(self.name_of_block(variable, self.variable_type(variable)?.base_id))
    }

    /// The decorations of a variable, with those that all the members of its block have, in the order of their numbers.
    ///
    /// # Errors
    /// If `variable` is not a global variable.
    pub fn block_decorations(&self, variable: Id) -> Result<Vec<Decoration>> {
        let ty = self.variable_type(variable)?;
        let member = |index: usize| Subject::member(ty.base_id, index as u32);
        let count = self.member_types(&ty).len();
        let is_on_all =
            |&decoration: &Decoration| (1..count).all(|index| self.has_decoration(member(index), decoration));
        let mut all = Vec::from_iter(self.decorations(member(0)).filter(is_on_all));
        all.extend(self.decorations(variable.into()));
        all.sort_unstable_by_key(|decoration| decoration.0);
        all.dedup();
        Ok(all)
    }

    /// The buffer that holds the counter of one of HLSL's structured buffers.
    pub fn counter_buffer(&self, buffer: Id) -> Option<Id> {
        self.decoration(buffer.into(), Decoration::CounterBuffer).map(Id)
    }

    /// Whether a buffer is the counter of another.
    pub fn is_counter_buffer(&self, buffer: Id) -> bool {
        let mut variables = self.module().views::<view::AnyVariable<'_>>(Section::Globals);
        variables.any(|other| self.counter_buffer(other.inst.id()) == Some(buffer))
    }

    /// The type of a variable. For an untyped one it is that of its data, if it states one.
    ///
    /// # Errors
    /// If `variable` is not a variable, or its type is malformed.
    pub fn variable_type(&self, variable: Id) -> Result<FlatType> {
        let found = self.module().def_as::<view::AnyVariable<'_>>(variable);
        let inst = found.ok_or_else(|| bad_argument(format_args!("{variable} is not a variable")))?.inst;
        let data = inst.view::<view::UntypedVariableKHR<'_>>().and_then(|untyped| untyped.data_type);
        self.flat_type(data.unwrap_or(inst.ty()))
    }

    pub(super) fn is_block(&self, ty: Id) -> bool {
        self.decorations(ty.into()).any(|decoration| matches!(decoration, Decoration::Block | Decoration::BufferBlock))
    }

    fn name_of_block(&self, variable: Id, block: Id) -> Cow<'_, CStr> {
        if let Some(name) = self.final_names().and_then(|names| names.block(variable)) {
            return Cow::Borrowed(name);
        }
        let mut names = [block, variable].into_iter().map(|id| self.name(id.into()));
        names
            .find(|name| !name.is_empty())
            .map_or_else(|| made_up(format!("_{}_{}", block.0, variable.0)), Cow::Borrowed)
    }

    fn list_for(&self, class: StorageClass, ty: &FlatType) -> Option<ResourceType> {
        use ResourceType as List;
        let block_has = |decoration| self.has_decoration(ty.base_id.into(), decoration);
        Some(match class {
            StorageClass::Input => List::StageInput,
            StorageClass::Output => List::StageOutput,
            StorageClass::Uniform if block_has(Decoration::Block) => List::UniformBuffer,
            StorageClass::Uniform if block_has(Decoration::BufferBlock) => List::StorageBuffer,
            StorageClass::StorageBuffer => List::StorageBuffer,
            StorageClass::PushConstant => List::PushConstant,
            StorageClass::ShaderRecordBufferKHR => List::ShaderRecordBuffer,
            StorageClass::AtomicCounter => List::AtomicCounter,
            StorageClass::UniformConstant => match (ty.base, ty.image) {
                (_, Some(image)) if image.dim == Dim::SubpassData => List::SubpassInput,
                (BaseType::Image, Some(image)) if image.sampled == 2 => List::StorageImage,
                (BaseType::Image, _) => List::SeparateImage,
                (BaseType::SampledImage, _) => List::SampledImage,
                (BaseType::Sampler, _) => List::SeparateSampler,
                (BaseType::AccelerationStructure, _) => List::AccelerationStructure,
                (BaseType::Tensor, _) => List::Tensor,
                _ => List::PlainUniform,
            },
            _ => return None,
        })
    }

    /// Says whether the variable is a built-in or a block of them.
    fn list_built_ins<'c>(
        &'c self,
        resource: &Resource<'c>,
        class: StorageClass,
        ty: &FlatType,
        list: &mut Vec<BuiltInResource<'c>>,
    ) -> bool {
        let built_in_of = |subject: Subject| self.decoration(subject, Decoration::BuiltIn).map(BuiltIn);
        let own = built_in_of(resource.id.into());
        if !matches!(class, StorageClass::Input | StorageClass::Output) {
            return own.is_some();
        }
        if let Some(built_in) = own {
            let value_type_id = self.type_for_one_vertex(resource, class);
            list.push(BuiltInResource { built_in, class, value_type_id, resource: resource.clone() });
            return true;
        }
        let before = list.len();
        for (member, &value_type_id) in (0..).zip(self.member_types(ty)) {
            if let Some(built_in) = built_in_of(Subject::member(ty.base_id, member)) {
                let resource = Resource { name: self.name_of_block(resource.id, ty.base_id), ..*resource };
                list.push(BuiltInResource { built_in, class, value_type_id, resource });
            }
        }
        list.len() > before
    }

    /// A tessellation stage has an array with an element for each control point.
    fn type_for_one_vertex(&self, resource: &Resource<'_>, class: StorageClass) -> Id {
        let module = self.module();
        let whole = module.pointee(resource.type_id).unwrap_or(resource.base_type_id);
        let has_control_points = match self.execution_model() {
            Some(ExecutionModel::TessellationControl) => true,
            Some(ExecutionModel::TessellationEvaluation) => class == StorageClass::Input,
            _ => false,
        };
        match module.ty(whole) {
            Type::Array { element, .. }
                if has_control_points && !self.has_decoration(resource.id.into(), Decoration::Patch) =>
            {
                element
            }
            _ => whole,
        }
    }

    /// HLSL's buffers share their types, whose names so tell nothing. With no known language, sharing is the sign.
    fn names_storage_buffers_by_variable(&self) -> bool {
        let module = self.module();
        match module.views::<view::Source<'_>>(Section::Sources).last().map(|source| source.source_language) {
            Some(SourceLanguage::HLSL) => true,
            Some(SourceLanguage::GLSL | SourceLanguage::ESSL) => false,
            _ => {
                let mut seen = HashSet::new();
                module.views::<view::AnyVariable<'_>>(Section::Globals).any(|variable| {
                    self.variable_type(variable.inst.id()).is_ok_and(|ty| {
                        self.list_for(variable.storage_class, &ty) == Some(ResourceType::StorageBuffer)
                            && !seen.insert(ty.base_id)
                    })
                })
            }
        }
    }
}

fn made_up(name: String) -> Cow<'static, CStr> {
    Cow::Owned(CString::new(name).unwrap_or_default())
}
