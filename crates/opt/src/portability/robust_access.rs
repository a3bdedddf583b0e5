//! Clamps every index, which counts as signed, to the elements that exist.

use crate::analysis::memory;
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
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => {
                let (operand, vector) = (inst.operands().len() - 1, cx.type_of(inst.id_at(0)));
                if let Some(count) = declared_count(cx, vector) {
                    clamp(cx, handle, operand, count);
                }
            }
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
    let base = editor.inst(chain).id_at(0);
    if editor.storage_class(editor.type_of(base)) == Some(StorageClass::PhysicalStorageBuffer) {
        return Err(refuse(editor, "nothing says how much memory lies behind a physical pointer"));
    }
    let mut ty = editor.pointee_of(base).unwrap_or_default();
    for operand in 1..editor.inst(chain).operands().len() {
        let member = editor.u32_value(editor.inst(chain).id_at(operand));
        let count = match editor.ty(ty) {
            Type::RuntimeArray { .. } if member == Some(0) => None,
            Type::RuntimeArray { .. } => {
                let length = array_length(editor, chain, operand);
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
        let element = editor.element_type(ty, member.unwrap_or(u32::MAX));
        ty = element.ok_or_else(|| refuse(editor, "an index selects nothing in its type"))?;
        count.into_iter().for_each(|count| clamp(editor, chain, operand, count));
    }
    Ok(())
}

/// The length of the runtime array that an operand of `chain` indexes, if that is a member of a struct.
fn array_length(editor: &mut Editor, chain: Inst, operand: usize) -> Option<Id> {
    // The struct is selected by all but the last index of the nearest chain that has any.
    let (mut source, mut end) = (editor.inst(chain), operand);
    while end == 1 {
        source = editor.def(source.id_at(0)).filter(|def| memory::is_chain(def.op()) || def.op() == Op::CopyObject)?;
        end = source.operands().len();
    }
    let (marked, prefix) = (source.id(), source.ids_from(0)[..end - 1].to_vec());
    let member = editor.u32_value(source.id_at(end - 1))?;
    let Type::Pointer { class, pointee } = editor.value_type(prefix[0]) else { return None };
    let step = |ty, &index| editor.element_type(ty, editor.u32_value(index).unwrap_or(0));
    let block = prefix[1..].iter().try_fold(pointee, step).filter(|&ty| editor.op_of(ty) == Op::TypeStruct)?;
    let mut pointer = prefix[0];
    if prefix.len() > 1 {
        let ty = editor.pointer_type(class, block);
        pointer = editor.add_value(At::Before(chain), Op::AccessChain, ty, prefix);
        editor.copy_non_uniform(marked, pointer);
    }
    let uint = editor.int_type(32, false);
    Some(editor.add_value(At::Before(chain), Op::ArrayLength, uint, (pointer, member)))
}

fn clamp(editor: &mut Editor, inst: Inst, operand: usize, count: Count) {
    let (at, original) = (At::Before(inst), editor.inst(inst).id_at(operand));
    let width_of =
        |editor: &Editor, id| if let Type::Int { width, .. } = editor.value_type(id) { width.clamp(1, 64) } else { 32 };
    let greatest = |width: u32| u64::MAX >> (64 - width) >> 1;
    let (mut index, mut ty, width) = (original, editor.type_of(original), width_of(editor, original));
    let known = editor.int_value(index);
    let last = match (count, known) {
        (_, Some(0)) => return,
        (Count::Known(count), Some(bits)) => {
            let clamped = if bits > greatest(width) { 0 } else { bits.min(count.saturating_sub(1)) };
            if clamped != bits {
                let constant = editor.scalar_constant(ty, clamped);
                editor.set_operand(inst, operand, constant);
            }
            return;
        }
        (Count::Known(count), None) => editor.scalar_constant(ty, count.saturating_sub(1).min(greatest(width))),
        (Count::Computed(mut count), _) => {
            let common = width.max(width_of(editor, count));
            if width < common {
                ty = editor.type_of(count);
                index = editor.add_value(at, Op::SConvert, ty, index);
            } else if width_of(editor, count) < common {
                let wide = editor.int_type(common, false);
                count = editor.add_value(at, Op::UConvert, wide, count);
            }
            // An empty array has no last element, and its length less one must not wrap round.
            let [one, limit] = [1, greatest(common)].map(|bits| editor.scalar_constant(ty, bits));
            let count = editor.add_glsl(at, GlslOp::UClamp, ty, &[count, one, limit]);
            editor.add_value(at, Op::ISub, ty, (count, one))
        }
    };
    let zero = editor.scalar_constant(ty, 0);
    let clamped = editor.add_glsl(at, GlslOp::SClamp, ty, &[index, zero, last]);
    editor.copy_non_uniform(original, clamped);
    editor.set_operand(inst, operand, clamped);
}
