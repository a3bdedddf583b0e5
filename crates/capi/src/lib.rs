//! `libspirv_kit_c`: the C functions that `include/` declares and documents.
//!
//! A pointer that may be null is an `Option` of a reference or a box, so most functions have no `unsafe` block. Each is
//! sound for as long as its caller keeps to the header: live objects of the stated types, used by one thread at a time.
//! An enum arrives as a plain integer, since C lets it hold any.
#![allow(unsafe_code, reason = "this crate is the boundary with C")]
#![allow(non_snake_case, reason = "the names are those of the headers")]

mod boundary;
mod cross;
mod spvc;
mod tools;
