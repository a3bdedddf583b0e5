//! Gives each `%name` its number: the lowest free one, in the order of first use.

use hashbrown::{HashMap, HashSet};

use super::lexer::{Lexer, splat};
use crate::number::parse_magnitude;

pub(super) struct Ids<'a> {
    by_long_name: HashMap<&'a [u8], u32>,
    by_short_name: HashMap<u64, u32>,
    /// Holds 0 for a number not yet seen.
    by_number: Vec<u32>,
    /// Keeps `by_number` in proportion to the source.
    number_limit: usize,
    /// With `preserve_numeric_ids`, the ids that numeric names keep for themselves.
    preserved: Option<HashSet<u32>>,
    last_assigned: u32,
    bound: u32,
}

impl<'a> Ids<'a> {
    pub(super) fn new(source_length: usize) -> Self {
        Self {
            by_long_name: HashMap::with_capacity((source_length / 128).min(1024)),
            by_short_name: HashMap::with_capacity((source_length / 128).min(256)),
            by_number: vec![0; source_length / 32],
            number_limit: source_length,
            preserved: None,
            last_assigned: 0,
            bound: 1,
        }
    }

    /// Makes the numeric names among the tokens of `lexer` stand for their own value.
    pub(super) fn preserve_numbers(&mut self, mut lexer: Lexer<'_>) {
        let tokens = std::iter::from_fn(|| (!lexer.at_end()).then(|| lexer.take()));
        self.preserved = Some(tokens.filter_map(|token| numeric_value(token.text.strip_prefix(b"%")?)).collect());
    }

    /// One more than the largest id given out.
    pub(super) fn bound(&self) -> u32 {
        self.bound
    }

    /// The id of `name`, or `None` if that is not a well-formed name.
    #[inline]
    pub(super) fn resolve(&mut self, name: &'a [u8]) -> Option<u32> {
        let key = Key::of(name, self.number_limit);
        let known = match key {
            Key::Number(number) => self.by_number.get(number).copied().filter(|&id| id != 0),
            Key::Short(packed) => self.by_short_name.get(&packed).copied(),
            Key::Long => self.by_long_name.get(name).copied(),
        };
        known.or_else(|| self.introduce(name, key))
    }

    #[inline]
    fn introduce(&mut self, name: &'a [u8], key: Key) -> Option<u32> {
        if !matches!(key, Key::Number(_)) && !is_well_formed(name) {
            return None;
        }
        let id = self.preserved.as_ref().and_then(|_| numeric_value(name)).unwrap_or_else(|| self.next_free());
        self.bound = self.bound.max(id.wrapping_add(1));
        match key {
            Key::Number(number) => {
                if number >= self.by_number.len() {
                    self.by_number.resize(2 * number + 1, 0);
                }
                self.by_number[number] = id;
            }
            Key::Short(packed) => _ = self.by_short_name.insert(packed, id),
            Key::Long => _ = self.by_long_name.insert(name, id),
        }
        Some(id)
    }

    fn next_free(&mut self) -> u32 {
        loop {
            self.last_assigned += 1;
            if self.preserved.as_ref().is_none_or(|preserved| !preserved.contains(&self.last_assigned)) {
                return self.last_assigned;
            }
        }
    }
}

fn numeric_value(name: &[u8]) -> Option<u32> {
    parse_magnitude(name).ok()?.try_into().ok()
}

fn is_well_formed(name: &[u8]) -> bool {
    // Without an early exit, the compiler checks many bytes at once.
    name.iter().fold(!name.is_empty(), |so_far, &byte| so_far & (byte.is_ascii_alphanumeric() | (byte == b'_')))
}

/// Which table a name is kept in.
#[derive(Clone, Copy)]
enum Key {
    /// A decimal number without a leading zero, as most names are.
    Number(usize),
    /// Up to eight bytes, the first of them lowest.
    Short(u64),
    Long,
}

impl Key {
    #[inline]
    fn of(name: &[u8], number_limit: usize) -> Self {
        let byte_at = |index: usize| u64::from(name[index]) << (8 * index);
        // Reads that overlap cover every length without a loop.
        let packed = match (name.len(), name.first_chunk(), name.last_chunk()) {
            (length @ ..=8, Some(&first), Some(&last)) => {
                u64::from(u32::from_le_bytes(first)) | u64::from(u32::from_le_bytes(last)) << (8 * (length - 4))
            }
            (length @ 1..=3, ..) => byte_at(0) | byte_at(length / 2) | byte_at(length - 1),
            _ => return Self::Long,
        };
        // The shift pads the name with leading zeros. A byte is a digit if neither it nor it plus 6 reaches 16.
        let digits = (packed ^ splat(b'0')) << (8 * (8 - name.len()));
        if (digits | digits.wrapping_add(splat(6))) & splat(0xf0) != 0 || name[0] == b'0' {
            return Self::Short(packed);
        }
        // Joins the digits into pairs, the pairs into halves, and those into the number.
        let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
        let halves = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        let number = (halves & 0xffff) as usize * 10_000 + (halves >> 32) as usize;
        if number < number_limit { Self::Number(number) } else { Self::Short(packed) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn different_names_get_different_ids() {
        let numbers = (0..20_000).chain([9_999_999, 99_999_999, 999_999_999]).map(|number| number.to_string());
        let names: Vec<_> = numbers.chain(["01", "1a", "a1", "a", "aa", "aaaa", "aaaaa"].map(String::from)).collect();
        let mut ids = Ids::new(15_000);
        for _ in 0..2 {
            assert!(names.iter().zip(1..).all(|(name, id)| ids.resolve(name.as_bytes()) == Some(id)));
        }
        assert_eq!(["", "1:", "1/"].map(|name| ids.resolve(name.as_bytes())), [None; 3]);
    }
}
