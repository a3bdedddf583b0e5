//! Every row of the tables against the grammar files, and every shape against a plain walk of the operands.

use spirv_kit_codegen::{Entry, Grammar};
use spirv_kit_grammar::*;

fn read(file: &str) -> String {
    std::fs::read_to_string(format!("{}/../../grammar/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn core() -> Grammar {
    Grammar::load_core("core", &read("spirv.core.grammar.json")).unwrap()
}

fn assert_matches(entry: &Entry, name: &str, operands: &[OperandInfo], needs: &Requirements) {
    assert_eq!(name, entry.name);
    assert_eq!(operands.len(), entry.operands.len(), "{name}");
    for (ours, theirs) in operands.iter().zip(&entry.operands) {
        assert!(ours.kind.name().ends_with(&theirs.kind), "{name}");
        assert_eq!(format!("{:?}", ours.quantifier), format!("{:?}", theirs.quantifier), "{name}");
        assert_eq!(ours.name(), if theirs.name.is_empty() { ours.kind.name() } else { &theirs.name });
    }
    let expected = &entry.requirements;
    let capability = |name: &String| OperandKind::Capability.enumerant_named(name.as_bytes()).unwrap().value();
    assert!(needs.capabilities().iter().map(|ours| ours.0).eq(expected.capabilities.iter().map(capability)), "{name}");
    assert!(needs.extensions().iter().map(|extension| extension.name()).eq(&expected.extensions), "{name}");
    let ours = [needs.first_version(), needs.last_version()].map(|bound| bound.map(|at| (at.major, at.minor)));
    let theirs = [expected.first_version, expected.last_version].map(|bound| bound.map(|at| (at.major, at.minor)));
    assert_eq!(ours, theirs, "{name}");
}

#[test]
fn core_instructions_match_the_grammar() {
    let core = core();
    for op in (0..=u16::MAX).map(Op) {
        let entry = core.instructions.by_value(op.0.into());
        assert_eq!((op.info().is_some(), op.shape().known), (entry.is_some(), entry.is_some()), "{op}");
        let Some((info, entry)) = op.info().zip(entry) else { continue };
        assert_matches(entry, info.name(), info.operands(), info.requirements());
        assert_eq!(op.shape().has_type, entry.has_operand("IdResultType"), "{op}");
        assert_eq!(op.shape().has_result, entry.has_operand("IdResult"), "{op}");
        for name in entry.names() {
            assert_eq!(Op::from_name(name.as_bytes()), Some(op));
            for prefix in (0..name.len()).map(|length| &name[..length]) {
                assert_eq!(Op::from_name(prefix.as_bytes()).is_some(), core.instructions.by_name(prefix).is_some());
            }
        }
    }
}

#[test]
fn core_kinds_match_the_grammar() {
    for expected in core().operand_kinds() {
        let name = &expected.name;
        let kind = OperandKind::all().find(|kind| kind.name() == name).unwrap();
        assert_eq!(format!("{:?}", kind.category()), format!("{:?}", expected.category));
        assert_eq!(kind.is_id(), kind.category() == Category::Id);
        assert!(kind.pair().into_iter().flatten().map(OperandKind::name).eq(&expected.bases));
        for value in (0..8000).chain((0..32).map(|bit| 1 << bit)).chain([u32::MAX]) {
            assert_eq!(kind.enumerant(value).is_some(), expected.enumerants.by_value(value).is_some());
        }
        for entry in expected.enumerants.distinct() {
            let ours = kind.enumerant(entry.value).unwrap();
            assert_matches(entry, ours.name(), ours.parameters(), ours.requirements());
            entry.names().for_each(|name| assert_eq!(kind.enumerant_named(name.as_bytes()), Some(ours)));
        }
    }
}

#[test]
fn extended_sets_match_their_grammars() {
    let core = core();
    for (set, stem) in [
        (ExtInstSet::Glsl, "glsl.std.450"),
        (ExtInstSet::OpenCl, "opencl.std.100"),
        (ExtInstSet::OpenClDebugInfo, "opencl.debuginfo.100"),
        (ExtInstSet::ShaderDebugInfo, "nonsemantic.shader.debuginfo"),
        (ExtInstSet::AmdShaderBallot, "spv-amd-shader-ballot"),
        (ExtInstSet::MotionEngine, "arm.motion-engine.100"),
    ] {
        let grammar = Grammar::load_extended(stem, &read(&format!("extinst.{stem}.grammar.json")), &core).unwrap();
        assert_eq!(set.insts().len(), grammar.instructions.distinct().count());
        for entry in grammar.instructions.distinct() {
            let info = set.inst(entry.value).unwrap();
            assert_matches(entry, info.name(), info.operands(), info.requirements());
        }
    }
    for &set in ExtInstSet::ALL {
        assert_eq!(ExtInstSet::from_import_name(set.import_name().as_bytes()), Some(set));
        set.insts().iter().for_each(|info| assert_eq!(set.inst_named(info.name().as_bytes()), Some(info)));
    }
}

#[test]
fn dense_indices_round_trip() {
    for index in 0..Capability::COUNT {
        assert_eq!(Capability::from_index(index).unwrap().index(), Some(index));
    }
    for index in 0..Extension::COUNT {
        let name = Extension::from_index(index).unwrap().name();
        assert_eq!(Extension::from_name(name.as_bytes()).unwrap().index(), index);
    }
    assert_eq!((Capability::from_index(Capability::COUNT), Extension::from_index(Extension::COUNT)), (None, None));
}

#[test]
fn shapes_agree_with_the_operands() {
    for op in Op::all() {
        let shape = op.shape();
        for word_count in usize::from(shape.min_words)..=usize::from(shape.max_words.min(40)) {
            let mut operands = op.info().unwrap().operands();
            for word in 1..word_count {
                assert_eq!(*shape.kinds.get(word).unwrap_or(&shape.rest), operands[0].kind, "{op}, word {word}");
                assert!(operands[0].kind.is_id() || operands[0].kind == OperandKind::LiteralInteger, "{op}");
                if operands[0].quantifier != Quantifier::Many {
                    operands = &operands[1..];
                }
            }
            assert!(operands.iter().all(|operand| operand.quantifier != Quantifier::One), "{op}");
        }
    }
    let range = |op: Op| op.shape().min_words..=op.shape().max_words;
    assert_eq!([Op::Load, Op::AccessChain, Op::Return].map(range), [4..=4, 4..=u16::MAX, 1..=1]);
    assert!([Op::Decorate, Op::Constant, Op::Phi, Op::Switch, Op(u16::MAX)].map(range).iter().all(|r| r.is_empty()));
}
