//! The kinds of the words of the commonest declarations, which make up half of a usual module.
//!
//! This is a shortcut past `decode`, which gives the same answers and takes all that is declined here.

use spirv_kit_grammar::{Decoration, Op, OperandKind as K, StorageClass};

use crate::operands::ends_string;
use crate::types::NumberType;
use crate::{Id, Module};

/// The kinds of the first words, and of all later ones.
type Kinds = ([K; 4], K);

/// `words` is the whole instruction, so each pattern below starts with the opcode word.
#[inline(always)]
pub(crate) fn kinds(module: &Module, op: Op, words: &[u32]) -> Option<Kinds> {
    const NUMBER: K = K::LiteralInteger;
    const TEXT: K = K::LiteralString;
    // Later storage classes are numbered sparsely, so only the grammar can tell whether one exists.
    let is_core = |class: u32| class <= StorageClass::StorageBuffer.0;
    let (first, rest) = match (op, words) {
        (Op::Name, [_, _, text @ ..]) if is_one_string(text) => ([K::IdRef, TEXT, TEXT], TEXT),
        (Op::MemberName, [_, _, _, text @ ..]) if is_one_string(text) => ([K::IdRef, NUMBER, TEXT], TEXT),
        (Op::Decorate, &[_, _, kind, ref numbers @ ..]) if number_count(kind) == Some(numbers.len()) => {
            ([K::IdRef, K::Decoration, NUMBER], NUMBER)
        }
        (Op::MemberDecorate, &[_, _, _, kind, ref numbers @ ..]) if number_count(kind) == Some(numbers.len()) => {
            ([K::IdRef, NUMBER, K::Decoration], NUMBER)
        }
        (Op::TypePointer, &[_, _, class, _]) if is_core(class) => ([K::IdResult, K::StorageClass, K::IdRef], NUMBER),
        (Op::Variable, &[_, _, _, class]) if is_core(class) => {
            ([K::IdResultType, K::IdResult, K::StorageClass], NUMBER)
        }
        (Op::Function, &[_, _, _, 0, _]) => ([K::IdResultType, K::IdResult, K::FunctionControl], K::IdRef),
        (Op::SelectionMerge, &[_, _, 0]) => ([K::IdRef, K::SelectionControl, NUMBER], NUMBER),
        (Op::Constant, &[_, ty, _, _]) if is_32_bit(module, Id(ty)) => {
            ([K::IdResultType, K::IdResult, K::LiteralContextDependentNumber], NUMBER)
        }
        _ => return None,
    };
    Some(([NUMBER, first[0], first[1], first[2]], rest))
}

#[inline]
fn is_one_string(words: &[u32]) -> bool {
    words.iter().position(|&word| ends_string(word)).is_some_and(|last| last + 1 == words.len())
}

#[inline]
fn is_32_bit(module: &Module, ty: Id) -> bool {
    module.def_as::<NumberType>(ty).is_some_and(|number| number.width == 32)
}

/// How many literal numbers follow a common decoration.
#[inline]
fn number_count(decoration: u32) -> Option<usize> {
    use Decoration as D;
    match D(decoration) {
        D::RelaxedPrecision | D::Block | D::RowMajor | D::ColMajor | D::Flat | D::NonWritable => Some(0),
        D::ArrayStride | D::MatrixStride | D::Location | D::Binding | D::DescriptorSet | D::Offset => Some(1),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use spirv_kit_grammar::Version;

    use super::*;
    use crate::{Header, UnknownInsts, decode};

    #[test]
    fn the_shortcut_agrees_with_the_grammar() {
        let int = vec![4 << 16 | u32::from(Op::TypeInt.0), 1, 32, 0];
        let module = Module::from_body(Header::new(Version::V1_6), int, UnknownInsts::Refuse).unwrap();
        for op in [
            Op::Name,
            Op::MemberName,
            Op::Decorate,
            Op::MemberDecorate,
            Op::TypePointer,
            Op::Variable,
            Op::Function,
            Op::SelectionMerge,
            Op::Constant,
        ] {
            let mut answers = 0;
            for (len, value) in (1..=5).flat_map(|len| (0..64).map(move |value| (len, value))) {
                let words = &[0, 1, value, value, value][..len];
                let Some((first, rest)) = kinds(&module, op, words) else { continue };
                let mut expected = vec![K::IdRef; len];
                decode::classify(&module, op, words, &mut expected).unwrap();
                assert!(first.into_iter().chain([rest]).take(len).eq(expected), "{op} {words:?}");
                answers += 1;
            }
            assert!(answers > 0, "{op}");
        }
    }
}
