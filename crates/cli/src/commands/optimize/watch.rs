//! Prints, validates and times the module between passes.

use std::fmt::Write;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use spirv_kit::ir::Editor;
use spirv_kit::opt::{Error, Observer};
use spirv_kit::{Module, binary, text, val};

use crate::host::{Host, Stream};

pub(super) struct Watcher<'a> {
    host: &'a dyn Host,
    rules: Option<&'a val::Options>,
    prints: bool,
    /// The steps that are running, and since when.
    running: Vec<Instant>,
    passes_run: usize,
    /// The time of each pass, and of each kind of step in it, by the number of the pass, depth and name.
    times: IndexMap<(usize, usize, String), Duration>,
}

impl<'a> Watcher<'a> {
    pub(super) fn new(host: &'a dyn Host, rules: Option<&'a val::Options>, prints: bool) -> Self {
        Self { host, rules, prints, running: Vec::new(), passes_run: 0, times: IndexMap::new() }
    }

    pub(super) fn print_module(&self, when: &str, module: &Module) {
        if self.prints {
            let listing = text::disassemble(&binary::write(module), &Default::default()).unwrap_or_default();
            // If standard error is gone, the module is still worth writing.
            let _ = self.host.print(Stream::Stderr, &[format!("; IR {when}\n").as_bytes(), &listing, b"\n"].concat());
        }
    }

    pub(super) fn time_report(&self) -> String {
        let mut report = format!("{:<44} {:>10}\n", "pass", "ms");
        for ((_, depth, name), time) in &self.times {
            let _ = writeln!(report, "{:<44} {:>10.3}", "  ".repeat(*depth) + name, time.as_secs_f64() * 1e3);
        }
        report
    }
}

impl Observer for Watcher<'_> {
    fn before(&mut self, step: &str, depth: usize, editor: &Editor) -> Result<(), Error> {
        if depth == 0 && self.prints {
            self.print_module(&format!("before pass {step}"), &editor.snapshot()?);
        }
        self.passes_run += usize::from(depth == 0);
        self.times.entry((self.passes_run, depth, step.to_owned())).or_default();
        self.running.push(Instant::now());
        Ok(())
    }

    fn after(&mut self, step: &str, depth: usize, editor: &Editor) -> Result<(), Error> {
        let time = self.running.pop().map(|start| start.elapsed()).unwrap_or_default();
        *self.times.entry((self.passes_run, depth, step.to_owned())).or_default() += time;
        self.rules.map_or(Ok(()), |rules| super::check_output(&editor.snapshot()?, rules))
    }
}
