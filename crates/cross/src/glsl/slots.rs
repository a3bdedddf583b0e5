//! Gives resources OpenGL's binding points, which have no sets, and of which an array takes one for each element.

use spirv_kit_grammar::{Decoration, StorageClass};
use spirv_kit_ir::Id;

use super::blocks;
use super::dialect::Glsl;
use super::types::native_image;
use crate::slots::{self, Claim, SlotClaims, Table};
use crate::tree::{Length, Program, Ty, Type, Usage, Var};

/// Push constants that become a uniform buffer choose after every descriptor set.
const AFTER_ALL_SETS: u32 = u32::MAX;

/// The kinds of binding points, each of which OpenGL numbers on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GlslSlotKind {
    /// A binding of `GL_UNIFORM_BUFFER`.
    UniformBuffer,
    /// A binding of `GL_SHADER_STORAGE_BUFFER`.
    StorageBuffer,
    /// A texture unit.
    Texture,
    /// An image unit.
    Image,
}

/// Where an OpenGL host binds a resource.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct GlslSlot {
    /// The module's variable. A combined image sampler that the translator made up has none.
    pub id: Option<Id>,
    /// The variable's name in the text.
    pub name: String,
    /// For a buffer, the name of its block, which is the one that OpenGL knows it by.
    pub block_name: Option<String>,
    /// Its descriptor set in the module.
    pub set: Option<u32>,
    /// Its binding in the module.
    pub binding: Option<u32>,
    /// Which of OpenGL's binding points it takes.
    pub kind: GlslSlotKind,
    /// The first of them. In a version without `layout(binding = N)` the host assigns it, by name.
    /// `None` for a resource without a binding, for which the host chooses one.
    pub slot: Option<u32>,
    /// How many it takes.
    pub count: u32,
}

impl GlslSlotKind {
    fn table(self) -> Table {
        match self {
            Self::UniformBuffer => Table::UniformBuffers,
            Self::StorageBuffer => Table::StorageBuffers,
            Self::Texture => Table::Textures,
            Self::Image => Table::Images,
        }
    }
}

/// Replaces each binding by a slot, and reports those of the resources that are declared. Names must have been assigned.
///
/// Every resource of the module claims its slots, so that none moves when another falls out of use.
pub(super) fn plan(program: &mut Program<'_>, usage: &Usage, glsl: &mut Glsl<'_>) {
    let resources = program.globals.iter().filter_map(|&var| Some((var, kind_of(program, glsl, var)?)));
    let resources = Vec::from_iter(resources.map(|(var, kind)| (var, kind, claim_of(program, glsl, var, kind))));
    if resources.is_empty() {
        return;
    }
    let claims = Vec::from_iter(resources.iter().filter_map(|&(.., claim)| claim));
    let mut planned = slots::plan(&claims, &glsl.options.common).into_iter();
    glsl.claims = SlotClaims(claims);

    for (var, kind, claim) in resources {
        let slot = claim.and_then(|_| planned.next().flatten());
        if !usage.uses(var) {
            continue;
        }
        let variable = &program[var];
        let binding = variable.decorations.get(Decoration::Binding);
        glsl.slots.push(GlslSlot {
            id: variable.id.present(),
            name: program.texts[variable.name].into(),
            block_name: blocks::block_of(program, glsl, var).map(|block| program.texts[program[block].name].into()),
            set: variable.decorations.get(Decoration::DescriptorSet),
            binding,
            kind,
            slot,
            count: element_count(program, variable.ty),
        });
        // A block that states no binding has the first.
        if let Some(slot) = slot.filter(|&slot| slot != 0 || binding.is_some()) {
            program[var].decorations.set(Decoration::Binding, slot);
        }
    }
}

fn kind_of(program: &Program<'_>, glsl: &Glsl<'_>, var: Var) -> Option<GlslSlotKind> {
    match program[var].class()? {
        StorageClass::StorageBuffer => Some(GlslSlotKind::StorageBuffer),
        StorageClass::Uniform | StorageClass::PushConstant => {
            blocks::block_of(program, glsl, var).map(|_| GlslSlotKind::UniformBuffer)
        }
        StorageClass::UniformConstant => {
            let image = native_image(&glsl.target, program.as_image(program[var].ty)?);
            Some(if image.storage { GlslSlotKind::Image } else { GlslSlotKind::Texture })
        }
        _ => None,
    }
}

fn claim_of(program: &Program<'_>, glsl: &Glsl<'_>, var: Var, kind: GlslSlotKind) -> Option<Claim> {
    let variable = &program[var];
    let (set, binding) = match variable.decorations.get(Decoration::Binding) {
        Some(binding) => (variable.decorations.get(Decoration::DescriptorSet).unwrap_or(0), binding),
        None if variable.class() == Some(StorageClass::PushConstant) => (AFTER_ALL_SETS, 0),
        None => return None,
    };
    // Each counts as a set of its own, after the module's.
    let displaced = glsl.displaced.iter().rposition(|&other| other == var);
    let set = displaced.map_or(set, |position| AFTER_ALL_SETS - (glsl.displaced.len() - position) as u32);
    Some(Claim { set, binding, table: kind.table(), space: 0, count: Some(element_count(program, variable.ty)) })
}

/// The innermost elements of a type, with the defaults of specialization constants.
fn element_count(program: &Program<'_>, mut ty: Ty) -> u32 {
    let mut count = 1_u32;
    while let Type::Array { element, length, .. } = program[ty] {
        let length = match length {
            Length::Fixed(length) => Some(length),
            Length::Constant(var) => {
                program[var].initializer.and_then(|value| program.as_literal(value)).map(|bits| bits as u32)
            }
            Length::Runtime => None,
        };
        count = count.saturating_mul(length.unwrap_or(1).max(1));
        ty = element;
    }
    count
}
