//! Finds the liberties that a module lets a compiler take with floats.

use spirv_kit_grammar::{Capability, Decoration, ExecutionMode, FPFastMathMode as Mode};
use spirv_kit_ir::{Id, Section, view};

use super::MslTranslation;
use crate::tree::Program;

/// What Metal's relaxed mode assumes. The fast one also assumes that no float is a NaN or an infinity.
const RELAXED: Mode = Mode(Mode::NSZ.0 | Mode::AllowRecip.0 | Mode::AllowContract.0 | Mode::AllowReassoc.0);
const FAST: Mode = Mode(RELAXED.0 | Mode::NotNaN.0 | Mode::NotInf.0);
const ALL: Mode = Mode(FAST.0 | Mode::AllowTransform.0);

/// `Fast` is the older way to allow everything.
fn spelled_out(bits: u32) -> u32 {
    if Mode(bits).contains(Mode::Fast) { ALL.0 } else { bits }
}

pub(super) fn report(program: &Program<'_>, interface: &mut MslTranslation) {
    let module = program.module;
    let mut allowed = ALL.0;
    for &mode in &program.entry.modes {
        allowed &= match mode {
            (ExecutionMode::SignedZeroInfNanPreserve, _) => !(Mode::NSZ | Mode::NotInf | Mode::NotNaN).0,
            (ExecutionMode::ContractionOff, _) => !Mode::AllowContract.0,
            (ExecutionMode::FPFastMathDefault, &[_, flags]) => {
                let constant = module.def_as::<view::Constant>(Id(flags));
                constant.and_then(|constant| constant.value.first().copied()).map_or(0, spelled_out)
            }
            _ => ALL.0,
        };
    }
    interface.default_fast_math = Mode(allowed);
    // In a shader, no instruction has flags of its own without the capability.
    if module.features().has_capability(Capability::FloatControls2) {
        let decorations = module.views::<view::AnyDecorate<'_>>(Section::Annotations);
        for flags in decorations.filter(|own| own.decoration == Decoration::FPFastMathMode) {
            allowed &= flags.parameters.first().copied().map_or(0, spelled_out);
        }
    }
    interface.fast_math = Mode(allowed);
}

/// The pragmas for the fastest modes that assume no more than is allowed (MSL 4.1, 1.6.3).
pub(super) fn pragmas(allowed: Mode) -> String {
    let modes = [(FAST, "fast"), (RELAXED, "relaxed")];
    let mode = modes.into_iter().find(|&(assumed, _)| allowed.contains(assumed)).map_or("safe", |(_, name)| name);
    let contraction = if allowed.contains(Mode::AllowContract) { "fast" } else { "off" };
    format!("#pragma METAL fp math_mode({mode})\n#pragma METAL fp contract({contraction})\n\n")
}
