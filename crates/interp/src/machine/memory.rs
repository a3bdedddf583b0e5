//! Pointers, loads and stores.

use hashbrown::HashMap;
use smallvec::smallvec;
use spirv_kit_eval::Scalar;
use spirv_kit_ir::grammar::Op;
use spirv_kit_ir::{Id, InstRef, Type};

use super::layout::{Leaf, MatrixLayout, Part};
use super::{Cells, Machine, Span};
use crate::outcome::size_of;
use crate::stop::{Halt, Supported};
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
}

impl Default for Regions {
    fn default() -> Self {
        let physical = Region::Host(Resource::Physical);
        Self { list: vec![physical], numbers: HashMap::from([(physical, 0)]), of_variable: HashMap::new() }
    }
}

/// In cells: the offset, then the rest. A pointer that is out of bounds is undefined.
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
        Ok(self.follow(inst)?.map_or(smallvec![None; 2], |pointer| self.encode(pointer)))
    }

    fn follow(&self, chain: InstRef<'_>) -> Result<Option<Pointer>, Halt> {
        let (base, mut indices) = (chain.id_at(0), chain.ids_from(1));
        let Some(Pointer { mut region, mut offset, matrix }) = self.pointer(base)? else { return Ok(None) };
        let mut part = Part::whole(self.pointee(base)?, matrix);
        if matches!(chain.op(), Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
            let Some(element) = self.index(*indices.split_off_first().supported()?)? else { return Ok(None) };
            let stride = match region {
                Region::Host(_) => self.layouts[self.module.type_of(base)].array_stride.into(),
                _ => self.size(part.ty)? as u64,
            };
            if element != 0 && (stride == 0 || matches!(region, Region::Buffers { .. })) {
                return Err(Halt::Unsupported);
            }
            offset = offset.wrapping_add(element.wrapping_mul(stride));
        }
        for &index in indices {
            let Some(index) = self.index(index)? else { return Ok(None) };
            let count = self.layouts[part.ty].count;
            let Some(element) = self.element(part, index) else {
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
        Ok(Some(Pointer { region, offset: offset.wrapping_add(distance), matrix: part.matrix }))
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
                self.leaves(ty, matrix)?.into_iter().map(cell).collect()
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
                    if !self.holds(resource, place.offset, leaf.scalar()) {
                        return Err(Halt::OutOfBounds);
                    }
                    if leaf != Leaf::Region {
                        self.outcome.write(place, leaf.scalar(), cell);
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
