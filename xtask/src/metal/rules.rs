//! The rules of Metal that clang knows nothing of: attributes, and what belongs to which stage.
//!
//! They are checked on the text, which has a line for each signature and each member. The numbers are sections of the
//! Metal Shading Language Specification 4.1.

use super::clang::Standard;

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Vertex,
    Fragment,
    /// Also object and mesh functions.
    Kernel,
}

const ANY: &[Stage] = &[Stage::Vertex, Stage::Fragment, Stage::Kernel];
const VERTEX: &[Stage] = &[Stage::Vertex];
const FRAGMENT: &[Stage] = &[Stage::Fragment];
const KERNEL: &[Stage] = &[Stage::Kernel];
const GROUPED: &[Stage] = &[Stage::Fragment, Stage::Kernel];

/// Attributes, the stages that may have them, and their first versions on macOS and on iOS (5.1 to 5.4, and 5.8).
const ATTRIBUTES: &[(&str, &[Stage], u32, u32)] = &[
    ("buffer texture sampler stage_in attribute user clang::optnone", ANY, 110, 110),
    ("position point_size clip_distance", ANY, 110, 110),
    ("function_constant", ANY, 120, 120),
    ("id", ANY, 200, 200),
    ("invariant", ANY, 210, 210),
    ("render_target_array_index", ANY, 110, 210),
    ("viewport_array_index", ANY, 200, 210),
    ("primitive_id", GROUPED, 220, 230),
    ("vertex_id instance_id base_vertex base_instance", VERTEX, 110, 110),
    ("patch patch_id position_in_patch", VERTEX, 120, 120),
    ("color depth sample_mask sample_id front_facing point_coord early_fragment_tests", FRAGMENT, 110, 110),
    ("index", FRAGMENT, 120, 120),
    ("flat center_perspective center_no_perspective centroid_perspective", FRAGMENT, 110, 110),
    ("centroid_no_perspective sample_perspective sample_no_perspective", FRAGMENT, 110, 110),
    ("raster_order_group", FRAGMENT, 200, 200),
    ("stencil", FRAGMENT, 210, 210),
    ("barycentric_coord", FRAGMENT, 220, 230),
    ("post_depth_coverage", FRAGMENT, 230, 200),
    ("thread_index_in_simdgroup threads_per_simdgroup thread_index_in_quadgroup", FRAGMENT, 220, 220),
    ("thread_index_in_simdgroup threads_per_simdgroup", KERNEL, 200, 220),
    ("simdgroup_index_in_threadgroup simdgroups_per_threadgroup", KERNEL, 200, 220),
    ("thread_index_in_quadgroup quadgroup_index_in_threadgroup quadgroups_per_threadgroup", KERNEL, 210, 200),
    ("threadgroup thread_position_in_grid thread_position_in_threadgroup", KERNEL, 110, 110),
    ("thread_index_in_threadgroup threadgroup_position_in_grid threadgroups_per_grid", KERNEL, 110, 110),
    ("threads_per_threadgroup thread_execution_width", KERNEL, 110, 110),
    ("grid_origin grid_size", KERNEL, 120, 120),
    ("max_total_threads_per_threadgroup", KERNEL, 210, 210),
    ("object mesh payload primitive_culled", KERNEL, 300, 300),
];

/// The starts of calls, and the stages that may make them (6.10 and 6.11).
const CALLS: &[(&str, &[Stage])] = &[
    ("dfdx( dfdy( fwidth( discard_fragment( get_sample_position( simd_is_helper_thread(", FRAGMENT),
    ("threadgroup_barrier( simdgroup_barrier( simd_shuffle( simd_broadcast( simd_broadcast_first(", GROUPED),
    ("simd_ballot( simd_all( simd_any( simd_is_first( simd_sum( quad_broadcast( quad_shuffle_xor(", GROUPED),
];

fn stage_of(signature: &str) -> Option<Stage> {
    let mut words = signature.split('(').flat_map(|part| part.split(' ')).take(5);
    words.find_map(|word| match word {
        _ if signature.starts_with([' ', '/']) => None,
        "vertex" => Some(Stage::Vertex),
        "fragment" => Some(Stage::Fragment),
        "kernel" | "[[object]]" | "[[mesh]]" => Some(Stage::Kernel),
        _ => None,
    })
}

/// Each attribute in a piece of text, with its arguments.
fn attributes(text: &str) -> impl Iterator<Item = &str> {
    let lists = text.split("[[").skip(1).filter_map(|rest| Some(rest.split_once("]]")?.0));
    // Only `patch` has two arguments, of which the second is a number.
    lists
        .flat_map(|list| list.split(','))
        .map(str::trim)
        .filter(|own| !own.starts_with(|first: char| first.is_ascii_digit()))
}

fn calls(text: &str, start: &str) -> bool {
    text.match_indices(start).any(|(at, _)| !text[..at].ends_with(|last: char| last.is_alphanumeric() || last == '_'))
}

/// The first rule that a text breaks, if any.
pub(super) fn first_broken(text: &str, standard: Standard) -> Option<String> {
    // A ray tracing stage is a plain function, and has no attributes.
    let (signature, stage) = text.lines().find_map(|line| Some((line, stage_of(line)?)))?;
    for attribute in attributes(text) {
        let name = attribute.split('(').next().unwrap_or(attribute);
        let allows = |&(names, stages, macos, ios): &(&str, &[Stage], u32, u32)| {
            names.split(' ').any(|own| own == name) && stages.contains(&stage) && standard.has(macos, ios)
        };
        if !ATTRIBUTES.iter().any(allows) {
            return Some(format!("this stage has no attribute {name} in this version"));
        }
    }
    let foreign = CALLS.iter().filter(|(_, stages)| !stages.contains(&stage));
    if let Some(call) = foreign.flat_map(|(starts, _)| starts.split(' ')).find(|start| calls(text, start)) {
        return Some(format!("this stage cannot call {call})"));
    }

    let mut indices =
        Vec::from_iter(attributes(signature).filter(|own| own.ends_with(')') && !own.starts_with("raster")));
    indices.sort_unstable();
    if let Some(pair) = indices.windows(2).find(|pair| pair[0] == pair[1]) {
        return Some(format!("two parameters have {}", pair[0]));
    }
    let has = |start: &str| attributes(text).any(|own| own.starts_with(start));
    let rule = match stage {
        Stage::Vertex if !signature.contains("vertex void ") && !has("position") => "the outputs lack a position",
        Stage::Fragment if signature.contains("[[color(") && !standard.has(230, 110) => {
            "this version cannot fetch from the framebuffer"
        }
        Stage::Fragment if has("early_fragment_tests") && (has("depth(") || has("stencil")) => {
            "with early tests there is no output of depth or stencil"
        }
        Stage::Fragment if has("post_depth_coverage") && !has("early_fragment_tests") => {
            "the coverage after the depth test needs early tests"
        }
        _ => return None,
    };
    Some(rule.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    const MACOS_2_0: Standard = Standard { version: 20000, is_ios: false };

    #[test]
    fn an_attribute_needs_its_stage_and_its_version() {
        let kernel = "kernel void main0(uint lane [[thread_index_in_simdgroup]])";
        assert_eq!(first_broken(kernel, MACOS_2_0), None);
        assert!(first_broken(kernel, Standard { is_ios: true, ..MACOS_2_0 }).is_some());
        assert!(first_broken(&kernel.replace("kernel", "vertex"), MACOS_2_0).is_some());
    }

    #[test]
    fn calls_and_indices_are_checked() {
        assert!(first_broken("kernel void main0()\n{\n    dfdx(1.0);\n}", MACOS_2_0).is_some());
        assert!(first_broken("kernel void main0(A a [[buffer(0)]], B b [[buffer(0)]])", MACOS_2_0).is_some());
    }
}
