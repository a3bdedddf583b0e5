//! `cargo xtask cross`: translates the corpus, and has compilers judge the output.

pub(crate) mod judges;
pub(crate) mod pairs;
pub(crate) mod report;
mod round_trip;
pub(crate) mod targets;
pub(crate) mod vkd3d;
pub(crate) mod worker;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use spirv_kit::cross::ErrorKind;
use spirv_kit::opt::Pipeline;
use spirv_kit::{Module, binary};
use spirv_kit_bench::corpus::{self, Entry};

use self::judges::Judge;
use self::targets::Target;
use self::worker::{Compiled, Shader};
use crate::lavapipe::Verdict;
use crate::triage;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Take only the targets whose name starts with one of these, such as `fxc` or `mesa-330`
    targets: Vec<String>,
    /// Translate what our -O makes of each module
    #[arg(long)]
    optimized: bool,
    /// Translate the variant that our fuzzer makes of each module with this seed. Large modules are left out
    #[arg(long, value_name = "SEED", conflicts_with = "optimized")]
    variants: Option<u64>,
    /// Also run what the judge makes of the output, and compare results
    #[arg(long)]
    round_trip: bool,
    /// Also compile SPIRV-Cross's text with FXC, and compare the sums of instruction slots
    #[arg(long)]
    slots: bool,
    /// Also translate the modules that the manifest does not list: they may be refused, but must not panic
    #[arg(long)]
    unlisted: bool,
    /// Take only the modules that run on lavapipe
    #[arg(long)]
    runs: bool,
    /// Take only every Nth module
    #[arg(long, value_name = "N", default_value_t = 1)]
    every: usize,
    /// Take only modules whose path has this text
    #[arg(long, value_name = "TEXT", default_value = "")]
    grep: String,
    /// Take only the modules of these stages, such as `tesc,tese`
    #[arg(long, value_name = "STAGES", value_delimiter = ',')]
    stages: Vec<String>,
    /// Name every module that fails, and not one of each kind
    #[arg(long)]
    list: bool,
    /// Print each translation
    #[arg(long)]
    show: bool,
}

enum Outcome {
    Accepted {
        path: PathBuf,
        /// Whether it computes what the module does, if that was asked.
        verdict: Option<Verdict>,
        /// FXC's instruction slots for our text and for SPIRV-Cross's, if that was asked.
        slots: Option<[u64; 2]>,
    },
    /// We gave an error, and the judge takes no text of SPIRV-Cross's either.
    Refused(String),
    /// We gave an error where the judge takes SPIRV-Cross's text.
    Missed(String),
    /// The judge refused the text in this file.
    Rejected(String, PathBuf),
    /// The judge crashed, or lacks an extension.
    Unjudged(String, PathBuf),
    /// A panic, a malformed tree, or a failure of the tools.
    Broke(String),
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let targets = targets::chosen(&arguments.targets)?;
    let mut entries: Vec<Entry> = corpus::entries()?.into_iter().step_by(arguments.every.max(1)).collect();
    entries.retain(|entry| entry.file.contains(&arguments.grep) && !entry.stage.is_empty());
    entries.retain(|entry| arguments.unlisted || targets.iter().any(|target| target.lists(entry)));
    entries.retain(|entry| arguments.stages.is_empty() || arguments.stages.contains(&entry.stage));
    entries.retain(|entry| !(arguments.runs && entry.runs.is_empty()));
    entries.retain(|entry| !(entry.is_large() && arguments.variants.is_some()));

    let outcomes = entries.par_iter().with_max_len(1).map(|entry| judge_all(entry, &targets, arguments));
    let outcomes = outcomes.collect::<Result<Vec<_>>>()?;
    let mut is_sound = true;
    for (index, target) in targets.iter().enumerate() {
        let own = entries.iter().zip(&outcomes).filter_map(|(entry, all)| Some((entry, all[index].as_ref()?)));
        is_sound &= report::print(target, &Vec::from_iter(own), arguments);
    }
    ensure!(
        is_sound,
        "a text was rejected or a module missed without a listed cause, a result changed, or something broke"
    );
    Ok(())
}

fn judge_all(entry: &Entry, targets: &[&Target], arguments: &Arguments) -> Result<Vec<Option<Outcome>>> {
    let original = binary::read(&entry.words()?)?;
    let optimized = arguments.optimized.then(|| Pipeline::performance().apply(original.clone())).transpose()?;
    let variant = arguments.variants.map(|seed| crate::fuzz::variant(entry, &original, seed)).transpose()?;
    let module = optimized.as_ref().or(variant.as_ref()).unwrap_or(&original);
    let outcome = |target: &Target| {
        let case = Case { entry, original: &original, module, target, arguments };
        let outcome = triage::catch(|| case.judge()).and_then(|outcome| outcome.map_err(|error| format!("{error:#}")));
        outcome.unwrap_or_else(Outcome::Broke)
    };
    let is_wanted = |target: &Target| target.lists(entry) || arguments.unlisted && target.takes(entry);
    Ok(targets.iter().map(|target| is_wanted(target).then(|| outcome(target))).collect())
}

/// A module to translate for a target.
struct Case<'a> {
    entry: &'a Entry,
    /// The module as the corpus has it.
    original: &'a Module,
    /// What is translated: the same, or what the optimizer or the fuzzer made of it.
    module: &'a Module,
    target: &'a Target,
    arguments: &'a Arguments,
}

impl Case<'_> {
    fn compile(&self, judge: Judge, text: &str) -> Result<Compiled> {
        judge.compile(&[Shader { stage: &self.entry.stage, text }])
    }

    /// SPIRV-Cross's text, if it has one that the judge takes.
    fn compile_peer(&self, judge: Judge) -> Result<Option<Compiled>> {
        let Some(text) = self.target.language.translate_by_peer(self.module)? else { return Ok(None) };
        Ok(Some(self.compile(judge, &text)?).filter(|compiled| compiled.complaint.is_none()))
    }

    fn judge(&self) -> Result<Outcome> {
        let text = match self.target.language.translate(self.module) {
            Ok(text) => text,
            Err(error) if error.kind() == ErrorKind::Internal => return Ok(Outcome::Broke(error.to_string())),
            Err(error) => return self.refusal(error.to_string()),
        };
        if self.arguments.show {
            println!("// {}, {}\n{text}", self.entry.file, self.target.name);
        }
        let Some(judge) = self.target.judge else {
            return Ok(Outcome::Accepted { path: PathBuf::new(), verdict: None, slots: None });
        };
        let Compiled { path, complaint } = self.compile(judge, &text)?;
        if let Some(complaint) = complaint {
            let is_unjudged = complaint.starts_with(worker::NO_ANSWER) || judge.lacks_extension(&complaint);
            return Ok(if is_unjudged {
                Outcome::Unjudged(complaint, path)
            } else {
                Outcome::Rejected(complaint, path)
            });
        }
        let verdict = if self.arguments.round_trip { round_trip::run(self, judge, &path)? } else { None };
        let peer = if self.arguments.slots { self.compile_peer(judge)? } else { None };
        let slots = peer.and_then(|peer| Some([instruction_slots(&path)?, instruction_slots(&peer.path)?]));
        Ok(Outcome::Accepted { path, verdict, slots })
    }

    fn peer_is_accepted(&self) -> Result<bool> {
        let language = self.target.language;
        match (self.target.judge, language) {
            (Some(judge), _) => Ok(self.compile_peer(judge)?.is_some()),
            (None, targets::Language::Msl(version)) => {
                let Some(text) = language.translate_by_peer(self.module)? else { return Ok(false) };
                let verdicts = crate::metal::check(crate::metal::Standard { version, is_ios: false }, &[&text])?;
                Ok(verdicts.iter().all(|(_, complaint)| complaint.is_none()))
            }
            (None, _) => Ok(true),
        }
    }

    fn refusal(&self, message: String) -> Result<Outcome> {
        // A variant may use what the target lacks, and the peer is not asked about it.
        let is_missed =
            self.target.lists(self.entry) && self.arguments.variants.is_none() && self.peer_is_accepted()?;
        Ok(if is_missed { Outcome::Missed(message) } else { Outcome::Refused(message) })
    }
}

/// The count that ends FXC's listing of a text.
fn instruction_slots(text: &std::path::Path) -> Option<u64> {
    let listing = std::fs::read_to_string(text.with_added_extension("asm")).ok()?;
    let (_, rest) = listing.rsplit_once("pproximately ")?;
    rest.split(' ').next()?.parse().ok()
}
