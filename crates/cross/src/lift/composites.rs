//! Builds composites and takes them apart.
//!
//! Parts are checked against their types here. Walks into places and constructors therefore go no deeper than types do.

use spirv_kit_ir::{Id, view};

use super::Lifter;
use crate::error::Result;
use crate::tree::{Args, Expr, Kind, Ty, Type};

impl<'m> Lifter<'m> {
    fn check_part(&self, whole: Expr, index: u32) -> Result<()> {
        match self.program.type_of(whole) {
            Type::Struct(handle) if (index as usize) < self.program[handle].members.len() => {}
            Type::Number(number) if !number.is_scalar() => {}
            Type::Array { .. } | Type::CooperativeMatrix { .. } => {}
            Type::Unknown(id) => return Err(self.untranslated(id)),
            _ => return Err(self.invalid(format_args!("the indexed type has no part {index}"))),
        }
        Ok(())
    }

    #[cold]
    fn untranslated(&self, ty: Id) -> crate::Error {
        self.program.unsupported(format_args!("{} has no translation", self.module.op_of(ty)))
    }

    pub(super) fn part(&mut self, whole: Expr, index: u32) -> Result<Expr> {
        self.check_part(whole, index).map(|()| self.program.part(whole, index))
    }

    pub(super) fn part_at(&mut self, whole: Expr, path: &[u32]) -> Result<Expr> {
        path.iter().try_fold(whole, |whole, &index| self.part(whole, index))
    }

    pub(super) fn element(&mut self, whole: Expr, index: Expr) -> Result<Expr> {
        match self.program.as_literal(index) {
            Some(index) => self.part(whole, index as u32),
            None if matches!(self.program.type_of(whole), Type::Struct(_)) => {
                Err(self.invalid("a member's index must be a constant"))
            }
            None => self.check_part(whole, 0).map(|()| self.program.element(whole, index)),
        }
    }

    pub(super) fn construct(&mut self, ty: Ty, parts: &[Expr]) -> Result<Expr> {
        let program = &mut self.program;
        let fits = match program[ty] {
            Type::Unknown(id) => return Err(self.untranslated(id)),
            Type::Number(vector) if !vector.is_matrix() => {
                let components = |&part: &Expr| {
                    let number = program.as_number(program[part].ty)?;
                    (number == vector.with_components(number.components)).then_some(usize::from(number.components))
                };
                !vector.is_scalar()
                    && parts.iter().map(components).sum::<Option<usize>>() == Some(vector.components.into())
            }
            whole => {
                let is_open = matches!(whole, Type::Array { .. } | Type::CooperativeMatrix { .. });
                program.part_count(ty).map_or(is_open, |count| count as usize == parts.len())
                    && parts.iter().zip(0..).all(|(&part, index)| {
                        let expected = program.part_type(ty, index);
                        program.is_assignable(program[part].ty, expected)
                    })
            }
        };
        if !fits {
            return Err(self.invalid("the parts do not fit the composite's type"));
        }
        Ok(self.program.construct(ty, parts))
    }

    /// An array or structure of constants gets a name wherever it is built, or each use would write it out again.
    pub(super) fn named_if_constant(&mut self, id: Id, value: Expr) -> Expr {
        let node = self.program[value];
        let is_built = matches!(node.kind, Kind::Construct) && self.program.is_aggregate(node.ty);
        if is_built && self.program.is_constant(value) { self.named_constant(id, node.ty, value) } else { value }
    }

    pub(super) fn shuffle(&mut self, ty: Ty, first: Id, second: Id, components: &[u32]) -> Result<Expr> {
        let first = self.value(first)?;
        let second = self.value(second)?;
        self.check_part(first, 0).and(self.check_part(second, 0))?;
        let split = u32::from(self.program.number_of(first).components);
        let source = |component: u32| match component {
            // The component is undefined, so any will do.
            u32::MAX => (first, 0),
            _ if component < split => (first, component as u8),
            _ => (second, (component - split) as u8),
        };
        let runs = components.chunk_by(|&a, &b| source(a).0 == source(b).0);
        let parts: Args = runs
            .map(|run| self.program.swizzle(source(run[0]).0, run.iter().map(|&component| source(component).1)))
            .collect();
        self.construct(ty, &parts)
    }

    pub(super) fn replicate(&mut self, ty: Ty, part: Id) -> Result<Expr> {
        let part = self.value(part)?;
        let count = if matches!(self.program[ty], Type::CooperativeMatrix { .. }) {
            1
        } else {
            self.program.parts_to_spell(ty)?
        };
        self.construct(ty, &Args::from_elem(part, count as usize))
    }

    /// A chain of insertions in one block works on one variable.
    pub(super) fn insert(&mut self, insert: view::CompositeInsert<'m>, ty: Ty) -> Result<Expr> {
        let block = insert.inst.block();
        let whole = match self.inserted.remove(&insert.composite) {
            Some((earlier_block, place)) if earlier_block == block => place,
            _ => self.copy_to_temporary(insert.composite, ty)?,
        };
        self.inserted.insert(insert.inst.id(), (block, whole));
        let object = self.value(insert.object)?;
        let part = self.part_at(whole, insert.indexes)?;
        self.program.store(part, object);
        Ok(self.program.load(whole))
    }

    pub(super) fn insert_component(&mut self, insert: view::VectorInsertDynamic<'m>, ty: Ty) -> Result<Expr> {
        let whole = self.copy_to_temporary(insert.vector, ty)?;
        let component = self.value(insert.component)?;
        let part = self.access_chain(whole, &[insert.index])?;
        self.program.store(part, component);
        Ok(self.program.load(whole))
    }

    fn copy_to_temporary(&mut self, value: Id, ty: Ty) -> Result<Expr> {
        let place = self.program.temporary(ty);
        let value = self.value(value)?;
        self.program.store(place, value);
        Ok(place)
    }

    /// The array that `parts` are all the elements of. Compilers copy so between layouts.
    pub(super) fn copied_array(&self, ty: Ty, parts: &[Expr]) -> Option<Expr> {
        let program = &self.program;
        let whole = program.arg(*parts.first()?, 0);
        let is_element = |(&part, position): (&Expr, u64)| {
            let [array, index] = program.operands(part);
            matches!(program[part].kind, Kind::Index) && array == whole && program.as_literal(index) == Some(position)
        };
        let is_whole = program.differ_at_most_in_stride(program[whole].ty, ty);
        (is_whole && parts.iter().zip(0..).all(is_element)).then_some(whole)
    }
}
