//! Entry points, their execution modes, and what the module declares as a whole.

use std::ffi::{c_char, c_uint};

use spirv_kit::grammar::{BuiltIn, ExecutionMode, ExecutionModel, StorageClass};

use super::compiler::{Compiler, ask, run};
use super::{NO_ENUMERANT, Status, need};
use crate::boundary::{Out, Text};

/// `spvc_entry_point`
#[repr(C)]
struct EntryPoint {
    execution_model: u32,
    name: *const c_char,
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_entry_points(
    compiler: Option<&mut Compiler>,
    start: Out<'_, *const EntryPoint>,
    count: Out<'_, usize>,
) -> Status {
    run(compiler, |compiler| {
        let entries = compiler.inner.module().entry_points().map(|entry| EntryPoint {
            execution_model: entry.execution_model.0,
            name: compiler.arena.keep_text(entry.name),
        });
        let entries = entries.collect();
        compiler.arena.give_all(entries, start, count)
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_set_entry_point(compiler: Option<&mut Compiler>, name: Text, model: u32) -> Status {
    run(compiler, |compiler| Ok(compiler.inner.set_entry_point(&need(name.string())?, ExecutionModel(model))?))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_rename_entry_point(
    compiler: Option<&mut Compiler>,
    old_name: Text,
    new_name: Text,
    model: u32,
) -> Status {
    run(compiler, |compiler| {
        Ok(compiler.inner.rename_entry_point(
            &need(old_name.string())?,
            ExecutionModel(model),
            &need(new_name.string())?,
        )?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_cleansed_entry_point_name(
    compiler: Option<&mut Compiler>,
    name: Text,
    model: u32,
) -> *const c_char {
    ask(compiler, |compiler| {
        let name = need(name.string())?;
        Ok(compiler.arena.keep_text(compiler.inner.final_entry_point_name(&name, ExecutionModel(model))?))
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_execution_model(compiler: Option<&mut Compiler>) -> u32 {
    compiler.and_then(|compiler| compiler.inner.execution_model()).map_or(NO_ENUMERANT, |model| model.0)
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_set_execution_mode_with_arguments(
    compiler: Option<&mut Compiler>,
    mode: u32,
    first: c_uint,
    second: c_uint,
    third: c_uint,
) {
    run(compiler, |compiler| Ok(compiler.inner.set_execution_mode(ExecutionMode(mode), [first, second, third])?));
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_set_execution_mode(compiler: Option<&mut Compiler>, mode: u32) {
    spvc_compiler_set_execution_mode_with_arguments(compiler, mode, 0, 0, 0);
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_unset_execution_mode(compiler: Option<&mut Compiler>, mode: u32) {
    run(compiler, |compiler| {
        compiler.inner.unset_execution_mode(ExecutionMode(mode));
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_execution_modes(
    compiler: Option<&mut Compiler>,
    start: Out<'_, *const u32>,
    count: Out<'_, usize>,
) -> Status {
    run(compiler, |compiler| {
        let modes = compiler.inner.execution_modes().into_iter().map(|mode| mode.0);
        compiler.arena.give_all(modes.collect(), start, count)
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_execution_mode_argument_by_index(
    compiler: Option<&mut Compiler>,
    mode: u32,
    index: c_uint,
) -> c_uint {
    ask(compiler, |compiler| Ok(compiler.inner.execution_mode_argument(ExecutionMode(mode), index)))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_execution_mode_argument(compiler: Option<&mut Compiler>, mode: u32) -> c_uint {
    spvc_compiler_get_execution_mode_argument_by_index(compiler, mode, 0)
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_update_active_builtins(compiler: Option<&mut Compiler>) {
    run(compiler, |compiler| {
        compiler.inner.usage();
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_has_active_builtin(compiler: Option<&mut Compiler>, built_in: u32, class: u32) -> bool {
    ask(compiler, |compiler| Ok(compiler.inner.has_active_built_in(BuiltIn(built_in), StorageClass(class))))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_declared_capabilities(
    compiler: Option<&mut Compiler>,
    start: Out<'_, *const u32>,
    count: Out<'_, usize>,
) -> Status {
    run(compiler, |compiler| {
        let capabilities = compiler.inner.capabilities().map(|capability| capability.0);
        compiler.arena.give_all(capabilities.collect(), start, count)
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_declared_extensions(
    compiler: Option<&mut Compiler>,
    start: Out<'_, *const *const c_char>,
    count: Out<'_, usize>,
) -> Status {
    run(compiler, |compiler| {
        let names = compiler.inner.extensions().map(|name| compiler.arena.keep_text(name)).collect();
        compiler.arena.give_all(names, start, count)
    })
}
