use std::collections::HashSet;
use std::sync::Mutex;

use spirv_kit_ir::grammar::Op;
use spirv_kit_ir::{Id, Module};
use spirv_kit_mutate::{Error, ReduceOptions, reduce};

use crate::{has, is_valid, shader};

fn opcodes(module: &Module) -> String {
    Vec::from_iter(module.insts().map(|inst| inst.op().to_string()[2..].to_owned())).join(" ")
}

#[test]
fn only_what_the_test_needs_is_left() {
    let mut options = ReduceOptions::default();
    options.fail_on_validation_error = true;
    let reduced = reduce(&shader(), &options, |module| has(module, Op::ShiftRightArithmetic)).unwrap();
    let expected = "Capability MemoryModel EntryPoint TypeVoid TypeInt TypeFunction Undef Function Label ShiftRightArithmetic Return FunctionEnd";
    assert_eq!(opcodes(&reduced.module), expected);
    assert!(reduced.is_complete);
}

#[test]
fn declarations_give_way_to_shorter_ones() {
    let start = "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main \"main\"
        %float = OpTypeFloat 32 %void = OpTypeVoid %action = OpTypeFunction %void %vec = OpTypeVector %float 4
        %box = OpTypeStruct %vec %pointer = OpTypePointer Function %float %v = OpUndef %vec %b = OpUndef %box
        %main = OpFunction %void None %action %entry = OpLabel %x = OpVariable %pointer Function
        %part = OpCompositeExtract %vec %b 0 %length = OpDot %float %v %v OpReturn OpFunctionEnd";
    let module = spirv_kit_binary::read(&spirv_kit_text::assemble(start, &Default::default()).unwrap()).unwrap();
    let keep = |ops: &[Op]| {
        let reduced = reduce(&module, &Default::default(), |module| ops.iter().all(|&op| has(module, op)));
        opcodes(&reduced.unwrap().module)
    };
    assert!(keep(&[Op::Variable]).contains("EntryPoint TypeStruct TypeVoid TypeFunction TypePointer Function"));
    assert!(keep(&[Op::CompositeExtract, Op::Dot]).contains("TypeFunction TypeVector Undef Function"));
}

#[test]
fn the_test_sees_only_valid_modules_and_none_twice() {
    for op in [Op::Phi, Op::Store, Op::LoopMerge, Op::FunctionCall, Op::MemberDecorate] {
        let seen = Mutex::new(HashSet::new());
        let test = |module: &Module| {
            assert!(is_valid(module) && seen.lock().unwrap().insert(module.body().to_vec()));
            has(module, op)
        };
        let reduced = reduce(&shader(), &Default::default(), test).unwrap();
        assert!(has(&reduced.module, op) && reduced.module.inst_count() < 26, "{}", opcodes(&reduced.module));
    }
}

#[test]
fn more_jobs_give_the_same_result_at_any_step_limit() {
    for step_limit in [1, 7, 20, 1000] {
        let [one, many] = [1, 5].map(|jobs| {
            let mut options = ReduceOptions::default();
            (options.step_limit, options.jobs) = (step_limit, jobs.try_into().unwrap());
            reduce(&shader(), &options, |module| has(module, Op::Select) && has(module, Op::Phi)).unwrap()
        });
        assert!(one.tests <= step_limit);
        assert_eq!((one.module, one.tests), (many.module, many.tests));
    }
}

#[test]
fn only_the_target_function_changes() {
    let original = shader();
    let mut options = ReduceOptions::default();
    let sizes =
        |module: &Module| Vec::from_iter(module.functions().map(|function| module.function_insts(function).count()));
    options.target_function = original.functions().next().map(|main| original.function_def(main).id());
    let reduced = reduce(&original, &options, |_| true).unwrap().module;
    assert_eq!(sizes(&reduced), [4, sizes(&original)[1]]);
    assert!(has(&reduced, Op::Name));

    options.target_function = Some(Id(2));
    assert_eq!(reduce(&original, &options, |_| true).unwrap_err(), Error::NoSuchFunction(Id(2)));
}

#[test]
fn an_input_that_fails_the_test_is_refused() {
    assert_eq!(reduce(&shader(), &Default::default(), |_| false).unwrap_err(), Error::NotInteresting);
}
