//! Loads all the input files, and numbers the operand kinds and extensions across them.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use crate::{Category, Entry, Error, Grammar, OperandKind, Version};

const CORE_FILE: &str = "spirv.core.grammar.json";
const REGISTRY_FILE: &str = "spir-v.xml";
/// Describes an earlier version of a set that another file covers.
const SUPERSEDED_FILE: &str = "extinst.nonsemantic.shader.debuginfo.100.grammar.json";

/// What the grammar files leave unsaid: the file's stem, our names for the set and for its opcodes, and its import
/// name. A `*` there stands for any version.
const SETS: &[[&str; 4]] = &[
    ["glsl.std.450", "Glsl", "GlslOp", "GLSL.std.450"],
    ["opencl.std.100", "OpenCl", "OpenClOp", "OpenCL.std"],
    ["debuginfo", "DebugInfo", "DebugInfoOp", "DebugInfo"],
    ["opencl.debuginfo.100", "OpenClDebugInfo", "OpenClDebugOp", "OpenCL.DebugInfo.100"],
    ["nonsemantic.shader.debuginfo", "ShaderDebugInfo", "ShaderDebugOp", "NonSemantic.Shader.DebugInfo.*"],
    ["nonsemantic.clspvreflection", "ClspvReflection", "ClspvOp", "NonSemantic.ClspvReflection.*"],
    ["nonsemantic.vkspreflection", "VkspReflection", "VkspOp", "NonSemantic.VkspReflection.*"],
    ["nonsemantic.debugprintf", "DebugPrintf", "DebugPrintfOp", "NonSemantic.DebugPrintf"],
    ["nonsemantic.debugbreak", "DebugBreak", "DebugBreakOp", "NonSemantic.DebugBreak"],
    ["spv-amd-gcn-shader", "AmdGcnShader", "AmdGcnShaderOp", "SPV_AMD_gcn_shader"],
    ["spv-amd-shader-ballot", "AmdShaderBallot", "AmdShaderBallotOp", "SPV_AMD_shader_ballot"],
    [
        "spv-amd-shader-explicit-vertex-parameter",
        "AmdExplicitVertexParameter",
        "AmdExplicitVertexParameterOp",
        "SPV_AMD_shader_explicit_vertex_parameter",
    ],
    ["spv-amd-shader-trinary-minmax", "AmdTrinaryMinMax", "AmdTrinaryMinMaxOp", "SPV_AMD_shader_trinary_minmax"],
    ["tosa.001000.1", "Tosa", "TosaOp", "TOSA.001000.1"],
    ["arm.motion-engine.100", "MotionEngine", "MotionEngineOp", "Arm.MotionEngine.100"],
    ["arm.experimental-ml-operations", "ExperimentalMl", "ExperimentalMlOp", "Arm.ExperimentalMLOperations.*"],
    ["nonsemantic.graph.debuginfo", "GraphDebugInfo", "GraphDebugOp", "NonSemantic.Graph.DebugInfo.*"],
];

pub(super) struct Set {
    pub(super) name: &'static str,
    pub(super) opcode_type: &'static str,
    /// The import name; for a set that takes any version, that of the version which the file describes.
    pub(super) import_name: String,
    pub(super) any_version: bool,
    pub(super) grammar: Grammar,
}

/// An operand kind and the name of the set that defines it, which is empty for the core grammar.
pub(super) struct Kind {
    pub(super) set: &'static str,
    pub(super) definition: OperandKind,
}

impl Kind {
    pub(super) fn name(&self) -> String {
        format!("{}{}", self.set, self.definition.name)
    }
}

pub(super) struct Sources {
    pub(super) core: Grammar,
    pub(super) magic_number: u32,
    pub(super) version: Version,
    pub(super) sets: Vec<Set>,
    /// Ids come first, so that a range check tells them from the rest.
    pub(super) kinds: Vec<Kind>,
    /// Sorted by name.
    pub(super) extensions: IndexSet<String>,
    pub(super) generators: BTreeMap<u16, String>,
    pub(super) left_out: Vec<String>,
}

impl Sources {
    pub(super) fn load(mut files: BTreeMap<&str, &str>) -> Result<Self, Error> {
        let mut take = |file: &str| files.remove(file).ok_or_else(|| Error::new(file, "file", "it is missing"));
        let core = Grammar::load_core(CORE_FILE, take(CORE_FILE)?)?;
        let generators = load_generators(take(REGISTRY_FILE)?)?;
        let mut sets = Vec::new();
        for &[stem, name, opcode_type, pattern] in SETS {
            let file = format!("extinst.{stem}.grammar.json");
            let grammar = Grammar::load_extended(&file, take(&file)?, &core)?;
            let version = grammar.set_version.or(grammar.revision).unwrap_or(1);
            let import_name = pattern.replace('*', &version.to_string());
            sets.push(Set { name, opcode_type, import_name, any_version: pattern.ends_with('*'), grammar });
        }

        let grammars = || std::iter::once(("", &core)).chain(sets.iter().map(|set| (set.name, &set.grammar)));
        let mut kinds = Vec::new();
        for (set, grammar) in grammars() {
            kinds.extend(grammar.operand_kinds.values().map(|kind| Kind { set, definition: kind.clone() }));
        }
        kinds.sort_by_key(|kind| kind.definition.category != Category::Id);
        let entries = grammars().flat_map(|(_, grammar)| grammar.entries());
        let mut extensions: IndexSet<_> = entries.flat_map(|entry| entry.requirements.extensions.clone()).collect();
        extensions.sort();

        let missing = |field| Error::new(CORE_FILE, field, "it is missing");
        let left_out = files.into_keys().filter(|&file| file.ends_with(".json") && file != SUPERSEDED_FILE);
        Ok(Self {
            magic_number: core.magic_number.ok_or_else(|| missing("magic_number"))?,
            version: core.spirv_version.ok_or_else(|| missing("major_version or minor_version"))?,
            left_out: left_out.map(str::to_owned).collect(),
            core,
            sets,
            kinds,
            extensions,
            generators,
        })
    }

    /// The number of the kind that `name` means inside `set`.
    pub(super) fn kind_index(&self, set: &str, name: &str) -> usize {
        let find = |set| self.kinds.iter().position(|kind| kind.set == set && kind.definition.name == name);
        find(set).or_else(|| find("")).expect("loading checks that kinds resolve")
    }

    pub(super) fn capability(&self, name: &str) -> u32 {
        let capabilities = &self.core.operand_kinds["Capability"].enumerants;
        capabilities.by_name(name).expect("loading checks that capabilities resolve").value
    }
}

/// The variant of `OpClass` for an instruction: "Relational_and_Logical" gives `RelationalAndLogical`.
pub(super) fn class_name(instruction: &Entry) -> String {
    let words = instruction.class.as_deref().unwrap_or("Unknown").split(|c: char| !c.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

fn load_generators(xml: &str) -> Result<BTreeMap<u16, String>, Error> {
    let document = roxmltree::Document::parse(xml).map_err(|error| Error::new(REGISTRY_FILE, "XML", error))?;
    let lists = document.descendants().filter(|node| node.attribute("type") == Some("vendor"));
    let mut generators = BTreeMap::new();
    for node in lists.flat_map(|list| list.children()).filter(|node| node.has_tag_name("id")) {
        let value = node.attribute("value").and_then(|value| value.parse().ok());
        let Some((value, vendor)) = value.zip(node.attribute("vendor")) else {
            let place = format!("generator on line {}", document.text_pos_at(node.range().start).row);
            return Err(Error::new(REGISTRY_FILE, &place, "it needs a 16-bit `value` and a `vendor`"));
        };
        generators.insert(value, node.attribute("tool").map_or(vendor.to_owned(), |tool| format!("{vendor} {tool}")));
    }
    Ok(generators)
}
