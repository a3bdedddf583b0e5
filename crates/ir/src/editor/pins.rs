//! Pinned ids: those to which an unknown instruction may refer.
//!
//! A pinned id has to keep its number and its definition. The editor only keeps the list, and shows the opaque words of
//! unknown instructions as uses. Whoever edits has to respect it, and must not change those words.

use hashbrown::HashSet;
use spirv_kit_grammar::{Op, OperandKind};

use super::Editor;
use crate::{Id, Inst, InstRef, Module};

/// Every id in an unknown instruction, the function around each such instruction and around each such id.
pub(super) fn pinned_ids(module: &Module) -> HashSet<Id> {
    let mut pinned = HashSet::new();
    let function_around = |inst: InstRef<'_>| inst.function().map(|function| module.function_def(function).id());
    for inst in module.unknown_insts() {
        pinned.extend(function_around(inst));
        for id in inst.referenced_ids().chain(inst.id().present()).chain(inst.possible_ids()) {
            pinned.insert(id);
            pinned.extend(module.def(id).and_then(function_around));
        }
    }
    pinned
}

/// Marks as ids the opaque words that could be operands where they stand, so that the use lists have them.
pub(super) fn mark_possible_uses(module: &mut Module) {
    let in_blocks: Vec<Inst> = module.unknown_insts().filter(|inst| inst.block().is_some()).map(Inst::from).collect();
    for handle in in_blocks {
        let inst = module.inst(handle);
        let is_in_scope = |def: InstRef<'_>| match def.op() {
            Op::Function => true,
            Op::Label => false,
            _ => def.handle() != handle && def.function().is_none_or(|owner| Some(owner) == inst.function()),
        };
        let end = inst.data.range().end;
        let opaque = end - inst.opaque_words().len()..end;
        let uses: Vec<usize> =
            opaque.filter(|&slot| module.def(Id(module.words[slot])).is_some_and(is_in_scope)).collect();
        for slot in uses {
            module.kinds[slot] = OperandKind::IdRef;
        }
    }
}

impl Editor {
    /// Whether an unknown instruction may refer to `id`, which must then keep its number and its definition.
    ///
    /// A function is also pinned if it holds an unknown instruction or a pinned id.
    #[inline]
    pub fn is_pinned(&self, id: Id) -> bool {
        !self.pinned.is_empty() && self.pinned.contains(&id)
    }

    /// Pins one more id.
    pub fn pin(&mut self, id: Id) {
        self.pinned.insert(id);
    }
}
