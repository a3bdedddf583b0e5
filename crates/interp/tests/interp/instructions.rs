//! What single instructions and declarations do.

use spirv_kit_interp::{Comparison, compare_with_device};

use super::*;

/// A shader of any stage, from the operands of its `OpEntryPoint` and the lines of its sections.
pub(super) fn shader(stage: &str, annotations: &str, declarations: &str, body: &str) -> Module {
    assemble(&format!(
        r#"OpCapability Shader | %glsl = OpExtInstImport "GLSL.std.450" | OpMemoryModel Logical GLSL450
        OpEntryPoint {stage} | {annotations} | {TYPES} | %long = OpTypeInt 64 0 | {declarations}
        %main = OpFunction %void None %signature | %entry = OpLabel | {body} | OpReturn | OpFunctionEnd"#
    ))
}

/// The integer `%r` that some code computes. The buffer holds 10, 20, 30, 40, 1, 2, 3, 4, and `%word` points to the 10.
#[track_caller]
pub(super) fn result(annotations: &str, declarations: &str, code: &str) -> Option<u64> {
    let module = shader(
        r#"GLCompute %main "main""#,
        &format!(
            "{annotations} | OpDecorate %buffer Binding 1 | OpDecorate %words ArrayStride 4
            OpDecorate %word_ptr ArrayStride 4 | OpMemberDecorate %block 0 Offset 0"
        ),
        &format!(
            "%words = OpTypeRuntimeArray %int | %block = OpTypeStruct %words | %ivec2 = OpTypeVector %int 2
            %block_ptr = OpTypePointer StorageBuffer %block | %word_ptr = OpTypePointer StorageBuffer %int
            %buffer = OpVariable %block_ptr StorageBuffer | {declarations}"
        ),
        &format!("%word = OpAccessChain %word_ptr %buffer %i0 %i0 | {code} | OpStore %word %r"),
    );
    let (_, value) = writes(&module).into_iter().find(|&(offset, _)| offset == 0).unwrap();
    value
}

/// Each place that a run writes, as it prints.
pub(super) fn places(module: &Module) -> Vec<String> {
    run(module, &Options::default()).unwrap().writes().map(|(place, _)| place.to_string()).collect()
}

#[test]
fn atomics_combine_the_old_value_with_their_operand() {
    for (instruction, operands, expected) in [
        ("Load", "", 10),
        ("Exchange", "%i4", 4),
        ("CompareExchange", "%i0 %i4 %ten", 4),
        ("CompareExchange", "%i0 %ten %i4", 10),
        ("CompareExchange", "%i0 %i1 %i4", 10),
        ("IIncrement", "", 11),
        ("IDecrement", "", 9),
        ("ISub", "%i4", 6),
        ("And", "%i2", 2),
        ("Or", "%i4", 14),
        ("Xor", "%i2", 8),
        ("SMin", "%minus", 0xffff_ffff),
        ("UMin", "%minus", 10),
        ("SMax", "%minus", 10),
        ("UMax", "%minus", 0xffff_ffff),
    ] {
        let constants = "%ten = OpConstant %int 10 | %minus = OpConstant %int -1";
        let atomic = format!("%old = OpAtomic{instruction} %int %word %i1 %i0 {operands}");
        let new = result("", constants, &format!("{atomic} | %r = OpLoad %int %word"));
        assert_eq!(new, Some(expected), "{atomic}");
        assert_eq!(result("", constants, &format!("{atomic} | %r = OpCopyObject %int %old")), Some(10), "{atomic}");
    }
    assert_eq!(result("", "", "OpAtomicStore %word %i1 %i0 %i2 | %r = OpLoad %int %word"), Some(2));
}

/// Checks the `%r` of each of the four lanes of a subgroup.
#[track_caller]
pub(super) fn check_lanes(code: &str, [a, b, c, d]: [u32; 4]) {
    let module = compute(&format!("{code} | OpStore %word %r"));
    let verdict = |first| compare_with_device(&module, &with_buffer(), 4, &buffer([first, b, c, d, 1, 2, 3, 4]));
    assert_eq!(verdict(a), Comparison::Same, "{code}");
    // An undefined result would pass as well.
    assert!(matches!(verdict(a ^ 64), Comparison::Different(_)), "{code}");
}

#[test]
fn subgroups_reduce_and_exchange_values() {
    for (operation, operands, expected) in [
        ("IMul", "InclusiveScan %own", [10, 200, 6000, 240_000]),
        ("IAdd", "ExclusiveScan %own", [0, 10, 30, 60]),
        ("IAdd", "ClusteredReduce %own %i2", [30, 30, 70, 70]),
        ("SMin", "ExclusiveScan %own", [0x7fff_ffff, 10, 10, 10]),
        ("UMin", "Reduce %own", [10; 4]),
        ("SMax", "ExclusiveScan %own", [0x8000_0000, 10, 20, 30]),
        ("UMax", "Reduce %own", [40; 4]),
        ("BitwiseAnd", "InclusiveScan %own", [10, 0, 0, 0]),
        ("BitwiseOr", "Reduce %own", [62; 4]),
        ("BitwiseXor", "Reduce %own", [40; 4]),
        ("BroadcastFirst", "%own", [10; 4]),
        ("Broadcast", "%own %i2", [30; 4]),
        ("ShuffleXor", "%own %i1", [20, 10, 40, 30]),
        ("ShuffleUp", "%own %index", [10; 4]),
        ("ShuffleDown", "%own %i1", [20, 30, 40, 0]),
        ("QuadBroadcast", "%own %i1", [20; 4]),
        ("QuadSwap", "%own %i2", [40, 30, 20, 10]),
    ] {
        check_lanes(
            &format!("%own = OpLoad %int %word | %r = OpGroupNonUniform{operation} %int %i2 {operands}"),
            expected,
        );
    }
}

#[test]
fn subgroups_vote() {
    // Lanes 0 and 1 vote yes. The ballot has the wrong component type, which the interpreter does not look at.
    let votes = "%low = OpSLessThan %bool %index %i2 | %ballot = OpGroupNonUniformBallot %vec4 %i2 %low";
    for (operation, operands, expected) in [
        ("Elect", "", [1, 0, 0, 0]),
        ("All", "%low", [0; 4]),
        ("Any", "%low", [1; 4]),
        ("AllEqual", "%index", [0; 4]),
        ("AllEqual", "%i4", [1; 4]),
        ("InverseBallot", "%ballot", [1, 1, 0, 0]),
        ("BallotBitExtract", "%ballot %i1", [1; 4]),
        ("LogicalXor", "InclusiveScan %low", [1, 0, 0, 0]),
    ] {
        let test = format!("%holds = OpGroupNonUniform{operation} %bool %i2 {operands}");
        check_lanes(&format!("{votes} | {test} | %r = OpSelect %int %holds %i1 %i0"), expected);
    }
    for (operation, operands, expected) in
        [("BitCount", "ExclusiveScan", [0, 1, 2, 2]), ("FindLSB", "", [0; 4]), ("FindMSB", "", [1; 4])]
    {
        check_lanes(
            &format!("{votes} | %r = OpGroupNonUniformBallot{operation} %int %i2 {operands} %ballot"),
            expected,
        );
    }
}

#[test]
fn pointers_move_by_their_stride() {
    let third = "%third_word = OpPtrAccessChain %word_ptr %word %i2";
    for (code, expected) in [
        ("%r = OpLoad %int %third_word", 30),
        ("%r = OpPtrDiff %int %third_word %word", 2),
        ("%r = OpArrayLength %int %buffer 0", 8),
        ("%same = OpPtrEqual %bool %word %third_word | %r = OpSelect %int %same %i1 %i4", 4),
        ("%c = OpSLessThan %bool %i0 %i1 | %p = OpSelect %word_ptr %c %third_word %word | %r = OpLoad %int %p", 30),
    ] {
        assert_eq!(result("", "", &format!("{third} | {code}")), Some(expected), "{code}");
    }
}

#[test]
fn physical_memory_is_addressed_by_byte() {
    let declarations = "OpTypeForwardPointer %far PhysicalStorageBuffer | %far = OpTypePointer PhysicalStorageBuffer %int
        %far_long = OpTypePointer PhysicalStorageBuffer %long | %base = OpConstant %long 4096 | %high = OpConstant %long 4100
        %wide = OpConstant %long 0x0000000700000005";
    let pointers =
        "%whole = OpConvertUToPtr %far_long %base | OpStore %whole %wide | %upper = OpConvertUToPtr %far %high";
    for (code, expected) in [
        ("%r = OpLoad %int %upper", 7),
        ("%lower = OpBitcast %far %whole | OpStore %upper %i1 | %r = OpLoad %int %lower", 5),
        ("%r = OpConvertPtrToU %int %upper", 4100),
        ("%halves = OpBitcast %ivec2 %upper | %again = OpBitcast %far %halves | %r = OpLoad %int %again", 7),
    ] {
        assert_eq!(result("", declarations, &format!("{pointers} | {code}")), Some(expected), "{code}");
    }
}

#[test]
fn composites_and_pairs_keep_their_order() {
    let declarations =
        "%pair = OpTypeStruct %int %int | %v = OpConstantComposite %ivec2 %i1 %i2 | %minus = OpConstant %int -1
        %sum = OpSpecConstantOp %int IAdd %i2 %i4 | %private = OpTypePointer Private %int
        %exponent = OpVariable %private Private %i4";
    for (code, expected) in [
        ("%w = OpCompositeInsert %ivec2 %i4 %v 1 | %r = OpCompositeExtract %int %w 1", Some(4)),
        ("%w = OpVectorShuffle %ivec2 %v %v 3 0 | %r = OpCompositeExtract %int %w 0", Some(2)),
        ("%w = OpVectorShuffle %ivec2 %v %v 0 0xffffffff | %r = OpCompositeExtract %int %w 1", None),
        ("%w = OpIAddCarry %pair %minus %i4 | %r = OpCompositeExtract %int %w 1", Some(1)),
        ("%r = OpSDot %int %v %v", Some(5)),
        ("%r = OpCopyObject %int %sum", Some(6)),
        ("%r = OpLoad %int %exponent", Some(4)),
        ("%fraction = OpExtInst %float %glsl Frexp %f3 %exponent | %r = OpLoad %int %exponent", Some(2)),
    ] {
        assert_eq!(result("", declarations, code), expected, "{code}");
    }
}

#[test]
fn decoration_groups_apply_to_ids_and_members() {
    let annotations = "OpDecorate %bound Binding 1 | %bound = OpDecorationGroup | OpGroupDecorate %bound %alias
        OpDecorate %shifted Offset 12 | %shifted = OpDecorationGroup | OpGroupMemberDecorate %shifted %other 0";
    let declarations = "%other = OpTypeStruct %int | %other_ptr = OpTypePointer StorageBuffer %other | %alias = OpVariable %other_ptr StorageBuffer";
    assert_eq!(
        result(annotations, declarations, "%p = OpAccessChain %word_ptr %alias %i0 | %r = OpLoad %int %p"),
        Some(40)
    );
}

#[test]
fn a_storage_image_gives_back_what_was_written() {
    let read_after_write =
        float("%t = OpLoad %storage %canvas | OpImageWrite %t %a %x | %r = OpImageRead %float %t %a");
    check(
        &read_after_write,
        &float("%t = OpLoad %storage %canvas | OpImageWrite %t %a %x | %r = OpCopyObject %float %x"),
        SAME,
    );
    let query =
        |name| int(&format!("%t = OpLoad %texture {name} | %i = OpImage %image %t | %r = OpImageQueryLevels %int %i"));
    check(&query("%first"), &query("%second"), DIFFERENT);
    let fetch = |operands| float(&format!("%t = OpLoad %storage %canvas | %r = OpImageFetch %float %t %a {operands}"));
    check(&fetch("Lod %i0"), &fetch(""), SAME);
    check(&fetch("Lod %i1"), &fetch(""), DIFFERENT);
}

#[test]
fn a_geometry_shader_has_the_vertices_that_it_emits() {
    let module = shader(
        r#"Geometry %main "main" %out"#,
        "OpDecorate %out BuiltIn PointSize",
        "%output = OpTypePointer Output %float | %out = OpVariable %output Output",
        "OpStore %out %f1 | OpEmitVertex | OpStore %out %f3 | OpEmitVertex | OpEndPrimitive | OpStore %out %f0",
    );
    let mut first_invocation = places(&module);
    first_invocation.retain(|place| place.ends_with("of invocation 0"));
    let expected = ["output PointSize[0]", "output PointSize[0] for vertex 1", "event 0", "event 1", "event 2"];
    assert_eq!(first_invocation, expected.map(|place| format!("{place} of invocation 0")));
}

#[test]
fn rays_answer_by_what_they_are_asked() {
    let closest_hit = |body: &str| {
        shader(
            r#"ClosestHitKHR %main "main""#,
            "",
            "%incoming = OpTypePointer IncomingRayPayloadKHR %int | %payload = OpVariable %incoming IncomingRayPayloadKHR
            %callable = OpTypePointer CallableDataKHR %int | %data = OpVariable %callable CallableDataKHR
            %query_type = OpTypeRayQueryKHR | %query_ptr = OpTypePointer Private %query_type | %query = OpVariable %query_ptr Private
            %scene_type = OpTypeAccelerationStructureKHR | %address = OpConstant %long 64",
            body,
        )
    };
    let call = |index| {
        closest_hit(&format!("OpStore %data %i0 | OpExecuteCallableKHR {index} %data | OpCopyMemory %payload %data"))
    };
    check(&call("%i1"), &call("%i1").compact_ids().unwrap(), SAME);
    check(&call("%i1"), &call("%i2"), "scalar 1 of event 0 of invocation 0 is 2 and should be 1");
    let query = |mask| {
        closest_hit(&format!(
            "%scene = OpConvertUToAccelerationStructureKHR %scene_type %address
            OpRayQueryInitializeKHR %query %scene %i0 {mask} %f0 %f0 %f1 %f3
            %more = OpRayQueryProceedKHR %bool %query | OpRayQueryConfirmIntersectionKHR %query
            %r = OpRayQueryGetIntersectionTypeKHR %int %query %i1 | OpStore %payload %r"
        ))
    };
    check(&query("%i1"), &query("%i1").compact_ids().unwrap(), SAME);
    check(&query("%i1"), &query("%i2"), "output IncomingRayPayloadKHR[0] of invocation");
}
