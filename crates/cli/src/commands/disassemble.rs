//! `spirv-dis`: a module to assembly text.

use std::path::PathBuf;

use spirv_kit::Diagnostic;
use spirv_kit::text::{DisassembleOptions, disassemble};

use super::{Command, Failure};
use crate::batch::{self, Inputs, Plan};
use crate::host::{Host, Stream};
use crate::input::Input;

/// The exit status of SPIRV-Tools for a bad module: `SPV_ERROR_INVALID_BINARY` as a byte.
const INVALID_BINARY: u8 = 252;

/// Disassemble a SPIR-V module
#[derive(clap::Args)]
pub(crate) struct Disassemble {
    #[command(flatten)]
    inputs: Inputs,
    /// Where to write the text; `-` is standard output
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Colour standard output even if it is not a terminal
    #[arg(long, overrides_with = "no_color")]
    color: bool,
    /// Never use colour
    #[arg(long)]
    no_color: bool,
    /// Do not line up the opcodes
    #[arg(long)]
    no_indent: bool,
    /// Leave out the comments that show the header
    #[arg(long)]
    no_header: bool,
    /// Show ids as numbers, not friendly names
    #[arg(long)]
    raw_id: bool,
    /// Indent blocks by the depth of their control flow
    #[arg(long)]
    nested_indent: bool,
    /// Show blocks in the order of their control flow, not of the module
    #[arg(long)]
    reorder_blocks: bool,
    /// Show each instruction's byte offset
    #[arg(long)]
    offsets: bool,
    /// Add comments on sections, names and decorations
    #[arg(long)]
    comment: bool,
    /// Show instructions that the grammar lacks as OpUnknown, which spirv-as takes back
    #[arg(long)]
    handle_unknown_opcodes: bool,
}

impl Command for Disassemble {
    fn run(&self, host: &dyn Host) -> Result<(), Failure> {
        let mut options = DisassembleOptions::default();
        options.color =
            self.inputs.prints(&self.output) && (self.color || !self.no_color && host.has_color(Stream::Stdout));
        options.indent = !self.no_indent;
        options.header = !self.no_header;
        options.friendly_names = !self.raw_id;
        options.nested_indent = self.nested_indent;
        options.reorder_blocks = self.reorder_blocks;
        options.offsets = self.offsets;
        options.comments = self.comment;
        options.unknown_opcodes = self.handle_unknown_opcodes;

        self.inputs.convert(host, Plan::new(&self.output, [batch::BINARY, batch::TEXT]), |file| {
            let input = Input::read(host, file)?.into_words(None)?;
            let refuse =
                |error| Failure::from(Diagnostic::from(error).with_file(&input.name)).with_status(INVALID_BINARY);
            disassemble(&input.words(), &options).map_err(refuse)
        })
    }
}
