//! Chooses the outputs that leave the stage, and keeps the others within it.

use spirv_kit_grammar::{BuiltIn, Decoration, ExecutionModel as Stage, StorageClass};

use super::Connector;
use crate::MaskedLocation;
use crate::error::Result;
use crate::msl::metal::add_global;
use crate::tree::{Expr, Storage, Ty, Var};

impl Connector<'_, '_, '_> {
    pub(super) fn declared_outputs(&self) -> Vec<Var> {
        // The next stage may count on an output that is never written; not so on a built-in, nor an attachment on a colour.
        let keeps_unused =
            !self.metal.options.common.remove_unused_variables && self.program.entry.stage != Stage::Fragment;
        let is_declared = |&var: &Var| {
            self.program[var].class() == Some(StorageClass::Output)
                && (self.usage.uses(var) || keeps_unused && self.built_in_of(var).is_none())
        };
        self.program.globals.iter().copied().filter(is_declared).collect()
    }

    /// Those of them that are not masked.
    pub(super) fn outputs(&mut self) -> Result<Vec<Var>> {
        let mut outputs = self.declared_outputs();
        self.metal.interface.writes_point_size = self.find(&outputs, BuiltIn::PointSize).is_some();
        for var in Vec::from_iter(outputs.extract_if(.., |&mut var| self.is_masked(var))) {
            match self.program.entry.stage {
                Stage::TessellationControl if self.is_read(var) => self.share_within_patch(var)?,
                Stage::MeshEXT => self.program[var].storage = Storage::Global(StorageClass::Workgroup),
                _ => self.make_private(&[var]),
            }
        }
        Ok(outputs)
    }

    fn is_masked(&self, var: Var) -> bool {
        let common = &self.metal.options.common;
        let get = |decoration| self.program[var].decorations.get(decoration);
        match self.built_in_of(var) {
            // The tessellator and the assembly of meshes cannot do without these.
            Some(
                BuiltIn::TessLevelOuter
                | BuiltIn::TessLevelInner
                | BuiltIn::PrimitivePointIndicesEXT
                | BuiltIn::PrimitiveLineIndicesEXT
                | BuiltIn::PrimitiveTriangleIndicesEXT,
            ) => false,
            Some(built_in) => common.masked_output_built_ins.contains(&built_in),
            None => get(Decoration::Location).is_some_and(|location| {
                let component = get(Decoration::Component).unwrap_or(0);
                common.masked_output_locations.contains(&MaskedLocation { location, component })
            }),
        }
    }

    pub(super) fn find(&self, variables: &[Var], built_in: BuiltIn) -> Option<Var> {
        variables.iter().copied().find(|&var| self.built_in_of(var) == Some(built_in))
    }

    /// Adds a built-in to the outputs, and gives it as a place.
    pub(super) fn add_output(&mut self, outputs: &mut Vec<Var>, built_in: BuiltIn, ty: Ty) -> Expr {
        let var =
            add_global(self.program, &crate::transform::interface::built_in_name(built_in), ty, StorageClass::Output);
        self.program[var].decorations.set(Decoration::BuiltIn, built_in.0);
        outputs.push(var);
        self.program.place(var)
    }
}
