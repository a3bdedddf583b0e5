//! The built-ins that a mesh shader has for each primitive.

use spirv_kit_grammar::{BuiltIn, Decoration, ExecutionMode, Op};
use spirv_kit_ir::Id;

use super::table::Arraying;
use super::{Site, cite, is_cited, sites};
use crate::context::{Context, EntryPoint};
use crate::report::Check;

rules! {
    /// Under Vulkan, a mesh shader's built-ins of primitives are decorated `PerPrimitiveEXT`. Each is an array, or a
    /// member of a block in an array, as long as `OutputPrimitivesEXT` says.
    PRIMITIVE_BUILT_IN = cites is_primitive_vuid;
    /// Under Vulkan, a mesh shader's interface has one `CullPrimitiveEXT` at most.
    REPEATED_CULL_PRIMITIVE = vuid "CullPrimitiveEXT-CullPrimitiveEXT-10591";
}

fn is_primitive_vuid(vuid: &str) -> bool {
    is_cited(vuid, |row| match row.arraying {
        Arraying::PerPrimitive { decoration, ty, length, block_length } => vec![decoration, ty, length, block_length],
        Arraying::Indices { length } => vec![length],
        Arraying::Never | Arraying::PerVertex | Arraying::Nested { .. } => Vec::new(),
    })
}

/// Checks what a mesh shader lists, whether it uses it or not.
pub(super) fn interface(cx: &Context, entry: &EntryPoint) {
    let mut has_cull = false;
    for &variable in entry.interface {
        for site in sites(cx, variable) {
            if site.row.built_in == BuiltIn::CullPrimitiveEXT && std::mem::replace(&mut has_cull, true) {
                let _ = fail!(
                    cx,
                    site.target,
                    REPEATED_CULL_PRIMITIVE,
                    "{site} is the second of its kind in the interface"
                );
            }
            if let Arraying::Indices { length } = site.row.arraying
                && let Some(def) = cx.def(variable)
            {
                let _ = site.has_mode(entry, def).and_then(|()| has_length(&site, entry, variable, length));
            }
        }
    }
}

/// Checks a built-in of each primitive where a mesh shader uses it.
pub(super) fn per_primitive(site: &Site, entry: &EntryPoint, variable: Id) -> Check {
    let Site { cx, row, target, .. } = *site;
    let Arraying::PerPrimitive { decoration, ty, length, block_length } = row.arraying else { return Ok(()) };
    let is_member = site.member.is_some();
    let fits = if is_member { row.ty.rule.accepts(cx, site.ty) && cx.is_block(target) } else { site.is_arrayed() };
    cite!(
        cx,
        target,
        fits,
        PRIMITIVE_BUILT_IN,
        row,
        ty,
        "{site} must be {}, as the member of a Block or the element of an array",
        row.ty.rule
    );
    let is_decorated =
        site.is_decorated(Decoration::PerPrimitiveEXT) || cx.is_decorated(variable, Decoration::PerPrimitiveEXT);
    cite!(
        cx,
        target,
        is_decorated,
        PRIMITIVE_BUILT_IN,
        row,
        decoration,
        "{site} must also be decorated PerPrimitiveEXT"
    );
    has_length(site, entry, variable, if is_member { block_length } else { length })
}

/// Checks that the array has an element for each primitive, as far as is known before specialization.
fn has_length(site: &Site, entry: &EntryPoint, variable: Id, vuid: u16) -> Check {
    let Site { cx, row, target, .. } = *site;
    let array = cx.pointee_type(variable);
    let primitives = cx.mode(entry, ExecutionMode::OutputPrimitivesEXT).and_then(|mode| mode.parameters.first());
    if let Some(&primitives) = primitives.filter(|_| array.op == Op::TypeArray && array.count != 0) {
        cite!(
            cx,
            target,
            array.count == primitives,
            PRIMITIVE_BUILT_IN,
            row,
            vuid,
            "{site} is in an array of {}, but OutputPrimitivesEXT is {primitives}",
            array.count
        );
    }
    Ok(())
}
