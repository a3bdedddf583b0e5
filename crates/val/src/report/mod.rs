//! Collects errors and warnings. All of this is cold: a valid module formats nothing.
//!
//! An instruction that breaks its own rules poisons its result. A later complaint about the same instruction, about
//! one that uses a poisoned id, or whose message names one, is taken for an echo of the same mistake and dropped. The
//! rules that relate several instructions poison nothing, and each speaks of an instruction once.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::fmt;

use hashbrown::HashSet;
use spirv_kit_diagnostic::{Diagnostic, Place};
use spirv_kit_grammar::Op;
use spirv_kit_ir::{Entity, Id, Inst, InstRef};
use spirv_kit_text::{Names, ShaderLines, show_instruction};

use crate::Rule;
use crate::context::Context;

/// The most definitions that are shown beside one error.
const RELATED_LIMIT: usize = 2;

/// Ends a check. What was wrong has been reported already.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stop;

pub(crate) type Check<T = ()> = Result<T, Stop>;

/// Blames no instruction.
#[derive(Clone, Copy)]
pub(crate) struct WholeModule;

/// Something that an error can be pinned on.
/// The instruction that the error is shown at, if any.
pub(crate) trait Blame {
    fn culprit(self, cx: &Context) -> Option<Inst>;
}

impl Blame for WholeModule {
    fn culprit(self, _: &Context) -> Option<Inst> {
        None
    }
}

impl Blame for InstRef<'_> {
    fn culprit(self, _: &Context) -> Option<Inst> {
        Some(self.handle())
    }
}

impl Blame for Inst {
    fn culprit(self, _: &Context) -> Option<Inst> {
        Some(self)
    }
}

impl Blame for Id {
    fn culprit(self, cx: &Context) -> Option<Inst> {
        cx.def(self).map(InstRef::handle)
    }
}

struct Finding {
    diagnostic: Diagnostic,
    /// The ids that its message names.
    related: Vec<Id>,
}

/// By the blamed instruction, and then by arrival.
type Kept = BTreeMap<(Option<Inst>, usize), Finding>;

/// What the caller will read.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Wanted {
    #[default]
    Errors,
    ErrorsAndWarnings,
}

/// The sort of rule that is being checked, which decides what a breach does to later complaints.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum RuleKind {
    /// An instruction that breaks one is broken, and its result is poisoned.
    SingleInstruction,
    /// It relates several instructions, any of which may be the wrong one, so a breach poisons nothing.
    #[default]
    Relation,
}

/// The outcome of a run. Each list is in the order of the instructions.
#[derive(Default)]
pub(crate) struct Found {
    pub(crate) errors: Vec<Diagnostic>,
    pub(crate) warnings: Vec<Diagnostic>,
}

#[derive(Default)]
struct Findings {
    errors: Kept,
    warnings: Kept,
    /// How many findings have been kept, to order those of one instruction.
    arrivals: usize,
    /// The instructions that have broken a rule of their own.
    broken: HashSet<Inst>,
    /// Each blamed instruction with the code of the rule, so that none is reported twice.
    breaches: HashSet<(Inst, &'static str)>,
    poisoned: HashSet<Id>,
}

#[derive(Default)]
pub(crate) struct Report {
    findings: RefCell<Findings>,
    wanted: Wanted,
    rule_kind: Cell<RuleKind>,
    names: OnceCell<Names>,
    /// The ids that the message being formatted has named.
    mentioned: RefCell<Vec<Id>>,
}

impl Report {
    pub(crate) fn new(wanted: Wanted) -> Self {
        Self { wanted, ..Self::default() }
    }
}

impl Context<'_> {
    /// Says what sort of rules the next phases check.
    pub(crate) fn start_checking(&self, kind: RuleKind) {
        self.report.rule_kind.set(kind);
    }

    /// An id for a message, by name. Its definition is shown beside the error.
    pub(crate) fn show(&self, id: Id) -> impl fmt::Display {
        fmt::from_fn(move |formatter| {
            if id == Id::NONE {
                return formatter.write_str("nothing");
            }
            self.report.mentioned.borrow_mut().push(id);
            write!(formatter, "{}", self.names().show(id))
        })
    }

    /// The type of a value, for a message.
    pub(crate) fn show_type_of(&self, value: Id) -> impl fmt::Display {
        fmt::from_fn(move |formatter| match self.type_of(value).present() {
            Some(ty) => write!(formatter, "{}", self.show(ty)),
            None => formatter.write_str("no type"),
        })
    }

    fn names(&self) -> &Names {
        self.report.names.get_or_init(|| if self.options.friendly_names { Names::new(self) } else { Names::raw() })
    }

    /// Whether anyone will read warnings. A check that can only warn is not worth its time otherwise.
    pub(crate) fn wants_warnings(&self) -> bool {
        self.report.wanted == Wanted::ErrorsAndWarnings
    }

    /// Drops later complaints that involve this id.
    pub(crate) fn poison(&self, id: Id) {
        self.report.findings.borrow_mut().poisoned.insert(id);
    }

    /// See `fail!`.
    #[cold]
    #[inline(never)]
    pub(crate) fn fail(&self, at: impl Blame, rule: &'static Rule, message: fmt::Arguments) -> Check {
        self.record(at.culprit(self), rule, rule.vuid().map(Cow::Borrowed), message)
    }

    /// As [`fail`](Self::fail), with a whole VUID that comes from a table.
    #[cold]
    #[inline(never)]
    pub(crate) fn fail_citing(
        &self,
        at: impl Blame,
        rule: &'static Rule,
        vuid: Option<String>,
        message: fmt::Arguments,
    ) -> Check {
        self.record(at.culprit(self), rule, vuid.map(Cow::Owned), message)
    }

    fn record(&self, at: Option<Inst>, rule: &Rule, vuid: Option<Cow<'static, str>>, message: fmt::Arguments) -> Check {
        let is_unwanted = rule.is_warning() && self.report.wanted == Wanted::Errors;
        let is_named = |name: &String| name == rule.code() || Some(name.as_str()) == vuid.as_deref();
        // `Ok` lets the check go on to its next rule, as if this one held.
        if is_unwanted || self.options.allowed.iter().any(is_named) {
            return Ok(());
        }
        if at.is_none_or(|inst| self.is_news(self.inst(inst), rule)) {
            self.keep(at, rule, vuid, message);
        }
        if rule.is_warning() { Ok(()) } else { Err(Stop) }
    }

    /// Notes a breach, and tells whether it is more than a repeat or an echo.
    fn is_news(&self, inst: InstRef, rule: &Rule) -> bool {
        let findings = &mut *self.report.findings.borrow_mut();
        if findings.broken.contains(&inst.handle()) || !findings.breaches.insert((inst.handle(), rule.code())) {
            return false;
        }
        let is_echo = inst.referenced_ids().any(|id| findings.poisoned.contains(&id));
        // A label or function stands for code that may be wrong in many ways, and stays usable.
        let is_own_rule = self.report.rule_kind.get() == RuleKind::SingleInstruction;
        if is_own_rule && !rule.is_warning() && !is!(inst.op(), Op::{Label | Function}) {
            findings.broken.insert(inst.handle());
            findings.poisoned.extend(inst.id().present());
        }
        !is_echo
    }

    /// Keeps a finding if it is among the earliest of its severity.
    fn keep(&self, at: Option<Inst>, rule: &Rule, vuid: Option<Cow<'static, str>>, message: fmt::Arguments) {
        let findings = &mut *self.report.findings.borrow_mut();
        let kept = if rule.is_warning() { &mut findings.warnings } else { &mut findings.errors };
        let is_full = kept.len() >= self.options.max_errors.max(1);
        if is_full && kept.last_key_value().is_some_and(|(&(last, _), _)| last <= at) {
            return;
        }
        let new = if rule.is_warning() { Diagnostic::warning } else { Diagnostic::error };
        // Formatting the message fills `mentioned`, by way of `show`.
        let mut diagnostic = new(rule.code(), message.to_string());
        diagnostic.vuid = vuid.filter(|_| self.vulkan);
        let own_id = at.map_or(Id::NONE, |inst| self.inst(inst).id());
        let mut related = self.report.mentioned.take();
        related.retain(|&id| id != own_id);
        if related.iter().any(|id| findings.poisoned.contains(id)) {
            return;
        }
        if is_full {
            kept.pop_last();
        }
        findings.arrivals += 1;
        kept.insert((at, findings.arrivals), Finding { diagnostic, related });
    }

    /// Turns the findings into diagnostics with their places.
    pub(crate) fn finish(&self) -> Found {
        let findings = &mut *self.report.findings.borrow_mut();
        if findings.errors.is_empty() && findings.warnings.is_empty() {
            return Found::default();
        }
        let locate_all = |kept: &mut Kept| {
            let mut lines = ShaderLines::new(self);
            std::mem::take(kept).into_iter().map(|((at, _), finding)| self.locate(at, finding, &mut lines)).collect()
        };
        Found { errors: locate_all(&mut findings.errors), warnings: locate_all(&mut findings.warnings) }
    }

    fn locate(&self, at: Option<Inst>, finding: Finding, lines: &mut ShaderLines) -> Diagnostic {
        let Finding { mut diagnostic, related } = finding;
        // Places count instructions from 1, and 0 stands for the whole module.
        let place = |inst: InstRef| Place::instruction(inst.handle().index() + 1, show_instruction(inst, self.names()));
        let culprit = at.map(|inst| self.inst(inst));
        diagnostic.places.push(culprit.map_or_else(|| Place::instruction(0, ""), place));
        let distinct = related.iter().enumerate().filter(|&(index, id)| !related[..index].contains(id));
        let definitions = distinct.filter_map(|(_, &id)| self.def(id)).take(RELATED_LIMIT);
        diagnostic.places.extend(definitions.map(|def| place(def).with_label("defined here")));
        diagnostic.places.extend(at.and_then(|inst| lines.place_of(inst)));
        diagnostic
    }
}

/// A list for a message: `A`, `A or B`, `A, B or C`.
pub(crate) fn one_of<T: fmt::Display>(items: impl IntoIterator<Item = T> + Clone) -> impl fmt::Display {
    fmt::from_fn(move |formatter| {
        let last = items.clone().into_iter().count().saturating_sub(1);
        items.clone().into_iter().enumerate().try_for_each(|(index, item)| match index {
            0 => write!(formatter, "{item}"),
            _ if index == last => write!(formatter, " or {item}"),
            _ => write!(formatter, ", {item}"),
        })
    })
}
