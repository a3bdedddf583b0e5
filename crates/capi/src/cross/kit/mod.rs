//! The functions of `spirv_cross/spirv_cross_kit.h`, which the C++ classes need beyond SPIRV-Cross's own.

mod details;
mod module;
mod options;

use std::ptr::NonNull;

use spirv_kit::ir::Id;

use super::{Outcome, need};

/// The number of an id for C, where 0 is none.
fn number(id: Option<Id>) -> u32 {
    id.map_or(0, |id| id.0)
}

/// The start of an array of the caller's that a function fills. Only C can make one.
#[repr(transparent)]
struct Room(Option<NonNull<u32>>);

impl Room {
    /// Writes as many values as fit, and gives the count of all.
    ///
    /// # Safety
    /// `capacity` is the length that the caller stated for this array.
    unsafe fn fill(self, capacity: usize, values: impl Iterator<Item = u32>) -> Outcome<usize> {
        let mut count = 0;
        for value in values {
            if count < capacity {
                // SAFETY: the header has the caller keep `capacity` elements writable during the call.
                unsafe { need(self.0)?.add(count).write(value) };
            }
            count += 1;
        }
        Ok(count)
    }
}
