//! `cargo xtask reduce`: our reducer beside the reference's, on pairs of a corpus module and a test.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Result, anyhow, ensure};
use rayon::prelude::*;
use spirv_kit::grammar::Op;
use spirv_kit::ir::Section;
use spirv_kit::{Module, binary, mutate};
use spirv_kit_bench::corpus::{self, Entry};
use spirv_kit_bench::paths;
use spirv_kit_bench::reference::Reference;

use crate::triage::module_text;

/// Modules of this many instructions are worth reducing, and do not take the reference all day.
const SIZES: std::ops::Range<usize> = 100..1000;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// How many pairs
    #[arg(long, default_value_t = 50)]
    count: u64,
    /// The seed of the first; each pair has the next
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// The test as a process: a module is interesting if its functions hold some opcodes.
#[derive(clap::Args)]
pub(crate) struct Test {
    /// Gets a byte for each run.
    tally: PathBuf,
    #[arg(value_delimiter = ',', num_args = 1, action = clap::ArgAction::Set)]
    opcodes: Vec<u16>,
    module: PathBuf,
}

fn holds(module: &Module, opcodes: &[u16]) -> bool {
    opcodes.iter().all(|&op| module.section(Section::Functions).any(|inst| inst.op() == Op(op)))
}

impl Test {
    pub(crate) fn run(&self) -> Result<()> {
        std::fs::OpenOptions::new().append(true).create(true).open(&self.tally)?.write_all(b".")?;
        ensure!(holds(&binary::read_bytes(&std::fs::read(&self.module)?)?, &self.opcodes), "not interesting");
        Ok(())
    }
}

/// A module that needs no flags, and one to three of its opcodes.
fn pair(entries: &[Entry], seed: u64) -> Result<(&Entry, Module, Vec<u16>)> {
    let mut random = fastrand::Rng::with_seed(seed);
    loop {
        let entry = &entries[random.usize(..entries.len())];
        let module = binary::read(&entry.words()?)?;
        let mut opcodes: Vec<u16> = module.section(Section::Functions).map(|inst| inst.op().0).collect();
        opcodes.sort_unstable();
        opcodes.dedup();
        if SIZES.contains(&module.inst_count())
            && spirv_kit::val::validate(&module, spirv_kit::TargetEnv::default()).is_ok()
        {
            let count = random.usize(1..=3);
            return Ok((entry, module, random.choose_multiple(opcodes, count)));
        }
    }
}

/// The module that the reference leaves, and its test runs. It has no result if it fails.
fn reduce_by_reference(entry: &Entry, opcodes: &[u16]) -> Result<Option<(Vec<u32>, usize)>> {
    let folder = tempfile::tempdir()?;
    let (tally, output) = (folder.path().join("tally"), folder.path().join("out.spv"));
    let mut command = Command::new(paths::judges()?.join("bin/spirv-reduce"));
    command.current_dir(&folder).arg(entry.path()?).arg("-o").arg(&output).arg("--").arg(std::env::current_exe()?);
    command.arg("reduce-test").arg(&tally).arg(Vec::from_iter(opcodes.iter().map(u16::to_string)).join(","));
    let has_ended = command.stdout(Stdio::null()).stderr(Stdio::null()).status()?.success();
    let read = || Ok((binary::words_from_bytes(&std::fs::read(output)?)?, std::fs::read(tally)?.len()));
    has_ended.then(read).transpose()
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let (reference, entries) = (Reference::load()?, corpus::entries()?);
    let compare = |seed| -> Result<Option<[[usize; 2]; 2]>> {
        let (entry, module, opcodes) = pair(&entries, seed)?;
        let reduced = mutate::reduce(&module, &Default::default(), |module| holds(module, &opcodes))?;
        let words = binary::write(&reduced.module);
        reference.judge(&[])?.validate(&words).map_err(|message| anyhow!("seed {seed}: invalid: {message}"))?;
        ensure!(holds(&reduced.module, &opcodes), "seed {seed}: the result is not interesting");
        let Some((their_words, their_tests)) = reduce_by_reference(entry, &opcodes)? else { return Ok(None) };
        let (ours, theirs) = ([words.len() * 4, reduced.tests as usize + 1], [their_words.len() * 4, their_tests]);
        let names = Vec::from_iter(opcodes.iter().map(|&op| Op(op).to_string())).join(" ");
        println!("{seed:4} bytes and tests {ours:?} against {theirs:?}: {names} in {}", entry.file);
        if ours[0] > theirs[0] {
            println!("ours:\n{}theirs:\n{}", module_text(&words), module_text(&their_words));
        }
        Ok(Some([ours, theirs]))
    };
    let pairs: Vec<_> =
        (arguments.seed..arguments.seed + arguments.count).into_par_iter().map(compare).collect::<Result<_>>()?;
    let pairs: Vec<_> = pairs.into_iter().flatten().collect();
    let total = |side: usize, measure: usize| pairs.iter().map(|pair| pair[side][measure]).sum::<usize>();
    let larger = pairs.iter().filter(|[ours, theirs]| ours[0] > theirs[0]).count();
    println!("{} pairs that the reference finished: ours is larger on {larger}", pairs.len());
    println!("bytes {} against {}; tests {} against {}", total(0, 0), total(1, 0), total(0, 1), total(1, 1));
    ensure!(larger == 0 && total(0, 1) * 3 <= total(1, 1), "a result is larger, or over a third of the tests were run");
    Ok(())
}
