//! The parts that are kept by hand: classes of opcodes, effects, import names, environments and conversions.

use spirv_kit_grammar::*;

#[test]
fn values_show_their_names_or_numbers() {
    assert_eq!(format!("{} {:?} {}", Op::SDotKHR, Dim::Dim2D, Op(65000)), "OpSDot 2D OpUnknown(65000)");
    assert_eq!(format!("{} {} {}", GlslOp::Sin, OpenClOp::fma, Scope(99)), "Sin fma 99");
    let access = MemoryAccess::Aligned | MemoryAccess::Volatile | MemoryAccess(1 << 31);
    assert_eq!(format!("{access} {}", MemoryAccess::None), "Volatile|Aligned|0x80000000 None");
    assert!(access.contains(MemoryAccess::Aligned) && !access.intersects(MemoryAccess::Nontemporal));
    assert!(access.without(MemoryAccess::Aligned).flags().eq([MemoryAccess::Volatile, MemoryAccess(1 << 31)]));
    assert_eq!([0, 8, 9999].map(generator_name), [Some("Khronos"), Some("Khronos Glslang Reference Front End"), None]);
}

#[test]
fn opcodes_are_classified_whatever_their_section() {
    assert!(Op::TypeNodePayloadArrayAMDX.is_type() && !Op::TypeForwardPointer.is_type());
    assert!(Op::ConstantStringAMDX.is_constant() && !Op::ConstantNull.is_spec_constant() && !Op::Undef.is_constant());
    assert!(Op::SpecConstantOp.is_constant() && Op::SpecConstantOp.is_spec_constant());
    assert!(Op::EmitMeshTasksEXT.is_terminator() && !Op::DemoteToHelperInvocation.is_terminator());
    assert!(Op::DecorateString.is_annotation() && !Op::Name.is_annotation());
    assert_eq!([Op::IEqual, Op(65000)].map(Op::class), [OpClass::RelationalAndLogical, OpClass::Unknown]);
}

#[test]
fn effects_agree_with_what_the_grammar_implies() {
    for op in Op::all() {
        let (info, effects) = (op.info().unwrap(), op.effects());
        let has = |kind| info.operands().iter().any(|operand| operand.kind == kind);
        if !info.has_result() && op != Op::Nop {
            assert!(effects.writes(), "{op} has no result, so it must have a side effect");
        }
        if has(OperandKind::IdMemorySemantics) {
            assert!(effects.reads() && effects.writes(), "{op}");
        }
        if has(OperandKind::MemoryAccess) || has(OperandKind::ImageOperands) {
            assert!(effects.reads() || effects.writes(), "{op}");
        }
        if info.name().contains("ImplicitLod") || matches!(op.class(), OpClass::Derivative | OpClass::Group) {
            assert!(effects.is_convergent(), "{op}");
        }
        match op.class() {
            OpClass::Barrier => assert_eq!(effects, Effects::ALL, "{op}"),
            OpClass::NonUniform => assert_eq!(effects, Effects::CONVERGENT, "{op}"),
            OpClass::Bit | OpClass::RelationalAndLogical => assert!(effects.is_pure(), "{op}"),
            _ => {}
        }
        if info.has_result()
            && ["OpRayQueryGet", "OpHitObjectGet", "OpHitObjectIs"].iter().any(|start| info.name().starts_with(start))
        {
            assert_eq!(effects, Effects::READS, "{op}");
        }
    }
    assert_eq!([Op(65000), Op::FunctionCall, Op::ExtInst].map(Op::effects), [Effects::ALL; 3]);
    assert!(Op::ReadClockKHR.effects().writes() && Op::IsHelperInvocationEXT.effects().reads());
}

#[test]
fn extended_instructions_with_pointers_are_not_pure() {
    let glsl = |op: GlslOp| ExtInstSet::Glsl.effects(op.0);
    assert!(glsl(GlslOp::ModfStruct).is_pure() && glsl(GlslOp::Modf).writes() && glsl(GlslOp::Frexp).writes());
    assert_eq!(glsl(GlslOp::InterpolateAtOffset), Effects::READS | Effects::CONVERGENT);
    assert_eq!([glsl(GlslOp(500)), ExtInstSet::OtherNonSemantic.effects(1)], [Effects::ALL; 2]);
    assert!(ExtInstSet::DebugPrintf.effects(DebugPrintfOp::DebugPrintf.0).writes());
    let pointers = ["p", "ptr", "iptr", "signp", "quo", "cosval", "exp", "format"];
    for info in ExtInstSet::OpenCl.insts() {
        // A lone `p` is the point that `length` and `normalize` take.
        let takes_pointer = !matches!(info.operands(), [only] if only.name() == "p")
            && info.operands().iter().any(|operand| pointers.contains(&operand.name()));
        assert_eq!(ExtInstSet::OpenCl.effects(info.opcode()).is_pure(), !takes_pointer, "{}", info.name());
    }
}

#[test]
fn extended_instructions_that_see_the_time_or_other_invocations_are_not_pure() {
    assert!(ExtInstSet::AmdGcnShader.effects(AmdGcnShaderOp::TimeAMD.0).writes());
    assert!(ExtInstSet::AmdGcnShader.effects(AmdGcnShaderOp::CubeFaceIndexAMD.0).is_pure());
    assert_eq!(ExtInstSet::AmdShaderBallot.effects(AmdShaderBallotOp::SwizzleInvocationsAMD.0), Effects::CONVERGENT);
    let interpolate = AmdExplicitVertexParameterOp::InterpolateAtVertexAMD;
    assert_eq!(ExtInstSet::AmdExplicitVertexParameter.effects(interpolate.0), Effects::READS | Effects::CONVERGENT);
}

#[test]
fn import_names_select_sets() {
    for (name, expected) in [
        ("NonSemantic.Shader.DebugInfo.100", Some(ExtInstSet::ShaderDebugInfo)),
        ("NonSemantic.ClspvReflection.5", Some(ExtInstSet::ClspvReflection)),
        ("NonSemantic.VkspReflection.99", Some(ExtInstSet::VkspReflection)),
        ("NonSemantic.ClspvReflection", Some(ExtInstSet::OtherNonSemantic)),
        ("NonSemantic.DebugPrintf.1", Some(ExtInstSet::OtherNonSemantic)),
        ("TOSA.001000.1", Some(ExtInstSet::Tosa)),
        ("TOSA.001000.2", None),
        ("OpenCL.std.100", None),
        ("NonSemantic", None),
    ] {
        assert_eq!(ExtInstSet::from_import_name(name.as_bytes()), expected, "{name}");
    }
    assert!(ExtInstSet::OtherNonSemantic.is_non_semantic() && !ExtInstSet::OpenClDebugInfo.is_non_semantic());
}

#[test]
fn target_environments_parse_exactly() {
    assert_eq!(TargetEnv::ALL.len(), 26);
    TargetEnv::ALL.iter().for_each(|&env| assert_eq!(env.to_string().parse(), Ok(env)));
    let version = |name: &str| name.parse().map(TargetEnv::version);
    assert_eq!([version("vulkan1.1"), version("vulkan1.1spv1.4")], [Ok(Version::V1_3), Ok(Version::V1_4)]);
    assert!(version("vulkan1.1x").unwrap_err().to_string().contains("`vulkan1.1x`; choose one of spv1.0, "));
    assert!(TargetEnv::OpenCl2_0Embedded.is_embedded() && !TargetEnv::OpenCl2_0.is_embedded());
    assert_eq!((Version::from_word(0x0001_0300), Version::V1_5.word()), (Version::V1_3, 0x0001_0500));
}

#[cfg(feature = "spirv")]
#[test]
fn converts_to_and_from_the_spirv_crate() {
    assert_eq!(Op::from(spirv::Op::FAdd), Op::FAdd);
    assert_eq!(GlslOp::from(spirv::GlslStd450Op::Sin), GlslOp::Sin);
    assert_eq!(Capability::Shader.try_into(), Ok(spirv::Capability::Shader));
    assert_eq!(MemoryAccess::Aligned.try_into(), Ok(spirv::MemoryAccess::ALIGNED));
    assert_eq!(spirv::Op::try_from(Op(65000)).unwrap_err().to_string(), "spirv::Op cannot hold the value 65000");
    assert!(spirv::MemoryAccess::try_from(MemoryAccess(1 << 31)).is_err());
}
