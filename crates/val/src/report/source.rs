//! Finds the line of shader source that an instruction was compiled from.

use std::iter::successors;

use spirv_kit_diagnostic::Place;
use spirv_kit_ir::Module;

use crate::prelude::*;

/// The place that the `OpLine` or `DebugLine` in force at `inst` names.
pub(super) fn shader_line(inst: InstRef) -> Option<Place> {
    let module = inst.module();
    let earlier = successors(inst.previous(), |inst| inst.previous());
    let marker =
        earlier.take_while(|inst| !inst.op().is_terminator() && inst.op() != Op::FunctionEnd).find(|&inst| {
            is!(inst.op(), Op::{Line | NoLine})
                || debug_op(inst).is_some_and(|op| is!(op, ShaderDebugOp::{DebugLine | DebugNoLine}))
        })?;
    let (file, line, column, text) = if marker.op() == Op::Line {
        let file = marker.id_at(0);
        (file, marker.word_at(1), marker.word_at(2), core_source(module, file))
    } else {
        let [_, _, source, line, _, column] = marker.ids();
        let source = module.def(source)?;
        (source.id_at(2), module.u32_value(line)?, module.u32_value(column).unwrap_or(0), debug_source(source))
    };
    let name = String::from_utf8_lossy(string(module, file)?);
    Some(Place::shader(name, line, column, numbered_line(&String::from_utf8_lossy(&text), line)))
}

fn debug_op(inst: InstRef) -> Option<ShaderDebugOp> {
    inst.ext_inst().filter(|&(set, _)| set == ExtInstSet::ShaderDebugInfo).map(|(_, number)| ShaderDebugOp(number))
}

fn string(module: &Module, id: Id) -> Option<&[u8]> {
    module.def(id).filter(|def| def.op() == Op::String).map(|def| def.string_at(0))
}

/// The text that an `OpSource` embeds for a file.
fn core_source(module: &Module, file: Id) -> Vec<u8> {
    let mut rest = module.section(Section::Sources).skip_while(|inst| inst.op() != Op::Source || inst.id_at(2) != file);
    let first = rest.next().map(|source| source.string_at(3));
    let more = rest.take_while(|inst| inst.op() == Op::SourceContinued).map(|inst| inst.string_at(0));
    first.into_iter().chain(more).flatten().copied().collect()
}

/// The text that a `DebugSource` embeds.
fn debug_source(source: InstRef) -> Vec<u8> {
    let more = successors(source.next(), |inst| inst.next())
        .take_while(|&inst| debug_op(inst) == Some(ShaderDebugOp::DebugSourceContinued))
        .map(|inst| inst.id_at(2));
    let pieces = [source.id_at(3)].into_iter().chain(more);
    pieces.filter_map(|id| string(source.module(), id)).flatten().copied().collect()
}

/// The last line that has this number. Compilers put a preamble and `#line 1` before the text that they embed.
fn numbered_line(text: &str, wanted: u32) -> Option<String> {
    let (mut number, mut found) = (1_u32, None);
    for line in text.lines() {
        let directive = line.strip_prefix("#line").and_then(|rest| rest.split_whitespace().next()?.parse().ok());
        if number == wanted && directive.is_none() {
            found = Some(line);
        }
        number = directive.unwrap_or(number.saturating_add(1));
    }
    found.map(str::to_owned)
}
