//! Counts heap allocations on both sides. With glibc, this program's `malloc` also serves the libraries that it loads.

#![allow(unsafe_code, reason = "stands in for the C allocator; nothing here ships")]

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicUsize};

static WATCHING: AtomicBool = AtomicBool::new(false);
static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
static LIVE_BYTES: AtomicIsize = AtomicIsize::new(0);
static PEAK_BYTES: AtomicIsize = AtomicIsize::new(0);

/// What some work took from the heap. All zero where the allocator cannot be watched.
pub(crate) struct Usage {
    pub(crate) allocations: usize,
    pub(crate) peak_bytes: usize,
}

pub(crate) fn watch(work: impl FnOnce()) -> Usage {
    ALLOCATIONS.store(0, Relaxed);
    LIVE_BYTES.store(0, Relaxed);
    PEAK_BYTES.store(0, Relaxed);
    WATCHING.store(true, Relaxed);
    work();
    WATCHING.store(false, Relaxed);
    Usage { allocations: ALLOCATIONS.load(Relaxed), peak_bytes: PEAK_BYTES.load(Relaxed).unsigned_abs() }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod glibc {
    use std::ffi::c_void;

    use super::{ALLOCATIONS, LIVE_BYTES, PEAK_BYTES, Relaxed, WATCHING};

    unsafe extern "C" {
        safe fn __libc_malloc(size: usize) -> *mut c_void;
        safe fn __libc_calloc(count: usize, size: usize) -> *mut c_void;
        fn __libc_realloc(block: *mut c_void, size: usize) -> *mut c_void;
        fn __libc_free(block: *mut c_void);
    }

    /// Records that `block`, which is null or live, comes (`sign` 1) or goes (-1).
    fn record(block: *mut c_void, sign: isize) -> *mut c_void {
        if WATCHING.load(Relaxed) {
            // SAFETY: every caller passes null or a live block.
            let change = sign * unsafe { libc::malloc_usable_size(block) } as isize;
            PEAK_BYTES.fetch_max(LIVE_BYTES.fetch_add(change, Relaxed) + change, Relaxed);
            ALLOCATIONS.fetch_add(usize::from(sign > 0), Relaxed);
        }
        block
    }

    #[unsafe(no_mangle)]
    extern "C" fn malloc(size: usize) -> *mut c_void {
        record(__libc_malloc(size), 1)
    }

    #[unsafe(no_mangle)]
    extern "C" fn calloc(count: usize, size: usize) -> *mut c_void {
        record(__libc_calloc(count, size), 1)
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn realloc(block: *mut c_void, size: usize) -> *mut c_void {
        // SAFETY: the caller keeps the contract of `realloc`.
        record(unsafe { __libc_realloc(record(block, -1), size) }, 1)
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn free(block: *mut c_void) {
        // SAFETY: the caller keeps the contract of `free`.
        unsafe { __libc_free(record(block, -1)) }
    }
}
