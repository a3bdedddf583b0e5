//! Whether memory is volatile or coherent: by its variable, by a parameter, by a member, or by the access itself.

use crate::analysis::traits;
use crate::prelude::*;

/// A pointer or an image is followed back through at most this many instructions. Past that, anything may hold for it.
const SEARCH_LIMIT: usize = 64;

fn is_decorated(editor: &Editor, id: Id, wanted: &[Decoration]) -> bool {
    editor.decorations(id).any(|found| wanted.contains(&found.decoration))
}

/// Whether one of the `wanted` qualifiers may hold for any of the memory that `pointer` leads to.
pub(super) fn has_any(editor: &Editor, pointer: Id, wanted: &[Decoration]) -> bool {
    let has_member = |id, found: Type<'_>| matches!(found, Type::Struct { .. }) && is_decorated(editor, id, wanted);
    editor.pointee_of(pointer).is_some_and(|pointee| traits::type_holds(editor, pointee, has_member))
        || inherits(editor, pointer, wanted)
}

/// Whether a declaration that `start` may come from, or a member on the way from there, has one of the qualifiers.
fn inherits(editor: &Editor, start: Id, wanted: &[Decoration]) -> bool {
    let mut found = SmallVec::<[Id; 4]>::new();
    found.push(start);
    for next in 0..SEARCH_LIMIT {
        let Some(def) = found.get(next).map(|&id| editor.def(id)) else { return false };
        let Some(def) = def else { continue };
        let pointee = || editor.pointee_of(def.id_at(0));
        let path = match def.op() {
            Op::AccessChain | Op::InBoundsAccessChain => pointee().map(|ty| (ty, def.ids_from(1))),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => pointee().map(|ty| (ty, def.ids_from(2))),
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => Some((def.id_at(0), def.ids_from(2))),
            Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => {
                Some((def.id_at(0), def.ids_from(3)))
            }
            _ => None,
        };
        if is_decorated(editor, def.id(), wanted)
            || path.is_some_and(|(ty, path)| passes_member(editor, ty, path, wanted))
        {
            return true;
        }
        let is_derived = path.is_some()
            || matches!(def.op(), Op::CopyObject | Op::Phi | Op::Select | Op::Bitcast | Op::RawAccessChainNV)
            || is_image(editor, def.id()) && def.op() != Op::FunctionCall;
        for (_, source) in def.id_operands().filter(|_| is_derived) {
            let leads_to_memory = editor.storage_class(editor.type_of(source)).is_some() || is_image(editor, source);
            if found.len() > SEARCH_LIMIT {
                return true;
            } else if leads_to_memory && !found.contains(&source) {
                found.push(source);
            }
        }
    }
    true
}

fn is_image(module: &Module, id: Id) -> bool {
    matches!(module.op_of(module.type_of(id)), Op::TypeImage | Op::TypeSampledImage)
}

/// Whether these indices into `ty` select a member with one of the qualifiers.
fn passes_member(editor: &Editor, mut ty: Id, indices: &[Id], wanted: &[Decoration]) -> bool {
    indices.iter().any(|&index| {
        let (outer, index) = (ty, editor.u32_value(index).unwrap_or(0));
        ty = editor.element_type(outer, index).unwrap_or_default();
        editor.decorations(outer).any(|found| found.member == Some(index) && wanted.contains(&found.decoration))
    })
}

/// Whether `pointer` comes from a variable, a parameter or a member with this qualifier.
pub(crate) fn is_declared(editor: &Editor, pointer: Id, qualifier: Decoration) -> bool {
    inherits(editor, pointer, &[qualifier])
}

/// Whether each access through `pointer` must happen as it is written.
pub(crate) fn is_volatile(editor: &Editor, pointer: Id) -> bool {
    has_any(editor, pointer, &[Decoration::Volatile])
}

/// Whether a variable, or a member of the struct that it holds, is volatile. What lies deeper is not looked at.
pub(crate) fn has_volatile_level(editor: &Editor, variable: Id) -> bool {
    let levels = [Some(variable), editor.pointee_of(variable)];
    levels.into_iter().flatten().any(|id| is_decorated(editor, id, &[Decoration::Volatile]))
}

/// Whether an instruction that reads must happen even if nothing uses its result.
pub(crate) fn is_volatile_read(editor: &Editor, inst: InstRef<'_>) -> bool {
    asks_for(inst, MemoryAccess::Volatile, ImageOperands::VolatileTexel) || reads(editor, inst, Decoration::Volatile)
}

/// Whether an instruction reads what other invocations can write meanwhile, so that a loop may be waiting with it.
pub(crate) fn may_be_awaited(editor: &Editor, inst: InstRef<'_>) -> bool {
    asks_for(inst, MemoryAccess::MakePointerVisible, ImageOperands::MakeTexelVisible)
        || reads(editor, inst, Decoration::Coherent)
}

/// Under the Vulkan memory model, the access itself says what the decorations do otherwise.
fn asks_for(inst: InstRef<'_>, for_pointer: MemoryAccess, for_texel: ImageOperands) -> bool {
    inst.operands().iter().zip(inst.operand_kinds()).any(|(&word, &kind)| match kind {
        OperandKind::MemoryAccess => MemoryAccess(word).contains(for_pointer),
        OperandKind::ImageOperands => ImageOperands(word).contains(for_texel),
        _ => false,
    })
}

fn reads(editor: &Editor, inst: InstRef<'_>, qualifier: Decoration) -> bool {
    let source = inst.id_at(0);
    match inst.op() {
        Op::ImageRead | Op::ImageSparseRead => inherits(editor, source, &[qualifier]),
        // The qualifiers of an image describe its texels, and not its handle.
        _ => {
            editor.storage_class(editor.type_of(source)).is_some_and(|class| class != StorageClass::UniformConstant)
                && has_any(editor, source, &[qualifier])
        }
    }
}
