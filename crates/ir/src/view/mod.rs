//! Instructions with their operands by name.
//!
//! Each core opcode has a view of its own name, generated from the grammar, whose fields are its operands in snake
//! case. Each of the usual extended sets has a module of views, such as [`glsl`]. A *family* such as
//! [`AnyAccessChain`] or [`Atomic`] covers several opcodes, and [`view_family!`](crate::view_family) declares more.
//!
//! ```
//! use spirv_kit_ir::grammar::{MemoryAccess, Op};
//! use spirv_kit_ir::{Editor, Id, InstRef, view};
//!
//! /// `view` tests the opcode.
//! fn is_volatile_store(inst: InstRef<'_>) -> bool {
//!     inst.view::<view::Store>().is_some_and(|store| store.memory_access.contains(MemoryAccess::Volatile))
//! }
//!
//! /// `fields` is for an opcode that is known already.
//! fn written_pointer(inst: InstRef<'_>) -> Option<Id> {
//!     match inst.op() {
//!         Op::Store => Some(inst.fields::<view::Store>().pointer),
//!         Op::CopyMemory => Some(inst.fields::<view::CopyMemory>().target),
//!         _ => None,
//!     }
//! }
//!
//! /// A constant of the view gives an operand's position.
//! fn store_instead(editor: &mut Editor, store: spirv_kit_ir::Inst, value: Id) {
//!     editor.set_operand(store, view::Store::OBJECT, value);
//! }
//! ```

mod families;
mod mask;
mod reader;

pub use self::families::*;
pub use self::mask::Mask;
pub(crate) use self::reader::Reader;
pub use crate::generated::extended_views::*;
pub use crate::generated::views::*;
use crate::{InstRef, Module, Section};

/// The operands of one opcode, or of a family of them, by name.
pub trait View<'m>: Sized {
    /// Whether `inst` has one of the view's opcodes.
    fn describes(inst: InstRef<'m>) -> bool;

    /// Names the operands of an instruction that the view [describes](Self::describes).
    /// Prefer [`InstRef::view`] and [`InstRef::fields`], which check that.
    fn read(inst: InstRef<'m>) -> Self;
}

impl<'m> InstRef<'m> {
    /// Its operands by name, if it has one of the view's opcodes.
    #[inline(always)]
    pub fn view<V: View<'m>>(self) -> Option<V> {
        if V::describes(self) { Some(V::read(self)) } else { None }
    }

    /// Its operands by name, where the caller has tested the opcode already.
    ///
    /// # Panics
    /// With debug assertions on, if the view is for other opcodes.
    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn fields<V: View<'m>>(self) -> V {
        debug_assert!(V::describes(self), "`{self:?}` was read as a {}", std::any::type_name::<V>());
        V::read(self)
    }

    /// Whether it has one of the view's opcodes.
    #[inline]
    pub fn is<V: View<'m>>(self) -> bool {
        V::describes(self)
    }
}

impl Module {
    /// The instructions of a section that fit a view.
    pub fn views<'m, V: View<'m>>(&'m self, section: Section) -> impl Iterator<Item = V> + use<'m, V> {
        self.section(section).filter_map(InstRef::view)
    }

    /// The definition of `id`, if it fits a view.
    #[inline]
    pub fn def_as<'m, V: View<'m>>(&'m self, id: crate::Id) -> Option<V> {
        self.def(id)?.view()
    }

    /// The entry points, in order.
    pub fn entry_points(&self) -> impl Iterator<Item = EntryPoint<'_>> {
        self.views(Section::EntryPoints)
    }

    /// The addressing and memory models.
    pub fn memory_model(&self) -> Option<MemoryModel<'_>> {
        self.views(Section::MemoryModel).next()
    }
}
