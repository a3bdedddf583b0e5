//! Contexts: ownership, errors and parsing.

use std::ffi::{CStr, CString, c_char, c_uint, c_void};
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard, PoisonError};

use spirv_kit::cross::front::compat::{self, Backend, ParsedModule};

use super::arena::Arena;
use super::compiler::Compiler;
use super::{Failure, Status, attempt, bad_argument, give, need, status};
use crate::boundary::{Array, Out, c_string};

/// The version of SPIRV-Cross's interface.
const VERSION: [c_uint; 3] = [0, 68, 0];

const REVISION: &CStr =
    match CStr::from_bytes_with_nul(concat!("spirv-kit ", env!("CARGO_PKG_VERSION"), "\0").as_bytes()) {
        Ok(text) => text,
        Err(_) => panic!("the version has a zero byte"),
    };

type Callback = extern "C" fn(user: *mut c_void, message: *const c_char);

#[derive(Default)]
struct Listener {
    callback: Option<(Callback, *mut c_void)>,
    last_message: CString,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `spvc_context_s`. The objects come first, so that they are dropped while the listener lives.
#[derive(Default)]
pub(super) struct Context {
    pub(super) objects: Mutex<Arena>,
    listener: Mutex<Listener>,
}

/// How an object reaches the context that owns it.
#[derive(Clone, Copy)]
pub(super) struct Reporter(NonNull<Context>);

impl Reporter {
    #[cold]
    pub(super) fn report(&self, Failure(status, message): Failure) -> Status {
        // SAFETY: only a context's own calls and objects have its reporter, and none outlives it.
        let context = unsafe { self.0.as_ref() };
        let message = c_string(message);
        let callback = {
            let mut listener = lock(&context.listener);
            listener.last_message.clone_from(&message);
            listener.callback
        };
        // The callback may ask for the last message, so nothing is locked.
        if let Some((callback, user)) = callback {
            callback(user, message.as_ptr());
        }
        status
    }
}

impl Context {
    pub(super) fn reporter(&self) -> Reporter {
        Reporter(self.into())
    }
}

#[unsafe(no_mangle)]
extern "C" fn spvc_get_version(major: Out<'_, c_uint>, minor: Out<'_, c_uint>, patch: Out<'_, c_uint>) {
    for (out, number) in [major, minor, patch].into_iter().zip(VERSION) {
        _ = give(out, number);
    }
}

#[unsafe(no_mangle)]
extern "C" fn spvc_get_commit_revision_and_timestamp() -> *const c_char {
    REVISION.as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn spvc_context_create(out: Out<'_, Box<Context>>) -> Status {
    give(out, Box::default()).map_or(Status::InvalidArgument, |()| Status::Success)
}

#[unsafe(no_mangle)]
extern "C" fn spvc_context_destroy(_: Option<Box<Context>>) {}

#[unsafe(no_mangle)]
extern "C" fn spvc_context_release_allocations(context: Option<&Context>) {
    if let Some(context) = context {
        *lock(&context.objects) = Arena::default();
    }
}

#[unsafe(no_mangle)]
extern "C" fn spvc_context_get_last_error_string(context: Option<&Context>) -> *const c_char {
    context.map_or(c"".as_ptr(), |context| lock(&context.listener).last_message.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn spvc_context_set_error_callback(
    context: Option<&Context>,
    callback: Option<Callback>,
    user: *mut c_void,
) {
    if let Some(context) = context {
        lock(&context.listener).callback = callback.map(|callback| (callback, user));
    }
}

#[unsafe(no_mangle)]
extern "C" fn spvc_context_parse_spirv(
    context: Option<&Context>,
    words: Array<u32>,
    count: usize,
    out: Out<'_, NonNull<ParsedModule>>,
) -> Status {
    let Some(context) = context else { return Status::InvalidArgument };
    let outcome = attempt(|| {
        // SAFETY: `count` is the module's own.
        let parsed = ParsedModule::from_words(need(unsafe { words.items(count) })?)?;
        give(out, lock(&context.objects).keep(parsed))
    });
    status(&context.reporter(), outcome)
}

pub(super) fn backend(value: c_uint) -> Result<Backend, Failure> {
    Ok(match value {
        // Nothing writes C++, but a client that asks for it can still reflect.
        0 | 4 => Backend::None,
        1 => Backend::Glsl,
        2 => Backend::Hlsl,
        3 => Backend::Msl,
        5 => Backend::Json,
        // Far from the values that SPIRV-Cross may add.
        1000 => Backend::Wgsl,
        _ => return Err(bad_argument(format!("no backend has the value {value}"))),
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvc_context_create_compiler(
    context: Option<&Context>,
    which: c_uint,
    parsed: Option<&ParsedModule>,
    capture_mode: c_uint,
    out: Out<'_, NonNull<Compiler>>,
) -> Status {
    let Some(context) = context else { return Status::InvalidArgument };
    let outcome = attempt(|| {
        if capture_mode > 1 {
            return Err(bad_argument(format!("no capture mode has the value {capture_mode}")));
        }
        let compiler = Compiler::new(compat::Compiler::new(need(parsed)?, backend(which)?), context.reporter());
        give(out, compiler.keep_in(&mut lock(&context.objects)))
    });
    status(&context.reporter(), outcome)
}
