//! Questions about what an entry point uses, and about single decorations.

use spirv_kit_ir::grammar::{BuiltIn, Decoration, StorageClass};
use spirv_kit_ir::{Id, Section, view};

use crate::{Reflection, ResourceKind, Usage};

/// A member of a block that an entry point may touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct BufferRange {
    /// The member's index.
    pub member: u32,
    /// Bytes from the start of the block.
    pub offset: u32,
    /// The bytes that it takes. An array whose length is known only at run time takes none.
    pub size: u64,
}

/// A built-in that an entry point reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ActiveBuiltIn {
    /// Which it is.
    pub built_in: BuiltIn,
    /// `Input` or `Output`.
    pub class: StorageClass,
    /// The variable that is it, or whose block has it.
    pub variable: Id,
}

impl Reflection<'_> {
    /// The members of a buffer or of the push constants that the code may touch, in the order of their declaration.
    pub fn active_buffer_ranges(&self, usage: &Usage, variable: Id) -> Vec<BufferRange> {
        let layout = self.resource(variable).and_then(|resource| self.layout(resource.ty.element_id));
        let Some((layout, used)) = layout.zip(usage.of(variable)) else { return Vec::new() };
        let mut touched =
            if used.is_used_whole { Vec::from_iter(0..layout.members.len() as u32) } else { used.members.clone() };
        touched.sort_unstable();
        let range = |member: u32| {
            let declared = layout.members.get(member as usize)?;
            Some(BufferRange { member, offset: declared.offset?, size: declared.size? })
        };
        touched.into_iter().filter_map(range).collect()
    }

    /// The built-in inputs and outputs that the code may touch, in the module's order.
    pub fn active_built_ins(&self, usage: &Usage) -> Vec<ActiveBuiltIn> {
        let mut active = Vec::new();
        for resource in self.resources() {
            let class = match resource.kind {
                ResourceKind::BuiltInInput => StorageClass::Input,
                ResourceKind::BuiltInOutput => StorageClass::Output,
                _ => continue,
            };
            let Some(used) = usage.of(resource.id) else { continue };
            let members = self.layout(resource.ty.element_id).map(|layout| layout.members).unwrap_or_default();
            let of_members =
                (0..).zip(&members).filter_map(|(index, member)| member.built_in.filter(|_| used.may_touch(index)));
            let built_ins = resource.built_in.into_iter().chain(of_members);
            active.extend(built_ins.map(|built_in| ActiveBuiltIn { built_in, class, variable: resource.id }));
        }
        active
    }

    /// The buffer that holds the counter of one of HLSL's structured buffers.
    pub fn counter_buffer(&self, buffer: Id) -> Option<Id> {
        self.decoration(buffer, Decoration::CounterBuffer).map(Id)
    }

    /// The position in the module's binary of a decoration's first parameter, in words, for patching it in place.
    /// A decoration that comes from a group has none of its own.
    pub fn decoration_offset(&self, id: Id, decoration: Decoration) -> Option<usize> {
        let stated = self.module.views::<view::AnyDecorate<'_>>(Section::Annotations);
        let found = stated
            .filter(|found| found.target == id && found.member.is_none() && found.decoration == decoration)
            .last()?;
        let end = found.inst.word_offset() + found.inst.words().len();
        (!found.parameters.is_empty()).then(|| end - found.parameters.len())
    }
}
