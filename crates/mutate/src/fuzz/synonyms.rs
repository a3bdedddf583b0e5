//! Other ways to compute a value. None does arithmetic on floats, which a device may round or flush.

use spirv_kit_ir::grammar::{Op, StorageClass};
use spirv_kit_ir::{Editor, Id, InstBuilder, Type, view};

use super::site::{GLOBALS, Site, Value};
use crate::cfg_editing::is_plain;
use crate::require;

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

/// A constant of a plain type with small, arbitrary components.
fn any_constant(site: &mut Site<'_>, ty: Id) -> Id {
    let scalar = site.editor.component_type(ty);
    let count = site.editor.component_count(ty);
    let bits = site.pick(1000);
    let component = match site.editor.ty(scalar) {
        Type::Bool => site.editor.bool_constant(bits % 2 == 1),
        Type::Float { width: 32, .. } => site.editor.scalar_constant(scalar, (bits as f32).to_bits().into()),
        Type::Float { .. } => site.editor.scalar_constant(scalar, f64::from(bits).to_bits()),
        _ => site.editor.scalar_constant(scalar, bits.into()),
    };
    if scalar == ty { component } else { site.editor.composite_constant(ty, &vec![component; count as usize]) }
}

/// A scalar or vector type with as many components as `like`.
fn shaped_like(editor: &mut Editor, like: Id, scalar: Id) -> Id {
    match editor.ty(like) {
        Type::Vector { count, .. } => editor.vector_type(scalar, count),
        _ => scalar,
    }
}

pub(super) fn copy(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    Some(site.code().copy_object(ty, id))
}

/// An operation and its inverse.
#[derive(Clone, Copy)]
enum RoundTrip {
    /// One that undoes itself.
    Unary(Op),
    /// Both take the same constant as their second operand.
    Binary(Op, Op),
}

/// An operation, and then its inverse.
pub(super) fn undone(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    use RoundTrip::{Binary, Unary};
    let trips: &[RoundTrip] = match site.editor.ty(site.editor.component_type(ty)) {
        Type::Bool => &[
            Unary(Op::LogicalNot),
            Binary(Op::LogicalNotEqual, Op::LogicalNotEqual),
            Binary(Op::LogicalEqual, Op::LogicalEqual),
        ],
        Type::Int { .. } => &[
            Binary(Op::IAdd, Op::ISub),
            Binary(Op::ISub, Op::IAdd),
            Binary(Op::BitwiseXor, Op::BitwiseXor),
            Unary(Op::Not),
        ],
        _ => &[],
    };
    Some(match site.pick_from(trips)? {
        Unary(op) => {
            let changed = site.value(op, ty, id);
            site.value(op, ty, changed)
        }
        Binary(op, inverse) => {
            let constant = any_constant(site, ty);
            let changed = site.value(op, ty, (id, constant));
            site.value(inverse, ty, (changed, constant))
        }
    })
}

pub(super) fn cast_and_back(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    require(matches!(
        site.editor.ty(site.editor.component_type(ty)),
        Type::Float { width: 32, .. } | Type::Int { width: 32, signed: true }
    ))?;
    let unsigned = site.editor.int_type(32, false);
    let bits_type = shaped_like(site.editor, ty, unsigned);
    let bits = site.code().bitcast(bits_type, id);
    Some(site.code().bitcast(ty, bits))
}

pub(super) fn through_select(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    let holds = site.pick(2) == 0;
    let mut condition = site.condition(holds);
    let other = any_constant(site, ty);
    if let Type::Vector { count, .. } = site.editor.ty(ty) {
        // Before SPIR-V 1.4, a selection of vectors needs a vector of conditions.
        let conditions_type = site.editor.vector_type(site.editor.type_of(condition), count);
        condition = site.code().composite_construct(conditions_type, &vec![condition; count as usize]);
    }
    let (if_true, if_false) = if holds { (id, other) } else { (other, id) };
    Some(site.code().select(ty, condition, if_true, if_false))
}

pub(super) fn through_phi(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    let tail = site.split()?;
    let side = site.block_before(tail);
    let other = any_constant(site, ty);
    site.branch_always(side, tail, tail);
    site.jump(side, tail);
    let edges = [(id, site.editor.label(side)), (other, site.editor.label(site.block))];
    let start = site.editor.after_label(tail);
    Some(site.editor.at(start).phi(ty, &edges))
}

/// A scalar goes into a vector and out again. A vector's components are reversed, twice.
pub(super) fn through_vector(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    if let Type::Vector { count, .. } = site.editor.ty(ty) {
        let other = any_constant(site, ty);
        let second_backwards = Vec::from_iter((count..count * 2).rev());
        let reversed = site.code().vector_shuffle(ty, other, id, &second_backwards);
        return Some(site.code().vector_shuffle(ty, other, reversed, &second_backwards));
    }
    let count = site.pick(3) + 2;
    let vector_type = site.editor.vector_type(ty, count);
    let component = site.pick(count);
    let others = any_constant(site, vector_type);
    let vector = site.code().composite_insert(vector_type, id, others, &[component]);
    Some(site.code().composite_extract(ty, vector, &[component]))
}

pub(super) fn through_struct(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    let mut members = [any_constant(site, ty); 2];
    let index = site.pick(2);
    members[index as usize] = id;
    let pair_type = site.editor.at(GLOBALS).type_struct(&[ty; 2]);
    let pair = site.code().composite_construct(pair_type, &members);
    Some(site.code().composite_extract(ty, pair, &[index]))
}

fn local_variable(site: &mut Site<'_>, ty: Id) -> Option<Id> {
    let entry = site.editor.entry_block(site.function)?;
    let pointer = site.editor.pointer_type(StorageClass::Function, ty);
    Some(site.editor.add_value(site.editor.after_label(entry), Op::Variable, pointer, StorageClass::Function))
}

pub(super) fn through_variable(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    let variable = local_variable(site, ty)?;
    site.code().store(variable, id);
    Some(site.code().load(ty, variable))
}

/// The value is stored in one element, and something else in the other, whose index is not plain to see.
pub(super) fn through_array(site: &mut Site<'_>, Value { id, ty }: Value) -> Option<Id> {
    let [zero, one, two] = [0, 1, 2].map(|number| site.editor.u32_constant(number));
    let array_type = site.editor.at(GLOBALS).type_array(ty, two);
    let array = local_variable(site, array_type)?;
    let pointer = site.editor.pointer_type(StorageClass::Function, ty);
    let holds = site.condition(true);
    let other = any_constant(site, ty);
    let uint = site.editor.type_of(one);
    let index = site.code().select(uint, holds, one, zero);
    let [own, beside] = [zero, index].map(|index| site.code().access_chain(pointer, array, &[index]));
    site.code().store(own, id);
    site.code().store(beside, other);
    Some(site.code().load(ty, own))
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
    Some(site.editor.at(GLOBALS).spec_constant_op(ty, op, &[rest.0, part.0]))
}

pub(super) fn swap_operands(site: &mut Site<'_>) -> Option<()> {
    let view::Binary { inst, left, right, .. } = site.inst().view()?;
    let op = inst.op();
    let &[one, other] = MIRRORS.iter().find(|pair| pair.contains(&op))?;
    let mirrored = if op == one { other } else { one };
    site.editor.rewrite(site.inst, mirrored, [right, left]);
    Some(())
}

/// An operation on two vectors, done a component at a time.
pub(super) fn split_components(site: &mut Site<'_>) -> Option<()> {
    let view::Binary { inst, left, right, .. } = site.inst().view()?;
    let op = inst.op();
    let id = inst.id();
    let ty = inst.ty();
    let Type::Vector { element, count } = site.editor.ty(ty) else { return None };
    require(matches!(op, Op::ISub | Op::FAdd | Op::FSub | Op::FMul) || MIRRORS.as_flattened().contains(&op))?;
    require([left, right].iter().all(|&operand| is_plain(site.editor, site.editor.type_of(operand))))?;
    let mut components = Vec::new();
    for index in 0..count {
        let parts = [left, right].map(|vector| {
            let scalar = site.editor.component_type(site.editor.type_of(vector));
            site.code().composite_extract(scalar, vector, &[index])
        });
        let result = site.value(op, element, parts);
        site.editor.copy_decorations(id, result);
        components.push(result);
    }
    let whole = site.code().composite_construct(ty, &components);
    site.editor.replace(site.inst, whole);
    Some(())
}
