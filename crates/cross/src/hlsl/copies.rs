//! Keeps DXC from wrong ways of optimizing the copy of a whole array or structure. All were seen in DXC 1.9.

use spirv_kit_grammar::StorageClass;

use super::composites::is_built;
use crate::collections::HashSet;
use crate::error::Result;
use crate::transform::{aggregates, initializers};
use crate::tree::{Expr, Kind, Program, Storage, Var};

/// After `S copy = original; original.x = 1;` DXC reads `original` in place of `copy`. It does not if the copy was made
/// part by part.
pub(super) fn split_loads(program: &mut Program<'_>) -> Result<()> {
    aggregates::split_loads(program, |program, place| {
        !program.is_opaque(program[place].ty) && program.root(place).is_some_and(|var| may_change(program, var))
    })
}

/// Buffers do not count: they are read through methods, which leave no copy to forward.
fn may_change(program: &Program<'_>, var: Var) -> bool {
    use StorageClass as Class;
    match program[var].storage {
        Storage::Local | Storage::Temporary => true,
        Storage::Constant | Storage::Parameter => false,
        Storage::Global(class) | Storage::Reference(class) => matches!(
            class,
            Class::Function
                | Class::Private
                | Class::Workgroup
                | Class::Output
                | Class::TaskPayloadWorkgroupEXT
                | Class::RayPayloadKHR
                | Class::IncomingRayPayloadKHR
                | Class::CallableDataKHR
                | Class::IncomingCallableDataKHR
        ),
    }
}

/// If a static array or structure starts as zeros and is copied to once, DXC takes that copy to have happened, even in a
/// branch that is not taken. It does not if the zeros are a copy too.
pub(super) fn initialize_by_stores(program: &mut Program<'_>) -> Result<()> {
    let is_chosen = |&var: &Var| {
        let variable = &program[var];
        variable.initializer.is_some() && variable.class().is_some() && program.is_aggregate(variable.ty)
    };
    let chosen: HashSet<Var> = program.globals.iter().copied().filter(is_chosen).collect();
    // A library has no entry point to store in.
    if chosen.is_empty() || program.is_library() {
        return Ok(());
    }
    initializers::to_stores(program, |var, _| chosen.contains(&var))
}

/// DXC drops the copy of a constant whose initializer names another array or structure, so each is spelled out whole.
pub(super) fn spell_out_constants(program: &mut Program<'_>) -> Result<()> {
    for position in 0..program.globals.len() {
        let var = program.globals[position];
        if let Some(value) = program[var].initializer.filter(|&value| is_built(program, value)) {
            program[var].initializer = Some(spell_out(program, value)?);
        }
    }
    Ok(())
}

/// This goes as deep as the type, whose nesting is limited.
fn spell_out(program: &mut Program<'_>, value: Expr) -> Result<Expr> {
    let constructor = program.spelled_out(value);
    if !is_built(program, constructor) {
        return Ok(value);
    }
    let mut parts = program.arg_list(constructor);
    program.spend(parts.len())?;
    for part in &mut parts {
        *part = spell_out(program, *part)?;
    }
    let is_unchanged = *parts == *program.args(constructor);
    Ok(if is_unchanged { constructor } else { program.add(Kind::Construct, program[value].ty, &parts) })
}
