//! A table keyed by id whose memory follows what is stored, however large the ids are.

use std::ops::{Index, IndexMut};

use hashbrown::HashMap;

use crate::Id;

/// Dense slots that each stored id pays for.
const SLOTS_PER_ENTRY: usize = 8;
/// Dense slots that cost too little to count.
const FREE_SLOTS: usize = 256;

/// A value for every id; those never written hold the default.
///
/// Ids in the usual, dense range index an array. Stray large ones go to a hash table.
#[derive(Clone, Debug, Default)]
pub struct IdMap<V> {
    dense: Vec<V>,
    sparse: HashMap<Id, V>,
    default: V,
    /// How far `dense` may grow.
    allowance: usize,
}

impl<V: Clone + Default> IdMap<V> {
    /// A table with ids below `len` in its array. [`Module::id_map`](crate::Module::id_map) picks a safe length.
    pub fn with_len(len: usize) -> Self {
        Self { dense: vec![V::default(); len], allowance: len * 4, ..Self::default() }
    }

    pub(crate) fn dense_len(&self) -> usize {
        self.dense.len()
    }

    #[cold]
    fn slot_beyond_array(&mut self, id: Id) -> &mut V {
        let index = id.0 as usize;
        let doubled = index.saturating_add(1).max(self.dense.len() * 2).max(FREE_SLOTS);
        // The array grows only once enough ids are stored to pay for it, so one huge id cannot take much memory.
        if doubled > self.allowance.max(FREE_SLOTS) + self.sparse.len() * SLOTS_PER_ENTRY {
            return self.sparse.entry(id).or_default();
        }
        self.dense.resize(doubled, V::default());
        for (moved, value) in self.sparse.extract_if(|id, _| (id.0 as usize) < doubled) {
            self.dense[moved.0 as usize] = value;
            self.allowance += SLOTS_PER_ENTRY;
        }
        &mut self.dense[index]
    }
}

impl<V> IdMap<V> {
    #[cold]
    fn value_beyond_array(&self, id: Id) -> &V {
        self.sparse.get(&id).unwrap_or(&self.default)
    }
}

impl<V> Index<Id> for IdMap<V> {
    type Output = V;

    #[inline]
    fn index(&self, id: Id) -> &V {
        match self.dense.get(id.0 as usize) {
            Some(value) => value,
            None => self.value_beyond_array(id),
        }
    }
}

impl<V: Clone + Default> IndexMut<Id> for IdMap<V> {
    #[inline]
    fn index_mut(&mut self, id: Id) -> &mut V {
        if (id.0 as usize) < self.dense.len() { &mut self.dense[id.0 as usize] } else { self.slot_beyond_array(id) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubling_ids_do_not_inflate_the_array() {
        let mut map = IdMap::<u32>::default();
        (0..32).for_each(|shift| map[Id(1 << shift)] = shift + 1);
        assert!((0..32).all(|shift| map[Id(1 << shift)] == shift + 1));
        assert!(map.dense.len() <= 1024);
    }

    #[test]
    fn consecutive_ids_end_up_in_the_array() {
        let mut map = IdMap::<u32>::default();
        (1..100_000).for_each(|id| map[Id(id)] = id);
        assert!((1..100_000).all(|id| map[Id(id)] == id));
        assert!(map.sparse.len() < 10_000);
    }
}
