//! The passes that put a module in another form for a driver.

use spirv_kit_grammar::{Capability, GlslOp, ImageOperands, MemoryAccess, MemorySemantics, Op, Scope};
use spirv_kit_ir::view;
use spirv_kit_opt::passes;

use crate::{Shader, all, count, values};

const TWO_CELLS: &str = "%from = OpAccessChain %to_cell %data %c0 %c0 %to = OpAccessChain %to_cell %data %c0 %c1";
const IMAGE: &str = "%texture = OpTypeImage %uint 2D 0 0 0 2 R32ui %to_image = OpTypePointer UniformConstant %texture
    %image = OpVariable %to_image UniformConstant %uvec4 = OpTypeVector %uint 4 %origin = OpConstantNull %uvec2";

#[test]
fn a_coherent_copy_gets_a_mask_for_each_side() {
    let body = &format!("{TWO_CELLS} OpCopyMemory %to %from Aligned 4");
    let shader = Shader { annotations: "OpMemberDecorate %Data 0 Coherent", body, ..Shader::default() };
    let module = shader.after(passes::upgrade_memory_model());
    let copy = all::<view::CopyMemory>(&module)[0];
    let sides = [
        (copy.memory_access, MemoryAccess::MakePointerAvailable),
        (copy.memory_access_2, MemoryAccess::MakePointerVisible),
    ];
    for (mask, flag) in sides {
        assert_eq!(mask.flags(), flag | MemoryAccess::Aligned | MemoryAccess::NonPrivatePointer);
        assert_eq!(mask.literal_of(MemoryAccess::Aligned), Some(4));
        assert_eq!(module.u32_value(mask.id_of(flag).unwrap()), Some(Scope::QueueFamily.0));
    }
}

#[test]
fn the_qualifiers_of_an_image_follow_it_into_a_call() {
    let shader = Shader {
        interface: "%image",
        annotations: "OpDecorate %image Coherent OpDecorate %image Volatile",
        declarations: &format!("{IMAGE} %takes_image = OpTypeFunction %void %to_image"),
        body: "%call = OpFunctionCall %void %touch %image",
        functions: "%touch = OpFunction %void None %takes_image %given = OpFunctionParameter %to_image %start = OpLabel
            %handle = OpLoad %texture %given %texel = OpImageRead %uvec4 %handle %origin
            OpImageWrite %handle %origin %texel OpReturn OpFunctionEnd",
        ..Shader::default()
    };
    let module = shader.after(passes::upgrade_memory_model());
    let flags = Vec::from_iter(all::<view::ImageAccess>(&module).iter().map(|access| access.image_operands.flags()));
    let common = ImageOperands::VolatileTexel | ImageOperands::NonPrivateTexel;
    assert_eq!(flags, [common | ImageOperands::MakeTexelVisible, common | ImageOperands::MakeTexelAvailable]);
}

#[test]
fn sequential_consistency_becomes_the_strongest_order_that_vulkan_has() {
    let body = &format!(
        "{TWO_CELLS} %x = OpAtomicLoad %uint %from %c1 %sequential OpAtomicStore %to %c1 %sequential %x
         %y = OpAtomicIAdd %uint %to %c1 %sequential %x"
    );
    let shader = Shader { declarations: "%sequential = OpConstant %uint 0x50", body, ..Shader::default() };
    let module = shader.after(passes::upgrade_memory_model());
    let orders = [MemorySemantics::Acquire, MemorySemantics::Release, MemorySemantics::AcquireRelease];
    let expected =
        orders.map(|order| vec![Some(Scope::QueueFamily.0), Some((order | MemorySemantics::UniformMemory).0)]);
    let atomics = all::<view::Atomic>(&module);
    assert_eq!(
        Vec::from_iter(atomics.iter().map(|atomic| values(&module, &[atomic.memory, atomic.semantics]))),
        expected
    );
}

#[test]
fn the_store_in_a_modf_is_upgraded_like_any_other() {
    let shader = Shader {
        head: r#"%glsl = OpExtInstImport "GLSL.std.450""#,
        interface: "%whole",
        declarations: "%shared = OpTypePointer Workgroup %float %whole = OpVariable %shared Workgroup
            %number = OpConstant %float 2.5",
        body: "%fraction = OpExtInst %float %glsl Modf %number %whole",
        ..Shader::default()
    };
    let module = shader.after(passes::upgrade_memory_model());
    assert_eq!(Vec::from_iter(module.insts().filter_map(|inst| inst.glsl_op())), [GlslOp::ModfStruct]);
    let scope = all::<view::Store>(&module)[0].memory_access.id_of(MemoryAccess::MakePointerAvailable);
    assert_eq!(module.u32_value(scope.unwrap()), Some(Scope::Workgroup.0));
}

#[test]
fn a_copy_between_untyped_pointers_becomes_a_load_and_a_store() {
    let body = &format!("{TWO_CELLS} OpCopyMemory %to %from Aligned 4 Volatile");
    let module = Shader { body, ..Shader::default() }.after(passes::convert_to_untyped());
    assert_eq!(count(&module, Op::CopyMemory), 0);
    assert_eq!(all::<view::Load>(&module)[0].memory_access.flags(), MemoryAccess::Volatile);
    assert_eq!(all::<view::Store>(&module)[0].memory_access.literal_of(MemoryAccess::Aligned), Some(4));
}

#[test]
fn a_relaxed_matrix_is_converted_column_by_column() {
    let shader = Shader {
        interface: "%kept",
        annotations: "OpDecorate %square RelaxedPrecision",
        declarations: "%vec2 = OpTypeVector %float 2 %mat2 = OpTypeMatrix %vec2 2
            %to_mat2 = OpTypePointer Private %mat2 %kept = OpVariable %to_mat2 Private",
        body: "%matrix = OpLoad %mat2 %kept %square = OpMatrixTimesMatrix %mat2 %matrix %matrix OpStore %kept %square",
        ..Shader::default()
    };
    let module = shader.after(passes::convert_relaxed_to_half());
    assert!(module.features().has_capability(Capability::Float16));
    // Two columns for each operand, and two for the result.
    assert_eq!(count(&module, Op::FConvert), 6);
}

#[test]
fn a_dynamic_component_is_clamped_to_its_vector() {
    let body = &format!(
        "{TWO_CELLS} %index = OpLoad %uint %from %pair = OpCompositeConstruct %uvec2 %c1 %c2
         %changed = OpVectorInsertDynamic %uvec2 %pair %c4 %index %taken = OpVectorExtractDynamic %uint %changed %index"
    );
    let module = Shader { body, ..Shader::default() }.after(passes::graphics_robust_access());
    let inserted_at = all::<view::VectorInsertDynamic>(&module)[0].index;
    let extracted_at = all::<view::VectorExtractDynamic>(&module)[0].index;
    for index in [inserted_at, extracted_at] {
        let clamp = module.def_as::<view::glsl::SClamp>(index).unwrap();
        assert_eq!(values(&module, &[clamp.min_val, clamp.max_val]), [Some(0), Some(1)]);
    }
}

#[test]
fn only_the_capabilities_in_use_stay() {
    let shader = Shader {
        head: "OpCapability Int64 OpCapability Float64 OpCapability ImageQuery OpCapability StorageBuffer16BitAccess
            OpCapability StoragePushConstant16 OpCapability StorageImageReadWithoutFormat",
        interface: "%image",
        declarations: &format!(
            "{IMAGE} %long = OpTypeInt 64 0 %half = OpTypeFloat 16 %to_half = OpTypePointer StorageBuffer %half"
        ),
        body: "%handle = OpLoad %texture %image %size = OpImageQuerySize %uvec2 %handle
            %texel = OpImageRead %uvec4 %handle %origin",
        ..Shader::default()
    };
    let module = shader.after(passes::trim_capabilities());
    let declared = Vec::from_iter(all::<view::Capability>(&module).iter().map(|found| found.capability));
    let expected =
        [Capability::Shader, Capability::Int64, Capability::ImageQuery, Capability::StorageBuffer16BitAccess];
    assert_eq!(declared, expected);
}
