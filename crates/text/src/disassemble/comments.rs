//! The comments that `--comment` and `--offsets` add: section headings, and notes after instructions.

use std::io::Write;

use spirv_kit_grammar::{Op, OpClass};
use spirv_kit_ir::{Id, IdMap, InstRef, view};

use super::DisassembleOptions;
use super::line::{GREY, RESET, Style};

const LEAST_COLUMN: usize = 50;
/// A very long line moves the notes after it no further than this.
const GREATEST_SHARED_COLUMN: usize = 256;
const LEAST_GAP: usize = 2;
const COLUMN_STEP: usize = 4;

#[derive(Default)]
pub(super) struct Comments<'a> {
    /// Whether each section has had its heading.
    seen_debug: bool,
    seen_annotations: bool,
    seen_types: bool,
    /// Where the note on the line before starts, or 0. It only moves right along a run of notes.
    column: usize,
    /// The `OpDecorate`s printed so far, by target.
    decorations: IdMap<Vec<InstRef<'a>>>,
    note: Vec<u8>,
}

impl<'a> Comments<'a> {
    /// Writes the heading that goes before `inst`, if it starts a function or is the first of its section.
    pub(super) fn heading(&mut self, out: &mut Vec<u8>, inst: InstRef<'_>, style: Style, options: &DisassembleOptions) {
        let op = inst.op();
        let (seen, title) = match op.class() {
            _ if op == Op::Function => (&mut false, "Function "),
            OpClass::Debug => (&mut self.seen_debug, "Debug Information"),
            OpClass::Annotation if op != Op::DecorationGroup => (&mut self.seen_annotations, "Annotations"),
            _ if crate::declares_type(op) => (&mut self.seen_types, "Types, variables and constants"),
            _ => return,
        };
        if std::mem::replace(seen, true) {
            return;
        }
        out.extend_from_slice(if op == Op::Function && options.nested_indent { b"\n\n" } else { b"\n" });
        style.margin(out);
        out.extend_from_slice(b"; ");
        out.extend_from_slice(title.as_bytes());
        if op == Op::Function {
            let sigil = out.len();
            style.names.write(out, inst.id());
            out.remove(sigil);
        }
        out.push(b'\n');
    }

    /// Writes the note that follows `inst`, whose text is the end of `out` from `line_start`.
    pub(super) fn trailing(
        &mut self,
        out: &mut Vec<u8>,
        line_start: usize,
        inst: InstRef<'a>,
        style: Style,
        options: &DisassembleOptions,
    ) {
        self.note.clear();
        if options.offsets {
            style.paint(&mut self.note, GREY);
            self.format(format_args!("{:#010x}", 4 * inst.word_offset()));
            style.paint(&mut self.note, RESET);
        }
        if options.comments {
            self.describe(inst, style);
        }
        if self.note.is_empty() {
            self.column = 0;
            return;
        }
        let width = visible_length(&out[line_start..]);
        let column = self.column.max(LEAST_COLUMN).max(width + LEAST_GAP).next_multiple_of(COLUMN_STEP);
        self.column = column.min(GREATEST_SHARED_COLUMN);
        out.resize(out.len() + column - width, b' ');
        out.extend_from_slice(b"; ");
        out.extend_from_slice(&self.note);
    }

    fn describe(&mut self, inst: InstRef<'a>, style: Style) {
        match inst.op() {
            Op::Name => {
                separate(&mut self.note);
                self.format(format_args!("id %{}", inst.fields::<view::Name>().target.0));
            }
            Op::Decorate => self.decorations[inst.fields::<view::Decorate>().target].push(inst),
            _ if inst.id() == Id::NONE => {}
            _ => {
                for &decoration in &self.decorations[inst.id()] {
                    separate(&mut self.note);
                    let space = self.note.len();
                    style.operands(&mut self.note, decoration, view::Decorate::DECORATION);
                    self.note.remove(space);
                }
            }
        }
    }

    fn format(&mut self, text: std::fmt::Arguments<'_>) {
        self.note.write_fmt(text).expect("writing to memory cannot fail");
    }
}

fn separate(note: &mut Vec<u8>) {
    if !note.is_empty() {
        note.extend_from_slice(b", ");
    }
}

/// The bytes of a line that are not part of a colour escape.
fn visible_length(mut line: &[u8]) -> usize {
    let mut length = 0;
    while let Some(escape) = memchr::memchr(0x1b, line) {
        length += escape;
        line = line[escape..].splitn(2, |&byte| byte == b'm').nth(1).unwrap_or_default();
    }
    length + line.len()
}
