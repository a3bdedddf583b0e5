//! `OpenCL.DebugInfo.100` and `NonSemantic.Shader.DebugInfo`, which number the instructions that they share alike.

use std::fmt;

use super::{FIRST, INSTRUCTION_SET_VERSION, is_uint32_constant, version};
use crate::ops::signature::{name_of, slot_name};
use crate::ops::vocabulary::*;

rules! {
    /// Each operand of a debug instruction comes from a certain instruction: a string, a constant, a source, a type, a
    /// scope, and so on. The message says which.
    DEBUG_OPERAND;
    /// `DebugFunctionDefinition` stands in the first block of the function that it names.
    DEBUG_FUNCTION_DEFINITION;
    /// The tag of `DebugTypeComposite` is 0 for a class, 1 for a structure or 2 for a union.
    DEBUG_COMPOSITE_TAG, warning;
}

pub(super) const FIRST_SHADER_VERSION: u32 = 100;

type Debug = ShaderDebugOp;

/// What an operand must be.
#[derive(Clone, Copy)]
enum Role {
    Free,
    /// A literal in OpenCL's set, and a 32-bit unsigned constant in the other.
    Number,
    /// A number from 1 to 4.
    Lanes,
    /// A 32-bit unsigned constant that may be specialized.
    Parameter,
    Core(&'static [Op]),
    Own(&'static [Debug]),
    /// A debug type or, if the flag is set, a template parameter.
    Type(bool),
    /// A composite that is a class or structure.
    Class,
    Positive,
    ArrayLength,
    Index,
    Void,
    Either(&'static Role, &'static Role),
}

use Role::{Free, Number};

const STRING: Role = Role::Core(&[Op::String]);
const CONSTANT: Role = Role::Core(&[Op::Constant]);
const NONE: Role = Role::Own(&[Debug::DebugInfoNone]);
const SOURCE: Role = Role::Own(&[Debug::DebugSource]);
const BASIC: Role = Role::Own(&[Debug::DebugTypeBasic]);
const TYPE: Role = Role::Type(false);
const GENERIC: Role = Role::Type(true);
const COMPOSITE: Role = Role::Own(&[Debug::DebugTypeComposite]);
const FIELD: Role = Role::Own(&[Debug::DebugTypeMember]);
const SIGNATURE: Role = Role::Own(&[Debug::DebugTypeFunction]);
const LOCAL: Role = Role::Own(&[Debug::DebugLocalVariable]);
const EXPRESSION: Role = Role::Own(&[Debug::DebugExpression]);
const INLINED: Role = Role::Own(&[Debug::DebugInlinedAt]);
const DECLARATION: Role = Role::Own(&[Debug::DebugFunctionDeclaration]);
const SCOPE: Role = Role::Own(&[
    Debug::DebugCompilationUnit,
    Debug::DebugFunction,
    Debug::DebugLexicalBlock,
    Debug::DebugTypeComposite,
]);
const MEMBER: Role = Role::Own(&[Debug::DebugTypeMember, Debug::DebugFunction, Debug::DebugTypeInheritance]);
const TEMPLATE_PARAMETER: Role =
    Role::Own(&[Debug::DebugTypeTemplateParameter, Debug::DebugTypeTemplateTemplateParameter]);
const GLOBAL: Role = Role::Core(&[
    Op::Variable,
    Op::UntypedVariableKHR,
    Op::Constant,
    Op::ConstantTrue,
    Op::ConstantFalse,
    Op::ConstantComposite,
    Op::ConstantSampler,
    Op::ConstantNull,
    Op::SpecConstant,
    Op::SpecConstantTrue,
    Op::SpecConstantFalse,
    Op::SpecConstantComposite,
    Op::SpecConstantOp,
]);
const STORAGE: Role = Role::Core(&[Op::Variable, Op::FunctionParameter]);

const fn optional(role: &'static Role) -> Role {
    Role::Either(role, &NONE)
}

/// The roles of an instruction's leading operands, and those that repeat after them.
#[rustfmt::skip]
fn roles(op: Debug, is_opencl: bool) -> (&'static [Role], &'static [Role]) {
    const SIZE: Role = optional(&CONSTANT);
    const MAYBE_TYPE: Role = optional(&TYPE);
    const FUNCTION: Role = optional(&Role::Core(&[Op::Function]));
    const VARIABLE: Role = optional(&GLOBAL);
    const DECLARED: Role = optional(&STORAGE);
    match op {
        Debug::DebugCompilationUnit => (&[Number, Number, SOURCE, Number], &[]),
        Debug::DebugSource => (&[STRING, STRING], &[]),
        Debug::DebugSourceContinued | Debug::DebugStoragePath => (&[STRING], &[]),
        Debug::DebugTypeBasic => (&[STRING, CONSTANT, Number, Number, Number], &[]),
        Debug::DebugTypePointer => (&[MAYBE_TYPE, Number, Number], &[]),
        Debug::DebugTypeQualifier => (&[TYPE, Number], &[]),
        Debug::DebugTypeArray => (&[TYPE], &[Role::ArrayLength]),
        Debug::DebugTypeVector => (&[BASIC, Role::Lanes], &[]),
        Debug::DebugTypeMatrix => (&[Role::Own(&[Debug::DebugTypeVector]), Role::Lanes], &[]),
        Debug::DebugTypeVectorIdEXT | Debug::DebugTypeCooperativeMatrixKHR => (&[BASIC], &[Role::Parameter]),
        Debug::DebugTypedef => (&[STRING, GENERIC, SOURCE, Number, Number, SCOPE], &[]),
        Debug::DebugTypeFunction => (&[Number, Role::Either(&GENERIC, &Role::Void)], &[GENERIC]),
        Debug::DebugTypeEnum =>
            (&[STRING, MAYBE_TYPE, SOURCE, Number, Number, SCOPE, Role::Positive, Number], &[CONSTANT, STRING]),
        Debug::DebugTypeComposite => (&[STRING, Number, SOURCE, Number, Number, SCOPE, STRING, SIZE, Number], &[MEMBER]),
        Debug::DebugTypeMember if is_opencl =>
            (&[STRING, GENERIC, SOURCE, Number, Number, COMPOSITE, CONSTANT, CONSTANT, Number, CONSTANT], &[]),
        Debug::DebugTypeMember =>
            (&[STRING, GENERIC, SOURCE, Number, Number, CONSTANT, CONSTANT, Number, CONSTANT], &[]),
        Debug::DebugTypeInheritance if is_opencl => (&[Role::Class, Role::Class, CONSTANT, CONSTANT], &[]),
        Debug::DebugTypeInheritance => (&[Role::Class, CONSTANT, CONSTANT, Number], &[]),
        Debug::DebugTypeTemplate =>
            (&[Role::Own(&[Debug::DebugTypeComposite, Debug::DebugFunction])], &[TEMPLATE_PARAMETER]),
        Debug::DebugTypeTemplateParameter => (&[STRING, TYPE, SIZE, SOURCE, Number, Number], &[]),
        Debug::DebugGlobalVariable =>
            (&[STRING, TYPE, SOURCE, Number, Number, SCOPE, STRING, VARIABLE, Number, FIELD], &[]),
        Debug::DebugFunction if is_opencl =>
            (&[STRING, SIGNATURE, SOURCE, Number, Number, SCOPE, STRING, Number, Number, FUNCTION, DECLARATION], &[]),
        Debug::DebugFunction | Debug::DebugFunctionDeclaration =>
            (&[STRING, SIGNATURE, SOURCE, Number, Number, SCOPE, STRING, Number, Number, DECLARATION], &[]),
        Debug::DebugFunctionDefinition => (&[Role::Own(&[Debug::DebugFunction]), Role::Core(&[Op::Function])], &[]),
        Debug::DebugLexicalBlock => (&[SOURCE, Number, Number, SCOPE, STRING], &[]),
        Debug::DebugScope => (&[SCOPE, INLINED], &[]),
        Debug::DebugInlinedAt => (&[Number, SCOPE, INLINED], &[]),
        Debug::DebugLocalVariable => (&[STRING, GENERIC, SOURCE, Number, Number, SCOPE, Number, Number], &[]),
        Debug::DebugDeclare => (&[LOCAL, DECLARED, EXPRESSION], &[Role::Index]),
        Debug::DebugValue => (&[LOCAL, Free, EXPRESSION], &[Role::Index]),
        Debug::DebugOperation => (&[], &[Number]),
        Debug::DebugExpression => (&[], &[Role::Own(&[Debug::DebugOperation])]),
        Debug::DebugLine => (&[SOURCE], &[Number]),
        Debug::DebugBuildIdentifier => (&[STRING, Number], &[]),
        Debug::DebugEntryPoint =>
            (&[Role::Own(&[Debug::DebugFunction]), Role::Own(&[Debug::DebugCompilationUnit]), STRING, STRING], &[]),
        _ => (&[], &[]),
    }
}

pub(super) fn instruction(cx: &Context, inst: InstRef, set: ExtInstSet, op: Debug) -> Check {
    let info = Info { cx, set };
    expect(cx, inst, RESULT, declared_by(Op::TypeVoid))?;
    let operands = inst.ids_from(FIRST);
    if is!(op, Debug::{DebugTypeVectorIdEXT | DebugTypeCooperativeMatrixKHR}) {
        let version = version(cx, inst.id_at(0))?;
        ensure!(
            cx,
            inst,
            version > FIRST_SHADER_VERSION,
            INSTRUCTION_SET_VERSION,
            "{} is newer than version {version} of its set, which the module imports",
            name_of(inst)
        );
    }
    let (leading, repeated) = roles(op, info.is_opencl());
    for (slot, (&id, role)) in operands.iter().zip(leading.iter().chain(repeated.iter().cycle())).enumerate() {
        ensure!(
            cx,
            inst,
            info.plays(id, role),
            DEBUG_OPERAND,
            "{} of {} must be {role}, which {} is not",
            slot_name(inst, slot.min(leading.len()) as Slot),
            name_of(inst),
            cx.show(id)
        );
    }
    if op == Debug::DebugTypeComposite
        && let Some(tag) = info.number(inst.id_at(FIRST + 1))
    {
        ensure!(cx, inst, tag <= 2, DEBUG_COMPOSITE_TAG, "{tag} is the tag of no class, structure or union");
    }
    if op == Debug::DebugFunctionDefinition {
        let first_block = cx.function_named(inst.id_at(FIRST + 1)).and_then(|function| cx.entry_block(function));
        ensure!(
            cx,
            inst,
            inst.block() == first_block,
            DEBUG_FUNCTION_DEFINITION,
            "this must stand in the first block of {}",
            cx.show(inst.id_at(FIRST + 1))
        );
    }
    Ok(())
}

/// The debug instructions of one set.
struct Info<'c> {
    cx: &'c Context<'c>,
    set: ExtInstSet,
}

impl Info<'_> {
    fn is_opencl(&self) -> bool {
        self.set == ExtInstSet::OpenClDebugInfo
    }

    fn op_of(&self, id: Id) -> Option<Debug> {
        let (set, number) = self.cx.def(id)?.ext_inst()?;
        is!(set, ExtInstSet::{OpenClDebugInfo | ShaderDebugInfo}).then_some(ShaderDebugOp(number))
    }

    fn operand(&self, id: Id, slot: usize) -> Id {
        self.cx.def(id).map_or(Id::NONE, |def| def.id_at(FIRST + slot))
    }

    fn number(&self, word: Id) -> Option<u32> {
        if self.is_opencl() { Some(word.0) } else { self.cx.u32_value(word) }
    }

    fn plays(&self, id: Id, role: &Role) -> bool {
        let cx = self.cx;
        match *role {
            Free => true,
            Number => self.is_opencl() || is_uint32_constant(cx, id),
            Role::Lanes => self.plays(id, &Number) && matches!(self.number(id), Some(1..=4)),
            Role::Parameter => cx.is_constant(id) && U32.accepts(cx, cx.value(id)),
            Role::Core(ops) => ops.contains(&cx.op_of(id)),
            Role::Own(ops) => self.op_of(id).is_some_and(|op| ops.contains(&op)),
            Role::Type(is_generic) => self.op_of(id).is_some_and(|op| {
                (Debug::DebugTypeBasic.0..=Debug::DebugTypeTemplate.0).contains(&op.0)
                    || is!(op, Debug::{DebugTypeMatrix | DebugTypeVectorIdEXT | DebugTypeCooperativeMatrixKHR})
                    || (is_generic && self.plays(id, &TEMPLATE_PARAMETER))
            }),
            Role::Class => {
                self.op_of(id) == Some(Debug::DebugTypeComposite)
                    && matches!(self.number(self.operand(id, 1)), Some(0 | 1))
            }
            Role::Positive => cx.op_of(id) == Op::Constant && cx.int_value(id).is_some_and(|value| value != 0),
            Role::ArrayLength if cx.is_constant(id) => {
                INT.bits(32 | 64).accepts(cx, cx.value(id)) && (!self.is_opencl() || self.plays(id, &Role::Positive))
            }
            Role::ArrayLength => self.is_counter(id, &[UNSIGNED_ENCODING]),
            Role::Index => cx.value(id).is_int() || self.is_counter(id, &[UNSIGNED_ENCODING, SIGNED_ENCODING]),
            Role::Void => cx.op_of(id) == Op::TypeVoid,
            Role::Either(first, second) => self.plays(id, first) || self.plays(id, second),
        }
    }

    /// Whether it describes a variable that holds a 32- or 64-bit integer in one of these encodings.
    fn is_counter(&self, id: Id, encodings: &[u32]) -> bool {
        let ty = self.operand(id, 1);
        self.plays(id, &Role::Own(&[Debug::DebugLocalVariable, Debug::DebugGlobalVariable]))
            && self.plays(ty, &BASIC)
            && matches!(self.cx.int_value(self.operand(ty, 1)), Some(32 | 64))
            && self.number(self.operand(ty, 2)).is_some_and(|encoding| encodings.contains(&encoding))
    }
}

const SIGNED_ENCODING: u32 = 4;
const UNSIGNED_ENCODING: u32 = 6;

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match *self {
            Role::Core(ops) => return write!(formatter, "an {}", one_of(ops)),
            Role::Own(ops) => return write!(formatter, "a {}", one_of(ops)),
            Role::Either(first, second) => return write!(formatter, "{first} or {second}"),
            Free => "anything",
            Number => "a 32-bit unsigned OpConstant",
            Role::Lanes => "a number from 1 to 4",
            Role::Parameter => "a 32-bit unsigned constant",
            Role::Type(_) => "a debug type",
            Role::Class => "a DebugTypeComposite of a class or structure",
            Role::Positive => "a positive integer OpConstant",
            Role::ArrayLength => "a 32- or 64-bit integer constant, or a debug variable of such an unsigned type",
            Role::Index => "an integer",
            Role::Void => "void",
        })
    }
}
