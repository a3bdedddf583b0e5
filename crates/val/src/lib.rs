//! The SPIR-V validator: every independent mistake of a module, in one run.
//!
//! ```
//! use spirv_kit_grammar::{TargetEnv, Version};
//!
//! let module = spirv_kit_ir::Module::new(Version::V1_6);
//! let errors = spirv_kit_val::validate(&module, TargetEnv::Vulkan1_0).unwrap_err();
//! let rule = spirv_kit_val::rule(errors[0].code).unwrap();
//! assert_eq!(rule.code(), "version-too-new");
//! ```

#[macro_use]
mod macros;

mod built_ins;
mod context;
mod decorations;
mod entry;
mod environment;
mod flow;
mod ids;
mod inst;
mod layout;
mod memory;
mod ops;
mod options;
mod report;
mod requirements;
mod rule;
mod small_set;

use spirv_kit_ir::{Module, UnknownInsts};

use context::Context;
pub use options::{Limits, Options};
pub use report::Errors;
pub use rule::{Rule, rule, rules};

/// What every file of rules needs.
mod prelude {
    pub(crate) use spirv_kit_grammar::*;
    pub(crate) use spirv_kit_ir::{Entity, Id, InstRef, Section, Type, view};

    pub(crate) use crate::Rule;
    pub(crate) use crate::context::{Context, Decorated, Demand, EntryPoint, Form, Holds, Kind, Stages, Ty};
    pub(crate) use crate::report::{Check, Stop, WholeModule, one_of};
}

rules! {
    include layout, ids, requirements, flow, inst, memory, ops, built_ins, decorations, entry, environment;

    /// Every instruction has the operands that the grammar gives its opcode. An edit left one that does not.
    MALFORMED_INSTRUCTION;
}

/// Checks a module against the rules of SPIR-V and of a target environment.
///
/// # Errors
/// One for each independent mistake, in the order of the instructions, up to [`Options::max_errors`].
pub fn validate(module: &Module, options: impl Into<Options>) -> Result<(), Errors> {
    run(module, &options.into())
}

fn run(module: &Module, options: &Options) -> Result<(), Errors> {
    if !module.is_packed() {
        return match Module::from_body(*module.header(), module.body().into_owned(), UnknownInsts::Keep) {
            Ok(packed) => run(&packed, options),
            Err(error) => Err(Errors::undecodable(&MALFORMED_INSTRUCTION, &error)),
        };
    }
    let mut cx = Context::new(module, options);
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
    }
    cx.finish()
}
