//! The driver in the shape of SPIRV-Cross's interfaces, on which the C functions and the C++ classes stand.
//!
//! Ids, types and lists of resources mean what they mean there, and its [conventions](Target::follow_spirv_cross) hold.
//! Its clients ask many small questions between edits, so names and decorations are kept in an index.
//!
//! ```
//! use spirv_kit_driver::compat::{Backend, Compiler, ParsedModule, ResourceType};
//! use spirv_kit_grammar::Decoration;
//!
//! let source = r#"OpCapability Shader
//!                 OpMemoryModel Logical GLSL450
//!                 OpEntryPoint Vertex %main "main" %weight
//!                 OpName %weight "weight"
//!                 OpDecorate %weight Location 0
//!         %void = OpTypeVoid
//!        %float = OpTypeFloat 32
//!      %pointer = OpTypePointer Input %float
//!       %weight = OpVariable %pointer Input
//!           %fn = OpTypeFunction %void
//!         %main = OpFunction %void None %fn
//!        %entry = OpLabel
//!                 OpReturn
//!                 OpFunctionEnd"#;
//! let parsed = ParsedModule::from_words(&spirv_kit_text::assemble(source, &Default::default())?)?;
//! let mut compiler = Compiler::new(&parsed, Backend::Glsl);
//! let input = compiler.resources(None)?.listed[0].clone();
//! assert_eq!((input.0, &*input.1.name), (ResourceType::StageInput, c"weight"));
//! let id = input.1.id;
//! compiler.set_decoration(id.into(), Decoration::Location, 5)?;
//! assert!(compiler.compile()?.contains("layout(location = 5) in float weight;"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod activity;
mod annotate;
mod constants;
mod details;
mod entry_points;
mod final_names;
mod index;
mod layout;
mod options;
mod resources;
mod retarget;
mod samplers;
mod sources;
mod translate;
mod types;

use std::ffi::CString;
use std::fmt;
use std::sync::{Arc, OnceLock};

use spirv_kit_grammar::Capability;
use spirv_kit_ir::{Id, Module, Section, view};
use spirv_kit_reflect::{DefaultValues, Usage};

pub use self::activity::VariableSet;
pub use self::constants::{Constant, SpecializationConstant};
pub use self::details::{ConstantDetails, EntryPointDetails, TypeDetails};
use self::final_names::FinalNames;
use self::index::Index;
pub use self::index::Subject;
pub use self::layout::BufferRange;
pub use self::options::{OptionGroup, OptionValues, c_options};
pub use self::resources::{BuiltInResource, Resource, ResourceType, Resources};
pub use self::sources::{LineMarker, Source};
pub use self::types::{ArrayDimension, BaseType, FlatType};
use crate::{Error, Output, Result, State, Target};

/// What a compiler writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// Nothing: it only reflects.
    None,
    /// GLSL, ESSL or Vulkan GLSL.
    Glsl,
    /// HLSL.
    Hlsl,
    /// The Metal Shading Language.
    Msl,
    /// WGSL, which SPIRV-Cross lacks. Its own options have no numbers, and are set by name.
    Wgsl,
    /// A description of the module, as `spvc --reflect` prints it.
    #[cfg(feature = "json")]
    Json,
}

/// A module with an index of its names and decorations. Any number of compilers share it.
#[derive(Clone, Debug)]
pub struct ParsedModule {
    module: Arc<Module>,
    /// A client that only translates never needs it.
    index: Arc<OnceLock<Index>>,
}

impl ParsedModule {
    /// Takes a module, which need not be valid.
    pub fn new(module: Module) -> Self {
        Self { module: Arc::new(module), index: Arc::default() }
    }

    /// [`new`](Self::new) for the words of a binary.
    ///
    /// # Errors
    /// If the words are not a module.
    pub fn from_words(words: &[u32]) -> Result<Self> {
        Ok(Self::new(spirv_kit_binary::read(words)?))
    }

    /// The module.
    pub fn module(&self) -> &Module {
        &self.module
    }

    #[inline]
    fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::new(&self.module))
    }
}

/// A module to reflect on, edit and translate.
#[derive(Clone, Debug)]
pub struct Compiler {
    parsed: ParsedModule,
    /// It has the edited module, and the target with all options but the `numbered` ones.
    driver: crate::Compiler,
    backend: Backend,
    /// The names and decorations once one has been changed. An edit goes both here and to the driver.
    edited_index: Option<Index>,
    numbered: OptionValues,
    /// The position of the current entry point among the module's.
    entry_position: usize,
    facts: Facts,
    enabled_variables: Option<VariableSet>,
    /// What the last translation gave.
    output: Option<Output>,
    final_names: OnceLock<FinalNames>,
    /// Final names that no longer hold, and that the caller may still point to.
    former_names: Vec<CString>,
}

/// What is worked out when it is first asked for.
#[derive(Clone, Debug, Default)]
struct Facts {
    usage: OnceLock<Usage>,
    compared: OnceLock<Vec<Id>>,
    defaults: OnceLock<DefaultValues>,
    mentions: OnceLock<details::Mentions>,
}

impl Compiler {
    /// A compiler for the module's first entry point. It copies the module only when that is edited.
    pub fn new(parsed: &ParsedModule, backend: Backend) -> Self {
        let state = State::Finished(Arc::clone(&parsed.module));
        let target = options::default_target(backend);
        Self {
            parsed: parsed.clone(),
            driver: crate::Compiler { state, target, in_use: Vec::new(), renamed: Vec::new() },
            backend,
            edited_index: None,
            numbered: OptionValues::new(backend),
            entry_position: 0,
            facts: Facts::default(),
            enabled_variables: None,
            output: None,
            final_names: OnceLock::new(),
            former_names: Vec::new(),
        }
    }

    /// What it writes.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// The module with all edits.
    pub fn module(&self) -> &Module {
        self.driver.module()
    }

    /// The target and its options, on top of which the [installed ones](Self::install_options) are set.
    ///
    /// # Errors
    /// If the backend is not a shading language.
    pub fn target(&self) -> Result<&Target> {
        self.check_translates()?;
        Ok(self.driver.target())
    }

    /// [`target`](Self::target), to change.
    ///
    /// # Errors
    /// If the backend is not a shading language.
    pub fn target_mut(&mut self) -> Result<&mut Target> {
        self.check_translates()?;
        Ok(self.driver.target_mut())
    }

    /// The capabilities that the module declares, in its order.
    pub fn capabilities(&self) -> impl Iterator<Item = Capability> {
        self.module().views::<view::Capability<'_>>(Section::Capabilities).map(|declared| declared.capability)
    }

    /// The extensions that the module declares, in its order.
    pub fn extensions(&self) -> impl Iterator<Item = &[u8]> {
        self.module().views::<view::Extension<'_>>(Section::Extensions).map(|declared| declared.name)
    }

    fn check_translates(&self) -> Result<()> {
        if OptionGroup::Common.applies_to(self.backend) {
            Ok(())
        } else {
            Err(bad_argument("this backend writes no shading language"))
        }
    }

    fn defaults(&self) -> &DefaultValues {
        self.facts.defaults.get_or_init(|| DefaultValues::new(self.module()))
    }
}

#[cold]
fn bad_argument(message: impl fmt::Display) -> Error {
    Error::BadArgument(message.to_string())
}
