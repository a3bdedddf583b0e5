//! `cargo xtask capi`: builds the programs of crates/capi/tests against an installed copy, and against the reference.

pub(crate) mod layout;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use spirv_kit_bench::{corpus, paths};

use crate::install;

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

fn build_and_run(source: &str, library: Library<'_>, is_sanitized: bool, modules: &[PathBuf]) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let (program, libraries) = (folder.path().join("test"), library.prefix.join("lib"));
    let (compiler, language) = if source.ends_with(".c") {
        ("cc", "-std=c11")
    } else {
        ("c++", "-std=c++17 -fno-exceptions -fno-rtti -pthread")
    };
    let mut build = Command::new(compiler);
    build
        .args(language.split(' '))
        .args(["-Wall", "-Wextra", "-Werror", "-g"])
        .args(is_sanitized.then_some("-fsanitize=address"));
    build
        .arg(if is_sanitized { "-I" } else { "-isystem" })
        .arg(library.headers.join("include"))
        .arg(paths::root().join("crates/capi/tests").join(source));
    let search_path = OsString::from_iter(["-Wl,-rpath,".as_ref(), libraries.as_os_str()]);
    output(build.arg("-o").arg(&program).arg("-L").arg(&libraries).arg(search_path).args(library.names))?;
    output(Command::new(program).env("ASAN_OPTIONS", "detect_leaks=1").args(modules))
        .with_context(|| format!("in {source}, with {}", library.names[0]))
}

fn ensure_same(what: &str, ours: &str, theirs: &str) -> Result<()> {
    if ours != theirs {
        let difference = similar::TextDiff::from_lines(theirs, ours).unified_diff().context_radius(0).to_string();
        bail!("{what} differs from the reference's:\n{}", Vec::from_iter(difference.lines().take(40)).join("\n"));
    }
    Ok(())
}

pub(crate) fn run() -> Result<()> {
    let (prefix, judges) = (paths::root().join("target/install"), paths::judges()?);
    install::run(&install::Arguments { prefix: prefix.clone(), profile: "quick".to_owned() })?;
    layout::compare()?;
    let ours = Library { headers: &prefix, prefix: &prefix, names: &["-lspirv_kit_c"] };
    let reference = Library {
        headers: &judges,
        prefix: &judges,
        names: &["-lSPIRV-Tools-link", "-lSPIRV-Tools-opt", "-lSPIRV-Tools"],
    };
    let modules = corpus::entries().unwrap_or_default().iter().map(corpus::Entry::path).collect::<Result<Vec<_>>>()?;

    let builds = [
        ("tools.c", reference, false),
        ("tools.c", ours, true),
        ("tools.c", Library { headers: &judges, ..ours }, false),
        ("tools.cpp", reference, false),
        ("tools.cpp", ours, true),
        ("kit.cpp", ours, true),
        ("spvc.c", ours, true),
    ];
    let outputs: Vec<_> = builds
        .par_iter()
        .map(|&(source, library, is_sanitized)| build_and_run(source, library, is_sanitized, &modules))
        .collect();
    let mut failures =
        Vec::from_iter(outputs.iter().filter_map(|output| Some(format!("{:#}", output.as_ref().err()?))));
    for (ours, theirs) in [(1, 0), (2, 0), (4, 3)] {
        if let (Ok(our_output), Ok(their_output)) = (&outputs[ours], &outputs[theirs]) {
            failures.extend(ensure_same(builds[ours].0, our_output, their_output).err().map(|error| error.to_string()));
        }
    }
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    println!("All test programs pass and agree with the reference, which parses {} modules alike.", modules.len());
    Ok(())
}
