//! Lists what a Vulkan pipeline layout needs for a shader.

use spirv_kit::binary;
use spirv_kit::reflect::{Reflection, ResourceKind};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let module = binary::read_bytes(include_bytes!(concat!(env!("OUT_DIR"), "/tint.spv")))?;
    let reflection = Reflection::new(&module)?;
    let entry = reflection.entry_point(Some("main"), None)?;
    for resource in reflection.used_resources(&entry) {
        if let Some((set, binding)) = resource.set.zip(resource.binding) {
            println!("set {set}, binding {binding}: {:?} for {}", resource.kind, entry.stage);
        } else if let Some(size) = resource.size.filter(|_| resource.kind == ResourceKind::PushConstants) {
            println!("{size} bytes of push constants for {}", entry.stage);
        }
    }
    Ok(())
}
