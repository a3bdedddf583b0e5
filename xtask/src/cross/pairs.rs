//! `cargo xtask pairs`: links the vertex and fragment shaders of real applications in Mesa and WebGL 2.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use spirv_kit::cross::front::{self, Compiler, Output};
use spirv_kit_bench::corpus::{self, Entry};

use super::judges::Judge;
use super::targets::Language;
use super::worker::Shader;
use crate::triage;

const JUDGES: [(Judge, Language); 3] =
    [(Judge::Mesa, Language::Glsl(330)), (Judge::MesaEs, Language::Essl(300)), (Judge::WebGl(2), Language::Essl(300))];

/// The shares of the pairs that have to link, when translated apart and together.
const REQUIRED: [(&str, f64); 2] = [("apart", 0.95), ("with --link", 0.99)];

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Take only every Nth pair
    #[arg(long, value_name = "N", default_value_t = 1)]
    every: usize,
}

/// Why a pair does not link, when translated apart and together.
type Complaints = [Option<String>; 2];

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let entries = corpus::entries()?;
    let pairs = Vec::from_iter(in_corpus(&entries).into_iter().step_by(arguments.every.max(1)));
    let mut is_sound = true;
    for (judge, language) in JUDGES {
        let outcomes: Vec<_> = pairs.par_iter().map(|&pair| link(pair, judge, language)).collect::<Result<_>>()?;
        let compiled =
            Vec::from_iter(pairs.iter().zip(&outcomes).filter_map(|(pair, own)| Some((pair, own.as_ref()?))));
        for (way, (name, required)) in REQUIRED.into_iter().enumerate() {
            let failures =
                compiled.iter().filter_map(|(pair, complaints)| Some((&pair[0].file, complaints[way].as_ref()?)));
            let linked = compiled.len() - failures.clone().count();
            println!("{judge:?}, {name}: {linked} of {} link", compiled.len());
            for (_, members) in triage::group(failures, |(_, complaint)| triage::gist(complaint)) {
                println!("{:5} {}: {:.200}", members.len(), members[0].0, members[0].1);
            }
            // In a sample, one pair can be more than the whole allowance.
            let needed = required * compiled.len() as f64;
            is_sound &= linked > 0 && linked as f64 >= if arguments.every > 1 { needed.floor() } else { needed };
        }
    }
    ensure!(is_sound, "too few pairs link");
    Ok(())
}

/// `None` if a stage does not compile on its own.
fn link(pair: [&Entry; 2], judge: Judge, language: Language) -> Result<Option<Complaints>> {
    let mut options = front::Options::default();
    options.validate = false;
    let mut compilers = Vec::new();
    let mut apart = Vec::new();
    for entry in pair {
        let compiler = Compiler::from_words(&entry.words()?, language.options(), &options)?;
        let Ok(output) = compiler.compile() else { return Ok(None) };
        let alone = Shader { stage: &entry.stage, text: output.text().unwrap_or_default() };
        if judge.compile(&[alone])?.complaint.is_some() {
            return Ok(None);
        }
        compilers.push(compiler);
        apart.push(output);
    }
    let complaint = |outputs: &[Output]| {
        let texts = outputs.iter().filter_map(Output::text);
        let shaders = pair.iter().zip(texts).map(|(entry, text)| Shader { stage: &entry.stage, text });
        anyhow::Ok(judge.compile(&Vec::from_iter(shaders))?.complaint)
    };
    let together = match front::link(&compilers) {
        Ok(outputs) => complaint(&outputs)?,
        Err(error) => Some(error.to_string()),
    };
    Ok(Some([complaint(&apart)?, together]))
}

/// The vertex and fragment shaders that an application uses together, with no stage between them.
pub(crate) fn in_corpus(entries: &[Entry]) -> Vec<[&Entry; 2]> {
    let files: HashSet<&str> = entries.iter().map(|entry| &entry.file[..]).collect();
    let pair_of = |vertex: &'_ Entry| {
        let stem = vertex.file.strip_suffix(".vert.spv").filter(|stem| stem.starts_with("samples-"))?;
        let has_stage_between =
            ["geom", "tesc", "tese"].iter().any(|stage| files.contains(&*format!("{stem}.{stage}.spv")));
        // These samples put tessellation stages of other names between their two base shaders.
        let has_stage_between =
            has_stage_between || ["/displacement-base", "/tessellation-base"].iter().any(|end| stem.ends_with(end));
        entries.iter().find(|entry| entry.file == format!("{stem}.frag.spv")).filter(|_| !has_stage_between)
    };
    entries.iter().filter_map(|vertex| Some([vertex, pair_of(vertex)?])).collect()
}
