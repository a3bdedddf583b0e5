//! Passes as values, and the flags that name them.

use std::num::{NonZeroU32, NonZeroUsize};

use spirv_kit_diagnostic::Diagnostic;
use spirv_kit_grammar::{Decoration, Op};
use spirv_kit_ir::view;
use spirv_kit_opt::passes::{self, ModeChange};
use spirv_kit_opt::{ErrorKind, Pass, Pipeline, pass_named};

use crate::{Shader, all, count};

/// Keeps a pair of numbers in a local variable.
fn with_local_pair() -> Shader<'static> {
    Shader {
        declarations: "%pair = OpTypeArray %uint %c2 %to_pair = OpTypePointer Function %pair
            %to_uint = OpTypePointer Function %uint",
        body: "%local = OpVariable %to_pair Function %first = OpAccessChain %to_uint %local %c0 OpStore %first %c1
            %second = OpAccessChain %to_uint %local %c1 OpStore %second %c2
            %value = OpLoad %uint %first %cell = OpAccessChain %to_cell %data %c0 %c0 OpStore %cell %value",
        ..Shader::default()
    }
}

#[test]
fn a_flag_and_its_function_make_the_same_pass() {
    let shader = with_local_pair();
    for (flag, pass) in [
        ("-O", passes::performance()),
        ("--Os", passes::size()),
        ("--scalar-replacement", passes::scalar_replacement(None)),
        ("--scalar-replacement=1", passes::scalar_replacement(NonZeroU32::new(1))),
        ("--switch-descriptorset=0:3", passes::switch_descriptor_set(0, 3)),
        ("--modify-maximal-reconvergence=add", passes::modify_maximal_reconvergence(ModeChange::Add)),
    ] {
        let by_flag = Pipeline::from_flags([flag]).unwrap();
        assert!(by_flag.names().eq([pass.name()]), "{flag}");
        assert_eq!(by_flag.apply(shader.build()).unwrap().body(), shader.after(pass).body(), "{flag}");
    }
}

#[test]
fn an_argument_reaches_its_pass() {
    let shader = with_local_pair();
    let variables = |limit| count(&shader.after(passes::scalar_replacement(NonZeroU32::new(limit))), Op::Variable);
    assert_eq!([0, 1, 2].map(variables), [3, 2, 3]);

    let moved = shader.after(passes::switch_descriptor_set(0, 3));
    let set = all::<view::Decorate>(&moved).into_iter().find(|found| found.decoration == Decoration::DescriptorSet);
    assert_eq!(set.unwrap().parameters, [3]);
}

#[test]
fn pipelines_join_in_order_with_settings_first() {
    let threshold = passes::loop_peeling_threshold(NonZeroUsize::MIN);
    let second = Pipeline::new().then(passes::loop_peeling()).then(threshold);
    let joined = Pipeline::legalization().then_all(second).then(passes::size());
    assert_eq!(Vec::from_iter(joined.names()), ["loop-peeling-threshold", "legalize-hlsl", "loop-peeling", "-Os"]);
}

#[test]
fn a_flag_describes_its_pass() {
    let info = pass_named("--switch-descriptorset").unwrap();
    assert_eq!(info.to_string(), "--switch-descriptorset=FROM:TO");
    assert_eq!(info.summary(), "Move one descriptor set to another");
    assert_eq!(info.rust_call(), "switch_descriptor_set(from, to)");
    assert!(!info.keeps_results() && !passes::switch_descriptor_set(0, 1).keeps_results());
    assert_eq!(pass_named("--scalar-replacement").unwrap().to_string(), "--scalar-replacement[=LIMIT]");
}

#[test]
fn a_bad_flag_says_what_is_wrong() {
    for (flag, cause) in [
        ("--merge-block", "the nearest is `--merge-blocks`"),
        ("--merge-blocks=1", "it takes no argument"),
        ("--loop-fusion", "it needs an argument"),
        ("--loop-fusion=0", "`0` is not a number that fits here"),
        ("--switch-descriptorset=1", "`1` has no colon"),
        ("--convert-to-sampled-image=0:1 2:x", "`x` is not a number"),
        ("--struct-packing=Scene", "`Scene` has no colon"),
        ("--struct-packing=Scene:tight", "`tight` is none of the rules std140,"),
        ("--modify-maximal-reconvergence=keep", "neither `add` nor `remove`"),
        ("--eliminate-dead-output-stores=1,Colour", "`Colour` is neither a location nor a built-in"),
        ("--specialize=0", "`0` has no colon"),
    ] {
        let error = Pipeline::from_flags([flag]).unwrap_err();
        assert!(error.kind() == ErrorKind::Flag && error.to_string().contains(cause), "{flag}: {error}");
    }
}

#[test]
fn an_error_names_its_pass_and_instruction() {
    let shader = Shader {
        head: "OpCapability VariablePointers",
        annotations: "OpDecorate %to_cell ArrayStride 4",
        body: "%cell = OpAccessChain %to_cell %data %c0 %c0 %next = OpPtrAccessChain %to_cell %cell %c1",
        ..Shader::default()
    };
    let error = shader.try_pass(passes::graphics_robust_access()).unwrap_err();
    assert_eq!((error.kind(), error.pass()), (ErrorKind::Unsupported, Some("graphics-robust-access")));
    assert!(error.to_string().contains("OpPtrAccessChain"), "{error}");
    assert_eq!(Diagnostic::from(error).places.len(), 1);
}
