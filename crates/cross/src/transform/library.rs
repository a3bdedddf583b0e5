//! Finishes a library, once all other steps have run.

use super::shared;
use crate::tree::Stmt;

/// Takes away the entry point that was made up for a library.
pub(crate) struct DropEntryOfLibrary;

shared!(DropEntryOfLibrary, "finish the library", |_, program| {
    let entry = program.entry.function;
    if !program[entry].body.iter().all(|stmt| matches!(stmt, Stmt::Return(None))) {
        program.origin = None;
        return Err(
            program.unsupported("a variable of this library needs code to initialize it, and nothing would run that")
        );
    }
    program.call_order.retain(|&function| function != entry);
    Ok(())
});
