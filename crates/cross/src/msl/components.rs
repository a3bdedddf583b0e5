//! Makes a store to one component of a vector in shared memory a store of a scalar.
//!
//! Metal may load the whole vector, change it and write it back, and so undo another thread's store to another
//! component (MSL 4.1, 2.2.1).

use spirv_kit_grammar::StorageClass;

use super::dialect::number_name;
use super::metal::{Metal, is_component};
use crate::error::Result;
use crate::tree::{Expr, Kind, Program};

fn is_shared(program: &Program<'_>, place: Expr) -> bool {
    use StorageClass as Class;
    // A place without a variable is behind a physical pointer.
    program.root(place).is_none_or(|var| {
        matches!(program[var].class(), Some(Class::StorageBuffer | Class::Workgroup | Class::TaskPayloadWorkgroupEXT))
    })
}

pub(super) fn store_as_scalars(program: &mut Program<'_>, metal: &Metal<'_>) -> Result<()> {
    let must_change = |program: &Program<'_>, place| is_component(program, place) && is_shared(program, place);
    program.rewrite_stores(must_change, |program, place, value| {
        let number = program.number_of(place);
        let scalar_type = program.intern(number.with_components(1));
        program.anchor(value);
        for index in 0..number.components {
            let component = program.swizzle(place, [index]);
            let address = metal.address(program, component, number_name(number));
            let target = program.add(Kind::Deref, scalar_type, &[address]);
            let scalar = program.swizzle(value, [index]);
            program.store(target, scalar);
        }
        Ok(())
    })
}
