//! Types whose shape is given by constants: cooperative matrices, vectors of constant length, and tensors.

use spirv_kit_grammar::{Capability, ExecutionMode, Op, Scope, TensorClampMode};
use spirv_kit_ir::{Id, InstRef, view};

use super::types::positive_constant;
use crate::context::{Context, Holds};
use crate::families::{CooperativeMatrixType, TensorAddressingType};
use crate::report::Check;

rules! {
    /// A cooperative matrix has components that are numbers, and a scope, rows, columns and use that are integer
    /// constants. Components of bfloat16 or 8-bit floats need a capability of their own.
    COOPERATIVE_MATRIX_TYPE;
    /// A cooperative matrix is spread over a subgroup or a workgroup.
    COOPERATIVE_MATRIX_SCOPE = "Scope-12243";
    /// The workgroup size is stated, with constants that are defined earlier, before a cooperative matrix type of the
    /// Workgroup scope.
    WORKGROUP_MATRIX_SIZE;
    /// `OpTypeVectorIdEXT` has scalar components, and a count that is a positive 32-bit integer constant.
    ID_VECTOR_TYPE;
    /// A tensor has scalar elements, a rank that is a positive integer constant, and a shape that is a constant array
    /// with a positive integer for each dimension.
    TENSOR_TYPE;
    /// A tensor layout or view has from 1 to 5 dimensions. A layout has a clamp mode, and a view a permutation of its
    /// dimensions.
    TENSOR_ADDRESSING_TYPE;
}

pub(super) fn cooperative_matrix(cx: &Context, inst: InstRef) -> Check {
    let rule = &COOPERATIVE_MATRIX_TYPE;
    let matrix: CooperativeMatrixType = inst.fields();
    let component = cx.type_info(matrix.component_type);
    ensure!(
        cx,
        inst,
        component.is_int() || component.is_float(),
        rule,
        "expected a number as the component type, found {}",
        cx.show(matrix.component_type)
    );
    for (held, capability) in [
        (Holds::BFLOAT16, Capability::BFloat16CooperativeMatrixKHR),
        (Holds::FLOAT8, Capability::Float8CooperativeMatrixEXT),
    ] {
        ensure!(
            cx,
            inst,
            !component.holds(held) || cx.has(capability),
            rule,
            "components of {} need the capability {capability}",
            cx.show(component.id)
        );
    }
    let shape = [(matrix.scope, "scope"), (matrix.rows, "rows"), (matrix.columns, "columns")];
    for (id, role) in shape.into_iter().chain(matrix.usage.map(|usage| (usage, "use"))) {
        ensure!(
            cx,
            inst,
            cx.is_constant(id) && cx.value_type(id).is_int(),
            rule,
            "expected an integer constant for the {role}, found {}",
            cx.show(id)
        );
    }
    let Some(scope) = cx.u32_value(matrix.scope).map(Scope) else { return Ok(()) };
    ensure!(
        cx,
        inst,
        inst.op() == Op::TypeCooperativeMatrixNV || is!(scope, Scope::{Workgroup | Subgroup}),
        COOPERATIVE_MATRIX_SCOPE,
        "expected the Workgroup or Subgroup scope, found {scope}"
    );
    if scope == Scope::Workgroup { workgroup_size_is_known(cx, inst) } else { Ok(()) }
}

/// How much of a matrix each invocation holds depends on the size of the workgroup, so that must come first.
fn workgroup_size_is_known(cx: &Context, inst: InstRef) -> Check {
    for entry in &cx.entries {
        let by_id = cx.mode(entry, ExecutionMode::LocalSizeId);
        ensure!(
            cx,
            inst,
            by_id.is_some() || cx.has_mode(entry, ExecutionMode::LocalSize),
            WORKGROUP_MATRIX_SIZE,
            "the entry point {} has neither LocalSize nor LocalSizeId",
            cx.show(entry.function)
        );
        for size in by_id.map_or(&[][..], |mode| Id::slice(mode.parameters)).iter().filter_map(|&id| cx.def(id)) {
            ensure!(
                cx,
                inst,
                size.handle() < inst.handle(),
                WORKGROUP_MATRIX_SIZE,
                "the workgroup size {} is defined after this type",
                cx.show(size.id())
            );
        }
    }
    Ok(())
}

pub(super) fn id_vector(cx: &Context, inst: InstRef) -> Check {
    let view::TypeVectorIdEXT { component_type: component, component_count: count, .. } = inst.fields();
    let ty = cx.type_info(component);
    ensure!(
        cx,
        inst,
        ty.is_scalar() && (!ty.is_bool() || cx.has(Capability::LongVectorEXT)),
        ID_VECTOR_TYPE,
        "{} cannot be the component type",
        cx.show(component)
    );
    ensure!(
        cx,
        inst,
        cx.value_type(count).is_int_of(32),
        ID_VECTOR_TYPE,
        "expected a 32-bit integer count, but {} has {}",
        cx.show(count),
        cx.show_type_of(count)
    );
    positive_constant(cx, inst, count, &ID_VECTOR_TYPE)
}

pub(super) fn tensor(cx: &Context, inst: InstRef) -> Check {
    let rule = &TENSOR_TYPE;
    let view::TypeTensorARM { element_type: element, rank, shape, .. } = inst.fields();
    ensure!(
        cx,
        inst,
        cx.type_info(element).is_scalar(),
        rule,
        "expected a scalar element type, found {}",
        cx.show(element)
    );
    let Some(rank) = rank else { return Ok(()) };
    positive_constant(cx, inst, rank, rule)?;
    let Some(def) = shape.and_then(|shape| cx.def(shape)) else { return Ok(()) };
    let shape = def.id();
    let ty = cx.value_type(shape);
    let has_rank = cx.u32_value(rank).zip(ty.known_count()).is_none_or(|(rank, length)| rank == length);
    ensure!(
        cx,
        inst,
        cx.is_constant(shape) && ty.op == Op::TypeArray && cx.type_info(ty.element).is_int() && has_rank,
        rule,
        "the shape {} is not a constant array with an integer for each dimension",
        cx.show(shape)
    );
    for (_, extent) in def.id_operands() {
        ensure!(cx, inst, cx.int_value(extent) != Some(0), rule, "the shape {} has an extent of 0", cx.show(shape));
    }
    Ok(())
}

pub(super) fn tensor_addressing(cx: &Context, inst: InstRef) -> Check {
    let rule = &TENSOR_ADDRESSING_TYPE;
    let number = |id| {
        ensure!(
            cx,
            inst,
            cx.value_type(id).is_int_of(32),
            rule,
            "expected a 32-bit integer, but {} has {}",
            cx.show(id),
            cx.show_type_of(id)
        );
        Ok(cx.u32_value(id))
    };
    let dimensions_id = inst.fields::<TensorAddressingType>().dimensions;
    let dimensions = number(dimensions_id)?;
    ensure!(
        cx,
        inst,
        dimensions.is_none_or(|count| (1..=5).contains(&count)),
        rule,
        "expected from 1 to 5 dimensions, found {}",
        cx.show(dimensions_id)
    );
    if let Some(view::TypeTensorLayoutNV { clamp_mode, .. }) = inst.view() {
        ensure!(
            cx,
            inst,
            number(clamp_mode)?.is_none_or(|mode| TensorClampMode(mode).name().is_some()),
            rule,
            "{} is not a clamp mode",
            cx.show(clamp_mode)
        );
        return Ok(());
    }
    let view::TypeTensorViewNV { has_dimensions, p: permutation, .. } = inst.fields();
    ensure!(
        cx,
        inst,
        cx.value_type(has_dimensions).is_bool(),
        rule,
        "expected a Boolean, but {} has {}",
        cx.show(has_dimensions),
        cx.show_type_of(has_dimensions)
    );
    ensure!(
        cx,
        inst,
        dimensions.is_none_or(|count| count as usize == permutation.len()),
        rule,
        "the permutation has {} entries, not one for each dimension",
        permutation.len()
    );
    let mut is_taken = vec![false; permutation.len()];
    for &id in permutation {
        let Some(place) = number(id)? else { continue };
        ensure!(
            cx,
            inst,
            is_taken.get_mut(place as usize).is_some_and(|taken| !std::mem::replace(taken, true)),
            rule,
            "the entry {} keeps this from being a permutation",
            cx.show(id)
        );
    }
    Ok(())
}
