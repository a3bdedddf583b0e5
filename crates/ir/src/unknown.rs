//! Instructions that are newer than the grammar.
//!
//! Such an instruction is kept word for word. Its words are decoded as far as the grammar reaches, and the rest are
//! *opaque*: each may be a literal or an id, so no tool may change one, or renumber an id that one could name.

use hashbrown::{HashMap, HashSet};
use spirv_kit_grammar::{Capability, MemoryModel, Op};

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

    /// An unknown capability may imply `Shader`, as `RayTracingKHR` does, and then be the only one that is declared.
    pub(crate) fn assume_implied_capabilities(&mut self) {
        if self.unknown_insts().any(|inst| inst.op() == Op::Capability)
            && !self.features.has_capability(Capability::Kernel)
            && self.memory_model().is_none_or(|models| models.memory_model != MemoryModel::OpenCL)
        {
            self.features.enable(Capability::Shader);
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

/// What the rest of a binary tells about its unknown opcodes. Positions are those of an instruction's first word.
#[derive(Default)]
pub(crate) struct Surroundings {
    /// The ids that known opcodes define.
    defined: HashSet<Id>,
    entry_functions: HashSet<Id>,
    /// For each section, the position of the last known instruction that belongs in it.
    last_in_section: [usize; Section::COUNT],
    /// The position of the first known instruction that follows the annotations.
    first_declaration: Option<usize>,
    /// For an id, the position of the last unknown opcode before the functions that has the look of declaring it.
    last_declarer: HashMap<Id, usize>,
}

/// The instructions of a body with their positions, as far as their word counts make sense.
fn split(body: &[u32]) -> impl Iterator<Item = (usize, Op, &[u32])> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = next;
        let first = *body.get(start)?;
        next += ((first >> 16) as usize).max(1);
        Some((start, Op(first as u16), body.get(start..next)?))
    })
}

impl Surroundings {
    #[cold]
    pub(crate) fn of(body: &[u32], bound: u32) -> Self {
        let mut found = Self::default();
        let mut types = HashSet::new();
        for (start, op, words) in split(body).filter(|(_, op, _)| op.info().is_some()) {
            let shape = op.shape();
            let result = words.get(1 + usize::from(shape.has_type)).filter(|_| shape.has_result).copied().map(Id);
            found.defined.extend(result);
            types.extend(result.filter(|_| op.is_type()));
            if let (Op::EntryPoint, &[_opcode, _model, function, ..]) = (op, words) {
                found.entry_functions.insert(Id(function));
            }
            found.last_in_section[Section::of(op) as usize] = start;
            if Section::of(op) >= Section::Globals {
                found.first_declaration.get_or_insert(start);
            }
        }
        let before_functions = split(body).take_while(|&(_, op, _)| op != Op::Function);
        for (start, _, words) in before_functions.filter(|(_, op, _)| op.info().is_none()) {
            let is_undefined = |word: u32| (1..bound).contains(&word) && !found.defined.contains(&Id(word));
            let declared = match *words {
                [_, ty, id, ..] if types.contains(&Id(ty)) => Some(id),
                // This may be a value of an unknown type, which then is declared elsewhere.
                [_, _, second, ..] if is_undefined(second) => None,
                [_, id, ..] => Some(id),
                _ => None,
            };
            found.last_declarer.extend(declared.map(|id| (Id(id), start)));
        }
        found
    }

    /// The result type and the result that the unknown opcode at `start` seems to have, each [`Id::NONE`] if none.
    ///
    /// A word in the place of a result is taken for one if nothing else defines it. A wrong guess only defines an id
    /// that nothing uses, and the words stay opaque either way.
    pub(crate) fn guess_result(&self, module: &Module, start: usize, words: &[u32], in_function: bool) -> (Id, Id) {
        let is_free = |word: u32| {
            (1..module.header.bound).contains(&word)
                && !self.defined.contains(&Id(word))
                && module.def(Id(word)).is_none()
        };
        // A new decoration names its target where a new type has its result.
        let may_decorate = |id: u32| {
            self.first_declaration.is_none_or(|first| start < first)
                && self.last_declarer.get(&Id(id)).is_some_and(|&declarer| declarer > start)
        };
        match *words {
            [_, ty, id, ..] if module.ty(Id(ty)) != Type::None && is_free(id) => (Id(ty), Id(id)),
            [_, id, ..] if !in_function && is_free(id) && !may_decorate(id) => (Id::NONE, Id(id)),
            _ => (Id::NONE, Id::NONE),
        }
    }

    /// The section that the unknown opcode at `start` opens, if it stands between two and looks like one of the later.
    /// The linker puts the instructions of other modules after each section, so this matters.
    pub(crate) fn section_opened(&self, start: usize, words: &[u32], result: Id) -> Option<Section> {
        let may_open = |section: Section| self.last_in_section[..section as usize].iter().all(|&last| last <= start);
        let target = Id(*words.get(1)?);
        let section = if result != Id::NONE {
            Section::Globals
        } else if self.entry_functions.contains(&target) && may_open(Section::ExecutionModes) {
            Section::ExecutionModes
        } else if self.defined.contains(&target) || self.last_declarer.contains_key(&target) {
            Section::Annotations
        } else {
            return None;
        };
        may_open(section).then_some(section)
    }
}
