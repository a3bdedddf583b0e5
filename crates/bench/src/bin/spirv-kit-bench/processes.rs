//! The commands side by side, as whole processes.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use spirv_kit::text::disassemble;
use spirv_kit_bench::{corpus, paths};

use crate::jobs::{self, JOBS};
use crate::{Selection, allows, best_time};

/// Of the ordinary modules every so many get a process each; all of them would take minutes.
const ORDINARY_STRIDE: usize = 25;

/// The optimizer is also measured without the few largest modules, on which the reference spends most of its time.
const MEDIUM_BYTES: usize = 450_000;

/// Flags under which every module of the corpus is valid for a whole folder at once.
const FOLDER_FLAGS: &[&str] = &["--target-env", "spv1.6", "--scalar-block-layout"];

type CommandLine = Vec<OsString>;

/// Elapsed and CPU milliseconds.
type Times = [f64; 2];

pub(crate) fn print_heading() {
    println!("{:26}{:>20}{:>10}{:>20}", "", "elapsed ms", "", "CPU ms");
    let columns = format!("{:>10}{:>10}{:>10}", "ours", "peer", "speed-up");
    println!("{:16}{:10}{columns}{columns}", "command", "set");
}

pub(crate) fn run(selection: &Selection) -> Result<()> {
    println!("\nWhole processes, best of {}; one ordinary module in {ORDINARY_STRIDE}.", selection.passes);
    print_heading();

    for (set, large) in selection.sets() {
        let entries = selection.entries(large)?;
        for job in JOBS.iter().filter(|job| allows(&selection.tool, job.name)) {
            let Some(command) = &job.command else { continue };
            let chosen = entries.iter().step_by(if large { 1 } else { ORDINARY_STRIDE });
            let is_medium = |entry: &&corpus::Entry| entry.words().is_ok_and(|words| words.len() * 4 < MEDIUM_BYTES);
            let (medium, largest): (Vec<_>, Vec<_>) = chosen.partition(is_medium);
            let [medium, largest] = [medium, largest].map(|entries| {
                let lines = entries.iter().map(|entry| command_line(command, entry)).collect::<Result<Vec<_>>>()?;
                measure_both(selection, command.name, &lines)
            });
            let (medium, largest) = (medium?, largest?);
            print_row(
                command.name,
                "FILE",
                set,
                [0, 1].map(|side| [0, 1].map(|clock| medium[side][clock] + largest[side][clock])),
            );
            if large && job.name == "opt" {
                print_row(command.name, "FILE", "<450 KB", medium);
            }
        }
        if allows(&selection.tool, "val") {
            let mut folders: Vec<_> = entries.iter().filter_map(|entry| entry.file.split('/').next()).collect();
            folders.sort_unstable();
            folders.dedup();
            let corpus = corpus::folder()?;
            let line = |folder| FOLDER_FLAGS.iter().map(OsString::from).chain([corpus.join(folder).into()]).collect();
            compare(selection, "spirv-val", "FOLDER", set, &folders.into_iter().map(line).collect::<Vec<_>>())?;
        }
    }
    Ok(())
}

fn command_line(command: &jobs::Command, entry: &corpus::Entry) -> Result<CommandLine> {
    let mut line: CommandLine = command.flags.iter().map(OsString::from).collect();
    if command.validates {
        line.extend(entry.val.iter().map(OsString::from));
    }
    line.push(if command.reads_text { write_text(entry)? } else { entry.path()? }.into());
    Ok(line)
}

fn write_text(entry: &corpus::Entry) -> Result<PathBuf> {
    let path = scratch_folder()?.join(entry.file.replace('/', "-")).with_extension("spvasm");
    std::fs::write(&path, disassemble(&entry.words()?, &Default::default())?)?;
    Ok(path)
}

pub(crate) fn scratch_folder() -> Result<PathBuf> {
    let folder = paths::root().join("target/bench");
    std::fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// One of our executables, of the same profile as this one.
pub(crate) fn ours(name: &str) -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(name))
}

pub(crate) fn compare(selection: &Selection, name: &str, input: &str, set: &str, lines: &[CommandLine]) -> Result<()> {
    measure_both(selection, name, lines).map(|times| print_row(name, input, set, times))
}

fn measure_both(selection: &Selection, name: &str, lines: &[CommandLine]) -> Result<[Times; 2]> {
    let peer = match selection.ours_only {
        true => [f64::NAN; 2],
        false => measure(&paths::judges()?.join("bin").join(name), lines, selection.passes)?,
    };
    Ok([measure(&ours(name)?, lines, selection.passes)?, peer])
}

fn print_row(name: &str, input: &str, set: &str, [ours, peer]: [Times; 2]) {
    print!("{:17}{set:9}", format!("{name} {input}"));
    for (ours, peer) in ours.into_iter().zip(peer) {
        print!("{ours:10.1}{peer:10.1}{:9.2}x", peer / ours);
    }
    println!();
}

/// The time to run `program` once for each line.
fn measure(program: &Path, lines: &[CommandLine], passes: u32) -> Result<Times> {
    let run =
        |line: &CommandLine| Command::new(program).args(line).stdout(Stdio::null()).stderr(Stdio::null()).status();
    let (mut cpu, mut statuses) = (Duration::MAX, Ok(Vec::new()));
    let elapsed = best_time(passes, || {
        let before = children_cpu_time();
        statuses = lines.iter().map(run).collect();
        cpu = cpu.min(children_cpu_time() - before);
    });
    let statuses = statuses.with_context(|| format!("cannot run {}", program.display()))?;
    let failures = statuses.iter().filter(|status| !status.success()).count();
    if failures > 0 {
        println!("  the next row is not comparable: {} failed {failures} times", program.display());
    }
    Ok([elapsed, cpu].map(|time| time.as_secs_f64() * 1e3))
}

#[cfg(unix)]
#[allow(unsafe_code, reason = "the standard library does not report CPU time")]
fn children_cpu_time() -> Duration {
    // SAFETY: `rusage` is plain numbers, and the call only fills it in.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    duration(usage.ru_utime) + duration(usage.ru_stime)
}

#[cfg(not(unix))]
fn children_cpu_time() -> Duration {
    Duration::ZERO
}
