//! The flags that name passes: on the command line, in a file, and in the help.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::path::Path;

use spirv_kit::grammar::Decoration;
use spirv_kit::ir::{Section, view};
use spirv_kit::opt::{self, Argument, SpecValue};
use spirv_kit::{Diagnostic, Module};

use crate::commands::Failure;
use crate::host::Host;
use crate::input::Input;

/// The hidden option that carries each flag of a pass.
pub(super) const MARK: &str = "pass";
/// The one that carries each argument of a line with `-Oconfig`.
pub(super) const DEFERRED: &str = "deferred";
/// The one that names each file that has been read, so that no output replaces it.
pub(super) const CONFIG_FILE: &str = "expanded-config-file";
const CONFIG: &str = "-Oconfig=";

fn needs_argument(flag: &str) -> bool {
    opt::pass_named(flag).is_some_and(|pass| matches!(pass.argument(), Argument::Required(_)))
}

/// Whatever is nearer to a pass than to one of the command's own options is taken for a pass, so that the registry
/// can name the nearest.
fn is_pass(parser: &clap::Command, arg: &str) -> bool {
    let flag = arg.split('=').next().unwrap_or(arg);
    let options = || parser.get_arguments().filter_map(clap::Arg::get_long).chain(["help", "version"]);
    let is_misspelt_pass = |long: &str| {
        let distance = |other: &str| strsim::damerau_levenshtein(other.trim_start_matches('-'), long);
        let passes = opt::passes().map(|pass| pass.flag());
        // Distances take longer than optimizing a small module.
        !long.is_empty()
            && options().all(|option| option != long)
            && passes.map(distance).min() < options().map(distance).min()
    };
    flag.starts_with("-O") || opt::pass_named(flag).is_some() || flag.strip_prefix("--").is_some_and(is_misspelt_pass)
}

pub(super) fn mark(parser: &clap::Command, args: Vec<OsString>) -> Vec<OsString> {
    // A file may hold any flag, so the line is parsed once the files have been read.
    if args.iter().any(|arg| config_path(arg).is_some()) {
        return args.into_iter().flat_map(|arg| [format!("--{DEFERRED}").into(), arg]).collect();
    }
    let (mut args, mut marked) = (args.into_iter(), Vec::new());
    while let Some(arg) = args.next() {
        match arg.to_str() {
            Some("--") => marked.extend([arg].into_iter().chain(&mut args)),
            Some(flag) if is_pass(parser, flag) => {
                let mut option = OsString::from(format!("--{MARK}={flag}"));
                if let Some(argument) = needs_argument(flag).then(|| args.next()).flatten() {
                    option.extend([OsString::from("="), argument]);
                }
                marked.push(option);
            }
            _ => marked.push(arg),
        }
    }
    marked
}

/// The arguments, with the words of each `-Oconfig` file in its place.
pub(super) fn expand(host: &dyn Host, args: &[OsString]) -> Result<Vec<OsString>, Failure> {
    let name_file = |path: &Path| OsString::from(format!("--{CONFIG_FILE}={}", path.display()));
    let mut expanded = Vec::from_iter(args.iter().filter_map(|arg| config_path(arg)).map(name_file));
    for arg in args {
        match config_path(arg) {
            Some(path) => expanded.extend(read_config(host, path)?.into_iter().map(OsString::from)),
            None => expanded.push(arg.clone()),
        }
    }
    Ok(expanded)
}

fn config_path(arg: &OsStr) -> Option<&Path> {
    arg.to_str()?.strip_prefix(CONFIG).map(Path::new)
}

fn read_config(host: &dyn Host, path: &Path) -> Result<Vec<String>, Failure> {
    let refuse = |cause: &str| Diagnostic::error("opt-flag", format!("{} {cause}", path.display()));
    let text = String::from_utf8_lossy(&Input::read(host, path)?.text()).replace('\r', "\n");
    let words = shlex::split(&text).ok_or_else(|| refuse("has a quote that is never closed"))?;
    if words.iter().any(|word| word.starts_with(CONFIG)) {
        return Err(refuse("names another -Oconfig file, which only the command line may do").into());
    }
    Ok(words)
}

/// A warning for each value of `--specialize` whose SpecId the module lacks. The pipeline has accepted `flags`.
pub(super) fn unused_values(flags: &[String], module: &Module, name: &str) -> Vec<Diagnostic> {
    let pairs = flags.iter().filter_map(|flag| flag.strip_prefix("--specialize=")).flat_map(str::split_whitespace);
    let mut known = None;
    let warn = |pair: &str| {
        let id = match pair.split_once(':')?.0.parse().ok()? {
            SpecValue::Int(id) => u32::try_from(id).ok()?,
            SpecValue::Hex(id) => u32::try_from(id).ok()?,
            _ => return None,
        };
        let message = || format!("{name} has no constant with SpecId {id}, so `{pair}` has no effect");
        let is_known = known.get_or_insert_with(|| spec_ids(module)).contains(&id);
        (!is_known).then(|| Diagnostic::warning("opt-spec-id", message()).with_file(name))
    };
    pairs.filter_map(warn).collect()
}

fn spec_ids(module: &Module) -> HashSet<u32> {
    let decorations = module.views::<view::AnyDecorate<'_>>(Section::Annotations);
    let spec_ids = decorations.filter(|found| found.decoration == Decoration::SpecId);
    spec_ids.filter_map(|found| found.parameters.first().copied()).collect()
}

pub(super) fn help() -> String {
    let mut help = format!("{CONFIG}FILE reads flags from a file, in which `#` starts a comment.\n");
    for group in opt::pass_groups() {
        let _ = writeln!(help, "\n{}:", group.title);
        for pass in group.passes {
            let _ = writeln!(help, "  {:<44} {}", pass.to_string(), pass.summary());
        }
    }
    help
}
