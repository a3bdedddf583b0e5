//! Whether a value may be a phi, a select, a constant or undefined, and which types may be declared twice.

use super::traits;
use crate::prelude::*;

/// Booleans, and numbers of 32 bits or more, with their vectors. Anything may be done with those.
#[inline]
fn is_ordinary(module: &Module, ty: Id) -> bool {
    matches!(
        module.ty(module.component_type(ty)),
        Type::Bool | Type::Int { width: 32.., .. } | Type::Float { width: 32.., .. }
    )
}

/// Whether this is the type of a pointer that has no address.
pub(crate) fn is_logical_pointer(module: &Module, ty: Id) -> bool {
    module.storage_class(ty).is_some_and(|class| class != StorageClass::PhysicalStorageBuffer)
        && traits::has_logical_addressing(module)
}

/// Whether values of this type refer to a descriptor.
pub(crate) fn is_descriptor(ty: Type<'_>) -> bool {
    match ty {
        Type::Image(_) | Type::Sampler | Type::SampledImage { .. } => true,
        Type::Other(op) => matches!(op, Op::TypeAccelerationStructureKHR | Op::TypeTensorARM),
        _ => false,
    }
}

/// Whether a phi may choose between any values that a variable of this type can hold.
#[inline]
pub(crate) fn can_be_phi(module: &Module, ty: Id) -> bool {
    is_ordinary(module, ty) || !is_illegal_in_variable(module, ty) && !holds_unmergeable_part(module, ty)
}

/// Whether a shader must not keep this type in a local variable, so that a phi of it would make nothing worse.
pub(crate) fn is_illegal_in_variable(module: &Module, ty: Id) -> bool {
    traits::holds_handle(module, ty) || traits::is_storage_only(module, ty)
}

/// Whether a type holds something that the specification lets no phi have.
fn holds_unmergeable_part(module: &Module, ty: Id) -> bool {
    let has = |capability| module.features().has_capability(capability);
    traits::type_holds(module, ty, |part, found| match found {
        Type::SampledImage { .. } => true,
        Type::Image(_) | Type::Sampler => has(Capability::Shader),
        // With `VariablePointersStorageBuffer` alone, all choices must lie in one buffer.
        _ => is_logical_pointer(module, part) && !has(Capability::VariablePointers),
    })
}

/// Whether a phi may carry the result of `def`, and choose between it and copies of it.
pub(crate) fn can_carry(editor: &Editor, def: InstRef<'_>) -> bool {
    if is_logical_pointer(editor, def.ty()) {
        // A phi makes a variable pointer, which must not lead into a matrix, among other things. Only a pointer that is
        // variable already is known to obey those rules.
        let is_variable = matches!(
            def.op(),
            Op::Phi | Op::Select | Op::Load | Op::FunctionCall | Op::PtrAccessChain | Op::UntypedPtrAccessChainKHR
        );
        return is_variable && !traits::holds_handle(editor, def.ty());
    }
    traits::has_value(def) && can_be_phi(editor, def.ty()) && !must_be_stored_at_once(editor, def.id())
}

/// Whether nothing but a store may use `value`, as a shader's conversion with a rounding mode.
pub(crate) fn must_be_stored_at_once(editor: &Editor, value: Id) -> bool {
    editor.has_decoration(value, Decoration::FPRoundingMode) && editor.features().has_capability(Capability::Shader)
}

/// Whether a valid phi of this type may become an `OpSelect`.
pub(crate) fn can_be_selected(module: &Module, ty: Id) -> bool {
    let has_no_select = |_, part: Type<'_>| matches!(part, Type::CooperativeMatrix { .. }) || is_descriptor(part);
    let has_form = match module.ty(ty) {
        Type::Bool | Type::Int { .. } | Type::Float { .. } | Type::Vector { .. } => true,
        Type::Pointer { .. } | Type::UntypedPointer { .. } => true,
        Type::Matrix { .. } | Type::Array { .. } | Type::Struct { .. } => {
            module.version() >= Version::V1_4 && !traits::type_holds(module, ty, has_no_select)
        }
        _ => false,
    };
    has_form && (is_ordinary(module, ty) || !is_illegal_in_variable(module, ty))
}

/// Whether a module may have constants of this type, and compute with it.
#[inline]
pub(crate) fn can_be_constant(module: &Module, ty: Id) -> bool {
    !traits::is_storage_only(module, ty)
}

/// Whether an `OpUndef` of this type may be used like any other value.
pub(crate) fn can_be_undefined(module: &Module, ty: Id) -> bool {
    // VUID-StandaloneSpirv-OpUndef-12464 forbids undefined descriptors.
    let is_forbidden = is_descriptor(module.ty(ty)) && module.features().has_capability(Capability::Shader);
    !is_forbidden && !is_logical_pointer(module, ty) && can_be_constant(module, ty)
}

/// Whether two declarations of a type with this opcode and the same operands make a module invalid.
pub(crate) fn must_be_unique(op: Op) -> bool {
    let is_aggregate =
        matches!(op, Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::TypeNodePayloadArrayAMDX);
    op.is_type() && !is_aggregate && !matches!(op, Op::TypePointer | Op::TypeUntypedPointerKHR)
}
