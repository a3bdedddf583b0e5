//! The SPIR-V grammar: opcodes, operands, enumerants, extended instruction sets and target environments.
//!
//! [`Op`], [`Capability`] and the other enums are open: they hold any number, so a value from a newer grammar survives
//! a trip through them. All tables are flat statics that refer to each other by offset, and cost nothing at start-up.
//!
//! ```
//! use spirv_kit_grammar::{Capability, Op};
//!
//! let op = Op::from_name(b"OpDPdxFine").unwrap();
//! assert_eq!(op.info().unwrap().requirements().capabilities(), [Capability::DerivativeControl]);
//! assert!(op.effects().is_convergent());
//! ```

#[macro_use]
mod macros;

mod effects;
mod ext_inst;
#[rustfmt::skip]
mod generated;
mod instruction;
#[cfg(feature = "spirv")]
mod interop;
mod lookup;
mod operand;
mod padded;
mod requirements;
mod rows;
mod shape;
mod span;
mod target_env;
mod version;

pub use effects::Effects;
pub use generated::*;
pub use instruction::{InstInfo, Op};
#[cfg(feature = "spirv")]
pub use interop::UnknownValue;
pub use operand::{Category, Enum, Enumerant, OperandInfo, OperandKind, Quantifier};
pub use padded::PaddedName;
pub use requirements::{Extension, Requirements};
pub use shape::Shape;
pub use target_env::{Family, TargetEnv, UnknownTargetEnv};
pub use version::Version;

/// The release of SPIRV-Headers from which the tables were generated. The grammar files do not state it.
pub const RELEASE: &str = "1.4.363.0";

/// The vendor and tool that registered `tool`, which is the high half of a module's generator word.
pub fn generator_name(tool: u16) -> Option<&'static str> {
    let index = GENERATORS.binary_search_by_key(&tool, |&(tool, _)| tool).ok()?;
    Some(GENERATORS[index].1.text())
}
