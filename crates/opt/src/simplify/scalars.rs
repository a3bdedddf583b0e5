//! Does on scalars what a vector instruction does to repeated or freshly gathered components (scalarization).

use spirv_kit_eval::Shape;

use super::vectors::{self, Component};
use super::{Outcome, Simplifier, becomes, fold};
use crate::prelude::*;

/// Longer vectors stay as they are.
const WIDTH_LIMIT: u32 = 4;

/// Whether each component of the result depends only on the same component of the operands, and on no float mode.
fn is_componentwise(op: Op) -> bool {
    matches!(op, Op::SNegate | Op::IAdd | Op::ISub | Op::IMul)
        || (Op::LogicalEqual..=Op::LogicalNot).contains(&op)
        || (Op::IEqual..=Op::SLessThanEqual).contains(&op)
        || (Op::ShiftRightLogical..=Op::Not).contains(&op)
}

impl Simplifier<'_> {
    /// Rewrites an operation on vectors that are constants or were just built from scalars, where that is shorter.
    pub(super) fn scalarize(&mut self, inst: Inst) -> Option<Outcome> {
        let editor = &mut *self.editor;
        let op = editor.inst(inst).op();
        let id = editor.inst(inst).id();
        let ty = editor.inst(inst).ty();
        let scalar = editor.component_type(ty);
        let width = editor.component_count(ty);
        if !is_componentwise(op) || !(2..=WIDTH_LIMIT).contains(&width) || editor.decorations(id).next().is_some() {
            return None;
        }
        Shape::of(editor, ty)?;
        let operands: SmallVec<[Id; 2]> = fold::arguments(editor.inst(inst)).into();
        let is_built = |id| editor.op_of(id) == Op::CompositeConstruct;
        if !operands.iter().all(|&id| is_built(id) || fold::is_constant(editor, id)) {
            return None;
        }
        let freed = operands.iter().filter(|&&id| is_built(id) && editor.only_user(id).is_some()).count();
        // Extracts of the result go too, and if they are its only users it need not be built at all.
        let readers = editor.users(id).take(WIDTH_LIMIT as usize + 1);
        let extracts = readers.clone().filter(|user| user.op() == Op::CompositeExtract).count();
        let is_built_again = extracts < readers.count();

        // The scalar operands of each component.
        let mut components = SmallVec::<[Words; 4]>::new();
        for index in 0..width {
            let scalars = operands.iter().map(|&operand| match vectors::find_component(editor, operand, index) {
                Component::Scalar(id) | Component::Of { extracted: Some(id), .. } => Some(id.0),
                _ => None,
            });
            components.push(scalars.collect::<Option<_>>()?);
        }
        // Components with the same operands are computed once. The 1 is the vector instruction that goes.
        let is_first = |&index: &usize| !components[..index].contains(&components[index]);
        let added = (0..components.len()).filter(is_first).count() + usize::from(is_built_again);
        if added > 1 + freed + extracts {
            return None;
        }
        let mut results = SmallVec::<[Id; 4]>::new();
        for (index, scalars) in components.iter().enumerate() {
            let earlier = components[..index].iter().position(|other| other == scalars).map(|same| results[same]);
            results.push(earlier.unwrap_or_else(|| self.make(inst, op, scalar, &scalars[..])));
        }
        becomes(Op::CompositeConstruct, &results[..])
    }
}
