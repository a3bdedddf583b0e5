//! Generates the public names: invocations of the macros in the grammar crate's `macros.rs`.

use indexmap::IndexSet;

use super::sources::{Kind, Sources, class_name};
use super::writer::RustFile;
use crate::{Category, Entries, Version};

pub(super) fn generate(sources: &Sources) -> RustFile {
    let mut file = RustFile::new("constants.rs", "A constant for each name in the grammar.");
    let Version { major, minor } = sources.version;
    let id_kinds = sources.kinds.iter().filter(|kind| kind.definition.category == Category::Id).count();
    file.line("use crate::{Enum, Extension, Op, OperandKind, Version};\n");
    file.line(format!("/// The first word of every module.\npub const MAGIC: u32 = {:#010x};", sources.magic_number));
    file.line(format!("pub(crate) const LATEST_VERSION: Version = Version {{ major: {major}, minor: {minor} }};"));
    file.line(format!("pub(crate) const ID_KIND_COUNT: u8 = {id_kinds};"));

    let instructions = &sources.core.instructions;
    let classes: IndexSet<_> = std::iter::once("Unknown".into()).chain(instructions.iter().map(class_name)).collect();
    file.list("\nop_classes! {", classes, "}");
    file.list("\nconstants! { Op:", named_values("Op", "Op", instructions), "}");
    file.list("\nconstants! { OperandKind:", numbered(sources.kinds.iter().map(Kind::name)), "}");
    file.list("\nconstants! { Extension:", numbered(sources.extensions.iter().cloned()), "}");

    for (name, kind) in &sources.core.operand_kinds {
        let macro_name = match kind.category {
            Category::ValueEnum => "value_enum",
            Category::BitEnum => "bit_enum",
            _ => continue,
        };
        file.list(&format!("\n{macro_name}! {{ {name}:"), named_values(name, "", &kind.enumerants), "}");
    }

    file.list(
        "\next_inst_sets! {",
        sources.sets.iter().map(|set| format!("{} = {:?}", set.name, set.import_name)),
        "}",
    );
    for set in &sources.sets {
        let open = format!("\next_opcodes! {{ {} in {}:", set.opcode_type, set.name);
        file.list(&open, named_values(set.opcode_type, "", &set.grammar.instructions), "}");
    }
    file
}

fn numbered(names: impl Iterator<Item = String>) -> impl Iterator<Item = String> {
    names.enumerate().map(|(index, name)| format!("{name} = {index}"))
}

/// `Name = value` for each name and alias. One that starts with a digit gets its type's name in front: `Dim2D`.
fn named_values(type_name: &str, dropped_prefix: &str, entries: &Entries) -> Vec<String> {
    let mut constants = Vec::new();
    for entry in entries.iter() {
        for name in entry.names() {
            let name = name.strip_prefix(dropped_prefix).unwrap_or(name);
            let prefix = if name.starts_with(|c: char| c.is_ascii_digit()) { type_name } else { "" };
            constants.push(format!("{prefix}{name} = {}", entry.value));
        }
    }
    constants
}
