//! The libraries side by side, on one thread.

use std::collections::BTreeMap;

use anyhow::Result;
use spirv_kit_bench::corpus::instructions;
use spirv_kit_bench::reference::Reference;

use crate::chart::SpeedUp;
use crate::jobs::{JOBS, Sample};
use crate::{Selection, allows, heap, side_by_side};

/// One side's cost. Time and allocations are for one instruction.
struct Cost {
    nanoseconds: f64,
    allocations: f64,
    peak_megabytes: f64,
    failures: usize,
}

impl Cost {
    const UNMEASURED: Self =
        Self { nanoseconds: f64::NAN, allocations: f64::NAN, peak_megabytes: f64::NAN, failures: 0 };

    fn of(samples: &[Sample], nanoseconds: f64, job: impl Fn(usize, &Sample) -> bool) -> Self {
        let count = samples.iter().map(|sample| instructions(&sample.words).count()).sum::<usize>() as f64;
        let mut failures = 0;
        let mut pass = || failures = samples.iter().enumerate().filter(|(index, sample)| !job(*index, sample)).count();
        // Counting is slow, so it has a pass of its own.
        let usage = heap::watch(&mut pass);
        Self {
            nanoseconds,
            allocations: usage.allocations as f64 / count,
            peak_megabytes: usage.peak_bytes as f64 / 1e6,
            failures,
        }
    }
}

pub(crate) fn run(selection: &Selection) -> Result<Vec<SpeedUp>> {
    let mut speed_ups = Vec::new();
    let reference = Reference::load()?;
    println!("In process, one thread, best of {}. The peer of `read` is a copy and a walk.", selection.passes);
    println!("{:16}{:>20}{:>10}{:>20}{:>20}", "", "ns/instruction", "", "allocs/instruction", "peak heap MB");
    let pair = format!("{:>10}{:>10}", "ours", "peer");
    println!("{:6}{:10}{pair}{:>10}{pair}{pair}", "tool", "set", "speed-up");

    for (set, large) in selection.sets() {
        let entries = selection.entries(large)?;
        let mut by_flags = BTreeMap::new();
        for entry in &entries {
            by_flags.insert(&entry.val, reference.judge(&entry.val)?);
        }

        for job in JOBS.iter().filter(|job| allows(&selection.tool, job.name)) {
            let entries = entries.iter().filter(|entry| job.suits(entry));
            let samples = entries.clone().map(|entry| Sample::new(entry.words()?, entry.options()?));
            let samples = samples.collect::<Result<Vec<_>>>()?;
            let judges: Vec<_> = entries.map(|entry| &by_flags[&entry.val]).collect();
            let modules = Vec::from_iter(samples.iter().map(|sample| &sample.words));
            let run_peer = |index: usize| _ = selection.ours_only || (job.peer)(&samples[index], judges[index]);
            let times = side_by_side(selection.passes, &modules, [&|index| _ = (job.ours)(&samples[index]), &run_peer]);
            let ours = Cost::of(&samples, times[0], |_, sample| (job.ours)(sample));
            let peer = match selection.ours_only {
                true => Cost::UNMEASURED,
                false => Cost::of(&samples, times[1], |index, sample| (job.peer)(sample, judges[index])),
            };
            print!("{:6}{set:10}{:10.1}{:10.1}", job.name, ours.nanoseconds, peer.nanoseconds);
            print!("{:9.2}x{:10.3}{:10.3}", peer.nanoseconds / ours.nanoseconds, ours.allocations, peer.allocations);
            println!("{:10.2}{:10.2}", ours.peak_megabytes, peer.peak_megabytes);
            if ours.failures + peer.failures > 0 {
                println!("  not comparable: we failed on {} modules, the peer on {}", ours.failures, peer.failures);
            } else {
                speed_ups.extend(job.title.map(|job| SpeedUp { job, set, ratio: peer.nanoseconds / ours.nanoseconds }));
            }
        }
    }
    Ok(speed_ups)
}
