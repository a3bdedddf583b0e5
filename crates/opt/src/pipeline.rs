//! Passes in order, and running them.

use std::fmt;
use std::sync::Arc;

use spirv_kit_ir::{EditError, Editor, Module};

use crate::analysis::soundness;
use crate::{Context, Error, ErrorKind, Observer, Options, Pass, limits, passes, registry};

/// Passes in order, with the options that they share. It can run on any number of modules, on any thread.
#[derive(Clone, Default)]
#[must_use = "a pipeline does nothing until it is run"]
pub struct Pipeline {
    pub(crate) passes: Vec<Arc<dyn Pass>>,
    /// The settings for all passes.
    pub options: Options,
}

impl Pipeline {
    /// A pipeline without passes.
    pub fn new() -> Self {
        Self::default()
    }

    /// `-O`: the fastest code.
    pub fn performance() -> Self {
        Self::new().then(passes::performance())
    }

    /// `-Os`: the smallest module.
    pub fn size() -> Self {
        Self::new().then(passes::size())
    }

    /// `--legalize-hlsl`: a valid Vulkan module from what an HLSL compiler emits.
    pub fn legalization() -> Self {
        Self::new().then(passes::legalize_hlsl())
    }

    /// The passes that these flags of `spirv-opt` name, each with its argument after `=`.
    ///
    /// # Errors
    /// As for [`add_flag`](Self::add_flag).
    pub fn from_flags(flags: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, Error> {
        let mut pipeline = Self::new();
        for flag in flags {
            pipeline.add_flag(flag.as_ref())?;
        }
        Ok(pipeline)
    }

    /// Appends the pass that a user's flag names, such as `-O` or `--scalar-replacement=20`.
    ///
    /// # Errors
    /// If the flag is unknown or its argument is wrong. The message gives the nearest valid form.
    pub fn add_flag(&mut self, flag: &str) -> Result<(), Error> {
        self.add(registry::parse(flag)?);
        Ok(())
    }

    /// Appends a pass: one of [`passes`](mod@passes), or your own.
    pub fn add(&mut self, pass: impl Pass + 'static) {
        self.add_shared(Arc::new(pass));
    }

    fn add_shared(&mut self, pass: Arc<dyn Pass>) {
        let position = if pass.is_setting() { 0 } else { self.passes.len() };
        self.passes.insert(position, pass);
    }

    /// This pipeline with one more pass.
    pub fn then(mut self, pass: impl Pass + 'static) -> Self {
        self.add(pass);
        self
    }

    /// This pipeline, and then the passes of `other`. All run under the options of this one.
    pub fn then_all(mut self, other: Self) -> Self {
        for pass in other.passes {
            self.add_shared(pass);
        }
        self
    }

    /// This pipeline with other options.
    pub fn with_options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// The names of the passes, in order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> + DoubleEndedIterator {
        self.passes.iter().map(|pass| pass.name())
    }

    /// Runs the passes.
    ///
    /// # Errors
    /// If a pass cannot handle the module, or its ids cannot fit the bound. The module then stays as it was.
    pub fn run(&self, module: &mut Module) -> Result<(), Error> {
        *module = self.optimize(module.clone(), None)?;
        Ok(())
    }

    /// [`run`](Self::run) for a module that is not needed as it was, which saves a copy.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn apply(&self, module: Module) -> Result<Module, Error> {
        self.optimize(module, None)
    }

    /// [`run`](Self::run), with an observer that sees every step.
    ///
    /// # Errors
    /// Also those of the observer.
    pub fn run_observed(&self, module: &mut Module, observer: &mut dyn Observer) -> Result<(), Error> {
        *module = self.optimize(module.clone(), Some(observer))?;
        Ok(())
    }

    fn optimize<'a>(&'a self, mut module: Module, observer: Option<&'a mut dyn Observer>) -> Result<Module, Error> {
        if !self.passes.is_empty() {
            let count = module.inst_count();
            let only_shrinks = self.passes.iter().all(|pass| pass.only_shrinks());
            // Even opening a module can lengthen it, as where decoration groups are spelled out.
            let input = only_shrinks.then(|| module.clone());
            module = self.run_passes(module, observer).map_err(|error| error.in_input_of(count))?;
            if let Some(input) = input.filter(|input| input.body().len() < module.body().len()) {
                module = input;
            }
        }
        fit_ids(module, self.options.max_id_bound)
    }

    fn run_passes<'a>(&'a self, module: Module, observer: Option<&'a mut dyn Observer>) -> Result<Module, Error> {
        soundness::check(&module)?;
        // Ids that are spread far wider than the module is long would make every table sparse, or run out.
        let greatest = module.insts_by_handle().map(|inst| inst.id().0).fold(module.header().bound, u32::max);
        let is_sparse = greatest > self.options.max_id_bound.min(u32::MAX / 2);
        let module = if is_sparse { module.compact_ids().map_err(EditError::from)? } else { module };
        let mut cx = Context::new(Editor::new(module), &self.options, observer)?;
        limits::check_depth(&mut cx)?;
        for pass in &self.passes {
            cx.step(pass.name(), |cx| {
                pass.run(cx)?;
                crate::legalize::after_pass::legalize(cx);
                cx.check_unknown_kept()
            })?;
        }
        Ok(cx.editor.finish()?)
    }
}

/// Compacts the ids of a module if its bound is above `limit`.
pub(crate) fn fit_ids(module: Module, limit: u32) -> Result<Module, Error> {
    if module.header().bound <= limit {
        return Ok(module);
    }
    let compact = module.compact_ids().map_err(EditError::from)?;
    let bound = compact.header().bound;
    if bound > limit {
        let message = format!("the module needs an id bound of {bound} even when compacted, and the limit is {limit}");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(compact)
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.names().collect();
        formatter.debug_struct("Pipeline").field("passes", &names).field("options", &self.options).finish()
    }
}
