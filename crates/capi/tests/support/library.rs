//! The modules of `src/lib.rs`, as a library that `cargo test` builds.
#![allow(unsafe_code, non_snake_case, reason = "as in src/lib.rs")]

#[path = "../../src/boundary.rs"]
mod boundary;
#[path = "../../src/cross/mod.rs"]
mod cross;
#[path = "../../src/spvc/mod.rs"]
mod spvc;
#[path = "../../src/tools/mod.rs"]
mod tools;
