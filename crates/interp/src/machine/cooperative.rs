//! Cooperative matrices whose scope is the subgroup.
//!
//! Which invocation holds which element is the device's choice. Here elements are numbered row by row and dealt out to
//! the lanes in turn. Where that does not come out even, the last lanes hold the first elements once more.

use spirv_kit_eval::Operation::Core;
use spirv_kit_eval::{MultiplyAdd, Scalar, Shape, Value};
use spirv_kit_ir::grammar::{CooperativeMatrixLayout as Order, CooperativeMatrixOperands};
use spirv_kit_ir::{Id, view};

use super::memory::{Pointer, Region};
use super::{Cells, Invocation, Machine, Slot};
use crate::Cell;
use crate::error::{Halt, Supported};
use crate::outcome::size_of;
use crate::trace::Origin;

/// What it costs to find an element in memory.
const ELEMENT_COST: usize = 6;

/// The size of a cooperative matrix.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Grid {
    pub(super) rows: u64,
    pub(super) columns: u64,
}

impl Grid {
    pub(super) fn len(self) -> u64 {
        self.rows.saturating_mul(self.columns)
    }
}

/// A matrix in memory.
struct Stored {
    start: Pointer,
    grid: Grid,
    component: Scalar,
    is_row_major: bool,
    /// The bytes from one row or column to the next.
    stride: u64,
    /// The scalar type by which memory is read, and its bytes.
    unit: Id,
    unit_size: u64,
}

impl Stored {
    /// The unit that holds an element, and the element's first bit within it.
    fn locate(&self, element: u64) -> (Pointer, u64) {
        let row = element / self.grid.columns;
        let column = element % self.grid.columns;
        let (major, minor) = if self.is_row_major { (row, column) } else { (column, row) };
        let bytes = major.wrapping_mul(self.stride).wrapping_add(minor * size_of(self.component));
        match self.start.region {
            Region::Host(_) => (self.start.moved(bytes), 0),
            _ => (self.start.moved(bytes / self.unit_size), bytes % self.unit_size * 8),
        }
    }
}

impl Machine<'_> {
    /// The numbers that the current invocation's elements have, before they wrap at the size of the matrix.
    fn own_elements(&self, ty: Id) -> Result<impl Iterator<Item = u64> + use<>, Halt> {
        let lanes = u64::from(self.lanes);
        let lane = u64::from(self.current.index) % lanes;
        Ok((0..self.size(ty)? as u64).map(move |index| index * lanes + lane))
    }

    /// `None` if the pointer or the stride is undefined.
    fn stored(&mut self, ty: Id, pointer: Id, order: Id, stride: Option<Id>) -> Result<Option<Stored>, Halt> {
        let grid = self.layouts[ty].cooperative.supported()?;
        let component = self.layouts[ty].component.supported()?;
        let is_row_major = match self.scalar(order)?.map(|order| Order(order as u32)) {
            Some(Order::RowMajorKHR) => true,
            Some(Order::ColumnMajorKHR) => false,
            _ => return Err(Halt::Unsupported),
        };
        let Some((start, stride)) = self.pointer(pointer)?.zip(self.scalar(stride.supported()?)?) else {
            return Ok(None);
        };
        // The stride counts what the pointer points to, which need not be the component.
        let component_type = self.module.element_type(ty, 0).supported()?;
        let pointee = self.module.pointee(self.module.type_of(pointer)).unwrap_or(component_type);
        let shape = self.layouts[pointee].shape.supported()?;
        let stride = stride.wrapping_mul(shape.len() as u64 * size_of(shape.scalar));
        let (unit, unit_size) = match start.region {
            Region::Host(_) => (component_type, size_of(component)),
            _ => (self.module.component_type(pointee), size_of(shape.scalar)),
        };
        self.spend(ELEMENT_COST * self.size(ty)?);
        let stored = Stored { start, grid, component, is_row_major, stride, unit, unit_size };
        (unit_size >= size_of(component)).then_some(Some(stored)).supported()
    }

    pub(super) fn load_matrix(&mut self, load: view::CooperativeMatrixLoadKHR<'_>) -> Result<Cells, Halt> {
        let ty = load.inst.ty();
        let Some(stored) = self.stored(ty, load.pointer, load.memory_layout, load.stride)? else {
            return self.filled(ty, None);
        };
        let mut cells = Cells::new();
        for element in self.own_elements(ty)? {
            let (pointer, shift) = stored.locate(element % stored.grid.len());
            let slot = self.read(pointer, stored.unit)?.and_then(|slots| slots.first().copied());
            self.outcome.has_read_out_of_bounds |= slot.is_none();
            let slot = slot.unwrap_or(Slot::UNDEFINED);
            self.operands_origin = self.trace.join(self.operands_origin, slot.origin);
            cells.push(slot.cell().map(|bits| bits >> shift & stored.component.mask()));
        }
        Ok(cells)
    }

    pub(super) fn store_matrix(&mut self, store: view::CooperativeMatrixStoreKHR<'_>) -> Result<(), Halt> {
        let ty = self.module.type_of(store.object);
        let stored = self.stored(ty, store.pointer, store.memory_layout, store.stride)?.ok_or(Halt::OutOfBounds)?;
        if stored.unit_size != size_of(stored.component) {
            return Err(Halt::Unsupported);
        }
        for (element, cell) in self.own_elements(ty)?.zip(self.get(store.object)?) {
            if element < stored.grid.len() {
                let slot = self.computed(cell);
                self.write(stored.locate(element).0, stored.unit, &[slot])?;
            }
        }
        Ok(())
    }

    /// All elements of a matrix, and their origin.
    fn whole_matrix(&mut self, id: Id, group: &[Invocation]) -> Result<(Vec<Cell>, Origin), Halt> {
        let layout = &self.layouts[self.module.type_of(id)];
        let grid = layout.cooperative.supported()?;
        let component = layout.component.supported()?;
        // Lanes that are not there leave their elements undefined, unless they were only left out of the run.
        let absent = self.is_sample().then(|| self.source.seeds.scalar(grid.len(), component));
        let mut elements = vec![absent; grid.len() as usize];
        self.spend(elements.len() / 4);
        let (members, origin) = self.members(Some(id), group)?;
        for member in members {
            let own = elements.iter_mut().skip(member.lane as usize).step_by(self.lanes as usize);
            own.zip(member.value).for_each(|(element, cell)| *element = cell);
        }
        Ok((elements, origin))
    }

    pub(super) fn multiply_matrices(
        &mut self,
        product: view::CooperativeMatrixMulAddKHR<'_>,
        group: &mut [Invocation],
    ) -> Result<(), Halt> {
        let view::CooperativeMatrixMulAddKHR { inst, a, b, c, cooperative_matrix_operands: flags, .. } = product;
        let layouts = [a, b, c, inst.id()].map(|id| &self.layouts[self.module.type_of(id)]);
        let [Some(left), Some(right), Some(addend), Some(result)] = layouts.map(|layout| layout.cooperative) else {
            return Err(Halt::Unsupported);
        };
        if left.columns != right.rows
            || result != addend
            || result != (Grid { rows: left.rows, columns: right.columns })
        {
            return Err(Halt::Unsupported);
        }
        let scalars = layouts.map(|layout| layout.component.unwrap_or(Scalar::Bool));
        let sum = MultiplyAdd { scalars, flags: flags.unwrap_or(CooperativeMatrixOperands(0)) };
        let (a, origin_of_a) = self.whole_matrix(a, group)?;
        let (b, origin_of_b) = self.whole_matrix(b, group)?;
        let origin = self.trace.join(origin_of_a, origin_of_b);
        self.outcome.is_modelled = true;
        self.give_each(inst, group, origin, |machine, _| {
            let addends = machine.get(c)?;
            machine.spend(addends.len() * (ELEMENT_COST + left.columns as usize));
            if machine.outcome.steps > machine.conditions.step_limit {
                // The next step reports the limit.
                return machine.filled(inst.ty(), None);
            }
            let element = |(number, addend): (u64, Cell)| {
                let number = number % result.len();
                let row = &a[(number / result.columns * left.columns) as usize..][..left.columns as usize];
                let column = b.iter().skip((number % result.columns) as usize).step_by(right.columns as usize);
                let exact = sum.apply(row.iter().zip(column).map(|(a, b)| Some([(*a)?, (*b)?])), addend?);
                let exact = Value::new(Shape::scalar(scalars[3]), [exact]);
                machine.conditions.variation.disturb_result(Core(inst.op()), &exact).component(0)
            };
            Ok(machine.own_elements(inst.ty())?.zip(addends).map(element).collect())
        })
    }
}
