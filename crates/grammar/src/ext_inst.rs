//! Extended instruction sets: which import name selects which, and their instructions.

use crate::generated::{INSTS, SETS};
use crate::span::Span;
use crate::{ExtInstSet, InstInfo, lookup};

const NON_SEMANTIC_PREFIX: &str = "NonSemantic.";

pub(crate) struct SetInfo {
    pub(crate) import_name: Span,
    pub(crate) insts: Span,
    /// Whether anything may follow the last dot of the import name.
    pub(crate) any_version: bool,
}

impl ExtInstSet {
    /// The set that `OpExtInstImport` selects with this name.
    ///
    /// A set that has versions, such as the shader debug information, is selected whatever version its name ends in.
    pub fn from_import_name(name: &[u8]) -> Option<Self> {
        let known = SETS.iter().position(|set| {
            let own_name = set.import_name.text();
            if set.any_version {
                name.starts_with(own_name.trim_end_matches(|c| c != '.').as_bytes())
            } else {
                name == own_name.as_bytes()
            }
        });
        match known {
            Some(index) => Some(Self::ALL[index]),
            None => name.starts_with(NON_SEMANTIC_PREFIX.as_bytes()).then_some(Self::OtherNonSemantic),
        }
    }

    /// A name that imports it, with the newest version that the grammar describes. `OtherNonSemantic` gives the bare
    /// prefix.
    pub fn import_name(self) -> &'static str {
        SETS.get(self as usize).map_or(NON_SEMANTIC_PREFIX, |set| set.import_name.text())
    }

    /// Whether a consumer may ignore its instructions.
    pub fn is_non_semantic(self) -> bool {
        self.import_name().starts_with(NON_SEMANTIC_PREFIX)
    }

    /// Its instructions, by rising number.
    #[inline]
    pub fn insts(self) -> &'static [InstInfo] {
        SETS.get(self as usize).map_or(&[], |set| set.insts.of(&INSTS))
    }

    /// The instruction with this number.
    #[inline]
    pub fn inst(self, number: u32) -> Option<&'static InstInfo> {
        let insts = self.insts();
        let guess = number.wrapping_sub(insts.first()?.opcode());
        insts.get(lookup::by_value(insts, number, guess, InstInfo::opcode)?)
    }

    /// The instruction with this name.
    #[inline]
    pub fn inst_named(self, name: &[u8]) -> Option<&'static InstInfo> {
        lookup::by_name(lookup::in_set(self as u16), name).map(|position| &INSTS[usize::from(position)])
    }
}
