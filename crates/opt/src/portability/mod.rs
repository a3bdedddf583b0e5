//! Makes a module safe to run, or fit for drivers that lack something.

mod robust_access;

use crate::prelude::*;

pub(crate) static PASSES: PassGroup = PassGroup {
    title: "Safety and portability",
    passes: &[PassInfo::new(
        "--graphics-robust-access",
        "Clamp every index to its array, matrix or vector",
        robust_access::clamp_indices,
    )],
};
