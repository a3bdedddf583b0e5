//! NVIDIA's built-ins for mesh shaders, several views and several viewports.

use std::iter::successors;

use spirv_kit_grammar::{BuiltIn, Capability, Decoration, ExecutionMode, Op};
use spirv_kit_ir::{Id, InstRef};

use super::table::{Cited, Row};
use super::{BUILT_IN_TYPE, Site, cite, is_cited, sites};
use crate::context::{Context, Decorated, EntryPoint, Stages, Ty};
use crate::memory::chains::Chain;
use crate::report::Check;

rules! {
    /// Under Vulkan, a mesh shader's clip distances, cull distances and layer of each view are decorated `PerViewNV`.
    PER_VIEW_DECORATION = cites is_decoration_vuid;
    /// Under Vulkan, `ViewportMaskPerViewNV` has at most 32 elements.
    VIEW_MASK_LENGTH = vuid "ViewportMaskPerViewNV-ViewportMaskPerViewNV-04415";
    /// Under Vulkan, the view of `PositionPerViewNV` and `ViewportMaskPerViewNV` is selected by a constant.
    PER_VIEW_INDEX = cites is_index_vuid, warning;
    /// Under Vulkan, `PrimitiveIndicesNV` has an element for each vertex of each of the `OutputPrimitivesNV` points,
    /// lines or triangles.
    PRIMITIVE_INDICES_LENGTH = cites is_length_vuid;
    /// Under Vulkan, `ViewportRelativeNV` decorates the `Layer` of a vertex, tessellation evaluation or geometry shader.
    VIEWPORT_RELATIVE_TARGET = "ViewportRelativeNV-04672", warning;
    /// Under Vulkan, an entry point whose layer is `ViewportRelativeNV` also uses `ViewportIndex` or `ViewportMaskNV`.
    VIEWPORT_RELATIVE_ALONE = "ViewportRelativeNV-04673", warning;
    /// Under Vulkan, a shader chooses its viewports with `ViewportIndex` or with `ViewportMaskNV`, and not with both.
    VIEWPORT_INDEX_AND_MASK = "ViewportMaskNV-04674", warning;
}

const MOST_VIEWS: u32 = 32;

/// Each sort of primitive, its vertices, and the VUID for the length of its indices.
const PRIMITIVES: [(ExecutionMode, u64, &str); 3] = [
    (ExecutionMode::OutputPoints, 1, "VUID-PrimitiveIndicesNV-OutputPoints-04342"),
    (ExecutionMode::OutputLinesNV, 2, "VUID-PrimitiveIndicesNV-OutputLinesNV-04343"),
    (ExecutionMode::OutputTrianglesNV, 3, "VUID-PrimitiveIndicesNV-OutputTrianglesNV-04344"),
];

impl Row {
    /// The VUID that asks for `PerViewNV`.
    fn per_view_decoration(&self) -> Option<u16> {
        match self.built_in {
            BuiltIn::ClipDistancePerViewNV => Some(4194),
            BuiltIn::CullDistancePerViewNV => Some(4203),
            BuiltIn::LayerPerViewNV => Some(4279),
            _ => None,
        }
    }

    /// The VUID that asks for a constant index.
    fn constant_view(&self) -> Option<u16> {
        match self.built_in {
            BuiltIn::PositionPerViewNV => Some(4326),
            BuiltIn::ViewportMaskPerViewNV => Some(4417),
            _ => None,
        }
    }
}

fn is_decoration_vuid(vuid: &str) -> bool {
    is_cited(vuid, Row::per_view_decoration)
}

fn is_index_vuid(vuid: &str) -> bool {
    is_cited(vuid, Row::constant_view)
}

fn is_length_vuid(vuid: &str) -> bool {
    PRIMITIVES.iter().any(|&(.., own)| own == vuid)
}

/// The most levels of arrays that a built-in has: for vertices, for views, and its own.
const MOST_LEVELS: usize = 3;

/// A built-in's levels of arrays, from the outside in.
fn arrays<'c>(site: &Site<'c>) -> impl Iterator<Item = &'c Ty> {
    let cx = site.cx;
    successors(Some(site.ty), move |ty| Some(cx.type_info(ty.element))).take_while(|ty| ty.is_array()).take(MOST_LEVELS)
}

/// Checks a built-in whose type lies under at least `levels` of arrays.
pub(super) fn declaration(site: &Site, levels: usize) -> Check {
    let Site { cx, row, target, ty, .. } = *site;
    let Cited { rule: element, vuid: type_vuid } = row.ty;
    cite!(
        cx,
        target,
        arrays(site).count() >= levels && element.accepts(cx, cx.type_info(ty.innermost)),
        BUILT_IN_TYPE,
        row,
        type_vuid,
        "{site} must be an array{}, each element {element}, but has type {}",
        if levels > 1 { " of arrays" } else { "" },
        cx.show(ty.id)
    );
    if let Some(vuid) = row.per_view_decoration() {
        let is_decorated = site.is_decorated(Decoration::PerViewNV);
        cite!(cx, target, is_decorated, PER_VIEW_DECORATION, row, vuid, "{site} must also be decorated PerViewNV");
    }
    if row.built_in == BuiltIn::ViewportMaskPerViewNV {
        let length = arrays(site).last().map_or(0, |array| array.count);
        ensure!(cx, target, length <= MOST_VIEWS, VIEW_MASK_LENGTH, "{site} has {length} elements");
    }
    Ok(())
}

pub(super) fn index_count(site: &Site, entry: &EntryPoint) -> Check {
    let Site { cx, target, ty, .. } = *site;
    let primitives = cx.mode(entry, ExecutionMode::OutputPrimitivesNV).and_then(|mode| mode.parameters.first());
    let sort = PRIMITIVES.into_iter().find(|&(mode, ..)| cx.has_mode(entry, mode));
    let Some(&primitives) = primitives else { return Ok(()) };
    let Some((_, vertices, vuid)) = sort else { return Ok(()) };
    let needed = u64::from(primitives) * vertices;
    // A specialization constant may still give the right length.
    if ty.count == 0 || u64::from(ty.count) == needed {
        return Ok(());
    }
    let message = format_args!("{site} has {} elements, but {primitives} primitives need {needed}", ty.count);
    cx.fail_citing(target, &PRIMITIVE_INDICES_LENGTH, Some(vuid.into()), message)
}

/// The rules that only warn.
pub(super) fn check(cx: &Context) {
    if !cx.wants_warnings() {
        return;
    }
    if cx.has(Capability::PerViewAttributesNV) {
        for inst in cx.insts() {
            let _ = view_index(cx, inst);
        }
    }
    if cx.has(Capability::ShaderViewportMaskNV) {
        for each in cx.all_decorations().iter().filter(|each| each.kind == Decoration::ViewportRelativeNV) {
            let is_layer = |other: &Decorated| other.member == each.member && other.built_in() == Some(BuiltIn::Layer);
            if !cx.decorations(each.target).iter().any(is_layer) && cx.op_of(each.target) != Op::DecorationGroup {
                let _ = fail!(cx, each.inst, VIEWPORT_RELATIVE_TARGET, "{} is not the Layer", each.describe(cx));
            }
        }
        for entry in &cx.entries {
            let _ = viewports(cx, entry);
        }
    }
}

/// The built-in that an access chain from a variable leads to, and the indexes into the built-in's own type.
fn selected<'c>(cx: &'c Context<'c>, inst: InstRef<'c>) -> Option<(Site<'c>, &'c [Id])> {
    let chain = Chain::of(cx, inst).filter(|chain| cx.is_global_variable(chain.base))?;
    let mut sites = sites(cx, chain.base).peekable();
    if let Some(whole) = sites.next_if(|site| site.member.is_none()) {
        return Some((whole, chain.indexes));
    }
    // A block may be in an array with an element for each vertex.
    let skipped = usize::from(cx.type_info(chain.start).is_array());
    let (&member, rest) = chain.indexes.get(skipped..)?.split_first()?;
    Some((sites.find(|site| site.member == cx.u32_value(member))?, rest))
}

fn view_index(cx: &Context, inst: InstRef) -> Check {
    let Some((site, indexes)) = selected(cx, inst) else { return Ok(()) };
    let Some(vuid) = site.row.constant_view() else { return Ok(()) };
    // The innermost array is that of the views.
    let Some(&view) = arrays(&site).count().checked_sub(1).and_then(|level| indexes.get(level)) else { return Ok(()) };
    let shown = cx.show(view);
    cite!(cx, inst, cx.is_constant(view), PER_VIEW_INDEX, site.row, vuid, "{shown} indexes {site}, but is no constant");
    Ok(())
}

fn viewports(cx: &Context, entry: &EntryPoint) -> Check {
    // A block has all its members whether they are used or not, so only an access chain tells.
    let functions = cx.all_functions(entry);
    let uses = functions.iter().flat_map(|&function| cx.globals_of(function));
    let variables = uses.flat_map(|used| sites(cx, used.variable)).filter(|site| site.member.is_none());
    let insts = functions.iter().flat_map(|&function| cx.function_insts(function));
    let members = insts.filter_map(|inst| selected(cx, inst)).map(|(site, _)| site);
    let mut index = None;
    let mut mask = None;
    let mut relative_layer = None;
    for site in variables.chain(members) {
        match site.row.built_in {
            BuiltIn::ViewportIndex => index = Some(site),
            BuiltIn::ViewportMaskNV => mask = Some(site),
            BuiltIn::Layer if site.is_decorated(Decoration::ViewportRelativeNV) => relative_layer = Some(site),
            _ => {}
        }
    }
    let name = cx.show(entry.function);
    if let (Some(index), Some(mask)) = (index, mask) {
        fail!(cx, entry.inst, VIEWPORT_INDEX_AND_MASK, "{name} uses both {index} and {mask}")?;
    }
    let Some(layer) = relative_layer else { return Ok(()) };
    ensure!(
        cx,
        entry.inst,
        entry.stage.intersects(Stages::VERTEX | Stages::TESS_EVALUATION | Stages::GEOMETRY),
        VIEWPORT_RELATIVE_TARGET,
        "in a {} entry point {layer} cannot be ViewportRelativeNV",
        entry.model
    );
    ensure!(
        cx,
        entry.inst,
        index.or(mask).is_some(),
        VIEWPORT_RELATIVE_ALONE,
        "{layer} is relative to the viewport, but {name} chooses none"
    );
    Ok(())
}
