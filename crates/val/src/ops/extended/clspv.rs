//! `NonSemantic.ClspvReflection`. The names that the grammar gives the operands say what each is.

use super::{FIRST, INSTRUCTION_SET_VERSION, is_uint32_constant, version};
use crate::ops::signature::name_of;
use crate::ops::vocabulary::*;

rules! {
    /// The operands of clspv's reflection are strings, 32-bit unsigned constants, and `Kernel` or `ArgumentInfo`
    /// instructions of the same import. A `Kernel` names a `GLCompute` entry point.
    REFLECTION_OPERAND;
}

const NEWEST: u32 = 7;

/// The first instruction of each version after 1.
const ADDED: [(ClspvOp, u32); 4] = [
    (ClspvOp::SpecConstantSubgroupMaxSize, 2),
    (ClspvOp::ArgumentPointerPushConstant, 3),
    (ClspvOp::ArgumentStorageTexelBuffer, 4),
    (ClspvOp::ConstantDataPointerPushConstant, 5),
];

pub(super) fn instruction(cx: &Context, inst: InstRef, op: ClspvOp) -> Check {
    let (version, name, operands) = (version(cx, inst.id_at(0))?, name_of(inst), inst.ids_from(FIRST));
    ensure!(
        cx,
        inst.id_at(0),
        (1..=NEWEST).contains(&version),
        INSTRUCTION_SET_VERSION,
        "clspv's reflection has versions 1 to {NEWEST}, not {version}"
    );
    expect(cx, inst, RESULT, declared_by(Op::TypeVoid))?;
    let added = ADDED.iter().rfind(|(first, _)| first.0 <= op.0).map_or(1, |&(_, version)| version);
    let needed = if op == ClspvOp::Kernel && operands.len() > 2 { 5 } else { added };
    ensure!(
        cx,
        inst,
        version >= needed,
        INSTRUCTION_SET_VERSION,
        "this {name} needs version {needed} of its set, but the module imports {version}"
    );
    let roles = ExtInstSet::ClspvReflection.inst(op.0).map_or(&[][..], InstInfo::operands);
    let repeated = roles.last().filter(|_| op == ClspvOp::PrintfInfo).into_iter().cycle();
    for (&id, role) in operands.iter().zip(roles.iter().chain(repeated)) {
        let is_own = |op: ClspvOp| {
            cx.def(id)
                .is_some_and(|def| def.op() == Op::ExtInst && def.operands().starts_with(&[inst.word_at(0), op.0]))
        };
        let (fits, wanted) = match role.name() {
            "Kernel" if op == ClspvOp::Kernel => {
                (is_kernel(cx, id, inst.id_at(FIRST + 1)), "a GLCompute entry point of that name")
            }
            "Kernel" | "Decl" => (is_own(ClspvOp::Kernel), "a Kernel of the same import"),
            "ArgInfo" => (is_own(ClspvOp::ArgumentInfo), "an ArgumentInfo of the same import"),
            "Name" | "Type Name" | "Attributes" | "Data" | "FormatString" => {
                (cx.op_of(id) == Op::String, "an OpString")
            }
            "Variable" => continue,
            _ => (is_uint32_constant(cx, id), "a 32-bit unsigned OpConstant"),
        };
        ensure!(
            cx,
            inst,
            fits,
            REFLECTION_OPERAND,
            "'{}' of {name} must be {wanted}, which {} is not",
            role.name(),
            cx.show(id)
        );
    }
    Ok(())
}

fn is_kernel(cx: &Context, function: Id, name: Id) -> bool {
    let name = cx.def(name).filter(|def| def.op() == Op::String).map(|def| def.string_at(0));
    let mut entries = cx.entries.iter().filter(|entry| entry.function == function);
    entries.clone().all(|entry| entry.stage == Stages::COMPUTE) && entries.any(|entry| Some(entry.name) == name)
}
