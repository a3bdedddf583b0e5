//! Adds up the lines of an LCOV record by crate, leaving out tests and generated tables.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

/// How much of one crate's `src/` the tests reach.
#[derive(Default)]
pub(super) struct CrateCoverage {
    /// Its folder in `crates/`.
    pub(super) name: String,
    /// The lines that have code.
    pub(super) lines: usize,
    pub(super) reached: usize,
    /// For each file, the ranges of lines that no test reaches, by function.
    pub(super) uncovered: String,
}

impl CrateCoverage {
    pub(super) fn percent(&self) -> f64 {
        100.0 * self.reached as f64 / self.lines as f64
    }
}

/// A line that has code.
struct Line<'s> {
    /// From 1.
    number: usize,
    is_reached: bool,
    /// The name after the last `fn` above it.
    function: &'s str,
}

/// The crates below the folder `crates` that have code, by name.
pub(super) fn by_crate(lcov: &str, crates: &Path) -> io::Result<Vec<CrateCoverage>> {
    let crates = crates.canonicalize()?;
    let mut found: BTreeMap<String, CrateCoverage> = BTreeMap::new();
    for record in lcov.split("end_of_record") {
        let Some(path) = record.lines().find_map(|line| line.strip_prefix("SF:")).map(Path::new) else { continue };
        // A module with a `#[path]` has `..` in its name. A file of the standard library may not be there at all.
        let Ok(path) = &path.canonicalize() else { continue };
        let Some((name, file)) = path.strip_prefix(&crates).ok().and_then(library_source) else { continue };
        if is_test_module(path) {
            continue;
        }
        let source = fs::read_to_string(path)?;
        let lines = product_lines(record, &source);
        if lines.is_empty() {
            continue;
        }
        let reached = lines.iter().filter(|line| line.is_reached).count();
        let coverage =
            found.entry(name.to_owned()).or_insert_with(|| CrateCoverage { name: name.into(), ..Default::default() });
        coverage.lines += lines.len();
        coverage.reached += reached;
        if reached < lines.len() {
            coverage.uncovered += &format!("crates/{name}/src/{file}: {reached} of {} lines\n", lines.len());
            coverage.uncovered += &list_uncovered(&lines);
        }
    }
    Ok(found.into_values().collect())
}

/// Splits `CRATE/src/FILE`, unless the file is generated or belongs to the benchmarks.
fn library_source(path: &Path) -> Option<(&str, &str)> {
    let (name, file) = path.to_str()?.split_once("/src/")?;
    (name != "bench" && !name.contains('/') && !file.starts_with("generated")).then_some((name, file))
}

/// Whether the module above a file declares it under `#[cfg(test)]`.
fn is_test_module(path: &Path) -> bool {
    let (Some(folder), Some(name)) = (path.parent(), path.file_stem()) else { return false };
    let declaration = format!("mod {};", name.display());
    let parents = [folder.join("mod.rs"), folder.join("lib.rs"), folder.with_extension("rs")];
    parents.iter().filter_map(|parent| fs::read_to_string(parent).ok()).any(|parent| {
        let mut items = parent.split("#[cfg(test)]\n").skip(1).filter_map(|rest| rest.lines().next());
        items.any(|item| item.ends_with(&declaration))
    })
}

/// The lines of one file's record, less those of items under `#[cfg(test)]`.
fn product_lines<'s>(record: &str, source: &'s str) -> Vec<Line<'s>> {
    let parse = |entry: &str| {
        let (number, count) = entry.strip_prefix("DA:")?.split_once(',')?;
        Some((number.parse().ok()?, count != "0"))
    };
    let is_reached: BTreeMap<usize, bool> = record.lines().filter_map(parse).collect();

    let mut lines = Vec::new();
    let mut function = "";
    let mut texts = (1..).zip(source.lines());
    while let Some((number, text)) = texts.next() {
        if let Some(indent) = text.strip_suffix("#[cfg(test)]") {
            // As rustfmt writes it, an item ends on the first line at its own depth that ends with `}` or `;`.
            let is_at_depth = |text: &str| text.strip_prefix(indent).is_some_and(|rest| !rest.starts_with(' '));
            texts.find(|&(_, text)| is_at_depth(text) && text.ends_with(['}', ';']));
            continue;
        }
        if let Some((_, signature)) = text.split_once("fn ") {
            function = signature.split(['(', '<']).next().unwrap_or_default();
        }
        if let Some(&is_reached) = is_reached.get(&number) {
            lines.push(Line { number, is_reached, function });
        }
    }
    lines
}

/// A row for each function with lines that no test reaches, such as `check_load: 12-14, 20`.
fn list_uncovered(lines: &[Line<'_>]) -> String {
    let mut list = String::new();
    for function in lines.chunk_by(|line, next| line.function == next.function) {
        let runs = function.chunk_by(|line, next| line.is_reached == next.is_reached);
        let range = |run: &[Line<'_>]| match run {
            [first, .., last] => format!("{}-{}", first.number, last.number),
            _ => run[0].number.to_string(),
        };
        let ranges: Vec<String> = runs.filter(|run| !run[0].is_reached).map(range).collect();
        if !ranges.is_empty() {
            list += &format!("    {}: {}\n", function[0].function, ranges.join(", "));
        }
    }
    list
}

#[cfg(test)]
mod tests {
    use super::by_crate;

    #[test]
    fn tests_and_generated_tables_do_not_count() {
        let library = "fn used() {}\nfn unused() {\n}\n#[cfg(test)]\nmod helper;\n\
                       #[cfg(test)]\nmod tests {\n    fn test() {}\n}\nfn last() {}\n";
        let files = [
            ("one/src/lib.rs", library, "DA:1,3\nDA:2,0\nDA:3,0\nDA:8,1\nDA:10,1"),
            ("one/src/helper.rs", "fn help() {}\n", "DA:1,1"),
            ("one/src/generated/table.rs", "fn row() {}\n", "DA:1,0"),
            ("one/tests/main.rs", "fn test() {}\n", "DA:1,1"),
        ];
        let crates = tempfile::tempdir().unwrap();
        let mut lcov = String::new();
        for (name, source, counts) in files {
            let path = crates.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(&path, source).unwrap();
            lcov += &format!("SF:{}\n{counts}\nend_of_record\n", path.display());
        }
        let [one] = &by_crate(&lcov, crates.path()).unwrap()[..] else { panic!("there is one crate") };
        assert_eq!(one.percent(), 50.0);
        assert_eq!(one.uncovered, "crates/one/src/lib.rs: 2 of 4 lines\n    unused: 2-3\n");
    }
}
