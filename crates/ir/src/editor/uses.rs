//! Who refers to each id: doubly linked lists threaded through the words themselves.

use spirv_kit_grammar::{Op, OperandKind};

use super::Editor;
use crate::{Entity, Id, IdMap, Inst, InstRef, Module, Section, view};

/// The ways to refer to an id, a list each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The instruction needs the id.
    Use,
    /// The id is the target of a name or decoration.
    Annotation,
    /// An interface or debug information lists the id, and can do without it.
    Mention,
}

/// Word 0 is an opcode, so it can stand for "no word".
const END: u32 = 0;
/// Slots for the words of instructions yet to be added.
const SPARE_SLOTS: usize = 64;

#[derive(Clone, Copy, Debug, Default)]
struct Slot {
    previous: u32,
    next: u32,
    user: u32,
}

#[derive(Clone, Debug)]
pub(super) struct UseLists {
    /// The first word of each list, by id and [`Role`].
    heads: IdMap<[u32; 3]>,
    /// At least one for each word of the module.
    slots: Vec<Slot>,
}

/// One place at which an id is used.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Use<'m> {
    /// The instruction.
    pub user: InstRef<'m>,
    /// Which of its operands; `None` for its result type.
    pub operand: Option<usize>,
}

/// Which of an instruction's words have which role, the opcode being word 0.
#[derive(Clone, Copy)]
struct Roles {
    /// Whether word 1 is the target of a name or a decoration.
    has_target: bool,
    /// The ids from this word on are only mentioned.
    first_mention: usize,
}

/// Beyond the words of any instruction.
const NO_MENTIONS: usize = usize::MAX;

impl Roles {
    /// A quick test that holds for the common declarations and for nearly all code.
    #[inline(always)]
    fn are_all_uses(op: Op) -> bool {
        (Op::TypeVoid..Op::Decorate).contains(&op) || (Op::VectorExtractDynamic..=Op::Unreachable).contains(&op)
    }

    #[inline(always)]
    fn of(inst: InstRef<'_>) -> Self {
        let op = inst.op();
        // The words before the operands are the opcode, and for an extended instruction its type and its result.
        let first_mention = match op {
            Op::EntryPoint => 1 + view::EntryPoint::NAME,
            Op::Line => 1 + view::Line::FILE,
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR if inst.is_debug_info() => 3 + view::ExtInst::ARGUMENTS,
            _ => NO_MENTIONS,
        };
        let annotates = || matches!(op, Op::Name | Op::MemberName) || op.is_annotation();
        Self { has_target: inst.section() < Some(Section::Globals) && annotates(), first_mention }
    }

    #[inline(always)]
    fn at(self, word: usize) -> Role {
        match word {
            1 if self.has_target => Role::Annotation,
            _ if word >= self.first_mention => Role::Mention,
            _ => Role::Use,
        }
    }
}

#[inline]
fn refers(kind: OperandKind) -> bool {
    kind.is_id() && kind != OperandKind::IdResult
}

impl UseLists {
    pub(super) fn new(module: &Module) -> Self {
        // Most edits add instructions, and the slots are the largest table to move.
        let mut slots = Vec::with_capacity(module.words.len() * 2 + SPARE_SLOTS);
        slots.resize(module.words.len() + SPARE_SLOTS, Slot::default());
        let mut lists = Self { heads: module.id_map(), slots };
        // Backwards, so that each list starts out in module order.
        for inst in module.insts_by_handle().rev() {
            if !inst.is_removed() {
                lists.add_words(inst);
            }
        }
        lists
    }

    pub(super) fn add_inst(&mut self, module: &Module, inst: Inst) {
        if self.slots.len() < module.words.len() {
            self.slots.resize(module.words.len() + SPARE_SLOTS, Slot::default());
        }
        self.add_words(module.inst(inst));
    }

    #[inline(always)]
    fn add_words(&mut self, user: InstRef<'_>) {
        let range = user.data.range();
        let start = range.start;
        let words = user.words().iter().zip(user.word_kinds()).zip(range).rev();
        if Roles::are_all_uses(user.op()) {
            for ((&id, &kind), slot) in words {
                if refers(kind) {
                    self.add(Id(id), Role::Use, slot as u32, user.handle());
                }
            }
            return;
        }
        let roles = Roles::of(user);
        // Names are many and long, and have no id but their target.
        if let (Op::Name | Op::MemberName, &[target, ..]) = (user.op(), user.operands()) {
            return self.add(Id(target), roles.at(1), start as u32 + 1, user.handle());
        }
        for ((&id, &kind), slot) in words {
            if refers(kind) {
                self.add(Id(id), roles.at(slot - start), slot as u32, user.handle());
            }
        }
    }

    #[inline]
    pub(super) fn remove_inst(&mut self, module: &Module, inst: Inst) {
        let user = module.inst(inst);
        for (word, (&id, &kind)) in user.words().iter().zip(user.word_kinds()).enumerate() {
            if refers(kind) {
                self.remove(Id(id), user.data.start() + word as u32);
            }
        }
    }

    #[inline(always)]
    fn add(&mut self, id: Id, role: Role, slot: u32, user: Inst) {
        let next = std::mem::replace(&mut self.heads[id][role as usize], slot);
        self.slots[slot as usize] = Slot { previous: END, next, user: user.index() as u32 };
        // At the end of a list this writes to the slot of `END`, which is never read. That saves a branch.
        self.slots[next as usize].previous = slot;
    }

    #[inline(always)]
    fn remove(&mut self, id: Id, slot: u32) {
        let Slot { previous, next, .. } = self.slots[slot as usize];
        self.slots[next as usize].previous = previous;
        if previous != END {
            self.slots[previous as usize].next = next;
        } else if let Some(head) = self.heads[id].iter_mut().find(|head| **head == slot) {
            *head = next;
        }
    }

    /// Each word that refers to `id` in this role, and its instruction.
    #[inline]
    pub(super) fn list(&self, id: Id, role: Role) -> impl Iterator<Item = (usize, Inst)> + Clone + use<'_> {
        let mut slot = self.heads[id][role as usize];
        std::iter::from_fn(move || {
            let found = (slot != END).then_some(slot as usize)?;
            slot = self.slots[found].next;
            Some((found, Inst::new(self.slots[found].user as usize)))
        })
    }
}

impl Editor {
    /// Each place that needs `id`. The order is repeatable, and otherwise unspecified.
    #[inline]
    pub fn uses(&self, id: Id) -> impl Iterator<Item = Use<'_>> + Clone {
        self.places(id, Role::Use)
    }

    /// Each place at which an entry point's interface or debug information lists `id`.
    pub fn mentions(&self, id: Id) -> impl Iterator<Item = Use<'_>> + Clone {
        self.places(id, Role::Mention)
    }

    #[inline]
    fn places(&self, id: Id, role: Role) -> impl Iterator<Item = Use<'_>> + Clone {
        self.uses.list(id, role).map(|(slot, user)| {
            let user = self.inst(user);
            Use { user, operand: slot.checked_sub(user.data.operand_range().start) }
        })
    }

    /// The instructions that need `id`, once for each time they name it.
    #[inline]
    pub fn users(&self, id: Id) -> impl Iterator<Item = InstRef<'_>> + Clone {
        self.uses.list(id, Role::Use).map(|(_, user)| self.inst(user))
    }

    /// Whether any instruction needs `id`.
    #[inline]
    pub fn is_used(&self, id: Id) -> bool {
        self.uses.list(id, Role::Use).next().is_some()
    }

    /// The instruction that holds the only use of `id`.
    #[inline]
    pub fn only_user(&self, id: Id) -> Option<InstRef<'_>> {
        let mut users = self.users(id);
        users.next().filter(|_| users.next().is_none())
    }

    /// Makes every use and mention of `old` one of `new`. Names and decorations stay with `old`.
    pub fn replace_uses(&mut self, old: Id, new: Id) {
        if old == new {
            return;
        }
        for role in [Role::Use, Role::Mention] {
            // Each change takes its word off the list, so the head is always the next to change.
            while let Some((slot, user)) = { self.uses.list(old, role).next() } {
                self.set_id_word(user, slot, new);
            }
        }
    }

    /// Makes those uses of `old` that `filter` accepts uses of `new`.
    pub fn replace_uses_if(&mut self, old: Id, new: Id, mut filter: impl FnMut(Use<'_>) -> bool) {
        let slots = self.uses.list(old, Role::Use).zip(self.uses(old));
        let chosen: smallvec::SmallVec<[_; 8]> =
            slots.filter(|&(_, place)| filter(place)).map(|(slot, _)| slot).collect();
        chosen.into_iter().for_each(|(slot, user)| self.set_id_word(user, slot, new));
    }

    /// Puts `new` in the place of the value that `inst` computes, and removes `inst`.
    pub fn replace(&mut self, inst: Inst, new: Id) {
        self.replace_uses(self.inst(inst).id(), new);
        self.remove(inst);
    }

    pub(super) fn set_id_word(&mut self, inst: Inst, slot: usize, new: Id) {
        let old = Id(self.module.words[slot]);
        if old == new {
            return;
        }
        let user = self.inst(inst);
        let op = user.op();
        let word = slot - user.data.start() as usize;
        let role = if Roles::are_all_uses(op) { Role::Use } else { Roles::of(user).at(word) };
        self.uses.remove(old, slot as u32);
        self.uses.add(new, role, slot as u32, inst);
        self.module.words[slot] = new.0;
        if self.module.kinds[slot] == OperandKind::IdResultType {
            self.module.insts[inst.index()].ty = new;
        }
        let is_label = match op {
            Op::Branch | Op::SelectionMerge | Op::LoopMerge => true,
            // Word 1 is the condition or the selector.
            Op::BranchConditional | Op::Switch => word > 1,
            _ => false,
        };
        self.record_change(inst, is_label);
        self.offer_for_interning(inst);
    }
}
