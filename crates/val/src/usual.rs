//! Shortcuts for the commonest forms of the commonest instructions, which make up most of any module.
//!
//! A shortcut accepts an instruction only if the walk in `ids` and the instruction's own rules would find nothing wrong
//! with it, and would note nothing but the use of a global variable. It reports nothing: what it declines takes the
//! long way. So a new rule for one of these forms needs a condition here too. With debug assertions on, each accepted
//! instruction is also held against its own rules.

use spirv_kit_grammar::{Capability, Decoration, ExtInstSet, GlslOp, Op, OperandKind, StorageClass, Version};
use spirv_kit_ir::{Id, InstRef, Section};

use crate::COMMON_OPCODES;
use crate::context::{Basic, Context, Form, Holds, Role, Ty};
use crate::flow::Reach;
use crate::inst::control::is_in_entry_block;
use crate::memory::logical::yields_fixed;
use crate::requirements::Checked;

/// The shortcut that an opcode has. Opcodes that share one also share an entry in the processor's branch predictor.
#[derive(Clone, Copy)]
enum Shortcut {
    None,
    /// It has no ids, no enumerants and no rules.
    Bare,
    Label,
    Source,
    Name,
    MemberName,
    Decorate,
    MemberDecorate,
    BasicType,
    PointerType,
    /// A constant or an undefined value, without ids.
    Constant,
    ConstantComposite,
    Variable,
    Load,
    Store,
    AccessChain,
    /// One or two operands, with as many components as the result. The flags are the kinds that each may have.
    ComponentWise {
        result: Basic,
        operands: Basic,
    },
    Copy,
    Scale,
    Select,
    Extract,
    Insert,
    Construct,
    Shuffle,
    Extended,
    Phi,
    Branch,
    SelectionMerge,
    BranchConditional,
    Return,
}

static SHORTCUTS: [Shortcut; COMMON_OPCODES] = by_opcode!(|op| Shortcut::of(op));

impl Shortcut {
    #[rustfmt::skip]
    const fn of(op: Op) -> Self {
        let (result, operands) = match op {
            Op::String | Op::SourceExtension | Op::ModuleProcessed | Op::TypeVoid => return Self::Bare,
            Op::Label => return Self::Label,
            Op::Source => return Self::Source,
            Op::Return => return Self::Return,
            Op::CopyObject => return Self::Copy,
            Op::VectorTimesScalar => return Self::Scale,
            Op::Name => return Self::Name,
            Op::MemberName => return Self::MemberName,
            Op::Decorate => return Self::Decorate,
            Op::MemberDecorate => return Self::MemberDecorate,
            Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector => return Self::BasicType,
            Op::TypePointer => return Self::PointerType,
            Op::Constant | Op::ConstantNull | Op::Undef => return Self::Constant,
            Op::ConstantComposite => return Self::ConstantComposite,
            Op::Variable => return Self::Variable,
            Op::Load => return Self::Load,
            Op::Store => return Self::Store,
            Op::AccessChain => return Self::AccessChain,
            Op::Select => return Self::Select,
            Op::CompositeExtract => return Self::Extract,
            Op::CompositeInsert => return Self::Insert,
            Op::CompositeConstruct => return Self::Construct,
            Op::VectorShuffle => return Self::Shuffle,
            Op::ExtInst => return Self::Extended,
            Op::Phi => return Self::Phi,
            Op::Branch => return Self::Branch,
            Op::SelectionMerge => return Self::SelectionMerge,
            Op::BranchConditional => return Self::BranchConditional,

            Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod => {
                (Basic::FLOAT, Basic::FLOAT)
            }
            Op::SNegate | Op::IAdd | Op::ISub | Op::IMul | Op::SDiv | Op::SRem | Op::SMod | Op::Not | Op::BitwiseOr
            | Op::BitwiseXor | Op::BitwiseAnd | Op::ShiftRightLogical | Op::ShiftRightArithmetic
            | Op::ShiftLeftLogical => (Basic::INT, Basic::INT),
            Op::UDiv | Op::UMod => (Basic::UNSIGNED, Basic::UNSIGNED),
            Op::LogicalEqual | Op::LogicalNotEqual | Op::LogicalOr | Op::LogicalAnd | Op::LogicalNot => {
                (Basic::BOOL, Basic::BOOL)
            }
            Op::IsNan | Op::IsInf | Op::FOrdEqual | Op::FOrdNotEqual | Op::FOrdLessThan | Op::FOrdGreaterThan
            | Op::FOrdLessThanEqual | Op::FOrdGreaterThanEqual | Op::FUnordNotEqual => (Basic::BOOL, Basic::FLOAT),
            Op::IEqual | Op::INotEqual | Op::UGreaterThan | Op::SGreaterThan | Op::UGreaterThanEqual
            | Op::SGreaterThanEqual | Op::ULessThan | Op::SLessThan | Op::ULessThanEqual | Op::SLessThanEqual => {
                (Basic::BOOL, Basic::INT)
            }
            Op::ConvertFToU => (Basic::UNSIGNED, Basic::FLOAT),
            Op::ConvertFToS => (Basic::INT, Basic::FLOAT),
            Op::ConvertSToF | Op::ConvertUToF => (Basic::FLOAT, Basic::INT),
            Op::Bitcast => (Basic::NUMBER, Basic::NUMBER),
            _ => return Self::None,
        };
        Self::ComponentWise { result, operands }
    }
}

/// What has rules of its own when it is loaded, stored or held in a variable.
const SPECIAL_CONTENTS: Holds = Holds::RUNTIME_ARRAY
    .union(Holds::STORAGE_ONLY)
    .union(Holds::LOGICAL_POINTER)
    .union(Holds::PHYSICAL_POINTER)
    .union(Holds::TEXTURE)
    .union(Holds::DESCRIPTOR);

/// What a shortcut makes of an instruction.
pub(crate) enum Verdict {
    Declined,
    Valid,
    /// It is a valid `OpLabel`.
    Label,
    /// It is an `OpPhi`, of which only the edges are left to check.
    Phi,
}

/// An instruction that the walk over the ids has come to.
pub(crate) struct Shortcuts<'w, 'm> {
    pub(crate) cx: &'w mut Context<'m>,
    pub(crate) inst: InstRef<'w>,
    /// That of its block.
    pub(crate) here: Reach,
    pub(crate) checked: &'w Checked,
}

impl Shortcuts<'_, '_> {
    #[inline(always)]
    pub(crate) fn accept(&mut self) -> Verdict {
        let Some(&shortcut) = SHORTCUTS.get(usize::from(self.inst.op().0)) else { return Verdict::Declined };
        let ids = Id::slice(self.inst.operands());
        let is_valid = match (shortcut, ids) {
            (Shortcut::Label, _) => return Verdict::Label,
            (Shortcut::Phi, edges) if self.phi(edges) => return Verdict::Phi,
            (Shortcut::Bare, _) => true,
            (Shortcut::Source, &[Id(language), _]) => self.checked.is_free(OperandKind::SourceLanguage, language),
            (Shortcut::Return, _) => self.is_in_void_function(),
            (Shortcut::Copy, &[operand]) => !self.result().is_empty() && self.value(operand) == self.result(),
            (Shortcut::Scale, &[vector, scalar]) => {
                let result = self.result();
                let has_types = self.value(vector) == result && self.value(scalar) == result.component();
                result.is_vector() && result.contains(Basic::FLOAT) && has_types
            }
            (Shortcut::Name, &[target, ..]) => self.cx.op_of(target) != Op::Nop,
            (Shortcut::MemberName, &[ty, Id(member), ..]) => self.is_member(ty, member),
            (Shortcut::Decorate, &[target, Id(kind), ..]) => {
                self.has_role(target, Role::TYPE | Role::VALUE) && self.is_usual_decoration(kind)
            }
            (Shortcut::MemberDecorate, &[ty, Id(member), Id(kind), ..]) => {
                self.is_member(ty, member) && self.is_usual_decoration(kind)
            }
            (Shortcut::BasicType, _) => !self.cx.ids[self.inst.id()].own_basic.is_empty(),
            (Shortcut::PointerType, &[Id(class), pointee]) => {
                self.checked.has_storage_class(class)
                    && is_usual_class(StorageClass(class))
                    && self.has_role(pointee, Role::RESULT_TYPE)
            }
            (Shortcut::Constant, _) => !self.result().is_empty(),
            (Shortcut::ConstantComposite, parts) => self.constant_composite(parts),
            (Shortcut::Variable, &[Id(class)]) => self.variable(StorageClass(class)),
            (Shortcut::Load, &[pointer]) => self.load(pointer),
            (Shortcut::Store, &[pointer, object]) => self.store(pointer, object),
            (Shortcut::AccessChain, &[base, ref indexes @ ..]) => self.access_chain(base, indexes),
            (Shortcut::ComponentWise { result, operands }, &[first, ..]) => {
                let made = self.result();
                let first = self.value(first);
                let last = self.value(ids[ids.len() - 1]);
                let has_kinds = made.intersects(result) & first.intersects(operands) & last.intersects(operands);
                has_kinds & (made & first & last).intersects(Basic::COUNTS)
            }
            (Shortcut::Select, &[condition, if_true, if_false]) => {
                let result = self.result();
                let has_condition = self.value(condition) == Basic::BOOL | result & Basic::COUNTS;
                has_condition & (self.value(if_true) == result) & (self.value(if_false) == result)
            }
            (Shortcut::Extract, &[composite, Id(index)]) => self.extract(composite, index),
            (Shortcut::Insert, &[object, vector, Id(index)]) => {
                let result = self.result();
                let has_types = (self.value(vector) == result) & (self.value(object) == result.component());
                result.is_vector() & (index < result.count()) & has_types
            }
            (Shortcut::Construct, parts @ [_, _, ..]) => self.construct(parts),
            (Shortcut::Shuffle, &[first, second, ref indexes @ ..]) => self.shuffle(first, second, indexes),
            (Shortcut::Extended, &[set, _, ref arguments @ ..]) => self.float_function(set, arguments),
            (Shortcut::Branch, &[target]) => self.has_role(target, Role::LABEL),
            (Shortcut::SelectionMerge, &[merge, Id(0)]) => {
                let is_in_place = self.inst.next().is_some_and(|next| is!(next.op(), Op::{BranchConditional | Switch}));
                is_in_place && self.has_role(merge, Role::LABEL)
            }
            (Shortcut::BranchConditional, &[condition, if_true, if_false]) => {
                self.value(condition) == Basic::BOOL | Basic::SCALAR
                    && self.has_role(if_true, Role::LABEL)
                    && self.has_role(if_false, Role::LABEL)
                    && (if_true != if_false || self.cx.version < Version::V1_6)
            }
            _ => false,
        };
        if is_valid { Verdict::Valid } else { Verdict::Declined }
    }

    /// Whether an id has any of these roles.
    #[inline(always)]
    fn has_role(&self, id: Id, roles: Role) -> bool {
        self.cx.ids[id].role.intersects(roles)
    }

    /// The result type, if it is basic and declared already.
    #[inline(always)]
    fn result(&self) -> Basic {
        self.cx.ids[self.inst.id()].value_basic
    }

    /// The summary of the result type, if that is declared already; otherwise [`Ty::NONE`].
    #[inline(always)]
    fn result_summary(&self) -> &Ty {
        self.cx.value_type(self.inst.id())
    }

    /// The type of an operand, if it is a value of a basic type that may be used here.
    #[inline(always)]
    fn value(&self, id: Id) -> Basic {
        let facts = &self.cx.ids[id];
        if facts.reach.holds(self.here) { facts.value_basic } else { Basic::empty() }
    }

    /// The type and the roles of an operand, if it is an unrestricted value that may be used here.
    #[inline(always)]
    fn any_value(&self, id: Id) -> Option<(&Ty, Role)> {
        let facts = &self.cx.ids[id];
        let is_usable = facts.reach.holds(self.here) && facts.role & (Role::VALUE | Role::RESTRICTED) == Role::VALUE;
        is_usable.then(|| (self.cx.type_of_facts(facts), facts.role))
    }

    /// As [`any_value`](Self::any_value), for a typed pointer that memory can be reached through.
    #[inline(always)]
    fn pointer(&self, id: Id) -> Option<(&Ty, Role)> {
        self.any_value(id).filter(|(ty, _)| ty.op == Op::TypePointer && yields_fixed(self.cx.op_of(id)))
    }

    #[inline(always)]
    fn is_member(&self, ty: Id, member: u32) -> bool {
        let ty = self.cx.type_info(ty);
        ty.is_struct() && member < ty.count
    }

    /// Whether a decoration is enabled, and has as parameters only numbers or a built-in that is enabled too.
    #[inline(always)]
    fn is_usual_decoration(&self, kind: u32) -> bool {
        let has_usual_parameters = match (self.inst.operand_kinds().last(), self.inst.operands().last()) {
            (Some(&OperandKind::Decoration | &OperandKind::LiteralInteger), _) => true,
            (Some(&OperandKind::BuiltIn), Some(&built_in)) => self.checked.is_free(OperandKind::BuiltIn, built_in),
            _ => false,
        };
        has_usual_parameters && self.checked.has_decoration(kind) && self.inst.section() == Some(Section::Annotations)
    }

    #[inline(always)]
    fn is_in_void_function(&self) -> bool {
        self.inst.function().is_some_and(|function| self.cx.op_of(self.cx.function_def(function).ty()) == Op::TypeVoid)
    }

    #[inline(always)]
    fn constant_composite(&self, parts: &[Id]) -> bool {
        let result = self.result();
        let fits = |&part: &Id| self.value(part) == result.component() && self.cx.op_of(part) == Op::Constant;
        result.is_vector() && parts.len() == result.count() as usize && parts.iter().all(fits)
    }

    /// A variable without an initializer.
    #[inline(always)]
    fn variable(&self, class: StorageClass) -> bool {
        let Self { ref cx, inst, .. } = *self;
        let pointer = self.result_summary();
        if pointer.op != Op::TypePointer || pointer.storage != Some(class) || !self.checked.has_storage_class(class.0) {
            return false;
        }
        let is_in_place = match (class, inst.block()) {
            (StorageClass::Input | StorageClass::Output, None) => {
                return cx.ids[pointer.element].own_basic.intersects(Basic::NUMBER);
            }
            (StorageClass::Private, None) => true,
            (StorageClass::Function, Some(_)) => {
                is_in_entry_block(cx, inst)
                    && inst.previous().is_some_and(|before| is!(before.op(), Op::{Label | Variable}))
            }
            _ => false,
        };
        let data = cx.type_info(pointer.element);
        let is_invariant = |id: Id| cx.decorations(id).iter().any(|each| each.kind == Decoration::Invariant);
        is_in_place && !data.holds(SPECIAL_CONTENTS) && !is_invariant(inst.id()) && !is_invariant(data.innermost)
    }

    #[inline(always)]
    fn load(&mut self, source: Id) -> bool {
        let Some((pointer, role)) = self.pointer(source) else { return false };
        let loaded = self.result_summary();
        // Loading a descriptor has rules only where there are heaps.
        let is_bound = || loaded.is_resource_handle() && !self.cx.has(Capability::DescriptorHeapEXT);
        let is_usual = pointer.element == loaded.id
            && loaded.op != Op::TypeFunction
            && (!loaded.holds(SPECIAL_CONTENTS) || is_bound())
            && !matches!(pointer.storage, Some(StorageClass::Output | StorageClass::PhysicalStorageBuffer));
        is_usual && self.uses(source, role)
    }

    #[inline(always)]
    fn store(&mut self, target: Id, object: Id) -> bool {
        let Some((pointer, role)) = self.pointer(target) else { return false };
        let Some((stored, object_role)) = self.any_value(object) else { return false };
        let is_writable = |class| is!(class, StorageClass::{Function | Private | Output | Workgroup | StorageBuffer});
        let is_usual = pointer.element == stored.id
            && !stored.is_void()
            && !stored.holds(SPECIAL_CONTENTS)
            && !object_role.contains(Role::GLOBAL_VARIABLE)
            && pointer.storage.is_some_and(is_writable);
        is_usual && self.uses(target, role)
    }

    #[inline(always)]
    fn access_chain(&mut self, base: Id, indexes: &[Id]) -> bool {
        let cx = &*self.cx;
        let Some((pointer, role)) = self.pointer(base) else { return false };
        let result = self.result_summary();
        let mut current = pointer.element;
        for &index in indexes {
            let ty = self.value(index);
            if !ty.intersects(Basic::INT) || !ty.contains(Basic::SCALAR) {
                return false;
            }
            let literal = if cx.op_of(index) == Op::Constant { cx.int_value(index) } else { None };
            let composite = cx.type_info(current);
            current = match literal {
                Some(member) if composite.is_struct() => match cx.members(current).get(member as usize) {
                    Some(&member_type) => member_type,
                    None => return false,
                },
                // This may be negative.
                Some(literal) if literal > i32::MAX as u64 => return false,
                _ if composite.is_array() || is!(composite.form, Form::{Vector | Matrix}) => composite.element,
                _ => return false,
            };
        }
        let is_usual = result.op == Op::TypePointer
            && result.storage == pointer.storage
            && result.element == current
            && self.has_role(current, Role::TYPE)
            && indexes.len() <= cx.options.limits.access_chain_indexes as usize;
        is_usual && self.uses(base, role)
    }

    /// Notes that an accepted instruction uses a pointer, and gives `true`.
    #[inline(always)]
    fn uses(&mut self, pointer: Id, role: Role) -> bool {
        self.cx.note_use(pointer, role, self.inst);
        true
    }

    #[inline(always)]
    fn extract(&self, composite: Id, index: u32) -> bool {
        let vector = self.value(composite);
        if vector.is_vector() {
            return (index < vector.count()) & (self.result() == vector.component());
        }
        let Some((ty, role)) = self.any_value(composite) else { return false };
        let part = match ty.op {
            Op::TypeStruct => self.cx.members(ty.id).get(index as usize).copied(),
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray => (index < ty.count).then_some(ty.element),
            _ => None,
        };
        part == Some(self.inst.ty()) && !self.result().is_empty() && !role.contains(Role::GLOBAL_VARIABLE)
    }

    #[inline(always)]
    fn construct(&self, parts: &[Id]) -> bool {
        let result = self.result();
        let mut count = 0;
        let mut has_types = true;
        for &part in parts {
            let part = self.value(part);
            has_types &= part.component() == result.component();
            count += part.count();
        }
        result.is_vector() && has_types && count == result.count()
    }

    #[inline(always)]
    fn shuffle(&self, first: Id, second: Id, indexes: &[Id]) -> bool {
        let result = self.result();
        let sources = [self.value(first), self.value(second)];
        let available = sources[0].count() + sources[1].count();
        result.is_vector()
            && sources.iter().all(|source| source.is_vector() && source.component() == result.component())
            && indexes.len() == result.count() as usize
            && indexes.iter().all(|&Id(index)| index < available)
    }

    /// An instruction of GLSL.std.450 whose arguments and result are floats of one type.
    #[inline(always)]
    fn float_function(&self, set: Id, arguments: &[Id]) -> bool {
        let Some((ExtInstSet::Glsl, number)) = self.inst.ext_inst() else { return false };
        let result = self.result();
        let is_uniform = is!(GlslOp(number), GlslOp::{
            Round | RoundEven | Trunc | FAbs | FSign | Floor | Ceil | Fract | Sqrt | InverseSqrt | FMin | FMax | FClamp
                | FMix | Step | SmoothStep | Fma | Normalize | Reflect | NMin | NMax | NClamp | Sin | Cos | Pow | Exp
                | Log | Exp2 | Log2
        });
        is_uniform
            && result.contains(Basic::FLOAT)
            && self.has_role(set, Role::SEEN)
            && arguments.iter().all(|&argument| self.value(argument) == result)
    }

    /// `flow::phi` checks the types and the edges.
    #[inline(always)]
    fn phi(&self, operands: &[Id]) -> bool {
        let is_plain = |&id: &Id| {
            let facts = &self.cx.ids[id];
            facts.role.contains(Role::LABEL) || !facts.value_basic.is_empty()
        };
        !self.result().is_empty()
            && self.inst.previous().is_some_and(|before| is!(before.op(), Op::{Label | Phi}))
            && !is_in_entry_block(self.cx, self.inst)
            && operands.iter().all(is_plain)
    }
}

/// Whether every environment has a storage class.
#[inline]
fn is_usual_class(class: StorageClass) -> bool {
    is!(class, StorageClass::{
        UniformConstant | Input | Uniform | Output | Workgroup | Private | Function | PushConstant | StorageBuffer
    })
}
