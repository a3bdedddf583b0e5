//! The passes that take variables out of memory.

use std::num::NonZeroU32;

use super::{Split, forward, narrow, privates_to_locals, propagate_copies, split, to_ssa};
use crate::prelude::*;
use crate::registry::number;

passes! {
    title: "Variables",
    with_unknown: DoesWhatItCan,

    /// Turn parts of local variables into extracts and inserts.
    fn convert_local_access_chains() {
        flag: "--convert-local-access-chains",
        run: |cx| {
            to_ssa(cx)?;
            crate::dead::remove_dead_globals(cx, |inst| inst.op() == Op::Constant);
            Ok(())
        },
    }

    /// Read from the original instead of a local copy.
    fn copy_propagate_arrays() {
        flag: "--copy-propagate-arrays",
        run: |cx| cx.each_function_with(propagate_copies),
    }

    /// Turn local variables into values and phis.
    fn eliminate_local_multi_store() {
        flag: "--eliminate-local-multi-store",
        run: to_ssa,
    }

    /// Forward stores to loads, and drop overwritten stores.
    fn eliminate_local_single_block() {
        flag: "--eliminate-local-single-block",
        run: forward,
    }

    /// Replace loads by the one value that was stored.
    fn eliminate_local_single_store() {
        flag: "--eliminate-local-single-store",
        run: forward,
    }

    /// Move private variables into the functions that use them.
    fn private_to_local() {
        flag: "--private-to-local",
        run: |cx| {
            privates_to_locals(cx);
            Ok(())
        },
    }

    /// Load only the used elements of a composite, if they are less than this share of it.
    ///
    /// The flag's default is 0.9.
    fn reduce_load_size(share: f64) {
        flag: "--reduce-load-size",
        argument: "SHARE" or "0.9" => number,
        run: move |cx| cx.each_function(|editor, function| narrow::narrow_all(editor, function, share)),
    }

    /// Split local structs and arrays of at most this many elements (0: any number).
    ///
    /// `None` stands for the flag's 0.
    fn scalar_replacement(limit: Option<NonZeroU32>) {
        flag: "--scalar-replacement",
        argument: "LIMIT" or "0" => |text| number(text).map(NonZeroU32::new),
        run: move |cx| {
            let which = Split::UpTo(limit.map_or(u32::MAX, u32::from));
            cx.each_function_with(|cx, function| split(cx, function, which))
        },
    }

    /// Turn local variables into values and phis.
    fn ssa_rewrite() {
        flag: "--ssa-rewrite",
        run: to_ssa,
    }
}
