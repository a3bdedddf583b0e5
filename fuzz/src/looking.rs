//! The targets for the tools that look at modules: the diff, the linter, the drawings and the embedded sources.

use std::collections::HashSet;
use std::path::{Component, Path};

use spirv_kit::diagnostic::printable;
use spirv_kit::diff::{self, Change};
use spirv_kit::{inspect, lint, text};

use crate::{any, bits, choices, several};

pub(crate) fn diff(bytes: &[u8]) -> Option<()> {
    let modules = several(bytes)?;
    let old = modules.first()?;
    let new = modules.last()?;
    let mut options = diff::Options::default();
    [options.ignore_set_binding, options.ignore_location, ..] = bits(choices(old)[0]);
    let difference = diff::diff(old, new, &options);

    let mut style = text::DisassembleOptions::default();
    style.friendly_names = false;
    let old_lines = difference.lines().filter(|line| line.change != Change::Added);
    let recovered = Vec::from_iter(old_lines.flat_map(|line| [line.text, b"\n"].concat()));
    assert!(recovered == text::disassemble_module(old, &style), "the diff does not hold the old module");
    assert!(difference.ids().is_sorted_by(|one, next| one.shown < next.shown), "two ids got one number");
    // A new number may equal a word of an unknown instruction, and ids are then compared by number.
    if let Ok(renumbered) = old.compact_ids()
        && renumbered.compact_ids().is_ok()
    {
        assert_eq!(diff::diff(old, &renumbered, &Default::default()).changed_lines(), 0, "a renumbering shows");
    }
    Some(())
}

pub(crate) fn lint(bytes: &[u8]) -> Option<()> {
    let findings = lint::lint(&any(bytes)?, &Default::default());
    assert!(findings.is_sorted_by_key(|finding| finding.instruction()), "the findings are out of order");
    Some(())
}

pub(crate) fn inspect(bytes: &[u8]) -> Option<()> {
    let module = any(bytes)?;
    for drawing in [inspect::dot(&module), inspect::svg(&module).unwrap_or_default()] {
        assert!(drawing.split('\n').all(|line| printable(line) == line), "a drawing has a control character");
    }
    _ = inspect::compiler_arguments(&module);
    let mut paths = HashSet::new();
    for source in inspect::sources(&module).unwrap_or_default() {
        let stays_inside = Path::new(&source.safe_path).components().all(|part| matches!(part, Component::Normal(_)));
        assert!(stays_inside && paths.insert(source.safe_path), "a source's path is not safe");
    }
    Some(())
}
