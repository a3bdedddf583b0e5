//! Gives arrays of arrays of resources one dimension, which is all that Vulkan can bind.

use crate::prelude::*;

pub(crate) fn flatten_resource_arrays(cx: &mut Context<'_>) -> Result {
    use StorageClass as Class;
    let resources = cx.views::<view::Variable>(Section::Globals);
    let resources = resources
        .filter(|found| matches!(found.storage_class, Class::UniformConstant | Class::Uniform | Class::StorageBuffer));
    for (variable, class) in resources.map(|found| (found.inst.id(), found.storage_class)).collect::<Vec<_>>() {
        let Some(mut element) = cx.pointee_of(variable) else { continue };
        let mut lengths = Vec::new();
        while let Type::Array { element: inner, .. } | Type::RuntimeArray { element: inner } = cx.ty(element) {
            lengths.push(cx.element_count(element));
            element = inner;
        }
        if lengths.len() > 1 && cx.has_decoration(variable, Decoration::Binding) {
            flatten(cx, variable, class, element, &lengths)?;
        }
    }
    Ok(())
}

/// `lengths` are those of the arrays around `element`, outermost first, with `None` for one that is not a constant.
fn flatten(editor: &mut Editor, variable: Id, class: StorageClass, element: Id, lengths: &[Option<u32>]) -> Result {
    let Some(def) = editor.def_handle(variable) else { return Ok(()) };
    let refuse = |editor: &Editor, inst, reason: &str| {
        Error::unsupported(editor.inst(inst), format!("an array of arrays of resources {reason}"))
    };
    let inner: Vec<u32> = lengths[1..]
        .iter()
        .copied()
        .collect::<Option<_>>()
        .ok_or_else(|| refuse(editor, def, "needs constant inner lengths"))?;
    let total = inner.iter().try_fold(lengths[0].unwrap_or(1), |total, &length| total.checked_mul(length));
    let total = total.ok_or_else(|| refuse(editor, def, "has more elements than 32 bits can count"))?;

    // Sorts the pointers into the variable by whether their indices, counted from it, reach a resource.
    let mut pending = vec![(variable, Vec::new())];
    let mut complete = Vec::new();
    let mut partial = Vec::new();
    while let Some((pointer, indices)) = pending.pop() {
        for user in editor.users(pointer) {
            let Some(step) = user.view::<view::PointerStep>() else {
                return Err(refuse(editor, user.handle(), "can only be flattened if it is used one element at a time"));
            };
            let indices = [&indices[..], step.indexes].concat();
            if indices.len() >= lengths.len() {
                complete.push((user.handle(), indices));
            } else {
                partial.push(user.handle());
                pending.push((user.id(), indices));
            }
        }
    }
    let unsigned = editor.int_type(32, false);
    for (chain, indices) in complete {
        // Row-major order, by Horner's rule.
        let mut flat = narrow(editor, chain, indices[0], unsigned);
        for (&index, &length) in indices[1..].iter().zip(&inner) {
            let length = editor.u32_constant(length);
            let index = narrow(editor, chain, index, unsigned);
            let scaled = editor.at(At::Before(chain)).i_mul(unsigned, flat, length);
            flat = editor.at(At::Before(chain)).i_add(unsigned, scaled, index);
        }
        editor.rewrite(chain, Op::AccessChain, (variable, flat, &indices[lengths.len()..]));
    }
    for chain in partial {
        editor.remove(chain);
    }
    let array = match lengths[0] {
        Some(_) => {
            let length = editor.u32_constant(total);
            editor.intern(Op::TypeArray, Id::NONE, (element, length))
        }
        None => editor.intern(Op::TypeRuntimeArray, Id::NONE, element),
    };
    let pointer = editor.pointer_type(class, array);
    editor.set_type(def, pointer);
    Ok(())
}

/// An index as a 32-bit integer.
fn narrow(editor: &mut Editor, before: Inst, index: Id, unsigned: Id) -> Id {
    match editor.value_type(index) {
        Type::Int { width: 32, .. } => index,
        _ => editor.at(At::Before(before)).u_convert(unsigned, index),
    }
}
