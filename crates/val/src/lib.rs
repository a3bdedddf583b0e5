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

#[macro_use]
mod macros;

mod built_ins;
mod context;
mod decorations;
mod entry;
mod environment;
mod error;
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
mod vulkan;

use spirv_kit_diagnostic::Diagnostic;
use spirv_kit_ir::{Module, UnknownInsts};

use context::Context;
pub use error::Error;
pub use options::{DescriptorLayout, Limits, Options};
use report::{Found, Wanted};
pub use rule::{Rule, rule_named, rules};

/// What every file of rules needs.
mod prelude {
    pub(crate) use spirv_kit_grammar::*;
    pub(crate) use spirv_kit_ir::{Entity, Id, InstRef, Section, Type, view};

    pub(crate) use crate::Rule;
    pub(crate) use crate::context::{Context, Decorated, Demand, EntryPoint, Form, Holds, Kind, Stages, Ty};
    pub(crate) use crate::report::{Check, Stop, WholeModule, one_of};
}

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
    if !module.is_packed() {
        return match Module::from_body(*module.header(), module.body().into_owned(), UnknownInsts::Keep) {
            Ok(packed) => check(&packed, options, wanted),
            Err(error) => Found { errors: Error::undecodable(&MALFORMED_INSTRUCTION, &error).0, warnings: Vec::new() },
        };
    }
    if let Err(error) = module.check_known() {
        return Found { errors: Error::undecodable(&requirements::NEWER_THAN_GRAMMAR, &error).0, warnings: Vec::new() };
    }
    let mut found = run(module, options, wanted);
    if !found.errors.is_empty() {
        remedies::suggest(&mut found.errors, options, |other| run(module, other, Wanted::Errors).errors);
    }
    found
}

fn run(module: &Module, options: &Options, wanted: Wanted) -> Found {
    let mut cx = Context::new(module, options);
    cx.report.wanted = wanted;
    cx.report.poisons.set(true);
    // The later phases rely on functions and blocks that are whole, and on types that do not contain themselves.
    if layout::check(&cx).is_ok() && cx.index().is_ok() && ids::check(&mut cx).is_ok() {
        cx.link_entry_points();
        cx.report.poisons.set(false);
        entry::check_declarations(&cx);
        decorations::check_each(&cx);
        cx.report.poisons.set(true);
        inst::check_all(&cx);
        cx.report.poisons.set(false);
        ops::check_module(&cx);
        built_ins::check(&cx);
        decorations::check_together(&cx);
        entry::check_uses(&cx);
        vulkan::check(&cx);
    }
    cx.finish()
}
