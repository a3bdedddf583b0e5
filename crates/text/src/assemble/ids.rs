//! Gives each `%name` its number: the lowest free one, in the order of first use.

use hashbrown::{HashMap, HashSet};

use super::lexer::Lexer;
use crate::number::parse_magnitude;

pub(super) struct Ids<'a> {
    by_name: HashMap<&'a [u8], u32>,
    /// The ids of the names that are small decimal numbers, which most are; 0 for one not yet seen.
    by_number: Vec<u32>,
    number_limit: usize,
    /// With `preserve_numeric_ids`, the ids that numeric names keep for themselves.
    preserved: Option<HashSet<u32>>,
    last_assigned: u32,
    bound: u32,
}

impl<'a> Ids<'a> {
    pub(super) fn new(source_length: usize) -> Self {
        Self {
            by_name: HashMap::with_capacity((source_length / 128).min(4096)),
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
        let number = small_decimal(name).filter(|&number| number < self.number_limit);
        let known = match number {
            Some(number) => self.by_number.get(number).copied().filter(|&id| id != 0),
            None => self.by_name.get(name).copied(),
        };
        known.or_else(|| self.introduce(name, number))
    }

    fn introduce(&mut self, name: &'a [u8], number: Option<usize>) -> Option<u32> {
        let is_name_byte = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        if number.is_none() && (name.is_empty() || !name.iter().all(is_name_byte)) {
            return None;
        }
        let id = self.preserved.as_ref().and_then(|_| numeric_value(name)).unwrap_or_else(|| self.next_free());
        self.bound = self.bound.max(id.wrapping_add(1));
        match number {
            Some(number) => {
                if number >= self.by_number.len() {
                    self.by_number.resize(2 * number + 1, 0);
                }
                self.by_number[number] = id;
            }
            None => _ = self.by_name.insert(name, id),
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

/// The value of a number of at most eight digits that has no leading zero.
#[inline]
fn small_decimal(name: &[u8]) -> Option<usize> {
    if !matches!(name, [b'1'..=b'9', ..]) || name.len() > 8 {
        return None;
    }
    name.iter().try_fold(0, |value, byte| byte.is_ascii_digit().then(|| value * 10 + usize::from(byte - b'0')))
}
