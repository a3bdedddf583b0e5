//! What a translation to MSL tells its host.

use spirv_kit_cross::{Error, ErrorKind, MslBinding, MslContents, MslOptions, MslTable, MslTranslation, msl};
use spirv_kit_grammar::ExecutionModel;

/// Two combined image samplers at 0:3, a buffer at 1:0 whose length is asked for, and push constants.
const SOURCE: &str = include_str!("../../../test-data/msl/bindings.spvasm");

fn interface(change: impl FnOnce(&mut MslOptions)) -> Result<MslTranslation, Error> {
    let module = spirv_kit_binary::read(&spirv_kit_text::assemble(SOURCE, &Default::default()).unwrap()).unwrap();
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
    assert_eq!(interface(|options| options.version = 10200).unwrap_err().lowest_version(), Some("MSL 2.0"));
}
