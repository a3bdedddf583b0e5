//! Holds the lines and columns of debug information against the source that the module embeds.

use hashbrown::HashMap;
use spirv_kit_grammar::ExtInstSet;
use spirv_kit_ir::view::{opencl_debug, shader_debug};
use spirv_kit_ir::{Id, InstRef, view, view_family};

use crate::context::Context;
use crate::report::Check;

rules! {
    /// A range of debug lines starts at line 1 or later, and does not end before it starts. Where the module embeds the
    /// source, every line and column lies within that text.
    DEBUG_POSITION;
}

/// A place in a source text. Lines count from 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    line: u32,
    column: u32,
}

view_family! {
    /// The `DebugSource` of either set.
    struct Source<'m> {
        text: Option<Id>,
    }
    opencl_debug::DebugSource | shader_debug::DebugSource => { text },
}

view_family! {
    /// An instruction of OpenCL's set that says where something is declared.
    struct LiteralPlace<'m> {
        source: Id,
        line: u32,
        column: u32,
    }
    opencl_debug::DebugLexicalBlock | opencl_debug::DebugTypedef | opencl_debug::DebugTypeEnum
    | opencl_debug::DebugTypeComposite | opencl_debug::DebugTypeMember | opencl_debug::DebugGlobalVariable
    | opencl_debug::DebugLocalVariable | opencl_debug::DebugFunction | opencl_debug::DebugFunctionDeclaration
    | opencl_debug::DebugTypeTemplateParameter => { source, line, column },
}

view_family! {
    /// The same in the set for shaders, whose numbers are constants.
    struct ConstantPlace<'m> {
        source: Id,
        line: Id,
        column: Id,
    }
    shader_debug::DebugLexicalBlock | shader_debug::DebugTypedef | shader_debug::DebugTypeEnum
    | shader_debug::DebugTypeComposite | shader_debug::DebugTypeMember | shader_debug::DebugGlobalVariable
    | shader_debug::DebugLocalVariable | shader_debug::DebugFunction | shader_debug::DebugFunctionDeclaration
    | shader_debug::DebugTypeTemplateParameter => { source, line, column },
}

pub(super) fn check_all(cx: &Context, set: ExtInstSet) {
    // For each `DebugSource` that embeds its text, the bytes of each line.
    let mut line_lengths: HashMap<Id, Vec<u32>> = HashMap::new();
    let mut latest_source = Id::NONE;
    // A number that is no constant has been reported by `debug_info`.
    let constant_position =
        |line, column| Position { line: cx.u32_value(line).unwrap_or(0), column: cx.u32_value(column).unwrap_or(0) };
    for inst in cx.insts().filter(|inst| inst.ext_inst().is_some_and(|(own, _)| own == set)) {
        let lengths = |source: Id| line_lengths.get(&source).map(Vec::as_slice);
        if let Some(line) = inst.view::<shader_debug::DebugLine>() {
            let start = constant_position(line.line_start, line.column_start);
            let end = constant_position(line.line_end, line.column_end);
            let _ = range(cx, inst, lengths(line.source), start, end);
        } else if let Some(ConstantPlace { source, line, column, .. }) = inst.view() {
            let _ = position(cx, inst, lengths(source), constant_position(line, column));
        } else if let Some(LiteralPlace { source, line, column, .. }) = inst.view() {
            let _ = position(cx, inst, lengths(source), Position { line, column });
        } else if let Some(text) = source_text(cx, inst, &mut latest_source) {
            measure(line_lengths.entry(latest_source).or_default(), text);
        }
    }
}

/// The text that an instruction adds to the `latest` source. A `DebugSource` becomes the latest.
fn source_text<'m>(cx: &Context<'m>, inst: InstRef, latest: &mut Id) -> Option<&'m [u8]> {
    let text = if let Some(Source { text, .. }) = inst.view() {
        *latest = inst.id();
        text?
    } else {
        inst.view::<shader_debug::DebugSourceContinued>()?.text
    };
    // An empty text stands for a source that is not embedded.
    cx.module.def_as::<view::String>(text).map(|def| def.string).filter(|text| !text.is_empty())
}

/// Adds the lengths of a text's lines, the first of which continues the last so far.
fn measure(lengths: &mut Vec<u32>, text: &[u8]) {
    let mut carried = lengths.pop().unwrap_or(0);
    lengths.extend(
        text.split(|&byte| byte == b'\n').map(|line| std::mem::take(&mut carried).saturating_add(line.len() as u32)),
    );
}

fn range(cx: &Context, inst: InstRef, lengths: Option<&[u32]>, start: Position, end: Position) -> Check {
    ensure!(cx, inst, start.line != 0, DEBUG_POSITION, "lines count from 1, not 0");
    ensure!(
        cx,
        inst,
        start <= end,
        DEBUG_POSITION,
        "the range starts at {}:{} and ends before that, at {}:{}",
        start.line,
        start.column,
        end.line,
        end.column
    );
    position(cx, inst, lengths, end)?;
    position(cx, inst, lengths, start)
}

fn position(cx: &Context, inst: InstRef, lengths: Option<&[u32]>, Position { line, column }: Position) -> Check {
    let Some((lengths, index)) = lengths.zip(line.checked_sub(1)) else { return Ok(()) };
    match lengths.get(index as usize) {
        None => fail!(cx, inst, DEBUG_POSITION, "there is no line {line}: the source has {}", lengths.len()),
        // A column may lie just past the end of its line.
        Some(&length) if column.saturating_sub(1) > length => {
            fail!(cx, inst, DEBUG_POSITION, "there is no column {column}: line {line} of the source has {length} bytes")
        }
        Some(_) => Ok(()),
    }
}
