//! A problem as data: how bad it is, which rule it breaks, where it is and what to do about it.
//!
//! A [`Diagnostic`] owns all that is needed to show it, so it outlives the module or text that it describes.
//!
//! ```
//! use spirv_kit_diagnostic::{Diagnostic, Place};
//!
//! let problem = Diagnostic::error("load-type", "loads %int from a pointer to %float")
//!     .with_place(Place::instruction(12, "%x = OpLoad %int %p").with_label("expected %float"))
//!     .with_place(Place::instruction(7, "%p = OpVariable %ptr Private").with_label("defined here"));
//! assert_eq!(problem.to_string(), "error: line 12: loads %int from a pointer to %float");
//! ```

mod diagnose;
mod place;
mod printable;
#[cfg(feature = "render")]
mod render;

use std::borrow::Cow;
use std::fmt;

pub use diagnose::Diagnose;
pub use place::{Location, Place, line_starts};
pub use printable::printable;

/// How bad a problem is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "json", derive(serde::Serialize), serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Severity {
    /// The input is refused.
    Error,
    /// The input is accepted, but probably not what was meant.
    Warning,
}

impl fmt::Display for Severity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
    }
}

/// One problem. `Display` gives its first line, the one that tools parse.
///
/// The first place decides that line's form: `error: line N: message` for an instruction,
/// `error: LINE: COLUMN: message` for a span of text, and `error: message` otherwise.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Diagnostic {
    /// How bad the problem is.
    pub severity: Severity,
    /// The stable name of the rule or kind of failure.
    pub code: &'static str,
    /// Vulkan's name for the rule, whole: `VUID-StandaloneSpirv-None-04633`.
    pub vuid: Option<Cow<'static, str>>,
    /// What is wrong, in one line.
    pub message: String,
    /// The name of the input, which only the caller of a library knows.
    pub file: Option<String>,
    /// Where the problem is, then related places.
    pub places: Vec<Place>,
    /// Facts that help to understand the problem.
    pub notes: Vec<String>,
    /// How to fix it.
    pub help: Option<String>,
}

impl Diagnostic {
    /// A problem for which the input is refused.
    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            code,
            vuid: None,
            message: message.into(),
            file: None,
            places: Vec::new(),
            notes: Vec::new(),
            help: None,
        }
    }

    /// A problem that does not stop the work.
    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, message) }
    }

    /// Cites a Vulkan rule.
    #[must_use]
    pub fn with_vuid(mut self, vuid: impl Into<Cow<'static, str>>) -> Self {
        self.vuid = Some(vuid.into());
        self
    }

    /// Names the input.
    #[must_use]
    pub fn with_file(mut self, file: impl Into<String>) -> Self {
        self.file = Some(file.into());
        self
    }

    /// Adds a place. The first is the one to blame.
    #[must_use]
    pub fn with_place(mut self, place: Place) -> Self {
        self.places.push(place);
        self
    }

    /// Adds a note.
    #[must_use]
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Says how to fix the problem.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// The 1-based number of the instruction to blame, if the first place is an instruction.
    pub fn instruction(&self) -> Option<usize> {
        match self.places.first()?.location {
            Location::Instruction { number, .. } => Some(number),
            _ => None,
        }
    }

    /// The problem as one JSON object on one line.
    #[cfg(feature = "json")]
    pub fn to_json(&self) -> String {
        let json = serde_json::to_string(self).expect("strings, numbers and lists always serialize");
        // JSON itself escapes only the controls below the space.
        let mut escaped = String::with_capacity(json.len());
        for character in json.chars() {
            if printable::is_command(character) {
                escaped += &format!("\\u{:04x}", u32::from(character));
            } else {
                escaped.push(character);
            }
        }
        escaped
    }

    /// The first line, less the severity. It is [`printable`].
    pub fn title(&self) -> impl fmt::Display {
        fmt::from_fn(|formatter| {
            match self.places.first().map(|place| &place.location) {
                Some(Location::Instruction { number, .. }) => write!(formatter, "line {number}: ")?,
                Some(Location::Span { line, column, .. }) => write!(formatter, "{line}: {column}: ")?,
                _ => {}
            }
            if let Some(vuid) = &self.vuid {
                write!(formatter, "[{vuid}] ")?;
            }
            formatter.write_str(&printable(&self.message))
        })
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.severity, self.title())
    }
}

impl std::error::Error for Diagnostic {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_place_decides_the_first_line() {
        let problem = Diagnostic::error("code", "wrong");
        assert_eq!(problem.to_string(), "error: wrong");
        let in_text = problem.clone().with_place(Place::span(b"one\r\n  two\r\n", 7..10));
        assert_eq!(in_text.to_string(), "error: 2: 3: wrong");
        let in_module = problem.with_vuid("VUID-A-B-00001").with_place(Place::instruction(4, "OpNop"));
        assert_eq!(in_module.to_string(), "error: line 4: [VUID-A-B-00001] wrong");
    }

    #[cfg(feature = "json")]
    #[test]
    fn json_is_one_line_whatever_the_text() {
        let json = Diagnostic::error("code", "a\n\"b\"\u{9b}").with_place(Place::instruction(4, "OpNop")).to_json();
        let value: serde_json::Value = serde_json::from_str(&json).unwrap();
        assert!(!json.contains(char::is_control));
        assert_eq!(value["message"], "a\n\"b\"\u{9b}");
        assert_eq!(value["places"][0]["kind"], "instruction");
        assert_eq!(value["places"][0]["number"], 4);
    }
}
