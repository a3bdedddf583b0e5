//! One walk over every operand: each id is defined, before its use, in a dominating block, and is the right sort of
//! thing. The same walk checks requirements, and gathers calls and uses of globals.

use spirv_kit_ir::{Block, Function};

use crate::context::{FunctionFacts, GlobalUse, IdFacts, Role};
use crate::flow::Flow;
use crate::inst::types::DUPLICATE_TYPE;
use crate::prelude::*;
use crate::requirements;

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

/// What depends on the opcode alone is checked once for those below this.
pub(crate) const COMMON_OPCODES: usize = 512;

/// The roles that decide whether an operand needs a closer look.
const TELLING: Role = Role::SEEN.or(Role::VALUE).or(Role::RESTRICTED);

/// What the walk needs to know of an opcode.
#[derive(Clone, Copy)]
struct Habit {
    /// The roles, besides that of a plain value, that make an operand fine without a closer look.
    welcome: Role,
    /// The roles that the result gains.
    gains: Role,
    /// The roles of an operand, and of the result, that make an instruction part of the traffic in pointers.
    traffic: [Role; 2],
    /// Whether `Walk::event` has work for it.
    is_event: bool,
}

static HABITS: [Habit; COMMON_OPCODES] = by_opcode!(|op| Habit::of(op));

impl Habit {
    const fn of(op: Op) -> Self {
        let welcome = match op {
            Op::TypePointer | Op::TypeStruct | Op::TypeVector | Op::TypeArray | Op::TypeFunction => Role::RESULT_TYPE,
            Op::Decorate | Op::MemberDecorate | Op::EntryPoint => Role::TYPE.or(Role::VALUE),
            Op::Branch | Op::SelectionMerge | Op::LoopMerge | Op::Phi => Role::LABEL,
            _ => Role::NONE,
        };
        let describes = (Section::of(op) as u8) < Section::Globals as u8;
        let is_plain = describes || is!(op, Op::{Store | AccessChain | Variable});
        Self {
            welcome,
            gains: Role::SEEN.or(Role::RESULT_TYPE.when(op.is_type() && !is!(op, Op::{TypeFunction}))),
            traffic: [
                Role::LOGICAL_POINTER.when(!is_plain && !is!(op, Op::{Load})),
                Role::LOGICAL_POINTER.when(!is_plain),
            ],
            is_event: is!(op, Op::{
                Function | FunctionParameter | FunctionCall | FunctionEnd | TypeForwardPointer | ExtInstWithForwardRefsKHR
            }),
        }
    }
}

struct Walk {
    function: Option<Function>,
    flow: Flow,
    checked: requirements::Checked,
    /// Whether a declaration refers to itself or to a later one.
    has_tangle: bool,
    /// Where the function's calls and uses of globals start.
    starts: (usize, usize),
}

pub(crate) fn check(cx: &mut Context) -> Check {
    let checked = requirements::Checked::new(cx);
    let mut walk = Walk { function: None, flow: Flow::default(), checked, has_tangle: false, starts: (0, 0) };
    // This spares the walk a test for instructions without a type.
    cx.ids[Id::NONE].role = Role::RESULT_TYPE;
    for inst in cx.insts() {
        walk.instruction(cx, inst);
    }
    if walk.has_tangle { Err(Stop) } else { Ok(()) }
}

impl Walk {
    #[inline]
    fn instruction<'m>(&mut self, cx: &mut Context<'m>, inst: InstRef<'m>) {
        let op = inst.op();
        self.checked.opcode(cx, inst);
        if is!(op, Op::{Name | MemberName}) {
            let _ = named(cx, inst);
            return;
        }
        if !cx.ids[inst.ty()].role.any(Role::RESULT_TYPE) {
            self.has_tangle |= result_type(cx, inst).is_err() && self.function.is_none();
        }
        let habit = HABITS.get(usize::from(op.0)).copied().unwrap_or_else(|| Habit::of(op));
        let roles = self.operands(cx, inst, habit.welcome);
        let own_role = &mut cx.ids[inst.id()].role;
        *own_role |= habit.gains;
        if roles.any(habit.traffic[0]) | own_role.any(habit.traffic[1]) {
            cx.pointer_traffic.push(inst);
        }
        if habit.is_event {
            self.event(cx, inst);
        }
    }

    /// Checks the operands, and gives all their roles.
    #[inline]
    fn operands<'m>(&mut self, cx: &mut Context<'m>, inst: InstRef<'m>, welcome: Role) -> Role {
        let mut roles = Role::NONE;
        for (word, &kind) in inst.operands().iter().zip(inst.operand_kinds()) {
            if !kind.is_id() {
                if kind != OperandKind::LiteralInteger && kind != OperandKind::LiteralString {
                    self.checked.operand(cx, inst, kind, *word);
                }
                continue;
            }
            let IdFacts { role, block: home, .. } = cx.ids[Id(*word)];
            roles |= role;
            if role.only(TELLING) != Role::SEEN | Role::VALUE && !role.any(welcome) {
                let index = inst.operands().element_offset(word).unwrap_or_default();
                let _ = self.unusual_operand(cx, inst, index, Id(*word));
            }
            if let Some(block) = home {
                if home != inst.block() && role.all(Role::SEEN | Role::VALUE) {
                    let _ = self.dominance(cx, inst, Id(*word), block);
                }
            } else if role.only(Role::GLOBAL_VARIABLE | Role::USED_HERE) == Role::GLOBAL_VARIABLE
                && inst.block().is_some()
            {
                cx.ids[Id(*word)].role |= Role::USED_HERE;
                cx.global_uses.push(GlobalUse { variable: Id(*word), inst: inst.handle() });
            }
        }
        roles
    }

    #[inline(never)]
    fn event<'m>(&mut self, cx: &mut Context<'m>, inst: InstRef<'m>) {
        match inst.op() {
            Op::Function => {
                self.function = inst.function();
                self.flow = self.function.map(|function| Flow::new(cx, function)).unwrap_or_default();
                self.starts = (cx.calls.len(), cx.global_uses.len());
            }
            Op::FunctionParameter if self.flow.entry().is_some() => cx.ids[inst.id()].block = self.flow.entry(),
            Op::FunctionCall => cx.calls.push(inst),
            Op::FunctionEnd => {
                std::mem::take(&mut self.flow).check(cx);
                self.function = None;
                let (calls, global_uses) = (self.starts.0..cx.calls.len(), self.starts.1..cx.global_uses.len());
                for used in &cx.global_uses[global_uses.clone()] {
                    cx.ids[used.variable].role = cx.ids[used.variable].role.without(Role::USED_HERE);
                }
                cx.functions.push(FunctionFacts { calls, global_uses, stages: Stages::NONE });
            }
            Op::TypeForwardPointer => {
                if cx.ids[inst.id_at(0)].role.any(Role::SEEN) {
                    let _ =
                        fail!(cx, inst, DUPLICATE_TYPE, "{} is announced after its definition", cx.show(inst.id_at(0)));
                }
                if cx.ids[inst.id_at(0)].role.any(Role::ANNOUNCED) {
                    let _ = fail!(cx, inst, DUPLICATE_TYPE, "{} is announced twice", cx.show(inst.id_at(0)));
                }
                cx.ids[inst.id_at(0)].role |= Role::ANNOUNCED;
            }
            Op::ExtInstWithForwardRefsKHR => drop(forward_form(cx, inst)),
            _ => {}
        }
    }

    #[inline]
    fn dominance(&self, cx: &Context, inst: InstRef, id: Id, home: Block) -> Check {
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

    #[inline(never)]
    fn unusual_operand(&mut self, cx: &Context, inst: InstRef, index: usize, id: Id) -> Check {
        let (op, facts) = (inst.op(), cx.ids[id]);
        let describes = inst.section() < Some(Section::Globals);
        if facts.op == Op::Nop {
            return undefined(cx, inst, id);
        }
        if !facts.role.any(Role::SEEN) {
            let is_announced = op.is_type() && facts.role.any(Role::ANNOUNCED);
            if !is_announced && !may_look_ahead(inst, index) {
                self.has_tangle |= inst.block().is_none() && !describes;
                return fail!(cx, inst, USE_BEFORE_DEFINITION, "{} is used before its definition", cx.show(id));
            }
            // A cycle of types must pass through a pointer.
            self.has_tangle |= is_announced && facts.op != Op::TypePointer && facts.op != Op::TypeUntypedPointerKHR;
            if self.has_tangle && is_announced {
                return fail!(
                    cx,
                    inst,
                    USE_BEFORE_DEFINITION,
                    "{} is used before its definition, and is no pointer type",
                    cx.show(id)
                );
            }
        }
        if describes || (facts.op == Op::Label && (op.is_branch() || is!(op, Op::{Phi | SelectionMerge | LoopMerge}))) {
            return Ok(());
        }
        if facts.role.any(Role::RESTRICTED) {
            restricted_use(cx, inst, id, self.function)?;
        }
        if facts.role.any(Role::TYPE) {
            ensure!(cx, inst, takes_types(inst), OPERAND_SORT, "{op} needs a value, but {} is a type", cx.show(id));
            let fits = facts.op != Op::TypeFunction
                || is!(op, Op::{Function | AsmINTEL})
                || is_commentary(inst)
                || (op == Op::TypePointer && cx.has(Capability::FunctionPointersINTEL));
            ensure!(cx, inst, fits, OPERAND_SORT, "the function type {} is only for OpFunction", cx.show(id));
        } else if !facts.role.any(Role::VALUE) {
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

#[inline]
fn named(cx: &Context, inst: InstRef) -> Check {
    let id = inst.id_at(0);
    if cx.op_of(id) == Op::Nop { undefined(cx, inst, id) } else { Ok(()) }
}

#[cold]
fn undefined(cx: &Context, inst: InstRef, id: Id) -> Check {
    let result = fail!(cx, inst, UNDEFINED_ID, "{} is never defined", cx.show(id));
    cx.poison(id);
    result
}

#[cold]
fn result_type(cx: &Context, inst: InstRef) -> Check {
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

fn restricted_use(cx: &Context, inst: InstRef, id: Id, function: Option<Function>) -> Check {
    let (op, Some(def)) = (inst.op(), cx.def(id)) else { return Ok(()) };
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

fn storage_only_use(cx: &Context, inst: InstRef, id: Id) -> Check {
    let op = inst.op();
    if cx.shader && cx.value(id).holds(Holds::STORAGE_ONLY) {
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
    let looks_ahead = inst.id_operands().any(|(_, id)| id == inst.id() || !cx.ids[id].role.any(Role::SEEN));
    ensure!(cx, inst, looks_ahead, NEEDLESS_FORWARD_FORM, "none of the operands is defined later");
    Ok(())
}

#[inline]
pub(crate) fn is_non_semantic(inst: InstRef) -> bool {
    inst.ext_inst().is_some_and(|(set, _)| set != ExtInstSet::Glsl && set.is_non_semantic())
}

/// Whether an instruction only speaks of its operands.
fn is_commentary(inst: InstRef) -> bool {
    inst.is_debug_info() || is_non_semantic(inst)
}

fn takes_types(inst: InstRef) -> bool {
    let op = if inst.op() == Op::SpecConstantOp { Op(inst.word_at(0) as u16) } else { inst.op() };
    op.is_type()
        || is!(op, Op::{
            Function | TypeForwardPointer | TypeStructContinuedINTEL | CooperativeMatrixLengthNV
                | CooperativeMatrixLengthKHR | UntypedVariableKHR | UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR
                | UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR | UntypedArrayLengthKHR
                | UntypedImageTexelPointerEXT | UntypedVariableLengthArrayINTEL | ConstantSizeOfEXT | AbortKHR | AsmINTEL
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

fn may_look_ahead(inst: InstRef, index: usize) -> bool {
    match inst.op() {
        Op::BranchConditional | Op::Switch | Op::GroupDecorate | Op::GroupMemberDecorate => index != 0,
        Op::Branch | Op::SelectionMerge | Op::LoopMerge | Op::Phi | Op::TypeForwardPointer => true,
        Op::GraphEntryPointARM | Op::ExtInstWithForwardRefsKHR => true,
        Op::Source | Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL => false,
        Op::ExtInst => match inst.ext_inst() {
            Some((set @ (ExtInstSet::DebugInfo | ExtInstSet::OpenClDebugInfo), number)) => {
                match ShaderDebugOp(number) {
                    ShaderDebugOp::DebugFunction => index == 11,
                    ShaderDebugOp::DebugTypeComposite => index >= 10 + usize::from(set == ExtInstSet::OpenClDebugInfo),
                    _ => false,
                }
            }
            _ => false,
        },
        op if takes_functions(op) => inst.module().op_of(inst.id_at(index)) == Op::Function,
        _ => inst.section() < Some(Section::Globals),
    }
}
