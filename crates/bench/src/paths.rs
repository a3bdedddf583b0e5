//! Where the project, the outside material and the judges are.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// The workspace's top folder.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate is in crates/")
}

/// The folder of outside cases and modules beside the project.
pub fn shared() -> Result<PathBuf> {
    let folder = root().parent().map(|parent| parent.join("shared")).filter(|folder| folder.is_dir());
    folder.context("there is no ../shared folder with outside cases and modules")
}

/// The folder into which `cargo xtask setup` installs the reference tools.
pub fn judges() -> Result<PathBuf> {
    if let Some(folder) = std::env::var_os("SPIRV_KIT_JUDGES") {
        return Ok(folder.into());
    }
    let cache = dirs::cache_dir().context("this user has no cache folder: set SPIRV_KIT_JUDGES")?;
    Ok(cache.join("spirv-kit").join("judges"))
}

/// The folder into which `cargo xtask setup` unpacks packages of Debian unstable: their files are under `root`, and
/// their programs start from `bin`.
pub fn debian_judges() -> Result<PathBuf> {
    Ok(judges()?.join("sid"))
}
