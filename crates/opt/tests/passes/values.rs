//! Rewrites of values and pointers that the random programs do not have.

use spirv_kit_grammar::{ImageOperands, Op};
use spirv_kit_ir::view;
use spirv_kit_opt::passes;

use crate::{Shader, all, count, stored_constants, values};

const CELL: &str = "%cell = OpAccessChain %to_cell %data %c0 %c0 %x = OpLoad %uint %cell";

#[test]
fn a_step_of_a_pointer_goes_into_the_last_index() {
    let shader = Shader {
        head: "OpCapability VariablePointers",
        annotations: "OpDecorate %to_cell ArrayStride 4",
        body: "%cell = OpAccessChain %to_cell %data %c0 %c1 %next = OpPtrAccessChain %to_cell %cell %c2 OpStore %next %c0",
        ..Shader::default()
    };
    let module = shader.after(passes::performance());
    let chain = module.def_as::<view::AccessChain>(all::<view::Store>(&module)[0].pointer).unwrap();
    assert_eq!(values(&module, chain.indexes), [Some(0), Some(3)]);
}

#[test]
fn a_constant_index_into_a_vector_folds() {
    let body = &format!(
        "{CELL} %pair = OpCompositeConstruct %uvec2 %x %x %changed = OpVectorInsertDynamic %uvec2 %pair %c4 %c1
         %taken = OpVectorExtractDynamic %uint %changed %c1 OpStore %cell %taken"
    );
    let module = Shader { body, ..Shader::default() }.after(passes::simplify_instructions());
    assert_eq!(stored_constants(&module), [Some(4)]);
}

#[test]
fn an_element_is_found_through_a_change_of_layout() {
    let body = &format!(
        "{CELL} %plain = OpCompositeConstruct %loose %c2 %x %x %x %laid_out = OpCopyLogical %cells %plain
         %first = OpCompositeExtract %uint %laid_out 0 OpStore %cell %first"
    );
    let shader = Shader { declarations: "%loose = OpTypeArray %uint %c4", body, ..Shader::default() };
    assert_eq!(stored_constants(&shader.after(passes::simplify_instructions())), [Some(2)]);
}

#[test]
fn an_array_that_is_copied_element_by_element_is_copied_whole() {
    let shader = Shader {
        interface: "%kept",
        declarations: "%loose = OpTypeArray %uint %c4 %to_loose = OpTypePointer Private %loose
            %kept = OpVariable %to_loose Private",
        body: "%all = OpLoad %Data %data %a = OpCompositeExtract %uint %all 0 0 %b = OpCompositeExtract %uint %all 0 1
            %c = OpCompositeExtract %uint %all 0 2 %d = OpCompositeExtract %uint %all 0 3
            %copy = OpCompositeConstruct %loose %a %b %c %d OpStore %kept %copy",
        ..Shader::default()
    };
    let module = shader.after(passes::simplify_instructions());
    assert_eq!(module.op_of(all::<view::Store>(&module)[0].object), Op::CopyLogical);
    assert_eq!(count(&module, Op::CompositeExtract), 1);
}

#[test]
fn casts_around_a_sum_go() {
    let body = &format!(
        "{CELL} %signed = OpBitcast %int %x %sum = OpIAdd %int %signed %signed %back = OpBitcast %uint %sum
         OpStore %cell %back"
    );
    let shader = Shader { declarations: "%int = OpTypeInt 32 1", body, ..Shader::default() };
    let module = shader.after(passes::simplify_instructions());
    assert_eq!([Op::Bitcast, Op::IAdd].map(|op| count(&module, op)), [0, 1]);
}

#[test]
fn a_constant_image_offset_is_stated_as_one() {
    let shader = Shader {
        head: "OpCapability ImageGatherExtended",
        interface: "%image",
        declarations:
            "%texture = OpTypeImage %uint 2D 0 0 0 1 Unknown %to_image = OpTypePointer UniformConstant %texture
            %image = OpVariable %to_image UniformConstant %uvec4 = OpTypeVector %uint 4",
        body: "%handle = OpLoad %texture %image %pair = OpCompositeConstruct %uvec2 %c1 %c2
            %texel = OpImageFetch %uvec4 %handle %pair Lod|Offset %c0 %pair",
        ..Shader::default()
    };
    let module = shader.after(passes::simplify_instructions());
    let flags = all::<view::ImageFetch>(&module)[0].image_operands.flags();
    assert_eq!(flags, ImageOperands::Lod | ImageOperands::ConstOffset);
}
