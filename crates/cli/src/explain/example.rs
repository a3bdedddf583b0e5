//! The examples of the validator's rules: for each, a module that breaks it and a neighbour that is valid.
//!
//! An example has only the lines that matter to its rule, and takes the rest of a module from a base.
//! `docs/extending.md` describes the notation.

use std::collections::HashSet;
use std::fmt;

/// The sections that come before types, in their order (SPIR-V 2.4), each by how its lines start.
const LEADING_SECTIONS: &[&[&str]] = &[
    &["; Version"],
    &["OpCapability"],
    &["OpExtension"],
    &["OpExtInstImport"],
    &["OpMemoryModel"],
    &["OpSamplerImageAddressingModeNV"],
    &["OpEntryPoint"],
    &["OpExecutionMode"],
    &["OpString", "OpSource"],
    &["OpName", "OpMemberName"],
    &["OpDecorat", "OpMemberDecorate", "OpGroupDecorate", "OpGroupMemberDecorate"],
];

/// Lines that start like this take the place of the base's, where all others are added to them.
const REPLACING: &[&str] = &["OpMemoryModel", "OpEntryPoint", "OpExecutionMode"];

const MAIN_START: [&str; 2] = ["%main = OpFunction %void None %fn_void", "%entry = OpLabel"];
const MAIN_END: [&str; 2] = ["OpReturn", "OpFunctionEnd"];

/// Which of an example's two modules have a line.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Side {
    Both,
    Broken,
    Mended,
}

#[derive(Clone, Copy, Debug)]
struct Line<'t> {
    side: Side,
    text: &'t str,
}

impl<'t> Line<'t> {
    fn new(line: &'t str) -> Self {
        let (side, text) = match line.split_at_checked(1) {
            Some(("-", text)) => (Side::Broken, text),
            Some(("+", text)) => (Side::Mended, text),
            _ => (Side::Both, line),
        };
        Self { side, text: text.trim_start() }
    }

    fn result(self) -> Option<&'t str> {
        self.text.split_once(" = ").map(|(result, _)| result)
    }

    /// The instruction from its opcode on.
    fn operation(self) -> &'t str {
        self.text.split_once(" = ").map_or(self.text, |(_, operation)| operation)
    }

    fn used_ids(self) -> impl Iterator<Item = &'t str> {
        self.operation().split_whitespace().filter(|word| word.starts_with('%'))
    }

    fn section(self) -> usize {
        let has_line = |starts: &&[&str]| starts.iter().any(|start| self.operation().starts_with(start));
        LEADING_SECTIONS.iter().position(has_line).unwrap_or(LEADING_SECTIONS.len())
    }
}

/// An example or a base, as it is written.
#[derive(Clone, Debug, Default)]
struct Entry<'t> {
    name: &'t str,
    base: Option<&'t str>,
    flags: Vec<&'t str>,
    declarations: Vec<Line<'t>>,
    /// The lines after `main:`.
    body: Vec<Line<'t>>,
}

impl<'t> Entry<'t> {
    /// Reads `NAME [on BASE] [FLAGS]`, and the lines below it.
    fn new(heading: &'t str, lines: &[&'t str]) -> Self {
        let mut words = heading.split_whitespace().peekable();
        let name = words.next().unwrap_or_default();
        let base = words.next_if_eq(&"on").and_then(|_| words.next());
        let mut parts = lines.splitn(2, |line| *line == "main:");
        let mut next_part = || parts.next().unwrap_or_default().iter().copied().map(Line::new).collect();
        Self { name, base, flags: words.collect(), declarations: next_part(), body: next_part() }
    }

    /// This entry with the lines and flags of `derived` laid over it.
    fn extended_by(mut self, derived: &Self) -> Self {
        for start in REPLACING {
            if derived.declarations.iter().any(|line| line.text.starts_with(start)) {
                self.declarations.retain(|line| !line.text.starts_with(start));
            }
        }
        self.declarations.extend(&derived.declarations);
        self.body.extend(&derived.body);
        if !derived.flags.is_empty() {
            self.flags.clone_from(&derived.flags);
        }
        self
    }
}

/// The contents of some files of examples.
#[derive(Debug, Default)]
pub(super) struct RuleExamples<'t> {
    examples: Vec<Entry<'t>>,
    bases: Vec<Entry<'t>>,
    /// Types and constants that a module gets if it uses them, each after those that it needs.
    common: Vec<Line<'t>>,
}

impl<'t> RuleExamples<'t> {
    /// Reads the texts of the files.
    ///
    /// # Panics
    /// If a heading is of no known kind.
    pub(super) fn new(files: impl IntoIterator<Item = &'t str>) -> Self {
        let is_content = |line: &&str| !line.is_empty() && !line.starts_with('#');
        let lines: Vec<&str> = files.into_iter().flat_map(str::lines).map(str::trim).filter(is_content).collect();
        let mut all = Self::default();
        for chunk in lines.chunk_by(|_, next| !next.starts_with("== ")) {
            let (heading, lines) = (chunk[0], &chunk[1..]);
            if let Some(heading) = heading.strip_prefix("== rule ") {
                all.examples.push(Entry::new(heading, lines));
            } else if let Some(heading) = heading.strip_prefix("== base ") {
                all.bases.push(Entry::new(heading, lines));
            } else {
                assert_eq!(heading, "== common", "a heading starts a rule, a base or the common declarations");
                all.common.extend(lines.iter().copied().map(Line::new));
            }
        }
        all
    }

    /// Every example, with the code or VUID of its rule.
    #[cfg(test)]
    pub(super) fn iter(&self) -> impl Iterator<Item = (&'t str, RuleExample<'t>)> {
        self.examples.iter().map(|entry| (entry.name, self.complete(entry)))
    }

    /// The first example whose heading has this code or VUID.
    pub(super) fn first_of(&self, name: &str) -> Option<RuleExample<'t>> {
        self.examples.iter().find(|entry| entry.name == name).map(|entry| self.complete(entry))
    }

    fn with_bases(&self, entry: &Entry<'t>) -> Entry<'t> {
        let Some(name) = entry.base else { return entry.clone() };
        let base = self.bases.iter().find(|base| base.name == name);
        let base = base.unwrap_or_else(|| panic!("the base `{name}` of `{}` does not exist", entry.name));
        self.with_bases(base).extended_by(entry)
    }

    fn complete(&self, entry: &Entry<'t>) -> RuleExample<'t> {
        let Entry { flags, declarations: mut lines, body, .. } = self.with_bases(entry);
        // An example without a base is a whole module, whose order may be the very mistake.
        if entry.base.is_some() {
            let has_main = lines.iter().any(|line| line.result() == Some("%main"));
            let main = MAIN_START.map(Line::new).into_iter().chain(body).chain(MAIN_END.map(Line::new));
            let declared = lines.len();
            if !has_main {
                lines.extend(main);
            }
            let common = self.common_lines_for(&lines);
            let declared = declared + common.len();
            lines.splice(0..0, common);
            lines[..declared].sort_by_key(|line| line.section());
        }
        RuleExample { flags, lines }
    }

    /// The common declarations of the ids that `lines` use and do not define.
    fn common_lines_for(&self, lines: &[Line<'t>]) -> Vec<Line<'t>> {
        let defined: HashSet<&str> = lines.iter().filter_map(|line| line.result()).collect();
        let mut used: HashSet<&str> = lines.iter().flat_map(|line| line.used_ids()).collect();
        let mut needed = Vec::new();
        for &line in self.common.iter().rev() {
            if line.result().is_some_and(|id| used.contains(id) && !defined.contains(id)) {
                used.extend(line.used_ids());
                needed.push(line);
            }
        }
        needed.reverse();
        needed
    }
}

/// Two whole modules that differ in a few lines. It displays as one text with those lines marked.
#[derive(Debug)]
pub(super) struct RuleExample<'t> {
    flags: Vec<&'t str>,
    lines: Vec<Line<'t>>,
}

impl<'t> RuleExample<'t> {
    /// The arguments of `spirv-val` for both modules.
    pub(super) fn flags(&self) -> &[&'t str] {
        &self.flags
    }
}

#[cfg(test)]
impl RuleExample<'_> {
    /// The assembly text that breaks the rule.
    pub(super) fn broken(&self) -> String {
        self.text_without(Side::Mended)
    }

    /// The assembly text that is valid.
    pub(super) fn mended(&self) -> String {
        self.text_without(Side::Broken)
    }

    fn text_without(&self, side: Side) -> String {
        self.lines.iter().filter(|line| line.side != side).flat_map(|line| [line.text, "\n"]).collect()
    }
}

impl fmt::Display for RuleExample<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let assignment = |line: &Line| line.result().map(|result| format!("{result} = ")).unwrap_or_default();
        let width = self.lines.iter().map(|line| assignment(line).len()).max().unwrap_or(0);
        for line in &self.lines {
            let mark = match line.side {
                Side::Both => ' ',
                Side::Broken => '-',
                Side::Mended => '+',
            };
            writeln!(formatter, "{mark} {:>width$}{}", assignment(line), line.operation())?;
        }
        Ok(())
    }
}
