//! Handles of constants, and specialization constants.

use std::ffi::{c_int, c_longlong, c_schar, c_short, c_uchar, c_uint, c_ulonglong, c_ushort};
use std::ptr::NonNull;

use spirv_kit::cross::front::compat;
use spirv_kit::ir::Id;

use super::compiler::{Compiler, ask, run};
use super::{Outcome, Status, give};
use crate::boundary::Out;

/// `spvc_constant_s`. Its value is always read from the module, so that it shows every edit.
pub(super) struct Constant {
    compiler: NonNull<Compiler>,
    id: Id,
}

/// [`ask`] for work on a constant.
fn with_constant<T: Default>(constant: Option<&Constant>, work: impl FnOnce(&mut Compiler, Id) -> Outcome<T>) -> T {
    let Some(&Constant { mut compiler, id }) = constant else { return T::default() };
    // SAFETY: the compiler owns this handle, and the header lets one thread at a time use either.
    ask(Some(unsafe { compiler.as_mut() }), |compiler| work(compiler, id))
}

/// `spvc_specialization_constant`
#[repr(C)]
#[derive(Default)]
struct SpecializationConstant {
    id: u32,
    spec_id: c_uint,
}

impl From<compat::SpecializationConstant> for SpecializationConstant {
    fn from(constant: compat::SpecializationConstant) -> Self {
        Self { id: constant.id.0, spec_id: constant.spec_id }
    }
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_specialization_constants(
    compiler: Option<&mut Compiler>,
    start: Out<'_, *const SpecializationConstant>,
    count: Out<'_, usize>,
) -> Status {
    run(compiler, |compiler| {
        compiler.arena.give_all(compiler.inner.specialization_constants().map(Into::into).collect(), start, count)
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_work_group_size_specialization_constants(
    compiler: Option<&mut Compiler>,
    x: Out<'_, SpecializationConstant>,
    y: Out<'_, SpecializationConstant>,
    z: Out<'_, SpecializationConstant>,
) -> u32 {
    ask(compiler, |compiler| {
        for (out, side) in [x, y, z].into_iter().zip(compiler.inner.workgroup_size_constants()) {
            give(out, side.map(Into::into).unwrap_or_default())?;
        }
        Ok(compiler.inner.workgroup_size_built_in().unwrap_or(Id::NONE).0)
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_constant_handle(compiler: Option<&mut Compiler>, id: u32) -> Option<NonNull<Constant>> {
    ask(compiler, |compiler| {
        let id = Id(id);
        if compiler.constants[id].is_none() {
            compiler.inner.constant(id)?;
            compiler.constants[id] = Some(compiler.arena.keep(Constant { compiler: compiler.this, id }));
        }
        Ok(compiler.constants[id])
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_constant_get_type(constant: Option<&Constant>) -> u32 {
    with_constant(constant, |compiler, id| Ok(compiler.inner.module().type_of(id).0))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_constant_get_subconstants(
    constant: Option<&Constant>,
    start: Out<'_, *const u32>,
    count: Out<'_, usize>,
) {
    with_constant(constant, |compiler, id| {
        let constituents = compiler.inner.constant(id)?.constituents.into_iter().map(|id| id.0);
        compiler.arena.give_all(constituents.collect(), start, count)
    });
}

/// Declares the function that reads a component's bits as each type, and the one that writes them.
macro_rules! components {
    ($($get:ident($bits:ident) -> $result:ty = $read:expr, $set:ident($value:ident: $argument:ty) = $write:expr;)+) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $get(constant: Option<&Constant>, column: c_uint, row: c_uint) -> $result {
            let $bits = with_constant(constant, |compiler, id| Ok(compiler.inner.constant_component(id, column, row)?));
            $read
        }

        #[unsafe(no_mangle)]
        extern "C" fn $set(constant: Option<&Constant>, column: c_uint, row: c_uint, $value: $argument) {
            with_constant(constant, |compiler, id| Ok(compiler.inner.set_constant_component(id, column, row, $write)?));
        }
    )+};
}

components! {
    spvc_constant_get_scalar_fp16(bits) -> f32 = half::f16::from_bits(bits as u16).to_f32(),
    spvc_constant_set_scalar_fp16(value: c_ushort) = value.into();
    spvc_constant_get_scalar_fp32(bits) -> f32 = f32::from_bits(bits as u32),
    spvc_constant_set_scalar_fp32(value: f32) = value.to_bits().into();
    spvc_constant_get_scalar_fp64(bits) -> f64 = f64::from_bits(bits),
    spvc_constant_set_scalar_fp64(value: f64) = value.to_bits();
    spvc_constant_get_scalar_u8(bits) -> c_uint = (bits as u8).into(),
    spvc_constant_set_scalar_u8(value: c_uchar) = value.into();
    spvc_constant_get_scalar_u16(bits) -> c_uint = (bits as u16).into(),
    spvc_constant_set_scalar_u16(value: c_ushort) = value.into();
    spvc_constant_get_scalar_u32(bits) -> c_uint = bits as u32,
    spvc_constant_set_scalar_u32(value: c_uint) = value.into();
    spvc_constant_get_scalar_u64(bits) -> c_ulonglong = bits,
    spvc_constant_set_scalar_u64(value: c_ulonglong) = value;
    spvc_constant_get_scalar_i8(bits) -> c_int = (bits as i8).into(),
    spvc_constant_set_scalar_i8(value: c_schar) = value as u64;
    spvc_constant_get_scalar_i16(bits) -> c_int = (bits as i16).into(),
    spvc_constant_set_scalar_i16(value: c_short) = value as u64;
    spvc_constant_get_scalar_i32(bits) -> c_int = bits as i32,
    spvc_constant_set_scalar_i32(value: c_int) = value as u64;
    spvc_constant_get_scalar_i64(bits) -> c_longlong = bits as i64,
    spvc_constant_set_scalar_i64(value: c_longlong) = value as u64;
}
