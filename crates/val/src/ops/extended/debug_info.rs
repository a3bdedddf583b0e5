//! `OpenCL.DebugInfo.100` and `NonSemantic.Shader.DebugInfo`, which number the instructions that they share alike.

use std::fmt;

use spirv_kit_grammar::{ExtInstSet, Op, ShaderDebugOp};
use spirv_kit_ir::view::{opencl_debug, shader_debug};
use spirv_kit_ir::{Id, InstRef, view, view_family};

use super::{INSTRUCTION_SET_VERSION, is_uint32_constant, version};
use crate::context::Context;
use crate::ops::signature::{expect, name_of, slot_name};
use crate::ops::want::{INT, RESULT, Slot, U32, declared_by};
use crate::report::{Check, one_of};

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
    /// Anything.
    Free,
    /// A literal in OpenCL's set, and a 32-bit unsigned constant in the other.
    Number,
    /// A number from 1 to 4.
    ComponentCount,
    /// A 32-bit unsigned constant that may be specialized.
    Parameter,
    /// The result of one of these core instructions.
    Core(&'static [Op]),
    /// The result of one of these debug instructions.
    Own(&'static [Debug]),
    /// A debug type.
    Type,
    /// A debug type or a template parameter.
    GenericType,
    /// A composite that is a class or structure.
    Class,
    /// An `OpConstant` above zero.
    Positive,
    ArrayLength,
    Index,
    Void,
    Either(&'static Role, &'static Role),
}

const STRING: Role = Role::Core(&[Op::String]);
const CONSTANT: Role = Role::Core(&[Op::Constant]);
const NONE: Role = Role::Own(&[Debug::DebugInfoNone]);
const SOURCE: Role = Role::Own(&[Debug::DebugSource]);
const BASIC: Role = Role::Own(&[Debug::DebugTypeBasic]);
const TYPE: Role = Role::Type;
const GENERIC: Role = Role::GenericType;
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
fn roles(op: Debug, set: ExtInstSet) -> (&'static [Role], &'static [Role]) {
    use Role::{Free, Number};
    let is_opencl = set == ExtInstSet::OpenClDebugInfo;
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
        Debug::DebugTypeVector => (&[BASIC, Role::ComponentCount], &[]),
        Debug::DebugTypeMatrix => (&[Role::Own(&[Debug::DebugTypeVector]), Role::ComponentCount], &[]),
        Debug::DebugTypeVectorIdEXT | Debug::DebugTypeCooperativeMatrixKHR => (&[BASIC], &[Role::Parameter]),
        Debug::DebugTypedef => (&[STRING, GENERIC, SOURCE, Number, Number, SCOPE], &[]),
        Debug::DebugTypeFunction => (&[Number, Role::Either(&GENERIC, &Role::Void)], &[GENERIC]),
        Debug::DebugTypeEnum =>
            (&[STRING, MAYBE_TYPE, SOURCE, Number, Number, SCOPE, Role::Positive, Number], &[CONSTANT, STRING]),
        Debug::DebugTypeComposite =>
            (&[STRING, Number, SOURCE, Number, Number, SCOPE, STRING, SIZE, Number], &[MEMBER]),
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
    let view::AnyExtInst { set: import, arguments: operands, .. } = inst.fields();
    if is!(op, Debug::{DebugTypeVectorIdEXT | DebugTypeCooperativeMatrixKHR}) {
        let version = version(cx, import)?;
        ensure!(
            cx,
            inst,
            version > FIRST_SHADER_VERSION,
            INSTRUCTION_SET_VERSION,
            "{} is newer than version {version} of its set, which the module imports",
            name_of(inst)
        );
    }
    let (leading, repeated) = roles(op, set);
    for (slot, (&id, role)) in operands.iter().zip(leading.iter().chain(repeated.iter().cycle())).enumerate() {
        ensure!(
            cx,
            inst,
            info.plays(id, role),
            DEBUG_OPERAND,
            "{} of {} must be {role}, which {} is not",
            slot_name(inst, Slot::at(slot.min(leading.len()))),
            name_of(inst),
            cx.show(id)
        );
    }
    if let Some(tag) = inst.view::<CompositeType>().and_then(|composite| info.number(composite.tag)) {
        let is_known = matches!(tag, CLASS_TAG | STRUCTURE_TAG | UNION_TAG);
        ensure!(cx, inst, is_known, DEBUG_COMPOSITE_TAG, "{tag} is the tag of no class, structure or union");
    }
    if let Some(shader_debug::DebugFunctionDefinition { definition, .. }) = inst.view() {
        let first_block = cx.function_named(definition).and_then(|function| cx.entry_block(function));
        ensure!(
            cx,
            inst,
            inst.block() == first_block,
            DEBUG_FUNCTION_DEFINITION,
            "this must stand in the first block of {}",
            cx.show(definition)
        );
    }
    Ok(())
}

// In these views a number is a word that `Info::number` reads: a literal in OpenCL's set, and an id in the other.
view_family! {
    struct CompositeType<'m> {
        tag: u32,
    }
    opencl_debug::DebugTypeComposite => { tag },
    shader_debug::DebugTypeComposite => { tag; tag = tag.0 },
}

view_family! {
    struct BasicType<'m> {
        size: Id,
        encoding: u32,
    }
    opencl_debug::DebugTypeBasic => { size, encoding },
    shader_debug::DebugTypeBasic => { size, encoding; encoding = encoding.0 },
}

view_family! {
    struct Variable<'m> {
        ty: Id,
    }
    opencl_debug::DebugLocalVariable | opencl_debug::DebugGlobalVariable | shader_debug::DebugLocalVariable
    | shader_debug::DebugGlobalVariable => { ty },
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

    fn number(&self, word: u32) -> Option<u32> {
        if self.is_opencl() { Some(word) } else { self.cx.u32_value(Id(word)) }
    }

    /// Whether an operand is what its role asks for.
    fn plays(&self, id: Id, role: &Role) -> bool {
        let cx = self.cx;
        match *role {
            Role::Free => true,
            Role::Number => self.is_opencl() || is_uint32_constant(cx, id),
            Role::ComponentCount => self.plays(id, &Role::Number) && matches!(self.number(id.0), Some(1..=4)),
            Role::Parameter => cx.is_constant(id) && U32.accepts(cx, cx.value_type(id)),
            Role::Core(ops) => ops.contains(&cx.op_of(id)),
            Role::Own(ops) => self.op_of(id).is_some_and(|op| ops.contains(&op)),
            Role::Type => self.op_of(id).is_some_and(|op| {
                // The first version of the sets numbers its types in one run.
                (Debug::DebugTypeBasic.0..=Debug::DebugTypeTemplate.0).contains(&op.0)
                    || is!(op, Debug::{DebugTypeMatrix | DebugTypeVectorIdEXT | DebugTypeCooperativeMatrixKHR})
            }),
            Role::GenericType => self.plays(id, &Role::Type) || self.plays(id, &TEMPLATE_PARAMETER),
            Role::Class => {
                let tag = cx.def_as::<CompositeType>(id).and_then(|composite| self.number(composite.tag));
                matches!(tag, Some(CLASS_TAG | STRUCTURE_TAG))
            }
            Role::Positive => cx.op_of(id) == Op::Constant && cx.int_value(id).is_some_and(|value| value != 0),
            Role::ArrayLength if cx.is_constant(id) => {
                INT.bits(32 | 64).accepts(cx, cx.value_type(id))
                    && (!self.is_opencl() || self.plays(id, &Role::Positive))
            }
            Role::ArrayLength => self.is_counter(id, &[UNSIGNED_ENCODING]),
            Role::Index => cx.value_type(id).is_int() || self.is_counter(id, &[UNSIGNED_ENCODING, SIGNED_ENCODING]),
            Role::Void => cx.op_of(id) == Op::TypeVoid,
            Role::Either(first, second) => self.plays(id, first) || self.plays(id, second),
        }
    }

    /// Whether it describes a variable that holds a 32- or 64-bit integer in one of these encodings.
    fn is_counter(&self, id: Id, encodings: &[u32]) -> bool {
        let Some(variable) = self.cx.def_as::<Variable>(id) else { return false };
        let Some(ty) = self.cx.def_as::<BasicType>(variable.ty) else { return false };
        matches!(self.cx.int_value(ty.size), Some(32 | 64))
            && self.number(ty.encoding).is_some_and(|encoding| encodings.contains(&encoding))
    }
}

const CLASS_TAG: u32 = 0;
const STRUCTURE_TAG: u32 = 1;
const UNION_TAG: u32 = 2;

const SIGNED_ENCODING: u32 = 4;
const UNSIGNED_ENCODING: u32 = 6;

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match *self {
            Role::Core(ops) => return write!(formatter, "an {}", one_of(ops)),
            Role::Own(ops) => return write!(formatter, "a {}", one_of(ops)),
            Role::Either(first, second) => return write!(formatter, "{first} or {second}"),
            Role::Free => "anything",
            Role::Number => "a 32-bit unsigned OpConstant",
            Role::ComponentCount => "a number from 1 to 4",
            Role::Parameter => "a 32-bit unsigned constant",
            Role::Type | Role::GenericType => "a debug type",
            Role::Class => "a DebugTypeComposite of a class or structure",
            Role::Positive => "a positive integer OpConstant",
            Role::ArrayLength => "a 32- or 64-bit integer constant, or a debug variable of such an unsigned type",
            Role::Index => "an integer",
            Role::Void => "void",
        })
    }
}
