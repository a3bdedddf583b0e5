//! Each command on a small module, beside a Rust program that does nothing.

use std::ffi::OsString;
use std::fs;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use spirv_kit::text;
use spirv_kit_bench::{corpus, paths};

use crate::{Selection, processes};

const RUNS_A_PASS: u32 = 100;
const EMPTY: &str = "empty-program";

/// The capitals stand for paths. The reducer runs its test once, and that is the empty program.
const LINES: &[(&str, &str)] = &[
    (EMPTY, ""),
    ("spirv-as", "TEXT -o /dev/null"),
    ("spirv-dis", "BINARY -o /dev/null"),
    ("spirv-val", "BINARY"),
    ("spirv-opt", "-O BINARY -o /dev/null"),
    ("spirv-link", "BINARY -o /dev/null"),
    ("spvc", "BINARY"),
    ("spirv-diff", "BINARY BINARY"),
    ("spirv-cfg", "BINARY"),
    ("spirv-lint", "BINARY"),
    ("spirv-objdump", "--entrypoint BINARY"),
    ("spirv-fuzz", "--seed 1 BINARY -o /dev/null"),
    ("spirv-reduce", "--step-limit 0 --temp-file-prefix PREFIX BINARY -o /dev/null -- EMPTY"),
];

pub(crate) fn run(selection: &Selection) -> Result<()> {
    let (folder, source) = (processes::scratch_folder()?, paths::root().join("test-data/examples/lighting.spvasm"));
    let words = text::assemble(fs::read(&source)?, &Default::default())?;
    let binary = folder.join("start-up.spv");
    fs::write(&binary, bytemuck::cast_slice(&words))?;
    let empty = processes::ours(EMPTY)?;
    let places = [("TEXT", source), ("BINARY", binary), ("PREFIX", folder.join("start-up-")), ("EMPTY", empty)];
    let argument = |word: &str| -> OsString {
        places.iter().find(|(name, _)| *name == word).map_or(word.into(), |(_, path)| path.into())
    };

    let mut commands = Vec::new();
    for (name, line) in LINES {
        let mut command = Command::new(processes::ours(name)?);
        command.args(line.split_whitespace().map(argument)).stdout(Stdio::null()).stderr(Stdio::null());
        commands.push((name, command, Vec::new()));
    }
    // Taking turns gives every command the same share of whatever else the machine does.
    let runs = RUNS_A_PASS * selection.passes;
    for _ in 0..runs {
        for (name, command, times) in &mut commands {
            let start = Instant::now();
            ensure!(command.status().with_context(|| format!("cannot run {name}"))?.success(), "{name} failed");
            times.push(start.elapsed());
        }
    }

    let size = corpus::instructions(&words).count();
    println!("\nStart to finish on a module of {size} instructions, median of {runs} runs.");
    println!("{:16}{:>12}{:>16}", "command", "elapsed ms", "over the empty");
    let mut floor = None;
    for (name, _, mut times) in commands {
        times.sort_unstable();
        let median = times[times.len() / 2].as_secs_f64() * 1e3;
        println!("{name:16}{median:12.3}{:15.2}x", median / *floor.get_or_insert(median));
    }
    Ok(())
}
