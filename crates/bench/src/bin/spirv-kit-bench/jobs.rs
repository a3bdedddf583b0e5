//! The tools that are measured, a row each.

use std::hint::black_box;

use spirv_kit::opt::Pipeline;
use spirv_kit::{binary, text, val};
use spirv_kit_bench::corpus::{Entry, instructions};
use spirv_kit_bench::reference::Judge;

/// A module in every form that a tool starts from.
pub(crate) struct Sample {
    pub(crate) words: Vec<u32>,
    pub(crate) text: Vec<u8>,
    pub(crate) options: val::Options,
}

/// One job, from bytes to result. Both sides say whether they succeeded, because failing early is fast.
pub(crate) struct Job {
    pub(crate) name: &'static str,
    /// Its name in the chart, if it is there.
    pub(crate) title: Option<&'static str>,
    pub(crate) ours: fn(&Sample) -> bool,
    pub(crate) peer: fn(&Sample, &Judge) -> bool,
    pub(crate) command: Option<Command>,
}

/// The job as a process. The name is the same on both sides.
pub(crate) struct Command {
    pub(crate) name: &'static str,
    pub(crate) flags: &'static [&'static str],
    pub(crate) reads_text: bool,
    /// Whether it takes the module's validator flags.
    pub(crate) validates: bool,
}

const DISCARD: &[&str] = &["-o", "/dev/null"];

pub(crate) const JOBS: &[Job] = &[
    // The peer of reading is the least that any reader does: a copy and a walk.
    Job {
        name: "read",
        title: None,
        ours: |sample| black_box(binary::read(&sample.words)).is_ok(),
        peer: |sample, _| black_box(instructions(&black_box(sample.words.clone())).count()) > 0,
        command: None,
    },
    Job {
        name: "dis",
        title: Some("Disassemble"),
        ours: |sample| black_box(text::disassemble(&sample.words, &Default::default())).is_ok(),
        peer: |sample, judge| judge.disassemble(&sample.words).is_ok(),
        command: Some(Command { name: "spirv-dis", flags: DISCARD, reads_text: false, validates: false }),
    },
    Job {
        name: "as",
        title: Some("Assemble"),
        ours: |sample| black_box(text::assemble(&sample.text, &Default::default())).is_ok(),
        peer: |sample, judge| judge.assemble(&sample.text).is_ok(),
        command: Some(Command { name: "spirv-as", flags: DISCARD, reads_text: true, validates: false }),
    },
    Job {
        name: "val",
        title: Some("Validate"),
        ours: |sample| binary::read(&sample.words).is_ok_and(|module| val::validate(&module, &sample.options).is_ok()),
        peer: |sample, judge| judge.validate(&sample.words).is_ok(),
        command: Some(Command { name: "spirv-val", flags: &[], reads_text: false, validates: true }),
    },
    // Neither side validates.
    Job {
        name: "opt",
        title: Some("Optimize (-O)"),
        ours: |sample| {
            let optimized =
                binary::read(&sample.words).ok().and_then(|module| Pipeline::performance().apply(module).ok());
            optimized.map(|module| black_box(binary::write(&module))).is_some()
        },
        peer: |sample, judge| judge.optimize(&sample.words, &[c"-O"]).is_ok(),
        command: Some(Command {
            name: "spirv-opt",
            flags: &["-O", "--skip-validation", "-o", "/dev/null"],
            reads_text: false,
            validates: false,
        }),
    },
];

impl Job {
    /// The reference's optimizer crashes on some modules, which the manifest gives no size for.
    pub(crate) fn suits(&self, entry: &Entry) -> bool {
        self.name != "opt" || entry.reference_body.is_some()
    }
}

impl Sample {
    pub(crate) fn new(words: Vec<u32>, options: val::Options) -> anyhow::Result<Self> {
        Ok(Self { text: text::disassemble(&words, &Default::default())?, words, options })
    }
}
