//! The machine that runs one entry point.
//!
//! Every value is a flat run of [`Cell`]s, one for each scalar. A shader cannot recurse, so each id has one fixed
//! [`Span`] in an invocation's cells, given to it when it first gets a value. Variables that the host cannot see live
//! in cells too; all other memory is the [`Outcome`].

mod atomics;
mod control;
mod globals;
mod interface;
mod layout;
mod memory;
mod outside;
mod subgroups;
mod values;

use std::collections::VecDeque;
use std::ops::Range;

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;
use spirv_kit_ir::grammar::{Decoration, Op};
use spirv_kit_ir::view::EntryPoint;
use spirv_kit_ir::{Id, IdMap, InstRef, Module};

use self::interface::Wire;
use self::layout::Layout;
use self::memory::Regions;
use crate::error::Halt;
use crate::trial::{SAMPLE, Trial};
use crate::{Cell, Error, Options, Outcome};

/// The cells that all waiting invocations may hold together.
const MAX_CELLS: usize = 1 << 22;
const MAX_INVOCATIONS: u64 = 4096;
/// Copying this many cells counts as a step.
const CELLS_PER_STEP: usize = 32;

type Cells = SmallVec<[Cell; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Span {
    start: u32,
    len: u32,
}

impl Span {
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

#[derive(Default)]
struct Invocation<'m> {
    index: u32,
    cells: Vec<Cell>,
    /// The calls that have not returned.
    calls: Vec<InstRef<'m>>,
    next: Option<InstRef<'m>>,
    events: u32,
    emitted_vertices: u32,
    /// A discarded fragment writes nothing more.
    is_discarded: bool,
}

/// Why an invocation hands over.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pause {
    /// It could go on, but lets the others of its batch take a step first.
    Yield,
    /// It waits at a subgroup operation.
    Subgroup,
    /// It waits for the whole workgroup.
    Barrier,
    /// It has returned from the entry point, or was terminated.
    End,
}

struct Machine<'m> {
    module: &'m Module,
    entry: EntryPoint<'m>,
    trial: Trial,
    /// The first parameter of each decoration of an id or a member.
    decorations: HashMap<(Id, Option<u32>, Decoration), u32>,
    /// The pointer parameters that are given a copy of what their argument points to.
    by_value: HashSet<Id>,
    layouts: IdMap<Layout>,
    spans: IdMap<Option<Span>>,
    /// How many cells have been given out.
    cell_count: usize,
    /// The globals that have no value, and why. That stops a run only if it uses one.
    failures: HashMap<Id, Error>,
    regions: Regions,
    inputs: Vec<Wire>,
    outputs: Vec<Wire>,
    workgroup_size: [u32; 3],
    shared: Vec<Cell>,
    outcome: Outcome,
    current: Invocation<'m>,
}

pub(crate) fn run(entry: EntryPoint<'_>, options: &Options, trial: Trial) -> Result<Outcome, Error> {
    let module = entry.inst.module();
    if let Some(unknown) = module.unknown_insts().find(|inst| inst.op() != Op::Capability) {
        return Err(Error::Unsupported(format!("`{unknown:?}`, which is newer than its grammar")));
    }
    let mut machine = Machine {
        module,
        entry,
        trial,
        decorations: globals::decorations(module),
        by_value: globals::by_value_parameters(module),
        layouts: module.id_map(),
        spans: module.id_map(),
        cell_count: 0,
        failures: HashMap::new(),
        regions: Regions::default(),
        inputs: Vec::new(),
        outputs: Vec::new(),
        workgroup_size: [1; 3],
        shared: Vec::new(),
        outcome: Outcome::new(trial.inputs, options.buffers.clone()),
        current: Invocation::default(),
    };
    machine.define_globals()?;
    machine.run_invocations()?;
    Ok(machine.outcome)
}

impl<'m> Machine<'m> {
    fn invocation_count(&self) -> Result<u32, Error> {
        let count = match self.entry.execution_model {
            model if model.has_workgroups() => {
                self.workgroup_size.iter().fold(1, |count: u64, &size| count.saturating_mul(size.into()))
            }
            _ => SAMPLE.into(),
        };
        let count = count.min(self.trial.invocations.into());
        if count > MAX_INVOCATIONS { Err(Error::MemoryLimit) } else { Ok(count as u32) }
    }

    /// Gives invocations turns until each has ended or is at a barrier, and then lets those go on.
    fn run_invocations(&mut self) -> Result<(), Error> {
        let start = self.first_instruction(self.entry.entry_point).map_err(|halt| halt.at(self.entry.inst))?;
        let globals = std::mem::take(&mut self.current.cells);
        let invocation = |index| Invocation { index, ..Invocation::default() };
        let mut running: VecDeque<_> = (0..self.invocation_count()?).map(invocation).collect();
        if self.trial.variation.reversed {
            running.make_contiguous().reverse();
        }
        let mut batch = VecDeque::new();
        let mut waiting = VecDeque::new();
        while !running.is_empty() {
            // A batch is the invocations that run together: a subgroup, those in lockstep, or just one.
            let variation = self.trial.variation;
            let width = variation.subgroup_size.map(|size| size as usize).or(variation.lockstep).unwrap_or(1);
            let number = |invocation: &Invocation<'_>| invocation.index as usize / width;
            let count = running.iter().take_while(|other| number(other) == number(&running[0])).count();
            batch.extend(running.drain(..count));
            let mut meeting = Vec::new();
            while let Some(invocation) = batch.pop_front() {
                self.current = invocation;
                if self.current.next.is_none() {
                    // It has not started yet.
                    self.current.next = Some(start);
                    self.current.cells.clone_from(&globals);
                    self.outcome.steps += (self.cell_count / CELLS_PER_STEP + self.inputs.len()) as u64;
                    self.read_inputs();
                }
                self.current.cells.resize(self.cell_count, None);
                match self.take_turn()? {
                    Pause::Yield => batch.push_back(std::mem::take(&mut self.current)),
                    Pause::Subgroup => meeting.push(std::mem::take(&mut self.current)),
                    Pause::Barrier => waiting.push_back(std::mem::take(&mut self.current)),
                    Pause::End => self.write_outputs(),
                }
                // Those furthest behind go first, so that they catch up with the ones that wait after a branch.
                let position = |invocation: &Invocation<'m>| invocation.next.map(InstRef::handle);
                if batch.is_empty()
                    && let Some(Some(earliest)) = meeting.iter().map(position).min()
                {
                    let mut group: Vec<_> = meeting.extract_if(.., |other| position(other) == Some(earliest)).collect();
                    group.sort_by_key(|invocation| invocation.index);
                    let inst = self.module.inst(earliest);
                    self.meet(inst, &mut group, width as u32).map_err(|halt| halt.at(inst))?;
                    batch.extend(group);
                }
                if (batch.len() + waiting.len()) * self.cell_count > MAX_CELLS {
                    return Err(Error::MemoryLimit);
                }
            }
            if running.is_empty() {
                std::mem::swap(&mut running, &mut waiting);
            }
        }
        Ok(())
    }

    fn take_turn(&mut self) -> Result<Pause, Error> {
        while let Some(inst) = self.current.next {
            self.outcome.steps += 1;
            if self.outcome.steps > self.trial.step_limit {
                return Err(Error::StepLimit(self.trial.step_limit));
            }
            self.current.next = inst.next();
            match self.step(inst).map_err(|halt| self.explain(halt, inst))? {
                Pause::Yield if self.trial.variation.lockstep.is_none() => {}
                pause => return Ok(pause),
            }
        }
        Err(Halt::Unsupported.at(self.entry.inst))
    }

    /// Blames a global that `inst` uses, if one has no value, and otherwise `inst`.
    #[cold]
    fn explain(&self, halt: Halt, inst: InstRef<'_>) -> Error {
        inst.referenced_ids().find_map(|id| self.failures.get(&id)).cloned().unwrap_or_else(|| halt.at(inst))
    }

    fn decoration(&self, id: Id, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, member, decoration)).copied()
    }

    fn allocate(&mut self, len: usize) -> Result<Span, Halt> {
        let start = self.cell_count;
        self.cell_count = start.checked_add(len).filter(|&end| end <= MAX_CELLS).ok_or(Halt::MemoryLimit)?;
        self.current.cells.resize(self.cell_count, None);
        Ok(Span { start: start as u32, len: len as u32 })
    }

    /// The value of `id`.
    #[inline]
    fn get(&self, id: Id) -> Result<&[Cell], Halt> {
        self.spans[id].map(|span| &self.current.cells[span.range()]).ok_or(Halt::Unsupported)
    }

    fn scalar(&self, id: Id) -> Result<Cell, Halt> {
        self.get(id)?.first().copied().ok_or(Halt::Unsupported)
    }

    /// Gives `inst` its result.
    #[inline]
    fn set(&mut self, inst: InstRef<'_>, value: &[Cell]) -> Result<(), Halt> {
        let span = match self.spans[inst.id()] {
            Some(span) => span,
            None => {
                let span = self.allocate(self.size(inst.ty())?)?;
                *self.spans[inst.id()].insert(span)
            }
        };
        if value.len() != span.len as usize {
            return Err(Halt::Unsupported);
        }
        self.outcome.steps += (value.len() / CELLS_PER_STEP) as u64;
        self.current.cells[span.range()].copy_from_slice(value);
        Ok(())
    }

    /// A value of type `ty` with `cell` throughout.
    fn filled(&self, ty: Id, cell: Cell) -> Result<Cells, Halt> {
        Ok(Cells::from_elem(cell, self.size(ty)?))
    }
}
