//! A set that allocates nothing while it has a few members, as most do in a usual module.

use std::hash::Hash;

use hashbrown::HashSet;
use smallvec::SmallVec;

const FEW: usize = 16;

pub(crate) struct SmallSet<T> {
    first: SmallVec<[T; FEW]>,
    rest: Option<HashSet<T>>,
}

impl<T: Eq + Hash> SmallSet<T> {
    pub(crate) fn new() -> Self {
        Self { first: SmallVec::new(), rest: None }
    }

    pub(crate) fn contains(&self, member: &T) -> bool {
        self.first.contains(member) || self.rest.as_ref().is_some_and(|rest| rest.contains(member))
    }

    /// Whether the member is new.
    pub(crate) fn insert(&mut self, member: T) -> bool {
        if self.first.contains(&member) {
            return false;
        }
        if self.first.len() == FEW {
            return self.rest.get_or_insert_default().insert(member);
        }
        self.first.push(member);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_past_the_first_few_are_kept_too() {
        let mut set = SmallSet::new();
        assert!((0..100).all(|member| set.insert(member)));
        assert!((0..100).all(|member| set.contains(&member) && !set.insert(member)));
        assert!(!set.contains(&100));
    }
}
