//! Runs an entry point again and again, and builds a new machine only when the specialization changes.

use spirv_kit_ir::view::EntryPoint;

use super::{CELLS_PER_STEP, Facts, Machine};
use crate::source::Source;
use crate::variation::Variation;
use crate::{Buffers, Error, Outcome};

/// The size of a subgroup, unless a caller names a device's.
const SUBGROUP_SIZE: u32 = 32;
/// What it costs, in steps, to build a machine, for each instruction of the module; and to start a run.
const BUILD_COST: u64 = 14;
const START_COST: u64 = 300;

/// How a run goes, apart from its inputs.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Conditions {
    pub(crate) step_limit: u64,
    pub(crate) variation: Variation,
    pub(crate) is_traced: bool,
    /// Whether the outcome lists the inputs of the stage.
    pub(crate) keeps_inputs: bool,
}

pub(crate) struct Runner<'m> {
    facts: &'m Facts<'m>,
    pub(crate) entry: EntryPoint<'m>,
    buffers: &'m Buffers,
    /// That of the last run.
    pub(crate) machine: Option<Machine<'m>>,
    /// The steps of all runs so far, and of the work around them.
    pub(crate) spent: u64,
}

impl<'m> Runner<'m> {
    pub(crate) fn new(facts: &'m Facts<'m>, entry: EntryPoint<'m>, buffers: &'m Buffers) -> Self {
        Self { facts, entry, buffers, machine: None, spent: 0 }
    }

    pub(crate) fn run(&mut self, source: &mut Source, conditions: Conditions) -> Result<Outcome, Error> {
        let lanes = conditions.variation.subgroup_size.unwrap_or(SUBGROUP_SIZE);
        let specialization = source.trial.specialization().collect();
        let fits = |machine: &Machine<'_>| machine.lanes == lanes && machine.specialization == specialization;
        let machine = match self.machine.take().filter(fits) {
            Some(machine) => machine,
            None => {
                self.spent += BUILD_COST * self.facts.module.inst_count() as u64;
                Machine::build(self.facts, self.entry, specialization, lanes, &mut self.spent)?
            }
        };
        let machine = self.machine.insert(machine);
        machine.conditions = conditions;
        machine.outcome = Outcome::new(self.buffers.clone());
        machine.shared.clone_from(&machine.initial_shared);
        machine.trace.start_run(conditions.is_traced);
        std::mem::swap(&mut machine.source, source);
        let result = machine.run_invocations();
        std::mem::swap(&mut machine.source, source);
        self.spent += START_COST + machine.outcome.steps + (machine.shared.len() / CELLS_PER_STEP) as u64;
        result.map(|()| std::mem::take(&mut machine.outcome))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_that_fails_is_paid_for() {
        // The entry point has no function, which shows only after the array has got its cells.
        let source = r#"OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main "main"
            %uint = OpTypeInt 32 0
            %length = OpConstant %uint 50000
            %array = OpTypeArray %uint %length
            %pointer = OpTypePointer Private %array
            %table = OpVariable %pointer Private"#;
        let words = spirv_kit_text::assemble(source, &Default::default()).unwrap();
        let module = spirv_kit_binary::read(&words).unwrap();
        let facts = Facts::new(&module, Default::default());
        let buffers = Buffers::default();
        let mut runner = Runner::new(&facts, module.entry_points().next().unwrap(), &buffers);

        assert!(runner.run(&mut Source::default(), Conditions::default()).is_err());
        assert!(runner.spent >= 50_000, "{}", runner.spent);
    }
}
