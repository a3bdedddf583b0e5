//! The structures in which inputs enter a stage and outputs leave it, for targets that have no such variables.
//!
//! The module's variables are taken apart into [`Field`]s, each with a location. Fields that are components of one
//! location may be joined. A [`Record`] declares the fields as a structure, and copies between it and the variables.
//! What differs between targets is a [`Convention`].

use smallvec::{SmallVec, smallvec};
use spirv_kit_grammar::Decoration;

use super::{aggregates, interface};
use crate::collections::{HashMap, HashSet};
use crate::error::Result;
use crate::tree::{Decorations, Expr, Member, Number, Program, StructDef, Ty, Var, numbered};

/// Far more than any device has.
const MAX_FIELDS: usize = 1 << 12;

/// How a target matches the members of one kind of structure with the rest of the pipeline.
pub(crate) trait Convention {
    /// What the target notes about each field.
    type Notes: Clone + Default;

    /// Whether an array, structure or matrix has to be taken apart.
    fn splits(&self, program: &Program<'_>, ty: Ty) -> bool;

    /// Whether the `Component`s of one location have to be one member.
    fn joins_components(&self) -> bool;

    /// The member that a field is declared as.
    fn member(&self, program: &mut Program<'_>, field: &Field<Self::Notes>) -> Member;

    /// The value of an input's member.
    fn read(program: &mut Program<'_>, _field: &Field<Self::Notes>, member: Expr) -> Expr {
        program.load(member)
    }
}

/// A part of a variable, as components of a field.
#[derive(Clone)]
pub(crate) struct Piece {
    pub(crate) var: Var,
    /// Whether the variable has a first dimension for the vertex, which the path leaves out.
    pub(crate) is_arrayed: bool,
    pub(crate) path: SmallVec<[u32; 2]>,
    pub(crate) ty: Ty,
    pub(crate) first_component: u8,
}

/// A member of a record, and the pieces of variables that it holds. One without pieces only takes up room.
#[derive(Clone, Default)]
pub(crate) struct Field<Notes> {
    pub(crate) name: String,
    pub(crate) ty: Ty,
    pub(crate) decorations: Decorations,
    /// Metal's attribute or HLSL's semantic, unless it follows from the location.
    pub(crate) attribute: Option<String>,
    pub(crate) pieces: SmallVec<[Piece; 1]>,
    pub(crate) notes: Notes,
}

/// A structure that has been declared, with a field for each member.
pub(crate) struct Record<C: Convention> {
    pub(crate) ty: Ty,
    pub(crate) fields: Vec<Field<C::Notes>>,
}

impl Piece {
    pub(crate) fn whole(program: &Program<'_>, var: Var) -> Self {
        let is_arrayed = interface::is_arrayed(program, var);
        let ty = interface::type_for_one_vertex(program, var);
        Self { var, is_arrayed, path: SmallVec::new(), ty, first_component: 0 }
    }

    pub(crate) fn part(&self, program: &mut Program<'_>, index: u32) -> Self {
        let mut part = Self { ty: program.part_type(self.ty, index), ..self.clone() };
        part.path.push(index);
        part
    }

    /// The piece in `whole`, which is the variable or a copy of it.
    pub(crate) fn place_in(&self, program: &mut Program<'_>, whole: Expr, vertex: Option<Expr>) -> Expr {
        let own = vertex.filter(|_| self.is_arrayed).map_or(whole, |vertex| program.element(whole, vertex));
        self.path.iter().fold(own, |place, &index| program.part(place, index))
    }

    /// The piece's components of its field.
    pub(crate) fn components_of(&self, program: &mut Program<'_>, field: Expr) -> Expr {
        match as_vector(program, self.ty) {
            Some(number) => program.swizzle(field, self.first_component..self.first_component + number.components),
            None => field,
        }
    }

    /// Emits the copy from `value`, which is all of the field, into the variable.
    pub(crate) fn receive(&self, program: &mut Program<'_>, value: Expr, vertex: Option<Expr>) -> Result<()> {
        let variable = program.place(self.var);
        let target = self.place_in(program, variable, vertex);
        let value = self.components_of(program, value);
        copy(program, target, value)
    }
}

impl<Notes: Clone + Default> Field<Notes> {
    /// The field that is all of a variable.
    pub(crate) fn whole(program: &Program<'_>, var: Var) -> Self {
        let variable = &program[var];
        let piece = Piece::whole(program, var);
        let name = match (variable.decorations.built_in(), &program.texts[variable.name]) {
            (Some(built_in), _) => interface::built_in_name(built_in),
            (None, "") => numbered("m_", variable.id.0, ""),
            (None, name) => name.into(),
        };
        Self {
            name,
            ty: piece.ty,
            decorations: variable.decorations.clone(),
            pieces: smallvec![piece],
            ..Self::default()
        }
    }

    pub(crate) fn location(&self) -> Option<u32> {
        self.decorations.get(Decoration::Location)
    }

    /// Those with locations in their order, and then the built-ins in theirs.
    pub(crate) fn order(&self) -> impl Ord + use<Notes> {
        let get = |decoration| self.decorations.get(decoration);
        let built_in = get(Decoration::BuiltIn);
        (built_in.is_some(), self.location(), built_in, get(Decoration::Index), get(Decoration::Component))
    }

    /// Adds the parts of this field that the convention leaves whole, at consecutive locations.
    pub(crate) fn flatten(
        self,
        program: &mut Program<'_>,
        convention: &impl Convention,
        fields: &mut Vec<Self>,
    ) -> Result<()> {
        if fields.len() >= MAX_FIELDS {
            return Err(program.past_limit(format_args!("the inputs or outputs have more than {MAX_FIELDS} parts")));
        }
        if as_vector(program, self.ty).is_some() || !convention.splits(program, self.ty) {
            fields.push(self);
            return Ok(());
        }
        let outer_name = self.name.trim_end_matches('_');
        let mut next_location = self.location();
        for index in 0..program.parts_to_spell(self.ty)? {
            let piece = self.pieces[0].part(program, index);
            let mut decorations = self.decorations.clone();
            let mut name = format!("{outer_name}_{index}");
            if let Some(member) = program.members(self.ty).get(index as usize) {
                member.decorations.iter().for_each(|(decoration, value)| decorations.set(decoration, value));
                next_location = member.decorations.get(Decoration::Location).or(next_location);
                if !member.name.is_empty() {
                    name = program.member_name(outer_name, member.name, index);
                }
            }
            if let Some(location) = next_location {
                decorations.set(Decoration::Location, location);
                next_location = Some(location.saturating_add(interface::locations(program, piece.ty)));
            }
            let part = Self { name, ty: piece.ty, decorations, pieces: smallvec![piece], ..Self::default() };
            part.flatten(program, convention, fields)?;
        }
        Ok(())
    }
}

/// The fields that a convention makes of whole variables.
pub(crate) fn arrange<C: Convention>(
    program: &mut Program<'_>,
    convention: &C,
    variables: Vec<Field<C::Notes>>,
) -> Result<Vec<Field<C::Notes>>> {
    let mut fields = Vec::new();
    if variables.len() <= MAX_FIELDS && variables.iter().all(|whole| as_vector(program, whole.ty).is_some()) {
        variables.last().into_iter().for_each(|last| program.blame(program[last.pieces[0].var].id));
        fields = variables;
    } else {
        for whole in variables {
            program.blame(program[whole.pieces[0].var].id);
            whole.flatten(program, convention, &mut fields)?;
        }
    }
    let has_components = || fields.iter().any(|field| field.decorations.has(Decoration::Component));
    Ok(if convention.joins_components() && has_components() { join_components(program, fields) } else { fields })
}

/// Makes one field of the scalars and vectors at each location.
fn join_components<Notes: Clone + Default>(program: &mut Program<'_>, fields: Vec<Field<Notes>>) -> Vec<Field<Notes>> {
    let mut joined = Vec::<Field<Notes>>::new();
    let mut positions = HashMap::default();
    for mut field in fields {
        let Some((number, location)) = as_vector(program, field.ty).zip(field.location()) else {
            joined.push(field);
            continue;
        };
        // `Component` counts in 32 bits.
        let component = field.decorations.get(Decoration::Component).unwrap_or(0) / u32::from(number.bits / 32).max(1);
        let first_component = component.min(4u32.saturating_sub(number.components.into())) as u8;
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
    joined
}

/// Gives the lowest free locations to the fields that have neither one nor an attribute.
pub(crate) fn fill_locations<'f, Notes: Clone + Default + 'f>(fields: impl IntoIterator<Item = &'f mut Field<Notes>>) {
    let (placed, mut others): (SmallVec<[_; 8]>, SmallVec<[_; 8]>) =
        fields.into_iter().partition(|field| field.location().is_some());
    others.retain(|field| field.attribute.is_none());
    if others.is_empty() {
        return;
    }
    let taken: HashSet<_> = placed.iter().filter_map(|field| field.location()).collect();
    let free = (0..).filter(|location| !taken.contains(location));
    for (field, location) in others.into_iter().zip(free) {
        field.decorations.set(Decoration::Location, location);
    }
}

impl<C: Convention> Record<C> {
    /// Declares a structure with the fields in the order given.
    pub(crate) fn declare(program: &mut Program<'_>, convention: &C, name: &str, fields: Vec<Field<C::Notes>>) -> Self {
        let members = fields.iter().map(|field| convention.member(program, field)).collect();
        let name = program.texts.intern(name);
        Self { ty: program.add_struct(StructDef { name, members, ..StructDef::default() }), fields }
    }

    /// Each piece, with its field and the field's index.
    pub(crate) fn pieces(&self) -> impl Iterator<Item = (u32, &Field<C::Notes>, &Piece)> {
        (0..).zip(&self.fields).flat_map(|(index, field)| field.pieces.iter().map(move |piece| (index, field, piece)))
    }

    /// Emits the copies from the record at `source` into the variables.
    pub(crate) fn unpack(&self, program: &mut Program<'_>, source: Expr, vertex: Option<Expr>) -> Result<()> {
        self.pieces().try_for_each(|(index, field, piece)| {
            let member = program.part(source, index);
            let value = C::read(program, field, member);
            piece.receive(program, value, vertex)
        })
    }

    /// Emits the copies from the variables into the record at `target`.
    pub(crate) fn pack(&self, program: &mut Program<'_>, target: Expr, vertex: Option<Expr>) -> Result<()> {
        self.pieces().try_for_each(|(index, _, piece)| {
            let member = program.part(target, index);
            let components = piece.components_of(program, member);
            let variable = program.place(piece.var);
            let source = piece.place_in(program, variable, vertex);
            let value = program.load(source);
            copy(program, components, value)
        })
    }
}

/// A type's number if it is a scalar or vector.
pub(crate) fn as_vector(program: &Program<'_>, ty: Ty) -> Option<Number> {
    program.as_number(ty).filter(|number| !number.is_matrix())
}

/// Emits a store of a value whose type may differ from the place's in its numbers or its layout.
pub(crate) fn copy(program: &mut Program<'_>, place: Expr, value: Expr) -> Result<()> {
    let value = program.as_number(program[place].ty).map_or(value, |number| program.convert(value, number));
    if program[place].ty == program[value].ty {
        program.store(place, value);
        return Ok(());
    }
    aggregates::store_parts(program, place, value, &|program, place| program.is_aggregate(program[place].ty))
}
