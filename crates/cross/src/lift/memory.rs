//! Variables, pointers and loads. A logical pointer becomes the place that it points to.

use spirv_kit_grammar::{Decoration, Effects, MemoryAccess, Op, StorageClass};
use spirv_kit_ir::{Id, InstRef, view};

use super::Lifter;
use crate::error::Result;
use crate::tree::{BinaryOp, Expr, Kind, Storage, Ty, Type};

impl<'m> Lifter<'m> {
    pub(super) fn is_address(&self, ty: Id) -> bool {
        self.module.storage_class(ty).is_some_and(|class| self.holds_addresses(class))
    }

    /// Whether pointers into a storage class are values.
    pub(super) fn holds_addresses(&self, class: StorageClass) -> bool {
        class == StorageClass::PhysicalStorageBuffer
            || self.has_buffer_addresses && class == StorageClass::StorageBuffer
    }

    /// Whether a type is a pointer that the tree has as a place, and not as a value.
    pub(super) fn is_logical_pointer(&self, ty: Id) -> bool {
        self.module.pointee(ty).is_some() && !self.is_address(ty)
    }

    /// The place that the pointer `id` points to.
    #[inline]
    pub(super) fn place(&mut self, id: Id) -> Result<Expr> {
        let expr = self.operand(id)?;
        if self.program.is_place(expr) { Ok(expr) } else { self.pointee(id, expr) }
    }

    fn pointee(&mut self, id: Id, expr: Expr) -> Result<Expr> {
        match self.program.type_of(expr) {
            _ if matches!(self.program[expr].kind, Kind::Op(Op::ImageTexelPointer)) => Ok(expr),
            Type::Pointer(pointee) => Ok(self.program.add(Kind::Deref, pointee, &[expr])),
            _ => Err(self.program.unsupported(format_args!("the pointer {id} does not lead to one known variable"))),
        }
    }

    pub(super) fn access_chain(&mut self, mut place: Expr, indices: &[Id]) -> Result<Expr> {
        for &id in indices {
            let index = self.value(id)?;
            place = self.element(place, index)?;
        }
        Ok(place)
    }

    /// The place that lies `steps` elements from what the pointer `base` points to.
    pub(super) fn neighbour(&mut self, base: Id, steps: Id) -> Result<Expr> {
        let place = self.place(base)?;
        let steps = self.value(steps)?;
        let pointer_type = self.module.type_of(base);
        if self.program.as_literal(steps) == Some(0) {
            Ok(place)
        } else if self.is_address(pointer_type) {
            let stride = self.annotations.of(pointer_type).get(Decoration::ArrayStride).unwrap_or(0);
            let pointer = self.value(base)?;
            let moved = self.program.offset_address(pointer, steps, stride, self.program[pointer].ty);
            Ok(self.program.add(Kind::Deref, self.program[place].ty, &[moved]))
        } else if matches!(self.program[place].kind, Kind::Index) {
            let [array, index] = self.program.operands(place);
            let start = self.program.convert(index, self.program.number_of(steps));
            let is_first = self.program.as_literal(start) == Some(0);
            let index = if is_first { steps } else { self.program.binary(BinaryOp::Add, start, steps) };
            Ok(self.program.element(array, index))
        } else {
            Err(self.program.unsupported("only a pointer to an element of an array can be moved"))
        }
    }

    /// One of two places that differ only in their indices.
    pub(super) fn select_place(&mut self, condition: Expr, left: Expr, right: Expr) -> Result<Expr> {
        let [left_base, left_index] = self.program.operands(left);
        let [right_base, right_index] = self.program.operands(right);
        match self.program[left].kind {
            _ if left == right => Ok(left),
            kind @ Kind::Member(index) if kind == self.program[right].kind => {
                self.select_place(condition, left_base, right_base).and_then(|base| self.part(base, index))
            }
            Kind::Index if matches!(self.program[right].kind, Kind::Index) => {
                let base = self.select_place(condition, left_base, right_base)?;
                let right_index = self.program.convert(right_index, self.program.number_of(left_index));
                let index = self.program.ternary(condition, left_index, right_index);
                Ok(self.program.element(base, index))
            }
            _ => Err(self.program.unsupported("pointers can be chosen between only if they lead into the same array")),
        }
    }

    /// Under Vulkan's memory model each access says what shading languages say of the variable.
    pub(super) fn note_access(&mut self, place: Expr, access: MemoryAccess) {
        // A barrier can make a non-private access available or visible, so that needs coherent memory too.
        let shared =
            MemoryAccess::MakePointerAvailable | MemoryAccess::MakePointerVisible | MemoryAccess::NonPrivatePointer;
        if access.intersects(shared)
            && let Some(var) =
                self.program.root(place).filter(|&var| self.program[var].class() == Some(StorageClass::StorageBuffer))
        {
            self.program[var].decorations.set(Decoration::Coherent, 0);
        }
    }

    /// No variable in a function can hold a handle. One that is given a single handle stands for that.
    fn keep_handle(&mut self, place: Expr, handle: Id) -> Result<()> {
        let handle = self.value(handle)?;
        let is_local = matches!(self.program[place].kind, Kind::Var(var) if self.program[var].is_local());
        if !is_local || self.handles.insert(place, handle).is_some() {
            return Err(self
                .program
                .unsupported("a variable that holds a handle must be local, and be written only once"));
        }
        Ok(())
    }

    pub(super) fn store(&mut self, store: view::Store<'m>) -> Result<()> {
        if self.is_untyped(store.pointer) {
            return self.untyped_store(store);
        }
        let place = self.place(store.pointer)?;
        self.note_access(place, store.memory_access.flags());
        if self.program.is_opaque(self.program[place].ty) {
            return self.keep_handle(place, store.object);
        }
        let value = self.value(store.object)?;
        self.store_as(place, value)
    }

    pub(super) fn copy_memory(&mut self, copy: view::CopyMemory<'m>) -> Result<()> {
        if self.is_untyped(copy.target) || self.is_untyped(copy.source) {
            return Err(self.program.unsupported("a copy through an untyped pointer has no translation"));
        }
        let target = self.place(copy.target)?;
        let source = self.place(copy.source)?;
        // Without a second mask, the first is for both.
        let source_access = if copy.memory_access_2.is_present() { copy.memory_access_2 } else { copy.memory_access };
        self.note_access(target, copy.memory_access.flags());
        let value = self.load_with(source, source_access.flags());
        self.store_as(target, value)
    }

    /// Stores a value whose type may have another layout than that of the place.
    pub(super) fn store_as(&mut self, place: Expr, value: Expr) -> Result<()> {
        let value = self.program.copy_as(value, self.program[place].ty)?;
        self.program.store(place, value);
        Ok(())
    }

    pub(super) fn load(&mut self, load: view::Load<'m>) -> Result<Expr> {
        if self.is_untyped(load.pointer) {
            return self.untyped_load(load);
        }
        let place = self.place(load.pointer)?;
        if let Some(&handle) = self.handles.get(&place) {
            return Ok(handle);
        }
        if self.is_logical_pointer(load.inst.ty()) {
            return Err(self.program.unsupported("a logical pointer cannot be kept in a variable"));
        }
        Ok(self.load_with(place, load.memory_access.flags()))
    }

    pub(super) fn load_with(&mut self, place: Expr, access: MemoryAccess) -> Expr {
        let load = self.program.load(place);
        self.note_access(place, access);
        // With a side effect, a volatile load is neither moved, repeated nor dropped.
        if access.contains(MemoryAccess::Volatile) && !self.program.is_opaque(self.program[load].ty) {
            self.program[load].effects = Effects::READS | Effects::WRITES;
        }
        load
    }

    /// The type of what a variable holds.
    pub(super) fn held_type(&self, variable: InstRef<'m>) -> Option<Id> {
        let untyped = variable.view::<view::UntypedVariableKHR>();
        untyped.map_or_else(|| self.module.pointee(variable.ty()), |untyped| untyped.data_type)
    }

    pub(super) fn has_zero(&self, ty: Ty) -> bool {
        !self.program.is_opaque(ty) && !matches!(self.program[self.program.innermost(ty)], Type::Unknown(_))
    }

    pub(super) fn local_variable(&mut self, inst: InstRef<'m>) -> Result<Expr> {
        let ty = self.ty(self.held_type(inst).unwrap_or_default());
        let var = self.variable(inst.id(), ty, Storage::Local);
        let place = self.program.place(var);
        if let Some(initializer) = inst.fields::<view::AnyVariable>().initializer {
            let value = self.value(initializer)?;
            self.program.store(place, value);
        } else if self.zeroes_variables && self.program.is_aggregate(ty) && self.has_zero(ty) {
            // Numbers are left to `ZeroDeclarations`, which knows which of them are written first anyway.
            let zero = self.program.zero(ty);
            self.program.store(place, zero);
        }
        Ok(place)
    }
}
