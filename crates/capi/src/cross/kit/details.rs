//! Questions about single ids, and sets of variables.

use std::ffi::{c_char, c_uint};
use std::ptr::NonNull;

use spirv_kit::cross::front::compat::{Subject, VariableSet};
use spirv_kit::ir::Id;

use super::{Room, number};
use crate::boundary::{Array, Out};
use crate::cross::compiler::{Compiler, ask, run};
use crate::cross::{Status, give, need};

/// `SPVC_KIT_NO_MEMBER`
const NO_MEMBER: c_uint = c_uint::MAX;

#[unsafe(no_mangle)]
extern "C" fn spvc_kit_compiler_get_decorations(
    compiler: Option<&mut Compiler>,
    id: u32,
    member: c_uint,
    room: Room,
    capacity: usize,
) -> usize {
    ask(compiler, |compiler| {
        let subject = if member == NO_MEMBER { Id(id).into() } else { Subject::member(Id(id), member) };
        // SAFETY: `capacity` is the array's own.
        unsafe { room.fill(capacity, compiler.inner.decorations(subject).map(|decoration| decoration.0)) }
    })
}

/// `spvc_kit_variable_info`
#[repr(C)]
struct VariableInfo {
    ty: u32,
    storage: u32,
}

#[unsafe(no_mangle)]
extern "C" fn spvc_kit_compiler_describe_variable(
    compiler: Option<&mut Compiler>,
    id: u32,
    out: Out<'_, VariableInfo>,
) -> Status {
    run(compiler, |compiler| {
        let (ty, storage) = compiler.inner.variable_declaration(Id(id))?;
        give(out, VariableInfo { ty: ty.0, storage: storage.0 })
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_kit_compiler_get_glsl_type_names(
    compiler: Option<&mut Compiler>,
    ids: Array<u32>,
    count: usize,
    out: Out<'_, *const *const c_char>,
) -> Status {
    run(compiler, |Compiler { inner, arena, .. }| {
        // SAFETY: `count` is the array's own.
        let names = inner.glsl_type_names(Id::slice(need(unsafe { ids.items(count) })?))?;
        let names = names.into_iter().map(|name| arena.keep_text(name)).collect();
        give(out, arena.keep_all(names))
    })
}

/// `spvc_kit_type_info`
#[repr(C)]
struct TypeInfo {
    op: u32,
    parent: u32,
    pointer_depth: c_uint,
    is_forward_pointer: bool,
    image_sampled: c_uint,
    operands: [c_uint; 4],
}

#[unsafe(no_mangle)]
extern "C" fn spvc_kit_compiler_describe_type(
    compiler: Option<&mut Compiler>,
    id: u32,
    out: Out<'_, TypeInfo>,
) -> Status {
    run(compiler, |compiler| {
        let details = compiler.inner.type_details(Id(id))?;
        let info = TypeInfo {
            op: details.op.0.into(),
            parent: number(details.parent),
            pointer_depth: details.pointer_depth,
            is_forward_pointer: details.is_forward_pointer,
            image_sampled: compiler.inner.flat_type(Id(id))?.image.map_or(0, |image| image.sampled),
            operands: details.operands,
        };
        give(out, info)
    })
}

/// `spvc_kit_constant_info`
#[repr(C)]
struct ConstantInfo {
    columns: c_uint,
    rows: c_uint,
    is_specialization: bool,
    is_replicated: bool,
    is_array_length: bool,
    column_ids: [u32; 4],
    component_ids: [[u32; 4]; 4],
}

#[unsafe(no_mangle)]
extern "C" fn spvc_kit_compiler_describe_constant(
    compiler: Option<&mut Compiler>,
    id: u32,
    out: Out<'_, ConstantInfo>,
) -> Status {
    run(compiler, |compiler| {
        let details = compiler.inner.constant_details(Id(id))?;
        let info = ConstantInfo {
            columns: details.columns,
            rows: details.rows,
            is_specialization: details.is_specialization,
            is_replicated: details.is_replicated,
            is_array_length: details.is_array_length,
            column_ids: details.specialized_columns.map(number),
            component_ids: details.specialized_components.map(|column| column.map(number)),
        };
        give(out, info)
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_kit_compiler_evaluate_constant(
    compiler: Option<&mut Compiler>,
    id: u32,
    out: Out<'_, c_uint>,
) -> Status {
    run(compiler, |compiler| give(out, compiler.inner.evaluate_constant(Id(id))?))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_kit_compiler_create_set(
    compiler: Option<&mut Compiler>,
    ids: Array<u32>,
    count: usize,
    out: Out<'_, NonNull<VariableSet>>,
) -> Status {
    run(compiler, |compiler| {
        // SAFETY: `count` is the array's own.
        let set = need(unsafe { ids.items(count) })?.iter().copied().map(Id).collect();
        give(out, compiler.arena.keep(set))
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_kit_set_get_variables(set: Option<&VariableSet>, room: Room, capacity: usize) -> usize {
    let ids = set.map_or(&[][..], VariableSet::ids);
    // SAFETY: `capacity` is the array's own.
    unsafe { room.fill(capacity, ids.iter().map(|id| id.0)) }.unwrap_or(0)
}
