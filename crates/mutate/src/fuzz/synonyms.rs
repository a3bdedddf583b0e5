//! Other ways to compute a value. None does arithmetic on floats, which a device may round or flush.

use super::site::{Site, Value};
use crate::prelude::*;
use crate::surgery::is_plain;

/// Operations, and those that give the same with their operands swapped.
const MIRRORS: &[[Op; 2]] = &[
    [Op::IAdd; 2],
    [Op::IMul; 2],
    [Op::BitwiseAnd; 2],
    [Op::BitwiseOr; 2],
    [Op::BitwiseXor; 2],
    [Op::LogicalAnd; 2],
    [Op::LogicalOr; 2],
    [Op::IEqual; 2],
    [Op::INotEqual; 2],
    [Op::SLessThan, Op::SGreaterThan],
    [Op::ULessThan, Op::UGreaterThan],
    [Op::SLessThanEqual, Op::SGreaterThanEqual],
    [Op::ULessThanEqual, Op::UGreaterThanEqual],
    [Op::FOrdLessThan, Op::FOrdGreaterThan],
    [Op::FOrdLessThanEqual, Op::FOrdGreaterThanEqual],
];

/// A constant of a plain type with small, arbitrary lanes.
fn any_constant(site: &mut Site<'_>, ty: Id) -> Id {
    let ((scalar, count), bits) = (site.editor.lanes(ty), site.pick(1000));
    let lane = match site.editor.ty(scalar) {
        Type::Bool => site.editor.bool_constant(bits % 2 == 1),
        Type::Float { width: 32, .. } => site.editor.scalar_constant(scalar, (bits as f32).to_bits().into()),
        Type::Float { .. } => site.editor.scalar_constant(scalar, f64::from(bits).to_bits()),
        _ => site.editor.scalar_constant(scalar, bits.into()),
    };
    if scalar == ty { lane } else { site.editor.composite_constant(ty, &vec![lane; count as usize]) }
}

/// A scalar or vector type with as many lanes as `like`.
fn shaped_like(editor: &mut Editor, like: Id, scalar: Id) -> Id {
    match editor.ty(like) {
        Type::Vector { count, .. } => editor.vector_type(scalar, count),
        _ => scalar,
    }
}

pub(super) fn copy(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    Some(site.value(Op::CopyObject, ty, id))
}

/// An operation, and then its inverse.
pub(super) fn undone(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    let pairs: &[([Op; 2], bool)] = match site.editor.ty(site.editor.lanes(ty).0) {
        Type::Bool => &[([Op::LogicalNot; 2], false), ([Op::LogicalNotEqual; 2], true), ([Op::LogicalEqual; 2], true)],
        Type::Int { .. } => &[
            ([Op::IAdd, Op::ISub], true),
            ([Op::ISub, Op::IAdd], true),
            ([Op::BitwiseXor; 2], true),
            ([Op::Not; 2], false),
        ],
        _ => &[],
    };
    let (ops, is_binary) = site.pick_from(pairs)?;
    let constant = Vec::from_iter(is_binary.then(|| any_constant(site, ty)));
    Some(ops.into_iter().fold(id, |value, op| site.value(op, ty, (value, &constant))))
}

pub(super) fn cast_and_back(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    require(matches!(
        site.editor.ty(site.editor.lanes(ty).0),
        Type::Float { width: 32, .. } | Type::Int { width: 32, signed: true }
    ))?;
    let unsigned = site.editor.int_type(32, false);
    let bits_type = shaped_like(site.editor, ty, unsigned);
    let bits = site.value(Op::Bitcast, bits_type, id);
    Some(site.value(Op::Bitcast, ty, bits))
}

pub(super) fn through_select(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    let holds = site.pick(2) == 0;
    let (mut condition, other) = (site.condition(holds), any_constant(site, ty));
    if let Type::Vector { count, .. } = site.editor.ty(ty) {
        let lanes = site.editor.vector_type(site.editor.type_of(condition), count);
        condition = site.value(Op::CompositeConstruct, lanes, vec![condition; count as usize]);
    }
    Some(site.value(Op::Select, ty, if holds { [condition, id, other] } else { [condition, other, id] }))
}

pub(super) fn through_phi(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    let tail = site.split()?;
    let (side, other) = (site.block_before(tail), any_constant(site, ty));
    site.branch_always(side, tail, tail);
    site.jump(side, tail);
    let edges = [id, site.editor.label(side), other, site.editor.label(site.block)];
    Some(site.editor.add_value(site.editor.after_label(tail), Op::Phi, ty, edges))
}

/// A scalar goes into a lane and out again. A vector's lanes are turned round, twice.
pub(super) fn through_vector(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    if let Type::Vector { count, .. } = site.editor.ty(ty) {
        let (other, lanes) = (any_constant(site, ty), Vec::from_iter((count..count * 2).rev()));
        return Some((0..2).fold(id, |vector, _| site.value(Op::VectorShuffle, ty, (other, vector, &lanes))));
    }
    let count = site.pick(3) + 2;
    let (vector_type, lane) = (site.editor.vector_type(ty, count), site.pick(count));
    let others = any_constant(site, vector_type);
    let vector = site.value(Op::CompositeInsert, vector_type, (id, others, lane));
    Some(site.value(Op::CompositeExtract, ty, (vector, lane)))
}

/// A type of its own, since an equal one may have a layout that a variable of a function must not have.
pub(super) fn new_type<M>(editor: &mut Editor, op: Op, operands: impl Operands<M>) -> Id {
    editor.add_value(At::Section(Section::Globals), op, Id::NONE, operands)
}

pub(super) fn through_struct(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    let (mut members, index) = ([any_constant(site, ty); 2], site.pick(2));
    members[index as usize] = id;
    let pair_type = new_type(site.editor, Op::TypeStruct, [ty; 2]);
    let pair = site.value(Op::CompositeConstruct, pair_type, members);
    Some(site.value(Op::CompositeExtract, ty, (pair, index)))
}

fn local_variable(site: &mut Site<'_>, ty: Id) -> Option<Id> {
    let (entry, pointer) =
        (site.editor.entry_block(site.function)?, site.editor.pointer_type(StorageClass::Function, ty));
    Some(site.editor.add_value(site.editor.after_label(entry), Op::Variable, pointer, StorageClass::Function))
}

pub(super) fn through_variable(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    let variable = local_variable(site, ty)?;
    site.store(variable, id);
    Some(site.value(Op::Load, ty, variable))
}

/// The value is stored in one element, and something else in the other, whose index is not plain to see.
pub(super) fn through_array(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    let [zero, one, two] = [0, 1, 2].map(|number| site.editor.u32_constant(number));
    let array_type = new_type(site.editor, Op::TypeArray, (ty, two));
    let (array, pointer) = (local_variable(site, array_type)?, site.editor.pointer_type(StorageClass::Function, ty));
    let (holds, other) = (site.condition(true), any_constant(site, ty));
    let index = site.value(Op::Select, site.editor.type_of(one), [holds, one, zero]);
    let [own, beside] = [zero, index].map(|index| site.value(Op::AccessChain, pointer, (array, index)));
    site.store(own, id);
    site.store(beside, other);
    Some(site.value(Op::Load, ty, own))
}

/// An integer constant as a specialization operation on two others.
pub(super) fn obscured(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    let number = site.editor.int_value(id).filter(|_| site.editor.op_of(id) == Op::Constant)?;
    let part = u64::from(site.pick(1 << 16));
    let (op, rest) = site.pick_from(&[
        (Op::IAdd, number.wrapping_sub(part)),
        (Op::ISub, number.wrapping_add(part)),
        (Op::BitwiseXor, number ^ part),
    ])?;
    let [rest, part] = [rest, part].map(|bits| site.editor.scalar_constant(ty, bits));
    Some(site.editor.add_value(At::Section(Section::Globals), Op::SpecConstantOp, ty, (u32::from(op.0), rest, part)))
}

pub(super) fn swap_operands(site: &mut Site<'_>) -> Option<()> {
    let (op, [first, second]) = (site.inst().op(), site.inst().ids());
    let pair = MIRRORS.iter().find(|pair| pair.contains(&op))?;
    site.editor.rewrite(site.inst, pair[usize::from(pair[0] == op)], [second, first]);
    Some(())
}

/// An operation on two vectors, done a lane at a time.
pub(super) fn split_lanes(site: &mut Site<'_>) -> Option<()> {
    let (inst, operands) = (site.inst(), site.inst().ids::<2>());
    let (op, id, Type::Vector { element, count }) = (inst.op(), inst.id(), site.editor.ty(inst.ty())) else {
        return None;
    };
    require(matches!(op, Op::ISub | Op::FAdd | Op::FSub | Op::FMul) || MIRRORS.as_flattened().contains(&op))?;
    require(operands.iter().all(|&operand| is_plain(site.editor, site.editor.type_of(operand))))?;
    let lane = |lane: u32| {
        let parts = operands.map(|vector| {
            site.value(Op::CompositeExtract, site.editor.lanes(site.editor.type_of(vector)).0, (vector, lane))
        });
        let result = site.value(op, element, parts);
        site.editor.copy_decorations(id, result);
        result
    };
    let lanes: Vec<Id> = (0..count).map(lane).collect();
    let whole = site.value(Op::CompositeConstruct, site.inst().ty(), lanes);
    site.editor.replace(site.inst, whole);
    Some(())
}
