//! Whether memory is volatile or coherent: by its variable, by a parameter, by a member, or by the access itself.

use spirv_kit_grammar::{ImageOperands, MemoryAccess, OperandKind};

use crate::analysis::{calls, traits, validity};
use crate::prelude::*;

/// A pointer or an image is followed back in at most this many steps. Past that, anything may hold for it.
const SEARCH_LIMIT: usize = 256;

fn is_decorated(editor: &Editor, id: Id, wanted: &[Decoration]) -> bool {
    editor.decorations(id).any(|found| wanted.contains(&found.decoration))
}

/// Whether one of the `wanted` qualifiers may hold for any of the memory that `pointer` leads to.
pub(super) fn has_any(editor: &Editor, pointer: Id, wanted: &[Decoration]) -> bool {
    // Most questions are about a variable, which derives from nothing.
    let is_variable = editor.op_of(pointer) == Op::Variable;
    let has_member = |id, found: Type<'_>| matches!(found, Type::Struct { .. }) && is_decorated(editor, id, wanted);
    let is_aggregate = |&ty: &Id| matches!(editor.op_of(ty), Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray);
    if editor.pointee_of(pointer).filter(is_aggregate).is_some_and(|ty| traits::type_holds(editor, ty, has_member)) {
        return true;
    }
    if is_variable { is_decorated(editor, pointer, wanted) } else { inherits(editor, pointer, wanted) }
}

/// Whether a declaration that `start` may come from, or a member on the way from there, has one of the qualifiers.
fn inherits(editor: &Editor, start: Id, wanted: &[Decoration]) -> bool {
    // Otherwise, a local variable on the way is one in which the pointer or image was kept.
    let is_about_local = is_local(editor, start);
    let mut found = SmallVec::<[Id; 4]>::new();
    found.push(start);
    let mut next = 0;
    let mut steps = 0;
    while let Some(&id) = found.get(next) {
        next += 1;
        let Some(def) = editor.def(id) else { continue };
        let path = path_of(editor, def);
        if is_decorated(editor, id, wanted) || path.is_some_and(|(ty, path)| passes_member(editor, ty, path, wanted)) {
            return true;
        }
        // Queues a source, and says whether the search may go on.
        let is_within_limit = |source: Id| {
            let leads_to_memory = editor.pointer_class(source).is_some() || is_image(editor, source);
            if leads_to_memory && !found.contains(&source) {
                found.push(source);
            }
            steps += 1;
            steps <= SEARCH_LIMIT
        };
        // A logical pointer or an image is the same memory after a call or a local variable has carried it.
        let is_handed_on =
            || !is_about_local && (is_image(editor, id) || validity::is_logical_pointer(editor, def.ty()));
        let is_searched = match def.op() {
            Op::FunctionParameter if is_handed_on() => arguments_for(editor, def).all(is_within_limit),
            Op::Variable if !is_about_local && is_local(editor, id) => {
                let stored = |user: InstRef<'_>| user.view::<view::Store>().map_or(Id::NONE, |store| store.object);
                editor.users(id).map(stored).all(is_within_limit)
            }
            Op::Load if !is_handed_on() => true,
            Op::Load | Op::CopyObject | Op::Phi | Op::Select | Op::Bitcast | Op::RawAccessChainNV | Op::Image => {
                def.id_operands().map(|(_, source)| source).all(is_within_limit)
            }
            _ => path.is_none() || def.id_operands().map(|(_, source)| source).all(is_within_limit),
        };
        if !is_searched {
            return true;
        }
    }
    false
}

/// The type that an access chain of any kind selects from, and the indices that do so.
fn path_of<'m>(editor: &Editor, def: InstRef<'m>) -> Option<(Id, &'m [Id])> {
    match def.view::<view::TypedChain>() {
        Some(chain) => Some((editor.pointee_of(chain.base)?, chain.indexes)),
        None => def.view::<view::UntypedChain>().map(|chain| (chain.base_type, chain.indexes)),
    }
}

/// What the calls of a function give for one of its parameters.
fn arguments_for<'e>(editor: &'e Editor, parameter: InstRef<'e>) -> impl Iterator<Item = Id> + use<'e> {
    parameter.function().into_iter().flat_map(move |function| {
        let position = editor.parameters(function).take_while(|other| other.id() != parameter.id()).count();
        let calls = calls::calls_of(editor, editor.function_def(function).id());
        calls.map(move |call| call.id_at(view::FunctionCall::ARGUMENTS + position))
    })
}

fn is_local(module: &Module, pointer: Id) -> bool {
    matches!(module.pointer_class(pointer), Some(StorageClass::Function | StorageClass::Private))
}

fn is_image(module: &Module, id: Id) -> bool {
    matches!(module.op_of(module.type_of(id)), Op::TypeImage | Op::TypeSampledImage)
}

/// Whether these indices into `ty` select a member with one of the qualifiers.
fn passes_member(editor: &Editor, mut ty: Id, indices: &[Id], wanted: &[Decoration]) -> bool {
    indices.iter().any(|&index| {
        let outer = ty;
        let index = editor.u32_value(index).unwrap_or(0);
        ty = editor.element_type(outer, index).unwrap_or_default();
        editor.decorations(outer).any(|found| found.member == Some(index) && wanted.contains(&found.decoration))
    })
}

/// Whether `pointer` certainly leads into a variable or a parameter with this qualifier.
pub(crate) fn is_declared(editor: &Editor, pointer: Id, qualifier: Decoration) -> bool {
    editor.has_decoration(super::root(editor, pointer), qualifier)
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

/// Whether the memory or the image that `inst` reads has a qualifier.
fn reads(editor: &Editor, inst: InstRef<'_>, qualifier: Decoration) -> bool {
    // Whatever its opcode, an instruction that reads has its pointer or its image first.
    let source = inst.operands().first().copied().map_or(Id::NONE, Id);
    match inst.op() {
        Op::ImageRead | Op::ImageSparseRead => inherits(editor, source, &[qualifier]),
        // The qualifiers of an image describe its texels, and not its handle.
        _ => {
            editor.pointer_class(source).is_some_and(|class| class != StorageClass::UniformConstant)
                && has_any(editor, source, &[qualifier])
        }
    }
}
