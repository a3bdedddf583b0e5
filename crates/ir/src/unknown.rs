//! Instructions that are newer than the grammar.
//!
//! Such an instruction is kept word for word. Its words are decoded as far as the grammar reaches, and the rest are
//! *opaque*: each may be a literal or an id, so no tool may change one, or renumber an id that one could name.

use hashbrown::HashSet;
use spirv_kit_grammar::Op;

use crate::{DecodeError, Entity, Id, Inst, InstRef, Malformed, Module, Section, Type};

/// What the reader noted about one unknown instruction.
#[derive(Clone, Debug)]
pub(crate) struct Unknown {
    pub(crate) inst: Inst,
    /// How many of its words were decoded, the opcode included.
    pub(crate) decoded_words: usize,
    pub(crate) problem: Malformed,
}

impl Module {
    /// The instructions that are newer than the grammar, in order.
    pub fn unknown_insts(&self) -> impl Iterator<Item = InstRef<'_>> + Clone {
        self.unknown.iter().map(|unknown| self.inst(unknown.inst)).filter(|inst| !inst.is_removed())
    }

    /// Refuses a module for a tool that has to understand every instruction.
    ///
    /// # Errors
    /// The one that reading with [`UnknownInsts::Refuse`](crate::UnknownInsts::Refuse) gives.
    #[inline]
    pub fn check_known(&self) -> Result<(), DecodeError> {
        match self.unknown.iter().find(|unknown| !self.inst(unknown.inst).is_removed()) {
            Some(unknown) => Err(self.error_in(unknown.inst, unknown.problem.clone())),
            None => Ok(()),
        }
    }

    /// Refuses a module in which an unknown instruction may refer to an id.
    pub(crate) fn check_renumbering(&self) -> Result<(), DecodeError> {
        let mut references = self.unknown_insts().flat_map(|inst| inst.possible_ids().map(move |id| (inst, id)));
        match references.next() {
            Some((inst, id)) => Err(self.error_in(inst.handle(), Malformed::MayReferTo { id })),
            None => Ok(()),
        }
    }

    #[cold]
    fn error_in(&self, inst: Inst, problem: Malformed) -> DecodeError {
        let inst = self.inst(inst);
        DecodeError { instruction: inst.handle().index() + 1, word_offset: inst.word_offset(), op: inst.op(), problem }
    }
}

impl<'m> InstRef<'m> {
    /// Whether its opcode, its instruction set or one of its enumerants is newer than the grammar.
    #[inline]
    pub fn is_unknown(self) -> bool {
        self.unknown().is_some()
    }

    /// The last words of an [unknown](Self::is_unknown) instruction, whose meaning the grammar does not give.
    #[inline]
    pub fn opaque_words(self) -> &'m [u32] {
        self.unknown().and_then(|unknown| self.words().get(unknown.decoded_words..)).unwrap_or_default()
    }

    /// Those of the [opaque words](Self::opaque_words) that equal an id of the module.
    #[inline]
    pub fn possible_ids(self) -> impl Iterator<Item = Id> + Clone + use<'m> {
        self.opaque_words().iter().map(|&word| Id(word)).filter(move |&id| self.module.def(id).is_some())
    }

    #[inline]
    fn unknown(self) -> Option<&'m Unknown> {
        let all = &self.module.unknown;
        all.binary_search_by_key(&self.inst, |unknown| unknown.inst).ok().map(|found| &all[found])
    }
}

/// What the known instructions of a binary tell about its unknown opcodes.
pub(crate) struct Surroundings {
    /// The ids that known opcodes define.
    defined: HashSet<Id>,
    /// The word at which the last instruction of a section before the types starts.
    end_of_preamble: usize,
}

impl Surroundings {
    #[cold]
    pub(crate) fn of(body: &[u32]) -> Self {
        let mut surroundings = Self { defined: HashSet::new(), end_of_preamble: 0 };
        let mut start = 0;
        while let Some(&first) = body.get(start) {
            let op = Op(first as u16);
            let shape = op.shape();
            if shape.has_result {
                surroundings.defined.extend(body.get(start + 1 + usize::from(shape.has_type)).copied().map(Id));
            }
            if Section::of(op) < Section::Globals {
                surroundings.end_of_preamble = start;
            }
            // The reader refuses a word count of zero when it gets there.
            start += ((first >> 16) as usize).max(1);
        }
        surroundings
    }

    /// The result type and the result that an unknown opcode seems to have, each [`Id::NONE`] if it has none.
    ///
    /// A word in the place of a result is taken for one if nothing else defines it. A wrong guess only defines an id
    /// that nothing uses, and the words stay opaque either way.
    pub(crate) fn guess_result(&self, module: &Module, words: &[u32], in_function: bool) -> (Id, Id) {
        let is_free = |word: u32| {
            (1..module.header.bound).contains(&word)
                && !self.defined.contains(&Id(word))
                && module.def(Id(word)).is_none()
        };
        match *words {
            [_, ty, id, ..] if module.ty(Id(ty)) != Type::None && is_free(id) => (Id(ty), Id(id)),
            [_, id, ..] if !in_function && is_free(id) => (Id::NONE, Id(id)),
            _ => (Id::NONE, Id::NONE),
        }
    }

    /// Whether the unknown opcode at word `start` declares a type, a constant or a variable. Otherwise it belongs with
    /// the instructions before it, as a new kind of decoration or execution mode does.
    pub(crate) fn is_declaration(&self, start: usize, result: Id) -> bool {
        result != Id::NONE && start >= self.end_of_preamble
    }
}
