//! `cargo xtask capi`: builds the programs of crates/capi/tests against an installed copy, and against the reference.

mod cross;
mod cross_cpp;
pub(crate) mod layout;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use spirv_kit_bench::{corpus, paths};

use crate::skipped;

/// What a program is built against.
#[derive(Clone, Copy)]
struct Library<'a> {
    headers: &'a Path,
    prefix: &'a Path,
    names: &'a [&'a str],
}

/// Runs a command, and gives its standard output.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {name}"))?;
    ensure!(output.status.success(), "{name} failed ({}):\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// What a test program did.
struct Run {
    printed: String,
    /// The functions of shared libraries that it called, or took the address of.
    called: BTreeSet<String>,
}

/// Reads glibc's log of bindings in `folder`. A lazy program binds a function when it first calls it.
fn bound_symbols(folder: &Path, program: &Path) -> Result<BTreeSet<String>> {
    let (mut symbols, from_program) = (BTreeSet::new(), format!("binding file {} ", program.display()));
    for log in fs::read_dir(folder)? {
        let log = fs::read_to_string(log?.path())?;
        let lines = log.lines().filter(|line| line.contains(&from_program));
        symbols.extend(lines.filter_map(|line| line.split(['`', '\'']).nth(1)).map(str::to_owned));
    }
    Ok(symbols)
}

fn exported_functions(prefix: &Path) -> Result<BTreeSet<String>> {
    let mut nm = Command::new("nm");
    nm.args(["--dynamic", "--defined-only", "--format=just-symbols"]).arg(prefix.join("lib/libspirv_kit_c.so"));
    let names = BTreeSet::from_iter(output(&mut nm)?.lines().map(str::to_owned));
    ensure!(!names.is_empty(), "nm finds no function in the library");
    Ok(names)
}

fn build_and_run(source: &str, library: Library<'_>, is_sanitized: bool, modules: &[PathBuf]) -> Result<Run> {
    let (folder, logs) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let (program, libraries) = (folder.path().join("test"), library.prefix.join("lib"));
    let (compiler, language) = if source.ends_with(".c") {
        ("cc", "-std=c11 -pthread")
    } else {
        ("c++", "-std=c++17 -fno-exceptions -fno-rtti -pthread")
    };
    let mut build = Command::new(compiler);
    build
        .args(language.split(' '))
        .args(["-Wall", "-Wextra", "-Werror", "-g", "-Wl,-z,lazy"])
        .args(is_sanitized.then_some("-fsanitize=address"));
    build
        .arg(if is_sanitized { "-I" } else { "-isystem" })
        .arg(library.headers.join("include"))
        .arg(paths::root().join("crates/capi/tests").join(source));
    let search_path = OsString::from_iter(["-Wl,-rpath,".as_ref(), libraries.as_os_str()]);
    output(build.arg("-o").arg(&program).arg("-L").arg(&libraries).arg(search_path).args(library.names))?;
    let mut test = Command::new(&program);
    test.env("ASAN_OPTIONS", "detect_leaks=1").args(modules);
    test.env("LD_DEBUG", "bindings").env("LD_DEBUG_OUTPUT", logs.path().join("bindings"));
    let printed = output(&mut test).with_context(|| format!("in {source}, with {}", library.names[0]))?;
    Ok(Run { printed, called: bound_symbols(logs.path(), &program)? })
}

fn ensure_same(what: &str, ours: &str, theirs: &str) -> Result<()> {
    if ours != theirs {
        let difference = similar::TextDiff::from_lines(theirs, ours).unified_diff().context_radius(0).to_string();
        bail!("{what} differs from the reference's:\n{}", Vec::from_iter(difference.lines().take(40)).join("\n"));
    }
    Ok(())
}

/// With this task among the packages, their dependencies have the features that they are already built with.
pub(crate) const REUSING_FLAGS: [&str; 2] = ["--package", "xtask"];

/// Installs a quick build below `target`, and gives its prefix.
pub(crate) fn install() -> Result<PathBuf> {
    let prefix = paths::root().join("target/install");
    spirv_kit_install::install(&spirv_kit_install::Arguments {
        prefix: prefix.clone(),
        profile: "quick".to_owned(),
        target: None,
        target_dir: None,
        skip: Vec::new(),
        cargo_flags: REUSING_FLAGS.map(OsString::from).into(),
    })?;
    Ok(prefix)
}

/// What to check.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Compare the reflection of only each Nth corpus module with SPIRV-Cross's
    #[arg(long, value_name = "N", default_value = "1")]
    every: NonZeroUsize,
    /// Check nothing, and time a release build beside SPIRV-Cross
    #[arg(long)]
    bench: bool,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    if arguments.bench {
        return cross::bench();
    }
    let prefix = install()?;
    let judges = paths::judges()?;
    layout::compare()?;
    let ours = Library { headers: &prefix, prefix: &prefix, names: &["-lspirv_kit_c"] };
    let reference = Library {
        headers: &judges,
        prefix: &judges,
        names: &["-lSPIRV-Tools-link", "-lSPIRV-Tools-opt", "-lSPIRV-Tools"],
    };
    let modules = match paths::shared() {
        Ok(_) => corpus::entries()?.iter().map(corpus::Entry::path).collect::<Result<Vec<_>>>()?,
        Err(absent) => {
            skipped::note("parsing the corpus through the C interface", absent);
            Vec::new()
        }
    };

    let builds = [
        ("tools.c", reference, false),
        ("tools.c", ours, true),
        ("tools.c", Library { headers: &judges, ..ours }, false),
        ("tools.cpp", reference, false),
        ("tools.cpp", ours, true),
        ("kit.cpp", ours, true),
        ("spvc.c", ours, true),
        ("cross.c", ours, true),
    ];
    let outputs: Vec<_> = builds
        .par_iter()
        .map(|&(source, library, is_sanitized)| build_and_run(source, library, is_sanitized, &modules))
        .collect();
    let mut failures =
        Vec::from_iter(outputs.iter().filter_map(|output| Some(format!("{:#}", output.as_ref().err()?))));
    for (ours, theirs) in [(1, 0), (2, 0), (4, 3)] {
        if let (Ok(our_run), Ok(their_run)) = (&outputs[ours], &outputs[theirs]) {
            let same = ensure_same(builds[ours].0, &our_run.printed, &their_run.printed);
            failures.extend(same.err().map(|error| error.to_string()));
        }
    }
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    println!("All test programs pass and agree with the reference, which parses {} modules alike.", modules.len());

    let our_runs = outputs.iter().flatten().zip(builds).filter(|(_, (_, library, _))| library.prefix == prefix);
    let mut called = BTreeSet::from_iter(our_runs.flat_map(|(run, _)| run.called.iter().cloned()));
    called.extend(cross_cpp::check(&prefix, &modules)?);
    let exported = exported_functions(&prefix)?;
    let unused = Vec::from_iter(exported.difference(&called).map(String::as_str));
    ensure!(unused.is_empty(), "no test program calls {}", unused.join(", "));
    println!("They call all {} exported functions.", exported.len());

    cross::check_test_program(&prefix)?;
    if !modules.is_empty() {
        cross::compare_reflection(&prefix, arguments.every.get())?;
    }
    Ok(())
}
