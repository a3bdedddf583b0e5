//! Gives resources slots that do not collide.
//!
//! Vulkan has one numbering for each descriptor set, in which an array takes one binding. The other APIs have a table
//! for each kind of resource, in which an array takes a slot for each element, and most have no sets.

use std::collections::BTreeMap;
use std::hash::Hash;

use smallvec::SmallVec;

use crate::collections::HashMap;

/// Which slots are taken, in each of the tables that `Key` tells apart.
pub(crate) struct Planner<Key> {
    tables: HashMap<Key, Occupancy>,
}

#[derive(Default)]
struct Occupancy {
    /// The ranges that are given away, from start to end.
    taken: BTreeMap<u32, u32>,
    /// Where the search for free slots goes on. It never goes back, which keeps planning linear.
    next: u32,
}

impl Occupancy {
    /// The end of the last taken range that overlaps `count` slots from `first`.
    fn obstacle(&self, first: u32, count: u32) -> Option<u32> {
        let (_, &end) = self.taken.range(..first.saturating_add(count)).next_back()?;
        (end > first).then_some(end)
    }

    fn take(&mut self, first: u32, count: u32) {
        self.taken.insert(first, first.saturating_add(count));
    }
}

impl<Key> Default for Planner<Key> {
    fn default() -> Self {
        Self { tables: HashMap::default() }
    }
}

impl<Key: Eq + Hash> Planner<Key> {
    /// Takes `count` slots from `first` if all are free, and says whether they were.
    pub(crate) fn reserve(&mut self, table: Key, first: u32, count: u32) -> bool {
        let table = self.tables.entry(table).or_default();
        let is_free = table.obstacle(first, count).is_none();
        if is_free {
            table.take(first, count);
        }
        is_free
    }

    /// Makes [`allocate`](Self::allocate) go on after the slot `last`.
    pub(crate) fn skip_past(&mut self, table: Key, last: u32) {
        let table = self.tables.entry(table).or_default();
        table.next = table.next.max(last.saturating_add(1));
    }

    /// Takes the next `count` consecutive slots that are free, and gives the first.
    pub(crate) fn allocate(&mut self, table: Key, count: u32) -> u32 {
        let table = self.tables.entry(table).or_default();
        let mut first = table.next;
        while let Some(end) = table.obstacle(first, count) {
            first = end;
        }
        table.take(first, count);
        table.next = first.saturating_add(count);
        first
    }

    /// Takes all the slots from `lowest` on, or from after the last one that is taken. Gives the first, if any is left.
    fn take_rest(&mut self, table: Key, lowest: u32) -> Option<u32> {
        let table = self.tables.entry(table).or_default();
        let first = table.taken.last_key_value().map_or(lowest, |(_, &end)| end.max(lowest));
        table.take(first, u32::MAX);
        (first != u32::MAX).then_some(first)
    }
}

/// A kind of resource that an API numbers on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Table {
    /// In Direct3D, the `b` registers.
    UniformBuffers,
    StorageBuffers,
    /// In Direct3D, the `t` registers.
    Textures,
    /// In Direct3D, the `u` registers.
    Images,
    /// In Direct3D, the `s` registers.
    Samplers,
    /// Direct3D 11's render targets, which take the first `u` registers.
    RenderTargets,
}

impl Table {
    /// The table whose slots this one takes.
    fn shared(self) -> Self {
        if self == Self::RenderTargets { Self::Images } else { self }
    }
}

/// A resource that would like the slot with the number of its binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Claim {
    pub(crate) set: u32,
    pub(crate) binding: u32,
    pub(crate) table: Table,
    /// The register space, in which the table is numbered anew. Zero where there are none.
    pub(crate) space: u32,
    /// How many slots it takes; `None` for an array without a length.
    pub(crate) count: Option<u32>,
}

/// The slots that the resources of some stages claim. With those of all its stages in
/// [`CommonOptions::pipeline_claims`](crate::CommonOptions::pipeline_claims), each stage of a pipeline gives a
/// resource the same slot.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SlotClaims(pub(crate) Vec<Claim>);

impl SlotClaims {
    /// Adds those of another stage.
    pub fn add(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }
}

/// [`plan_by_binding`], unless the options forbid moving.
pub(crate) fn plan(claims: &[Claim], options: &crate::CommonOptions) -> Vec<Option<u32>> {
    if options.keep_bindings || options.pipeline_claims.0.is_empty() && are_apart(claims) {
        claims.iter().map(|claim| Some(claim.binding)).collect()
    } else {
        plan_by_binding(claims, &options.pipeline_claims)
    }
}

/// Whether no two claims want one slot, as in most shaders. Each then gets what it wants, without a plan.
fn are_apart(claims: &[Claim]) -> bool {
    let mut ranges = SmallVec::<[_; 16]>::with_capacity(claims.len());
    for &Claim { binding, table, space, count, .. } in claims {
        let Some(end) = count.and_then(|count| binding.checked_add(count)).filter(|&end| end > binding) else {
            return false;
        };
        ranges.push(((table.shared(), space), binding, end));
    }
    ranges.sort_unstable();
    ranges.is_sorted_by(|&(table, _, end), &(next_table, next_start, _)| table != next_table || end <= next_start)
}

/// The positions of the claims whose own slots an earlier one has taken. Those that `go_first` come before all others.
pub(crate) fn collisions(claims: &[Claim], go_first: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut order = Vec::from_iter(0..claims.len());
    order.sort_by_key(|&position| (claims[position].table != Table::RenderTargets, !go_first(position)));
    let mut planner = Planner::default();
    order.retain(|&position| {
        let Claim { binding, table, space, count, .. } = claims[position];
        !planner.reserve((table.shared(), space), binding, count.unwrap_or(u32::MAX))
    });
    order
}

/// The first slot for each of `claims`, or `None` for an array without a length that another such array leaves no room.
///
/// In the order of sets and bindings, a resource keeps the number of its binding if those slots are free. The others
/// then move to the lowest free ones, in the same order. Resources with the same set and binding are aliases, and
/// share their slots. The claims of the pipeline's other stages count too.
fn plan_by_binding(claims: &[Claim], pipeline: &SlotClaims) -> Vec<Option<u32>> {
    let without_count = |claim: &Claim| Claim { count: None, ..*claim };
    let mut counts = BTreeMap::<Claim, Option<u32>>::new();
    for claim in claims.iter().chain(&pipeline.0) {
        let widest = counts.entry(without_count(claim)).or_insert(claim.count);
        *widest = widest.zip(claim.count).map(|(a, b)| a.max(b));
    }

    let mut planner = Planner::default();
    let mut firsts = HashMap::<Claim, u32>::default();
    let mut displaced = Vec::new();
    if let Some((_, &Some(count))) = counts.iter().find(|(claim, _)| claim.table == Table::RenderTargets) {
        planner.reserve((Table::Images, 0), 0, count);
    }
    for (&claim, &count) in &counts {
        match count {
            Some(count) if planner.reserve((claim.table, claim.space), claim.binding, count) => {
                firsts.insert(claim, claim.binding);
            }
            Some(count) => displaced.push((claim, count)),
            None => {}
        }
    }
    for (claim, count) in displaced {
        firsts.insert(claim, planner.allocate((claim.table, claim.space), count));
    }
    // An array without a length has no end, so it has to come after all the others.
    for (&claim, _) in counts.iter().filter(|(_, count)| count.is_none()) {
        firsts.extend(planner.take_rest((claim.table, claim.space), claim.binding).map(|first| (claim, first)));
    }
    claims.iter().map(|claim| firsts.get(&without_count(claim)).copied()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texture(set: u32, binding: u32, count: Option<u32>) -> Claim {
        Claim { set, binding, table: Table::Textures, space: 0, count }
    }

    fn plan(claims: &[Claim]) -> Vec<Option<u32>> {
        plan_by_binding(claims, &SlotClaims::default())
    }

    #[test]
    fn only_what_collides_moves() {
        let claims = [texture(1, 0, Some(1)), texture(0, 0, Some(3)), texture(0, 1, Some(1)), texture(0, 4, Some(1))];
        assert_eq!(plan(&claims), [Some(5), Some(0), Some(3), Some(4)]);
    }

    #[test]
    fn only_claims_that_keep_their_bindings_are_apart() {
        let image = Claim { table: Table::Images, ..texture(0, 1, Some(1)) };
        let targets = |count| Claim { table: Table::RenderTargets, ..texture(0, 0, Some(count)) };
        let claims = [texture(1, 2, Some(1)), texture(0, 0, Some(2)), image, targets(1)];
        assert!(are_apart(&claims));
        assert_eq!(plan(&claims), claims.map(|claim| Some(claim.binding)));

        assert!(!are_apart(&[texture(1, 2, Some(1)), texture(0, 0, Some(3))]));
        assert!(!are_apart(&[image, targets(2)]));
        assert!(!are_apart(&[texture(0, 0, None)]));
    }

    #[test]
    fn aliases_share_and_tables_do_not() {
        let sampler = Claim { table: Table::Samplers, ..texture(1, 2, Some(1)) };
        assert_eq!(plan(&[texture(0, 2, Some(1)), texture(0, 2, Some(2)), sampler]), [Some(2); 3]);
    }

    #[test]
    fn an_array_without_a_length_comes_last() {
        let claims = [texture(0, 0, None), texture(0, 1, Some(1)), texture(0, 2, None)];
        assert_eq!(plan(&claims), [Some(2), Some(1), None]);
    }

    #[test]
    fn stages_that_know_of_each_other_agree() {
        let vertex = [texture(0, 0, Some(1)), texture(1, 0, Some(1))];
        let fragment = [texture(1, 0, Some(1))];
        let all = SlotClaims([&vertex[..], &fragment].concat());
        assert_eq!(plan_by_binding(&vertex, &all), [Some(0), Some(1)]);
        assert_eq!(plan_by_binding(&fragment, &all), [Some(1)]);
    }
}
