//! Changes to a module.
//!
//! Invariant: after every call the use lists, definitions, interners and [`Features`](crate::Features) are right.
//! What only the finished module needs is restored by [`Editor::finish`], so that no caller has to think of it.

mod annotations;
mod blocks;
mod finish;
mod groups;
mod intern;
mod locations;
mod order;
mod pins;
mod rust_values;
mod uses;

use std::ops::{Deref, Range};
use std::sync::Arc;

use hashbrown::{HashSet, HashTable};
use spirv_kit_grammar::{Op, OperandKind};

pub use self::locations::Location;
pub use self::order::At;
pub use self::rust_values::{RustScalar, RustValue};
pub use self::uses::Use;
use self::uses::UseLists;
use crate::inst_data::{InstData, Parent};
use crate::{
    ControlFlow, EditError, Entity, EntityMap, Features, Function, Id, Inst, Module, Operands, Section, decode,
};

#[derive(Clone, Debug, Default)]
struct FunctionState {
    /// The editor's revision at the last change to this function.
    revision: u64,
    /// Whether its branches or blocks have ever changed.
    reshaped: bool,
    control_flow: Option<Arc<ControlFlow>>,
}

impl FunctionState {
    #[inline(never)]
    fn reshape(&mut self) {
        self.reshaped = true;
        self.control_flow = None;
    }
}

/// A module being changed. It dereferences to the [`Module`] for reading.
///
/// While it is open:
/// - Line and scope instructions are out of the instruction stream. Each instruction has a [`Location`] instead.
/// - Decoration groups are replaced by the decorations that they stand for.
/// - Names, decorations, debug information and entry-point interfaces do not count as uses, and go when their
///   target goes. An interface or a debug instruction can name a removed id until the module is finished.
/// - A non-semantic instruction that refers to a removed id is left out of the finished module.
/// - Global declarations and blocks can stand in any order; finishing sorts those that need it.
/// - What an unknown instruction may refer to is [pinned](Self::is_pinned).
#[derive(Clone, Debug)]
#[must_use = "changes are lost unless the editor is finished"]
pub struct Editor {
    module: Module,
    uses: UseLists,
    /// Built when it is first needed.
    interned: Option<HashTable<Inst>>,
    locations: EntityMap<Inst, Location>,
    has_locations: bool,
    functions: EntityMap<Function, FunctionState>,
    revision: u64,
    /// Instructions from this index on were added by this editor.
    original_count: usize,
    globals_changed: bool,
    pinned: HashSet<Id>,
    error: Option<EditError>,
}

impl Deref for Editor {
    type Target = Module;

    #[inline]
    fn deref(&self) -> &Module {
        &self.module
    }
}

impl Editor {
    /// Opens a module for changes.
    pub fn new(mut module: Module) -> Self {
        order::add_links(&mut module);
        pins::mark_possible_uses(&mut module);
        let mut greatest_id = Id::NONE;
        let mut has_lines = false;
        let mut has_groups = false;
        for inst in &module.insts {
            greatest_id = greatest_id.max(inst.id);
            has_lines |= matches!(inst.op, Op::Line | Op::NoLine);
            has_groups |= groups::is_group_op(inst.op);
        }
        // Fresh ids start at the bound, which an invalid module may understate.
        module.header.bound = module.header.bound.max(greatest_id.0.saturating_add(1));
        let mut editor = Self {
            uses: UseLists::new(&module),
            interned: None,
            locations: EntityMap::default(),
            has_locations: false,
            functions: EntityMap::with_len(module.layout.functions.len()),
            revision: 0,
            original_count: module.insts.len(),
            globals_changed: false,
            pinned: pins::pinned_ids(&module),
            error: None,
            module,
        };
        if has_lines || editor.features().imports().any(|(_, set)| locations::can_locate(set)) {
            editor.lift_locations();
        }
        if has_groups {
            editor.flatten_decoration_groups();
        }
        editor
    }

    /// A number that grows with every change.
    #[inline]
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The [`revision`](Self::revision) of the last change inside a function; zero if there was none.
    #[inline]
    pub fn function_revision(&self, function: Function) -> u64 {
        self.functions[function].revision
    }

    /// A function's control flow, analysed again only after its branches or blocks have changed.
    pub fn control_flow(&mut self, function: Function) -> Arc<ControlFlow> {
        let cached = &mut self.functions[function].control_flow;
        Arc::clone(cached.get_or_insert_with(|| Arc::new(ControlFlow::new(&self.module, function))))
    }

    /// Sets the SPIR-V version that the header states.
    pub fn set_version(&mut self, version: spirv_kit_grammar::Version) {
        self.module.header.version = version.word();
        self.revision += 1;
    }

    /// An id that nothing has used yet.
    #[inline]
    pub fn fresh_id(&mut self) -> Id {
        let id = self.module.header.bound;
        match id.checked_add(1) {
            Some(bound) => self.module.header.bound = bound,
            None => self.fail(EditError::OutOfIds),
        }
        Id(id)
    }

    /// Adds an instruction that has a result, and gives its new id. `ty` is ignored if the opcode has no result type.
    pub fn add_value<M>(&mut self, at: At, op: Op, ty: Id, operands: impl Operands<M>) -> Id {
        let id = self.fresh_id();
        self.add_words(at, op, ty, id, &operands.to_words());
        id
    }

    /// Adds an instruction that has no result.
    pub fn add<M>(&mut self, at: At, op: Op, operands: impl Operands<M>) -> Inst {
        self.add_words(at, op, Id::NONE, Id::NONE, &operands.to_words())
    }

    /// Adds an instruction whose result is `id`, which came from [`fresh_id`](Self::fresh_id) or was removed.
    pub fn define<M>(&mut self, at: At, op: Op, ty: Id, id: Id, operands: impl Operands<M>) -> Inst {
        self.add_words(at, op, ty, id, &operands.to_words())
    }

    pub(crate) fn add_words(&mut self, at: At, op: Op, ty: Id, id: Id, operands: &[u32]) -> Inst {
        let data = self.write_inst(op, ty, id, operands);
        let inst = self.push(data);
        self.inherit_location(inst, at);
        self.link(inst, at);
        self.register(inst);
        inst
    }

    /// Adds a copy of an instruction, with its location. Every id in it, its result too, goes through `map`.
    pub fn add_copy(&mut self, at: At, original: Inst, mut map: impl FnMut(Id) -> Id) -> Inst {
        let mut data = self.module.insts[original.index()];
        let range = data.range();
        let module = &mut self.module;
        data.first_operand = module.words.len() as u32 + u32::from(data.prefix);
        module.words.extend_from_within(range.clone());
        module.kinds.extend_from_within(range);
        for (word, kind) in module.words[data.range()].iter_mut().zip(&module.kinds[data.range()]) {
            if kind.is_id() {
                *word = map(Id(*word)).0;
                match *kind {
                    OperandKind::IdResultType => data.ty = Id(*word),
                    OperandKind::IdResult => data.id = Id(*word),
                    _ => {}
                }
            }
        }
        let inst = self.push(data);
        self.set_location(inst, self.location(original));
        self.link(inst, at);
        self.register(inst);
        inst
    }

    /// Gives an instruction another opcode and operands. Its place, result, type and decorations stay.
    pub fn rewrite<M>(&mut self, inst: Inst, op: Op, operands: impl Operands<M>) {
        self.rewrite_words(inst, op, &operands.to_words());
    }

    fn rewrite_words(&mut self, inst: Inst, op: Op, operands: &[u32]) {
        let old = self.module.insts[inst.index()];
        self.unregister(inst);
        let new = self.write_inst_over(old.range(), op, old.ty, old.id, operands);
        self.module.insts[inst.index()] = InstData { parent: old.parent, section: old.section, ..new };
        self.register(inst);
        if Features::is_declared_by(old.op) {
            self.refresh_features();
        }
    }

    /// Replaces an operand that is an id.
    pub fn set_operand(&mut self, inst: Inst, index: usize, id: Id) {
        if self.inst(inst).operand_kinds().get(index).is_some_and(|kind| kind.is_id()) {
            self.set_id_word(inst, self.module.insts[inst.index()].operand_range().start + index, id);
        }
    }

    /// Replaces an operand word that is a literal or an enumerant.
    pub fn set_literal(&mut self, inst: Inst, index: usize, word: u32) {
        let mut operands = self.inst(inst).operands().to_words();
        if operands.get(index).is_some_and(|&old| old != word) {
            operands[index] = word;
            self.rewrite_words(inst, self.inst(inst).op(), &operands);
        }
    }

    /// Replaces an instruction's result type.
    pub fn set_type(&mut self, inst: Inst, ty: Id) {
        if self.inst(inst).ty() != Id::NONE {
            let after_opcode = self.module.insts[inst.index()].start() as usize + 1;
            self.set_id_word(inst, after_opcode, ty);
        }
    }

    /// Sends every id among an instruction's operands through `map`.
    pub fn map_operands(&mut self, inst: Inst, mut map: impl FnMut(Id) -> Id) {
        for slot in self.module.insts[inst.index()].operand_range() {
            if self.module.kinds[slot].is_id() {
                self.set_id_word(inst, slot, map(Id(self.module.words[slot])));
            }
        }
    }

    /// Removes an instruction, with the names and decorations of its result. Its uses are the caller's to remove.
    ///
    /// An `OpLabel` takes its block with it, and an `OpFunction` its function.
    pub fn remove(&mut self, inst: Inst) {
        let removed = self.inst(inst);
        match (removed.op(), removed.block(), removed.function()) {
            _ if removed.is_removed() => {}
            (Op::Label, Some(block), _) => self.remove_block(block),
            (Op::Function, _, Some(function)) => self.remove_function(function),
            _ => self.remove_one(inst),
        }
    }

    /// Removes the definition of `id`, if there is one.
    pub fn remove_def(&mut self, id: Id) {
        if let Some(inst) = self.module.defs[id] {
            self.remove(inst);
        }
    }

    fn remove_one(&mut self, inst: Inst) {
        let InstData { op, id, .. } = self.module.insts[inst.index()];
        self.unregister(inst);
        self.unlink(inst);
        // A handle that a caller still holds then matches no opcode that it looks for.
        self.module.insts[inst.index()].op = Op::Nop;
        if id != Id::NONE {
            self.remove_annotations(id);
        }
        if Features::is_declared_by(op) {
            self.refresh_features();
        }
    }

    /// Moves an instruction that is neither a label nor part of a function's frame.
    pub fn move_to(&mut self, inst: Inst, at: At) {
        if at != At::Before(inst) && at != At::After(inst) {
            self.touch(inst);
            self.unlink(inst);
            self.link(inst, at);
            self.touch(inst);
        }
    }

    /// Appends an instruction's words, and decodes them.
    fn write_inst(&mut self, op: Op, ty: Id, id: Id, operands: &[u32]) -> InstData {
        self.write_inst_over(0..0, op, ty, id, operands)
    }

    /// [`write_inst`](Self::write_inst), but in the `vacant` words if they are enough.
    fn write_inst_over(&mut self, vacant: Range<usize>, op: Op, ty: Id, id: Id, operands: &[u32]) -> InstData {
        let shape = op.shape();
        let ty = if shape.has_type { ty } else { Id::NONE };
        let id = if shape.has_result { id } else { Id::NONE };
        let prefix = 1 + u8::from(shape.has_type) + u8::from(shape.has_result);
        let len = usize::from(prefix) + operands.len();
        // Decoding reads the module while it writes the kinds, so they leave it for now.
        let mut all_kinds = std::mem::take(&mut self.module.kinds);
        let mut start = vacant.start;
        if len > vacant.len() {
            start = self.module.words.len();
            self.module.words.resize(start + len, 0);
            all_kinds.resize(start + len, OperandKind::LiteralInteger);
        }

        let (head, tail) = self.module.words[start..start + len].split_at_mut(prefix.into());
        let opcode_word = (len as u32) << 16 | u32::from(op.0);
        let longest_head = [opcode_word, if shape.has_type { ty.0 } else { id.0 }, id.0];
        head.iter_mut().zip(longest_head).for_each(|(word, part)| *word = part);
        tail.copy_from_slice(operands);

        let kinds = &mut all_kinds[start..start + len];
        if shape.fits(len) {
            kinds.iter_mut().enumerate().for_each(|(at, kind)| *kind = *shape.kinds.get(at).unwrap_or(&shape.rest));
        } else {
            kinds.fill(OperandKind::LiteralInteger);
            if let Err(undecoded) = decode::classify(&self.module, op, &self.module.words[start..start + len], kinds) {
                self.fail(EditError::Malformed { op, problem: undecoded.problem });
            }
        }
        self.module.kinds = all_kinds;
        InstData {
            first_operand: start as u32 + u32::from(prefix),
            operand_count: operands.len() as u32,
            ty,
            id,
            parent: Parent::NONE,
            op,
            prefix,
            section: None,
        }
    }

    /// Gives stored words a handle, outside the module's order.
    fn push(&mut self, data: InstData) -> Inst {
        self.module.insts.push(data);
        self.links().push(Default::default());
        Inst::new(self.module.insts.len() - 1)
    }

    /// Enters an instruction into every table that follows from its words.
    fn register(&mut self, inst: Inst) {
        let data = self.module.insts[inst.index()];
        if data.id != Id::NONE {
            self.module.defs[data.id] = Some(inst);
            self.module.header.bound = self.module.header.bound.max(data.id.0.saturating_add(1));
        }
        if Features::is_declared_by(data.op) {
            self.module.features.declare(data.op, data.id, &self.module.words[data.operand_range()]);
        }
        self.uses.add_inst(&self.module, inst);
        self.touch(inst);
        self.offer_for_interning(inst);
    }

    fn unregister(&mut self, inst: Inst) {
        self.touch(inst);
        self.uses.remove_inst(&self.module, inst);
        let id = self.inst(inst).id();
        if self.module.defs[id] == Some(inst) {
            self.module.defs[id] = None;
        }
    }

    /// Starts over, since a capability that is gone may have implied others.
    fn refresh_features(&mut self) {
        let mut features = Features::default();
        let preamble = self.insts().take_while(|inst| inst.section() <= Some(Section::Imports));
        preamble.for_each(|inst| features.declare(inst.op(), inst.id(), inst.operands()));
        self.module.features = features;
        self.module.assume_implied_capabilities();
    }

    /// Records a change to an instruction.
    #[inline]
    fn touch(&mut self, inst: Inst) {
        let op = self.inst(inst).op();
        let reshapes = op.is_terminator() || matches!(op, Op::Label | Op::SelectionMerge | Op::LoopMerge);
        self.record_change(inst, reshapes);
    }

    #[inline(always)]
    fn record_change(&mut self, inst: Inst, reshapes: bool) {
        self.revision += 1;
        let changed = self.module.inst(inst);
        let Some(function) = changed.function() else {
            self.globals_changed |= changed.section() == Some(Section::Globals);
            return;
        };
        let state = &mut self.functions[function];
        state.revision = self.revision;
        if reshapes {
            state.reshape();
        }
    }

    /// Keeps the first failure for [`finish`](Self::finish) to report.
    #[cold]
    fn fail(&mut self, error: EditError) {
        self.error.get_or_insert(error);
    }

    pub(crate) fn first_error(&self) -> Option<&EditError> {
        self.error.as_ref()
    }
}
