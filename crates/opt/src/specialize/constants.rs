//! Turns specialization constants into plain ones.

use spirv_kit_eval::{Operation, Value};

use crate::analysis::{floats, validity};
use crate::housekeeping;
use crate::prelude::*;
use crate::simplify::fold::{constant_of, is_constant};

/// A null composite is spelt out for an insert only up to this many elements.
const ELEMENT_LIMIT: u32 = 0xFFF0;

fn spec_constants(module: &Module) -> SmallVec<[Inst; 16]> {
    module.section(Section::Globals).filter(|inst| inst.op().is_spec_constant()).map(Inst::from).collect()
}

pub(super) fn freeze(editor: &mut Editor) {
    for constant in spec_constants(editor) {
        let inst = editor.inst(constant);
        let op = match inst.op() {
            Op::SpecConstant => Op::Constant,
            Op::SpecConstantTrue => Op::ConstantTrue,
            Op::SpecConstantFalse => Op::ConstantFalse,
            Op::SpecConstantDataKHR => Op::ConstantDataKHR,
            _ => continue,
        };
        // One of a type that may only be stored has no plain form.
        if op == Op::ConstantDataKHR || validity::can_be_constant(editor, inst.ty()) {
            editor.rewrite(constant, op, inst.operands().to_words());
        }
        editor.undecorate(editor.inst(constant).id(), Decoration::SpecId);
    }
}

pub(super) fn fold(editor: &mut Editor) {
    let mut has_replaced = false;
    for constant in spec_constants(editor) {
        let inst = editor.inst(constant);
        let is_fixed = inst.id_operands().all(|(_, id)| is_constant(editor, id) || editor.op_of(id) == Op::Undef);
        let operands = inst.operands().to_words();
        match inst.op() {
            _ if !validity::can_be_constant(editor, inst.ty()) => {}
            Op::SpecConstantComposite if is_fixed => editor.rewrite(constant, Op::ConstantComposite, operands),
            Op::SpecConstantCompositeReplicateEXT if is_fixed => {
                editor.rewrite(constant, Op::ConstantCompositeReplicateEXT, operands)
            }
            Op::SpecConstantOp => {
                let Some(value) = compute(editor, constant, is_fixed).and_then(|value| editor.def(value)) else {
                    continue;
                };
                // In place, so that its name and decorations stay.
                if is_constant(editor, value.id()) {
                    editor.rewrite(constant, value.op(), value.operands().to_words());
                } else {
                    editor.replace(constant, value.id());
                    has_replaced = true;
                }
            }
            _ => {}
        }
    }
    if has_replaced {
        housekeeping::merge_equal_types(editor);
    }
}

/// The constant that an `OpSpecConstantOp` comes to. An undefined result is zero.
fn compute(editor: &mut Editor, constant: Inst, is_fixed: bool) -> Option<Id> {
    let inst = editor.inst(constant);
    let (op, ty, words) = (Op(u16::try_from(inst.word_at(0)).ok()?), inst.ty(), inst.words_from(1).to_words());
    match (op, Id::slice(&words)) {
        (Op::CompositeExtract, &[composite, ..]) => {
            words[1..].iter().try_fold(composite, |part, &index| element(editor, part, index))
        }
        (Op::Select, &[condition, if_true, if_false]) if let Some(holds) = editor.bool_value(condition) => {
            Some(if holds { if_true } else { if_false })
        }
        _ if !is_fixed => None,
        (Op::CompositeInsert, &[object, composite, ..]) => insert(editor, object, composite, &words[2..]),
        (Op::VectorShuffle, &[first, second, ..]) => {
            let split = editor.lanes(editor.type_of(first)).1;
            let lanes = words[2..].iter().map(|&lane| match lane {
                u32::MAX => Some(editor.null_constant(editor.lanes(ty).0)),
                _ if lane < split => element(editor, first, lane),
                _ => element(editor, second, lane - split),
            });
            let lanes: Vec<Id> = lanes.collect::<Option<_>>()?;
            Some(editor.composite_constant(ty, &lanes))
        }
        (_, ids) => {
            let values: SmallVec<[Value; 3]> =
                ids.iter().map(|&id| Value::of_constant(editor, id)).collect::<Option<_>>()?;
            let value = floats::evaluate(editor, editor.inst(constant), Operation::Core(op), &values)?;
            Some(constant_of(editor, ty, &value))
        }
    }
}

fn element(editor: &mut Editor, composite: Id, index: u32) -> Option<Id> {
    let def = editor.def(composite)?;
    let ty = editor.element_type(def.ty(), index)?;
    match def.op() {
        Op::ConstantComposite | Op::SpecConstantComposite => def.ids_from(0).get(index as usize).copied(),
        Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => Some(def.id_at(0)),
        Op::ConstantNull | Op::Undef => Some(editor.null_constant(ty)),
        _ => None,
    }
}

fn insert(editor: &mut Editor, object: Id, mut composite: Id, path: &[u32]) -> Option<Id> {
    let mut levels = Vec::new();
    for &index in path {
        let ty = editor.type_of(composite);
        let count = editor.element_count(ty).filter(|&count| index < count && count < ELEMENT_LIMIT)?;
        let elements: Vec<Id> = (0..count).map(|each| element(editor, composite, each)).collect::<Option<_>>()?;
        composite = elements[index as usize];
        levels.push((ty, elements, index as usize));
    }
    Some(levels.into_iter().rev().fold(object, |part, (ty, mut elements, index)| {
        elements[index] = part;
        editor.composite_constant(ty, &elements)
    }))
}

/// Replaces each undecorated constant by the first that equals it.
pub(super) fn unify(editor: &mut Editor) {
    let mut firsts = Map::default();
    for constant in
        editor.section(Section::Globals).filter(|inst| inst.op().is_constant()).map(Inst::from).collect::<Vec<_>>()
    {
        let inst = editor.inst(constant);
        let is_own = matches!(
            inst.op(),
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse | Op::SpecConstantDataKHR
        ) || inst.id() == Id::NONE
            || inst.next().is_some_and(|next| next.op().is_constant() && next.id() == Id::NONE)
            || editor.decorations(inst.id()).next().is_some();
        if !is_own {
            let first = *firsts.entry((inst.op(), inst.ty(), inst.operands().to_words())).or_insert(inst.id());
            if first != inst.id() {
                editor.replace(constant, first);
            }
        }
    }
    housekeeping::merge_equal_types(editor);
}
