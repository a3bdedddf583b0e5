//! `NonSemantic.ClspvReflection`. The names that the grammar gives the operands say what each is.

use spirv_kit_grammar::{ClspvOp, ExtInstSet, InstInfo, Op};
use spirv_kit_ir::{Id, InstRef, view};

use super::{INSTRUCTION_SET_VERSION, is_uint32_constant, version};
use crate::context::{Context, Stages};
use crate::ops::signature::{expect, name_of};
use crate::ops::want::{RESULT, declared_by};
use crate::report::Check;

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
    let view::AnyExtInst { set: import, arguments: operands, .. } = inst.fields();
    let version = version(cx, import)?;
    let name = name_of(inst);
    ensure!(
        cx,
        import,
        (1..=NEWEST).contains(&version),
        INSTRUCTION_SET_VERSION,
        "clspv's reflection has versions 1 to {NEWEST}, not {version}"
    );
    expect(cx, inst, RESULT, declared_by(Op::TypeVoid))?;
    let added = ADDED.iter().rfind(|(first, _)| first.0 <= op.0).map_or(1, |&(_, version)| version);
    let kernel = inst.view::<view::clspv::Kernel>();
    // Version 5 gave `Kernel` its optional operands.
    let needed = if kernel.is_some_and(|kernel| kernel.num_arguments.is_some()) { 5 } else { added };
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
            cx.def_as::<view::ExtInst>(id).is_some_and(|def| def.set == import && def.instruction == op.0)
        };
        let (fits, wanted) = match role.name() {
            "Kernel" if op == ClspvOp::Kernel => {
                (kernel.is_some_and(|kernel| is_kernel(cx, id, kernel.name)), "a GLCompute entry point of that name")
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
    let name = cx.def_as::<view::String>(name).map(|def| def.string);
    let mut entries = cx.entries.iter().filter(|entry| entry.function == function);
    entries.clone().all(|entry| entry.stage == Stages::COMPUTE) && entries.any(|entry| Some(entry.name) == name)
}
