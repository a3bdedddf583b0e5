//! The functions of `spirv_cross/spirv_cross_c.h`, over `front::compat`.
//!
//! A context owns its modules and compilers, and a compiler owns all that is made from it. So compilers share nothing
//! but the context's [`Reporter`], and each may be on a thread of its own.

mod annotations;
mod arena;
mod compiler;
mod constants;
mod context;
mod entry_points;
mod hlsl;
mod kit;
mod msl;
mod msl_samplers;
mod resources;
mod types;

use std::ffi::c_uint;

use spirv_kit::cross::front::Error;

use self::context::Reporter;
use crate::boundary::{Out, guard};

/// `spvc_result`
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Success = 0,
    InvalidSpirv = -1,
    UnsupportedSpirv = -2,
    InvalidArgument = -4,
}

/// `spvc_bool`, as it comes from C: any value but zero is true. A `bool` goes back.
type Bool = u8;

/// The `Max` of each enum in `spirv.h`, which stands for none.
const NO_ENUMERANT: u32 = 0x7fff_ffff;

/// A status, and the message for the context.
struct Failure(Status, String);

type Outcome<T = ()> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Unreadable(_) => Status::InvalidSpirv,
            Error::Translation(_) | Error::Edit(_) => Status::UnsupportedSpirv,
            _ => Status::InvalidArgument,
        };
        Self(status, error.to_string())
    }
}

fn bad_argument(message: impl Into<String>) -> Failure {
    Failure(Status::InvalidArgument, message.into())
}

fn need<T>(pointer: Option<T>) -> Outcome<T> {
    pointer.ok_or_else(|| bad_argument("a pointer that the call needs is null"))
}

fn give<T>(out: Out<'_, T>, value: T) -> Outcome {
    need(out)?.write(value);
    Ok(())
}

/// What the value of a C enum stands for.
fn choice<T>(from_number: impl FnOnce(u32) -> Option<T>, value: c_uint, name: &str) -> Outcome<T> {
    from_number(value).ok_or_else(|| bad_argument(format!("no {name} has the value {value}")))
}

/// Runs the work of a C function, and makes a failure of a panic.
fn attempt<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    guard(None, || Some(work()))
        .unwrap_or_else(|| Err(Failure(Status::UnsupportedSpirv, "spirv-kit has met a fault of its own".to_owned())))
}

/// The status of some work, whose failure is reported.
fn status(reporter: &Reporter, outcome: Outcome) -> Status {
    outcome.map_or_else(|failure| reporter.report(failure), |()| Status::Success)
}
