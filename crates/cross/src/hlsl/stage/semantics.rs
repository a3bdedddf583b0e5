//! The semantics of the inputs and outputs that have locations.

use spirv_kit_grammar::{Decoration, ExecutionModel as Stage, StorageClass as Class};
use spirv_kit_ir::{Id, Section, view};

use super::signature::{Field, Role, render_target};
use crate::ErrorKind;
use crate::collections::{HashMap, HashSet};
use crate::error::Result;
use crate::hlsl::dialect::Hlsl;
use crate::hlsl::{HlslOptions, strings};
use crate::options::values::check_identifier;
use crate::transform::interface;
use crate::tree::{Program, Var, numbered};

/// The semantics that the host or the source gives in place of `TEXCOORD`.
#[derive(Default)]
pub(super) struct Semantics<'o> {
    of_variables: HashMap<Id, String>,
    of_attribute_locations: HashMap<u32, &'o str>,
}

impl<'o> Semantics<'o> {
    pub(super) fn new(program: &Program<'_>, options: &'o HlslOptions) -> Self {
        let mut semantics = Self::default();
        if options.user_semantics {
            semantics.of_variables = strings::of_decoration(program.module, Decoration::UserSemantic);
        }
        if program.entry.stage == Stage::Vertex {
            let by_location = options.vertex_semantics.iter().map(|given| (given.location, &given.semantic[..]));
            semantics.of_attribute_locations.extend(by_name(program, options).into_iter().chain(by_location));
        }
        semantics
    }

    /// Whether the source names any of these variables' semantics.
    pub(super) fn has_any_of(&self, program: &Program<'_>, variables: &[Var]) -> bool {
        variables.iter().any(|&var| self.of_variables.contains_key(&program[var].id))
    }

    /// Gives each field its semantic.
    pub(super) fn assign(
        &self,
        program: &mut Program<'_>,
        hlsl: &Hlsl<'_>,
        role: Role,
        fields: &mut [Field],
    ) -> Result<()> {
        for field in fields.iter_mut() {
            field.attribute = Some(self.of(program, hlsl, role, field));
        }
        if self.of_variables.is_empty() && self.of_attribute_locations.is_empty() {
            return Ok(());
        }
        let mut taken = HashSet::default();
        for field in fields {
            let semantic = field.attribute.as_deref().unwrap_or_default();
            check_identifier(semantic)?;
            let (name, first) = split_index(semantic);
            let mut indices = (0..interface::locations(program, field.ty)).map(|row| first.saturating_add(row));
            if !indices.all(|index| taken.insert((name.to_ascii_uppercase(), index))) {
                program.blame(program[field.pieces[0].var].id);
                let message = format_args!("the semantic {semantic} is also that of another input or output");
                return Err(program.error(ErrorKind::Options, message));
            }
        }
        Ok(())
    }

    fn of(&self, program: &mut Program<'_>, hlsl: &Hlsl<'_>, role: Role, field: &Field) -> String {
        let is_legacy = hlsl.target.is_legacy();
        if role == Role::Colors {
            return numbered(if is_legacy { "COLOR" } else { "SV_Target" }, render_target(field), "");
        }
        let var = field.pieces[0].var;
        let of_source = self.of_variables.get(&program[var].id).map(String::as_str);
        // Direct3D 9 has a fixed list of names.
        let numbers_columns = is_legacy || hlsl.options.flatten_matrix_vertex_input_semantics && of_source.is_none();
        let column = if role == Role::Attributes && !numbers_columns { column(program, field) } else { None };
        let location = field.location().unwrap_or(0).saturating_sub(column.unwrap_or(0));

        let first_location = program[var].decorations.get(Decoration::Location).unwrap_or(location);
        let of_host =
            |location| self.of_attribute_locations.get(&location).copied().filter(|_| role == Role::Attributes);
        // The parts of a variable count on from its semantic. The columns of a matrix are each asked for.
        let inherited = of_host(first_location).filter(|_| is_legacy || !program.holds_matrices(program[var].ty));
        let distance = location.saturating_sub(first_location);
        let semantic = match (of_source, of_host(location), inherited) {
            (Some(whole), ..) | (None, None, Some(whole)) => advanced(whole, distance),
            (None, Some(own), _) => own.to_owned(),
            (None, None, None) => numbered("TEXCOORD", location, ""),
        };
        match column {
            Some(column) => format!("{semantic}_{column}"),
            None => semantic,
        }
    }
}

/// The locations of the attributes that the host knows by name, each with its semantic.
fn by_name<'o>(program: &Program<'_>, options: &'o HlslOptions) -> Vec<(u32, &'o str)> {
    if options.named_vertex_semantics.is_empty() {
        return Vec::new();
    }
    let given: HashMap<&[u8], &str> =
        options.named_vertex_semantics.iter().map(|given| (given.name.as_bytes(), &given.semantic[..])).collect();
    let names = program.module.views::<view::Name<'_>>(Section::Names);
    let of_ids: HashMap<Id, &str> = names.filter_map(|name| Some((name.target, *given.get(name.name)?))).collect();
    let inputs = program.globals.iter().map(|&var| &program[var]).filter(|it| it.class() == Some(Class::Input));
    inputs.filter_map(|input| Some((input.decorations.get(Decoration::Location)?, *of_ids.get(&input.id)?))).collect()
}

/// Which column of a matrix a vertex's attribute is.
fn column(program: &mut Program<'_>, field: &Field) -> Option<u32> {
    let piece = &field.pieces[0];
    let (&last, outer) = piece.path.split_last()?;
    let parent = outer.iter().fold(program[piece.var].ty, |ty, &index| program.part_type(ty, index));
    program.as_number(parent).map(|_| last)
}

/// A semantic's name, and its index, which is zero if it is left out.
fn split_index(semantic: &str) -> (&str, u32) {
    let name = semantic.trim_end_matches(|letter: char| letter.is_ascii_digit());
    (name, semantic[name.len()..].parse().unwrap_or(0))
}

/// The semantic that comes some registers after another.
fn advanced(semantic: &str, registers: u32) -> String {
    let (name, index) = split_index(semantic);
    if registers == 0 { semantic.to_owned() } else { numbered(name, index.saturating_add(registers), "") }
}
