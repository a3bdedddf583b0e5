//! Gives each `%name` its number: the lowest free one, in the order of first use.

use hashbrown::hash_map::Entry;
use hashbrown::{HashMap, HashSet};
use spirv_kit_grammar::PaddedName;

use super::lexer::Lexer;
use super::name_table::{NameTable, Vacancy};
use crate::number::parse_magnitude;

type Block = [u8; PaddedName::BLOCK];

pub(super) struct Ids<'a> {
    /// The names that are small decimal numbers, as most are. It holds 0 for a number not yet seen.
    by_number: Vec<u32>,
    /// Keeps `by_number` in proportion to the source.
    number_limit: usize,
    /// The other names that fit a block.
    by_name: NameTable,
    by_long_name: HashMap<&'a [u8], u32>,
    numbering: Numbering,
}

impl<'a> Ids<'a> {
    pub(super) fn new(source_length: usize) -> Self {
        Self {
            by_number: vec![0; source_length / 32],
            number_limit: source_length,
            by_name: NameTable::with_capacity((source_length / 48).min(2000)),
            by_long_name: HashMap::new(),
            numbering: Numbering { preserved: None, last_assigned: 0, bound: 1 },
        }
    }

    /// Makes the numeric names among the tokens of `lexer` stand for their own value.
    pub(super) fn preserve_numbers(&mut self, mut lexer: Lexer<'_>) {
        let tokens = std::iter::from_fn(|| (!lexer.at_end()).then(|| lexer.take()));
        self.numbering.preserved = Some(tokens.filter_map(|token| numeric_value(token.text)).collect());
    }

    /// One more than the largest id given out.
    pub(super) fn bound(&self) -> u32 {
        self.numbering.bound
    }

    /// The id of `name`, which starts with its `%`, or `None` if that is not a well-formed name.
    #[inline(always)]
    pub(super) fn resolve(&mut self, name: PaddedName<'a>) -> Option<u32> {
        match name.block() {
            Some(block) => self.resolve_in_block(block, name.length()),
            None => self.resolve_without_block(name.text()),
        }
    }

    #[inline(always)]
    fn resolve_in_block(&mut self, block: &Block, length: usize) -> Option<u32> {
        if let Some(number) = decimal_value(block, length).filter(|&number| number < self.number_limit) {
            return match self.by_number.get(number) {
                Some(&id) if id != 0 => Some(id),
                _ => Some(self.introduce_number(number, &block[..length])),
            };
        }
        match self.by_name.find(PaddedName::new(block, length).head()) {
            Ok(id) => Some(id),
            Err(vacancy) => self.introduce_name(vacancy, block, length),
        }
    }

    /// For a long name, or one at the end of the source.
    #[inline(never)]
    fn resolve_without_block(&mut self, name: &'a [u8]) -> Option<u32> {
        let mut block: Block = [0; _];
        if let Some(start) = block.get_mut(..name.len()) {
            start.copy_from_slice(name);
            return self.resolve_in_block(&block, name.len());
        }
        if self.by_long_name.capacity() == 0 {
            self.by_long_name.reserve(24);
        }
        match self.by_long_name.entry(name) {
            Entry::Occupied(known) => Some(*known.get()),
            Entry::Vacant(new) => is_well_formed_without_block(name).then(|| *new.insert(self.numbering.assign(name))),
        }
    }

    #[inline(always)]
    fn introduce_number(&mut self, number: usize, name: &[u8]) -> u32 {
        if number >= self.by_number.len() {
            self.by_number.resize(2 * number + 1, 0);
        }
        let id = self.numbering.assign(name);
        self.by_number[number] = id;
        id
    }

    #[inline(never)]
    fn introduce_name(&mut self, vacancy: Vacancy, block: &Block, length: usize) -> Option<u32> {
        let name = block.get(..length).filter(|_| is_well_formed_in_block(block, length))?;
        let id = self.numbering.assign(name);
        self.by_name.insert(vacancy, PaddedName::new(block, length).head(), id);
        Some(id)
    }
}

/// Chooses the id of each new name.
struct Numbering {
    /// With `preserve_numeric_ids`, the ids that numeric names keep for themselves.
    preserved: Option<HashSet<u32>>,
    last_assigned: u32,
    bound: u32,
}

impl Numbering {
    #[inline(always)]
    fn assign(&mut self, name: &[u8]) -> u32 {
        if self.preserved.is_some() {
            return self.assign_around_preserved(name);
        }
        self.last_assigned += 1;
        self.bound = self.last_assigned + 1;
        self.last_assigned
    }

    #[inline(never)]
    fn assign_around_preserved(&mut self, name: &[u8]) -> u32 {
        let id = numeric_value(name).unwrap_or_else(|| {
            self.last_assigned += 1;
            while self.preserved.as_ref().is_some_and(|preserved| preserved.contains(&self.last_assigned)) {
                self.last_assigned += 1;
            }
            self.last_assigned
        });
        self.bound = self.bound.max(id.wrapping_add(1));
        id
    }
}

fn numeric_value(name: &[u8]) -> Option<u32> {
    parse_magnitude(name.strip_prefix(b"%")?).ok()?.try_into().ok()
}

#[inline(always)]
fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() | (byte == b'_')
}

/// Whether a name has only letters, digits and underscores after its `%`, and at least one.
#[inline(always)]
pub(super) fn is_well_formed(name: PaddedName<'_>) -> bool {
    match name.block() {
        Some(block) => decimal_value(block, name.length()).is_some() || is_well_formed_in_block(block, name.length()),
        None => is_well_formed_without_block(name.text()),
    }
}

#[inline(never)]
fn is_well_formed_without_block(name: &[u8]) -> bool {
    // Without an early exit, the compiler checks many bytes at once.
    name[1..].iter().fold(name.len() > 1, |so_far, &byte| so_far & is_name_byte(byte))
}

#[inline(never)]
fn is_well_formed_in_block(block: &Block, length: usize) -> bool {
    static ONES_THEN_ZEROS: [Block; 2] = [[1; _], [0; _]];
    let in_name = &ONES_THEN_ZEROS.as_flattened()[block.len() - length..][..block.len()];
    let count: u8 = block.iter().zip(in_name).map(|(&byte, in_name)| u8::from(is_name_byte(byte)) & in_name).sum();
    count > 0 && 1 + usize::from(count) == length
}

/// The value of a name, if its `%` is followed by up to eight digits without a leading zero.
#[inline(always)]
fn decimal_value(block: &Block, length: usize) -> Option<usize> {
    const fn splat(byte: u8) -> u64 {
        u64::from_ne_bytes([byte; 8])
    }
    if !matches!(block[1], b'1'..=b'9') || !matches!(length, 2..=9) {
        return None;
    }
    // The shift drops what follows the name, and pads it with leading zeros.
    let digits = (u64::from_le_bytes(*block[1..].first_chunk()?) ^ splat(b'0')) << (8 * (9 - length));
    // A byte is a digit if neither it nor it plus 6 reaches 16.
    if (digits | digits.wrapping_add(splat(6))) & splat(0xf0) != 0 {
        return None;
    }
    // Each multiplication joins neighbours: the digits into pairs, the pairs into halves, and those into the number.
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let halves = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some((halves.wrapping_mul(10_000 << 32 | 1) >> 32) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    const BLOCK: usize = PaddedName::BLOCK;

    /// The id of each name, when they stand one after the other in a source.
    fn resolve_all(names: &[String]) -> Vec<Option<u32>> {
        let source = format!("%{}", names.join("%"));
        let mut ids = Ids::new(source.len());
        let starts = source.match_indices('%').map(|(start, _)| &source.as_bytes()[start..]);
        starts.zip(names).map(|(rest, name)| ids.resolve(PaddedName::new(rest, 1 + name.len()))).collect()
    }

    #[test]
    fn different_names_get_different_ids() {
        let numbers = (0..20_000).chain([9_999_999, 99_999_999, 999_999_999]).map(|number| number.to_string());
        let of_every_length = (1..2 * BLOCK).map(|length| "a".repeat(length));
        let names: Vec<_> = numbers.chain(["01", "1a", "a1"].map(String::from)).chain(of_every_length).collect();
        let ids: Vec<_> = (1..=names.len() as u32).map(Some).collect();
        assert_eq!(resolve_all(&[names.clone(), names].concat()), ids.repeat(2));
    }

    #[test]
    fn malformed_names_get_none() {
        let names = ["".into(), "1:".into(), "1/".into(), "a".repeat(BLOCK - 1) + "-", "a".repeat(BLOCK) + "-"];
        assert_eq!(resolve_all(&names), [None; 5]);
    }
}
