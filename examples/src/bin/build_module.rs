//! Builds a fragment shader from nothing.

use spirv_kit::grammar::{
    AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel, StorageClass, Version,
};
use spirv_kit::ir::{Builder, InstBuilder};
use spirv_kit::{TargetEnv, text, val};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut builder = Builder::new(Version::V1_3);
    builder.add_capability(Capability::Shader);
    builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    let vec4 = builder.type_for::<[f32; 4]>();
    let color = builder.variable(StorageClass::Output, vec4, None);
    builder.decorate(color, Decoration::Location, 0);

    let void = builder.void_type();
    let (main, _) = builder.begin_function(void, &[]);
    let orange = builder.constant_of([1.0_f32, 0.5, 0.0, 1.0]);
    builder.store(color, orange);
    builder.return_void();
    builder.entry_point(ExecutionModel::Fragment, main, "main", &[color]);
    builder.execution_mode(main, ExecutionMode::OriginUpperLeft, ());

    let module = builder.finish()?;
    val::validate(&module, TargetEnv::Vulkan1_1)?;
    print!("{}", text::disassemble_module_to_string(&module, &Default::default()));
    Ok(())
}
