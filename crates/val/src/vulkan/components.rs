//! Inputs and outputs that share a location, by way of `Component`.

use spirv_kit_grammar::{Decoration, StorageClass};

use super::Varying;
use crate::context::{Context, EntryPoint, Stages};
use crate::report::Check;

rules! {
    /// Under Vulkan, an input with a `Component` is no array of arrays, unless the outer one is that of the vertices.
    NESTED_COMPONENT_INPUT = "Execution-10584", warning;
    /// Under Vulkan, an output with a `Component` is no array of arrays, unless the outer one is that of the vertices
    /// or primitives.
    NESTED_COMPONENT_OUTPUT = "Execution-10585", warning;
    /// Under Vulkan, the inputs of a fragment shader that share a location agree in `Flat`, `NoPerspective`, `Sample`,
    /// `Centroid` and `PerVertexKHR`. Move one of them to a location of its own.
    SHARED_LOCATION_INTERPOLATION = "Input-10604";
}

const INTERPOLATIONS: [Decoration; 5] =
    [Decoration::Flat, Decoration::NoPerspective, Decoration::Sample, Decoration::Centroid, Decoration::PerVertexKHR];

pub(super) fn check(cx: &Context) {
    if !cx.all_decorations().iter().any(|each| each.kind == Decoration::Component) {
        return;
    }
    for entry in &cx.entries {
        for class in [StorageClass::Input, StorageClass::Output] {
            for varying in Varying::all(cx, entry, class) {
                let _ = nesting(cx, entry, class, varying);
            }
        }
        if entry.stage == Stages::FRAGMENT {
            let _ = interpolation(cx, entry);
        }
    }
}

fn nesting(cx: &Context, entry: &EntryPoint, class: StorageClass, varying: Varying) -> Check {
    let (rule, arrayed_stages) = if class == StorageClass::Input {
        let is_per_vertex = varying.own(Decoration::PerVertexKHR).is_some();
        (&NESTED_COMPONENT_INPUT, Stages::TESSELLATION | Stages::GEOMETRY | Stages::FRAGMENT.when(is_per_vertex))
    } else {
        (&NESTED_COMPONENT_OUTPUT, Stages::TESS_CONTROL | Stages::MESH)
    };
    let is_nested = varying.ty.is_array() && cx.type_info(varying.ty.element).is_array();
    ensure!(
        cx,
        varying.variable,
        !is_nested || arrayed_stages.intersects(entry.stage) || varying.own(Decoration::Component).is_none(),
        rule,
        "{varying} is an array of arrays, and has a Component"
    );
    Ok(())
}

/// The locations that an input takes up.
struct Span<'c> {
    input: Varying<'c>,
    start: u32,
    end: u32,
}

/// The spans of an entry point's inputs, by their first location.
fn spans<'c>(cx: &'c Context<'c>, entry: &EntryPoint) -> Vec<Span<'c>> {
    let mut spans = Vec::new();
    for variable in Varying::all(cx, entry, StorageClass::Input) {
        let is_per_vertex = variable.ty.is_array() && variable.own(Decoration::PerVertexKHR).is_some();
        let whole =
            Varying { ty: if is_per_vertex { cx.type_info(variable.ty.element) } else { variable.ty }, ..variable };
        // A structure with a location of its own fills whole locations, and so shares none.
        let whole = cx.type_info(whole.ty.innermost).is_numeric().then_some(whole);
        for input in whole.into_iter().chain(variable.members()) {
            if let Some(start) = input.own(Decoration::Location) {
                spans.push(Span { input, start, end: start.saturating_add(input.ty.locations) });
            }
        }
    }
    spans.sort_by_key(|span| span.start);
    spans
}

fn interpolation(cx: &Context, entry: &EntryPoint) -> Check {
    // All earlier spans that reach a location agree with each other, so the longest stands for them.
    let mut longest: Option<Span> = None;
    for span in spans(cx, entry) {
        if let Some(earlier) = longest.as_ref().filter(|earlier| earlier.end > span.start) {
            let differs = |&kind: &Decoration| earlier.input.inherited(kind) != span.input.inherited(kind);
            if let Some(kind) = INTERPOLATIONS.into_iter().find(differs) {
                fail!(
                    cx,
                    entry.inst,
                    SHARED_LOCATION_INTERPOLATION,
                    "{} and {} share location {}, but only one of them is {kind}",
                    earlier.input,
                    span.input,
                    span.start
                )?;
            }
        }
        if longest.as_ref().is_none_or(|earlier| earlier.end < span.end) {
            longest = Some(span);
        }
    }
    Ok(())
}
