//! The driver behind `spvc`: validate a module, transform and optimize it, reflect on it and edit it, then emit it.
//!
//! ```
//! use spirv_kit_driver::{Compiler, Options, Target};
//! use spirv_kit_grammar::Decoration;
//!
//! let source = r#"OpCapability Shader
//!                 OpMemoryModel Logical GLSL450
//!                 OpEntryPoint Vertex %main "main" %weight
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
//! let words = spirv_kit_text::assemble(source, &Default::default())?;
//! let mut compiler = Compiler::from_words(&words, Target::Vulkan(Default::default()), &Options::default())?;
//! let input = compiler.reflect()?.resources().next().unwrap().id;
//! compiler.set_decoration(input, Decoration::Location, 5)?;
//! let edited = spirv_kit_binary::read(compiler.compile()?.words().unwrap())?;
//! assert_eq!(spirv_kit_reflect::Reflection::new(&edited)?.decoration(input, Decoration::Location), Some(5));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod compat;
mod edit;
mod error;
mod fuzzing;
mod initializers;
#[cfg(feature = "json")]
mod json;
mod link;
mod options;
mod prepare;
mod target;
mod tidy;
mod vulkan;
mod webgpu;
mod workgroup_count;

use std::borrow::Cow;
use std::sync::Arc;

use spirv_kit_grammar::ExecutionModel;
use spirv_kit_ir::{Editor, Id, Module, view};
use spirv_kit_reflect::{EntryPoint, Reflection};

pub use self::error::Error;
pub use self::link::link;
pub use self::options::{Environment, Optimization, Options};
pub use self::target::{Output, Target};
pub use self::vulkan::VulkanOptions;

type Result<T, E = Error> = std::result::Result<T, E>;

/// A module on its way to a target. The ids that reflection gives hold for edits and for the output.
#[derive(Clone, Debug)]
pub struct Compiler {
    state: State,
    target: Target,
    /// For the function of each entry point, the variables that it used before the module was optimized.
    in_use: Vec<(Id, Vec<Id>)>,
    /// The ids that the caller has named.
    renamed: Vec<Id>,
}

/// A transform between environments renumbers the ids, and then there is nothing to remember them by.
fn resources_in_use(module: &Module, options: &Options) -> Vec<(Id, Vec<Id>)> {
    let keeps_ids = options.target_env.is_none() || options.target_env == options.source_env;
    if options.optimization == Optimization::None || !keeps_ids {
        return Vec::new();
    }
    module.entry_points().map(|entry| (entry.entry_point, module.used_variables(entry.entry_point))).collect()
}

/// Opening an editor rewrites a module a little, so that waits for the first edit.
#[derive(Clone, Debug)]
enum State {
    Finished(Arc<Module>),
    Open(Box<Editor>),
}

impl Compiler {
    /// Validates, optimizes and transforms a module as the options say.
    ///
    /// # Errors
    /// If it is invalid, no transform leads to the target environment, or it lacks the target's entry point.
    pub fn new(module: Module, target: Target, options: &Options) -> Result<Self> {
        let in_use = resources_in_use(&module, options);
        let module = prepare::prepare(module, options)?;
        let compiler = Self { state: State::Finished(Arc::new(module)), target, in_use, renamed: Vec::new() };
        if target::chooses_entry_point(compiler.target.common()) {
            compiler.entry_point()?;
        }
        Ok(compiler)
    }

    /// [`new`](Self::new) for the words of a binary.
    ///
    /// # Errors
    /// Also if the words are not a module.
    pub fn from_words(words: &[u32], target: Target, options: &Options) -> Result<Self> {
        Self::new(spirv_kit_binary::read(words)?, target, options)
    }

    /// The module as it is now.
    pub fn module(&self) -> &Module {
        match &self.state {
            State::Finished(module) => module,
            State::Open(editor) => editor,
        }
    }

    /// The target and its options.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The target and its options, to change before compiling.
    pub fn target_mut(&mut self) -> &mut Target {
        &mut self.target
    }

    /// Reflects on the module as it is now.
    ///
    /// # Errors
    /// If a type of an unvalidated module is malformed.
    pub fn reflect(&self) -> Result<Reflection<'_>> {
        Ok(Reflection::new(self.module())?)
    }

    /// The entry point that has been chosen, or else the module's first.
    ///
    /// # Errors
    /// If the module has no such entry point.
    pub fn entry_point(&self) -> Result<EntryPoint<'_>> {
        let common = self.target.common();
        Ok(self.reflect()?.entry_point(common.entry_point.as_deref(), common.stage)?)
    }

    /// Chooses the entry point. The stage decides among several of one name.
    ///
    /// # Errors
    /// If the module has no such entry point. The earlier choice then stays.
    pub fn set_entry_point(&mut self, name: &str, stage: Option<ExecutionModel>) -> Result<()> {
        self.reflect()?.entry_point(Some(name), stage)?;
        let common = self.target.common_mut();
        (common.entry_point, common.stage) = (Some(name.to_owned()), stage);
        Ok(())
    }

    /// Emits the module as it is now. Edits and more compiling may follow.
    ///
    /// # Errors
    /// If the target cannot express the module.
    pub fn compile(&self) -> Result<Output> {
        self.compile_for(self.target.clone())
    }

    /// `target` is the compiler's own, or that with more options.
    fn compile_for(&self, mut target: Target) -> Result<Output> {
        let module = self.finished()?;
        let function = self.chosen_function(&module);
        if let Some((_, variables)) = self.in_use.iter().find(|&&(own, _)| Some(own) == function) {
            target.common_mut().keep_slots_of.extend(variables);
        }
        if let Target::Glsl(options) = &mut target {
            options.keep_names_of.extend(&self.renamed);
        }
        target.emit(&module)
    }

    /// The function of the entry point that the options choose.
    fn chosen_function(&self, module: &Module) -> Option<Id> {
        let common = self.target.common();
        let is_chosen = |entry: &view::EntryPoint<'_>| {
            common.entry_point.as_ref().is_none_or(|name| name.as_bytes() == entry.name)
                && common.stage.is_none_or(|stage| stage == entry.execution_model)
        };
        module.entry_points().find(is_chosen).map(|entry| entry.entry_point)
    }

    fn finished(&self) -> Result<Cow<'_, Module>> {
        Ok(match &self.state {
            State::Finished(module) => Cow::Borrowed(module),
            State::Open(editor) => Cow::Owned(editor.snapshot()?),
        })
    }
}
