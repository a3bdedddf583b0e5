//! Removes casts between signed and unsigned that no instruction looks at.

use spirv_kit_eval::Shape;

use super::{Outcome, Simplifier, becomes, fold};
use crate::analysis::decorations;
use crate::prelude::*;

/// Whether the opcode alone decides how integer operands are read, and the result may have either signedness.
fn ignores_signedness(op: Op) -> bool {
    matches!(op, Op::SNegate | Op::IAdd | Op::ISub | Op::IMul | Op::SDiv | Op::SRem | Op::SMod)
        || (Op::ShiftRightLogical..=Op::Not).contains(&op)
}

/// Whether the opcode alone decides how integer operands are read, whatever its result is.
fn reads_either_sign(op: Op) -> bool {
    ignores_signedness(op)
        || (Op::IEqual..=Op::SLessThanEqual).contains(&op)
        || matches!(op, Op::ConvertSToF | Op::ConvertUToF)
}

/// The integer that `id` is, if it only changes its signedness.
#[inline]
pub(super) fn uncast(module: &Module, id: Id) -> Option<Id> {
    let cast = module.def_as::<view::Bitcast>(id)?;
    let shape = integer_shape(module, cast.inst.ty())?;
    (integer_shape(module, module.type_of(cast.operand)) == Some(shape)).then_some(cast.operand)
}

/// The width and the components of an integer type.
fn integer_shape(module: &Module, ty: Id) -> Option<(u32, u32)> {
    let def = module.def(ty)?;
    if let Some(integer) = def.view::<view::TypeInt>() {
        return Some((integer.width, 1));
    }
    let vector = def.view::<view::TypeVector>()?;
    Some((module.def_as::<view::TypeInt>(vector.component_type)?.width, vector.component_count))
}

impl Simplifier<'_> {
    /// Improves a cast, or takes the casts off the operands of an instruction that does not need them.
    pub(super) fn ignore_signs(&mut self, inst: Inst) -> Option<Outcome> {
        let editor = &*self.editor;
        let inst = self.editor.inst(inst);
        if inst.op() == Op::Bitcast {
            let cast = inst.handle();
            return improve_cast(editor, inst).or_else(|| self.cast_sides(cast));
        }
        let plain = |id| uncast(editor, id).filter(|_| decorations::can_look_through(editor, id));
        if !reads_either_sign(inst.op()) || fold::arguments(inst).iter().all(|&id| plain(id).is_none()) {
            return None;
        }
        Some(Outcome::Becomes(inst.op(), fold::arguments(inst).iter().map(|&id| plain(id).unwrap_or(id).0).collect()))
    }

    /// Moves a cast of a choice to its two sides, if it vanishes on one of them at least.
    fn cast_sides(&mut self, cast: Inst) -> Option<Outcome> {
        let editor = &*self.editor;
        let ty = editor.inst(cast).ty();
        let choice = editor.def_as::<view::Select>(editor.inst(cast).fields::<view::Bitcast>().operand)?;
        let select = choice.inst;
        let condition = choice.condition;
        let sides = [choice.object_1, choice.object_2];
        let vanishes =
            |side| fold::is_constant(editor, side) || uncast(editor, side).map(|id| editor.type_of(id)) == Some(ty);
        let is_shorter = uncast(editor, editor.inst(cast).id()).is_some()
            && select.block() == editor.inst(cast).block()
            && editor.only_user(select.id()).is_some()
            && editor.decorations(select.id()).next().is_none()
            && sides.into_iter().any(vanishes);
        if !is_shorter {
            return None;
        }
        becomes(Op::Select, (condition, sides.map(|side| self.make(cast, Op::Bitcast, ty, side))))
    }
}

/// Drops a cast that changes nothing, joins two casts, or gives the operation before a cast the cast's type.
fn improve_cast(editor: &Editor, cast: InstRef<'_>) -> Option<Outcome> {
    let source = editor.def(cast.fields::<view::Bitcast>().operand)?;
    if source.ty() == cast.ty() {
        return Some(Outcome::Same(source.id()));
    }
    let is_number = |ty| Shape::of(editor, ty).is_some();
    if let Some(inner) = source.view::<view::Bitcast>()
        && decorations::can_bypass(editor, cast.id(), source.id())
        && [cast.ty(), source.ty(), editor.type_of(inner.operand)].into_iter().all(is_number)
    {
        return becomes(Op::Bitcast, inner.operand);
    }
    let can_retype = ignores_signedness(source.op())
        && uncast(editor, cast.id()).is_some()
        && source.block() == cast.block()
        && editor.only_user(source.id()).is_some()
        && editor.decorations(source.id()).next().is_none()
        && decorations::can_absorb(editor, cast.id(), source.id());
    can_retype.then(|| Outcome::Becomes(source.op(), source.operands().to_words()))
}
