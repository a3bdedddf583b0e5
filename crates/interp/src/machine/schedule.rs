//! Gives the invocations of a run their turns.

use std::collections::VecDeque;

use spirv_kit_ir::grammar::{ExecutionMode, ExecutionModel};

use super::{CELLS_PER_STEP, Invocation, MAX_CELLS, Machine, Pause};
use crate::Error;
use crate::error::{Halt, Supported};
use crate::inputs::SAMPLE;

const MAX_INVOCATIONS: u32 = 4096;
/// The slots that all waiting invocations may hold together.
const MAX_WAITING_CELLS: usize = 2 * MAX_CELLS;
/// What it costs to change from one invocation to the next.
const TURN_COST: usize = 6;

impl Machine<'_> {
    /// How many invocations a workgroup or a patch has; `None` where they stand alone.
    fn group_size(&self) -> Option<u32> {
        match self.entry.execution_model {
            ExecutionModel::TessellationControl => self.mode(ExecutionMode::OutputVertices).next()?.first().copied(),
            model => model.has_workgroups().then(|| self.workgroup_size.into_iter().fold(1, u32::saturating_mul)),
        }
    }

    /// The indices of the invocations that run, in order.
    fn choose_invocations(&mut self) -> Result<Vec<u32>, Error> {
        let group_size = self.group_size();
        let count = group_size.unwrap_or(SAMPLE);
        let mut chosen: Vec<u32> = match &self.source.trial.recipe.invocations {
            Some(sample) if count > SAMPLE => sample.iter().map(|index| index % count).collect(),
            _ => (0..count.min(MAX_INVOCATIONS + 1)).collect(),
        };
        chosen.sort_unstable();
        chosen.dedup();
        self.outcome.invocations_run = chosen.len() as u32;
        self.outcome.invocation_count = count;
        if chosen.len() > MAX_INVOCATIONS as usize { Err(Error::MemoryLimit) } else { Ok(chosen) }
    }

    /// Whether some invocations of the workgroup do not run.
    #[inline]
    pub(super) fn is_sample(&self) -> bool {
        self.outcome.invocations_run < self.outcome.invocation_count
    }

    /// Gives invocations turns until each has ended or is at a barrier, and then lets those go on.
    pub(super) fn run_invocations(&mut self) -> Result<(), Error> {
        self.outcome.workgroup_size = self.workgroup_size;
        self.outcome.is_modelled = self.code.has_directed_rounding;
        let mut indices = self.choose_invocations()?;
        if self.conditions.variation.reversed {
            indices.reverse();
        }
        let mut running: VecDeque<_> =
            indices.into_iter().map(|index| Invocation { index, ..Invocation::default() }).collect();
        let mut waiting = VecDeque::new();
        while let Some(first) = running.front() {
            let subgroup = first.index / self.lanes;
            let count = running.iter().take_while(|other| other.index / self.lanes == subgroup).count();
            let batch = running.drain(..count).collect();
            self.run_subgroup(batch, &mut waiting)?;
            if running.is_empty() {
                std::mem::swap(&mut running, &mut waiting);
            }
        }
        self.write_shared_outputs();
        Ok(())
    }

    fn run_subgroup(
        &mut self,
        mut batch: VecDeque<Invocation>,
        waiting: &mut VecDeque<Invocation>,
    ) -> Result<(), Error> {
        let mut meeting = Vec::new();
        while let Some(invocation) = batch.pop_front() {
            self.current = invocation;
            if self.current.slots.is_empty() {
                let started = batch.iter().filter(|other| !other.slots.is_empty()).count();
                if (started + meeting.len() + waiting.len()) * self.initial_slots.len() > MAX_WAITING_CELLS {
                    return Err(Error::MemoryLimit);
                }
                self.start_invocation().map_err(|halt| halt.at(self.entry.inst))?;
            }
            self.spend(TURN_COST);
            match self.take_turn()? {
                Pause::Yield => batch.push_back(std::mem::take(&mut self.current)),
                Pause::Meeting => meeting.push((self.progress(), std::mem::take(&mut self.current))),
                Pause::Barrier => {
                    self.outcome.barrier_count += 1;
                    self.outcome.lacks_invocations |= self.is_sample();
                    waiting.push_back(std::mem::take(&mut self.current));
                }
                Pause::End => {
                    self.write_outputs();
                    self.spare_slots.push(std::mem::take(&mut self.current.slots));
                }
            }
            // Those furthest behind go first, so that they catch up with the ones that wait after a branch.
            if batch.is_empty()
                && let Some(least) = meeting.iter().map(|(progress, _)| progress).min().cloned()
            {
                let arrived = meeting.extract_if(.., |(progress, _)| *progress == least);
                let mut group = Vec::from_iter(arrived.map(|(_, invocation)| invocation));
                group.sort_by_key(|invocation| invocation.index);
                self.spend(meeting.len());
                self.meet(&mut group)?;
                batch.extend(group);
            }
        }
        Ok(())
    }

    fn start_invocation(&mut self) -> Result<(), Halt> {
        let spare = self.spare_slots.pop();
        // Memory that is touched for the first time is several times slower.
        self.spend(self.initial_slots.len() / if spare.is_some() { CELLS_PER_STEP } else { 1 });
        self.current.slots = spare.unwrap_or_default();
        self.current.slots.clone_from(&self.initial_slots);
        self.read_inputs();
        self.take(self.code.start.supported()?);
        Ok(())
    }
}
