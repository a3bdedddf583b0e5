//! Loads and stores of cooperative matrices and vectors.

use super::accessed;
use super::operands::{Access, split_mask};
use crate::prelude::*;

rules! {
    /// A cooperative load or store moves a cooperative matrix or vector of its own extension, through a pointer to
    /// numbers in Workgroup, StorageBuffer or PhysicalStorageBuffer memory.
    COOPERATIVE_ACCESS;
    /// Under Vulkan, a cooperative matrix is loaded from and stored to Workgroup, StorageBuffer or
    /// PhysicalStorageBuffer memory.
    COOPERATIVE_ACCESS_CLASS = "Pointer-08973";
    /// The layout of a cooperative matrix in memory is a constant, and comes with an integer stride that suits it.
    COOPERATIVE_LAYOUT;
    /// Under Vulkan, a cooperative load or store through a PhysicalStorageBuffer pointer has the `Aligned` memory
    /// operand.
    COOPERATIVE_ACCESS_ALIGNED = "PhysicalStorageBuffer64-04708", warning;
    /// The length of a cooperative matrix type is a 32-bit unsigned integer.
    COOPERATIVE_LENGTH;
    /// A tensor access has a tensor layout, and optionally a tensor view and, for a load, a function that decodes an
    /// element from a physical pointer and two arrays of coordinates. A second function may decode 2, 4 or 8
    /// elements at once.
    TENSOR_ADDRESSING;
}

/// The moved type, the access, and the index of the first operand after the pointer and any stored object.
fn moved<'c>(cx: &'c Context, inst: InstRef, object: usize, expected: Op) -> Check<(&'c Ty, Access, usize)> {
    let is_store = inst.id() == Id::NONE;
    let ty = if is_store { cx.operand(inst, object) } else { cx.result(inst) };
    ensure!(
        cx,
        inst,
        ty.op == expected,
        COOPERATIVE_ACCESS,
        "expected to move an {expected}, found {}",
        cx.show(ty.id)
    );
    let (_, class) = accessed(cx, inst, inst.id_at(0))?;
    let is_khr = is!(inst.op(), Op::{CooperativeMatrixLoadKHR | CooperativeMatrixStoreKHR});
    let rule = if is_khr { &COOPERATIVE_ACCESS_CLASS } else { &COOPERATIVE_ACCESS };
    ensure!(
        cx,
        inst,
        is!(class, StorageClass::{Workgroup | StorageBuffer | PhysicalStorageBuffer}) || (is_khr && !cx.vulkan),
        rule,
        "{} cannot reach the {class} class",
        inst.op()
    );
    let access = if is_store { Access::write(class, &Ty::NONE) } else { Access::read(class, &Ty::NONE) };
    Ok((ty, access, 1 + usize::from(is_store)))
}

fn numbers(cx: &Context, inst: InstRef, ty: &Ty) -> Check {
    ensure!(
        cx,
        inst,
        !ty.exists() || ty.is_numeric(),
        COOPERATIVE_ACCESS,
        "expected a pointer to scalars or vectors of numbers, found {}",
        cx.show(ty.id)
    );
    Ok(())
}

fn integer(cx: &Context, inst: InstRef, id: Id, role: &str) -> Check {
    ensure!(
        cx,
        inst,
        cx.value(id).is_int(),
        COOPERATIVE_LAYOUT,
        "expected an integer {role}, but {} has {}",
        cx.show(id),
        cx.show_type_of(id)
    );
    Ok(())
}

/// Unlike plain accesses, these get only a warning if they leave out their memory operands in physical memory.
fn memory_operands(cx: &Context, inst: InstRef, access: Access, words: &[u32]) -> Check {
    if !words.is_empty() {
        return access.check(cx, inst, words);
    }
    let needs_alignment = cx.vulkan && cx.operand(inst, 0).storage == Some(StorageClass::PhysicalStorageBuffer);
    ensure!(
        cx,
        inst,
        !needs_alignment,
        COOPERATIVE_ACCESS_ALIGNED,
        "an access to the PhysicalStorageBuffer class needs the Aligned operand"
    );
    Ok(())
}

pub(crate) fn matrix_nv(cx: &Context, inst: InstRef) -> Check {
    let (_, access, next) = moved(cx, inst, 1, Op::TypeCooperativeMatrixNV)?;
    numbers(cx, inst, cx.target(inst.id_at(0)))?;
    integer(cx, inst, inst.id_at(next), "stride")?;
    let is_column_major = inst.id_at(next + 1);
    ensure!(
        cx,
        inst,
        cx.is_constant(is_column_major) && cx.value(is_column_major).is_bool(),
        COOPERATIVE_LAYOUT,
        "expected a Boolean constant for the layout, found {}",
        cx.show(is_column_major)
    );
    memory_operands(cx, inst, access, inst.words_from(next + 2))
}

pub(crate) fn matrix(cx: &Context, inst: InstRef) -> Check {
    let (ty, access, next) = moved(cx, inst, 1, Op::TypeCooperativeMatrixKHR)?;
    numbers(cx, inst, cx.target(inst.id_at(0)))?;
    let (layout, stride) = (inst.id_at(next), inst.id_at(next + 1).present());
    ensure!(
        cx,
        inst,
        cx.is_constant(layout) && cx.value(layout).is_int_of(32),
        COOPERATIVE_LAYOUT,
        "expected a 32-bit integer constant for the layout, found {}",
        cx.show(layout)
    );
    stride.map_or(Ok(()), |stride| integer(cx, inst, stride, "stride"))?;
    if let Some(layout) = cx.u32_value(layout).map(CooperativeMatrixLayout).filter(|layout| layout.name().is_some()) {
        let Some(stride) = stride else {
            return fail!(cx, inst, COOPERATIVE_LAYOUT, "the layout {layout} needs a stride");
        };
        if is!(layout, CooperativeMatrixLayout::{RowBlockedInterleavedARM | ColumnBlockedInterleavedARM}) {
            interleaved(cx, inst, ty, layout, stride)?;
        }
    }
    memory_operands(cx, inst, access, inst.words_from(next + 2))
}

fn interleaved(cx: &Context, inst: InstRef, ty: &Ty, layout: CooperativeMatrixLayout, stride: Id) -> Check {
    ensure!(
        cx,
        inst,
        cx.has(Capability::CooperativeMatrixLayoutsARM),
        COOPERATIVE_LAYOUT,
        "the layout {layout} needs the capability CooperativeMatrixLayoutsARM"
    );
    ensure!(cx, inst, cx.is_constant(stride), COOPERATIVE_LAYOUT, "the layout {layout} needs a constant stride");
    let (Some(stride), Type::CooperativeMatrix { rows, columns, .. }) = (cx.u32_value(stride), cx.ty(ty.id)) else {
        return Ok(());
    };
    ensure!(
        cx,
        inst,
        matches!(stride, 1 | 2 | 4),
        COOPERATIVE_LAYOUT,
        "the layout {layout} needs a stride of 1, 2 or 4, not {stride}"
    );
    let per_line = 128 / ty.width.max(1);
    let is_by_row = layout == CooperativeMatrixLayout::RowBlockedInterleavedARM;
    let (row_unit, column_unit) =
        if is_by_row { (4, per_line.saturating_mul(stride)) } else { (stride.saturating_mul(4), per_line) };
    for (count, unit, what) in [(rows, row_unit, "rows"), (columns, column_unit, "columns")] {
        ensure!(
            cx,
            inst,
            cx.u32_value(count).is_none_or(|count| count.is_multiple_of(unit)),
            COOPERATIVE_LAYOUT,
            "with the layout {layout} and a stride of {stride}, the {what} of {} must be a multiple of {unit}",
            cx.show(ty.id)
        );
    }
    Ok(())
}

pub(crate) fn vector(cx: &Context, inst: InstRef) -> Check {
    let (_, access, next) = moved(cx, inst, 2, Op::TypeVectorIdEXT)?;
    let array = cx.target(inst.id_at(0));
    ensure!(
        cx,
        inst,
        !array.exists() || array.is_array(),
        COOPERATIVE_ACCESS,
        "expected a pointer to an array, found one to {}",
        cx.show(array.id)
    );
    numbers(cx, inst, cx.info(array.element))?;
    integer(cx, inst, inst.id_at(1), "offset")?;
    memory_operands(cx, inst, access, inst.words_from(next + 1))
}

pub(crate) fn length(cx: &Context, inst: InstRef, op: Op, ty: Id) -> Check {
    let result = cx.result(inst);
    let expected =
        if op == Op::CooperativeMatrixLengthNV { Op::TypeCooperativeMatrixNV } else { Op::TypeCooperativeMatrixKHR };
    ensure!(
        cx,
        inst,
        result.is_int_of(32) && !result.signed,
        COOPERATIVE_LENGTH,
        "expected an unsigned 32-bit result, found {}",
        cx.show(result.id)
    );
    ensure!(cx, inst, cx.op_of(ty) == expected, COOPERATIVE_LENGTH, "expected an {expected}, found {}", cx.show(ty));
    Ok(())
}

pub(crate) fn tensor(cx: &Context, inst: InstRef) -> Check {
    let (ty, access, _) = moved(cx, inst, 1, Op::TypeCooperativeMatrixKHR)?;
    let (rule, [_, object, layout]) = (&TENSOR_ADDRESSING, inst.ids());
    ensure!(
        cx,
        inst,
        cx.value(object).id == ty.id,
        rule,
        "expected an object of type {}, but {} has {}",
        cx.show(ty.id),
        cx.show(object),
        cx.show_type_of(object)
    );
    ensure!(
        cx,
        inst,
        cx.value(layout).op == Op::TypeTensorLayoutNV,
        rule,
        "{} is not a tensor layout",
        cx.show(layout)
    );
    let (memory, addressing) = split_mask(inst.words_from(3));
    access.check(cx, inst, memory)?;
    let Some((&mask, ids)) = addressing.split_first() else { return Ok(()) };
    let mask = TensorAddressingOperands(mask);
    for (flag, &id) in mask.flags().zip(Id::slice(ids)) {
        if flag == TensorAddressingOperands::TensorView {
            ensure!(cx, inst, cx.value(id).op == Op::TypeTensorViewNV, rule, "{} is not a tensor view", cx.show(id));
            continue;
        }
        ensure!(cx, inst, inst.id() != Id::NONE, rule, "a store has nothing to decode");
        let (decoded, element) = (decoder(cx, inst, id, cx.value(layout).id)?, cx.show(ty.element));
        if flag == TensorAddressingOperands::DecodeFunc {
            ensure!(cx, inst, decoded.id == ty.element, rule, "{} must return {element}", cx.show(id));
        } else {
            ensure!(cx, inst, mask.contains(TensorAddressingOperands::DecodeFunc), rule, "{flag} needs DecodeFunc too");
            let fits = decoded.is_vector() && decoded.element == ty.element && matches!(decoded.lanes, 0 | 2 | 4 | 8);
            ensure!(cx, inst, fits, rule, "{} must return a vector of 2, 4 or 8 {element}", cx.show(id));
        }
    }
    Ok(())
}

/// Checks the parameters of a function that decodes, and gives the type that it returns.
fn decoder<'c>(cx: &'c Context, inst: InstRef, function: Id, layout: Id) -> Check<&'c Ty> {
    let signature = cx.def(function).filter(|def| def.op() == Op::Function).map(|def| cx.ty(def.id_at(1)));
    let Some(Type::Function { result, parameters: &[source, block, within] }) = signature else {
        bail!(cx, inst, TENSOR_ADDRESSING, "{} is not a function of three parameters", cx.show(function));
    };
    ensure!(
        cx,
        inst,
        cx.info(source).storage == Some(StorageClass::PhysicalStorageBuffer),
        TENSOR_ADDRESSING,
        "the first parameter of {} must be a PhysicalStorageBuffer pointer",
        cx.show(function)
    );
    let dimensions = cx.def(layout).and_then(|def| cx.u32_value(def.id_at(0)));
    for coordinates in [cx.info(block), cx.info(within)] {
        let has_length = coordinates.count == 0 || dimensions.is_none_or(|count| count == coordinates.count);
        ensure!(
            cx,
            inst,
            coordinates.op == Op::TypeArray && cx.info(coordinates.element).is_int_of(32) && has_length,
            TENSOR_ADDRESSING,
            "{} takes {}, not an array with a 32-bit integer for each dimension",
            cx.show(function),
            cx.show(coordinates.id)
        );
    }
    Ok(cx.info(result))
}
