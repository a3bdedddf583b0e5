//! Prints the `#extension` lines, with the choices that are left to the driver's preprocessor.

use super::dialect::Glsl;
use crate::tree::Hint;

/// An extension that the text compiles without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Optional {
    DrawParameters,
    /// `GL_EXT_control_flow_attributes`, for one of its attributes.
    Attribute(Hint),
}

/// What OpenGL drivers have in place of an extension that was written for Vulkan.
struct Fallback {
    preferred: &'static str,
    /// It is only there for the sake of `preferred`.
    companion: Option<&'static str>,
    /// In the order of preference. `narrow.rs` and `lower/bits.rs` keep to what all of them can say.
    others: &'static [&'static str],
    /// The words that the others spell in their own way.
    spellings: &'static [(&'static str, &'static str)],
}

const FALLBACKS: [Fallback; 4] = [
    Fallback {
        preferred: "GL_EXT_shader_explicit_arithmetic_types_float16",
        companion: Some("GL_EXT_shader_16bit_storage"),
        others: &["GL_AMD_gpu_shader_half_float", "GL_NV_gpu_shader5"],
        spellings: &[],
    },
    Fallback {
        preferred: "GL_EXT_shader_explicit_arithmetic_types_int16",
        companion: Some("GL_EXT_shader_16bit_storage"),
        others: &["GL_AMD_gpu_shader_int16", "GL_NV_gpu_shader5"],
        spellings: &[],
    },
    Fallback {
        preferred: "GL_EXT_shader_explicit_arithmetic_types_int8",
        companion: Some("GL_EXT_shader_8bit_storage"),
        others: &["GL_NV_gpu_shader5"],
        spellings: &[],
    },
    Fallback {
        preferred: "GL_EXT_fragment_shader_barycentric",
        companion: None,
        others: &["GL_NV_fragment_shader_barycentric"],
        spellings: &[
            ("gl_BaryCoordEXT", "gl_BaryCoordNV"),
            ("gl_BaryCoordNoPerspEXT", "gl_BaryCoordNoPerspNV"),
            ("pervertexEXT", "pervertexNV"),
        ],
    },
];

const HINTS: [Hint; 4] = [Hint::Unroll, Hint::DontUnroll, Hint::Flatten, Hint::DontFlatten];

/// The macro that stands before a statement with a hint, and its attribute.
pub(super) fn attribute(hint: Hint) -> (&'static str, &'static str) {
    match hint {
        Hint::Unroll => ("SPIRV_CROSS_UNROLL", "[[unroll]]"),
        Hint::DontUnroll => ("SPIRV_CROSS_LOOP", "[[dont_unroll]]"),
        Hint::Flatten => ("SPIRV_CROSS_FLATTEN", "[[flatten]]"),
        Hint::DontFlatten => ("SPIRV_CROSS_BRANCH", "[[dont_flatten]]"),
    }
}

/// Those that the module needs, and then the host's own.
pub(super) fn required<'a>(glsl: &'a Glsl<'_>) -> impl Iterator<Item = &'a str> {
    let needed = &glsl.target.extensions;
    let hosts = glsl.options.required_extensions.iter().map(String::as_str);
    needed.iter().copied().chain(hosts.filter(|name| !needed.contains(name)))
}

pub(super) fn write(out: &mut String, glsl: &Glsl<'_>) {
    let target = &glsl.target;
    let fallbacks = if target.vulkan { &[][..] } else { &FALLBACKS };
    let is_needed = |fallback: &Fallback| target.extensions.contains(&fallback.preferred);
    for name in required(glsl) {
        match fallbacks.iter().find(|fallback| fallback.preferred == name) {
            Some(fallback) => write_choice(out, fallback),
            None if fallbacks.iter().any(|fallback| fallback.companion == Some(name) && is_needed(fallback)) => {}
            None => require(out, name),
        }
    }
    let draw_parameters = "GL_ARB_shader_draw_parameters";
    if target.optional.contains(&Optional::DrawParameters) && !target.extensions.contains(&draw_parameters) {
        enable_if_present(out, draw_parameters);
        out.push_str("#endif\n");
    }
    let hints = HINTS.into_iter().filter(|&hint| target.optional.contains(&Optional::Attribute(hint))).map(attribute);
    if hints.clone().next().is_some() {
        enable_if_present(out, "GL_EXT_control_flow_attributes");
        hints.clone().for_each(|(name, attribute)| out.extend(["#define ", name, " ", attribute, "\n"]));
        out.push_str("#else\n");
        hints.for_each(|(name, _)| out.extend(["#define ", name, "\n"]));
        out.push_str("#endif\n");
    }
}

fn require(out: &mut String, name: &str) {
    out.extend(["#extension ", name, " : require\n"]);
}

/// Leaves the `#ifdef` open.
fn enable_if_present(out: &mut String, name: &str) {
    out.extend(["#ifdef ", name, "\n#extension ", name, " : enable\n"]);
}

/// The preferred extension comes last, so that a driver with none of them names that one in its error.
fn write_choice(out: &mut String, fallback: &Fallback) {
    for (position, other) in fallback.others.iter().enumerate() {
        let directive = if position == 0 { "#if" } else { "#elif" };
        out.extend([directive, " !defined(", fallback.preferred, ") && defined(", other, ")\n"]);
        require(out, other);
        fallback.spellings.iter().for_each(|&(ours, theirs)| out.extend(["#define ", ours, " ", theirs, "\n"]));
    }
    out.push_str("#else\n");
    require(out, fallback.preferred);
    fallback.companion.into_iter().for_each(|name| require(out, name));
    out.push_str("#endif\n");
}
