//! The damaged files. Most damage leaves a file readable, since that reaches further.

use anyhow::Result;
use fastrand::Rng;
use serde_json::Value;
use spirv_kit::binary;
use spirv_kit_bench::corpus::{self, Entry};
use spirv_kit_bench::paths;

use crate::differential::mutant;

const ODD_JSON: &[&str] =
    &["null", "-1", "4294967295", "1e999", "[]", "{}", r#""""#, r#""0x""#, r#""class""#, r#""Max""#, r#""é\n*/""#];

pub(super) struct Originals {
    modules: Vec<Entry>,
    /// With one value on each line.
    grammars: Vec<String>,
}

impl Originals {
    pub(super) fn load() -> Result<Self> {
        let modules = corpus::entries()?.into_iter().filter(|entry| !entry.is_large()).collect();
        let mut grammars = Vec::new();
        for file in walkdir::WalkDir::new(paths::root().join("grammar")).sort_by_file_name() {
            let path = file?.into_path();
            if path.extension().is_some_and(|extension| extension == "json") {
                let mut grammar = serde_json::from_slice(&std::fs::read(path)?)?;
                shorten(&mut grammar);
                grammars.push(format!("{grammar:#}"));
            }
        }
        Ok(Self { modules, grammars })
    }

    /// A module and a grammar, and the module as it was, by their file names.
    pub(super) fn damaged(&self, random: &mut Rng) -> Result<[(&'static str, Vec<u8>); 3]> {
        let original = self.modules[random.usize(..self.modules.len())].words()?;
        let module = damaged_module(original.clone(), random);
        let grammar = damaged_json(&self.grammars[random.usize(..self.grammars.len())], random);
        let bytes = |words: &[u32]| bytemuck::cast_slice(words).to_vec();
        Ok([("in.spv", bytes(&module)), ("in.json", grammar), ("original.spv", bytes(&original))])
    }
}

/// Leaves a few entries of each list, and no reference to one that is gone.
fn shorten(json: &mut Value) {
    let Value::Object(fields) = json else { return };
    fields.remove("capabilities");
    for (name, field) in fields {
        let Value::Array(list) = field else { continue };
        if name != "operand_kinds" {
            list.truncate(4);
        }
        list.iter_mut().for_each(shorten);
    }
}

fn damaged_module(mut words: Vec<u32>, random: &mut Rng) -> Vec<u32> {
    for _ in 0..random.u8(1..=3) {
        let at = random.usize(..words.len());
        match (random.u8(..16), binary::read(&words)) {
            (0, _) => words[at] ^= 1 << random.u8(..32),
            (1 | 2, _) => words[at] = [0, u32::MAX, 1 << 31, 0xFFFF, 1 << 20][random.usize(..5)],
            (3, _) if at > corpus::HEADER_WORDS * 4 => words.truncate(at),
            (_, Ok(module)) if module.inst_count() > 1 => words = mutant::make(&words, &module, random).words,
            _ => {}
        }
    }
    words
}

/// Gives a field an odd value or another field's, and sometimes changes a byte or cuts the file short.
fn damaged_json(json: &str, random: &mut Rng) -> Vec<u8> {
    let values = json.lines().filter_map(|line| Some(line.split_once("\": ")?.1.trim_end_matches(',')));
    let values = Vec::from_iter(values.filter(|value| !value.ends_with(['[', '{'])));
    let old = values[random.usize(..values.len())];
    let others = if random.bool() { ODD_JSON } else { &values };
    let start = old.as_ptr().addr() - json.as_ptr().addr();
    let mut bytes =
        [&json[..start], others[random.usize(..others.len())], &json[start + old.len()..]].concat().into_bytes();
    let at = random.usize(..bytes.len());
    match random.u8(..16) {
        0 => bytes.truncate(at),
        1 | 2 => bytes[at] = random.u8(..),
        _ => {}
    }
    bytes
}
