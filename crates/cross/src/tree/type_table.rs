//! Interned types.

use std::hash::BuildHasher;
use std::ops::Index;

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::{Ty, Type};

pub(super) struct TypeTable {
    types: Vec<Type>,
    /// The 32-bit scalars and vectors, which are asked for too often to hash. The default stands for "not yet".
    common: [Ty; 16],
    others: HashTable<Ty>,
}

fn hash_of(ty: &Type) -> u64 {
    FixedState::default().hash_one(ty)
}

impl TypeTable {
    pub(super) fn with_capacity(count: usize) -> Self {
        Self { types: Vec::with_capacity(count), common: Default::default(), others: HashTable::with_capacity(count) }
    }

    pub(super) fn count(&self) -> usize {
        self.types.len()
    }

    /// The first type must be `void`.
    #[inline]
    pub(super) fn intern(&mut self, ty: Type) -> Ty {
        let common_index = if let Type::Number(number) = ty { number.common_index() } else { None };
        let Some(index) = common_index else { return self.intern_by_hash(ty) };
        if self.common[index] == Ty::default() {
            self.common[index] = self.push(ty);
        }
        self.common[index]
    }

    #[inline(never)]
    fn push(&mut self, ty: Type) -> Ty {
        self.types.push(ty);
        Ty::new(self.types.len() - 1)
    }

    #[inline(never)]
    fn intern_by_hash(&mut self, ty: Type) -> Ty {
        let next = Ty::new(self.types.len());
        self.find_or_file(ty, next).unwrap_or_else(|| self.push(ty))
    }

    /// The handle of a type that is known. Another is filed under `handle`.
    #[inline]
    fn find_or_file(&mut self, ty: Type, handle: Ty) -> Option<Ty> {
        let stored = |known: &Ty| &self.types[known.index()];
        match self.others.entry(hash_of(&ty), |known| *stored(known) == ty, |known| hash_of(stored(known))) {
            Entry::Occupied(found) => Some(*found.get()),
            Entry::Vacant(free) => {
                free.insert(handle);
                None
            }
        }
    }

    /// Makes a handle stand for another type, unless that has one already. Neither may be a number.
    pub(super) fn redefine(&mut self, handle: Ty, new: Type) {
        if self.others.find(hash_of(&new), |&known| self[known] == new).is_some() {
            return;
        }
        let old = std::mem::replace(&mut self.types[handle.index()], new);
        if let Ok(entry) = self.others.find_entry(hash_of(&old), |&known| known == handle) {
            entry.remove();
        }
        self.find_or_file(new, handle);
    }
}

impl Index<Ty> for TypeTable {
    type Output = Type;

    fn index(&self, ty: Ty) -> &Type {
        &self.types[ty.index()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::Number;

    #[test]
    fn a_redefined_type_is_found_under_its_old_handle() {
        let mut table = TypeTable::with_capacity(0);
        let [_, int, float] = [Type::Void, Number::INT.into(), Number::FLOAT.into()].map(|ty| table.intern(ty));
        let pointer = table.intern(Type::Pointer(int));

        table.redefine(pointer, Type::Pointer(float));
        assert_eq!(table.intern(Type::Pointer(float)), pointer);
        let other = table.intern(Type::Pointer(int));
        assert_ne!(other, pointer);

        table.redefine(other, Type::Pointer(float));
        assert_eq!(table[other], Type::Pointer(int));
    }
}
