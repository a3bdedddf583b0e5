//! Hash tables with a fixed seed: a translation makes dozens, and a seed of its own for each would take time.

use foldhash::fast::FixedState;

pub(crate) type HashMap<K, V> = hashbrown::HashMap<K, V, FixedState>;
pub(crate) type HashSet<T> = hashbrown::HashSet<T, FixedState>;
pub(crate) type IndexMap<K, V> = indexmap::IndexMap<K, V, FixedState>;
pub(crate) type IndexSet<T> = indexmap::IndexSet<T, FixedState>;
