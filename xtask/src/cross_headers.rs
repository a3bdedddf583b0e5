//! The headers in crates/capi/include/spirv_cross that follow from the grammar and from the table of options.

use std::collections::BTreeSet;
use std::fmt::Write;

use anyhow::{Context, Result};
use spirv_kit::cross::front::compat;
use spirv_kit_bench::paths;
use spirv_kit_codegen::Grammar;

pub(crate) const FOLDER: &str = "crates/capi/include/spirv_cross";

/// Clients of SPIRV-Cross find these of SPIRV-Headers beside its own.
const FROM_CORE_GRAMMAR: [&str; 2] = ["spirv.h", "spirv.hpp"];

/// Each file's name and text.
pub(crate) fn generate() -> Result<Vec<(String, String)>> {
    let file = "spirv.core.grammar.json";
    let text = std::fs::read_to_string(paths::root().join("grammar").join(file)).context("cannot read the grammar")?;
    let headers = spirv_kit_codegen::core_headers(file, &Grammar::load_core(file, &text)?)?;
    let wanted = headers.into_iter().filter(|header| FROM_CORE_GRAMMAR.contains(&header.file_name.as_str()));
    let mut files = Vec::from_iter(wanted.map(|header| (header.file_name, header.text)));
    files.push(("spirv_cross_c_options.h".to_owned(), options_header()));
    files.push(("GLSL.std.450.h".to_owned(), glsl_header()?));
    Ok(files)
}

/// It has the form and the guard of SPIRV-Headers' own, since a client may also include that through glslang.
fn glsl_header() -> Result<String> {
    let file = "extinst.glsl.std.450.grammar.json";
    let text = std::fs::read_to_string(paths::root().join("grammar").join(file)).context("cannot read the grammar")?;
    let grammar = Grammar::load_any(file, &text)?;
    let version = grammar.set_version.context("GLSL.std.450 has no version")?;
    let revision = grammar.revision.context("GLSL.std.450 has no revision")?;
    let mut text = format!(
        "/* The instructions of GLSL.std.450. Written by `cargo xtask codegen`. */\n\n\
         #ifndef GLSLstd450_H\n\
         #define GLSLstd450_H\n\n\
         static const int GLSLstd450Version = {version};\n\
         static const int GLSLstd450Revision = {revision};\n\n\
         enum GLSLstd450 {{\n  \
         GLSLstd450Bad = 0,\n"
    );
    for instruction in grammar.instructions.iter() {
        _ = writeln!(text, "  GLSLstd450{} = {},", instruction.name, instruction.value);
    }
    Ok(text + "  GLSLstd450Count\n};\n\n#endif\n")
}

fn options_header() -> String {
    let mut text = String::from(
        "/* The options of spirv_cross_c.h, which docs/options.md describes. Written by `cargo xtask codegen`. */\n\n\
         #ifndef SPIRV_KIT_SPIRV_CROSS_C_OPTIONS_H\n\
         #define SPIRV_KIT_SPIRV_CROSS_C_OPTIONS_H\n\n",
    );
    for group in compat::OptionGroup::ALL {
        _ = writeln!(text, "#define SPVC_COMPILER_OPTION_{}_BIT {:#x}", group.name(), group.bit());
    }
    text += "#define SPVC_COMPILER_OPTION_LANG_BITS 0x0f000000\n\
             #define SPVC_COMPILER_OPTION_ENUM_BITS 0xffffff\n\n\
             typedef enum spvc_compiler_option {\n  \
             SPVC_COMPILER_OPTION_UNKNOWN = 0,\n";
    let in_order =
        compat::c_options().map(|option| (option.number, option.name, compat::OptionGroup::of(option).name()));
    for (number, name, group) in BTreeSet::from_iter(in_order) {
        _ = writeln!(text, "  SPVC_COMPILER_OPTION_{name} = {number} | SPVC_COMPILER_OPTION_{group}_BIT,");
    }
    text + "  SPVC_COMPILER_OPTION_INT_MAX = 0x7fffffff\n} spvc_compiler_option;\n\n#endif\n"
}
