//! Chooses for ids of the new module the ids of the old one that mean the same, each at most once.
//!
//! Ids with an identity come first. Then the two sequences of instructions are aligned, and each aligned pair matches
//! the ids that would make it one line. That sharpens the fingerprints, so it is done a few times. Nothing here looks
//! at the number of an id, and both sides are treated alike, so a renumbered module matches in full.

use std::cmp::Reverse;

use spirv_kit_ir::grammar::Decoration;
use spirv_kit_ir::{Id, IdMap, InstRef, Module, view};

use crate::Options;
use crate::align::{Aligned, align, unique_pairs};
use crate::fingerprint::{Fingerprint, Side, Sort, mentioned_ids, mix};
use crate::identity::IDENTITIES;

/// Later rounds find next to nothing.
const ROUNDS: usize = 3;

/// For each id of `new`, its partner in `old` or [`Id::NONE`].
pub(crate) fn match_ids(old: &Module, new: &Module, options: &Options) -> IdMap<Id> {
    let mut matching = Matching { old: side(old, options), new: side(new, options), matched: 0 };
    matching.match_identities();
    for _ in 0..ROUNDS {
        let before = matching.matched;
        matching.match_lines();
        if matching.matched == before || matching.is_complete() {
            break;
        }
    }
    if !matching.is_complete() {
        matching.match_edited_lines();
    }
    matching.new.pairs
}

fn side<'m>(module: &'m Module, options: &Options) -> Side<'m> {
    let has_say = |inst: &InstRef<'_>| match inst.view::<view::Decorate<'_>>().map(|found| found.decoration) {
        Some(Decoration::DescriptorSet | Decoration::Binding) => !options.ignore_set_binding,
        Some(Decoration::Location) => !options.ignore_location,
        _ => true,
    };
    Side { module, insts: module.insts().filter(has_say).collect(), pairs: module.id_map() }
}

struct Matching<'m> {
    old: Side<'m>,
    new: Side<'m>,
    /// How many pairs there are.
    matched: usize,
}

impl Matching<'_> {
    /// Whether one side has no id left to match.
    fn is_complete(&self) -> bool {
        [&self.old, &self.new]
            .iter()
            .any(|side| side.insts.iter().flat_map(|&inst| mentioned_ids(inst)).all(|id| side.is_matched(id)))
    }

    fn are_free(&self, old: Id, new: Id) -> bool {
        !self.old.is_matched(old) && !self.new.is_matched(new)
    }

    /// Makes the two a pair, unless either has a partner.
    fn join(&mut self, old: Id, new: Id) {
        if old != Id::NONE && new != Id::NONE && self.are_free(old, new) {
            self.old.pairs[old] = old;
            self.new.pairs[new] = old;
            self.matched += 1;
        }
    }

    fn match_identities(&mut self) {
        for identify in IDENTITIES {
            let [old, new] = [&self.old, &self.new].map(|side| {
                let mut keyed = identify(side);
                keyed.retain(|&(_, id)| !side.is_matched(id));
                keyed
            });
            for pair in unique_pairs(old.iter().map(|&(key, _)| key), new.iter().map(|&(key, _)| key)) {
                self.join(old[pair.old].1, new[pair.new].1);
            }
        }
    }

    fn match_lines(&mut self) {
        let old = self.old.fingerprints();
        let new = self.new.fingerprints();
        let mut aligned = align(&old, &new);
        // Where two pairs of instructions want different partners for an id, the likelier pair decides.
        aligned.sort_by_cached_key(|pair| Reverse(old[pair.old].likeness(&new[pair.new])));
        for pair in aligned {
            self.unify(pair);
        }
    }

    /// Matches the ids of two instructions, if that makes them one line.
    fn unify(&mut self, pair: Aligned) {
        let ids = mentioned_ids(self.old.insts[pair.old]).zip(mentioned_ids(self.new.insts[pair.new]));
        if ids.clone().all(|(old, new)| self.new.pairs[new] == old || self.are_free(old, new)) {
            ids.for_each(|(old, new)| self.join(old, new));
        }
    }

    /// An instruction with the opcode and type of one that stood in its place reads best as an edit of that one.
    fn match_edited_lines(&mut self) {
        let [old, new] = [&self.old, &self.new].map(|side| {
            let outline = |inst: &InstRef<'_>| mix(side.token(inst.id()), inst.op().0.into());
            Fingerprint::of_shapes(side.insts.iter().map(outline))
        });
        for pair in align(&old, &new) {
            let result = self.old.insts[pair.old].id();
            // With other operands a declaration is another thing. Only its uses can show that it replaces one.
            if matches!(Sort::of(self.old.module, result), Sort::Local | Sort::Label | Sort::Function) {
                self.join(result, self.new.insts[pair.new].id());
            }
        }
    }
}
