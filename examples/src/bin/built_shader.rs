//! Includes what `build.rs` has compiled.

const SPIRV: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/tint.spv"));
const METAL: &str = include_str!(concat!(env!("OUT_DIR"), "/tint.metal"));

fn main() {
    println!("// From {} bytes of SPIR-V:\n{METAL}", SPIRV.len());
}
