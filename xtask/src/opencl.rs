//! `cargo xtask opencl`: links OpenCL C sources that a real compiler has compiled apart.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use spirv_kit::link::{Input, Options, link};
use spirv_kit::{Module, binary};
use spirv_kit_bench::paths;
use spirv_kit_bench::reference::Reference;

const SOURCES: [&str; 3] = ["kernel.cl", "library.cl", "limits.cl"];
const CLANG_FLAGS: &str = "-c -target spir64 -cl-std=CL2.0 -O2 -Xclang -no-opaque-pointers -emit-llvm -o";

fn execute(command: &mut Command) -> Result<()> {
    let name = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("cannot run {name}; Debian has a package of that name"))?;
    ensure!(status.success(), "{name} failed");
    Ok(())
}

fn compile(name: &str, folder: &Path) -> Result<Module> {
    let (bitcode, module) = (folder.join(name).with_extension("bc"), folder.join(name).with_extension("spv"));
    let source = paths::root().join("test-data/link/opencl").join(name);
    execute(Command::new("clang-15").args(CLANG_FLAGS.split(' ')).arg(&bitcode).arg(source))?;
    execute(Command::new("llvm-spirv-15").arg("--spirv-max-version=1.0").arg(&bitcode).arg("-o").arg(&module))?;
    Ok(binary::read_bytes(&std::fs::read(module)?)?)
}

pub(crate) fn run() -> Result<()> {
    let folder = paths::root().join("target/opencl");
    std::fs::create_dir_all(&folder)?;
    let modules = SOURCES.iter().map(|name| compile(name, &folder)).collect::<Result<Vec<_>>>()?;
    let inputs: Vec<_> = SOURCES.iter().zip(&modules).map(|(name, module)| Input::new(name, module)).collect();
    ensure!(link(&inputs[..2], &Options::default()).is_err(), "linking succeeds without {}", SOURCES[2]);

    let reference = Reference::load()?;
    let judge = reference.judge(&["--target-env", "opencl2.0"].map(str::to_owned))?;
    let mut functions = Vec::new();
    for only_needed in [false, true] {
        let mut options = Options::default();
        (options.only_needed, options.verify_ids) = (only_needed, true);
        let linked = link(&inputs, &options)?.module;
        judge.validate(&binary::write(&linked)).map_err(|message| anyhow!("the result is invalid: {message}"))?;
        ensure!(linked.functions().all(|function| linked.entry_block(function).is_some()), "an import is left");
        functions.push(linked.functions().count());
    }
    ensure!(functions[1] + 1 == functions[0], "--only-needed should drop one function, and leaves {functions:?}");
    println!("{} sources link into a valid module, with and without --only-needed.", SOURCES.len());
    Ok(())
}
