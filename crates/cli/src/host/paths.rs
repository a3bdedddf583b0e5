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
        Err(resolved) => Some(by_name(resolved)),
    }
}

#[cfg(not(unix))]
pub(super) fn file_id(path: &Path) -> Option<FileId> {
    let resolved = resolve_on_disk(path);
    // A file may have a short name too, which only the file system knows.
    (!names_device(path)).then(|| by_name(fs::canonicalize(&resolved).unwrap_or(resolved)))
}

/// The usual file systems of Windows and macOS take `A.spv` and `a.spv` for one file.
fn by_name(resolved: PathBuf) -> FileId {
    let ignores_case = cfg!(any(windows, target_vendor = "apple"));
    FileId::Path(if ignores_case { resolved.to_string_lossy().to_lowercase().into() } else { resolved })
}

/// Whether the name alone says that this is no ordinary file. `/dev/stdout` may be a link to a file that the shell
/// holds open.
#[cfg(unix)]
pub(super) fn names_device(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder == "/dev" || folder == "/dev/fd" || folder == "/proc/self/fd")
}

/// Whether this is a name such as `NUL` or `\\.\pipe\shaders`. The absolute form of `NUL` is `\\.\NUL`.
#[cfg(not(unix))]
pub(super) fn names_device(path: &Path) -> bool {
    let Ok(absolute) = std::path::absolute(path) else { return false };
    let Some(Component::Prefix(prefix)) = absolute.components().next() else { return false };
    // `\\.\C:\a.spv` is an ordinary file.
    matches!(prefix.kind(), std::path::Prefix::DeviceNS(name) if !name.as_encoded_bytes().ends_with(b":"))
}
