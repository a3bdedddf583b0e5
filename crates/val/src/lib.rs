//! The SPIR-V validator. It checks the module's header.

mod options;

use std::fmt;

pub use options::{Limits, Options};
use spirv_kit_diagnostic::Diagnostic;
use spirv_kit_ir::Module;

/// A rule that a module can break.
#[derive(Debug)]
pub struct Rule {
    code: &'static str,
    vuid: Option<&'static str>,
    explanation: &'static str,
}

impl Rule {
    /// Its stable name.
    pub fn code(&self) -> &'static str {
        self.code
    }

    /// Vulkan's name for it.
    pub fn vuid(&self) -> Option<&'static str> {
        self.vuid
    }

    /// What it demands, and how to fix a breach.
    pub fn explanation(&self) -> &'static str {
        self.explanation
    }
}

static VERSION: Rule = Rule {
    code: "header-version",
    vuid: None,
    explanation: "An environment takes modules up to one version of SPIR-V. Compile for it, or choose a later one.",
};

/// The rule with this code or VUID.
pub fn rule(name: &str) -> Option<&'static Rule> {
    [&VERSION].into_iter().find(|rule| rule.code == name || rule.vuid == Some(name))
}

/// Why a module is invalid; never empty.
#[derive(Clone, Debug)]
pub struct Errors(Vec<Diagnostic>);

impl IntoIterator for Errors {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Display for Errors {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|error| writeln!(formatter, "{error}"))
    }
}

impl std::error::Error for Errors {}

/// Checks a module.
///
/// # Errors
/// If it breaks a rule.
pub fn validate(module: &Module, options: impl Into<Options>) -> Result<(), Errors> {
    let Options { target_env, allowed, .. } = options.into();
    if module.version() <= target_env.version() || allowed.iter().any(|name| name == VERSION.code) {
        return Ok(());
    }
    let message =
        format!("the module is SPIR-V {}, and {target_env} stops at {}", module.version(), target_env.version());
    Err(Errors(vec![Diagnostic::error(VERSION.code, message)]))
}
