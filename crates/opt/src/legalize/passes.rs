//! The passes that each do one step of legalization.

use super::{fix_interpolants, fix_storage_classes, flatten_resource_arrays, pass_whole_variables};

passes! {
    title: "Legalization",
    with_unknown: Refuses,

    /// Pass a variable, not a pointer into one, to each call.
    fn fix_func_call_param() {
        flag: "--fix-func-call-param",
        run: |cx| cx.each_function(pass_whole_variables),
    }

    /// Give each pointer the storage class and type of what it points into.
    fn fix_storage_class() {
        flag: "--fix-storage-class",
        run: fix_storage_classes,
    }

    /// Interpolate the input itself, not a value loaded from it.
    fn interpolate_fixup() {
        flag: "--interpolate-fixup",
        run: |cx| cx.each_function(fix_interpolants),
    }

    /// Give arrays of arrays of resources one dimension.
    fn legalize_multidim_array() {
        flag: "--legalize-multidim-array",
        run: flatten_resource_arrays,
    }
}
