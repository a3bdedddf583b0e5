//! The kinds of the words of the commonest instructions that have no fixed shape, which make up half of a usual module.
//!
//! This is a shortcut past `decode`, which gives the same answers and takes all that is declined here.

use spirv_kit_grammar::{Decoration, ExtInstSet, Op, OperandKind as K, Quantifier, StorageClass};

use crate::operands::ends_string;
use crate::types::NumberType;
use crate::{Id, Module};

/// The kinds of an instruction's first words. Any later word is of the last kind.
pub(crate) type Kinds = [K; 8];

/// The opcode word, then these, and then the last of these again.
const fn pattern(operands: &[K]) -> Kinds {
    let mut kinds = [operands[operands.len() - 1]; 8];
    kinds[0] = K::LiteralInteger;
    let mut position = 0;
    while position < operands.len() {
        kinds[position + 1] = operands[position];
        position += 1;
    }
    kinds
}

/// `words` is the whole instruction, so each pattern below starts with the opcode word.
#[inline(always)]
pub(crate) fn kinds(module: &Module, op: Op, words: &[u32]) -> Option<Kinds> {
    const ID: K = K::IdRef;
    const TYPE: K = K::IdResultType;
    const RESULT: K = K::IdResult;
    const NUMBER: K = K::LiteralInteger;
    const TEXT: K = K::LiteralString;
    macro_rules! kinds {
        ($($kind:expr),*) => { const { pattern(&[$($kind),*]) } };
    }
    // Later storage classes are numbered sparsely, so only the grammar can tell whether one exists.
    let is_core = |class: u32| class <= StorageClass::StorageBuffer.0;
    let is_built_in = |kind: u32, value: u32| Decoration(kind) == Decoration::BuiltIn && is_plain(K::BuiltIn, value);
    Some(match (op, words) {
        (Op::Capability, &[_, value]) if is_plain(K::Capability, value) => kinds![K::Capability],
        (Op::MemoryModel, &[_, 0..=2, 0..=3]) => kinds![K::AddressingModel, K::MemoryModel],
        (Op::Source, &[_, language, _]) if is_plain(K::SourceLanguage, language) => kinds![K::SourceLanguage, NUMBER],
        (Op::Name, [_, _, text @ ..]) if is_one_string(text) => kinds![ID, TEXT],
        (Op::MemberName, [_, _, _, text @ ..]) if is_one_string(text) => kinds![ID, NUMBER, TEXT],
        (Op::Decorate, &[_, _, kind, ref numbers @ ..]) if number_count(kind) == Some(numbers.len()) => {
            kinds![ID, K::Decoration, NUMBER]
        }
        (Op::Decorate, &[_, _, kind, value]) if is_built_in(kind, value) => kinds![ID, K::Decoration, K::BuiltIn],
        (Op::MemberDecorate, &[_, _, _, kind, ref numbers @ ..]) if number_count(kind) == Some(numbers.len()) => {
            kinds![ID, NUMBER, K::Decoration, NUMBER]
        }
        (Op::MemberDecorate, &[_, _, _, kind, value]) if is_built_in(kind, value) => {
            kinds![ID, NUMBER, K::Decoration, K::BuiltIn]
        }
        (Op::TypePointer, &[_, _, class, _]) if is_core(class) => kinds![RESULT, K::StorageClass, ID],
        (Op::Variable, &[_, _, _, class] | &[_, _, _, class, _]) if is_core(class) => {
            kinds![TYPE, RESULT, K::StorageClass, ID]
        }
        (Op::Constant, &[_, ty, _, _]) if is_32_bit(module, Id(ty)) => {
            kinds![TYPE, RESULT, K::LiteralContextDependentNumber]
        }
        (Op::Function, &[_, _, _, 0, _]) => kinds![TYPE, RESULT, K::FunctionControl, ID],
        (Op::SelectionMerge, &[_, _, 0]) => kinds![ID, K::SelectionControl],
        (Op::LoopMerge, &[_, _, _, 0]) => kinds![ID, ID, K::LoopControl],
        (Op::Phi, [_, _, _, ..]) => kinds![TYPE, RESULT, ID],
        (Op::ExtInst, &[_, _, _, set, number, ref arguments @ ..])
            if glsl_argument_count(module, Id(set), number) == Some(arguments.len()) =>
        {
            kinds![TYPE, RESULT, ID, K::LiteralExtInstInteger, ID]
        }
        _ => return None,
    })
}

/// Whether the grammar has an enumerant, and gives it no parameters.
#[inline]
fn is_plain(kind: K, value: u32) -> bool {
    kind.enumerant(value).is_some_and(|enumerant| enumerant.parameters().is_empty())
}

/// How many ids an instruction of GLSL.std.450 takes, if `set` imports that set.
fn glsl_argument_count(module: &Module, set: Id, number: u32) -> Option<usize> {
    let set = module.features.imported_set(set).filter(|&set| set == ExtInstSet::Glsl)?;
    let operands = set.inst(number)?.operands();
    let are_ids = operands.iter().all(|operand| operand.kind == K::IdRef && operand.quantifier == Quantifier::One);
    are_ids.then_some(operands.len())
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
        D::NonReadable | D::NoContraction | D::Aliased | D::Restrict | D::BufferBlock => Some(0),
        D::SpecId => Some(1),
        D::ArrayStride | D::MatrixStride | D::Location | D::Binding | D::DescriptorSet | D::Offset => Some(1),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use spirv_kit_grammar::Version;

    use super::*;
    use crate::{Header, Operands, UnknownInsts, decode};

    #[test]
    fn the_shortcut_agrees_with_the_grammar() {
        let mut body = vec![4 << 16 | u32::from(Op::TypeInt.0), 1, 32, 0, 6 << 16 | u32::from(Op::ExtInstImport.0), 2];
        body.extend(&"GLSL.std.450".to_words());
        let module = Module::from_body(Header::new(Version::V1_6), body, UnknownInsts::Refuse).unwrap();
        // The type, the import and `BuiltIn` stand in some of the places in which they matter.
        let samples = |value: u32| {
            [
                [0, 1, value, value, value, value, value, value, value],
                [0, value, 1, 2, value, 1, 1, 1, 1],
                [0, 1, 11, value, 0, 0, 0, 0, 0],
                [0, 1, 0, 11, value, 0, 0, 0, 0],
            ]
        };
        let mut answered = Vec::new();
        for op in Op::all() {
            for (len, words) in (1..=9).flat_map(|len| (0..90).flat_map(samples).map(move |words| (len, words))) {
                let words = &words[..len];
                let Some(first @ [.., rest]) = kinds(&module, op, words) else { continue };
                let mut expected = vec![K::IdRef; len];
                decode::classify(&module, op, words, &mut expected).unwrap();
                assert!(first.into_iter().chain([rest]).take(len).eq(expected), "{op} {words:?}");
                answered.push(op);
            }
        }
        answered.dedup();
        assert_eq!(answered.len(), 15, "{answered:?}");
    }
}
