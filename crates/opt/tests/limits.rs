//! Modules grow only so far, and those that are too deep or not sound are refused.

use spirv_kit_grammar::{Op, TargetEnv};
use spirv_kit_ir::Module;
use spirv_kit_opt::{ErrorKind, Pipeline, passes};

/// The lines for each level from 1, with `_N` for the level and `_M` for the one before.
fn each(levels: usize, lines: &str) -> String {
    let fill = |level: usize| lines.replace("_N", &format!("_{level}")).replace("_M", &format!("_{}", level - 1));
    (1..=levels).map(|level| fill(level) + "\n").collect()
}

/// A SPIR-V 1.0 shader that can read `%input` and write `%output`.
fn shader(declarations: &str, body: &str, functions: &str) -> Module {
    let source = format!(
        "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main \"main\" %input %output
         OpDecorate %input Location 0 OpDecorate %output Location 0
         %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %int = OpTypeInt 32 1
         %zero = OpConstant %int 0 %one = OpConstant %int 1 %maybe = OpSpecConstantTrue %bool
         %in = OpTypePointer Input %int %input = OpVariable %in Input
         %out = OpTypePointer Output %int %output = OpVariable %out Output {declarations}
         %main = OpFunction %void None %action %entry = OpLabel {body} OpReturn OpFunctionEnd {functions}"
    );
    spirv_kit_binary::read(&spirv_kit_text::assemble(source, &TargetEnv::Vulkan1_0.into()).unwrap()).unwrap()
}

fn after(module: &Module, flags: &str) -> Module {
    let changed = Pipeline::from_flags(flags.split(' ')).unwrap().apply(module.clone()).unwrap();
    spirv_kit_val::validate(&changed, TargetEnv::Vulkan1_0).unwrap();
    changed
}

fn count(module: &Module, op: Op) -> usize {
    module.insts().filter(|inst| inst.op() == op).count()
}

fn assert_refused(module: &Module, flag: &str, kind: ErrorKind, cause: &str) {
    let error = Pipeline::from_flags([flag]).unwrap().apply(module.clone()).expect_err(cause);
    assert!(error.kind() == kind && error.to_string().contains(cause), "{flag}: `{error}` is not `{cause}`");
}

/// Each function runs `body`, which calls the one before.
fn calls(levels: usize, body: &str) -> Module {
    let first = "%f_0 = OpFunction %void None %action %l_0 = OpLabel %x = OpLoad %int %output
        %y = OpIMul %int %x %x OpStore %output %y OpReturn OpFunctionEnd";
    let other = format!("%f_N = OpFunction %void None %action %l_N = OpLabel {body} OpReturn OpFunctionEnd");
    shader("", &format!("%r = OpFunctionCall %void %f_{levels}"), &(each(levels, &other) + first))
}

#[test]
fn calls_that_double_at_each_level_are_not_all_inlined() {
    let doubling = |levels| calls(levels, "%a_N = OpFunctionCall %void %f_M %b_N = OpFunctionCall %void %f_M");
    for flag in ["--inline-entry-points-exhaustive", "--legalize-hlsl"] {
        assert_eq!(count(&after(&doubling(5), flag), Op::IMul), 32);
        assert_refused(&doubling(70), flag, ErrorKind::Limit, "more than 2097152 instructions");
    }
    for flag in ["-O", "-Os"] {
        assert!(after(&doubling(70), flag).inst_count() < 5000, "{flag}");
    }
}

#[test]
fn inlining_does_not_nest_constructs_too_deep() {
    let guarded = "OpSelectionMerge %end_N None OpBranchConditional %maybe %then_N %end_N
        %then_N = OpLabel %a_N = OpFunctionCall %void %f_M OpBranch %end_N %end_N = OpLabel";
    for flag in ["-O", "--inline-entry-points-exhaustive"] {
        assert_eq!(count(&after(&calls(200, guarded), flag), Op::Function), 1);
        assert!(count(&after(&calls(1100, guarded), flag), Op::Function) > 1);
    }
}

#[test]
fn a_loop_is_unrolled_only_if_the_copies_fit() {
    let counting = |trip_count: u32| {
        let body = "OpBranch %head %head = OpLabel %i = OpPhi %int %zero %entry %next %body
            %goes_on = OpSLessThan %bool %i %trip_count OpLoopMerge %end %body Unroll OpBranchConditional %goes_on %body %end
            %body = OpLabel OpStore %output %i %next = OpIAdd %int %i %one OpBranch %head %end = OpLabel";
        shader(&format!("%trip_count = OpConstant %int {trip_count}"), body, "")
    };
    let loops_left =
        |flag| [3, 16, 100, 1 << 30].map(|trip_count| count(&after(&counting(trip_count), flag), Op::LoopMerge));
    assert_eq!(loops_left("--loop-unroll"), [0, 0, 0, 1]);
    assert_eq!(loops_left("-O"), [0, 0, 1, 1]);
    assert_eq!(loops_left("-Os"), [0, 1, 1, 1]);
    let stores = |factor| count(&after(&counting(9), &format!("--loop-unroll-partial={factor}")), Op::Store);
    assert_eq!([3, 1 << 30].map(stores), [3, 1]);
}

#[test]
fn a_deep_nest_of_short_loops_is_not_unrolled_level_by_level() {
    let opening = "OpBranch %head_N %head_N = OpLabel %i_N = OpPhi %int %zero %body_M %next_N %step_N
        %goes_on_N = OpSLessThan %bool %i_N %two OpLoopMerge %end_N %step_N Unroll
        OpBranchConditional %goes_on_N %body_N %end_N %body_N = OpLabel";
    let closing =
        "OpBranch %step_N %step_N = OpLabel %next_N = OpIAdd %int %i_N %one OpBranch %head_N %end_N = OpLabel";
    let body = format!(
        "OpBranch %body_0 %body_0 = OpLabel {} %x = OpLoad %int %output %y = OpIMul %int %x %x OpStore %output %y {}",
        each(40, opening),
        Vec::from_iter(each(40, closing).lines().rev()).join(" ")
    );
    let nest = shader("%two = OpConstant %int 2", &body, "");
    assert!(words(&after(&nest, "-O")) < words(&nest) * 5 / 4);
}

fn words(module: &Module) -> usize {
    spirv_kit_binary::write(module).len()
}

/// `code` may store to `count` variables, which are all read after it.
fn variables(count: usize, code: &str) -> Module {
    let declared = each(count, "%v_N = OpVariable %local Function %zero");
    let reads = each(count, "%held_N = OpLoad %int %v_N %sum_N = OpIMul %int %sum_M %held_N");
    let body = format!("{declared} %sum_0 = OpLoad %int %input {code} {reads} OpStore %output %sum_{count}");
    shader("%local = OpTypePointer Function %int", &body, "")
}

/// Few variables become values, and many do not make the module grow with their square.
fn assert_phis_are_bounded(shape: impl Fn(usize) -> Module) {
    let [half, large] = [500, 1000].map(&shape);
    for flag in ["-O", "--ssa-rewrite"] {
        assert_eq!(count(&after(&shape(8), flag), Op::Variable), 2, "{flag}");
        assert!(words(&after(&large, flag)) < words(&after(&half, flag)) * 9 / 4, "{flag}");
    }
    assert!(words(&after(&large, "-O")) < 2 * words(&large));
    // Even a few such phis can be longer than the loads and stores that they replace.
    for module in [shape(8), large] {
        assert!(words(&after(&module, "-Os")) <= words(&module));
    }
}

#[test]
fn a_variable_for_each_case_gives_bounded_phis() {
    assert_phis_are_bounded(|count| {
        let targets: String = (1..=count).map(|case| format!("{case} %case_{case} ")).collect();
        let cases = each(count, "%case_N = OpLabel OpStore %v_N %sum_0 OpBranch %end");
        variables(count, &format!("OpSelectionMerge %end None OpSwitch %sum_0 %end {targets} {cases} %end = OpLabel"))
    });
}

#[test]
fn a_variable_for_each_break_gives_bounded_phis() {
    let step = "OpStore %v_N %sum_0 %x_N = OpIMul %int %x_M %x_M %test_N = OpSLessThan %bool %x_N %one
        OpBranchConditional %test_N %end %next_N %next_N = OpLabel";
    assert_phis_are_bounded(|count| {
        let code = format!(
            "OpBranch %head %head = OpLabel %x_0 = OpPhi %int %sum_0 %entry %x_{count} %again
             OpLoopMerge %end %again None OpBranch %body %body = OpLabel {}
             OpBranch %again %again = OpLabel OpBranch %head %end = OpLabel",
            each(count, step)
        );
        variables(count, &code)
    });
}

#[test]
fn many_variables_under_deep_nesting_give_bounded_phis() {
    let opening = "%x_N = OpIMul %int %x_M %x_M %test_N = OpSLessThan %bool %x_N %one
        OpSelectionMerge %end_N None OpBranchConditional %test_N %then_N %end_N %then_N = OpLabel";
    assert_phis_are_bounded(|count| {
        let closing = each(count, "OpBranch %end_N %end_N = OpLabel");
        let closing = Vec::from_iter(closing.lines().rev()).join(" ");
        let stores = each(count, "OpStore %v_N %sum_0");
        variables(count, &format!("%x_0 = OpLoad %int %input {} {stores} {closing}", each(count, opening)))
    });
}

#[test]
fn constants_go_through_a_wide_phi() {
    let wide = |first: &str| {
        let targets: String = (1..=5000).map(|case| format!("{case} %case_{case} ")).collect();
        let body = format!(
            "%x = OpLoad %int %input OpSelectionMerge %end None OpSwitch %x %end {targets} {} %end = OpLabel
             %chosen = OpPhi %int {first} %entry {} OpStore %output %chosen",
            each(5000, "%case_N = OpLabel %sum_N = OpIAdd %int %zero %one OpBranch %end"),
            each(5000, "%sum_N %case_N")
        );
        count(&after(&shader("", &body, ""), "--ccp"), Op::Phi)
    };
    assert_eq!(["%one", "%zero"].map(wide), [0, 1]);
}

#[test]
fn optimizing_for_size_never_gives_more_bytes() {
    // Each variable is short to store and to load, and its phi has an edge from every case.
    for count in [4, 12, 24, 48] {
        let targets: String = (1..=count).map(|case| format!("{case} %case_{case} ")).collect();
        let cases = each(count, "%case_N = OpLabel OpStore %v_N %sum_0 OpBranch %end");
        let code = format!("OpSelectionMerge %end None OpSwitch %sum_0 %end {targets} {cases} %end = OpLabel");
        let module = variables(count, &code);
        for flags in ["-Os", "--strip-debug -Os"] {
            assert!(words(&after(&module, flags)) <= words(&module), "{flags} on {count} cases");
        }
    }
}

/// Two types of the same shape, and a variable of the first.
fn arrays(length: u32, body: &str) -> Module {
    let types = format!(
        "%length = OpConstant %int {length} %array = OpTypeArray %int %length %other = OpTypeArray %int %length
         %local = OpTypePointer Function %array"
    );
    shader(&types, &format!("%v = OpVariable %local Function {body}"), "")
}

#[test]
fn a_variable_is_split_only_if_the_parts_fit() {
    let copies = each(4, "%a_N = OpLoad %array %v OpStore %v %a_N");
    let variables = |length| count(&after(&arrays(length, &copies), "--scalar-replacement"), Op::Variable) - 2;
    assert_eq!([50, 50_000].map(variables), [50, 1]);
}

#[test]
fn a_conversion_between_layouts_must_fit() {
    let mismatched = |length| arrays(length, "%a = OpLoad %other %v");
    assert_eq!(count(&after(&mismatched(50), "--fix-storage-class"), Op::CompositeExtract), 50);
    assert_refused(&mismatched(1 << 30), "--fix-storage-class", ErrorKind::Limit, "too many instructions");
}

#[test]
fn types_and_constructs_nest_up_to_their_limits() {
    let types =
        |depth| shader(&format!("%t_0 = OpTypeFloat 32 {}", each(depth, "%t_N = OpTypeArray %t_M %one")), "", "");
    assert_eq!(count(&after(&types(255), "-O"), Op::TypeArray), 0);
    assert_refused(&types(256), "-O", ErrorKind::Limit, "nest more than 255 deep");

    let selections = |depth| {
        let opening = "OpSelectionMerge %end_N None OpBranchConditional %maybe %then_N %end_N %then_N = OpLabel";
        let closing = each(depth, "OpBranch %end_N %end_N = OpLabel");
        shader("", &(each(depth, opening) + &Vec::from_iter(closing.lines().rev()).join(" ")), "")
    };
    assert_eq!(count(&Pipeline::performance().apply(selections(4095)).unwrap(), Op::Label), 1);
    assert_refused(&selections(4096), "-O", ErrorKind::Limit, "nest more than 4095 deep");
}

#[test]
fn unsound_modules_are_refused() {
    let other = "%f = OpFunction %void None %action %l = OpLabel %theirs = OpLoad %int %input OpReturn OpFunctionEnd";
    for (declarations, body, functions, cause) in [
        ("%t = OpTypeArray %missing %one", "", "", "is never defined"),
        ("%t = OpTypeArray %t %one", "", "", "is used before its definition"),
        ("%t = OpTypeMatrix %int 65536", "", "", "more than 65535 parts"),
        ("%l = OpLabel", "", "", "out of place"),
        ("OpName %one \"late\"", "", "", "out of place"),
        ("", "%t = OpTypeFloat 32", "", "out of place"),
        ("", "OpStore %output %missing", "", "is never defined"),
        ("", "%x = OpIAdd %int %x %one", "", "is used before its definition"),
        ("", "%x = OpIAdd %one %one %one", "", "is not a type"),
        ("", "OpStore %output %entry", "", "is a label"),
        ("", "OpBranch %one %l = OpLabel", "", "is not a label"),
        ("", "OpStore %output %theirs", other, "belongs to another function"),
        ("", "%l = OpLabel", "", "not whole"),
        ("", "%p = OpFunctionParameter %int", "", "not whole"),
        ("", "OpSelectionMerge %entry None", "", "not whole"),
        ("", "", "%f = OpFunction %void None %action %l = OpLabel OpReturn", "not whole"),
        ("", "", "OpStore %output %one", "outside any block"),
    ] {
        assert_refused(&shader(declarations, body, functions), "-O", ErrorKind::Unsupported, cause);
    }
}

#[test]
fn long_vectors_are_not_rebuilt_component_by_component() {
    let inserts = |components: usize| {
        let types = format!(
            "%vector = OpTypeVector %int {components} %null = OpConstantNull %vector
             %shared = OpTypePointer Workgroup %vector %kept = OpVariable %shared Workgroup"
        );
        let body = "%x = OpLoad %int %input %v = OpCompositeInsert %vector %x %null 0
            %w = OpCompositeInsert %vector %x %v 1 OpStore %kept %w";
        let changed = Pipeline::new().then(passes::simplify_instructions()).apply(shader(&types, body, ""));
        count(&changed.unwrap(), Op::CompositeConstruct)
    };
    assert!(inserts(4) > 0 && inserts(65_535) == 0);
}

#[test]
fn an_id_far_past_the_bound_leaves_room_for_new_ones() {
    let local = "%v = OpVariable %local Function %x = OpLoad %int %v OpStore %output %x";
    let mut words = spirv_kit_binary::write(&shader("%local = OpTypePointer Function %int", local, ""));
    let float = [3 << 16 | u32::from(Op::TypeFloat.0), u32::MAX, 32];
    let function = words.iter().position(|&word| word == 5 << 16 | u32::from(Op::Function.0)).unwrap();
    words.splice(function..function, float);
    assert_eq!(count(&after(&spirv_kit_binary::read(&words).unwrap(), "-O"), Op::Load), 0);
}

#[test]
fn a_load_that_claims_a_huge_type_is_not_converted_to_it() {
    let types =
        "%length = OpConstant %int 1000000000 %array = OpTypeArray %int %length %given = OpTypePointer Input %array
        %source = OpVariable %given Input %local = OpTypePointer Function %array %cell = OpTypePointer Function %int";
    let body = "%v = OpVariable %local Function %all = OpLoad %array %source OpStore %v %all
        %first = OpAccessChain %cell %v %zero %wrong = OpLoad %array %first OpStore %output %wrong";
    let changed = Pipeline::new().then(passes::copy_propagate_arrays()).apply(shader(types, body, "")).unwrap();
    assert_eq!(count(&changed, Op::CompositeExtract), 0);
}
