//! Builds the test programs of SPIRV-Cross's C++ interface against our headers and against that library.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use spirv_kit::cross::front::compat;
use spirv_kit_bench::paths;

use super::{bound_symbols, ensure_same, output};

/// In the order in which they need each other.
const THEIR_LIBRARIES: [&str; 6] = ["util", "msl", "hlsl", "reflect", "glsl", "core"];

/// Their archives come from a newer GCC, and call this where an exception leaves a function that may not throw.
const NEWER_RUNTIME: &str = "#include <exception>\n\
                             extern \"C\" [[gnu::weak]] void __cxa_call_terminate(void*) { std::terminate(); }\n";

const HEADERS: [&str; 6] = [
    "spirv_glsl.hpp",
    "spirv_hlsl.hpp",
    "spirv_msl.hpp",
    "spirv_reflect.hpp",
    "spirv_parser.hpp",
    "spirv_cross_util.hpp",
];

/// How many modules one process reflects on.
const BATCH: usize = 100;

/// What a program is compiled with, and what it is linked with.
struct Side {
    name: &'static str,
    compile_flags: Vec<OsString>,
    link_flags: Vec<OsString>,
}

fn flag(name: &str, path: &Path) -> OsString {
    OsString::from_iter([name.as_ref(), path.as_os_str()])
}

impl Side {
    fn ours(prefix: &Path) -> Self {
        let sanitizer = OsString::from("-fsanitize=address");
        let include = prefix.join("include");
        let libraries = prefix.join("lib");
        Self {
            name: "ours",
            compile_flags: vec![sanitizer.clone(), flag("-I", &include), flag("-I", &include.join("spirv_cross"))],
            link_flags: vec![
                sanitizer,
                flag("-L", &libraries),
                flag("-Wl,-rpath,", &libraries),
                "-lspirv_kit_c".into(),
            ],
        }
    }

    fn theirs(folder: &Path) -> Result<Self> {
        let judges = paths::judges()?;
        let debian = judges.join("sid/root/usr");
        let archives = debian.join(format!("lib/{}-linux-gnu", std::env::consts::ARCH));
        let runtime = folder.join("newer_runtime.cpp");
        fs::write(&runtime, NEWER_RUNTIME)?;
        let mut link_flags = vec![runtime.into_os_string()];
        link_flags.extend(THEIR_LIBRARIES.map(|name| archives.join(format!("libspirv-cross-{name}.a")).into()));
        let libraries = judges.join("lib");
        link_flags.extend([flag("-L", &libraries), flag("-Wl,-rpath,", &libraries), "-lSPIRV-Tools".into()]);
        let includes = [debian.join("include/spirv_cross"), judges.join("include")];
        Ok(Self { name: "theirs", compile_flags: includes.map(|path| flag("-isystem", &path)).into(), link_flags })
    }

    fn compile(&self, source: &Path, object: &Path) -> Command {
        let mut compiler = Command::new("c++");
        compiler.args(["-std=c++17", "-Wall", "-Wextra", "-Werror", "-c"]).args(&self.compile_flags);
        compiler.arg(source).arg("-o").arg(object);
        compiler
    }

    /// Builds a test in `folder`, and leaves its object file beside it.
    fn build(&self, test: &str, folder: &Path) -> Result<PathBuf> {
        let program = folder.join(format!("{}-{test}", self.name));
        let object = program.with_extension("o");
        output(&mut self.compile(&paths::root().join(format!("crates/capi/tests/{test}.cpp")), &object))?;
        output(Command::new("c++").arg(&object).args(&self.link_flags).arg("-Wl,-z,lazy").arg("-o").arg(&program))?;
        Ok(program)
    }
}

/// The functions of the interface that an object file defines, which are the inline ones that it uses.
fn members_in(object: &Path) -> Result<BTreeSet<String>> {
    let symbols =
        output(Command::new("nm").args(["--demangle", "--defined-only", "--format=just-symbols"]).arg(object))?;
    Ok(symbols.lines().filter(|symbol| symbol.starts_with("spirv_cross")).map(str::to_owned).collect())
}

/// A part of a lambda, or a default or move constructor.
fn is_written_by_compiler(member: &str) -> bool {
    let without_parameters = member.strip_suffix("()").and_then(|path| path.rsplit_once("::"));
    let is_default_constructor = without_parameters.is_some_and(|(class, name)| class.contains(name));
    is_default_constructor || member.ends_with("&&)") || member.contains("{lambda")
}

/// The count of functions that the headers define, all of which `test` must use.
fn ensure_all_members_used(ours: &Side, test: &Path, folder: &Path) -> Result<usize> {
    let source = folder.join("all.cpp");
    let object = folder.join("all.o");
    fs::write(&source, HEADERS.map(|header| format!("#include <{header}>\n")).concat())?;
    output(ours.compile(&source, &object).args(["-fkeep-inline-functions", "-fno-sanitize=address"]))?;
    let mut offered = members_in(&object)?;
    // Only a build without exceptions aborts, and cross_macros.cpp tests that.
    offered.retain(|member| !is_written_by_compiler(member) && !member.contains("report_and_abort"));
    ensure!(!offered.is_empty(), "nm finds no member in the headers");
    let used = members_in(&test.with_extension("o"))?;
    let unused = Vec::from_iter(offered.difference(&used).map(String::as_str));
    ensure!(unused.is_empty(), "cross.cpp does not use\n{}", unused.join("\n"));
    Ok(offered.len())
}

/// The fields of the classes' options have SPIRV-Cross's names, so the headers cannot be generated from our table.
fn ensure_all_options_passed(prefix: &Path) -> Result<()> {
    // The classes set these two by name, since C has no number for `lowp`.
    const BY_NAME: [&str; 2] = ["GLSL_ES_DEFAULT_FLOAT_PRECISION_HIGHP", "GLSL_ES_DEFAULT_INT_PRECISION_HIGHP"];
    let read = |header| fs::read_to_string(prefix.join("include/spirv_cross").join(header));
    let text: String = HEADERS.into_iter().map(read).collect::<Result<_, _>>()?;
    let is_passed = |name: &str| BY_NAME.contains(&name) || text.contains(&format!("{{SPVC_COMPILER_OPTION_{name},"));
    // An option with an older name comes twice, with one number.
    let passed = BTreeSet::from_iter(compat::c_options().filter(|it| is_passed(it.name)).map(|it| it.number));
    let missing = Vec::from_iter(compat::c_options().filter(|it| !passed.contains(&it.number)).map(|it| it.name));
    ensure!(missing.is_empty(), "the C++ classes do not set {}", missing.join(", "));
    Ok(())
}

/// A line for each module that `program` does not crash on.
fn reflect_surviving(program: &Path, modules: &[PathBuf]) -> String {
    output(Command::new(program).args(modules)).unwrap_or_else(|_| match modules {
        [_] => String::new(),
        _ => modules.chunks(1).map(|module| reflect_surviving(program, module)).collect(),
    })
}

/// The count of modules that SPIRV-Cross reads, on all of which the two must agree.
fn compare_reflection(ours: &Path, theirs: &Path, modules: &[PathBuf]) -> Result<usize> {
    let compare_batch = |batch: &[PathBuf]| {
        let our_text = output(Command::new(ours).args(batch))?;
        let our_lines = BTreeSet::from_iter(our_text.lines());
        let their_text = reflect_surviving(theirs, batch);
        let read = Vec::from_iter(their_text.lines().filter(|line| !line.trim_end().ends_with(" refused")));
        let differing = Vec::from_iter(read.iter().copied().filter(|line| !our_lines.contains(line)));
        ensure!(differing.is_empty(), "cross_reflection.cpp differs from the reference's:\n{}", differing.join("\n"));
        Ok(read.len())
    };
    let count = modules.par_chunks(BATCH).map(compare_batch).sum::<Result<usize>>()?;
    ensure!(count >= modules.len() * 9 / 10, "SPIRV-Cross reflects on only {count} of {} modules", modules.len());
    Ok(count)
}

/// Runs all the checks, and gives the C functions that the classes call.
pub(super) fn check(prefix: &Path, modules: &[PathBuf]) -> Result<BTreeSet<String>> {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    let ours = Side::ours(prefix);
    let theirs = Side::theirs(folder)?;
    let build_both = |test| {
        let (our_program, their_program) = rayon::join(|| ours.build(test, folder), || theirs.build(test, folder));
        anyhow::Ok((our_program?, their_program?))
    };

    let (our_test, their_test) = build_both("cross")?;
    let logs = tempfile::tempdir()?;
    let mut our_run = Command::new(&our_test);
    our_run.env("ASAN_OPTIONS", "detect_leaks=1");
    our_run.env("LD_DEBUG", "bindings").env("LD_DEBUG_OUTPUT", logs.path().join("bindings"));
    let printed = output(&mut our_run).context("in cross.cpp")?;
    let expected = output(&mut Command::new(their_test)).context("in cross.cpp, with SPIRV-Cross")?;
    ensure_same("cross.cpp", &printed, &expected)?;
    ensure_all_options_passed(prefix)?;
    let members = ensure_all_members_used(&ours, &our_test, folder)?;

    let (our_reflection, their_reflection) = build_both("cross_reflection")?;
    let alike = compare_reflection(&our_reflection, &their_reflection, modules)?;
    println!("The test of SPIRV-Cross's C++ interface uses all {members} functions; {alike} modules reflect alike.");
    bound_symbols(logs.path(), &our_test)
}
