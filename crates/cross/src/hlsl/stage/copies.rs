//! Copies between the module's inputs and outputs and the structures that enter and leave the stage.

use smallvec::SmallVec;

use super::signature::{Field, Record};
use crate::error::Result;
use crate::transform::records::{self, Piece};
use crate::tree::{Expr, Program};

/// A member of a structure, or an element of one, with the pieces of variables that it holds.
struct Cell<'r> {
    place: Expr,
    field: &'r Field,
    pieces: &'r [Piece],
}

fn cells<'r>(program: &mut Program<'_>, record: &'r Record, whole: Expr) -> SmallVec<[Cell<'r>; 8]> {
    // Each cell takes a statement or two.
    program.emitted.reserve(record.fields.len() + 2);
    let mut cells = SmallVec::new();
    for (index, field) in (0..).zip(&record.fields) {
        let member = program.part(whole, index);
        if field.notes.has_piece_per_element {
            let element = |(element, pieces)| Cell { place: program.part(member, element), field, pieces };
            cells.extend((0..).zip(field.pieces.chunks(1)).map(element));
        } else {
            cells.push(Cell { place: member, field, pieces: &field.pieces });
        }
    }
    cells
}

/// Emits the copies from a structure of inputs. `vertex` says which it is, in a stage that gets several.
pub(super) fn unpack(program: &mut Program<'_>, record: &Record, source: Expr, vertex: Option<Expr>) -> Result<()> {
    for Cell { place, field, pieces } in cells(program, record, source) {
        for piece in pieces {
            let value = program.load(place);
            if vertex.is_some() || !piece.is_arrayed {
                piece.receive(program, value, vertex)?;
                continue;
            }
            // A fragment shader asks for the value at each corner of its triangle.
            for corner in 0..program.part_count(program[piece.var].ty).unwrap_or(0).min(3) {
                let corner = program.int(corner as i32);
                let value = program.intrinsic("GetAttributeAtVertex", field.ty, &[value, corner]);
                piece.receive(program, value, Some(corner))?;
            }
        }
    }
    Ok(())
}

/// Emits the stores to a structure of outputs. Compilers want every component written, also those that only pad.
pub(super) fn pack(program: &mut Program<'_>, record: &Record, target: Expr, vertex: Option<Expr>) -> Result<()> {
    let width = |program: &Program<'_>, ty| records::as_vector(program, ty).map_or(1, |number| number.components);
    for Cell { place, field, pieces } in cells(program, record, target) {
        let own_width = width(program, program[place].ty);
        let filled: u32 = pieces.iter().map(|piece| u32::from(width(program, piece.ty))).sum();
        let repeats = field.notes.may_repeat && matches!(pieces, [only] if only.first_component == 0);
        if filled < own_width.into() && !repeats {
            let zero = program.zero(program[place].ty);
            program.store(place, zero);
        }
        for piece in pieces {
            let variable = program.place(piece.var);
            let source = piece.place_in(program, variable, vertex);
            let mut value = program.load(source);
            let mut components = piece.components_of(program, place);
            if repeats {
                // The instruction that computes the value can then write the padding too.
                let last = width(program, piece.ty) - 1;
                value = program.swizzle(value, (0..own_width).map(|component| component.min(last)));
                components = place;
            }
            records::copy(program, components, value)?;
        }
    }
    Ok(())
}
