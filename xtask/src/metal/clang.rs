//! clang with the stand-in for Metal's library, which is in xtask/metal.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use spirv_kit_bench::paths;

use crate::cross::worker::hash;

/// How many texts one process checks.
const BATCH: usize = 100;
const HEADERS: [&str; 5] = ["types.h", "functions.h", "parallel.h", "textures.h", "stages.h"];

/// What docs/msl.md asks of a host that has ray tracing stages.
const RAY_PIPELINE: &str = "struct spvRayPipeline {
    template<typename... A> void trace_ray(A&&...);
    template<typename... A> void trace_ray_at_time(A&&...);
    template<typename Data> void execute_callable(uint, thread Data&);
    bool report_intersection(float, uint);
    void ignore_intersection();
    void terminate_ray();
};
";

#[derive(Clone, Copy, PartialEq, Hash)]
pub(super) enum Mode {
    /// C++ for OpenCL, which has address spaces.
    Check,
    Run,
}

pub(super) struct Clang {
    mode: Mode,
    /// For texts and verdicts. Its name changes with the stand-in.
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
    /// Precompiles the stand-in, unless that is done.
    pub(super) fn new(mode: Mode) -> Result<Self> {
        let read = |names: &[&str]| {
            names.iter().map(|name| fs::read_to_string(sources().join(name))).collect::<Result<String, _>>()
        };
        let headers = read(&HEADERS)?;
        let macros = headers.lines().filter_map(|line| line.strip_prefix("#define ")?.split([' ', '(']).next());
        let mut prelude: String = macros.map(|name| format!("#undef {name}\n")).collect();
        prelude.insert_str(0, "#include <metal_stdlib>\n");
        prelude += if mode == Mode::Run { "#include <host.h>\n" } else { RAY_PIPELINE };
        let name = hash((mode, &headers, &prelude, read(&["metal_stdlib", "host.h", "host.c"])?));
        let clang = Self { mode, folder: paths::root().join("target/metal").join(name) };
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
                "-fwrapv",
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

    /// For each text, the file that holds it and clang's first complaint.
    pub(super) fn check(&self, texts: &[&str]) -> Result<Vec<(PathBuf, Option<String>)>> {
        let texts: Vec<String> = texts.iter().map(|text| text.lines().map(for_opencl).collect()).collect();
        let files: Vec<PathBuf> = texts.iter().map(|text| self.folder.join(hash(text) + ".metal")).collect();
        let mut new: Vec<_> = files.iter().zip(&texts).filter(|(file, _)| !verdict_of(file).exists()).collect();
        new.sort();
        new.dedup();
        new.par_chunks(BATCH).try_for_each(|batch| {
            batch.iter().try_for_each(|(file, text)| fs::write(file, text))?;
            self.check_files(&batch.iter().map(|(file, _)| file.as_path()).collect::<Vec<_>>())
        })?;
        let verdict = |file: PathBuf| {
            let complaint = fs::read_to_string(verdict_of(&file))?;
            Ok((file, Some(complaint).filter(|complaint| !complaint.is_empty())))
        };
        files.into_iter().map(verdict).collect()
    }

    fn check_files(&self, files: &[&Path]) -> Result<()> {
        let output = self.command().arg("-fsyntax-only").args(files).output().context("cannot start clang-15")?;
        let log = String::from_utf8_lossy(&output.stderr);
        // An error within the stand-in is followed by a note that names the file.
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
