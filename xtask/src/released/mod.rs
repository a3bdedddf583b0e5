//! `cargo xtask released`: compiles and runs the last release's examples and snippets against today's crates.
//!
//! A program that follows the released docs must keep working. `.ci/released` names the commit, and the programs that
//! were broken on purpose.

mod promise;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use spirv_kit_bench::paths;

use crate::capi::output;
use crate::{skipped, snippets};
use promise::{Outcome, Promise};

/// The program around a snippet, whose text replaces `SNIPPET`.
const SNIPPET_FRAME: &str = include_str!("snippet.rs.in");
const BUILD_SCRIPT: &str = "examples/build.rs";

fn git() -> Command {
    let mut git = Command::new("git");
    git.current_dir(paths::root());
    git
}

/// A program of the release.
struct Program {
    /// Its file, or its page and the number of its block, as in `docs/glsl.md#1`.
    name: String,
    source: PathBuf,
}

/// The files of the released commit, in a temporary folder.
struct Release {
    folder: tempfile::TempDir,
    files: Vec<String>,
}

impl Release {
    fn check_out(commit: &str) -> Result<Self> {
        let wanted = ["README.md", "docs", "examples", "test-data/examples"];
        let listing = output(git().args(["ls-tree", "-r", "--name-only", commit]).args(wanted))?;
        let release = Self { folder: tempfile::tempdir()?, files: listing.lines().map(str::to_owned).collect() };
        let archive = release.path("release.tar");
        output(git().args(["archive", "--output"]).arg(&archive).arg(commit).args(wanted))?;
        output(Command::new("tar").arg("-xf").arg(&archive).current_dir(&release.folder))?;
        Ok(release)
    }

    fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    fn example(&self, file: &str) -> Program {
        Program { name: file.to_owned(), source: self.path(file) }
    }

    /// The examples but for their build script, and a program for each snippet.
    fn programs(&self) -> Result<Vec<Program>> {
        let mut programs = Vec::new();
        for file in &self.files {
            if file.starts_with("examples/src/bin/") {
                programs.push(self.example(file));
            } else if file.ends_with(".md") {
                let page = fs::read_to_string(self.path(file))?;
                for (number, snippet) in (1..).zip(snippets::blocks(&page)?) {
                    let source = self.path(&format!("snippet_{}.rs", programs.len()));
                    fs::write(&source, SNIPPET_FRAME.replace("SNIPPET", snippet))?;
                    programs.push(Program { name: format!("{file}#{number}"), source });
                }
            }
        }
        Ok(programs)
    }

    /// Compiles and runs a program as Cargo would in `examples/`.
    fn try_program(&self, program: &Program, library_flags: &[String]) -> Outcome {
        let command = |executable: &Path| {
            let mut command = Command::new(executable);
            command.current_dir(self.path("examples")).env("OUT_DIR", self.folder.path());
            command
        };
        let executable = program.source.with_extension("exe");
        let mut rustc = command(Path::new("rustc"));
        rustc.arg("--edition=2024").args(library_flags).arg(&program.source).arg("-o").arg(&executable);
        let result = output(&mut rustc).and_then(|_| output(&mut command(&executable)));
        Outcome { program: program.name.clone(), failure: result.err().map(|error| format!("{error:#}")) }
    }
}

/// Why the history may lack a commit that exists.
fn missing_history() -> Option<&'static str> {
    match output(git().args(["rev-parse", "--is-shallow-repository"])) {
        Ok(answer) if answer.trim() == "false" => None,
        Ok(_) => Some("this clone is shallow, and `git fetch --unshallow` gets the rest"),
        Err(_) => Some("this is not a Git repository"),
    }
}

pub(crate) fn run() -> Result<()> {
    let promise = Promise::parse(&fs::read_to_string(paths::root().join(".ci/released"))?)?;
    let commit = &promise.commit;
    if output(git().args(["cat-file", "-e", &format!("{commit}^{{commit}}")])).is_err() {
        let cause = missing_history().with_context(|| format!(".ci/released names {commit}, which is no commit"))?;
        skipped::note("`cargo xtask released`", format!("the released commit {commit} is missing, since {cause}"));
        return Ok(());
    }

    let release = Release::check_out(commit)?;
    let programs = release.programs()?;
    ensure!(!programs.is_empty(), "the commit {commit} has no examples or snippets");
    let library_flags = snippets::library_flags()?;
    // The other examples include what the build script writes.
    let mut outcomes = vec![release.try_program(&release.example(BUILD_SCRIPT), &library_flags)];
    outcomes.par_extend(programs.par_iter().map(|program| release.try_program(program, &library_flags)));

    let changelog = fs::read_to_string(paths::root().join("CHANGELOG.md"))?;
    let complaints = promise.complaints(&outcomes, &changelog);
    ensure!(complaints.is_empty(), "{}", complaints.join("\n"));
    let working = outcomes.iter().filter(|outcome| outcome.failure.is_none()).count();
    println!("{working} released programs compile and run, and {} are broken on purpose.", outcomes.len() - working);
    Ok(())
}
