//! The SPIR-V validator: every independent mistake of a module, in one run.
//!
//! ```
//! use spirv_kit_grammar::{TargetEnv, Version};
//!
//! let module = spirv_kit_ir::Module::new(Version::V1_6);
//! let error = spirv_kit_val::validate(&module, TargetEnv::Vulkan1_0).unwrap_err();
//! let rule = spirv_kit_val::rule_named(error.problems()[0].code).unwrap();
//! assert_eq!(rule.code(), "version-too-new");
//!
//! let mut options = spirv_kit_val::Options::from(TargetEnv::Vulkan1_0);
//! options.allowed.push(rule.code().to_owned());
//! let others = spirv_kit_val::validate(&module, options).unwrap_err();
//! assert!(others.problems().iter().all(|problem| problem.code != rule.code()));
//! ```
//!
//! To read the code, start at `run_phases` in this file. Each file of rules declares them with `rules!` and checks
//! them with `ensure!`, both in `macros.rs`, and asks its questions of the `Context`.

#[macro_use]
mod macros;

mod built_ins;
mod context;
mod decorations;
mod entry;
mod environment;
mod error;
mod families;
mod flow;
mod ids;
mod inst;
mod layout;
mod memory;
mod ops;
mod options;
mod remedies;
mod report;
mod requirements;
mod rule;
mod small_set;
mod usual;
mod vulkan;

use spirv_kit_diagnostic::Diagnostic;
use spirv_kit_ir::{Module, UnknownInsts};

use context::Context;
pub use error::Error;
pub use options::{DescriptorLayout, Limits, Options};
use report::{Check, Found, RuleKind, Wanted};
pub use rule::{Rule, rule_named, rules};

/// The hot loops have tables for the opcodes below this, which are nearly all of any module.
const COMMON_OPCODES: usize = 512;

rules! {
    include layout, ids, requirements, flow, inst, memory, ops, built_ins, decorations, entry, environment, vulkan;

    /// Every instruction has the operands that the grammar gives its opcode.
    MALFORMED_INSTRUCTION;
}

/// Checks a module against the rules of SPIR-V and of a target environment.
///
/// # Errors
/// With a problem for each independent mistake, up to [`Options::max_errors`].
pub fn validate(module: &Module, options: impl Into<Options>) -> Result<(), Error> {
    let errors = check(module, &options.into(), Wanted::Errors).errors;
    if errors.is_empty() { Ok(()) } else { Err(Error(errors)) }
}

/// As [`validate`], with warnings too: the errors come first, and the module is valid if there are none.
///
/// A warning is a breach of a specification that compilers commit and drivers tolerate.
pub fn diagnose(module: &Module, options: impl Into<Options>) -> Vec<Diagnostic> {
    let Found { mut errors, warnings } = check(module, &options.into(), Wanted::ErrorsAndWarnings);
    errors.extend(warnings);
    errors
}

fn check(module: &Module, options: &Options, wanted: Wanted) -> Found {
    // The rules compare handles to learn which instruction comes first, and after edits they are out of order.
    if !module.is_packed() {
        return match Module::from_body(*module.header(), module.body().into_owned(), UnknownInsts::Keep) {
            Ok(packed) => check(&packed, options, wanted),
            Err(error) => Found { errors: Error::undecodable(&MALFORMED_INSTRUCTION, &error).0, warnings: Vec::new() },
        };
    }
    // An unknown instruction may define or use any id, so no other verdict could be trusted.
    if let Err(error) = module.check_known() {
        return Found { errors: Error::undecodable(&requirements::NEWER_THAN_GRAMMAR, &error).0, warnings: Vec::new() };
    }
    let mut found = run_phases(module, options, wanted);
    if !found.errors.is_empty() {
        remedies::suggest(&mut found.errors, options, |other| run_phases(module, other, Wanted::Errors).errors);
    }
    found
}

fn run_phases(module: &Module, options: &Options, wanted: Wanted) -> Found {
    let mut cx = Context::new(module, options, wanted);
    if check_structure(&mut cx).is_ok() {
        check_meaning(&cx);
    }
    cx.finish()
}

/// The phases that fill in the context. Each stops validation at a mistake that would mislead those after it.
fn check_structure(cx: &mut Context) -> Check {
    cx.start_checking(RuleKind::SingleInstruction);
    // First, because all that follows takes functions and blocks to be whole, and ids to be within the bound.
    layout::check(cx)?;
    // Before the walk over the operands, which asks about ids that are defined later.
    cx.index()?;
    // Afterwards no type contains itself, so any rule can follow types without a guard.
    ids::check(cx)?;
    // Last, because it follows the calls that the walk has gathered.
    cx.link_entry_points();
    Ok(())
}

/// The phases that only read the context. Each runs whatever the others have found.
///
/// Errors are sorted by instruction in the end, so the order decides only which of two complaints about one mistake
/// is kept: the earlier.
fn check_meaning(cx: &Context) {
    // Before instructions are poisoned, so that a wrong mode or decoration is reported even if its target is broken.
    cx.start_checking(RuleKind::Relation);
    entry::check_declarations(cx);
    decorations::check_each(cx);

    // An instruction's own rules say best what is wrong with it. They also note which stages it demands.
    cx.start_checking(RuleKind::SingleInstruction);
    inst::check_all(cx);

    // These come after it, so that they keep quiet about types and variables that are broken in themselves.
    cx.start_checking(RuleKind::Relation);
    ops::check_module(cx);
    built_ins::check(cx);
    decorations::check_together(cx);
    // This holds the noted demands against the entry points, so no phase after it may note one.
    entry::check_uses(cx);
    vulkan::check(cx);
}
