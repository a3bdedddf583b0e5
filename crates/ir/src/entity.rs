//! Handles to the parts of a module, and dense tables keyed by them.

use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

/// A SPIR-V `<id>`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Id(pub u32);

impl Id {
    /// Zero, which no instruction can define: stands for an absent id.
    pub const NONE: Id = Id(0);

    /// `None` for [`Id::NONE`].
    #[inline]
    pub fn present(self) -> Option<Id> {
        (self != Id::NONE).then_some(self)
    }

    /// Views words as ids.
    #[inline]
    #[expect(unsafe_code, reason = "deriving `Pod` would make every user compile `syn` first")]
    pub fn slice(words: &[u32]) -> &[Id] {
        // SAFETY: `Id` is a transparent wrapper of `u32`, and every value of that is an `Id`.
        unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), words.len()) }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "%{}", self.0)
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// A handle that is a small, dense number.
pub trait Entity: Copy {
    /// The handle with this number, which is below 2^31.
    fn new(index: usize) -> Self;
    /// The number of this handle.
    fn index(self) -> usize;
}

/// Set in every handle, so that none is zero and an absent one needs no room.
pub(crate) const TOP_BIT: NonZeroU32 = NonZeroU32::new(1 << 31).unwrap();

macro_rules! entities {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(std::num::NonZeroU32);

        impl $crate::Entity for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self($crate::entity::TOP_BIT | index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                (self.0.get() & !$crate::entity::TOP_BIT.get()) as usize
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(formatter, "{}({})", stringify!($name), $crate::Entity::index(*self))
            }
        }
    )*};
}
pub(crate) use entities;

entities! {
    /// An instruction. Outside an [`Editor`](crate::Editor) its index is its position in the module.
    Inst;
    /// A block: a label and the instructions up to its terminator.
    Block;
    /// A function, with or without a body.
    Function;
}

/// A value for every entity; those never written hold the default.
#[derive(Clone, Debug)]
pub struct EntityMap<K, V> {
    values: Vec<V>,
    default: V,
    key: PhantomData<K>,
}

impl<K, V: Default> Default for EntityMap<K, V> {
    fn default() -> Self {
        Self { values: Vec::new(), default: V::default(), key: PhantomData }
    }
}

impl<K: Entity, V: Clone + Default> EntityMap<K, V> {
    /// A table that need not grow for the first `len` entities.
    pub fn with_len(len: usize) -> Self {
        Self { values: vec![V::default(); len], ..Self::default() }
    }

    #[cold]
    fn grow(&mut self, index: usize) {
        self.values.resize((index + 1).max(self.values.len() * 2), self.default.clone());
    }
}

impl<K: Entity, V> Index<K> for EntityMap<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        self.values.get(key.index()).unwrap_or(&self.default)
    }
}

impl<K: Entity, V: Clone + Default> IndexMut<K> for EntityMap<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        if key.index() >= self.values.len() {
            self.grow(key.index());
        }
        &mut self.values[key.index()]
    }
}
