//! Every pass that has a flag. The same rows parse the flags and make the help.

use std::fmt;
use std::str::FromStr;

use crate::unknown::WithUnknown;
use crate::{Context, Error, ErrorKind, Pass};
use crate::{dead, flow, housekeeping, inline, legalize, locals, loops, portability, recipes, resources, simplify};

static GROUPS: &[&PassGroup] = &[
    &recipes::PASSES,
    &inline::PASSES,
    &locals::PASSES,
    &simplify::PASSES,
    &flow::PASSES,
    &dead::PASSES,
    &loops::PASSES,
    &crate::specialize::PASSES,
    &legalize::PASSES,
    &resources::PASSES,
    &resources::INTERFACE_PASSES,
    &portability::PASSES,
    &housekeeping::PASSES,
];

/// A pass with its argument bound.
pub(crate) type Run = Box<dyn Fn(&mut Context<'_>) -> Result<(), Error> + Send + Sync>;

/// Makes a pass from its argument, or says what is wrong with that.
type Build = fn(&str) -> Result<Run, String>;

/// Passes with a common subject.
#[derive(Debug)]
#[non_exhaustive]
pub struct PassGroup {
    /// The subject.
    pub title: &'static str,
    /// The passes.
    pub passes: &'static [PassInfo],
    /// For the passes that do not say otherwise.
    pub(crate) with_unknown: WithUnknown,
}

/// Whether a flag takes an argument. The text is its form, such as `SET:BINDING`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Argument {
    /// It takes none.
    None,
    /// It may have one.
    Optional(&'static str),
    /// It must have one.
    Required(&'static str),
}

#[derive(Debug)]
enum Maker {
    Plain(fn(&mut Context<'_>) -> Result<(), Error>),
    Parsed { default: Option<&'static str>, form: &'static str, build: Build },
}

/// A pass that has a flag. It displays as the flag with the form of its argument.
#[derive(Debug)]
pub struct PassInfo {
    flag: &'static str,
    summary: &'static str,
    maker: Maker,
    keeps_results: bool,
    is_setting: bool,
    with_unknown: Option<WithUnknown>,
}

impl PassInfo {
    pub(crate) const fn new(
        flag: &'static str,
        summary: &'static str,
        run: fn(&mut Context<'_>) -> Result<(), Error>,
    ) -> Self {
        Self { flag, summary, maker: Maker::Plain(run), keeps_results: true, is_setting: false, with_unknown: None }
    }

    /// A pass whose flag has an argument of this form, which may be left out if there is a default.
    pub(crate) const fn with_argument(
        flag: &'static str,
        form: &'static str,
        default: Option<&'static str>,
        summary: &'static str,
        build: Build,
    ) -> Self {
        Self {
            flag,
            summary,
            maker: Maker::Parsed { default, form, build },
            keeps_results: true,
            is_setting: false,
            with_unknown: None,
        }
    }

    /// Marks a pass that changes on purpose what a module computes, or how the host binds it.
    pub(crate) const fn changing_results(mut self) -> Self {
        self.keeps_results = false;
        self
    }

    /// Marks a flag that tunes other passes, wherever it stands among them.
    pub(crate) const fn setting(mut self) -> Self {
        self.is_setting = true;
        self
    }

    /// Says what the pass does with unknown instructions, where that differs from its group.
    pub(crate) const fn with_unknown(mut self, policy: WithUnknown) -> Self {
        self.with_unknown = Some(policy);
        self
    }

    /// The flag, dashes included.
    pub fn flag(&self) -> &'static str {
        self.flag
    }

    /// What the pass does, in a line.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// Whether the flag takes an argument.
    pub fn argument(&self) -> Argument {
        match self.maker {
            Maker::Plain(_) => Argument::None,
            Maker::Parsed { default: Some(_), form, .. } => Argument::Optional(form),
            Maker::Parsed { default: None, form, .. } => Argument::Required(form),
        }
    }

    /// Whether the module computes the same afterwards, from the same bindings and specialization.
    pub fn keeps_results(&self) -> bool {
        self.keeps_results
    }

    fn build(&self, argument: Option<&str>) -> Result<Run, String> {
        match (&self.maker, argument) {
            (&Maker::Plain(run), None) => Ok(Box::new(run)),
            (Maker::Plain(_), Some(_)) => Err("it takes no argument".to_owned()),
            (Maker::Parsed { default, build, .. }, _) => build(argument.or(*default).ok_or("it needs an argument")?),
        }
    }
}

impl fmt::Display for PassInfo {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.argument() {
            Argument::None => formatter.write_str(self.flag),
            Argument::Optional(form) => write!(formatter, "{}[={form}]", self.flag),
            Argument::Required(form) => write!(formatter, "{}={form}", self.flag),
        }
    }
}

/// All passes that have a flag, by subject.
pub fn pass_groups() -> impl Iterator<Item = &'static PassGroup> {
    GROUPS.iter().copied()
}

/// All passes that have a flag.
pub fn passes() -> impl Iterator<Item = &'static PassInfo> {
    pass_groups().flat_map(|group| group.passes)
}

/// The pass with this flag, given with its dashes and without an argument.
pub fn pass_named(flag: &str) -> Option<&'static PassInfo> {
    // `-O` and `-Os` may have two dashes like the others.
    passes().find(|pass| pass.flag == flag || flag.strip_prefix('-') == Some(pass.flag) && !flag.starts_with("---"))
}

/// Boxes a closure as a pass.
pub(crate) fn bind(run: impl Fn(&mut Context<'_>) -> Result<(), Error> + Send + Sync + 'static) -> Run {
    Box::new(run)
}

/// Parses a number in an argument.
pub(crate) fn number<T: FromStr<Err: fmt::Display>>(text: &str) -> Result<T, String> {
    text.trim().parse().map_err(|error| format!("`{text}` is not a number that fits here ({error})"))
}

pub(crate) struct Flagged {
    info: &'static PassInfo,
    run: Run,
    with_unknown: WithUnknown,
}

impl Flagged {
    pub(crate) fn is_setting(&self) -> bool {
        self.info.is_setting
    }
}

impl Pass for Flagged {
    fn name(&self) -> &str {
        self.info.flag.strip_prefix("--").unwrap_or(self.info.flag)
    }

    fn keeps_results(&self) -> bool {
        self.info.keeps_results
    }

    fn run(&self, cx: &mut Context<'_>) -> Result<(), Error> {
        match self.with_unknown {
            WithUnknown::DoesWhatItCan => cx.attempt(&self.run),
            WithUnknown::Runs => (self.run)(cx),
            WithUnknown::Refuses => cx.refuse_unknown().and_then(|()| (self.run)(cx)),
        }
    }
}

pub(crate) fn parse(text: &str) -> Result<Flagged, Error> {
    let (flag, argument) = text.split_once('=').map_or((text, None), |(flag, argument)| (flag, Some(argument)));
    let refuse = |message| Error::new(ErrorKind::Flag, message);
    let Some(pass) = pass_named(flag) else {
        let nearest = passes().min_by_key(|pass| strsim::damerau_levenshtein(pass.flag, flag));
        let hint = nearest.map(|pass| format!("; the nearest is `{pass}`")).unwrap_or_default();
        return Err(refuse(format!("no pass has the flag `{flag}`{hint}")));
    };
    let run = pass.build(argument).map_err(|cause| refuse(format!("bad flag `{text}`: {cause}; write `{pass}`")))?;
    let group = pass_groups().find(|group| group.passes.iter().any(|member| member.flag == pass.flag));
    let with_unknown = pass.with_unknown.or(group.map(|group| group.with_unknown)).unwrap_or(WithUnknown::Refuses);
    Ok(Flagged { info: pass, run, with_unknown })
}
