//! What a module allows to be done with its floats.

use crate::Options;
use crate::prelude::*;

/// Everything that `Fast` stands for.
const EVERYTHING: FPFastMathMode = FPFastMathMode::NotNaN
    .union(FPFastMathMode::NotInf)
    .union(FPFastMathMode::NSZ)
    .union(FPFastMathMode::AllowRecip)
    .union(FPFastMathMode::AllowContract)
    .union(FPFastMathMode::AllowReassoc);

pub(super) struct FloatRules {
    /// Whether floats round to nearest and may keep denormals, which is how `eval` computes.
    pub(super) are_standard: bool,
    fast_math: bool,
    /// The liberties that every entry point grants for a float type.
    defaults: SmallVec<[(Id, FPFastMathMode); 2]>,
}

impl FloatRules {
    pub(super) fn new(module: &Module, options: &Options) -> Self {
        let unusual = [Capability::DenormFlushToZero, Capability::RoundingModeRTZ, Capability::RoundToInfinityINTEL];
        let mut defaults = SmallVec::<[(Id, FPFastMathMode); 2]>::new();
        let has = |capability| module.features().has_capability(capability);
        // An exported function runs under the modes of entry points that we cannot see.
        if has(Capability::FloatControls2) && !has(Capability::Linkage) {
            let mut stated = Map::<Id, (usize, u32)>::default();
            let modes = module.views::<view::ExecutionMode<'_>>(Section::ExecutionModes);
            let entry_points = module.entry_points().map(|entry| entry.function).collect::<Set<_>>().len();
            for mode in modes.filter(|found| found.mode == ExecutionMode::FPFastMathDefault) {
                let &[ty, mask] = Id::slice(mode.parameters) else { continue };
                let (count, common) = stated.entry(ty).or_insert((0, u32::MAX));
                (*count, *common) = (*count + 1, *common & module.u32_value(mask).unwrap_or(0));
                defaults.extend((*count == entry_points).then_some((ty, FPFastMathMode(*common))));
            }
        }
        Self { are_standard: !module.features().has_any_capability(&unusual), fast_math: options.fast_math, defaults }
    }

    /// A quick test that fails only if there are no [`liberties`](Self::liberties).
    #[inline]
    pub(super) fn may_have_liberties(&self, editor: &Editor, inst: InstRef<'_>) -> bool {
        self.fast_math || !self.defaults.is_empty() || editor.annotations(inst.id()).next().is_some()
    }

    /// The liberties that may be taken with an instruction.
    pub(super) fn liberties(&self, editor: &Editor, inst: InstRef<'_>) -> FPFastMathMode {
        let (scalar, _) = editor.lanes(editor.type_of(inst.id_at(if inst.op() == Op::ExtInst { 2 } else { 0 })));
        let default = || self.defaults.iter().find(|&&(ty, _)| ty == scalar).map(|&(_, mask)| mask);
        match editor.decoration_value(inst.id(), Decoration::FPFastMathMode).map(FPFastMathMode).or_else(default) {
            _ if editor.has_decoration(inst.id(), Decoration::NoContraction) => FPFastMathMode::None,
            Some(mask) if mask.contains(FPFastMathMode::Fast) => EVERYTHING,
            Some(mask) => mask,
            None if self.fast_math => EVERYTHING,
            None => FPFastMathMode::None,
        }
    }
}
