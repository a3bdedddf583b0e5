//! What each instruction's result, and the contents of each local variable, depend on.

use spirv_kit_ir::grammar::{GroupOperation, MemoryAccess, Op, OperandKind, StorageClass};
use spirv_kit_ir::{Id, InstRef, Node, Type, view, view_family};

use crate::graph::{Fact, Region};
use crate::{Level, Reach, Walk};

view_family! {
    /// An instruction whose result, if it is a pointer, points into the same memory as `base`.
    pub(crate) struct Derived<'m> { base: Id }
    view::AnyAccessChain => { base },
    view::CopyObject => { operand: base },
}

impl Walk<'_> {
    /// Parameters that no visible call gives a value may hold anything.
    pub(crate) fn add_signature(&mut self) {
        let module = self.module;
        let id = module.function_def(self.function).id();
        let entry = module.entry_block(self.function);
        // An estimate gives the benefit of the doubt to callers that it cannot see, such as those of a library.
        let has_unseen_callers = self.reach != Reach::Estimate && self.sources.is_used_unseen(id);
        if self.reach == Reach::Function || has_unseen_callers || entry.is_none() {
            for parameter in module.parameters(self.function) {
                self.graph.limit(Fact::Value(parameter.id()), Level::Invocation);
                self.graph.limit(Fact::Contents(parameter.id()), Level::Invocation);
            }
        }
        match entry {
            Some(entry) if self.reach != Reach::Function && has_unseen_callers => {
                self.graph.limit(Fact::Entered(entry), Level::Invocation);
            }
            Some(_) => {}
            None => {
                self.graph.limit(Fact::Returned(self.function), Level::Invocation);
                self.graph.limit(Fact::Terminated(self.function), Level::Invocation);
            }
        }
        self.graph.depend(Fact::Returned(self.function), Fact::Decisions(Region::Body(self.function)));
    }

    pub(crate) fn add_values(&mut self) {
        for node in self.flow.reachable_nodes() {
            let decisions = self.decisions_before(node);
            for inst in self.module.block_insts(self.flow.block(node)).filter(|inst| !inst.is_debug_info()) {
                if let (Op::Phi, Some(decisions)) = (inst.op(), decisions) {
                    self.graph.depend(Fact::Value(inst.id()), decisions);
                }
                self.add_inst(node, inst);
            }
        }
    }

    /// `fact` depends on the value `id` as the block `user` sees it.
    pub(crate) fn depend_on_operand(&mut self, fact: Fact, user: Node, id: Id) {
        let Some(def) = self.module.def(id).filter(|def| def.function().is_some() && def.op() != Op::Label) else {
            return;
        };
        self.graph.depend(fact, Fact::Value(id));
        if let Some(carried) = self.carry(def, user) {
            self.graph.depend(fact, carried);
        }
    }

    /// Invocations that leave a loop in different iterations take different values with them.
    fn carry(&mut self, def: InstRef<'_>, user: Node) -> Option<Fact> {
        let decisions = self.decisions_between(self.flow.node(def.block()?)?, user)?;
        let carried = Fact::Carried(def.id(), self.flow.block(user));
        self.graph.depend(carried, decisions);
        Some(carried)
    }

    fn add_inst(&mut self, node: Node, inst: InstRef<'_>) {
        let result = Fact::Value(inst.id());
        // Also for operands that do not reach a result, so that `Uniformity::operand` has the answer.
        for def in inst.id_operands().filter_map(|(_, id)| self.module.def(id)).filter(|def| def.op() != Op::Label) {
            self.carry(def, node);
        }
        match inst.op() {
            Op::Load => self.add_load(node, inst),
            Op::Store => self.add_store(node, inst),
            Op::FunctionCall => self.add_call(node, inst),
            Op::Variable => {
                if let Some(initializer) = inst.fields::<view::Variable>().initializer {
                    self.depend_on_operand(Fact::Contents(inst.id()), node, initializer);
                }
            }
            _ if let Some(Derived { base, .. }) = inst.view() => {
                self.depend_on_operands(node, inst);
                self.share_contents(inst.id(), base);
            }
            Op::ReturnValue => {
                self.depend_on_operand(Fact::Returned(self.function), node, inst.fields::<view::ReturnValue>().value);
                self.expose_operands(inst);
            }
            _ if inst.id() == Id::NONE => self.expose_operands(inst),
            _ => {
                match self.sources.assumed(inst.id()).or_else(|| self.level_of_operation(inst)) {
                    Some(level) => self.graph.limit(result, level),
                    None => self.depend_on_operands(node, inst),
                }
                self.expose_operands(inst);
            }
        }
        let has_known_target = inst.op() == Op::Variable || inst.is::<Derived>();
        match self.module.ty(inst.ty()) {
            // Each invocation holds other elements of the matrix.
            Type::CooperativeMatrix { .. } => self.graph.limit(result, Level::Invocation),
            Type::Pointer { .. } | Type::UntypedPointer { .. } if !has_known_target => {
                self.graph.limit(Fact::Contents(inst.id()), Level::Invocation);
            }
            _ => {}
        }
    }

    fn depend_on_operands(&mut self, node: Node, inst: InstRef<'_>) {
        for (_, id) in inst.id_operands() {
            self.depend_on_operand(Fact::Value(inst.id()), node, id);
        }
    }

    /// The level of an instruction whose result does not simply follow from its operands.
    fn level_of_operation(&self, inst: InstRef<'_>) -> Option<Level> {
        let reduces = || {
            let position = inst.operand_kinds().iter().position(|&kind| kind == OperandKind::GroupOperation);
            position.is_some_and(|position| inst.enum_at::<GroupOperation>(position) == GroupOperation::Reduce)
        };
        match inst.op() {
            Op::GroupNonUniformAll
            | Op::GroupNonUniformAny
            | Op::GroupNonUniformAllEqual
            | Op::GroupNonUniformBallot
            | Op::GroupNonUniformBroadcast
            | Op::GroupNonUniformBroadcastFirst
            | Op::SubgroupAllKHR
            | Op::SubgroupAnyKHR
            | Op::SubgroupAllEqualKHR
            | Op::SubgroupBallotKHR
            | Op::SubgroupFirstInvocationKHR => Some(Level::Subgroup),
            // These count or search the bits of their operand, and ask no other invocation.
            Op::GroupNonUniformBallotBitCount if reduces() => None,
            Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB => None,
            _ if reduces() => Some(Level::Subgroup),
            // A sampled image cannot change while the shader runs.
            Op::ImageFetch | Op::ImageSampleExplicitLod | Op::ImageSampleDrefExplicitLod => None,
            // Each invocation may choose its own value, and has its own addresses for its own variables.
            Op::FreezeKHR | Op::ConvertPtrToU | Op::UntypedVariableKHR => Some(Level::Invocation),
            _ if inst.effects().is_pure() => None,
            _ => Some(Level::Invocation),
        }
    }

    /// The fact for what `pointer` points into.
    fn contents(&mut self, pointer: Id) -> Fact {
        let contents = Fact::Contents(pointer);
        if let Some(level) = self.sources.assumed(pointer) {
            self.graph.limit(contents, level);
        } else if self.module.def(pointer).is_some_and(|def| def.function().is_none()) {
            let is_private = self.module.storage_class(self.module.type_of(pointer)) == Some(StorageClass::Private);
            let is_followed = is_private
                && self.module.op_of(pointer) == Op::Variable
                && self.reach != Reach::Function
                && !self.sources.is_used_unseen(pointer);
            if !is_followed {
                self.graph.limit(contents, self.sources.level_of_contents(pointer));
            }
        }
        contents
    }

    /// Whether the memory behind `pointer` is of a kind that the analysis follows stores into.
    fn is_own_memory(&self, pointer: Id) -> bool {
        let class = self.module.storage_class(self.module.type_of(pointer));
        matches!(class, Some(StorageClass::Function | StorageClass::Private))
    }

    /// `alias` points into the same memory as `pointer`, so a store through either is seen through both.
    fn share_contents(&mut self, alias: Id, pointer: Id) {
        if self.module.storage_class(self.module.type_of(pointer)).is_some() {
            let contents = self.contents(pointer);
            self.graph.depend(Fact::Contents(alias), contents);
            if self.is_own_memory(pointer) {
                self.graph.depend(contents, Fact::Contents(alias));
            }
        }
    }

    /// An instruction that the analysis does not follow may write through any pointer that it is given.
    fn expose_operands(&mut self, inst: InstRef<'_>) {
        for id in inst.id_operands().map(|(_, id)| id).chain(inst.possible_ids()) {
            self.expose(id);
        }
    }

    fn expose(&mut self, id: Id) {
        if self.is_own_memory(id) {
            self.graph.limit(Fact::Contents(id), Level::Invocation);
        }
    }

    fn add_load(&mut self, node: Node, inst: InstRef<'_>) {
        let Some(view::Load { pointer, memory_access, .. }) = inst.view() else { return };
        let result = Fact::Value(inst.id());
        if let Some(level) = self.level_without_races(pointer) {
            self.graph.limit(result, level);
        } else {
            let contents = self.contents(pointer);
            self.graph.depend(result, contents);
        }
        self.depend_on_operand(result, node, pointer);
        if memory_access.contains(MemoryAccess::Volatile) {
            self.graph.limit(result, Level::Invocation);
        }
    }

    /// A variable is uniform if all invocations store the same to it, at the same places and times.
    fn add_store(&mut self, node: Node, inst: InstRef<'_>) {
        let view::Store { pointer, object: value, .. } = inst.fields();
        self.expose(value);
        if self.is_own_memory(pointer) {
            let contents = self.contents(pointer);
            self.depend_on_operand(contents, node, pointer);
            self.depend_on_operand(contents, node, value);
            if !self.estimate_store(contents, node, pointer) {
                self.graph.depend(contents, Fact::Entered(self.flow.block(node)));
            }
        }
    }

    fn add_call(&mut self, node: Node, inst: InstRef<'_>) {
        let Some(call) = inst.view::<view::FunctionCall<'_>>() else { return };
        let result = Fact::Value(inst.id());
        let Some(callee) = self.module.function_named(call.function).filter(|_| self.reach != Reach::Function) else {
            self.graph.limit(result, Level::Invocation);
            return self.expose_operands(inst);
        };
        self.graph.depend(result, Fact::Returned(callee));
        if self.reach == Reach::Module
            && let Some(entry) = self.module.entry_block(callee)
        {
            self.graph.depend(Fact::Entered(entry), Fact::Entered(self.flow.block(node)));
        }
        for (parameter, &argument) in self.module.parameters(callee).zip(call.arguments) {
            self.depend_on_operand(Fact::Value(parameter.id()), node, argument);
            self.share_contents(parameter.id(), argument);
        }
    }
}
