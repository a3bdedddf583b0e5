//! The checks that could not run, which are listed last so that a pass is not taken for more than it is.

use std::fs::OpenOptions;
use std::io::Write;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

/// Names a file to which each skipped check is also added. `.ci/run` gathers those of all its tasks there.
const LIST_VARIABLE: &str = "SPIRV_KIT_SKIPPED";

static SKIPPED: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Records that a check did not run.
pub(crate) fn note(check: &str, reason: impl std::fmt::Display) {
    SKIPPED.lock().unwrap_or_else(PoisonError::into_inner).push(format!("{check}: {reason}"));
}

/// Prints what was skipped, if anything.
pub(crate) fn summarize() -> Result<()> {
    for line in SKIPPED.lock().unwrap_or_else(PoisonError::into_inner).iter() {
        println!("Skipped {line}");
        if let Some(list) = std::env::var_os(LIST_VARIABLE) {
            writeln!(OpenOptions::new().create(true).append(true).open(list)?, "{line}")?;
        }
    }
    Ok(())
}
