//! The memory operands of loads, stores and copies.

use crate::ops::scope::memory_scope;
use crate::prelude::*;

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

    fn is_physical(self) -> bool {
        [self.read, self.written].contains(&Some(StorageClass::PhysicalStorageBuffer))
    }

    /// Checks the mask that starts `words`, if any, and its parameters.
    #[inline]
    pub(super) fn check(self, cx: &Context, inst: InstRef, words: &[u32]) -> Check {
        if words.is_empty() && !self.is_physical() { Ok(()) } else { self.check_mask(cx, inst, words) }
    }

    fn check_mask(self, cx: &Context, inst: InstRef, words: &[u32]) -> Check {
        let mut words = words.iter().copied();
        let mask = MemoryAccess(words.next().unwrap_or(0));
        let alignment = mask.contains(MemoryAccess::Aligned).then(|| words.next()).flatten();
        let is_shared = mask.contains(MemoryAccess::NonPrivatePointer);
        for (flag, class, action) in [
            (MemoryAccess::MakePointerAvailable, self.written, "write"),
            (MemoryAccess::MakePointerVisible, self.read, "read"),
        ] {
            if mask.contains(flag) {
                ensure!(cx, inst, class.is_some(), MEMORY_OPERANDS, "{flag} is only for a {action}");
                ensure!(cx, inst, is_shared, MEMORY_OPERANDS, "{flag} needs NonPrivatePointer too");
                memory_scope(cx, inst, Id(words.next().unwrap_or(0)))?;
            }
        }
        for class in [self.read, self.written].into_iter().flatten().filter(|_| is_shared) {
            ensure!(
                cx,
                inst,
                is!(class, StorageClass::{Uniform | Workgroup | CrossWorkgroup | Generic | Image | StorageBuffer | PhysicalStorageBuffer}),
                MEMORY_OPERANDS,
                "NonPrivatePointer is not for the {class} class"
            );
        }
        let Some(alignment) = alignment else {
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

/// Splits off the first mask with its parameters.
pub(super) fn split_mask(words: &[u32]) -> (&[u32], &[u32]) {
    let parameters =
        |bit: MemoryAccess| OperandKind::MemoryAccess.enumerant(bit.0).map_or(0, |found| found.parameters().len());
    let len = words.first().map_or(0, |&mask| 1 + MemoryAccess(mask).flags().map(parameters).sum::<usize>());
    words.split_at(len.min(words.len()))
}
