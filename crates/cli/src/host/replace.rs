//! Gives a file new content by renaming a finished draft into its place, so that a failure leaves the old content.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{interrupt, paths};

/// Links are written through.
fn target_of(path: &Path) -> PathBuf {
    if path.is_symlink() { paths::resolve_on_disk(path) } else { path.to_owned() }
}

fn folder_of(target: &Path) -> &Path {
    target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(super) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let target = target_of(path);
    let old = check_file(&target)?;
    let _until_renamed = interrupt::postpone()?;
    // The library's own message names the draft, which means nothing to the user.
    let draft = tempfile::Builder::new().make_in(folder_of(&target), |draft| File::create_new(draft));
    let mut draft = draft.map_err(|error| error.kind())?;
    if let Some(old) = old {
        keep_owner(draft.as_file(), &old);
        // Before the content, which may be private.
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file_mut().write_all(bytes)?;
    draft.persist(target).map(drop).map_err(|failure| failure.error)
}

/// Fails where [`replace`] would for want of a folder or of permission.
pub(super) fn check(path: &Path) -> io::Result<()> {
    let target = target_of(path);
    check_file(&target)?;
    may_write(folder_of(&target))
}

/// Renaming asks only for the folder's permission, so the file's own is checked here. Gives the file, if it exists.
fn check_file(target: &Path) -> io::Result<Option<Metadata>> {
    let old = match fs::metadata(target) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        found => found?,
    };
    match may_write(target) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            Err(io::Error::new(error.kind(), "it is read-only"))
        }
        outcome => outcome.map(|()| Some(old)),
    }
}

#[cfg(unix)]
fn may_write(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?)
}

#[cfg(not(unix))]
fn may_write(path: &Path) -> io::Result<()> {
    let found = fs::metadata(path)?;
    if found.is_file() && found.permissions().readonly() { Err(io::ErrorKind::PermissionDenied.into()) } else { Ok(()) }
}

/// Only root may give a file away, but anyone may give it to a group of their own.
#[cfg(unix)]
fn keep_owner(draft: &File, old: &Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    _ = fchown(draft, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(draft, None, Some(old.gid())));
}

#[cfg(not(unix))]
fn keep_owner(_draft: &File, _old: &Metadata) {}
