//! What single passes make of small modules, through the typed interface.

mod debug_info;
mod interface;
mod portability;
mod specializing;
mod values;

use spirv_kit_grammar::{Op, TargetEnv};
use spirv_kit_ir::{Id, Module, view};
use spirv_kit_opt::{Error, Pass, Pipeline};

/// The parts of a compute shader, each of which goes to its place.
#[derive(Default)]
struct Shader<'s> {
    /// Capabilities, extensions and imports.
    head: &'s str,
    /// Global variables that `main` uses, besides `%data`.
    interface: &'s str,
    /// Strings and decorations.
    annotations: &'s str,
    declarations: &'s str,
    /// The code of `main`.
    body: &'s str,
    functions: &'s str,
}

impl Shader<'_> {
    /// A valid module in which `%data` is a storage buffer of four integers.
    fn build(&self) -> Module {
        let Self { head, interface, annotations, declarations, body, functions } = self;
        let source = format!(
            r#"OpCapability Shader {head} OpMemoryModel Logical GLSL450
               OpEntryPoint GLCompute %main "main" %data {interface} OpExecutionMode %main LocalSize 1 1 1
               {annotations} OpDecorate %cells ArrayStride 4 OpDecorate %Data Block OpMemberDecorate %Data 0 Offset 0
               OpDecorate %data DescriptorSet 0 OpDecorate %data Binding 0
               %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool
               %uint = OpTypeInt 32 0 %float = OpTypeFloat 32 %uvec2 = OpTypeVector %uint 2
               %c0 = OpConstant %uint 0 %c1 = OpConstant %uint 1 %c2 = OpConstant %uint 2 %c4 = OpConstant %uint 4
               %cells = OpTypeArray %uint %c4 %Data = OpTypeStruct %cells
               %to_data = OpTypePointer StorageBuffer %Data %to_cell = OpTypePointer StorageBuffer %uint
               %data = OpVariable %to_data StorageBuffer {declarations}
               %main = OpFunction %void None %action %entry = OpLabel {body} OpReturn OpFunctionEnd {functions}"#
        );
        let words = spirv_kit_text::assemble(source, &ENV.into()).unwrap();
        let module = spirv_kit_binary::read(&words).unwrap();
        assert_eq!(spirv_kit_val::validate(&module, ENV), Ok(()), "the input is invalid");
        module
    }

    fn try_pass(&self, pass: impl Pass + 'static) -> Result<Module, Error> {
        Pipeline::new().then(pass).apply(self.build())
    }

    /// The module after `pass`, which must be valid.
    fn after(&self, pass: impl Pass + 'static) -> Module {
        let module = self.try_pass(pass).unwrap();
        assert_eq!(spirv_kit_val::validate(&module, ENV), Ok(()));
        module
    }
}

const ENV: TargetEnv = TargetEnv::Universal1_5;

fn count(module: &Module, op: Op) -> usize {
    module.insts().filter(|inst| inst.op() == op).count()
}

/// Every instruction that fits a view, in order.
fn all<'m, V: view::View<'m>>(module: &'m Module) -> Vec<V> {
    module.insts().filter_map(|inst| inst.view()).collect()
}

/// What each store writes, if that is a constant.
fn stored_constants(module: &Module) -> Vec<Option<u32>> {
    all::<view::Store>(module).iter().map(|store| module.u32_value(store.object)).collect()
}

fn values(module: &Module, ids: &[Id]) -> Vec<Option<u32>> {
    ids.iter().map(|&id| module.u32_value(id)).collect()
}
