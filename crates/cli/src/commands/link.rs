//! `spirv-link`: one module from many.

use std::path::{Path, PathBuf};

use spirv_kit::link::{self, VariantTable};
use spirv_kit::{Diagnose, Diagnostic, TargetEnv, binary};

use super::{Command, Failure};
use crate::claims::Claims;
use crate::flags::target_env_parser;
use crate::host::Host;
use crate::input::Input;
use crate::output;

/// Link SPIR-V modules into one
#[derive(clap::Args)]
pub(crate) struct Link {
    /// Binaries or assembly texts; `-` is standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Where to write the module; `-` is standard output [default: out.spv]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Leave an import that nothing exports as an import
    #[arg(long)]
    allow_partial_linkage: bool,
    /// Let a function's pointer parameters point to other types than its import says
    #[arg(long)]
    allow_pointer_mismatch: bool,
    /// Keep the exported symbols exported
    #[arg(long)]
    create_library: bool,
    /// Leave out what no entry point reaches; a library also keeps the exports of its first input
    #[arg(long)]
    only_needed: bool,
    /// The environment that the result must be valid for if the inputs are, and the version of text that states none
    #[arg(long, value_name = "ENV", value_parser = target_env_parser())]
    target_env: Option<TargetEnv>,
    /// Do not check that valid inputs gave a valid result
    #[arg(long)]
    skip_validation: bool,
    /// Accept inputs of different versions, and rewrite the older ones for the highest
    #[arg(long)]
    use_highest_version: bool,
    /// Check that each id of the result has exactly one definition
    #[arg(long)]
    verify_ids: bool,
    /// A CSV file with the header `module,target,features`; the features are apart by `/`
    #[arg(long, value_name = "FILE", help_heading = "Function variants")]
    fnvar_targets: Option<PathBuf>,
    /// A CSV file with the header `module,category,family,op,architecture`
    #[arg(long, value_name = "FILE", help_heading = "Function variants")]
    fnvar_architectures: Option<PathBuf>,
    /// Choose a variant only for a device that has the capabilities that it declares
    #[arg(long, help_heading = "Function variants")]
    fnvar_capabilities: bool,
}

impl Command for Link {
    fn run(&self, host: &dyn Host) -> Result<(), Failure> {
        let output = self.output.as_deref().unwrap_or(Path::new("out.spv"));
        let mut claims = Claims::new(host);
        claims.read(self.fnvar_targets.iter().chain(&self.fnvar_architectures));
        // Only `-o` may replace a module.
        claims.read(self.files.iter().filter(|_| self.output.is_none()));
        claims.write(output, output)?;

        let (mut modules, mut problems) = (Vec::new(), Vec::new());
        for path in &self.files {
            let read = Input::read(host, path).and_then(|input| input.into_words(self.target_env)).and_then(|input| {
                let module =
                    binary::read(&input.words()).map_err(|error| Diagnostic::from(error).with_file(&input.name))?;
                Ok((input.name, module))
            });
            read.map_or_else(|failure| problems.extend(failure.problems), |module| modules.push(module));
        }
        if !problems.is_empty() {
            return Err(problems.into());
        }
        let mut inputs: Vec<_> = modules.iter().map(|(name, module)| link::Input::new(name, module)).collect();
        self.describe_devices(host, &mut inputs)?;
        let linked = link::link(&inputs, &self.options()).map_err(Diagnose::into_diagnostics)?;
        Failure::from(linked.warnings).report(host);
        output::write(host, output, bytemuck::cast_slice(&binary::write(&linked.module)))
    }
}

impl Link {
    fn options(&self) -> link::Options {
        let mut options = link::Options::default();
        options.allow_partial_linkage = self.allow_partial_linkage;
        options.allow_pointer_mismatch = self.allow_pointer_mismatch;
        options.create_library = self.create_library;
        options.only_needed = self.only_needed;
        options.use_highest_version = self.use_highest_version;
        options.target_env = self.target_env.unwrap_or_default();
        options.skip_validation = self.skip_validation;
        options.verify_ids = self.verify_ids;
        options.function_variants =
            self.fnvar_capabilities || self.fnvar_targets.is_some() || self.fnvar_architectures.is_some();
        options
    }

    fn describe_devices(&self, host: &dyn Host, inputs: &mut [link::Input<'_>]) -> Result<(), Failure> {
        inputs.iter_mut().for_each(|input| input.variant.needs_capabilities = self.fnvar_capabilities);
        for (path, table) in
            [(&self.fnvar_targets, VariantTable::Targets), (&self.fnvar_architectures, VariantTable::Architectures)]
        {
            let Some(path) = path else { continue };
            let file = Input::read(host, path)?;
            table.read(&file.name, &file.text(), inputs).map_err(Diagnose::into_diagnostics)?;
        }
        Ok(())
    }
}
