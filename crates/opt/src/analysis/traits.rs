//! What may be done with an instruction, or with a value of some type.

use spirv_kit_grammar::{AddressingModel, OpClass};

use super::{decorations, memory};
use crate::prelude::*;

/// Types are searched through at most this many members.
const TYPE_SEARCH_LIMIT: usize = 4096;

/// Whether an instruction must stay even if nothing uses its result.
#[inline]
pub(crate) fn has_side_effects(editor: &Editor, inst: InstRef<'_>) -> bool {
    let effects = inst.effects();
    effects.writes() || effects.reads() && memory::is_volatile_read(editor, inst) || editor.is_pinned(inst.id())
}

/// Whether it is harmless to run an instruction where the program would not have.
pub(crate) fn is_speculatable(editor: &Editor, inst: InstRef<'_>) -> bool {
    // Besides zero, a divisor of -1 can overflow.
    let is_safe_divisor =
        |id| constant_components(editor, id).is_some_and(|mut components| components.all(|component| component > 0));
    match inst.op() {
        Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod => is_safe_divisor(inst.fields::<view::Binary>().right),
        // The specification makes these undefined behaviour, not an undefined value, when out of range.
        Op::ConvertFToS | Op::ConvertFToU | Op::VectorExtractDynamic | Op::VectorInsertDynamic => false,
        Op::AccessChain | Op::InBoundsAccessChain => memory::constant_path(editor, inst).is_some(),
        Op::Load => memory::is_always_readable(editor, inst),
        Op::Undef => true,
        op => {
            let computes = inst.glsl_op().is_some()
                || matches!(
                    op.class(),
                    OpClass::Arithmetic
                        | OpClass::Bit
                        | OpClass::RelationalAndLogical
                        | OpClass::Conversion
                        | OpClass::Composite
                );
            computes && inst.effects().is_pure() && !decorations::makes_promise(editor, inst.id())
        }
    }
}

/// The components of an integer constant, as signed numbers.
fn constant_components(module: &Module, id: Id) -> Option<impl Iterator<Item = i64>> {
    let value = spirv_kit_eval::Value::of_constant(module, id)?;
    let unused_bits = 64 - value.shape().scalar.width().clamp(1, 64);
    let signed = move |bits: u64| (bits << unused_bits) as i64 >> unused_bits;
    Some((0..value.shape().len()).map(move |index| value.component(index).map_or(0, signed)))
}

/// Whether `test` accepts a type or any type that it holds by value. A type too large to search counts as accepted.
pub(crate) fn type_holds(module: &Module, ty: Id, mut test: impl FnMut(Id, Type<'_>) -> bool) -> bool {
    let mut pending = SmallVec::<[Id; 16]>::new();
    pending.push(ty);
    for _ in 0..TYPE_SEARCH_LIMIT {
        let Some(id) = pending.pop() else { return false };
        match module.ty(id) {
            found if test(id, found) => return true,
            Type::Struct { members } if pending.len() + members.len() > TYPE_SEARCH_LIMIT => return true,
            Type::Struct { members } => pending.extend_from_slice(members),
            _ => pending.extend(module.element_type(id, 0)),
        }
    }
    true
}

/// Whether values of this type are, or hold, handles or logical pointers, which no `OpPhi` may carry in a shader.
pub(crate) fn holds_handle(module: &Module, ty: Id) -> bool {
    has_logical_addressing(module)
        && type_holds(module, ty, |_, found| match found {
            Type::Image(_) | Type::Sampler | Type::SampledImage { .. } | Type::Other(_) => true,
            Type::Pointer { class, .. } | Type::UntypedPointer { class } => !is_variable_pointer(module, class),
            _ => false,
        })
}

pub(crate) fn has_logical_addressing(module: &Module) -> bool {
    module.memory_model().is_none_or(|models| {
        matches!(models.addressing_model, AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64)
    })
}

/// Whether pointers of this class may be chosen at run time.
fn is_variable_pointer(module: &Module, class: StorageClass) -> bool {
    match class {
        StorageClass::PhysicalStorageBuffer => true,
        StorageClass::StorageBuffer => module.features().has_capability(Capability::VariablePointersStorageBuffer),
        StorageClass::Workgroup => module.features().has_capability(Capability::VariablePointers),
        _ => false,
    }
}

/// Whether a variable of this type must say if the pointers in it alias.
pub(crate) fn holds_physical_pointer(module: &Module, ty: Id) -> bool {
    module.storage_class(innermost_element(module, ty)) == Some(StorageClass::PhysicalStorageBuffer)
}

/// Whether an image is read and written without a sampler, which a `Sampled` operand of 2 says.
pub(crate) fn is_storage_image(image: spirv_kit_ir::ImageType) -> bool {
    image.sampled == 2
}

/// What is left of a type without the arrays around it.
pub(crate) fn innermost_element(module: &Module, mut ty: Id) -> Id {
    while let Type::Array { element, .. } | Type::RuntimeArray { element } = module.ty(ty) {
        ty = element;
    }
    ty
}

/// Whether the module has a capability that lets it declare a type that it may only load, store and convert.
pub(crate) fn may_have_storage_only(module: &Module) -> bool {
    module.features().has_any_capability(&[
        Capability::StorageBuffer16BitAccess,
        Capability::StoragePushConstant16,
        Capability::StorageInputOutput16,
        Capability::StorageBuffer8BitAccess,
        Capability::StoragePushConstant8,
        Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR,
        Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR,
        Capability::Float16Buffer,
    ])
}

/// Whether a type holds 8-bit or 16-bit numbers that the module may only load, store and convert.
pub(crate) fn is_storage_only(module: &Module, ty: Id) -> bool {
    let lacks = |capability| !module.features().has_capability(capability);
    type_holds(module, ty, |_, found| match found {
        Type::Int { width: 8, .. } => lacks(Capability::Int8),
        Type::Int { width: 16, .. } => lacks(Capability::Int16),
        Type::Float { width: 16, encoding: None, .. } => lacks(Capability::Float16),
        _ => false,
    })
}

/// Whether an instruction has a result that a phi or an `OpUndef` could stand for. Only notes can refer to any other.
pub(crate) fn has_value(inst: InstRef<'_>) -> bool {
    inst.ty() != Id::NONE && inst.module().op_of(inst.ty()) != Op::TypeVoid
}

/// The labels and the code of a function.
pub(crate) fn size_of(module: &Module, function: Function) -> usize {
    module.blocks(function).map(|block| code(module, block).count() + 1).sum()
}

/// The instructions of a block that count as code: all but debug information.
pub(crate) fn code(module: &Module, block: Block) -> impl DoubleEndedIterator<Item = InstRef<'_>> + Clone {
    module.block_insts(block).filter(|inst| !inst.is_debug_info())
}
