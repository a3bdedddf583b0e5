//! The static library, and a shared one under each name that programs load.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::{Platform, files};

const ARCHIVE: &str = "libspirv_kit_c.a";

/// The names by which makefiles link the static libraries of SPIRV-Tools and SPIRV-Cross.
const ARCHIVE_ALIASES: [&str; 11] = [
    "SPIRV-Tools",
    "SPIRV-Tools-opt",
    "SPIRV-Tools-link",
    "spirv-cross-c",
    "spirv-cross-core",
    "spirv-cross-cpp",
    "spirv-cross-glsl",
    "spirv-cross-hlsl",
    "spirv-cross-msl",
    "spirv-cross-reflect",
    "spirv-cross-util",
];

struct SharedLibrary {
    name: &'static str,
    /// The version of its binary interface, if its soname has one.
    version: Option<u32>,
    /// Patterns for the functions that it exports.
    exports: &'static [&'static str],
}

const SHARED_LIBRARIES: [SharedLibrary; 3] = [
    SharedLibrary { name: "spirv_kit_c", version: Some(0), exports: &["spv*", "shaderc_spvc_*"] },
    SharedLibrary { name: "SPIRV-Tools-shared", version: None, exports: &["spv[A-Z]*"] },
    SharedLibrary { name: "spirv-cross-c-shared", version: Some(0), exports: &["spvc_*"] },
];

pub(crate) fn install(platform: Platform, built: &Path, prefix: &Path) -> Result<()> {
    let folder = prefix.join("lib");
    let copy = |name: &str, to: &Path| files::copy(&built.join(name), &to.join(name));
    match platform {
        Platform::WindowsMsvc => {
            copy("spirv_kit_c.lib", &folder)?;
            copy("spirv_kit_c.dll.lib", &folder)?;
            return copy("spirv_kit_c.dll", &prefix.join("bin"));
        }
        Platform::WindowsGnu => {
            copy(ARCHIVE, &folder)?;
            copy("libspirv_kit_c.dll.a", &folder)?;
            copy("spirv_kit_c.dll", &prefix.join("bin"))?;
        }
        Platform::Elf | Platform::Apple => {
            copy(ARCHIVE, &folder)?;
            SHARED_LIBRARIES.iter().try_for_each(|library| library.link(platform, &folder))?;
        }
    }
    ARCHIVE_ALIASES.iter().try_for_each(|name| files::alias(&folder, ARCHIVE, &format!("lib{name}.a")))
}

impl SharedLibrary {
    fn file_name(&self, platform: Platform, version: Option<u32>) -> String {
        let name = self.name;
        let version = version.map(|version| format!(".{version}")).unwrap_or_default();
        if platform == Platform::Apple { format!("lib{name}{version}.dylib") } else { format!("lib{name}.so{version}") }
    }

    /// A library has only one soname, and Cargo would compile everything again for each. So they are linked from the archive.
    fn link(&self, platform: Platform, folder: &Path) -> Result<()> {
        let soname = self.file_name(platform, self.version);
        let archive = folder.join(ARCHIVE);
        files::replace(&folder.join(&soname), |draft| {
            let mut linker = Command::new(std::env::var_os("CC").unwrap_or("cc".into()));
            linker.arg("-shared").arg("-o").arg(draft);
            if platform == Platform::Apple {
                linker.arg("-force_load").arg(&archive).args([
                    "-dead_strip",
                    "-install_name",
                    &format!("@rpath/{soname}"),
                ]);
                linker.args(self.exports.iter().map(|pattern| format!("-Wl,-exported_symbol,_{pattern}")));
            } else {
                let script = draft.with_extension("map");
                fs::write(&script, format!("{{ global: {}; local: *; }};", self.exports.join("; ")))?;
                linker.arg("-Wl,--whole-archive").arg(&archive).arg("-Wl,--no-whole-archive");
                linker.args(["-Xlinker", "--version-script", "-Xlinker"]).arg(script);
                linker.arg(format!("-Wl,-soname,{soname},--gc-sections,--strip-debug,--no-undefined"));
                linker.args(["-pthread", "-lm", "-ldl"]);
            }
            let status = linker.status().context("cannot run the C compiler; name it in CC")?;
            ensure!(status.success(), "linking failed");
            Ok(())
        })?;
        if self.version.is_some() { files::alias(folder, &soname, &self.file_name(platform, None)) } else { Ok(()) }
    }
}
