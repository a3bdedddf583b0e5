//! Reading one instruction.
//!
//! Code that knows the opcode names the operands through a [`view`]. The methods that take a position are for code that
//! is generic over opcodes. Positions count words, from the first word after the result id.

use std::fmt;

use spirv_kit_grammar::{Effects, Enum, ExtInstSet, GlslOp, Op, OperandKind};

use crate::inst_data::InstData;
use crate::{Block, Function, Id, Inst, Module, Section, split_string, view};

/// An instruction of a module, to read.
#[derive(Clone, Copy)]
pub struct InstRef<'m> {
    pub(crate) module: &'m Module,
    pub(crate) data: &'m InstData,
    pub(crate) inst: Inst,
}

/// One whole operand: a word, a string or a wide number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Operand<'m> {
    /// What the grammar calls it. The halves of a pair are operands of their own.
    pub kind: OperandKind,
    /// Its words; never empty.
    pub words: &'m [u32],
}

impl<'m> InstRef<'m> {
    /// The handle, which outlives this borrow.
    #[inline]
    pub fn handle(self) -> Inst {
        self.inst
    }

    /// The module that it belongs to.
    #[inline]
    pub fn module(self) -> &'m Module {
        self.module
    }

    /// The opcode.
    #[inline]
    pub fn op(self) -> Op {
        self.data.op
    }

    /// The result id, or [`Id::NONE`].
    #[inline]
    pub fn id(self) -> Id {
        self.data.id
    }

    /// The result type, or [`Id::NONE`].
    #[inline]
    pub fn ty(self) -> Id {
        self.data.ty
    }

    /// All its words, as in a binary.
    #[inline]
    pub fn words(self) -> &'m [u32] {
        &self.module.words[self.data.range()]
    }

    /// The kind of each of [`words`](Self::words). The opcode word counts as a literal integer.
    #[inline]
    pub fn word_kinds(self) -> &'m [OperandKind] {
        &self.module.kinds[self.data.range()]
    }

    /// Where it starts in the binary that was read, in words, header included.
    #[inline]
    pub fn word_offset(self) -> usize {
        self.data.start() as usize + crate::Header::WORDS
    }

    /// The words after the result type and result id.
    #[inline]
    pub fn operands(self) -> &'m [u32] {
        &self.module.words[self.data.operand_range()]
    }

    /// The kind of each of [`operands`](Self::operands).
    #[inline]
    pub fn operand_kinds(self) -> &'m [OperandKind] {
        &self.module.kinds[self.data.operand_range()]
    }

    /// An operand word, or zero if there is none.
    #[inline]
    pub fn word_at(self, index: usize) -> u32 {
        self.operands().get(index).copied().unwrap_or(0)
    }

    /// An operand as an id, or [`Id::NONE`] if there is none.
    #[inline]
    pub fn id_at(self, index: usize) -> Id {
        Id(self.word_at(index))
    }

    /// An operand as an enumerant.
    #[inline]
    pub fn enum_at<E: Enum>(self, index: usize) -> E {
        E::from_word(self.word_at(index))
    }

    /// The bytes of the string that starts at an operand.
    pub fn string_at(self, index: usize) -> &'m [u8] {
        split_string(self.words_from(index)).0
    }

    /// The operand words from `index` on.
    #[inline]
    pub fn words_from(self, index: usize) -> &'m [u32] {
        self.operands().get(index..).unwrap_or_default()
    }

    /// The operands from `index` on, as ids.
    #[inline]
    pub fn ids_from(self, index: usize) -> &'m [Id] {
        Id::slice(self.words_from(index))
    }

    /// The first operands as ids, to name them: `let [pointer, value] = store.ids();`.
    #[inline]
    pub fn ids<const N: usize>(self) -> [Id; N] {
        let operands = self.operands();
        std::array::from_fn(|index| Id(operands.get(index).copied().unwrap_or(0)))
    }

    /// Each operand that is an id, with its index. The result type is not among them.
    #[inline]
    pub fn id_operands(self) -> impl DoubleEndedIterator<Item = (usize, Id)> + Clone + use<'m> {
        let pairs = self.operands().iter().zip(self.operand_kinds()).enumerate();
        pairs.filter(|(_, (_, kind))| kind.is_id()).map(|(index, (&word, _))| (index, Id(word)))
    }

    /// Every id that it refers to, the result type first.
    #[inline]
    pub fn referenced_ids(self) -> impl Iterator<Item = Id> + Clone + use<'m> {
        // A chain of iterators would say this in fewer words, but makes every loop over it several times as long.
        let mut ty = self.ty().present();
        let mut operands = self.operands().iter().zip(self.operand_kinds());
        std::iter::from_fn(move || {
            ty.take().or_else(|| operands.find(|(_, kind)| kind.is_id()).map(|(&word, _)| Id(word)))
        })
    }

    /// The operands whole, each with its kind.
    #[inline]
    pub fn typed_operands(self) -> impl Iterator<Item = Operand<'m>> + use<'m> {
        let mut words = self.operands();
        let mut kinds = self.operand_kinds();
        std::iter::from_fn(move || {
            let kind = *kinds.first()?;
            let len = match kind {
                OperandKind::LiteralString => words.len() - split_string(words).1.len(),
                OperandKind::LiteralContextDependentNumber => kinds.iter().take_while(|&&next| next == kind).count(),
                _ => 1,
            };
            let operand = Operand { kind, words: &words[..len] };
            words = &words[len..];
            kinds = &kinds[len..];
            Some(operand)
        })
    }

    /// The set and number of an extended instruction.
    #[inline(always)]
    pub fn ext_inst(self) -> Option<(ExtInstSet, u32)> {
        let view::AnyExtInst { set, instruction, .. } = self.view()?;
        Some((self.module.features.imported_set(set)?, instruction))
    }

    /// Whether it is this instruction of this extended set.
    #[inline]
    pub(crate) fn is_ext_inst(self, set: ExtInstSet, instruction: u32) -> bool {
        self.ext_inst() == Some((set, instruction))
    }

    /// Which instruction of GLSL.std.450 this is.
    #[inline]
    pub fn glsl_op(self) -> Option<GlslOp> {
        self.ext_inst().filter(|&(set, _)| set == ExtInstSet::Glsl).map(|(_, number)| GlslOp(number))
    }

    /// Whether it belongs to one of the debug-information sets.
    #[inline]
    pub fn is_debug_info(self) -> bool {
        use ExtInstSet::{DebugInfo, OpenClDebugInfo, ShaderDebugInfo};
        matches!(self.ext_inst(), Some((DebugInfo | OpenClDebugInfo | ShaderDebugInfo, _)))
    }

    /// What its opcode, or its extended instruction, does to the world.
    #[inline]
    pub fn effects(self) -> Effects {
        self.ext_inst().map_or_else(|| self.op().effects(), |(set, number)| set.effects(number))
    }

    /// The labels that a terminator can branch to, in operand order, repeats included.
    #[inline]
    pub fn targets(self) -> impl DoubleEndedIterator<Item = Id> + Clone + use<'m> {
        let first = match self.op() {
            Op::Branch => view::Branch::TARGET_LABEL,
            Op::BranchConditional => view::BranchConditional::TRUE_LABEL,
            Op::Switch => view::Switch::DEFAULT,
            _ => self.operands().len(),
        };
        let kinds = self.operand_kinds().get(first..).unwrap_or_default();
        self.ids_from(first).iter().zip(kinds).filter(|(_, kind)| kind.is_id()).map(|(&label, _)| label)
    }

    /// Each case of an `OpSwitch`: the low 64 bits of its literal, and its label.
    pub fn switch_cases(self) -> impl Iterator<Item = (u64, Id)> + Clone + use<'m> {
        // A literal is as wide as the selector, which the kinds of the words tell without a look at its type.
        let case_kinds = self.operand_kinds().iter().skip(view::Switch::CASES);
        let literal_words = case_kinds.take_while(|kind| !kind.is_id()).count().max(1);
        let cases = self.words_from(view::Switch::CASES).chunks_exact(literal_words + 1);
        cases.map(move |case| (crate::types::low_bits(&case[..literal_words]), Id(case[literal_words])))
    }

    /// Each incoming edge of an `OpPhi`: the value, and the label that it comes from.
    #[inline]
    pub fn phi_edges(self) -> impl ExactSizeIterator<Item = (Id, Id)> + Clone + use<'m> {
        Id::slice(self.operands()).as_chunks().0.iter().map(|&[value, predecessor]| (value, predecessor))
    }

    /// The section that it stands in; `None` once an editor has removed it.
    ///
    /// Sections only advance, so an instruction that comes too late is in a later section than its own.
    #[inline]
    pub fn section(self) -> Option<Section> {
        self.data.section
    }

    /// Whether an editor has removed it.
    #[inline]
    pub fn is_removed(self) -> bool {
        self.data.section.is_none()
    }

    /// The block that it stands in.
    #[inline]
    pub fn block(self) -> Option<Block> {
        self.data.parent.block()
    }

    /// The function that it stands in, starts or ends.
    #[inline]
    pub fn function(self) -> Option<Function> {
        self.block().map(|block| self.module.function_of(block)).or(self.data.parent.function())
    }

    /// The instruction after it in the module.
    #[inline]
    pub fn next(self) -> Option<InstRef<'m>> {
        self.module.next_inst(self.inst).map(|inst| self.module.inst(inst))
    }

    /// The instruction before it in the module.
    #[inline]
    pub fn previous(self) -> Option<InstRef<'m>> {
        self.module.previous_inst(self.inst).map(|inst| self.module.inst(inst))
    }
}

impl From<InstRef<'_>> for Inst {
    #[inline]
    fn from(inst: InstRef<'_>) -> Inst {
        inst.inst
    }
}

impl fmt::Debug for InstRef<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.op().info().is_none() {
            write!(formatter, "{}", self.op())?;
            return self.operands().iter().try_for_each(|word| write!(formatter, " {word}"));
        }
        if self.id() != Id::NONE {
            write!(formatter, "{} = ", self.id())?;
        }
        write!(formatter, "{}", self.op())?;
        self.ty().present().map_or(Ok(()), |ty| write!(formatter, " {ty}"))?;
        let mut operands = self.operands().iter().zip(self.operand_kinds());
        operands.try_for_each(|(word, kind)| write!(formatter, " {}{word}", if kind.is_id() { "%" } else { "" }))
    }
}
