//! Reading keeps every word, and damaged words are read whole or refused.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use spirv_kit_binary::{Error, Parser, ReadOptions, UnknownInsts, read, read_bytes, read_with, write, write_bytes};
use spirv_kit_ir::grammar::{AddressingModel, Capability, ExecutionModel, MemoryModel, Op, Version};
use spirv_kit_ir::{Builder, Editor};

/// A module with a string, a wide literal and a switch on each of `cases`.
fn words_of(name: &str, cases: &[u64]) -> Vec<u32> {
    let mut builder = Builder::new(Version::V1_3);
    builder.add_capability(Capability::Int64);
    builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    let (void, long) = (builder.void_type(), builder.int_type(64, false));
    let (selector, end) = (builder.scalar_constant(long, u64::MAX - 1), builder.fresh_id());
    let (main, _) = builder.begin_function(void, &[]);
    let targets: Vec<u32> = cases.iter().flat_map(|&case| [case as u32, (case >> 32) as u32, end.0]).collect();
    builder.emit(Op::Switch, (selector, end, targets));
    builder.begin_block(end);
    builder.emit(Op::Return, ());
    builder.entry_point(ExecutionModel::Vertex, main, name, &[]);
    write(&builder.finish().unwrap())
}

fn modules() -> impl Strategy<Value = Vec<u32>> {
    ("[a-zé ]{0,9}", prop::collection::vec(any::<u64>(), 0..4)).prop_map(|(name, cases)| words_of(&name, &cases))
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn both_byte_orders_give_the_same_module(words in modules()) {
        let module = read(&words).unwrap();
        prop_assert_eq!(&write(&module), &words);
        prop_assert_eq!(&read_bytes(&write_bytes(&module)).unwrap(), &module);
        let swapped: Vec<u32> = words.iter().map(|word| word.swap_bytes()).collect();
        prop_assert_eq!(&read(&swapped).unwrap(), &module);
        let streamed: Vec<u32> = Parser::new(&swapped).unwrap().flat_map(|inst| inst.unwrap().words()).collect();
        prop_assert_eq!(&streamed[..], &words[5..]);
    }

    #[test]
    fn damaged_words_are_kept_or_refused(mut words in modules(), edits in prop::collection::vec((any::<Index>(), 0..32u32), 1..4), keep: bool) {
        for (at, bit) in edits {
            *at.get_mut(&mut words) ^= 1 << bit;
        }
        let mut options = ReadOptions::default();
        options.unknown_insts = if keep { UnknownInsts::Keep } else { UnknownInsts::Refuse };
        if let Ok(module) = read_with(&words, &options) {
            prop_assert_eq!(write(&module), words);
            let _ = Editor::new(module).finish();
        }
    }

    #[test]
    fn a_module_is_cut_only_between_instructions(words in modules(), cut: Index) {
        let length = cut.index(words.len());
        let is_between = Parser::new(&words).unwrap().any(|inst| inst.unwrap().word_offset() == length);
        prop_assert_eq!(read(&words[..length]).is_ok(), is_between);
    }
}

#[test]
fn each_fault_of_a_file_has_its_own_error() {
    let words = words_of("main", &[]);
    assert_eq!(read(&[]), Err(Error::Empty));
    assert_eq!(read(&words[..3]), Err(Error::CutHeader { words: 3 }));
    assert_eq!(read(&[1; 5]), Err(Error::NotSpirv { found: 1 }));
    assert_eq!(read_bytes(&[3, 2, 0x23, 7, 0]), Err(Error::PartialWord { bytes: 5 }));
}
