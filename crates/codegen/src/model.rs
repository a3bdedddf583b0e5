//! The model of one grammar file. Everything keeps the order of the file, and every name in it resolves.

use indexmap::IndexMap;
use serde::Deserialize;

/// The core grammar, or that of an extended instruction set.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Grammar {
    /// The notice at the head of the file, a string a line.
    pub copyright: Vec<String>,
    /// The first word of a module; only the core grammar has one.
    pub magic_number: Option<u32>,
    /// The newest SPIR-V version that the core grammar describes.
    pub spirv_version: Option<Version>,
    /// The version of an extended instruction set, where it states one.
    pub set_version: Option<u32>,
    /// The revision of the file.
    pub revision: Option<u32>,
    /// The instructions.
    pub instructions: Entries,
    pub(crate) operand_kinds: IndexMap<String, OperandKind>,
}

impl Grammar {
    /// Whether it states a magic number or a SPIR-V version, as no extended set does.
    pub fn is_core(&self) -> bool {
        self.magic_number.is_some() || self.spirv_version.is_some()
    }

    /// The operand kinds that this file defines, in its order.
    pub fn operand_kinds(&self) -> impl ExactSizeIterator<Item = &OperandKind> + Clone {
        self.operand_kinds.values()
    }

    /// The operand kind of this name, if this file defines it.
    pub fn operand_kind(&self, name: &str) -> Option<&OperandKind> {
        self.operand_kinds.get(name)
    }

    /// Every instruction, then every enumerant.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.instructions.iter().chain(self.operand_kinds.values().flat_map(|kind| kind.enumerants.iter()))
    }
}

/// A SPIR-V version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// The number before the dot.
    pub major: u8,
    /// The number after the dot.
    pub minor: u8,
}

/// An instruction or an enumerant: a named number that operands follow.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The name as the file spells it.
    pub name: String,
    /// Other names of the same entry.
    pub aliases: Vec<String>,
    /// The opcode, or the enumerant's value.
    pub value: u32,
    /// An instruction's operands, or an enumerant's parameters.
    pub operands: Vec<Operand>,
    /// The section of the specification that prints a core instruction.
    pub class: Option<String>,
    /// What a module needs in order to use it.
    pub requirements: Requirements,
    /// Whether it may still change or go away.
    pub provisional: bool,
}

impl Entry {
    /// The name, then the aliases.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.name).chain(&self.aliases).map(String::as_str)
    }

    /// Whether any operand is of the named kind.
    pub fn has_operand(&self, kind: &str) -> bool {
        self.operands.iter().any(|operand| operand.kind == kind)
    }
}

/// Instructions, or the enumerants of one kind.
///
/// Older grammars write an alias as a second entry with the same value, so values may repeat. Names never do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entries {
    entries: Vec<Entry>,
    by_name: IndexMap<String, usize>,
    by_value: IndexMap<u32, Vec<usize>>,
}

impl Entries {
    pub(crate) fn push(&mut self, entry: Entry) -> Result<(), String> {
        let index = self.entries.len();
        for name in entry.names() {
            if self.by_name.insert(name.to_owned(), index).is_some() {
                return Err(format!("the name {name} is defined twice"));
            }
        }
        self.by_value.entry(entry.value).or_default().push(index);
        self.entries.push(entry);
        Ok(())
    }

    /// All entries, in file order.
    pub fn iter(&self) -> std::slice::Iter<'_, Entry> {
        self.entries.iter()
    }

    /// The first entry of each value, in file order.
    pub fn distinct(&self) -> impl Iterator<Item = &Entry> {
        self.by_value.values().map(|indices| &self.entries[indices[0]])
    }

    /// The entry that has this name or alias.
    pub fn by_name(&self, name: &str) -> Option<&Entry> {
        self.by_name.get(name).map(|&index| &self.entries[index])
    }

    /// The first entry that has this value.
    pub fn by_value(&self, value: u32) -> Option<&Entry> {
        self.by_value.get(&value).map(|indices| &self.entries[indices[0]])
    }

    /// Every name of a value: its first name, then its aliases.
    pub fn names_of(&self, value: u32) -> impl Iterator<Item = &str> {
        self.by_value.get(&value).into_iter().flatten().flat_map(|&index| self.entries[index].names())
    }
}

impl<'a> IntoIterator for &'a Entries {
    type Item = &'a Entry;
    type IntoIter = std::slice::Iter<'a, Entry>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// An operand of an instruction, or a parameter of an enumerant.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Operand {
    /// The name of its kind, defined in the same file or in the core grammar.
    pub kind: String,
    /// What the specification calls it; empty if nothing.
    #[serde(default)]
    pub name: String,
    /// How often it occurs.
    #[serde(default)]
    pub quantifier: Quantifier,
}

/// How often an operand occurs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
pub enum Quantifier {
    /// Exactly once.
    #[default]
    #[serde(rename = "")]
    One,
    /// Once or not at all.
    #[serde(rename = "?")]
    Optional,
    /// Any number of times.
    #[serde(rename = "*")]
    Many,
}

/// What a module needs in order to use an instruction or enumerant.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Requirements {
    /// Any one of these enables it. For a capability, these are the ones that it implies.
    pub capabilities: Vec<String>,
    /// Any one of these brings it to a version that lacks it.
    pub extensions: Vec<String>,
    /// The first version that has it; `None` if only an extension does.
    pub first_version: Option<Version>,
    /// The last version that has it, if it was removed.
    pub last_version: Option<Version>,
}

/// A kind of operand.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OperandKind {
    /// Its name.
    pub name: String,
    /// How its words are read.
    pub category: Category,
    /// The enumerants of a value or bit enum.
    pub enumerants: Entries,
    /// The names of the two kinds that make up a pair.
    pub bases: Vec<String>,
}

/// How the words of an operand are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[non_exhaustive]
pub enum Category {
    /// An id.
    Id,
    /// A number or a string.
    Literal,
    /// One of a list of values.
    ValueEnum,
    /// A set of flags.
    BitEnum,
    /// Two operands that repeat together.
    #[serde(rename = "Composite")]
    Pair,
}
