//! Notices a wrong call of the builder as it is made, and remembers where the caller's code made it.

use std::fmt;
use std::panic::Location;

use spirv_kit_diagnostic::{Diagnose, Diagnostic};
use spirv_kit_grammar::{Op, StorageClass};

use super::sink::fixed_section;
use super::{Builder, type_rules};
use crate::{Block, EditError, Editor, Entity, Id, Inst, InstRef, Module, view};

pub(super) type CallSite = &'static Location<'static>;

/// A call of a [`Builder`] that cannot lead to a valid module.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Misuse {
    /// Where in the caller's Rust code the call stands.
    pub location: &'static Location<'static>,
    /// What is wrong with it.
    pub problem: String,
}

impl fmt::Display for Misuse {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.location, self.problem)
    }
}

impl std::error::Error for Misuse {}

impl From<Misuse> for Diagnostic {
    fn from(misuse: Misuse) -> Self {
        Self::error("builder-misuse", misuse.to_string())
    }
}

impl Diagnose for Misuse {}

impl From<Misuse> for EditError {
    fn from(misuse: Misuse) -> Self {
        Self::Misuse(misuse)
    }
}

/// How closely a new instruction is inspected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scrutiny {
    /// Only whether a binary can hold it.
    Grammar,
    /// Also its place, its operands and their types.
    Full,
}

/// The first misuse, and what cannot be judged before the module is complete.
#[derive(Clone, Debug, Default)]
pub(super) struct Watch {
    pub(super) first: Option<Misuse>,
    /// The instructions that name an id before its definition.
    forward_references: Vec<(Inst, CallSite)>,
    blocks: Vec<(Block, CallSite)>,
}

impl Watch {
    #[track_caller]
    pub(super) fn expect_terminator(&mut self, block: Block) {
        self.blocks.push((block, Location::caller()));
    }

    pub(super) fn report_at(&mut self, location: CallSite, problem: String) {
        // Later problems mostly follow from the first.
        self.first.get_or_insert(Misuse { location, problem });
    }
}

impl Builder {
    #[track_caller]
    pub(super) fn report(&mut self, problem: impl Into<String>) {
        self.watch.report_at(Location::caller(), problem.into());
    }

    /// Makes a change, and inspects each instruction that it adds.
    #[track_caller]
    pub(super) fn watched<T>(&mut self, scrutiny: Scrutiny, change: impl FnOnce(&mut Editor) -> T) -> T {
        if let Some(error) = self.editor.first_error().filter(|_| self.watch.first.is_none()) {
            self.report(format!("an earlier call of the editor went wrong: {error}"));
        }
        let first_new = self.inst_count();
        let result = change(&mut self.editor);
        for index in first_new..self.inst_count() {
            self.inspect(Inst::new(index), scrutiny);
        }
        result
    }

    #[track_caller]
    pub(super) fn inspect(&mut self, handle: Inst, scrutiny: Scrutiny) {
        if self.watch.first.is_some() {
            return;
        }
        if let Some(error) = self.editor.first_error() {
            return self.report(error.to_string());
        }
        let inst = self.editor.inst(handle);
        let call = Location::caller();
        let is_complete = undefined_operand(inst).is_none();
        let verdict = check_encoding(inst).and_then(|()| match scrutiny {
            Scrutiny::Grammar => Ok(()),
            Scrutiny::Full if is_complete || !may_refer_forward(inst) => {
                check_place(inst).and_then(|()| check_operands(inst))
            }
            Scrutiny::Full => {
                self.watch.forward_references.push((handle, call));
                check_place(inst).and_then(|()| type_rules::check_defined_operands(inst))
            }
        });
        if let Err(problem) = verdict {
            self.report(format!("{}: {problem}", inst.op()));
        }
    }

    #[track_caller]
    pub(super) fn expect_undefined(&mut self, id: Id) {
        if id == Id::NONE || self.def(id).is_some() {
            self.report(format!("{id} cannot be defined here; take a new id from `fresh_id`"));
        }
    }

    /// Judges what had to wait for the whole module.
    pub(super) fn inspect_loose_ends(&mut self) {
        for (handle, call) in std::mem::take(&mut self.watch.forward_references) {
            let inst = self.editor.inst(handle);
            let verdict = match inst.op() {
                _ if inst.is_removed() => Ok(()),
                // An interface forgets the variables that were removed, so only the function has to be there.
                Op::EntryPoint => type_rules::check(inst),
                _ => check_operands(inst),
            };
            if let Err(problem) = verdict {
                self.watch.report_at(call, format!("{}: {problem}", inst.op()));
            }
        }
        for (block, call) in std::mem::take(&mut self.watch.blocks) {
            if !self.terminator(block).is_removed() && !self.block_insts(block).any(|inst| inst.op().is_terminator()) {
                let problem = format!("the block {} that begins here never gets a terminator", self.label(block));
                self.watch.report_at(call, problem);
            }
        }
    }
}

fn undefined_operand(inst: InstRef<'_>) -> Option<Id> {
    inst.referenced_ids().find(|&id| inst.module().def(id).is_none())
}

/// Declarations may come in any order, since finishing sorts them. Code looks ahead only in a phi, or to a label or a
/// function (SPIR-V 2.4).
fn may_refer_forward(inst: InstRef<'_>) -> bool {
    let op = inst.op();
    let takes_a_function = || {
        let operands = op.info().map_or(&[][..], |info| info.operands());
        operands.iter().any(|operand| operand.name() == "Invoke" || operand.name().contains("Func"))
    };
    inst.block().is_none()
        || op.is_branch()
        || matches!(op, Op::Phi | Op::SelectionMerge | Op::LoopMerge | Op::CooperativeMatrixLoadTensorNV)
        || takes_a_function()
}

/// The opcode of `inst`, or of the last instruction before it that is more than a line.
pub(super) fn last_code(inst: InstRef<'_>) -> Op {
    let mut backwards = std::iter::successors(Some(inst), |inst| inst.previous()).map(InstRef::op);
    backwards.find(|op| !matches!(*op, Op::Line | Op::NoLine)).unwrap_or(Op::Nop)
}

fn check_encoding(inst: InstRef<'_>) -> Result<(), String> {
    let mut words = inst.words().iter().zip(inst.word_kinds());
    if words.any(|(&word, kind)| kind.is_id() && word == Id::NONE.0) {
        return Err("it is given `Id::NONE` in place of an id".into());
    }
    if inst.words().len() > usize::from(u16::MAX) {
        return Err(format!("it has {} words, and an instruction holds at most 65535", inst.words().len()));
    }
    Ok(())
}

fn check_place(inst: InstRef<'_>) -> Result<(), String> {
    let op = inst.op();
    if inst.block().is_none() {
        let is_declaration = match inst.view::<view::AnyVariable>() {
            Some(variable) => variable.storage_class != StorageClass::Function,
            None => fixed_section(op).is_some() || matches!(op, Op::Undef | Op::Line | Op::NoLine),
        };
        let is_non_semantic = inst.is_debug_info() || inst.ext_inst().is_some_and(|(set, _)| set.is_non_semantic());
        let has_a_place = is_declaration || is_non_semantic;
        return if has_a_place {
            Ok(())
        } else {
            Err("it stands outside a function; call `begin_function` first".into())
        };
    }
    let previous = inst.previous().map_or(Op::Nop, last_code);
    match previous {
        // A line may also stand before the next label or function.
        _ if previous.is_terminator() && matches!(op, Op::Line | Op::NoLine) => Ok(()),
        _ if previous.is_terminator() => Err(format!("the block has ended with {previous}; call `begin_block` first")),
        Op::SelectionMerge | Op::LoopMerge if !op.is_branch() => Err(format!("only a branch can follow {previous}")),
        Op::Label | Op::Phi => Ok(()),
        _ if op == Op::Phi => Err(format!("phis open their block, and this one follows {previous}")),
        _ => Ok(()),
    }
}

fn check_operands(inst: InstRef<'_>) -> Result<(), String> {
    let module: &Module = inst.module();
    if let Some(id) = undefined_operand(inst) {
        return Err(format!("{id} is not defined"));
    }
    let is_foreign = |def: &InstRef<'_>| {
        def.op() != Op::Function && def.function().is_some_and(|owner| Some(owner) != inst.function())
    };
    // Names and decorations stand outside functions, and may name what is inside.
    if inst.block().is_some()
        && let Some(def) = inst.referenced_ids().filter_map(|id| module.def(id)).find(is_foreign)
    {
        return Err(format!("{} belongs to another function", def.id()));
    }
    type_rules::check(inst)
}
