//! Building composites and taking them apart.

use hashbrown::HashSet;

use super::small_types::forbid_storage_only;
use super::vocabulary::*;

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

const MOST_INDEXES: usize = 255;
const VECTOR: Want = NUMBER.or(BOOL).vector();

signatures! { Op:
    VectorExtractDynamic => element_of(0), [VECTOR, INT], then makes_value;
    VectorInsertDynamic => VECTOR, [SAME, element_of(RESULT), INT], then makes_value;
    VectorShuffle => VECTOR, [VECTOR.scalars_of(RESULT), VECTOR.scalars_of(RESULT)], then shuffle;
    CompositeConstruct => ANY, [], then construct;
    CompositeConstructReplicateEXT => ANY, [], then replicate;
    CompositeExtract => ANY, [], then extract;
    CompositeInsert => same_as(1), [], then insert;
    CopyObject => ANY, [SAME], then copy;
    CopyLogical => ANY, [], then copy_logical;
    Transpose => ANY_FLOAT.matrix(), [ANY_FLOAT.matrix().scalars_of(RESULT)], then transpose;
}

fn makes_value(cx: &Context, inst: InstRef) -> Check {
    forbid_storage_only(cx, inst, cx.result(inst))
}

/// The literal operands from this slot on.
fn literals(inst: InstRef<'_>, slot: usize) -> &[u32] {
    inst.words_from(slot + usize::from(inst.op() == Op::SpecConstantOp))
}

fn shuffle(cx: &Context, inst: InstRef) -> Check {
    let (indexes, lanes) = (literals(inst, 2), cx.result(inst).lanes);
    ensure!(
        cx,
        inst,
        indexes.len() == lanes as usize || lanes == 0,
        SHUFFLE_INDEX,
        "{} has {lanes} components, but the shuffle selects {}",
        cx.show(inst.ty()),
        indexes.len()
    );
    let (first, second) = (argument(cx, inst, 0).lanes, argument(cx, inst, 1).lanes);
    let available = first.saturating_add(second);
    for &index in indexes {
        ensure!(
            cx,
            inst,
            index < available || index == u32::MAX || first.min(second) == 0,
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
        cx.value(value).id == wanted,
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
    let result = cx.result(inst);
    let is_composite = is!(result.form, Form::{Vector | Matrix | CooperativeMatrix})
        || is!(result.op, Op::{TypeArray | TypeStruct | TypeTensorARM});
    ensure!(
        cx,
        inst,
        is_composite,
        RESULT_TYPE,
        "{} cannot build {}, which is no composite",
        opcode(inst),
        cx.show(result.id)
    );
    Ok(())
}

fn construct(cx: &Context, inst: InstRef) -> Check {
    has_parts(cx, inst)?;
    let (result, values) = (cx.result(inst), inst.ids_from(0));
    let (mut given, mut wanted) = (values.len() as u64, u64::from(result.count));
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
                match cx.value(value) {
                    part if part.is_vector() && part.element == result.element => {
                        given = given - 1 + u64::from(part.lanes);
                        wanted *= u64::from(part.lanes != 0);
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
                wanted != 0 || given == 0,
                COMPOSITE_CONSTITUENTS,
                "{} has no members",
                cx.show(result.id)
            );
            values.iter().zip(members).try_for_each(|(&value, &member)| constituent(cx, inst, value, member))?;
        }
        _ if result.op == Op::TypeTensorARM => {}
        form => {
            wanted = if form == Form::CooperativeMatrix { 1 } else { wanted };
            values.iter().try_for_each(|&value| constituent(cx, inst, value, result.element))?;
        }
    }
    ensure!(
        cx,
        inst,
        given == wanted || wanted == 0,
        COMPOSITE_CONSTITUENTS,
        "{} has {wanted} parts, but {given} are given",
        cx.show(result.id)
    );
    makes_value(cx, inst)
}

fn replicate(cx: &Context, inst: InstRef) -> Check {
    has_parts(cx, inst)?;
    let result = cx.result(inst);
    let parts = if result.is_struct() { cx.members(result.id) } else { std::slice::from_ref(&result.element) };
    parts.iter().try_for_each(|&part| constituent(cx, inst, inst.id_at(0), part))?;
    makes_value(cx, inst)
}

/// The type that the indexes after the composite in this slot select.
fn selected(cx: &Context, inst: InstRef, slot: usize) -> Check<Id> {
    let indexes = literals(inst, slot + 1);
    ensure!(
        cx,
        inst,
        (1..=MOST_INDEXES).contains(&indexes.len()),
        COMPOSITE_INDEX,
        "{} takes 1 to {MOST_INDEXES} indexes, not {}",
        opcode(inst),
        indexes.len()
    );
    let mut ty = argument(cx, inst, slot);
    for &index in indexes {
        let has_elements = is!(ty.form, Form::{Vector | Matrix | CooperativeMatrix})
            || is!(ty.op, Op::{TypeArray | TypeRuntimeArray | TypeNodePayloadArrayAMDX});
        if !has_elements && !ty.is_struct() {
            bail!(cx, inst, COMPOSITE_INDEX, "index {index} selects from {}, which is no composite", cx.show(ty.id));
        }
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
        ty = cx.info(if has_elements { ty.element } else { cx.members(ty.id)[index as usize] });
    }
    Ok(ty.id)
}

fn extract(cx: &Context, inst: InstRef) -> Check {
    let part = selected(cx, inst, 0)?;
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
    let (part, object) = (selected(cx, inst, 1)?, arguments(inst)[0]);
    ensure!(
        cx,
        inst,
        part == cx.value(object).id,
        OPERAND_TYPE,
        "the indexes select a part of type {}, but {} has type {}",
        cx.show(part),
        cx.show(object),
        cx.show_type_of(object)
    );
    makes_value(cx, inst)
}

fn copy(cx: &Context, inst: InstRef) -> Check {
    ensure!(cx, inst, !cx.result(inst).is_void(), RESULT_TYPE, "OpCopyObject cannot copy a value of type void");
    Ok(())
}

fn copy_logical(cx: &Context, inst: InstRef) -> Check {
    let (from, to) = (argument(cx, inst, 0).id, inst.ty());
    ensure!(cx, inst, from != to, LOGICAL_COPY, "OpCopyLogical must change the type, but both are {}", cx.show(to));
    let (mut pending, mut seen) = (vec![(from, to)], HashSet::new());
    while let Some((first, second)) = pending.pop() {
        if first == second || !seen.insert((first, second)) {
            continue;
        }
        let (left, right) = (cx.info(first), cx.info(second));
        let length = |array| cx.def(array).map(|def| def.id_at(1));
        match (left.op, right.op) {
            (Op::TypeArray, Op::TypeArray) if length(first) == length(second) => {
                pending.push((left.element, right.element));
            }
            (Op::TypeStruct, Op::TypeStruct) if left.count == right.count => {
                pending.extend(cx.members(first).iter().copied().zip(cx.members(second).iter().copied()));
            }
            _ => fail!(
                cx,
                inst,
                LOGICAL_COPY,
                "{} and {} differ in more than decorations",
                cx.show(first),
                cx.show(second)
            )?,
        }
    }
    makes_value(cx, inst)
}

fn transpose(cx: &Context, inst: InstRef) -> Check {
    let (from, to) = (argument(cx, inst, 0), cx.result(inst));
    ensure!(
        cx,
        inst,
        (from.lanes, from.count) == (to.count, to.lanes),
        RESULT_TYPE,
        "the transpose of {} has {} columns and {} rows, which {} does not",
        cx.show(from.id),
        from.lanes,
        from.count,
        cx.show(to.id)
    );
    makes_value(cx, inst)
}
