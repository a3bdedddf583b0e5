//! `cargo xtask options`: gives `spvc` and SPIRV-Cross the same flags, and compares the slots and what compilers say.

mod compile;
pub(crate) mod interface;
mod mixes;

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::{Result, ensure};
use fastrand::Rng;
use rayon::prelude::*;
use spirv_kit_bench::{corpus, paths};
use spirv_kit_cli::{MemoryHost, Tool};

use self::interface::Language;
use crate::triage;

/// The share of the mixes that must have SPIRV-Cross's slots, of those in which no slot had to move.
const REQUIRED_SHARE: f64 = 0.98;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Take only this language
    language: Option<Language>,
    /// Take this many random mixes of flags and corpus modules, in place of the outside cases
    #[arg(long, value_name = "COUNT")]
    mixes: Option<u64>,
    /// The seed of the first mix
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Also compile the texts of the mixes. Those of the outside cases always are
    #[arg(long)]
    compile: bool,
    /// Take only every Nth outside case
    #[arg(long, value_name = "N", default_value_t = 1)]
    every: usize,
    /// Take only those whose name or flags have this text
    #[arg(long, value_name = "TEXT", default_value = "")]
    grep: String,
    /// Name every one that fails, and not one of each kind
    #[arg(long)]
    list: bool,
}

struct Case {
    name: String,
    stage: String,
    flags: Vec<String>,
    words: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Same,
    /// SPIRV-Cross refuses the module, or the compiler refuses its text.
    NothingToCompare,
    /// The slots differ, and `spvc` says that it moved some, which would have collided.
    Moved,
    OtherSlots,
    Refused,
    /// The compiler takes SPIRV-Cross's text, and not ours.
    Rejected,
    Panicked,
}

impl Case {
    fn command_line(&self) -> String {
        format!("{} {}", self.name, self.flags.join(" "))
    }

    fn peer_text(&self) -> Result<Option<String>> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, bytemuck::cast_slice(&self.words))?;
        let mut peer = Command::new(paths::debian_judges()?.join("bin/spirv-cross"));
        let output = peer.arg(file.path()).args(&self.flags).output()?;
        Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned()))
    }

    /// The status, the text and the notes of `spvc`, or the message of its panic.
    fn our_output(&self) -> Result<(u8, String, String), String> {
        let host = MemoryHost::default().with_file("input", bytemuck::cast_slice::<u32, u8>(&self.words));
        let flags = self.flags.iter().map(String::as_str).chain(["--no-validate", "input"]);
        let status = triage::catch(|| Tool::Spvc.parse(flags).run(&host))?;
        Ok((status, String::from_utf8_lossy(&host.stdout()).into_owned(), host.stderr()))
    }

    fn judge(&self, arguments: &Arguments) -> Result<(Verdict, String)> {
        let (status, text, notes) = match self.our_output() {
            Ok(output) => output,
            Err(message) => return Ok((Verdict::Panicked, message)),
        };
        let Some(peer_text) = self.peer_text()? else { return Ok((Verdict::NothingToCompare, String::new())) };

        let language = Language::of(&self.flags);
        let is_mix = arguments.mixes.is_some();
        let complaint = |text: &str| compile::complaint(&self.flags, &self.stage, text);
        let (verdict, reason) = if status != 0 {
            (Verdict::Refused, triage::first_line(&notes).to_owned())
        } else if (arguments.compile || !is_mix)
            && let Some((path, complaint)) = complaint(&text)?
        {
            (Verdict::Rejected, format!("{}\n      in {}", triage::first_line(&complaint), path.display()))
        } else if let Some(difference) = interface::difference(&language.slots(&peer_text), &language.slots(&text)) {
            (if notes.contains(" has ") { Verdict::Moved } else { Verdict::OtherSlots }, difference)
        } else {
            return Ok((Verdict::Same, String::new()));
        };
        let is_peer_usable = complaint(&peer_text)?.is_none();
        Ok(if is_peer_usable { (verdict, reason) } else { (Verdict::NothingToCompare, String::new()) })
    }
}

fn outside_cases(arguments: &Arguments) -> Result<Vec<Case>> {
    let modules = crate::conformance::modules("cross")?.into_iter().flatten().step_by(arguments.every.max(1));
    let case = |(entry, words, _): (corpus::Entry, _, _)| Case {
        name: entry.file,
        stage: entry.stage,
        flags: entry.val,
        words,
    };
    Ok(modules.map(case).collect())
}

fn mixed_cases(seeds: std::ops::Range<u64>) -> Result<Vec<Case>> {
    let mut entries = corpus::entries()?;
    entries.retain(|entry| !entry.is_large());
    let case = |seed| {
        let random = &mut Rng::with_seed(seed);
        let (flags, list) = mixes::draw(random);
        let listed = Vec::from_iter(entries.iter().filter(|entry| entry.cross.iter().any(|name| name == list)));
        let entry = listed[random.usize(..listed.len())];
        Ok(Case { name: entry.file.clone(), stage: entry.stage.clone(), flags, words: entry.words()? })
    };
    seeds.map(case).collect()
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let mut cases = match arguments.mixes {
        Some(count) => mixed_cases(arguments.seed..arguments.seed + count)?,
        None => outside_cases(arguments)?,
    };
    cases.retain(|case| arguments.language.is_none_or(|language| language == Language::of(&case.flags)));
    cases.retain(|case| case.command_line().contains(&arguments.grep));
    ensure!(!cases.is_empty(), "no case matches");
    if arguments.compile || arguments.mixes.is_none() {
        let metal = cases.par_iter().filter(|case| Language::of(&case.flags) == Language::Msl);
        let texts: Vec<_> = metal.filter_map(|case| Some((&case.flags[..], case.our_output().ok()?.1))).collect();
        compile::check_metal_ahead(&texts)?;
    }
    let judged = cases.par_iter().with_max_len(1).map(|case| case.judge(arguments)).collect::<Result<Vec<_>>>()?;

    let mut by_verdict: BTreeMap<Verdict, Vec<(&Case, String)>> = BTreeMap::new();
    for (case, (verdict, reason)) in cases.iter().zip(judged) {
        by_verdict.entry(verdict).or_default().push((case, reason));
    }
    for (verdict, members) in &by_verdict {
        println!("{verdict:?}: {}", members.len());
        // `cargo xtask conformance cross` lists the outside cases that have other slots, or that we refuse.
        let is_detailed = *verdict >= if arguments.mixes.is_some() { Verdict::OtherSlots } else { Verdict::Rejected };
        if is_detailed || (arguments.list && *verdict == Verdict::Moved) {
            print_kinds(members, arguments);
        }
    }

    let count = |verdict| by_verdict.get(&verdict).map_or(0, Vec::len);
    ensure!(count(Verdict::Panicked) == 0, "spvc panicked");
    ensure!(count(Verdict::Rejected) == 0, "a compiler takes SPIRV-Cross's text and not ours");
    if arguments.mixes.is_some() {
        let compared = count(Verdict::Same) + count(Verdict::OtherSlots) + count(Verdict::Refused);
        let share = count(Verdict::Same) as f64 / compared as f64;
        println!("{:.1}% of {compared} have SPIRV-Cross's slots", share * 100.0);
        ensure!(share >= REQUIRED_SHARE, "too few mixes have SPIRV-Cross's slots");
    }
    Ok(())
}

fn print_kinds(members: &[(&Case, String)], arguments: &Arguments) {
    for (_, kind) in triage::group(members, |(_, reason)| triage::gist(reason)) {
        println!("  {} of this kind:", kind.len());
        for (case, reason) in kind.iter().take(if arguments.list { usize::MAX } else { 1 }) {
            println!("    {}\n      {reason}", case.command_line());
        }
    }
}
