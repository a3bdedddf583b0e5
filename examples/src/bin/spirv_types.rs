//! Takes and returns the enums of the `spirv` crate, which rspirv and naga use.

use spirv_kit::{Module, binary};

fn count(module: &Module, op: spirv::Op) -> usize {
    module.insts().filter(|inst| inst.op() == op.into()).count()
}

/// A capability that is newer than the `spirv` crate has no variant there.
fn capabilities(module: &Module) -> Vec<spirv::Capability> {
    module.features().capabilities().filter_map(|capability| capability.try_into().ok()).collect()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let module = binary::read_bytes(include_bytes!(concat!(env!("OUT_DIR"), "/tint.spv")))?;
    println!("{} loads, under {:?}", count(&module, spirv::Op::Load), capabilities(&module));
    Ok(())
}
