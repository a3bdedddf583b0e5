//! Right rewrites must pass, wrong ones must be caught, and what cannot be known must be said.

use spirv_kit_interp::{Comparison, compare_with_device};

use super::*;

#[test]
fn integer_rewrites() {
    for (before, after, verdict) in [
        ("%r = OpFunctionCall %int %double %a", "%r = OpShiftLeftLogical %int %a %i1", SAME),
        ("%r = OpISub %int %a %b", "%r = OpISub %int %b %a", "output location 0, component 0 of invocation"),
        ("%r = OpSDiv %int %a %i2", "%r = OpShiftRightArithmetic %int %a %i1", DIFFERENT),
        ("%r = OpSMod %int %a %i4", "%r = OpSRem %int %a %i4", DIFFERENT),
        ("%r = OpIMul %int %a %special", "%r = OpCopyObject %int %a", DIFFERENT),
        (
            "%c = OpSLessThan %bool %a %b | %r = OpSelect %int %c %i1 %i0",
            "%c = OpSLessThanEqual %bool %a %b | %r = OpSelect %int %c %i1 %i0",
            DIFFERENT,
        ),
    ] {
        check(&int(before), &int(after), verdict);
    }
}

#[test]
fn only_inexact_operations_have_a_tolerance() {
    let left = "%t = OpFAdd %float %x %y | %r = OpFAdd %float %t %f3";
    let right = "%t = OpFAdd %float %y %f3 | %r = OpFAdd %float %x %t";
    for (before, after, verdict) in [
        ("%r = OpFDiv %float %x %f3", "%r = OpFMul %float %x %third", SAME),
        ("%r = OpFDiv %float %x %f3", "%r = OpFMul %float %x %about_third", DIFFERENT),
        ("%r = OpFMod %float %x %f1", "%r = OpCopyObject %float %f0", DIFFERENT),
        ("%r = OpFMul %float %x %f0", "%r = OpCopyObject %float %f0", "is 0.0 and should be -0.0"),
        ("%r = OpExtInst %float %glsl Sin %x", "%r = OpCopyObject %float %x", DIFFERENT),
        (left, right, DIFFERENT),
    ] {
        check(&float(before), &float(after), verdict);
    }
    let mut fast = Options::quick();
    fast.fast_math = true;
    assert_eq!(compare(&float(left), &float(right), &fast), Comparison::Same);
    assert!(matches!(compare(&float(left), &float("%r = OpFAdd %float %x %y"), &fast), Comparison::Different(_)));
}

#[test]
fn fast_math_may_change_the_sign_of_a_zero_that_a_bitcast_shows() {
    let bits_of = |value: &str| int(&format!("%t = {value} | %r = OpBitcast %int %t"));
    let mut fast = Options::quick();
    fast.fast_math = true;
    for (before, after) in
        [("OpFMul %float %x %f0", "OpCopyObject %float %f0"), ("OpFSub %float %f0 %f0", "OpFNegate %float %f0")]
    {
        check(&bits_of(before), &bits_of(after), DIFFERENT);
        assert_eq!(compare(&bits_of(before), &bits_of(after), &fast), Comparison::Same, "{before}");
    }
    // A zero that no operation computed has only one sign.
    let flipped = compare(&bits_of("OpCopyObject %float %f0"), &bits_of("OpFNegate %float %f0"), &fast);
    assert!(matches!(flipped, Comparison::Different(_)), "{flipped}");
}

#[test]
fn an_undefined_result_may_become_anything_but_not_the_reverse() {
    let [undefined, defined] =
        ["%undefined", "%a"].map(|value| fragment(&format!("OpStore %f %x | OpStore %n {value}")));
    check(&undefined, &defined, SAME);
    check(&defined, &undefined, "is undefined and should be");
    check(&defined, &fragment("OpStore %f %x"), DIFFERENT);
    check(&fragment("OpStore %n %undefined"), &defined, "cannot tell: all results are undefined");
}

#[test]
fn phis_take_their_values_at_once() {
    let swaps = |iterations: &str| {
        int(&format!(
            "OpBranch %loop | %loop = OpLabel
            %r = OpPhi %int %a %entry %s %loop | %s = OpPhi %int %b %entry %r %loop | %i = OpPhi %int %i0 %entry %j %loop
            %j = OpIAdd %int %i %i1 | %more = OpSLessThan %bool %i {iterations}
            OpLoopMerge %end %loop None | OpBranchConditional %more %loop %end | %end = OpLabel"
        ))
    };
    check(&swaps("%i2"), &int("%r = OpCopyObject %int %a"), SAME);
    check(&swaps("%i1"), &swaps("%i2"), DIFFERENT);
}

#[test]
fn discards_samples_and_image_writes_are_results() {
    let discard = |op| fragment(&format!("OpStore %n %a | {op} | %after = OpLabel"));
    check(&discard("OpKill"), &discard("OpTerminateInvocation"), SAME);
    check(&discard("OpKill"), &discard("OpReturn"), "is nothing and should be OpKill");
    check(&discard("OpReturn"), &discard("OpKill"), "is OpKill and should be nothing");

    let sample = |texture, lod| {
        float(&format!(
            "%t = OpLoad %texture {texture} | %c = OpImageSampleExplicitLod %vec4 %t %uv Lod {lod}
            %r = OpCompositeExtract %float %c 1"
        ))
    };
    check(&sample("%first", "%x"), &sample("%first", "%x").compact_ids().unwrap(), SAME);
    check(&sample("%first", "%x"), &sample("%second", "%x"), DIFFERENT);
    check(&sample("%first", "%x"), &sample("%first", "%y"), DIFFERENT);

    let paint = |at| fragment(&format!("%t = OpLoad %storage %canvas | OpImageWrite %t {at} %x"));
    check(&paint("%a"), &paint("%b"), "of the image at set 0, binding 2");
}

#[test]
fn a_run_that_stops_is_never_the_same() {
    let sound = fragment("OpStore %n %a");
    for (body, reason) in [
        ("%e = OpAccessChain %local %list %i4 | OpStore %e %a", "writes out of bounds"),
        ("OpBranch %loop | %loop = OpLabel | OpBranch %loop | %end = OpLabel", "does not end"),
        ("OpSwitch %undefined %l 1 %m | %l = OpLabel | OpReturn | %m = OpLabel", "depends on an undefined value"),
        ("OpUnreachable | %end = OpLabel", "reaches OpUnreachable"),
    ] {
        let mut options = Options::quick();
        options.step_limit = 4000;
        let faulty = fragment(body);
        let broken = compare(&sound, &faulty, &options);
        let unknown = compare(&faulty, &faulty, &options);
        assert!(matches!(broken, Comparison::Different(_)) && broken.to_string().contains(reason), "{broken}");
        assert!(matches!(unknown, Comparison::CannotTell(_)) && unknown.to_string().contains(reason), "{unknown}");
    }
    let clock = int("%r = OpReadClockKHR %int %i1");
    check(&sound, &clock, "cannot tell: the interpreter cannot run OpReadClockKHR");
    check(&sound, &compute(""), "the entry point \"main\" is gone");
}

#[test]
fn inputs_follow_locations_and_not_variables() {
    let scalar_input = |decorations: &str| {
        assemble(&format!(
            r#"OpCapability Shader | OpMemoryModel Logical GLSL450 | OpEntryPoint Fragment %main "main" %out %in
            OpDecorate %out Location 1 | OpDecorate %in Location 2 | {decorations} | {TYPES}
            %output = OpTypePointer Output %float | %input = OpTypePointer Input %float
            %out = OpVariable %output Output | %in = OpVariable %input Input
            %main = OpFunction %void None %signature | %entry = OpLabel | OpCopyMemory %out %in | OpReturn | OpFunctionEnd"#
        ))
    };
    check(&fragment("OpStore %f %y"), &scalar_input("OpDecorate %in Component 1"), SAME);
    check(&fragment("OpStore %f %y"), &scalar_input(""), DIFFERENT);
}

#[test]
fn a_barrier_lets_invocations_trade_values() {
    let trade = |barrier| {
        compute(&format!(
            "%own = OpLoad %int %word | OpStore %slot %own | {barrier} | %other = OpBitwiseXor %int %index %i1
            %theirs = OpAccessChain %slot_ptr %slots %other | OpCopyMemory %word %theirs"
        ))
    };
    let right = trade("OpControlBarrier %i2 %i2 %i0");
    assert_eq!(writes(&right), [(0, Some(20)), (4, Some(10)), (8, Some(40)), (12, Some(30))]);
    check(&right, &trade(""), DIFFERENT);
}

#[test]
fn buffers_have_their_declared_layout() {
    let total =
        compute("%sum = OpAccessChain %word_ptr %buffer %i0 %i2 | %old = OpAtomicIAdd %int %sum %i1 %i0 %index");
    assert_eq!(writes(&total), [(8, Some(36))]);
    let columns = compute(
        "%to = OpAccessChain %column_ptr %buffer %i1 %i0 | %from = OpAccessChain %column_ptr %buffer %i1 %i1
        OpCopyMemory %to %from",
    );
    assert_eq!(writes(&columns), [(16, Some(2)), (24, Some(4))]);
    check(&compute("OpCopyMemory %word %word"), &compute(""), SAME);
    check(&compute(""), &compute("OpStore %word %i4"), "offset 0 of the buffer at set 0, binding 1 is 4");
}

#[test]
fn a_device_must_write_the_same_and_nothing_else() {
    let verdict = |body, words| compare_with_device(&compute(body), &with_buffer(), 4, &buffer(words)).to_string();
    assert_eq!(verdict("OpStore %word %index", [0, 1, 2, 3, 1, 2, 3, 4]), SAME);
    assert!(verdict("OpStore %word %index", [0, 1, 2, 40, 1, 2, 3, 4]).contains("offset 12"));
    assert!(verdict("OpStore %word %index", [0, 1, 2, 3, 1, 2, 3, 5]).contains("offset 28"));
    let scan = "%sum = OpGroupNonUniformIAdd %int %i2 InclusiveScan %index | OpStore %word %sum";
    assert_eq!(verdict(scan, [0, 1, 3, 6, 1, 2, 3, 4]), SAME);
    assert!(verdict(scan, [0, 0, 1, 3, 1, 2, 3, 4]).contains("offset 4"));
    let race = "%one = OpAccessChain %word_ptr %buffer %i0 %i0 | OpStore %one %index";
    assert_eq!(verdict(race, [0, 20, 30, 40, 1, 2, 3, 4]), SAME);
    assert!(verdict(race, [2, 20, 30, 40, 1, 2, 3, 4]).starts_with("cannot tell"));
    let middle_wins = "%one = OpAccessChain %word_ptr %buffer %i0 %i0 | %rest = OpISub %int %i4 %index
        %less = OpISub %int %rest %i1 | %product = OpIMul %int %index %less | OpStore %one %product";
    assert!(verdict(middle_wins, [2, 20, 30, 40, 1, 2, 3, 4]).starts_with("cannot tell"));
}

#[test]
fn a_null_pointer_points_to_nothing() {
    let module = compute("OpStore %null %index");
    assert!(run(&module, &Options::default()).unwrap_err().to_string().contains("out of bounds"));
}

#[test]
fn an_invalid_module_gives_no_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut options = Options::default();
    options.step_limit = 2000;
    options.trials = 1;
    options.budget = Some(15_000);
    let originals = [
        int("%e = OpAccessChain %local %list %i1 | OpStore %e %a | %r = OpFunctionCall %int %double %b"),
        compute("OpCopyMemory %slot %word | %all = OpLoad %block %buffer | %m = OpCompositeExtract %vec2 %all 1 1"),
    ];
    let mut compared = 0;
    for original in originals.iter().cycle().take(3000) {
        let mut words = spirv_kit_binary::write(original);
        for _ in 0..2 {
            let index = random.usize(5..words.len());
            words[index] = if random.u8(..8) == 0 { u32::MAX } else { random.u32(..original.header().bound) };
        }
        if let Ok(mutant) = spirv_kit_binary::read(&words) {
            assert!(!matches!(compare(&mutant, &mutant, &options), Comparison::Different(_)));
            compared += 1;
        }
    }
    assert!(compared > 300, "{compared}");
}
