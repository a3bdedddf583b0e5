//! Which capabilities, extensions and instruction sets a module declares.

use smallvec::SmallVec;
use spirv_kit_grammar::{Capability, ExtInstSet, Extension, Op, OperandKind};

use crate::{Id, split_string};

/// A set of small numbers, held in place. There are too many capabilities for one integer of flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Bits<const WORDS: usize>([u64; WORDS]);

impl<const WORDS: usize> Default for Bits<WORDS> {
    fn default() -> Self {
        Self([0; WORDS])
    }
}

impl<const WORDS: usize> Bits<WORDS> {
    #[inline]
    fn get(&self, index: usize) -> bool {
        self.0[index / 64] >> (index % 64) & 1 != 0
    }

    fn insert(&mut self, index: usize) {
        self.0[index / 64] |= 1 << (index % 64);
    }

    fn indices(self) -> impl Iterator<Item = usize> {
        self.0.into_iter().enumerate().flat_map(|(position, word)| {
            // Each step clears the lowest set bit.
            let remainders = std::iter::successors(Some(word), |&rest| Some(rest & rest.wrapping_sub(1)));
            remainders.take_while(|&rest| rest != 0).map(move |rest| position * 64 + rest.trailing_zeros() as usize)
        })
    }
}

type CapabilityBits = Bits<{ Capability::COUNT.div_ceil(64) }>;

/// The capabilities, extensions and imported instruction sets of a module. Those that SPV_INTEL_function_variants
/// declares under a condition count as declared.
///
/// Two values are equal when they enable the same capabilities and extensions and import the same sets by the same ids.
#[derive(Clone, Debug, Default)]
pub struct Features {
    declared: CapabilityBits,
    enabled: CapabilityBits,
    extensions: Bits<{ Extension::COUNT.div_ceil(64) }>,
    /// Sorted by id.
    imports: SmallVec<[(Id, ExtInstSet); 4]>,
}

impl Features {
    /// Whether a capability is declared, or implied by one that is.
    #[inline]
    pub fn has_capability(&self, capability: Capability) -> bool {
        capability.index().is_some_and(|index| self.enabled.get(index))
    }

    /// Whether at least one of these capabilities is declared or implied.
    #[inline]
    pub fn has_any_capability(&self, capabilities: &[Capability]) -> bool {
        capabilities.iter().any(|&capability| self.has_capability(capability))
    }

    /// Whether a capability is declared itself.
    pub fn declares_capability(&self, capability: Capability) -> bool {
        capability.index().is_some_and(|index| self.declared.get(index))
    }

    /// The declared and implied capabilities.
    pub fn capabilities(&self) -> impl Iterator<Item = Capability> + use<> {
        self.enabled.indices().filter_map(Capability::from_index)
    }

    /// Declares a capability. One that the grammar lacks is ignored.
    pub(crate) fn add_capability(&mut self, capability: Capability) {
        if let Some(index) = capability.index() {
            self.declared.insert(index);
            self.enable(capability);
        }
    }

    /// Enables a capability, and all that it implies. The grammar lists those as its requirements.
    pub(crate) fn enable(&mut self, capability: Capability) {
        let Some(index) = capability.index().filter(|&index| !self.enabled.get(index)) else { return };
        self.enabled.insert(index);
        if let Some(enumerant) = OperandKind::Capability.enumerant(capability.0) {
            enumerant.requirements().capabilities().iter().for_each(|&implied| self.enable(implied));
        }
    }

    /// Whether an extension is declared.
    #[inline]
    pub fn has_extension(&self, extension: Extension) -> bool {
        self.extensions.get(extension.index())
    }

    /// The declared extensions that the grammar knows.
    pub fn extensions(&self) -> impl Iterator<Item = Extension> + use<> {
        self.extensions.indices().filter_map(Extension::from_index)
    }

    /// Declares an extension.
    pub(crate) fn add_extension(&mut self, extension: Extension) {
        self.extensions.insert(extension.index());
    }

    /// The instruction set that `id` imports.
    #[inline]
    pub fn imported_set(&self, id: Id) -> Option<ExtInstSet> {
        self.imports.binary_search_by_key(&id, |&(import, _)| import).ok().map(|found| self.imports[found].1)
    }

    /// The least id that imports `set`.
    pub fn import_of(&self, set: ExtInstSet) -> Option<Id> {
        self.imports().find(|&(_, imported)| imported == set).map(|(id, _)| id)
    }

    /// Each import's id and set.
    pub fn imports(&self) -> impl Iterator<Item = (Id, ExtInstSet)> + use<'_> {
        self.imports.iter().copied()
    }

    #[inline]
    pub(crate) const fn is_declared_by(op: Op) -> bool {
        matches!(
            op,
            Op::Capability
                | Op::ConditionalCapabilityINTEL
                | Op::Extension
                | Op::ConditionalExtensionINTEL
                | Op::ExtInstImport
        )
    }

    /// Takes in one declaring instruction.
    pub(crate) fn declare(&mut self, op: Op, id: Id, operands: &[u32]) {
        let operands = match (op, operands) {
            (Op::ConditionalCapabilityINTEL | Op::ConditionalExtensionINTEL, [_condition, rest @ ..]) => rest,
            _ => operands,
        };
        match (op, operands) {
            (Op::Capability | Op::ConditionalCapabilityINTEL, &[value]) => self.add_capability(Capability(value)),
            (Op::ExtInstImport, _) => {
                if let Some(set) = ExtInstSet::from_import_name(split_string(operands).0) {
                    let sorted_place = self.imports.partition_point(|&(import, _)| import < id);
                    self.imports.insert(sorted_place, (id, set));
                }
            }
            _ => {
                if let Some(extension) = Extension::from_name(split_string(operands).0) {
                    self.add_extension(extension);
                }
            }
        }
    }
}

impl PartialEq for Features {
    fn eq(&self, other: &Self) -> bool {
        (self.enabled, self.extensions, &self.imports) == (other.enabled, other.extensions, &other.imports)
    }
}

impl Eq for Features {}
