//! The passes that remove dead code.

use super::{remove_all_dead, remove_dead_functions, remove_dead_globals, sweep_components, trim_interfaces};
use crate::analysis::memory;
use crate::prelude::*;

passes! {
    title: "Dead code",
    with_unknown: DoesWhatItCan,

    /// Remove all that no output or side effect needs.
    fn eliminate_dead_code_aggressive() {
        flag: "--eliminate-dead-code-aggressive",
        run: remove_all_dead,
    }

    /// Remove unused constants.
    fn eliminate_dead_const() {
        flag: "--eliminate-dead-const",
        run: |cx| {
            remove_dead_globals(cx, |inst| inst.op().is_constant());
            Ok(())
        },
    }

    /// Remove functions that no entry point or export reaches.
    fn eliminate_dead_functions() {
        flag: "--eliminate-dead-functions",
        run: |cx| {
            remove_dead_functions(cx);
            Ok(())
        },
    }

    /// Remove inserts of elements that nothing reads.
    fn eliminate_dead_inserts() {
        flag: "--eliminate-dead-inserts",
        run: sweep_components,
    }

    /// Remove unused global variables.
    fn eliminate_dead_variables() {
        flag: "--eliminate-dead-variables",
        run: |cx| {
            remove_dead_globals(cx, |inst| inst.is::<view::AnyVariable>());
            Ok(())
        },
    }

    /// List in each entry point just the variables that it uses.
    fn remove_unused_interface_variables() {
        flag: "--remove-unused-interface-variables",
        run: |cx| {
            trim_interfaces(cx, |editor, id| {
                // An output's initializer writes it, although no function does.
                let is_initialized_output = editor.def_as::<view::AnyVariable>(id).is_some_and(|variable| {
                    variable.storage_class == StorageClass::Output && variable.initializer.is_some()
                });
                !is_initialized_output && !memory::is_named_by_location(editor, id)
            });
            Ok(())
        },
    }

    /// Remove the work on vector components that nothing reads.
    fn vector_dce() {
        flag: "--vector-dce",
        run: sweep_components,
    }
}
