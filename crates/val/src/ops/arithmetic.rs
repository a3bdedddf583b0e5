//! Arithmetic, bit, logical and relational instructions, and derivatives.

use spirv_kit_grammar::{AddressingModel, Capability, ExecutionMode, Op, Version};
use spirv_kit_ir::{InstRef, view};

use super::signature::{INSTRUCTION_STAGE, OPERAND_TYPE, RESULT_TYPE, argument, expect, needs};
use super::want::{
    ANY, ANY_FLOAT, BOOL, BOOLS, F32, FIRST, FLOAT, FLOATS, INT, INTS, RESULT, SAME, SECOND, Slot, UINTS, Want,
    component_type_of, declared_by, element_of, same_as,
};
use crate::context::{Context, Form, Holds, Stages, Ty};
use crate::families::effective_opcode;
use crate::report::Check;

rules! {
    /// In a product of matrices and vectors, the left side has as many columns as the right has rows, and the result
    /// has the rows of the left and the columns of the right.
    PRODUCT_SHAPE;
    /// Under Vulkan, the bit field, reverse and count instructions work on 32-bit integers. Where `maintenance9` is
    /// enabled, pass `--allow-vulkan-32-bit-bitwise`.
    BIT_BASE_WIDTH = vuid "RuntimeSpirv-None-10824";
    /// Outside fragment shaders, an implicit level of detail needs the execution mode `DerivativeGroupQuadsKHR` or
    /// `DerivativeGroupLinearKHR` to say which invocations are neighbours.
    DERIVATIVE_GROUP;
}

/// Integers may differ from the result in their signedness.
const LIKE_RESULT: Want = INTS.sized_as(RESULT);
const INT_TERM: Want = LIKE_RESULT.or_cooperative();
const FLOAT_VECTOR: Want = FLOAT.vector();
const MATRIX: Want = FLOAT.matrix();
const DOT_TERM: Want = ANY_FLOAT.vector().scalars_of(RESULT);
const STRUCT: Want = declared_by(Op::TypeStruct);

signatures! { Op:
    FNegate | FAdd | FSub | FDiv => FLOATS.or_cooperative(), [SAME, SAME];
    FMul => FLOATS.or_cooperative(), [SAME, SAME], then multiply;
    FRem | FMod => FLOATS, [SAME, SAME];
    FmaKHR => FLOATS, [SAME, SAME, SAME];
    BFloat16MulAddQCOM => F32, [ANY_FLOAT.bits(16), same_as(FIRST), SAME], then multiplies_bfloat16;
    SNegate | IAdd | ISub | SDiv => INTS.or_cooperative(), [INT_TERM, INT_TERM];
    IMul => INTS.or_cooperative(), [INT_TERM, INT_TERM], then multiply;
    SRem | SMod | BitwiseOr | BitwiseXor | BitwiseAnd | Not => INTS, [LIKE_RESULT, LIKE_RESULT];
    UDiv => UINTS.or_cooperative(), [SAME, SAME];
    UMod => UINTS, [SAME, SAME];
    IAddCarry | ISubBorrow | UMulExtended => STRUCT, [UINTS, same_as(FIRST)], then two_halves;
    SMulExtended => STRUCT, [INTS, same_as(FIRST)], then two_halves;

    Dot => ANY_FLOAT, [DOT_TERM, DOT_TERM.component_count_of(FIRST)], then dot;
    VectorTimesScalar => FLOAT_VECTOR, [SAME, component_type_of(RESULT)];
    MatrixTimesScalar => ANY, [SAME, component_type_of(RESULT)], then scaled_matrix;
    VectorTimesMatrix => FLOAT_VECTOR, [FLOAT_VECTOR.scalars_of(RESULT), MATRIX.scalars_of(RESULT)], then product;
    MatrixTimesVector => FLOAT_VECTOR, [MATRIX.scalars_of(RESULT), FLOAT_VECTOR.scalars_of(RESULT)], then product;
    MatrixTimesMatrix => MATRIX, [MATRIX.scalars_of(RESULT), MATRIX.scalars_of(RESULT)], then product;
    OuterProduct => MATRIX, [element_of(RESULT), FLOAT_VECTOR.scalars_of(RESULT)], then product;

    ShiftRightLogical | ShiftRightArithmetic | ShiftLeftLogical => INTS, [LIKE_RESULT, INTS.component_count_of(RESULT)];
    BitFieldInsert => INTS, [SAME, SAME, INT, INT], then bit_base;
    BitFieldSExtract | BitFieldUExtract | BitReverse => INTS, [SAME, INT, INT], then bit_base;
    BitCount => INTS, [INTS.component_count_of(RESULT)], then bit_base;

    Any | All => BOOL, [BOOL.vector()];
    LogicalEqual | LogicalNotEqual | LogicalOr | LogicalAnd | LogicalNot => BOOLS, [SAME, SAME];
    IsNan | IsInf | IsFinite | IsNormal | SignBitSet | LessOrGreater | Ordered | Unordered
    | FOrdEqual | FOrdNotEqual | FOrdLessThan | FOrdGreaterThan | FOrdLessThanEqual | FOrdGreaterThanEqual
    | FUnordEqual | FUnordNotEqual | FUnordLessThan | FUnordGreaterThan | FUnordLessThanEqual | FUnordGreaterThanEqual
        => BOOLS, [FLOATS.component_count_of(RESULT), same_as(FIRST)];
    IEqual | INotEqual | UGreaterThan | SGreaterThan | UGreaterThanEqual | SGreaterThanEqual
    | ULessThan | SLessThan | ULessThanEqual | SLessThanEqual =>
        BOOLS, [INTS.component_count_of(RESULT), INTS.sized_as(FIRST)];
    Select => ANY, [BOOLS, SAME, SAME], then select;

    DPdx | DPdy | Fwidth | DPdxFine | DPdyFine | FwidthFine | DPdxCoarse | DPdyCoarse | FwidthCoarse =>
        FLOATS, [SAME], then derivative;
}

fn multiply(cx: &Context, inst: InstRef) -> Check {
    ensure!(
        cx,
        inst,
        cx.op_of(inst.ty()) != Op::TypeCooperativeMatrixNV,
        RESULT_TYPE,
        "{} cannot multiply the elements of an OpTypeCooperativeMatrixNV",
        effective_opcode(inst)
    );
    Ok(())
}

/// The result holds the low and the high half of a sum, difference or product.
fn two_halves(cx: &Context, inst: InstRef) -> Check {
    let half = argument(cx, inst, FIRST).id;
    ensure!(
        cx,
        inst,
        cx.members(inst.ty()) == [half; 2],
        RESULT_TYPE,
        "{} gives a structure of two {}, which {} is not",
        effective_opcode(inst),
        cx.show(half),
        cx.show(inst.ty())
    );
    Ok(())
}

fn dot(cx: &Context, inst: InstRef) -> Check {
    // Of the encoded floats only bfloat16 has a dot product.
    if !cx.result_type(inst).holds(Holds::BFLOAT16) {
        return expect(cx, inst, RESULT, FLOAT);
    }
    needs(cx, inst, Capability::BFloat16DotProductKHR, "bfloat16 vectors")
}

fn multiplies_bfloat16(cx: &Context, inst: InstRef) -> Check {
    let factor = argument(cx, inst, FIRST);
    ensure!(
        cx,
        inst,
        factor.holds(Holds::BFLOAT16),
        OPERAND_TYPE,
        "the factors must be bfloat16, not {}",
        cx.show(factor.id)
    );
    Ok(())
}

fn scaled_matrix(cx: &Context, inst: InstRef) -> Check {
    let is_cooperative = cx.result_type(inst).form == Form::CooperativeMatrix;
    expect(cx, inst, RESULT, if is_cooperative { INT.or(FLOAT).or_cooperative() } else { MATRIX })
}

/// The rows and columns of one side of a product, or of its result.
#[derive(Clone, Copy, PartialEq)]
struct Shape {
    rows: u32,
    columns: u32,
}

impl Shape {
    /// A vector counts as one column.
    fn of(ty: &Ty) -> Self {
        Self { rows: ty.component_count, columns: if ty.form == Form::Matrix { ty.count } else { 1 } }
    }

    fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows }
    }
}

fn product(cx: &Context, inst: InstRef) -> Check {
    let op = effective_opcode(inst);
    let left = Shape::of(argument(cx, inst, FIRST));
    let right = Shape::of(argument(cx, inst, SECOND));
    let result = Shape::of(cx.result_type(inst));
    // In these two, some vectors are rows.
    let (left, right, result) = match op {
        Op::VectorTimesMatrix => (left.transposed(), right, result.transposed()),
        Op::OuterProduct => (left, right.transposed(), result),
        _ => (left, right, result),
    };
    ensure!(
        cx,
        inst,
        left.columns == right.rows,
        PRODUCT_SHAPE,
        "the left side of {op} has {} columns, but the right has {} rows",
        left.columns,
        right.rows
    );
    ensure!(
        cx,
        inst,
        result == Shape { rows: left.rows, columns: right.columns },
        PRODUCT_SHAPE,
        "this product has {} rows and {} columns, which {} does not",
        left.rows,
        right.columns,
        cx.show(inst.ty())
    );
    Ok(())
}

fn bit_base(cx: &Context, inst: InstRef) -> Check {
    let width = argument(cx, inst, FIRST).width;
    ensure!(
        cx,
        inst,
        width == 32 || !cx.vulkan || cx.options.allow_vulkan_32_bit_bitwise,
        BIT_BASE_WIDTH,
        "{} must work on 32-bit integers, not {width}-bit ones",
        effective_opcode(inst)
    );
    Ok(())
}

fn select(cx: &Context, inst: InstRef) -> Check {
    let result = cx.result_type(inst);
    let takes_composites = cx.version >= Version::V1_4;
    match result.op {
        _ if is!(result.form, Form::{Scalar | Vector}) || result.op == Op::TypeVector => {}
        Op::TypePointer | Op::TypeUntypedPointerKHR if cx.addressing != AddressingModel::Logical => {}
        // `VariablePointers` implies this capability.
        Op::TypePointer | Op::TypeUntypedPointerKHR => {
            needs(cx, inst, Capability::VariablePointersStorageBuffer, "pointers")?;
        }
        Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => {
            needs(cx, inst, Capability::BindlessTextureNV, "images and samplers")?;
        }
        Op::TypeArray | Op::TypeMatrix | Op::TypeStruct => {
            ensure!(
                cx,
                inst,
                takes_composites,
                RESULT_TYPE,
                "OpSelect needs SPIR-V 1.4 to choose between values of type {}",
                cx.show(result.id)
            );
        }
        _ => fail!(cx, inst, RESULT_TYPE, "OpSelect cannot choose between values of type {}", cx.show(result.id))?,
    }
    let condition = Slot::at(view::Select::CONDITION);
    match (result.is_vector(), argument(cx, inst, condition).is_scalar()) {
        // From SPIR-V 1.4, one Boolean may choose a whole vector.
        (true, true) if takes_composites => Ok(()),
        (true, _) => expect(cx, inst, condition, BOOLS.component_count_of(RESULT)),
        (false, _) => expect(cx, inst, condition, BOOL),
    }
}

/// The floats that can be interpolated and differentiated.
pub(super) fn stage_float(cx: &Context) -> Want {
    FLOATS.bits(if cx.declares_extension("SPV_AMD_gpu_shader_half_float") { 16 | 32 } else { 32 })
}

/// The stages besides the fragment stage whose invocations can have neighbours.
const GROUPED: Stages = Stages::COMPUTE.union(Stages::MESH_EXT).union(Stages::TASK_EXT);

/// A derivative needs no execution mode: without one, each invocation is alone in its group.
fn derivative(cx: &Context, inst: InstRef) -> Check {
    if cx.result_type(inst).width != 32 {
        expect(cx, inst, RESULT, stage_float(cx))?;
    }
    // A function that only fragment shaders reach meets the demand, so it need not be noted.
    if cx.stages_at(inst) != Stages::FRAGMENT {
        cx.limit_stages(inst, GROUPED | Stages::FRAGMENT, &INSTRUCTION_STAGE);
    }
    Ok(())
}

/// The limits on an instruction that finds a level of detail by comparing neighbouring invocations.
pub(super) fn takes_derivatives(cx: &Context, inst: InstRef) -> Check {
    const MODES: &[ExecutionMode] = &[ExecutionMode::DerivativeGroupQuadsKHR, ExecutionMode::DerivativeGroupLinearKHR];
    if cx.stages_at(inst) != Stages::FRAGMENT {
        cx.limit_stages(inst, GROUPED | Stages::FRAGMENT, &INSTRUCTION_STAGE);
        cx.demand_mode(inst, GROUPED, MODES, &DERIVATIVE_GROUP);
    }
    Ok(())
}
