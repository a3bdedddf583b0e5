//! `cargo xtask conformance`: runs the outside cases and the corpus through the commands.
//!
//! Each tool has a module with a [`Suite`], listed in [`SUITES`].

mod assembler;
mod binary;
mod case;
mod disassembler;
mod groups;
mod known;
mod linker;
mod optimizer;
mod reflection;
mod report;
mod translation;
mod validator;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use spirv_kit_bench::corpus::Entry;
use spirv_kit_bench::reference::Reference;

use case::{Case, Outcome};
pub(crate) use groups::{linked_modules, modules};

const SUITES: &[Suite] = &[
    binary::SUITE,
    assembler::SUITE,
    disassembler::SUITE,
    validator::SUITE,
    optimizer::SUITE,
    linker::SUITE,
    reflection::SUITE,
    translation::SUITE,
];

/// How one tool is checked.
struct Suite {
    /// Its folder in ../shared/conformance and in known-failures.
    name: &'static str,
    check: fn(&Case) -> Outcome,
    corpus_case: Option<CorpusCase>,
}

/// Makes the case that a corpus module gives.
type CorpusCase = fn(&Entry, &Reference) -> Result<Case>;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Only this tool
    #[arg(value_parser = SUITES.iter().map(|suite| suite.name).collect::<Vec<_>>())]
    tool: Option<String>,
    /// Only these groups: files of ../shared/conformance/TOOL, or `corpus`; `ext-*` matches by prefix
    groups: Vec<String>,
    /// Show the case with this id whole: input, expected and got
    #[arg(long, value_name = "ID")]
    show: Option<String>,
    /// List the failing cases, each with the reference's note and our message
    #[arg(long)]
    list: bool,
    /// Count the failing cases by the reference's note (by our message where it has none), with an example each
    #[arg(long)]
    by_note: bool,
    /// Make --list and --by-note show the right refusals that blame another instruction
    #[arg(long)]
    blame: bool,
    /// Keep --list and --by-note to cases whose id, note or message has this text
    #[arg(long, value_name = "TEXT")]
    grep: Option<String>,
    /// Most entries that a list prints
    #[arg(long, value_name = "N", default_value_t = 60)]
    limit: usize,
    /// Rewrite the lists in xtask/known-failures for the groups that ran
    #[arg(long, conflicts_with = "show")]
    bless: bool,
}

impl Arguments {
    fn wants_group(&self, name: &str) -> bool {
        let matches =
            |pattern: &String| pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start));
        self.groups.is_empty() || self.groups.iter().any(matches)
    }

    fn wants_case(&self, id: &str) -> bool {
        self.show.as_ref().is_none_or(|wanted| wanted == id)
    }
}

/// The cases of one group, with what became of each.
struct GroupResult {
    suite: &'static str,
    name: String,
    cases: Vec<(Case, Outcome)>,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let mut groups = Vec::new();
    for suite in SUITES.iter().filter(|suite| arguments.tool.as_ref().is_none_or(|tool| tool == suite.name)) {
        groups.extend(groups::find(suite)?.into_iter().filter(|group| arguments.wants_group(&group.name)));
    }
    let mut results = groups.par_iter().map(|group| group.run(arguments)).collect::<Result<Vec<_>>>()?;
    results.retain(|group| !group.cases.is_empty());
    ensure!(!results.is_empty(), "no case matches");

    if arguments.show.is_some() {
        results.iter().for_each(report::show);
        return Ok(());
    }
    report::table(&results);
    report::failures(&results, arguments);
    if arguments.tool.is_none() {
        crate::capi::layout::compare()?;
    }
    if arguments.bless { known::rewrite(&results) } else { known::compare(&results) }
}
