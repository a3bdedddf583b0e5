//! Computes at once what depends only on constants (constant folding).

use spirv_kit_eval::{Operation, Shape, Value};
use spirv_kit_grammar::{ImageOperands, OperandKind};

use super::{Outcome, Simplifier, becomes};
use crate::analysis::floats::{self, is_float};
use crate::prelude::*;

/// The operands of a core or extended instruction that are its arguments.
#[inline]
pub(crate) fn arguments(inst: InstRef<'_>) -> &[Id] {
    let first = if inst.op() == Op::ExtInst { view::ExtInst::ARGUMENTS } else { 0 };
    inst.ids_from(first)
}

/// Whether `id` is a constant that specialization cannot change.
#[inline]
pub(crate) fn is_constant(module: &Module, id: Id) -> bool {
    is_constant_op(module.op_of(id))
}

#[inline]
pub(super) fn is_constant_op(op: Op) -> bool {
    matches!(
        op,
        Op::Constant
            | Op::ConstantTrue
            | Op::ConstantFalse
            | Op::ConstantComposite
            | Op::ConstantNull
            | Op::ConstantCompositeReplicateEXT
    )
}

/// The constant of the scalar, vector or matrix type `ty` that holds `value`, which must be defined.
pub(crate) fn constant_of(editor: &mut Editor, ty: Id, value: &Value) -> Id {
    fn build(editor: &mut Editor, ty: Id, components: &mut impl Iterator<Item = u64>) -> Id {
        let parts = Shape::of(editor, ty).and_then(|_| editor.element_type(ty, 0).zip(editor.element_count(ty)));
        let Some((element, count)) = parts else {
            return editor.scalar_constant(ty, components.next().unwrap_or(0));
        };
        let elements: SmallVec<[Id; 4]> = (0..count).map(|_| build(editor, element, components)).collect();
        editor.composite_constant(ty, &elements)
    }
    build(editor, ty, &mut (0..value.shape().len()).map(|component| value.component(component).unwrap_or(0)))
}

/// What `inst` computes if its arguments have the values that `value_of` gives, when that is defined.
pub(crate) fn compute(
    editor: &Editor,
    inst: InstRef<'_>,
    mut value_of: impl FnMut(&Id) -> Option<Value>,
) -> Option<Value> {
    let has_literals = matches!(inst.op(), Op::CompositeExtract | Op::CompositeInsert | Op::VectorShuffle);
    let operation = Operation::of(inst).filter(|_| !has_literals && inst.effects().is_pure())?;
    // Values are large, and collecting them would copy each several times.
    let mut values = SmallVec::<[Value; 3]>::new();
    for argument in arguments(inst) {
        values.push(value_of(argument)?);
    }
    let result = floats::evaluate(editor, inst, operation, &values)?;
    // Which NaN an operation gives is the device's choice.
    let is_nan = |bits: Option<u64>| bits.and_then(|bits| result.shape().scalar.to_f64(bits)).is_some_and(f64::is_nan);
    let makes_nan = is_float(result.shape()) && inst.op() != Op::Bitcast && result.components().any(is_nan);
    (result.is_defined() && !makes_nan).then_some(result)
}

impl Simplifier<'_> {
    /// All arguments must be constants.
    pub(super) fn fold(&mut self, inst: Inst) -> Option<Outcome> {
        let inst = self.editor.inst(inst);
        let ty = inst.ty();
        let value = self.compute(inst, |id| id)?;
        Some(Outcome::Same(constant_of(self.editor, ty, &value)))
    }

    fn compute(&self, inst: InstRef<'_>, substitute: impl Fn(Id) -> Id) -> Option<Value> {
        compute(self.editor, inst, |&id| Value::of_constant(self.editor, substitute(id)))
    }

    /// An operation on constants and on a choice between two constants is a choice between two results.
    pub(super) fn fold_into_select(&mut self, inst: Inst) -> Option<Outcome> {
        let editor = &*self.editor;
        let inst = self.editor.inst(inst);
        let mut varying = arguments(inst).iter().filter(|&&id| !is_constant(editor, id));
        let select = editor.def_as::<view::Select>(*varying.next()?).filter(|_| varying.next().is_none())?;
        let condition = select.condition;
        let sides = [select.object_1, select.object_2];
        let ty = inst.ty();
        let is_known = |side| is_constant(editor, side) || editor.op_of(side) == Op::Undef;
        if !sides.into_iter().all(is_known)
            || editor.component_count(editor.type_of(condition)) > 1
            || editor.element_count(ty).is_some()
        {
            return None;
        }
        let results = sides.map(|side| self.compute(inst, |id| if id == select.inst.id() { side } else { id }));
        let [Some(if_true), Some(if_false)] = results else { return None };
        let constants = [if_true, if_false].map(|value| constant_of(self.editor, ty, &value));
        becomes(Op::Select, (condition, constants))
    }

    /// An image offset that has become a constant is stated as one, which needs no capability.
    pub(super) fn fix_image_offset(&mut self, inst: Inst) -> Option<Outcome> {
        let inst = self.editor.inst(inst);
        // Found by its kind, since extensions keep adding opcodes that have this operand.
        let position = inst.operand_kinds().iter().position(|&kind| kind == OperandKind::ImageOperands)?;
        let mask: ImageOperands = inst.enum_at(position);
        if !mask.contains(ImageOperands::Offset) || mask.contains(ImageOperands::ConstOffset) {
            return None;
        }
        // The parameters of lower flags come first. `ConstOffset` is next to `Offset`, so none has to move.
        let before = [(ImageOperands::Bias, 1), (ImageOperands::Lod, 1), (ImageOperands::Grad, 2)];
        let skipped: usize = before.iter().filter(|&&(bit, _)| mask.contains(bit)).map(|&(_, words)| words).sum();
        if !is_constant(self.editor, inst.id_at(position + 1 + skipped)) {
            return None;
        }
        let mut operands = inst.operands().to_words();
        operands[position] = mask.without(ImageOperands::Offset).union(ImageOperands::ConstOffset).0;
        Some(Outcome::Becomes(inst.op(), operands))
    }
}
