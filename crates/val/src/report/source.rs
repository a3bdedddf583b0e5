//! Finds the line of shader source that an instruction was compiled from, by the module's debug information.

use std::iter::successors;

use hashbrown::HashMap;
use spirv_kit_diagnostic::Place;
use spirv_kit_grammar::{ExtInstSet, Op, ShaderDebugOp};
use spirv_kit_ir::view::shader_debug;
use spirv_kit_ir::{Entity, Id, Inst, InstRef, Module, view};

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
    core_sources: HashMap<Id, view::Source<'m>>,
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
        let module = self.module;
        let marker = self.marker?;
        let (file, line, column, text) = if let Some(view::Line { file, line, column, .. }) = marker.view() {
            let embedded = || self.core_sources.get(&file).map(|&source| core_source(source)).unwrap_or_default();
            let text = self.texts.entry(file).or_insert_with(|| numbered_lines(&embedded()));
            (file, line, column, text)
        } else {
            let shader_debug::DebugLine { source, line_start, column_start, .. } = marker.fields();
            let source: shader_debug::DebugSource = module.def_as(source)?;
            let text = self.texts.entry(source.inst.id()).or_insert_with(|| numbered_lines(&debug_source(source)));
            (source.file, module.u32_value(line_start)?, module.u32_value(column_start).unwrap_or(0), text)
        };
        let name = String::from_utf8_lossy(string(module, file)?);
        Some(Place::shader(name, line, column, text.get(&line).cloned()))
    }

    fn advance_to(&mut self, end: Inst) {
        for index in self.next..end.index() {
            let inst = self.module.inst(Inst::new(index));
            match (inst.op(), debug_op(inst)) {
                (Op::Source, _) => {
                    let source: view::Source = inst.fields();
                    if let Some(file) = source.file {
                        self.core_sources.entry(file).or_insert(source);
                    }
                }
                (Op::Line, _) | (_, Some(ShaderDebugOp::DebugLine)) => self.marker = Some(inst),
                (Op::NoLine | Op::FunctionEnd, _) | (_, Some(ShaderDebugOp::DebugNoLine)) => self.marker = None,
                // A marker reaches to the end of its block.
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
    module.def_as::<view::String>(id).map(|def| def.string)
}

/// The instructions of one view that directly follow `first`.
fn continuations<'m, V: view::View<'m>>(first: InstRef<'m>) -> impl Iterator<Item = V> {
    successors(first.next(), |inst| inst.next()).map_while(InstRef::view)
}

/// The text that an `OpSource` embeds.
fn core_source(source: view::Source) -> Vec<u8> {
    let more = continuations::<view::SourceContinued>(source.inst).map(|next| next.continued_source);
    source.source.into_iter().chain(more).flatten().copied().collect()
}

/// The text that a `DebugSource` embeds.
fn debug_source(source: shader_debug::DebugSource) -> Vec<u8> {
    let more = continuations::<shader_debug::DebugSourceContinued>(source.inst).map(|next| next.text);
    let pieces = source.text.into_iter().chain(more);
    pieces.filter_map(|id| string(source.inst.module(), id)).flatten().copied().collect()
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
