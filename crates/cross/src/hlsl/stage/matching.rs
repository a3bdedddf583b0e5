//! Lines up a stage's inputs with the outputs of the stage before, where those are known.

use spirv_kit_grammar::StorageClass as Class;

use super::Connector;
use super::signature::Field;
use crate::hlsl::pipeline::Element;
use crate::transform::{interface, records};
use crate::tree::numbered;

impl Connector<'_, '_, '_> {
    /// Built-ins follow the last location, so a stage that reads one has to declare all that is written before it.
    /// `located` has a register for each location.
    pub(super) fn match_built_ins(&mut self, class: Class, located: &mut Vec<Field>, built_ins: &mut Vec<Field>) {
        let locations = located.iter().map(|field| interface::locations(self.program, field.ty)).sum();
        if class == Class::Output {
            self.hlsl.outputs.locations = locations;
            self.hlsl.outputs.built_ins = self.elements(built_ins);
            return;
        }
        let Some(written) = &self.hlsl.options.earlier_outputs else { return };
        let is_read = |element: &Element| built_ins.iter().any(|own| own.attribute.as_ref() == Some(&element.semantic));
        let Some(last_read) = written.built_ins.iter().rposition(is_read) else { return };
        for unused in locations..written.locations {
            located.push(self.filler(numbered("unused_", unused, ""), numbered("TEXCOORD", unused, "")));
        }
        *built_ins = self.conform(std::mem::take(built_ins), &written.built_ins[..=last_read]);
    }

    pub(super) fn elements(&self, vectors: &[Field]) -> Vec<Element> {
        let element = |field: &Field| {
            Some(Element { semantic: field.attribute.clone()?, number: records::as_vector(self.program, field.ty)? })
        };
        vectors.iter().filter_map(element).collect()
    }

    /// The members that are written, in their order, each with what this stage reads of it. Its other fields follow.
    pub(super) fn conform(&mut self, mut own: Vec<Field>, written: &[Element]) -> Vec<Field> {
        own.retain(|field| !field.pieces.is_empty());
        let mut fields = Vec::new();
        for Element { semantic, number } in written {
            let position = own.iter().position(|field| field.attribute.as_ref() == Some(semantic));
            let mut field = match position {
                Some(position) => own.remove(position),
                None => self.filler(format!("unused_{semantic}"), semantic.clone()),
            };
            let read = records::as_vector(self.program, field.ty).filter(|_| position.is_some());
            if read.is_none_or(|read| read.components <= number.components) {
                field.ty = self.program.intern(*number);
            }
            fields.push(field);
        }
        fields.append(&mut own);
        fields
    }
}
