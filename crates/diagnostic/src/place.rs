//! Where a problem is: in a module, in an input text, or in the shader that the module was compiled from.

use std::ops::Range;

/// A location, and what to say about it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Place {
    /// Where it is.
    #[cfg_attr(feature = "json", serde(flatten))]
    pub location: Location,
    /// A few words to show beside it.
    pub label: Option<String>,
}

/// A position, with the text found there.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "json", derive(serde::Serialize), serde(tag = "kind", rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Location {
    /// An instruction of a module.
    #[non_exhaustive]
    Instruction {
        /// Counted from 1. Number 0 stands for the header, or the module as a whole.
        number: usize,
        /// The instruction as assembly; empty if it cannot be shown.
        text: String,
    },
    /// A piece of one line of the input text.
    #[non_exhaustive]
    Span {
        /// Counted from 1.
        line: usize,
        /// Counted in bytes, from 1.
        column: usize,
        /// The whole line, without its ending.
        text: String,
        /// The bytes of `text` that are meant.
        highlight: Range<usize>,
    },
    /// A line of shader source, known from the module's debug information.
    #[non_exhaustive]
    Shader {
        /// The name that the module gives the shader.
        file: String,
        /// Counted from 1.
        line: u32,
        /// Counted from 1; 0 if unknown.
        column: u32,
        /// That line, if the module embeds the source.
        text: Option<String>,
    },
}

/// Where each line of a text starts, from 0 on. A line ends with LF, CRLF or CR.
pub fn line_starts(text: &[u8]) -> impl Iterator<Item = usize> {
    let ends_line = |&at: &usize| text[at] == b'\n' || text[at] == b'\r' && text.get(at + 1) != Some(&b'\n');
    std::iter::once(0).chain((0..text.len()).filter(ends_line).map(|end| end + 1))
}

impl Place {
    /// The instruction with the 1-based `number`, which reads as `text`.
    pub fn instruction(number: usize, text: impl Into<String>) -> Self {
        Location::Instruction { number, text: text.into() }.into()
    }

    /// The bytes `range` of `source`, cut off at the end of their first line.
    pub fn span(source: &[u8], range: Range<usize>) -> Self {
        let start = range.start.min(source.len());
        let (before, after) = source.split_at(start);
        let lines_so_far = line_starts(source).take_while(|&line_start| line_start <= start);
        let (lines_above, line_start) = lines_so_far.enumerate().last().unwrap_or_default();
        let rest = after.split(|byte| matches!(byte, b'\n' | b'\r')).next().unwrap_or_default();
        let (meant, tail) = rest.split_at(range.len().min(rest.len()));

        // Decoded piece by piece, so that the highlight falls between characters also in broken UTF-8.
        let [head, meant, tail] = [&before[line_start..], meant, tail].map(String::from_utf8_lossy);
        Location::Span {
            line: lines_above + 1,
            column: start - line_start + 1,
            highlight: head.len()..head.len() + meant.len(),
            text: [head, meant, tail].concat(),
        }
        .into()
    }

    /// A line of the shader `file`, which reads as `text` if the source is at hand.
    pub fn shader(file: impl Into<String>, line: u32, column: u32, text: Option<String>) -> Self {
        Location::Shader { file: file.into(), line, column, text }.into()
    }

    /// Says something about the place.
    #[must_use]
    pub fn with_label(mut self, label: impl Into<String>) -> Self {
        self.label = Some(label.into());
        self
    }
}

impl From<Location> for Place {
    fn from(location: Location) -> Self {
        Self { location, label: None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span(line: usize, column: usize, text: &str, highlight: Range<usize>) -> Place {
        Location::Span { line, column, text: text.into(), highlight }.into()
    }

    #[test]
    fn a_span_stays_within_its_line_and_the_source() {
        assert_eq!(Place::span(b"a\nbcd\r\ne", 3..9), span(2, 2, "bcd", 1..3));
        assert_eq!(Place::span(b"a\n", 7..9), span(2, 1, "", 0..0));
    }

    #[test]
    fn every_kind_of_line_end_counts_once() {
        assert_eq!(Place::span(b"a\rb\r\nc\n de\rf", 8..20), span(4, 2, " de", 1..3));
    }

    #[test]
    fn broken_utf8_moves_the_highlight_but_not_the_column() {
        assert_eq!(Place::span(b"\xff ab", 2..4), span(1, 3, "\u{fffd} ab", 4..6));
    }
}
