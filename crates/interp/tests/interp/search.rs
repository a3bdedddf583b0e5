//! A verdict must be earned: the search passes guards, and what it cannot reach is said.

use spirv_kit_interp::{Comparison, examine};

use super::instructions::shader;
use super::*;

/// Stores `%r` if `%go` holds. `%a`, `%b` and `%x` are push constants, and `%special` has the `SpecId` 3.
fn guarded(guard: &str, code: &str) -> Module {
    shader(
        r#"GLCompute %main "main" %in_id"#,
        r#"OpExecutionMode %main LocalSize 64 1 1 | %file = OpString "guarded.comp"
        OpName %Sizes "Sizes" | OpMemberName %Sizes 0 "a" | OpMemberName %Sizes 1 "b" | OpMemberName %Sizes 2 "x"
        OpName %data "data" | OpMemberName %Data 0 "v" | OpName %special "SPECIAL"
        OpMemberDecorate %Sizes 0 Offset 0 | OpMemberDecorate %Sizes 1 Offset 4 | OpMemberDecorate %Sizes 2 Offset 8
        OpMemberDecorate %Data 0 Offset 0 | OpDecorate %floats ArrayStride 4 | OpDecorate %data Binding 1
        OpDecorate %special SpecId 3 | OpDecorate %in_id BuiltIn GlobalInvocationId"#,
        "%Sizes = OpTypeStruct %int %int %float | %sizes_ptr = OpTypePointer PushConstant %Sizes
        %sizes = OpVariable %sizes_ptr PushConstant | %floats = OpTypeRuntimeArray %float | %Data = OpTypeStruct %floats
        %data_ptr = OpTypePointer StorageBuffer %Data | %data = OpVariable %data_ptr StorageBuffer
        %float_ptr = OpTypePointer StorageBuffer %float | %special = OpSpecConstant %int 1 | %magic = OpConstant %int 12345
        %ivec3 = OpTypeVector %int 3 | %id_ptr = OpTypePointer Input %ivec3 | %in_id = OpVariable %id_ptr Input
        %never = OpConstantFalse %bool | %always = OpConstantTrue %bool",
        &format!(
            "%all = OpLoad %Sizes %sizes | %a = OpCompositeExtract %int %all 0 | %b = OpCompositeExtract %int %all 1
            %x = OpCompositeExtract %float %all 2 | %ids = OpLoad %ivec3 %in_id | %id = OpCompositeExtract %int %ids 0
            {guard} | OpSelectionMerge %end None | OpBranchConditional %go %then %end | %then = OpLabel
            %slot = OpAccessChain %float_ptr %data %i0 %id | %old = OpLoad %float %slot | OpLine %file 7 1
            {code} | OpStore %slot %r | OpBranch %end | %end = OpLabel"
        ),
    )
}

const PRODUCT: &str = "%r = OpFMul %float %old %f3";
const SUM: &str = "%r = OpFAdd %float %old %f3";
const MAGIC: &str = "%go = OpIEqual %bool %a %magic";

fn verdict(before: &Module, after: &Module) -> String {
    examine(before, after, &Options::default()).to_string()
}

#[test]
fn the_search_passes_guards() {
    for guard in [
        MAGIC,
        "%q = OpSDiv %int %a %i4 | %s = OpISub %int %q %b | %go = OpIEqual %bool %s %magic",
        "%p = OpIEqual %bool %a %magic | %q = OpIEqual %bool %b %magic | %go = OpLogicalAnd %bool %p %q",
        "%go = OpIEqual %bool %special %magic",
        "%go = OpIEqual %bool %id %magic",
        "%n = OpArrayLength %int %data 0 | %go = OpIEqual %bool %n %magic",
        "%y = OpFSub %float %x %f3 | %go = OpFOrdEqual %bool %y %f3",
    ] {
        let [product, sum] = [PRODUCT, SUM].map(|code| guarded(guard, code));
        assert_eq!(compare(&product, &sum, &Options::quick()), Comparison::Same, "{guard}");
        let found = verdict(&product, &sum);
        assert!(
            found.starts_with(DIFFERENT) && found.contains("part at OpFAdd") && found.ends_with("guarded.comp:7"),
            "{guard}: {found}"
        );
        assert_eq!(
            verdict(&product, &product),
            "same results: the runs reached 100% of the instructions with an effect"
        );
    }
}

#[test]
fn what_no_run_sees_earns_no_verdict() {
    let impossible = guarded("%twice = OpIMul %int %a %i2 | %go = OpIEqual %bool %twice %magic", PRODUCT);
    assert!(verdict(&impossible, &impossible).starts_with("cannot tell: the runs reached only 25%"));
    for mask in ["%r = OpFMul %float %t %f0", "%r = OpSelect %float %never %t %old", "%r = OpFDiv %float %t %f0"] {
        let module = guarded(MAGIC, &format!("%t = OpFAdd %float %old %x | {mask}"));
        let found = verdict(&module, &module);
        assert!(
            found.starts_with("cannot tell") && found.contains("OpFAdd") && found.contains("guarded.comp:7"),
            "{found}"
        );
    }
}

#[test]
fn dead_code_does_not_count() {
    let unused = guarded(MAGIC, &format!("%unused = OpFAdd %float %old %x | {PRODUCT}"));
    assert!(verdict(&unused, &guarded(MAGIC, PRODUCT)).starts_with(SAME));
    let skipped = fragment(
        "OpStore %n %a | OpSelectionMerge %end None | OpSwitch %i0 %end 1 %dead | %dead = OpLabel | %t = OpIAdd %int %a %b | OpStore %n %t | OpBranch %end | %end = OpLabel",
    );
    assert!(verdict(&skipped, &fragment("OpStore %n %a")).starts_with(SAME));
}

#[test]
fn a_change_cannot_hide_in_the_last_tenth() {
    let chain: String = (0..30).map(|index| format!("%t{} = OpFAdd %float %t{index} %x | ", index + 1)).collect();
    let module = |op| {
        guarded(
            MAGIC,
            &format!(
                "%t0 = OpCopyObject %float %old | {chain} %hidden = {op} %float %old %x | %r = OpSelect %float %always %t30 %hidden"
            ),
        )
    };
    assert!(verdict(&module("OpFAdd"), &module("OpFAdd")).starts_with(SAME));
    assert!(verdict(&module("OpFAdd"), &module("OpFSub")).contains("where the modules differ"));
}

#[test]
fn a_tiny_budget_gives_no_verdict() {
    let mut options = Options::default();
    options.budget = Some(100);
    let module = guarded(MAGIC, PRODUCT);
    assert!(matches!(compare(&module, &module, &options), Comparison::CannotTell(_)));
}

#[cfg(feature = "json")]
mod json {
    use spirv_kit_interp::{Inputs, buffer_named};

    use super::*;

    #[test]
    fn the_inputs_of_a_difference_repeat_it() {
        let [left, right] = ["%a %b", "%b %a"].map(|operands| int(&format!("%r = OpISub %int {operands}")));
        for (before, after, line) in
            [(guarded(MAGIC, PRODUCT), guarded(MAGIC, SUM), r#""Sizes.a": 12345"#), (left, right, "@0")]
        {
            let Comparison::Different(found) = compare(&before, &after, &Options::default()) else { panic!("{line}") };
            assert!(found.inputs().unwrap().to_json(&before, 100).unwrap().contains(line));
            for shown in [0, usize::MAX] {
                let text = found.inputs().unwrap().to_json(&before, shown).unwrap();
                let mut options = Options::default();
                options.inputs = Inputs::from_json(&before, None, text.as_bytes()).unwrap();
                assert_eq!(compare(&before, &after, &options).to_string(), format!("{DIFFERENT}: {found}"), "{text}");
            }
        }
    }

    #[test]
    fn given_inputs_go_by_name() {
        let module = guarded(
            "%n = OpArrayLength %int %data 0 | %m = OpIMul %int %n %special | %p = OpIEqual %bool %a %m | %q = OpIEqual %bool %id %b | %go = OpLogicalAnd %bool %p %q",
            PRODUCT,
        );
        for text in [
            r#"{"Sizes": {"a": -6, "b": 1}, "data": {"v": [0, 2.5]}, "SPECIAL": -3}"#,
            r#"{"a": 7, "Sizes._m1": 1, "data.v[1]": "0x40200000", "data.v.length()": 1, "3": 7, "$workgroup": [0, 0, 0]}"#,
            r#"{"$push_constants[0][32]": 2, "b": 1, "$buffer[0][1][0][4][32]": "0x40200000", "data.v.length()": 2}"#,
        ] {
            let mut options = Options::default();
            options.inputs = Inputs::from_json(&module, None, text.as_bytes()).unwrap();
            let written = Vec::from_iter(
                run(&module, &options).unwrap().writes().map(|(place, value)| (place.offset, value.component(0))),
            );
            assert_eq!(written, [(4, Some(7.5f32.to_bits().into()))], "{text}");
        }
        assert_eq!(buffer_named(&module, "data"), Ok(BUFFER));
        assert!(buffer_named(&module, "data.v").is_err());
        for (text, complaint) in [
            ("[1]", "not a JSON object"),
            (r#"{"c": 1}"#, "not a scalar"),
            (r#"{"a": 1.5}"#, "does not fit"),
            (r#"{"a": 3000000000}"#, "does not fit"),
        ] {
            let error = Inputs::from_json(&module, None, text.as_bytes()).unwrap_err().to_string();
            assert!(error.contains(complaint), "{error}");
        }
    }
}

#[test]
fn what_no_run_can_show_is_no_ground_for_the_same_results() {
    let always = "%go = OpLogicalNot %bool %never";
    let barrier = format!("{PRODUCT} | OpControlBarrier %i2 %i2 %i0");
    let found = verdict(&guarded(always, &barrier), &guarded(always, PRODUCT));
    assert_eq!(found, "cannot tell: the changed module runs fewer barriers, and a race may not show here");
    let atomic = guarded(always, &format!("{PRODUCT} | OpAtomicStore %slot %i1 %i0 %r"));
    let found = verdict(&atomic, &guarded(always, PRODUCT));
    assert_eq!(found, "cannot tell: the changed module runs fewer atomic operations, and a race may not show here");

    let fragment = |annotation: &str| {
        shader(
            r#"Fragment %main "main" %shade %color"#,
            &format!(
                "OpExecutionMode %main OriginUpperLeft | {annotation}
                OpDecorate %shade Location 3 | OpDecorate %color Location 0"
            ),
            "%in = OpTypePointer Input %float | %out = OpTypePointer Output %float
            %shade = OpVariable %in Input | %color = OpVariable %out Output",
            "%value = OpLoad %float %shade | OpStore %color %value",
        )
    };
    let plain = fragment("");
    assert!(verdict(&plain, &plain).starts_with("same results"));
    let found = verdict(&fragment("OpDecorate %shade Flat"), &plain);
    assert_eq!(found, "cannot tell: the input at location 3 is interpolated in another way, which no run shows");
    let found = verdict(&plain, &fragment("OpExecutionMode %main EarlyFragmentTests"));
    assert_eq!(found, "cannot tell: the execution mode EarlyFragmentTests has changed, which no run may show");
}
