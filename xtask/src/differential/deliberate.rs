//! The rules under which we refuse modules that SPIRV-Tools accepts, because a specification plainly forbids them.
//!
//! `docs/validation.md` gives the reasons. A rule that SPIRV-Tools has in part is listed only if it is narrow, since a
//! wrong refusal under a listed rule goes unnoticed.

const CODES: &[&str] = &[
    "built-in-member-location",
    "empty-workgroup",
    "feedback-alignment",
    "feedback-block-buffer",
    "feedback-overlap",
    "feedback-stream",
    "feedback-stride",
    "flat-input",
    "input-overlap",
    "integer-sampling",
    "member-overlap",
    "missing-block",
    "missing-uniform-block",
    "opaque-member",
    "opengl-binding",
    "output-overlap",
    "per-view-decoration",
    "primitive-indices-length",
    "read-only-store",
    "shared-location-interpolation",
    "signedness",
    "texel-extension",
    "undefined-descriptor",
    "uniform-block-store",
    "view-mask-length",
    "wide-feedback-alignment",
    "wide-feedback-stride",
];

pub(super) fn is_deliberate(code: &str) -> bool {
    CODES.contains(&code)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_code_names_a_rule() {
        for code in super::CODES {
            assert!(spirv_kit::val::rule_named(code).is_some(), "{code}");
        }
    }
}
