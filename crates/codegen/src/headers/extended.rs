//! The C header of an extended instruction set.

use std::fmt::Write;

use super::scope::{self, Scope};
use super::{Header, check_names, preamble};
use crate::{Category, Error, Grammar};

/// A grammar does not state its set's name, and the usual headers have capitals that the files' names lack.
const NAMES: &[(&str, &str)] = &[
    ("arm.experimental-ml-operations", "ArmExperimentalMLOperations"),
    ("arm.motion-engine.100", "ArmMotionEngine.100"),
    ("debuginfo", "DebugInfo"),
    ("glsl.std.450", "GLSLstd450"),
    ("nonsemantic.clspvreflection", "NonSemanticClspvReflection"),
    ("nonsemantic.debugbreak", "NonSemanticDebugBreak"),
    ("nonsemantic.debugprintf", "NonSemanticDebugPrintf"),
    ("nonsemantic.graph.debuginfo", "NonSemanticGraphDebugInfo"),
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
/// If a name in the header would be no identifier, a keyword or declared twice.
pub fn extended_header(file: &str, grammar: &Grammar, name: &str) -> Result<Header, Error> {
    let prefix = name.split('.').next().unwrap_or(name);
    check_names(file, grammar, name.split('.'))?;
    let file_name = format!("{name}.h");
    // C keeps the names of enums apart from those of their members.
    let [mut tags, mut members] = [(); 2].map(|()| Scope::new(file, &file_name, Some(scope::C_FAMILY)));
    let guard = format!("SPIRV_UNIFIED1_{}_H_", name.replace('.', "_"));
    let mut text = preamble(grammar, "//")
        + &format!("#ifndef {guard}\n#define {guard}\n\n#ifdef __cplusplus\nextern \"C\" {{\n#endif\n");
    let mut write_enum = |tag: &str, values: Vec<(String, String)>| {
        let _ = writeln!(text, "\nenum {tag}{{");
        let lines = values.iter().map(|(name, value)| format!("    {prefix}{name} = {value}"));
        let _ = writeln!(text, "{}\n}};", Vec::from_iter(lines).join(",\n"));
        values.iter().try_for_each(|(name, _)| members.declare(format!("{prefix}{name}")))
    };
    let widest = |name| (name, "0x7fffffff".to_owned());
    for (what, value) in [("Version", grammar.set_version), ("Revision", grammar.revision)] {
        if let Some(value) = value {
            write_enum("", vec![(what.to_owned(), value.to_string()), widest(format!("{what}_BitWidthPadding"))])?;
        }
    }
    let kinds =
        grammar.operand_kinds.values().filter(|kind| matches!(kind.category, Category::ValueEnum | Category::BitEnum));
    let kinds = kinds.map(|kind| (kind.name.as_str(), &kind.enumerants));
    for (kind, entries) in [("Instructions", &grammar.instructions)].into_iter().chain(kinds) {
        tags.declare(format!("{prefix}{kind}"))?;
        let values =
            entries.iter().flat_map(|entry| entry.names().map(|name| (name.to_owned(), entry.value.to_string())));
        write_enum(&format!("{prefix}{kind} "), values.chain([widest(format!("{kind}Max"))]).collect())?;
    }
    Ok(Header { file_name, text: text + "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n" })
}
