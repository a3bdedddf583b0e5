//! Compares our library with SPIRV-Cross's through their C interface: what they reflect, and how fast they are.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use spirv_kit_bench::{corpus, paths};

use super::{ensure_same, output};

/// The modules on which the libraries differ on purpose, a line each: the file, ` # ` and the reason.
const KNOWN_DIFFERENCES: &str = "xtask/known-failures/capi/reflection.txt";

/// The jobs of crossbench.c. Those that translate are named as the manifest's targets.
const JOBS: [&str; 5] = ["reflection", "vulkan-glsl", "glsl450", "hlsl50", "msl30"];

/// The folder with SPIRV-Cross's library, and the newer system libraries that it needs.
fn peer_libraries() -> Result<PathBuf> {
    Ok(paths::debian_judges()?.join(format!("root/usr/lib/{}-linux-gnu", std::env::consts::ARCH)))
}

pub(super) fn peer_headers() -> Result<PathBuf> {
    Ok(paths::debian_judges()?.join("root/usr/include"))
}

/// Flags that make a program load the system libraries that SPIRV-Cross was built for.
fn newer_system() -> Result<Vec<OsString>> {
    let folder = peer_libraries()?;
    let files = std::fs::read_dir(&folder).context("run `cargo xtask setup` first")?.flatten();
    let mut loaders = files.filter(|file| file.file_name().to_string_lossy().starts_with("ld-linux"));
    let loader = loaders.next().context("the judges have no dynamic loader")?.path();
    let joined = |flag: &str, path: &Path| OsString::from_iter([flag.as_ref(), path.as_os_str()]);
    let inherited_path = "-Wl,--allow-shlib-undefined,--disable-new-dtags,-rpath,";
    Ok(vec![joined("-Wl,--dynamic-linker=", &loader), joined(inherited_path, &folder)])
}

/// Flags that build a program against SPIRV-Cross. Its folder of headers also has a C library's, which must not win.
fn peer_flags() -> Result<Vec<OsString>> {
    let library = peer_libraries()?.join("libspirv-cross-c-shared.so");
    Ok([vec!["-idirafter".into(), peer_headers()?.into(), library.into()], newer_system()?].concat())
}

fn compiler(source: &str, program: &Path) -> Command {
    let mut compiler = Command::new("cc");
    compiler
        .args(["-O1", "-pthread", "-Wall", "-Wextra", "-Werror"])
        .arg(paths::root().join(source))
        .arg("-o")
        .arg(program);
    compiler
}

/// Flags that build a program against the installed library that has SPIRV-Cross's name.
fn our_flags(prefix: &Path) -> [OsString; 2] {
    let libraries = prefix.join("lib");
    [
        libraries.join("libspirv-cross-c-shared.so").into(),
        OsString::from_iter(["-Wl,-rpath,".as_ref(), libraries.as_os_str()]),
    ]
}

/// Shows that what cross.c expects is what SPIRV-Cross does, but where it says otherwise.
pub(super) fn check_test_program(prefix: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let program = folder.path().join("cross");
    // The program assembles its shaders with our library for SPIRV-Tools, which has no function of SPIRV-Cross.
    let libraries = prefix.join("lib");
    let mut build = compiler("crates/capi/tests/cross.c", &program);
    build
        .args(peer_flags()?)
        .arg("-idirafter")
        .arg(prefix.join("include"))
        .arg(libraries.join("libSPIRV-Tools-shared.so"));
    output(build.arg(OsString::from_iter(["-Wl,-rpath,".as_ref(), libraries.as_os_str()])))?;
    output(&mut Command::new(&program)).context("in cross.c, with SPIRV-Cross")?;
    println!("SPIRV-Cross passes the checks of cross.c too.");
    Ok(())
}

/// Fails unless both libraries reflect the same of each `every`-th module, but for the known differences.
pub(super) fn compare_reflection(prefix: &Path, every: usize) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [ours, theirs] = ["ours", "theirs"].map(|name| folder.path().join(name));
    let source = "crates/capi/tests/reflection.c";
    output(compiler(source, &theirs).args(peer_flags()?))?;
    output(compiler(source, &ours).arg("-I").arg(prefix.join("include")).args(our_flags(prefix)))?;

    let listed = std::fs::read_to_string(paths::root().join(KNOWN_DIFFERENCES))?;
    let known = BTreeSet::from_iter(listed.lines().filter_map(|line| Some(line.split_once(" # ")?.0)));
    let mut entries = corpus::entries()?;
    let mut position = 0;
    entries.retain(|entry| {
        position += 1;
        position % every == 0 || known.contains(entry.file.as_str())
    });
    let compare = |entry: &corpus::Entry| -> Result<bool> {
        let path = entry.path()?;
        let our_text = output(Command::new(&ours).arg(&path)).with_context(|| entry.file.clone())?;
        let their_text = output(Command::new(&theirs).arg(&path)).unwrap_or_default();
        if their_text.is_empty() {
            return Ok(false);
        }
        // We answer the last question in more cases than SPIRV-Cross does.
        let same = match their_text.strip_suffix("refused\n") {
            Some(answered) => ensure_same(&entry.file, our_text.get(..answered.len()).unwrap_or(&our_text), answered),
            None => ensure_same(&entry.file, &our_text, &their_text),
        };
        if known.contains(entry.file.as_str()) {
            ensure!(same.is_err(), "{} is in {KNOWN_DIFFERENCES}, and no longer differs", entry.file);
            return Ok(true);
        }
        same.map(|()| true)
    };
    let verdicts: Vec<_> = entries.par_iter().map(compare).collect();
    let failures = Vec::from_iter(verdicts.iter().filter_map(|verdict| Some(format!("{:#}", verdict.as_ref().err()?))));
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    let read = verdicts.into_iter().flatten().filter(|&is_read| is_read).count();
    ensure!(read * 10 > entries.len() * 9, "SPIRV-Cross reads only {read} of {} modules", entries.len());
    println!(
        "SPIRV-Cross reads {read} of {} modules, and reflects the same of all but the {} in {KNOWN_DIFFERENCES}.",
        entries.len(),
        known.len()
    );
    Ok(())
}

/// Prints how fast a release build is beside SPIRV-Cross, on the ordinary modules.
pub(super) fn bench() -> Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    let built =
        cargo.current_dir(paths::root()).args(["build", "--release", "--package", "spirv-kit-capi"]).status()?;
    ensure!(built.success(), "the build failed");
    let folder = tempfile::tempdir()?;
    let program = folder.path().join("crossbench");
    let mut build = compiler("xtask/drivers/crossbench.c", &program);
    for folder in ["crates/capi/include", "crates/capi/tests"] {
        build.arg("-I").arg(paths::root().join(folder));
    }
    output(build.args(newer_system()?).arg("-ldl"))?;

    let entries = corpus::entries()?;
    println!("{:12}{:>8}{:>12}{:>12}{:>10}", "job", "modules", "our µs", "peer's µs", "speed-up");
    for job in JOBS {
        // SPIRV-Cross survives reflecting on the modules that it translates.
        let is_for_job = |entry: &&corpus::Entry| {
            !entry.is_large() && entry.cross.iter().any(|target| target == job || job == "reflection")
        };
        let mut run = Command::new(&program);
        run.arg(job).arg(paths::root().join("target/release/libspirv_kit_c.so"));
        run.arg(peer_libraries()?.join("libspirv-cross-c-shared.so"));
        run.current_dir(corpus::folder()?).args(entries.iter().filter(is_for_job).map(|entry| &entry.file));
        let line = output(&mut run)?;
        let numbers = line.split_whitespace().skip(1).map(str::parse).collect::<Result<Vec<f64>, _>>()?;
        let [modules, ours, theirs] = numbers[..] else { anyhow::bail!("crossbench printed {line:?}") };
        println!("{job:12}{modules:8}{ours:12.1}{theirs:12.1}{:9.2}x", theirs / ours);
    }
    Ok(())
}
