//! Computes each value once (global value numbering). A value that two branches compute moves up to serve both.

use std::hash::{BuildHasher, Hasher};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::pattern::is_commutative;
use super::{Parts, Simplifier};
use crate::analysis::{convergence, decorations, traits};
use crate::prelude::*;

/// A value moves up at most this many dominators to serve two places.
const HOIST_LIMIT: usize = 16;

/// An instruction that the walk has passed.
#[derive(Clone, Copy)]
struct Computed {
    hash: u32,
    inst: Inst,
    node: Node,
    /// The state of memory that it read, or zero.
    time: u32,
}

/// The latest instruction of each form.
pub(super) struct Numbering(HashTable<Computed>);

impl Numbering {
    pub(super) fn with_capacity(capacity: usize) -> Self {
        Self(HashTable::with_capacity(capacity))
    }
}

/// The first two operands, in an order that does not depend on how a commutative instruction has them, and the rest.
#[inline(always)]
fn operands_in_order(inst: InstRef<'_>) -> ([u32; 2], &[u32]) {
    match *inst.operands() {
        [first, second] if first > second && is_commutative(inst.op()) => ([second, first], &[]),
        [first, second, ref rest @ ..] => ([first, second], rest),
        [first] => ([first, 0], &[]),
        [] => ([0, 0], &[]),
    }
}

#[inline(always)]
fn hash_of(inst: InstRef<'_>) -> u32 {
    let ([first, second], rest) = operands_in_order(inst);
    let mut hasher = foldhash::fast::FixedState::default().build_hasher();
    for word in [inst.op().0.into(), inst.ty().0, first, second] {
        hasher.write_u32(word);
    }
    for &word in rest {
        hasher.write_u32(word);
    }
    hasher.finish() as u32
}

/// The table reads both ends of a hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

fn are_alike(one: InstRef<'_>, other: InstRef<'_>) -> bool {
    let (first, rest) = operands_in_order(one);
    let (other_first, other_rest) = operands_in_order(other);
    (one.op(), one.ty(), one.operands().len()) == (other.op(), other.ty(), other.operands().len())
        && first == other_first
        // The rest is short or empty, and comparing slices would call `memcmp`.
        && rest.iter().eq(other_rest)
}

impl Simplifier<'_> {
    /// An earlier instruction that computes what the pure `inst` does.
    pub(super) fn number(&mut self, inst: Inst) -> Option<Id> {
        let inst = self.editor.inst(inst);
        // Two of these are different things even with the same operands.
        let is_unique = matches!(inst.op(), Op::Variable | Op::UntypedVariableKHR | Op::Nop | Op::FreezeKHR);
        if is_unique || inst.id() == Id::NONE { None } else { self.number_at(inst.handle(), 0) }
    }

    /// An earlier instruction that computes what `inst` does, from memory as it was at `time`.
    pub(super) fn number_at(&mut self, handle: Inst, time: u32) -> Option<Id> {
        let editor = &*self.editor;
        let inst = self.editor.inst(handle);
        if !self.parts.contains(Parts::NUMBERING) {
            return None;
        }
        let hash = hash_of(inst);
        let is_alike = |other: &Computed| other.hash == hash && are_alike(inst, editor.inst(other.inst));
        let own = Computed { hash, inst: handle, node: self.node, time };
        let earlier = match self.numbering.0.entry(spread(hash), is_alike, |entry| spread(entry.hash)) {
            Entry::Occupied(found) => found.into_mut(),
            Entry::Vacant(place) => {
                place.insert(own);
                return None;
            }
        };
        let id = editor.inst(earlier.inst).id();
        let is_usable = earlier.inst != handle
            && earlier.time == time
            && decorations::can_stand_for(editor, id, inst.id())
            // These two mean something only in their own block.
            && (earlier.node == self.node || !matches!(inst.op(), Op::SampledImage | Op::Phi));
        if is_usable && self.flow.dominates(earlier.node, self.node) {
            // A derivative, for one, differs if other invocations take part.
            let is_apart = earlier.node != self.node
                && !convergence::ran_together(editor, &self.flow, earlier.node, self.node)
                && convergence::is_sensitive(editor, inst);
            if is_apart {
                *earlier = own;
                return None;
            }
            return Some(id);
        }
        // Neither dominates the other, so the earlier one may move up to a block that dominates both.
        if is_usable && time == 0 && self.parts.contains(Parts::ALGEBRA) && traits::is_speculatable(editor, inst) {
            let common = self
                .flow
                .dominators_of(earlier.node)
                .take(HOIST_LIMIT)
                .find(|&node| self.flow.dominates(node, self.node));
            // A phi that was settled by a dead edge can leave an operand that dominates only once that edge is gone.
            let is_ready = |node: Node| {
                let mut homes = inst.id_operands().filter_map(|(_, id)| self.flow.node_of(editor.def(id)?));
                homes.all(|home| self.flow.dominates(home, node))
            };
            if let Some(common) = common.filter(|&common| is_ready(common)) {
                earlier.node = common;
                self.editor.move_to(earlier.inst, self.editor.before_exit(self.flow.block(common)));
                return Some(id);
            }
        }
        *earlier = own;
        None
    }
}
