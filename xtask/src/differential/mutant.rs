//! One random edit to a valid module.

#![allow(clippy::ptr_arg, reason = "all edits share the signature of the one that shortens the module")]

use fastrand::Rng;
use spirv_kit::Module;
use spirv_kit::grammar::{Op, OperandKind};
use spirv_kit::ir::InstRef;

/// A changed module.
pub(crate) struct Mutant {
    pub(crate) words: Vec<u32>,
    /// What was done, to which instruction.
    pub(crate) edit: String,
}

/// Changes `words`, the binary of the module with `insts`, at one instruction. `None` if it does not apply there.
type Edit = fn(words: &mut Vec<u32>, insts: &[InstRef], at: usize, &mut Rng) -> Option<String>;

const EDITS: &[Edit] = &[another_id, nudge_literal, neighbouring_opcode, drop_instruction, move_instruction];

pub(crate) fn make(original: &[u32], module: &Module, rng: &mut Rng) -> Mutant {
    let insts: Vec<InstRef> = module.insts().collect();
    let mut words = original.to_vec();
    loop {
        let at = rng.usize(..insts.len());
        let edit = EDITS[rng.usize(..EDITS.len())](&mut words, &insts, at, rng);
        if let Some(edit) = edit.filter(|_| words != original) {
            return Mutant { words, edit: format!("instruction {} ({}): {edit}", at + 1, insts[at].op()) };
        }
    }
}

/// The position in the module of a random word of `inst` whose kind is wanted.
fn pick_word(inst: InstRef, rng: &mut Rng, wanted: impl Fn(OperandKind) -> bool) -> Option<usize> {
    let positions: Vec<usize> = (1..inst.words().len()).filter(|&index| wanted(inst.word_kinds()[index])).collect();
    Some(inst.word_offset() + rng.choice(positions)?)
}

fn another_id(words: &mut Vec<u32>, insts: &[InstRef], at: usize, rng: &mut Rng) -> Option<String> {
    let position = pick_word(insts[at], rng, |kind| kind.is_id() && kind != OperandKind::IdResult)?;
    let old = words[position];
    // An id of the same sort gets past the shallow rules, and so tries the deep ones.
    let sort = |inst: &InstRef| (inst.op().is_type(), inst.op().is_constant(), inst.op() == Op::Label);
    let old_sort = insts.iter().find(|inst| inst.id().0 == old).map(sort).filter(|_| rng.u8(..4) > 0);
    let candidates = insts.iter().filter(|inst| old_sort.is_none_or(|old_sort| old_sort == sort(inst)));
    let new = rng.choice(candidates.filter_map(|inst| inst.id().present()).collect::<Vec<_>>())?;
    words[position] = new.0;
    Some(format!("%{old} becomes {new}"))
}

fn nudge_literal(words: &mut Vec<u32>, insts: &[InstRef], at: usize, rng: &mut Rng) -> Option<String> {
    let position = pick_word(insts[at], rng, |kind| !kind.is_id() && kind != OperandKind::LiteralString)?;
    let old = words[position];
    let nudged = [old.wrapping_add(1), old.wrapping_sub(1), old.wrapping_add(rng.u32(2..9)), old ^ 1 << rng.u32(..8)];
    words[position] = rng.choice(nudged)?;
    Some(format!("literal {old} becomes {}", words[position]))
}

fn neighbouring_opcode(words: &mut Vec<u32>, insts: &[InstRef], at: usize, rng: &mut Rng) -> Option<String> {
    let inst = insts[at];
    let new = Op(inst.op().0.checked_add_signed(rng.i16(-3..=3))?);
    new.info()?;
    words[inst.word_offset()] = (inst.words().len() as u32) << 16 | u32::from(new.0);
    Some(format!("becomes {new}"))
}

fn extent(inst: InstRef) -> std::ops::Range<usize> {
    inst.word_offset()..inst.word_offset() + inst.words().len()
}

fn drop_instruction(words: &mut Vec<u32>, insts: &[InstRef], at: usize, _: &mut Rng) -> Option<String> {
    words.drain(extent(insts[at]));
    Some("dropped".to_owned())
}

fn move_instruction(words: &mut Vec<u32>, insts: &[InstRef], at: usize, rng: &mut Rng) -> Option<String> {
    let to = if rng.bool() { at.checked_add_signed(rng.isize(-8..=8))? } else { rng.usize(..insts.len()) };
    let (moved, target) = (extent(insts[at]), extent(*insts.get(to)?));
    if to < at {
        words[target.start..moved.end].rotate_right(moved.len());
    } else {
        words[moved.start..target.end].rotate_left(moved.len());
    }
    Some(format!("moved to {}", to + 1))
}
