//! Joins into an array the vectors that a variable was taken apart into, so that it has one semantic, as in the source.

use spirv_kit_grammar::Decoration;

use super::signature::Field;
use crate::transform::records::{self, Piece};
use crate::tree::{Length, Program, Type, Var};

/// What has one semantic: a variable, or a member of a block.
#[derive(Clone, Copy, PartialEq)]
struct Owner {
    var: Var,
    member: Option<u32>,
}

/// `None` unless the field is a vector that is some part of its owner, and nothing else.
fn owner(program: &Program<'_>, field: &Field) -> Option<Owner> {
    let [piece] = &field.pieces[..] else { return None };
    records::as_vector(program, field.ty)?;
    let is_block = program.as_struct(Piece::whole(program, piece.var).ty).is_some_and(|held| program[held].is_block());
    let member = piece.path.first().copied().filter(|_| is_block);
    (piece.path.len() > usize::from(is_block)).then_some(Owner { var: piece.var, member })
}

/// Whether two fields can be neighbours in an array.
pub(super) fn are_of_one_owner(program: &Program<'_>, first: &Field, second: &Field) -> bool {
    let next_location = first.location().and_then(|location| location.checked_add(1));
    second.location() == next_location && owner(program, first).is_some_and(|own| Some(own) == owner(program, second))
}

pub(super) fn join(program: &mut Program<'_>, fields: &mut Vec<Field>) {
    let can_join = |program: &Program<'_>, first: &Field, second: &Field| {
        let interpolation = [Decoration::Flat, Decoration::NoPerspective, Decoration::Centroid, Decoration::Sample];
        first.ty == second.ty
            && are_of_one_owner(program, first, second)
            && interpolation.iter().all(|&kind| first.decorations.has(kind) == second.decorations.has(kind))
    };
    if !fields.windows(2).any(|pair| can_join(program, &pair[0], &pair[1])) {
        return;
    }
    let parts = std::mem::take(fields);
    let runs = Vec::from_iter(parts.chunk_by(|first, second| can_join(program, first, second)));
    fields.extend(runs.into_iter().map(|run| if let [only] = run { only.clone() } else { array_of(program, run) }));
}

fn array_of(program: &mut Program<'_>, run: &[Field]) -> Field {
    let mut array = run[0].clone();
    let whole = Field::whole(program, array.pieces[0].var);
    array.name = match owner(program, &array).and_then(|owner| owner.member) {
        Some(index) => program.member_name(&whole.name, program.members(whole.ty)[index as usize].name, index),
        None => whole.name,
    };
    array.ty = program.intern(Type::Array { element: array.ty, length: Length::Fixed(run.len() as u32), stride: 0 });
    array.pieces = run.iter().flat_map(|field| field.pieces.clone()).collect();
    array.notes.has_piece_per_element = true;
    array
}
