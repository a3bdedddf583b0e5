//! Reads grammar JSON into the model and checks it.
//!
//! Entries are decoded one at a time, so that an error can name the entry at fault. Fields that we do not know are
//! ignored: newer grammars add some.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use crate::{Category, Entries, Entry, Error, Grammar, Operand, OperandKind, Requirements, Version};

#[derive(Deserialize)]
struct RawGrammar {
    #[serde(default)]
    copyright: Vec<String>,
    magic_number: Option<Value>,
    major_version: Option<u8>,
    minor_version: Option<u8>,
    version: Option<u32>,
    revision: Option<u32>,
    instructions: Vec<Value>,
    #[serde(default)]
    operand_kinds: Vec<Value>,
}

#[derive(Deserialize)]
struct RawKind {
    kind: String,
    category: Category,
    #[serde(default)]
    enumerants: Vec<Value>,
    #[serde(default)]
    bases: Vec<String>,
}

/// The fields that instructions and enumerants share.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RawEntry {
    aliases: Vec<String>,
    #[serde(alias = "parameters")]
    operands: Vec<Operand>,
    class: Option<String>,
    capabilities: Vec<String>,
    extensions: Vec<String>,
    version: Option<String>,
    last_version: Option<String>,
    provisional: bool,
}

/// The keys under which an entry has its name and number, and the largest number that it may have.
struct EntryFormat {
    name_key: &'static str,
    value_key: &'static str,
    max_value: u32,
}

const CORE_INSTRUCTION: EntryFormat = EntryFormat { name_key: "opname", value_key: "opcode", max_value: 0xffff };
const EXTENDED_INSTRUCTION: EntryFormat = EntryFormat { max_value: u32::MAX, ..CORE_INSTRUCTION };
const ENUMERANT: EntryFormat = EntryFormat { name_key: "enumerant", value_key: "value", max_value: u32::MAX };

impl Grammar {
    /// Loads a core grammar from JSON text. `file` only names it in errors.
    ///
    /// # Errors
    /// If the text is no grammar, defines a name twice, or uses one that it does not define.
    pub fn load_core(file: &str, json: &str) -> Result<Self, Error> {
        let grammar = parse(file, json, &CORE_INSTRUCTION)?;
        check_references(file, &grammar, &grammar)?;
        Ok(grammar)
    }

    /// Loads a core grammar, which is one that states a magic number or a SPIR-V version, or else an extended set.
    /// What such a set uses of the core is not checked.
    ///
    /// # Errors
    /// As for [`load_core`](Self::load_core).
    pub fn load_any(file: &str, json: &str) -> Result<Self, Error> {
        let grammar = parse(file, json, &EXTENDED_INSTRUCTION)?;
        if grammar.is_core() { Self::load_core(file, json) } else { Ok(grammar) }
    }

    /// Loads an extended instruction set, which may use the operand kinds and capabilities of `core`.
    ///
    /// # Errors
    /// As for [`load_core`](Self::load_core).
    pub fn load_extended(file: &str, json: &str, core: &Grammar) -> Result<Self, Error> {
        let grammar = parse(file, json, &EXTENDED_INSTRUCTION)?;
        check_references(file, &grammar, core)?;
        Ok(grammar)
    }
}

fn parse(file: &str, json: &str, instruction_format: &EntryFormat) -> Result<Grammar, Error> {
    let json = json.strip_prefix('\u{feff}').unwrap_or(json);
    let raw: RawGrammar = serde_json::from_str(json).map_err(|error| Error::new(file, "JSON", error))?;
    let magic_number = raw.magic_number.as_ref().map(number).transpose();

    let mut operand_kinds = IndexMap::new();
    for (index, json) in raw.operand_kinds.iter().enumerate() {
        let place = describe("operand kind", &json["kind"], index);
        let fail = |problem: String| Error::new(file, &place, problem);
        let RawKind { kind: name, category, enumerants, bases } =
            RawKind::deserialize(json).map_err(|error| fail(error.to_string()))?;
        check_name(&name).map_err(fail)?;
        if category == Category::Pair && bases.len() != 2 {
            return Err(fail(format!("a pair needs 2 bases, and this has {}", bases.len())));
        }
        let enumerants = entries(file, &format!("{name} enumerant"), &enumerants, &ENUMERANT)?;
        if operand_kinds.insert(name.clone(), OperandKind { name, category, enumerants, bases }).is_some() {
            return Err(fail("it is defined twice".to_owned()));
        }
    }

    Ok(Grammar {
        copyright: raw.copyright,
        magic_number: magic_number.map_err(|problem| Error::new(file, "magic_number", problem))?,
        spirv_version: raw.major_version.zip(raw.minor_version).map(|(major, minor)| Version { major, minor }),
        set_version: raw.version,
        revision: raw.revision,
        instructions: entries(file, "instruction", &raw.instructions, instruction_format)?,
        operand_kinds,
    })
}

/// An entry by its name, or by its position if it has none.
fn describe(what: &str, name: &Value, index: usize) -> String {
    match name.as_str() {
        Some(name) => format!("{what} {name}"),
        None => format!("{what} number {}", index + 1),
    }
}

fn entries(file: &str, what: &str, list: &[Value], format: &EntryFormat) -> Result<Entries, Error> {
    let mut entries = Entries::default();
    for (index, json) in list.iter().enumerate() {
        entry(json, format)
            .and_then(|entry| entries.push(entry))
            .map_err(|problem| Error::new(file, &describe(what, &json[format.name_key], index), problem))?;
    }
    Ok(entries)
}

fn entry(json: &Value, format: &EntryFormat) -> Result<Entry, String> {
    let &EntryFormat { name_key, value_key, max_value } = format;
    let name = json[name_key].as_str().ok_or_else(|| format!("it needs a string `{name_key}`"))?.to_owned();
    let value = number(json.get(value_key).ok_or_else(|| format!("it has no `{value_key}`"))?)?;
    if value > max_value {
        return Err(format!("{value_key} {value} is above the limit of {max_value}"));
    }
    let raw = RawEntry::deserialize(json).map_err(|error| error.to_string())?;
    std::iter::once(&name).chain(&raw.aliases).chain(&raw.extensions).try_for_each(|name| check_name(name))?;

    let first_version = match raw.version.as_deref() {
        Some("None") => None,
        Some(text) => Some(version(text)?),
        None => raw.extensions.is_empty().then_some(Version { major: 1, minor: 0 }),
    };
    let last_version = raw.last_version.as_deref().map(version).transpose()?;
    if last_version.is_some() && last_version < first_version {
        return Err("its last version is before its first".to_owned());
    }
    let requirements =
        Requirements { capabilities: raw.capabilities, extensions: raw.extensions, first_version, last_version };
    let RawEntry { aliases, operands, class, provisional, .. } = raw;
    Ok(Entry { name, aliases, value, operands, class, requirements, provisional })
}

fn check_name(name: &str) -> Result<(), String> {
    if crate::is_name(name) {
        Ok(())
    } else {
        Err(format!("{name:?} is not a name of letters, digits and underscores"))
    }
}

/// The grammars write numbers as JSON numbers, or as decimal or hexadecimal strings.
fn number(json: &Value) -> Result<u32, String> {
    let parsed = match json {
        Value::String(text) => match text.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok(),
            None => text.parse().ok(),
        },
        _ => u32::deserialize(json).ok(),
    };
    parsed.ok_or_else(|| format!("{json} is not an unsigned 32-bit number"))
}

fn version(text: &str) -> Result<Version, String> {
    text.split_once('.')
        .and_then(|(major, minor)| Some(Version { major: major.parse().ok()?, minor: minor.parse().ok()? }))
        .ok_or_else(|| format!("{text:?} is not a version such as \"1.3\""))
}

fn check_references(file: &str, grammar: &Grammar, core: &Grammar) -> Result<(), Error> {
    let check_kind = |place: &str, name: &String| {
        let known = grammar.operand_kinds.contains_key(name) || core.operand_kinds.contains_key(name);
        if known { Ok(()) } else { Err(Error::new(file, place, format!("there is no operand kind {name}"))) }
    };
    let capabilities = core.operand_kinds.get("Capability");
    let check_entries = |what: &str, entries: &Entries| {
        for entry in entries.iter() {
            let place = format!("{what} {}", entry.name);
            entry.operands.iter().try_for_each(|operand| check_kind(&place, &operand.kind))?;
            for name in &entry.requirements.capabilities {
                if capabilities.and_then(|kind| kind.enumerants.by_name(name)).is_none() {
                    return Err(Error::new(file, &place, format!("there is no capability {name}")));
                }
            }
        }
        Ok(())
    };
    check_entries("instruction", &grammar.instructions)?;
    for (name, kind) in &grammar.operand_kinds {
        kind.bases.iter().try_for_each(|base| check_kind(&format!("operand kind {name}"), base))?;
        check_entries(&format!("{name} enumerant"), &kind.enumerants)?;
    }
    Ok(())
}
