//! Makes an image and a sampler of each combined image sampler that is bound or passed.

use super::{Successors, add_part, in_arrays_of, inherit, variables};
use crate::analysis::traits;
use crate::prelude::*;

/// For the names of the two halves. Every pair here has the image first, and the sampler second.
const SUFFIXES: [&[u8]; 2] = [b"_image", b"_sampler"];

/// The image in a sampled image, in an array of those, or in a descriptor of either.
fn image_in(module: &Module, ty: Id) -> Option<Id> {
    let held =
        if let Type::Pointer { class: StorageClass::UniformConstant, pointee } = module.ty(ty) { pointee } else { ty };
    if let Type::SampledImage { image } = module.ty(traits::innermost_element(module, held)) {
        Some(image)
    } else {
        None
    }
}

/// The types of the image and of the sampler that a value of type `ty` becomes.
fn halves(editor: &mut Editor, ty: Id) -> Option<[Id; 2]> {
    let innermost = [image_in(editor, ty)?, editor.intern(Op::TypeSampler, Id::NONE, ())];
    let pointee = editor.pointee(ty);
    Some(innermost.map(|innermost| {
        let held = in_arrays_of(editor, pointee.unwrap_or(ty), innermost);
        if pointee.is_some() { editor.pointer_type(StorageClass::UniformConstant, held) } else { held }
    }))
}

pub(super) fn separate(cx: &mut Context<'_>) -> Result {
    let editor = &mut cx.editor;
    // `pairs` has the two halves of each combined value.
    let mut pairs = Map::<Id, [Id; 2]>::default();
    let mut successors = Successors::default();
    for variable in variables(editor, |class| class == StorageClass::UniformConstant) {
        if let Some(types) = editor.pointee_of(variable).and_then(|ty| halves(editor, ty)) {
            let pair = [0, 1].map(|half| add_part(editor, variable, types[half], SUFFIXES[half]));
            pairs.insert(variable, pair);
            successors.add(variable, pair.to_vec());
        }
    }
    // What has become two is removed last, when nothing uses it any more.
    let mut spent = Vec::new();
    for function in editor.functions().collect::<Vec<_>>() {
        spent.extend(separate_parameters(editor, function, &mut pairs));
    }
    for handle in editor.section(Section::Functions).handles() {
        spent.extend(separate_uses(editor, handle, &mut pairs)?);
    }
    for inst in spent {
        editor.remove(inst);
    }
    successors.install(editor);
    // Backwards, so that a type is seen after all that are made of it.
    for handle in editor.section(Section::Globals).handles().into_iter().rev() {
        let id = editor.inst(handle).id();
        match editor.ty(id) {
            Type::Function { result, parameters } if parameters.iter().any(|&ty| image_in(editor, ty).is_some()) => {
                let old = parameters.to_vec();
                let new: Vec<Id> =
                    old.into_iter().flat_map(|ty| halves(editor, ty).map_or(vec![ty], Vec::from)).collect();
                let signature = editor.function_type(result, &new);
                editor.replace(handle, signature);
            }
            Type::SampledImage { .. } => {}
            _ if image_in(editor, id).is_some() && !editor.is_used(id) => editor.remove(handle),
            _ => {}
        }
    }
    Ok(())
}

/// Declares the parameters anew, and gives the combined ones.
fn separate_parameters(editor: &mut Editor, function: Function, pairs: &mut Map<Id, [Id; 2]>) -> Vec<Inst> {
    // A parameter can only be added at the end, so all after the first combined one are added again.
    let from_first = editor.parameters(function).skip_while(|parameter| image_in(editor, parameter.ty()).is_none());
    let mut old: Vec<_> = from_first.map(Inst::from).collect();
    old.retain(|&parameter| {
        let id = editor.inst(parameter).id();
        let ty = editor.inst(parameter).ty();
        let Some(types) = halves(editor, ty) else {
            let new = editor.add_parameter(function, ty);
            editor.copy_annotations(id, new, |_| true);
            editor.replace(parameter, new);
            return false;
        };
        let pair = types.map(|ty| editor.add_parameter(function, ty));
        for (half, suffix) in pair.into_iter().zip(SUFFIXES) {
            inherit(editor, id, half, suffix);
        }
        pairs.insert(id, pair);
        true
    });
    old
}

/// Makes an instruction use the halves of its operands. Gives it back if it has become two.
fn separate_uses(editor: &mut Editor, handle: Inst, pairs: &mut Map<Id, [Id; 2]>) -> Result<Option<Inst>> {
    let inst = editor.inst(handle);
    let at = At::Before(handle);
    let op = inst.op();
    let id = inst.id();
    let ty = inst.ty();
    let refuse = |editor: &Editor| {
        Error::unsupported(editor.inst(handle), "this use of a combined image sampler cannot be split")
    };
    let (base, rest) = inst.operands().split_first().unwrap_or((&0, &[]));
    match (op, pairs.get(&Id(*base)).copied()) {
        _ if inst.is_debug_info() => {}
        // Each of these derives its result from its first operand, and is repeated for both halves of that.
        (Op::Load | Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject | Op::CompositeExtract, Some(bases)) => {
            let rest = rest.to_words();
            let types = halves(editor, ty).ok_or_else(|| refuse(editor))?;
            let is_plain_copy = op == Op::CopyObject && editor.decorations(id).next().is_none();
            let add = |half: usize| {
                let value = editor.add_value(at, op, types[half], (bases[half], &rest));
                inherit(editor, id, value, SUFFIXES[half]);
                value
            };
            pairs.insert(id, if is_plain_copy { bases } else { [0, 1].map(add) });
            return Ok(Some(handle));
        }
        (Op::Image, Some([image, _])) => editor.forward(handle, image),
        (Op::FunctionCall, _) => {
            let call = inst.fields::<view::FunctionCall>();
            let mut operands = vec![call.function];
            for &argument in call.arguments {
                match pairs.get(&argument) {
                    Some(pair) => operands.extend(pair),
                    None if image_in(editor, editor.type_of(argument)).is_some() => return Err(refuse(editor)),
                    None => operands.push(argument),
                }
            }
            editor.rewrite(handle, op, operands);
        }
        // Any other user gets the halves joined again, right before it.
        _ => {
            let is_merge = matches!(op, Op::Phi | Op::Select);
            for (operand, combined) in inst.id_operands().collect::<SmallVec<[_; 8]>>() {
                if editor.op_of(editor.type_of(combined)) == Op::TypeSampledImage && !is_merge {
                    let Some(&[image, sampler]) = pairs.get(&combined) else { continue };
                    let combined_type = editor.type_of(combined);
                    let joined = editor.at(at).sampled_image(combined_type, image, sampler);
                    editor.copy_non_uniform(combined, joined);
                    editor.set_operand(handle, operand, joined);
                } else if pairs.contains_key(&combined) || is_merge && image_in(editor, ty).is_some() {
                    return Err(refuse(editor));
                }
            }
        }
    }
    Ok(None)
}
