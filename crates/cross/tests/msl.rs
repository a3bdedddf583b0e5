//! What a translation to MSL tells its host.

use spirv_kit_cross::{
    Error, ErrorKind, MslBinding, MslContents, MslOptions, MslPatchDomain, MslTable, MslTranslation, msl,
};
use spirv_kit_grammar::ExecutionModel;

/// Two combined image samplers at 0:3, a buffer at 1:0 whose length is asked for, and push constants.
const SOURCE: &str = include_str!("../../../test-data/msl/bindings.spvasm");

fn interface(change: impl FnOnce(&mut MslOptions)) -> Result<MslTranslation, Error> {
    translate(SOURCE, change)
}

fn translate(source: &str, change: impl FnOnce(&mut MslOptions)) -> Result<MslTranslation, Error> {
    let module = spirv_kit_binary::read(&spirv_kit_text::assemble(source, &Default::default()).unwrap()).unwrap();
    let mut options = MslOptions::default();
    options.version = 20000;
    change(&mut options);
    msl(&module, &options)
}

/// The table, index, count and argument buffer of each slot of a set.
fn slots(interface: &MslTranslation, of: u32) -> Vec<(MslTable, u32, u32, Option<u32>)> {
    let own =
        interface.slots.iter().filter(|slot| matches!(slot.contents, MslContents::Resource { set, .. } if set == of));
    own.map(|slot| (slot.table, slot.index, slot.count, slot.argument_buffer)).collect()
}

#[test]
fn slots_are_reported() {
    let interface = interface(|_| {}).unwrap();
    assert_eq!(interface.entry_point, "main0");
    assert_eq!(slots(&interface, 0), [(MslTable::Texture, 0, 2, None), (MslTable::Sampler, 0, 2, None)]);
    assert!(interface.needs_buffer_size_buffer());
    assert!(interface.slots.iter().any(|slot| slot.contents == MslContents::BufferSizes && slot.index == 25));
}

#[test]
fn free_indices_avoid_the_chosen_and_the_auxiliary() {
    let interface =
        interface(|options| (options.bindings, options.buffer_size_buffer_index) = (vec![MslBinding::new(1, 0, 0)], 1))
            .unwrap();
    assert_eq!(slots(&interface, 1), [(MslTable::Buffer, 0, 1, None)]);
    assert_eq!(slots(&interface, MslBinding::PUSH_CONSTANT_SET), [(MslTable::Buffer, 2, 1, None)]);
}

#[test]
fn a_binding_holds_for_its_stage_alone() {
    for (stage, index) in [(ExecutionModel::Fragment, 7), (ExecutionModel::Vertex, 0)] {
        let mut binding = MslBinding::new(0, 3, 7);
        binding.stage = Some(stage);
        let interface = interface(|options| options.bindings.push(binding));
        assert_eq!(slots(&interface.unwrap(), 0)[0], (MslTable::Texture, index, 2, None));
    }
}

#[test]
fn an_argument_buffer_counts_all_kinds_together() {
    let interface = interface(|options| options.argument_buffers = true).unwrap();
    assert_eq!(slots(&interface, 0), [(MslTable::Texture, 0, 2, Some(0)), (MslTable::Sampler, 2, 2, Some(0))]);
    assert_eq!(slots(&interface, MslBinding::PUSH_CONSTANT_SET), [(MslTable::Buffer, 2, 1, None)]);
}

#[test]
fn bad_options_are_refused() {
    let clash = interface(|options| options.bindings.push(MslBinding::new(1, 0, 25))).unwrap_err();
    assert_eq!((clash.kind(), clash.message()), (ErrorKind::Options, "two things are bound at buffer 25"));
    assert_eq!(interface(|options| options.version = 21).unwrap_err().kind(), ErrorKind::Options);
    assert_eq!(interface(|options| options.version = 10200).unwrap_err().lowest_version(), Some("MSL 2.0 for macOS"));
}

/// A kernel with the storage buffers %10, %11 and %12 at bindings 2, 1 and 0, which writes those that are listed.
fn kernel(written: &[u32]) -> String {
    let store = |id: &u32| format!("%word{id} = OpAccessChain %to_uint %{id} %zero OpStore %word{id} %zero\n");
    let stores: String = written.iter().map(store).collect();
    format!(
        r#"OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main"
           OpExecutionMode %main LocalSize 1 1 1 OpDecorate %block Block OpMemberDecorate %block 0 Offset 0
           OpDecorate %10 Binding 2 OpDecorate %11 Binding 1 OpDecorate %12 Binding 0
           %void = OpTypeVoid %action = OpTypeFunction %void %uint = OpTypeInt 32 0 %zero = OpConstant %uint 0
           %block = OpTypeStruct %uint %to_block = OpTypePointer StorageBuffer %block
           %to_uint = OpTypePointer StorageBuffer %uint
           %10 = OpVariable %to_block StorageBuffer
           %11 = OpVariable %to_block StorageBuffer
           %12 = OpVariable %to_block StorageBuffer
           %main = OpFunction %void None %action %entry = OpLabel {stores} OpReturn OpFunctionEnd"#
    )
}

/// The binding and the index of each resource.
fn indices(translation: &MslTranslation) -> Vec<(u32, u32)> {
    let of_slot = |slot: &spirv_kit_cross::MslSlot| match slot.contents {
        MslContents::Resource { binding, .. } => Some((binding, slot.index)),
        _ => None,
    };
    translation.slots.iter().filter_map(of_slot).collect()
}

#[test]
fn a_resource_that_is_kept_holds_its_index() {
    let before = translate(&kernel(&[10, 12]), |_| {}).unwrap();
    let id = |slot: &spirv_kit_cross::MslSlot| {
        if let MslContents::Resource { id, .. } = slot.contents { Some(id) } else { None }
    };
    let ids = before.slots.iter().filter_map(id);
    let after = translate(&kernel(&[12]), |options| options.common.keep_slots_of.extend(ids)).unwrap();
    assert_eq!(indices(&after), [(2, 0), (0, 1)]);
    assert!(after.source.contains("[[buffer(1)]]") && !after.source.contains("[[buffer(0)]]"));
}

#[test]
fn the_stages_of_a_pipeline_agree_on_indices_and_on_argument_buffers() {
    let stages = [kernel(&[10, 11]), kernel(&[10, 12])];
    for argument_buffers in [false, true] {
        let alone = |options: &mut MslOptions| options.argument_buffers = argument_buffers;
        let apart = stages.each_ref().map(|source| translate(source, alone).unwrap());
        let together = |options: &mut MslOptions| {
            options.argument_buffers = argument_buffers;
            apart.iter().for_each(|stage| options.common.pipeline_claims.add(&stage.claims));
        };
        let [first, second] = stages.each_ref().map(|source| translate(source, together).unwrap());
        assert_eq!(indices(&first), [(2, 2), (1, 1)]);
        assert_eq!(indices(&second), [(2, 2), (0, 0)]);
        assert_eq!(first.source.contains("spvUnused0 [[id(0)]]"), argument_buffers);
        assert_eq!(second.source.contains("spvUnused1 [[id(1)]]"), argument_buffers);
    }
}

#[test]
fn the_domain_of_patches_is_the_stages_own_or_else_the_hosts() {
    let domain = |source, given| translate(source, |options| options.patch_domain = given).map(|own| own.patch_domain);
    let control = include_str!("../../../test-data/msl/control.spvasm");
    assert_eq!(domain(control, None), Ok(Some(MslPatchDomain::Quads)));
    assert_eq!(domain(control, Some(MslPatchDomain::Triangles)), Ok(Some(MslPatchDomain::Triangles)));
    let for_triangles =
        control.replace("OpExecutionMode %main", "OpExecutionMode %main Triangles OpExecutionMode %main");
    assert_eq!(domain(&for_triangles, None), Ok(Some(MslPatchDomain::Triangles)));
    assert_eq!(domain(&for_triangles, Some(MslPatchDomain::Quads)).unwrap_err().kind(), ErrorKind::Options);
}

#[test]
fn the_index_of_the_view_comes_from_a_buffer_or_is_refused() {
    let source = include_str!("../../../test-data/msl/views.spvasm");
    assert_eq!(translate(source, |_| {}).unwrap_err().kind(), ErrorKind::Unsupported);
    for is_layered in [true, false] {
        let translation = translate(source, |options| {
            options.multiview = true;
            options.multiview_layered_rendering = is_layered;
        });
        let translation = translation.unwrap();
        assert!(translation.slots.iter().any(|slot| slot.contents == MslContents::ViewMask && slot.index == 24));
        assert_eq!(translation.source.contains("render_target_array_index"), is_layered);
    }
}

#[test]
fn a_binding_on_the_push_constants_can_be_their_index() {
    let source = SOURCE.replace("OpDecorate %Push Block", "OpDecorate %Push Block OpDecorate %push Binding 7");
    let index = |change: fn(&mut MslOptions)| {
        let translation = translate(&source, change).unwrap();
        slots(&translation, MslBinding::PUSH_CONSTANT_SET)[0].1
    };
    assert_eq!(index(|_| {}), 0);
    assert_eq!(index(|options| options.decoration_binding = true), 7);
    let chosen = index(|options| {
        options.decoration_binding = true;
        spirv_kit_cross::OptionTable::apply_flag(options, "msl-binding", &["push:0=4,0,0"]).unwrap();
    });
    assert_eq!(chosen, 4);
}

#[test]
fn bindings_that_collide_are_an_error_if_none_may_move() {
    let apart = kernel(&[10, 11]);
    let colliding =
        apart.replace("OpDecorate %11 Binding 1", "OpDecorate %11 Binding 2 OpDecorate %11 DescriptorSet 1");
    let by_binding = |source: &str, keep_bindings: bool| {
        translate(source, |options| {
            options.decoration_binding = true;
            options.common.keep_bindings = keep_bindings;
        })
    };
    assert_eq!(indices(&by_binding(&apart, true).unwrap()), [(2, 2), (1, 1)]);
    assert_eq!(indices(&by_binding(&colliding, false).unwrap()), [(2, 2), (2, 0)]);
    let error = by_binding(&colliding, true).unwrap_err();
    assert!(error.to_string().contains("buffer 2"), "{error}");
}

#[test]
fn the_dynamic_offsets_are_declared_by_a_stage_that_uses_none_of_those_buffers() {
    let translation = translate(&kernel(&[10]), |options| {
        options.argument_buffers = true;
        assert!(spirv_kit_cross::OptionTable::apply_flag(options, "msl-dynamic-buffer", &["3", "3"]).unwrap());
    });
    assert!(translation.unwrap().source.contains("spvDynamicOffsets [[buffer(23)]]"));
}
