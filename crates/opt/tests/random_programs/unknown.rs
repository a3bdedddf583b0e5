//! Programs in which some opcodes are disguised as those of a later grammar.
//!
//! After optimizing, the disguise is taken off, and the program must be valid and compute what it did.

use spirv_kit_interp::{Comparison, compare};
use spirv_kit_ir::Module;
use spirv_kit_ir::grammar::{Op, TargetEnv};
use spirv_kit_opt::{Argument, Pipeline, passes};

use super::{module, seeds};

/// Added to an opcode, it gives one that no grammar has.
const DISGUISE: u32 = 40_000;

fn with_opcodes(module: &Module, mut opcode_of: impl FnMut(u32) -> u32) -> Module {
    let mut words = module.header().words().to_vec();
    for inst in module.insts() {
        let (first, operands) = inst.words().split_first().unwrap();
        words.push(first & !0xffff | opcode_of(first & 0xffff));
        words.extend(operands);
    }
    spirv_kit_binary::read(&words).unwrap()
}

/// Disguises about a third of the instructions with one opcode.
fn disguised(module: &Module, op: Op, random: &mut fastrand::Rng) -> Module {
    with_opcodes(
        module,
        |opcode| if opcode == u32::from(op.0) && random.u8(..3) == 0 { opcode + DISGUISE } else { opcode },
    )
}

fn unknown_words(module: &Module) -> Vec<&[u32]> {
    let mut words: Vec<_> = module.unknown_insts().map(|inst| inst.words()).collect();
    words.sort();
    words
}

#[test]
fn passes_keep_unknown_instructions_and_results() {
    let ops =
        [Op::IAdd, Op::Store, Op::Load, Op::AccessChain, Op::FunctionCall, Op::Branch, Op::Constant, Op::Decorate];
    let plain = passes().filter(|pass| pass.keeps_results() && !matches!(pass.argument(), Argument::Required(_)));
    let flags: Vec<&str> = plain.map(|pass| pass.flag()).filter(|&flag| flag != "--convert-to-untyped").collect();
    for seed in seeds() {
        let mut random = fastrand::Rng::with_seed(seed);
        let original = module(seed);
        let op = ops[seed as usize % ops.len()];
        let input = disguised(&original, op, &mut random);
        let mut optimized = input.clone();
        for _ in 0..4 {
            // A pass may refuse, and then leaves the module as it was.
            let flag = flags[random.usize(..flags.len())];
            if let Err(error) = Pipeline::from_flags([flag]).unwrap().run(&mut optimized) {
                assert!(error.to_string().contains("not in the grammar"), "seed {seed}, {flag}: {error}");
            }
        }
        Pipeline::performance().run(&mut optimized).unwrap();
        assert_eq!(unknown_words(&optimized), unknown_words(&input), "seed {seed}");

        let revealed = with_opcodes(&optimized, |opcode| opcode % DISGUISE);
        assert_eq!(spirv_kit_val::validate(&revealed, TargetEnv::Vulkan1_1), Ok(()), "seed {seed}");
        let comparison = compare(&original, &revealed, &spirv_kit_interp::Options::quick());
        assert!(matches!(comparison, Comparison::Same), "seed {seed}: {comparison:?}");
    }
}

#[test]
fn code_around_an_unknown_instruction_is_still_optimized() {
    let mut sizes = [0, 0];
    for seed in 0..10 {
        let mut is_first = true;
        let input = with_opcodes(&module(seed), |opcode| {
            if opcode == u32::from(Op::IAdd.0) && std::mem::take(&mut is_first) { opcode + DISGUISE } else { opcode }
        });
        sizes[0] += input.inst_count();
        sizes[1] += Pipeline::size().apply(input).unwrap().inst_count();
    }
    let [before, after] = sizes;
    assert!(after * 4 < before * 3, "{before} instructions became {after}");
}
