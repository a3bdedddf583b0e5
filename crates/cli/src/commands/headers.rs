//! `spirv-headers`: headers for other languages from a grammar.

use std::path::{Path, PathBuf};

use spirv_kit::Diagnostic;
use spirv_kit_codegen::{self as codegen, Grammar, Header};

use super::{Command, Failure};
use crate::host::Host;
use crate::input::Input;
use crate::output;

#[derive(clap::Args)]
#[command(about = "Write headers for C, C++, JSON, Lua, Python, C#, Beef and D from a SPIR-V grammar")]
pub(crate) struct Headers {
    /// A core grammar, or that of an extended instruction set, which gives one C header
    #[arg(value_name = "GRAMMAR.json")]
    file: PathBuf,
    /// Where to write the headers
    #[arg(long, value_name = "DIR", default_value = ".")]
    out_dir: PathBuf,
    /// The name of an extended set's header, and the start of its identifiers [default: from the file's name]
    #[arg(long)]
    name: Option<String>,
}

impl Headers {
    fn generate(&self, file: &str, json: &str) -> Result<Vec<Header>, codegen::Error> {
        let grammar = Grammar::load_any(file, json)?;
        if grammar.is_core() {
            return codegen::core_headers(file, &grammar);
        }
        let from_file = || codegen::extended_name(&Path::new(file).file_name().unwrap_or_default().to_string_lossy());
        Ok(vec![codegen::extended_header(file, &grammar, &self.name.clone().unwrap_or_else(from_file))?])
    }
}

impl Command for Headers {
    fn run(&self, host: &dyn Host) -> Result<(), Failure> {
        let input = Input::read(host, &self.file)?;
        let headers = self.generate(&input.name, &String::from_utf8_lossy(&input.text()));
        let headers = headers.map_err(|error| Diagnostic::error("grammar", error.to_string()))?;
        output::make_folder(host, &self.out_dir)?;
        headers
            .iter()
            .try_for_each(|header| output::write(host, &self.out_dir.join(&header.file_name), header.text.as_bytes()))
    }
}
