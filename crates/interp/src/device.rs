//! Compares a module's results with those of a device.

use std::collections::BTreeMap;

use spirv_kit_ir::Module;

use crate::inputs::Trial;
use crate::judge::{Judge, Judgement};
use crate::machine::{Conditions, Facts, Runner};
use crate::outcome::{BYTE, Written};
use crate::source::Source;
use crate::trace::Origin;
use crate::variation::Variation;
use crate::verdict::Change;
use crate::{Buffers, Comparison, Difference, Doubt, Error, Options, Outcome};

/// Checks `results`, the buffers after a device has run one workgroup on [`Options::buffers`], against [`run`].
///
/// The device may fuse operations, flush subnormals, ignore NaN and infinity, guard its buffers, and run invocations in any order.
///
/// [`run`]: crate::run
pub fn compare_with_device(module: &Module, options: &Options, subgroup_size: u32, results: &Buffers) -> Comparison {
    let Some(entry) = options.entry_points(module).next() else {
        return Comparison::CannotTell(Doubt::Stopped(Error::NoEntryPoint));
    };
    let facts = Facts::new(module, BTreeMap::new());
    let mut runner = Runner::new(&facts, entry, &options.buffers);
    let mut verdict = None;
    let subgroup_size = Some(subgroup_size).filter(|size| (1..=64).contains(size));
    for (normal_floats, robust_buffers) in [(false, false), (true, false), (false, true), (true, true)] {
        let variation = Variation { normal_floats, robust_buffers, subgroup_size, ..Variation::default() };
        match judge_device(&mut runner, options, results, variation) {
            Comparison::Same => return Comparison::Same,
            long @ Comparison::CannotTell(Doubt::Stopped(Error::StepLimit(_))) => return verdict.unwrap_or(long),
            // One kind of device that might give these results is enough to withhold the blame.
            found if !matches!(verdict, Some(Comparison::CannotTell(_))) => verdict = Some(found),
            _ => {}
        }
    }
    verdict.expect("the loop runs")
}

fn judge_device(runner: &mut Runner<'_>, options: &Options, results: &Buffers, kind: Variation) -> Comparison {
    let mut source = Source::new(&Trial::plain(options));
    let conditions = Conditions { step_limit: options.step_limit, variation: kind, ..Conditions::default() };
    let expected = match runner.run(&mut source, conditions) {
        Ok(expected) => expected,
        Err(stop) => return Comparison::CannotTell(Doubt::Stopped(stop)),
    };
    // A changed byte that the interpreter did not write counts as a write of the device, so that the judge looks at it.
    let mut found = Outcome::new(results.clone());
    for (&resource, bytes) in results {
        let initial = options.buffers.get(&resource).map_or(&[][..], |initial| initial);
        for (offset, (&byte, _)) in (0..).zip(bytes.iter().zip(initial)).filter(|(_, (new, old))| new != old) {
            if expected.write_over(resource.at(offset), 1).is_none() {
                found.write(
                    resource.at(offset),
                    Written { scalar: BYTE, cell: Some(byte.into()), origin: Origin::NONE },
                );
            }
        }
    }
    let variations = kind.in_other_orders().chain(kind.with_errors(true));
    let step_limit = expected.limit_of_rerun();
    let rerun =
        |source: &mut Source, variation| runner.run(source, Conditions { variation, step_limit, ..conditions }).ok();
    let mismatch = match (Judge { expected: &expected, found: &found, fast_math: true, minds_stray_reads: true }).judge(
        &mut source,
        variations,
        rerun,
    ) {
        Judgement::Same => return Comparison::Same,
        Judgement::CannotTell(doubt) => return Comparison::CannotTell(doubt),
        Judgement::Different(mismatch) => mismatch,
    };
    Comparison::CannotTell(if expected.contested.contains(&mismatch.place) {
        Doubt::Unstable(mismatch.place)
    } else if expected.is_modelled {
        Doubt::Modelled
    } else if expected.has_divergent_descriptor {
        Doubt::DivergentDescriptor
    } else {
        return Comparison::Different(Difference::new(runner.entry, Change::Value(mismatch), &source));
    })
}
