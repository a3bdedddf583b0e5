//! The SPIR-V optimizer: a few general engines, with the flags of `spirv-opt` mapped onto them.
//!
//! ```
//! use spirv_kit_opt::{Pipeline, passes};
//!
//! # let source = "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main \"main\"
//! #     %void = OpTypeVoid %action = OpTypeFunction %void
//! #     %main = OpFunction %void None %action %start = OpLabel OpBranch %end %end = OpLabel OpReturn OpFunctionEnd";
//! # let mut module = spirv_kit_binary::read(&spirv_kit_text::assemble(source, &Default::default())?)?;
//! let before = module.inst_count();
//! Pipeline::performance().run(&mut module)?;
//! Pipeline::new().then(passes::merge_blocks()).then(passes::strip_debug()).run(&mut module)?;
//! assert!(module.inst_count() < before);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The built-in passes are in [`passes`](mod@passes), and a [`Pass`] of your own goes into a [`Pipeline`] like any
//! other.
//! [`Pipeline::from_flags`] is for flags that a user has typed. Passes expect a valid module, but for what
//! legalization repairs; anything else gets an [`Error`] or an unspecified module.

#[macro_use]
mod builtin;

mod analysis;
mod context;
mod dead;
mod debug_info;
mod error;
mod flow;
mod housekeeping;
mod inline;
mod interprocedural;
mod legalize;
mod limits;
mod locals;
mod loops;
mod options;
mod pass;
pub mod passes;
mod pipeline;
mod portability;
mod recipes;
mod registry;
mod resources;
mod simplify;
mod specialize;
mod unknown;
#[cfg(feature = "interp")]
mod verify;
mod view;
#[cfg(feature = "val")]
mod watch;

pub use context::Context;
pub use error::{Error, ErrorKind};
pub use options::Options;
pub use pass::{Observer, Pass};
pub use pipeline::Pipeline;
pub use registry::{Argument, PassGroup, PassInfo, pass_groups, pass_named, passes};
pub use resources::LiveInputs;
pub use specialize::{SpecValue, SpecValues, Specializer};
#[cfg(feature = "interp")]
pub use verify::{Examination, Guarantees, Verified};
#[cfg(feature = "val")]
pub use watch::{Watch, check_output};

/// What every pass needs.
mod prelude {
    pub(crate) use smallvec::SmallVec;
    pub(crate) use spirv_kit_grammar::{Capability, Decoration, Op, StorageClass, Version};
    pub(crate) use spirv_kit_ir::{
        At, Block, Constant, Construct, ControlFlow, Editor, Entity, EntityMap, Function, Id, Inst, InstBuilder,
        InstRef, Module, Node, Operands, Section, Type, Words,
    };

    pub(crate) use crate::analysis::EditorExt;
    pub(crate) use crate::analysis::queries::{ConstructExt, FlowExt, ModuleExt};
    pub(crate) use crate::{Context, Error, view};

    /// A table for one function's ids or instructions. Its order means nothing, so it is never iterated.
    pub(crate) type Map<K, V> = hashbrown::HashMap<K, V, foldhash::fast::FixedState>;
    pub(crate) type Set<K> = hashbrown::HashSet<K, foldhash::fast::FixedState>;
    pub(crate) type Result<T = ()> = std::result::Result<T, Error>;
}
