//! What a SPIR-V module asks of its host: entry points, resources, interfaces and layouts.
//!
//! ```
//! use spirv_kit_reflect::{Reflection, ResourceKind};
//!
//! let source = r#"OpCapability Shader
//!                 OpMemoryModel Logical GLSL450
//!                 OpName %light "light"
//!                 OpDecorate %light DescriptorSet 0
//!                 OpDecorate %light Binding 3
//!                 OpDecorate %Light Block
//!                 OpMemberDecorate %Light 0 Offset 0
//!        %float = OpTypeFloat 32
//!         %vec3 = OpTypeVector %float 3
//!        %Light = OpTypeStruct %vec3
//!      %pointer = OpTypePointer Uniform %Light
//!        %light = OpVariable %pointer Uniform"#;
//! let module = spirv_kit_binary::read(&spirv_kit_text::assemble(source, &Default::default())?)?;
//! let reflection = Reflection::new(&module)?;
//! let light = reflection.resources().next().unwrap();
//! assert_eq!((light.kind, light.binding, light.size), (ResourceKind::UniformBuffer, Some(3), Some(12)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod allowance;
mod annotations;
mod comparisons;
mod constants;
mod entry_points;
mod error;
#[cfg(feature = "json")]
mod json;
mod layout;
mod queries;
mod resources;
mod spelling;
mod table;
mod types;
mod usage;

use std::borrow::Cow;

use hashbrown::HashMap;
use spirv_kit_ir::grammar::Decoration;
use spirv_kit_ir::{Id, Module, Section};

use allowance::Allowance;
use annotations::Annotations;
pub use comparisons::compared_variables;
pub use constants::{DefaultValues, ScalarValue, SpecConstant};
pub use entry_points::{EntryPoint, WorkgroupSize};
pub use error::Error;
pub use layout::{Member, StructLayout};
pub use queries::{ActiveBuiltIn, BufferRange};
pub use resources::{Access, Qualifiers, Resource, ResourceKind};
pub use spelling::{stage_from_name, stage_name};
pub use types::{DataType, Dimension, Element, Image, Length, Scalar, ScalarKind};
pub use usage::{Usage, VariableUse, reached_instructions};

/// The most dimensions that an array may have.
pub const MAX_DIMENSIONS: usize = 255;

/// An index of a module, which answers questions about its interface. The module need not be valid.
///
/// Sizes that depend on specialization are those of the constants' defaults.
#[derive(Clone, Debug)]
pub struct Reflection<'m> {
    module: &'m Module,
    annotations: Annotations<'m>,
    defaults: DefaultValues,
    structs: HashMap<Id, layout::Summary>,
    /// The constant that is the `WorkgroupSize` built-in.
    workgroup_built_in: Option<Id>,
}

impl<'m> Reflection<'m> {
    /// Indexes a module's declarations. Function bodies are read only when asked about.
    ///
    /// # Errors
    /// If a type contains itself or something undeclared, or the module is past a limit.
    pub fn new(module: &'m Module) -> Result<Self, Error> {
        types::check(module)?;
        let mut allowance = Allowance::of(module);
        let mut reflection = Self {
            module,
            annotations: Annotations::new(module, &mut allowance)?,
            defaults: DefaultValues::new(module),
            structs: HashMap::new(),
            workgroup_built_in: None,
        };
        reflection.spend_on_types(&mut allowance)?;
        reflection.workgroup_built_in = reflection.find_workgroup_built_in();
        for id in module.section(Section::Globals).map(|inst| inst.id()) {
            reflection.summarize_struct(id);
        }
        Ok(reflection)
    }

    /// The module.
    pub fn module(&self) -> &'m Module {
        self.module
    }

    /// The `OpName` of an id, unless that is empty. Bytes that are not UTF-8 are replaced.
    pub fn name(&self, id: Id) -> Option<Cow<'m, str>> {
        self.annotations.name(id, None)
    }

    /// The first parameter of a decoration of `id`, or 1 if the decoration is there and has none.
    pub fn decoration(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.annotations.decoration(id, None, decoration)
    }

    /// [`decoration`](Self::decoration) for a member of a struct type.
    pub fn member_decoration(&self, id: Id, member: u32, decoration: Decoration) -> Option<u32> {
        self.annotations.decoration(id, Some(member), decoration)
    }

    fn has(&self, id: Id, decoration: Decoration) -> bool {
        self.decoration(id, decoration).is_some()
    }
}
