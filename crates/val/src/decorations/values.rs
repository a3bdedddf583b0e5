//! The rules of single decorations, beyond the sort of their target.

use Decoration as D;

use super::fast_math_flags;
use super::targets::DECORATION_TARGET;
use crate::ids::is_non_semantic;
use crate::ops::scope::execution_scope;
use crate::prelude::*;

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
        D::Coherent | D::Volatile if cx.memory_model == MemoryModel::Vulkan => {
            fail!(
                cx,
                target,
                VULKAN_MODEL_DECORATION,
                "{} is {kind}, which the Vulkan memory model does not have",
                each.describe(cx)
            )
        }
        D::Location | D::Component if cx.vulkan && cx.built_in(target).is_some() => {
            fail!(cx, target, BUILT_IN_LOCATION, "the built-in {} has a {kind}", cx.show(target))
        }
        D::Component => component(cx, each),
        D::NonWritable | D::NonReadable if member.is_none() => access(cx, each),
        D::FPRoundingMode => rounding_mode(cx, each),
        D::FPFastMathMode => fast_math_flags(cx, cx.inst(each.inst), FPFastMathMode(each.value())),
        D::UniformId => cx.def(target).map_or(Ok(()), |def| execution_scope(cx, def, Id(each.value()))),
        D::ArrayStrideIdEXT | D::OffsetIdEXT => descriptor_layout(cx, each),
        _ => Ok(()),
    }
}

fn access(cx: &Context, &Decorated { target, kind, .. }: &Decorated) -> Check {
    let (op, Some(class)) = (cx.op_of(target), cx.value(target).storage) else { return Ok(()) };
    let data = cx.def(target).map_or(&Ty::NONE, |def| cx.data_type(def));
    let single = if data.is_array() { cx.info(data.element) } else { data };
    let fits = match class {
        _ if op == Op::RawAccessChainNV => true,
        _ if op == Op::BufferPointerEXT => kind != D::NonWritable || class != StorageClass::Uniform,
        StorageClass::Uniform => cx.is_block(single.id) || !data.exists(),
        StorageClass::StorageBuffer => single.is_struct() || cx.value(target).op != Op::TypePointer,
        StorageClass::Function | StorageClass::Private
            if op != Op::FunctionParameter && kind == D::NonWritable && cx.version >= Version::V1_4 =>
        {
            true
        }
        StorageClass::UniformConstant if single.op == Op::TypeTensorARM => true,
        _ => matches!(cx.ty(single.id), Type::Image(image) if image.sampled == 2),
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
    let (target, start) = (each.target, each.value());
    let ty = match each.member {
        Some(member) => cx.info(cx.element_type(target, member).unwrap_or(Id::NONE)),
        None => {
            let is_varying = matches!(cx.value(target).storage, Some(StorageClass::Input | StorageClass::Output));
            ensure!(
                cx,
                target,
                is_varying || cx.op_of(target) == Op::FunctionParameter,
                DECORATION_TARGET,
                "Component is for inputs and outputs, but {} is neither",
                cx.show(target)
            );
            cx.target(target)
        }
    };
    if !cx.vulkan {
        return Ok(());
    }
    let ty = cx.info(ty.innermost);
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
        !is_wide || ty.lanes <= 2,
        WIDE_COMPONENT_VECTOR,
        "{} takes two locations, and cannot have a Component",
        cx.show(ty.id)
    );
    ensure!(
        cx,
        target,
        !is_wide || start % 2 == 0,
        WIDE_COMPONENT_START,
        "a 64-bit number cannot start at component {start}"
    );
    let (rule, count) =
        if is_wide { (&WIDE_COMPONENT_OVERFLOW, ty.lanes.saturating_mul(2)) } else { (&COMPONENT_OVERFLOW, ty.lanes) };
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
    let (target, op, rule) = (each.target, cx.op_of(each.target), &ROUNDING_MODE_TARGET);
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
    for user in
        cx.users(target).filter(|&user| user.block().is_some() && user.op() != Op::FConvert && !is_non_semantic(user))
    {
        let (pointer, stored) = (cx.operand(user, 0), cx.target(user.id_at(0)));
        let is_visible = pointer.storage.is_some_and(|class| is!(class, StorageClass::{StorageBuffer | PhysicalStorageBuffer | Uniform | PushConstant | Input | Output}));
        ensure!(
            cx,
            target,
            user.op() == Op::Store && is_visible && stored.has_lanes_of(Kind::Float) && stored.width == 16,
            rule,
            "a rounded result can only be stored as 16-bit floats in memory seen from outside, but this {} does otherwise",
            user.op()
        );
    }
    Ok(())
}

fn is_division_or_root(inst: InstRef) -> bool {
    inst.op() == Op::FDiv
        || inst.glsl_op() == Some(GlslOp::Sqrt)
        || inst.ext_inst() == Some((ExtInstSet::OpenCl, OpenClOp::sqrt.0))
}

fn descriptor_layout(cx: &Context, each: &Decorated) -> Check {
    let (&Decorated { target, kind, inst, .. }, value) = (each, Id(each.value()));
    ensure!(
        cx,
        inst,
        cx.info(target).holds(Holds::DESCRIPTOR),
        DESCRIPTOR_LAYOUT,
        "{} holds no descriptor, so it cannot have {kind}",
        cx.show(target)
    );
    ensure!(
        cx,
        inst,
        cx.value(value).is_int_of(32),
        DESCRIPTOR_LAYOUT,
        "expected a 32-bit integer, but {} has {}",
        cx.show(value),
        cx.show_type_of(value)
    );
    ensure!(
        cx,
        inst,
        kind == D::OffsetIdEXT || cx.int_value(value) != Some(0),
        DESCRIPTOR_LAYOUT,
        "the stride {} is 0",
        cx.show(value)
    );
    Ok(())
}
