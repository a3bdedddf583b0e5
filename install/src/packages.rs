//! The files by which CMake and pkg-config find the library.

use std::path::Path;

use anyhow::Result;

use crate::files;

const CMAKE_CONFIG: &str = include_str!("../../crates/capi/package/Config.cmake");
const CMAKE_NAMES: &str = include_str!("../../crates/capi/package/Names.cmake");

const CMAKE_PACKAGES: [&str; 14] = [
    "SPIRV-Tools",
    "SPIRV-Tools-opt",
    "SPIRV-Tools-link",
    "SPIRV-Tools-reduce",
    "SPIRV-Tools-fuzz",
    "spirv_cross_c",
    "spirv_cross_c_shared",
    "spirv_cross_core",
    "spirv_cross_cpp",
    "spirv_cross_glsl",
    "spirv_cross_hlsl",
    "spirv_cross_msl",
    "spirv_cross_reflect",
    "spirv_cross_util",
];

/// The project whose interface a package of pkg-config has.
struct Interface {
    project: &'static str,
    version: &'static str,
    headers: &'static str,
}

const TOOLS: Interface = Interface { project: "SPIRV-Tools", version: "2026.4", headers: "include" };
const CROSS: Interface = Interface { project: "SPIRV-Cross", version: "0.68.0", headers: "include/spirv_cross" };

/// Each with the library that it links.
const PKG_CONFIG_PACKAGES: [(&str, &str, Interface); 5] = [
    ("spirv-kit", "spirv_kit_c", TOOLS),
    ("SPIRV-Tools", "spirv_kit_c", TOOLS),
    ("SPIRV-Tools-shared", "SPIRV-Tools-shared", TOOLS),
    ("spirv-cross-c", "spirv-cross-c", CROSS),
    ("spirv-cross-c-shared", "spirv-cross-c-shared", CROSS),
];

/// `commands` are those that are installed.
pub(crate) fn install(prefix: &Path, commands: &[&str]) -> Result<()> {
    let config = CMAKE_CONFIG.replace("@COMMANDS@", &commands.join(" "));
    let of_commands = (!commands.is_empty()).then_some("SPIRV-Tools-tools");
    for name in CMAKE_PACKAGES.into_iter().chain(of_commands) {
        files::write(&prefix.join(format!("lib/cmake/{name}/{name}Config.cmake")), &config)?;
    }
    files::write(&prefix.join("lib/cmake/spirv-kit/Names.cmake"), CMAKE_NAMES)?;

    for (name, library, Interface { project, version, headers }) in PKG_CONFIG_PACKAGES {
        let text = format!(
            "prefix=${{pcfiledir}}/../..\n\
             libdir=${{prefix}}/lib\n\
             includedir=${{prefix}}/{headers}\n\
             \n\
             Name: {name}\n\
             Description: spirv-kit, with the interface of this version of {project}\n\
             Version: {version}\n\
             Libs: -L${{libdir}} -l{library}\n\
             Libs.private: -lpthread -lm -ldl\n\
             Cflags: -I${{includedir}}\n"
        );
        files::write(&prefix.join(format!("lib/pkgconfig/{name}.pc")), &text)?;
    }
    Ok(())
}
