//! Multiview, by SPIRV-Cross's conventions: `spvViewMask` has the first view of the draw and the count of views.

use spirv_kit_grammar::{BuiltIn, Dim, ExecutionModel as Stage};

use super::Connector;
use crate::ErrorKind;
use crate::error::Result;
use crate::msl::metal::Metal;
use crate::msl::{MslContents, built_ins, features};
use crate::tree::{BinaryOp, Expr, Image, Number, Program, Type, Var};

fn has_view_mask(metal: &Metal<'_>) -> bool {
    metal.options.multiview && !metal.options.view_index_from_device_index
}

/// Whether each view is an instance, and goes to a layer.
pub(in crate::msl) fn has_layered_views(metal: &Metal<'_>) -> bool {
    has_view_mask(metal) && metal.options.multiview_layered_rendering
}

/// The first view and the count of views.
fn view_mask(program: &mut Program<'_>, metal: &mut Metal<'_>) -> [Expr; 2] {
    [0, 1].map(|index| metal.auxiliary_word(program, MslContents::ViewMask, index))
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
    if metal.options.view_index_from_device_index {
        return Ok(program.uint(metal.options.device_index));
    }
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

/// The layer at which a subpass input that has layers is read.
pub(in crate::msl) fn subpass_layer(program: &mut Program<'_>, metal: &mut Metal<'_>) -> Result<Expr> {
    if metal.options.multiview { view_index(program, metal) } else { built_ins::value(program, metal, BuiltIn::Layer) }
}

/// The instance that the application asked for. With layered views, each of its views is one of Metal's.
pub(in crate::msl) fn instance_index(program: &mut Program<'_>, metal: &mut Metal<'_>) -> Result<Expr> {
    if !has_layered_views(metal) {
        return built_ins::value(program, metal, BuiltIn::InstanceIndex);
    }
    let (instance, base) = drawn_instance(program, metal)?;
    let [_, count] = view_mask(program, metal);
    let own = program.binary(BinaryOp::Div, instance, count);
    Ok(program.binary(BinaryOp::Add, own, base))
}

impl Connector<'_, '_, '_> {
    /// As in SPIRV-Cross, every stage has the view mask, whether it reads that or not.
    pub(super) fn declare_views(&mut self) -> Result<()> {
        if !has_view_mask(self.metal) {
            return Ok(());
        }
        view_mask(self.program, self.metal);
        // Only a vertex function that rasterizes has both an instance and a layer.
        let cannot_layer = match self.program.entry.stage {
            Stage::Vertex => self.metal.captures_vertices(),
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

    /// Adds the output that sends the vertex to the layer of its view.
    pub(super) fn add_layer_output(&mut self, outputs: &mut Vec<Var>) -> Result<()> {
        if self.find(outputs, BuiltIn::Layer).is_some() {
            return Err(self
                .program
                .error(ErrorKind::Options, "with layered views, the shader cannot choose the layer"));
        }
        let uint = self.program.intern(Number::UINT);
        let place = self.add_output(outputs, BuiltIn::Layer, uint);
        let layer = layer(self.program, self.metal)?;
        self.program.store(place, layer);
        Ok(())
    }

    /// Gives subpass inputs a layer for each view, or for each layer of the framebuffer.
    pub(super) fn layer_subpass_inputs(&mut self) -> Result<()> {
        let options = self.metal.options;
        if !(options.multiview || options.arrayed_subpass_input) || options.framebuffer_fetch {
            return Ok(());
        }
        for &ty in &self.usage.types {
            let Type::Image(image @ Image { dim: Dim::SubpassData, .. }) = self.program[ty] else { continue };
            if image.multisampled {
                self.metal.need(self.program, &features::MULTISAMPLED_ARRAYS)?;
            }
            self.program.redefine_type(ty, Type::Image(Image { arrayed: true, ..image }));
        }
        Ok(())
    }
}
