//! The valid modules from real compilers in ../shared/corpus.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use spirv_kit::grammar::Op;
use spirv_kit::val;
use spirv_kit_cli::ValidatorFlags;

use crate::paths;

/// A line of the manifest.
#[derive(Clone, Debug, Default, serde::Deserialize)]
pub struct Entry {
    /// The path below the corpus folder.
    pub file: String,
    /// The validator flags under which the module is valid.
    pub val: Vec<String>,
    /// glslang's name for its stage. A library has none.
    #[serde(default)]
    pub stage: String,
    /// The targets that SPIRV-Cross translates it to.
    #[serde(default)]
    pub cross: Vec<String>,
    /// Whether its stage and capabilities are within WebGPU's reach.
    #[serde(default)]
    pub webgpu: bool,
    /// The fills, `-i` for integers and `-f` for floats, under which it runs repeatably on lavapipe.
    #[serde(default)]
    pub runs: Vec<String>,
    /// The instructions in function bodies after the reference's `-O`, if that gave a usable module.
    #[serde(rename = "body_O")]
    pub reference_body: Option<usize>,
    /// The bytes after the reference's `-Os`, likewise.
    #[serde(rename = "bytes_Os")]
    pub reference_bytes: Option<usize>,
}

/// The corpus folder.
pub fn folder() -> Result<PathBuf> {
    Ok(paths::shared()?.join("corpus"))
}

/// Every module, in the manifest's order.
pub fn entries() -> Result<Vec<Entry>> {
    let manifest = std::fs::read_to_string(folder()?.join("manifest.jsonl")).context("cannot read the manifest")?;
    manifest.lines().map(|line| serde_json::from_str(line).context("bad line in the manifest")).collect()
}

impl Entry {
    /// Whether this is one of the big modules, which are measured apart.
    pub fn is_large(&self) -> bool {
        self.file.starts_with("large/")
    }

    /// The module's file.
    pub fn path(&self) -> Result<PathBuf> {
        Ok(folder()?.join(&self.file))
    }

    /// The module.
    pub fn words(&self) -> Result<Vec<u32>> {
        let bytes = std::fs::read(self.path()?).with_context(|| format!("cannot read {}", self.file))?;
        Ok(bytemuck::pod_collect_to_vec(&bytes))
    }

    /// The options that `spirv-val` makes of the module's flags.
    pub fn options(&self) -> Result<val::Options> {
        #[derive(Parser)]
        #[command(no_binary_name = true)]
        struct Line {
            #[command(flatten)]
            flags: ValidatorFlags,
        }
        Ok(Line::try_parse_from(&self.val)?.flags.options())
    }
}

/// The words before the first instruction.
pub const HEADER_WORDS: usize = 5;

/// The words of each instruction of a well-formed module.
pub fn instructions(words: &[u32]) -> impl Iterator<Item = &[u32]> {
    let mut rest = words.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || rest.split_off(..(*rest.first()? as usize >> 16).max(1)))
}

/// The instructions from each `OpFunction` to its `OpFunctionEnd`, less `OpNop`, `OpLine` and `OpNoLine`.
pub fn body_size(words: &[u32]) -> usize {
    let mut is_inside = false;
    let counts = |&op: &Op| {
        let was_inside = is_inside;
        is_inside = op == Op::Function || was_inside && op != Op::FunctionEnd;
        (is_inside || was_inside) && !matches!(op, Op::Nop | Op::Line | Op::NoLine)
    };
    instructions(words).map(|inst| Op(inst[0] as u16)).filter(counts).count()
}
