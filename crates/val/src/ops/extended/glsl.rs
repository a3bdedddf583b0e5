//! `GLSL.std.450`.

use super::FIRST;
use crate::memory::access::writable;
use crate::ops::arithmetic::stage_float;
use crate::ops::signature::name_of;
use crate::ops::vocabulary::*;

const LIKE_RESULT: Want = INTS.sized_as(RESULT);
const NARROW: Want = FLOATS.bits(16 | 32);
const MEASURED: Want = FLOATS.scalars_of(RESULT);
const STRUCT: Want = declared_by(Op::TypeStruct);
const EXPONENTS: Want = INTS.bits(16 | 32);

signatures! { GlslOp:
    Round | RoundEven | Trunc | FAbs | FSign | Floor | Ceil | Fract | Sqrt | InverseSqrt | FMin | FMax | FClamp | FMix
    | Step | SmoothStep | Fma | Normalize | FaceForward | Reflect | NMin | NMax | NClamp => FLOATS, [SAME, SAME, SAME];
    Radians | Degrees | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh | Atan2 | Pow
    | Exp | Log | Exp2 | Log2 => NARROW, [SAME, SAME];
    SAbs | SSign | UMin | SMin | UMax | SMax | UClamp | SClamp | FindILsb =>
        INTS, [LIKE_RESULT, LIKE_RESULT, LIKE_RESULT];
    FindSMsb | FindUMsb => INTS.bits(32), [LIKE_RESULT];
    IMix => ANY, [], then |cx, inst| fail!(cx, inst, RESULT_TYPE, "IMix is reserved; use OpSelect");
    Determinant => scalar_of(0), [FLOAT.matrix()], then square;
    MatrixInverse => FLOAT.matrix(), [SAME], then square;
    Modf => FLOATS, [SAME, SAME.behind(&[])], then stores_part;
    ModfStruct => STRUCT, [FLOATS], then split;
    Frexp => FLOATS, [SAME, EXPONENTS.lanes_of(RESULT).behind(&[])], then stores_exponent;
    FrexpStruct => STRUCT, [FLOATS], then split;
    Ldexp => FLOATS, [SAME, INTS.lanes_of(RESULT)];
    PackSnorm4x8 | PackUnorm4x8 => I32, [F32.times(4)];
    PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 => I32, [F32.times(2)];
    PackDouble2x32 => FLOAT.bits(64), [I32.times(2)];
    UnpackSnorm4x8 | UnpackUnorm4x8 => F32.times(4), [I32];
    UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16 => F32.times(2), [I32];
    UnpackDouble2x32 => I32.times(2), [FLOAT.bits(64)];
    Length | Distance => FLOAT, [MEASURED, MEASURED.lanes_of(0)];
    Cross => FLOAT.times(3), [SAME, SAME];
    Refract => FLOATS, [SAME, SAME, FLOAT];
    InterpolateAtCentroid | InterpolateAtSample => FLOATS, [ANY, I32], in Stages::FRAGMENT, then interpolate;
    InterpolateAtOffset => FLOATS, [ANY, FLOAT.times(2)], in Stages::FRAGMENT, then interpolate;
}

fn square(cx: &Context, inst: InstRef) -> Check {
    let matrix = argument(cx, inst, 0);
    ensure!(
        cx,
        inst,
        matrix.lanes == matrix.count,
        OPERAND_TYPE,
        "{} needs a square matrix, which {} is not",
        name_of(inst),
        cx.show(matrix.id)
    );
    Ok(())
}

fn stores_part(cx: &Context, inst: InstRef) -> Check {
    let pointer = inst.id_at(FIRST + 1);
    cx.value(pointer).storage.map_or(Ok(()), |class| writable(cx, inst, pointer, class))
}

fn stores_exponent(cx: &Context, inst: InstRef) -> Check {
    stores_part(cx, inst)?;
    exponent(cx, inst, cx.target(inst.id_at(FIRST + 1)))
}

fn exponent(cx: &Context, inst: InstRef, ty: &Ty) -> Check {
    ensure!(
        cx,
        inst,
        ty.width != 16 || cx.declares_extension("SPV_AMD_gpu_shader_int16"),
        OPERAND_TYPE,
        "a 16-bit exponent needs the extension SPV_AMD_gpu_shader_int16"
    );
    Ok(())
}

fn split(cx: &Context, inst: InstRef) -> Check {
    let (value, is_modf) = (argument(cx, inst, 0), inst.glsl_op() == Some(GlslOp::ModfStruct));
    let second = match *cx.members(inst.ty()) {
        [first, second] if first == value.id => cx.info(second),
        _ => &Ty::NONE,
    };
    let fits =
        if is_modf { second.id == value.id } else { EXPONENTS.accepts(cx, second) && second.lanes == value.lanes };
    ensure!(
        cx,
        inst,
        fits,
        RESULT_TYPE,
        "{} gives a structure of {} and {}, which {} is not",
        name_of(inst),
        cx.show(value.id),
        if is_modf { "the same again" } else { "as many 32-bit integers" },
        cx.show(inst.ty())
    );
    if is_modf { Ok(()) } else { exponent(cx, inst, second) }
}

fn interpolate(cx: &Context, inst: InstRef) -> Check {
    needs(cx, inst, Capability::InterpolationFunction, "interpolation")?;
    expect(cx, inst, RESULT, stage_float(cx))?;
    if inst.glsl_op() == Some(GlslOp::InterpolateAtOffset) {
        expect(cx, inst, 1, stage_float(cx))?;
    }
    // HLSL compilers pass the loaded value, and legalization replaces it with its pointer.
    let load = cx.def(inst.id_at(FIRST)).filter(|def| def.op() == Op::Load && cx.options.before_hlsl_legalization);
    let pointer = load.map_or(inst.id_at(FIRST), |load| load.id_at(0));
    expect_value(cx, inst, pointer, "the interpolant", ANY.behind(&[StorageClass::Input]))?;
    ensure!(
        cx,
        inst,
        cx.target(pointer).id == inst.ty(),
        OPERAND_TYPE,
        "the interpolant {} must point to the result type, {}",
        cx.show(pointer),
        cx.show(inst.ty())
    );
    Ok(())
}
