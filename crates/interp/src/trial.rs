//! The conditions of one run.

use spirv_kit_ir::Module;
use spirv_kit_ir::grammar::Op;

use crate::Options;
use crate::seed::{Fill, Inputs, Key};
use crate::variation::Variation;

/// The invocations that stand for a draw, or for a workgroup that has no barrier.
pub(crate) const SAMPLE: u32 = 4;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Trial {
    pub(crate) inputs: Inputs,
    /// Whether specialization constants are seeded.
    pub(crate) specialize: bool,
    /// The workgroup's id, which is also the last of its dispatch.
    pub(crate) group: [u32; 3],
    /// How many invocations run at most.
    pub(crate) invocations: u32,
    pub(crate) step_limit: u64,
    pub(crate) variation: Variation,
    /// Whether the outcome lists the inputs of the stage.
    pub(crate) keeps_inputs: bool,
}

impl Trial {
    /// What a host gets from a dispatch of one workgroup.
    pub(crate) fn plain(options: &Options) -> Self {
        Self {
            inputs: Inputs { key: Key::default().with(options.seed), fill: Fill::Tame },
            specialize: false,
            group: [0; 3],
            invocations: u32::MAX,
            step_limit: options.step_limit,
            variation: Variation::default(),
            keeps_inputs: false,
        }
    }

    /// The trials of a comparison with `original`, without end.
    pub(crate) fn series(original: &Module, options: &Options) -> impl Iterator<Item = Self> {
        use Fill::{AroundZero, Coarse, Edges, Signed, Tame, Zeros};
        let has_barrier = original.insts().any(|inst| inst.op() == Op::ControlBarrier);
        let plain = Self::plain(options);
        (0..).zip([Tame, Signed, Coarse, Edges, Zeros, AroundZero, Edges, AroundZero].into_iter().cycle()).map(
            move |(number, fill): (u32, _)| Self {
                inputs: Inputs { key: plain.inputs.key.with(number), fill },
                specialize: options.specialize && number % 3 == 1,
                group: if fill == Signed { [1, 2, 1] } else { [0; 3] },
                // A barrier needs the whole workgroup, which is slow. Trials past the eighth only look for a short run.
                invocations: match number {
                    0..5 if has_barrier => u32::MAX,
                    0..8 => SAMPLE,
                    _ => 1,
                },
                ..plain
            },
        )
    }
}
