//! Puts instructions into the module's order, and takes them out.

use super::Editor;
use crate::inst_data::{InstData, Parent};
use crate::layout::{Link, Run};
use crate::{Block, Entity, Inst, Module, Section};

/// Where a new instruction goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum At {
    /// Before an instruction, in its block or section.
    Before(Inst),
    /// After an instruction, in its block or section.
    After(Inst),
    /// After all that a block holds.
    EndOf(Block),
    /// After all that a section holds.
    Section(Section),
}

/// Gives a packed module the links that stand for the order of its indices.
pub(super) fn add_links(module: &mut Module) {
    let count = module.insts.len();
    let link = |index: usize| Link {
        previous: index.checked_sub(1).map(Inst::new),
        next: (index + 1 < count).then(|| Inst::new(index + 1)),
    };
    module.layout.links.get_or_insert_with(|| {
        let mut links = Vec::with_capacity(module.insts.capacity());
        links.extend((0..count).map(link));
        links
    });
}

impl Editor {
    #[inline]
    pub(super) fn links(&mut self) -> &mut Vec<Link> {
        self.module.layout.links.get_or_insert_default()
    }

    /// The last instruction of `section`, or of the last section before it that has any.
    pub(super) fn last_inst_through(&self, section: Section) -> Option<Inst> {
        self.layout.sections[..=section as usize].iter().flatten().next_back().map(|run| run.last)
    }

    /// Puts an instruction at a place. It joins the section and the block of its neighbour there.
    pub(super) fn link(&mut self, inst: Inst, at: At) {
        let (previous, neighbour) = match at {
            At::Before(next) => (self.previous_inst(next), next),
            At::After(previous) => (Some(previous), previous),
            At::EndOf(block) => (Some(self.terminator(block).handle()), self.terminator(block).handle()),
            At::Section(section) => {
                return self.link_after(inst, self.last_inst_through(section), section, Parent::NONE);
            }
        };
        match self.module.insts[neighbour.index()] {
            InstData { section: Some(section), parent, .. } => self.link_after(inst, previous, section, parent),
            _ => self.fail(crate::EditError::BesideRemoved),
        }
    }

    pub(super) fn link_after(&mut self, inst: Inst, previous: Option<Inst>, section: Section, parent: Parent) {
        let next = previous.map_or_else(|| self.insts().next().map(Inst::from), |previous| self.next_inst(previous));
        self.join(previous, Some(inst));
        self.join(Some(inst), next);
        let data = &mut self.module.insts[inst.index()];
        data.section = Some(section);
        data.parent = parent;

        // An instruction at an end of its section or block becomes the new end.
        let run = self.module.layout.sections[section as usize].get_or_insert(Run::single(inst));
        if previous == Some(run.last) {
            run.last = inst;
        } else if next == Some(run.first) {
            run.first = inst;
        }
        if let Some(block) = parent.block().filter(|&block| previous == Some(self.terminator(block).handle())) {
            self.module.layout.blocks[block.index()].run.last = inst;
        }
    }

    /// Takes an instruction out of the order. It keeps its own links, so that a walk standing on it can go on.
    pub(super) fn unlink(&mut self, inst: Inst) {
        let Some(section) = self.inst(inst).section() else { return };
        let Link { previous, next } = self.links()[inst.index()];
        self.join(previous, next);
        if let (Some(block), Some(previous)) = (self.inst(inst).block(), previous) {
            let run = &mut self.module.layout.blocks[block.index()].run;
            if run.last == inst && run.first != inst {
                run.last = previous;
            }
        }
        let run = &mut self.module.layout.sections[section as usize];
        if let Some(Run { first, last }) = *run {
            match (first == inst, last == inst) {
                (true, true) => *run = None,
                (true, false) => *run = next.map(|first| Run { first, last }),
                (false, true) => *run = previous.map(|last| Run { first, last }),
                (false, false) => {}
            }
        }
        let data = &mut self.module.insts[inst.index()];
        data.section = None;
        data.parent = Parent::NONE;
    }

    /// Makes two instructions neighbours. `None` is an end of the module.
    #[inline]
    pub(super) fn join(&mut self, previous: Option<Inst>, next: Option<Inst>) {
        let links = self.links();
        if let Some(previous) = previous {
            links[previous.index()].next = next;
        }
        if let Some(next) = next {
            links[next.index()].previous = previous;
        }
    }
}
