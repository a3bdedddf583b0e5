//! DXC wants every component of a mesh's position and distances to be written somewhere, if one of them is.

use spirv_kit_grammar::{BuiltIn, StorageClass};

use crate::collections::HashSet;
use crate::error::Result;
use crate::transform::records::Piece;
use crate::tree::{Expr, Kind, Program, Stmt};

/// Stores zero to the components that the module never writes, wherever it writes another of the same vertex. The stores
/// must have been split into those of vectors and scalars.
pub(super) fn fill(program: &mut Program<'_>) -> Result<()> {
    for built_in in [BuiltIn::Position, BuiltIn::ClipDistance, BuiltIn::CullDistance] {
        let Some(var) = program.find_built_in(built_in, StorageClass::Output) else { continue };
        let mut written = HashSet::default();
        let mut may_write_all = false;
        program.walk(|stmt| match *stmt {
            Stmt::Store { place, .. } if program.root(place) == Some(var) => match component_of(program, place) {
                Some(component) => drop(written.insert(component)),
                None => may_write_all = true,
            },
            _ => {}
        });
        if may_write_all {
            continue;
        }
        let count = program.parts_to_spell(Piece::whole(program, var).ty)?;
        let gaps = Vec::from_iter((0..count).filter(|component| !written.contains(component)));
        program.rewrite_stores(
            |program, place| program.root(place) == Some(var),
            |program, place, value| {
                program.store(place, value);
                program.spend(gaps.len())?;
                for &gap in &gaps {
                    let unwritten = program.part(program.arg(place, 0), gap);
                    let zero = program.zero(program[unwritten].ty);
                    program.store(unwritten, zero);
                }
                Ok(())
            },
        )?;
    }
    Ok(())
}

/// Which component of a vertex's value a place is, if it is a known one.
fn component_of(program: &Program<'_>, place: Expr) -> Option<u32> {
    let is_whole_value = matches!(program[program.arg(place, 0)].kind, Kind::Var(_));
    match program[place].kind {
        Kind::Swizzle(picked) if let [component] = *picked.as_slice() => Some(component.into()),
        Kind::Index if !is_whole_value => program.as_literal(program.arg(place, 1)).map(|index| index as u32),
        _ => None,
    }
}
