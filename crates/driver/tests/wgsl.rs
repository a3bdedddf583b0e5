//! Stages that are linked for WebGPU.

use spirv_kit_driver::{Compiler, Options, Target, link};

/// A stage with a storage buffer of one word, `%word`, that `body` may use.
fn stage(model: &str, body: &str) -> Compiler {
    let mode = if model == "Fragment" { "OpExecutionMode %main OriginUpperLeft" } else { "" };
    let text = format!(
        "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint {model} %main \"main\" %data %copy {mode}
         OpName %data \"data\" OpDecorate %Block Block OpMemberDecorate %Block 0 Offset 0
         OpDecorate %data DescriptorSet 0 OpDecorate %data Binding 0
         %void = OpTypeVoid %action = OpTypeFunction %void %uint = OpTypeInt 32 0 %zero = OpConstant %uint 0
         %Block = OpTypeStruct %uint %to_block = OpTypePointer StorageBuffer %Block %data = OpVariable %to_block StorageBuffer
         %to_word = OpTypePointer StorageBuffer %uint %to_own = OpTypePointer Private %uint %copy = OpVariable %to_own Private
         %main = OpFunction %void None %action %entry = OpLabel %word = OpAccessChain %to_word %data %zero
         {body} OpReturn OpFunctionEnd"
    );
    let words = spirv_kit_text::assemble(text, &Default::default()).unwrap();
    let mut options = Options::default();
    options.validate = false;
    Compiler::from_words(&words, Target::Wgsl(Default::default()), &options).unwrap()
}

#[test]
fn one_entry_of_the_layout_has_to_serve_both_stages() {
    let read = "%value = OpLoad %uint %word OpStore %copy %value";
    assert_eq!(link(&[stage("Vertex", read), stage("Fragment", read)]).unwrap().len(), 2);
    let error = link(&[stage("Fragment", "OpStore %word %zero"), stage("Vertex", read)]).unwrap_err();
    assert!(error.to_string().contains("use data in ways"), "{error}");
}
