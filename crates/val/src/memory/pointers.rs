//! Instructions that compare pointers, measure what they point to, or make one from a descriptor.

use spirv_kit_grammar::{AddressingModel, BuiltIn, Decoration, Op, StorageClass};
use spirv_kit_ir::{Id, InstRef, view, view_family};

use super::pointer;
use crate::context::Context;
use crate::report::Check;

rules! {
    /// `OpArrayLength` yields an unsigned integer of 32 or 64 bits, for the runtime array that ends a structure.
    RUNTIME_ARRAY_LENGTH;
    /// Under Vulkan, a runtime array in a uniform block has no length to ask for.
    UNIFORM_ARRAY_LENGTH = "OpArrayLength-11805";
    /// Pointers are compared or subtracted when they have the same type. Under logical addressing they are variable
    /// pointers, and they are never of the PhysicalStorageBuffer class.
    POINTER_COMPARISON;
    /// `OpBufferPointerEXT` starts from a descriptor in the resource heap.
    BUFFER_POINTER;
    /// `OpBufferPointerEXT` yields a pointer into memory with an explicit layout: Uniform or StorageBuffer.
    BUFFER_POINTER_CLASS = "Result-11346";
}

view_family! {
    /// `OpArrayLength` or `OpUntypedArrayLengthKHR`.
    struct LengthQuery<'m> {
        pointer: Id,
        member: u32,
        /// The structure type, which only the untyped form names.
        named_structure: Option<Id>,
    }
    view::ArrayLength => { structure: pointer, array_member: member; named_structure = None },
    view::UntypedArrayLengthKHR => { structure, pointer, array_member: member; named_structure = Some(structure) },
}

pub(crate) fn array_length(cx: &Context, inst: InstRef) -> Check {
    let rule = &RUNTIME_ARRAY_LENGTH;
    let LengthQuery { pointer: id, member, named_structure, .. } = inst.fields();
    let result = cx.result_type(inst);
    ensure!(
        cx,
        inst,
        (result.is_int_of(32) || result.is_int_of(64)) && !result.signed,
        rule,
        "expected an unsigned 32- or 64-bit result, found {}",
        cx.show(result.id)
    );
    let (pointer, class) = pointer(cx, inst, id)?;
    ensure!(
        cx,
        inst,
        named_structure.is_none() || pointer.op == Op::TypeUntypedPointerKHR,
        rule,
        "{} is not an untyped pointer",
        cx.show(id)
    );
    let structure = named_structure.unwrap_or(pointer.element);
    let members = cx.members(structure);
    ensure!(
        cx,
        inst,
        members.last().is_some_and(|&last| cx.op_of(last) == Op::TypeRuntimeArray),
        rule,
        "{} is not a structure that ends in a runtime array",
        cx.show(structure)
    );
    ensure!(
        cx,
        inst,
        member as usize + 1 == members.len(),
        rule,
        "member {member} is not the last of {}",
        cx.show(structure)
    );
    ensure!(
        cx,
        inst,
        !cx.vulkan || class != StorageClass::Uniform || !cx.is_decorated(structure, Decoration::Block),
        UNIFORM_ARRAY_LENGTH,
        "{} is a uniform block",
        cx.show(structure)
    );
    Ok(())
}

pub(crate) fn comparison(cx: &Context, inst: InstRef) -> Check {
    let rule = &POINTER_COMPARISON;
    let result = cx.result_type(inst);
    let view::Binary { left, right, .. } = inst.fields();
    let (fits, expected) =
        if inst.op() == Op::PtrDiff { (result.is_int(), "an integer") } else { (result.is_bool(), "a Boolean") };
    ensure!(cx, inst, fits, rule, "expected {expected} result, found {}", cx.show(result.id));
    let (one, class) = pointer(cx, inst, left)?;
    let (other, other_class) = pointer(cx, inst, right)?;
    // A difference counts elements, so it needs one type. An untyped pointer can equal any of its class.
    let may_differ = inst.op() != Op::PtrDiff && [one.op, other.op].contains(&Op::TypeUntypedPointerKHR);
    ensure!(
        cx,
        inst,
        one.id == other.id || (may_differ && class == other_class),
        rule,
        "{} has {}, but {} has {}",
        cx.show(left),
        cx.show(one.id),
        cx.show(right),
        cx.show(other.id)
    );
    if cx.addressing == AddressingModel::Logical {
        ensure!(
            cx,
            inst,
            cx.allows_variable_pointers(class),
            rule,
            "no variable pointer capability of the module covers the {class} class"
        );
    }
    ensure!(
        cx,
        inst,
        class != StorageClass::PhysicalStorageBuffer,
        rule,
        "convert PhysicalStorageBuffer pointers to integers to compare them"
    );
    Ok(())
}

pub(crate) fn buffer_pointer(cx: &Context, inst: InstRef) -> Check {
    let result = cx.result_type(inst);
    let buffer = inst.fields::<view::BufferPointerEXT>().buffer;
    ensure!(
        cx,
        inst,
        matches!(result.storage, Some(StorageClass::Uniform | StorageClass::StorageBuffer)),
        BUFFER_POINTER_CLASS,
        "expected a Uniform or StorageBuffer pointer as the result type, found {}",
        cx.show(result.id)
    );
    ensure!(
        cx,
        inst,
        cx.built_in(cx.origin_of(buffer)) == Some(BuiltIn::ResourceHeapEXT),
        BUFFER_POINTER,
        "{} does not point into the resource heap",
        cx.show(buffer)
    );
    Ok(())
}
