//! Multiview, by SPIRV-Cross's conventions: `spvViewMask` has the first view of the draw and the count of views.

use spirv_kit_grammar::{BuiltIn, Decoration, Dim, ExecutionModel as Stage, StorageClass};

use super::Connector;
use crate::ErrorKind;
use crate::error::Result;
use crate::msl::metal::{Metal, add_global};
use crate::msl::{MslContents, built_ins, features};
use crate::tree::{BinaryOp, Expr, Image, Number, Program, Type, Var};

/// Whether each view is an instance, and goes to a layer.
pub(in crate::msl) fn has_layered_views(metal: &Metal<'_>) -> bool {
    metal.options.multiview && metal.options.multiview_layered_rendering
}

/// The first view and the count of views.
fn view_mask(program: &mut Program<'_>, metal: &mut Metal<'_>) -> [Expr; 2] {
    let buffer = metal.view_mask.unwrap_or_else(|| {
        let uint = program.intern(Number::UINT);
        metal.auxiliary(program, MslContents::ViewMask, uint)
    });
    metal.view_mask = Some(buffer);
    let buffer = program.place(buffer);
    [0, 1].map(|index| {
        let word = program.part(buffer, index);
        program.load(word)
    })
}

/// Metal's instance, counted from the first of the draw, and that first one.
fn drawn_instance(program: &mut Program<'_>, metal: &mut Metal<'_>) -> Result<(Expr, Expr)> {
    let instance = built_ins::value(program, metal, BuiltIn::InstanceIndex)?;
    let base = built_ins::value(program, metal, BuiltIn::BaseInstance)?;
    Ok((program.binary(BinaryOp::Sub, instance, base), base))
}

/// The view, counted from the first of the draw.
fn layer(program: &mut Program<'_>, metal: &mut Metal<'_>) -> Result<Expr> {
    if program.entry.stage == Stage::Fragment {
        return built_ins::value(program, metal, BuiltIn::Layer);
    }
    let (instance, _) = drawn_instance(program, metal)?;
    let [_, count] = view_mask(program, metal);
    Ok(program.binary(BinaryOp::Rem, instance, count))
}

pub(in crate::msl) fn view_index(program: &mut Program<'_>, metal: &mut Metal<'_>) -> Result<Expr> {
    if !metal.options.multiview {
        return Err(program
            .unsupported("Metal has no index of the view, unless the multiview option says how the host gives it"));
    }
    let [first, _] = view_mask(program, metal);
    if !has_layered_views(metal) {
        return Ok(first);
    }
    let layer = layer(program, metal)?;
    Ok(program.binary(BinaryOp::Add, first, layer))
}

/// The instance that the application asked for, of which each view is one of Metal's.
pub(in crate::msl) fn instance_index(program: &mut Program<'_>, metal: &mut Metal<'_>) -> Result<Expr> {
    let (instance, base) = drawn_instance(program, metal)?;
    let [_, count] = view_mask(program, metal);
    let own = program.binary(BinaryOp::Div, instance, count);
    Ok(program.binary(BinaryOp::Add, own, base))
}

impl Connector<'_, '_, '_> {
    /// Only a vertex function that rasterizes has both an instance and a layer.
    pub(super) fn check_views(&self) -> Result<()> {
        let cannot_layer = match self.program.entry.stage {
            Stage::Vertex => self.metal.options.capture_output,
            Stage::TessellationControl | Stage::TessellationEvaluation | Stage::Geometry => true,
            stage => matches!(stage, Stage::TaskEXT | Stage::MeshEXT),
        };
        if cannot_layer && has_layered_views(self.metal) {
            return Err(self
                .program
                .error(ErrorKind::Options, "this stage needs a draw for each view, and no layered rendering"));
        }
        Ok(())
    }

    /// A new output that sends the vertex to the layer of its view.
    pub(super) fn layer_output(&mut self, outputs: &[Var]) -> Result<Var> {
        if outputs.iter().any(|&var| self.built_in_of(var) == Some(BuiltIn::Layer)) {
            return Err(self
                .program
                .error(ErrorKind::Options, "with layered views, the shader cannot choose the layer"));
        }
        let uint = self.program.intern(Number::UINT);
        let var = add_global(self.program, "gl_Layer", uint, StorageClass::Output);
        self.program[var].decorations.set(Decoration::BuiltIn, BuiltIn::Layer.0);
        let place = self.program.place(var);
        let layer = layer(self.program, self.metal)?;
        self.program.store(place, layer);
        Ok(var)
    }

    /// Gives subpass inputs a layer for each view.
    pub(super) fn layer_subpass_inputs(&mut self) -> Result<()> {
        if !self.metal.options.multiview {
            return Ok(());
        }
        for &ty in &self.usage.types {
            let Type::Image(image @ Image { dim: Dim::SubpassData, .. }) = self.program[ty] else { continue };
            if image.multisampled {
                self.metal.need(self.program, &features::MULTISAMPLED_ARRAYS)?;
            }
            self.program.redefine_type(ty, Type::Image(Image { arrayed: true, ..image }));
            // The buffer has to be known before resources get their indices.
            view_mask(self.program, self.metal);
        }
        Ok(())
    }
}
