//! The result: two texts, and what becomes of each of their lines.

use std::ops::Range;

use hashbrown::HashMap;
use spirv_kit_ir::Id;
use spirv_kit_ir::grammar::Op;

use crate::align::align;
use crate::fingerprint::Fingerprint;

const RED: &[u8] = b"\x1b[31m";
const GREEN: &[u8] = b"\x1b[32m";
const RESET: &[u8] = b"\x1b[0m";

/// Which of the modules have a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    /// Both.
    Kept,
    /// Only the old one.
    Removed,
    /// Only the new one.
    Added,
}

/// One line of a diff. An instruction has several if one of its strings does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Line<'d> {
    /// Which of the modules have it.
    pub change: Change,
    /// Its text, without a sign or a line end. A string of a module may hold any bytes.
    pub text: &'d [u8],
}

/// An id of the new module, and the number that it has in the diff.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct IdPair {
    /// The id in the diff: that of the old module, unless it is added.
    pub shown: Id,
    /// The id in the new module.
    pub new: Id,
    /// The opcode that defines it in the new module, or `OpNop` if none does.
    pub op: Op,
    /// Whether it matches no id of the old module.
    pub is_added: bool,
}

/// The difference between two modules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diff {
    old_text: Vec<u8>,
    new_text: Vec<u8>,
    /// The range of an added line is in `new_text`, and any other in `old_text`.
    lines: Vec<(Change, Range<usize>)>,
    ids: Option<Vec<IdPair>>,
}

impl Diff {
    pub(crate) fn of_texts(old_text: Vec<u8>, new_text: Vec<u8>, ids: Option<Vec<IdPair>>) -> Self {
        let lines = compare_lines(&old_text, &new_text);
        Self { old_text, new_text, lines, ids }
    }

    /// Every line of both modules, in order. Of a run of changed lines, the removed ones come first.
    pub fn lines(&self) -> impl ExactSizeIterator<Item = Line<'_>> + Clone {
        self.lines.iter().map(|(change, range)| {
            let text = if *change == Change::Added { &self.new_text } else { &self.old_text };
            Line { change: *change, text: &text[range.clone()] }
        })
    }

    /// How many lines are removed or added. It is zero for modules that differ only in their numbering.
    pub fn changed_lines(&self) -> usize {
        self.lines.iter().filter(|(change, _)| *change != Change::Kept).count()
    }

    /// Whether the new module was renumbered. It keeps its ids if an instruction that is newer than the grammar may
    /// refer to one, and then there are no [`ids`](Self::ids).
    pub fn is_renumbered(&self) -> bool {
        self.ids.is_some()
    }

    /// Each id of the new module, in the order of the numbers that the diff shows.
    pub fn ids(&self) -> &[IdPair] {
        self.ids.as_deref().unwrap_or_default()
    }

    /// Every line after a space, `-` or `+`. With `color`, ANSI escapes make those red and green.
    pub fn to_text(&self, color: bool) -> Vec<u8> {
        let mut out = Vec::with_capacity(self.old_text.len() + self.lines.len());
        for line in self.lines() {
            let (sign, escape) = match line.change {
                Change::Kept => (b' ', None),
                Change::Removed => (b'-', color.then_some(RED)),
                Change::Added => (b'+', color.then_some(GREEN)),
            };
            out.extend_from_slice(escape.unwrap_or_default());
            out.push(sign);
            out.extend_from_slice(line.text);
            if escape.is_some() {
                out.extend_from_slice(RESET);
            }
            out.push(b'\n');
        }
        out
    }

    /// The [`ids`](Self::ids) as text, a line each.
    pub fn id_table(&self) -> String {
        let mut table = String::from(" Src ->  Dst\n");
        for IdPair { shown, new, op, .. } in self.ids() {
            let opcode = op.to_string();
            table += &format!("{:4} -> {:4} [{}]\n", shown.0, new.0, opcode.trim_start_matches("Op"));
        }
        table
    }
}

/// Where each line is, without its line end. A disassembly ends with one.
fn line_ranges(text: &[u8]) -> Vec<Range<usize>> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', text).map(|end| std::mem::replace(&mut start, end + 1)..end).collect()
}

fn compare_lines(old_text: &[u8], new_text: &[u8]) -> Vec<(Change, Range<usize>)> {
    let old_lines = line_ranges(old_text);
    let new_lines = line_ranges(new_text);
    // Lines are numbered and not hashed, so that no collision can hide a change.
    let mut numbers = HashMap::with_capacity(old_lines.len());
    let [old, new] = [(old_text, &old_lines), (new_text, &new_lines)].map(|(text, lines)| {
        Fingerprint::of_shapes(lines.iter().map(|line| {
            let unused = numbers.len() as u64;
            *numbers.entry(&text[line.clone()]).or_insert(unused)
        }))
    });

    let mut lines = Vec::with_capacity(old_lines.len());
    let mut add = |change, ranges: &[Range<usize>]| lines.extend(ranges.iter().map(|range| (change, range.clone())));
    let mut next_old = 0;
    let mut next_new = 0;
    for kept in align(&old, &new) {
        add(Change::Removed, &old_lines[next_old..kept.old]);
        add(Change::Added, &new_lines[next_new..kept.new]);
        add(Change::Kept, &old_lines[kept.old..=kept.old]);
        next_old = kept.old + 1;
        next_new = kept.new + 1;
    }
    add(Change::Removed, &old_lines[next_old..]);
    add(Change::Added, &new_lines[next_new..]);
    lines
}
