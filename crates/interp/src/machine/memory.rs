//! Pointers, loads and stores.

use hashbrown::HashMap;
use smallvec::smallvec;
use spirv_kit_eval::Scalar;
use spirv_kit_ir::grammar::{Decoration, StorageClass};
use spirv_kit_ir::{Id, InstRef, Type, view, view_family};

use super::layout::{Leaf, MatrixLayout, Part};
use super::{Cells, Machine, Span};
use crate::error::{Halt, Supported};
use crate::outcome::size_of;
use crate::{Binding, Cell, Resource};

/// What `OpArrayLength` gives at least for a seeded buffer. Such a buffer has no end, so no access is past it.
const SEEDED_LENGTH: u64 = 24;
/// An offset this great in a seeded buffer can only come from a negative or wild index.
const SEEDED_END: u64 = 1 << 40;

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

view_family! {
    /// An access chain of any typed kind.
    struct Chain<'m> { base: Id, element: Option<Id>, indexes: &'m [Id] }
    view::AnyAccessChain => { base, indexes; element = None },
    view::AnyPtrAccessChain => { base, element, indexes; element = Some(element) },
}

/// An image or a sampler as a cell: 12 bits of set, 28 of binding and 24 of array element.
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
    /// The second cell has the region's number in bits 0 to 31, the matrix stride up to bit 47, and `RowMajor` in bit 48.
    pub(super) fn encode(&mut self, Pointer { region, offset, matrix }: Pointer) -> Cells {
        let Regions { list, numbers, .. } = &mut self.regions;
        let number = *numbers.entry(region).or_insert_with(|| {
            list.push(region);
            list.len() as u32 - 1
        });
        let rest = u64::from(number) | u64::from(matrix.stride) << 32 | u64::from(matrix.is_row_major) << 48;
        smallvec![Some(offset), Some(rest)]
    }

    /// The inverse of [`encode`](Self::encode); `None` for an undefined pointer, or a null one that is not physical.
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
        let chain: Chain<'_> = inst.fields();
        let Some(pointer) = self.follow(chain)? else { return Ok(smallvec![None; 2]) };
        // Without `NonUniform`, a device may use one invocation's index into an array of buffers for all of them.
        if matches!(self.pointer(chain.base)?, Some(Pointer { region: Region::Buffers { .. }, .. }))
            && let Some((invocation, region)) =
                self.regions.chosen.insert(inst.id(), (self.current.index, pointer.region))
            && self.decoration(inst.id(), None, Decoration::NonUniform).is_none()
        {
            self.outcome.has_divergent_descriptor |= invocation != self.current.index && region != pointer.region;
        }
        Ok(self.encode(pointer))
    }

    /// Where a chain leads; `None` if an index is undefined or out of bounds.
    fn follow(&self, Chain { base, element, indexes, .. }: Chain<'_>) -> Result<Option<Pointer>, Halt> {
        let Some(Pointer { mut region, mut offset, matrix }) = self.pointer(base)? else { return Ok(None) };
        let mut part = Part::whole(self.pointee(base)?, matrix);
        if let Some(element) = element {
            let Some(element) = self.index(element)? else { return Ok(None) };
            let stride = self.stride(base, region)?;
            if element != 0 && (stride == 0 || matches!(region, Region::Buffers { .. })) {
                return Err(Halt::Unsupported);
            }
            offset = offset.wrapping_add(element.wrapping_mul(stride));
        }
        for &index in indexes {
            let Some(index) = self.index(index)? else { return Ok(None) };
            let count = self.layouts[part.ty].count;
            // A robust device checks only the end of the buffer, so an index past an array reaches what follows it.
            let unchecked = || {
                let first = self.element(part, 0)?;
                let stride = u64::from(self.layouts[part.ty].array_stride);
                let byte = first.byte.wrapping_add(index.wrapping_mul(stride));
                (stride != 0 && self.is_robust(region)).then_some(Part { byte, ..first })
            };
            let Some(element) = self.element(part, index).or_else(unchecked) else {
                return self.size(part.ty).map(|_| None);
            };
            part = element;
            if let Region::Buffers { set, binding } = region {
                // Nested arrays of buffers count as one flat array of descriptors.
                offset = offset.wrapping_mul(count).wrapping_add(index);
                part = Part::whole(part.ty, matrix);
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

    pub(super) fn pointer_difference(&self, difference: view::PtrDiff<'_>) -> Result<Cells, Halt> {
        let view::PtrDiff { inst, operand_1: a, operand_2: b, .. } = difference;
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

    pub(super) fn array_length(&self, query: view::ArrayLength<'_>) -> Result<Cells, Halt> {
        let block = query.structure;
        let Some(Pointer { region, offset, matrix }) = self.pointer(block)? else { return Ok(smallvec![None]) };
        let Region::Host(resource) = region else { return Err(Halt::Unsupported) };
        let array = self.element(Part::whole(self.pointee(block)?, matrix), query.array_member.into()).supported()?;
        let stride = self.layouts[array.ty].array_stride.into();
        Ok(smallvec![match self.outcome.given_size(resource) {
            Some(size) => size.saturating_sub(offset.wrapping_add(array.byte)).checked_div(stride),
            None => Some(SEEDED_LENGTH + self.trial.inputs.key.with(resource).0 % 16),
        }])
    }

    /// Whether a scalar at this offset lies within a resource.
    fn holds(&self, resource: Resource, offset: u64, scalar: Scalar) -> bool {
        let unsized_end = if resource == Resource::Physical { u64::MAX } else { SEEDED_END };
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
