//! The fuzzer and the reducer on one small shader.

mod fuzzing;
mod reducing;

use spirv_kit_ir::Module;
use spirv_kit_ir::grammar::{Op, TargetEnv};

fn test_file(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../test-data/mutate/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn shader() -> Module {
    spirv_kit_binary::read(&spirv_kit_text::assemble(test_file("collatz.spvasm"), &Default::default()).unwrap())
        .unwrap()
}

fn has(module: &Module, op: Op) -> bool {
    module.insts().any(|inst| inst.op() == op)
}

fn is_valid(module: &Module) -> bool {
    spirv_kit_val::validate(module, TargetEnv::default()).is_ok()
}
