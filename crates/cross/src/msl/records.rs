//! The structures that inputs and outputs travel in.
//!
//! Metal's members are scalars and vectors. A variable that is one member becomes that member; any other stays a
//! variable, and is copied from or to its members.

use smallvec::SmallVec;
use spirv_kit_grammar::{Decoration, ExecutionModel, StorageClass};

use super::MslOptions;
use super::metal::Metal;
use crate::collections::HashMap;
use crate::error::Result;
use crate::transform::{aggregates, interface};
use crate::tree::{Decorations, Expr, Member, Program, StructDef, Ty, Type, Var, numbered};

/// More than any device has.
const MAX_FIELDS: usize = 1024;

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
}

/// A part of a variable, as components of a field.
#[derive(Clone)]
pub(super) struct Piece {
    pub(super) var: Var,
    /// Whether the variable has a first dimension for the vertex, which the path leaves out.
    pub(super) is_arrayed: bool,
    pub(super) path: SmallVec<[u32; 2]>,
    pub(super) ty: Ty,
    pub(super) first_component: u8,
}

#[derive(Clone, Default)]
pub(super) struct Field {
    pub(super) name: String,
    pub(super) ty: Ty,
    pub(super) decorations: Decorations,
    /// For a built-in; others get theirs from the role.
    pub(super) attribute: Option<String>,
    pub(super) pieces: Vec<Piece>,
    /// Whether the shader says where it is interpolated.
    pub(super) is_pulled: bool,
    /// For such a field that is otherwise read at each sample, the variable with its number.
    pub(super) sample: Option<Var>,
}

pub(super) struct Record {
    pub(super) ty: Ty,
    pub(super) fields: Vec<Field>,
}

/// Splits the blocks, and outside buffers all structures that are not in an array.
pub(super) fn split_structures(program: &mut Program<'_>, options: &MslOptions) -> Result<()> {
    let stage = program.entry.stage;
    let writes_memory = matches!(stage, ExecutionModel::TessellationControl | ExecutionModel::Geometry)
        || stage == ExecutionModel::Vertex && options.capture_output;
    interface::split(program, |program, var| {
        let is_output = program[var].class() == Some(StorageClass::Output);
        let is_in_memory = if is_output { writes_memory } else { stage == ExecutionModel::Geometry };
        program.as_struct(Piece::whole(program, var).ty).is_some_and(|own| !is_in_memory || program[own].is_block())
    })
}

impl Piece {
    pub(super) fn whole(program: &Program<'_>, var: Var) -> Self {
        let (is_arrayed, ty) = (interface::is_arrayed(program, var), program[var].ty);
        let ty = match program[ty] {
            Type::Array { element, .. } if is_arrayed => element,
            _ => ty,
        };
        Self { var, is_arrayed, path: SmallVec::new(), ty, first_component: 0 }
    }

    pub(super) fn part(&self, program: &mut Program<'_>, index: u32) -> Self {
        let mut part = Self { ty: program.part_type(self.ty, index), ..self.clone() };
        part.path.push(index);
        part
    }

    /// The piece in `whole`, which is the variable or a copy of it.
    pub(super) fn place_in(&self, program: &mut Program<'_>, whole: Expr, vertex: Option<Expr>) -> Expr {
        let own = vertex.filter(|_| self.is_arrayed).map_or(whole, |vertex| program.element(whole, vertex));
        self.path.iter().fold(own, |place, &index| program.part(place, index))
    }

    /// The piece's components of its field.
    pub(super) fn components_of(&self, program: &mut Program<'_>, field: Expr) -> Expr {
        match program.as_number(self.ty).filter(|number| !number.is_matrix()) {
            Some(number) => program.swizzle(field, self.first_component..self.first_component + number.components),
            None => field,
        }
    }
}

impl Field {
    /// The field that is all of a variable.
    pub(super) fn whole(program: &Program<'_>, var: Var) -> Self {
        let (variable, piece) = (&program[var], Piece::whole(program, var));
        let name = match (variable.decorations.built_in(), &program.texts[variable.name]) {
            (Some(built_in), _) => interface::built_in_name(built_in),
            (None, "") => numbered("m_", variable.id.0, ""),
            (None, name) => name.into(),
        };
        Self { name, ty: piece.ty, decorations: variable.decorations.clone(), pieces: vec![piece], ..Self::default() }
    }

    pub(super) fn location(&self) -> Option<u32> {
        self.decorations.get(Decoration::Location)
    }

    /// Adds a field for each scalar and vector in this one, at consecutive locations.
    pub(super) fn flatten(self, program: &mut Program<'_>, fields: &mut Vec<Field>) -> Result<()> {
        if fields.len() >= MAX_FIELDS {
            return Err(program.past_limit(format_args!("the inputs or outputs have more than {MAX_FIELDS} parts")));
        }
        if program.as_number(self.ty).is_some_and(|number| !number.is_matrix()) {
            fields.push(self);
            return Ok(());
        }
        if program.part_count(self.ty) == Some(0) {
            return Err(program.unsupported("an input or output has a part that is empty"));
        }
        let mut location = self.location();
        for index in 0..program.parts_to_spell(self.ty)? {
            let (piece, mut decorations) = (self.pieces[0].part(program, index), self.decorations.clone());
            let member = program.members(self.ty).get(index as usize);
            let own = member.map(|member| &member.decorations);
            own.into_iter()
                .flat_map(Decorations::iter)
                .for_each(|(decoration, value)| decorations.set(decoration, value));
            if let Some(first) = own.and_then(|own| own.get(Decoration::Location)).or(location) {
                decorations.set(Decoration::Location, first);
                location = Some(first.saturating_add(interface::locations(program, piece.ty)));
            }
            let name = match member.filter(|member| !member.name.is_empty()) {
                Some(member) => format!(
                    "{}_{}",
                    self.name.trim_end_matches('_'),
                    program.texts[member.name].trim_start_matches('_')
                ),
                None => format!("{}_{index}", self.name.trim_end_matches('_')),
            };
            Self { name, ty: piece.ty, decorations, pieces: vec![piece], ..Self::default() }
                .flatten(program, fields)?;
        }
        Ok(())
    }

    fn order(&self) -> impl Ord + use<> {
        let get = |decoration| self.decorations.get(decoration);
        let built_in = get(Decoration::BuiltIn);
        (built_in.is_some(), self.location(), built_in, get(Decoration::Index), get(Decoration::Component))
    }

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
        let sampling = self.sampling().filter(|_| role == Role::Interpolants && !self.is_pulled);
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
    let mut fields = Vec::with_capacity(variables.len());
    for &var in variables {
        program.blame(program[var].id);
        let whole = Field::whole(program, var);
        if whole.decorations.has(Decoration::PerVertexKHR) {
            return Err(program.unsupported("Metal cannot give a fragment the values at its vertices"));
        }
        if role == Role::Memory { fields.push(whole) } else { whole.flatten(program, &mut fields)? }
    }
    if matches!(role, Role::Varyings | Role::Interpolants)
        || !fields.iter().any(|field| field.decorations.has(Decoration::Component))
    {
        return Ok(fields);
    }
    let (mut joined, mut positions) = (Vec::<Field>::new(), HashMap::default());
    for mut field in fields {
        let number = program.as_number(field.ty).filter(|number| !number.is_matrix());
        let Some((number, location)) = number.zip(field.location()) else {
            joined.push(field);
            continue;
        };
        let first_component =
            field.decorations.get(Decoration::Component).unwrap_or(0).min(4 - u32::from(number.components)) as u8;
        field.pieces[0].first_component = first_component;
        let index = field.decorations.get(Decoration::Index).unwrap_or(0);
        let position = *positions.entry((location, index)).or_insert(joined.len());
        match joined.get_mut(position) {
            Some(first) => first.pieces.append(&mut field.pieces),
            None => joined.push(field),
        }
        let shared = &mut joined[position];
        if let Some(own) = program.as_number(shared.ty).filter(|_| shared.pieces.len() > 1 || first_component > 0) {
            shared.ty = program.intern(own.with_components(own.components.max(first_component + number.components)));
            shared.name = format!("m_location_{location}");
        }
    }
    Ok(joined)
}

/// Gives the lowest free locations to the fields that have neither one nor an attribute.
pub(super) fn fill_locations<'f>(fields: impl IntoIterator<Item = &'f mut Field>) {
    let (placed, others): (Vec<_>, Vec<_>) = fields.into_iter().partition(|field| field.location().is_some());
    let taken: crate::collections::HashSet<_> = placed.iter().filter_map(|field| field.location()).collect();
    let free = (0..).filter(|location| !taken.contains(location));
    for (field, location) in others.into_iter().filter(|field| field.attribute.is_none()).zip(free) {
        field.decorations.set(Decoration::Location, location);
    }
}

impl Record {
    pub(super) fn new(
        program: &mut Program<'_>,
        metal: &mut Metal<'_>,
        suffix: &str,
        mut fields: Vec<Field>,
        role: Role,
    ) -> Self {
        fields.sort_by_key(Field::order);
        let member = |field: &Field| {
            let mut ty = field.ty;
            if let Some(number) = program.as_number(ty).filter(|_| field.is_pulled) {
                let kind =
                    if field.decorations.has(Decoration::NoPerspective) { "no_perspective" } else { "perspective" };
                ty = program
                    .word_type(&format!("interpolant<{}, interpolation::{kind}>", super::dialect::vector_name(number)));
            }
            Member { name: program.texts.intern(&field.name), ty, ..Member::default() }
        };
        let members = fields.iter().map(member).collect();
        let name = program.texts.intern(&[metal.interface.entry_point.trim_end_matches('_'), "_", suffix].concat());
        let ty = program.add_struct(StructDef { name, members, ..StructDef::default() });
        let attributes = fields.iter().map(|field| field.attribute(role)).collect();
        metal.member_attributes.insert(program.as_struct(ty).unwrap_or_default(), attributes);
        Self { ty, fields }
    }

    /// Each piece, with its field and the field's index.
    pub(super) fn pieces(&self) -> impl Iterator<Item = (u32, &Field, &Piece)> {
        (0..).zip(&self.fields).flat_map(|(index, field)| field.pieces.iter().map(move |piece| (index, field, piece)))
    }

    /// Emits the copies from the record at `source` into the variables.
    pub(super) fn unpack(&self, program: &mut Program<'_>, source: Expr, vertex: Option<Expr>) -> Result<()> {
        self.pieces().try_for_each(|(index, field, piece)| {
            let (member, variable) = (program.part(source, index), program.place(piece.var));
            let value = if field.is_pulled { field.pull(program, member) } else { program.load(member) };
            let (value, target) = (piece.components_of(program, value), piece.place_in(program, variable, vertex));
            copy(program, target, value)
        })
    }

    /// Emits the copies from the variables into the record at `target`.
    pub(super) fn pack(&self, program: &mut Program<'_>, target: Expr, vertex: Option<Expr>) -> Result<()> {
        self.pieces().try_for_each(|(index, _, piece)| {
            let (member, variable) = (program.part(target, index), program.place(piece.var));
            let (components, source) =
                (piece.components_of(program, member), piece.place_in(program, variable, vertex));
            let value = program.load(source);
            copy(program, components, value)
        })
    }
}

fn copy(program: &mut Program<'_>, place: Expr, value: Expr) -> Result<()> {
    let value = program.as_number(program[place].ty).map_or(value, |number| program.convert(value, number));
    let differs = program[place].ty != program[value].ty;
    aggregates::store_parts(program, place, value, &|program, place| differs && program.is_aggregate(program[place].ty))
}
