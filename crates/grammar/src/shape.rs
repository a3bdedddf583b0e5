//! The word counts at which an instruction can be read without walking its operands. Computed at compile time.

use crate::generated::{CORE_INST_COUNT, INSTS};
use crate::{Category, InstInfo, Op, OperandKind, Quantifier};

/// The layout of an instruction in which every word is one id or one `LiteralInteger`.
///
/// It holds when the word count, opcode word included, is in `min_words..=max_words`. The range is empty for an
/// instruction that always needs decoding: one with a pair, or with a required string, enum or typed number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Shape {
    /// The kind of each of the first words. The opcode word counts as a `LiteralInteger`.
    pub kinds: [OperandKind; 8],
    /// The kind of every later word.
    pub rest: OperandKind,
    /// The least word count that has this layout.
    pub min_words: u16,
    /// The greatest word count that has this layout.
    pub max_words: u16,
    /// Whether the instruction has a result type, at any word count.
    pub has_type: bool,
    /// Whether the instruction has a result id, at any word count.
    pub has_result: bool,
    /// Whether the grammar knows the opcode.
    pub known: bool,
}

static SHAPES: [Shape; CORE_INST_COUNT + 1] = {
    let mut shapes = [Shape::UNKNOWN; CORE_INST_COUNT + 1];
    let mut position = 0;
    while position < CORE_INST_COUNT {
        shapes[position] = Shape::of(&INSTS[position]);
        position += 1;
    }
    shapes
};

impl Op {
    /// The layout that lets a reader skip decoding. An unknown opcode has an empty range of word counts.
    #[inline]
    pub fn shape(self) -> &'static Shape {
        &SHAPES[self.position()]
    }
}

impl Shape {
    /// Whether an instruction of this many words, opcode word included, has this layout.
    #[inline(always)]
    pub fn fits(&self, word_count: usize) -> bool {
        (usize::from(self.min_words)..=usize::from(self.max_words)).contains(&word_count)
    }

    const UNKNOWN: Self = Self {
        kinds: [OperandKind::LiteralInteger; 8],
        rest: OperandKind::LiteralInteger,
        min_words: 1,
        max_words: 0,
        has_type: false,
        has_result: false,
        known: false,
    };

    const fn of(info: &InstInfo) -> Self {
        let irregular = Self { has_type: info.has_type(), has_result: info.has_result(), known: true, ..Self::UNKNOWN };
        let mut shape = Self { max_words: 1, ..irregular };
        let mut operands = info.operands();

        // Take operands for as long as each word's kind follows from its position alone.
        while let [operand, later @ ..] = operands {
            let (kind, mut word) = (operand.kind, shape.max_words as usize);
            let is_plain = kind.is_id() || matches!(kind, OperandKind::LiteralInteger);
            if !is_plain || (word > shape.kinds.len() && kind.0 != shape.rest.0) {
                break;
            }
            shape.rest = kind;
            while word < shape.kinds.len() {
                shape.kinds[word] = kind;
                word += 1;
            }
            operands = later;
            shape.max_words += 1;
            match operand.quantifier {
                Quantifier::One => shape.min_words = shape.max_words,
                Quantifier::Optional => {}
                Quantifier::Many => {
                    shape.max_words = u16::MAX;
                    break;
                }
            }
        }

        // The layout holds only where all remaining operands are left out, and pairs hardly ever are.
        while let [operand, later @ ..] = operands {
            if matches!(operand.quantifier, Quantifier::One) || matches!(operand.kind.category(), Category::Pair) {
                return irregular;
            }
            operands = later;
        }
        shape
    }
}

#[cfg(test)]
mod tests {
    use super::Shape;
    use crate::{Op, OperandKind};

    fn shape(op: Op) -> Shape {
        Shape::of(op.info().unwrap())
    }

    fn word_counts(op: Op) -> std::ops::RangeInclusive<u16> {
        shape(op).min_words..=shape(op).max_words
    }

    #[test]
    fn a_shape_holds_for_as_long_as_each_word_is_plain() {
        assert_eq!(word_counts(Op::IAdd), 5..=5);
        // A memory operand is a mask, which must be decoded.
        assert_eq!(word_counts(Op::Load), 4..=4);
        assert_eq!(word_counts(Op::CompositeExtract), 4..=u16::MAX);
        assert_eq!(shape(Op::CompositeExtract).kinds[3..5], [OperandKind::IdRef, OperandKind::LiteralInteger]);
        assert_eq!(shape(Op::CompositeExtract).rest, OperandKind::LiteralInteger);
    }

    #[test]
    fn strings_enumerants_and_pairs_have_no_shape() {
        for op in [Op::Name, Op::Decorate, Op::Phi] {
            assert!(word_counts(op).is_empty(), "{op}");
        }
        assert!(shape(Op::Phi).has_type && shape(Op::Phi).has_result);
    }
}
