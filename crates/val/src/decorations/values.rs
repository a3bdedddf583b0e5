//! The rules of single decorations, beyond the sort of their target.

use spirv_kit_grammar::{
    Capability, Decoration, FPFastMathMode, FPRoundingMode, MemoryModel, Op, StorageClass, Version,
};
use spirv_kit_ir::{Id, InstRef, Type, view};

use super::fast_math_flags;
use super::targets::DECORATION_TARGET;
use crate::context::{Context, Decorated, Holds, Kind, Ty};
use crate::ids::is_non_semantic;
use crate::ops::STORAGE_IMAGE;
use crate::ops::scope::execution_scope;
use crate::report::Check;

rules! {
    /// The Vulkan memory model has no `Coherent` or `Volatile` decoration. Use memory operands on each access.
    VULKAN_MODEL_DECORATION;
    /// `NonWritable` and `NonReadable` are for storage images, tensors and buffers. From SPIR-V 1.4, Private and
    /// Function variables can be `NonWritable` too.
    ACCESS_DECORATION;
    /// `FPRoundingMode` is for conversions to or from floats. In a shader it is for an `OpFConvert` whose result is only
    /// stored, as 16-bit floats, to a buffer, push constant, input or output. With `RoundedDivideSqrtINTEL` it is
    /// also for divisions and square roots.
    ROUNDING_MODE_TARGET;
    /// Vulkan rounds to nearest even or towards zero.
    VULKAN_ROUNDING_MODE = "FPRoundingMode-04675";
    /// Under Vulkan, a built-in has no `Location` or `Component`.
    BUILT_IN_LOCATION = "Location-04915";
    /// Under Vulkan, `Component` is for scalars and vectors of numbers, and arrays of them.
    COMPONENT_TYPE = "Component-10583";
    /// A location has the components 0 to 3.
    COMPONENT_VALUE = "Component-04920";
    /// A vector fits into its location from its `Component` on.
    COMPONENT_OVERFLOW = "Component-04921";
    /// A 64-bit vector fits into its location from its `Component` on, with two components for each of its own.
    WIDE_COMPONENT_OVERFLOW = "Component-04922";
    /// A 64-bit number starts at component 0 or 2.
    WIDE_COMPONENT_START = "Component-04923";
    /// A 64-bit vector of three or four components has no `Component`.
    WIDE_COMPONENT_VECTOR = "Component-07703";
    /// `ArrayStrideIdEXT` and `OffsetIdEXT` lay out arrays and structures that hold descriptors, by a 32-bit integer.
    DESCRIPTOR_LAYOUT;
}

pub(super) fn check(cx: &Context, each: &Decorated) -> Check {
    let &Decorated { target, member, kind, .. } = each;
    match kind {
        Decoration::Coherent | Decoration::Volatile if cx.memory_model == MemoryModel::Vulkan => {
            fail!(
                cx,
                target,
                VULKAN_MODEL_DECORATION,
                "{} is {kind}, which the Vulkan memory model does not have",
                each.describe(cx)
            )
        }
        Decoration::Location | Decoration::Component if cx.vulkan && cx.built_in(target).is_some() => {
            fail!(cx, target, BUILT_IN_LOCATION, "the built-in {} has a {kind}", cx.show(target))
        }
        Decoration::Component => component(cx, each),
        Decoration::NonWritable | Decoration::NonReadable if member.is_none() => access(cx, each),
        Decoration::FPRoundingMode => rounding_mode(cx, each),
        Decoration::FPFastMathMode => fast_math_flags(cx, cx.inst(each.inst), FPFastMathMode(each.value())),
        Decoration::UniformId => cx.def(target).map_or(Ok(()), |def| execution_scope(cx, def, Id(each.value()))),
        Decoration::ArrayStrideIdEXT | Decoration::OffsetIdEXT => descriptor_layout(cx, each),
        _ => Ok(()),
    }
}

/// `NonWritable` or `NonReadable` on a whole id.
fn access(cx: &Context, &Decorated { target, kind, .. }: &Decorated) -> Check {
    let op = cx.op_of(target);
    let Some(class) = cx.value_type(target).storage else { return Ok(()) };
    let data = cx.def(target).map_or(&Ty::NONE, |def| cx.data_type(def));
    let single = if data.is_array() { cx.type_info(data.element) } else { data };
    let fits = match class {
        _ if op == Op::RawAccessChainNV => true,
        _ if op == Op::BufferPointerEXT => kind != Decoration::NonWritable || class != StorageClass::Uniform,
        StorageClass::Uniform => cx.is_block(single.id) || !data.exists(),
        StorageClass::StorageBuffer => single.is_struct() || cx.value_type(target).op != Op::TypePointer,
        StorageClass::Function | StorageClass::Private
            if op != Op::FunctionParameter && kind == Decoration::NonWritable && cx.version >= Version::V1_4 =>
        {
            true
        }
        StorageClass::UniformConstant if single.op == Op::TypeTensorARM => true,
        _ => matches!(cx.ty(single.id), Type::Image(image) if image.sampled == STORAGE_IMAGE),
    };
    ensure!(
        cx,
        target,
        fits,
        ACCESS_DECORATION,
        "{} is {kind}, but is no storage image, tensor or buffer",
        cx.show(target)
    );
    Ok(())
}

fn component(cx: &Context, each: &Decorated) -> Check {
    let target = each.target;
    let start = each.value();
    let ty = match each.member {
        Some(member) => cx.type_info(cx.element_type(target, member).unwrap_or(Id::NONE)),
        None => {
            let is_varying = matches!(cx.value_type(target).storage, Some(StorageClass::Input | StorageClass::Output));
            ensure!(
                cx,
                target,
                is_varying || cx.op_of(target) == Op::FunctionParameter,
                DECORATION_TARGET,
                "Component is for inputs and outputs, but {} is neither",
                cx.show(target)
            );
            cx.pointee_type(target)
        }
    };
    if !cx.vulkan {
        return Ok(());
    }
    let ty = cx.type_info(ty.innermost);
    ensure!(
        cx,
        target,
        ty.is_numeric(),
        COMPONENT_TYPE,
        "{} has a Component, but is made of {}",
        each.describe(cx),
        cx.show(ty.id)
    );
    ensure!(cx, target, start <= 3, COMPONENT_VALUE, "there is no component {start}");
    let is_wide = ty.width == 64;
    ensure!(
        cx,
        target,
        !is_wide || ty.component_count <= 2,
        WIDE_COMPONENT_VECTOR,
        "{} takes two locations, and cannot have a Component",
        cx.show(ty.id)
    );
    ensure!(
        cx,
        target,
        !is_wide || start.is_multiple_of(2),
        WIDE_COMPONENT_START,
        "a 64-bit number cannot start at component {start}"
    );
    let rule = if is_wide { &WIDE_COMPONENT_OVERFLOW } else { &COMPONENT_OVERFLOW };
    let count = ty.component_count.saturating_mul(if is_wide { 2 } else { 1 });
    ensure!(
        cx,
        target,
        count.saturating_add(start) <= 4,
        rule,
        "{} takes {count} components, which do not fit from component {start} on",
        cx.show(ty.id)
    );
    Ok(())
}

fn rounding_mode(cx: &Context, each: &Decorated) -> Check {
    let target = each.target;
    let op = cx.op_of(each.target);
    let rule = &ROUNDING_MODE_TARGET;
    if cx.has(Capability::RoundedDivideSqrtINTEL) && cx.def(target).is_some_and(is_division_or_root) {
        return Ok(());
    }
    if !cx.shader {
        ensure!(
            cx,
            target,
            is!(op, Op::{FConvert | ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF})
                || !cx.has(Capability::Kernel),
            rule,
            "FPRoundingMode cannot decorate an {op}"
        );
        return Ok(());
    }
    ensure!(cx, target, op == Op::FConvert, rule, "in a shader, FPRoundingMode cannot decorate an {op}");
    let mode = FPRoundingMode(each.value());
    ensure!(
        cx,
        target,
        !cx.vulkan || is!(mode, FPRoundingMode::{RTE | RTZ}),
        VULKAN_ROUNDING_MODE,
        "Vulkan does not have the rounding mode {mode}"
    );
    // SPIR-V 2.16.2: the rounded value is only stored. It may also be converted again.
    let is_real_use = |&user: &InstRef| user.block().is_some() && user.op() != Op::FConvert && !is_non_semantic(user);
    for user in cx.users(target).filter(is_real_use) {
        ensure!(
            cx,
            target,
            user.view::<view::Store>().is_some_and(|store| is_to_visible_halves(cx, store.pointer)),
            rule,
            "a rounded result can only be stored as 16-bit floats in memory seen from outside, but this {} does \
             otherwise",
            user.op()
        );
    }
    Ok(())
}

/// Whether a pointer is to 16-bit floats in memory that is seen from outside.
fn is_to_visible_halves(cx: &Context, pointer: Id) -> bool {
    let Some(class) = cx.value_type(pointer).storage else { return false };
    let pointee = cx.pointee_type(pointer);
    is!(class, StorageClass::{StorageBuffer | PhysicalStorageBuffer | Uniform | PushConstant | Input | Output})
        && pointee.has_components_of(Kind::Float)
        && pointee.width == 16
}

fn is_division_or_root(inst: InstRef) -> bool {
    inst.op() == Op::FDiv || inst.is::<view::glsl::Sqrt>() || inst.is::<view::opencl::Sqrt>()
}

fn descriptor_layout(cx: &Context, each: &Decorated) -> Check {
    let Decorated { target, kind, inst, .. } = *each;
    let value = Id(each.value());

    ensure!(
        cx,
        inst,
        cx.type_info(target).holds(Holds::DESCRIPTOR),
        DESCRIPTOR_LAYOUT,
        "{} holds no descriptor, so it cannot have {kind}",
        cx.show(target)
    );
    ensure!(
        cx,
        inst,
        cx.value_type(value).is_int_of(32),
        DESCRIPTOR_LAYOUT,
        "expected a 32-bit integer, but {} has {}",
        cx.show(value),
        cx.show_type_of(value)
    );
    ensure!(
        cx,
        inst,
        kind == Decoration::OffsetIdEXT || cx.int_value(value) != Some(0),
        DESCRIPTOR_LAYOUT,
        "the stride {} is 0",
        cx.show(value)
    );
    Ok(())
}
