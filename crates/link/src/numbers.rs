//! One number for each result of each input, and which of them become one id.

use spirv_kit_ir::{Id, IdMap};

use crate::{Input, Set};

/// A result of some input. Zero stands for an id that its module does not define.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Number(pub(crate) u32);

/// What becomes of a result in the linked module.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Kept,
    SameAs(Number),
    Dropped,
}

pub(crate) struct Numbers {
    by_input: Vec<IdMap<Number>>,
    fates: Vec<Fate>,
}

impl Numbers {
    pub(crate) fn new(inputs: &[Input<'_>]) -> Self {
        let mut count = 0;
        let number_all = |input: &Input<'_>| {
            let mut numbers = input.module.id_map();
            for id in input.module.insts().filter_map(|inst| inst.id().present()) {
                count += 1;
                numbers[id] = Number(count);
            }
            numbers
        };
        let by_input = inputs.iter().map(number_all).collect();
        let mut fates = vec![Fate::Kept; count as usize + 1];
        fates[0] = Fate::Dropped;
        Self { by_input, fates }
    }

    #[inline]
    pub(crate) fn own(&self, input: usize, id: Id) -> Number {
        self.by_input[input][id]
    }

    /// The number that stands for this result and all that are the same.
    #[inline]
    pub(crate) fn shared(&self, input: usize, id: Id) -> Number {
        self.leader(self.own(input, id))
    }

    #[inline]
    pub(crate) fn leader(&self, number: Number) -> Number {
        if let Fate::SameAs(leader) = self.fates[number.0 as usize] { leader } else { number }
    }

    /// `leader` must be one that stays.
    pub(crate) fn merge(&mut self, number: Number, leader: Number) {
        if number != leader {
            self.fates[number.0 as usize] = Fate::SameAs(leader);
        }
    }

    pub(crate) fn drop(&mut self, number: Number) {
        self.fates[number.0 as usize] = Fate::Dropped;
    }

    pub(crate) fn is_dropped(&self, number: Number) -> bool {
        self.fates[number.0 as usize] == Fate::Dropped
    }

    /// Gives the `fixed` results their ids, and the others the least ids that are left.
    pub(crate) fn finish(self, fixed: &[(Number, Id)]) -> Ids {
        let mut ids = vec![Id::NONE; self.fates.len()];
        for &(number, id) in fixed {
            ids[number.0 as usize] = id;
        }
        let taken: Set<Id> = fixed.iter().map(|&(_, id)| id).collect();
        let mut next = 1;
        for (index, &fate) in self.fates.iter().enumerate() {
            if fate == Fate::Dropped {
                continue;
            }
            let leader = self.leader(Number(index as u32)).0 as usize;
            if ids[leader] == Id::NONE {
                while taken.contains(&Id(next)) {
                    next += 1;
                }
                ids[leader] = Id(next);
                next += 1;
            }
            ids[index] = ids[leader];
        }
        let bound = fixed.iter().map(|(_, id)| id.0.saturating_add(1)).fold(next, u32::max);
        Ids { numbers: self, ids, bound }
    }
}

/// The id in the result of each id of each input.
pub(crate) struct Ids {
    numbers: Numbers,
    ids: Vec<Id>,
    pub(crate) bound: u32,
}

impl Ids {
    /// How many results the inputs have. An id that kept its number may be far greater.
    pub(crate) fn count(&self) -> usize {
        self.ids.len()
    }

    /// [`Id::NONE`] for what is dropped or undefined.
    #[inline]
    pub(crate) fn of(&self, input: usize, id: Id) -> Id {
        self.ids[self.numbers.own(input, id).0 as usize]
    }

    /// Whether this is the definition that its id was first given for, and not one of its equals.
    #[inline]
    pub(crate) fn is_leader(&self, input: usize, id: Id) -> bool {
        self.numbers.fates[self.numbers.own(input, id).0 as usize] == Fate::Kept
    }
}
