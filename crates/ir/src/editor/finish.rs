//! Writes an edited module out as a packed one, restoring what only a finished module needs.

use std::ops::Range;

use hashbrown::HashSet;
use spirv_kit_grammar::{Op, OpenClDebugOp};

use super::Editor;
use super::locations::can_locate;
use crate::{
    Block, ControlFlow, EditError, Entity, EntityMap, Function, Header, Id, Inst, InstRef, Module, Section,
    UnknownInsts, view,
};

impl Editor {
    /// The module with all changes.
    ///
    /// # Errors
    /// If a change left something that no binary can hold. Whether the module is valid is not checked.
    pub fn finish(self) -> Result<Module, EditError> {
        self.snapshot()
    }

    /// The module as [`finish`](Self::finish) would give it now.
    ///
    /// # Errors
    /// As for [`finish`](Self::finish).
    pub fn snapshot(&self) -> Result<Module, EditError> {
        if let Some(error) = &self.error {
            return Err(error.clone());
        }
        let orphans = self.orphans();
        let has_debug_info = self.features().imports().any(|(_, set)| can_locate(set));
        let mut writer = Writer {
            is_verbatim: orphans.is_empty() && !self.has_locations && !has_debug_info,
            orphans,
            editor: self,
            body: Vec::with_capacity(self.words.len().min(self.original_count * 8)),
            run: 0..0,
            bound: self.header.bound,
            location: [None; 3],
            written: EntityMap::with_len(if self.globals_changed { self.insts.len() } else { 0 }),
            debug_none: None,
        };
        writer.module()?;
        writer.flush();
        Ok(Module::from_body(Header { bound: writer.bound, ..self.header }, writer.body, UnknownInsts::Keep)?)
    }

    /// The instructions without meaning that refer to something that is gone, with their names and decorations.
    /// Global debug information is not among them, since it can say that its subject is gone.
    fn orphans(&self) -> HashSet<Inst> {
        let may_go = |inst: &InstRef<'_>| match inst.ext_inst() {
            Some(_) if inst.is_debug_info() => inst.block().is_some(),
            found => found.is_some_and(|(set, _)| set.is_non_semantic()),
        };
        let has_lost = |inst: &InstRef<'_>| inst.id_operands().any(|(_, id)| self.def(id).is_none());
        let sets = self.features().imports().filter(|&(_, set)| set.is_non_semantic() || can_locate(set));
        let mut pending = Vec::from_iter(sets.flat_map(|(id, _)| self.users(id)).filter(may_go).filter(has_lost));
        let mut orphans = HashSet::new();
        while let Some(orphan) = pending.pop() {
            if orphans.insert(orphan.handle()) {
                orphans.extend(self.annotations(orphan.id()).map(Inst::from));
                let places = self.uses(orphan.id()).chain(self.mentions(orphan.id()));
                pending.extend(places.map(|place| place.user).filter(may_go));
            }
        }
        orphans
    }
}

/// An entry point's opcode, model and function, or a debug instruction's opcode, type and result.
const ESSENTIAL_WORDS: usize = 3;

struct Writer<'e> {
    editor: &'e Editor,
    body: Vec<u32>,
    /// The editor's words that come next. Most instructions lie as they did, so they are copied many at a time.
    run: Range<usize>,
    bound: u32,
    orphans: HashSet<Inst>,
    /// Whether all instructions but entry points are written just as they are.
    is_verbatim: bool,
    /// The parts of the location in effect.
    location: [Option<InstRef<'e>>; 3],
    /// Global declarations and location templates that have been written.
    written: EntityMap<Inst, bool>,
    /// The `DebugInfoNone` added for debug information whose subject is gone, after the set that it belongs to.
    debug_none: Option<(Id, Id)>,
}

impl<'e> Writer<'e> {
    fn module(&mut self) -> Result<(), EditError> {
        let editor = self.editor;
        let mut next = editor.insts().next();
        while let Some(inst) = next {
            next = inst.next();
            if inst.section() == Some(Section::Globals) && editor.globals_changed {
                self.global(inst)?;
            } else if let Some(function) = inst.function().filter(|_| inst.op() == Op::Function) {
                self.function(function)?;
                next = editor.function_insts(function).next_back().and_then(InstRef::next);
            } else {
                self.inst(inst)?;
            }
        }
        Ok(())
    }

    /// Writes a declaration after those that it needs.
    fn global(&mut self, root: InstRef<'e>) -> Result<(), EditError> {
        if std::mem::replace(&mut self.written[root.handle()], true) {
            return Ok(());
        }
        let is_ready = |id| self.editor.defs[id].is_none_or(|def| self.written[def]);
        if root.referenced_ids().all(is_ready) {
            return self.inst(root);
        }
        // A depth-first walk with a stack of its own, since a chain of types can be as long as the module.
        let mut path = smallvec::SmallVec::<[_; 4]>::new();
        path.push((root, root.referenced_ids()));
        while let Some((user, ids)) = path.last_mut() {
            let user = *user;
            match ids.filter_map(|id| self.editor.def(id)).find(|&needed| self.must_precede(needed, user)) {
                Some(needed) => {
                    self.written[needed.handle()] = true;
                    path.push((needed, needed.referenced_ids()));
                }
                None => {
                    path.pop();
                    self.inst(user)?;
                }
            }
        }
        Ok(())
    }

    /// Whether `needed` has yet to be written, before `user`.
    fn must_precede(&self, needed: InstRef<'_>, user: InstRef<'_>) -> bool {
        if self.written[needed.handle()] || needed.section() != Some(Section::Globals) {
            return false;
        }
        let is_announced = || self.editor.users(needed.id()).any(|other| other.op() == Op::TypeForwardPointer);
        match user.op() {
            Op::TypeForwardPointer => false,
            op if op.is_type() && needed.op() == Op::TypePointer => !is_announced(),
            // Debug information can refer forwards, and its author knew where.
            _ => {
                user.ext_inst().and(needed.ext_inst()).is_none()
                    || needed.handle().index() >= self.editor.original_count
            }
        }
    }

    fn function(&mut self, function: Function) -> Result<(), EditError> {
        let editor = self.editor;
        let state = &editor.functions[function];
        // A block has to come after its dominators (SPIR-V 2.16.1). With two blocks no other order is possible.
        if state.reshaped && editor.blocks(function).nth(2).is_some() {
            let flow = state.control_flow.clone().unwrap_or_else(|| ControlFlow::new(editor, function).into());
            if !follows_dominators(editor, function, &flow) {
                return self.function_in_order(function, flow.blocks());
            }
        }
        editor.function_insts(function).try_for_each(|inst| self.inst(inst))
    }

    fn function_in_order(&mut self, function: Function, blocks: &[Block]) -> Result<(), EditError> {
        let editor = self.editor;
        let head = editor.function_insts(function).take_while(|inst| inst.op() != Op::Label);
        let with_label = |&block: &Block| editor.def(editor.label(block)).into_iter().chain(editor.block_insts(block));
        let end = editor.function_insts(function).next_back();
        head.chain(blocks.iter().flat_map(with_label)).chain(end).try_for_each(|inst| self.inst(inst))
    }

    #[inline(always)]
    fn inst(&mut self, inst: InstRef<'e>) -> Result<(), EditError> {
        let words = inst.data.range();
        if inst.op() == Op::EntryPoint || !self.is_verbatim || words.len() > usize::from(u16::MAX) {
            return self.unusual_inst(inst);
        }
        if words.start != self.run.end {
            self.flush();
            self.run.start = words.start;
        }
        self.run.end = words.end;
        Ok(())
    }

    fn flush(&mut self) {
        self.body.extend_from_slice(&self.editor.words[std::mem::take(&mut self.run)]);
    }

    fn unusual_inst(&mut self, inst: InstRef<'e>) -> Result<(), EditError> {
        self.flush();
        if self.orphans.contains(&inst.handle()) {
            return Ok(());
        }
        let describes_removed = inst.is_debug_info() && inst.id_operands().any(|(_, id)| self.is_gone(id));
        // Debug information says `DebugInfoNone` for what is gone. An interface just leaves it out.
        let replacement = if describes_removed { Some(self.debug_none(inst)?) } else { None };
        if self.editor.has_locations {
            self.locate(inst)?;
        }
        let start = self.body.len();
        if describes_removed || inst.op() == Op::EntryPoint {
            for (at, (&word, kind)) in inst.words().iter().zip(inst.word_kinds()).enumerate() {
                let is_lost = at >= ESSENTIAL_WORDS && kind.is_id() && self.is_gone(Id(word));
                self.body.extend(if is_lost { replacement.map(|id| id.0) } else { Some(word) });
            }
        } else {
            self.body.extend_from_slice(inst.words());
        }
        let words = self.body.len() - start;
        let count = u16::try_from(words).map_err(|_| EditError::TooLong { op: inst.op(), words })?;
        self.body[start] = u32::from(count) << 16 | u32::from(inst.op().0);
        Ok(())
    }

    fn is_gone(&self, id: Id) -> bool {
        self.editor.defs[id].is_none_or(|def| self.orphans.contains(&def))
    }

    fn fresh_id(&mut self) -> Result<Id, EditError> {
        let id = Id(self.bound);
        self.bound = self.bound.checked_add(1).ok_or(EditError::OutOfIds)?;
        Ok(id)
    }

    /// A `DebugInfoNone` of the same set as `user`, written before it.
    fn debug_none(&mut self, user: InstRef<'_>) -> Result<Id, EditError> {
        let set = user.fields::<view::AnyExtInst>().set;
        if let Some((_, id)) = self.debug_none.filter(|&(known, _)| known == set) {
            return Ok(id);
        }
        let id = self.fresh_id()?;
        // All debug sets give it the same number.
        self.body.extend([
            5 << 16 | u32::from(Op::ExtInst.0),
            user.ty().0,
            id.0,
            set.0,
            OpenClDebugOp::DebugInfoNone.0,
        ]);
        self.debug_none = Some((set, id));
        Ok(id)
    }

    /// Writes the parts of an instruction's location that differ from those in effect, where the layout allows them.
    fn locate(&mut self, inst: InstRef<'e>) -> Result<(), EditError> {
        let editor = self.editor;
        let op = inst.op();
        let follows_merge =
            inst.previous().is_some_and(|before| matches!(before.op(), Op::SelectionMerge | Op::LoopMerge));
        let opens_block = matches!(op, Op::Label | Op::Phi | Op::Variable | Op::UntypedVariableKHR);
        for (index, part) in editor.location(inst.handle()).parts().into_iter().enumerate() {
            let Some(part) = part.map(|part| editor.inst(part)) else { continue };
            let extended = part.view::<view::AnyExtInst>();
            let is_extended = extended.is_some();
            // Nothing may part a merge instruction from its branch. An extended instruction also has to stand in a
            // block, after its phis and variables.
            let is_allowed_here =
                !follows_merge && op != Op::FunctionEnd && !(is_extended && (opens_block || inst.block().is_none()));
            // `DebugNoLine` and `DebugNoScope` are those without arguments.
            let ends_a_span = part.op() == Op::NoLine || extended.is_some_and(|part| part.arguments.is_empty());
            let is_change = self.location[index].map_or(!ends_a_span, |current| current.operands() != part.operands());
            if is_allowed_here && is_change && part.referenced_ids().all(|id| !self.is_gone(id)) {
                self.location[index] = Some(part);
                let start = self.body.len();
                self.body.extend_from_slice(part.words());
                if is_extended && std::mem::replace(&mut self.written[part.handle()], true) {
                    // A second copy needs a result of its own, which follows the opcode and the type.
                    self.body[start + 2] = self.fresh_id()?.0;
                }
            }
        }
        if op.is_terminator() || op == Op::FunctionEnd {
            self.location = [None; 3];
        }
        Ok(())
    }
}

/// Whether each block is written after its immediate dominator.
fn follows_dominators(module: &Module, function: Function, flow: &ControlFlow) -> bool {
    let mut seen = vec![false; flow.blocks().len()];
    module.blocks(function).filter_map(|block| flow.node(block)).all(|node| {
        seen[node.index()] = true;
        flow.dominators().parent(node).is_none_or(|parent| seen[parent.index()])
    })
}
