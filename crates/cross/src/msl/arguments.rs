//! Takes a parameter by value once some call passes it a value.
//!
//! A C++ reference names one address space, and would see later writes to what it is bound to.

use crate::error::Result;
use crate::tree::{Program, Storage};

/// It follows `PassArgumentsDirectly`, which passes values only to parameters that are never written.
pub(super) fn take_by_value(program: &mut Program<'_>) -> Result<()> {
    if program.call_order.len() < 2 {
        return Ok(());
    }
    let mut arguments = Vec::new();
    for (call, callee) in program.calls() {
        let parameters = program[callee].parameters.iter().enumerate();
        let references = parameters.filter(|&(_, &var)| matches!(program[var].storage, Storage::Reference(_)));
        arguments.extend(references.map(|(position, &parameter)| (call, position, parameter)));
    }
    for &(call, position, parameter) in &arguments {
        if !program.is_place(program.arg(call, position)) {
            program[parameter].storage = Storage::Parameter;
        }
    }
    for (call, position, parameter) in arguments {
        let argument = program.arg(call, position);
        if program[parameter].storage == Storage::Parameter && program.is_place(argument) {
            program.origin = program[call].origin;
            let value = program.load(argument);
            program.set_arg(call, position, value);
        }
    }
    Ok(())
}
