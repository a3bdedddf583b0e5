//! Pointers, loads and stores.

use hashbrown::HashMap;
use smallvec::smallvec;
use spirv_kit_eval::Scalar;
use spirv_kit_ir::grammar::{Decoration, Op, StorageClass};
use spirv_kit_ir::{Id, InstRef, Type};

use super::layout::{Leaf, MatrixLayout, Part};
use super::{Cells, Machine, Span};
use crate::error::{Halt, Supported};
use crate::outcome::size_of;
use crate::{Binding, Cell, Resource};

/// What `OpArrayLength` gives at least for a seeded buffer. Such a buffer has no end, so no access is past it.
const SEEDED_LENGTH: u64 = 24;

/// What a pointer points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Region {
    /// A variable in the invocation's cells.
    Local(Span),
    /// A variable in the workgroup's cells.
    Shared(Span),
    /// Images, samplers or loose uniforms, addressed by cell.
    Uniform { set: u32, binding: u32 },
    /// An array of buffers, addressed by element.
    Buffers { set: u32, binding: u32 },
    /// Memory of the host, addressed by byte.
    Host(Resource),
}

/// Numbers the regions, so that a cell can name one. Zero is physical memory, which makes a null pointer all zeros.
pub(super) struct Regions {
    list: Vec<Region>,
    numbers: HashMap<Region, u32>,
    /// The storage of each variable in a function.
    pub(super) of_variable: HashMap<Id, Span>,
    /// The buffer that each access chain into an array of buffers last chose, and for which invocation.
    chosen: HashMap<Id, (u32, Region)>,
}

impl Default for Regions {
    fn default() -> Self {
        let physical = Region::Host(Resource::Physical);
        Self {
            list: vec![physical],
            numbers: HashMap::from([(physical, 0)]),
            of_variable: HashMap::new(),
            chosen: HashMap::new(),
        }
    }
}

/// In cells: the offset, then the rest. A pointer that is out of bounds is undefined, and a null one acts so.
#[derive(Clone, Copy)]
pub(super) struct Pointer {
    region: Region,
    offset: u64,
    matrix: MatrixLayout,
}

impl Pointer {
    pub(super) fn to(region: Region) -> Self {
        Self { region, offset: 0, matrix: MatrixLayout::default() }
    }
}

/// An image or a sampler as a cell.
fn handle(set: u32, binding: u32, element: u64) -> u64 {
    u64::from(set) << 52 | u64::from(binding) << 24 | element & 0xff_ffff
}

pub(super) fn binding_of(handle: u64) -> Binding {
    Binding {
        set: (handle >> 52) as u32,
        binding: (handle >> 24) as u32 & 0xfff_ffff,
        element: handle as u32 & 0xff_ffff,
    }
}

impl Machine<'_> {
    pub(super) fn encode(&mut self, Pointer { region, offset, matrix }: Pointer) -> Cells {
        let Regions { list, numbers, .. } = &mut self.regions;
        let number = *numbers.entry(region).or_insert_with(|| {
            list.push(region);
            list.len() as u32 - 1
        });
        let rest = u64::from(number) | u64::from(matrix.stride) << 32 | u64::from(matrix.is_row_major) << 48;
        smallvec![Some(offset), Some(rest)]
    }

    #[inline]
    fn pointer(&self, id: Id) -> Result<Option<Pointer>, Halt> {
        let &[Some(offset), Some(rest)] = self.get(id)? else { return Ok(None) };
        let class = || self.module.storage_class(self.module.type_of(id));
        if rest == 0 && class() != Some(StorageClass::PhysicalStorageBuffer) {
            return Ok(None);
        }
        let region = *self.regions.list.get(rest as u32 as usize).supported()?;
        let matrix = MatrixLayout { stride: (rest >> 32) as u16, is_row_major: rest >> 48 != 0 };
        Ok(Some(Pointer { region, offset, matrix }))
    }

    pub(super) fn pointee(&self, pointer: Id) -> Result<Id, Halt> {
        self.module.pointee(self.module.type_of(pointer)).supported()
    }

    /// Indices are signed.
    fn index(&self, id: Id) -> Result<Cell, Halt> {
        let scalar = self.layouts[self.module.type_of(id)].shape.supported()?.scalar;
        Ok(self.scalar(id)?.map(|bits| scalar.to_i64(bits) as u64))
    }

    pub(super) fn access_chain(&mut self, inst: InstRef<'_>) -> Result<Cells, Halt> {
        let Some(pointer) = self.follow(inst)? else { return Ok(smallvec![None; 2]) };
        if matches!(self.pointer(inst.id_at(0))?, Some(Pointer { region: Region::Buffers { .. }, .. }))
            && let Some((invocation, region)) =
                self.regions.chosen.insert(inst.id(), (self.current.index, pointer.region))
            && self.decoration(inst.id(), None, Decoration::NonUniform).is_none()
        {
            self.outcome.has_divergent_descriptor |= invocation != self.current.index && region != pointer.region;
        }
        Ok(self.encode(pointer))
    }

    fn follow(&self, chain: InstRef<'_>) -> Result<Option<Pointer>, Halt> {
        let (base, mut indices) = (chain.id_at(0), chain.ids_from(1));
        let Some(Pointer { mut region, mut offset, matrix }) = self.pointer(base)? else { return Ok(None) };
        let mut part = Part::whole(self.pointee(base)?, matrix);
        if matches!(chain.op(), Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
            let Some(element) = self.index(*indices.split_off_first().supported()?)? else { return Ok(None) };
            let stride = self.stride(base, region)?;
            if element != 0 && (stride == 0 || matches!(region, Region::Buffers { .. })) {
                return Err(Halt::Unsupported);
            }
            offset = offset.wrapping_add(element.wrapping_mul(stride));
        }
        for &index in indices {
            let Some(index) = self.index(index)? else { return Ok(None) };
            let count = self.layouts[part.ty].count;
            let unchecked = || {
                let (first, stride) = (self.element(part, 0)?, u64::from(self.layouts[part.ty].array_stride));
                let byte = first.byte.wrapping_add(index.wrapping_mul(stride));
                (stride != 0 && self.is_robust(region)).then_some(Part { byte, ..first })
            };
            let Some(element) = self.element(part, index).or_else(unchecked) else {
                return self.size(part.ty).map(|_| None);
            };
            part = element;
            if let Region::Buffers { set, binding } = region {
                (offset, part) = (offset.wrapping_mul(count).wrapping_add(index), Part::whole(part.ty, matrix));
                if matches!(self.module.ty(part.ty), Type::Struct { .. }) {
                    let element = std::mem::take(&mut offset) as u32;
                    region = Region::Host(Resource::Buffer(Binding { set, binding, element }));
                }
            }
        }
        let distance = if matches!(region, Region::Host(_)) { part.byte } else { part.cell };
        let mask = if self.is_robust(region) { u32::MAX.into() } else { u64::MAX };
        Ok(Some(Pointer { region, offset: offset.wrapping_add(distance) & mask, matrix: part.matrix }))
    }

    fn is_robust(&self, region: Region) -> bool {
        self.trial.variation.robust_buffers && matches!(region, Region::Host(Resource::Buffer(_)))
    }

    pub(super) fn pointer_difference(&self, inst: InstRef<'_>) -> Result<Cells, Halt> {
        let [a, b] = inst.ids();
        let Some((to, from)) = self.pointer(a)?.zip(self.pointer(b)?) else { return Ok(smallvec![None]) };
        let elements = (to.offset.wrapping_sub(from.offset) as i64).checked_div(self.stride(a, to.region)? as i64);
        let mask = self.layouts[inst.ty()].shape.supported()?.scalar.mask();
        Ok(smallvec![elements.filter(|_| to.region == from.region).map(|count| count as u64 & mask)])
    }

    /// The distance between the elements of the array that `pointer` points into.
    fn stride(&self, pointer: Id, region: Region) -> Result<u64, Halt> {
        Ok(match region {
            Region::Host(_) => self.layouts[self.module.type_of(pointer)].array_stride.into(),
            _ => self.size(self.pointee(pointer)?)? as u64,
        })
    }

    pub(super) fn array_length(&self, inst: InstRef<'_>) -> Result<Cells, Halt> {
        let block = inst.id_at(0);
        let Some(Pointer { region, offset, matrix }) = self.pointer(block)? else { return Ok(smallvec![None]) };
        let Region::Host(resource) = region else { return Err(Halt::Unsupported) };
        let array = self.element(Part::whole(self.pointee(block)?, matrix), inst.word_at(1).into()).supported()?;
        let stride = self.layouts[array.ty].array_stride.into();
        Ok(smallvec![match self.outcome.given_size(resource) {
            Some(size) => size.saturating_sub(offset.wrapping_add(array.byte)).checked_div(stride),
            None => Some(SEEDED_LENGTH + self.trial.inputs.key.with(resource).0 % 16),
        }])
    }

    /// Whether a scalar at this offset lies within a resource.
    fn holds(&self, resource: Resource, offset: u64, scalar: Scalar) -> bool {
        let unsized_end = if resource == Resource::Physical { u64::MAX } else { 1 << 40 };
        let end = self.outcome.given_size(resource).unwrap_or(unsized_end);
        offset.checked_add(size_of(scalar)).is_some_and(|last| last <= end)
    }

    pub(super) fn load(&mut self, pointer: Id, ty: Id) -> Result<Cells, Halt> {
        let value = self.pointer(pointer)?.map(|pointer| self.read(pointer, ty)).transpose()?.flatten();
        self.outcome.has_read_out_of_bounds |= value.is_none();
        value.map_or_else(|| self.filled(ty, None), Ok)
    }

    /// `None` if out of bounds.
    fn read(&self, Pointer { region, offset, matrix }: Pointer, ty: Id) -> Result<Option<Cells>, Halt> {
        let size = self.size(ty)?;
        let part = |variable: &[Cell]| variable.get(offset.try_into().ok()?..)?.get(..size).map(Cells::from_slice);
        Ok(match region {
            Region::Local(span) => part(&self.current.cells[span.range()]),
            Region::Shared(span) => part(&self.shared[span.range()]),
            Region::Uniform { set, binding } => {
                let cell = |(index, (leaf, _))| match (leaf, handle(set, binding, offset.wrapping_add(index))) {
                    (Leaf::Number(scalar), name) => Some(self.trial.inputs.scalar(name, scalar)),
                    (_, handle) => Some(handle),
                };
                Some((0..).zip(self.leaves(ty, matrix)?).map(cell).collect())
            }
            Region::Host(resource) => {
                let cell = |(leaf, byte): (Leaf, u64)| {
                    let place = resource.at(offset.wrapping_add(byte));
                    self.holds(resource, place.offset, leaf.scalar()).then(|| match leaf {
                        Leaf::Address => self.outcome.read_address(place),
                        Leaf::Region => Some(0),
                        _ => self.outcome.read(place, leaf.scalar()),
                    })
                };
                let past_the_end = self.is_robust(region).then_some(Some(0));
                self.leaves(ty, matrix)?.into_iter().map(|leaf| cell(leaf).or(past_the_end)).collect()
            }
            Region::Buffers { .. } => return Err(Halt::Unsupported),
        })
    }

    pub(super) fn store(&mut self, pointer: Id, ty: Id, value: &[Cell]) -> Result<(), Halt> {
        let Pointer { region, offset, matrix } = self.pointer(pointer)?.ok_or(Halt::OutOfBounds)?;
        self.outcome.steps += (value.len() / super::CELLS_PER_STEP) as u64;
        let variable = match region {
            Region::Local(span) => &mut self.current.cells[span.range()],
            Region::Shared(span) => &mut self.shared[span.range()],
            Region::Host(_) if self.current.is_discarded => return Ok(()),
            Region::Host(resource) => {
                self.outcome.steps += value.len() as u64;
                for ((leaf, byte), &cell) in self.leaves(ty, matrix)?.into_iter().zip(value) {
                    let place = resource.at(offset.wrapping_add(byte));
                    let is_inside = self.holds(resource, place.offset, leaf.scalar());
                    if !is_inside && !self.is_robust(region) {
                        return Err(Halt::OutOfBounds);
                    }
                    if is_inside && leaf != Leaf::Region {
                        self.outcome.write_as(self.current.index, place, leaf.scalar(), cell);
                    }
                }
                return Ok(());
            }
            Region::Uniform { .. } | Region::Buffers { .. } => return Err(Halt::Unsupported),
        };
        let part = usize::try_from(offset).ok().and_then(|start| variable.get_mut(start..)?.get_mut(..value.len()));
        part.ok_or(Halt::OutOfBounds)?.copy_from_slice(value);
        Ok(())
    }
}
