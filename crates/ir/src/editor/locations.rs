//! Line and scope information, held beside the instructions so that it follows them.
//!
//! The instructions that stated it leave the module's order and stay behind as templates, from which finishing
//! writes it out again wherever it changes.

use spirv_kit_grammar::{ExtInstSet, Op, OpenClDebugOp, ShaderDebugOp};

use super::{At, Editor};
use crate::inst_data::InstData;
use crate::{Id, Inst, InstRef, Operands};

/// Where an instruction comes from. Each part is an instruction outside the module's order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The `DebugScope` or `DebugNoScope` in effect.
    pub scope: Option<Inst>,
    /// The `DebugLine` or `DebugNoLine` in effect.
    pub debug_line: Option<Inst>,
    /// The `OpLine` or `OpNoLine` in effect.
    pub line: Option<Inst>,
}

impl Location {
    /// The parts, in the order in which they are written.
    pub fn parts(self) -> [Option<Inst>; 3] {
        [self.scope, self.debug_line, self.line]
    }

    /// The part that `inst` would set, if it is a line or scope instruction.
    #[inline]
    fn part_set_by(&mut self, inst: InstRef<'_>) -> Option<&mut Option<Inst>> {
        if matches!(inst.op(), Op::Line | Op::NoLine) {
            return Some(&mut self.line);
        }
        match inst.ext_inst().filter(|_| inst.section() > Some(crate::Section::Globals))? {
            (ExtInstSet::ShaderDebugInfo, number) => match ShaderDebugOp(number) {
                ShaderDebugOp::DebugScope | ShaderDebugOp::DebugNoScope => Some(&mut self.scope),
                ShaderDebugOp::DebugLine | ShaderDebugOp::DebugNoLine => Some(&mut self.debug_line),
                _ => None,
            },
            // The two older sets number these alike.
            (ExtInstSet::OpenClDebugInfo | ExtInstSet::DebugInfo, number) => {
                let is_scope = matches!(OpenClDebugOp(number), OpenClDebugOp::DebugScope | OpenClDebugOp::DebugNoScope);
                is_scope.then_some(&mut self.scope)
            }
            _ => None,
        }
    }
}

/// Whether a set has instructions for lines or scopes.
pub(super) fn can_locate(set: ExtInstSet) -> bool {
    matches!(set, ExtInstSet::ShaderDebugInfo | ExtInstSet::OpenClDebugInfo | ExtInstSet::DebugInfo)
}

impl Editor {
    /// Whether any instruction may have a location.
    #[inline]
    pub fn has_locations(&self) -> bool {
        self.has_locations
    }

    /// Where an instruction comes from. One added beside another starts with that one's location.
    #[inline]
    pub fn location(&self, inst: Inst) -> Location {
        self.locations[inst]
    }

    /// Sets where an instruction comes from.
    #[inline]
    pub fn set_location(&mut self, inst: Inst, location: Location) {
        if location != self.locations[inst] {
            self.locations[inst] = location;
            self.has_locations = true;
            self.revision += 1;
        }
    }

    /// A part for a [`Location`]: a copy of `template` with other operands.
    pub fn add_location_part<M>(&mut self, template: Inst, operands: impl Operands<M>) -> Inst {
        let InstData { op, ty, id: template_id, .. } = *self.inst(template).data;
        let id = if template_id == Id::NONE { Id::NONE } else { self.fresh_id() };
        let data = self.write_inst(op, ty, id, &operands.to_words());
        let part = self.push(data);
        self.uses.add_inst(&self.module, part);
        part
    }

    #[inline]
    pub(super) fn inherit_location(&mut self, inst: Inst, at: At) {
        let neighbour = match at {
            _ if !self.has_locations => return,
            At::Before(neighbour) | At::After(neighbour) => neighbour,
            At::EndOf(block) => self.terminator(block).handle(),
            At::Section(_) => return,
        };
        self.set_location(inst, self.location(neighbour));
    }

    /// Takes the line and scope instructions out of the order, and gives each other instruction those in effect.
    pub(super) fn lift_locations(&mut self) {
        let mut current = Location::default();
        let mut next = self.insts().next().map(Inst::from);
        while let Some(inst) = next {
            next = self.next_inst(inst);
            let found = self.module.inst(inst);
            let InstData { op, id, .. } = *found.data;
            if let Some(part) = current.part_set_by(found) {
                *part = Some(inst);
                self.has_locations = true;
                self.unlink(inst);
                if id != Id::NONE {
                    self.module.defs[id] = None;
                    self.remove_annotations(id);
                }
            } else if self.has_locations {
                self.locations[inst] = current;
                // No location outlasts its block.
                if op.is_terminator() || op == Op::FunctionEnd {
                    current = Location::default();
                }
            }
        }
    }
}
