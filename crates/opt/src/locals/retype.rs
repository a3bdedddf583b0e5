//! Follows a change of a pointer's type through to the code that uses it.

use crate::prelude::*;

/// Gives the pointers derived from `pointer` the storage class and the pointee types that follow from its own.
pub(crate) fn retype_derived(editor: &mut Editor, pointer: Id) {
    let mut pending = vec![pointer];
    let mut seen = Set::default();
    while let Some(base) = pending.pop() {
        let Type::Pointer { class, pointee } = editor.value_type(base) else { continue };
        for user in editor.user_handles(base) {
            let inst = editor.inst(user);
            let target = match inst.op() {
                _ if editor.pointee(inst.ty()).is_none() => None,
                _ if let Some(chain) = inst.view::<view::TypedChain>() => editor.indexed_type(pointee, chain.indexes),
                Op::CopyObject | Op::Phi | Op::Select => Some(pointee),
                _ => None,
            };
            let id = inst.id();
            let Some(pointee) = target else { continue };
            // Inputs of two classes would make a phi change back and forth, and many paths may lead to one chain.
            if !seen.insert(user) {
                continue;
            }
            if editor.value_type(id) != (Type::Pointer { class, pointee }) {
                let ty = editor.pointer_type(class, pointee);
                editor.set_type(user, ty);
            }
            pending.push(id);
        }
    }
}

pub(super) fn is_aggregate(module: &Module, ty: Id) -> bool {
    matches!(module.op_of(ty), Op::TypeStruct | Op::TypeArray)
}

/// How many instructions it takes to convert between two layouts of a type, if at most `limit`.
pub(crate) fn conversion_size(module: &Module, from: Id, to: Id, limit: usize) -> Option<usize> {
    let mut pending = vec![(from, to)];
    let mut size = 0;
    while let Some((from, to)) = pending.pop() {
        // Since 1.4, one `OpCopyLogical` does it.
        if from != to && is_aggregate(module, to) && module.version() < Version::V1_4 {
            let count = module.element_count(to).unwrap_or(0);
            // An extract for each element, and a construct.
            size += 1 + count as usize;
            if size > limit {
                return None;
            }
            let part = |ty, index| module.element_type(ty, index).unwrap_or_default();
            pending.extend((0..count).map(|index| (part(from, index), part(to, index))));
        }
    }
    Some(size)
}

/// Makes a load or a store convert between the layout of its value and that of what its pointer leads to.
/// The caller has checked the [`conversion_size`].
pub(crate) fn match_pointee(editor: &mut Editor, access: Inst) {
    let inst = editor.inst(access);
    let view::Access { pointer, stored, .. } = inst.fields();
    let wanted = inst.ty();
    let Some(held) = editor.pointee_of(pointer).filter(|&held| held != wanted) else { return };
    if let Some(stored) = stored {
        let converted = convert(editor, At::Before(access), stored, held);
        editor.set_operand(access, view::Store::OBJECT, converted);
    } else {
        let loaded = editor.add_value(At::Before(access), Op::Load, held, inst.operands().to_words());
        let converted = convert(editor, At::Before(access), loaded, wanted);
        editor.copy_non_uniform(editor.inst(access).id(), converted);
        editor.replace(access, converted);
    }
}

/// `value` as the type `wanted`, which differs from its own only in layout.
fn convert(editor: &mut Editor, at: At, value: Id, wanted: Id) -> Id {
    let ty = editor.type_of(value);
    if ty == wanted || !is_aggregate(editor, wanted) {
        return value;
    }
    if editor.version() >= Version::V1_4 {
        return editor.at(at).copy_logical(wanted, value);
    }
    let mut elements = Vec::new();
    for index in 0..editor.element_count(wanted).unwrap_or(0) {
        let [from, to] = [ty, wanted].map(|ty| editor.element_type(ty, index).unwrap_or_default());
        let element = editor.at(at).composite_extract(from, value, &[index]);
        elements.push(convert(editor, at, element, to));
    }
    editor.at(at).composite_construct(wanted, &elements)
}
