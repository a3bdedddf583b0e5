//! The structures that inputs and outputs travel in.
//!
//! Metal's members are scalars and vectors. A variable that is one member becomes that member; any other stays a
//! variable, and is copied from or to its members.

use spirv_kit_grammar::{Decoration, ExecutionModel, StorageClass};

use super::metal::Metal;
use super::{MslVariableRate, locations};
use crate::collections::HashSet;
use crate::error::Result;
use crate::transform::interface;
pub(super) use crate::transform::records::Piece;
use crate::transform::records::{self, Convention};
use crate::tree::{Expr, Member, Program, Ty, Var, numbered};

pub(super) type Field = records::Field<Pulling>;
pub(super) type Record = records::Record<Role>;

/// How a structure's members are matched with the rest of the pipeline.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// `[[attribute(n)]]`
    Attributes,
    /// `[[user(locnN)]]`, towards the rasterizer.
    Varyings,
    /// The same, from it.
    Interpolants,
    /// `[[color(n)]]`
    Colors,
    /// By their place in a buffer, where they may have any type.
    Memory,
    /// The same, with the attributes that SPIRV-Cross leaves on the outputs of a vertex function.
    Captured,
}

impl Role {
    pub(super) fn is_in_memory(self) -> bool {
        matches!(self, Self::Memory | Self::Captured)
    }
}

/// What a structure holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    In,
    PatchIn,
    Out,
    PatchOut,
    MeshVertex,
    MeshPrimitive,
}

impl Purpose {
    pub(super) fn name(self) -> &'static str {
        ["in", "patchIn", "out", "patchOut", "vertex", "primitive"][self as usize]
    }

    pub(super) fn is_input(self) -> bool {
        matches!(self, Self::In | Self::PatchIn)
    }

    pub(super) fn rate(self) -> MslVariableRate {
        match self {
            Self::PatchIn | Self::PatchOut => MslVariableRate::PerPatch,
            Self::MeshPrimitive => MslVariableRate::PerPrimitive,
            _ => MslVariableRate::PerVertex,
        }
    }
}

/// How a fragment's input is interpolated, beyond what its decorations say.
#[derive(Clone, Default)]
pub(super) struct Pulling {
    /// Whether the shader says where it is interpolated.
    pub(super) is_pulled: bool,
    /// For such a field that is otherwise read at each sample, the variable with its number.
    pub(super) sample: Option<Var>,
}

impl Convention for Role {
    type Notes = Pulling;

    fn splits(&self, _: &Program<'_>, _: Ty) -> bool {
        !self.is_in_memory()
    }

    /// `[[user(locnN_C)]]` can name a component.
    fn joins_components(&self) -> bool {
        !matches!(self, Role::Varyings | Role::Interpolants)
    }

    fn member(&self, program: &mut Program<'_>, field: &Field) -> Member {
        let mut ty = field.ty;
        if let Some(number) = program.as_number(ty).filter(|_| field.notes.is_pulled) {
            let kind = if field.decorations.has(Decoration::NoPerspective) { "no_perspective" } else { "perspective" };
            let vector = super::dialect::vector_name(number);
            ty = program.word_type(&format!("interpolant<{vector}, interpolation::{kind}>"));
        }
        Member { name: program.texts.intern(&field.name), ty, ..Member::default() }
    }

    fn read(program: &mut Program<'_>, field: &Field, member: Expr) -> Expr {
        if field.notes.is_pulled { field.pull(program, member) } else { program.load(member) }
    }
}

/// Splits the blocks, and outside buffers all structures that are not in an array.
pub(super) fn split_structures(program: &mut Program<'_>, metal: &Metal<'_>) -> Result<()> {
    let stage = program.entry.stage;
    let writes_memory =
        matches!(stage, ExecutionModel::TessellationControl | ExecutionModel::Geometry) || metal.captures_vertices();
    let reads_memory = stage == ExecutionModel::Geometry
        || metal.has_many_patches()
        || stage == ExecutionModel::TessellationEvaluation && metal.options.raw_buffer_tese_input;
    interface::split(program, |program, var| {
        let is_output = program[var].class() == Some(StorageClass::Output);
        let is_in_memory = if is_output { writes_memory } else { reads_memory };
        program.as_struct(Piece::whole(program, var).ty).is_some_and(|own| !is_in_memory || program[own].is_block())
    })
}

impl Field {
    fn attribute(&self, role: Role) -> String {
        let get = |decoration| self.decorations.get(decoration);
        let own = self.attribute.clone().or_else(|| {
            let location = self.location()?;
            Some(match (role, get(Decoration::Component), get(Decoration::Index)) {
                (Role::Attributes, ..) => numbered("attribute(", location, ")"),
                (Role::Colors, _, Some(index)) => format!("color({location}), index({index})"),
                (Role::Colors, _, None) => numbered("color(", location, ")"),
                (_, Some(component @ 1..), _) => format!("user(locn{location}_{component})"),
                _ => numbered("user(locn", location, ")"),
            })
        });
        let sampling = self.sampling().filter(|_| role == Role::Interpolants && !self.notes.is_pulled);
        match (own, sampling) {
            _ if role == Role::Memory => String::new(),
            (Some(own), Some(sampling)) => [own, sampling].join(", "),
            (own, sampling) => own.or(sampling).unwrap_or_default(),
        }
    }

    fn sampling(&self) -> Option<String> {
        let has = |decoration| self.decorations.has(decoration);
        let place = if has(Decoration::Sample) {
            "sample"
        } else if has(Decoration::Centroid) {
            "centroid"
        } else {
            "center"
        };
        match () {
            () if has(Decoration::Flat) => Some("flat".into()),
            () if has(Decoration::NoPerspective) => Some(format!("{place}_no_perspective")),
            () => (place != "center").then(|| format!("{place}_perspective")),
        }
    }
}

/// The fields of variables, with those of `Component`s of one location joined where the role needs that.
pub(super) fn fields_of(program: &mut Program<'_>, variables: &[Var], role: Role) -> Result<Vec<Field>> {
    if let Some(&var) = variables.iter().find(|&&var| program[var].decorations.has(Decoration::PerVertexKHR)) {
        program.blame(program[var].id);
        return Err(program.unsupported("Metal cannot give a fragment the values at its vertices"));
    }
    let wholes = variables.iter().map(|&var| Field::whole(program, var)).collect();
    records::arrange(program, &role, wholes)
}

/// The fields of the buffers between the tessellation stages. An array is used in place there, so it stays whole.
pub(super) fn patch_fields_in_memory(program: &mut Program<'_>, variables: &[Var]) -> Result<Vec<Field>> {
    let fields = fields_of(program, variables, Role::Memory)?;
    let mut taken = HashSet::default();
    for field in &fields {
        let own = locations::range_of(program, field);
        program.spend(own.len())?;
        let is_shifted = records::as_vector(program, field.ty).is_none()
            && field.decorations.get(Decoration::Component).is_some_and(|first| first > 0);
        if is_shifted || !own.into_iter().all(|location| taken.insert(location)) {
            program.blame(program[field.pieces[0].var].id);
            return Err(program.unsupported(
                "in Metal, an array between tessellation stages needs locations of its own, from component 0",
            ));
        }
    }
    Ok(fields)
}

/// The fields of a vertex stage's outputs in a buffer, or of the next stage's inputs. An array that shares its locations
/// with other variables has a member for each.
pub(super) fn vertex_fields_in_memory(program: &mut Program<'_>, variables: &[Var]) -> Result<Vec<Field>> {
    let wholes = Vec::from_iter(variables.iter().map(|&var| Field::whole(program, var)));
    let mut shared = HashSet::default();
    for whole in
        wholes.iter().filter(|whole| whole.decorations.get(Decoration::Component).is_some_and(|first| first > 0))
    {
        let own = locations::range_of(program, whole);
        program.spend(own.len())?;
        shared.extend(own);
    }
    let mut fields = Vec::with_capacity(wholes.len());
    for whole in wholes {
        let is_shared =
            !shared.is_empty() && locations::range_of(program, &whole).take(1 << 12).any(|own| shared.contains(&own));
        whole.flatten(program, if is_shared { &Role::Attributes } else { &Role::Memory }, &mut fields)?;
    }
    records::arrange(program, &Role::Memory, fields)
}

impl Record {
    pub(super) fn new(
        program: &mut Program<'_>,
        metal: &mut Metal<'_>,
        purpose: Purpose,
        mut fields: Vec<Field>,
        role: Role,
    ) -> Result<Self> {
        locations::fit_to_neighbour(program, metal, purpose, &mut fields, role)?;
        let attributes = fields.iter().map(|field| field.attribute(role)).collect();
        let name = [metal.interface.entry_point.trim_end_matches('_'), "_", purpose.name()].concat();
        let record = Self::declare(program, &role, &name, fields);
        metal.member_attributes.insert(program.as_struct(record.ty).unwrap_or_default(), attributes);
        Ok(record)
    }
}
