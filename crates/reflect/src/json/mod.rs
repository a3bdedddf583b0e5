//! The JSON of `spirv-cross --reflect`. Its oddities live here, and not in the typed interface.

mod types;

use std::borrow::Cow;

use hashbrown::HashSet;
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;
use spirv_kit_ir::grammar::{Decoration, SourceLanguage, Version};
use spirv_kit_ir::{Section, view};

use crate::spelling::{format_name, scalar_name};
use crate::{EntryPoint, Length, Reflection, Resource, ResourceKind, ScalarValue, SpecConstant, stage_name};

/// The kinds of resource that the format has, in its order.
const LISTS: &[(&str, ResourceKind)] = &[
    ("subpass_inputs", ResourceKind::SubpassInput),
    ("inputs", ResourceKind::Input),
    ("outputs", ResourceKind::Output),
    ("textures", ResourceKind::CombinedImageSampler),
    ("separate_images", ResourceKind::SampledImage),
    ("separate_samplers", ResourceKind::Sampler),
    ("images", ResourceKind::StorageImage),
    ("ssbos", ResourceKind::StorageBuffer),
    ("ubos", ResourceKind::UniformBuffer),
    ("push_constants", ResourceKind::PushConstants),
    ("counters", ResourceKind::AtomicCounter),
    ("acceleration_structures", ResourceKind::AccelerationStructure),
    // SPIRV-Cross has no such list, since it refuses such a module.
    ("unknown_resources", ResourceKind::Unknown),
];

/// An object whose keys keep their order, and that leaves out what is absent.
#[derive(Default, Serialize)]
struct Object(IndexMap<Cow<'static, str>, Field>);

#[derive(Serialize)]
#[serde(untagged)]
enum Field {
    Plain(Value),
    Object(Object),
    List(Vec<Object>),
}

impl Object {
    fn with(self, key: &'static str, value: impl Into<Value>) -> Self {
        self.field(key, Field::Plain(value.into()))
    }

    fn with_some(self, key: &'static str, value: Option<impl Into<Value>>) -> Self {
        value.into_iter().fold(self, |object, value| object.with(key, value))
    }

    fn with_flag(self, key: &'static str, is_set: bool) -> Self {
        self.with_some(key, is_set.then_some(true))
    }

    fn with_list(self, key: &'static str, items: impl Iterator<Item = Object>) -> Self {
        let items: Vec<_> = items.collect();
        if items.is_empty() { self } else { self.field(key, Field::List(items)) }
    }

    fn field(mut self, key: &'static str, field: Field) -> Self {
        self.0.insert(key.into(), field);
        self
    }
}

impl Reflection<'_> {
    /// What `spirv-cross --reflect` prints, with the resources of one entry point, or without one of the whole module.
    pub fn to_json(&self, entry: Option<&EntryPoint<'_>>) -> String {
        let mut entries: Vec<_> = self.entry_points().collect();
        entries.sort_by(|a, b| (a.stage.0, &a.name).cmp(&(b.stage.0, &b.name)));
        let mut root = Object::default().with_list("entryPoints", entries.iter().map(|entry| self.entry_json(entry)));

        let types = self.types_json();
        if !types.0.is_empty() {
            root = root.field("types", Field::Object(types));
        }
        // Early compilers left variables out of the interface, so the format has all if that is unambiguous.
        let entry = entry.filter(|_| entries.len() > 1 || self.module.version() >= Version::V1_4);
        let resources: Vec<_> =
            entry.map_or_else(|| self.resources().collect(), |entry| self.resources_of(entry).collect());
        let by_variable = self.names_storage_buffers_by_variable();
        for &(key, kind) in LISTS {
            let listed = resources.iter().filter(|resource| resource.kind == kind);
            root = root.with_list(key, listed.map(|resource| self.resource_json(resource, by_variable)));
        }
        root = root.with_list("specialization_constants", self.spec_constants().map(spec_constant_json));
        serde_json::to_string_pretty(&root).expect("every key is a string") + "\n"
    }

    fn entry_json(&self, entry: &EntryPoint<'_>) -> Object {
        let object =
            Object::default().with("name", &*entry.name).with("mode", stage_name(entry.stage).unwrap_or("???"));
        if !entry.stage.has_workgroups() {
            return object;
        }
        // The format has 0 for a fixed side that LocalSizeId gives.
        let side = |axis: usize| match entry
            .workgroup_size
            .map(|size| (size.sides[axis], size.built_in.is_some() || size.local_size.is_some()))
        {
            Some((Length::Specialized { constant, .. }, _)) => {
                (self.decoration(constant, Decoration::SpecId).unwrap_or(0), true)
            }
            Some((Length::Fixed(side), true)) => (side as u32, false),
            _ => (0, false),
        };
        let (numbers, are_ids): (Vec<_>, Vec<_>) = (0..3).map(side).unzip();
        object.with("workgroup_size", numbers).with("workgroup_size_is_spec_constant_id", are_ids)
    }

    /// HLSL's buffers share their types, whose names so tell nothing. With no known language, sharing is the sign.
    fn names_storage_buffers_by_variable(&self) -> bool {
        let sources = self.module.insts().take_while(|inst| inst.section() < Some(Section::Globals));
        match sources.filter_map(|inst| inst.view::<view::Source>()).last().map(|source| source.source_language) {
            Some(SourceLanguage::HLSL) => true,
            Some(SourceLanguage::GLSL | SourceLanguage::ESSL) => false,
            _ => {
                let mut seen = HashSet::new();
                let mut buffers = self.resources().filter(|resource| resource.kind == ResourceKind::StorageBuffer);
                buffers.any(|buffer| !seen.insert(buffer.ty.element_id))
            }
        }
    }

    fn resource_name(&self, resource: &Resource<'_>, storage_by_variable: bool) -> String {
        let id = resource.id;
        let block = resource.ty.element_id;
        let by_type = match resource.kind {
            ResourceKind::UniformBuffer => true,
            ResourceKind::StorageBuffer => !storage_by_variable,
            ResourceKind::Input | ResourceKind::Output => self.has(block, Decoration::Block),
            _ => false,
        };
        match self.name(block).filter(|_| by_type).or_else(|| self.name(id)) {
            Some(name) => name.into_owned(),
            None if by_type => format!("_{}_{}", block.0, id.0),
            None => format!("_{}", id.0),
        }
    }

    fn resource_json(&self, resource: &Resource<'_>, storage_by_variable: bool) -> Object {
        use ResourceKind::{AtomicCounter, PushConstants, StorageBuffer, StorageImage, UniformBuffer};
        let ty =
            if resource.kind == AtomicCounter { "atomic_uint".to_owned() } else { self.type_reference(&resource.ty) };
        let object = Object::default().with("type", ty).with("name", self.resource_name(resource, storage_by_variable));
        let is_buffer = matches!(resource.kind, UniformBuffer | StorageBuffer);
        let is_storage_image = resource.kind == StorageImage;
        let qualifiers = if is_buffer || is_storage_image { resource.qualifiers } else { Default::default() };
        let format = resource.ty.image().and_then(|image| image.format).filter(|_| is_storage_image);
        object
            .with_dimensions(&resource.ty)
            .with_flag("writeonly", qualifiers.non_readable)
            .with_flag("readonly", qualifiers.non_writable)
            .with_flag("restrict", qualifiers.restrict)
            .with_flag("coherent", qualifiers.coherent)
            .with_flag("volatile", qualifiers.volatile)
            .with_some("block_size", resource.size.filter(|_| is_buffer))
            .with_flag("push_constant", resource.kind == PushConstants)
            .with_some("location", resource.location)
            .with_some("set", resource.set)
            .with_some("binding", resource.binding)
            .with_some("input_attachment_index", resource.input_attachment_index)
            .with_some("offset", resource.offset)
            .with_some("index", resource.index)
            .with_some("format", format.map(format_name))
    }
}

fn spec_constant_json(constant: SpecConstant<'_>) -> Object {
    let default = match constant.default {
        _ if constant.ty.width != 32 => None,
        ScalarValue::Bool(value) => Some(Value::from(value)),
        ScalarValue::Int(value) => Some(value.into()),
        ScalarValue::Uint(value) => Some(value.into()),
        ScalarValue::Float(value) => Some(value.into()),
        ScalarValue::Bits(_) => None,
    };
    Object::default()
        .with("name", constant.name.unwrap_or_default())
        .with("id", constant.spec_id)
        .with("type", scalar_name(constant.ty))
        .with("variable_id", constant.id.0)
        .with_some("default_value", default)
}
