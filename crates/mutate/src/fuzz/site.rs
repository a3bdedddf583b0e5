//! The instruction at which a transformation applies, and what most of them do there.

use std::sync::Arc;

use spirv_kit_ir::grammar::{Op, OpClass, SelectionControl};
use spirv_kit_ir::{
    At, Block, ControlFlow, Cursor, Editor, Function, Id, Inst, InstBuilder, InstRef, Node, Operands, Section, view,
};

use crate::cfg_editing::{can_split_before, is_plain};

/// A struct or array type that is declared here is always new. An equal one may have a layout, which a variable of a
/// function must not have.
pub(super) const GLOBALS: At = At::Section(Section::Globals);

/// A transformation that does not apply must find that out before it changes anything.
pub(super) struct Site<'e> {
    pub(super) editor: &'e mut Editor,
    pub(super) inst: Inst,
    pub(super) block: Block,
    pub(super) function: Function,
    /// As it was before the transformation.
    pub(super) flow: Arc<ControlFlow>,
    pub(super) node: Node,
    choice: u32,
}

/// A value of a plain type that an instruction uses.
#[derive(Clone, Copy)]
pub(super) struct Value {
    pub(super) id: Id,
    pub(super) ty: Id,
}

impl<'e> Site<'e> {
    pub(super) fn new(editor: &'e mut Editor, inst: Inst, choice: u32) -> Option<Self> {
        let block = editor.inst(inst).block()?;
        let function = editor.function_of(block);
        let flow = editor.control_flow(function);
        let node = flow.node(block).filter(|&node| flow.is_reachable(node))?;
        Some(Self { editor, inst, block, function, flow, node, choice })
    }

    pub(super) fn inst(&self) -> InstRef<'_> {
        self.editor.inst(self.inst)
    }

    /// A number below `count`. Records rely on this very sequence, so it comes from no library.
    pub(super) fn pick(&mut self, count: u32) -> u32 {
        // A linear congruential generator, of which only the high bits are any good.
        self.choice = self.choice.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        ((u64::from(self.choice) * u64::from(count)) >> 32) as u32
    }

    pub(super) fn pick_from<T: Copy>(&mut self, items: &[T]) -> Option<T> {
        items.get(self.pick(items.len() as u32) as usize).copied()
    }

    /// A condition with this value. Half the time it is a specialization constant that nobody can set.
    pub(super) fn condition(&mut self, value: bool) -> Id {
        if self.pick(2) == 0 {
            return self.editor.bool_constant(value);
        }
        let ty = self.editor.bool_type();
        let mut globals = self.editor.at(GLOBALS);
        if value { globals.spec_constant_true(ty) } else { globals.spec_constant_false(ty) }
    }

    /// The instruction before which new code goes.
    pub(super) fn start(&self) -> InstRef<'_> {
        self.editor.merge_inst(self.block).filter(|_| self.inst().op().is_terminator()).unwrap_or(self.inst())
    }

    /// Adds code just before the instruction.
    pub(super) fn code(&mut self) -> Cursor<'_> {
        self.editor.at(At::Before(self.start().handle()))
    }

    /// As [`code`](Self::code), for an opcode that is chosen at run time.
    pub(super) fn value<M>(&mut self, op: Op, ty: Id, operands: impl Operands<M>) -> Id {
        self.editor.add_value(At::Before(self.start().handle()), op, ty, operands)
    }

    /// Moves the instruction and all after it to a new block. The site's block is left open.
    pub(super) fn split(&mut self) -> Option<Block> {
        let start = Some(self.start()).filter(|&start| can_split_before(start))?.handle();
        Some(self.editor.split_block(self.block, start))
    }

    pub(super) fn jump(&mut self, from: Block, to: Block) {
        let target = self.editor.label(to);
        self.editor.at(At::EndOf(from)).branch(target);
    }

    pub(super) fn block_before(&mut self, next: Block) -> Block {
        let label = self.editor.fresh_id();
        self.editor.add_block_before(next, label)
    }

    /// Ends the site's open block with a choice between two blocks.
    pub(super) fn branch(&mut self, condition: Id, targets: [Block; 2], merge: Block) {
        let [if_true, if_false] = targets.map(|block| self.editor.label(block));
        let merge = self.editor.label(merge);
        let mut end = self.editor.at(At::EndOf(self.block));
        end.selection_merge(merge, SelectionControl::None);
        end.branch_conditional(condition, if_true, if_false);
    }

    /// Ends the site's open block with a choice that always goes to `taken`.
    pub(super) fn branch_always(&mut self, taken: Block, other: Block, merge: Block) {
        let holds = self.pick(2) == 0;
        let condition = self.condition(holds);
        self.branch(condition, if holds { [taken, other] } else { [other, taken] }, merge);
    }

    /// Puts what `synonym` makes of one of the instruction's operands in its place.
    pub(super) fn replace_operand(&mut self, synonym: fn(&mut Self, Value) -> Option<Id>) -> Option<()> {
        let inst = Some(self.inst()).filter(|&inst| takes_any_value(inst))?;
        let is_value = |id| self.editor.op_of(id) != Op::Function && is_plain(self.editor, self.editor.type_of(id));
        // What follows a store's value is its scope, which must be a constant.
        let operands = inst
            .id_operands()
            .filter(|&(index, id)| is_value(id) && (inst.op() != Op::Store || index == view::Store::OBJECT));
        let (index, id) = self.pick_from(&operands.collect::<Vec<_>>())?;
        let synonym = synonym(self, Value { id, ty: self.editor.type_of(id) })?;
        self.editor.set_operand(self.inst, index, synonym);
        Some(())
    }
}

/// Whether none of an instruction's operands has to be a constant.
fn takes_any_value(inst: InstRef<'_>) -> bool {
    use OpClass::{Arithmetic, Bit, Composite, Conversion, RelationalAndLogical};
    let computes = inst.glsl_op().is_some()
        || matches!(inst.op().class(), Arithmetic | Bit | Composite | Conversion | RelationalAndLogical);
    computes && inst.effects().is_pure() && is_plain(inst.module(), inst.ty())
        || matches!(inst.op(), Op::Store | Op::ReturnValue | Op::BranchConditional | Op::Switch | Op::FunctionCall)
}
