//! Clamps every index and texel pointer, which count as signed, to the elements and texels that exist.

use spirv_kit_grammar::{Dim, GlslOp};

use crate::prelude::*;

/// How many elements an index can select from.
#[derive(Clone, Copy)]
enum Count {
    Known(u64),
    Computed(Id),
}

pub(super) fn clamp_indices(cx: &mut Context<'_>) -> Result {
    if !cx.features().has_capability(Capability::Shader) {
        return Err(Error::new(crate::ErrorKind::Unsupported, "only a shader's accesses can be bounded"));
    }
    for handle in cx.section(Section::Functions).handles() {
        let inst = cx.inst(handle);
        match inst.op() {
            Op::AccessChain | Op::InBoundsAccessChain => clamp_chain(cx, handle)?,
            Op::VectorExtractDynamic => {
                let vector = inst.fields::<view::VectorExtractDynamic>().vector;
                clamp_component(cx, handle, view::VectorExtractDynamic::INDEX, vector);
            }
            Op::VectorInsertDynamic => {
                let vector = inst.fields::<view::VectorInsertDynamic>().vector;
                clamp_component(cx, handle, view::VectorInsertDynamic::INDEX, vector);
            }
            Op::ImageTexelPointer | Op::UntypedImageTexelPointerEXT => clamp_texel(cx, handle)?,
            Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain
            | Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR
            | Op::UntypedPtrAccessChainKHR
            | Op::UntypedInBoundsPtrAccessChainKHR => {
                return Err(Error::unsupported(inst, "nothing says how much memory lies behind this pointer"));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Clamps an operand to the components of `vector`.
fn clamp_component(editor: &mut Editor, inst: Inst, operand: usize, vector: Id) {
    if let Some(count) = declared_count(editor, editor.type_of(vector)) {
        clamp(editor, inst, operand, count);
    }
}

/// The number of elements that a type states.
fn declared_count(editor: &Editor, composite: Id) -> Option<Count> {
    match editor.ty(composite) {
        Type::Vector { count, .. } | Type::Matrix { count, .. } => Some(Count::Known(count.into())),
        Type::Array { length, .. } | Type::VectorId { count: length, .. } => {
            Some(editor.int_value(length).map_or(Count::Computed(length), Count::Known))
        }
        _ => None,
    }
}

fn clamp_chain(editor: &mut Editor, chain: Inst) -> Result {
    let refuse = |editor: &Editor, reason| Error::unsupported(editor.inst(chain), reason);
    let base = editor.inst(chain).fields::<view::AnyAccessChain>().base;
    if editor.pointer_class(base) == Some(StorageClass::PhysicalStorageBuffer) {
        return Err(refuse(editor, "nothing says how much memory lies behind a physical pointer"));
    }
    let mut ty = editor.pointee_of(base).unwrap_or_default();
    for operand in view::AccessChain::INDEXES..editor.inst(chain).operands().len() {
        let member = editor.u32_value(editor.inst(chain).id_at(operand));
        let count = match editor.ty(ty) {
            // Clamping would leave a zero as it is, so the length is not needed.
            Type::RuntimeArray { .. } if member == Some(0) => None,
            Type::RuntimeArray { .. } => {
                let length = array_length(editor, chain, operand - view::AccessChain::INDEXES);
                Some(Count::Computed(
                    length.ok_or_else(|| refuse(editor, "the shader cannot know the length of this array"))?,
                ))
            }
            Type::CooperativeMatrix { usage, .. } => {
                let op = if usage.is_some() { Op::CooperativeMatrixLengthKHR } else { Op::CooperativeMatrixLengthNV };
                let uint = editor.int_type(32, false);
                Some(Count::Computed(editor.add_value(At::Before(chain), op, uint, ty)))
            }
            _ => declared_count(editor, ty),
        };
        // A struct whose index is not a constant has no such element.
        let element = editor.element_type(ty, member.unwrap_or(u32::MAX));
        ty = element.ok_or_else(|| refuse(editor, "an index selects nothing in its type"))?;
        if let Some(count) = count {
            clamp(editor, chain, operand, count);
        }
    }
    Ok(())
}

/// The length of the runtime array that the first `depth` indices of `chain` lead to, if that is a member of a struct.
fn array_length(editor: &mut Editor, chain: Inst, depth: usize) -> Option<Id> {
    // The struct is selected by all but the last index of the nearest chain that has any.
    let mut step = editor.inst(chain).fields::<view::PointerStep>();
    let mut indices = &step.indexes[..depth];
    while indices.is_empty() {
        step = editor.def_as(step.base)?;
        indices = step.indexes;
    }
    let (&last, front) = indices.split_last()?;
    let member = editor.u32_value(last)?;
    let Type::Pointer { class, pointee } = editor.value_type(step.base) else { return None };
    let block = editor.indexed_type(pointee, front).filter(|&ty| editor.op_of(ty) == Op::TypeStruct)?;
    let mut pointer = step.base;
    if !front.is_empty() {
        let original = step.inst.id();
        let front = front.to_vec();
        let ty = editor.pointer_type(class, block);
        pointer = editor.at(At::Before(chain)).access_chain(ty, pointer, &front);
        editor.copy_non_uniform(original, pointer);
    }
    let uint = editor.int_type(32, false);
    Some(editor.at(At::Before(chain)).array_length(uint, pointer, member))
}

/// Clamps the coordinates of a texel pointer to the size of its image, and its sample to the samples there are.
fn clamp_texel(editor: &mut Editor, texel: Inst) -> Result {
    const CUBE_FACES: u32 = 6;
    let inst = editor.inst(texel);
    use view::{ImageTexelPointer as Typed, UntypedImageTexelPointerEXT as Untyped};
    let (pointer, image_type, coordinate_operand, sample_operand) = match inst.view::<Untyped>() {
        Some(untyped) => (untyped.image, untyped.image_type, Untyped::COORDINATE, Untyped::SAMPLE),
        None => {
            let pointer = inst.fields::<Typed>().image;
            (pointer, editor.pointee_of(pointer).unwrap_or_default(), Typed::COORDINATE, Typed::SAMPLE)
        }
    };
    let coordinate = inst.id_at(coordinate_operand);
    let Type::Image(image) = editor.ty(image_type) else {
        return Err(Error::unsupported(inst, "this does not point into an image"));
    };
    let dimensions = match image.dim {
        Dim::Dim1D | Dim::Buffer => 1,
        Dim::Dim2D | Dim::Rect | Dim::Cube => 2,
        Dim::Dim3D => 3,
        _ => return Err(Error::unsupported(inst, "the shader cannot know the size of this image")),
    };

    let at = At::Before(texel);
    editor.add_capability(Capability::ImageQuery);
    let handle = editor.at(at).load(image_type, pointer);
    editor.copy_non_uniform(pointer, handle);
    editor.copy_non_uniform(editor.inst(texel).id(), handle);
    let uint = editor.int_type(32, false);
    let size_type = editor.vector_type(uint, dimensions + image.arrayed);
    // An image with levels must be asked for the size of one.
    let has_levels = image.sampled == 1 && image.multisampled == 0 && !matches!(image.dim, Dim::Buffer | Dim::Rect);
    let size = if has_levels {
        let level = editor.u32_constant(0);
        editor.at(at).image_query_size_lod(size_type, handle, level)
    } else {
        editor.at(at).image_query_size(size_type, handle)
    };

    let mut counts: Vec<Count> = components(editor, at, size).into_iter().map(Count::Computed).collect();
    if image.dim == Dim::Cube {
        // The third coordinate counts faces, through all layers.
        let faces = match counts.get(2) {
            Some(&Count::Computed(layers)) => {
                let six = editor.u32_constant(CUBE_FACES);
                Count::Computed(editor.at(at).i_mul(uint, layers, six))
            }
            _ => Count::Known(CUBE_FACES.into()),
        };
        counts.truncate(2);
        counts.push(faces);
    }
    let coordinate_type = editor.type_of(coordinate);
    let mut parts = components(editor, at, coordinate);
    for (part, count) in parts.iter_mut().zip(counts) {
        let ty = editor.type_of(*part);
        *part = clamped(editor, at, *part, count);
        if editor.type_of(*part) != ty {
            *part = editor.at(at).s_convert(ty, *part);
        }
    }
    let inside = match parts[..] {
        [only] => only,
        _ => editor.at(at).composite_construct(coordinate_type, &parts),
    };
    editor.set_operand(texel, coordinate_operand, inside);
    // An image without samples takes only the constant zero.
    if image.multisampled != 0 {
        let samples = editor.at(at).image_query_samples(uint, handle);
        clamp(editor, texel, sample_operand, Count::Computed(samples));
    }
    Ok(())
}

/// The components of a vector, or a scalar by itself.
fn components(editor: &mut Editor, at: At, value: Id) -> Vec<Id> {
    match editor.value_type(value) {
        Type::Vector { element, count } => {
            (0..count).map(|index| editor.at(at).composite_extract(element, value, &[index])).collect()
        }
        _ => vec![value],
    }
}

/// Clamps the index at the position `operand`.
fn clamp(editor: &mut Editor, inst: Inst, operand: usize, count: Count) {
    let index = clamped(editor, At::Before(inst), editor.inst(inst).id_at(operand), count);
    editor.set_operand(inst, operand, index);
}

/// The nearest index to `original` that is below `count` and not negative. It is as wide as the wider of the two.
fn clamped(editor: &mut Editor, at: At, original: Id, count: Count) -> Id {
    let width_of =
        |editor: &Editor, id| if let Type::Int { width, .. } = editor.value_type(id) { width.clamp(1, 64) } else { 32 };
    // The greatest signed number of a width.
    let greatest = |width: u32| u64::MAX >> (64 - width) >> 1;
    let mut index = original;
    let mut ty = editor.type_of(original);
    let width = width_of(editor, original);
    let known = editor.int_value(index);
    let last = match (count, known) {
        (_, Some(0)) => return original,
        (Count::Known(count), Some(bits)) => {
            let clamped = if bits > greatest(width) { 0 } else { bits.min(count.saturating_sub(1)) };
            return if clamped == bits { original } else { editor.scalar_constant(ty, clamped) };
        }
        (Count::Known(count), None) => editor.scalar_constant(ty, count.saturating_sub(1).min(greatest(width))),
        (Count::Computed(mut count), _) => {
            // The narrower of the two is widened.
            let common = width.max(width_of(editor, count));
            if width < common {
                ty = editor.type_of(count);
                index = editor.at(at).s_convert(ty, index);
            } else if width_of(editor, count) < common {
                let wide = editor.int_type(common, false);
                count = editor.at(at).u_convert(wide, count);
            }
            // An empty array has no last element, and its length less one must not wrap round.
            let [one, limit] = [1, greatest(common)].map(|bits| editor.scalar_constant(ty, bits));
            let count = editor.add_glsl(at, GlslOp::UClamp, ty, &[count, one, limit]);
            editor.at(at).i_sub(ty, count, one)
        }
    };
    let zero = editor.scalar_constant(ty, 0);
    let clamped = editor.add_glsl(at, GlslOp::SClamp, ty, &[index, zero, last]);
    editor.copy_non_uniform(original, clamped);
    clamped
}
