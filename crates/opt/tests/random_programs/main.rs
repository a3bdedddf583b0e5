//! Pipelines keep random programs valid, and keep what they compute. `SEEDS=FIRST..END` tries other programs.

mod generate;
mod unknown;

use spirv_kit_interp::{Comparison, compare};
use spirv_kit_ir::grammar::{Op, TargetEnv};
use spirv_kit_ir::{Editor, Module};
use spirv_kit_opt::{Argument, Context, Error, ErrorKind, Observer, Pass, Pipeline, passes};
use spirv_kit_text::{AssembleOptions, assemble, disassemble};

fn seeds() -> std::ops::Range<u64> {
    let chosen = std::env::var("SEEDS").ok();
    chosen
        .and_then(|range| range.split_once("..").map(|(first, end)| first.parse().unwrap()..end.parse().unwrap()))
        .unwrap_or(0..40)
}

fn module(seed: u64) -> Module {
    let mut options = AssembleOptions::default();
    options.target_env = Some(TargetEnv::Vulkan1_1);
    spirv_kit_binary::read(&assemble(generate::program(seed), &options).unwrap()).unwrap()
}

fn listing(module: &Module) -> String {
    String::from_utf8(disassemble(&spirv_kit_binary::write(module), &Default::default()).unwrap()).unwrap()
}

/// Validates after every step, to name the one at fault.
struct Validator(Module);

impl Observer for Validator {
    fn after(&mut self, _: &str, _: usize, editor: &Editor) -> Result<(), Error> {
        let before = std::mem::replace(&mut self.0, editor.snapshot()?);
        spirv_kit_val::validate(&self.0, TargetEnv::Vulkan1_1).map_err(|errors| {
            let first = errors.into_iter().next().unwrap().message;
            Error::new(
                ErrorKind::Miscompiled,
                format!("{first}\nbefore:\n{}\nafter:\n{}", listing(&before), listing(&self.0)),
            )
        })
    }
}

fn check(seed: u64, flags: &[&str]) {
    let original = module(seed);
    let pipeline = Pipeline::from_flags(flags).unwrap();
    let outcome = pipeline.apply(original.clone()).and_then(|optimized| {
        if spirv_kit_val::validate(&optimized, TargetEnv::Vulkan1_1).is_err() {
            pipeline.run_observed(&mut original.clone(), &mut Validator(original.clone()))?;
            panic!("seed {seed}, {flags:?}: invalid");
        }
        pipeline.examine(&original, &optimized, &spirv_kit_interp::Options::quick())?.verdict()
    });
    assert_eq!(outcome.map_err(|error| error.to_string()), Ok(spirv_kit_opt::Verified::Same), "seed {seed}, {flags:?}");
}

#[test]
fn the_pipelines_keep_results() {
    seeds().for_each(|seed| check(seed, &[["-O", "-Os", "--legalize-hlsl"][seed as usize % 3]]));
}

#[test]
fn passes_in_any_order_keep_results() {
    let passes = passes();
    let passes = passes.filter(|pass| pass.keeps_results() && !matches!(pass.argument(), Argument::Required(_)));
    // The interpreter cannot run untyped pointers.
    let passes = passes.filter(|pass| pass.flag() != "--convert-to-untyped");
    let with_arguments = ["--loop-fission=1", "--loop-fusion=100", "--loop-unroll-partial=3"];
    let flags: Vec<&str> = passes.map(|pass| pass.flag()).chain(with_arguments).collect();
    for seed in seeds() {
        let mut random = fastrand::Rng::with_seed(seed);
        // Most passes find more to do in SSA form.
        let start = (seed % 2 == 0).then_some("--ssa-rewrite");
        check(seed, &Vec::from_iter(start.into_iter().chain((0..10).map(|_| flags[random.usize(..flags.len())]))));
    }
}

#[test]
fn loop_passes_keep_results() {
    let flags = [
        "--loop-unroll",
        "--loop-unroll-partial=2",
        "--loop-peeling",
        "--loop-unswitch",
        "--loop-fission=1",
        "--loop-fusion=100",
    ];
    for seed in seeds() {
        let flag = flags[seed as usize % flags.len()];
        check(
            seed,
            &["--scalar-replacement", "--ssa-rewrite", "--simplify-instructions", "--loop-invariant-code-motion", flag],
        );
    }
}

/// Rewrites `x + y` as if it never carried.
struct WrongRule;

impl Pass for WrongRule {
    fn name(&self) -> &str {
        "wrong-rule"
    }

    fn run(&self, cx: &mut Context<'_>) -> Result<(), Error> {
        let found: Vec<_> =
            cx.insts().filter(|inst| inst.op() == Op::IAdd).map(|inst| (inst.handle(), inst.ids::<2>())).collect();
        found.into_iter().for_each(|(inst, operands)| cx.rewrite(inst, Op::BitwiseOr, operands));
        Ok(())
    }
}

#[test]
fn verifying_follows_a_pass_that_rebinds() {
    let rebinding = Pipeline::new().then(passes::switch_descriptor_set(0, 5)).then(passes::ssa_rewrite());
    let verdict = |pipeline: &Pipeline, seed| {
        pipeline.examine(&module(seed), &pipeline.apply(module(seed))?, &spirv_kit_interp::Options::quick())?.verdict()
    };
    assert_eq!(verdict(&rebinding, 0), Ok(spirv_kit_opt::Verified::Same));
    let wrong = rebinding.then(WrongRule);
    assert_eq!((0..20).find_map(|seed| verdict(&wrong, seed).err()).unwrap().pass(), Some("wrong-rule"));
}

/// Lets a driver assume that no sum overflows, which no run could show.
struct WrongLicence;

impl spirv_kit_opt::Pass for WrongLicence {
    fn name(&self) -> &str {
        "wrong-licence"
    }

    fn run(&self, cx: &mut spirv_kit_opt::Context<'_>) -> Result<(), spirv_kit_opt::Error> {
        use spirv_kit_ir::grammar::{Decoration, Op};
        let sum = cx.insts().find(|inst| inst.op() == Op::IAdd).unwrap().id();
        cx.decorate(sum, Decoration::NoSignedWrap, ());
        Ok(())
    }
}

#[test]
fn verifying_checks_decorations_between_renumberings() {
    let pipeline = Pipeline::new().then(passes::canonicalize_ids()).then(WrongLicence).then(passes::compact_ids());
    let error = pipeline.verify(&module(0), &pipeline.apply(module(0)).unwrap()).unwrap_err();
    assert_eq!(error.pass(), Some("wrong-licence"));
    assert!(error.to_string().contains("gained NoSignedWrap"), "{error}");
}

#[test]
fn verifying_names_the_pass_with_a_wrong_rule() {
    let pipeline = Pipeline::new().then(passes::ssa_rewrite()).then(WrongRule).then_all(Pipeline::performance());
    let mut caught = 0;
    for original in (0..20).map(module) {
        let optimized = pipeline.apply(original.clone()).unwrap();
        if let Comparison::Different(_) = compare(&original, &optimized, &spirv_kit_interp::Options::quick()) {
            assert_eq!(pipeline.verify(&original, &optimized).unwrap_err().pass(), Some("wrong-rule"));
            caught += 1;
        }
    }
    assert!(caught >= 3, "only {caught} programs showed the fault");
}
