//! Finds a tool's groups of cases, loads them and runs them.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flate2::read::GzDecoder;
use rayon::prelude::*;
use spirv_kit_bench::reference::Reference;
use spirv_kit_bench::{corpus, paths};

use super::case::{Case, Outcome};
use super::{Arguments, CorpusCase, GroupResult, Suite};
use crate::triage::catch;

pub(super) struct Group {
    suite: &'static Suite,
    pub(super) name: String,
    source: Source,
}

enum Source {
    Corpus(CorpusCase),
    File(PathBuf),
}

pub(super) fn find(suite: &'static Suite) -> Result<Vec<Group>> {
    let group = |name: &str, source| Group { suite, name: name.to_owned(), source };
    let shared = paths::shared()?;
    let mut groups = Vec::from_iter(suite.corpus_case.map(|make_case| group("corpus", Source::Corpus(make_case))));
    for path in files_below(&shared.join("conformance").join(suite.name))? {
        let name = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".jsonl.gz"));
        groups.extend(name.map(|name| group(name, Source::File(path.clone()))));
    }
    Ok(groups)
}

fn files_below(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| Ok(entry?.into_path())).collect()
}

impl Group {
    pub(super) fn run(&self, arguments: &Arguments) -> Result<GroupResult> {
        let finish = |mut case: Case, check: &dyn Fn(&Case) -> Outcome| {
            let panicked = |message| Outcome { failure: Some(message), ..Outcome::default() };
            let mut outcome = catch(|| check(&case)).unwrap_or_else(panicked);
            if arguments.show.is_none() {
                // The texts of the whole corpus would fill gigabytes.
                (case.text, case.spv, case.expect_text, case.expect_spv) = (None, None, None, None);
                (case.reference_spv, case.spvs) = (None, Vec::new());
                outcome.run.stdout = Vec::new();
            }
            (case, outcome)
        };
        let cases = match &self.source {
            Source::Corpus(make_case) => {
                let reference = Reference::load()?;
                let entries = corpus::entries()?.into_par_iter().filter(|entry| arguments.wants_case(&entry.file));
                let run = |entry: corpus::Entry| {
                    let case = make_case(&entry, &reference).with_context(|| entry.file.clone())?;
                    Ok(finish(Case { id: entry.file, ..case }, &self.suite.check))
                };
                entries.map(run).collect::<Result<_>>()?
            }
            Source::File(path) => {
                let cases = outside_cases(path).with_context(|| format!("cannot read {}", path.display()))?;
                let cases = cases.into_par_iter().filter(|case| arguments.wants_case(&case.id));
                cases.map(|case| finish(case, &self.suite.check)).collect()
            }
        };
        Ok(GroupResult { suite: self.suite.name, name: self.name.clone(), cases })
    }
}

fn outside_cases(path: &Path) -> Result<Vec<Case>> {
    let lines = BufReader::new(GzDecoder::new(fs::File::open(path)?)).lines();
    lines.map(|line| Ok(serde_json::from_str(&line?)?)).collect()
}

/// A case's name and flags, its module, and whether the tool accepts it.
type CaseModule = (corpus::Entry, Vec<u32>, bool);

/// The modules of a tool's outside cases, by group.
pub(crate) fn modules(tool: &str) -> Result<Vec<Vec<CaseModule>>> {
    let files = files_below(&paths::shared()?.join("conformance").join(tool))?;
    let module = |case: Case| {
        let stage = case.stage.unwrap_or_default();
        let entry = corpus::Entry { file: case.id, val: case.args, stage, ..Default::default() };
        Some((entry, case.spv?.words(), case.ok))
    };
    let groups = files.iter().filter(|path| path.is_file());
    groups.map(|path| Ok(outside_cases(path)?.into_iter().filter_map(module).collect())).collect()
}

/// The inputs of each of the linker's outside cases, one after the other.
pub(crate) fn linked_modules() -> Result<Vec<Vec<u32>>> {
    let files = files_below(&paths::shared()?.join("conformance/link"))?;
    let groups = files.iter().filter(|path| path.is_file()).map(|path| outside_cases(path));
    let cases = groups.collect::<Result<Vec<_>>>()?.into_iter().flatten();
    Ok(cases.map(|case| case.spvs.iter().flat_map(|module| module.words()).collect()).collect())
}
