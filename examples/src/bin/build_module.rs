//! Builds a fragment shader from nothing.

use spirv_kit::grammar::{
    AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel, Op, StorageClass, Version,
};
use spirv_kit::ir::Builder;
use spirv_kit::{TargetEnv, text, val};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut builder = Builder::new(Version::V1_3);
    builder.add_capability(Capability::Shader);
    builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    let (void, float) = (builder.void_type(), builder.float_type(32));
    let vec4 = builder.vector_type(float, 4);
    let color = builder.variable(StorageClass::Output, vec4, None);
    builder.decorate(color, Decoration::Location, 0);

    let (main, _) = builder.begin_function(void, &[]);
    let lanes = [1.0, 0.5, 0.0, 1.0].map(|lane: f32| builder.scalar_constant(float, lane.to_bits().into()));
    let orange = builder.composite_constant(vec4, &lanes);
    builder.emit(Op::Store, (color, orange));
    builder.emit(Op::Return, ());
    builder.entry_point(ExecutionModel::Fragment, main, "main", &[color]);
    builder.execution_mode(main, ExecutionMode::OriginUpperLeft, ());

    let module = builder.finish()?;
    val::validate(&module, TargetEnv::Vulkan1_1)?;
    print!("{}", String::from_utf8(text::disassemble_module(&module, &Default::default()))?);
    Ok(())
}
