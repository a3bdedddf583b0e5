//! `OpVariable` and `OpUntypedVariableKHR`.

use spirv_kit_grammar::{Op, StorageClass};
use spirv_kit_ir::{Id, InstRef, view};

use crate::context::{Context, Ty};
use crate::inst::control::{is_in_entry_block, previous_proper};
use crate::report::{Check, WholeModule};

rules! {
    /// A variable's result type is a pointer of the variable's own storage class: a typed one for `OpVariable`, an
    /// untyped one for `OpUntypedVariableKHR`, which then names its data type.
    VARIABLE_TYPE;
    /// Variables of the Function class, and only those, open the first block of a function. No variable is of the
    /// Generic or PhysicalStorageBuffer class.
    VARIABLE_PLACE;
    /// A module has no more variables than `--max-local-variables` and `--max-global-variables` allow.
    VARIABLE_LIMIT;
    /// An initializer is a constant or a global variable of the variable's data type. Imports, and memory that is
    /// filled from outside, have none.
    INITIALIZER;
    /// Under Vulkan, only Output, Private, Function and Workgroup variables have an initializer.
    VULKAN_INITIALIZER = "OpVariable-04651";
    /// Under Vulkan, a Workgroup variable can only be initialized with `OpConstantNull`.
    WORKGROUP_INITIALIZER = "OpVariable-04734";
    /// Under Vulkan, an untyped variable outside the UniformConstant class names its data type.
    UNTYPED_DATA_TYPE = "OpUntypedVariableKHR-11167";
    /// Under Vulkan, an untyped UniformConstant variable names its data type, unless it is a descriptor heap.
    UNTYPED_HEAP = "OpUntypedVariableKHR-11347";
}

pub(crate) fn check_counts(cx: &Context) -> Check {
    let limits = &cx.options.limits;
    let count = cx.globals.len();
    let limit = limits.global_variables;
    ensure!(
        cx,
        WholeModule,
        count <= limit as usize,
        VARIABLE_LIMIT,
        "the module has {count} global variables, over the limit of {limit}"
    );
    let limit = limits.local_variables;
    // Only a huge module can be over the limit, so a usual one is not walked again.
    if cx.inst_count() > limit as usize {
        let is_local = |inst: &InstRef| is!(inst.op(), Op::{Variable | UntypedVariableKHR}) && inst.block().is_some();
        let count = cx.insts().filter(is_local).count();
        ensure!(
            cx,
            WholeModule,
            count <= limit as usize,
            VARIABLE_LIMIT,
            "the module has {count} local variables, over the limit of {limit}"
        );
    }
    Ok(())
}

pub(crate) fn check(cx: &Context, inst: InstRef) -> Check {
    let view::AnyVariable { storage_class: class, initializer: first_value, .. } = inst.fields();
    let is_typed = inst.op() == Op::Variable;
    let pointer = cx.result_type(inst);
    let data = cx.data_type(inst);
    let expected = if is_typed { Op::TypePointer } else { Op::TypeUntypedPointerKHR };
    ensure!(
        cx,
        inst,
        pointer.op == expected,
        VARIABLE_TYPE,
        "expected an {expected} as the result type, found {}",
        cx.show(inst.ty())
    );
    if !is_typed {
        untyped(cx, inst, class)?;
    }
    place(cx, inst, class)?;
    ensure!(
        cx,
        inst,
        pointer.storage == Some(class),
        VARIABLE_TYPE,
        "the variable is of the {class} class, but its type {} is not",
        cx.show(pointer.id)
    );
    if let Some(value) = first_value {
        initializer(cx, inst, class, value, data)?;
    }
    super::contents::check(cx, inst, class, data)
}

fn untyped(cx: &Context, inst: InstRef, class: StorageClass) -> Check {
    if let Some(data) = inst.fields::<view::UntypedVariableKHR>().data_type {
        ensure!(cx, inst, cx.type_info(data).exists(), VARIABLE_TYPE, "the data type {} is not a type", cx.show(data));
        return Ok(());
    }
    ensure!(
        cx,
        inst,
        !is!(class, StorageClass::{Function | Private | Workgroup}),
        VARIABLE_TYPE,
        "a {class} variable needs a data type"
    );
    if cx.vulkan {
        ensure!(
            cx,
            inst,
            class == StorageClass::UniformConstant,
            UNTYPED_DATA_TYPE,
            "a {class} variable needs a data type"
        );
        ensure!(
            cx,
            inst,
            cx.is_heap(inst.id()),
            UNTYPED_HEAP,
            "this variable is no descriptor heap, so it needs a data type"
        );
    }
    Ok(())
}

/// Where a variable of each class may be declared (SPIR-V 2.4).
fn place(cx: &Context, inst: InstRef, class: StorageClass) -> Check {
    ensure!(
        cx,
        inst,
        !is!(class, StorageClass::{Generic | PhysicalStorageBuffer}),
        VARIABLE_PLACE,
        "no variable can be of the {class} class"
    );
    if inst.block().is_none() {
        ensure!(
            cx,
            inst,
            class != StorageClass::Function,
            VARIABLE_PLACE,
            "this variable of the Function class is outside any function"
        );
        return Ok(());
    }
    ensure!(
        cx,
        inst,
        class == StorageClass::Function,
        VARIABLE_PLACE,
        "a variable in a function must be of the Function class, not {class}"
    );
    ensure!(
        cx,
        inst,
        is_in_entry_block(cx, inst),
        VARIABLE_PLACE,
        "this variable is not in its function's first block"
    );
    let before = previous_proper(inst).map_or(Op::Nop, InstRef::op);
    ensure!(
        cx,
        inst,
        is!(before, Op::{Label | Variable | UntypedVariableKHR}),
        VARIABLE_PLACE,
        "variables must open the function's first block, but this one follows {before}"
    );
    Ok(())
}

fn initializer(cx: &Context, inst: InstRef, class: StorageClass, value: Id, data: &Ty) -> Check {
    ensure!(
        cx,
        inst,
        cx.is_constant(value) || cx.is_global_variable(value),
        INITIALIZER,
        "the initializer {} is neither a constant nor a global variable",
        cx.show(value)
    );
    ensure!(
        cx,
        inst,
        cx.value_type(value).id == data.id,
        INITIALIZER,
        "expected an initializer of type {}, but {} has {}",
        cx.show(data.id),
        cx.show(value),
        cx.show_type_of(value)
    );
    if cx.vulkan {
        ensure!(
            cx,
            inst,
            is!(class, StorageClass::{Output | Private | Function | Workgroup}),
            VULKAN_INITIALIZER,
            "a variable of the {class} class cannot have an initializer"
        );
        ensure!(
            cx,
            inst,
            class != StorageClass::Workgroup || cx.op_of(value) == Op::ConstantNull,
            WORKGROUP_INITIALIZER,
            "expected OpConstantNull as the initializer, but {} is an {}",
            cx.show(value),
            cx.op_of(value)
        );
    }
    ensure!(
        cx,
        inst,
        !is!(class, StorageClass::{Input | PushConstant | TaskPayloadWorkgroupEXT}),
        INITIALIZER,
        "a variable of the {class} class cannot have an initializer"
    );
    ensure!(
        cx,
        inst,
        inst.block().is_some() || !cx.is_imported(inst.id()),
        INITIALIZER,
        "an imported variable cannot have an initializer"
    );
    Ok(())
}
