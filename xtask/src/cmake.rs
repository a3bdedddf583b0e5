//! `cargo xtask cmake`: builds and runs the client in cmake/client, in each way that a project can take us.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use spirv_kit_bench::paths;

use crate::capi::{self, output};

/// Each shared library, which must have its own name as its soname.
const SONAMES: [&str; 3] = ["libspirv_kit_c.so.0", "libSPIRV-Tools-shared.so", "libspirv-cross-c-shared.so.0"];

fn build_client(way: &str, definitions: &[String]) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut configure = Command::new("cmake");
    configure.arg("-S").arg(paths::root().join("cmake/client")).arg("-B").arg(folder.path());
    output(configure.arg(format!("-DWAY={way}")).args(definitions.iter().map(|definition| format!("-D{definition}"))))?;
    output(Command::new("cmake").arg("--build").arg(folder.path()).args(["--parallel", "2"]))?;
    output(Command::new("ctest").arg("--test-dir").arg(folder.path()).arg("--no-tests=error"))?;
    println!("The client builds and runs through {way}.");
    Ok(())
}

fn check_sonames(prefix: &Path) -> Result<()> {
    for name in SONAMES {
        let dynamic = output(Command::new("readelf").arg("--dynamic").arg(prefix.join("lib").join(name)))?;
        ensure!(dynamic.contains(&format!("soname: [{name}]")), "{name} has another soname");
    }
    Ok(())
}

/// Builds the client against an installation.
pub(crate) fn use_installed(prefix: &Path) -> Result<()> {
    check_sonames(prefix)?;
    build_client("find_package", &[format!("CMAKE_PREFIX_PATH={}", prefix.display())])
}

pub(crate) fn run() -> Result<()> {
    use_installed(&capi::install()?)?;

    let reusing_this_build = [
        "SPIRV_KIT_PROFILE=quick".to_owned(),
        format!("SPIRV_KIT_TARGET_DIR={}", paths::root().join("target").display()),
        format!("SPIRV_KIT_CARGO_FLAGS={}", capi::REUSING_FLAGS.join(";")),
    ];
    build_client("add_subdirectory", &reusing_this_build)?;
    build_client("FetchContent", &reusing_this_build)
}
