//! The C header of an extended instruction set.

use std::fmt::Write;

use super::{Header, check_names, preamble};
use crate::{Category, Entries, Error, Grammar};

/// A grammar does not state its set's name, and the usual headers have capitals that the files' names lack.
const NAMES: &[(&str, &str)] = &[
    ("arm.motion-engine.100", "ArmMotionEngine.100"),
    ("debuginfo", "DebugInfo"),
    ("glsl.std.450", "GLSLstd450"),
    ("nonsemantic.clspvreflection", "NonSemanticClspvReflection"),
    ("nonsemantic.debugbreak", "NonSemanticDebugBreak"),
    ("nonsemantic.debugprintf", "NonSemanticDebugPrintf"),
    ("nonsemantic.shader.debuginfo", "NonSemanticShaderDebugInfo"),
    ("nonsemantic.shader.debuginfo.100", "NonSemanticShaderDebugInfo100"),
    ("nonsemantic.vkspreflection", "NonSemanticVkspReflection"),
    ("opencl.debuginfo.100", "OpenCLDebugInfo100"),
    ("opencl.std.100", "OpenCLstd"),
    ("spv-amd-gcn-shader", "AMD_gcn_shader"),
    ("spv-amd-shader-ballot", "AMD_shader_ballot"),
    ("spv-amd-shader-explicit-vertex-parameter", "AMD_shader_explicit_vertex_parameter"),
    ("spv-amd-shader-trinary-minmax", "AMD_shader_trinary_minmax"),
    ("tosa.001000.1", "TOSA.001000.1"),
];

/// The name for the header of the grammar in a file: the usual one, or else the file's words, each with a capital.
pub fn extended_name(file_name: &str) -> String {
    let stem = file_name.trim_start_matches("extinst.").trim_end_matches(".json").trim_end_matches(".grammar");
    let words = stem.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let known = NAMES.iter().find(|(known, _)| *known == stem);
    known.map_or_else(
        || words.map(|word| word[..1].to_uppercase() + &word[1..]).collect(),
        |(_, name)| (*name).to_owned(),
    )
}

/// The header `NAME.h`. Its identifiers start with `name`, up to any dot in that. `file` is what errors call the grammar.
///
/// # Errors
/// If `name`, or a name in the grammar, cannot be in an identifier.
pub fn extended_header(file: &str, grammar: &Grammar, name: &str) -> Result<Header, Error> {
    let prefix = name.split('.').next().unwrap_or(name);
    check_names(file, grammar, name.split('.'))?;
    if prefix.starts_with(|first: char| first.is_ascii_digit()) {
        return Err(Error::new(file, &format!("{name:?}"), "a header's name must not start with a digit"));
    }
    let guard = format!("SPIRV_UNIFIED1_{}_H_", name.replace('.', "_"));
    let mut text = preamble(grammar, "//")
        + &format!("#ifndef {guard}\n#define {guard}\n\n#ifdef __cplusplus\nextern \"C\" {{\n#endif\n");
    for (what, value) in [("Version", grammar.set_version), ("Revision", grammar.revision)] {
        if let Some(value) = value {
            let _ = writeln!(
                text,
                "\nenum {{\n    {prefix}{what} = {value},\n    {prefix}{what}_BitWidthPadding = 0x7fffffff\n}};"
            );
        }
    }
    let kinds =
        grammar.operand_kinds.values().filter(|kind| matches!(kind.category, Category::ValueEnum | Category::BitEnum));
    let enums: Vec<(&str, &Entries)> = [("Instructions", &grammar.instructions)]
        .into_iter()
        .chain(kinds.map(|kind| (kind.name.as_str(), &kind.enumerants)))
        .collect();
    for (kind, entries) in enums {
        let _ = writeln!(text, "\nenum {prefix}{kind} {{");
        text.extend(
            entries
                .iter()
                .flat_map(|entry| entry.names().map(move |name| format!("    {prefix}{name} = {},\n", entry.value))),
        );
        let _ = writeln!(text, "    {prefix}{kind}Max = 0x7fffffff\n}};");
    }
    Ok(Header { file_name: format!("{name}.h"), text: text + "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n" })
}
