//! Development tasks, run as `cargo xtask TASK`. docs/development.md describes them.

mod codegen;
mod paths;
mod setup;

use clap::Parser;

/// Development tasks of spirv-kit.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install the reference tools and the other judges.
    Setup,
    /// Generate the grammar tables from the files in grammar/.
    Codegen {
        /// Write nothing, and fail if a table is stale.
        #[arg(long)]
        check: bool,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Setup => setup::run(),
        Task::Codegen { check } => codegen::run(check),
    }
}
