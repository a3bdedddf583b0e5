//! Finds the transpose in a matrix that is put together number by number, as Slang does with each one that it loads.

use super::vectors::{self, Component};
use super::{Outcome, Simplifier, becomes};
use crate::prelude::*;

/// Shaders have at most this many rows and columns.
const SIDE_LIMIT: u32 = 4;

impl Simplifier<'_> {
    /// Rewrites an `OpCompositeConstruct` of a matrix whose rows are vectors that exist, or their first components.
    pub(super) fn find_transpose(&mut self, inst: Inst) -> Option<Outcome> {
        let editor = &mut *self.editor;
        let ty = editor.inst(inst).ty();
        let column_type = editor.element_type(ty, 0).filter(|_| editor.op_of(ty) == Op::TypeMatrix)?;
        let columns: SmallVec<[Id; 4]> = editor.inst(inst).fields::<view::CompositeConstruct>().constituents.into();
        let scalar = editor.component_type(column_type);
        let height = editor.component_count(column_type);
        let width = columns.len() as u32;
        // Unless the columns go, nothing is gained.
        let is_spare =
            |&column: &Id| editor.op_of(column) == Op::CompositeConstruct && editor.only_user(column).is_some();
        if width.max(height) > SIDE_LIMIT || editor.element_count(ty) != Some(width) || !columns.iter().all(is_spare) {
            return None;
        }
        // Each row must come from one vector, whose components are in the order of the columns.
        let mut rows = SmallVec::<[Id; 4]>::new();
        for row in 0..height {
            let mut sources =
                columns.iter().zip(0..).map(|(&column, place)| match vectors::find_component(editor, column, row) {
                    Component::Of { vector, index, .. } if index == place => Some(vector),
                    _ => None,
                });
            let first = sources.next()??;
            if !sources.all(|other| other == Some(first)) {
                return None;
            }
            rows.push(first);
        }

        let row_type = editor.vector_type(scalar, width);
        let transposed = editor.intern(Op::TypeMatrix, Id::NONE, (row_type, height));
        for row in &mut rows {
            if self.editor.type_of(*row) != row_type {
                let front: Words = (0..width).collect();
                *row = self.make(inst, Op::VectorShuffle, row_type, (*row, *row, front));
            }
        }
        becomes(Op::Transpose, self.make(inst, Op::CompositeConstruct, transposed, &rows[..]))
    }
}
