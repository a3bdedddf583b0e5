//! clang with the mock header for Metal's library, which is in xtask/metal.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use spirv_kit::cross::MSL_RAY_PIPELINE;
use spirv_kit_bench::paths;

use super::rules;
use crate::cross::worker::hash;

/// How many texts one process checks.
const BATCH: usize = 100;
const HEADERS: [&str; 5] = ["types.h", "functions.h", "parallel.h", "textures.h", "stages.h"];

/// A version of MSL on a platform.
#[derive(Clone, Copy, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Standard {
    /// As `MslOptions` has it.
    pub(crate) version: u32,
    pub(crate) is_ios: bool,
}

impl Standard {
    /// The value of `__METAL_VERSION__`, as 210 for 2.1.
    fn number(self) -> u32 {
        self.version / 10000 * 100 + self.version / 100 % 100 * 10
    }

    /// Whether it has what came with these versions, which are written as `__METAL_VERSION__` is.
    pub(super) fn has(self, macos: u32, ios: u32) -> bool {
        self.number() >= if self.is_ios { ios } else { macos }
    }
}

#[derive(Clone, Copy, PartialEq, Hash)]
pub(super) enum Mode {
    /// C++ for OpenCL, which has address spaces.
    Check,
    Run,
}

pub(super) struct Clang {
    mode: Mode,
    standard: Standard,
    /// For texts and verdicts. Its name changes with the mock.
    pub(super) folder: PathBuf,
}

pub(super) fn sources() -> PathBuf {
    paths::root().join("xtask/metal")
}

pub(super) fn succeed(command: &mut Command) -> Result<()> {
    let output = command.output().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    ensure!(output.status.success(), "{:.2000}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

impl Clang {
    /// Precompiles the mock, unless that is done.
    pub(super) fn new(mode: Mode, standard: Standard) -> Result<Self> {
        static PRECOMPILING: Mutex<()> = Mutex::new(());
        let _one_at_a_time = PRECOMPILING.lock();
        let read = |names: &[&str]| {
            names.iter().map(|name| fs::read_to_string(sources().join(name))).collect::<Result<String, _>>()
        };
        let headers = read(&HEADERS)?;
        let macros = headers.lines().filter_map(|line| line.strip_prefix("#define ")?.split([' ', '(']).next());
        let mut prelude = format!("#define __METAL_VERSION__ {}\n", standard.number());
        prelude += if standard.is_ios { "#define __METAL_IOS__ 1\n" } else { "" };
        prelude += "#include <metal_stdlib>\n";
        prelude.extend(macros.chain(["SINCE", "FROM"]).map(|name| format!("#undef {name}\n")));
        prelude += match mode {
            Mode::Run => "#include <host.h>\n",
            Mode::Check if standard.has(230, 230) => MSL_RAY_PIPELINE,
            Mode::Check => "",
        };
        let name = hash((mode, &headers, &prelude, read(&["metal_stdlib", "host.h", "host.c"])?));
        let clang = Self { mode, standard, folder: paths::root().join("target/metal").join(name) };
        let (source, compiled) = (clang.folder.join("prelude.h"), clang.folder.join("prelude.pch"));
        if !compiled.exists() {
            fs::create_dir_all(&clang.folder)?;
            fs::write(&source, prelude)?;
            succeed(clang.bare().args(["-fpch-instantiate-templates", "-emit-pch", "-o"]).arg(compiled).arg(source))?;
        }
        Ok(clang)
    }

    /// The compiler proper, which takes many files in one process.
    fn bare(&self) -> Command {
        let mut clang = Command::new("clang-15");
        clang.args(["-cc1", "-triple", &format!("{}-linux-gnu", std::env::consts::ARCH), "-fdeclspec", "-w"]);
        clang
            .args(["-cl-single-precision-constant", "-fno-caret-diagnostics", "-fno-spell-checking", "-I"])
            .arg(sources());
        clang.args(match self.mode {
            Mode::Check => &["-x", "clcpp", "-cl-std=clc++2021"][..],
            Mode::Run => &[
                "-x",
                "c++",
                "-std=c++17",
                // Metal leaves signed overflow undefined.
                "-fsanitize=signed-integer-overflow",
                "-fsanitize-trap=signed-integer-overflow",
                "-ffp-contract=off",
                "-fno-threadsafe-statics",
                "-pic-level",
                "2",
            ],
        });
        clang
    }

    pub(super) fn command(&self) -> Command {
        let mut clang = self.bare();
        clang.args(["-fno-validate-pch", "-include-pch"]).arg(self.folder.join("prelude.pch"));
        clang
    }

    /// For each text, the file that holds it, and clang's first complaint or else a rule that it breaks.
    pub(super) fn check(&self, texts: &[&str]) -> Result<Vec<(PathBuf, Option<String>)>> {
        let broken_rules = texts.iter().map(|text| rules::first_broken(text, self.standard));
        let texts: Vec<String> = texts.iter().map(|text| text.lines().map(for_opencl).collect()).collect();
        let files: Vec<PathBuf> = texts.iter().map(|text| self.folder.join(hash(text) + ".metal")).collect();
        let mut new: Vec<_> = files.iter().zip(&texts).filter(|(file, _)| !verdict_of(file).exists()).collect();
        new.sort();
        new.dedup();
        new.par_chunks(BATCH).try_for_each(|batch| {
            batch.iter().try_for_each(|(file, text)| fs::write(file, text))?;
            self.check_files(&batch.iter().map(|(file, _)| file.as_path()).collect::<Vec<_>>())
        })?;
        let verdict = |(file, rule): (PathBuf, Option<String>)| {
            let complaint = fs::read_to_string(verdict_of(&file))?;
            Ok((file, Some(complaint).filter(|complaint| !complaint.is_empty()).or(rule)))
        };
        files.into_iter().zip(broken_rules).map(verdict).collect()
    }

    fn check_files(&self, files: &[&Path]) -> Result<()> {
        let output = self.command().arg("-fsyntax-only").args(files).output().context("cannot start clang-15")?;
        let log = String::from_utf8_lossy(&output.stderr);
        // An error within the mock is followed by a note that names the file.
        let complaint = |file: &Path| {
            let at = log.find(&*file.to_string_lossy())?;
            let end = log[at..].find('\n').map_or(log.len(), |length| at + length);
            log[..end].rsplit_once("error: ").map(|(_, rest)| crate::triage::first_line(rest))
        };
        let is_explained = output.status.success()
            || output.status.code() == Some(1) && files.iter().any(|file| complaint(file).is_some());
        if !is_explained && files.len() > 1 {
            return files.chunks(files.len().div_ceil(2)).try_for_each(|half| self.check_files(half));
        }
        let fallback = if is_explained { "" } else { "clang failed" };
        files.iter().try_for_each(|file| Ok(fs::write(verdict_of(file), complaint(file).unwrap_or(fallback))?))
    }
}

fn verdict_of(file: &Path) -> PathBuf {
    file.with_extension("verdict")
}

/// Respells the few forms of a line that no macro can give to OpenCL. Every translator's text gets the same.
fn for_opencl(line: &str) -> String {
    let line = match line.strip_prefix("constant ") {
        Some(rest) if rest.contains("[[function_constant(") => format!("extern const device {rest}"),
        Some(rest) => format!("const device {rest}"),
        None if line.ends_with(") const constant") => line.replace("constant", "__constant"),
        None if line.starts_with("[[mesh]] ") => line.replacen("[[mesh]]", "kernel", 1),
        None if line.starts_with("[[object]] ") => line.replacen("[[object]]", "kernel", 1),
        None => line.into(),
    };
    if line.contains(" ? ") {
        line.replace(" ? ", " ? value_of * ").replace(" : ", " : value_of * ") + "\n"
    } else {
        line + "\n"
    }
}
