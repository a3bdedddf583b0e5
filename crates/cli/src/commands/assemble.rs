//! `spirv-as`: assembly text to a binary.

use std::path::{Path, PathBuf};

use spirv_kit::TargetEnv;
use spirv_kit::text::AssembleOptions;

use super::{Command, Failure};
use crate::batch::{self, Inputs, Plan};
use crate::flags::target_env_parser;
use crate::host::Host;
use crate::input::Input;

/// The exit status of SPIRV-Tools for bad text: `SPV_ERROR_INVALID_TEXT` as a byte.
const INVALID_TEXT: u8 = 251;
/// And for an unknown opcode or bit of a mask: `SPV_ERROR_INVALID_LOOKUP`.
const INVALID_LOOKUP: u8 = 247;

/// Assemble SPIR-V text into a binary module
#[derive(clap::Args)]
pub(crate) struct Assemble {
    #[command(flatten)]
    inputs: Inputs,
    /// Where to write the module; `-` is standard output [default: out.spv]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Keep ids such as %7 as written, and give named ids the numbers between
    #[arg(long)]
    preserve_numeric_ids: bool,
    /// Use this environment's SPIR-V version [default: the text's `; Version:` comment, else 1.6]
    #[arg(long, value_name = "ENV", value_parser = target_env_parser())]
    target_env: Option<TargetEnv>,
}

impl Command for Assemble {
    fn run(&self, host: &dyn Host) -> Result<(), Failure> {
        let mut options = AssembleOptions::default();
        options.target_env = self.target_env;
        options.preserve_numeric_ids = self.preserve_numeric_ids;
        let output = self.output.as_deref().unwrap_or(Path::new("out.spv"));
        let plan = Plan { may_replace_input: self.output.is_some(), ..Plan::new(output, [batch::TEXT, batch::BINARY]) };
        self.inputs.convert(host, plan, |file| {
            Input::read(host, file)?.assemble(&options).map_err(|bad| {
                let is_lookup =
                    bad.problems.iter().any(|problem| matches!(problem.code, "asm-unknown-opcode" | "asm-unknown-bit"));
                bad.with_status(if is_lookup { INVALID_LOOKUP } else { INVALID_TEXT })
            })
        })
    }
}
