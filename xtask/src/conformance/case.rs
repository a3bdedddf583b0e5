//! A case, running it through a command, and what became of it.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use base64::Engine;
use serde::{Deserialize, Deserializer};
use spirv_kit_cli::{Invocation, MemoryHost, Tool};

use crate::triage::first_line;

/// A line of a file in ../shared/conformance. Each tool uses some of the fields.
#[derive(Default, Deserialize)]
pub(super) struct Case {
    pub(super) id: String,
    pub(super) args: Vec<String>,
    pub(super) ok: bool,
    pub(super) text: Option<String>,
    pub(super) spv: Option<Binary>,
    #[serde(default)]
    pub(super) spvs: Vec<Binary>,
    pub(super) expect_text: Option<String>,
    pub(super) expect_json: Option<serde_json::Value>,
    pub(super) expect_spv: Option<Binary>,
    pub(super) line: Option<usize>,
    pub(super) instruction: Option<usize>,
    pub(super) vuid: Option<String>,
    pub(super) note: Option<String>,
    /// The validator flags under which the output must be valid.
    pub(super) val: Option<Vec<String>>,
    pub(super) max_body: Option<usize>,
    pub(super) max_total: Option<usize>,
    pub(super) changed: Option<bool>,
    pub(super) gone: Option<Vec<String>>,
    pub(super) reference_spv: Option<Binary>,
    /// The stage that is translated, by glslang's name for it.
    pub(super) stage: Option<String>,
    /// The slots in a translation.
    #[serde(default)]
    pub(super) interface: BTreeSet<String>,
}

/// A module, written in base64.
pub(super) struct Binary(pub(super) Vec<u8>);

impl Binary {
    pub(super) fn from_words(words: &[u32]) -> Self {
        Self(bytemuck::cast_slice(words).to_vec())
    }

    pub(super) fn words(&self) -> Vec<u32> {
        bytemuck::pod_collect_to_vec(&self.0)
    }
}

impl<'de> Deserialize<'de> for Binary {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        base64::prelude::BASE64_STANDARD.decode(text).map(Self).map_err(serde::de::Error::custom)
    }
}

/// What a command did.
#[derive(Default)]
pub(super) struct Run {
    pub(super) ok: bool,
    pub(super) stdout: Vec<u8>,
    pub(super) stderr: String,
}

/// What became of a case.
#[derive(Default)]
pub(super) struct Outcome {
    /// Why it does not pass.
    pub(super) failure: Option<String>,
    /// For a right refusal of a case that names an instruction: whether our first error names the same.
    pub(super) blames_right: Option<bool>,
    pub(super) run: Run,
}

type CommandLine = (Tool, Vec<String>);

thread_local! {
    /// Thousands of cases share a few command lines, and parsing one takes longer than running it.
    static PARSED: RefCell<HashMap<CommandLine, Invocation>> = RefCell::default();
}

impl Case {
    /// Runs `tool` with the case's arguments, then `more`, on the case's input as the file `input`.
    pub(super) fn run(&self, tool: Tool, more: &[&str]) -> Run {
        let input = self.spv.as_ref().map(|binary| &binary.0[..]).or(self.text.as_deref().map(str::as_bytes));
        let host = MemoryHost::default().with_file("input", input.unwrap_or_default());
        let args = self.args.iter().map(String::as_str).chain(more.iter().copied()).chain(["input"]);
        let status = PARSED.with_borrow_mut(|parsed| {
            let line = (tool, args.map(str::to_owned).collect());
            parsed.entry(line).or_insert_with_key(|(tool, args)| tool.parse(args)).run(&host)
        });
        Run { ok: status == 0, stdout: host.stdout(), stderr: host.stderr() }
    }

    /// Judges the verdict, and if that is right asks `details` what else is wrong.
    pub(super) fn judge(&self, run: Run, details: impl FnOnce(&Run) -> Option<String>) -> Outcome {
        let message = first_line(&run.stderr);
        let failure = match (self.ok, run.ok) {
            // A mistake in the arguments must not pass for a refusal of the input.
            _ if run.stderr.contains("try '--help'") => Some(format!("bad arguments: {message}")),
            (true, false) => Some(format!("refused: {message}")),
            (false, true) => Some("accepted".to_owned()),
            _ => details(&run),
        };
        Outcome { failure, blames_right: None, run }
    }
}

/// Describes the first line in which two texts differ.
pub(super) fn text_difference(expected: &str, got: &str) -> Option<String> {
    (expected != got).then(|| {
        let same = expected.split('\n').zip(got.split('\n')).take_while(|(expected, got)| expected == got).count();
        let [expected, got] = [expected, got].map(|text| text.split('\n').nth(same).unwrap_or("(the end)"));
        format!("line {} is {got:?}, not {expected:?}", same + 1)
    })
}

/// Describes the first word in which two modules differ.
pub(super) fn word_difference(expected: &[u32], got: &[u32]) -> Option<String> {
    (expected != got).then(|| {
        let same = expected.iter().zip(got).take_while(|(expected, got)| expected == got).count();
        format!("word {same} is {:x?}, not {:x?}", got.get(same), expected.get(same))
    })
}
