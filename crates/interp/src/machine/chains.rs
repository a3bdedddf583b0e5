//! Access chains, and other arithmetic on pointers.

use smallvec::smallvec;
use spirv_kit_eval::Scalar;
use spirv_kit_ir::grammar::Decoration;
use spirv_kit_ir::{Id, Inst, Type, view, view_family};

use super::code::{Action, Chain, Distance, Index, Rows};
use super::layout::{MatrixLayout, PAIR, Part};
use super::memory::{Pointer, Region};
use super::{Cells, Machine, Slot};
use crate::error::{Halt, Supported};
use crate::trace::{Knob, Origin};
use crate::{Binding, Cell, Input, Resource};

/// What a chain costs that its plan cannot follow.
const DETOUR_COST: usize = 20;

view_family! {
    /// An access chain of any kind. An untyped one states the type of its base.
    pub(super) struct AnyChain<'m> { base: Id, base_type: Option<Id>, element: Option<Id>, indexes: &'m [Id] }
    view::AnyAccessChain => { base, indexes; base_type = None, element = None },
    view::AnyPtrAccessChain => { base, element, indexes; base_type = None, element = Some(element) },
    view::UntypedAccessChainKHR | view::UntypedInBoundsAccessChainKHR
        => { base, base_type, indexes; base_type = Some(base_type), element = None },
    view::UntypedPtrAccessChainKHR | view::UntypedInBoundsPtrAccessChainKHR
        => { base, base_type, element, indexes; base_type = Some(base_type), element = Some(element) },
}

view_family! {
    /// A question for the length of a runtime array.
    pub(super) struct LengthQuery<'m> { pointer: Id, block: Option<Id>, array_member: u32 }
    view::ArrayLength => { structure: pointer, array_member; block = None },
    view::UntypedArrayLengthKHR => { pointer, structure, array_member; block = Some(structure) },
}

fn distance(from: Part, to: Part) -> Option<Distance> {
    Some(Distance {
        cells: to.cell.checked_sub(from.cell)?.try_into().ok()?,
        bytes: to.byte.checked_sub(from.byte)?.try_into().ok()?,
    })
}

impl Machine<'_> {
    /// `None` for a chain that always leads to the same place, which is put among the initial slots.
    pub(super) fn plan_chain(&mut self, chain: AnyChain<'_>) -> Option<Action> {
        let Some(to) = self.spans[chain.inst.id()].filter(|span| u64::from(span.len) == PAIR) else {
            return Some(Action::Fail(Halt::Unsupported));
        };
        let is_constant = |&index: &Id| self.module.int_value(index).is_some();
        if self.code.is_fixed[chain.base]
            && chain.indexes.iter().all(is_constant)
            && let Ok(Some(pointer)) = self.follow(chain)
        {
            self.fix_pointer(chain.inst.id(), to, pointer);
            return None;
        }
        Some(self.sum_indices(chain, to.start).map_or(Action::General, Action::Chain))
    }

    fn sum_indices(&mut self, chain: AnyChain<'_>, to: u32) -> Option<Chain> {
        let base = self.spans[chain.base].filter(|span| u64::from(span.len) == PAIR)?.start;
        let whole = Part::whole(self.pointee(chain.base).ok()?, MatrixLayout::default());
        let mut part = whole;
        let mut indices = Vec::new();
        for &index in chain.indexes {
            let Scalar::Int(width) = self.layouts[self.module.type_of(index)].component? else { return None };
            let positive = self.layouts[part.ty].count.min(1 << (width - 1));
            if let Some(constant) = self.module.int_value(index) {
                part = self.element(part, constant).filter(|_| constant < positive)?;
                continue;
            }
            let first = self.element(part, 0).filter(|_| !matches!(self.module.ty(part.ty), Type::Struct { .. }))?;
            let stride = distance(first, self.element(part, 1).unwrap_or(first))?;
            indices.push(Index { slot: self.first_slot(index).ok()?, end: positive.try_into().ok()?, stride });
            part = first;
        }
        let distance = distance(whole, part)?;
        Some(Chain { base, to, distance, matrix: part.matrix, indices: Rows::append(&mut self.code.indices, indices) })
    }

    #[inline]
    pub(super) fn follow_planned(&mut self, inst: Inst, chain: Chain) -> Result<(), Halt> {
        if self.follow_simply(chain).is_none() {
            self.spend(DETOUR_COST);
            self.run_general(inst)?;
        }
        Ok(())
    }

    /// `None` unless the base is an ordinary pointer and all indices are in bounds.
    #[inline]
    fn follow_simply(&mut self, chain: Chain) -> Option<()> {
        let start = self.current.slots[chain.base as usize];
        let rest = self.current.slots[chain.base as usize + 1].cell()?;
        // The plan knows nothing of a matrix layout that the base brings with it. Zero may be a null pointer.
        let number = u32::try_from(rest).ok().filter(|&number| number != 0)?;
        let is_in_bytes = match self.regions.numbered(number)? {
            Region::Host(_) if !self.conditions.variation.robust_buffers => true,
            Region::Host(_) | Region::Buffers(_) => return None,
            _ => false,
        };
        let length = |distance: Distance| u64::from(if is_in_bytes { distance.bytes } else { distance.cells });
        let mut offset = start.cell()?.wrapping_add(length(chain.distance));
        let mut origin = start.origin;
        for index in chain.indices.of(&self.code.indices) {
            let slot = self.current.slots[index.slot as usize];
            let value = slot.cell().filter(|&value| value < index.end.into())?;
            offset = offset.wrapping_add(value * length(index.stride));
            origin = self.trace.join(origin, slot.origin);
        }
        self.current.slots[chain.to as usize] = Slot::new(Some(offset), origin);
        self.current.slots[chain.to as usize + 1] = Slot::new(Some(rest | chain.matrix.to_bits()), Origin::NONE);
        Some(())
    }

    /// Indices are signed.
    fn index(&self, id: Id) -> Result<Cell, Halt> {
        let scalar = self.layouts[self.module.type_of(id)].shape.supported()?.scalar;
        Ok(self.scalar(id)?.map(|bits| scalar.to_i64(bits) as u64))
    }

    pub(super) fn access_chain(&mut self, chain: AnyChain<'_>) -> Result<Cells, Halt> {
        let inst = chain.inst;
        let Some(pointer) = self.follow(chain)? else { return Ok(smallvec![None; 2]) };
        // Without `NonUniform`, a device may use one invocation's index into an array of buffers for all of them.
        if matches!(self.pointer(chain.base)?, Some(Pointer { region: Region::Buffers(_), .. }))
            && let Region::Host(buffer) = pointer.region
            && let Some((invocation, earlier)) =
                self.outcome.chosen_buffers.insert(inst.id(), (self.current.index, buffer))
            && self.decoration(inst.id(), None, Decoration::NonUniform).is_none()
        {
            self.outcome.has_divergent_descriptor |= invocation != self.current.index && earlier != buffer;
        }
        Ok(self.encode(pointer))
    }

    /// Where a chain leads; `None` if an index is undefined or out of bounds.
    fn follow(
        &self,
        AnyChain { base, base_type, element, indexes, .. }: AnyChain<'_>,
    ) -> Result<Option<Pointer>, Halt> {
        let Some(Pointer { mut region, mut offset, matrix }) = self.pointer(base)? else { return Ok(None) };
        let mut part = Part::whole(base_type.map_or_else(|| self.pointee(base), Ok)?, matrix);
        if let Some(element) = element {
            let Some(element) = self.index(element)? else { return Ok(None) };
            let stride = self.stride(base, region)?;
            if element != 0 && (stride == 0 || matches!(region, Region::Buffers(_))) {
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
            if let Region::Buffers(first) = region {
                // Nested arrays of buffers count as one flat array of descriptors.
                offset = offset.wrapping_mul(count).wrapping_add(index);
                part = Part::whole(part.ty, matrix);
                if matches!(self.module.ty(part.ty), Type::Struct { .. }) {
                    let element = first.element.wrapping_add(std::mem::take(&mut offset) as u32);
                    region = Region::Host(Resource::Buffer(Binding { element, ..first }));
                }
            }
        }
        let distance = if matches!(region, Region::Host(_)) { part.byte } else { part.cell };
        let mask = if self.is_robust(region) { u32::MAX.into() } else { u64::MAX };
        Ok(Some(Pointer { region, offset: offset.wrapping_add(distance) & mask, matrix: part.matrix }))
    }

    pub(super) fn is_robust(&self, region: Region) -> bool {
        self.conditions.variation.robust_buffers && matches!(region, Region::Host(Resource::Buffer(_)))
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

    pub(super) fn array_length(&mut self, query: LengthQuery<'_>) -> Result<(), Halt> {
        let Some(Pointer { region, offset, matrix }) = self.pointer(query.pointer)? else {
            return self.set(query.inst, &[None]);
        };
        let Region::Host(resource) = region else { return Err(Halt::Unsupported) };
        let block = query.block.map_or_else(|| self.pointee(query.pointer), Ok)?;
        let array = self.element(Part::whole(block, matrix), query.array_member.into()).supported()?;
        if let Some(size) = self.outcome.given_size(resource) {
            let stride = self.layouts[array.ty].array_stride.into();
            return self.set(query.inst, &[size.saturating_sub(offset.wrapping_add(array.byte)).checked_div(stride)]);
        }
        let length = self.source.length(resource);
        let origin = self.trace.read(Knob::Input(Input::Length(resource)), Scalar::Int(32), length);
        let slot = self.first_slot(query.inst.id())?;
        self.current.slots[slot as usize] = Slot::new(Some(length), origin);
        Ok(())
    }
}
