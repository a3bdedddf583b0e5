//! Memory that the host can see: what was written, over what was there.

use std::collections::{BTreeMap, BTreeSet};

use smallvec::SmallVec;
use spirv_kit_eval::{Scalar, Shape, Value};
use spirv_kit_ir::grammar::StorageClass as Class;

use crate::place::WIDEST;
use crate::seed::Inputs;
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

/// All that a run wrote.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// No two entries overlap.
    written: BTreeMap<Place, (Scalar, Cell)>,
    given: Buffers,
    inputs: Inputs,
    pub(crate) steps: u64,
    pub(crate) has_read_out_of_bounds: bool,
    /// Whether a made-up answer took the place of a device's.
    pub(crate) is_modelled: bool,
    pub(crate) has_divergent_descriptor: bool,
    /// Where one invocation changed what another had written. Kept only for buffers that the caller gave.
    pub(crate) contested: BTreeSet<Place>,
    last_writers: BTreeMap<Place, u32>,
    pub(crate) stage_inputs: Vec<StageInput>,
}

impl Outcome {
    pub(crate) fn new(inputs: Inputs, given: Buffers) -> Self {
        Self { given, inputs, ..Self::default() }
    }

    /// The last scalar written to each place, in the order of the places.
    pub fn writes(&self) -> impl Iterator<Item = (Place, Value)> {
        self.written().map(|(place, scalar, cell)| (place, Value::new(Shape::scalar(scalar), [cell])))
    }

    /// The inputs of the stage, with which another implementation can repeat the run.
    pub fn stage_inputs(&self) -> &[StageInput] {
        &self.stage_inputs
    }

    /// Whether the run read through an index that was undefined or out of bounds. Such a read gives an undefined value.
    pub fn has_read_out_of_bounds(&self) -> bool {
        self.has_read_out_of_bounds
    }

    pub(crate) fn written(&self) -> impl Iterator<Item = (Place, Scalar, Cell)> {
        self.written.iter().map(|(&place, &(scalar, cell))| (place, scalar, cell))
    }

    /// The size of a buffer whose contents the caller gave.
    pub(crate) fn given_size(&self, resource: Resource) -> Option<u64> {
        self.given.get(&resource).map(|bytes| bytes.len() as u64)
    }

    pub(crate) fn overlapping(&self, place: Place, size: u64) -> impl Iterator<Item = (Place, Scalar, Cell)> {
        let Place { resource, offset } = place;
        let near = self.written.range(..resource.at(offset.saturating_add(size))).rev();
        near.map(|(&place, &(scalar, cell))| (place, scalar, cell)).take_while(move |&(other, scalar, _)| {
            other.resource == resource && other.offset.saturating_add(size_of(scalar)) > offset
        })
    }

    pub(crate) fn read(&self, place: Place, scalar: Scalar) -> Cell {
        let size = size_of(scalar);
        match self.overlapping(place, size).next() {
            None => self.initial(place, scalar),
            Some((start, written, cell)) if start == place && size_of(written) == size => cell,
            // The scalar was written in other pieces than it is read in, so it is put together byte by byte.
            Some(_) => (0..size).try_fold(0, |bits, index| {
                let byte = place.resource.at(place.offset.wrapping_add(index));
                let shifted = match self.overlapping(byte, 1).next() {
                    Some((start, _, cell)) => cell? >> (8 * (byte.offset - start.offset)),
                    None => self.initial(place, scalar)? >> (8 * index),
                };
                Some(bits | (shifted & 0xff) << (8 * index))
            }),
        }
    }

    pub(crate) fn write(&mut self, place: Place, scalar: Scalar, cell: Cell) {
        // A seeded pointer that is stored where it came from changes nothing.
        if scalar == Scalar::Int(64) && cell == Some(self.inputs.address(place)) && cell == self.read_address(place) {
            return;
        }
        let size = size_of(scalar);
        let covered = place.offset..place.offset.saturating_add(size);
        // An older scalar that this one covers only in part falls apart into the bytes that remain.
        let partly = |&(start, written, _): &(Place, Scalar, Cell)| start != place || size_of(written) != size;
        let split: SmallVec<[_; WIDEST as usize]> = self.overlapping(place, size).filter(partly).collect();
        for (start, written, old) in split {
            self.written.remove(&start);
            for index in 0..size_of(written) {
                let offset = start.offset.wrapping_add(index);
                if !covered.contains(&offset) {
                    self.written.insert(place.resource.at(offset), (BYTE, old.map(|bits| bits >> (8 * index) & 0xff)));
                }
            }
        }
        self.written.insert(place, (scalar, cell));
    }

    pub(crate) fn write_as(&mut self, invocation: u32, place: Place, scalar: Scalar, cell: Cell) {
        if self.given.contains_key(&place.resource)
            && self.last_writers.insert(place, invocation).is_some_and(|last| last != invocation)
            && self.read(place, scalar) != cell
        {
            self.contested.insert(place);
        }
        self.write(place, scalar, cell);
    }

    /// A physical pointer: seeded far from all others, unless someone has written it.
    pub(crate) fn read_address(&self, place: Place) -> Cell {
        let is_seeded = self.overlapping(place, WIDEST).next().is_none() && !self.given.contains_key(&place.resource);
        if is_seeded { Some(self.inputs.address(place)) } else { self.read(place, Scalar::Int(64)) }
    }

    fn initial(&self, place: Place, scalar: Scalar) -> Cell {
        match (place.resource, self.given.get(&place.resource)) {
            // What a caller passes in goes back to it, even from a module that does not declare it.
            (
                Resource::Output {
                    invocation,
                    vertex,
                    port: port @ Port::Unlocated(Class::IncomingRayPayloadKHR | Class::IncomingCallableDataKHR, _),
                },
                _,
            ) => Some(self.inputs.scalar((invocation, vertex, port), scalar)),
            (Resource::Output { .. }, _) => None,
            // `OpNop`: nothing happened.
            (Resource::Event { .. }, _) => Some(0),
            (_, Some(bytes)) => {
                let bytes = bytes.get(usize::try_from(place.offset).ok()?..)?.get(..size_of(scalar) as usize)?;
                Some(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
            }
            (_, None) => Some(self.inputs.scalar(place, scalar)),
        }
    }
}
