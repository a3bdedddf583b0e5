//! Integer and mixed-precision dot products.

use spirv_kit_grammar::{Capability, Op, OperandKind};
use spirv_kit_ir::InstRef;

use super::signature::{RESULT_TYPE, argument, expect, needs};
use super::want::{ANY_FLOAT, F32, FIRST, I32, INT, INTS, RESULT, SAME, SECOND, UINT, UINTS, Want};
use crate::context::Context;
use crate::report::Check;

rules! {
    /// A dot product of scalars needs the operand `PackedVectorFormat4x8Bit` to say how they hold vectors.
    PACKED_VECTOR_FORMAT;
}

const HALVES: Want = ANY_FLOAT.bits(16).times(2);
const QUARTERS: Want = ANY_FLOAT.bits(8).times(4);

signatures! { Op:
    SDot | SUDot => INT, [INTS, INTS.sized_as(FIRST)], then integer;
    UDot => UINT, [INTS, INTS.sized_as(FIRST)], then integer;
    SDotAccSat | SUDotAccSat => INT, [INTS, INTS.sized_as(FIRST), SAME], then integer;
    UDotAccSat => UINT, [INTS, INTS.sized_as(FIRST), SAME], then integer;
    FDot2MixAcc32VALVE => F32, [HALVES, HALVES.scalars_of(FIRST), SAME], then mixed;
    FDot2MixAcc16VALVE => ANY_FLOAT.bits(16), [HALVES.scalars_of(RESULT), HALVES.scalars_of(FIRST), SAME], then mixed;
    FDot4MixAcc32VALVE => F32, [QUARTERS, QUARTERS, SAME];
}

fn integer(cx: &Context, inst: InstRef) -> Check {
    let op = inst.op();
    let input = argument(cx, inst, FIRST);
    // A scalar stands for a packed vector.
    if input.is_scalar() {
        expect(cx, inst, FIRST, I32)?;
        needs(cx, inst, Capability::DotProductInput4x8BitPacked, "packed vectors")?;
        ensure!(
            cx,
            inst,
            inst.operand_kinds().contains(&OperandKind::PackedVectorFormat),
            PACKED_VECTOR_FORMAT,
            "{op} takes scalars, but does not say how they are packed"
        );
        return Ok(());
    }
    if !(INT.bits(8).times(4).accepts(cx, input) && cx.has(Capability::DotProductInput4x8Bit)) {
        needs(cx, inst, Capability::DotProductInputAll, "vectors of this type")?;
    }
    // `OpSUDot` multiplies a signed vector by an unsigned one.
    if is!(op, Op::{UDot | UDotAccSat}) {
        expect(cx, inst, FIRST, UINTS)?;
    }
    if !is!(op, Op::{SDot | SDotAccSat}) {
        expect(cx, inst, SECOND, UINTS)?;
    }
    ensure!(
        cx,
        inst,
        cx.result_type(inst).width >= input.width,
        RESULT_TYPE,
        "the result of {op} must be at least as wide as the components of {}",
        cx.show(input.id)
    );
    Ok(())
}

fn mixed(cx: &Context, inst: InstRef) -> Check {
    let capability = match argument(cx, inst, FIRST).encoding {
        Some(_) => Capability::DotProductBFloat16AccVALVE,
        None if inst.op() == Op::FDot2MixAcc32VALVE => Capability::DotProductFloat16AccFloat32VALVE,
        None => Capability::DotProductFloat16AccFloat16VALVE,
    };
    needs(cx, inst, capability, "floats of this encoding")
}
