//! The `types` object: every struct, and whatever else a buffer's address can lead to.

use spirv_kit_ir::grammar::Decoration;
use spirv_kit_ir::{Id, Section};

use super::{Field, Object};
use crate::{DataType, Element, Length, Member, Reflection};

fn key(id: Id) -> String {
    format!("_{}", id.0)
}

impl Object {
    /// The innermost dimension comes first, and a specialized length is its constant's id.
    pub(super) fn with_dimensions(self, ty: &DataType) -> Self {
        let lengths = ty.dimensions.iter().rev().map(|dimension| match dimension.length {
            Length::Specialized { constant, .. } => (u64::from(constant.0), false),
            length => (length.value().unwrap_or(0), true),
        });
        let (numbers, are_literal): (Vec<_>, Vec<_>) = lengths.unzip();
        if numbers.is_empty() { self } else { self.with("array", numbers).with("array_size_is_literal", are_literal) }
    }
}

impl Reflection<'_> {
    pub(super) fn types_json(&self) -> Object {
        let mut types = Object::default();
        for layout in self.layouts() {
            let members = layout.members.iter().enumerate().map(|(index, member)| self.member_json(index, member));
            let name = layout.name.as_ref().map_or_else(|| key(layout.id), ToString::to_string);
            let object = Object::default().with("name", name).field("members", Field::List(members.collect()));
            types.0.insert(key(layout.id).into(), Field::Object(object));
        }
        for inst in self.module.section(Section::Globals).filter(|inst| inst.op().is_type()) {
            if let Some(target) = self.target_of(&self.data_type(inst.id())) {
                types.0.entry(key(target).into()).or_insert_with(|| Field::Object(self.target_json(target)));
            }
        }
        types
    }

    /// What a pointer points to, or the pointer that an array is made of.
    fn target_of(&self, ty: &DataType) -> Option<Id> {
        let Element::Pointer { pointee } = ty.element else { return None };
        if ty.dimensions.is_empty() { pointee } else { Some(ty.element_id) }
    }

    /// A key of `types`, or the name of a type that needs none.
    pub(super) fn type_reference(&self, ty: &DataType) -> String {
        match (self.target_of(ty), ty.element) {
            (Some(target), _) => key(target),
            (None, Element::Struct) => key(ty.element_id),
            (None, Element::AccelerationStructure) => "accelerationStructureNV".to_owned(),
            _ => self.element_name(ty),
        }
    }

    fn target_json(&self, id: Id) -> Object {
        let ty = self.data_type(id);
        let name = match ty.element {
            Element::Pointer { pointee: Some(pointee) } => {
                let pointee = self.data_type(pointee);
                self.element_name(&pointee) + if pointee.element == Element::Struct { "" } else { "Pointer" }
            }
            _ => self.element_name(&ty),
        };
        let object = Object::default().with("name", name);
        match (self.module.element_type(id, 0), ty.dimensions.first(), ty.element) {
            (Some(element), Some(outer), _) => {
                object.with_dimensions(&ty).with("type", key(element)).with("array_stride", outer.stride.unwrap_or(0))
            }
            (_, _, Element::Pointer { pointee: Some(pointee) }) => {
                object.with("type", key(pointee)).with("physical_pointer", true)
            }
            _ => object.field("members", Field::List(Vec::new())),
        }
    }

    fn member_json(&self, index: usize, member: &Member<'_>) -> Object {
        let ty = &member.ty;
        let is_annotated = member.name.is_some() || member.offset.is_some() || member.location.is_some();
        Object::default()
            .with("name", member.name.as_ref().map_or_else(|| format!("_m{index}"), ToString::to_string))
            .with("type", self.type_reference(ty))
            .with_dimensions(ty)
            .with_some("location", member.location)
            .with_some("offset", member.offset)
            .with_some("array_stride", self.decoration(ty.id, Decoration::ArrayStride).filter(|_| is_annotated))
            .with_some("matrix_stride", member.matrix_stride)
            .with_flag("row_major", member.row_major)
            .with_flag("physical_pointer", ty.dimensions.is_empty() && matches!(ty.element, Element::Pointer { .. }))
    }
}
