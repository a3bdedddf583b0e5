//! Forwards what was stored or loaded to later loads, and drops stores that change nothing or that nothing sees.
//!
//! Each access gets a time. In structured order, all that can run between an access and one that it dominates is
//! visited between them, except for loops, whose headers count as writing everything.

use spirv_kit_grammar::OpClass;

use super::{Parts, Simplifier};
use crate::analysis::memory::{self, Region, Regions};
use crate::analysis::{decorations, traits, validity};
use crate::prelude::*;

/// A load looks past at most this many stores to other parts of its region.
const STORE_SEARCH_LIMIT: usize = 16;

/// What a pointer was last seen to hold.
#[derive(Clone, Copy)]
struct Known {
    value: Id,
    node: Node,
    time: u32,
    /// The store that put it there.
    store: Option<Inst>,
}

/// The accesses to one region so far.
#[derive(Default)]
struct History {
    /// The time and the pointer of each store.
    stores: Vec<(u32, Id)>,
    last_read: u32,
}

/// What the walk knows of memory at the instruction that it has come to.
#[derive(Default)]
pub(super) struct Memory {
    pub(super) regions: Regions,
    known: Map<Id, Known>,
    histories: Map<Region, History>,
    now: u32,
    /// The last time that anything may have been written, and may have been read.
    all_written: u32,
    all_read: u32,
    /// The last time that something was written, and was read.
    some_written: u32,
    some_read: u32,
}

impl Memory {
    fn tick(&mut self) -> u32 {
        self.now += 1;
        self.now
    }

    /// Notes something that may read and write any memory.
    pub(super) fn forget_all(&mut self) {
        let now = self.tick();
        self.all_written = now;
        self.some_written = now;
        self.all_read = now;
        self.some_read = now;
    }

    /// Whether nothing after the time `since` may have written where `pointer` leads.
    fn is_unchanged(&self, editor: &Editor, pointer: Id, region: Region, since: u32) -> bool {
        if region == Region::Unknown {
            return self.some_written <= since;
        }
        let stores = self.histories.get(&region).into_iter().flat_map(|history| history.stores.iter().rev());
        let mut later = stores.take_while(|&&(time, _)| time > since).enumerate();
        self.all_written <= since
            && later
                .all(|(count, &(_, other))| count < STORE_SEARCH_LIMIT && memory::are_disjoint(editor, pointer, other))
    }

    /// Whether nothing after the time `since` may have read the region.
    fn is_unread(&self, region: Region, since: u32) -> bool {
        let last_read = if region == Region::Unknown {
            Some(self.some_read)
        } else {
            self.histories.get(&region).map(|history| history.last_read)
        };
        last_read.unwrap_or(0).max(self.all_read) < since
    }

    fn note_read(&mut self, region: Region) -> u32 {
        self.some_read = self.tick();
        match region {
            Region::Unknown | Region::Volatile => self.all_read = self.now,
            _ => self.histories.entry(region).or_default().last_read = self.now,
        }
        self.now
    }

    fn note_write(&mut self, region: Region, pointer: Id) -> u32 {
        self.some_written = self.tick();
        match region {
            Region::Own(_) | Region::Shared => {
                self.histories.entry(region).or_default().stores.push((self.now, pointer))
            }
            _ => self.all_written = self.now,
        }
        self.now
    }

    /// A number that changes whenever an image or a buffer may have.
    fn shared_version(&self) -> u32 {
        let last_store = self.histories.get(&Region::Shared).and_then(|history| history.stores.last());
        last_store.map_or(0, |&(time, _)| time).max(self.all_written) + 1
    }
}

impl Simplifier<'_> {
    /// Notes an instruction that is not pure, and gives an earlier value that is the same as its result.
    pub(super) fn access(&mut self, handle: Inst) -> Option<Id> {
        let inst = self.editor.inst(handle);
        let op = inst.op();
        let effects = inst.effects();
        match op {
            // Without numbering, all that is left to do is to drop a store of an undefined value.
            _ if !self.parts.contains(Parts::NUMBERING) && !self.stores_undefined(inst) => {}
            Op::Load if memory::is_plain_access(inst) => return self.load(handle),
            Op::Store if memory::is_plain_access(inst) => self.store(handle),
            Op::Branch | Op::BranchConditional | Op::Switch | Op::SelectionMerge | Op::LoopMerge => {}
            // Nothing runs after these.
            _ if op.is_terminator() || inst.is_debug_info() => {}
            _ if op.class() == OpClass::Derivative => {
                // Any instruction with unknown effects may demote, which changes who takes part.
                let may_demote = self.editor.features().has_capability(Capability::DemoteToHelperInvocation);
                return self.number_at(handle, if may_demote { self.memory.all_written } else { 0 });
            }
            Op::ImageWrite if !inst.fields::<view::ImageWrite>().image_operands.is_present() => {
                self.memory.note_write(Region::Shared, Id::NONE);
            }
            _ if traits::has_side_effects(self.editor, inst) || op == Op::Load => self.memory.forget_all(),
            // What a sampler reads stays as it is, but a storage image can be written by other invocations.
            _ if op.class() == OpClass::Image && !matches!(op, Op::ImageRead | Op::ImageSparseRead) => {
                self.memory.note_read(Region::Shared);
                return self.number_at(handle, self.memory.shared_version());
            }
            _ if effects.reads() => _ = self.memory.note_read(Region::Unknown),
            _ => {}
        }
        None
    }

    fn stores_undefined(&self, inst: InstRef<'_>) -> bool {
        inst.view::<view::Store>().is_some_and(|store| self.editor.op_of(store.object) == Op::Undef)
    }

    /// What `pointer` certainly holds here.
    fn held(&self, pointer: Id, region: Region) -> Option<Known> {
        let known = *self
            .memory
            .known
            .get(&pointer)
            .filter(|_| self.parts.contains(Parts::FORWARDING) && region != Region::Volatile)?;
        let is_current = self.flow.dominates(known.node, self.node)
            && self.memory.is_unchanged(self.editor, pointer, region, known.time);
        Some(known).filter(|_| is_current)
    }

    fn load(&mut self, handle: Inst) -> Option<Id> {
        let load = self.editor.inst(handle);
        let id = load.id();
        let pointer = load.fields::<view::Load>().pointer;
        let region = self.memory.regions.of(self.editor, pointer);
        if region == Region::Constant {
            return self.number_at(handle, 0);
        }
        let fits = |known: &Known| {
            self.editor.type_of(known.value) == load.ty()
                // A sampled image can be used only in its own block.
                && (known.node == self.node || self.editor.op_of(known.value) != Op::SampledImage)
                && !validity::must_be_stored_at_once(self.editor, known.value)
                // An earlier load may be less precise than this one.
                && (known.store.is_some() || decorations::can_stand_for(self.editor, known.value, id))
        };
        if let Some(known) = self.held(pointer, region).filter(fits) {
            return Some(known.value);
        }
        let time = self.memory.note_read(region);
        self.memory.known.insert(pointer, Known { value: id, node: self.node, time, store: None });
        None
    }

    fn store(&mut self, handle: Inst) {
        let view::Store { pointer, object: value, .. } = self.editor.inst(handle).fields();
        let region = self.memory.regions.of(self.editor, pointer);
        let held = self.held(pointer, region);
        let is_undefined =
            self.parts.contains(Parts::ALGEBRA) && self.editor.op_of(value) == Op::Undef && region != Region::Volatile;
        if is_undefined || held.is_some_and(|known| known.value == value) {
            self.editor.remove(handle);
            return;
        }
        // An earlier store in this block is dead if nothing has read it since.
        let same_size = |known: &Known| self.editor.type_of(known.value) == self.editor.type_of(value);
        let overwritten = held.filter(|known| known.node == self.node && self.memory.is_unread(region, known.time));
        if let Some(earlier) = overwritten.filter(same_size).and_then(|known| known.store) {
            self.editor.remove(earlier);
        }
        let time = self.memory.note_write(region, pointer);
        self.memory.known.insert(pointer, Known { value, node: self.node, time, store: Some(handle) });
    }
}
