//! Turns specialization constants into plain ones.

use spirv_kit_eval::{Operation, Value};

use crate::analysis::{floats, validity};
use crate::housekeeping;
use crate::prelude::*;
use crate::simplify::UNDEFINED_COMPONENT;
use crate::simplify::fold::{constant_of, is_constant};

/// A null composite is spelt out for an insert only up to this many elements.
const ELEMENT_LIMIT: u32 = 0xFFF0;

fn spec_constants(module: &Module) -> SmallVec<[Inst; 16]> {
    module.section(Section::Globals).filter(|inst| inst.op().is_spec_constant()).map(Inst::from).collect()
}

/// Makes each scalar and data specialization constant a plain one with its default value.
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

/// Makes plain each composite and each operation whose operands are fixed, in the order of their declarations.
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
    // Two array types may now have the same length.
    if has_replaced {
        housekeeping::merge_equal_types(editor);
    }
}

/// The constant that an `OpSpecConstantOp` comes to. An undefined result is zero.
fn compute(editor: &mut Editor, constant: Inst, is_fixed: bool) -> Option<Id> {
    let inst = editor.inst(constant);
    let view::SpecConstantOp { opcode: op, operands, .. } = inst.fields();
    let ty = inst.ty();
    // These are the operands of the instruction `op`, whose literals follow its ids.
    let words = operands.to_words();
    match (op, &words[..]) {
        (Op::CompositeExtract, &[composite, ref path @ ..]) => {
            path.iter().try_fold(Id(composite), |part, &index| element(editor, part, index))
        }
        // The side that is chosen need not be fixed itself.
        (Op::Select, &[condition, if_true, if_false]) if let Some(holds) = editor.bool_value(Id(condition)) => {
            Some(Id(if holds { if_true } else { if_false }))
        }
        _ if !is_fixed => None,
        (Op::CompositeInsert, &[object, composite, ref path @ ..]) => insert(editor, Id(object), Id(composite), path),
        (Op::VectorShuffle, &[first, second, ref sources @ ..]) => {
            let first_width = editor.component_count(editor.type_of(Id(first)));
            let components = sources.iter().map(|&source| match source {
                UNDEFINED_COMPONENT => Some(editor.null_constant(editor.component_type(ty))),
                _ if source < first_width => element(editor, Id(first), source),
                _ => element(editor, Id(second), source - first_width),
            });
            let components: Vec<Id> = components.collect::<Option<_>>()?;
            Some(editor.composite_constant(ty, &components))
        }
        (_, arguments) => {
            let values: SmallVec<[Value; 3]> =
                Id::slice(arguments).iter().map(|&id| Value::of_constant(editor, id)).collect::<Option<_>>()?;
            let value = floats::evaluate(editor, editor.inst(constant), Operation::Core(op), &values)?;
            Some(constant_of(editor, ty, &value))
        }
    }
}

/// An element of a constant composite.
fn element(editor: &mut Editor, composite: Id, index: u32) -> Option<Id> {
    let def = editor.def(composite)?;
    let ty = editor.element_type(def.ty(), index)?;
    match def.op() {
        Op::ConstantComposite | Op::SpecConstantComposite => {
            def.fields::<view::Composite>().constituents.get(index as usize).copied()
        }
        Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
            Some(def.fields::<view::Replicate>().value)
        }
        Op::ConstantNull | Op::Undef => Some(editor.null_constant(ty)),
        _ => None,
    }
}

/// The constant that is `composite` with `object` at `path`.
fn insert(editor: &mut Editor, object: Id, mut composite: Id, path: &[u32]) -> Option<Id> {
    // Takes each level apart on the way down, and puts it together on the way up.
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
    let constants = editor.section(Section::Globals).filter(|inst| inst.op().is_constant());
    for constant in constants.map(Inst::from).collect::<Vec<_>>() {
        let inst = editor.inst(constant);
        let can_be_set = matches!(
            inst.op(),
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse | Op::SpecConstantDataKHR
        );
        // A long composite goes on in instructions that have no result.
        let is_continued =
            inst.id() == Id::NONE || inst.next().is_some_and(|next| next.op().is_constant() && next.id() == Id::NONE);
        if can_be_set || is_continued || editor.decorations(inst.id()).next().is_some() {
            continue;
        }
        let first = *firsts.entry((inst.op(), inst.ty(), inst.operands().to_words())).or_insert(inst.id());
        if first != inst.id() {
            editor.replace(constant, first);
        }
    }
    housekeeping::merge_equal_types(editor);
}
