//! Where a pointer leads, whether that memory is volatile or coherent, and which accesses can touch the same memory.

mod implicit;
mod qualifiers;

use spirv_kit_grammar::{BuiltIn, MemoryAccess};

pub(crate) use self::implicit::{acts_by_being_listed, is_named_by_location, is_seen_unused};
pub(crate) use self::qualifiers::{has_volatile_level, is_declared, is_volatile, is_volatile_read, may_be_awaited};
use super::traits;
use crate::prelude::*;

/// A pointer is followed back through at most this many instructions.
const ROOT_SEARCH_LIMIT: usize = 32;

#[inline]
pub(crate) fn is_chain(op: Op) -> bool {
    matches!(op, Op::AccessChain | Op::InBoundsAccessChain)
}

/// The variable, parameter or other pointer that `pointer` is a part or a copy of.
#[inline]
pub(crate) fn root(module: &Module, mut pointer: Id) -> Id {
    for _ in 0..ROOT_SEARCH_LIMIT {
        let Some(step) = module.def_as::<view::PointerStep>(pointer) else { break };
        pointer = step.base;
    }
    pointer
}

/// The indices of an access chain, if all are constants that are certainly in range.
pub(crate) fn constant_path(module: &Module, chain: InstRef<'_>) -> Option<Words> {
    let view::AnyAccessChain { base, indexes, .. } = chain.fields();
    let mut ty = module.pointee(module.type_of(base))?;
    let step = |&index| {
        let count = match module.ty(ty) {
            Type::Array { length, .. } => module.int_value(length)?,
            _ => module.element_count(ty)?.into(),
        };
        let index = module.u32_value(index).filter(|&index| u64::from(index) < count)?;
        ty = module.element_type(ty, index)?;
        Some(index)
    };
    indexes.iter().map(step).collect()
}

/// Whether a load or store asks for nothing but alignment and caching.
#[inline]
pub(crate) fn is_plain_access(inst: InstRef<'_>) -> bool {
    MemoryAccess::Aligned.union(MemoryAccess::Nontemporal).contains(inst.fields::<view::Access>().memory_access.flags())
}

/// Whether a load reads memory that is there whatever the host has bound.
pub(crate) fn is_always_readable(editor: &Editor, load: InstRef<'_>) -> bool {
    use StorageClass as Class;
    let pointer = load.fields::<view::Load>().pointer;
    let chain = editor.def_as::<view::AnyAccessChain>(pointer);
    let base = chain.map_or(pointer, |chain| chain.base);
    let Some(variable) = editor.def_as::<view::Variable>(base) else { return false };
    matches!(variable.storage_class, Class::Function | Class::Private | Class::Input | Class::PushConstant)
        && is_plain_access(load)
        && !is_volatile(editor, pointer)
        && chain.is_none_or(|chain| constant_path(editor, chain.inst).is_some())
}

/// The memory that a pointer can reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Region {
    /// It does not change while the shader runs.
    Constant,
    /// This variable, which overlaps no other.
    Own(Id),
    /// Buffers, any two of which the host may bind to the same memory.
    Shared,
    /// Any memory at all.
    Unknown,
    /// Every access counts, since others may read or write at any time.
    Volatile,
}

/// The region of each root, worked out once.
#[derive(Default)]
pub(crate) struct Regions(Map<Id, Region>);

impl Regions {
    #[inline]
    pub(crate) fn of(&mut self, editor: &Editor, pointer: Id) -> Region {
        let root = root(editor, pointer);
        *self.0.entry(root).or_insert_with(|| region_of_root(editor, root))
    }
}

fn region_of_root(editor: &Editor, root: Id) -> Region {
    use StorageClass as Class;
    let Some(class) = editor.pointer_class(root) else { return Region::Unknown };
    let is_variable = editor.op_of(root) == Op::Variable;
    let element = editor.pointee_of(root).map(|pointee| traits::innermost_element(editor, pointee));
    let is_a = |block| element.is_some_and(|element| editor.has_decoration(element, block));
    let is_read_only = match class {
        // On an image the qualifiers describe the texels, and the handle stays what it is.
        Class::UniformConstant => return Region::Constant,
        // The host may also bind an aliased uniform buffer as a storage buffer.
        Class::Uniform => {
            is_variable && !is_a(Decoration::BufferBlock) && !editor.has_decoration(root, Decoration::Aliased)
        }
        _ => class == Class::PushConstant,
    };
    let is_shared = !is_read_only && !matches!(class, Class::Function | Class::Private | Class::Input);
    // `Coherent` matters only where another invocation can write.
    let unstable: &[_] =
        if is_shared { &[Decoration::Volatile, Decoration::Coherent] } else { &[Decoration::Volatile] };
    match class {
        _ if qualifiers::has_any(editor, root, unstable) => Region::Volatile,
        _ if is_read_only => Region::Constant,
        Class::Input if !is_variable => Region::Unknown,
        Class::Input if !is_changing_input(editor, root) => Region::Constant,
        Class::Function | Class::Private | Class::Input if is_variable => Region::Own(root),
        // Workgroup blocks with an explicit layout all overlap (SPV_KHR_workgroup_memory_explicit_layout).
        Class::Workgroup if is_variable && is_a(Decoration::Block) => Region::Unknown,
        Class::Output | Class::Workgroup | Class::TaskPayloadWorkgroupEXT if is_variable => Region::Own(root),
        Class::Uniform | Class::StorageBuffer | Class::PhysicalStorageBuffer | Class::CrossWorkgroup => Region::Shared,
        _ => Region::Unknown,
    }
}

/// Demotion changes one built-in, and calls to other ray stages change several.
fn is_changing_input(editor: &Editor, variable: Id) -> bool {
    editor.decoration_value(variable, Decoration::BuiltIn).is_some_and(|built_in| {
        BuiltIn(built_in) == BuiltIn::HelperInvocation
            || editor.features().has_any_capability(&[Capability::RayTracingKHR, Capability::RayTracingNV])
    })
}

/// The leading indices of an access chain that choose a buffer from an array of descriptors.
pub(crate) fn descriptor_indices<'m>(editor: &Editor, chain: view::AnyAccessChain<'m>) -> &'m [Id] {
    let Type::Pointer { class: StorageClass::Uniform | StorageClass::StorageBuffer, pointee: mut ty } =
        editor.value_type(chain.base)
    else {
        return &[];
    };
    let mut depth = 0;
    while let Type::Array { element, .. } | Type::RuntimeArray { element } = editor.ty(ty) {
        ty = element;
        depth += 1;
    }
    let is_block =
        || editor.has_decoration(ty, Decoration::Block) || editor.has_decoration(ty, Decoration::BufferBlock);
    if depth > 0 && is_block() { &chain.indexes[..depth.min(chain.indexes.len())] } else { &[] }
}

/// Whether two access chains certainly lead into one object, so that their other indices can be compared.
///
/// Two elements of an array of descriptors are not one object: the host may bind both to one buffer, at any offsets.
pub(crate) fn share_object(editor: &Editor, first: view::AnyAccessChain<'_>, second: view::AnyAccessChain<'_>) -> bool {
    let is_same = |(&one, &other): (&Id, &Id)| {
        one == other || editor.int_value(one).is_some_and(|value| editor.int_value(other) == Some(value))
    };
    if first.base != second.base {
        return false;
    }
    // Only the arrays at the top of a variable can be of descriptors, and most chains agree on their indices.
    let mut ty = editor.pointee_of(first.base).unwrap_or_default();
    for indices in first.indexes.iter().zip(second.indexes) {
        let Some(array) = editor.def_as::<view::AnyArray>(ty) else { break };
        if !is_same(indices) {
            return descriptor_indices(editor, first).is_empty();
        }
        ty = array.element_type;
    }
    true
}

/// Whether two pointers certainly lead to different parts of one object.
pub(crate) fn are_disjoint(editor: &Editor, first: Id, second: Id) -> bool {
    let chain = |id| editor.def_as::<view::AnyAccessChain>(id);
    let (Some(first), Some(second)) = (chain(first), chain(second)) else { return false };
    let differ = |(&one, &other): (&Id, &Id)| {
        one != other && editor.int_value(one).zip(editor.int_value(other)).is_some_and(|(a, b)| a != b)
    };
    share_object(editor, first, second) && first.indexes.iter().zip(second.indexes).any(differ)
}

/// Whether an `OpCopyMemory` asks for nothing, and does not read volatile memory.
pub(crate) fn is_plain_copy(editor: &Editor, copy: InstRef<'_>) -> bool {
    let view::CopyMemory { source, memory_access, .. } = copy.fields();
    !memory_access.is_present() && !is_volatile(editor, source)
}

/// Whether the variable or pointer is only ever written: by stores, directly or through access chains.
pub(crate) fn is_write_only(editor: &Editor, pointer: Id) -> bool {
    accesses_are(editor, pointer, |user, operand| match user.op() {
        Op::Store => operand == view::Write::TARGET && is_plain_access(user),
        Op::CopyMemory => operand == view::Write::TARGET && is_plain_copy(editor, user),
        _ => false,
    })
}

/// Whether the variable or pointer is only ever loaded from, directly or through access chains.
pub(crate) fn is_read_only(editor: &Editor, pointer: Id) -> bool {
    accesses_are(editor, pointer, |user, _| user.op() == Op::Load && is_plain_access(user))
}

/// Whether `test` accepts each use of `pointer`, and of pointers into it, given the user and the operand.
pub(crate) fn accesses_are(editor: &Editor, pointer: Id, mut test: impl FnMut(InstRef<'_>, usize) -> bool) -> bool {
    let mut pending = SmallVec::<[Id; 8]>::new();
    pending.push(pointer);
    while let Some(pointer) = pending.pop() {
        for place in editor.uses(pointer) {
            match place.operand {
                Some(view::PointerStep::BASE) if place.user.is::<view::PointerStep>() => pending.push(place.user.id()),
                Some(operand) if test(place.user, operand) => {}
                _ => return false,
            }
        }
    }
    true
}
