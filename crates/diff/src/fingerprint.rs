//! Hashes of instructions that do not depend on how a module is numbered.
//!
//! An id that has its partner hashes as that pair, and any other as a wildcard. So fingerprints grow sharper as
//! matching goes on. A collision can cost a match, and never hides a change.

use spirv_kit_ir::grammar::Op;
use spirv_kit_ir::{Id, IdMap, InstRef, Module};

/// How many instructions on each side make up the context of one.
const CONTEXT: usize = 2;

/// Adds a value to a hash. It is written out because a library's hashers may differ from one machine to the next.
pub(crate) fn mix(hash: u64, value: u64) -> u64 {
    let product = (hash.rotate_left(23) ^ value).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 29
}

/// The hash of some words.
pub(crate) fn hash_words(words: &[u32]) -> u64 {
    words.iter().fold(0, |hash, &word| mix(hash, word.into()))
}

/// Every id in an instruction's words, its result among them.
pub(crate) fn mentioned_ids(inst: InstRef<'_>) -> impl Iterator<Item = Id> + Clone {
    inst.words().iter().zip(inst.word_kinds()).filter(|(_, kind)| kind.is_id()).map(|(&word, _)| Id(word))
}

/// What an instruction is like. Two can become the same line if their shapes are equal, and each other field that is
/// equal is evidence that they should.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Fingerprint {
    /// The opcode, the literals and the matched ids.
    pub(crate) shape: u64,
    /// That, and the shapes of its operands' definitions.
    operands: u64,
    /// That, and so on through all that it is computed from.
    pub(crate) origin: u64,
    /// Its shape and those of its users, names and decorations among them.
    users: u64,
    /// Its shape and those of its neighbours.
    context: u64,
}

impl Fingerprint {
    /// The fields by which to look for an instruction in the other module, the most telling first.
    pub(crate) const KEYS: [fn(&Self) -> u64; 4] = [|it| it.origin, |it| it.context, |it| it.users, |it| it.shape];

    /// The fingerprints of a sequence of which nothing but the shapes is known.
    pub(crate) fn of_shapes(shapes: impl Iterator<Item = u64>) -> Vec<Self> {
        let plain = |shape| Self { shape, operands: shape, origin: shape, users: shape, context: shape };
        let mut sequence = Vec::from_iter(shapes.map(plain));
        for index in 0..sequence.len() {
            let around = &sequence[index.saturating_sub(CONTEXT)..sequence.len().min(index + CONTEXT + 1)];
            sequence[index].context = around.iter().fold(0, |hash, neighbour| mix(hash, neighbour.shape));
        }
        sequence
    }

    /// How much speaks for aligning the two; zero if they cannot be aligned.
    pub(crate) fn likeness(&self, other: &Self) -> u16 {
        /// What a kept line is worth, in pieces of evidence.
        const LINE: u16 = 2;
        if self.shape != other.shape {
            return 0;
        }
        LINE + u16::from(self.operands == other.operands)
            + u16::from(self.origin == other.origin)
            + u16::from(self.users == other.users)
            + u16::from(self.context == other.context)
    }
}

/// The sort of thing that an id stands for. Only ids of one sort match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sort {
    Type,
    Constant,
    Variable,
    Function,
    Label,
    /// A value that a function computes or is given.
    Local,
    Other,
}

impl Sort {
    pub(crate) fn of(module: &Module, id: Id) -> Self {
        let Some(def) = module.def(id) else { return Self::Other };
        match def.op() {
            Op::Variable | Op::UntypedVariableKHR => Self::Variable,
            Op::Function => Self::Function,
            Op::Label => Self::Label,
            _ if def.function().is_some() => Self::Local,
            op if op.is_type() => Self::Type,
            op if op.is_constant() => Self::Constant,
            _ => Self::Other,
        }
    }
}

/// One of the two modules, as matching sees it.
pub(crate) struct Side<'m> {
    pub(crate) module: &'m Module,
    /// The instructions that have a say.
    pub(crate) insts: Vec<InstRef<'m>>,
    /// For each id that has its partner, the old module's id of the pair.
    pub(crate) pairs: IdMap<Id>,
}

/// What an id hashes as, for each field of a fingerprint that looks at operands.
#[derive(Clone, Copy, Default)]
struct Tokens {
    shape: u64,
    operands: u64,
    origin: u64,
}

impl Side<'_> {
    pub(crate) fn is_matched(&self, id: Id) -> bool {
        self.pairs[id] != Id::NONE
    }

    /// What `id` hashes as if its definition is not looked at.
    pub(crate) fn token(&self, id: Id) -> u64 {
        match self.pairs[id].present() {
            Some(pair) => pair.0.into(),
            None => mix(Sort::of(self.module, id) as u64, self.pairs[self.module.type_of(id)].0.into()),
        }
    }

    /// The fingerprint of each of `insts`.
    pub(crate) fn fingerprints(&self) -> Vec<Fingerprint> {
        let mut tokens = self.module.id_map::<Option<Tokens>>();
        let mut users = self.module.id_map::<u64>();
        let mut hashes = Vec::with_capacity(self.insts.len());
        for inst in &self.insts {
            let hash = self.hash(*inst, &mut tokens);
            for (position, id) in inst.id_operands() {
                // A sum, since the order of the users says little.
                users[id] = users[id].wrapping_add(mix(hash.shape, position as u64));
            }
            if !self.is_matched(inst.id())
                && let Some(result) = &mut tokens[inst.id()]
            {
                result.operands = hash.shape;
                result.origin = hash.origin;
            }
            hashes.push(hash);
        }

        let mut fingerprints = Fingerprint::of_shapes(hashes.iter().map(|hash| hash.shape));
        for ((fingerprint, hash), inst) in fingerprints.iter_mut().zip(hashes).zip(&self.insts) {
            fingerprint.operands = hash.operands;
            fingerprint.origin = hash.origin;
            fingerprint.users = mix(hash.shape, users[inst.id()]);
        }
        fingerprints
    }

    /// An id that is defined further down is only a wildcard here, so no hash depends on itself.
    fn hash(&self, inst: InstRef<'_>, tokens: &mut IdMap<Option<Tokens>>) -> Tokens {
        let same = |token| Tokens { shape: token, operands: token, origin: token };
        let mut hash = Tokens::default();
        for (&word, kind) in inst.words().iter().zip(inst.word_kinds()) {
            let next = match kind.is_id() {
                true => *tokens[Id(word)].get_or_insert_with(|| same(self.token(Id(word)))),
                false => same(word.into()),
            };
            hash.shape = mix(hash.shape, next.shape);
            hash.operands = mix(hash.operands, next.operands);
            hash.origin = mix(hash.origin, next.origin);
        }
        hash
    }
}
