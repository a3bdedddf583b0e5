//! Follows a change of a pointer's type through to the code that uses it.

use crate::prelude::*;

/// Gives the pointers derived from `pointer` the storage class and the pointee types that follow from its own.
pub(crate) fn retype_derived(editor: &mut Editor, pointer: Id) {
    let (mut pending, mut seen) = (vec![pointer], Set::default());
    while let Some(base) = pending.pop() {
        let Type::Pointer { class, pointee } = editor.value_type(base) else { continue };
        for user in editor.user_handles(base) {
            let inst = editor.inst(user);
            let step = |ty, &index| editor.element_type(ty, editor.u32_value(index).unwrap_or(0));
            let target = match inst.op() {
                _ if editor.pointee(inst.ty()).is_none() => None,
                Op::AccessChain | Op::InBoundsAccessChain => inst.ids_from(1).iter().try_fold(pointee, step),
                Op::PtrAccessChain | Op::InBoundsPtrAccessChain => inst.ids_from(2).iter().try_fold(pointee, step),
                Op::CopyObject | Op::Phi | Op::Select => Some(pointee),
                _ => None,
            };
            let id = inst.id();
            if let Some(pointee) = target {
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
}

pub(super) fn is_aggregate(module: &Module, ty: Id) -> bool {
    matches!(module.op_of(ty), Op::TypeStruct | Op::TypeArray)
}

/// How many instructions it takes to convert between two layouts of a type, if at most `limit`.
pub(crate) fn conversion_size(module: &Module, from: Id, to: Id, limit: usize) -> Option<usize> {
    let (mut pending, mut size) = (vec![(from, to)], 0);
    while let Some((from, to)) = pending.pop() {
        if from != to && is_aggregate(module, to) && module.version() < Version::V1_4 {
            let count = module.element_count(to).unwrap_or(0);
            size = Some(size + 1 + count as usize).filter(|&size| size <= limit)?;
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
    let ([pointer, stored], wanted) = (inst.ids(), inst.ty());
    let Some(held) = editor.pointee_of(pointer).filter(|&held| held != wanted) else { return };
    if inst.op() == Op::Store {
        let converted = convert(editor, At::Before(access), stored, held);
        editor.set_operand(access, 1, converted);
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
        return editor.add_value(at, Op::CopyLogical, wanted, value);
    }
    let mut elements = Vec::new();
    for index in 0..editor.element_count(wanted).unwrap_or(0) {
        let [from, to] = [ty, wanted].map(|ty| editor.element_type(ty, index).unwrap_or_default());
        let element = editor.add_value(at, Op::CompositeExtract, from, (value, index));
        elements.push(convert(editor, at, element, to));
    }
    editor.add_value(at, Op::CompositeConstruct, wanted, elements)
}
