//! Makes a variant of each module from a prepared `Specializer`, beside the reference's five passes.

use std::ffi::CString;
use std::hint::black_box;

use anyhow::{Result, ensure};
use spirv_kit::grammar::{Decoration, Op};
use spirv_kit::ir::{Section, view};
use spirv_kit::opt::{SpecValues, Specializer};
use spirv_kit::{Module, binary, text};
use spirv_kit_bench::corpus;
use spirv_kit_bench::generate::SPECIALIZED;
use spirv_kit_bench::reference::{Judge, Reference};

use crate::{Selection, best_time};

const BRANCHES: usize = 500;

struct Subject {
    words: Vec<u32>,
    specializer: Specializer,
    values: SpecValues,
    set_flag: CString,
}

fn ids_of(module: &Module) -> impl Iterator<Item = view::AnyDecorate<'_>> {
    module.views::<view::AnyDecorate<'_>>(Section::Annotations).filter(|found| found.decoration == Decoration::SpecId)
}

/// Switches get the opposite of their default. Numbers keep theirs, since they may size arrays.
fn values_of(module: &Module) -> String {
    let pairs = ids_of(module).filter_map(|found| match module.op_of(found.target) {
        Op::SpecConstantTrue => Some((*found.parameters.first()?, false)),
        Op::SpecConstantFalse => Some((*found.parameters.first()?, true)),
        _ => None,
    });
    // One id may serve constants of several types.
    let pairs = pairs.filter(|&(id, _)| ids_of(module).filter(|found| found.parameters == [id]).count() == 1);
    // No module has the last id, and the reference refuses an empty list.
    let pairs: std::collections::BTreeMap<_, _> = pairs.chain([(u32::MAX, true)]).collect();
    pairs.iter().map(|(id, value)| format!("{id}:{value} ")).collect()
}

impl Subject {
    fn new(words: Vec<u32>) -> Result<Self> {
        let module = binary::read(&words)?;
        let values = values_of(&module);
        let set_flag = CString::new(format!("--set-spec-const-default-value={}", values.trim()))?;
        Ok(Self {
            specializer: Specializer::new(module, Default::default())?,
            values: values.parse()?,
            set_flag,
            words,
        })
    }

    fn ours(&self) -> Result<Vec<u32>> {
        Ok(binary::write(&self.specializer.specialize(&self.values)?))
    }

    fn peer(&self, judge: &Judge<'_>) -> bool {
        let flags = [
            &self.set_flag,
            c"--freeze-spec-const",
            c"--fold-spec-const-op-composite",
            c"--eliminate-dead-branches",
            c"--eliminate-dead-code-aggressive",
        ];
        judge.optimize(&self.words, &flags).is_ok()
    }
}

pub(crate) fn run(selection: &Selection) -> Result<()> {
    let reference = Reference::load()?;
    let mut real = Vec::new();
    for entry in corpus::entries()?.into_iter().step_by(selection.every.get()) {
        let words = entry.words()?;
        if binary::read(&words)?.section(Section::Globals).any(|inst| inst.op().is_spec_constant()) {
            let subject = Subject::new(words)?;
            let verdict = reference.judge(&entry.val)?.validate(&subject.ours()?);
            ensure!(verdict.is_ok(), "the variant of {} is invalid: {verdict:?}", entry.file);
            real.push(subject);
        }
    }
    let generated = vec![Subject::new(text::assemble(SPECIALIZED.text(BRANCHES), &Default::default())?)?];
    let judge = reference.judge(&[])?;
    println!("\n{:24}{:>8}{:>12}{:>12}{:>10}", "specialize", "modules", "ours: ms", "peer: ms", "speed-up");
    for (name, subjects) in [("corpus".to_owned(), real), (format!("{BRANCHES} branches"), generated)] {
        let ours =
            best_time(selection.passes * 3, || subjects.iter().for_each(|subject| _ = black_box(subject.ours())));
        let mut failures = 0;
        let peer = best_time(selection.passes, || failures = subjects.iter().filter(|it| !it.peer(&judge)).count());
        let [ours, peer] = [ours, peer].map(|time| time.as_secs_f64() * 1e3);
        println!("{name:24}{:8}{ours:12.3}{peer:12.3}{:9.1}x", subjects.len(), peer / ours);
        if failures > 0 {
            println!("  the peer failed on {failures} modules");
        }
    }
    Ok(())
}
