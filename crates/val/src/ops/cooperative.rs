//! Arithmetic on cooperative matrices.

use spirv_kit_grammar::{
    Capability, CooperativeMatrixReduce, CooperativeMatrixUse, CooperativeMatrixUse as Use, Decoration, Op,
};
use spirv_kit_ir::{Id, InstRef, view};

use super::signature::{argument, expect, slot_name};
use super::want::{FIRST, I32, RESULT, SAME, SECOND, THIRD, Want, declared_by};
use crate::context::{Context, Form, Kind, Ty};
use crate::families::{CooperativeMatrixType, effective_opcode};
use crate::report::Check;

rules! {
    /// The cooperative matrices of an instruction have the same scope, and the rows, columns and uses that the
    /// operation implies. Only sizes that are known before specialization are compared.
    COOPERATIVE_SHAPE;
    /// The function that reduces or maps a cooperative matrix takes and returns its component type. One that maps
    /// takes the row and column first, as 32-bit integers, and has a parameter for each further operand.
    COOPERATIVE_FUNCTION;
}

const KHR: Want = declared_by(Op::TypeCooperativeMatrixKHR);
const NV: Want = declared_by(Op::TypeCooperativeMatrixNV);

signatures! { Op:
    CooperativeMatrixMulAddKHR => KHR, [KHR, KHR, KHR], then multiply_add;
    CooperativeMatrixMulAddNV => NV, [NV, NV, NV], then multiply_add;
    CooperativeMatrixReduceEXT => KHR, [KHR.scalars_of(RESULT)], then reduce;
    CooperativeMatrixPerElementOpEXT => KHR, [SAME], then per_element;
    CooperativeMatrixConvertUseEXT => KHR, [KHR.width_of(RESULT)], then convert_use;
    CooperativeMatrixGetCoordinateEXT => I32.times(2), [KHR, I32];
    CooperativeMatrixTransposeNV => KHR, [KHR], then transpose;
}

/// The parameters of a cooperative matrix type that specialization cannot change.
#[derive(Clone, Copy, Default)]
pub(super) struct Layout {
    pub(super) scope: Option<u32>,
    pub(super) rows: Option<u32>,
    pub(super) columns: Option<u32>,
    /// Its `Use`: the part that it plays in a product.
    pub(super) role: Option<CooperativeMatrixUse>,
}

impl Layout {
    pub(super) fn of(cx: &Context, ty: &Ty) -> Self {
        let Some(matrix) = cx.def_as::<CooperativeMatrixType>(ty.id) else { return Self::default() };
        Self {
            scope: cx.u32_value(matrix.scope),
            rows: cx.u32_value(matrix.rows),
            columns: cx.u32_value(matrix.columns),
            role: matrix.usage.and_then(|usage| cx.u32_value(usage)).map(CooperativeMatrixUse),
        }
    }

    fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, ..self }
    }

    fn is_sized_as(self, other: Self) -> bool {
        agree(self.scope, other.scope) && agree(self.rows, other.rows) && agree(self.columns, other.columns)
    }

    fn is_accumulator(self) -> bool {
        agree(self.role, Some(Use::MatrixAccumulatorKHR))
    }

    /// Whether it may be an A or a B matrix.
    fn is_factor(self) -> bool {
        matches!(self.role, None | Some(Use::MatrixAKHR | Use::MatrixBKHR))
    }
}

/// Whether two values may be equal after specialization.
pub(super) fn agree<T: PartialEq>(first: Option<T>, second: Option<T>) -> bool {
    first.is_none() || second.is_none() || first == second
}

pub(super) fn same_shape(cx: &Context, first: &Ty, second: &Ty) -> bool {
    let left = Layout::of(cx, first);
    let right = Layout::of(cx, second);
    first.op == second.op && left.is_sized_as(right) && agree(left.role, right.role)
}

/// Checks the shapes and uses of a conversion from one cooperative matrix to another.
pub(super) fn conversion(cx: &Context, inst: InstRef) -> Check {
    let from = argument(cx, inst, FIRST);
    let to = cx.result_type(inst);
    let before = Layout::of(cx, from);
    let after = Layout::of(cx, to);
    let transposes = cx.is_decorated(inst.id(), Decoration::CooperativeMatrixTransposeEXT);
    ensure!(
        cx,
        inst,
        after.is_sized_as(if transposes { before.transposed() } else { before }),
        COOPERATIVE_SHAPE,
        "{} must have the scope, rows and columns of {}{}",
        cx.show(to.id),
        cx.show(from.id),
        if transposes { ", with rows and columns swapped" } else { "" }
    );
    let leaves_accumulator = before.is_accumulator() && after.is_factor();
    if transposes {
        ensure!(
            cx,
            inst,
            leaves_accumulator,
            COOPERATIVE_SHAPE,
            "only an accumulator that becomes an A or B matrix can be transposed"
        );
        return Ok(());
    }
    // NVIDIA's capability converts only from an accumulator, and the EXT one back to it too.
    let has_both_ways = cx.has(Capability::CooperativeMatrixConversionsEXT);
    let may_change = (leaves_accumulator && (has_both_ways || cx.has(Capability::CooperativeMatrixConversionsNV)))
        || (before.is_factor() && after.is_accumulator() && has_both_ways);
    let may_stay = inst.op() != Op::CooperativeMatrixConvertUseEXT && agree(before.role, after.role);
    ensure!(
        cx,
        inst,
        may_change || may_stay,
        COOPERATIVE_SHAPE,
        "with this module's capabilities, {} cannot go from the use of {} to that of {}",
        effective_opcode(inst),
        cx.show(from.id),
        cx.show(to.id)
    );
    Ok(())
}

/// The result is A × B + C.
fn multiply_add(cx: &Context, inst: InstRef) -> Check {
    let [a, b, c] = [FIRST, SECOND, THIRD].map(|slot| Layout::of(cx, argument(cx, inst, slot)));
    let result = Layout::of(cx, cx.result_type(inst));
    let roles = [(FIRST, a, Use::MatrixAKHR), (SECOND, b, Use::MatrixBKHR), (THIRD, c, Use::MatrixAccumulatorKHR)];
    for (slot, layout, role) in roles {
        ensure!(
            cx,
            inst,
            agree(layout.role, Some(role)),
            COOPERATIVE_SHAPE,
            "{} must have the use {role}",
            slot_name(inst, slot)
        );
    }
    let groups: [(&str, &[Option<u32>]); 4] = [
        ("the scope", &[a.scope, b.scope, c.scope, result.scope]),
        ("M, the rows of A, C and the result", &[a.rows, c.rows, result.rows]),
        ("N, the columns of B, C and the result", &[b.columns, c.columns, result.columns]),
        ("K, the columns of A and rows of B", &[a.columns, b.rows]),
    ];
    for (what, values) in groups {
        let known = values.iter().flatten();
        ensure!(cx, inst, known.clone().min() == known.max(), COOPERATIVE_SHAPE, "the matrices disagree on {what}");
    }
    Ok(())
}

fn convert_use(cx: &Context, inst: InstRef) -> Check {
    let from = cx.value_type(inst.fields::<view::CooperativeMatrixConvertUseEXT>().matrix);
    let to = cx.result_type(inst);
    // Integers may change their signedness.
    if from.kind != Kind::Int || to.kind != Kind::Int {
        expect(cx, inst, FIRST, KHR.scalars_of(RESULT))?;
    }
    let use_of = |ty: &Ty| cx.def_as::<CooperativeMatrixType>(ty.id).and_then(|matrix| matrix.usage);
    ensure!(
        cx,
        inst,
        use_of(from) != use_of(to),
        COOPERATIVE_SHAPE,
        "the result must have another use than the matrix"
    );
    conversion(cx, inst)
}

fn transpose(cx: &Context, inst: InstRef) -> Check {
    let from = cx.value_type(inst.fields::<view::CooperativeMatrixTransposeNV>().matrix);
    let to = cx.result_type(inst);
    let before = Layout::of(cx, from);
    let after = Layout::of(cx, to);
    ensure!(cx, inst, before.role != Some(Use::MatrixAKHR), COOPERATIVE_SHAPE, "an A matrix cannot be transposed");
    ensure!(
        cx,
        inst,
        after.is_sized_as(before.transposed()),
        COOPERATIVE_SHAPE,
        "{} must have the scope of {}, with rows and columns swapped",
        cx.show(to.id),
        cx.show(from.id)
    );
    ensure!(
        cx,
        inst,
        agree(after.role, Some(Use::MatrixBKHR)),
        COOPERATIVE_SHAPE,
        "a transpose has the use MatrixBKHR, which {} has not",
        cx.show(to.id)
    );
    Ok(())
}

/// The return type and the parameter types of a function.
fn function_type<'m>(cx: &Context<'m>, function: Id) -> Option<(Id, &'m [Id])> {
    let function: view::Function = cx.module.def_as(function)?;
    let ty: view::TypeFunction = cx.module.def_as(function.function_type)?;
    Some((ty.return_type, ty.parameter_types))
}

fn reduce(cx: &Context, inst: InstRef) -> Check {
    type Reduce = CooperativeMatrixReduce;
    let view::CooperativeMatrixReduceEXT { matrix, reduce: mode, combine_func, .. } = inst.fields();
    let from = Layout::of(cx, cx.value_type(matrix));
    let to = Layout::of(cx, cx.result_type(inst));
    ensure!(
        cx,
        inst,
        agree(from.scope, to.scope) && from.is_accumulator() && to.is_accumulator(),
        COOPERATIVE_SHAPE,
        "a reduction takes and gives accumulators of the same scope"
    );
    ensure!(cx, inst, mode.0 != 0, COOPERATIVE_SHAPE, "a reduction is by row, by column or 2x2, but this is none");
    let by_blocks = mode.without(Reduce::Row | Reduce::Column).0 != 0;
    ensure!(
        cx,
        inst,
        !by_blocks || !mode.intersects(Reduce::Row | Reduce::Column),
        COOPERATIVE_SHAPE,
        "a 2x2 reduction cannot also be by row or column"
    );
    let halves = |whole: Option<u32>, half: Option<u32>| {
        whole.is_none_or(|whole| whole % 2 == 0 && agree(Some(whole / 2), half))
    };
    let (fits, demand) = match mode {
        _ if by_blocks => {
            (halves(from.rows, to.rows) && halves(from.columns, to.columns), "halve the rows and columns")
        }
        Reduce::Row => (agree(from.rows, to.rows), "keep the number of rows"),
        Reduce::Column => (agree(from.columns, to.columns), "keep the number of columns"),
        _ => (true, ""),
    };
    ensure!(cx, inst, fits, COOPERATIVE_SHAPE, "this reduction must {demand}");
    let component = cx.result_type(inst).component_type;
    ensure!(
        cx,
        inst,
        function_type(cx, combine_func) == Some((component, &[component, component])),
        COOPERATIVE_FUNCTION,
        "{} must be a function from two {} to one",
        cx.show(combine_func),
        cx.show(component)
    );
    Ok(())
}

fn per_element(cx: &Context, inst: InstRef) -> Check {
    let view::CooperativeMatrixPerElementOpEXT { func: function, operands, .. } = inst.fields();
    let matrix = cx.result_type(inst);
    let is_index = |ty| cx.type_info(ty).is_int_of(32);
    let parameters = match function_type(cx, function) {
        Some((returned, &[row, column, element, ref more @ ..]))
            if [returned, element] == [matrix.component_type; 2] && is_index(row) && is_index(column) =>
        {
            more
        }
        _ => bail!(
            cx,
            inst,
            COOPERATIVE_FUNCTION,
            "{} must be a function that takes two 32-bit integers and a {1}, and returns a {1}",
            cx.show(function),
            cx.show(matrix.component_type)
        ),
    };
    ensure!(
        cx,
        inst,
        operands.len() == parameters.len(),
        COOPERATIVE_FUNCTION,
        "{} takes {} further operands, but is given {}",
        cx.show(function),
        parameters.len(),
        operands.len()
    );
    for (&operand, &parameter) in operands.iter().zip(parameters) {
        // A matrix is passed one element at a time.
        let ty = cx.value_type(operand);
        let is_matrix = ty.form == Form::CooperativeMatrix;
        ensure!(
            cx,
            inst,
            !is_matrix || ty.id == matrix.id,
            COOPERATIVE_SHAPE,
            "the further matrix {} must have the type {}",
            cx.show(operand),
            cx.show(matrix.id)
        );
        ensure!(
            cx,
            inst,
            parameter == if is_matrix { ty.component_type } else { ty.id },
            COOPERATIVE_FUNCTION,
            "{} takes {} where it is given {}",
            cx.show(function),
            cx.show(parameter),
            cx.show(operand)
        );
    }
    Ok(())
}
