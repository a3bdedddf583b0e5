//! Where the project, the outside material and the judges are.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// The workspace's top folder.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate is in crates/")
}

/// The folder of other projects' test inputs is not beside the project.
#[derive(Debug, thiserror::Error)]
#[error("there is no ../shared folder (see docs/development.md)")]
pub struct NoSharedFolder;

/// The folder of outside cases and modules: `$SPIRV_KIT_SHARED`, or else `shared` beside the project.
pub fn shared() -> Result<PathBuf, NoSharedFolder> {
    let named = std::env::var_os("SPIRV_KIT_SHARED").map(PathBuf::from);
    let folder = named.or_else(|| Some(root().parent()?.join("shared")));
    folder.filter(|folder| folder.is_dir()).ok_or(NoSharedFolder)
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
