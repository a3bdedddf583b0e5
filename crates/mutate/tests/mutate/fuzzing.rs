use std::collections::HashSet;

use spirv_kit_interp::{Comparison, compare};
use spirv_kit_ir::grammar::Op;
use spirv_kit_mutate::{Error, FuzzOptions, Kind, Record, Variant, fuzz, replay, shrink};

use crate::{has, is_valid, shader, test_file};

fn variant(seed: u64, all_passes: bool) -> Variant {
    let mut options = FuzzOptions::default();
    (options.seed, options.all_passes) = (seed, all_passes);
    fuzz(&shader(), &options).unwrap()
}

fn assert_equivalent(variant: &Variant) {
    assert!(is_valid(&variant.module));
    assert_eq!(
        compare(&shader(), &variant.module, &spirv_kit_interp::Options::quick()),
        Comparison::Same,
        "{:?}",
        variant.record
    );
}

#[test]
fn every_kind_applies_and_keeps_the_results() {
    let variants = (0..60).map(|seed| variant(seed, seed % 2 == 0)).inspect(assert_equivalent);
    let used: HashSet<Kind> = variants.flat_map(|variant| variant.record.steps).map(|step| step.kind).collect();
    assert_eq!(Vec::from_iter(Kind::all().filter(|kind| !used.contains(kind))), []);
}

#[test]
fn a_seed_and_a_record_each_give_the_same_bytes() {
    let first = variant(5, false);
    let second = variant(5, false);
    assert_eq!(first.module, second.module);
    assert_ne!(first.module, variant(6, false).module);
    let record = Record::from_json(first.record.to_json()).unwrap();
    assert_eq!(replay(&shader(), &record, &Default::default()).unwrap().module, first.module);
}

#[test]
fn any_part_of_a_record_keeps_the_results() {
    for seed in 0..30 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut record = variant(seed, true).record;
        record.steps.retain(|_| random.u8(..4) > 0);
        assert_equivalent(&replay(&shader(), &record, &Default::default()).unwrap());
    }
}

#[test]
fn a_range_counts_from_either_end() {
    let record = variant(1, true).record;
    let steps = |range| {
        let mut options = FuzzOptions::default();
        options.replay_range = range;
        replay(&shader(), &record, &options).unwrap().record.steps
    };
    assert_eq!(steps(3), record.steps[..3]);
    assert_eq!(steps(-3), record.steps[..record.steps.len() - 3]);
    assert_eq!(steps(i32::MIN), []);
}

#[test]
fn shrinking_leaves_no_step_that_can_go() {
    let switches = |module: &_| has(module, Op::Switch);
    let whole = (0..).map(|seed| variant(seed, true)).find(|variant| switches(&variant.module)).unwrap();
    let shrunk = shrink(&shader(), &whole.record, &Default::default(), switches).unwrap().variant;
    assert!(switches(&shrunk.module) && shrunk.record.steps.len() < whole.record.steps.len());
    for index in 0..shrunk.record.steps.len() {
        let mut fewer = shrunk.record.clone();
        fewer.steps.remove(index);
        assert!(!switches(&replay(&shader(), &fewer, &Default::default()).unwrap().module));
    }
    assert_eq!(shrink(&shader(), &whole.record, &Default::default(), |_| false).unwrap_err(), Error::NotInteresting);
}

/// Users keep records. This one has every kind, and must give this module in every release.
#[test]
fn a_stored_record_gives_its_stored_module() {
    let record = Record::from_json(test_file("format-1.transformations.json")).unwrap();
    let replayed = replay(&shader(), &record, &Default::default()).unwrap();
    assert_eq!(replayed.record, record);
    let mut options = spirv_kit_text::AssembleOptions::default();
    options.preserve_numeric_ids = true;
    let stored = spirv_kit_text::assemble(test_file("format-1.variant.spvasm"), &options).unwrap();
    assert_eq!(replayed.module.body()[..], stored[5..]);
}

#[test]
fn other_text_is_no_record() {
    let newer = Record::from_json(r#"{"format": 2, "new": []}"#);
    assert!(matches!(newer, Err(Error::NewerRecord { found: 2, newest: 1, .. })));
    let unknown =
        r#"{"format": 1, "steps": [{"kind": "levitate", "anchor": 1, "skip": 0, "choice": 0, "first_id": 1}]}"#;
    assert!(Record::from_json(unknown).unwrap_err().to_string().contains("`levitate`"));
    assert!(matches!(Record::from_json("{"), Err(Error::BadRecord(_))));
}

#[test]
fn sides_that_meet_before_their_merge_block_become_no_cases() {
    let applies = |meeting: &str| {
        let source = format!(
            "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
             %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %true = OpConstantTrue %bool
             %f = OpFunction %void None %action %entry = OpLabel
             OpSelectionMerge %end None OpBranchConditional %true %left %right
             %left = OpLabel OpBranch %join %right = OpLabel OpBranch {meeting}
             %join = OpLabel OpBranch %end %end = OpLabel OpReturn OpFunctionEnd"
        );
        let module = spirv_kit_binary::read(&spirv_kit_text::assemble(source, &Default::default()).unwrap()).unwrap();
        let step = r#"{"kind": "branch-to-switch", "anchor": 6, "skip": 0, "choice": 0, "first_id": 20}"#;
        let record = Record::from_json(format!(r#"{{"format": 1, "steps": [{step}]}}"#)).unwrap();
        has(&replay(&module, &record, &Default::default()).unwrap().module, Op::Switch)
    };
    assert!(applies("%end") && !applies("%join"));
}
