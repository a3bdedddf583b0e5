//! Generates the flat tables. Rows are calls to the constructors in the grammar crate's `rows.rs`, and refer to each
//! other by `(start, length)` spans. Equal runs of rows, and equal names, are stored once.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::sources::{Kind, Sources, class_name};
use super::writer::RustFile;
use crate::{Entries, Entry, Requirements, Version};

/// Rows of which equal runs are shared.
#[derive(Default)]
struct Pool {
    rows: Vec<String>,
    starts: HashMap<Vec<String>, usize>,
}

impl Pool {
    fn span(&mut self, run: Vec<String>) -> String {
        let length = run.len();
        let start = self.starts.entry(run).or_insert_with_key(|run| {
            self.rows.extend_from_slice(run);
            self.rows.len() - length
        });
        format!("({start},{length})")
    }
}

/// All names, end to end.
#[derive(Default)]
struct Text {
    pieces: Vec<String>,
    starts: HashMap<String, usize>,
    length: usize,
}

impl Text {
    fn span(&mut self, text: &str) -> String {
        let start = self.starts.entry(text.to_owned()).or_insert_with(|| {
            self.pieces.push(format!("{text:?}"));
            self.length += text.len();
            self.length - text.len()
        });
        format!("({start},{})", text.len())
    }
}

#[derive(Default)]
struct Tables {
    text: Text,
    operands: Pool,
    capabilities: Pool,
    extensions: Pool,
    requirements: IndexSet<String>,
    instructions: Vec<String>,
    enumerants: Vec<String>,
    names: Vec<String>,
}

pub(super) fn generate(sources: &Sources) -> [RustFile; 4] {
    let mut tables = Tables::default();
    tables.add_core_instructions(sources);
    let core_count = tables.instructions.len();
    let kinds: Vec<_> = sources.kinds.iter().enumerate().map(|(at, kind)| tables.add_kind(sources, at, kind)).collect();
    let sets: Vec<_> = (0..sources.sets.len()).map(|index| tables.add_set(sources, index)).collect();
    let mut extension_names = Vec::new();
    for (index, name) in sources.extensions.iter().enumerate() {
        tables.add_name("EXTENSION", name, index);
        extension_names.push(format!("span({})", tables.text.span(name)));
    }
    let generators: Vec<_> =
        sources.generators.iter().map(|(tool, name)| format!("({tool},span({}))", tables.text.span(name))).collect();

    let mut instructions = table_file("instructions.rs", "Instructions: the core ones, then each set's, by opcode.");
    instructions.line(format!("\npub(crate) const CORE_INST_COUNT: usize = {core_count};"));
    instructions.array("INSTS", "InstInfo", &tables.instructions);
    instructions.array("SETS", "SetInfo", &sets);

    let mut operands = table_file("operands.rs", "Operand kinds, their enumerants by value, and shared lists.");
    operands.array("KINDS", "KindInfo", &kinds);
    operands.array("ENUMERANTS", "Enumerant", &tables.enumerants);
    operands.array("OPERANDS", "OperandInfo", &tables.operands.rows);
    operands.array("REQUIREMENTS", "Requirements", &Vec::from_iter(tables.requirements));
    operands.array("REQUIRED_CAPABILITIES", "Capability", &tables.capabilities.rows);
    operands.array("REQUIRED_EXTENSIONS", "Extension", &tables.extensions.rows);

    let mut lookup = table_file("lookup.rs", "What each name means, and the names of extensions and generators.");
    lookup.array("NAMES", "Name", &tables.names);
    lookup.array("EXTENSION_NAMES", "Span", &extension_names);
    lookup.array("GENERATORS", "(u16, Span)", &generators);

    let mut text = RustFile::new("text.rs", "Every name, end to end.");
    text.list("pub(crate) static TEXT: &str = concat!(", &tables.text.pieces, ");");
    [instructions, operands, lookup, text]
}

fn table_file(name: &'static str, summary: &str) -> RustFile {
    let mut file = RustFile::new(name, summary);
    file.line("use crate::rows::*;");
    file
}

impl Tables {
    fn add_core_instructions(&mut self, sources: &Sources) {
        let instructions = &sources.core.instructions;
        for entry in sorted_by_value(instructions) {
            let fields = self.entry_fields(sources, "", entry);
            self.instructions.push(format!("op({fields},OpClass::{},Role::{})", class_name(entry), role(entry)));
            instructions.names_of(entry.value).for_each(|name| self.add_name("OP", name, entry.value as usize));
        }
    }

    fn add_set(&mut self, sources: &Sources, index: usize) -> String {
        let set = &sources.sets[index];
        let (instructions, start) = (&set.grammar.instructions, self.instructions.len());
        for entry in sorted_by_value(instructions) {
            for name in instructions.names_of(entry.value) {
                self.add_name(&format!("in_set({index})"), name, self.instructions.len());
            }
            let fields = self.entry_fields(sources, set.name, entry);
            self.instructions.push(format!("ext({fields})"));
        }
        let import_name = self.text.span(&set.import_name);
        format!("set({import_name},{},({start},{}))", set.any_version, self.instructions.len() - start)
    }

    fn add_kind(&mut self, sources: &Sources, index: usize, kind: &Kind) -> String {
        let (definition, start) = (&kind.definition, self.enumerants.len());
        for entry in sorted_by_value(&definition.enumerants) {
            for name in definition.enumerants.names_of(entry.value) {
                self.add_name(&index.to_string(), name, self.enumerants.len());
            }
            let fields = self.entry_fields(sources, kind.set, entry);
            self.enumerants.push(format!("value({fields})"));
        }
        let bases = [0, 1].map(|half| definition.bases.get(half).map_or(0, |base| sources.kind_index(kind.set, base)));
        let (name, count) = (self.text.span(&kind.name()), self.enumerants.len() - start);
        format!("kind({name},Category::{:?},({start},{count}),{bases:?})", definition.category)
    }

    fn add_name(&mut self, namespace: &str, name: &str, meaning: usize) {
        self.names.push(format!("name({namespace},{},{meaning})", self.text.span(name)));
    }

    /// The value, name, operands and requirements of an instruction or enumerant of `set`.
    fn entry_fields(&mut self, sources: &Sources, set: &str, entry: &Entry) -> String {
        let name = self.text.span(&entry.name);
        let operands = entry.operands.iter().map(|operand| {
            let kind = sources.kind_index(set, &operand.kind);
            format!("arg({kind},{:?},{})", operand.quantifier, self.text.span(&operand.name))
        });
        let operands = self.operands.span(operands.collect());
        format!("{},{name},{operands},{}", entry.value, self.requirements_index(sources, &entry.requirements))
    }

    fn requirements_index(&mut self, sources: &Sources, needs: &Requirements) -> usize {
        let capabilities = needs.capabilities.iter().map(|name| format!("Capability({})", sources.capability(name)));
        let capabilities = self.capabilities.span(capabilities.collect());
        let extensions =
            self.extensions.span(needs.extensions.iter().map(|name| format!("Extension::{name}")).collect());
        let [first, last] = [needs.first_version, needs.last_version].map(|version| match version {
            Some(Version { major, minor }) => format!("version({major},{minor})"),
            None => "None".to_owned(),
        });
        self.requirements.insert_full(format!("needs({capabilities},{extensions},{first},{last})")).0
    }
}

fn sorted_by_value(entries: &Entries) -> Vec<&Entry> {
    let mut sorted: Vec<_> = entries.distinct().collect();
    sorted.sort_by_key(|entry| entry.value);
    sorted
}

/// Goes by name, as the grammar files vendors' types and constants under unrelated classes.
fn role(instruction: &Entry) -> &'static str {
    let declares =
        |role: &&str| instruction.name.starts_with(&format!("Op{role}")) && instruction.has_operand("IdResult");
    ["Type", "Constant", "SpecConstant"].into_iter().find(declares).unwrap_or("Other")
}
