//! A hash table that gives the id of each short name.
//!
//! Whether a name is new is a branch that the processor often guesses wrong, and a wrong guess costs all the time until
//! the answer. So the table is kept sparse, and one load after the hash tells that a name is new.

use std::hash::BuildHasher;

use hashbrown::DefaultHashBuilder;

/// There are at least this many slots for each name.
const SLOTS_PER_NAME: usize = 4;
/// A position beyond all entries.
const EMPTY: u32 = u32::MAX;

/// A name, filled up with zeros. A text that holds a zero byte of its own is refused.
type Head = [u128; 2];

pub(super) struct NameTable {
    /// Positions in `entries`. The length is a power of two, and probing is linear.
    slots: Vec<u32>,
    entries: Vec<(Head, u32)>,
    /// Chosen at random, so that no input can be made to collide.
    seeds: [u64; 4],
}

/// Where a name goes that the table lacks.
pub(super) struct Vacancy {
    slot: usize,
}

impl NameTable {
    pub(super) fn with_capacity(names: usize) -> Self {
        let hasher = DefaultHashBuilder::default();
        Self {
            slots: vec![EMPTY; ((names + 1) * SLOTS_PER_NAME).next_power_of_two()],
            entries: Vec::with_capacity(names),
            seeds: std::array::from_fn(|index| hasher.hash_one(index)),
        }
    }

    /// Adds the name that [`find`](Self::find) has just missed.
    #[inline(always)]
    pub(super) fn insert(&mut self, vacancy: Vacancy, head: Head, id: u32) {
        self.slots[vacancy.slot] = self.entries.len() as u32;
        self.entries.push((head, id));
        if self.entries.len() * SLOTS_PER_NAME > self.slots.len() {
            self.grow();
        }
    }

    #[inline(always)]
    pub(super) fn find(&self, head: Head) -> Result<u32, Vacancy> {
        let mut slot = self.hash(head);
        loop {
            slot &= self.slots.len() - 1;
            let position = self.slots[slot] as usize;
            let &(known, id) = self.entries.get(position).ok_or(Vacancy { slot })?;
            if (known[0] ^ head[0]) | (known[1] ^ head[1]) == 0 {
                return Ok(id);
            }
            slot += 1;
        }
    }

    #[cold]
    fn grow(&mut self) {
        self.slots = vec![EMPTY; self.slots.len() * 2];
        for (position, &(head, _)) in (0..).zip(&self.entries) {
            if let Err(Vacancy { slot }) = self.find(head) {
                self.slots[slot] = position;
            }
        }
    }

    #[inline(always)]
    fn hash(&self, [first, second]: Head) -> usize {
        let product =
            |half: u128, seeds: &[u64]| u128::from(half as u64 ^ seeds[0]) * u128::from((half >> 64) as u64 ^ seeds[1]);
        let mixed = product(first, &self.seeds[..2]) ^ product(second, &self.seeds[2..]);
        let folded = mixed as u64 ^ (mixed >> 64) as u64;
        // Names that count up could otherwise fill runs of slots.
        (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize
    }
}
