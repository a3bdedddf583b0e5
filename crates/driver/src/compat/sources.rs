//! The source files in a module's debug information, each with the instructions that point into it.

use hashbrown::HashMap;
use spirv_kit_grammar::{Op, SourceLanguage};
use spirv_kit_ir::view::shader_debug;
use spirv_kit_ir::{Id, InstRef, view};
use spirv_kit_text::embedded_text;

use super::Compiler;

/// An `OpSource` or a `DebugSource`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Source<'c> {
    /// Its language. A `DebugSource` states none.
    pub language: SourceLanguage,
    /// The version of that language.
    pub version: u32,
    /// The `OpString` with its file's name.
    pub file: Option<Id>,
    /// The `DebugSource`, if it is one.
    pub definition: Option<Id>,
    /// The pieces of its text.
    pub text: Vec<&'c [u8]>,
    /// The markers that name it, in the order of their lines.
    pub markers: Vec<LineMarker>,
}

/// An `OpLine` or a `DebugLine`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct LineMarker {
    /// The first line that it names.
    pub line: u32,
    /// The first column.
    pub column: u32,
    /// Whether it is a `DebugLine`.
    pub is_debug_line: bool,
    /// Where it starts in the binary that was parsed, in words.
    pub offset: usize,
    /// The function that it is in.
    pub function: Option<Id>,
    /// The block that it is in.
    pub block: Option<Id>,
}

impl<'c> Source<'c> {
    fn declared_by(inst: InstRef<'c>) -> Option<Self> {
        let (language, version, file, definition) = match inst.view() {
            Some(view::Source { source_language, version, file, .. }) => (source_language, version, file, None),
            None => {
                let shader_debug::DebugSource { file, .. } = inst.view()?;
                (SourceLanguage::Unknown, 0, Some(file), Some(inst.id()))
            }
        };
        Some(Self { language, version, file, definition, text: embedded_text(inst), markers: Vec::new() })
    }
}

/// The id by which a marker names its source, its line and its column.
fn marked_place(inst: InstRef<'_>) -> Option<(Id, u32, u32)> {
    if let Some(view::Line { file, line, column, .. }) = inst.view() {
        return Some((file, line, column));
    }
    let shader_debug::DebugLine { source, line_start, column_start, .. } = inst.view()?;
    Some((source, inst.module().u32_value(line_start)?, inst.module().u32_value(column_start)?))
}

impl Compiler {
    /// The sources of the module as it was parsed, in its order.
    pub fn sources(&self) -> Vec<Source<'_>> {
        let mut sources = Vec::<Source<'_>>::new();
        // An `OpLine` names a file, and a `DebugLine` a definition.
        let mut positions = HashMap::new();
        let mut function = None;
        let mut block = None;
        for inst in self.parsed.module().insts() {
            match inst.op() {
                Op::Function => function = Some(inst.id()),
                Op::FunctionEnd => function = None,
                Op::Label => block = Some(inst.id()),
                op if op.is_terminator() => block = None,
                _ => {}
            }
            if let Some(source) = Source::declared_by(inst) {
                if let Some(key) = source.definition.or(source.file) {
                    positions.entry(key).or_insert(sources.len());
                }
                sources.push(source);
            } else if let Some((key, line, column)) = marked_place(inst)
                && let Some(&position) = positions.get(&key)
            {
                let is_debug_line = inst.op() != Op::Line;
                let offset = inst.word_offset();
                sources[position].markers.push(LineMarker { line, column, is_debug_line, offset, function, block });
            }
        }
        for source in &mut sources {
            source.markers.sort_by_key(|marker| marker.line);
        }
        sources
    }
}
