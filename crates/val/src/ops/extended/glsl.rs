//! `GLSL.std.450`.

use spirv_kit_grammar::{Capability, GlslOp, Op, StorageClass};
use spirv_kit_ir::view::glsl;
use spirv_kit_ir::{Id, InstRef, view, view_family};

use crate::context::{Context, Stages, Ty};
use crate::memory::access::writable;
use crate::ops::arithmetic::stage_float;
use crate::ops::signature::{OPERAND_TYPE, RESULT_TYPE, argument, expect, expect_value, name_of, needs};
use crate::ops::want::{
    ANY, F32, FIRST, FLOAT, FLOATS, I32, INTS, RESULT, SAME, SECOND, Want, component_type_of, declared_by,
};
use crate::report::Check;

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
    Determinant => component_type_of(FIRST), [FLOAT.matrix()], then square;
    MatrixInverse => FLOAT.matrix(), [SAME], then square;
    Modf => FLOATS, [SAME, SAME.pointer()], then stores_whole_part;
    ModfStruct => STRUCT, [FLOATS], then split;
    Frexp => FLOATS, [SAME, EXPONENTS.component_count_of(RESULT).pointer()], then stores_exponent;
    FrexpStruct => STRUCT, [FLOATS], then split;
    Ldexp => FLOATS, [SAME, INTS.component_count_of(RESULT)];
    PackSnorm4x8 | PackUnorm4x8 => I32, [F32.times(4)];
    PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 => I32, [F32.times(2)];
    PackDouble2x32 => FLOAT.bits(64), [I32.times(2)];
    UnpackSnorm4x8 | UnpackUnorm4x8 => F32.times(4), [I32];
    UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16 => F32.times(2), [I32];
    UnpackDouble2x32 => I32.times(2), [FLOAT.bits(64)];
    Length | Distance => FLOAT, [MEASURED, MEASURED.component_count_of(FIRST)];
    Cross => FLOAT.times(3), [SAME, SAME];
    Refract => FLOATS, [SAME, SAME, FLOAT];
    InterpolateAtCentroid | InterpolateAtSample => FLOATS, [ANY, I32], in Stages::FRAGMENT, then interpolate;
    InterpolateAtOffset => FLOATS, [ANY, FLOAT.times(2)], in Stages::FRAGMENT, then interpolate;
}

fn square(cx: &Context, inst: InstRef) -> Check {
    let matrix = argument(cx, inst, FIRST);
    ensure!(
        cx,
        inst,
        matrix.component_count == matrix.count,
        OPERAND_TYPE,
        "{} needs a square matrix, which {} is not",
        name_of(inst),
        cx.show(matrix.id)
    );
    Ok(())
}

fn writes_through(cx: &Context, inst: InstRef, pointer: Id) -> Check {
    cx.value_type(pointer).storage.map_or(Ok(()), |class| writable(cx, inst, pointer, class))
}

fn stores_whole_part(cx: &Context, inst: InstRef) -> Check {
    writes_through(cx, inst, inst.fields::<glsl::Modf>().i)
}

fn stores_exponent(cx: &Context, inst: InstRef) -> Check {
    let pointer = inst.fields::<glsl::Frexp>().exp;
    writes_through(cx, inst, pointer)?;
    exponent(cx, inst, cx.pointee_type(pointer))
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

/// `ModfStruct` and `FrexpStruct` give both parts of a float as a structure.
fn split(cx: &Context, inst: InstRef) -> Check {
    let value = argument(cx, inst, FIRST);
    let is_modf = inst.is::<glsl::ModfStruct>();
    let second = match *cx.members(inst.ty()) {
        [first, second] if first == value.id => cx.type_info(second),
        _ => &Ty::NONE,
    };
    let fits = if is_modf {
        second.id == value.id
    } else {
        EXPONENTS.accepts(cx, second) && second.component_count == value.component_count
    };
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

view_family! {
    /// Any of the `InterpolateAt` instructions.
    struct Interpolation<'m> {
        interpolant: Id,
    }
    glsl::InterpolateAtCentroid | glsl::InterpolateAtSample | glsl::InterpolateAtOffset => { interpolant },
}

fn interpolate(cx: &Context, inst: InstRef) -> Check {
    needs(cx, inst, Capability::InterpolationFunction, "interpolation")?;
    expect(cx, inst, RESULT, stage_float(cx))?;
    if inst.is::<glsl::InterpolateAtOffset>() {
        expect(cx, inst, SECOND, stage_float(cx))?;
    }
    // HLSL compilers pass the loaded value, and legalization replaces it with its pointer.
    let Interpolation { interpolant, .. } = inst.fields();
    let load = cx.def_as::<view::Load>(interpolant).filter(|_| cx.options.before_hlsl_legalization);
    let pointer = load.map_or(interpolant, |load| load.pointer);
    expect_value(cx, inst, pointer, "the interpolant", ANY.pointer_in(&[StorageClass::Input]))?;
    ensure!(
        cx,
        inst,
        cx.pointee_type(pointer).id == inst.ty(),
        OPERAND_TYPE,
        "the interpolant {} must point to the result type, {}",
        cx.show(pointer),
        cx.show(inst.ty())
    );
    Ok(())
}
