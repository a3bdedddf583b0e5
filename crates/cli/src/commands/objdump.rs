//! `spirv-objdump`: what a module records of its sources, entry points and compiler.

use std::path::{Path, PathBuf};

use spirv_kit::diagnostic::printable;
use spirv_kit::inspect::{self, Source};
use spirv_kit::{Diagnostic, Module};

use super::{Command, Failure};
use crate::claims::Claims;
use crate::host::{Host, Stream};
use crate::input::read_module;
use crate::output;

/// Extract the embedded sources, the entry points or the compiler's command line from a SPIR-V module
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true).multiple(true))]
pub(crate) struct Objdump {
    /// The module; `-` is standard input
    #[arg(default_value = "-", value_name = "FILE")]
    path: PathBuf,
    /// Print the source files in the debug information, each after its name
    #[arg(long, group = "what")]
    source: bool,
    /// Print only the names of the source files
    #[arg(long, group = "what")]
    list: bool,
    /// Write the source files into this folder, and never outside it; `-` is standard output
    #[arg(long, visible_alias = "out-dir", value_name = "DIR", group = "what")]
    outdir: Option<PathBuf>,
    /// Replace files that are in the folder already
    #[arg(short, long)]
    force: bool,
    /// Print the name of each entry point
    #[arg(long, group = "what")]
    entrypoint: bool,
    /// Print the compiler's command line, or else the options and steps that the module records
    #[arg(long, group = "what")]
    compiler_cmd: bool,
}

impl Command for Objdump {
    fn run(&self, host: &dyn Host) -> Result<(), Failure> {
        let module = read_module(host, &self.path)?;
        if self.entrypoint {
            let names = module.entry_points().map(|entry| String::from_utf8_lossy(entry.name).into_owned());
            self.print_lines(host, "entry point", names.collect())?;
        }
        if self.compiler_cmd {
            self.print_lines(host, "record of the compiler's command line", inspect::compiler_arguments(&module))?;
        }
        if self.source || self.list || self.outdir.is_some() {
            self.dump_sources(host, &module)?;
        }
        Ok(())
    }
}

impl Objdump {
    fn about_module(&self, problem: impl Into<Diagnostic>) -> Failure {
        problem.into().with_file(self.path.display().to_string()).into()
    }

    /// Each item stays on its line, whatever it holds. If there are none, a warning says that there is no `what`.
    fn print_lines(&self, host: &dyn Host, what: &str, items: Vec<String>) -> Result<(), Failure> {
        if items.is_empty() {
            self.about_module(Diagnostic::warning("objdump-nothing", format!("the module has no {what}"))).report(host);
        }
        let lines = String::from_iter(items.iter().map(|item| format!("{}\n", printable(item))));
        output::print(host, Stream::Stdout, lines.as_bytes())
    }

    fn dump_sources(&self, host: &dyn Host, module: &Module) -> Result<(), Failure> {
        let sources = inspect::sources(module).map_err(|error| self.about_module(error))?;
        if self.list || sources.is_empty() {
            return self.print_lines(host, "embedded source", sources.into_iter().map(|source| source.name).collect());
        }
        if let Some(folder) = self.outdir.as_deref().filter(|folder| !output::is_standard_stream(folder)) {
            return self.export(host, &sources, folder);
        }
        let listed = |source: &Source| [printable(&source.name).as_bytes(), b":\n", &source.text, b"\n\n"].concat();
        output::print_listing(host, Stream::Stdout, &Vec::from_iter(sources.iter().flat_map(listed)))
    }

    /// Writes nothing unless every file may be written.
    fn export(&self, host: &dyn Host, sources: &[Source], folder: &Path) -> Result<(), Failure> {
        // Joining part by part gives each the system's own separator.
        let path_of = |source: &Source| folder.join(PathBuf::from_iter(Path::new(&source.safe_path)));
        let paths = Vec::from_iter(sources.iter().map(path_of));
        let real_folder = host.resolve(folder);
        let mut claims = Claims::new(host);
        claims.read([&self.path]);
        for path in &paths {
            let refusal = |cause| Diagnostic::error("output-names", format!("{} {cause}", path.display()));
            // The module chooses the name, and so could choose a link that is in the folder already.
            if !host.resolve(path).starts_with(&real_folder) {
                return Err(refusal("leads out of the output folder through a link").into());
            }
            claims.write(path, &self.path)?;
            if !self.force && host.exists(path) {
                return Err(refusal("exists already").with_help("`--force` replaces it").into());
            }
            if host.is_stream(path) {
                return Err(refusal("is not an ordinary file").into());
            }
            output::check_writable(host, path, true)?;
        }
        for (source, path) in sources.iter().zip(&paths) {
            output::make_folder(host, path.parent().unwrap_or(folder))?;
            output::write(host, path, &source.text)?;
        }
        self.print_lines(host, "embedded source", paths.iter().map(|path| path.display().to_string()).collect())
    }
}
