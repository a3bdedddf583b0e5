//! Tidies what a module declares, and leaves what it computes alone.

mod canonical_ids;
mod capabilities;
mod duplicates;
mod forward_references;
mod strip;

use spirv_kit_ir::EditError;

pub(crate) use self::duplicates::merge_equal_types;
pub(crate) use self::forward_references::fix_ext_inst_opcodes;
use crate::prelude::*;

pub(crate) static PASSES: PassGroup = PassGroup {
    title: "Housekeeping",
    with_unknown: WithUnknown::Runs,
    passes: &[
        PassInfo::new(
            "--canonicalize-ids",
            "Number ids by content, so that similar modules compress well together",
            |cx| cx.rebuild(|module| Ok(canonical_ids::canonicalize(&module).map_err(EditError::from)?)),
        ),
        PassInfo::new("--compact-ids", "Number ids from 1, without gaps", |cx| {
            cx.rebuild(|module| Ok(module.compact_ids().map_err(EditError::from)?))
        }),
        PassInfo::new(
            "--fix-opextinst-opcodes",
            "Use OpExtInstWithForwardRefsKHR exactly where an operand is defined later",
            fix_ext_inst_opcodes,
        ),
        // Opening a module for any pass has done this.
        PassInfo::new("--flatten-decorations", "Replace decoration groups by plain decorations", |_| Ok(())),
        PassInfo::new("--remove-dont-inline", "Let every function be inlined", allow_inlining),
        PassInfo::new(
            "--remove-duplicates",
            "Declare each capability, extension, import, type and decoration once",
            duplicates::remove_duplicates,
        )
        .with_unknown(WithUnknown::DoesWhatItCan),
        PassInfo::new("--strip-debug", "Remove names, sources, lines and debug information", strip::strip_debug),
        PassInfo::new(
            "--strip-nonsemantic",
            "Remove non-semantic instructions and HLSL reflection",
            strip::strip_non_semantic,
        )
        .changing_results(),
        PassInfo::new("--strip-reflect", "Another name for --strip-nonsemantic", strip::strip_non_semantic)
            .changing_results(),
        PassInfo::new("--trim-capabilities", "Remove unneeded capabilities and their extensions", capabilities::trim),
    ],
};

fn allow_inlining(cx: &mut Context<'_>) -> Result {
    for function in cx.functions().collect::<Vec<_>>() {
        let def = cx.function_def(function);
        let (def, control) = (def.handle(), def.enum_at::<FunctionControl>(0).without(FunctionControl::DontInline));
        cx.set_literal(def, 0, control.0);
    }
    Ok(())
}
