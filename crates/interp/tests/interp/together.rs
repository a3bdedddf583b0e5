//! What invocations do together: subgroups and quads that diverge, cooperative matrices, and shared outputs.

use spirv_kit_interp::Comparison;

use super::instructions::{check_lanes, places, result, shader};
use super::*;

#[test]
fn lanes_meet_only_in_the_same_iteration() {
    // Lane N skips the sum in iteration N. Ahead of the others, it must not join their sum of that iteration.
    check_lanes(
        "OpBranch %loop | %loop = OpLabel | %i = OpPhi %int %i0 %entry %j %next | %total = OpPhi %int %i0 %entry %r %next
        OpLoopMerge %end %next None | OpBranch %body | %body = OpLabel | %skips = OpIEqual %bool %i %index
        OpBranchConditional %skips %next %sum | %sum = OpLabel | %count = OpGroupNonUniformIAdd %int %i2 Reduce %i1
        %more = OpIAdd %int %total %count | OpBranch %next | %next = OpLabel | %r = OpPhi %int %total %body %more %sum
        %j = OpIAdd %int %i %i1 | %again = OpSLessThan %bool %j %i2 | OpBranchConditional %again %loop %end | %end = OpLabel",
        [3, 3, 6, 6],
    );
    check_lanes("%r = OpGroupNonUniformRotateKHR %int %i2 %index %i1", [1, 2, 3, 0]);
}

#[test]
fn a_derivative_cannot_move_into_divergent_control_flow() {
    let module = |outside: &str, inside: &str| {
        fragment(&format!(
            "OpStore %f %f0 | {outside} | %c = OpFOrdLessThan %bool %x %y | OpSelectionMerge %end None
            OpBranchConditional %c %then %end | %then = OpLabel | {inside} | OpStore %f %d | OpBranch %end | %end = OpLabel"
        ))
    };
    for derivative in ["%d = OpDPdx %float %x", "%d = OpFwidth %float %x"] {
        let [early, late] = [module(derivative, ""), module("", derivative)];
        assert!(compare(&early, &late, &Options::default()).to_string().contains("is undefined and should be"));
        assert_eq!(compare(&late, &early, &Options::default()), Comparison::Same);
    }
}

#[test]
fn cooperative_matrices_are_loaded_multiplied_and_stored() {
    // A is 10 20 / 30 40 by rows, and B is 1 3 / 2 4 by columns. C is 1 throughout.
    let module = shader(
        r#"GLCompute %main "main""#,
        "OpExecutionMode %main LocalSize 32 1 1 | OpDecorate %buffer Binding 1 | OpDecorate %words ArrayStride 4",
        "%i3 = OpConstant %int 3 | %words = OpTypeRuntimeArray %int | %block = OpTypeStruct %words
        %block_ptr = OpTypePointer StorageBuffer %block | %word_ptr = OpTypePointer StorageBuffer %int
        %buffer = OpVariable %block_ptr StorageBuffer | %matrix = OpTypeCooperativeMatrixKHR %int %i3 %i2 %i2 %i2
        %ones = OpConstantComposite %matrix %i1",
        "%first = OpAccessChain %word_ptr %buffer %i0 %i0 | %second = OpAccessChain %word_ptr %buffer %i0 %i4
        %a = OpCooperativeMatrixLoadKHR %matrix %first %i0 %i2 | %b = OpCooperativeMatrixLoadKHR %matrix %second %i1 %i2
        %c = OpCooperativeMatrixMulAddKHR %matrix %a %b %ones | %length = OpCooperativeMatrixLengthKHR %int %matrix
        %twice = OpIAdd %int %length %length | %d = OpMatrixTimesScalar %matrix %c %twice
        OpCooperativeMatrixStoreKHR %first %d %i0 %i2",
    );
    assert_eq!(writes(&module), [(0, Some(102)), (4, Some(222)), (8, Some(222)), (12, Some(502))]);
}

#[test]
fn a_patch_has_one_set_of_outputs() {
    let module = shader(
        r#"TessellationControl %main "main" %in_id %out"#,
        "OpExecutionMode %main OutputVertices 2 | OpDecorate %in_id BuiltIn InvocationId | OpDecorate %out Location 0",
        "%input = OpTypePointer Input %int | %in_id = OpVariable %input Input | %pair = OpTypeArray %int %i2
        %outputs = OpTypePointer Output %pair | %out = OpVariable %outputs Output | %output = OpTypePointer Output %int",
        "%id = OpLoad %int %in_id | %own = OpAccessChain %output %out %id | OpStore %own %id",
    );
    let first = "output location 0, component 0";
    assert_eq!(places(&module), [format!("{first} of invocation 0"), format!("{first} for vertex 1 of invocation 0")]);
}

#[test]
fn rounding_modes_and_untyped_pointers() {
    let up = "%whole = OpConvertFToS %int %third | %r = OpIAdd %int %whole %i0";
    assert_eq!(result("OpDecorate %whole FPRoundingMode RTP", "", up), Some(1));
    let sum = "%q = OpFAdd %float %f1 %tiny | %r = OpBitcast %int %q";
    let tiny = "%tiny = OpConstant %float -1e-20";
    assert_eq!(result("", tiny, sum), Some(0x3f80_0000));
    assert_eq!(result("OpExecutionMode %main RoundingModeRTZ 32", tiny, sum), Some(0x3f7f_ffff));
    let untyped =
        "%any = OpTypeUntypedPointerKHR StorageBuffer | %alias = OpUntypedVariableKHR %any StorageBuffer %block";
    let read = "%p = OpUntypedAccessChainKHR %any %block %alias %i0 %i2 | %r = OpLoad %int %p";
    assert_eq!(result("OpDecorate %alias Binding 1", untyped, read), Some(30));
}
