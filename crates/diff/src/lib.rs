//! A diff of two modules' disassembly that matches ids by meaning, so that renumbering shows nothing.
//!
//! The new module is first renumbered into the old one's ids, and then the two texts are compared line by line. So
//! however good or bad a match is, the diff is true: its kept and removed lines are the old module's disassembly, and
//! its kept and added lines are the new one's. Neither module need be valid. Time is near-linear.
//!
//! ```
//! use spirv_kit_diff::{Options, diff};
//!
//! # let module = |text| spirv_kit_binary::read(&spirv_kit_text::assemble(text, &Default::default()).unwrap());
//! let old = module("%float = OpTypeFloat 32  %one = OpConstant %float 1")?;
//! let new = module("%bool = OpTypeBool  %float = OpTypeFloat 32  %one = OpConstant %float 1")?;
//! let mut options = Options::default();
//! options.header = false;
//! options.indent = false;
//! let text = diff(&old, &new, &options).to_text(false);
//! assert_eq!(text, b"+%3 = OpTypeBool\n %1 = OpTypeFloat 32\n %2 = OpConstant %1 1\n");
//! # Ok::<(), spirv_kit_binary::Error>(())
//! ```

mod align;
mod fingerprint;
mod identity;
mod listing;
mod matching;
mod renumber;

use spirv_kit_ir::Module;
use spirv_kit_text::{DisassembleOptions, disassemble_module};

pub use listing::{Change, Diff, IdPair, Line};

/// How to match ids, and how to show the modules.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Options {
    /// Starts with the modules' headers, as comments.
    pub header: bool,
    /// Lines the opcodes up in one column.
    pub indent: bool,
    /// Descriptor sets and bindings have no say in which variables match. Changes to them are still shown.
    pub ignore_set_binding: bool,
    /// The same for locations.
    pub ignore_location: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { header: true, indent: true, ignore_set_binding: false, ignore_location: false }
    }
}

/// The lines that turn `old` into `new`, in the ids of `old`.
pub fn diff(old: &Module, new: &Module, options: &Options) -> Diff {
    let partners = matching::match_ids(old, new, options);
    let renumbered = renumber::into_old_ids(old, new, partners);

    let mut style = DisassembleOptions::default();
    style.header = options.header;
    style.indent = options.indent;
    // A friendly name would spread one change, such as that of a type, over every line that mentions it.
    style.friendly_names = false;
    let old_text = disassemble_module(old, &style);
    match renumbered {
        Some((module, ids)) => Diff::of_texts(old_text, disassemble_module(&module, &style), Some(ids)),
        None => Diff::of_texts(old_text, disassemble_module(new, &style), None),
    }
}
