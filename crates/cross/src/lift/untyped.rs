//! Untyped pointers. Each use says what type lies behind the pointer, and that type is found in the declared one.
//!
//! A buffer that is seen as another type as a whole gets a second variable with the same binding. A number may be seen as
//! another of its size. Any other view of memory is refused, since shading languages cannot say it.

use spirv_kit_grammar::{Capability, Decoration, Effects, Op, StorageClass};
use spirv_kit_ir::{self as ir, Id, Module, view, view_family};

use super::heaps::Heaps;
use super::{Language, Lifter};
use crate::collections::HashMap;
use crate::error::Result;
use crate::tree::{Base, Decorations, Expr, Kind, Member, Storage, StructDef, Ty, Type, Var};

view_family! {
    /// An access chain that names the type that it starts from.
    pub(super) struct UntypedChain<'m> {
        base_type: Id,
        base: Id,
        indexes: &'m [Id],
    }
    view::UntypedAccessChainKHR | view::UntypedInBoundsAccessChainKHR => { base_type, base, indexes },
}

#[derive(Default)]
pub(super) struct Views {
    /// The variable that shows a buffer of the module as a type.
    aliases: HashMap<(Id, Ty), Var>,
    /// Present if the target has descriptor heaps.
    pub(super) heaps: Option<Heaps>,
}

impl Views {
    pub(super) fn for_module(module: &Module, language: Language) -> Option<Box<Self>> {
        let is_needed = module.features().has_capability(Capability::UntypedPointersKHR);
        is_needed
            .then(|| Box::new(Self { heaps: language.has_descriptor_heaps.then(Heaps::default), ..Self::default() }))
    }
}

impl<'m> Lifter<'m> {
    #[inline]
    pub(super) fn is_untyped(&self, pointer: Id) -> bool {
        self.untyped.is_some()
            && matches!(self.module.ty(self.module.type_of(pointer)), ir::Type::UntypedPointer { .. })
    }

    /// A chain into a descriptor heap has no place yet, if it leads to the descriptor of a buffer.
    pub(super) fn untyped_chain(&mut self, chain: UntypedChain<'m>) -> Result<Option<Expr>> {
        if self.is_heap(chain.base) {
            return self.heap_element(&chain);
        }
        let ty = self.ty(chain.base_type);
        let base = self.place_holding(chain.base, ty)?;
        self.access_chain(base, chain.indexes).map(Some)
    }

    pub(super) fn untyped_array_length(&mut self, length: view::UntypedArrayLengthKHR, ty: Ty) -> Result<Expr> {
        let structure = self.ty(length.structure);
        let operands = [self.place_holding(length.pointer, structure)?, self.program.uint(length.array_member)];
        Ok(self.operation(Kind::Op(Op::ArrayLength), ty, &operands, Op::ArrayLength.effects()))
    }

    pub(super) fn untyped_texel_pointer(&mut self, texel: view::UntypedImageTexelPointerEXT) -> Result<Expr> {
        let image_type = self.ty(texel.image_type);
        let operands =
            [self.place_holding(texel.image, image_type)?, self.value(texel.coordinate)?, self.value(texel.sample)?];
        let image =
            self.program.as_image(image_type).ok_or_else(|| self.invalid("the type is not that of an image"))?;
        let ty = self.program.intern(image.texel);
        Ok(self.operation(Kind::Op(Op::ImageTexelPointer), ty, &operands, Effects::PURE))
    }

    pub(super) fn untyped_load(&mut self, load: view::Load<'m>) -> Result<Expr> {
        let ty = self.ty(load.inst.ty());
        let place = self.place_of_size(load.pointer, ty)?;
        let value = self.load_with(place, load.memory_access.flags());
        self.reinterpret(value, ty)
    }

    pub(super) fn untyped_store(&mut self, store: view::Store<'m>) -> Result<()> {
        let value = self.value(store.object)?;
        let place = self.place_of_size(store.pointer, self.program[value].ty)?;
        self.note_access(place, store.memory_access.flags());
        let value = self.reinterpret(value, self.program[place].ty)?;
        self.store_as(place, value)
    }

    /// The number that an atomic instruction works on. `lifted` is what its pointer stands for.
    pub(super) fn atomic_cell(&mut self, atomic: view::Atomic<'m>, lifted: Expr) -> Result<Expr> {
        if self.program[lifted].kind == Kind::Op(Op::ImageTexelPointer) {
            return Ok(lifted);
        }
        let ty = self.ty(atomic.value.map_or(atomic.inst.ty(), |value| self.module.type_of(value)));
        self.place_holding(atomic.pointer, ty)
    }

    fn reinterpret(&mut self, value: Expr, ty: Ty) -> Result<Expr> {
        match self.program.as_number(ty) {
            _ if self.program[value].ty == ty => Ok(value),
            Some(_) => Ok(self.operation(Kind::Op(Op::Bitcast), ty, &[value], Effects::PURE)),
            None => self.program.copy_as(value, ty),
        }
    }

    /// The place of type `ty` at which a pointer points.
    fn place_holding(&mut self, pointer: Id, ty: Ty) -> Result<Expr> {
        self.find_place(pointer, ty, |held| held == ty)
    }

    /// The same, or else a scalar or vector there whose bits can be cast to `ty`.
    fn place_of_size(&mut self, pointer: Id, ty: Ty) -> Result<Expr> {
        let wanted = self.program.as_number(ty).filter(|number| !number.is_matrix());
        let Some(wanted) = wanted else { return self.place_holding(pointer, ty) };
        let alike = [Base::Int, Base::Uint, Base::Float].map(|base| self.program.intern(wanted.with_base(base)));
        self.find_place(pointer, ty, |held| held == ty || alike.contains(&held))
    }

    fn find_place(&mut self, pointer: Id, ty: Ty, fits: impl Fn(Ty) -> bool) -> Result<Expr> {
        if let Some(place) = self.heap_buffer(pointer, ty)? {
            return Ok(place);
        }
        let Some(whole) = self.known_value(pointer) else { return self.alias(pointer, ty) };
        let mut place = if self.program.is_place(whole) { whole } else { self.place(pointer)? };
        while !fits(self.program[place].ty) {
            let held = self.program[place].ty;
            let starts_with_part = match self.program[held] {
                Type::Struct(handle) => self.program[handle]
                    .members
                    .first()
                    .is_some_and(|first| first.decorations.get(Decoration::Offset).is_none_or(|offset| offset == 0)),
                Type::Array { .. } => true,
                // The first column of a matrix need not be contiguous.
                Type::Number(number) => !number.is_scalar() && !number.is_matrix(),
                _ => false,
            };
            if !starts_with_part {
                let variable = self.program.as_variable(whole).map(|var| self.program[var].id);
                return self.alias(variable.unwrap_or(pointer), ty);
            }
            place = self.program.part(place, 0);
        }
        Ok(place)
    }

    /// A place of type `ty` at the start of the buffer whose variable is `buffer`.
    fn alias(&mut self, buffer: Id, ty: Ty) -> Result<Expr> {
        let variable = self.module.def_as::<view::AnyVariable>(buffer);
        let is_buffer = |class: &StorageClass| matches!(*class, StorageClass::StorageBuffer | StorageClass::Uniform);
        let is_array =
            self.known_value(buffer).is_some_and(|place| matches!(self.program.type_of(place), Type::Array { .. }));
        let Some(class) = variable.map(|variable| variable.storage_class).filter(is_buffer).filter(|_| !is_array)
        else {
            return Err(self
                .program
                .unsupported("an untyped pointer sees this memory as a type that it does not hold"));
        };
        let known = self.untyped.as_ref().and_then(|views| views.aliases.get(&(buffer, ty)).copied());
        let var = known.unwrap_or_else(|| {
            let block = self.as_block(ty);
            let var = self.variable(buffer, block, Storage::Global(class));
            self.program[var].decorations.remove(Decoration::Restrict);
            if let Some(original) = self.known_value(buffer).and_then(|place| self.program.as_variable(place)) {
                self.program[original].decorations.remove(Decoration::Restrict);
            }
            self.program.globals.push(var);
            self.untyped.iter_mut().for_each(|views| _ = views.aliases.insert((buffer, ty), var));
            var
        });
        let place = self.program.place(var);
        Ok(self.within_block(place, ty))
    }

    /// `ty` if it is a block, and else a new block with that as its only member.
    pub(super) fn as_block(&mut self, ty: Ty) -> Ty {
        if self.program.as_struct(ty).is_some_and(|handle| self.program[handle].is_block()) {
            return ty;
        }
        let name = self.program.texts.intern("value");
        let value = Member { name, ty, decorations: Decorations::from_iter([(Decoration::Offset, 0)]) };
        let name = self.program.texts.intern("View");
        let decorations = Decorations::from_iter([(Decoration::Block, 0)]);
        self.program.add_struct(StructDef { id: Id::NONE, name, decorations, members: vec![value] })
    }

    /// Undoes [`as_block`](Self::as_block) for a place.
    pub(super) fn within_block(&mut self, block: Expr, ty: Ty) -> Expr {
        if self.program[block].ty == ty { block } else { self.program.part(block, 0) }
    }
}
