//! The optimizer object, and running it.

use std::ffi::{CString, c_char, c_uint, c_void};

use spirv_kit::opt::{self, Pipeline, Watch};
use spirv_kit::{TargetEnv, binary, val};

use super::environment::target_env;
use super::messages::{Consumer, Failure, PlainConsumer, UserConsumer};
use super::validate::{check, read, rules_for};
use super::{Binary, Status, binary_of};
use crate::boundary::{Array, Out, guard, object, setters};

type Write = extern "C" fn(*mut c_void, *const u8, usize);

pub(super) struct Optimizer {
    env: Option<TargetEnv>,
    pub(super) consumer: Consumer,
    pub(super) pipeline: Pipeline,
    pub(super) names: Vec<CString>,
    /// Why a pass could not be added, where the caller had no way to be told.
    pub(super) refusal: Option<opt::Error>,
    validates_each: bool,
    listings: Option<(Write, *mut c_void)>,
    time_report: Option<(Write, *mut c_void)>,
}

#[derive(Default)]
struct Options {
    skips_validation: bool,
    rules: val::Options,
    passes: opt::Options,
}

object!(Options: spvOptimizerOptionsCreate, spvOptimizerOptionsDestroy);

setters! { Options:
    spvOptimizerOptionsSetRunValidator(on: bool) skips_validation = !on;
    spvOptimizerOptionsSetValidatorOptions(rules: Option<&val::Options>) rules = rules.cloned().unwrap_or_default();
    spvOptimizerOptionsSetMaxIdBound(bound: u32) passes.max_id_bound = bound;
    spvOptimizerOptionsSetPreserveBindings(on: bool) passes.preserve_bindings = on;
    spvOptimizerOptionsSetPreserveSpecConstants(on: bool) passes.preserve_spec_constants = on;
}

#[unsafe(no_mangle)]
extern "C" fn spvOptimizerCreate(env: c_uint) -> Box<Optimizer> {
    Box::new(Optimizer {
        env: target_env(env),
        consumer: Consumer::None,
        pipeline: Pipeline::new(),
        names: Vec::new(),
        refusal: None,
        validates_each: false,
        listings: None,
        time_report: None,
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvOptimizerDestroy(_: Option<Box<Optimizer>>) {}

setters! { Optimizer:
    spvOptimizerSetMessageConsumer(function: Option<PlainConsumer>) consumer = function.map_or(Consumer::None, Consumer::Plain);
    spvKitOptimizerSetMessageConsumer(function: Option<UserConsumer>, user: *mut c_void) consumer = Consumer::with_user(function, user);
    spvKitOptimizerSetTargetEnv(env: c_uint) env = target_env(env);
    spvKitOptimizerPreserveInterface() pipeline.options.preserve_interface = true;
    spvKitOptimizerSetValidateAfterAll(on: bool) validates_each = on;
    spvKitOptimizerSetPrintAll(write: Option<Write>, user: *mut c_void) listings = write.map(|write| (write, user));
    spvKitOptimizerSetTimeReport(write: Option<Write>, user: *mut c_void) time_report = write.map(|write| (write, user));
}

#[unsafe(no_mangle)]
extern "C" fn spvKitOptimizerPassName(optimizer: Option<&Optimizer>, index: usize) -> *const c_char {
    optimizer.and_then(|optimizer| optimizer.names.get(index)).map_or(std::ptr::null(), |name| name.as_ptr())
}

impl Optimizer {
    fn run(&self, module: spirv_kit::Module, options: &Options) -> Result<Vec<u32>, Failure> {
        let internal = |error: opt::Error| Failure::new(Status::INTERNAL, [error]);
        self.refusal.clone().map_or(Ok(()), |error| Err(internal(error)))?;
        let env =
            self.env.ok_or_else(|| Failure::saying(Status::VALUE, "the target environment is not a valid one"))?;
        let mut rules = rules_for(env, Some(&options.rules));
        rules.before_hlsl_legalization |= self.pipeline.names().any(|name| name == "legalize-hlsl");
        if !options.skips_validation {
            check(&module, &rules).map_err(|failure| Failure { status: Status::INTERNAL, ..failure })?;
        }
        let mut pipeline = self.pipeline.clone().with_options(options.passes.clone());
        pipeline.options.preserve_interface = self.pipeline.options.preserve_interface;
        let writer = |(write, user): (Write, *mut c_void)| move |text: &[u8]| write(user, text.as_ptr(), text.len());
        let (mut watch, listings, time_report) =
            (Watch::default(), self.listings.map(writer), self.time_report.map(writer));
        watch.validate = self.validates_each.then_some(&rules);
        watch.listings = listings.as_ref().map(|write| write as _);
        watch.time_report = time_report.as_ref().map(|write| write as _);
        Ok(binary::write(&pipeline.apply_watched(module, watch).map_err(internal)?))
    }
}

#[unsafe(no_mangle)]
extern "C" fn spvOptimizerRun(
    optimizer: Option<&Optimizer>,
    words: Array<u32>,
    count: usize,
    out: Out<'_, Box<Binary>>,
    options: Option<&Options>,
) -> Status {
    let (Some(optimizer), Some(out)) = (optimizer, out) else { return Status::POINTER };
    let run = || {
        // SAFETY: `count` is the module's own.
        let module =
            unsafe { read(&words, count) }.map_err(|failure| Failure { status: Status::INTERNAL, ..failure })?;
        out.write(binary_of(optimizer.run(module, options.unwrap_or(&Options::default()))?));
        Ok(())
    };
    optimizer.consumer.report(guard(Err(Failure::panic()), run))
}
