//! Writes files so that a program that is running, or an install that fails, is left with the old ones.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use walkdir::WalkDir;

/// Has `make` create a file beside `to`, and renames that into place.
pub(crate) fn replace(to: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let attempt = || -> Result<()> {
        let folder = to.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;
        let drafts = tempfile::tempdir_in(folder)?;
        let draft = drafts.path().join("draft");
        make(&draft)?;
        Ok(fs::rename(draft, to)?)
    };
    attempt().with_context(|| format!("cannot install {}", to.display()))
}

pub(crate) fn copy(from: &Path, to: &Path) -> Result<()> {
    replace(to, |draft| fs::copy(from, draft).map(drop).with_context(|| format!("cannot copy {}", from.display())))
}

pub(crate) fn write(to: &Path, text: &str) -> Result<()> {
    replace(to, |draft| Ok(fs::write(draft, text)?))
}

/// Gives the file `original` in `folder` a second name.
pub(crate) fn alias(folder: &Path, original: &str, name: &str) -> Result<()> {
    #[cfg(unix)]
    return replace(&folder.join(name), |draft| Ok(std::os::unix::fs::symlink(original, draft)?));
    #[cfg(not(unix))]
    copy(&folder.join(original), &folder.join(name))
}

pub(crate) fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from) {
        let path = entry?.into_path();
        if path.is_file() {
            copy(&path, &to.join(path.strip_prefix(from)?))?;
        }
    }
    Ok(())
}
