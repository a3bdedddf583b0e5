//! `spirv-headers`: headers for other languages from a grammar.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use spirv_kit::Diagnostic;
use spirv_kit_codegen::{self as codegen, Grammar, Header};

use super::{Command, Failure};
use crate::claims::Claims;
use crate::folders::files_outside;
use crate::host::Host;
use crate::input::Input;
use crate::{batch, output};

#[derive(clap::Args)]
#[command(about = "Write headers for C, C++, JSON, Lua, Python, C#, Beef and D from a SPIR-V grammar")]
pub(crate) struct Headers {
    /// Core grammars, those of extended instruction sets, which give one C header each, or folders of them
    #[arg(value_name = "GRAMMAR.json", required = true)]
    paths: Vec<PathBuf>,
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
        let mut problems = Vec::new();
        let mut files = Vec::from_iter(
            self.paths.iter().flat_map(|path| files_outside(host, path, "json", &self.out_dir, &mut problems)),
        );
        batch::sort(&mut files);
        let jobs: Vec<_> = files.iter().map(|file| (file, OnceLock::new())).collect();
        let failures = batch::in_parallel(host, &jobs, |(file, made)| {
            let input = Input::read(host, file)?;
            let headers = self.generate(&input.name, &String::from_utf8_lossy(&input.text()));
            _ = made.set(headers.map_err(Diagnostic::from)?);
            Ok(())
        });

        // A header's name depends on its grammar's content, so clashes show only now.
        let headers = jobs.iter().flat_map(|(file, made)| made.get().into_iter().flatten().map(move |it| (file, it)));
        let mut claims = Claims::new(host);
        claims.read(&files);
        for (file, header) in headers.clone() {
            let path = self.out_dir.join(&header.file_name);
            claims.write(&path, file)?;
            // Headers of two grammars' releases must not end up side by side.
            output::check_writable(host, &path, true)?;
        }
        for (_, header) in headers {
            output::make_folder(host, &self.out_dir)?;
            output::write(host, &self.out_dir.join(&header.file_name), header.text.as_bytes())?;
        }
        batch::conclude(host, problems, failures, files.len())
    }
}
