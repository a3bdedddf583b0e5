//! The flags of the commands that run two modules in the interpreter: given inputs, the seed and the budget.

use std::path::{Path, PathBuf};

use spirv_kit::interp::{self, Difference, Inputs, Options};
use spirv_kit::{Diagnostic, Module};

use crate::commands::Failure;
use crate::host::Host;
use crate::input::Input;
use crate::output;

/// The name of the group. A command makes it require the flag that turns running on.
pub(crate) const RUN: &str = "run_flags";
/// How many of the inputs that follow from the seed a message lists.
const SEEDED_SHOWN: usize = 48;

#[derive(clap::Args)]
#[group(id = RUN, multiple = true)]
#[command(next_help_heading = "Running")]
pub(crate) struct RunFlags {
    /// Take the values of inputs from a JSON file, by the names that reflection reports
    #[arg(long = "inputs", id = "given_inputs", value_name = "FILE")]
    inputs: Option<PathBuf>,
    /// Fill a buffer, or the push constants, with the bytes of a file; may be repeated
    #[arg(long = "buffer", value_name = "NAME=FILE", value_parser = name_and_file)]
    buffers: Vec<(String, PathBuf)>,
    /// Run only the entry point with this name
    #[arg(long, value_name = "NAME")]
    entry_point: Option<String>,
    /// Choose other inputs than the default ones
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The steps that all runs may take together [default: 200 million, and 1000 for each byte of the module]
    #[arg(long, value_name = "STEPS")]
    budget: Option<u64>,
    /// Write all the inputs that show a difference to this file, as --inputs reads them
    #[arg(long, value_name = "FILE")]
    pub(crate) save_inputs: Option<PathBuf>,
}

fn name_and_file(text: &str) -> Result<(String, PathBuf), &'static str> {
    text.split_once('=').map(|(name, file)| (name.to_owned(), file.into())).ok_or("it has no `=`")
}

impl RunFlags {
    /// The files that the flags read.
    pub(crate) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.inputs.iter().chain(self.buffers.iter().map(|(_, file)| file))
    }

    /// Names are those of `original`.
    pub(crate) fn options(&self, host: &dyn Host, original: &Module) -> Result<Options, Failure> {
        let in_file = |path: &Path, error| Diagnostic::from(error).with_file(path.display().to_string());
        let mut options = Options::default();
        options.entry_point.clone_from(&self.entry_point);
        options.seed = self.seed.unwrap_or(options.seed);
        options.budget = self.budget;
        if let Some(name) = &self.entry_point
            && !original.entry_points().any(|entry| entry.name == name.as_bytes())
        {
            return Err(Diagnostic::error(
                "interp-entry-point",
                format!("the module has no entry point named {name:?}"),
            )
            .into());
        }
        if let Some(path) = &self.inputs {
            let text = Input::read(host, path)?;
            let inputs = Inputs::from_json(original, self.entry_point.as_deref(), &text.text());
            options.inputs = inputs.map_err(|error| in_file(path, error))?;
        }
        for (name, path) in &self.buffers {
            let buffer = interp::buffer_named(original, name).map_err(Diagnostic::from)?;
            options.buffers.insert(buffer, Input::read(host, path)?.bytes.into());
        }
        Ok(options)
    }

    /// Saves the inputs that show a difference, if the flags ask for that. Gives what a message should say of them,
    /// which is nothing if no run was needed to see it.
    pub(crate) fn show_inputs(
        &self,
        host: &dyn Host,
        original: &Module,
        difference: &Difference,
    ) -> Result<Option<String>, Failure> {
        let Some(inputs) = difference.inputs() else { return Ok(None) };
        let json = |shown| inputs.to_json(original, shown).map_err(|error| Failure::from(Diagnostic::from(error)));
        let Some(path) = &self.save_inputs else {
            return Ok(Some(format!("these inputs show it:\n{}", json(SEEDED_SHOWN)?)));
        };
        output::write(host, path, format!("{}\n", json(usize::MAX)?).as_bytes())?;
        Ok(Some(format!("the inputs that show it are in {path:?}")))
    }
}
