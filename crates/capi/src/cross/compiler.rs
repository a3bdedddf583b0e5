//! Compilers: their options, and compiling.

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_uint};
use std::ptr::NonNull;

use spirv_kit::cross::MaskedLocation;
use spirv_kit::cross::front::compat::{self, OptionValues};
use spirv_kit::grammar::BuiltIn;
use spirv_kit::ir::{Id, IdMap};

use super::arena::Arena;
use super::constants::Constant;
use super::context::Reporter;
use super::types::TypeHandle;
use super::{Bool, Failure, Outcome, Status, attempt, give, need, status};
use crate::boundary::{Out, Text};

/// `spvc_compiler_s`
pub(super) struct Compiler {
    pub(super) inner: compat::Compiler,
    pub(super) arena: Arena,
    pub(super) reporter: Reporter,
    /// The pointer that C has, for the handles that write back.
    pub(super) this: NonNull<Compiler>,
    pub(super) types: IdMap<Option<NonNull<TypeHandle>>>,
    pub(super) constants: IdMap<Option<NonNull<Constant>>>,
}

impl Compiler {
    pub(super) fn new(inner: compat::Compiler, reporter: Reporter) -> Self {
        let this = NonNull::dangling();
        Self { inner, arena: Arena::default(), reporter, this, types: IdMap::default(), constants: IdMap::default() }
    }

    pub(super) fn keep_in(self, arena: &mut Arena) -> NonNull<Self> {
        let this = arena.keep(self);
        // SAFETY: it has just been made, and nothing else has it.
        unsafe { (*this.as_ptr()).this = this };
        this
    }
}

/// A name for C. One that is borrowed from a compiler lives as long as that does.
pub(super) fn lasting(arena: &mut Arena, name: Cow<'_, CStr>) -> *const c_char {
    match name {
        Cow::Borrowed(name) => name.as_ptr(),
        Cow::Owned(name) => arena.keep_text(name),
    }
}

/// Runs the work of a C function that gives a status.
pub(super) fn run(compiler: Option<&mut Compiler>, work: impl FnOnce(&mut Compiler) -> Outcome) -> Status {
    let Some(compiler) = compiler else { return Status::InvalidArgument };
    let outcome = attempt(|| work(compiler));
    status(&compiler.reporter, outcome)
}

/// Runs the work of a C function that gives a value, which is zero, false or null if it fails.
pub(super) fn ask<T: Default>(compiler: Option<&mut Compiler>, work: impl FnOnce(&mut Compiler) -> Outcome<T>) -> T {
    let mut answer = T::default();
    run(compiler, |compiler| work(compiler).map(|value| answer = value));
    answer
}

/// [`ask`] for a string, which is empty if it fails.
pub(super) fn ask_text(
    compiler: Option<&mut Compiler>,
    work: impl FnOnce(&mut Compiler) -> Outcome<*const c_char>,
) -> *const c_char {
    ask(compiler, |compiler| work(compiler).map(Some)).unwrap_or(c"".as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_current_id_bound(compiler: Option<&mut Compiler>) -> c_uint {
    ask(compiler, |compiler| Ok(compiler.inner.module().header().bound))
}

/// `spvc_compiler_options_s`
struct Options {
    values: OptionValues,
    reporter: Reporter,
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_create_compiler_options(
    compiler: Option<&mut Compiler>,
    out: Out<'_, NonNull<Options>>,
) -> Status {
    run(compiler, |compiler| {
        let options = Options { values: compiler.inner.options().clone(), reporter: compiler.reporter };
        give(out, compiler.arena.keep(options))
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_options_set_uint(options: Option<&mut Options>, option: c_uint, value: c_uint) -> Status {
    let Some(options) = options else { return Status::InvalidArgument };
    let outcome = attempt(|| Ok(options.values.set(option, value)?));
    status(&options.reporter, outcome)
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_options_set_bool(options: Option<&mut Options>, option: c_uint, value: Bool) -> Status {
    spvc_compiler_options_set_uint(options, option, (value != 0).into())
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_install_compiler_options(
    compiler: Option<&mut Compiler>,
    options: Option<&Options>,
) -> Status {
    run(compiler, |compiler| Ok(compiler.inner.install_options(&need(options)?.values)?))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_compile(compiler: Option<&mut Compiler>, out: Out<'_, *const c_char>) -> Status {
    run(compiler, |compiler| {
        let out = need(out)?;
        let text = compiler.inner.compile().map_err(|error| Failure(Status::UnsupportedSpirv, error.to_string()))?;
        out.write(compiler.arena.keep_all([text.as_bytes(), &[0]].concat()).cast());
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_add_header_line(compiler: Option<&mut Compiler>, line: Text) -> Status {
    run(compiler, |compiler| {
        compiler.inner.target_mut()?.common_mut().header_lines.push(need(line.string())?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_require_extension(compiler: Option<&mut Compiler>, name: Text) -> Status {
    run(compiler, |compiler| Ok(compiler.inner.require_extension(&need(name.string())?)?))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_num_required_extensions(compiler: Option<&mut Compiler>) -> usize {
    ask(compiler, |compiler| Ok(compiler.inner.required_extensions().len()))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_required_extension(compiler: Option<&mut Compiler>, index: usize) -> *const c_char {
    ask(compiler, |compiler| {
        let name = compiler.inner.required_extensions().get(index);
        Ok(name.map_or(std::ptr::null(), |name| compiler.arena.keep_text(name.as_str())))
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_flatten_buffer_block(compiler: Option<&mut Compiler>, variable: u32) -> Status {
    run(compiler, |compiler| Ok(compiler.inner.flatten_block(Id(variable))?))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_mask_stage_output_by_location(
    compiler: Option<&mut Compiler>,
    location: c_uint,
    component: c_uint,
) -> Status {
    run(compiler, |compiler| {
        compiler.inner.target_mut()?.common_mut().masked_output_locations.push(MaskedLocation { location, component });
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_mask_stage_output_by_builtin(compiler: Option<&mut Compiler>, built_in: u32) -> Status {
    run(compiler, |compiler| {
        compiler.inner.target_mut()?.common_mut().masked_output_built_ins.push(BuiltIn(built_in));
        Ok(())
    })
}
