//! The flags that name passes: on the command line, in a file, and in the help.

use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::path::Path;

use clap::Args;
use spirv_kit::Diagnostic;
use spirv_kit::opt::{self, Argument};

use super::Optimize;
use crate::commands::Failure;
use crate::host::Host;
use crate::input::Input;

/// The hidden option that carries each flag of a pass.
pub(super) const MARK: &str = "pass";
/// The one that carries each argument of a line with `-Oconfig`.
pub(super) const DEFERRED: &str = "deferred";
const CONFIG: &str = "-Oconfig=";

fn needs_argument(flag: &str) -> bool {
    opt::pass_named(flag).is_some_and(|pass| matches!(pass.argument(), Argument::Required(_)))
}

/// Whatever is not one of the command's own options is taken for a pass, so that the registry can name the nearest.
fn is_pass(arg: &str) -> bool {
    let flag = arg.split('=').next().unwrap_or(arg);
    let is_unknown = |long: &str| {
        let mut command = Optimize::augment_args(clap::Command::new("")).version("");
        command.build();
        let distance = |other: &str| strsim::damerau_levenshtein(other.trim_start_matches('-'), long);
        let nearest_option = command.get_arguments().filter_map(clap::Arg::get_long).map(distance).min();
        opt::groups().flat_map(|group| group.passes).map(|pass| distance(pass.flag())).min() < nearest_option
    };
    let is_common = matches!(flag, "--" | "--target-env" | "--skip-validation");
    flag.starts_with("-O")
        || opt::pass_named(flag).is_some()
        || !is_common && flag.strip_prefix("--").is_some_and(is_unknown)
}

pub(super) fn mark(args: Vec<OsString>) -> Vec<OsString> {
    // A file may hold any flag, so the line is parsed once the files have been read.
    if args.iter().any(|arg| config_path(arg).is_some()) {
        return args.into_iter().flat_map(|arg| [format!("--{DEFERRED}").into(), arg]).collect();
    }
    let (mut args, mut marked) = (args.into_iter(), Vec::new());
    while let Some(arg) = args.next() {
        match arg.to_str() {
            Some("--") => marked.extend([arg].into_iter().chain(&mut args)),
            Some(flag) if is_pass(flag) => {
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
    let mut expanded = Vec::new();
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

pub(super) fn help() -> String {
    let mut help = format!("{CONFIG}FILE reads flags from a file, in which `#` starts a comment.\n");
    for group in opt::groups() {
        let _ = writeln!(help, "\n{}:", group.title);
        for pass in group.passes {
            let _ = writeln!(help, "  {:<44} {}", pass.to_string(), pass.summary());
        }
    }
    help
}
