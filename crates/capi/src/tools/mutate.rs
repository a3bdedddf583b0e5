//! Reducing and fuzzing.

use std::ffi::c_void;

use spirv_kit::ir::Id;
use spirv_kit::mutate::{self, Error, FuzzOptions, Record, ReduceOptions, Variant};
use spirv_kit::{Module, binary, val};

use super::context::{Context, DiagnosticOut, call};
use super::messages::Failure;
use super::validate::{check, read, rules_for};
use super::{Binary, OwnedText, Status, binary_of, text_of};
use crate::boundary::{Array, Out, Text, object, setters};

object!(ReduceOptions: spvReducerOptionsCreate, spvReducerOptionsDestroy);
object!(FuzzOptions: spvFuzzerOptionsCreate, spvFuzzerOptionsDestroy);

setters! { ReduceOptions:
    spvReducerOptionsSetStepLimit(limit: u32) step_limit = limit;
    spvReducerOptionsSetFailOnValidationError(on: bool) fail_on_validation_error = on;
    spvReducerOptionsSetTargetFunction(id: u32) target_function = Id(id).present();
    spvKitReducerOptionsSetValidatorOptions(rules: Option<&val::Options>) validator = rules.cloned().unwrap_or_default();
}

setters! { FuzzOptions:
    spvFuzzerOptionsEnableReplayValidation() replay_validation = true;
    spvFuzzerOptionsSetRandomSeed(seed: u32) seed = seed.into();
    spvFuzzerOptionsSetReplayRange(range: i32) replay_range = range;
    spvFuzzerOptionsSetShrinkerStepLimit(limit: u32) shrinker_step_limit = limit;
    spvFuzzerOptionsEnableFuzzerPassValidation() pass_validation = true;
    spvFuzzerOptionsEnableAllPasses() all_passes = true;
    spvKitFuzzerOptionsSetValidatorOptions(rules: Option<&val::Options>) validator = rules.cloned().unwrap_or_default();
}

/// `spv_kit_test_t`
#[repr(C)]
struct Test {
    function: Option<extern "C" fn(*mut c_void, *const u32, usize) -> bool>,
    user: *mut c_void,
}

// SAFETY: C cannot ask for more than one job, so a test runs only on the thread that called.
unsafe impl Sync for Test {}

impl Test {
    fn closure(&self) -> Result<impl Fn(&Module) -> bool + Sync, Failure> {
        let function = self.function.ok_or_else(|| Failure::null("the test"))?;
        Ok(move |module: &Module| {
            let (test, words) = (self, binary::write(module));
            function(test.user, words.as_ptr(), words.len())
        })
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::NotInteresting => Status::FAILED_MATCH,
            Error::NoSuchFunction(_) => Status::ID,
            Error::BadRecord(_) | Error::NewerRecord { .. } => Status::VALUE,
            _ => Status::INTERNAL,
        };
        Self::new(status, [error])
    }
}

#[unsafe(no_mangle)]
extern "C" fn spvKitReduce(
    context: Option<&Context>,
    words: Array<u32>,
    count: usize,
    options: Option<&ReduceOptions>,
    test: Test,
    out: Out<'_, Box<Binary>>,
    diagnostic: DiagnosticOut<'_>,
) -> Status {
    call(context, diagnostic, |context| {
        let (out, mut options) =
            (out.ok_or_else(|| Failure::null("the reduced module"))?, options.cloned().unwrap_or_default());
        options.validator = rules_for(context.env, Some(&options.validator));
        // SAFETY: `count` is the module's own.
        let module = unsafe { read(&words, count) }?;
        check(&module, &options.validator)?;
        out.write(binary_of(binary::write(&mutate::reduce(&module, &options, test.closure()?)?.module)));
        Ok(())
    })
}

/// Declares a function that makes a variant. They differ in what they take after the options.
macro_rules! variant_function {
    ($name:ident($($argument:ident: $kind:ty),*) = $make:expr) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name(
            context: Option<&Context>,
            words: Array<u32>,
            count: usize,
            options: Option<&FuzzOptions>,
            $($argument: $kind,)*
            out: Out<'_, Box<Binary>>,
            record_out: Out<'_, Box<OwnedText>>,
            diagnostic: DiagnosticOut<'_>,
        ) -> Status {
            call(context, diagnostic, |context| {
                let (out, mut options) = (out.ok_or_else(|| Failure::null("the variant"))?, options.cloned().unwrap_or_default());
                options.validator = rules_for(context.env, Some(&options.validator));
                // SAFETY: `count` is the module's own.
                let module = unsafe { read(&words, count) }?;
                check(&module, &options.validator)?;
                let make: &dyn Fn(&Module, &FuzzOptions) -> Result<Variant, Failure> = &$make;
                let variant = make(&module, &options)?;
                record_out.map(|out| out.write(text_of(variant.record.to_json().into())));
                out.write(binary_of(binary::write(&variant.module)));
                Ok(())
            })
        }
    };
}

fn record(json: &Text) -> Result<Record, Failure> {
    Ok(Record::from_json(json.bytes().ok_or_else(|| Failure::null("the record"))?)?)
}

variant_function!(spvKitFuzz() = |module, options| Ok(mutate::fuzz(module, options)?));
variant_function!(spvKitReplay(json: Text) = |module, options| Ok(mutate::replay(module, &record(&json)?, options)?));
variant_function!(spvKitShrink(json: Text, test: Test) = |module, options| Ok(mutate::shrink(module, &record(&json)?, options, test.closure()?)?.variant));
