//! Where the project, the outside material and the judges are.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// The workspace's top folder.
pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// The folder into which `setup` installs the reference tools.
pub(crate) fn judges() -> Result<PathBuf> {
    if let Some(folder) = std::env::var_os("SPIRV_KIT_JUDGES") {
        return Ok(folder.into());
    }
    let cache = dirs::cache_dir().context("this user has no cache folder: set SPIRV_KIT_JUDGES")?;
    Ok(cache.join("spirv-kit").join("judges"))
}
