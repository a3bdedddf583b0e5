//! Keeps what C has pointers to.

use std::any::Any;
use std::ffi::c_char;
use std::ptr::NonNull;

use super::{Outcome, give, need};
use crate::boundary::{Out, c_string};

/// Objects that stay where they are until the arena is dropped. It holds no boxes, since moving a box would end the
/// pointers into it.
#[derive(Default)]
pub(super) struct Arena(Vec<NonNull<dyn Any>>);

impl Arena {
    pub(super) fn keep<T: 'static>(&mut self, value: T) -> NonNull<T> {
        let pointer = NonNull::from(Box::leak(Box::new(value)));
        self.0.push(pointer);
        pointer
    }

    /// The start of the items, which is null if there are none.
    pub(super) fn keep_all<T: 'static>(&mut self, items: Vec<T>) -> *const T {
        if items.is_empty() {
            return std::ptr::null();
        }
        let start = items.as_ptr();
        self.keep(items);
        start
    }

    pub(super) fn keep_text(&mut self, text: impl Into<Vec<u8>>) -> *const c_char {
        self.keep_all(c_string(text).into_bytes_with_nul()).cast()
    }

    /// Hands an array to the caller.
    pub(super) fn give_all<T: 'static>(
        &mut self,
        items: Vec<T>,
        start: Out<'_, *const T>,
        count: Out<'_, usize>,
    ) -> Outcome {
        let start = need(start)?;
        give(count, items.len())?;
        start.write(self.keep_all(items));
        Ok(())
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        for pointer in self.0.drain(..) {
            // SAFETY: `keep` made it of a box, and the header ends every pointer to it with its owner.
            drop(unsafe { Box::from_raw(pointer.as_ptr()) });
        }
    }
}
