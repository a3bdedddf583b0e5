//! Compiles a shader while the crate is built. `src/bin/built_shader.rs` includes the results.

use std::path::PathBuf;
use std::{env, fs};

use spirv_kit::{TargetEnv, binary, cross, opt, text, val};

const SOURCE: &str = "shaders/tint.spvasm";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={SOURCE}");
    let mut module = binary::read(&text::assemble(fs::read(SOURCE)?, &TargetEnv::Vulkan1_1.into())?)?;
    val::validate(&module, TargetEnv::Vulkan1_1)?;
    opt::Pipeline::performance().run(&mut module)?;

    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo sets OUT_DIR")?);
    fs::write(folder.join("tint.spv"), binary::write_bytes(&module))?;
    fs::write(folder.join("tint.metal"), cross::msl(&module, &Default::default())?.source)?;
    Ok(())
}
