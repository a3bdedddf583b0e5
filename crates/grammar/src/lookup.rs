//! Finds rows by name and by value. All names share one open-addressed hash table, filled at compile time.

use crate::PaddedName;
use crate::generated::NAMES;
use crate::span::Span;

// The namespaces below 256 are those of the operand kinds; their names mean a position in `ENUMERANTS`.
/// The namespace whose names mean a core opcode.
pub(crate) const OP: u16 = 256;
/// The namespace whose names mean an extension's index.
pub(crate) const EXTENSION: u16 = 257;

/// The namespace of an extended set, whose names mean a position in `INSTS`.
#[inline]
pub(crate) const fn in_set(index: u16) -> u16 {
    EXTENSION + 1 + index
}

pub(crate) struct Name {
    pub(crate) text: Span,
    pub(crate) namespace: u16,
    pub(crate) meaning: u16,
}

/// At most half of the slots are taken, so probes are short and always end.
const SLOT_COUNT: usize = (NAMES.len() * 2).next_power_of_two();
const EMPTY: u16 = u16::MAX;

/// Positions in `NAMES`.
static SLOTS: [u16; SLOT_COUNT] = {
    assert!(NAMES.len() < EMPTY as usize);
    let mut slots = [EMPTY; SLOT_COUNT];
    let mut index = 0;
    while index < NAMES.len() {
        let mut slot = first_slot(NAMES[index].namespace, NAMES[index].text.padded_text());
        while slots[slot] != EMPTY {
            slot = (slot + 1) % SLOT_COUNT;
        }
        slots[slot] = index as u16;
        index += 1;
    }
    slots
};

/// Hashes the length and the head of a name, which tells names apart without a loop.
#[inline(always)]
const fn first_slot(namespace: u16, name: PaddedName<'_>) -> usize {
    let [first, second] = name.head();
    let folded = first ^ second;
    let seed = (name.length() as u64) << 16 | namespace as u64;
    let chunk = folded as u64 ^ ((folded >> 64) as u64).rotate_left(26);
    (chunk.wrapping_add(seed).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOT_COUNT.ilog2())) as usize
}

/// What `text` means in `namespace`.
pub(crate) fn by_name(namespace: u16, text: &[u8]) -> Option<u16> {
    by_padded_name(namespace, text.into())
}

#[inline(always)]
pub(crate) fn by_padded_name(namespace: u16, text: PaddedName<'_>) -> Option<u16> {
    let mut slot = first_slot(namespace, text);
    loop {
        let name = NAMES.get(usize::from(SLOTS[slot]))?;
        if name.namespace == namespace && name.text.padded_text() == text {
            return Some(name.meaning);
        }
        slot = (slot + 1) % SLOT_COUNT;
    }
}

/// The position of `value` in `rows`, which are sorted by `value_of`. Common values run on without gaps, so a `guess`
/// at the position mostly saves the search.
#[inline]
pub(crate) fn by_value<T>(rows: &[T], value: u32, guess: u32, value_of: impl Fn(&T) -> u32) -> Option<usize> {
    match rows.get(guess as usize) {
        Some(row) if value_of(row) == value => Some(guess as usize),
        _ => rows.binary_search_by_key(&value, value_of).ok(),
    }
}
