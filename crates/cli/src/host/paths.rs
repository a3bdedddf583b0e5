//! Which file a path means, whether or not it exists yet.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// Linux follows no more links in one path. Past that, opening it fails.
const LINK_LIMIT: usize = 40;

/// Equal for all the paths to one file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FileId {
    /// A file that exists, with all its hard links.
    Inode {
        /// Its file system.
        device: u64,
        /// Its number there.
        inode: u64,
    },
    /// Any other, by its [resolved](super::Host::resolve) path.
    Path(PathBuf),
}

/// Appends `path` to `resolved`, without `.` and `..`, and through the links that `read_link` knows.
pub(super) fn resolve(mut resolved: PathBuf, path: &Path, read_link: impl Fn(&Path) -> Option<PathBuf>) -> PathBuf {
    let mut rest = path.to_owned();
    let mut links_left = LINK_LIMIT;
    loop {
        let mut components = rest.components();
        match components.next() {
            None => return resolved,
            Some(Component::CurDir) => {}
            Some(Component::ParentDir) if resolved.file_name().is_some() || resolved.has_root() => _ = resolved.pop(),
            Some(component) => {
                resolved.push(component);
                if let Some(target) = read_link(&resolved).filter(|_| links_left > 0) {
                    links_left -= 1;
                    resolved.pop();
                    rest = target.join(components);
                    continue;
                }
            }
        }
        rest = components.as_path().to_owned();
    }
}

/// Unlike `fs::canonicalize`, this takes folders that are yet to be made, and links to files that are.
pub(super) fn resolve_on_disk(path: &Path) -> PathBuf {
    resolve(std::env::current_dir().unwrap_or_default(), path, |link| fs::read_link(link).ok())
}

#[cfg(unix)]
pub(super) fn file_id(path: &Path) -> Option<FileId> {
    use std::os::unix::fs::{FileTypeExt, MetadataExt};
    // `new/../a.spv` is `a.spv` as soon as `new` has been made.
    let found = fs::metadata(path).or_else(|_| {
        let resolved = resolve_on_disk(path);
        fs::metadata(&resolved).map_err(|_| resolved)
    });
    match found {
        Ok(file) if file.file_type().is_char_device() || file.file_type().is_socket() => None,
        Ok(file) => Some(FileId::Inode { device: file.dev(), inode: file.ino() }),
        Err(resolved) => Some(FileId::Path(resolved)),
    }
}

#[cfg(not(unix))]
pub(super) fn file_id(path: &Path) -> Option<FileId> {
    let resolved = resolve_on_disk(path);
    // Only the file system knows the case in which an existing name is spelt.
    Some(FileId::Path(fs::canonicalize(&resolved).unwrap_or(resolved)))
}
