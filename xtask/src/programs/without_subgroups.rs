//! Generated programs for a judge that cannot run subgroup operations.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use spirv_kit::{Module, binary};
use spirv_kit_bench::paths;

use super::generator;

pub(crate) const ADDRESSED_BINDING: u32 = generator::ADDRESSED_BINDING;

/// What each operation gives in a subgroup of one invocation.
const MACROS: [&str; 7] = [
    "subgroupAdd(value) (value)",
    "subgroupMax(value) (value)",
    "subgroupExclusiveAdd(value) 0u",
    "subgroupBallot(vote) uvec4(vote)",
    "subgroupBroadcastFirst(value) (value)",
    "subgroupElect() true",
    "subgroupAny(vote) (vote)",
];

/// The program with this seed, as if each invocation were a subgroup of its own.
pub(crate) fn without_subgroups(seed: u64) -> Result<Module> {
    let source = generator::program(seed, generator::Features::All);
    let (version, rest) = source.split_once('\n').context("the program is empty")?;
    let macros: String = MACROS.iter().map(|definition| format!("#define {definition}\n")).collect();
    compile(&format!("{version}\n{macros}{rest}"), seed)
}

/// A program within WebGPU's types.
pub(crate) fn for_webgpu(seed: u64) -> Result<Module> {
    compile(&generator::program(seed, generator::Features::WebGpu), seed)
}

fn compile(source: &str, seed: u64) -> Result<Module> {
    let folder = tempfile::tempdir()?;
    let input = folder.path().join("program.comp");
    let output = folder.path().join("program.spv");
    std::fs::write(&input, source)?;

    let environment = if seed.is_multiple_of(2) { "vulkan1.1" } else { "vulkan1.3" };
    let mut glslang = Command::new(paths::judges()?.join("bin/glslang"));
    let run =
        glslang.args(["-V", "--quiet", "--target-env", environment]).arg(&input).arg("-o").arg(&output).output()?;
    ensure!(run.status.success(), "glslang refuses seed {seed}: {}", String::from_utf8_lossy(&run.stdout));
    Ok(binary::read_bytes(&std::fs::read(output)?)?)
}
