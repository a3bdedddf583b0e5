//! Building composites and taking them apart.

use spirv_kit_grammar::{Capability, Op};
use spirv_kit_ir::{Id, InstRef, view};

use super::signature::{OPERAND_TYPE, RESULT_TYPE, argument, arguments, first_argument};
use super::small_types::forbid_storage_only;
use super::want::{ANY, ANY_FLOAT, BOOL, FIRST, INT, NUMBER, RESULT, SAME, SECOND, Slot, Want, element_of, same_as};
use crate::context::{Context, Form};
use crate::families::effective_opcode;
use crate::inst::logical_match::mismatches;
use crate::report::Check;

rules! {
    /// A composite is built from one value for each of its parts, in order and of the part's type. A vector may also
    /// be built from shorter vectors, but from at least two values.
    COMPOSITE_CONSTITUENTS;
    /// `OpCompositeExtract` and `OpCompositeInsert` take 1 to 255 indexes, each within the composite that it selects
    /// from.
    COMPOSITE_INDEX;
    /// `OpVectorShuffle` has one index for each component of its result. They count through both vectors, and
    /// 0xFFFFFFFF leaves a component undefined.
    SHUFFLE_INDEX;
    /// `OpCopyLogical` converts between two different types that are the same but for decorations. Between equal
    /// types use `OpCopyObject`.
    LOGICAL_COPY;
}

/// One of the universal limits (SPIR-V 2.17).
const MOST_INDEXES: usize = 255;
/// The index of a shuffle that leaves its component undefined.
const UNDEFINED_COMPONENT: u32 = u32::MAX;
const VECTOR: Want = NUMBER.or(BOOL).vector();

signatures! { Op:
    VectorExtractDynamic => element_of(FIRST), [VECTOR, INT], then makes_value;
    VectorInsertDynamic => VECTOR, [SAME, element_of(RESULT), INT], then makes_value;
    VectorShuffle => VECTOR, [VECTOR.scalars_of(RESULT), VECTOR.scalars_of(RESULT)], then shuffle;
    CompositeConstruct => ANY, [], then construct;
    CompositeConstructReplicateEXT => ANY, [], then replicate;
    CompositeExtract => ANY, [], then extract;
    CompositeInsert => same_as(SECOND), [], then insert;
    CopyObject => ANY, [SAME], then copy;
    CopyLogical => ANY, [], then copy_logical;
    Transpose => ANY_FLOAT.matrix(), [ANY_FLOAT.matrix().scalars_of(RESULT)], then transpose;
}

fn makes_value(cx: &Context, inst: InstRef) -> Check {
    forbid_storage_only(cx, inst, cx.result_type(inst))
}

/// The literal operands from this slot on. A view cannot give them, as the instruction may be an `OpSpecConstantOp`.
fn literals(inst: InstRef<'_>, position: usize) -> &[u32] {
    inst.words_from(first_argument(inst) + position)
}

fn shuffle(cx: &Context, inst: InstRef) -> Check {
    let indexes = literals(inst, view::VectorShuffle::COMPONENTS);
    let component_count = cx.result_type(inst).component_count;
    ensure!(
        cx,
        inst,
        indexes.len() == component_count as usize || component_count == 0,
        SHUFFLE_INDEX,
        "{} has {component_count} components, but the shuffle selects {}",
        cx.show(inst.ty()),
        indexes.len()
    );
    let first = argument(cx, inst, FIRST).component_count;
    let second = argument(cx, inst, SECOND).component_count;
    let is_length_unknown = first == 0 || second == 0;
    let available = first.saturating_add(second);
    for &index in indexes {
        ensure!(
            cx,
            inst,
            index < available || index == UNDEFINED_COMPONENT || is_length_unknown,
            SHUFFLE_INDEX,
            "the shuffle selects component {index}, but the two vectors have only {available}"
        );
    }
    makes_value(cx, inst)
}

fn constituent(cx: &Context, inst: InstRef, value: Id, wanted: Id) -> Check {
    ensure!(
        cx,
        inst,
        cx.value_type(value).id == wanted,
        COMPOSITE_CONSTITUENTS,
        "{} has type {}, where {} needs {}",
        cx.show(value),
        cx.show_type_of(value),
        cx.show(inst.ty()),
        cx.show(wanted)
    );
    Ok(())
}

fn has_parts(cx: &Context, inst: InstRef) -> Check {
    let result = cx.result_type(inst);
    let is_composite = is!(result.form, Form::{Vector | Matrix | CooperativeMatrix})
        || is!(result.op, Op::{TypeArray | TypeStruct | TypeTensorARM});
    ensure!(
        cx,
        inst,
        is_composite,
        RESULT_TYPE,
        "{} cannot build {}, which is no composite",
        effective_opcode(inst),
        cx.show(result.id)
    );
    Ok(())
}

fn construct(cx: &Context, inst: InstRef) -> Check {
    has_parts(cx, inst)?;
    let result = cx.result_type(inst);
    let values = inst.fields::<view::CompositeConstruct>().constituents;
    let mut given = values.len() as u64;
    // `None` where specialization decides a length.
    let mut wanted = result.known_count();
    match result.form {
        Form::Vector => {
            ensure!(
                cx,
                inst,
                given >= 2 || result.op == Op::TypeVectorIdEXT || cx.has(Capability::LongVectorEXT),
                COMPOSITE_CONSTITUENTS,
                "a vector is built from at least two values, not {given}"
            );
            for &value in values {
                match cx.value_type(value) {
                    part if part.is_vector() && part.element == result.element => {
                        // A vector counts as its components.
                        given = given - 1 + u64::from(part.component_count);
                        if part.known_count().is_none() {
                            wanted = None;
                        }
                    }
                    _ => constituent(cx, inst, value, result.element)?,
                }
            }
        }
        _ if result.is_struct() => {
            let members = cx.members(result.id);
            ensure!(
                cx,
                inst,
                !members.is_empty() || given == 0,
                COMPOSITE_CONSTITUENTS,
                "{} has no members",
                cx.show(result.id)
            );
            values.iter().zip(members).try_for_each(|(&value, &member)| constituent(cx, inst, value, member))?;
        }
        _ if result.op == Op::TypeTensorARM => {}
        form => {
            if form == Form::CooperativeMatrix {
                wanted = Some(1);
            }
            values.iter().try_for_each(|&value| constituent(cx, inst, value, result.element))?;
        }
    }
    if let Some(wanted) = wanted {
        ensure!(
            cx,
            inst,
            given == u64::from(wanted),
            COMPOSITE_CONSTITUENTS,
            "{} has {wanted} parts, but {given} are given",
            cx.show(result.id)
        );
    }
    makes_value(cx, inst)
}

fn replicate(cx: &Context, inst: InstRef) -> Check {
    has_parts(cx, inst)?;
    let result = cx.result_type(inst);
    let parts = if result.is_struct() { cx.members(result.id) } else { std::slice::from_ref(&result.element) };
    let view::CompositeConstructReplicateEXT { value, .. } = inst.fields();
    parts.iter().try_for_each(|&part| constituent(cx, inst, value, part))?;
    makes_value(cx, inst)
}

/// The type that the indexes select in the composite in this slot.
fn selected(cx: &Context, inst: InstRef, composite: Slot, indexes: &[u32]) -> Check<Id> {
    ensure!(
        cx,
        inst,
        (1..=MOST_INDEXES).contains(&indexes.len()),
        COMPOSITE_INDEX,
        "{} takes 1 to {MOST_INDEXES} indexes, not {}",
        effective_opcode(inst),
        indexes.len()
    );
    let mut ty = argument(cx, inst, composite);
    for &index in indexes {
        let has_elements = is!(ty.form, Form::{Vector | Matrix | CooperativeMatrix})
            || is!(ty.op, Op::{TypeArray | TypeRuntimeArray | TypeNodePayloadArrayAMDX});
        if !has_elements && !ty.is_struct() {
            bail!(cx, inst, COMPOSITE_INDEX, "index {index} selects from {}, which is no composite", cx.show(ty.id));
        }
        // A count of 0 means an unknown length, except in a structure.
        if index >= ty.count && (ty.count != 0 || ty.is_struct()) {
            bail!(
                cx,
                inst,
                COMPOSITE_INDEX,
                "index {index} is outside {}, which has {} parts",
                cx.show(ty.id),
                ty.count
            );
        }
        ty = cx.type_info(if has_elements { ty.element } else { cx.members(ty.id)[index as usize] });
    }
    Ok(ty.id)
}

fn extract(cx: &Context, inst: InstRef) -> Check {
    let indexes = literals(inst, view::CompositeExtract::INDEXES);
    let part = selected(cx, inst, Slot::at(view::CompositeExtract::COMPOSITE), indexes)?;
    ensure!(
        cx,
        inst,
        part == inst.ty(),
        RESULT_TYPE,
        "the indexes select a part of type {}, but the result has type {}",
        cx.show(part),
        cx.show(inst.ty())
    );
    makes_value(cx, inst)
}

fn insert(cx: &Context, inst: InstRef) -> Check {
    let indexes = literals(inst, view::CompositeInsert::INDEXES);
    let part = selected(cx, inst, Slot::at(view::CompositeInsert::COMPOSITE), indexes)?;
    let object = arguments(inst)[view::CompositeInsert::OBJECT];
    ensure!(
        cx,
        inst,
        part == cx.value_type(object).id,
        OPERAND_TYPE,
        "the indexes select a part of type {}, but {} has type {}",
        cx.show(part),
        cx.show(object),
        cx.show_type_of(object)
    );
    makes_value(cx, inst)
}

fn copy(cx: &Context, inst: InstRef) -> Check {
    ensure!(cx, inst, !cx.result_type(inst).is_void(), RESULT_TYPE, "OpCopyObject cannot copy a value of type void");
    Ok(())
}

fn copy_logical(cx: &Context, inst: InstRef) -> Check {
    let from = argument(cx, inst, FIRST).id;
    let to = inst.ty();
    ensure!(cx, inst, from != to, LOGICAL_COPY, "OpCopyLogical must change the type, but both are {}", cx.show(to));
    for (first, second) in mismatches(cx, from, to, |_, _| true) {
        fail!(cx, inst, LOGICAL_COPY, "{} and {} differ in more than decorations", cx.show(first), cx.show(second))?;
    }
    makes_value(cx, inst)
}

fn transpose(cx: &Context, inst: InstRef) -> Check {
    let from = argument(cx, inst, FIRST);
    let to = cx.result_type(inst);
    ensure!(
        cx,
        inst,
        (from.component_count, from.count) == (to.count, to.component_count),
        RESULT_TYPE,
        "the transpose of {} has {} columns and {} rows, which {} does not",
        cx.show(from.id),
        from.component_count,
        from.count,
        cx.show(to.id)
    );
    makes_value(cx, inst)
}
