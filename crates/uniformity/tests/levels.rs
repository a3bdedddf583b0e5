//! The levels of small functions, worked out by reading them.

use spirv_kit_ir::{ControlFlow, Id, Module, Section};
use spirv_kit_uniformity::Level::{self, Dispatch, Invocation, Subgroup, Workgroup};
use spirv_kit_uniformity::{Sources, Uniformity};

/// `main` starts with `%own`, `%group` and `%push`, and with the conditions `%varies` and `%agrees`.
fn module(names: &[&str], body: &str) -> Module {
    let names: String = names.iter().map(|name| format!("OpName %{name} \"{name}\"\n")).collect();
    let source = format!(
        r#"OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main" {names}
        OpDecorate %index BuiltIn LocalInvocationIndex OpDecorate %groups BuiltIn NumSubgroups
        %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0 %one = OpConstant %uint 1 %three = OpConstant %uint 3
        %block = OpTypeStruct %uint %push_block = OpTypePointer PushConstant %block
        %push_uint = OpTypePointer PushConstant %uint %constants = OpVariable %push_block PushConstant
        %input = OpTypePointer Input %uint %index = OpVariable %input Input %groups = OpVariable %input Input
        %local = OpTypePointer Function %uint %by_pointer = OpTypeFunction %uint %local
        %main = OpFunction %void None %action %entry = OpLabel
        %first = OpVariable %local Function %second = OpVariable %local Function
        %own = OpLoad %uint %index %group = OpLoad %uint %groups
        %slot = OpAccessChain %push_uint %constants %zero %push = OpLoad %uint %slot
        %varies = OpULessThan %bool %own %three %agrees = OpULessThan %bool %push %three
        {body} OpFunctionEnd"#
    );
    spirv_kit_binary::read(&spirv_kit_text::assemble(source, &Default::default()).unwrap()).unwrap()
}

fn level_of(module: &Module, uniformity: &Uniformity, id: Id) -> Level {
    module.block_named(id).map_or_else(|| uniformity.value(id), |block| uniformity.block(block))
}

/// Each name is that of a value or of a label.
#[track_caller]
fn check(body: &str, expected: &[(&str, Level)]) {
    let names: Vec<&str> = expected.iter().map(|&(name, _)| name).collect();
    let module = module(&names, body);
    let uniformity = Uniformity::of_module(&module);
    let levels = module.section(Section::Names).map(|name| level_of(&module, &uniformity, name.id_at(0)));
    assert_eq!(Vec::from_iter(names.into_iter().zip(levels)), expected);
}

#[test]
fn a_result_is_as_uniform_as_its_least_uniform_operand() {
    check(
        "%a = OpIAdd %uint %push %one %b = OpIAdd %uint %a %group %c = OpIAdd %uint %b %own
         %d = OpGroupNonUniformIAdd %uint %three Reduce %c %e = OpGroupNonUniformIAdd %uint %three InclusiveScan %one
         OpReturn",
        &[("a", Dispatch), ("b", Workgroup), ("c", Invocation), ("d", Subgroup), ("e", Invocation)],
    );
}

fn selection(condition: &str, end_of_side: &str) -> String {
    format!(
        "OpSelectionMerge %merge None OpBranchConditional {condition} %side %merge
         %side = OpLabel %inner = OpIAdd %uint %push %one {end_of_side} %merge = OpLabel"
    )
}

#[test]
fn invocations_meet_at_a_merge_block_but_its_phis_remember_the_branch() {
    for (condition, level) in [("%varies", Invocation), ("%agrees", Dispatch)] {
        let body = selection(condition, "OpBranch %merge") + " %phi = OpPhi %uint %one %side %zero %entry OpReturn";
        check(&body, &[("side", level), ("inner", Dispatch), ("merge", Dispatch), ("phi", level)]);
    }
}

#[test]
fn those_that_return_or_end_are_missing_at_the_merge_block() {
    check(&(selection("%varies", "OpReturn") + " OpReturn"), &[("merge", Invocation)]);
    check(&(selection("%varies", "OpKill") + " OpReturn"), &[("merge", Invocation)]);
    check(&(selection("%varies", "OpUnreachable") + " OpReturn"), &[("merge", Dispatch)]);
    check(&(selection("%agrees", "OpReturn") + " OpReturn"), &[("merge", Dispatch)]);
}

fn counting_loop(limit: &str) -> String {
    format!(
        "OpBranch %header %header = OpLabel %i = OpPhi %uint %zero %entry %next %latch
         OpLoopMerge %after %latch None OpBranch %body
         %body = OpLabel %done = OpIEqual %bool %i {limit} OpSelectionMerge %stay None OpBranchConditional %done %leave %stay
         %leave = OpLabel OpBranch %after %stay = OpLabel OpBranch %latch
         %latch = OpLabel %next = OpIAdd %uint %i %one OpBranch %header
         %after = OpLabel %last = OpCopyObject %uint %i OpReturn"
    )
}

#[test]
fn a_counter_is_uniform_in_a_divergent_loop_and_not_after_it() {
    check(&counting_loop("%own"), &[("i", Dispatch), ("body", Invocation), ("after", Dispatch), ("last", Invocation)]);
    check(&counting_loop("%group"), &[("i", Dispatch), ("body", Workgroup), ("after", Dispatch), ("last", Workgroup)]);

    let module = module(&["last"], &counting_loop("%own"));
    let last = module.def(module.section(Section::Names).next().unwrap().id_at(0)).unwrap();
    assert_eq!(Uniformity::of_module(&module).operand(last, last.id_at(0)), Invocation);
}

#[test]
fn a_loop_without_a_header_carries_values_too() {
    check(
        "OpBranch %again %again = OpLabel %i = OpPhi %uint %zero %entry %next %again %next = OpIAdd %uint %i %one
         %done = OpIEqual %bool %i %own OpBranchConditional %done %after %again
         %after = OpLabel %last = OpCopyObject %uint %next OpReturn",
        &[("last", Invocation)],
    );
}

#[test]
fn a_variable_is_uniform_if_all_store_the_same_together() {
    let body = "OpStore %first %push OpStore %second %push ".to_owned()
        + &selection("%varies", "OpStore %second %one OpBranch %merge")
        + " %a = OpLoad %uint %first %b = OpLoad %uint %second OpReturn";
    check(&body, &[("a", Dispatch), ("b", Invocation)]);
}

const CALL: &str = "OpStore %first %group %result = OpFunctionCall %uint %callee %first %seen = OpLoad %uint %first
    OpBranch %later %later = OpLabel OpReturn OpFunctionEnd
    %callee = OpFunction %uint None %by_pointer %pointer = OpFunctionParameter %local %start = OpLabel
    %read = OpLoad %uint %pointer";

#[test]
fn calls_are_followed_in_both_directions() {
    check(&format!("{CALL} OpReturnValue %read"), &[("result", Workgroup), ("seen", Workgroup), ("start", Dispatch)]);
    check(
        &format!("{CALL} %other = OpLoad %uint %index OpStore %pointer %other OpReturnValue %one"),
        &[("result", Dispatch), ("seen", Invocation)],
    );
    let discards = "%x = OpLoad %uint %index %if = OpIEqual %bool %x %one OpSelectionMerge %on None
        OpBranchConditional %if %end %on %end = OpLabel OpKill %on = OpLabel OpReturnValue %one";
    check(&format!("{CALL} {discards}"), &[("later", Invocation)]);
}

#[test]
fn one_function_alone_knows_nothing_of_its_calls() {
    let module = module(&["push", "result", "seen"], &format!("{CALL} OpReturnValue %one"));
    let main = module.functions().next().unwrap();
    let uniformity = Uniformity::of_function(&module, &Sources::of(&module), main, &ControlFlow::new(&module, main));
    let levels = module.section(Section::Names).map(|name| uniformity.value(name.id_at(0)));
    assert_eq!(Vec::from_iter(levels), [Dispatch, Invocation, Invocation]);
}
