//! Changes to whole words and instructions. Changes to bytes would rarely leave a module that can be read.

use fastrand::Rng;
use spirv_kit::grammar::Op;
use spirv_kit::ir::Header;

use crate::OPTIONS_WORD;

const BOUND_WORD: usize = 3;
const EDGE_VALUES: &[u32] = &[0, 1, 2, 3, 4, 8, 16, 32, 64, 255, 0xFFFF, 1 << 20, (1 << 31) - 1, 1 << 31, u32::MAX];

/// A header, and instructions whose word counts are set when they are joined.
#[derive(Debug)]
pub struct Pieces {
    header: [u32; Header::WORDS],
    insts: Vec<Vec<u32>>,
}

impl Pieces {
    /// Splits a binary, unless its word counts are wrong or it is empty.
    pub fn split(words: &[u32]) -> Option<Self> {
        let (&header, mut rest) = words.split_first_chunk()?;
        let mut insts = Vec::new();
        while let Some(&first) = rest.first() {
            insts.push(rest.split_off(..(first as usize >> 16).max(1))?.to_vec());
        }
        (!insts.is_empty()).then_some(Self { header, insts })
    }

    /// The binary.
    pub fn join(mut self) -> Vec<u32> {
        self.insts.iter_mut().for_each(|inst| inst[0] = (inst.len() as u32) << 16 | inst[0] & 0xFFFF);
        [&self.header[..], &self.insts.concat()].concat()
    }

    /// Makes one change.
    pub fn change(&mut self, random: &mut Rng) {
        while self.try_change(random).is_none() {}
    }

    /// Inserts a few instructions of another module, near their own place there.
    pub fn borrow_from(&mut self, other: &Self, random: &mut Rng) {
        let from = random.usize(..other.insts.len());
        let run = other.insts[from..].iter().take(random.usize(1..4)).cloned();
        let near = self.any_where(random, |inst| opcode(inst) == opcode(&other.insts[from]));
        let at = near.unwrap_or(from * self.insts.len() / other.insts.len());
        self.insts.splice(at..at, run);
    }

    fn any_where(&self, random: &mut Rng, is_wanted: impl Fn(&[u32]) -> bool) -> Option<usize> {
        let (start, count) = (random.usize(..self.insts.len()), self.insts.len());
        (start..count).chain(0..start).find(|&at| is_wanted(&self.insts[at]))
    }

    fn try_change(&mut self, random: &mut Rng) -> Option<()> {
        let at = random.usize(..self.insts.len());
        let mut inst = self.insts[at].clone();
        let operand = random.choice(1..inst.len());
        let near = (at + random.usize(..16)).saturating_sub(8).min(self.insts.len() - 1);
        match random.u8(..24) {
            // An id defined by the same opcode gets past the shallow rules.
            0..5 => {
                let old = inst[operand?];
                let definition = self.any_where(random, |other| result(other) == Some(old))?;
                let like = self.any_where(random, |other| opcode(other) == opcode(&self.insts[definition]))?;
                inst[operand?] = result(&self.insts[like])?;
            }
            5..8 => {
                let like = self.any_where(random, |other| opcode(other) == opcode(&inst))?;
                inst[operand?] = *self.insts[like].get(operand?)?;
            }
            8 | 9 => inst[operand?] = result(&self.insts[near])?,
            10 => inst[operand?] = random.u32(..=self.header[BOUND_WORD]),
            11 | 12 => inst[operand?] = inst[operand?].wrapping_add_signed(random.i32(-4..=4)),
            13 => inst[operand?] = *random.choice(EDGE_VALUES)?,
            14 => inst[operand?] ^= 1 << random.u8(..32),
            15..18 => inst[0] = Op(opcode(&inst).0.wrapping_add_signed(random.i16(-8..=8))).info()?.opcode(),
            18 => inst.push(*random.choice(&self.insts[near])?),
            19 => _ = inst.remove(operand?),
            20 => self.header[OPTIONS_WORD] = random.u32(..),
            21 if self.insts.len() > 1 => {
                self.insts.remove(at);
                return Some(());
            }
            22 => {
                self.insts.remove(at);
                self.insts.insert(near, inst);
                return Some(());
            }
            _ => {
                let mut copy = inst.clone();
                if let Some(id) = result_position(&inst).and_then(|position| copy.get_mut(position)) {
                    *id = self.header[BOUND_WORD];
                    self.header[BOUND_WORD] = id.wrapping_add(1);
                }
                self.insts.insert(near.max(at) + 1, copy);
            }
        }
        self.insts[at] = inst;
        Some(())
    }
}

fn opcode(inst: &[u32]) -> Op {
    Op(inst[0] as u16)
}

fn result_position(inst: &[u32]) -> Option<usize> {
    let info = opcode(inst).info()?;
    info.has_result().then(|| 1 + usize::from(info.has_type()))
}

fn result(inst: &[u32]) -> Option<u32> {
    inst.get(result_position(inst)?).copied()
}
