//! The installer as a program. CMake runs it, so that a user of CMake does not have to build `xtask`.

use clap::Parser;

fn main() -> anyhow::Result<()> {
    spirv_kit_install::install(&spirv_kit_install::Arguments::parse())
}
