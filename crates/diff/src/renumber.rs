//! Rewrites the new module in the ids of the old one.

use spirv_kit_ir::{Id, IdMap, Module};

use crate::IdPair;
use crate::fingerprint::mentioned_ids;

/// `partners` has the old id that each new id matches. The others get numbers that the old module does not use.
///
/// `None` if an unknown instruction may refer to an id, which then cannot change.
pub(crate) fn into_old_ids(old: &Module, new: &Module, mut partners: IdMap<Id>) -> Option<(Module, Vec<IdPair>)> {
    let mut is_taken = old.id_map::<bool>();
    old.insts().flat_map(mentioned_ids).for_each(|id| is_taken[id] = true);
    // The bound is only the module's claim: ids may lie above it, and there may be no room after it.
    let mut bound = old.header().bound;
    let mut free_ids = (bound.max(1)..u32::MAX).chain(1..bound).map(Id).filter(|&id| !is_taken[id]);

    let mut is_listed = new.id_map::<bool>();
    let mut pairs = Vec::new();
    for id in new.insts().flat_map(mentioned_ids) {
        if std::mem::replace(&mut is_listed[id], true) {
            continue;
        }
        let is_added = partners[id] == Id::NONE;
        if is_added {
            partners[id] = free_ids.next()?;
            bound = bound.max(partners[id].0 + 1);
        }
        pairs.push(IdPair { shown: partners[id], new: id, op: new.op_of(id), is_added });
    }
    pairs.sort_unstable_by_key(|pair| pair.shown);

    let mut renumbered = new.map_ids(|id| partners[id]).ok()?;
    renumbered.header_mut().bound = bound;
    Some((renumbered, pairs))
}
