//! `cargo xtask cross`: translates the corpus, and has compilers judge the output.

pub(crate) mod glslang;
mod hlsl;
mod round_trip;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use spirv_kit::opt::Pipeline;
use spirv_kit::{Module, binary, cross};
use spirv_kit_bench::corpus::{self, Entry};

use crate::lavapipe::Verdict;
use crate::triage;

/// A row of [`TARGETS`].
struct Target {
    /// Its name in the manifest, which lists the modules to translate.
    name: &'static str,
    translate: fn(&Module) -> Result<String, cross::Error>,
    judge: fn(&Case<'_>) -> Result<Outcome>,
    /// The share of the modules that must be accepted.
    required: f64,
}

const TARGETS: &[Target] = &[
    Target {
        name: "vulkan-glsl",
        translate: |module| glsl(module, 460, true),
        judge: |case| case.by_glslang("vulkan"),
        required: 0.99,
    },
    Target {
        name: "glsl450",
        translate: |module| glsl(module, 450, false),
        judge: |case| case.by_glslang("gl"),
        required: 0.99,
    },
    Target {
        name: "glsl330",
        translate: |module| glsl(module, 330, false),
        judge: |case| case.by_glslang("gl"),
        required: 0.99,
    },
    Target {
        name: "essl310",
        translate: |module| glsl(module, 310, false),
        judge: |case| case.by_glslang("gl"),
        required: 0.99,
    },
    Target {
        name: "essl100",
        translate: |module| glsl(module, 100, false),
        judge: |case| case.by_glslang("gl"),
        required: 0.99,
    },
    Target {
        name: "hlsl30",
        translate: |module| Ok(hlsl::translate(module, 30)?.source),
        judge: |case| case.by_glslang("hlsl9"),
        required: 0.98,
    },
    Target {
        name: "hlsl50",
        translate: |module| Ok(hlsl::translate(module, 50)?.source),
        judge: hlsl::judge,
        required: 0.98,
    },
    Target {
        name: "hlsl65",
        translate: |module| Ok(hlsl::translate(module, 65)?.source),
        judge: |_| Ok(Outcome::Accepted),
        required: 0.98,
    },
    Target { name: "msl12", translate: |module| msl(module, 10200), judge: |_| Ok(Outcome::Accepted), required: 0.98 },
    Target { name: "msl30", translate: |module| msl(module, 30000), judge: |_| Ok(Outcome::Accepted), required: 0.98 },
];

/// `cargo xtask metal` judges the text; here it counts that there is one.
fn msl(module: &Module, version: u32) -> Result<String, cross::Error> {
    let mut options = cross::MslOptions::default();
    options.version = version;
    Ok(cross::msl(module, &options)?.source)
}

fn glsl(module: &Module, version: u32, vulkan: bool) -> Result<String, cross::Error> {
    let mut options = cross::GlslOptions::default();
    (options.version, options.es, options.vulkan_semantics) =
        (Some(version), Some(matches!(version, 100 | 310)), vulkan);
    Ok(cross::glsl(module, &options)?.source)
}

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Take only the targets whose name has this text
    #[arg(default_value = "")]
    target: String,
    /// Translate what our -O makes of each module
    #[arg(long)]
    optimized: bool,
    /// Translate the variant that our fuzzer makes of each module with this seed. Large modules are left out
    #[arg(long, value_name = "SEED", conflicts_with = "optimized")]
    variants: Option<u64>,
    /// Also compile the output back, and compare results
    #[arg(long)]
    round_trip: bool,
    /// Also translate the modules that the manifest does not list: they may be refused, but must not panic
    #[arg(long)]
    unlisted: bool,
    /// Take only every Nth module
    #[arg(long, value_name = "N", default_value_t = 1)]
    every: usize,
    /// Take only modules whose path has this text
    #[arg(long, value_name = "TEXT", default_value = "")]
    grep: String,
    /// Name every module that fails, and not one of each kind
    #[arg(long)]
    list: bool,
    /// Print each translation
    #[arg(long)]
    show: bool,
}

/// A translation to judge.
struct Case<'a> {
    entry: &'a Entry,
    /// The module as the corpus has it.
    original: &'a Module,
    text: &'a str,
    round_trip: bool,
}

enum Outcome {
    /// We gave an error.
    Refused(String),
    /// The judge did, about the text in this file.
    Rejected(String, std::path::PathBuf),
    /// The judge crashed, or is known to be wrong.
    Unjudged(String, std::path::PathBuf),
    Accepted,
    Compared(Verdict, std::path::PathBuf),
    /// A panic, or a failure of the tools.
    Broke(String),
}

impl Case<'_> {
    fn by_glslang(&self, dialect: glslang::Dialect) -> Result<Outcome> {
        let compiled = glslang::compile(dialect, &self.entry.stage, self.text)?;
        Ok(match &compiled.complaint {
            Some(complaint) if complaint.starts_with(glslang::CRASH) => {
                Outcome::Unjudged(complaint.clone(), compiled.path)
            }
            Some(complaint) => match round_trip::known_cause("rejected", self.entry) {
                Some(cause) if complaint.contains("extension not supported") => Outcome::Unjudged(cause, compiled.path),
                _ => Outcome::Rejected(complaint.clone(), compiled.path),
            },
            None if self.round_trip && matches!(dialect, "vulkan" | "hlsl") => {
                // Running takes longest, so agreement is kept.
                let record = compiled.path.with_added_extension(format!("same-{}", glslang::hash(&self.entry.file)));
                let verdict = match record.exists() {
                    true => Verdict::Same,
                    false => round_trip::compare(self.entry, self.original, compiled.module()?)?,
                };
                if verdict == Verdict::Same {
                    std::fs::write(record, "")?;
                }
                Outcome::Compared(round_trip::excuse(dialect, self.entry, verdict), compiled.path)
            }
            None => Outcome::Accepted,
        })
    }
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let targets: Vec<&Target> = TARGETS.iter().filter(|target| target.name.contains(&arguments.target)).collect();
    ensure!(!targets.is_empty(), "no target's name has {:?}", arguments.target);
    let entries = corpus::entries()?.into_iter().step_by(arguments.every.max(1));
    let entries = entries.filter(|entry| entry.file.contains(&arguments.grep) && !entry.stage.is_empty());
    let is_wanted = |entry: &Entry| arguments.unlisted || targets.iter().any(|target| target.lists(entry));
    let entries: Vec<Entry> =
        entries.filter(|entry| is_wanted(entry) && !(entry.is_large() && arguments.variants.is_some())).collect();
    if arguments.variants.is_some() {
        println!("{} variants", entries.len());
    }
    let outcomes = entries.par_iter().map(|entry| judge_all(entry, &targets, arguments)).collect::<Result<Vec<_>>>()?;
    let mut is_sound = true;
    for (index, target) in targets.iter().enumerate() {
        let own =
            entries.iter().zip(&outcomes).filter_map(|(entry, outcomes)| Some((entry, outcomes[index].as_ref()?)));
        let (listed, unlisted): (Vec<_>, Vec<_>) = own.partition(|(entry, _)| target.lists(entry));
        // A variant may use what the target lacks, so there is no share to reach. No text may be rejected either way.
        is_sound &= report(target.name, &listed, arguments.variants.map_or(target.required, |_| 0.0), arguments);
        is_sound &= !listed.iter().any(|(_, outcome)| matches!(outcome, Outcome::Rejected(..)));
        if arguments.unlisted {
            let translated = unlisted.into_iter().filter(|(_, outcome)| !matches!(outcome, Outcome::Refused(_)));
            is_sound &= report(
                &format!("{}, unlisted and not refused", target.name),
                &Vec::from_iter(translated),
                0.0,
                arguments,
            );
        }
    }
    ensure!(is_sound, "too few translations were accepted, one was rejected, a result changed, or something broke");
    Ok(())
}

impl Target {
    fn lists(&self, entry: &Entry) -> bool {
        entry.cross.iter().any(|name| name == self.name)
    }
}

fn judge_all(entry: &Entry, targets: &[&Target], arguments: &Arguments) -> Result<Vec<Option<Outcome>>> {
    let original = binary::read(&entry.words()?)?;
    let optimized = arguments.optimized.then(|| Pipeline::performance().apply(original.clone())).transpose()?;
    let variant = arguments.variants.map(|seed| crate::fuzz::variant(entry, &original, seed)).transpose()?;
    let judge = |target: &Target| match (target.translate)(optimized.as_ref().or(variant.as_ref()).unwrap_or(&original))
    {
        Ok(text) => {
            if arguments.show {
                println!("// {}, {}\n{text}", entry.file, target.name);
            }
            (target.judge)(&Case { entry, original: &original, text: &text, round_trip: arguments.round_trip })
        }
        Err(error) => Ok(Outcome::Refused(error.to_string())),
    };
    let outcome = |target: &Target| {
        let outcome = triage::catch(|| judge(target)).and_then(|outcome| outcome.map_err(|error| format!("{error:#}")));
        outcome.unwrap_or_else(Outcome::Broke)
    };
    Ok(targets.iter().map(|target| (arguments.unlisted || target.lists(entry)).then(|| outcome(target))).collect())
}

/// Prints what became of the modules, and says whether all is well.
fn report(name: &str, outcomes: &[(&Entry, &Outcome)], required: f64, arguments: &Arguments) -> bool {
    let count = |test: fn(&Outcome) -> bool| outcomes.iter().filter(|(_, outcome)| test(outcome)).count();
    let accepted = count(|outcome| matches!(outcome, Outcome::Accepted | Outcome::Compared(..)));
    let share = if outcomes.is_empty() { 1.0 } else { accepted as f64 / outcomes.len() as f64 };
    print!("{name}: {accepted} of {} accepted ({:.2}%)", outcomes.len(), share * 100.0);
    let same = count(|outcome| matches!(outcome, Outcome::Compared(Verdict::Same, _)));
    let different = count(|outcome| matches!(outcome, Outcome::Compared(Verdict::Different(_), _)));
    match count(|outcome| matches!(outcome, Outcome::Compared(..))) {
        0 => println!(),
        compared => println!(
            "; {same} give the same results, {different} others, {} have no verdict",
            compared - same - different
        ),
    }
    let remarks = outcomes.iter().filter_map(|&(entry, outcome)| {
        let (kind, message, path) = match outcome {
            Outcome::Refused(message) => ("refused", message, None),
            Outcome::Rejected(message, path) => ("rejected", message, Some(path)),
            Outcome::Unjudged(message, path) => ("not judged", message, Some(path)),
            Outcome::Broke(message) => ("BROKE", message, None),
            Outcome::Compared(Verdict::Different(message), path) => ("DIFFERENT", message, Some(path)),
            Outcome::Compared(Verdict::CannotTell(message), path) if arguments.list => {
                ("no verdict", message, Some(path))
            }
            Outcome::Accepted | Outcome::Compared(..) => return None,
        };
        Some((kind, message, entry, path.and_then(|path| path.file_name()).unwrap_or_default()))
    });
    let gist = |message: &str| {
        triage::gist(message.split(" (instruction").next().unwrap_or(message)).chars().take(70).collect::<String>()
    };
    for (_, members) in triage::group(remarks, |(kind, message, ..)| format!("{kind}: {}", gist(message))) {
        for (kind, message, entry, file) in members.iter().take(if arguments.list { usize::MAX } else { 1 }) {
            println!("{:5} {kind}: {} {}: {message:.200}", members.len(), entry.file, file.display());
        }
    }
    share >= required && different == 0 && count(|outcome| matches!(outcome, Outcome::Broke(_))) == 0
}
