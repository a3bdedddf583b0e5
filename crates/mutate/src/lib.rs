//! Finds compilers' faults with variants of a shader, and reports them as tiny modules.
//!
//! [`fuzz`] makes a variant that computes the same, with a [`Record`] that [`replay`] repeats and [`shrink`] shortens.
//! [`reduce`] makes a module as small as a test allows, whatever it then computes.
//!
//! ```
//! use spirv_kit_ir::grammar::Op;
//! use spirv_kit_mutate::{fuzz, reduce, replay};
//!
//! # let source = "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main \"main\"
//! #     %void = OpTypeVoid %action = OpTypeFunction %void
//! #     %main = OpFunction %void None %action %start = OpLabel OpReturn OpFunctionEnd";
//! # let module = spirv_kit_binary::read(&spirv_kit_text::assemble(source, &Default::default())?)?;
//! let variant = fuzz(&module, &Default::default())?;
//! assert_eq!(replay(&module, &variant.record, &Default::default())?.module, variant.module);
//!
//! let returns = |module: &spirv_kit_ir::Module| module.insts().any(|inst| inst.op() == Op::Return);
//! let reduced = reduce(&variant.module, &Default::default(), returns)?;
//! assert_eq!(reduced.module.inst_count(), module.inst_count());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cfg_editing;
mod error;
mod fuzz;
mod reduce;
mod search;

pub use error::Error;
pub use fuzz::{FuzzOptions, Kind, Record, Shrunk, Step, Variant, fuzz, replay, shrink, shrink_observed};
pub use reduce::{ReduceOptions, Reduced, reduce, reduce_observed};
pub use search::Progress;

/// Its order differs from run to run, so it is never iterated.
type Map<K, V> = hashbrown::HashMap<K, V>;
type Set<K> = hashbrown::HashSet<K>;

/// Lets `?` end a transformation whose condition does not hold.
fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
