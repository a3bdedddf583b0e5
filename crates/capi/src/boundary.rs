//! What crosses between C and Rust: arrays, strings, results, and never a panic.

use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

/// Where the caller wants a result.
pub(crate) type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

/// Runs `work`, and gives `fallback` if it panics.
pub(crate) fn guard<T>(fallback: T, work: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or(fallback)
}

/// The start of a caller's array. Only C can make one.
#[repr(transparent)]
pub(crate) struct Array<T>(Option<NonNull<T>>);

impl<T> Array<T> {
    pub(crate) fn is_null(&self) -> bool {
        self.0.is_none()
    }

    /// The elements, unless there should be some and the pointer is null.
    ///
    /// # Safety
    /// `count` is the length that the caller stated for this array.
    pub(crate) unsafe fn items(&self, count: usize) -> Option<&[T]> {
        match self.0 {
            Some(start) if count <= isize::MAX as usize / size_of::<T>() => {
                // SAFETY: the header has the caller keep that many elements readable during the call.
                Some(unsafe { std::slice::from_raw_parts(start.as_ptr(), count) })
            }
            _ => (count == 0).then_some(&[]),
        }
    }
}

/// A caller's string, or null. Only C can make one.
#[repr(transparent)]
pub(crate) struct Text(Option<NonNull<c_char>>);

impl Text {
    pub(crate) fn bytes(&self) -> Option<&[u8]> {
        // SAFETY: the header asks for a string that ends in a zero byte and lives through the call.
        self.0.map(|start| unsafe { CStr::from_ptr(start.as_ptr()) }.to_bytes())
    }

    pub(crate) fn string(&self) -> Option<String> {
        self.bytes().map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }
}

/// A string for C, less any zero bytes.
pub(crate) fn c_string(text: impl Into<Vec<u8>>) -> CString {
    let mut bytes = text.into();
    bytes.retain(|&byte| byte != 0);
    CString::new(bytes).unwrap_or_default()
}

/// A structure of C whose fields point into `owner`. It must come back as the same box.
#[repr(C)]
pub(crate) struct Owning<Fields, Owner> {
    pub(crate) fields: Fields,
    owner: Owner,
}

impl<Fields, Owner> Owning<Fields, Owner> {
    /// `owner` keeps its content on the heap, where moving it leaves that.
    pub(crate) fn new(mut owner: Owner, fields: impl FnOnce(&mut Owner) -> Fields) -> Box<Self> {
        Box::new(Self { fields: fields(&mut owner), owner })
    }
}

/// Declares the functions that make and destroy an object.
macro_rules! object {
    ($type:ty: $create:ident, $destroy:ident) => {
        #[unsafe(no_mangle)]
        extern "C" fn $create() -> Box<$type> {
            Box::default()
        }

        #[unsafe(no_mangle)]
        extern "C" fn $destroy(_: Option<Box<$type>>) {}
    };
}

/// Declares functions that each assign to a field of an object, unless that is null.
macro_rules! setters {
    ($type:ty: $($name:ident($($argument:ident: $kind:ty),*) $($field:ident).+ = $value:expr;)+) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(object: Option<&mut $type>, $($argument: $kind),*) {
            if let Some(object) = object {
                object.$($field).+ = $value;
            }
        }
    )+};
}

pub(crate) use {object, setters};
