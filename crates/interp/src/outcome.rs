//! Memory that the host can see: what was written, over what was there.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashSet;
use smallvec::SmallVec;
use spirv_kit_eval::{Scalar, Shape, Value};
use spirv_kit_ir::Id;
use spirv_kit_ir::grammar::StorageClass as Class;

use crate::place::WIDEST;
use crate::source::Source;
use crate::trace::Origin;
use crate::{Buffers, Cell, Place, Port, Resource};

pub(crate) const BYTE: Scalar = Scalar::Int(8);

/// The bytes that a scalar takes in memory.
pub(crate) fn size_of(scalar: Scalar) -> u64 {
    if scalar == Scalar::Bool { 4 } else { scalar.width().div_ceil(8).into() }
}

/// A scalar that an invocation was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct StageInput {
    /// The index of the invocation.
    pub invocation: u32,
    /// The index into an input that is an array of vertices, or zero.
    pub vertex: u32,
    /// Which scalar.
    pub port: Port,
    /// Its bits.
    pub bits: u64,
}

/// The last scalar that was written to a place.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Written {
    pub(crate) scalar: Scalar,
    pub(crate) cell: Cell,
    pub(crate) origin: Origin,
}

/// All that a run wrote.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// No two entries overlap.
    written: BTreeMap<Place, Written>,
    /// The resources of those places. Most reads are of others, and need not search.
    changed: HashSet<Resource>,
    given: Buffers,
    pub(crate) steps: u64,
    pub(crate) workgroup_size: [u32; 3],
    /// The invocations that ran, and those of the whole workgroup or patch.
    pub(crate) invocations_run: u32,
    pub(crate) invocation_count: u32,
    /// Whether invocations that did not run would have had a say, through a barrier or a subgroup operation.
    pub(crate) lacks_invocations: bool,
    /// How often an invocation waited at a barrier, and how often one wrote atomically.
    pub(crate) barrier_count: u64,
    pub(crate) atomic_count: u64,
    pub(crate) has_read_out_of_bounds: bool,
    /// Whether a made-up answer took the place of a device's.
    pub(crate) is_modelled: bool,
    pub(crate) has_divergent_descriptor: bool,
    /// Where one invocation changed what another had written. Kept only for buffers that the caller gave.
    pub(crate) contested: BTreeSet<Place>,
    last_writers: BTreeMap<Place, u32>,
    /// The buffer that each access chain into an array of buffers last chose, and for which invocation.
    pub(crate) chosen_buffers: BTreeMap<Id, (u32, Resource)>,
    pub(crate) stage_inputs: Vec<StageInput>,
}

impl Outcome {
    pub(crate) fn new(given: Buffers) -> Self {
        Self { given, ..Self::default() }
    }

    /// The last scalar written to each place, in the order of the places.
    pub fn writes(&self) -> impl Iterator<Item = (Place, Value)> {
        self.written().map(|(place, written)| (place, Value::new(Shape::scalar(written.scalar), [written.cell])))
    }

    /// The inputs of the stage, with which another implementation can repeat the run.
    pub fn stage_inputs(&self) -> &[StageInput] {
        &self.stage_inputs
    }

    /// Whether the run read through an index that was undefined or out of bounds. Such a read gives an undefined value.
    pub fn has_read_out_of_bounds(&self) -> bool {
        self.has_read_out_of_bounds
    }

    /// The steps that the same run may take with errors put in, which are slow and can lengthen its loops.
    pub(crate) fn limit_of_rerun(&self) -> u64 {
        self.steps.saturating_mul(25).saturating_add(100_000)
    }

    pub(crate) fn written(&self) -> impl ExactSizeIterator<Item = (Place, Written)> {
        self.written.iter().map(|(&place, &written)| (place, written))
    }

    /// The size of a buffer whose contents the caller gave.
    pub(crate) fn given_size(&self, resource: Resource) -> Option<u64> {
        self.given.get(&resource).map(|bytes| bytes.len() as u64)
    }

    fn overlapping(&self, place: Place, size: u64) -> impl Iterator<Item = (Place, Written)> {
        let Place { resource, offset } = place;
        let near = self.written.range(..resource.at(offset.saturating_add(size))).rev();
        near.map(|(&place, &written)| (place, written)).take_while(move |&(other, written)| {
            other.resource == resource && other.offset.saturating_add(size_of(written.scalar)) > offset
        })
    }

    /// A write that covers some of these bytes.
    pub(crate) fn write_over(&self, place: Place, size: u64) -> Option<(Place, Written)> {
        self.changed.contains(&place.resource).then(|| self.overlapping(place, size).next())?
    }

    pub(crate) fn read(&self, place: Place, scalar: Scalar, source: &mut Source) -> Cell {
        let size = size_of(scalar);
        match self.write_over(place, size) {
            None => self.initial(place, scalar, source),
            Some((start, written)) if start == place && size_of(written.scalar) == size => written.cell,
            // The scalar was written in other pieces than it is read in, so it is put together byte by byte.
            Some(_) => (0..size).try_fold(0, |bits, index| {
                let byte = place.resource.at(place.offset.wrapping_add(index));
                let shifted = match self.write_over(byte, 1) {
                    Some((start, written)) => written.cell? >> (8 * (byte.offset - start.offset)),
                    None => self.initial(place, scalar, source)? >> (8 * index),
                };
                Some(bits | (shifted & 0xff) << (8 * index))
            }),
        }
    }

    pub(crate) fn write(&mut self, place: Place, new: Written) {
        if !self.changed.insert(place.resource) {
            self.split_around(place, size_of(new.scalar));
        }
        self.written.insert(place, new);
    }

    /// An older scalar that these bytes cover only in part falls apart into the bytes that remain.
    fn split_around(&mut self, place: Place, size: u64) {
        let covered = place.offset..place.offset.saturating_add(size);
        let partly = |&(start, old): &(Place, Written)| start != place || size_of(old.scalar) != size;
        let split: SmallVec<[_; WIDEST as usize]> = self.overlapping(place, size).filter(partly).collect();
        for (start, old) in split {
            self.written.remove(&start);
            for index in 0..size_of(old.scalar) {
                let offset = start.offset.wrapping_add(index);
                if !covered.contains(&offset) {
                    let cell = old.cell.map(|bits| bits >> (8 * index) & 0xff);
                    self.written.insert(place.resource.at(offset), Written { scalar: BYTE, cell, ..old });
                }
            }
        }
    }

    pub(crate) fn write_as(&mut self, invocation: u32, place: Place, new: Written, source: &mut Source) {
        if self.given.contains_key(&place.resource)
            && self.last_writers.insert(place, invocation).is_some_and(|last| last != invocation)
            && self.read(place, new.scalar, source) != new.cell
        {
            self.contested.insert(place);
        }
        self.write(place, new);
    }

    pub(crate) fn initial(&self, place: Place, scalar: Scalar, source: &mut Source) -> Cell {
        match (place.resource, self.given.get(&place.resource)) {
            // What a caller passes in goes back to it, even from a module that does not declare it.
            (
                Resource::Output {
                    invocation,
                    vertex,
                    port: port @ Port::Unlocated(Class::IncomingRayPayloadKHR | Class::IncomingCallableDataKHR, _),
                },
                _,
            ) => Some(source.stage(invocation, vertex, port, scalar)),
            (Resource::Output { .. }, _) => None,
            // `OpNop`: nothing happened.
            (Resource::Event { .. }, _) => Some(0),
            (_, Some(bytes)) => {
                let bytes = bytes.get(usize::try_from(place.offset).ok()?..)?.get(..size_of(scalar) as usize)?;
                Some(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
            }
            (_, None) => Some(source.memory(place, scalar)),
        }
    }
}
