//! Prints, validates and times the module between passes.

use std::fmt::{self, Write};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use spirv_kit_diagnostic::Location;
use spirv_kit_ir::{Editor, Module};

use crate::{Error, ErrorKind, Observer, Pipeline};

type Print<'a> = &'a dyn Fn(&[u8]);

/// What to do between passes. The default does nothing.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct Watch<'a> {
    /// The module must be valid by these rules after each step.
    pub validate: Option<&'a spirv_kit_val::Options>,
    /// Gets the module as text before each pass, and after the last.
    pub listings: Option<Print<'a>>,
    /// Gets, at the end, a table of the time that each pass took.
    pub time_report: Option<Print<'a>>,
}

impl fmt::Debug for Watch<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Watch").field("validate", &self.validate).finish_non_exhaustive()
    }
}

struct Watcher<'a> {
    watch: Watch<'a>,
    /// The steps that are running, and since when.
    running: Vec<Instant>,
    passes_run: usize,
    /// The time of each pass, and of each kind of step in it, by the number of the pass, depth and name.
    times: IndexMap<(usize, usize, String), Duration>,
}

impl Pipeline {
    /// [`apply`](Self::apply), with a watch on each pass.
    ///
    /// # Errors
    /// Also if a step leaves an invalid module, when that is watched for.
    pub fn apply_watched(&self, mut module: Module, watch: Watch<'_>) -> Result<Module, Error> {
        if watch.validate.is_none() && watch.listings.or(watch.time_report).is_none() {
            return self.apply(module);
        }
        let mut watcher = Watcher { watch, running: Vec::new(), passes_run: 0, times: IndexMap::new() };
        self.run_observed(&mut module, &mut watcher)?;
        watcher.print_module("after the last pass", &module);
        if let Some(print) = watch.time_report {
            print(watcher.time_report().as_bytes());
        }
        Ok(module)
    }
}

/// Validates what passes have made, and blames them for the first problem.
///
/// # Errors
/// If the module is not valid.
pub fn check_output(module: &Module, rules: &spirv_kit_val::Options) -> Result<(), Error> {
    let Some(first) = spirv_kit_val::validate(module, rules).err().and_then(|errors| errors.into_iter().next()) else {
        return Ok(());
    };
    let place = match first.places.first().map(|place| &place.location) {
        Some(Location::Instruction { text, .. }) => format!(", at `{}`", text.trim()),
        _ => String::new(),
    };
    Err(Error::new(ErrorKind::Miscompiled, format!("the result would be invalid: {}{place}", first.message)))
}

impl Watcher<'_> {
    fn print_module(&self, when: &str, module: &Module) {
        if let Some(print) = self.watch.listings {
            let listing = spirv_kit_text::disassemble_module(module, &Default::default());
            print(&[format!("; IR {when}\n").as_bytes(), &listing, b"\n"].concat());
        }
    }

    fn time_report(&self) -> String {
        let mut report = format!("{:<44} {:>10}\n", "pass", "ms");
        for ((_, depth, name), time) in &self.times {
            let _ = writeln!(report, "{:<44} {:>10.3}", "  ".repeat(*depth) + name, time.as_secs_f64() * 1e3);
        }
        report
    }
}

impl Observer for Watcher<'_> {
    fn before(&mut self, step: &str, depth: usize, editor: &Editor) -> Result<(), Error> {
        if depth == 0 && self.watch.listings.is_some() {
            self.print_module(&format!("before pass {step}"), &editor.snapshot()?);
        }
        self.passes_run += usize::from(depth == 0);
        // Entered now, so that a pass is listed before the steps inside it.
        self.times.entry((self.passes_run, depth, step.to_owned())).or_default();
        self.running.push(Instant::now());
        Ok(())
    }

    fn after(&mut self, step: &str, depth: usize, editor: &Editor) -> Result<(), Error> {
        let time = self.running.pop().map(|start| start.elapsed()).unwrap_or_default();
        *self.times.entry((self.passes_run, depth, step.to_owned())).or_default() += time;
        self.watch.validate.map_or(Ok(()), |rules| check_output(&editor.snapshot()?, rules))
    }
}
