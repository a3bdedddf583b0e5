//! Aligns two sequences in near-linear time: a heaviest common subsequence where that is affordable.
//!
//! A short stretch is solved exactly, by dynamic programming. A long one is first cut at items that occur once on each
//! side, as in patience diff. If it has none, a window slides along it.

use std::ops::Range;

use hashbrown::HashMap;

use crate::fingerprint::Fingerprint;

/// A stretch is solved exactly if its table has at most this many cells for each of its items.
const CELLS_PER_ITEM: usize = 64;
/// How often a stretch is cut before the window takes over. Each cut passes over all its items.
const MAX_CUTS: u32 = 6;
/// The items of the shorter side in a window.
const WINDOW: usize = 192;

/// The positions of two items that belong together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Aligned {
    pub(crate) old: usize,
    pub(crate) new: usize,
}

/// A part of each sequence that is still to be aligned.
struct Stretch {
    old: Range<usize>,
    new: Range<usize>,
    /// How many cuts have led to it.
    cuts: u32,
}

struct Aligner<'a> {
    old: &'a [Fingerprint],
    new: &'a [Fingerprint],
    pending: Vec<Stretch>,
    found: Vec<Aligned>,
}

/// Pairs of items with equal shapes, in the order of both sequences.
pub(crate) fn align(old: &[Fingerprint], new: &[Fingerprint]) -> Vec<Aligned> {
    let whole = Stretch { old: 0..old.len(), new: 0..new.len(), cuts: 0 };
    let mut aligner = Aligner { old, new, pending: vec![whole], found: Vec::new() };
    while let Some(mut stretch) = aligner.pending.pop() {
        aligner.trim(&mut stretch);
        if stretch.old.is_empty() || stretch.new.is_empty() {
            continue;
        }
        if stretch.is_short() {
            let best = aligner.solve(&stretch);
            aligner.found.extend(best);
        } else if !aligner.cut(&stretch) {
            aligner.slide(stretch);
        }
    }
    aligner.found.sort_unstable();
    aligner.found
}

impl Stretch {
    fn is_short(&self) -> bool {
        let [old, new] = [self.old.len(), self.new.len()].map(|length| length as u64);
        old * new <= CELLS_PER_ITEM as u64 * (old + new)
    }
}

impl Aligner<'_> {
    /// Aligns the items at both ends that agree in everything.
    fn trim(&mut self, Stretch { old, new, .. }: &mut Stretch) {
        while old.start < old.end && new.start < new.end && self.old[old.start] == self.new[new.start] {
            self.found.push(Aligned { old: old.start, new: new.start });
            old.start += 1;
            new.start += 1;
        }
        while old.start < old.end && new.start < new.end && self.old[old.end - 1] == self.new[new.end - 1] {
            old.end -= 1;
            new.end -= 1;
            self.found.push(Aligned { old: old.end, new: new.end });
        }
    }

    /// The alignment with the greatest sum of likeness.
    fn solve(&self, stretch: &Stretch) -> Vec<Aligned> {
        let old = &self.old[stretch.old.clone()];
        let new = &self.new[stretch.new.clone()];
        // A cell has the best sum for the items from its row and its column on.
        let width = new.len() + 1;
        // One side is short, so a sum fits.
        let mut table = vec![0_u16; (old.len() + 1) * width];
        for (row, item) in old.iter().enumerate().rev() {
            let (cells, below) = table[row * width..].split_at_mut(width);
            let mut best = 0;
            for column in (0..new.len()).rev() {
                best = best.max(below[column]).max(below[column + 1] + item.likeness(&new[column]));
                cells[column] = best;
            }
        }

        let mut pairs = Vec::new();
        let mut row = 0;
        let mut column = 0;
        while row < old.len() && column < new.len() {
            let cell = row * width + column;
            let likeness = old[row].likeness(&new[column]);
            if likeness > 0 && table[cell] == table[cell + width + 1] + likeness {
                pairs.push(Aligned { old: stretch.old.start + row, new: stretch.new.start + column });
                row += 1;
                column += 1;
            } else if table[cell] == table[cell + width] {
                row += 1;
            } else {
                column += 1;
            }
        }
        pairs
    }

    /// Aligns the items that some key singles out on both sides, and leaves the stretches between them for later.
    fn cut(&mut self, stretch: &Stretch) -> bool {
        if stretch.cuts == MAX_CUTS {
            return false;
        }
        let old = &self.old[stretch.old.clone()];
        let new = &self.new[stretch.new.clone()];
        let mut partners = vec![None; old.len()];
        for key in Fingerprint::KEYS {
            for pair in unique_pairs(old.iter().map(key), new.iter().map(key)) {
                if old[pair.old].shape == new[pair.new].shape {
                    partners[pair.old].get_or_insert(pair.new);
                }
            }
        }
        let candidates = partners.into_iter().zip(stretch.old.clone());
        let candidates = candidates.filter_map(|(new, old)| Some(Aligned { old, new: stretch.new.start + new? }));
        let anchors = longest_rising(&Vec::from_iter(candidates));
        if anchors.is_empty() {
            return false;
        }

        let mut start = Aligned { old: stretch.old.start, new: stretch.new.start };
        for end in anchors.iter().chain([&Aligned { old: stretch.old.end, new: stretch.new.end }]) {
            self.pending.push(Stretch { old: start.old..end.old, new: start.new..end.new, cuts: stretch.cuts + 1 });
            start = Aligned { old: end.old + 1, new: end.new + 1 };
        }
        self.found.extend(anchors);
        true
    }

    /// Solves a window at a time, and keeps what lies in its first half, which has had a look ahead.
    fn slide(&mut self, mut rest: Stretch) {
        while rest.old.len().min(rest.new.len()) > WINDOW {
            // The window has the proportions of the rest, so that both sides run out together.
            let windows = rest.old.len().min(rest.new.len()) / WINDOW;
            let [old, new] = [&rest.old, &rest.new].map(|side| side.start..side.start + side.len() / windows);
            let middle = Aligned { old: old.start + old.len() / 2, new: new.start + new.len() / 2 };
            let mut pairs = self.solve(&Stretch { old, new, ..rest });
            pairs.truncate(pairs.partition_point(|pair| pair.old < middle.old && pair.new < middle.new));

            let after_last = pairs.last().map(|last| Aligned { old: last.old + 1, new: last.new + 1 });
            let is_progress = |next: &Aligned| {
                next.old >= rest.old.start.midpoint(middle.old) || next.new >= rest.new.start.midpoint(middle.new)
            };
            let next = after_last.filter(is_progress).unwrap_or(middle);
            rest.old.start = next.old;
            rest.new.start = next.new;
            self.found.extend(pairs);
        }
        let last = self.solve(&rest);
        self.found.extend(last);
    }
}

/// How often a key occurs on one side.
#[derive(Clone, Copy, Default)]
enum Occurs {
    #[default]
    Never,
    Once(u32),
    Often,
}

impl Occurs {
    fn add(&mut self, position: usize) {
        *self = if matches!(self, Self::Never) { Self::Once(position as u32) } else { Self::Often };
    }
}

/// The positions of each key that occurs once on each side, in the order of the old side.
pub(crate) fn unique_pairs(old: impl ExactSizeIterator<Item = u64>, new: impl Iterator<Item = u64>) -> Vec<Aligned> {
    let mut partners = vec![None; old.len()];
    let mut counts = HashMap::<u64, [Occurs; 2]>::with_capacity(old.len());
    for (position, key) in old.enumerate() {
        let [in_old, _] = counts.entry(key).or_default();
        in_old.add(position);
    }
    for (position, key) in new.enumerate() {
        if let Some([_, in_new]) = counts.get_mut(&key) {
            in_new.add(position);
        }
    }
    for count in counts.into_values() {
        if let [Occurs::Once(old), Occurs::Once(new)] = count {
            partners[old as usize] = Some(new as usize);
        }
    }
    partners.into_iter().enumerate().filter_map(|(old, new)| Some(Aligned { old, new: new? })).collect()
}

/// The most of `pairs`, which are in the old order, that are in the new order too.
fn longest_rising(pairs: &[Aligned]) -> Vec<Aligned> {
    // For each length, the index of the lowest pair that ends a run so long.
    let mut ends: Vec<usize> = Vec::new();
    let mut before = Vec::with_capacity(pairs.len());
    for (index, pair) in pairs.iter().enumerate() {
        let length = ends.partition_point(|&end| pairs[end].new < pair.new);
        before.push(ends[..length].last().copied());
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let backwards = std::iter::successors(ends.last().copied(), |&index| before[index]);
    let mut run = Vec::from_iter(backwards.map(|index| pairs[index]));
    run.reverse();
    run
}
