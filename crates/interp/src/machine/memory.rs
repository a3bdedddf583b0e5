//! Pointers, loads and stores.

use hashbrown::HashMap;
use smallvec::smallvec;
use spirv_kit_eval::Scalar;
use spirv_kit_ir::grammar::StorageClass;
use spirv_kit_ir::{Id, Inst, view};

use super::code::{Action, Move};
use super::layout::{Leaf, MatrixLayout, PAIR};
use super::{Cells, Machine, Slot, Slots, Span};
use crate::error::{Halt, Supported};
use crate::outcome::{Written, size_of};
use crate::place::WIDEST;
use crate::trace::{Cause, Knob, Origin, Trace};
use crate::{Binding, Cell, Input, Place, Resource};

/// An offset this great in a seeded buffer can only come from a negative or wild index.
const SEEDED_END: u64 = 1 << 40;
/// What it costs to find where a pointer leads, to read and to write a scalar of the host's memory, and to seed one.
const ACCESS_COST: usize = 5;
const READ_COST: usize = 5;
const WRITE_COST: usize = 40;
pub(super) const SEED_COST: usize = 20;

/// What a pointer points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Region {
    /// A variable in the invocation's slots.
    Local(Span),
    /// A variable in the workgroup's slots.
    Shared(Span),
    /// Images, samplers or loose uniforms, addressed by cell. An image with its sampler is a pair of cells.
    Uniform { first: Binding, is_paired: bool },
    /// An array of buffers, addressed by element.
    Buffers(Binding),
    /// Memory of the host, addressed by byte.
    Host(Resource),
}

/// Numbers the regions, so that a cell can name one. Zero is physical memory, which makes a null pointer all zeros.
pub(super) struct Regions {
    list: Vec<Region>,
    numbers: HashMap<Region, u32>,
    /// The storage of each variable in slots, and of each parameter that is passed by value.
    pub(super) storage: HashMap<Id, Span>,
}

impl Default for Regions {
    fn default() -> Self {
        let physical = Region::Host(Resource::Physical);
        Self { list: vec![physical], numbers: HashMap::from([(physical, 0)]), storage: HashMap::new() }
    }
}

impl Regions {
    #[inline]
    pub(super) fn numbered(&self, number: u32) -> Option<&Region> {
        self.list.get(number as usize)
    }
}

/// In cells: the offset, then the rest. A pointer that is out of bounds is undefined, and a null one acts so.
#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub(super) region: Region,
    pub(super) offset: u64,
    pub(super) matrix: MatrixLayout,
}

impl Pointer {
    pub(super) fn to(region: Region) -> Self {
        Self { region, offset: 0, matrix: MatrixLayout::default() }
    }

    pub(super) fn moved(self, distance: u64) -> Self {
        Self { offset: self.offset.wrapping_add(distance), ..self }
    }
}

/// An image or a sampler as a cell: 12 bits of set, 28 of binding and 24 of array element.
fn handle(first: Binding, index: u64) -> u64 {
    u64::from(first.set) << 52 | u64::from(first.binding) << 24 | index.wrapping_add(first.element.into()) & 0xff_ffff
}

pub(super) fn binding_of(handle: u64) -> Binding {
    Binding {
        set: (handle >> 52) as u32,
        binding: (handle >> 24) as u32 & 0xfff_ffff,
        element: handle as u32 & 0xff_ffff,
    }
}

/// A scalar that went through memory depends on its address too.
#[inline]
fn through(trace: &mut Trace, address: Origin, slot: Slot) -> Slot {
    if address == Origin::NONE {
        return slot;
    }
    Slot { origin: trace.push(Cause::Moved, [slot.origin, address, Origin::NONE], slot.bits), ..slot }
}

impl Machine<'_> {
    /// The second cell has the region's number in its low half, and the matrix layout above.
    pub(super) fn encode(&mut self, Pointer { region, offset, matrix }: Pointer) -> Cells {
        let Regions { list, numbers, .. } = &mut self.regions;
        let number = *numbers.entry(region).or_insert_with(|| {
            list.push(region);
            list.len() as u32 - 1
        });
        smallvec![Some(offset), Some(u64::from(number) | matrix.to_bits())]
    }

    /// Makes a pointer one of the initial slots.
    pub(super) fn fix_pointer(&mut self, id: Id, span: Span, pointer: Pointer) {
        for (index, cell) in span.range().zip(self.encode(pointer)) {
            self.current.slots[index] = Slot::new(cell, Origin::NONE);
        }
        self.code.is_fixed[id] = true;
    }

    /// The inverse of [`encode`](Self::encode); `None` for an undefined pointer, or a null one that is not physical.
    #[inline]
    pub(super) fn pointer(&self, id: Id) -> Result<Option<Pointer>, Halt> {
        let &[offset, rest] = self.slots(id)? else { return Ok(None) };
        let Some((offset, rest)) = offset.cell().zip(rest.cell()) else { return Ok(None) };
        let class = || self.module.storage_class(self.module.type_of(id));
        if rest == 0 && class() != Some(StorageClass::PhysicalStorageBuffer) {
            return Ok(None);
        }
        let region = *self.regions.numbered(rest as u32).supported()?;
        Ok(Some(Pointer { region, offset, matrix: MatrixLayout::from_bits(rest) }))
    }

    pub(super) fn pointee(&self, pointer: Id) -> Result<Id, Halt> {
        self.module.pointee(self.module.type_of(pointer)).supported()
    }

    /// The invocation's own slots that a fixed pointer leads to.
    fn fixed_target(&self, pointer: Id, len: u32) -> Option<Span> {
        match self.pointer(pointer).ok()?.filter(|_| self.code.is_fixed[pointer])? {
            Pointer { region: Region::Local(variable), offset, .. } => variable.part(offset, len),
            _ => None,
        }
    }

    fn pointer_slot(&self, pointer: Id) -> Result<u32, Halt> {
        Ok(self.span(pointer)?.part(0, PAIR as u32).supported()?.start)
    }

    pub(super) fn plan_load(&self, load: view::Load<'_>) -> Result<Action, Halt> {
        let to = self.span(load.inst.id())?;
        Ok(match self.fixed_target(load.pointer, to.len) {
            Some(from) => Action::Copy(Move { from, to: to.start }),
            None => Action::Load { pointer: self.pointer_slot(load.pointer)?, to },
        })
    }

    pub(super) fn plan_store(&self, store: view::Store<'_>) -> Result<Action, Halt> {
        let from = self.span(store.object)?;
        Ok(match self.fixed_target(store.pointer, from.len) {
            Some(to) => Action::Copy(Move { from, to: to.start }),
            None => Action::Store { pointer: self.pointer_slot(store.pointer)?, from },
        })
    }

    /// Where the pointer in these slots leads, if that is to slots as well.
    #[inline]
    fn slots_behind(&self, pointer: u32, len: u32) -> Option<Region> {
        let offset = self.current.slots[pointer as usize].cell()?;
        match self.regions.numbered(self.current.slots[pointer as usize + 1].cell()? as u32)? {
            Region::Local(variable) => variable.part(offset, len).map(Region::Local),
            Region::Shared(variable) => variable.part(offset, len).map(Region::Shared),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn load_planned(&mut self, inst: Inst, pointer: u32, to: Span) -> Result<(), Halt> {
        let address = self.current.slots[pointer as usize].origin;
        match self.slots_behind(pointer, to.len) {
            Some(Region::Local(from)) => {
                for (to, from) in to.range().zip(from.range()) {
                    self.current.slots[to] = through(&mut self.trace, address, self.current.slots[from]);
                }
            }
            Some(Region::Shared(from)) if self.shared[from.range()].iter().all(|slot| slot.is_defined) => {
                for (to, from) in to.range().zip(from.range()) {
                    self.current.slots[to] = through(&mut self.trace, address, self.shared[from]);
                }
            }
            _ => {
                let load: view::Load<'_> = self.module.inst(inst).fields();
                let value = self.load_slots(load.pointer, load.inst.ty())?;
                to.range().zip(value).for_each(|(to, slot)| self.current.slots[to] = slot);
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn store_planned(&mut self, inst: Inst, pointer: u32, from: Span) -> Result<(), Halt> {
        let address = self.current.slots[pointer as usize].origin;
        match self.slots_behind(pointer, from.len) {
            Some(Region::Local(to)) => {
                for (to, from) in to.range().zip(from.range()) {
                    self.current.slots[to] = through(&mut self.trace, address, self.current.slots[from]);
                }
            }
            Some(Region::Shared(to)) => {
                for (to, from) in to.range().zip(from.range()) {
                    self.shared[to] = through(&mut self.trace, address, self.current.slots[from]);
                }
            }
            _ => {
                let view::Store { pointer, object, .. } = self.module.inst(inst).fields();
                let value = Slots::from_slice(&self.current.slots[from.range()]);
                self.store_slots(pointer, self.module.type_of(object), &value)?;
            }
        }
        Ok(())
    }

    /// A load on the general path. What the running instruction computes then comes from this value too.
    pub(super) fn load(&mut self, pointer: Id, ty: Id) -> Result<Cells, Halt> {
        let value = self.load_slots(pointer, ty)?;
        self.operands_origin = value.iter().fold(self.operands_origin, |all, slot| self.trace.join(all, slot.origin));
        Ok(value.iter().map(|slot| slot.cell()).collect())
    }

    /// Stores what the running instruction has computed.
    pub(super) fn store(&mut self, pointer: Id, ty: Id, value: &[Cell]) -> Result<(), Halt> {
        let value: Slots = value.iter().map(|&cell| self.computed(cell)).collect();
        self.store_slots(pointer, ty, &value)
    }

    pub(super) fn load_slots(&mut self, pointer: Id, ty: Id) -> Result<Slots, Halt> {
        self.spend(ACCESS_COST + self.size(ty)?);
        let Some(value) = self.pointer(pointer)?.map(|pointer| self.read(pointer, ty)).transpose()?.flatten() else {
            self.outcome.has_read_out_of_bounds = true;
            return Ok(Slots::from_elem(Slot::UNDEFINED, self.size(ty)?));
        };
        let address = self.slots(pointer)?[0].origin;
        Ok(value.into_iter().map(|slot| through(&mut self.trace, address, slot)).collect())
    }

    pub(super) fn store_slots(&mut self, pointer: Id, ty: Id, value: &[Slot]) -> Result<(), Halt> {
        self.spend(ACCESS_COST + value.len());
        let target = self.pointer(pointer)?.ok_or(Halt::OutOfBounds)?;
        let address = self.slots(pointer)?[0].origin;
        let value: Slots = value.iter().map(|&slot| through(&mut self.trace, address, slot)).collect();
        self.write(target, ty, &value)
    }

    /// Whether a scalar at this offset lies within a resource.
    fn holds(&self, Place { resource, offset }: Place, scalar: Scalar) -> bool {
        let unsized_end = if resource == Resource::Physical { u64::MAX } else { SEEDED_END };
        let end = self.outcome.given_size(resource).unwrap_or(unsized_end);
        offset.checked_add(size_of(scalar)).is_some_and(|last| last <= end)
    }

    /// `None` if out of bounds.
    pub(super) fn read(&mut self, Pointer { region, offset, matrix }: Pointer, ty: Id) -> Result<Option<Slots>, Halt> {
        let size = self.size(ty)? as u32;
        let mut value = Slots::new();
        match region {
            Region::Local(variable) => {
                return Ok(variable.part(offset, size).map(|part| self.current.slots[part.range()].into()));
            }
            Region::Shared(variable) => {
                let Some(part) = variable.part(offset, size) else { return Ok(None) };
                for (index, (leaf, _)) in part.range().zip(self.leaves(ty, matrix)?) {
                    value.push(self.read_shared(variable, index, leaf));
                }
            }
            Region::Uniform { first, is_paired } => {
                for (index, (leaf, _)) in (0..).zip(self.leaves(ty, matrix)?) {
                    let cell = offset.wrapping_add(index);
                    value.push(match leaf {
                        Leaf::Number(_) => self.read_host(Resource::Buffer(first).at(cell.wrapping_mul(WIDEST)), leaf),
                        _ => Slot::new(Some(handle(first, if is_paired { cell / PAIR } else { cell })), Origin::NONE),
                    });
                }
            }
            Region::Host(resource) => {
                for (leaf, byte) in self.leaves(ty, matrix)? {
                    let place = resource.at(offset.wrapping_add(byte));
                    if self.outcome.steps > self.conditions.step_limit {
                        // The next step reports the limit.
                        return Ok(None);
                    }
                    value.push(match self.holds(place, leaf.scalar()) {
                        true if leaf != Leaf::Region => self.read_host(place, leaf),
                        false if !self.is_robust(region) => return Ok(None),
                        _ => Slot::new(Some(0), Origin::NONE),
                    });
                }
            }
            Region::Buffers(_) => return Err(Halt::Unsupported),
        }
        Ok(Some(value))
    }

    /// What no invocation of a sample has written is taken to come from one of those that do not run.
    fn read_shared(&mut self, variable: Span, index: usize, leaf: Leaf) -> Slot {
        let slot = self.shared[index];
        let Leaf::Number(scalar) = leaf else { return slot };
        if slot.is_defined || slot.origin != Origin::NONE || !self.is_sample() {
            return slot;
        }
        self.outcome.lacks_invocations = true;
        self.spend(READ_COST);
        let bits = self.source.seeds.of_data(variable.len).scalar(index as u32 - variable.start, scalar);
        Slot::new(Some(bits), self.trace.constant(bits))
    }

    pub(super) fn read_host(&mut self, place: Place, leaf: Leaf) -> Slot {
        let scalar = leaf.scalar();
        if let Some((_, written)) = self.outcome.write_over(place, size_of(scalar)) {
            self.spend(WRITE_COST);
            let cell = self.outcome.read(place, scalar, &mut self.source);
            return Slot::new(cell, self.trace.follow(Cause::Moved, written.origin, cell.unwrap_or(0)));
        }
        let seeded = self.source.seeded_count();
        let is_given = self.outcome.given_size(place.resource).is_some();
        let cell = match leaf {
            Leaf::Address if !is_given => Some(self.source.address(place)),
            _ => self.outcome.initial(place, scalar, &mut self.source),
        };
        self.spend(READ_COST + SEED_COST * (self.source.seeded_count() - seeded));
        let bits = cell.unwrap_or(0);
        let is_free = !is_given && leaf != Leaf::Address && !matches!(place.resource, Resource::Texel { .. });
        let knob = Knob::Input(Input::Memory(place));
        Slot::new(cell, if is_free { self.trace.read(knob, scalar, bits) } else { self.trace.constant(bits) })
    }

    pub(super) fn write_host(&mut self, place: Place, scalar: Scalar, slot: Slot) {
        self.spend(WRITE_COST);
        let written = Written { scalar, cell: slot.cell(), origin: slot.origin };
        self.outcome.write_as(self.current.index, place, written, &mut self.source);
    }

    pub(super) fn write(
        &mut self,
        Pointer { region, offset, matrix }: Pointer,
        ty: Id,
        value: &[Slot],
    ) -> Result<(), Halt> {
        let (slots, variable) = match region {
            Region::Local(variable) => (&mut self.current.slots, variable),
            Region::Shared(variable) => (&mut self.shared, variable),
            Region::Host(_) if self.current.is_discarded => return Ok(()),
            Region::Host(resource) => {
                for ((leaf, byte), &slot) in self.leaves(ty, matrix)?.into_iter().zip(value) {
                    let place = resource.at(offset.wrapping_add(byte));
                    let is_inside = self.holds(place, leaf.scalar());
                    if !is_inside && !self.is_robust(region) {
                        return Err(Halt::OutOfBounds);
                    }
                    if is_inside && leaf != Leaf::Region {
                        self.write_host(place, leaf.scalar(), slot);
                    }
                    if self.outcome.steps > self.conditions.step_limit {
                        // The next step reports the limit.
                        break;
                    }
                }
                return Ok(());
            }
            Region::Uniform { .. } | Region::Buffers(_) => return Err(Halt::Unsupported),
        };
        slots[variable.part(offset, value.len() as u32).ok_or(Halt::OutOfBounds)?.range()].copy_from_slice(value);
        Ok(())
    }
}
