//! Tables over all of a module that an engine can fill for one function, and empty in constant time.

use std::marker::PhantomData;

use crate::prelude::*;

/// A value for some entities.
pub(crate) struct Marks<K, V = ()> {
    /// An entry counts only if it has the current generation.
    entries: Vec<(u32, V)>,
    generation: u32,
    key: PhantomData<K>,
}

impl<K, V> Default for Marks<K, V> {
    fn default() -> Self {
        Self { entries: Vec::new(), generation: 0, key: PhantomData }
    }
}

impl<K: Entity, V: Copy + Default> Marks<K, V> {
    /// Empties the table, and makes room for keys below `len`.
    pub(crate) fn reset(&mut self, len: usize) {
        self.generation += 1;
        self.entries.resize(len.max(self.entries.len()), Default::default());
    }

    /// Sets a value, and says whether the key had none.
    #[inline]
    pub(crate) fn insert(&mut self, key: K, value: V) -> bool {
        let (old_generation, _) = std::mem::replace(&mut self.entries[key.index()], (self.generation, value));
        old_generation != self.generation
    }

    #[inline]
    pub(crate) fn get(&self, key: K) -> Option<V> {
        let &(generation, value) = self.entries.get(key.index())?;
        (generation == self.generation).then_some(value)
    }

    #[inline]
    pub(crate) fn contains(&self, key: K) -> bool {
        self.get(key).is_some()
    }
}
