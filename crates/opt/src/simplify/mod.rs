//! Instruction combining and global value numbering, with constant folding and load forwarding, in one walk.
//!
//! Blocks are visited in structured order, so an instruction's operands are already as simple as they get. The walk
//! does not enter the side of a branch that a constant rules out, and phis ignore what would come from there.

mod aggregates;
mod ccp;
pub(crate) mod fold;
mod forward;
mod matrices;
mod numbering;
pub(crate) mod passes;
mod pattern;
mod phis;
mod pointers;
mod rules;
mod scalars;
mod signs;
mod summary;
mod vectors;

use std::sync::Arc;

use spirv_kit_grammar::OpClass;

pub(crate) use self::aggregates::inserted_elements;
use self::forward::Memory;
use self::numbering::Numbering;
use self::summary::OperandSummary;
pub(crate) use self::vectors::UNDEFINED_COMPONENT;
use crate::analysis::floats::FloatRules;
use crate::analysis::{decorations, traits, validity};
use crate::flow;
use crate::prelude::*;

/// An instruction is rewritten at most this often in one visit, and new ones nest at most this deep.
const REWRITE_LIMIT: usize = 16;
/// Most functions compute fewer values than this, and two more for each block.
const USUAL_VALUES: usize = 100;

bitflags::bitflags! {
    /// What the walk does.
    #[derive(Clone, Copy)]
    pub(crate) struct Parts: u8 {
        /// Folds constants, applies identities and takes the known side of branches.
        const ALGEBRA = 1 << 0;
        /// Joins access chains.
        const CHAINS = 1 << 1;
        /// Computes each value once.
        const NUMBERING = 1 << 2;
        /// Forwards stores to loads, and drops those that are overwritten. It needs `NUMBERING`.
        const FORWARDING = 1 << 3;
        /// A component of an input vector is read by loading all of it, which the other components can share.
        const WIDENING = 1 << 4;
        /// A chain that many others start from is not repeated in each of them.
        const SHARED_CHAINS = 1 << 5;
    }
}

impl Parts {
    pub(crate) const MEMORY: Self = Self::NUMBERING.union(Self::FORWARDING);
    pub(crate) const FOR_SPEED: Self = Self::all().difference(Self::SHARED_CHAINS);
    pub(crate) const FOR_SIZE: Self = Self::all();
}

/// Simplifies every function, and removes the values that this leaves unused.
pub(crate) fn run(cx: &mut Context<'_>, parts: Parts) -> Result {
    cx.each_function_with(|cx, function| {
        let were_used: Vec<Id> = cx.function_insts(function).map(InstRef::id).filter(|&id| cx.is_used(id)).collect();
        cx.repeat_while_changing(function, |cx, function| simplify(cx, function, parts));
        for id in were_used {
            cx.remove_if_dead(id);
        }
    })
}

/// What a rewrite made of an instruction.
enum Outcome {
    /// It computes this other value.
    Same(Id),
    /// It has become this.
    Becomes(Op, Words),
}

fn becomes<M>(op: Op, operands: impl Operands<M>) -> Option<Outcome> {
    Some(Outcome::Becomes(op, operands.to_words()))
}

/// Where control can go from the end of a block.
#[derive(Clone, Copy, Default)]
enum Exit {
    /// Nowhere: the block cannot be reached, or has not been visited yet.
    #[default]
    Unreached,
    /// To this label alone, although the branch may name others.
    Only(Id),
    /// To each label that its branch names.
    Any,
}

struct Simplifier<'e> {
    editor: &'e mut Editor,
    flow: Arc<ControlFlow>,
    parts: Parts,
    floats: FloatRules,
    /// Whether the module may have types that can only be loaded, stored and converted.
    has_storage_only: bool,
    /// The block being visited.
    node: Node,
    exits: EntityMap<Node, Exit>,
    /// The values that a condition is known to have, each with the block from which that holds.
    conditions: Map<Id, (Node, bool)>,
    numbering: Numbering,
    memory: Memory,
    /// How many calls of [`make`](Self::make) are running.
    depth: usize,
}

pub(crate) fn simplify(cx: &mut Context<'_>, function: Function, parts: Parts) {
    let options = cx.options();
    let editor = &mut cx.editor;
    let flow = editor.control_flow(function);
    let is_whole_module = editor.functions().nth(1).is_none();
    // A guess at how many values there are to number, so that the table seldom grows.
    let in_module = editor.inst_count() / 2;
    let values = if is_whole_module { in_module } else { in_module.min(flow.blocks().len() * 2 + USUAL_VALUES) };
    let mut simplifier = Simplifier {
        floats: FloatRules::new(editor, options),
        has_storage_only: traits::may_have_storage_only(editor),
        numbering: Numbering::with_capacity(if parts.contains(Parts::NUMBERING) { values } else { 0 }),
        editor,
        flow: Arc::clone(&flow),
        parts,
        node: Node::new(0),
        exits: EntityMap::with_len(flow.blocks().len()),
        conditions: Map::default(),
        memory: Memory::default(),
        depth: 0,
    };
    for node in flow.reachable_nodes() {
        if simplifier.enter(node) {
            simplifier.visit_block(flow.block(node));
            simplifier.leave();
        }
    }
    if simplifier.has_dead_edge() {
        flow::prune(editor, function);
    }
}

impl Simplifier<'_> {
    /// Whether control can go from `source` to the current block, as far as is known yet.
    fn can_arrive_from(&self, source: Node) -> bool {
        // A back edge has not been visited yet, so it must be assumed to be taken.
        if source >= self.node && self.flow.is_reachable(source) {
            return true;
        }
        match self.exits[source] {
            Exit::Unreached => false,
            Exit::Only(label) => label == self.flow.label(self.node),
            Exit::Any => true,
        }
    }

    /// Starts on a block, unless control cannot reach it.
    fn enter(&mut self, node: Node) -> bool {
        self.node = node;
        let sources = self.flow.predecessors(node);
        let is_entered = |&source: &Node| !self.flow.dominates(node, source) && self.can_arrive_from(source);
        if node.index() > 0 && !sources.iter().any(is_entered) {
            return false;
        }
        // The body of a loop is visited after its header, and may have written anything.
        if sources.last().is_some_and(|&source| source >= node) {
            self.memory.forget_all();
        }
        // On one side of a branch, its condition is known.
        if let &[source] = sources
            && let Some(branch) = self.editor.terminator(self.flow.block(source)).view::<view::BranchConditional>()
            && branch.true_label != branch.false_label
        {
            self.conditions.insert(branch.condition, (node, branch.true_label == self.flow.label(node)));
        }
        true
    }

    /// A visit changes nothing that comes later in its block but operands.
    fn visit_block(&mut self, block: Block) {
        let last = self.editor.terminator(block).handle();
        let mut next = self.editor.block_insts(block).next().map(Inst::from);
        while let Some(inst) = next {
            next = self.editor.inst(inst).next().map(Inst::from).filter(|_| inst != last);
            self.visit(inst);
        }
    }

    /// Notes where the current block can go.
    fn leave(&mut self) {
        let branch = self.editor.terminator(self.flow.block(self.node));
        let only = flow::taken_target(self.editor, branch).filter(|_| self.parts.contains(Parts::ALGEBRA));
        self.exits[self.node] = only.map_or(Exit::Any, Exit::Only);
    }

    fn has_dead_edge(&self) -> bool {
        self.flow.nodes().any(|node| self.flow.successors(node).len() > 1 && matches!(self.exits[node], Exit::Only(_)))
    }

    /// Simplifies an instruction, and gives the value that then stands for its result.
    fn visit(&mut self, inst: Inst) -> Id {
        let id = self.editor.inst(inst).id();
        if self.editor.is_pinned(id) {
            // It stays as it is, and so does any store that it may read.
            self.memory.forget_all();
            return id;
        }
        for _ in 0..REWRITE_LIMIT {
            match self.improve(inst) {
                // Asked only now, since few instructions can be improved at all.
                Some(_) if decorations::changes_meaning(self.editor, id) => break,
                Some(Outcome::Becomes(op, operands)) => decorations::rewrite(self.editor, inst, op, operands),
                Some(Outcome::Same(value)) => return self.substitute(inst, value),
                None => break,
            }
        }
        let earlier = if self.editor.inst(inst).effects().is_pure() { self.number(inst) } else { self.access(inst) };
        earlier.map_or(id, |value| self.substitute(inst, value))
    }

    /// Puts `value` in the place of `inst`, and gives what then stands for its result.
    fn substitute(&mut self, inst: Inst, value: Id) -> Id {
        let id = self.editor.inst(inst).id();
        self.editor.forward(inst, value);
        // A sampled image must be made in the block that uses it.
        if let Some(def) = self.editor.def(value).filter(|def| def.op() == Op::SampledImage).map(Inst::from) {
            flow::repair::localize(self.editor, def);
        }
        if self.editor.inst(inst).is_removed() {
            value
        } else {
            // It has stayed as a copy that is marked `NonUniform`, and there may be an equal one.
            self.number(inst).map_or(id, |copy| self.substitute(inst, copy))
        }
    }

    /// Adds and simplifies an instruction before `before`.
    fn make<M>(&mut self, before: Inst, op: Op, ty: Id, operands: impl Operands<M>) -> Id {
        let id = self.editor.fresh_id();
        let inst = self.editor.define(At::Before(before), op, ty, id, operands);
        self.depth += 1;
        let value = if self.depth < REWRITE_LIMIT { self.visit(inst) } else { id };
        self.depth -= 1;
        value
    }

    /// Tries the rewrites for the opcode of `inst`, and gives what the first that fits makes of it.
    fn improve(&mut self, inst: Inst) -> Option<Outcome> {
        let op = self.editor.inst(inst).op();
        let ty = self.editor.inst(inst).ty();
        if self.editor.inst(inst).is::<view::TypedChain>() {
            return self.improve_chain(inst);
        }
        if !self.parts.contains(Parts::ALGEBRA) || self.has_storage_only && self.touches_storage_only(inst) {
            return None;
        }
        match op {
            Op::Store | Op::Variable | Op::Branch | Op::SelectionMerge | Op::LoopMerge => None,
            Op::Load => self.widen_load(inst),
            Op::Phi => self.improve_phi(inst),
            Op::BranchConditional => self.improve_branch(inst),
            Op::Undef => Some(Outcome::Same(self.editor.undef(ty))),
            Op::CopyObject => Some(Outcome::Same(self.editor.inst(inst).fields::<view::CopyObject>().operand)),
            Op::CompositeExtract => self.improve_extract(inst),
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => self.fix_dynamic_index(inst),
            Op::CompositeConstruct | Op::CompositeInsert | Op::VectorShuffle
                if self.editor.op_of(ty) == Op::TypeVector =>
            {
                self.improve_vector(inst)
            }
            Op::CompositeConstruct => self.improve_construct(inst).or_else(|| self.find_transpose(inst)),
            Op::CompositeInsert => self.improve_insert(inst),
            Op::CopyLogical => self.improve_logical_copy(inst),
            Op::Image => self.take_image(inst),
            _ if op.class() == OpClass::Image => self.fix_image_offset(inst),
            _ => self.improve_operation(inst),
        }
    }

    /// The image of a sampled image that was just combined from it.
    fn take_image(&self, inst: Inst) -> Option<Outcome> {
        let taken = self.editor.inst(inst).fields::<view::Image>();
        let image = self.editor.def_as::<view::SampledImage>(taken.sampled_image)?.image;
        (self.editor.type_of(image) == taken.inst.ty()).then_some(Outcome::Same(image))
    }

    /// Rewrites arithmetic, logic and conversions. The summary of the operands rules out most rewrites at once.
    fn improve_operation(&mut self, inst: Inst) -> Option<Outcome> {
        let op = self.editor.inst(inst).op();
        let summary = OperandSummary::of(self.editor, self.editor.inst(inst));
        if !summary.contains(OperandSummary::VARYING)
            && let outcome @ Some(_) = self.fold(inst)
        {
            return outcome;
        }
        if let outcome @ Some(_) = self.apply_rules(inst, summary) {
            return outcome;
        }
        if (op == Op::Bitcast || summary.has_op(Op::Bitcast))
            && let outcome @ Some(_) = self.ignore_signs(inst)
        {
            return outcome;
        }
        if summary.has_op(Op::CompositeConstruct)
            && let outcome @ Some(_) = self.use_scalar(inst).or_else(|| self.scalarize(inst))
        {
            return outcome;
        }
        if summary.has_op(Op::Select)
            && let outcome @ Some(_) = self.fold_into_select(inst)
        {
            return outcome;
        }
        if op == Op::Select { self.use_known_condition(inst) } else { None }
    }

    /// Whether the result is of a narrow type that has no constants and no arithmetic in this module.
    fn touches_storage_only(&self, inst: Inst) -> bool {
        let inst = self.editor.inst(inst);
        inst.op() != Op::CopyObject && !validity::can_be_constant(self.editor, inst.ty())
    }
}
