//! Optimizing around instructions that are newer than the grammar.
//!
//! An unknown instruction may do anything, and any of its words may be an id. The editor pins those ids, and the common
//! engines leave pinned ids alone. Safety does not rest on that: every change to such a module is compared with what
//! has to stay. An optimization that fails the comparison is undone, and any other pass reports an error.

use std::sync::Arc;

use spirv_kit_grammar::RELEASE;

use crate::ErrorKind;
use crate::prelude::*;

/// Attempts on parts of a module may copy this many instructions, and this many more for each that it has.
const FREE_COPIES: usize = 1 << 21;
const COPIES_PER_INST: usize = 32;

/// What a pass does with a module that has unknown instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WithUnknown {
    /// It is an optimization, and does as much as is safe.
    DoesWhatItCan,
    /// It needs nothing of those instructions, and fails only if it would disturb one.
    Runs,
    /// It would have to understand them.
    Refuses,
}

/// What has to stay as it is in a module with unknown instructions.
#[derive(Clone)]
pub(crate) struct Guard {
    original: Arc<Module>,
    /// The pinned ids, and the declarations from which those are made.
    kept: Arc<[Id]>,
    /// Functions whose meaning is too uncertain for any optimization.
    frozen: Arc<Set<Function>>,
    /// Each attempt copies the module. This bounds the work when many functions need attempts.
    copies_left: usize,
    /// Whether an attempt is running, so that one which starts now is nested.
    is_attempting: bool,
}

impl Guard {
    /// `None` for a module whose instructions are all known.
    pub(crate) fn new(editor: &mut Editor) -> Result<Option<Self>> {
        if editor.unknown_insts().next().is_none() {
            return Ok(None);
        }
        let uncertain = uncertain_ids(editor);
        // A new memory model, stage or execution mode may change the meaning of all code.
        let has_unknown_mode = editor.unknown_insts().any(|inst| {
            inst.section().is_some_and(|section| (Section::MemoryModel..=Section::ExecutionModes).contains(&section))
        });
        let is_frozen = |&function: &Function| has_unknown_mode || is_uncertain(editor, function, &uncertain);
        let frozen: Vec<Function> = editor.functions().filter(is_frozen).collect();
        for &function in &frozen {
            editor.pin(editor.function_def(function).id());
        }
        Ok(Some(Self {
            original: Arc::new(editor.snapshot()?),
            kept: kept_ids(editor).into(),
            frozen: Arc::new(frozen.into_iter().collect()),
            copies_left: FREE_COPIES + COPIES_PER_INST * editor.inst_count(),
            is_attempting: false,
        }))
    }

    /// Compares the edited module with what has to stay.
    pub(crate) fn check(&self, editor: &Editor) -> Result {
        let refuse = |change: String| {
            let reason = format!("this cannot be done safely, since it would change {change}");
            Err(Error::new(ErrorKind::Unsupported, reason))
        };
        let newer = format_args!("an instruction that is not in the grammar of SPIRV-Headers {RELEASE}");
        let edited = editor.snapshot()?;
        if unknown_words(&edited) != unknown_words(&self.original) {
            return refuse(newer.to_string());
        }
        let is_disturbed = |&&id: &&Id| {
            self.original.def(id).is_some_and(|before| edited.def(id).is_none_or(|after| !is_same(before, after)))
        };
        match self.kept.iter().find(is_disturbed) {
            Some(id) => refuse(format!("{id}, which may be needed by {newer}")),
            None => Ok(()),
        }
    }
}

/// The words of each unknown instruction, in an order that does not depend on that of the blocks.
fn unknown_words(module: &Module) -> Vec<&[u32]> {
    let mut words: Vec<&[u32]> = module.unknown_insts().map(InstRef::words).collect();
    words.sort_unstable();
    words
}

/// Whether a pinned id is still defined as it was.
fn is_same(before: InstRef<'_>, after: InstRef<'_>) -> bool {
    if before.op().is_spec_constant() {
        // The user may give it a value.
        after.op().is_constant() && before.ty() == after.ty()
    } else if before.block().is_some() {
        // An operand may have given way to an equal value.
        before.op() == after.op() && before.ty() == after.ty()
    } else if before.op() == Op::Function {
        let signature = |def: InstRef<'_>| def.view::<view::Function>().map(|function| function.function_type);
        signature(before) == signature(after)
    } else {
        before.words() == after.words()
    }
}

fn kept_ids(editor: &Editor) -> Vec<Id> {
    let mut is_kept = editor.id_map::<bool>();
    let mut kept = Vec::new();
    // Backwards, since a declaration comes after its parts.
    for inst in editor.insts().rev().filter(|inst| inst.id() != Id::NONE) {
        if is_kept[inst.id()] || editor.is_pinned(inst.id()) {
            kept.push(inst.id());
            if inst.section() == Some(Section::Globals) && !inst.op().is_spec_constant() && !inst.is_debug_info() {
                for part in inst.referenced_ids() {
                    is_kept[part] = true;
                }
            }
        }
    }
    kept
}

/// The ids that an unknown instruction outside functions declares or may decorate, and the declarations made of those.
/// A new decoration or type may mean anything, such as that two loads give different values.
fn uncertain_ids(editor: &Editor) -> Set<Id> {
    let mut uncertain = Set::default();
    for inst in editor.unknown_insts().filter(|inst| inst.function().is_none() && inst.op() != Op::ExtInstImport) {
        // An instruction without a result is most likely a decoration, whose first operand is its target.
        let first_word = inst.words().get(1).copied().map(Id);
        let is_target = |id: Id| Some(id) == first_word && inst.id() == Id::NONE;
        let is_plain_operand = |id: Id| editor.ty(id) != Type::None || editor.op_of(id).is_constant();
        let ids = inst.referenced_ids().chain(inst.possible_ids());
        uncertain.extend(ids.filter(|&id| is_target(id) || !is_plain_operand(id)));
        uncertain.extend(inst.id().present());
    }
    for inst in editor.section(Section::Globals) {
        if inst.referenced_ids().any(|part| uncertain.contains(&part)) {
            uncertain.extend(inst.id().present());
        }
    }
    uncertain
}

/// Whether a function has an instruction that the engines would take for more than they know of it.
fn is_uncertain(editor: &Editor, function: Function, uncertain: &Set<Id>) -> bool {
    editor.function_insts(function).any(|inst| {
        let touches_uncertain = inst.referenced_ids().chain([inst.id()]).any(|id| uncertain.contains(&id));
        touches_uncertain || inst.is_unknown() && !is_plain_step(editor, inst)
    })
}

/// Whether an unknown instruction is a step within a block, like a call of a function that we cannot see.
fn is_plain_step(editor: &Editor, inst: InstRef<'_>) -> bool {
    let Some(block) = inst.block() else { return false };
    // A known opcode with an unknown enumerant, such as a load with a new flag, would be treated as the opcode alone.
    let has_all_effects = inst.op().info().is_none() || inst.op() == Op::ExtInst;
    let opens_block =
        inst.next().is_some_and(|next| matches!(next.op(), Op::Phi | Op::Variable | Op::UntypedVariableKHR));
    let ends_block = editor.terminator(block).handle() == inst.handle();
    // Like a phi or a merge instruction, it may depend on the shape of the control flow.
    let names_block = inst.possible_ids().filter_map(|id| editor.def(id)).any(|def| {
        let is_entry = def.function().is_some_and(|function| editor.entry_block(function) == def.block());
        def.op() == Op::Label && def.function() == inst.function() && !is_entry
    });
    has_all_effects && !opens_block && !ends_block && !names_block
}

impl Context<'_> {
    /// Runs an optimization, and undoes it if it disturbs an unknown instruction.
    pub(crate) fn attempt(&mut self, optimize: impl FnOnce(&mut Self) -> Result) -> Result {
        let Some(guard) = &mut self.guard else { return optimize(self) };
        let is_nested = std::mem::replace(&mut guard.is_attempting, true);
        // Once the allowance for copies is spent, the remaining parts stay unoptimized.
        if is_nested {
            let Some(left) = guard.copies_left.checked_sub(self.editor.inst_count()) else { return Ok(()) };
            guard.copies_left = left;
        }
        let before = self.editor.clone();
        optimize(self)?;
        if let Some(guard) = &mut self.guard {
            guard.is_attempting = is_nested;
            let has_changed =
                |&function: &Function| self.editor.function_revision(function) != before.function_revision(function);
            let is_unchanged = self.editor.revision() == before.revision();
            let is_safe = is_unchanged || !guard.frozen.iter().any(has_changed) && guard.check(&self.editor).is_ok();
            if !is_safe {
                self.editor = before;
            }
        }
        Ok(())
    }

    /// Runs a change of one function. Within an [attempt](Self::attempt), it is undone alone if it is not safe.
    #[inline]
    pub(crate) fn attempt_in(&mut self, function: Function, change: impl FnOnce(&mut Self) -> Result) -> Result {
        match &self.guard {
            Some(guard) if guard.is_attempting && guard.frozen.contains(&function) => Ok(()),
            // The editor pins every function that holds an unknown instruction.
            Some(guard) if guard.is_attempting && self.is_pinned(self.function_def(function).id()) => {
                self.attempt(change)
            }
            _ => change(self),
        }
    }

    /// [`attempt`](Self::attempt) for an edit that cannot fail.
    pub(crate) fn attempt_edit(&mut self, edit: impl FnOnce(&mut Self)) -> Result {
        self.attempt(|cx| {
            edit(cx);
            Ok(())
        })
    }

    /// [`attempt_in`](Self::attempt_in) for an edit that cannot fail.
    #[inline]
    pub(crate) fn attempt_edit_in(&mut self, function: Function, edit: impl FnOnce(&mut Self)) -> Result {
        self.attempt_in(function, |cx| {
            edit(cx);
            Ok(())
        })
    }

    /// Fails if a pass has disturbed an unknown instruction.
    pub(crate) fn check_unknown_kept(&self) -> Result {
        self.guard.as_ref().map_or(Ok(()), |guard| guard.check(&self.editor))
    }

    /// Fails if the module has an unknown instruction that could matter to a pass which must see everything.
    pub(crate) fn refuse_unknown(&self) -> Result {
        let only_declares = |inst: &InstRef<'_>| matches!(inst.op(), Op::Capability | Op::ExtInstImport | Op::Source);
        match self.unknown_insts().find(|inst| !only_declares(inst)) {
            Some(inst) => {
                let reason = format!(
                    "this cannot be done safely with an instruction that is not in the grammar of SPIRV-Headers {RELEASE}"
                );
                Err(Error::unsupported(inst, reason))
            }
            None => Ok(()),
        }
    }
}
