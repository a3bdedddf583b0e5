//! The disassembler: prints a module into one byte buffer, led by the kind of each word.

mod blocks;
mod cell;
mod comments;
mod friendly;
mod line;
mod names;
mod plain;

use spirv_kit_binary::{Error, ReadOptions, UnknownInsts};
use spirv_kit_grammar::{Op, generator_name};
use spirv_kit_ir::{InstRef, Module};

use comments::Comments;
use line::Style;
pub use names::Names;

/// How to disassemble. The default is that of `spirv-dis` writing to a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct DisassembleOptions {
    /// Starts with the module's header, as comments.
    pub header: bool,
    /// Lines the opcodes up in one column.
    pub indent: bool,
    /// Names ids after their `OpName`, built-in, type or value; see [`Names`].
    pub friendly_names: bool,
    /// Colours the text with ANSI escapes.
    pub color: bool,
    /// Indents each block by its depth in structured control flow.
    pub nested_indent: bool,
    /// Prints blocks in the order of structured control flow, and not in the module's.
    pub reorder_blocks: bool,
    /// Adds section headings, and notes each id's decorations beside its definition.
    pub comments: bool,
    /// Notes the byte offset of each instruction.
    pub offsets: bool,
    /// Prints instructions that are newer than the grammar as `OpUnknown`, and does not refuse them.
    pub unknown_opcodes: bool,
}

impl Default for DisassembleOptions {
    fn default() -> Self {
        Self {
            header: true,
            indent: true,
            friendly_names: true,
            color: false,
            nested_indent: false,
            reorder_blocks: false,
            comments: false,
            offsets: false,
            unknown_opcodes: false,
        }
    }
}

/// Turns the words of a module, in either byte order, into assembly text.
///
/// # Errors
/// If the words are not a header followed by well-formed instructions. The module need not be valid.
pub fn disassemble(words: &[u32], options: &DisassembleOptions) -> Result<Vec<u8>, Error> {
    let mut read_options = ReadOptions::default();
    read_options.unknown_insts = if options.unknown_opcodes { UnknownInsts::Keep } else { UnknownInsts::Refuse };
    Ok(disassemble_module(&spirv_kit_binary::read_with(words, &read_options)?, options))
}

/// [`disassemble`] for a module that has been read, and so cannot be refused.
///
/// Instructions that are newer than the grammar are printed as with [`DisassembleOptions::unknown_opcodes`].
pub fn disassemble_module(module: &Module, options: &DisassembleOptions) -> Vec<u8> {
    let names = if options.friendly_names { Names::new(module) } else { Names::raw() };
    let mut printer = Printer {
        out: Vec::with_capacity(module.inst_count() * 64 + 256),
        style: Style { names: &names, color: options.color, indent: options.indent },
        options,
        comments: Comments::default(),
    };
    if options.header {
        printer.header(module);
    }
    if options.nested_indent || options.reorder_blocks {
        printer.structured(module);
    } else if options.comments || options.offsets || options.color || !plain::suits(module) {
        for inst in module.insts() {
            printer.heading(inst);
            printer.line(inst, 0);
        }
    } else {
        plain::write(&mut printer.out, module, printer.style);
    }
    printer.out
}

/// [`disassemble`] as a `String`. Bytes of a SPIR-V string that are not UTF-8 become U+FFFD.
///
/// # Errors
/// As for [`disassemble`].
pub fn disassemble_to_string(words: &[u32], options: &DisassembleOptions) -> Result<String, Error> {
    disassemble(words, options).map(lossy_string)
}

/// [`disassemble_module`] as a `String`. Bytes of a SPIR-V string that are not UTF-8 become U+FFFD.
pub fn disassemble_module_to_string(module: &Module, options: &DisassembleOptions) -> String {
    lossy_string(disassemble_module(module, options))
}

fn lossy_string(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// One instruction as a message quotes it: without indentation or line end, and as valid UTF-8.
pub fn show_instruction(inst: InstRef<'_>, names: &Names) -> String {
    let mut out = Vec::new();
    if inst.is_unknown() {
        line::unknown_instruction(&mut out, inst);
    } else {
        Style { names, color: false, indent: false }.instruction(&mut out, inst, 0);
    }
    lossy_string(out)
}

struct Printer<'a> {
    out: Vec<u8>,
    style: Style<'a>,
    options: &'a DisassembleOptions,
    comments: Comments<'a>,
}

impl<'a> Printer<'a> {
    fn header(&mut self, module: &Module) {
        let header = module.header();
        let version = module.version();
        let tool = header.generator >> 16;
        let tool_version = header.generator & 0xffff;
        let out = &mut self.out;
        let mut field = |label: &[&str], value: u32| {
            label.iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
            crate::number::write_word(out, value);
        };
        field(&["; SPIR-V\n; Version: "], version.major.into());
        field(&["."], version.minor.into());
        match generator_name(tool as u16) {
            Some(name) => field(&["\n; Generator: ", name, "; "], tool_version),
            None => field(&[&format!("\n; Generator: Unknown({tool}); ")], tool_version),
        }
        field(&["\n; Bound: "], header.bound);
        field(&["\n; Schema: "], header.schema);
        out.push(b'\n');
    }

    /// Prints a module whose blocks are to be nested or reordered, holding each function's until its end.
    fn structured(&mut self, module: &'a Module) {
        let mut body = Vec::new();
        for inst in module.insts() {
            self.heading(inst);
            if inst.op() == Op::FunctionEnd {
                self.function_body(&std::mem::take(&mut body));
            }
            if inst.op() == Op::Label || !body.is_empty() {
                body.push(inst);
            } else {
                self.line(inst, 0);
            }
        }
        self.function_body(&body);
    }

    fn function_body(&mut self, body: &[InstRef<'a>]) {
        let nested = self.options.nested_indent;
        for block in blocks::arrange(body, self.options.reorder_blocks) {
            if nested {
                self.out.push(b'\n');
            }
            for (index, &inst) in block.insts.iter().enumerate() {
                self.line(inst, if nested { block.depth + usize::from(index > 0) } else { 0 });
            }
        }
    }

    fn heading(&mut self, inst: InstRef<'_>) {
        if self.options.comments {
            self.comments.heading(&mut self.out, inst, self.style, self.options);
        }
    }

    fn line(&mut self, inst: InstRef<'a>, depth: usize) {
        if inst.is_unknown() {
            self.style.margin(&mut self.out);
            line::unknown_instruction(&mut self.out, inst);
            self.out.extend_from_slice(b"  ; note: ID bound may be incorrect after reassembly");
        } else {
            let start = self.out.len();
            self.style.instruction(&mut self.out, inst, depth);
            if self.options.comments || self.options.offsets {
                self.comments.trailing(&mut self.out, start, inst, self.style, self.options);
            }
        }
        self.out.push(b'\n');
    }
}
