//! What bounds the stack, time and memory of a translation. docs/glsl.md states them.
//!
//! Walks over the tree recurse, so each kind of nesting has a limit. A small module can also ask for much work, as a
//! null array of arrays does: whatever repeats for another reason than the module's length calls [`Program::spend`].

use spirv_kit_ir::Module;

use crate::error::Result;
use crate::tree::Program;
use crate::{Error, ErrorKind};

/// How deep statements may nest in the module.
pub(crate) const MAX_NESTING: usize = 256;
/// How deep types may nest; the limit that SPIR-V sets for structures.
pub(crate) const MAX_TYPE_DEPTH: u16 = 255;
/// How deep an expression may nest that no temporary can cut: the path into a type has up to two steps for each level.
pub(crate) const MAX_EXPRESSION_DEPTH: u16 = 600;
/// Four times what SPIR-V promises.
pub(crate) const MAX_ARGUMENTS: usize = 1020;
/// Longer names are cut: some compilers refuse them.
pub(crate) const MAX_NAME: usize = 200;

/// What one translation may take.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    /// Expressions, operands and other steps of work. An ordinary module takes about four for each of its words.
    pub(crate) steps: usize,
    pub(crate) bytes_of_text: usize,
}

impl Allowance {
    pub(crate) fn of(module: &Module) -> Self {
        let words = module.body().len();
        Self { steps: words.saturating_mul(16) + (1 << 21), bytes_of_text: words.saturating_mul(64) + (1 << 26) }
    }
}

impl Program<'_> {
    /// Counts `steps` of work beside the size of the tree, and fails once the two pass the allowance.
    #[inline]
    pub(crate) fn spend(&self, steps: usize) -> Result<()> {
        self.spent.set(self.spent.get().saturating_add(steps));
        if self.spent.get().saturating_add(self.size()) <= self.allowance.steps {
            return Ok(());
        }
        Err(self.past_limit(format_args!("the translation would take more than {} steps", self.allowance.steps)))
    }

    #[cold]
    pub(crate) fn past_limit(&self, message: impl std::fmt::Display) -> Error {
        self.error(ErrorKind::Limit, message)
    }
}
