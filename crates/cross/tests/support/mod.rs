//! The modules in a folder of test-data, whole and damaged.

use spirv_kit_cross::{CommonOptions, OptionTable};
use spirv_kit_ir::Module;

fn assemble(text: &str) -> Vec<u32> {
    spirv_kit_text::assemble(text, &Default::default()).unwrap()
}

pub(crate) fn module(text: &str) -> Module {
    spirv_kit_binary::read(&assemble(text)).unwrap()
}

fn path(folder: &str) -> String {
    format!("{}/../../test-data/{folder}", env!("CARGO_MANIFEST_DIR"))
}

pub(crate) fn sample(folder: &str, name: &str) -> Module {
    module(&std::fs::read_to_string(format!("{}/{name}.spvasm", path(folder))).unwrap())
}

/// Sets options as `spvc` would for flags such as `--version 300 --es`.
#[allow(dead_code)]
pub(crate) fn with_flags<Options: OptionTable>(flags: &str, common: fn(&mut Options) -> &mut CommonOptions) -> Options {
    let mut options = Options::default();
    for flag in flags.split("--").skip(1) {
        let words = Vec::from_iter(flag.split_whitespace());
        let is_own = options.apply_flag(words[0], &words[1..]).unwrap();
        let is_common = common(&mut options).apply_flag(words[0], &words[1..]).unwrap();
        assert!(is_own || is_common, "there is no --{flag}");
    }
    options
}

/// Hands `translate` mutants of each module, with a source of options. It must not panic, and says whether it gave text.
pub(crate) fn survives_damage(folder: &str, translate: impl Fn(&Module, &mut fastrand::Rng) -> bool) {
    let rounds = std::env::var("MUTANTS").map_or(150, |count| count.parse().unwrap());
    let mut paths = Vec::from_iter(std::fs::read_dir(path(folder)).unwrap().map(|entry| entry.unwrap().path()));
    paths.retain(|path| path.extension().is_some_and(|end| end == "spvasm"));
    paths.sort();
    let mut random = fastrand::Rng::with_seed(7);
    let (mut translated, mut refused) = (0, 0);
    for path in paths {
        let original = assemble(&std::fs::read_to_string(path).unwrap());
        for _ in 0..rounds {
            let mut words = original.clone();
            for _ in 0..random.usize(1..4) {
                let word = &mut words[random.usize(5..original.len())];
                *word = if *word >> 16 == 0 { random.u32(0..original[3]) } else { *word ^ random.u32(0..8) };
            }
            let Ok(module) = spirv_kit_binary::read(&words) else { continue };
            *(if translate(&module, &mut random) { &mut translated } else { &mut refused }) += 1;
        }
    }
    assert!(translated > 100 && refused > 100, "{translated} translated, {refused} refused");
}
