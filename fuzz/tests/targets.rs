//! The targets reach the code that they are for, and survive a seeded sample of changes.

use fastrand::Rng;
use spirv_kit::text::assemble;
use spirv_kit_fuzz_targets::mutation::Pieces;
use spirv_kit_fuzz_targets::{Input, TARGETS};

const SHADER: &str = include_str!("../../test-data/examples/lighting.spvasm");

#[test]
fn each_target_takes_its_kind_of_input() {
    let words = assemble(SHADER, &Default::default()).unwrap();
    for target in TARGETS {
        let input = match target.input {
            Input::Assembly => SHADER.as_bytes(),
            Input::Grammar => br#"{"instructions": []}"#,
            _ => bytemuck::cast_slice(&words),
        };
        assert_eq!((target.run)(input), Some(()), "{}", target.name);
    }
}

#[test]
fn a_good_part_of_changed_modules_gets_past_the_reader() {
    let (words, mut random) = (assemble(SHADER, &Default::default()).unwrap(), Rng::with_seed(1));
    for target in TARGETS.iter().filter(|target| target.input == Input::Module) {
        let changed = (0..100).map(|_| {
            let mut pieces = Pieces::split(&words).unwrap();
            pieces.change(&mut random);
            pieces.join()
        });
        let reached = changed.filter(|other| *other != words && (target.run)(bytemuck::cast_slice(other)).is_some());
        assert!(reached.count() > 25, "{}", target.name);
    }
}
