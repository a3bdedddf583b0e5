//! A module as a whole: copies of it, its sources and its entry points.

use std::ffi::{c_char, c_uint};
use std::ptr::NonNull;

use spirv_kit::cross::front::compat;
use spirv_kit::ir::{Section, view};

use super::number;
use crate::boundary::Out;
use crate::cross::compiler::{Compiler, run};
use crate::cross::context::{Context, backend, lock};
use crate::cross::{Failure, NO_ENUMERANT, Status, attempt, give, need, status};

/// The sources may be this many times as large as the module, which can name one long string any number of times.
const MAX_GROWTH_OF_SOURCES: usize = 16;

// Several threads may copy one compiler at once.
const _: () = {
    const fn is_sync<T: Sync>() {}
    is_sync::<compat::Compiler>();
};

#[unsafe(no_mangle)]
extern "C" fn spvc_kit_context_copy_compiler(
    context: Option<&Context>,
    which: c_uint,
    original: Option<&Compiler>,
    out: Out<'_, NonNull<Compiler>>,
) -> Status {
    let Some(context) = context else { return Status::InvalidArgument };
    let outcome = attempt(|| {
        let copy = Compiler::new(need(original)?.inner.with_backend(backend(which)?), context.reporter());
        give(out, copy.keep_in(&mut lock(&context.objects)))
    });
    status(&context.reporter(), outcome)
}

/// `spvc_kit_module_info`
#[repr(C)]
struct ModuleInfo {
    addressing_model: u32,
    memory_model: u32,
    glsl_version: c_uint,
    is_es: bool,
}

#[unsafe(no_mangle)]
extern "C" fn spvc_kit_compiler_describe_module(compiler: Option<&mut Compiler>, out: Out<'_, ModuleInfo>) -> Status {
    run(compiler, |compiler| {
        let models = compiler.inner.module().views::<view::MemoryModel<'_>>(Section::MemoryModel).next();
        let addressing_model = models.map_or(NO_ENUMERANT, |models| models.addressing_model.0);
        let memory_model = models.map_or(NO_ENUMERANT, |models| models.memory_model.0);
        let (glsl_version, is_es) = compiler.inner.source_glsl_version();
        give(out, ModuleInfo { addressing_model, memory_model, glsl_version, is_es })
    })
}

/// `spvc_kit_line_marker`
#[repr(C)]
struct LineMarker {
    line: c_uint,
    column: c_uint,
    offset: c_uint,
    function: u32,
    block: u32,
    is_debug_line: bool,
}

impl From<&compat::LineMarker> for LineMarker {
    fn from(
        &compat::LineMarker { line, column, offset, function, block, is_debug_line, .. }: &compat::LineMarker,
    ) -> Self {
        Self { line, column, offset: offset as c_uint, function: number(function), block: number(block), is_debug_line }
    }
}

/// `spvc_kit_source`
#[repr(C)]
struct Source {
    language: u32,
    version: c_uint,
    file: u32,
    definition: u32,
    text: *const c_char,
    markers: *const LineMarker,
    marker_count: usize,
}

#[unsafe(no_mangle)]
extern "C" fn spvc_kit_compiler_get_sources(
    compiler: Option<&mut Compiler>,
    start: Out<'_, *const Source>,
    count: Out<'_, usize>,
) -> Status {
    run(compiler, |Compiler { inner, arena, .. }| {
        let sources = inner.sources();
        let limit = MAX_GROWTH_OF_SOURCES * size_of_val(&*inner.module().body());
        if sources.iter().flat_map(|source| &source.text).map(|piece| piece.len()).sum::<usize>() > limit {
            return Err(Failure(Status::UnsupportedSpirv, format!("the module's sources have over {limit} bytes")));
        }
        let sources = sources.iter().map(|source| Source {
            language: source.language.0,
            version: source.version,
            file: number(source.file),
            definition: number(source.definition),
            text: arena.keep_text(source.text.concat()),
            markers: arena.keep_all(source.markers.iter().map(LineMarker::from).collect()),
            marker_count: source.markers.len(),
        });
        let sources = sources.collect();
        arena.give_all(sources, start, count)
    })
}

/// `spvc_kit_execution_mode`
#[repr(C)]
struct ExecutionMode {
    mode: u32,
    operands: [c_uint; 3],
}

/// `spvc_kit_entry_point_info`
#[repr(C)]
struct EntryPointInfo {
    name: *const c_char,
    model: u32,
    function: u32,
    is_current: bool,
    workgroup_size: u32,
    variables: *const u32,
    variable_count: usize,
    modes: *const ExecutionMode,
    mode_count: usize,
}

#[unsafe(no_mangle)]
extern "C" fn spvc_kit_compiler_describe_entry_points(
    compiler: Option<&mut Compiler>,
    start: Out<'_, *const EntryPointInfo>,
    count: Out<'_, usize>,
) -> Status {
    run(compiler, |Compiler { inner, arena, .. }| {
        let workgroup_size = number(inner.workgroup_size_built_in());
        let entries = inner.entry_point_details().into_iter().map(|entry| {
            let view::EntryPoint { name, execution_model, entry_point, interface, .. } = entry.declaration;
            let modes = entry.modes.iter().map(|&(mode, parameters)| ExecutionMode {
                mode: mode.0,
                operands: std::array::from_fn(|index| parameters.get(index).copied().unwrap_or(0)),
            });
            EntryPointInfo {
                name: arena.keep_text(name),
                model: execution_model.0,
                function: entry_point.0,
                is_current: entry.is_current,
                workgroup_size,
                variables: arena.keep_all(interface.iter().map(|variable| variable.0).collect()),
                variable_count: interface.len(),
                modes: arena.keep_all(modes.collect()),
                mode_count: entry.modes.len(),
            }
        });
        let entries = entries.collect();
        arena.give_all(entries, start, count)
    })
}
