//! The one representation of a SPIR-V module that every tool shares.
//!
//! A [`Module`] is read through [`InstRef`]s, whose operands get their names from a [`view`]. It is changed through an
//! [`Editor`], and written from nothing with a [`Builder`]. It can hold an invalid program, so an id may lack a
//! definition, or have one of the wrong kind.
//!
//! An [`Inst`], a [`Block`] or a [`Function`] is an index into one module, and a [`Node`] into one graph. Like any
//! index it can panic or name something else when it is used on another. Finishing an editor makes another module.
//!
//! ```
//! use spirv_kit_ir::grammar::{AddressingModel, Capability, ExecutionModel, MemoryModel, Version};
//! use spirv_kit_ir::{Builder, InstBuilder, Type};
//!
//! let mut builder = Builder::new(Version::V1_3);
//! builder.add_capability(Capability::Shader);
//! builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
//! let void = builder.void_type();
//! let (main, _) = builder.begin_function(void, &[]);
//! builder.return_void();
//! builder.entry_point(ExecutionModel::Vertex, main, "main", &[]);
//! let module = builder.finish()?;
//!
//! assert_eq!(module.ty(module.type_of(main)), Type::Void);
//! # Ok::<(), spirv_kit_ir::EditError>(())
//! ```

#[macro_use]
mod macros;

mod builder;
mod common;
mod decode;
mod editor;
mod entity;
mod error;
mod features;
mod flow;
#[rustfmt::skip]
mod generated;
mod header;
mod id_map;
mod inst;
mod inst_data;
mod layout;
mod load;
mod module;
mod operands;
mod packing;
mod reach;
mod types;
mod unknown;
pub mod view;
mod words;

pub use builder::{Builder, Cursor, InstSink, MaskOperand, Misuse};
pub use editor::{At, Editor, Location, RustScalar, RustValue, Use};
pub use entity::{Block, Entity, EntityMap, Function, Id, Inst};
pub use error::{DecodeError, EditError, Malformed};
pub use features::Features;
pub use flow::{Construct, ControlFlow, Dominators, Graph, Node};
pub use generated::methods::{GlslBuilder, InstBuilder, OpenClBuilder};
pub use header::Header;
pub use id_map::IdMap;
pub use inst::{InstRef, Operand};
pub use layout::{Insts, Section};
pub use load::UnknownInsts;
pub use module::Module;
pub use operands::{Operands, split_string};
pub use packing::{MatrixLayout, Packing};
pub use spirv_kit_grammar as grammar;
pub use types::{Constant, ImageType, Type};
pub use words::Words;
