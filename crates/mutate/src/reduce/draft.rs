//! A module on its way down, with what failed tests have shown that it needs.
//!
//! If a test fails without some instructions, it is taken to fail on every later candidate that lacks all those of them
//! that are still there. Every draft comes from one editor, so an instruction keeps its handle throughout.

use spirv_kit_ir::grammar::Op;
use spirv_kit_ir::{Editor, Inst, Module};

use crate::search::Candidate;

/// An editor is made anew when it holds this many more dead instructions than live ones, to keep copies of it cheap.
const GARBAGE_LIMIT: usize = 20_000;

/// An instruction, for as long as it keeps its opcode.
type Part = (Inst, Op);

/// How a draft relates to what is known.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Loss {
    /// What it lacks is gone, so it can be judged by that, and teaches if it fails.
    Plain,
    /// What it lacks has something in its place, so only the test can tell.
    Replaced,
}

#[derive(Clone)]
pub(super) struct Draft {
    pub(super) module: Module,
    pub(super) editor: Editor,
    pub(super) loss: Loss,
    /// Of each list, at least one must stay.
    pub(super) needs: Vec<Vec<Part>>,
}

impl Draft {
    pub(super) fn new(module: Module) -> Self {
        Self { editor: Editor::new(module.clone()), module, loss: Loss::Plain, needs: Vec::new() }
    }

    /// Its length in words, which every step of the search must lower.
    pub(super) fn size(&self) -> usize {
        self.module.body().len()
    }

    fn has(&self, &(inst, op): &Part) -> bool {
        !self.editor.inst(inst).is_removed() && self.editor.inst(inst).op() == op
    }
}

impl Candidate for Draft {
    fn module(&self) -> &Module {
        &self.module
    }

    fn is_hopeless(&self, best: &Self) -> bool {
        self.loss == Loss::Plain && best.needs.iter().any(|need| !need.iter().any(|part| self.has(part)))
    }

    fn learn(&mut self, failed: &Self) {
        let parts = self.editor.insts().map(|inst| (inst.handle(), inst.op()));
        let lost: Vec<Part> = parts.filter(|part| !failed.has(part)).collect();
        self.needs.extend(Some(lost).filter(|lost| failed.loss == Loss::Plain && !lost.is_empty()));
    }

    fn succeed(&mut self, better: Self) {
        if better.editor.inst_count() > better.module.inst_count() * 2 + GARBAGE_LIMIT {
            *self = Self::new(better.module);
            return;
        }
        let mut needs = std::mem::take(&mut self.needs);
        needs.retain_mut(|need| {
            need.retain(|part| better.has(part));
            !need.is_empty()
        });
        *self = Self { needs, ..better };
    }
}
