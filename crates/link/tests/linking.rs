//! Linked modules are valid and compute what their parts say, and refusals name the symbol and the inputs.

use spirv_kit_ir::grammar::{Capability, Op, TargetEnv};
use spirv_kit_ir::{Module, Section};
use spirv_kit_link::{Input, Options, Target, link};

fn module(annotations: &str, rest: &str) -> Module {
    let text = format!(
        "OpCapability Shader OpCapability Linkage OpCapability WeakLinkageAMD OpExtension \"SPV_AMD_weak_linkage\"
         OpExtension \"SPV_KHR_linkonce_odr\" OpMemoryModel Logical GLSL450 {annotations}
         %void = OpTypeVoid %int = OpTypeInt 32 0 %float = OpTypeFloat 32 %unary = OpTypeFunction %int %int
         %private = OpTypePointer Private %int %five = OpConstant %int 5 {rest}"
    );
    spirv_kit_binary::read(&spirv_kit_text::assemble(text, &Default::default()).unwrap()).unwrap()
}

/// Writes `scale(base)`.
fn program() -> Module {
    module(
        r#"OpEntryPoint Vertex %main "main" %out %base OpDecorate %out Location 0
           OpDecorate %scale LinkageAttributes "scale" Import OpDecorate %base LinkageAttributes "base" Import"#,
        "%action = OpTypeFunction %void %output = OpTypePointer Output %int
         %out = OpVariable %output Output %base = OpVariable %private Private
         %scale = OpFunction %int None %unary %x = OpFunctionParameter %int OpFunctionEnd
         %main = OpFunction %void None %action %entry = OpLabel %value = OpLoad %int %base
         %scaled = OpFunctionCall %int %scale %value OpStore %out %scaled OpReturn OpFunctionEnd",
    )
}

/// Exports a function that multiplies by a private variable, which holds five.
fn function(name: &str, linkage: &str) -> Module {
    module(
        &format!(r#"OpDecorate %f LinkageAttributes "{name}" {linkage}"#),
        "%factor = OpVariable %private Private %five
         %f = OpFunction %int None %unary %x = OpFunctionParameter %int %entry = OpLabel
         %by = OpLoad %int %factor %y = OpIMul %int %x %by OpReturnValue %y OpFunctionEnd",
    )
}

fn base() -> Module {
    module(
        r#"OpDecorate %v LinkageAttributes "base" Export"#,
        "%seven = OpConstant %int 7 %v = OpVariable %private Private %seven",
    )
}

fn linked(modules: &[Module], change: impl FnOnce(&mut Options)) -> Result<Module, String> {
    let inputs: Vec<_> = ["a.spv", "b.spv", "c.spv", "d.spv"]
        .iter()
        .zip(modules)
        .map(|(name, module)| Input::new(name, module))
        .collect();
    let mut options = Options::default();
    options.verify_ids = true;
    change(&mut options);
    let module = link(&inputs, &options).map_err(|error| error.to_string())?.module;
    spirv_kit_val::validate(&module, TargetEnv::default()).unwrap();
    Ok(module)
}

fn assert_says(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} are not all in: {message}");
}

#[test]
fn the_result_computes_the_same_in_any_order_of_inputs() {
    let mut modules = [program(), function("scale", "Export"), base()];
    for _ in 0..modules.len() {
        modules.rotate_left(1);
        let module = linked(&modules, |_| {}).unwrap();
        let outcome = spirv_kit_interp::run(&module, &Default::default()).unwrap();
        assert_eq!(Vec::from_iter(outcome.writes().map(|(_, value)| value.component(0))), [Some(35); 4]);
        assert_eq!(module.section(Section::Globals).filter(|inst| inst.op() == Op::TypeInt).count(), 1);
    }
}

#[test]
fn every_missing_symbol_is_named_with_the_nearest_export() {
    let message = linked(&[program(), function("scales", "Export")], |_| {}).unwrap_err();
    assert_says(&message, &["`scale`", "`base`", "a.spv"]);
    let error = link(
        &[Input::new("a.spv", &program()), Input::new("b.spv", &function("scales", "Export"))],
        &Options::default(),
    )
    .unwrap_err();
    assert_says(&format!("{:?}", error.problems()), &["`scales`"]);
}

#[test]
fn a_partial_link_can_be_finished_later() {
    let partial = linked(&[program(), base()], |options| options.allow_partial_linkage = true).unwrap();
    assert_eq!(linked(&[partial, function("scale", "Export")], |_| {}).unwrap().functions().count(), 2);
}

#[test]
fn two_definitions_are_refused_unless_they_may_merge() {
    let twice = |linkage| [program(), base(), function("scale", linkage), function("scale", linkage)];
    assert_says(&linked(&twice("Export"), |_| {}).unwrap_err(), &["`scale`", "c.spv", "d.spv"]);
    assert_eq!(linked(&twice("LinkOnceODR"), |_| {}).unwrap().functions().count(), 2);
}

#[test]
fn a_symbol_of_another_type_is_refused() {
    let float = module(
        r#"OpDecorate %v LinkageAttributes "base" Export"#,
        "%p = OpTypePointer Private %float %v = OpVariable %p Private",
    );
    assert_says(
        &linked(&[program(), float, function("scale", "Export")], |_| {}).unwrap_err(),
        &["`base`", "a.spv", "b.spv"],
    );
}

#[test]
fn only_what_is_needed_stays_on_request() {
    let modules = [program(), base(), function("scale", "Export"), function("spare", "Export")];
    let count =
        |only_needed| linked(&modules, |options| options.only_needed = only_needed).unwrap().functions().count();
    assert_eq!([count(false), count(true)], [3, 2]);
}

#[test]
fn versions_must_agree_unless_the_highest_is_asked_for() {
    let mut old = base();
    old.header_mut().version = 0x0001_0400;
    let modules = [program(), function("scale", "Export"), old];
    assert_says(&linked(&modules, |_| {}).unwrap_err(), &["1.4", "1.6", "c.spv"]);
    assert_eq!(linked(&modules, |options| options.use_highest_version = true).unwrap().header().version, 0x0001_0600);
    assert!(linked(&[], |_| {}).is_err());
}

#[test]
fn a_call_goes_to_each_variant_under_its_condition() {
    let plain =
        linked(&[program(), base(), function("scale", "Export")], |options| options.create_library = true).unwrap();
    let variant = function("scale", "Export");
    let mut inputs = [Input::new("base.spv", &plain), Input::new("variant.spv", &variant)];
    inputs[1].variant.targets.push(Target { target: 4, features: vec![9] });
    let mut options = Options::default();
    options.function_variants = true;
    let module = link(&inputs, &options).unwrap().module;
    spirv_kit_val::validate(&module, TargetEnv::default()).unwrap();
    let count = |op| module.insts().filter(|inst| inst.op() == op).count();
    assert_eq!([Op::SpecConstantTargetINTEL, Op::FunctionCall, Op::ConditionalCopyObjectINTEL].map(count), [1, 2, 1]);
}

#[test]
fn types_that_lead_to_a_cycle_merge_only_with_their_like() {
    let chain = |length: usize| {
        let link = |level: usize| {
            format!("%s{level} = OpTypeStruct %p{} %p{level} = OpTypePointer CrossWorkgroup %s{level} ", level - 1)
        };
        let text = format!(
            "OpCapability Kernel OpCapability Addresses OpCapability Linkage OpMemoryModel Physical64 OpenCL
             OpTypeForwardPointer %p0 CrossWorkgroup %int = OpTypeInt 32 0 %s0 = OpTypeStruct %p0 %int
             %p0 = OpTypePointer CrossWorkgroup %s0 {}",
            String::from_iter((1..length).map(link))
        );
        spirv_kit_binary::read(&spirv_kit_text::assemble(text, &Default::default()).unwrap()).unwrap()
    };
    let module = linked(&[chain(100), chain(2000), chain(1000)], |_| {}).unwrap();
    assert_eq!(module.insts().filter(|inst| inst.op() == Op::TypeStruct).count(), 2000);
}

#[test]
fn a_function_without_an_end_is_refused() {
    let open = module(
        r#"OpDecorate %v LinkageAttributes "base" Export"#,
        "%f = OpFunction %int None %unary %v = OpVariable %private Private",
    );
    let message = linked(&[program(), function("scale", "Export"), open], |_| ()).unwrap_err();
    assert!(message.contains("of c.spv has no OpFunctionEnd"), "{message}");
}

#[test]
fn a_weak_definition_counts_only_where_no_export_does() {
    let variable = |linkage: &str, value: u32| {
        module(
            &format!(r#"OpDecorate %v LinkageAttributes "base" {linkage}"#),
            &format!("%value = OpConstant %int {value} %v = OpVariable %private Private %value"),
        )
    };
    let cases = [
        ("WeakAMD", "Export", 15),
        ("Export", "WeakAMD", 10),
        ("WeakAMD", "WeakAMD", 10),
        ("WeakAMD", "LinkOnceODR", 10),
    ];
    for (first, second, expected) in cases {
        let modules = [program(), function("scale", "WeakAMD"), variable(first, 2), variable(second, 3)];
        let module = linked(&modules, |_| {}).unwrap();
        let outcome = spirv_kit_interp::run(&module, &Default::default()).unwrap();
        assert_eq!(outcome.writes().next().unwrap().1.component(0), Some(expected), "{first} and {second}");
        assert!(!module.features().has_capability(Capability::Linkage));
        assert_eq!(module.section(Section::Extensions).count(), 0);
    }
    let twice = [variable("WeakAMD", 1), variable("Export", 2), variable("Export", 3)];
    assert_says(&linked(&twice, |_| {}).unwrap_err(), &["defined twice", "b.spv", "c.spv"]);
}

#[test]
fn inputs_that_are_valid_only_apart_are_refused() {
    let discarding = module(
        r#"OpDecorate %f LinkageAttributes "scale" Export"#,
        "%f = OpFunction %int None %unary %x = OpFunctionParameter %int %entry = OpLabel OpKill OpFunctionEnd",
    );
    assert_says(&linked(&[program(), base(), discarding], |_| {}).unwrap_err(), &["not together", "OpKill"]);
}

/// Exports `scale`, which multiplies with an opcode that no grammar has.
fn function_from_the_future(name: &str) -> Module {
    module(
        &format!(r#"OpDecorate %f LinkageAttributes "{name}" Export"#),
        "%f = OpFunction %int None %unary %x = OpFunctionParameter %int %entry = OpLabel
         OpUnknown(9132, 5) %int %y %x %five OpReturnValue %y OpFunctionEnd",
    )
}

#[test]
fn ids_in_an_unknown_instruction_keep_their_numbers_and_definitions() {
    let program = program();
    let scale = function_from_the_future("scale");
    let base = base();
    let inputs = [Input::new("program", &program), Input::new("base", &base), Input::new("scale", &scale)];
    for only_needed in [false, true] {
        let mut options = Options::default();
        options.only_needed = only_needed;
        let linked = link(&inputs, &options).unwrap().module;
        let [before, after] = [&scale, &linked].map(|module| module.unknown_insts().next().unwrap());
        assert_eq!(before.words(), after.words());

        let mut words = spirv_kit_binary::write(&linked);
        words[after.word_offset()] = 5 << 16 | u32::from(Op::IMul.0);
        let revealed = spirv_kit_binary::read(&words).unwrap();
        assert_eq!(spirv_kit_val::validate(&revealed, TargetEnv::default()), Ok(()));
        let [factor, constant] = revealed.def(after.id()).unwrap().ids();
        assert_eq!((revealed.op_of(factor), revealed.int_value(constant)), (Op::FunctionParameter, Some(5)));
    }
}

#[test]
fn two_inputs_cannot_keep_the_same_number() {
    let [first, second] = ["first", "second"].map(function_from_the_future);
    let error = link(&[Input::new("a.spv", &first), Input::new("b.spv", &second)], &Options::default()).unwrap_err();
    assert!(error.to_string().contains("cannot be renumbered, and a.spv needs"), "{error}");
}

#[test]
fn an_unknown_type_is_not_declared_twice() {
    let first = module("", "OpUnknown(9200, 2) %future");
    let second = module("", "%six = OpConstant %int 6 OpUnknown(9200, 2) %future");
    let error = link(&[Input::new("a.spv", &first), Input::new("b.spv", &second)], &Options::default()).unwrap_err();
    assert!(error.to_string().contains("cannot be merged with the OpUnknown(9200) of a.spv"), "{error}");
}

#[test]
fn an_unknown_decoration_stays_among_the_decorations_and_keeps_its_array_apart() {
    let array = "%array = OpTypeArray %int %five OpUnknown(9200, 2) %future";
    let decorated = module("OpUnknown(9071, 2) %future OpUnknown(9071, 2) %array", array);
    let named = module(
        r#"OpName %array "plain" OpDecorate %v RelaxedPrecision"#,
        "%array = OpTypeArray %int %five %v = OpVariable %private Private",
    );
    let linked =
        link(&[Input::new("a.spv", &decorated), Input::new("b.spv", &named)], &Options::default()).unwrap().module;
    let opcodes: Vec<u16> = linked.insts().map(|inst| inst.op().0).skip_while(|&op| op != Op::Name.0).take(4).collect();
    assert_eq!(opcodes, [Op::Name.0, 9071, 9071, Op::Decorate.0]);
    let arrays = linked.insts().filter(|inst| inst.op() == Op::TypeArray).map(|inst| inst.id());
    assert_eq!(arrays.count(), 2);
}
