//! Adds, splits, joins and removes blocks and functions.

use spirv_kit_grammar::{FunctionControl, Op};

use super::{At, Editor};
use crate::layout::{BlockData, Run};
use crate::{Block, Entity, Function, Id, Inst, InstRef, Operands, Section, Type, Words};

impl Editor {
    /// Adds a function without parameters or blocks after all others. `signature` is its `OpTypeFunction`.
    pub fn add_function(&mut self, id: Id, control: FunctionControl, signature: Id) -> Function {
        let result = if let Type::Function { result, .. } = self.ty(signature) { result } else { Id::NONE };
        let function = Function::new(self.layout.functions.len());
        let previous = self.last_inst_through(Section::Functions);
        let first = self.add_framing(previous, function, Op::Function, [result, id], &(control, signature).to_words());
        let last = self.add_framing(Some(first), function, Op::FunctionEnd, [Id::NONE; 2], &[]);
        self.module.layout.functions.push(Run { first, last });
        function
    }

    /// Adds a parameter after a function's others. The function's type is the caller's to change.
    pub fn add_parameter(&mut self, function: Function, ty: Id) -> Id {
        let id = self.fresh_id();
        let body = self.function_insts(function).find(|inst| matches!(inst.op(), Op::Label | Op::FunctionEnd));
        let previous = body.and_then(InstRef::previous).map(Inst::from);
        self.add_framing(previous, function, Op::FunctionParameter, [ty, id], &[]);
        id
    }

    /// Adds an instruction that belongs to a function but to none of its blocks.
    fn add_framing(
        &mut self,
        previous: Option<Inst>,
        function: Function,
        op: Op,
        [ty, id]: [Id; 2],
        operands: &[u32],
    ) -> Inst {
        let data = self.write_inst(op, ty, id, operands);
        let inst = self.push(data);
        self.link_after(inst, previous, Section::Functions, function.into());
        self.register(inst);
        inst
    }

    /// Adds an empty block after a function's others.
    pub fn add_block(&mut self, function: Function, label: Id) -> Block {
        self.add_label(self.previous_inst(self.layout.functions[function.index()].last), function, label)
    }

    /// Adds an empty block after `block`.
    pub fn add_block_after(&mut self, block: Block, label: Id) -> Block {
        self.add_label(Some(self.terminator(block).handle()), self.function_of(block), label)
    }

    /// Adds an empty block before `block`.
    pub fn add_block_before(&mut self, block: Block, label: Id) -> Block {
        self.add_label(self.previous_inst(self.layout.blocks[block.index()].run.first), self.function_of(block), label)
    }

    fn add_label(&mut self, previous: Option<Inst>, function: Function, label: Id) -> Block {
        let block = Block::new(self.layout.blocks.len());
        let data = self.write_inst(Op::Label, Id::NONE, label, &[]);
        let inst = self.push(data);
        self.module.layout.blocks.push(BlockData { run: Run::single(inst), function });
        self.link_after(inst, previous, Section::Functions, block.into());
        self.register(inst);
        block
    }

    /// Moves `first` and what follows it in `block` to a new block, which the successors' phis now name.
    ///
    /// `block` is left without a terminator. The cost is that of the instructions moved.
    pub fn split_block(&mut self, block: Block, first: Inst) -> Block {
        let label = self.fresh_id();
        let last = self.terminator(block).handle();
        let previous = self.previous_inst(first);
        let tail = self.add_label(previous, self.function_of(block), label);
        self.module.layout.blocks[block.index()].run.last = previous.unwrap_or(first);
        self.module.layout.blocks[tail.index()].run.last = last;
        self.adopt(tail, first);
        self.rename_phi_source(self.label(block), label);
        tail
    }

    /// Appends the instructions of `second`, which has no phis, to `first`, which has no terminator.
    /// Whatever named `second` now names `first`.
    pub fn join_blocks(&mut self, first: Block, second: Block) {
        let Run { first: label, last } = self.layout.blocks[second.index()].run;
        if let Some(start) = self.next_inst(label).filter(|_| label != last) {
            // Cut the instructions out from behind their label, then splice them in after `first`.
            self.join(Some(label), self.next_inst(last));
            self.module.layout.blocks[second.index()].run.last = label;
            let end = self.terminator(first).handle();
            self.join(Some(last), self.next_inst(end));
            self.join(Some(end), Some(start));
            self.module.layout.blocks[first.index()].run.last = last;
            self.adopt(first, start);
        }
        self.replace_uses(self.label(second), self.label(first));
        self.remove_one(label);
    }

    /// Makes `block` the parent of the instructions from `start` to its end.
    fn adopt(&mut self, block: Block, start: Inst) {
        let last = self.terminator(block).handle();
        let mut current = Some(start);
        while let Some(inst) = current {
            self.module.insts[inst.index()].parent = block.into();
            current = self.next_inst(inst).filter(|_| inst != last);
        }
    }

    /// Removes a block and all in it. Branches to it and phi edges from it are the caller's to remove.
    pub fn remove_block(&mut self, block: Block) {
        self.remove_run(self.layout.blocks[block.index()].run);
    }

    /// Removes a function and all in it.
    pub fn remove_function(&mut self, function: Function) {
        self.remove_run(self.layout.functions[function.index()]);
    }

    /// Goes backwards, so that a block keeps its label to the last.
    fn remove_run(&mut self, Run { first, last }: Run) {
        let mut current = Some(last).filter(|_| !self.inst(first).is_removed());
        while let Some(inst) = current {
            current = self.previous_inst(inst).filter(|_| inst != first);
            self.remove_one(inst);
        }
    }

    /// The place after a block's phis and variables.
    pub fn start_of(&self, block: Block) -> At {
        let opens_block = |inst: &InstRef<'_>| matches!(inst.op(), Op::Phi | Op::Variable | Op::UntypedVariableKHR);
        let opening = self.block_insts(block).take_while(|inst| opens_block(inst) || inst.is_debug_info());
        opening.filter(opens_block).last().map_or(self.after_label(block), |last| At::After(last.handle()))
    }

    /// The place right after a block's label, where a phi or a variable can go.
    #[inline]
    pub fn after_label(&self, block: Block) -> At {
        At::After(self.layout.blocks[block.index()].run.first)
    }

    /// The place before a block's merge instruction and terminator.
    #[inline]
    pub fn before_exit(&self, block: Block) -> At {
        At::Before(self.merge_inst(block).unwrap_or(self.terminator(block)).handle())
    }

    /// Makes every phi edge that comes from the label `old` come from `new`.
    pub fn rename_phi_source(&mut self, old: Id, new: Id) {
        self.replace_uses_if(old, new, |place| place.user.op() == Op::Phi);
    }

    /// Keeps, in the phis of `block`, only the edges whose source label `keep` accepts.
    pub fn retain_phi_edges(&mut self, block: Block, mut keep: impl FnMut(Id) -> bool) {
        for phi in self.phis(block).map(Inst::from).collect::<smallvec::SmallVec<[Inst; 8]>>() {
            let kept = self.inst(phi).phi_edges().filter(|&(_, source)| keep(source));
            let edges: Words = kept.flat_map(|(value, source)| [value.0, source.0]).collect();
            if edges.len() != self.inst(phi).operands().len() {
                self.rewrite_words(phi, Op::Phi, &edges);
            }
        }
    }
}
