//! `cargo xtask damage`: damaged modules and grammars through every command. Each run must end with a result or a message.
//!
//! Child processes do the work, each with limits on its memory, time and stack. A child names every run before it
//! starts it, so the last that it named is the one that killed it.

mod host;
mod inputs;

use std::ops::Range;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use rayon::prelude::*;
use rustix::process::{Resource, Rlimit, setrlimit};
use rustix::time::{ClockId, clock_gettime};
use spirv_kit::opt::{self, Argument};
use spirv_kit_bench::paths;
use spirv_kit_cli::{MemoryHost, Tool};

use self::host::TestingHost;
use self::inputs::Originals;
use crate::triage::{self, catch};

const ADDRESS_SPACE: u64 = 1 << 30;
const STACK: usize = 512 << 10;
/// For all the runs on one module together.
const CPU_SECONDS: u64 = 5;
const SEEDS_PER_CHILD: u64 = 500;

/// `PASS` stands for a pass that differs from module to module.
const LINES: &[&str] = &[
    "spirv-dis in.spv --nested-indent --reorder-blocks --comment --handle-unknown-opcodes -o in.spvasm",
    "spirv-as in.spvasm",
    "spirv-val in.spv --target-env vulkan1.3",
    "spirv-opt in.spv -O --verify --budget 3000000 -o -",
    "spirv-opt in.spv -O --skip-validation -o -",
    "spirv-opt in.spv PASS PASS --skip-validation -o -",
    "spirv-link in.spv --only-needed --allow-partial-linkage --verify-ids",
    "spirv-fuzz in.spv --seed 1 -o variant.spv",
    "spirv-fuzz in.spv --shrink variant.transformations.json --shrinker-step-limit 3 -o - -- test",
    "spirv-diff in.spv variant.spv --with-id-map",
    "spirv-diff original.spv in.spv",
    "spirv-diff --run original.spv in.spv --budget 3000000",
    "spirv-cfg in.spv",
    "spirv-cfg in.spv --svg",
    "spirv-lint in.spv",
    "spirv-objdump in.spv --entrypoint --compiler-cmd --source --outdir sources",
    "spirv-reduce in.spv --step-limit 30 -o - -- test",
    "spirv-headers in.json",
    "spvc in.spv --no-validate --reflect",
    "spvc in.spv --no-validate --version 460 --vulkan-semantics",
    "spvc in.spv --no-validate --no-optimize --version 310 --es --flatten-ubo",
    "spirv-cross in.spv --hlsl --shader-model 65",
    "spvc in.spv --no-validate --no-optimize --msl --msl-version 30000",
    "spvc in.spv --no-validate --no-optimize --wgsl",
];

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// How many modules to damage
    #[arg(long, default_value_t = 100_000)]
    count: u64,
    /// The seed of the first; each module has the next
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[arg(long, hide = true)]
    child: bool,
}

fn work(seeds: Range<u64>) -> Result<()> {
    let limit = |resource, most| setrlimit(resource, Rlimit { current: Some(most), maximum: None });
    limit(Resource::As, ADDRESS_SPACE)?;
    limit(Resource::Core, 0)?;
    let passes = opt::passes().filter(|pass| !matches!(pass.argument(), Argument::Required(_)));
    let (originals, passes) = (Originals::load()?, Vec::from_iter(passes.map(opt::PassInfo::flag)));
    for seed in seeds {
        let mut random = Rng::with_seed(seed);
        let files = originals.damaged(&mut random)?.into_iter();
        let host = files.fold(MemoryHost::default(), |host, (name, bytes)| host.with_file(name, bytes));
        limit(Resource::Cpu, clock_gettime(ClockId::ProcessCPUTime).tv_sec as u64 + 1 + CPU_SECONDS)?;
        for line in LINES {
            let words = Vec::from_iter(
                line.split(' ').map(|word| if word == "PASS" { passes[random.usize(..passes.len())] } else { word }),
            );
            println!("{seed}\t{}", words.join(" "));
            let (tool, said) = (Tool::from_name(words[0]).context("no such command")?, host.stderr().len());
            let problem = match catch(|| tool.parse(&words[1..]).run(&TestingHost::new(&host))) {
                // These are verdicts, which go to standard output.
                Ok(1 | 2) if words.contains(&"--run") => None,
                Ok(status) => {
                    (status != 0 && host.stderr().len() == said).then(|| "it failed without a message".to_owned())
                }
                Err(panic) => Some(panic.replace('\n', " ")),
            };
            problem.inspect(|problem| println!("{seed}\t{}\t{problem}", words.join(" ")));
        }
    }
    Ok(())
}

struct Finding {
    seed: u64,
    line: String,
    problem: String,
}

fn supervise(mut seeds: Range<u64>) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    while !seeds.is_empty() {
        let mut child = Command::new(std::env::current_exe()?);
        child.args(format!("damage --child --seed {} --count {}", seeds.start, seeds.end - seeds.start).split(' '));
        let output = child.stderr(Stdio::null()).output()?;
        let mut report = String::from_utf8_lossy(&output.stdout).trim_end().to_owned();
        ensure!(!report.is_empty(), "a child ended before its first run");
        if !output.status.success() {
            report += &format!("\t{}", output.status);
        }
        for line in report.lines() {
            let fields: Vec<&str> = line.splitn(3, '\t').collect();
            seeds.start = fields[0].parse::<u64>()? + 1;
            findings.extend(fields.get(2).map(|problem| Finding {
                seed: seeds.start - 1,
                line: fields[1].to_owned(),
                problem: (*problem).to_owned(),
            }));
        }
    }
    Ok(findings)
}

pub(crate) fn run(&Arguments { count, seed, child }: &Arguments) -> Result<()> {
    let end = seed + count;
    if child {
        let thread = std::thread::Builder::new().stack_size(STACK).spawn(move || work(seed..end))?;
        return thread.join().ok().context("the work panicked")?;
    }
    let is_run = |tool: &Tool| LINES.iter().any(|line| line.split(' ').next() == Some(tool.name()));
    ensure!(Tool::ALL.iter().all(is_run), "a command has no line in this task");
    // Before any child starts, so that a missing corpus is reported once and as what it is.
    let originals = Originals::load()?;
    let starts = Vec::from_iter((seed..end).step_by(SEEDS_PER_CHILD as usize));
    let findings = starts
        .par_iter()
        .map(|&start| supervise(start..end.min(start + SEEDS_PER_CHILD)))
        .collect::<Result<Vec<_>>>()?;
    let findings: Vec<Finding> = findings.into_iter().flatten().collect();
    let kind = |finding: &&Finding| match finding.problem.starts_with("signal") {
        true => format!("{} {}", finding.problem, finding.line),
        false => triage::gist(&finding.problem),
    };
    for (_, members) in triage::group(&findings, kind) {
        let Finding { seed, line, problem } = members[0];
        let folder = paths::root().join(format!("target/damage/{seed}"));
        std::fs::create_dir_all(&folder)?;
        for (name, bytes) in originals.damaged(&mut Rng::with_seed(*seed))? {
            std::fs::write(folder.join(name), bytes)?;
        }
        println!("{:5} like `{line}` in target/damage/{seed}: {problem}", members.len());
    }
    println!(
        "{count} damaged modules and grammars through {} command lines: {} runs ended badly",
        LINES.len(),
        findings.len()
    );
    ensure!(findings.is_empty(), "a run panicked, was killed or said nothing");
    Ok(())
}
