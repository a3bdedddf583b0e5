//! The passes that tidy declarations.

use spirv_kit_ir::EditError;

use super::{allow_inlining, canonical_ids, capabilities, duplicates, fix_ext_inst_opcodes, strip};

passes! {
    title: "Housekeeping",
    with_unknown: Runs,

    /// Number ids by content, so that similar modules compress well together.
    fn canonicalize_ids() {
        flag: "--canonicalize-ids",
        run: |cx| cx.rebuild(|module| Ok(canonical_ids::canonicalize(&module).map_err(EditError::from)?)),
    }

    /// Number ids from 1, without gaps.
    fn compact_ids() {
        flag: "--compact-ids",
        run: |cx| cx.rebuild(|module| Ok(module.compact_ids().map_err(EditError::from)?)),
    }

    /// Use OpExtInstWithForwardRefsKHR exactly where an operand is defined later.
    fn fix_opextinst_opcodes() {
        flag: "--fix-opextinst-opcodes",
        run: fix_ext_inst_opcodes,
    }

    /// Replace decoration groups by plain decorations.
    ///
    /// Opening a module for any pass has done this, so nothing is left to run.
    fn flatten_decorations() {
        flag: "--flatten-decorations",
        run: |_| Ok(()),
    }

    /// Let every function be inlined.
    fn remove_dont_inline() {
        flag: "--remove-dont-inline",
        run: allow_inlining,
    }

    /// Declare each capability, extension, import, type and decoration once.
    fn remove_duplicates() {
        flag: "--remove-duplicates",
        with_unknown: DoesWhatItCan,
        run: duplicates::remove_duplicates,
    }

    /// Remove names, sources, lines and debug information.
    fn strip_debug() {
        flag: "--strip-debug",
        run: strip::strip_debug,
    }

    /// Remove non-semantic instructions and HLSL reflection.
    fn strip_nonsemantic() {
        flag: "--strip-nonsemantic",
        traits: CHANGES_RESULTS,
        run: strip::strip_non_semantic,
    }

    /// Another name for --strip-nonsemantic.
    fn strip_reflect() {
        flag: "--strip-reflect",
        traits: CHANGES_RESULTS,
        run: strip::strip_non_semantic,
    }

    /// Remove unneeded capabilities and their extensions.
    fn trim_capabilities() {
        flag: "--trim-capabilities",
        run: capabilities::trim,
    }
}
