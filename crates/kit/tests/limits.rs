//! Modules that are as deep as the limits allow go through every tool on a small stack.

#![cfg(all(feature = "front", feature = "link", feature = "interp", feature = "mutate"))]

use spirv_kit::opt::Pipeline;
use spirv_kit::reflect::Reflection;
use spirv_kit::{Module, TargetEnv, binary, cross, interp, link, mutate, text, val};

const STACK_BYTES: usize = 512 << 10;
/// Far more levels than that stack has room for, if anything recursed on them.
const LONG: usize = 5000;

/// The lines for each of `levels`, with `N` for the level and `M` for the one before.
fn each(levels: impl Iterator<Item = usize>, lines: &str) -> String {
    let fill = |level: usize| lines.replace("_N", &format!("_{level}")).replace("_M", &format!("_{}", level - 1));
    levels.map(|level| fill(level) + "\n").collect()
}

/// A shader that reads `%input` and writes `%output`.
fn shader(declarations: &str, body: &str, functions: &str) -> Module {
    let source = format!(
        "OpCapability Shader OpMemoryModel Logical GLSL450
         OpEntryPoint Fragment %main \"main\" %input %output OpExecutionMode %main OriginUpperLeft
         OpDecorate %input Location 0 OpDecorate %input Flat OpDecorate %output Location 0
         %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %int = OpTypeInt 32 1
         %zero = OpConstant %int 0 %one = OpConstant %int 1
         %in = OpTypePointer Input %int %input = OpVariable %in Input
         %out = OpTypePointer Output %int %output = OpVariable %out Output
         {declarations}
         %main = OpFunction %void None %action %entry = OpLabel {body} OpReturn OpFunctionEnd {functions}"
    );
    binary::read(&text::assemble(source, &TargetEnv::Vulkan1_0.into()).unwrap()).unwrap()
}

fn nested(depth: usize, opening: &str, closing: &str) -> Module {
    let (opening, closing) = (each(1..=depth, opening), each((1..=depth).rev(), closing));
    let test = "%x = OpLoad %int %input %test = OpSLessThan %bool %x %one";
    shader("", &format!("{test} {opening} OpStore %output %x {closing}"), "")
}

fn selections(depth: usize) -> Module {
    let opening = "OpSelectionMerge %end_N None OpBranchConditional %test %then_N %end_N %then_N = OpLabel";
    nested(depth, opening, "OpBranch %end_N %end_N = OpLabel OpStore %output %x")
}

fn loops(depth: usize) -> Module {
    let opening = "OpBranch %head_N %head_N = OpLabel OpLoopMerge %end_N %next_N None
        OpBranchConditional %test %body_N %end_N %body_N = OpLabel";
    nested(depth, opening, "OpBranch %next_N %next_N = OpLabel OpBranch %head_N %end_N = OpLabel")
}

/// A variable of a type that `wrap` nests, with an initializer, and an access to its core in single steps.
fn types(depth: usize, wrap: &str) -> Module {
    let level = format!("%t_N = {wrap} %p_N = OpTypePointer Function %t_N %c_N = OpConstantComposite %t_N %c_M");
    let core = "%t_0 = OpTypeFloat 32 %p_0 = OpTypePointer Function %t_0 %c_0 = OpConstant %t_0 2";
    let steps = each((1..=depth).rev(), "%v_M = OpAccessChain %p_M %v_N %zero");
    let body = format!(
        "%v_{depth} = OpVariable %p_{depth} Function %c_{depth} {steps}
         %f = OpLoad %t_0 %v_0 %i = OpConvertFToS %int %f OpStore %output %i"
    );
    shader(&format!("{core} {}", each(1..=depth, &level)), &body, "")
}

/// Runs every tool, and gives the answers of the three translators.
fn survive(module: Module) -> [Result<(), String>; 3] {
    let check = |module: &Module| val::validate(module, TargetEnv::Vulkan1_0).unwrap();
    let work = move || {
        check(&module);
        let mut style = text::DisassembleOptions::default();
        (style.nested_indent, style.reorder_blocks, style.comments) = (true, true, true);
        text::assemble(text::disassemble_module(&module, &style), &Default::default()).unwrap();
        for pipeline in [Pipeline::performance(), Pipeline::size(), Pipeline::legalization()] {
            match pipeline.apply(module.clone()) {
                Ok(optimized) => check(&optimized),
                Err(error) => assert_eq!(error.to_string(), "arrays and structs nest more than 255 deep"),
            }
        }
        _ = interp::run(&module, &Default::default());
        _ = Reflection::new(&module);
        check(&link::link(&[link::Input::new("deep", &module)], &Default::default()).unwrap().module);
        let mut one_step = mutate::ReduceOptions::default();
        one_step.step_limit = 1;
        mutate::reduce(&module, &one_step, |_| true).unwrap();
        let translations = [
            cross::glsl(&module, &Default::default()).map(drop),
            cross::hlsl(&module, &Default::default()).map(drop),
            cross::msl(&module, &Default::default()).map(drop),
        ];
        translations.map(|result| result.map_err(|error| error.to_string()))
    };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap().join().unwrap()
}

fn assert_translated(module: Module) {
    assert_eq!(survive(module), [Ok(()), Ok(()), Ok(())]);
}

fn assert_not_translated(module: Module, limit: &str) {
    for answer in survive(module) {
        assert!(answer.as_ref().is_err_and(|message| message.contains(limit)), "{answer:?}");
    }
}

fn assert_invalid(module: &Module, limit: &str) {
    let message = val::validate(module, TargetEnv::Vulkan1_0).unwrap_err().to_string();
    assert!(message.contains(limit), "{message}");
}

#[test]
fn control_flow_nests_up_to_its_limits() {
    for make in [selections, loops] {
        assert_translated(make(250));
        assert_not_translated(make(1022), "256");
        assert_invalid(&make(1025), "1023");
    }
}

#[test]
fn structures_nest_up_to_their_limit() {
    assert_translated(types(254, "OpTypeStruct %t_M"));
    assert_invalid(&types(256, "OpTypeStruct %t_M"), "255");
}

#[test]
fn arrays_nest_without_end_but_in_translating_and_optimizing() {
    assert_translated(types(254, "OpTypeArray %t_M %one"));
    assert_not_translated(types(LONG, "OpTypeArray %t_M %one"), "255");
}

#[test]
fn values_depend_on_each_other_without_end() {
    let steps = each(1..=LONG, "%x_N = OpIMul %int %x_M %x_0");
    assert_translated(shader("", &format!("%x_0 = OpLoad %int %input {steps} OpStore %output %x_{LONG}"), ""));
    let constants =
        format!("%x_0 = OpSpecConstant %int 3 {}", each(1..=LONG, "%x_N = OpSpecConstantOp %int IMul %x_M %x_0"));
    assert_translated(shader(&constants, &format!("OpStore %output %x_{LONG}"), ""));
}

#[test]
fn calls_nest_without_end() {
    let callers = "%f_N = OpFunction %void None %action %l_N = OpLabel %r_N = OpFunctionCall %void %f_M
        OpReturn OpFunctionEnd";
    let last = "%f_0 = OpFunction %void None %action %l_0 = OpLabel OpStore %output %one OpReturn OpFunctionEnd";
    let functions = each((1..=LONG).rev(), callers) + last;
    assert_translated(shader("", &format!("%r = OpFunctionCall %void %f_{LONG}"), &functions));
}
