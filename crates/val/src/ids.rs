//! One walk over every operand: each id is defined, before its use, in a dominating block, and is the right sort of
//! thing. The same walk checks requirements and control flow, and gathers calls and uses of global variables.
//!
//! This is the validator's hottest loop. Most instructions take a shortcut in `usual`. In the others, a usual operand
//! costs one look at its [`Role`], and all else is out of line.

use smallvec::SmallVec;
use spirv_kit_grammar::{Capability, ExtInstSet, Op, OperandKind, ShaderDebugOp};
use spirv_kit_ir::{Block, Function, Id, Inst, InstRef, Section, view};

use crate::context::{Context, FunctionFacts, Holds, IdFacts, Role, Stages};
use crate::families::{Naming, effective_opcode};
use crate::flow::{Flow, Reach};
use crate::inst::types::DUPLICATE_TYPE;
use crate::report::{Check, Stop};
use crate::usual::{Shortcuts, Verdict};
use crate::{COMMON_OPCODES, requirements};

rules! {
    /// Every id that is used has a definition. Add the instruction that defines it.
    UNDEFINED_ID;
    /// An id is defined before it is used. Only names, decorations, entry points and modes, branches, phis, calls and
    /// announced pointer types may look ahead. Move the definition up.
    USE_BEFORE_DEFINITION;
    /// A value is used only in its own function, in blocks that control cannot reach without passing its definition.
    /// Where paths join, select the value with `OpPhi`, or pass it through a variable.
    DOMINANCE;
    /// A result type names a type, and the operands of a computation name values: not types, labels, strings or
    /// functions.
    OPERAND_SORT;
    /// The result of a non-semantic instruction is only for other non-semantic instructions.
    NON_SEMANTIC_USE;
    /// `OpExtInstWithForwardRefsKHR` is for non-semantic instructions that refer to a later id. Use `OpExtInst`.
    NEEDLESS_FORWARD_FORM;
    /// With only a storage capability for 8- or 16-bit numbers, their values can be loaded, stored, copied and
    /// converted. Declare `Int8`, `Int16` or `Float16` to compute with them.
    STORAGE_ONLY_USE;
}

/// The roles that decide whether an operand needs a closer look.
const DECIDING_ROLES: Role = PLAIN_VALUE.union(Role::RESTRICTED);
/// A value that is defined already, and that any instruction may use.
const PLAIN_VALUE: Role = Role::SEEN.union(Role::VALUE);

/// What the walk needs to know of an opcode. The fields are roles, so that the walk tests them without a branch.
#[derive(Clone, Copy)]
struct OpcodeFacts {
    /// The roles, besides that of a plain value, that make an operand fine without a closer look.
    accepted_operands: Role,
    /// The roles that the result gains.
    result_gains: Role,
    /// The roles of an operand that put the instruction in `Context::pointer_insts`.
    noted_operands: Role,
    /// The roles of the result that do so.
    noted_results: Role,
    /// Whether `Walk::keep_books` has work for it.
    needs_bookkeeping: bool,
}

static OPCODE_FACTS: [OpcodeFacts; COMMON_OPCODES] = by_opcode!(|op| OpcodeFacts::of(op));

impl OpcodeFacts {
    const fn of(op: Op) -> Self {
        let accepted_operands = match op {
            Op::TypePointer | Op::TypeStruct | Op::TypeVector | Op::TypeArray | Op::TypeFunction => Role::RESULT_TYPE,
            Op::Decorate | Op::MemberDecorate | Op::EntryPoint => Role::TYPE.union(Role::VALUE),
            Op::Branch | Op::SelectionMerge | Op::LoopMerge | Op::Phi => Role::LABEL,
            _ => Role::empty(),
        };
        let is_preamble = (Section::of(op) as u8) < Section::Globals as u8;
        // Logical addressing always lets these take and make pointers. A load may take one, but not always make one.
        let is_free_with_pointers = is_preamble || is!(op, Op::{Store | AccessChain | Variable});
        let is_type_of_values = op.is_type() && !is!(op, Op::{TypeFunction});
        Self {
            accepted_operands,
            result_gains: Role::SEEN.union(Role::RESULT_TYPE.when(is_type_of_values)),
            noted_operands: Role::LOGICAL_POINTER.when(!is_free_with_pointers && !is!(op, Op::{Load})),
            noted_results: Role::LOGICAL_POINTER.when(!is_free_with_pointers),
            needs_bookkeeping: is!(op, Op::{
                Function | FunctionParameter | FunctionCall | FunctionEnd | TypeForwardPointer
                    | ExtInstWithForwardRefsKHR | Phi
            }),
        }
    }
}

struct Walk {
    /// The function that the walk is in.
    function: Option<Function>,
    /// The control flow of that function.
    flow: Flow,
    /// That of the block that the walk is in.
    reach: Reach,
    /// The blocks of the function so far that have an `OpPhi`.
    phi_blocks: SmallVec<[Block; 8]>,
    checked: requirements::Checked,
    /// Whether a declaration refers to itself or to a later one, so that following types might never end.
    may_have_cycle: bool,
    /// Where the function's part of `Context::calls` starts.
    first_call: usize,
    /// Where its part of `Context::global_uses` starts.
    first_global_use: usize,
}

/// Stops validation only if a declaration may contain itself. The later phases cope with any other mistake here.
pub(crate) fn check(cx: &mut Context) -> Check {
    let checked = requirements::Checked::new(cx);
    let mut walk = Walk {
        function: None,
        flow: Flow::default(),
        reach: Reach::EVERYWHERE,
        phi_blocks: SmallVec::new(),
        checked,
        may_have_cycle: false,
        first_call: 0,
        first_global_use: 0,
    };
    // This spares the walk a test for instructions without a type.
    cx.ids[Id::NONE].role = Role::RESULT_TYPE;
    for inst in cx.insts() {
        if !walk.take_shortcut(cx, inst) {
            walk.instruction(cx, inst.handle());
        }
    }
    if walk.may_have_cycle { Err(Stop) } else { Ok(()) }
}

impl Walk {
    /// Whether the instruction is known to be valid, and has been dealt with.
    #[inline(always)]
    fn take_shortcut(&mut self, cx: &mut Context, inst: InstRef) -> bool {
        let mut shortcuts = Shortcuts { cx, inst, here: self.reach, checked: &self.checked };
        match shortcuts.accept() {
            Verdict::Declined => return false,
            Verdict::Valid => {}
            Verdict::Label => self.reach = self.flow.reach(inst.block()),
            Verdict::Phi => self.note_phi(inst.block()),
        }
        debug_assert!(crate::inst::check(cx, inst).is_ok(), "a shortcut accepts `{inst:?}`");
        let result = &mut cx.ids[inst.id()];
        result.role |= Role::SEEN | Role::RESULT_TYPE.when(result.role.contains(Role::TYPE));
        result.reach = self.reach;
        true
    }

    fn note_phi(&mut self, block: Option<Block>) {
        if let Some(block) = block.filter(|block| self.phi_blocks.last() != Some(block)) {
            self.phi_blocks.push(block);
        }
    }

    /// The long way. It takes a handle, since the loop would otherwise keep each instruction in memory for it.
    #[inline(never)]
    fn instruction(&mut self, cx: &mut Context, inst: Inst) {
        let inst = cx.module.inst(inst);
        let op = inst.op();
        cx.unusual_insts.push(inst.handle());
        self.checked.opcode(cx, inst);
        // A name may name any id that is defined anywhere.
        if let Some(Naming { target, .. }) = inst.view() {
            if cx.op_of(target) == Op::Nop {
                let _ = undefined(cx, inst, target);
            }
            return;
        }
        if !cx.ids[inst.ty()].role.contains(Role::RESULT_TYPE) {
            let is_refused = unusual_result_type(cx, inst).is_err();
            self.may_have_cycle |= is_refused && self.function.is_none();
        }
        let facts = OPCODE_FACTS.get(usize::from(op.0)).copied().unwrap_or_else(|| OpcodeFacts::of(op));
        let operand_roles = self.operands(cx, inst, facts.accepted_operands);
        // Only now is the result seen, so an instruction that uses itself looks ahead.
        let result = &mut cx.ids[inst.id()];
        result.role |= facts.result_gains;
        result.reach = self.reach;
        if operand_roles.intersects(facts.noted_operands) | result.role.intersects(facts.noted_results) {
            cx.pointer_insts.push(inst);
        }
        if facts.needs_bookkeeping {
            self.keep_books(cx, inst);
        }
    }

    /// Checks the operands, and gives all their roles.
    #[inline]
    fn operands<'m>(&mut self, cx: &mut Context<'m>, inst: InstRef<'m>, accepted: Role) -> Role {
        let mut roles = Role::empty();
        for (word, &kind) in inst.operands().iter().zip(inst.operand_kinds()) {
            if !kind.is_id() {
                if kind != OperandKind::LiteralInteger && kind != OperandKind::LiteralString {
                    self.checked.operand(cx, inst, kind, *word);
                }
                continue;
            }
            let id = Id(*word);
            let IdFacts { role, block: defining_block, .. } = cx.ids[id];
            roles |= role;
            if role & DECIDING_ROLES != PLAIN_VALUE && !role.intersects(accepted) {
                // Working the position out here spares the loop a counter.
                let position = inst.operands().element_offset(word).unwrap_or_default();
                let _ = self.unusual_operand(cx, inst, position, id);
            }
            if let Some(block) = defining_block {
                // Within one block, having been seen is enough.
                if defining_block != inst.block() && role.contains(PLAIN_VALUE) {
                    let _ = self.dominance(cx, inst, id, block);
                }
            } else {
                cx.note_use(id, role, inst);
            }
        }
        roles
    }

    /// Follows the starts and ends of functions, and notes calls, phis and announced pointer types.
    #[inline(never)]
    fn keep_books<'m>(&mut self, cx: &mut Context<'m>, inst: InstRef<'m>) {
        match inst.op() {
            Op::Function => {
                self.function = inst.function();
                self.flow = self.function.map(|function| Flow::new(cx, function)).unwrap_or_default();
                // For the parameters.
                self.reach = self.flow.reach(self.flow.entry());
                self.first_call = cx.calls.len();
                self.first_global_use = cx.global_uses.len();
            }
            // A parameter counts as defined in the first block, so the test of dominance keeps it in its function.
            Op::FunctionParameter if self.flow.entry().is_some() => cx.ids[inst.id()].block = self.flow.entry(),
            Op::FunctionCall => cx.calls.push(inst),
            Op::Phi => self.note_phi(inst.block()),
            Op::FunctionEnd => {
                // Every id of the function has been seen by now, which its phis need.
                self.flow.check(cx, &self.phi_blocks);
                self.flow = Flow::default();
                self.phi_blocks.clear();
                self.reach = Reach::NOWHERE;
                self.function = None;
                let calls = self.first_call..cx.calls.len();
                let global_uses = self.first_global_use..cx.global_uses.len();
                for used in &cx.global_uses[global_uses.clone()] {
                    cx.ids[used.variable].role.remove(Role::USED_HERE);
                }
                cx.functions.push(FunctionFacts { calls, global_uses, stages: Stages::empty() });
            }
            Op::TypeForwardPointer => announce(cx, inst.fields()),
            Op::ExtInstWithForwardRefsKHR => drop(forward_form(cx, inst)),
            _ => {}
        }
    }

    /// Checks the use of a value that another block defines (SPIR-V 2.16.1, "SSA").
    #[inline]
    fn dominance(&self, cx: &Context, inst: InstRef, id: Id, home: Block) -> Check {
        // A phi uses its value at the end of a predecessor, which `flow::phi` checks.
        let Some(block) = inst.block().filter(|_| inst.op() != Op::Phi) else { return Ok(()) };
        if self.flow.is_available(home, block) {
            return Ok(());
        }
        let label = cx.label(block);
        let result = if Some(cx.function_of(home)) == self.function {
            fail!(
                cx,
                label,
                DOMINANCE,
                "{} in block {} uses {}, but control can get there without passing its definition in {}",
                inst.op(),
                cx.show(label),
                cx.show(id),
                cx.show(cx.label(home))
            )
        } else {
            fail!(cx, inst, DOMINANCE, "{} belongs to another function", cx.show(id))
        };
        cx.poison(id);
        result
    }

    /// Checks an operand that is undefined, defined later, restricted, or no value at all.
    #[inline(never)]
    fn unusual_operand(&mut self, cx: &Context, inst: InstRef, position: usize, id: Id) -> Check {
        let op = inst.op();
        let facts = cx.ids[id];
        let is_preamble = inst.section() < Some(Section::Globals);
        if facts.op == Op::Nop {
            return undefined(cx, inst, id);
        }
        if !facts.role.contains(Role::SEEN) {
            let is_announced = op.is_type() && facts.role.contains(Role::ANNOUNCED);
            if !is_announced && !may_look_ahead(inst, position) {
                self.may_have_cycle |= inst.block().is_none() && !is_preamble;
                return fail!(cx, inst, USE_BEFORE_DEFINITION, "{} is used before its definition", cx.show(id));
            }
            // A cycle of types must pass through a pointer.
            self.may_have_cycle |= is_announced && facts.op != Op::TypePointer && facts.op != Op::TypeUntypedPointerKHR;
            if self.may_have_cycle && is_announced {
                return fail!(
                    cx,
                    inst,
                    USE_BEFORE_DEFINITION,
                    "{} is used before its definition, and is no pointer type",
                    cx.show(id)
                );
            }
        }
        // Names, decorations and entry points may speak of any sort of id. `flow` checks the labels.
        if is_preamble || (facts.op == Op::Label && (op.is_branch() || is!(op, Op::{Phi | SelectionMerge | LoopMerge})))
        {
            return Ok(());
        }
        if facts.role.contains(Role::RESTRICTED) {
            restricted_use(cx, inst, id, self.function)?;
        }
        if facts.role.contains(Role::TYPE) {
            ensure!(cx, inst, takes_types(inst), OPERAND_SORT, "{op} needs a value, but {} is a type", cx.show(id));
            let fits = facts.op != Op::TypeFunction
                || is!(op, Op::{Function | AsmINTEL})
                || is_commentary(inst)
                || (op == Op::TypePointer && cx.has(Capability::FunctionPointersINTEL));
            ensure!(cx, inst, fits, OPERAND_SORT, "the function type {} is only for OpFunction", cx.show(id));
        } else if !facts.role.contains(Role::VALUE) {
            let fits = takes_types(inst)
                || op.is_branch()
                || facts.op == Op::AsmTargetINTEL
                || is!(op, Op::{ExtInst | ExtInstWithForwardRefsKHR | Line | Phi | SelectionMerge | LoopMerge})
                || is!(facts.op, Op::{AliasDomainDeclINTEL | AliasScopeDeclINTEL | AliasScopeListDeclINTEL});
            ensure!(cx, inst, fits, OPERAND_SORT, "{op} needs a value, but {} is an {}", cx.show(id), facts.op);
        }
        Ok(())
    }
}

fn announce(cx: &mut Context, view::TypeForwardPointer { inst, pointer_type, .. }: view::TypeForwardPointer) {
    let role = cx.ids[pointer_type].role;
    if role.contains(Role::SEEN) {
        let _ = fail!(cx, inst, DUPLICATE_TYPE, "{} is announced after its definition", cx.show(pointer_type));
    }
    if role.contains(Role::ANNOUNCED) {
        let _ = fail!(cx, inst, DUPLICATE_TYPE, "{} is announced twice", cx.show(pointer_type));
    }
    cx.ids[pointer_type].role |= Role::ANNOUNCED;
}

#[cold]
fn undefined(cx: &Context, inst: InstRef, id: Id) -> Check {
    let result = fail!(cx, inst, UNDEFINED_ID, "{} is never defined", cx.show(id));
    // One message is enough for all the uses.
    cx.poison(id);
    result
}

/// Reports a result type that is not an earlier type of values.
#[cold]
fn unusual_result_type(cx: &Context, inst: InstRef) -> Check {
    let ty = inst.ty();
    match cx.op_of(ty) {
        Op::Nop => undefined(cx, inst, ty),
        Op::TypeFunction => fail!(cx, inst, OPERAND_SORT, "no value has the function type {}", cx.show(ty)),
        op if op.is_type() => {
            fail!(cx, inst, USE_BEFORE_DEFINITION, "the type {} is used before its definition", cx.show(ty))
        }
        op => fail!(cx, inst, OPERAND_SORT, "the result type {} is an {op}, not a type", cx.show(ty)),
    }
}

/// Checks a use of a value with [`Role::RESTRICTED`], in `function`.
fn restricted_use(cx: &Context, inst: InstRef, id: Id, function: Option<Function>) -> Check {
    let op = inst.op();
    let Some(def) = cx.def(id) else { return Ok(()) };
    if def.op() == Op::Function {
        ensure!(
            cx,
            inst,
            takes_functions(op) || is_commentary(inst),
            OPERAND_SORT,
            "{op} needs a value, but {} is a function",
            cx.show(id)
        );
    } else if def.op() == Op::FunctionParameter {
        ensure!(cx, inst, def.function() == function, DOMINANCE, "{} belongs to another function", cx.show(id));
    } else if def.op() == Op::SampledImage {
        crate::ops::sampled_image_use(cx, inst, id)?;
    } else if is_non_semantic(def) {
        ensure!(cx, inst, is_non_semantic(inst), NON_SEMANTIC_USE, "{op} uses the non-semantic result {}", cx.show(id));
    }
    storage_only_use(cx, inst, id)
}

/// SPIR-V 2.16.1 lists what the capabilities for 8- and 16-bit storage allow.
fn storage_only_use(cx: &Context, inst: InstRef, id: Id) -> Check {
    let op = inst.op();
    if cx.shader && cx.value_type(id).holds(Holds::STORAGE_ONLY) {
        ensure!(
            cx,
            inst,
            is!(op, Op::{CopyObject | Store | FConvert | UConvert | SConvert}),
            STORAGE_ONLY_USE,
            "{op} uses {}, whose type {} the module may only load, store and convert",
            cx.show(id),
            cx.show_type_of(id)
        );
    }
    Ok(())
}

fn forward_form(cx: &Context, inst: InstRef) -> Check {
    ensure!(
        cx,
        inst,
        is_non_semantic(inst),
        NEEDLESS_FORWARD_FORM,
        "only non-semantic instructions may refer to later ids"
    );
    let looks_ahead = inst.id_operands().any(|(_, id)| id == inst.id() || !cx.ids[id].role.contains(Role::SEEN));
    ensure!(cx, inst, looks_ahead, NEEDLESS_FORWARD_FORM, "none of the operands is defined later");
    Ok(())
}

#[inline]
pub(crate) fn is_non_semantic(inst: InstRef) -> bool {
    // The test for GLSL only saves time: it is by far the commonest set.
    inst.ext_inst().is_some_and(|(set, _)| set != ExtInstSet::Glsl && set.is_non_semantic())
}

/// Whether an instruction only speaks of its operands.
fn is_commentary(inst: InstRef) -> bool {
    inst.is_debug_info() || is_non_semantic(inst)
}

fn takes_types(inst: InstRef) -> bool {
    let op = effective_opcode(inst);
    op.is_type()
        || is!(op, Op::{
            Function | TypeForwardPointer | TypeStructContinuedINTEL | CooperativeMatrixLengthNV
                | CooperativeMatrixLengthKHR | UntypedVariableKHR | UntypedAccessChainKHR
                | UntypedInBoundsAccessChainKHR | UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR
                | UntypedArrayLengthKHR | UntypedImageTexelPointerEXT | UntypedVariableLengthArrayINTEL
                | ConstantSizeOfEXT | AbortKHR | AsmINTEL
        })
        || is_commentary(inst)
}

fn takes_functions(op: Op) -> bool {
    is!(op, Op::{
        FunctionCall | EnqueueKernel | GetKernelNDrangeSubGroupCount | GetKernelNDrangeMaxSubGroupSize
            | GetKernelWorkGroupSize | GetKernelPreferredWorkGroupSizeMultiple | GetKernelLocalSizeForSubgroupCount
            | GetKernelMaxNumSubgroups | CooperativeMatrixPerElementOpEXT | CooperativeMatrixReduceEXT
            | CooperativeMatrixLoadTensorNV | ConstantFunctionPointerINTEL | TaskSequenceCreateALTERA
    })
}

/// Whether an operand may name an id that is defined later (SPIR-V 2.4, "Forward references").
fn may_look_ahead(inst: InstRef, position: usize) -> bool {
    match inst.op() {
        Op::BranchConditional => position != view::BranchConditional::CONDITION,
        Op::Switch => position != view::Switch::SELECTOR,
        Op::GroupDecorate => position != view::GroupDecorate::DECORATION_GROUP,
        Op::GroupMemberDecorate => position != view::GroupMemberDecorate::DECORATION_GROUP,
        Op::Branch | Op::SelectionMerge | Op::LoopMerge | Op::Phi | Op::TypeForwardPointer => true,
        Op::GraphEntryPointARM | Op::ExtInstWithForwardRefsKHR => true,
        Op::Source | Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL => false,
        // The older sets of debug information name a function, and a composite's members, before they are defined.
        Op::ExtInst => match inst.ext_inst().map(|(set, number)| (set, ShaderDebugOp(number))) {
            Some((ExtInstSet::DebugInfo, ShaderDebugOp::DebugFunction)) => {
                position == view::debug_info::DebugFunction::FUNCTION
            }
            Some((ExtInstSet::DebugInfo, ShaderDebugOp::DebugTypeComposite)) => {
                position >= view::debug_info::DebugTypeComposite::MEMBERS
            }
            Some((ExtInstSet::OpenClDebugInfo, ShaderDebugOp::DebugFunction)) => {
                position == view::opencl_debug::DebugFunction::FUNCTION
            }
            Some((ExtInstSet::OpenClDebugInfo, ShaderDebugOp::DebugTypeComposite)) => {
                position >= view::opencl_debug::DebugTypeComposite::MEMBERS
            }
            _ => false,
        },
        op if takes_functions(op) => inst.module().op_of(inst.id_at(position)) == Op::Function,
        _ => inst.section() < Some(Section::Globals),
    }
}
