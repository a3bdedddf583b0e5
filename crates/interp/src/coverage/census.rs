//! The instructions that a comparison has to reach: those that can run, and can bear on a result.

use hashbrown::{HashMap, HashSet};
use spirv_kit_ir::grammar::{Op, StorageClass as Class};
use spirv_kit_ir::{Block, Id, IdMap, Inst, InstRef, Module, view};

use crate::machine::is_idle;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It is reached once its value goes into a result or chooses a branch.
    Computation,
    /// A write, or something else that is reached by running.
    Effect,
    /// It only hands values on, and counts only where the modules differ.
    Move,
}

#[derive(Clone, Copy)]
pub(super) struct Item {
    pub(super) inst: Inst,
    pub(super) role: Role,
}

/// In the module's order. `constant` gives the value of a condition that never changes.
pub(super) fn items(
    module: &Module,
    entries: impl Iterator<Item = Id>,
    constant: impl Fn(Id) -> Option<u64>,
) -> Vec<Item> {
    let blocks = reachable_blocks(module, entries, constant);
    let mut liveness = Liveness { module, roots: module.id_map(), dependents: HashMap::new(), pending: Vec::new() };
    for inst in blocks.iter().flat_map(|&block| module.block_insts(block)) {
        liveness.find_root(inst);
    }
    for &block in &blocks {
        liveness.link(block);
    }
    let live = liveness.spread();
    let code = blocks.iter().flat_map(|&block| module.block_insts(block));
    code.filter(|inst| live.contains(&inst.handle()))
        .map(|inst| Item { inst: inst.handle(), role: role(inst) })
        .collect()
}

fn reachable_blocks(
    module: &Module,
    entries: impl Iterator<Item = Id>,
    constant: impl Fn(Id) -> Option<u64>,
) -> Vec<Block> {
    let entry_block = |function| module.entry_block(module.function_named(function)?);
    let mut pending = Vec::from_iter(entries.filter_map(entry_block));
    let mut seen = HashSet::new();
    while let Some(block) = pending.pop() {
        if !seen.insert(block) {
            continue;
        }
        let calls = module.block_insts(block).filter_map(InstRef::view::<view::FunctionCall>);
        pending.extend(calls.filter_map(|call| entry_block(call.function)));
        let terminator = module.terminator(block);
        let only = if let Some(branch) = terminator.view::<view::BranchConditional>() {
            constant(branch.condition).map(|bits| if bits != 0 { branch.true_label } else { branch.false_label })
        } else {
            terminator.view::<view::Switch>().and_then(|switch| {
                let selector = constant(switch.selector)?;
                let case = terminator.switch_cases().find(|&(literal, _)| literal == selector);
                Some(case.map_or(switch.default, |(_, label)| label))
            })
        };
        let targets = terminator.targets().filter(|&target| only.is_none_or(|only| only == target));
        pending.extend(targets.filter_map(|label| module.block_named(label)));
    }
    module.functions().flat_map(|function| module.blocks(function)).filter(|block| seen.contains(block)).collect()
}

fn role(inst: InstRef<'_>) -> Role {
    let moves = matches!(
        inst.op(),
        Op::Load
            | Op::Phi
            | Op::Undef
            | Op::FunctionCall
            | Op::CopyObject
            | Op::CopyLogical
            | Op::ExpectKHR
            | Op::CompositeConstruct
            | Op::CompositeConstructReplicateEXT
            | Op::CompositeExtract
            | Op::CompositeInsert
            | Op::VectorShuffle
            | Op::SampledImage
            | Op::Image
            | Op::ArrayLength
            | Op::UntypedArrayLengthKHR
            | Op::Branch
            | Op::BranchConditional
            | Op::Switch
            | Op::Return
            | Op::ReturnValue
            | Op::Unreachable
    );
    if moves || inst.module().storage_class(inst.ty()).is_some() {
        Role::Move
    } else if inst.effects().writes() || inst.id() == Id::NONE {
        Role::Effect
    } else {
        Role::Computation
    }
}

/// Marks what results depend on. A variable stands for all that is stored in it.
struct Liveness<'m> {
    module: &'m Module,
    /// The variable or parameter that each pointer leads into, where that is plain.
    roots: IdMap<Option<Id>>,
    /// What is live if an id is, beyond the operands of its own instruction.
    dependents: HashMap<Id, Vec<Need>>,
    pending: Vec<Need>,
}

#[derive(Clone, Copy)]
enum Need {
    Value(Id),
    Instruction(Inst),
}

impl Liveness<'_> {
    fn root(&self, pointer: Id) -> Option<Id> {
        let is_root = matches!(self.module.op_of(pointer), Op::Variable | Op::FunctionParameter);
        if is_root { Some(pointer) } else { self.roots[pointer] }
    }

    fn find_root(&mut self, inst: InstRef<'_>) {
        if let Some(chain) = inst.view::<view::AnyAccessChain<'_>>() {
            self.roots[inst.id()] = self.root(chain.base);
        }
    }

    fn class(&self, pointer: Id) -> Option<Class> {
        self.module.storage_class(self.module.type_of(pointer))
    }

    /// Something that writes through `pointer` is needed if that memory is read, or if the host can see it.
    fn need_with(&mut self, pointer: Id, need: Need) {
        let is_own = matches!(self.class(pointer), Some(Class::Function | Class::Private | Class::Workgroup));
        match self.root(pointer).filter(|_| is_own) {
            Some(root) => self.dependents.entry(root).or_default().push(need),
            None => self.pending.push(need),
        }
    }

    fn link(&mut self, block: Block) {
        // The pointers that the rest of the block stores through before it reads anything there.
        let mut overwritten = HashMap::<Id, HashSet<Id>>::new();
        let code = Vec::from_iter(self.module.block_insts(block).filter(|&inst| !is_idle(inst)));
        for inst in code.into_iter().rev() {
            if let Some(view::Store { pointer, .. }) = inst.view() {
                let is_own = matches!(self.class(pointer), Some(Class::Function | Class::Private | Class::Output));
                let is_dead = self.root(pointer).filter(|_| is_own).is_some_and(|root| {
                    let later = overwritten.entry(root).or_default();
                    later.contains(&root) || !later.insert(pointer)
                });
                if !is_dead {
                    self.need_with(pointer, Need::Instruction(inst.handle()));
                }
                continue;
            }
            let read = inst.view::<view::Load>().and_then(|load| self.root(load.pointer));
            match read.filter(|&root| self.module.op_of(root) == Op::Variable) {
                Some(variable) => _ = overwritten.remove(&variable),
                None if inst.effects().is_pure() => {}
                None => overwritten = HashMap::new(),
            }
            self.link_other(inst);
        }
    }

    fn link_other(&mut self, inst: InstRef<'_>) {
        let own = Need::Instruction(inst.handle());
        if let Some(call) = inst.view::<view::FunctionCall>() {
            self.dependents.entry(inst.id()).or_default().push(Need::Value(call.function));
            let Some(callee) = self.module.function_named(call.function) else { return };
            for (parameter, &argument) in self.module.parameters(callee).zip(call.arguments) {
                self.dependents.entry(parameter.id()).or_default().push(Need::Value(argument));
                if self.class(argument).is_some() {
                    self.need_with(argument, Need::Value(parameter.id()));
                }
            }
        } else if let Some(function) = inst.function().filter(|_| inst.op() == Op::ReturnValue) {
            // The id of a function stands for its result.
            self.dependents.entry(self.module.function_def(function).id()).or_default().push(own);
        } else if inst.op().is_terminator() || inst.effects().writes() {
            self.pending.push(own);
        }
    }

    fn spread(mut self) -> HashSet<Inst> {
        let mut live = HashSet::new();
        while let Some(need) = self.pending.pop() {
            let inst = match need {
                Need::Value(id) => self.module.def(id),
                Need::Instruction(inst) => Some(self.module.inst(inst)),
            };
            let Some(inst) = inst.filter(|inst| live.insert(inst.handle())) else { continue };
            self.pending.extend(self.dependents.remove(&inst.id()).unwrap_or_default());
            if inst.op() != Op::FunctionCall {
                let operands = inst.id_operands().map(|(_, id)| id).filter(|&id| self.module.op_of(id) != Op::Label);
                self.pending.extend(operands.map(Need::Value));
            }
        }
        live
    }
}
