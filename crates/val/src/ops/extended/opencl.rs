//! `OpenCL.std`.

use spirv_kit_grammar::{Op, OpenClOp, StorageClass};
use spirv_kit_ir::view::opencl;
use spirv_kit_ir::{InstRef, view_family};

use crate::context::Context;
use crate::ops::signature::{RESULT_TYPE, expect, name_of};
use crate::ops::want::{
    ANY, FIRST, FLOAT, FLOATS, I32, INT, INTS, NUMBER, RESULT, SAME, SIZE, Want, component_type_of, declared_by,
    same_as,
};
use crate::report::Check;

const WRITABLE: &[StorageClass] =
    &[StorageClass::Generic, StorageClass::CrossWorkgroup, StorageClass::Workgroup, StorageClass::Function];
const READABLE: &[StorageClass] = &[
    StorageClass::UniformConstant,
    StorageClass::Generic,
    StorageClass::CrossWorkgroup,
    StorageClass::Workgroup,
    StorageClass::Function,
];
/// The numbers of components that OpenCL C has.
const LENGTHS: &[u32] = &[1, 2, 3, 4, 8, 16];

const REALS: Want = FLOATS.with_components(LENGTHS);
const WHOLES: Want = INTS.with_components(LENGTHS);
const VALUES: Want = WHOLES.or(FLOAT);
const GEOMETRIC: Want = FLOATS.with_components(&[1, 2, 3, 4]);
const EXPONENTS: Want = INTS.bits(32).component_count_of(RESULT);
const SHUFFLED: Want = NUMBER.vector().with_components(&[2, 4, 8, 16]);
const SHUFFLE_MASK: Want = INT.vector().sized_as(RESULT);
const HALF: Want = FLOAT.bits(16);
const WIDE: Want = FLOAT.bits(32 | 64);
const VOID: Want = declared_by(Op::TypeVoid);

signatures! { OpenClOp:
    acos | acosh | acospi | asin | asinh | asinpi | atan | atan2 | atanh | atanpi | atan2pi | cbrt | ceil | copysign
    | cos | cosh | cospi | erfc | erf | exp | exp2 | exp10 | expm1 | fabs | fdim | floor | fma | fmax | fmin | fmod
    | hypot | lgamma | log | log2 | log10 | log1p | logb | mad | maxmag | minmag | nextafter | pow | powr | remainder
    | rint | round | rsqrt | sin | sinh | sinpi | sqrt | tan | tanh | tanpi | tgamma | trunc
    | half_cos | half_divide | half_exp | half_exp2 | half_exp10 | half_log | half_log2 | half_log10 | half_powr
    | half_recip | half_rsqrt | half_sin | half_sqrt | half_tan
    | native_cos | native_divide | native_exp | native_exp2 | native_exp10 | native_log | native_log2 | native_log10
    | native_powr | native_recip | native_rsqrt | native_sin | native_sqrt | native_tan
    | fclamp | degrees | fmax_common | fmin_common | mix | radians | step | smoothstep | sign =>
        REALS, [SAME, SAME, SAME];
    fract | modf | sincos => REALS, [SAME, SAME.pointer_in(WRITABLE)];
    frexp | lgamma_r => REALS, [SAME, EXPONENTS.pointer_in(WRITABLE)];
    remquo => REALS, [SAME, SAME, EXPONENTS.pointer_in(WRITABLE)];
    ilogb => WHOLES.bits(32), [FLOATS.component_count_of(RESULT)];
    ldexp | pown | rootn => REALS, [SAME, EXPONENTS];
    nan => REALS, [INTS.sized_as(RESULT)];

    cross => FLOAT.vector().with_components(&[3, 4]), [SAME, SAME];
    distance | fast_distance | length | fast_length => FLOAT, [GEOMETRIC.scalars_of(RESULT), same_as(FIRST)];
    normalize | fast_normalize => GEOMETRIC, [SAME];

    s_abs | u_abs | s_abs_diff | u_abs_diff | s_add_sat | u_add_sat | s_sub_sat | u_sub_sat | s_hadd | u_hadd | s_rhadd
    | u_rhadd | s_clamp | u_clamp | s_mad_hi | u_mad_hi | s_mad_sat | u_mad_sat | s_max | u_max | s_min | u_min
    | s_mul_hi | u_mul_hi | clz | ctz | rotate | popcount => WHOLES, [SAME, SAME, SAME];
    s_mad24 | u_mad24 | s_mul24 | u_mul24 => WHOLES.bits(32), [SAME, SAME, SAME];
    u_upsample | s_upsample =>
        WHOLES.bits(16 | 32 | 64), [INTS.component_count_of(RESULT), same_as(FIRST)], then doubles_width;
    bitselect => VALUES, [SAME, SAME, SAME];
    select => VALUES, [SAME, SAME, INTS.sized_as(RESULT)];
    shuffle => SHUFFLED, [SHUFFLED.scalars_of(RESULT), SHUFFLE_MASK];
    shuffle2 => SHUFFLED, [SHUFFLED.scalars_of(RESULT), same_as(FIRST), SHUFFLE_MASK];

    vloadn => VALUES.vector(), [SIZE, component_type_of(RESULT).pointer_in(READABLE)], then loads_n;
    vload_half => FLOAT, [SIZE, HALF.pointer_in(READABLE)];
    vload_halfn | vloada_halfn => REALS.vector(), [SIZE, HALF.pointer_in(READABLE)], then loads_n;
    vstoren => VOID, [VALUES.vector(), SIZE, component_type_of(FIRST).pointer_in(WRITABLE)];
    vstore_half | vstore_half_r => VOID, [WIDE, SIZE, HALF.pointer_in(WRITABLE)];
    vstore_halfn | vstore_halfn_r | vstorea_halfn | vstorea_halfn_r =>
        VOID, [WIDE.vector().with_components(LENGTHS), SIZE, HALF.pointer_in(WRITABLE)];
    prefetch => VOID, [VALUES.pointer_in(&[StorageClass::CrossWorkgroup]), SIZE];
    printf => I32, [ANY.pointer_in(READABLE)], then format;
}

fn doubles_width(cx: &Context, inst: InstRef) -> Check {
    expect(cx, inst, FIRST, INTS.bits((cx.result_type(inst).width / 2) as u8))
}

view_family! {
    /// An instruction that loads `n` components.
    struct VectorLoad<'m> {
        n: u32,
    }
    opencl::Vloadn | opencl::VloadHalfn | opencl::VloadaHalfn => { n },
}

fn loads_n(cx: &Context, inst: InstRef) -> Check {
    let count = inst.fields::<VectorLoad>().n;
    let component_count = cx.result_type(inst).component_count;
    ensure!(
        cx,
        inst,
        count == component_count,
        RESULT_TYPE,
        "{} loads {count} components, but its result has {component_count}",
        name_of(inst)
    );
    Ok(())
}

fn format(cx: &Context, inst: InstRef) -> Check {
    let is_relaxed = cx.declares_extension("SPV_EXT_relaxed_printf_string_address_space");
    let classes = if is_relaxed { READABLE } else { &[StorageClass::UniformConstant] };
    let text = cx.pointee_type(inst.fields::<opencl::Printf>().format);
    // The pointer is to the whole string, or to its first byte.
    let is_array_of_bytes = INT.bits(8).array().accepts(cx, text);
    expect(cx, inst, FIRST, if is_array_of_bytes { ANY } else { INT.bits(8) }.pointer_in(classes))
}
