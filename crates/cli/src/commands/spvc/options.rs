//! The flags that the translator's table of options declares.

use clap::{Arg, ArgAction, ArgMatches};
use spirv_kit::cross::{
    self, CommonOptions, Flag, FlagOperands, GlslOptions, HlslOptions, MslOptions, OptionTable, WgslOptions,
};

/// The options of every target, as the flags set them. A flag for another target than the chosen one does nothing.
#[derive(Default)]
pub(super) struct TableFlags {
    pub(super) common: CommonOptions,
    pub(super) glsl: GlslOptions,
    pub(super) hlsl: HlslOptions,
    pub(super) msl: MslOptions,
    pub(super) wgsl: WgslOptions,
}

/// A flag as the help lists it.
struct Listed {
    flag: Flag,
    heading: &'static str,
    help: &'static str,
}

fn listed<Options: OptionTable>(heading: &'static str) -> impl Iterator<Item = Listed> {
    Options::SETTINGS.iter().flat_map(move |setting| {
        let heading = if setting.field().is_some() { heading } else { "Accepted, and needless here" };
        setting.flags().map(move |flag| Listed { flag, heading, help: flag.help.unwrap_or(setting.description()) })
    })
}

/// Each flag once, although it may set several options.
fn all_flags() -> impl Iterator<Item = Listed> {
    let mut seen = std::collections::HashSet::new();
    listed::<CommonOptions>("Every target")
        .chain(listed::<GlslOptions>("GLSL"))
        .chain(listed::<HlslOptions>("HLSL"))
        .chain(listed::<MslOptions>("MSL"))
        .chain(listed::<WgslOptions>("WGSL"))
        .filter(move |listed| seen.insert(listed.flag.name))
}

fn argument(Listed { flag, heading, help }: Listed) -> Arg {
    let argument = Arg::new(flag.name).long(flag.name).help_heading(heading).help(help.trim_end_matches('.'));
    let argument = match flag.operands {
        FlagOperands::Given(names) => argument.num_args(names.len()).value_names(names),
        // With a value of its own, each use has a position, by which the last of two opposite flags wins.
        FlagOperands::Implied(value) => argument.num_args(0).default_missing_value(value),
    };
    argument.action(ArgAction::Append).short((flag.name == "vulkan-semantics").then_some('V'))
}

impl clap::Args for TableFlags {
    fn augment_args(parser: clap::Command) -> clap::Command {
        parser.args(all_flags().map(argument))
    }

    fn augment_args_for_update(parser: clap::Command) -> clap::Command {
        Self::augment_args(parser)
    }
}

/// One use of a flag.
struct Use<'a> {
    position: usize,
    name: &'static str,
    operands: Vec<&'a str>,
}

fn uses_in_order(matches: &ArgMatches) -> Vec<Use<'_>> {
    let mut uses = Vec::new();
    for Listed { flag: Flag { name, .. }, .. } in all_flags() {
        let mut positions = matches.indices_of(name).into_iter().flatten();
        for occurrence in matches.get_occurrences::<String>(name).into_iter().flatten() {
            let operands = Vec::from_iter(occurrence.map(String::as_str));
            // Every operand has a position.
            let position = positions.by_ref().take(operands.len()).last().unwrap_or_default();
            uses.push(Use { position, name, operands });
        }
    }
    uses.sort_by_key(|used| used.position);
    uses
}

impl TableFlags {
    fn apply(&mut self, name: &str, operands: &[&str]) -> Result<(), cross::Error> {
        if let ("msl-version", [text]) = (name, operands)
            && let Some(version) = MslOptions::dotted_version(text)
        {
            return self.apply(name, &[&version.to_string()]);
        }
        self.common.apply_flag(name, operands)?;
        self.glsl.apply_flag(name, operands)?;
        self.hlsl.apply_flag(name, operands)?;
        self.msl.apply_flag(name, operands)?;
        self.wgsl.apply_flag(name, operands)?;
        Ok(())
    }
}

impl clap::FromArgMatches for TableFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Self::default();
        flags.update_from_arg_matches(matches)?;
        Ok(flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for Use { name, operands, .. } in uses_in_order(matches) {
            self.apply(name, &operands).map_err(|error| {
                clap::Error::raw(
                    clap::error::ErrorKind::ValueValidation,
                    format!("invalid value for '--{name}': {error}\n"),
                )
            })?;
        }
        Ok(())
    }
}
