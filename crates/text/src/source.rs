//! The shader source in a module's debug information, and the line of it that an instruction was compiled from.

use std::iter::successors;

use hashbrown::HashMap;
use spirv_kit_diagnostic::Place;
use spirv_kit_grammar::{ExtInstSet, Op, ShaderDebugOp};
use spirv_kit_ir::view::{opencl_debug, shader_debug};
use spirv_kit_ir::{Entity, Id, Inst, InstRef, Module, view};

/// The lines of a source text, by number.
type Lines = HashMap<u32, String>;

/// Finds the lines of shader source that instructions were compiled from.
///
/// It walks forward through a packed module, so that any number of questions cost one pass over it and over each text.
#[derive(Clone, Debug)]
pub struct ShaderLines<'m> {
    module: &'m Module,
    /// The index of the first instruction that has not been passed.
    next: usize,
    /// The `OpLine` or `DebugLine` in force there.
    marker: Option<InstRef<'m>>,
    /// The first `OpSource` of each file.
    core_sources: HashMap<Id, view::Source<'m>>,
    /// By the file's `OpString`, or by its `DebugSource`.
    texts: HashMap<Id, Lines>,
    /// How many more bytes of text to read. A small module can name one long string any number of times.
    room: usize,
}

impl<'m> ShaderLines<'m> {
    /// Starts before the first instruction.
    pub fn new(module: &'m Module) -> Self {
        let room = 2 * size_of_val(&*module.body());
        Self { module, next: 0, marker: None, core_sources: HashMap::new(), texts: HashMap::new(), room }
    }

    /// The place that the `OpLine` or `DebugLine` in force at `inst` names. Ask about instructions in their order.
    pub fn place_of(&mut self, inst: Inst) -> Option<Place> {
        self.advance_to(inst);
        let module = self.module;
        let marker = self.marker?;
        let (file, line, column, key, source) = if let Some(view::Line { file, line, column, .. }) = marker.view() {
            (file, line, column, file, self.core_sources.get(&file).map(|source| source.inst))
        } else {
            let shader_debug::DebugLine { source, line_start, column_start, .. } = marker.fields();
            let shader_debug::DebugSource { inst, file, .. } = module.def_as(source)?;
            (file, module.u32_value(line_start)?, module.u32_value(column_start).unwrap_or(0), source, Some(inst))
        };
        let lines = self.texts.entry(key).or_insert_with(|| {
            let mut pieces = source.map(embedded_text).unwrap_or_default();
            pieces.retain(|piece| self.room.checked_sub(piece.len()).map(|rest| self.room = rest).is_some());
            numbered_lines(&pieces.concat())
        });
        let name = String::from_utf8_lossy(string(module, file)?);
        Some(Place::shader(name, line, column, lines.get(&line).cloned()))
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

/// The pieces of the text that an `OpSource` or a `DebugSource` embeds, with those of the instructions that continue
/// it. Any other instruction has none.
pub fn embedded_text(inst: InstRef<'_>) -> Vec<&[u8]> {
    let string = |id| string(inst.module(), id);
    if let Some(view::Source { source, .. }) = inst.view() {
        let more = continuations::<view::SourceContinued>(inst).map(|next| next.continued_source);
        source.into_iter().chain(more).collect()
    } else if let Some(shader_debug::DebugSource { text, .. }) = inst.view() {
        let more = continuations::<shader_debug::DebugSourceContinued>(inst).map(|next| next.text);
        text.into_iter().chain(more).filter_map(string).collect()
    } else {
        inst.view::<opencl_debug::DebugSource>().and_then(|source| string(source.text?)).into_iter().collect()
    }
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
