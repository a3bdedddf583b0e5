//! `spirv-cfg`: a module's control flow, for Graphviz or as a picture.

use std::path::PathBuf;

use spirv_kit::{Diagnostic, inspect};

use super::{Command, Failure};
use crate::batch::{self, Inputs, Plan};
use crate::host::Host;
use crate::input::read_module;

/// Show the control-flow graph of a SPIR-V module, in Graphviz's language or as a picture
#[derive(clap::Args)]
pub(crate) struct Cfg {
    #[command(flatten)]
    inputs: Inputs,
    /// Where to write the graph; `-` is standard output
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Draw an SVG picture, with constructs nested and the instructions in their blocks
    #[arg(long)]
    svg: bool,
}

impl Command for Cfg {
    fn run(&self, host: &dyn Host) -> Result<(), Failure> {
        let extension = if self.svg { "svg" } else { "dot" };
        self.inputs.convert(host, Plan::new(&self.output, [batch::BINARY, extension]), |file| {
            let module = read_module(host, file)?;
            let drawing = if self.svg { inspect::svg(&module) } else { Ok(inspect::dot(&module)) };
            Ok(drawing.map_err(|error| Diagnostic::from(error).with_file(file.display().to_string()))?.into_bytes())
        })
    }
}
