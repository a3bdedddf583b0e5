//! A diagnostic as text for people, laid out by `annotate-snippets`.

use std::borrow::Cow;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};

use crate::{Diagnostic, Location, Place, Severity, printable};

impl Diagnostic {
    /// The first line, then each place with its text underlined, the notes and the help. No final newline.
    pub fn render(&self, color: bool) -> String {
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let file = self.file.as_deref();
        // Where the module came from text, the user's own lines stand in for our disassembly of them.
        let in_text = self.places.iter().any(|place| matches!(place.location, Location::Span { .. }));
        let shown = self.places.iter().filter(|place| match &place.location {
            Location::Instruction { text, .. } => !in_text && !text.is_empty(),
            _ => true,
        });
        let mut elements: Vec<Element> = shown.enumerate().map(|(index, place)| place.show(file, index == 0)).collect();
        if elements.is_empty() {
            elements.extend(file.map(|file| Origin::path(printable(file)).into()));
        }
        elements.extend(self.notes.iter().map(|note| Level::NOTE.message(printable(note)).into()));
        elements.extend(self.help.iter().map(|help| Level::HELP.message(printable(help)).into()));

        let title = self.title().to_string();
        let renderer = if color { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[level.primary_title(title).elements(elements)])
    }
}

impl Place {
    fn show<'a>(&'a self, input: Option<&'a str>, blamed: bool) -> Element<'a> {
        let input = input.unwrap_or("<input>");
        let kind = if blamed { AnnotationKind::Primary } else { AnnotationKind::Context };
        let snippet = |text: &'a str, line: usize, path: &'a str, highlight: Range<usize>| {
            let (text, highlight) = printable_line(text, highlight);
            let annotation = kind.span(highlight).label(self.label.as_deref().map(printable));
            Snippet::source(text).line_start(line).path(printable(path)).annotation(annotation).into()
        };
        match &self.location {
            Location::Instruction { number, text } => {
                let first_line = text.lines().next().unwrap_or_default();
                snippet(first_line, *number, input, 0..first_line.len())
            }
            Location::Span { line, text, highlight, .. } => snippet(text, *line, input, highlight.clone()),
            Location::Shader { file, line, text: Some(text), .. } => {
                snippet(text, *line as usize, file, text.len() - text.trim_start().len()..text.len())
            }
            Location::Shader { file, line, column, text: None } => {
                let origin = Origin::path(printable(file)).line(*line as usize);
                if *column == 0 { origin } else { origin.char_column(*column as usize) }.into()
            }
        }
    }
}

/// A line as it is shown, and where the highlight is in that.
fn printable_line(text: &str, highlight: Range<usize>) -> (Cow<'_, str>, Range<usize>) {
    let shown_offset = |offset| printable(text.get(..offset).unwrap_or(text)).len();
    (printable(text), shown_offset(highlight.start)..shown_offset(highlight.end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_gets_a_caret() {
        let problem = Diagnostic::error("opcode", "no opcode is named OpNap")
            .with_file("a.spvasm")
            .with_place(Place::span(b"\n  OpNap\n", 3..8))
            .with_help("did you mean OpNop?");
        insta::assert_snapshot!(problem.render(false));
    }

    #[test]
    fn no_part_commands_a_terminal_or_starts_a_line() {
        let text = "a\x1b[2J\u{9b}\u{202e}\r\nerror: forged";
        let bare = Diagnostic::error("code", text).with_file(text).with_note(text).with_help(text);
        let places = [
            Place::instruction(1, text).with_label(text),
            Place::span(text.as_bytes(), 1..5),
            Place::shader(text, 1, 1, None),
            Place::shader(text, 1, 1, Some(text.into())),
        ];
        for problem in places.map(|place| bare.clone().with_place(place)).into_iter().chain([bare.clone()]) {
            for shown in [problem.render(false), problem.to_string()] {
                assert!(shown.split('\n').all(|line| printable(line) == line), "{shown:?}");
                assert!(shown.contains(r"a\u{1b}[2J") && !shown.contains("\nerror: forged"), "{shown:?}");
            }
        }
    }

    #[test]
    fn a_module_shows_instructions_and_source() {
        let problem = Diagnostic::error("load", "wrong type")
            .with_file("a.spv")
            .with_place(Place::instruction(12, "%x = OpLoad %int %p").with_label("expected %float"))
            .with_place(Place::instruction(7, "%p = OpVariable %ptr Private").with_label("defined here"))
            .with_place(Place::shader("a.frag", 3, 0, Some("  int x = p;".into())))
            .with_place(Place::shader("b.frag", 9, 2, None))
            .with_note("a note");
        insta::assert_snapshot!(problem.render(false));
    }
}
