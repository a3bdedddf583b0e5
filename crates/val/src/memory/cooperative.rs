//! Loads and stores of cooperative matrices and vectors.

use spirv_kit_grammar::{Capability, CooperativeMatrixLayout, Op, StorageClass, TensorAddressingOperands};
use spirv_kit_ir::{Id, InstRef, Type, view, view_family};

use super::accessed;
use super::operands::{Access, MemoryOperands};
use crate::context::{Context, Ty};
use crate::families::{TensorAddressingType, effective_opcode};
use crate::report::Check;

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

/// Checks what is moved and through which pointer. `stored` is the object of a store, and `None` for a load.
fn moved<'c>(cx: &'c Context, inst: InstRef, pointer: Id, stored: Option<Id>, expected: Op) -> Check<(&'c Ty, Access)> {
    let ty = stored.map_or(cx.result_type(inst), |object| cx.value_type(object));
    ensure!(
        cx,
        inst,
        ty.op == expected,
        COOPERATIVE_ACCESS,
        "expected to move an {expected}, found {}",
        cx.show(ty.id)
    );
    let (_, class) = accessed(cx, inst, pointer)?;
    // The KHR extension leaves the storage classes to the environment, and NVIDIA's list them.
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
    let access = if stored.is_some() { Access::write(class, &Ty::NONE) } else { Access::read(class, &Ty::NONE) };
    Ok((ty, access))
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
        cx.value_type(id).is_int(),
        COOPERATIVE_LAYOUT,
        "expected an integer {role}, but {} has {}",
        cx.show(id),
        cx.show_type_of(id)
    );
    Ok(())
}

/// Unlike plain accesses, these get only a warning if they leave out their memory operands in physical memory.
fn memory_operands(cx: &Context, inst: InstRef, access: Access, operands: MemoryOperands) -> Check {
    if operands.is_present() {
        return access.check(cx, inst, operands);
    }
    let needs_alignment = cx.vulkan && access.is_physical();
    ensure!(
        cx,
        inst,
        !needs_alignment,
        COOPERATIVE_ACCESS_ALIGNED,
        "an access to the PhysicalStorageBuffer class needs the Aligned operand"
    );
    Ok(())
}

view_family! {
    /// `OpCooperativeMatrixLoadNV` or `OpCooperativeMatrixStoreNV`.
    struct NvMatrixAccess<'m> {
        pointer: Id,
        stored: Option<Id>,
        stride: Id,
        column_major: Id,
        memory_access: MemoryOperands<'m>,
    }
    view::CooperativeMatrixLoadNV => { pointer, stride, column_major, memory_access; stored = None },
    view::CooperativeMatrixStoreNV => { pointer, object, stride, column_major, memory_access; stored = Some(object) },
}

pub(crate) fn matrix_nv(cx: &Context, inst: InstRef) -> Check {
    let NvMatrixAccess { pointer, stored, stride, column_major: is_column_major, memory_access, .. } = inst.fields();
    let (_, access) = moved(cx, inst, pointer, stored, Op::TypeCooperativeMatrixNV)?;
    numbers(cx, inst, cx.pointee_type(pointer))?;
    integer(cx, inst, stride, "stride")?;
    ensure!(
        cx,
        inst,
        cx.is_constant(is_column_major) && cx.value_type(is_column_major).is_bool(),
        COOPERATIVE_LAYOUT,
        "expected a Boolean constant for the layout, found {}",
        cx.show(is_column_major)
    );
    memory_operands(cx, inst, access, memory_access)
}

view_family! {
    /// `OpCooperativeMatrixLoadKHR` or `OpCooperativeMatrixStoreKHR`.
    struct MatrixAccess<'m> {
        pointer: Id,
        stored: Option<Id>,
        memory_layout: Id,
        stride: Option<Id>,
        memory_operand: MemoryOperands<'m>,
    }
    view::CooperativeMatrixLoadKHR => { pointer, memory_layout, stride, memory_operand; stored = None },
    view::CooperativeMatrixStoreKHR => {
        pointer, object, memory_layout, stride, memory_operand; stored = Some(object)
    },
}

pub(crate) fn matrix(cx: &Context, inst: InstRef) -> Check {
    let MatrixAccess { pointer, stored, memory_layout: layout, stride, memory_operand, .. } = inst.fields();
    let (ty, access) = moved(cx, inst, pointer, stored, Op::TypeCooperativeMatrixKHR)?;
    numbers(cx, inst, cx.pointee_type(pointer))?;
    ensure!(
        cx,
        inst,
        cx.is_constant(layout) && cx.value_type(layout).is_int_of(32),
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
    memory_operands(cx, inst, access, memory_operand)
}

/// The layouts of `SPV_ARM_cooperative_matrix_layouts`, which store a matrix as blocks of four lines of 16 bytes.
fn interleaved(cx: &Context, inst: InstRef, ty: &Ty, layout: CooperativeMatrixLayout, stride: Id) -> Check {
    ensure!(
        cx,
        inst,
        cx.has(Capability::CooperativeMatrixLayoutsARM),
        COOPERATIVE_LAYOUT,
        "the layout {layout} needs the capability CooperativeMatrixLayoutsARM"
    );
    ensure!(cx, inst, cx.is_constant(stride), COOPERATIVE_LAYOUT, "the layout {layout} needs a constant stride");
    let Some(stride) = cx.u32_value(stride) else { return Ok(()) };
    let Some(view::TypeCooperativeMatrixKHR { rows, columns, .. }) = cx.def_as(ty.id) else { return Ok(()) };
    ensure!(
        cx,
        inst,
        matches!(stride, 1 | 2 | 4),
        COOPERATIVE_LAYOUT,
        "the layout {layout} needs a stride of 1, 2 or 4, not {stride}"
    );
    let per_line = 128 / ty.width.max(1);
    let is_by_row = layout == CooperativeMatrixLayout::RowBlockedInterleavedARM;
    let row_unit = if is_by_row { 4 } else { stride.saturating_mul(4) };
    let column_unit = if is_by_row { per_line.saturating_mul(stride) } else { per_line };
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

view_family! {
    /// `OpCooperativeVectorLoadNV` or `OpCooperativeVectorStoreNV`.
    struct VectorAccess<'m> {
        pointer: Id,
        offset: Id,
        stored: Option<Id>,
        memory_access: MemoryOperands<'m>,
    }
    view::CooperativeVectorLoadNV => { pointer, offset, memory_access; stored = None },
    view::CooperativeVectorStoreNV => { pointer, offset, object, memory_access; stored = Some(object) },
}

pub(crate) fn vector(cx: &Context, inst: InstRef) -> Check {
    let VectorAccess { pointer, offset, stored, memory_access, .. } = inst.fields();
    let (_, access) = moved(cx, inst, pointer, stored, Op::TypeVectorIdEXT)?;
    let array = cx.pointee_type(pointer);
    ensure!(
        cx,
        inst,
        !array.exists() || array.is_array(),
        COOPERATIVE_ACCESS,
        "expected a pointer to an array, found one to {}",
        cx.show(array.id)
    );
    numbers(cx, inst, cx.type_info(array.element))?;
    integer(cx, inst, offset, "offset")?;
    memory_operands(cx, inst, access, memory_access)
}

/// Checks a query for the length of the matrix type `ty`, which may be a specialization constant.
pub(crate) fn length(cx: &Context, inst: InstRef, ty: Id) -> Check {
    let op = effective_opcode(inst);
    let result = cx.result_type(inst);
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

view_family! {
    /// `OpCooperativeMatrixLoadTensorNV` or `OpCooperativeMatrixStoreTensorNV`.
    struct TensorAccess<'m> {
        pointer: Id,
        /// What a store writes, or what a load gives for the elements that are clipped.
        object: Id,
        tensor_layout: Id,
        memory_operand: MemoryOperands<'m>,
        addressing: view::Mask<'m, TensorAddressingOperands>,
    }
    view::CooperativeMatrixLoadTensorNV | view::CooperativeMatrixStoreTensorNV => {
        pointer, object, tensor_layout, memory_operand, tensor_addressing_operands: addressing
    },
}

pub(crate) fn tensor(cx: &Context, inst: InstRef) -> Check {
    let rule = &TENSOR_ADDRESSING;
    let TensorAccess { pointer, object, tensor_layout: layout, memory_operand, addressing, .. } = inst.fields();
    let is_store = inst.op() == Op::CooperativeMatrixStoreTensorNV;
    let (ty, access) = moved(cx, inst, pointer, is_store.then_some(object), Op::TypeCooperativeMatrixKHR)?;
    ensure!(
        cx,
        inst,
        cx.value_type(object).id == ty.id,
        rule,
        "expected an object of type {}, but {} has {}",
        cx.show(ty.id),
        cx.show(object),
        cx.show_type_of(object)
    );
    ensure!(
        cx,
        inst,
        cx.value_type(layout).op == Op::TypeTensorLayoutNV,
        rule,
        "{} is not a tensor layout",
        cx.show(layout)
    );
    access.check(cx, inst, memory_operand)?;
    let mask = addressing.flags();
    // Each of these flags has one id as its parameter.
    for (flag, &id) in mask.flags().zip(Id::slice(addressing.parameters())) {
        if flag == TensorAddressingOperands::TensorView {
            ensure!(
                cx,
                inst,
                cx.value_type(id).op == Op::TypeTensorViewNV,
                rule,
                "{} is not a tensor view",
                cx.show(id)
            );
            continue;
        }
        ensure!(cx, inst, !is_store, rule, "a store has nothing to decode");
        let decoded = decoder(cx, inst, id, cx.value_type(layout).id)?;
        let element = cx.show(ty.element);
        if flag == TensorAddressingOperands::DecodeFunc {
            ensure!(cx, inst, decoded.id == ty.element, rule, "{} must return {element}", cx.show(id));
        } else {
            ensure!(cx, inst, mask.contains(TensorAddressingOperands::DecodeFunc), rule, "{flag} needs DecodeFunc too");
            let fits = decoded.is_vector()
                && decoded.element == ty.element
                && matches!(decoded.component_count, 0 | 2 | 4 | 8);
            ensure!(cx, inst, fits, rule, "{} must return a vector of 2, 4 or 8 {element}", cx.show(id));
        }
    }
    Ok(())
}

/// Checks the parameters of a function that decodes, and gives the type that it returns.
fn decoder<'c>(cx: &'c Context, inst: InstRef, function: Id, layout: Id) -> Check<&'c Ty> {
    let signature = cx.def_as::<view::Function>(function).map(|def| cx.ty(def.function_type));
    let Some(Type::Function { result, parameters: &[source, block, within] }) = signature else {
        bail!(cx, inst, TENSOR_ADDRESSING, "{} is not a function of three parameters", cx.show(function));
    };
    ensure!(
        cx,
        inst,
        cx.type_info(source).storage == Some(StorageClass::PhysicalStorageBuffer),
        TENSOR_ADDRESSING,
        "the first parameter of {} must be a PhysicalStorageBuffer pointer",
        cx.show(function)
    );
    let dimensions = cx.def_as::<TensorAddressingType>(layout).and_then(|layout| cx.u32_value(layout.dimensions));
    for coordinates in [cx.type_info(block), cx.type_info(within)] {
        let has_length = dimensions.zip(coordinates.known_count()).is_none_or(|(wanted, length)| wanted == length);
        ensure!(
            cx,
            inst,
            coordinates.op == Op::TypeArray && cx.type_info(coordinates.element).is_int_of(32) && has_length,
            TENSOR_ADDRESSING,
            "{} takes {}, not an array with a 32-bit integer for each dimension",
            cx.show(function),
            cx.show(coordinates.id)
        );
    }
    Ok(cx.type_info(result))
}
