//! Development tasks, run as `cargo xtask TASK`. docs/development.md describes them.

mod paths;
mod setup;

use clap::Parser;

/// Development tasks of spirv-kit.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install the reference tools and the other judges.
    Setup,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Setup => setup::run(),
    }
}
