//! The machine that runs one entry point.
//!
//! Every value is a flat run of [`Slot`]s, one for each scalar. A shader cannot recurse, so each id has one fixed
//! [`Span`] in an invocation's slots. Variables that the host cannot see live in slots too; all other memory is the
//! [`Outcome`]. A machine is built once for each specialization: that evaluates the constants, and plans a
//! [step](code::Step) for each instruction, which names slots and no longer ids.

mod atomics;
mod chains;
mod code;
mod cooperative;
mod execute;
mod facts;
mod general;
mod globals;
mod interface;
mod layout;
mod meetings;
mod memory;
#[cfg(feature = "json")]
pub(crate) mod names;
mod outside;
mod plan;
mod plan_values;
mod runner;
mod schedule;
mod subgroups;
mod values;

use std::collections::BTreeMap;
use std::ops::Range;

use hashbrown::HashMap;
use smallvec::SmallVec;
use spirv_kit_eval::Kernel;
use spirv_kit_ir::grammar::Decoration;
use spirv_kit_ir::view::EntryPoint;
use spirv_kit_ir::{Id, IdMap, Inst, InstRef, Module};

use self::code::Code;
pub(crate) use self::facts::Facts;
use self::interface::Wire;
use self::layout::Layout;
use self::memory::Regions;
pub(crate) use self::plan::is_idle;
pub(crate) use self::runner::{Conditions, Runner};
use crate::error::{Halt, Supported};
use crate::source::Source;
use crate::trace::{Cause, Origin, Trace};
use crate::{Cell, Error, Outcome};

/// The slots that an invocation may hold, and a workgroup's memory.
const MAX_CELLS: usize = 1 << 22;
/// Copying this many slots counts as a step.
const CELLS_PER_STEP: usize = 8;

type Cells = SmallVec<[Cell; 4]>;
type Slots = SmallVec<[Slot; 4]>;

/// A scalar, and where it came from.
#[derive(Clone, Copy, Debug, Default)]
struct Slot {
    bits: u64,
    origin: Origin,
    is_defined: bool,
}

impl Slot {
    const UNDEFINED: Self = Self { bits: 0, origin: Origin::NONE, is_defined: false };
    /// The slots that every invocation has first: an undefined one, and a zero.
    const UNDEFINED_AT: u32 = 0;
    const ZERO_AT: u32 = 1;

    #[inline]
    fn new(cell: Cell, origin: Origin) -> Self {
        Self { bits: cell.unwrap_or(0), origin, is_defined: cell.is_some() }
    }

    #[inline]
    fn cell(self) -> Cell {
        self.is_defined.then_some(self.bits)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Span {
    start: u32,
    len: u32,
}

impl Span {
    #[inline]
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }

    /// `None` if the part does not lie within.
    #[inline]
    fn part(self, offset: u64, len: u32) -> Option<Self> {
        (offset <= u64::from(self.len.checked_sub(len)?)).then(|| Self { start: self.start + offset as u32, len })
    }
}

#[derive(Default)]
struct Invocation {
    index: u32,
    slots: Vec<Slot>,
    /// The steps of the calls that have not returned.
    calls: Vec<usize>,
    /// The step to take next.
    next: usize,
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
    /// It waits for the others of its subgroup or quad.
    Meeting,
    /// It waits for the whole workgroup.
    Barrier,
    /// It has returned from the entry point, or was terminated.
    End,
}

pub(crate) struct Machine<'m> {
    facts: &'m Facts<'m>,
    module: &'m Module,
    entry: EntryPoint<'m>,
    /// The value of each specialization constant that does not keep its default.
    specialization: BTreeMap<u32, u64>,
    /// The size of a subgroup.
    lanes: u32,
    layouts: IdMap<Layout>,
    spans: IdMap<Option<Span>>,
    /// The globals that have no value, and why. That stops a run only if it uses one.
    failures: HashMap<Id, Error>,
    regions: Regions,
    inputs: Vec<Wire>,
    outputs: Vec<Wire>,
    workgroup_size: [u32; 3],
    code: Code,
    /// What an invocation's slots, and the workgroup's, hold at first.
    initial_slots: Vec<Slot>,
    initial_shared: Vec<Slot>,
    /// The slots of invocations that have ended, to be used again.
    spare_slots: Vec<Vec<Slot>>,

    conditions: Conditions,
    source: Source,
    pub(crate) trace: Trace,
    outcome: Outcome,
    shared: Vec<Slot>,
    current: Invocation,
    /// The instruction that runs by the general path, and the origin of all that it has read.
    running: Inst,
    operands_origin: Origin,
    /// Holds the values of phis while they change places.
    scratch: Vec<Slot>,
}

impl<'m> Machine<'m> {
    pub(crate) fn new(
        facts: &'m Facts<'m>,
        entry: EntryPoint<'m>,
        specialization: BTreeMap<u32, u64>,
        lanes: u32,
    ) -> Result<Self, Error> {
        Self::build(facts, entry, specialization, lanes, &mut 0)
    }

    /// The same, and adds the steps that it takes to `spent`.
    fn build(
        facts: &'m Facts<'m>,
        entry: EntryPoint<'m>,
        specialization: BTreeMap<u32, u64>,
        lanes: u32,
        spent: &mut u64,
    ) -> Result<Self, Error> {
        if let Some(refusal) = &facts.refusal {
            return Err(refusal.clone());
        }
        let module = facts.module;
        let slots = vec![Slot::UNDEFINED, Slot::new(Some(0), Origin::NONE)];
        let mut machine = Self {
            facts,
            module,
            entry,
            specialization,
            lanes,
            layouts: module.id_map(),
            spans: module.id_map(),
            failures: HashMap::new(),
            regions: Regions::default(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            workgroup_size: [1; 3],
            code: Code::new(entry),
            initial_slots: Vec::new(),
            initial_shared: Vec::new(),
            spare_slots: Vec::new(),
            conditions: Conditions::default(),
            source: Source::default(),
            trace: Trace::new(facts.block_count),
            outcome: Outcome::default(),
            shared: Vec::new(),
            current: Invocation { slots, ..Invocation::default() },
            running: entry.inst.handle(),
            operands_origin: Origin::NONE,
            scratch: Vec::new(),
        };
        let built =
            machine.define_globals().and_then(|()| machine.plan_functions().map_err(|halt| halt.at(entry.inst)));
        // A failure counts too, or a search could repeat a large build for free.
        *spent += machine.outcome.steps + (machine.current.slots.len() + machine.shared.len()) as u64;
        built?;
        machine.trace.end_constants();
        machine.initial_slots = std::mem::take(&mut machine.current.slots);
        machine.initial_shared = std::mem::take(&mut machine.shared);
        Ok(machine)
    }

    /// The kernel that a node of the trace names.
    #[inline]
    pub(crate) fn kernel(&self, number: u16) -> &Kernel {
        &self.code.kernels[usize::from(number)]
    }

    /// The value of a scalar constant, under this machine's specialization.
    pub(crate) fn constant(&self, id: Id) -> Cell {
        let span = self.spans[id].filter(|_| self.module.op_of(id).is_constant())?;
        self.initial_slots[span.range()].first()?.cell()
    }

    /// Blames a global that `inst` uses, if one has no value, and otherwise `inst`.
    #[cold]
    fn explain(&self, halt: Halt, inst: InstRef<'_>) -> Error {
        inst.referenced_ids()
            .chain(self.module.pointee(inst.ty()))
            .find_map(|id| self.failures.get(&id))
            .cloned()
            .unwrap_or_else(|| halt.at(inst))
    }

    fn decoration(&self, id: Id, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        self.facts.decoration(id, member, decoration)
    }

    #[inline]
    fn spend(&mut self, steps: usize) {
        self.outcome.steps += steps as u64;
    }

    /// Adds undefined slots, while the machine is being built.
    fn allocate(&mut self, len: usize) -> Result<Span, Halt> {
        grow(&mut self.current.slots, len)
    }

    fn allocate_result(&mut self, inst: InstRef<'_>) -> Result<Span, Halt> {
        let span = self.allocate(self.size(inst.ty())?)?;
        self.spans[inst.id().present().supported()?] = Some(span);
        Ok(span)
    }

    #[inline]
    fn span(&self, id: Id) -> Result<Span, Halt> {
        self.spans[id].supported()
    }

    #[inline]
    fn slots(&self, id: Id) -> Result<&[Slot], Halt> {
        Ok(&self.current.slots[self.span(id)?.range()])
    }

    /// The value of `id`.
    fn get(&self, id: Id) -> Result<Cells, Halt> {
        Ok(self.slots(id)?.iter().map(|slot| slot.cell()).collect())
    }

    fn scalar(&self, id: Id) -> Result<Cell, Halt> {
        Ok(self.slots(id)?.first().supported()?.cell())
    }

    /// The slot for something that the running instruction has computed.
    fn computed(&mut self, cell: Cell) -> Slot {
        Slot::new(cell, self.trace.follow(Cause::Computed(self.running), self.operands_origin, cell.unwrap_or(0)))
    }

    /// Gives `inst` its result.
    fn set(&mut self, inst: InstRef<'_>, value: &[Cell]) -> Result<(), Halt> {
        let span = self.spans[inst.id()].filter(|span| span.len as usize == value.len()).supported()?;
        for (index, &cell) in span.range().zip(value) {
            self.current.slots[index] = self.computed(cell);
        }
        Ok(())
    }

    /// A value of type `ty` with `cell` throughout.
    fn filled(&self, ty: Id, cell: Cell) -> Result<Cells, Halt> {
        Ok(Cells::from_elem(cell, self.size(ty)?))
    }
}

fn grow(slots: &mut Vec<Slot>, len: usize) -> Result<Span, Halt> {
    let start = slots.len();
    let end = start.checked_add(len).filter(|&end| end <= MAX_CELLS).ok_or(Halt::MemoryLimit)?;
    slots.resize(end, Slot::UNDEFINED);
    Ok(Span { start: start as u32, len: len as u32 })
}
