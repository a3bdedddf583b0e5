//! The arrays and matrices among a mesh shader's outputs. They are written in place, perhaps at a computed index, so they
//! stay whole where other stages take them apart.

use spirv_kit_grammar::Decoration;

use super::signature::Field;
use crate::error::Result;
use crate::transform::interface;
use crate::tree::{Length, Number, Program, Ty, Type};

/// Gives each array the components that it is decorated with, and joins the arrays that share their locations. The fields
/// are in the order of their locations.
pub(super) fn pack(program: &mut Program<'_>, fields: Vec<Field>) -> Result<Vec<Field>> {
    let mut packed = Vec::<Field>::with_capacity(fields.len());
    for mut field in fields {
        program.blame(program[field.pieces[0].var].id);
        if interface::holds_open_array(program, field.ty)? {
            return Err(program.unsupported("HLSL cannot specialize the length of a mesh's output"));
        }
        matrix_to_columns(program, &mut field);
        place_components(program, &mut field);
        match packed.last_mut().filter(|last| overlap(program, last, &field)) {
            Some(last) => join(program, last, field)?,
            None => packed.push(field),
        }
    }
    packed.iter().try_for_each(|field| check_rate(program, field))?;
    Ok(packed)
}

fn element_of(program: &Program<'_>, field: &Field) -> Number {
    program.as_number(program.innermost(field.ty)).unwrap_or(Number::FLOAT)
}

/// A field's type, with another number of components in each element.
fn with_components(program: &mut Program<'_>, field: &Field, components: u8) -> Ty {
    let element = program.intern(element_of(program, field).with_components(components));
    program.with_innermost(field.ty, element)
}

/// DXC 1.9 crashes on a store to a column of a matrix in a mesh. An array of the columns has the same semantics.
fn matrix_to_columns(program: &mut Program<'_>, field: &mut Field) {
    let matrix = element_of(program, field);
    if matrix.is_matrix() {
        let element = program.intern(Number { columns: 1, ..matrix });
        let columns = program.intern(Type::Array { element, length: Length::Fixed(matrix.columns.into()), stride: 0 });
        field.ty = program.with_innermost(field.ty, columns);
        field.decorations.remove(Decoration::MatrixStride);
    }
}

/// Scalars and vectors have their places already.
fn place_components(program: &mut Program<'_>, field: &mut Field) {
    if let Some(component) = field.decorations.get(Decoration::Component).filter(|_| program.is_aggregate(field.ty)) {
        let count = element_of(program, field).components;
        let first = component.min(4u32.saturating_sub(count.into())) as u8;
        field.pieces[0].first_component = first;
        field.ty = with_components(program, field, first + count);
    }
}

fn overlap(program: &Program<'_>, earlier: &Field, later: &Field) -> bool {
    let end = earlier.location().map(|first| first.saturating_add(interface::locations(program, earlier.ty)));
    later.location() < end
}

fn join(program: &mut Program<'_>, first: &mut Field, mut second: Field) -> Result<()> {
    let components = element_of(program, first).components.max(element_of(program, &second).components);
    let ty = with_components(program, first, components);
    if first.location() != second.location() || ty != with_components(program, &second, components) {
        return Err(
            program.unsupported("in HLSL, a mesh's outputs that share a location must have the same length and type")
        );
    }
    first.ty = ty;
    first.pieces.append(&mut second.pieces);
    Ok(())
}

/// A field is a member of either the vertex or the primitive.
fn check_rate(program: &mut Program<'_>, field: &Field) -> Result<()> {
    let is_per_primitive = field.decorations.has(Decoration::PerPrimitiveEXT);
    let mut variables = field.pieces.iter().map(|piece| piece.var);
    match variables.find(|&var| program[var].decorations.has(Decoration::PerPrimitiveEXT) != is_per_primitive) {
        Some(var) => {
            program.blame(program[var].id);
            Err(program.unsupported("an output for each vertex and one for each primitive cannot share a location"))
        }
        None => Ok(()),
    }
}
