//! Damaged modules get a verdict, whichever rules are turned off.

use std::path::Path;

use spirv_kit_diagnostic::Diagnose;
use spirv_kit_grammar::TargetEnv;
use spirv_kit_val::{Options, rules, validate};

fn samples() -> Vec<Vec<u32>> {
    let folders =
        ["../../test-data/val", "tests/variants"].map(|name| Path::new(env!("CARGO_MANIFEST_DIR")).join(name));
    let entries = folders.into_iter().flat_map(|folder| walkdir::WalkDir::new(folder).sort_by_file_name());
    let paths = entries.map(|entry| entry.unwrap().into_path());
    let texts = paths.filter(|path| path.extension().is_some_and(|extension| extension == "spvasm"));
    texts.map(|path| spirv_kit_text::assemble(std::fs::read(path).unwrap(), &Default::default()).unwrap()).collect()
}

#[test]
fn turning_rules_off_silences_them_and_never_panics() {
    let strict = Options::from(TargetEnv::Vulkan1_3);
    let mut lax = strict.clone();
    lax.allowed = rules().map(|rule| rule.code().to_owned()).collect();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut refused = 0;
    for sample in samples() {
        for _ in 0..300 {
            let mut words = sample.clone();
            // The header is left alone. The new word is a small id or literal, a near miss, or a huge value.
            let position = rng.usize(5..words.len());
            words[position] = [rng.u32(..40), words[position] ^ 1, u32::MAX][rng.usize(..3)];
            let Ok(module) = spirv_kit_binary::read(&words) else { continue };
            // No rule can be checked on an instruction that the grammar lacks, so such a module is never called valid.
            if module.check_known().is_err() {
                let errors = validate(&module, &lax).unwrap_err().into_diagnostics();
                assert_eq!(Vec::from_iter(errors.iter().map(|error| error.code)), ["newer-than-grammar"]);
                continue;
            }
            refused += usize::from(validate(&module, &strict).is_err());
            assert_eq!(validate(&module, &lax), Ok(()));
        }
    }
    assert!(refused > 1000, "only {refused} mutants reach the rules");
}
