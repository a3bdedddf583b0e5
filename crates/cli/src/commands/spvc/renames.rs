//! The flags that rename parts of the module before it is translated or reflected on.

use spirv_kit::cross::front::Compiler;
use spirv_kit::grammar::StorageClass;
use spirv_kit::{Diagnose, Diagnostic, reflect};

#[derive(clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Renaming")]
pub(super) struct RenameFlags {
    /// Rename an entry point; --entry then takes the new name
    #[arg(long, num_args = 3, value_names = ["OLD", "NEW", "STAGE"])]
    rename_entry_point: Vec<String>,
    /// Rename the input or output at a location
    #[arg(long, num_args = 3, value_names = ["in|out", "LOCATION", "NAME"])]
    rename_interface_variable: Vec<String>,
}

fn bad_operand(flag: &str, text: &str, expected: &str) -> Vec<Diagnostic> {
    vec![Diagnostic::error("spvc-flags", format!("in --{flag}, {text:?} is not {expected}"))]
}

impl RenameFlags {
    pub(super) fn renames_entry_points(&self) -> bool {
        !self.rename_entry_point.is_empty()
    }

    pub(super) fn rename_entry_points(&self, compiler: &mut Compiler) -> Result<(), Vec<Diagnostic>> {
        for [name, new_name, stage] in self.rename_entry_point.as_chunks().0 {
            let stage =
                reflect::stage_from_name(stage).ok_or_else(|| bad_operand("rename-entry-point", stage, "a stage"))?;
            compiler.rename_entry_point(name, stage, new_name).map_err(Diagnose::into_diagnostics)?;
        }
        Ok(())
    }

    pub(super) fn rename_variables(&self, compiler: &mut Compiler) -> Result<(), Vec<Diagnostic>> {
        const FLAG: &str = "rename-interface-variable";
        for [direction, location, name] in self.rename_interface_variable.as_chunks().0 {
            let class = match direction.as_str() {
                "in" => StorageClass::Input,
                "out" => StorageClass::Output,
                _ => return Err(bad_operand(FLAG, direction, "`in` or `out`")),
            };
            let location = location.parse().map_err(|_| bad_operand(FLAG, location, "a location"))?;
            compiler.rename_interface_variable(class, location, name).map_err(Diagnose::into_diagnostics)?;
        }
        Ok(())
    }
}
