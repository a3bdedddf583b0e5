//! `cargo xtask web`: builds the npm package and the playground into web/target, and with `--check` tests them.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use spirv_kit_bench::paths;

use crate::capi::output;
use crate::setup;

const TARGET: &str = "wasm32-unknown-unknown";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Also run the linters, install the tarball in a new project, and drive the page in Chromium.
    #[arg(long)]
    check: bool,
}

/// Runs a command line, which has no quotes, in the folder web.
fn in_web(line: &str) -> Result<()> {
    let mut words = line.split(' ');
    let program = words.next().unwrap_or_default();
    let folder = paths::root().join("web");
    let mut command = Command::new(program);
    command.args(words).env("CARGO_TARGET_DIR", folder.join("target")).current_dir(folder);
    let status = command.status().with_context(|| format!("cannot start {program}"))?;
    ensure!(status.success(), "`{line}` failed");
    Ok(())
}

/// Optimizes for the size after gzip. Most is gained by putting the instances of each generic function side by side.
fn shrink(module: &Path) -> Result<()> {
    let binaryen = paths::judges()?.with_file_name("binaryen");
    setup::install_from_conda(&binaryen, &["binaryen"])?;
    let mut command = Command::new(binaryen.join("bin/wasm-opt"));
    // A function that is inlined into its one caller no longer looks like its siblings.
    command.args(["-Oz", "--one-caller-inline-max-function-size", "0"]);
    command.args(["--reorder-functions-by-name", "--strip-debug"]).arg(module).arg("-o").arg(module);
    output(&mut command).map(drop)
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    in_web(&format!("rustup target add {TARGET}"))?;
    in_web(&format!("cargo build --locked --package spirv-kit-wasm --profile web --target {TARGET}"))?;
    let module = format!("target/{TARGET}/web/spirv_kit_wasm.wasm");
    in_web(&format!("cargo run --locked --bin spirv-kit-bindgen -- {module} package/generated"))?;
    shrink(&paths::root().join("web/package/generated/bindings_bg.wasm"))?;
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(paths::root().join(licence), paths::root().join("web/package").join(licence))?;
    }
    in_web("npm ci --ignore-scripts")?;
    in_web("npm run build")?;
    in_web("npm pack ./package --pack-destination target")?;
    in_web(concat!("cargo run --locked --bin recompress -- target/spirv-kit-", env!("CARGO_PKG_VERSION"), ".tgz"))?;

    if arguments.check {
        in_web("cargo fmt --check")?;
        in_web("cargo clippy --locked --workspace -- --deny warnings")?;
        in_web("npm run check")?;
        in_web("npm test")?;
    }
    println!("The tarball is in web/target, and the page is web/target/playground/index.html");
    Ok(())
}
