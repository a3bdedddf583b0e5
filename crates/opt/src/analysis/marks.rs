//! Tables over all of a module that an engine can fill for one function, and empty in constant time.

use std::marker::PhantomData;

use crate::prelude::*;

/// A value for some entities.
pub(crate) struct Marks<K, V = ()> {
    /// An entry counts only if it has the current turn.
    entries: Vec<(u32, V)>,
    turn: u32,
    key: PhantomData<K>,
}

impl<K, V> Default for Marks<K, V> {
    fn default() -> Self {
        Self { entries: Vec::new(), turn: 0, key: PhantomData }
    }
}

impl<K: Entity, V: Copy + Default> Marks<K, V> {
    /// Empties the table, and makes room for keys below `len`.
    pub(crate) fn reset(&mut self, len: usize) {
        self.turn += 1;
        self.entries.resize(len.max(self.entries.len()), Default::default());
    }

    /// Sets a value, and says whether the key had none.
    #[inline]
    pub(crate) fn insert(&mut self, key: K, value: V) -> bool {
        std::mem::replace(&mut self.entries[key.index()], (self.turn, value)).0 != self.turn
    }

    #[inline]
    pub(crate) fn get(&self, key: K) -> Option<V> {
        self.entries.get(key.index()).filter(|entry| entry.0 == self.turn).map(|entry| entry.1)
    }

    #[inline]
    pub(crate) fn contains(&self, key: K) -> bool {
        self.get(key).is_some()
    }
}
