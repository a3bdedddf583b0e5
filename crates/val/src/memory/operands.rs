//! The memory operands of loads, stores and copies.

use spirv_kit_grammar::{MemoryAccess, StorageClass};
use spirv_kit_ir::{InstRef, view};

use crate::context::{Context, Ty};
use crate::ops::scope::memory_scope;
use crate::report::Check;

rules! {
    /// `MakePointerAvailable` is for writes and `MakePointerVisible` for reads. Both need `NonPrivatePointer`, which
    /// is for memory that invocations share.
    MEMORY_OPERANDS;
    /// The `Aligned` memory operand is a power of two.
    ALIGNED_VALUE;
    /// An access through a PhysicalStorageBuffer pointer has the `Aligned` memory operand.
    PHYSICAL_ACCESS_ALIGNED = "PhysicalStorageBuffer64-04708";
    /// An access through a PhysicalStorageBuffer pointer is aligned to at least the widest scalar that it moves.
    PHYSICAL_ACCESS_ALIGNMENT = "PhysicalStorageBuffer64-06314";
}

/// The memory operands of an instruction: a mask and its parameters.
pub(super) type MemoryOperands<'m> = view::Mask<'m, MemoryAccess>;

/// What one set of memory operands applies to.
#[derive(Clone, Copy)]
pub(super) struct Access {
    read: Option<StorageClass>,
    written: Option<StorageClass>,
    /// The bytes of the widest scalar that is moved.
    widest: u32,
}

impl Access {
    pub(super) fn read(class: StorageClass, moved: &Ty) -> Self {
        Self { read: Some(class), written: None, widest: moved.widest }
    }

    pub(super) fn write(class: StorageClass, moved: &Ty) -> Self {
        Self { read: None, written: Some(class), widest: moved.widest }
    }

    /// The two ends of a copy.
    pub(super) fn and(self, other: Self) -> Self {
        Self { read: self.read.or(other.read), written: self.written.or(other.written), ..self }
    }

    pub(super) fn is_physical(self) -> bool {
        [self.read, self.written].contains(&Some(StorageClass::PhysicalStorageBuffer))
    }

    /// Checks the memory operands, which most accesses leave out.
    #[inline]
    pub(super) fn check(self, cx: &Context, inst: InstRef, mask: MemoryOperands) -> Check {
        if !mask.is_present() && !self.is_physical() { Ok(()) } else { self.check_mask(cx, inst, mask) }
    }

    fn check_mask(self, cx: &Context, inst: InstRef, mask: MemoryOperands) -> Check {
        let is_shared = mask.contains(MemoryAccess::NonPrivatePointer);
        for (flag, class, action) in [
            (MemoryAccess::MakePointerAvailable, self.written, "write"),
            (MemoryAccess::MakePointerVisible, self.read, "read"),
        ] {
            if let Some(scope) = mask.id_of(flag) {
                ensure!(cx, inst, class.is_some(), MEMORY_OPERANDS, "{flag} is only for a {action}");
                ensure!(cx, inst, is_shared, MEMORY_OPERANDS, "{flag} needs NonPrivatePointer too");
                memory_scope(cx, inst, scope)?;
            }
        }
        for class in [self.read, self.written].into_iter().flatten().filter(|_| is_shared) {
            let can_be_shared = is!(class, StorageClass::{
                Uniform | Workgroup | CrossWorkgroup | Generic | Image | StorageBuffer | PhysicalStorageBuffer
            });
            ensure!(cx, inst, can_be_shared, MEMORY_OPERANDS, "NonPrivatePointer is not for the {class} class");
        }
        let Some(alignment) = mask.literal_of(MemoryAccess::Aligned) else {
            ensure!(
                cx,
                inst,
                !self.is_physical(),
                PHYSICAL_ACCESS_ALIGNED,
                "an access to the PhysicalStorageBuffer class needs the Aligned operand"
            );
            return Ok(());
        };
        ensure!(
            cx,
            inst,
            alignment.is_power_of_two(),
            ALIGNED_VALUE,
            "the alignment {alignment} is not a power of two"
        );
        ensure!(
            cx,
            inst,
            !self.is_physical() || alignment >= self.widest,
            PHYSICAL_ACCESS_ALIGNMENT,
            "the access is aligned to {alignment} bytes, but moves a scalar of {}",
            self.widest
        );
        Ok(())
    }
}
