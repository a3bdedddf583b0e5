//! Why words do not make a module, or an edited module cannot be finished.

use std::fmt;

use spirv_kit_diagnostic::{Diagnose, Diagnostic, Place};
use spirv_kit_grammar::{ExtInstSet, Op, OperandKind, RELEASE};

use crate::{Id, Misuse};

/// An instruction that cannot be part of any module.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DecodeError {
    /// Its position in the module, from 1.
    pub instruction: usize,
    /// Where it starts in the binary, in words.
    pub word_offset: usize,
    /// Its opcode.
    pub op: Op,
    /// What is wrong with it.
    pub problem: Malformed,
}

impl fmt::Display for DecodeError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} at word {}: {}", self.op, self.word_offset, self.problem)
    }
}

impl std::error::Error for DecodeError {}

impl From<DecodeError> for Diagnostic {
    fn from(error: DecodeError) -> Self {
        let place = Place::instruction(error.instruction, error.op.to_string());
        Self::error("malformed-instruction", error.to_string()).with_place(place)
    }
}

impl Diagnose for DecodeError {}

/// How an instruction departs from the grammar.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Malformed {
    /// Its word count is zero.
    Empty,
    /// Its word count is `stated`, and the module has only `present` words left.
    Cut { stated: usize, present: usize },
    /// The grammar lacks its opcode.
    UnknownOpcode,
    /// The grammar of `set` lacks the instruction `number`.
    UnknownExtInst { set: ExtInstSet, number: u32 },
    /// The grammar has no enumerant of this `kind` with this `value`.
    UnknownEnumerant { kind: OperandKind, value: u32 },
    /// It imports `name`, a set that is neither known nor non-semantic.
    UnknownSet { name: String },
    /// It has a literal of the type `ty`, which an unknown instruction declares.
    UnknownType { ty: Id },
    /// It is unknown and may refer to `id`, so ids cannot be renumbered.
    MayReferTo { id: Id },
    /// It lacks an operand of this `kind`.
    MissingOperand { kind: OperandKind },
    /// It has `count` words after its last operand.
    ExtraWords { count: usize },
    /// A string has no closing zero byte.
    OpenString,
    /// An id is zero.
    ZeroId,
    /// It defines `id`, as the instruction at position `first` did.
    Redefined { id: Id, first: usize },
    /// It names `id` as its instruction set, and no earlier import has that id.
    NotAnImport { id: Id },
    /// It has a literal of the type `ty`, which is no number type declared earlier.
    NotANumberType { ty: Id },
    /// It switches on `selector`, which is no integer defined earlier.
    NotAnIntegerSelector { selector: Id },
    /// It is an `OpSpecConstantOp`, which cannot name this `opcode`.
    NotASpecOperation { opcode: u32 },
}

impl fmt::Display for Malformed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let newer = format_args!("our grammar, that of SPIRV-Headers {RELEASE}; it may be newer");
        match self {
            Self::Empty => write!(formatter, "its word count is zero"),
            Self::Cut { stated, present } => {
                write!(formatter, "it claims {stated} words, but the module ends after {present}")
            }
            Self::UnknownOpcode => write!(formatter, "the opcode is not in {newer}"),
            Self::UnknownExtInst { set, number } => {
                write!(formatter, "{} has no instruction {number} in {newer}", set.import_name())
            }
            Self::UnknownEnumerant { kind, value } => {
                write!(formatter, "{kind} {value} is not in {newer}")
            }
            Self::UnknownSet { name } => {
                write!(formatter, "the instruction set {name:?} is not in {newer}")
            }
            Self::UnknownType { ty } => write!(formatter, "the type {ty} of its literal is not in {newer}"),
            Self::MayReferTo { id } => write!(
                formatter,
                "ids cannot be renumbered, since this instruction is not in the grammar of SPIRV-Headers {RELEASE}, \
                 and may refer to {id}"
            ),
            Self::MissingOperand { kind } => write!(formatter, "it ends where an operand of kind {kind} should follow"),
            Self::ExtraWords { count } => write!(formatter, "{count} words are left over after its last operand"),
            Self::OpenString => write!(formatter, "a string in it has no closing zero byte"),
            Self::ZeroId => write!(formatter, "it has 0 in place of an id"),
            Self::Redefined { id, first } => write!(formatter, "{id} was already defined by instruction {first}"),
            Self::NotAnImport { id } => write!(formatter, "{id} is not an instruction set imported earlier"),
            Self::NotANumberType { ty } => write!(
                formatter,
                "the size of its literal is unknown, since {ty} is not an integer or float type declared earlier"
            ),
            Self::NotAnIntegerSelector { selector } => write!(
                formatter,
                "the size of its literals is unknown, since {selector} is not an integer value defined earlier"
            ),
            Self::NotASpecOperation { opcode } => {
                write!(formatter, "opcode {opcode} cannot be computed as a specialization constant")
            }
        }
    }
}

impl std::error::Error for Malformed {}

impl From<Malformed> for Diagnostic {
    fn from(error: Malformed) -> Self {
        Self::error("malformed-instruction", error.to_string())
    }
}

impl Diagnose for Malformed {}

impl Malformed {
    /// Whether a later grammar might give the instruction a meaning.
    pub(crate) fn is_newer_than_grammar(&self) -> bool {
        matches!(
            self,
            Self::UnknownOpcode
                | Self::UnknownExtInst { .. }
                | Self::UnknownEnumerant { .. }
                | Self::UnknownSet { .. }
                | Self::UnknownType { .. }
        )
    }
}

/// Why an edited module cannot be finished.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum EditError {
    /// An instruction with the opcode `op` was given operands that have this `problem`.
    Malformed { op: Op, problem: Malformed },
    /// An instruction with the opcode `op` has more `words` than its word count can state.
    TooLong { op: Op, words: usize },
    /// An instruction was placed beside one that had been removed.
    BesideRemoved,
    /// A decoration group has a decoration that is newer than the grammar, and so cannot be spelt out.
    UnknownInGroup,
    /// No id is left.
    OutOfIds,
    /// The words that were written do not make a module.
    Unreadable(DecodeError),
    /// A [`Builder`](crate::Builder) was called wrongly.
    Misuse(Misuse),
}

impl fmt::Display for EditError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Malformed { op, problem } => {
                write!(formatter, "an {op} was given operands that do not fit it: {problem}")
            }
            Self::TooLong { op, words } => {
                write!(formatter, "an {op} would have {words} words, and an instruction holds at most 65535")
            }
            Self::BesideRemoved => write!(formatter, "an instruction was placed beside one that had been removed"),
            Self::UnknownInGroup => write!(
                formatter,
                "a decoration that is not in the grammar of SPIRV-Headers {RELEASE} is applied through a group; apply \
                 it to each target directly"
            ),
            Self::OutOfIds => write!(formatter, "all 32-bit ids are taken"),
            Self::Unreadable(error) => error.fmt(formatter),
            Self::Misuse(misuse) => misuse.fmt(formatter),
        }
    }
}

impl std::error::Error for EditError {}

impl From<EditError> for Diagnostic {
    fn from(error: EditError) -> Self {
        Self::error("edit", error.to_string())
    }
}

impl Diagnose for EditError {}

impl From<DecodeError> for EditError {
    fn from(error: DecodeError) -> Self {
        Self::Unreadable(error)
    }
}
