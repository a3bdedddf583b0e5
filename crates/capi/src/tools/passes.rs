//! Adding passes to an optimizer.

use std::ffi::c_void;

use spirv_kit::grammar::BuiltIn;
use spirv_kit::opt::{self, ErrorKind, LiveInputs, Pass, Pipeline, SpecValue, SpecValues};

use super::Status;
use super::messages::Failure;
use super::optimize::Optimizer;
use crate::boundary::{Array, Text, c_string, guard};

type Outcome = Result<(), opt::Error>;

fn null() -> opt::Error {
    opt::Error::new(ErrorKind::Flag, "a pass was given a null pointer")
}

impl Optimizer {
    fn change(&mut self, change: impl FnOnce(&mut Pipeline) -> Outcome) -> Outcome {
        guard(Err(opt::Error::new(ErrorKind::Flag, "the pass could not be added")), || change(&mut self.pipeline))?;
        // The strings that callers hold stay where they are.
        let mut old = std::mem::take(&mut self.names);
        let mut keep = |name: &str| {
            old.iter().position(|known| known.to_bytes() == name.as_bytes()).map(|index| old.remove(index))
        };
        self.names = self.pipeline.names().map(|name| keep(name).unwrap_or_else(|| c_string(name))).collect();
        Ok(())
    }

    fn add_flag(&mut self, flag: &Text) -> bool {
        let outcome = self.change(|pipeline| pipeline.add_flag(&flag.string().ok_or_else(null)?));
        self.consumer.report(outcome.map_err(|error| Failure::new(Status::VALUE, [error]))) == Status::SUCCESS
    }
}

/// Makes a change whose failure each later run reports.
fn require(optimizer: Option<&mut Optimizer>, change: impl FnOnce(&mut Pipeline) -> Outcome) {
    if let Some(optimizer) = optimizer {
        let refusal = optimizer.change(change).err();
        optimizer.refusal = optimizer.refusal.take().or(refusal);
    }
}

#[unsafe(no_mangle)]
extern "C" fn spvOptimizerRegisterLegalizationPasses(optimizer: Option<&mut Optimizer>) {
    require_pass(optimizer, Ok(opt::passes::legalize_hlsl()));
}

#[unsafe(no_mangle)]
extern "C" fn spvOptimizerRegisterPerformancePasses(optimizer: Option<&mut Optimizer>) {
    require_pass(optimizer, Ok(opt::passes::performance()));
}

#[unsafe(no_mangle)]
extern "C" fn spvOptimizerRegisterSizePasses(optimizer: Option<&mut Optimizer>) {
    require_pass(optimizer, Ok(opt::passes::size()));
}

#[unsafe(no_mangle)]
extern "C" fn spvOptimizerRegisterPassFromFlag(optimizer: Option<&mut Optimizer>, flag: Text) -> bool {
    optimizer.is_some_and(|optimizer| optimizer.add_flag(&flag))
}

#[unsafe(no_mangle)]
extern "C" fn spvOptimizerRegisterPassesFromFlags(
    optimizer: Option<&mut Optimizer>,
    flags: Array<Text>,
    count: usize,
) -> bool {
    // SAFETY: `count` is the array's own.
    let flags = unsafe { flags.items(count) };
    optimizer.zip(flags).is_some_and(|(optimizer, flags)| flags.iter().all(|flag| optimizer.add_flag(flag)))
}

#[unsafe(no_mangle)]
extern "C" fn spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(
    optimizer: Option<&mut Optimizer>,
    flags: Array<Text>,
    count: usize,
) -> bool {
    let Some(optimizer) = optimizer else { return false };
    optimizer.pipeline.options.preserve_interface = true;
    spvOptimizerRegisterPassesFromFlags(Some(optimizer), flags, count)
}

#[unsafe(no_mangle)]
extern "C" fn spvKitOptimizerRequirePass(optimizer: Option<&mut Optimizer>, flag: Text) {
    require(optimizer, |pipeline| pipeline.add_flag(&flag.string().ok_or_else(null)?));
}

struct Nothing;

impl Pass for Nothing {
    fn name(&self) -> &str {
        "null"
    }

    fn run(&self, _: &mut opt::Context<'_>) -> Outcome {
        Ok(())
    }
}

fn require_pass<P: Pass + 'static>(optimizer: Option<&mut Optimizer>, pass: Result<P, opt::Error>) {
    require(optimizer, |pipeline| pass.map(|pass| pipeline.add(pass)));
}

#[unsafe(no_mangle)]
extern "C" fn spvKitOptimizerRegisterNullPass(optimizer: Option<&mut Optimizer>) {
    require_pass(optimizer, Ok(Nothing));
}

/// `spv_kit_spec_value_t`
#[repr(C)]
struct SpecDefault {
    spec_id: u32,
    text: Text,
    bits: u64,
}

#[unsafe(no_mangle)]
extern "C" fn spvKitOptimizerRegisterSpecDefaults(
    optimizer: Option<&mut Optimizer>,
    defaults: Array<SpecDefault>,
    count: usize,
) {
    let value = |default: &SpecDefault| {
        Ok((
            default.spec_id,
            default.text.string().map_or(Ok(SpecValue::Bits(default.bits)), |text| text.trim().parse())?,
        ))
    };
    // SAFETY: `count` is the array's own.
    let defaults = unsafe { defaults.items(count) }.ok_or_else(null);
    require_pass::<SpecValues>(optimizer, defaults.and_then(|defaults| defaults.iter().map(value).collect()));
}

/// `spv_kit_spec_words_t`
#[repr(C)]
struct SpecWords {
    spec_id: u32,
    words: Array<u32>,
    count: usize,
}

#[unsafe(no_mangle)]
extern "C" fn spvKitOptimizerRegisterSpecWords(
    optimizer: Option<&mut Optimizer>,
    defaults: Array<SpecWords>,
    count: usize,
) {
    let add = |values: SpecValues, default: &SpecWords| {
        // SAFETY: each default has the count of its own words.
        let words = unsafe { default.words.items(default.count) }.ok_or_else(null)?;
        Ok(values.with_words(default.spec_id, words))
    };
    // SAFETY: `count` is the array's own.
    let defaults = unsafe { defaults.items(count) }.ok_or_else(null);
    require_pass(optimizer, defaults.and_then(|defaults| defaults.iter().try_fold(SpecValues::default(), add)));
}

/// `spv_kit_set_t`
#[repr(C)]
#[derive(Clone, Copy)]
struct CallerSet {
    user: *mut c_void,
    insert: Option<extern "C" fn(*mut c_void, u32)>,
    read: Option<extern "C" fn(*mut c_void, *mut u32, usize) -> usize>,
}

impl CallerSet {
    fn members(self) -> Result<Vec<u32>, opt::Error> {
        let read = self.read.ok_or_else(null)?;
        let mut members = vec![0; read(self.user, std::ptr::null_mut(), 0)];
        read(self.user, members.as_mut_ptr(), members.len());
        Ok(members)
    }

    fn extend(self, members: impl Iterator<Item = u32>) -> Outcome {
        self.insert.map(|insert| members.for_each(|member| insert(self.user, member))).ok_or_else(null)
    }
}

/// Fills the caller's sets, or removes the stores that they lack.
struct Liveness {
    fills: bool,
    locations: CallerSet,
    built_ins: CallerSet,
}

// SAFETY: a pipeline runs its passes on the thread that called it, so the sets are used only where the caller chooses.
unsafe impl Send for Liveness {}
// SAFETY: as above.
unsafe impl Sync for Liveness {}

impl Pass for Liveness {
    fn name(&self) -> &str {
        if self.fills { "analyze-live-input" } else { "eliminate-dead-output-stores" }
    }

    fn run(&self, cx: &mut opt::Context<'_>) -> Outcome {
        if !self.fills {
            let mut live = LiveInputs::default();
            live.locations.extend(self.locations.members()?);
            live.built_ins.extend(self.built_ins.members()?.into_iter().map(BuiltIn));
            return live.run(cx);
        }
        let live = LiveInputs::of(cx)?;
        self.locations.extend(live.locations.iter().copied())?;
        self.built_ins.extend(live.built_ins.iter().map(|built_in| built_in.0))
    }
}

#[unsafe(no_mangle)]
extern "C" fn spvKitOptimizerRegisterAnalyzeLiveInput(
    optimizer: Option<&mut Optimizer>,
    locations: CallerSet,
    built_ins: CallerSet,
) {
    require_pass(optimizer, Ok(Liveness { fills: true, locations, built_ins }));
}

#[unsafe(no_mangle)]
extern "C" fn spvKitOptimizerRegisterEliminateDeadOutputStores(
    optimizer: Option<&mut Optimizer>,
    locations: CallerSet,
    built_ins: CallerSet,
) {
    require_pass(optimizer, Ok(Liveness { fills: false, locations, built_ins }));
}
