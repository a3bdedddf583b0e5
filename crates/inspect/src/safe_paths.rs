//! Turns the file names in a module, which anyone may have written, into paths that stay inside a folder.

use hashbrown::HashSet;

/// Of a longer path the last parts are kept.
const MAX_PARTS: usize = 8;
/// Of a longer part the last characters are kept. At four bytes each, they fit any file system.
const MAX_PART_LENGTH: usize = 60;
/// Windows takes these for devices, in any folder and with any extension, and so `COM` and `LPT` with a digit.
const DEVICES: [&str; 4] = ["con", "prn", "aux", "nul"];

/// The paths that have been given out, in lower case, since many file systems do not tell the cases apart.
#[derive(Default)]
pub(crate) struct SafePaths {
    files: HashSet<String>,
    folders: HashSet<String>,
    /// How many numbers have been tried to resolve clashes.
    clashes: usize,
}

impl SafePaths {
    /// A path like `name` that is no earlier path, and neither holds one nor lies in one.
    pub(crate) fn claim(&mut self, name: &str) -> String {
        let mut parts = Vec::from_iter(name.rsplit(['/', '\\']).filter_map(safe_part).take(MAX_PARTS));
        parts.reverse();
        let file = parts.pop().unwrap_or_else(|| "unnamed".to_owned());
        parts.push(file.clone());
        let mut path = parts.join("/");
        while !self.take(&path.to_uppercase().to_lowercase()) {
            self.clashes += 1;
            path = format!("{}-{file}", self.clashes);
        }
        path
    }

    fn take(&mut self, path: &str) -> bool {
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        let is_free = !self.files.contains(path)
            && !self.folders.contains(path)
            && !folders.clone().any(|folder| self.files.contains(folder));
        if is_free {
            self.files.insert(path.to_owned());
            self.folders.extend(folders.map(str::to_owned));
        }
        is_free
    }
}

/// `None` for a part that names nothing of its own, such as `..`.
fn safe_part(part: &str) -> Option<String> {
    // Windows drops these from the end.
    let part = part.trim_end_matches(['.', ' ']);
    let start = part.char_indices().rev().take(MAX_PART_LENGTH).last()?.0;
    let is_safe = |letter: char| letter.is_alphanumeric() || " .-_+@".contains(letter);
    let safe = String::from_iter(part[start..].chars().map(|letter| if is_safe(letter) { letter } else { '_' }));

    let stem = safe.split('.').next().unwrap_or_default().trim_end().to_lowercase();
    let port = stem.strip_prefix("com").or(stem.strip_prefix("lpt"));
    let is_device = DEVICES.contains(&&*stem) || port.is_some_and(|it| it.parse().is_ok_and(char::is_numeric));
    // Hidden files, such as those of `.git`, configure other programs, and a dash would make an option.
    Some(if is_device || safe.starts_with(['.', '-']) { format!("_{safe}") } else { safe })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_leaves_the_folder() {
        for (name, path) in [
            ("shaders/a.frag", "shaders/a.frag"),
            ("/etc/passwd", "etc/passwd"),
            ("../../a/../b", "a/b"),
            (r"C:\work\..\a.hlsl", "C_/work/a.hlsl"),
            (r"\\host\share\a", "host/share/a"),
            (".. ./...", "unnamed"),
            (".git/config", "_.git/config"),
            ("-", "_-"),
            ("NUL.txt", "_NUL.txt"),
            ("com1", "_com1"),
            ("common.h", "common.h"),
            ("a\x1b[2J\n:b", "a__2J__b"),
            ("1/2/3/4/5/6/7/8/9", "2/3/4/5/6/7/8/9"),
        ] {
            assert_eq!(SafePaths::default().claim(name), path);
        }
        assert_eq!(SafePaths::default().claim(&"é".repeat(500)), "é".repeat(MAX_PART_LENGTH));
    }

    #[test]
    fn no_path_clashes_with_another() {
        let mut paths = SafePaths::default();
        let claimed = ["1-a", "a", "../a", "A", "a/b", "c/d", "c", "c/e"].map(|name| paths.claim(name));
        assert_eq!(claimed, ["1-a", "a", "2-a", "3-A", "4-b", "c/d", "5-c", "c/e"]);
    }
}
