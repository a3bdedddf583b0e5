//! `spv_context`: an environment, and where messages go.

use std::ffi::{c_uint, c_void};

use spirv_kit::TargetEnv;

use super::Status;
use super::environment::target_env;
use super::messages::{CDiagnostic, Consumer, Failure, UserConsumer};
use crate::boundary::{Out, guard, setters};

pub(super) struct Context {
    pub(super) env: TargetEnv,
    pub(super) consumer: Consumer,
}

pub(super) type DiagnosticOut<'a> = Out<'a, Option<Box<CDiagnostic>>>;

/// Runs the work of a C function. Its failure goes to the diagnostic if the caller wants one, else to the consumer.
pub(super) fn call(
    context: Option<&Context>,
    diagnostic: DiagnosticOut<'_>,
    work: impl FnOnce(&Context) -> Result<(), Failure>,
) -> Status {
    let outcome = match context {
        Some(context) => guard(None, || Some(work(context))).unwrap_or_else(|| Err(Failure::panic())),
        None => Err(Failure::saying(Status::TABLE, "the context is null")),
    };
    let Some(diagnostic) = diagnostic else {
        return context.map(|context| context.consumer).unwrap_or_default().report(outcome);
    };
    diagnostic.write(outcome.as_ref().err().and_then(Failure::to_diagnostic));
    outcome.map_or_else(|failure| failure.status, |()| Status::SUCCESS)
}

#[unsafe(no_mangle)]
extern "C" fn spvContextCreate(env: c_uint) -> Option<Box<Context>> {
    Some(Box::new(Context { env: target_env(env)?, consumer: Consumer::None }))
}

#[unsafe(no_mangle)]
extern "C" fn spvContextDestroy(_: Option<Box<Context>>) {}

setters! { Context:
    spvKitContextSetMessageConsumer(function: Option<UserConsumer>, user: *mut c_void) consumer = Consumer::with_user(function, user);
}
