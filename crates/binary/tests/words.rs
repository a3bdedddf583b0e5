//! Reading keeps every word, and damaged words are read whole or refused.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use spirv_kit_binary::{ByteOrder, Error, Parser, RawInst, ReadOptions, UnknownInsts};
use spirv_kit_binary::{read, read_bytes, read_with, write, write_bytes};
use spirv_kit_ir::grammar::{AddressingModel, Capability, ExecutionModel, MAGIC, MemoryModel, Op, Version};
use spirv_kit_ir::{Builder, Editor, Id};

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

/// The header of a SPIR-V 1.0 module, and then `body`.
fn with_header(body: &[u32]) -> Vec<u32> {
    [&[MAGIC, Version::V1_0.word(), 0, 10, 0], body].concat()
}

fn first_word(op: Op, word_count: u32) -> u32 {
    word_count << 16 | u32::from(op.0)
}

#[test]
fn the_parser_tells_results_from_operands_in_either_byte_order() {
    let capability = [first_word(Op::Capability, 2), Capability::Shader.0];
    let int = [first_word(Op::TypeInt, 4), 1, 32, 0];
    let constant = [first_word(Op::Constant, 4), 1, 2, 77];
    let unknown = [first_word(Op(9999), 3), 1, 2];
    let native = with_header(&[&capability[..], &int, &constant, &unknown].concat());
    let swapped = Vec::from_iter(native.iter().map(|word| word.swap_bytes()));
    let expected = [
        (5, Op::Capability, Id::NONE, Id::NONE, vec![Capability::Shader.0]),
        (7, Op::TypeInt, Id::NONE, Id(1), vec![32, 0]),
        (11, Op::Constant, Id(1), Id(2), vec![77]),
        (15, Op(9999), Id::NONE, Id::NONE, vec![1, 2]),
    ];
    for (words, order) in [(native, ByteOrder::Native), (swapped, ByteOrder::Swapped)] {
        let parser = Parser::new(&words).unwrap();
        assert_eq!(parser.byte_order(), order);
        assert_eq!(parser.header().bound, 10);
        let parts = |inst: RawInst| (inst.word_offset(), inst.op(), inst.ty(), inst.id(), inst.operands().collect());
        assert_eq!(Vec::from_iter(parser.map(Result::unwrap).map(parts)), expected);
    }
}

#[test]
fn the_parser_ends_at_a_length_that_cannot_be() {
    for stated in [0, 3] {
        let words = with_header(&[first_word(Op::Nop, 1), first_word(Op::Nop, stated), first_word(Op::Nop, 1)]);
        let found = Vec::from_iter(Parser::new(&words).unwrap().map(|inst| inst.map(|inst| inst.op())));
        let error = Error::BadLength { word_offset: 6, stated: stated as usize, present: 2 };
        assert_eq!(found, [Ok(Op::Nop), Err(error)]);
    }
}

#[test]
fn an_error_says_what_was_found() {
    let message = |words: &[u32]| read(words).unwrap_err().to_string();
    assert_eq!(message(&[1; 5]), "this is not SPIR-V: it starts with 0x00000001, not with 0x07230203");
    assert_eq!(message(&[MAGIC, 0]), "the module is cut short: it ends after 2 of its header's 5 words");
    let version = message(&[MAGIC, 0x0002_0000, 0, 1, 0]);
    assert!(version.starts_with("the version word 0x00020000 names no SPIR-V version from 1.0 to "), "{version}");
    assert_eq!(
        read_bytes(&[0; 7]).unwrap_err().to_string(),
        "the module is 7 bytes long, which is not a multiple of four; it may be cut short"
    );
    let cut = with_header(&[first_word(Op::TypeVoid, 2)]);
    let error = Parser::new(&cut).unwrap().next().unwrap().unwrap_err();
    assert_eq!(error.to_string(), "the instruction at word 5 claims 2 words, and 1 are left");
}

#[test]
fn only_a_malformed_instruction_has_a_position() {
    let zero_id = with_header(&[first_word(Op::Nop, 1), first_word(Op::TypeVoid, 2), 0]);
    assert_eq!(read(&zero_id).unwrap_err().instruction(), Some(2));
    assert_eq!(read(&[]).unwrap_err().instruction(), None);
}
