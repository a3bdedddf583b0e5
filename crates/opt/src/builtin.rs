//! A built-in pass as a value, and the macro that declares one together with its flag.

use std::fmt;
use std::sync::Arc;

use crate::unknown::WithUnknown;
use crate::{Context, Error, Pass};

bitflags::bitflags! {
    /// What a pipeline must know of a pass. Each flag answers one method of [`Pass`].
    #[derive(Clone, Copy, Debug)]
    pub(crate) struct PassTraits: u8 {
        /// It changes on purpose what a module computes, or how the host binds it.
        const CHANGES_RESULTS = 1 << 0;
        const FIXES_SPEC_CONSTANTS = 1 << 1;
        const ONLY_SHRINKS = 1 << 2;
        const SETTING = 1 << 3;
    }
}

type Run = dyn Fn(&mut Context<'_>) -> Result<(), Error> + Send + Sync;

/// A built-in pass with its arguments. The functions of [`passes`](mod@crate::passes) make one.
#[derive(Clone)]
#[must_use = "a pass does nothing until a pipeline runs it"]
pub struct Builtin {
    flag: &'static str,
    traits: PassTraits,
    with_unknown: WithUnknown,
    run: Arc<Run>,
}

impl Builtin {
    pub(crate) fn new(
        flag: &'static str,
        traits: PassTraits,
        with_unknown: WithUnknown,
        run: impl Fn(&mut Context<'_>) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Self {
        Self { flag, traits, with_unknown, run: Arc::new(run) }
    }
}

impl Pass for Builtin {
    fn name(&self) -> &str {
        self.flag.strip_prefix("--").unwrap_or(self.flag)
    }

    fn keeps_results(&self) -> bool {
        !self.traits.contains(PassTraits::CHANGES_RESULTS)
    }

    fn fixes_spec_constants(&self) -> bool {
        self.traits.contains(PassTraits::FIXES_SPEC_CONSTANTS)
    }

    fn only_shrinks(&self) -> bool {
        self.traits.contains(PassTraits::ONLY_SHRINKS)
    }

    fn is_setting(&self) -> bool {
        self.traits.contains(PassTraits::SETTING)
    }

    fn run(&self, cx: &mut Context<'_>) -> Result<(), Error> {
        match self.with_unknown {
            WithUnknown::DoesWhatItCan => cx.attempt(&*self.run),
            WithUnknown::Runs => (self.run)(cx),
            WithUnknown::Refuses => {
                cx.refuse_unknown()?;
                (self.run)(cx)
            }
        }
    }
}

impl fmt::Debug for Builtin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Builtin").field(&self.name()).finish()
    }
}

/// Declares the passes of one subject: a public function for each, and the table `GROUP` that maps flags to them.
///
/// The first line of a pass's comment is also its line in `--help`. Its fields are, in this order:
/// - `flag`.
/// - `argument`, if the function has parameters: the form that `--help` shows, `or` a default if the flag may go
///   without, and a function that parses the text into the parameters.
/// - `traits`, if it has any [`PassTraits`].
/// - `with_unknown`, if its [`WithUnknown`] is not the group's.
/// - `run`.
macro_rules! passes {
    (
        title: $title:literal,
        with_unknown: $group_policy:ident,
        $(
            #[doc = $summary:literal]
            $(#[doc = $details:literal])*
            fn $name:ident($($parameter:ident: $ty:ty),*) {
                flag: $flag:literal,
                $(argument: $form:literal $(or $default:literal)? => $parse:expr,)?
                $(traits: $($trait:ident)|+,)?
                $(with_unknown: $policy:ident,)?
                run: $run:expr,
            }
        )*
    ) => {
        $(
            #[doc = $summary]
            $(#[doc = $details])*
            #[doc = concat!("\nIts flag is `", $flag, "`.")]
            #[doc(alias = $flag)]
            pub fn $name($($parameter: $ty),*) -> $crate::builtin::Builtin {
                let traits = passes!(@traits $($($trait)+)?);
                let with_unknown = passes!(@first_policy $($policy)? $group_policy);
                $crate::builtin::Builtin::new($flag, traits, with_unknown, $run)
            }
        )*

        pub(crate) static GROUP: $crate::PassGroup = $crate::PassGroup {
            title: $title,
            passes: &[$($crate::PassInfo {
                flag: $flag,
                comment: $summary,
                function: stringify!($name),
                parameters: &[$(stringify!($parameter)),*],
                traits: passes!(@traits $($($trait)+)?),
                maker: passes!(@maker $name($($parameter),*) $($form $(or $default)? => $parse)?),
            }),*],
        };
    };
    (@traits $($trait:ident)*) => {
        $crate::builtin::PassTraits::empty()$(.union($crate::builtin::PassTraits::$trait))*
    };
    (@first_policy $first:ident $($other:ident)?) => { $crate::unknown::WithUnknown::$first };
    (@default) => { None };
    (@default $default:literal) => { Some($default) };
    (@maker $name:ident()) => { $crate::registry::Maker::Plain($name) };
    (@maker $name:ident($($parameter:ident),+) $form:literal $(or $default:literal)? => $parse:expr) => {
        $crate::registry::Maker::Parsed {
            form: $form,
            default: passes!(@default $($default)?),
            #[allow(unused_parens, reason = "one parameter is no tuple")]
            build: |text| {
                let parse: fn(&str) -> std::result::Result<_, String> = $parse;
                let ($($parameter),+) = parse(text)?;
                Ok($name($($parameter),+))
            },
        }
    };
}
