//! Arithmetic on cooperative matrices.

use CooperativeMatrixUse as Use;

use super::signature::slot_name;
use super::vocabulary::*;

rules! {
    /// The cooperative matrices of an instruction have the same scope, and the rows, columns and uses that the
    /// operation implies. Only sizes that are known before specialization are compared.
    COOPERATIVE_SHAPE;
    /// The function that reduces or maps a cooperative matrix takes and returns its component type. One that maps
    /// takes the row and column first, as 32-bit integers.
    COOPERATIVE_FUNCTION;
}

const KHR: Want = declared_by(Op::TypeCooperativeMatrixKHR);
const NV: Want = declared_by(Op::TypeCooperativeMatrixNV);

signatures! { Op:
    CooperativeMatrixMulAddKHR => KHR, [KHR, KHR, KHR], then multiply_add;
    CooperativeMatrixMulAddNV => NV, [NV, NV, NV], then multiply_add;
    CooperativeMatrixReduceNV => KHR, [KHR.scalars_of(RESULT)], then reduce;
    CooperativeMatrixPerElementOpNV => KHR, [SAME], then per_element;
    CooperativeMatrixConvertNV => KHR, [KHR.scalars_of(RESULT)], then convert;
    CooperativeMatrixTransposeNV => KHR, [KHR], then transpose;
}

/// The parameters of a cooperative matrix type that specialization cannot change.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) scope: Option<u32>,
    pub(super) rows: Option<u32>,
    pub(super) columns: Option<u32>,
    pub(super) role: Option<CooperativeMatrixUse>,
}

impl Layout {
    pub(super) fn of(cx: &Context, ty: &Ty) -> Self {
        let at = |index| cx.u32_value(cx.def(ty.id)?.id_at(index));
        Self { scope: at(1), rows: at(2), columns: at(3), role: at(4).map(CooperativeMatrixUse) }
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
}

/// Whether two values may be equal after specialization.
pub(super) fn agree<T: PartialEq>(first: Option<T>, second: Option<T>) -> bool {
    first.is_none() || second.is_none() || first == second
}

pub(super) fn same_shape(cx: &Context, first: &Ty, second: &Ty) -> bool {
    let (left, right) = (Layout::of(cx, first), Layout::of(cx, second));
    first.op == second.op && left.is_sized_as(right) && agree(left.role, right.role)
}

/// Whether a conversion turns an accumulator into a matrix of another use, and may.
#[inline]
pub(super) fn converts_use(cx: &Context, from: &Ty, to: &Ty) -> bool {
    from.op == Op::TypeCooperativeMatrixKHR
        && from.op == to.op
        && cx.has(Capability::CooperativeMatrixConversionsNV)
        && {
            let before = Layout::of(cx, from);
            before.is_accumulator() && before.is_sized_as(Layout::of(cx, to))
        }
}

fn multiply_add(cx: &Context, inst: InstRef) -> Check {
    let [a, b, c] = [0, 1, 2].map(|slot| Layout::of(cx, cx.operand(inst, slot)));
    let result = Layout::of(cx, cx.result(inst));
    for (slot, layout, role) in [(0, a, Use::MatrixAKHR), (1, b, Use::MatrixBKHR), (2, c, Use::MatrixAccumulatorKHR)] {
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

fn convert(cx: &Context, inst: InstRef) -> Check {
    let (from, to) = (cx.operand(inst, 0), cx.result(inst));
    if converts_use(cx, from, to) { Ok(()) } else { expect(cx, inst, 0, ANY.lanes_of(RESULT)) }
}

fn transpose(cx: &Context, inst: InstRef) -> Check {
    let (from, to) = (cx.operand(inst, 0), cx.result(inst));
    let (before, after) = (Layout::of(cx, from), Layout::of(cx, to));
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

/// The return and parameter types of the function in a slot.
fn function_type<'m>(cx: &Context<'m>, inst: InstRef, slot: usize) -> &'m [Id] {
    let function = cx.def(inst.id_at(slot)).filter(|def| def.op() == Op::Function);
    function.and_then(|def| cx.def(def.id_at(1))).map_or(&[], |ty| ty.ids_from(0))
}

fn reduce(cx: &Context, inst: InstRef) -> Check {
    type Reduce = CooperativeMatrixReduce;
    let (from, to) = (Layout::of(cx, cx.operand(inst, 0)), Layout::of(cx, cx.result(inst)));
    ensure!(
        cx,
        inst,
        agree(from.scope, to.scope) && from.is_accumulator() && to.is_accumulator(),
        COOPERATIVE_SHAPE,
        "a reduction takes and gives accumulators of the same scope"
    );
    let mode: Reduce = inst.enum_at(1);
    let by_blocks = mode.without(Reduce::Row | Reduce::Column).0 != 0;
    ensure!(
        cx,
        inst,
        !by_blocks || !mode.intersects(Reduce::Row | Reduce::Column),
        COOPERATIVE_SHAPE,
        "a 2x2 reduction cannot also be by row or column"
    );
    let half = |size: Option<u32>| size.map(|size| size / 2);
    let (fits, demand) = match mode {
        _ if by_blocks => {
            (agree(half(from.rows), to.rows) && agree(half(from.columns), to.columns), "halve the rows and columns")
        }
        Reduce::Row => (agree(from.rows, to.rows), "keep the number of rows"),
        Reduce::Column => (agree(from.columns, to.columns), "keep the number of columns"),
        _ => (true, ""),
    };
    ensure!(cx, inst, fits, COOPERATIVE_SHAPE, "this reduction must {demand}");
    let component = cx.result(inst).scalar;
    ensure!(
        cx,
        inst,
        function_type(cx, inst, 2) == [component; 3],
        COOPERATIVE_FUNCTION,
        "{} must be a function from two {} to one",
        cx.show(inst.id_at(2)),
        cx.show(component)
    );
    Ok(())
}

fn per_element(cx: &Context, inst: InstRef) -> Check {
    let component = cx.result(inst).scalar;
    let fits = matches!(*function_type(cx, inst, 1), [returned, row, column, element, ..]
        if [returned, element] == [component; 2] && cx.info(row).is_int_of(32) && cx.info(column).is_int_of(32));
    ensure!(
        cx,
        inst,
        fits,
        COOPERATIVE_FUNCTION,
        "{} must be a function that takes two 32-bit integers and a {1}, and returns a {1}",
        cx.show(inst.id_at(1)),
        cx.show(component)
    );
    Ok(())
}
