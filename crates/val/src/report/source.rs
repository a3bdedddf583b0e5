//! Finds the line of shader source that an instruction was compiled from.

use std::iter::successors;

use hashbrown::HashMap;
use spirv_kit_diagnostic::Place;
use spirv_kit_ir::{Inst, Module};

use crate::prelude::*;

/// The lines of a source text, by number.
type Lines = HashMap<u32, String>;

/// Walks forward through a packed module, so that any number of errors cost one pass over it and over each text.
pub(super) struct ShaderLines<'m> {
    module: &'m Module,
    /// The index of the first instruction that has not been passed.
    next: usize,
    /// The `OpLine` or `DebugLine` in force there.
    marker: Option<InstRef<'m>>,
    /// The first `OpSource` of each file.
    core_sources: HashMap<Id, InstRef<'m>>,
    /// By the file's `OpString`, or by its `DebugSource`.
    texts: HashMap<Id, Lines>,
}

impl<'m> ShaderLines<'m> {
    pub(super) fn new(module: &'m Module) -> Self {
        Self { module, next: 0, marker: None, core_sources: HashMap::new(), texts: HashMap::new() }
    }

    /// The place that the marker in force at `inst` names. Instructions are asked about in order.
    pub(super) fn place_of(&mut self, inst: Inst) -> Option<Place> {
        self.advance_to(inst);
        let (module, marker) = (self.module, self.marker?);
        let (file, line, column, text) = if marker.op() == Op::Line {
            let file = marker.id_at(0);
            let embedded = || self.core_sources.get(&file).map(|&source| core_source(source)).unwrap_or_default();
            let text = self.texts.entry(file).or_insert_with(|| numbered_lines(&embedded()));
            (file, marker.word_at(1), marker.word_at(2), text)
        } else {
            let [_, _, source, line, _, column] = marker.ids();
            let source = module.def(source)?;
            let text = self.texts.entry(source.id()).or_insert_with(|| numbered_lines(&debug_source(source)));
            (source.id_at(2), module.u32_value(line)?, module.u32_value(column).unwrap_or(0), text)
        };
        let name = String::from_utf8_lossy(string(module, file)?);
        Some(Place::shader(name, line, column, text.get(&line).cloned()))
    }

    fn advance_to(&mut self, end: Inst) {
        for index in self.next..end.index() {
            let inst = self.module.inst(Inst::new(index));
            match (inst.op(), debug_op(inst)) {
                (Op::Source, _) => drop(self.core_sources.entry(inst.id_at(2)).or_insert(inst)),
                (Op::Line, _) | (_, Some(ShaderDebugOp::DebugLine)) => self.marker = Some(inst),
                (Op::NoLine | Op::FunctionEnd, _) | (_, Some(ShaderDebugOp::DebugNoLine)) => self.marker = None,
                (op, _) if op.is_terminator() => self.marker = None,
                _ => {}
            }
        }
        self.next = end.index();
    }
}

fn debug_op(inst: InstRef) -> Option<ShaderDebugOp> {
    inst.ext_inst().filter(|&(set, _)| set == ExtInstSet::ShaderDebugInfo).map(|(_, number)| ShaderDebugOp(number))
}

fn string(module: &Module, id: Id) -> Option<&[u8]> {
    module.def(id).filter(|def| def.op() == Op::String).map(|def| def.string_at(0))
}

/// The text that an `OpSource` embeds.
fn core_source(source: InstRef) -> Vec<u8> {
    let more = successors(source.next(), |inst| inst.next())
        .take_while(|inst| inst.op() == Op::SourceContinued)
        .map(|inst| inst.string_at(0));
    [source.string_at(3)].into_iter().chain(more).flatten().copied().collect()
}

/// The text that a `DebugSource` embeds.
fn debug_source(source: InstRef) -> Vec<u8> {
    let more = successors(source.next(), |inst| inst.next())
        .take_while(|&inst| debug_op(inst) == Some(ShaderDebugOp::DebugSourceContinued))
        .map(|inst| inst.id_at(2));
    let pieces = [source.id_at(3)].into_iter().chain(more);
    pieces.filter_map(|id| string(source.module(), id)).flatten().copied().collect()
}

/// The last line with each number. Compilers put a preamble and `#line 1` before the text that they embed.
fn numbered_lines(text: &[u8]) -> Lines {
    let mut lines = Lines::new();
    let mut number = 1_u32;
    for line in String::from_utf8_lossy(text).lines() {
        let directive = line.strip_prefix("#line").and_then(|rest| rest.split_whitespace().next()?.parse().ok());
        if directive.is_none() {
            lines.insert(number, line.to_owned());
        }
        number = directive.unwrap_or(number.saturating_add(1));
    }
    lines
}
