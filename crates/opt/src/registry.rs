//! The table from flags to built-in passes, for the command line, `-Oconfig` files and the C interface.
//!
//! Its rows come from the `passes!` of each folder. The same rows parse the flags and make the help.

use std::fmt;
use std::str::FromStr;

use crate::builtin::{Builtin, PassTraits};
use crate::{Error, ErrorKind};

/// In the order of `--help`.
static GROUPS: &[&PassGroup] = &[
    &crate::recipes::passes::GROUP,
    &crate::inline::passes::GROUP,
    &crate::locals::passes::GROUP,
    &crate::simplify::passes::GROUP,
    &crate::flow::passes::GROUP,
    &crate::dead::passes::GROUP,
    &crate::loops::passes::GROUP,
    &crate::specialize::passes::GROUP,
    &crate::legalize::passes::GROUP,
    &crate::resources::passes::GROUP,
    &crate::resources::interface_passes::GROUP,
    &crate::portability::passes::GROUP,
    &crate::housekeeping::passes::GROUP,
];

/// Passes with a common subject.
#[derive(Debug)]
#[non_exhaustive]
pub struct PassGroup {
    /// The subject.
    pub title: &'static str,
    /// The passes.
    pub passes: &'static [PassInfo],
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

/// How a flag becomes a pass.
#[derive(Debug)]
pub(crate) enum Maker {
    Plain(fn() -> Builtin),
    Parsed {
        form: &'static str,
        default: Option<&'static str>,
        /// Makes the pass from its argument, or says what is wrong with that.
        build: fn(&str) -> Result<Builtin, String>,
    },
}

/// The flag of a built-in pass. It displays as the flag with the form of its argument.
#[derive(Debug)]
pub struct PassInfo {
    pub(crate) flag: &'static str,
    /// The first line of the function's doc comment.
    pub(crate) comment: &'static str,
    pub(crate) function: &'static str,
    pub(crate) parameters: &'static [&'static str],
    pub(crate) traits: PassTraits,
    pub(crate) maker: Maker,
}

impl PassInfo {
    /// The flag, dashes included.
    pub fn flag(&self) -> &'static str {
        self.flag
    }

    /// What the pass does, in a line.
    pub fn summary(&self) -> &'static str {
        self.comment.trim().trim_end_matches('.')
    }

    /// The call of [`passes`](mod@crate::passes) that makes this pass in Rust, such as `loop_fusion(limit)`.
    pub fn rust_call(&self) -> String {
        format!("{}({})", self.function, self.parameters.join(", "))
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
        !self.traits.contains(PassTraits::CHANGES_RESULTS)
    }

    fn build(&self, argument: Option<&str>) -> Result<Builtin, String> {
        match (&self.maker, argument) {
            (Maker::Plain(make), None) => Ok(make()),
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

/// Parses a number in an argument.
pub(crate) fn number<T: FromStr<Err: fmt::Display>>(text: &str) -> Result<T, String> {
    text.trim().parse().map_err(|error| format!("`{text}` is not a number that fits here ({error})"))
}

/// The pass that a flag names, with its argument after `=`.
pub(crate) fn parse(text: &str) -> Result<Builtin, Error> {
    let (flag, argument) = text.split_once('=').map_or((text, None), |(flag, argument)| (flag, Some(argument)));
    let refuse = |message| Error::new(ErrorKind::Flag, message);
    let Some(pass) = pass_named(flag) else {
        let nearest = passes().min_by_key(|pass| strsim::damerau_levenshtein(pass.flag, flag));
        let hint = nearest.map(|pass| format!("; the nearest is `{pass}`")).unwrap_or_default();
        return Err(refuse(format!("no pass has the flag `{flag}`{hint}")));
    };
    pass.build(argument).map_err(|cause| refuse(format!("bad flag `{text}`: {cause}; write `{pass}`")))
}
