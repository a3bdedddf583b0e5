//! What a pass is given.

use std::fmt;
use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;
use spirv_kit_ir::{Editor, Function, Module};

use crate::analysis::convergence::LazySources;
use crate::dead::Liveness;
use crate::limits::Growth;
use crate::unknown::Guard;
use crate::{Error, Observer, Options};

/// An engine that is repeated until it changes nothing runs at most this often.
const REPEAT_LIMIT: usize = 8;

/// The module under change, with the pipeline's options. It dereferences to the [`Editor`].
pub struct Context<'a> {
    pub(crate) editor: Editor,
    options: &'a Options,
    observer: Option<&'a mut dyn Observer>,
    /// How many steps are running, one inside the other.
    depth: usize,
    /// How many instructions peeling may add to a function.
    pub(crate) peeling_threshold: usize,
    pub(crate) growth: Growth,
    pub(crate) liveness: Liveness,
    pub(crate) sources: LazySources,
    /// Whether the input has an undefined image, sampler or pointer, which shows that its environment allows those.
    pub(crate) came_with_undefined_handles: bool,
    /// Present if the module has instructions that are newer than the grammar.
    pub(crate) guard: Option<Guard>,
}

impl Deref for Context<'_> {
    type Target = Editor;

    #[inline]
    fn deref(&self) -> &Editor {
        &self.editor
    }
}

impl DerefMut for Context<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Editor {
        &mut self.editor
    }
}

impl fmt::Debug for Context<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Context").field("options", self.options).finish_non_exhaustive()
    }
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        mut editor: Editor,
        options: &'a Options,
        observer: Option<&'a mut dyn Observer>,
    ) -> Result<Self, Error> {
        let came_with_undefined_handles = crate::legalize::after_pass::forbidden_undefs(&editor).next().is_some();
        Ok(Self {
            guard: Guard::new(&mut editor)?,
            growth: Growth::of(&editor),
            came_with_undefined_handles,
            editor,
            options,
            observer,
            depth: 0,
            peeling_threshold: crate::loops::PEELING_THRESHOLD,
            liveness: Liveness::default(),
            sources: LazySources::default(),
        })
    }

    /// The pipeline's options.
    pub fn options(&self) -> &'a Options {
        self.options
    }

    /// Runs a part of a pass that leaves the module valid, under a name that an [`Observer`] and errors show.
    ///
    /// # Errors
    /// Those of `run` and of the observer.
    pub fn step<T>(&mut self, name: &str, run: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        let depth = self.depth;
        if depth == 0 {
            // The pass before may have changed any declaration.
            self.sources = LazySources::default();
        }
        let observed = || {
            if let Some(observer) = &mut self.observer {
                observer.before(name, depth, &self.editor)?;
            }
            self.depth = depth + 1;
            let result = run(self)?;
            self.depth = depth;
            if let Some(observer) = &mut self.observer {
                observer.after(name, depth, &self.editor)?;
            }
            Ok(result)
        };
        observed().map_err(|error: Error| error.in_pass(name))
    }

    /// Replaces the module by what `change` makes of the finished one, as a pass that renumbers ids must.
    /// Handles from before mean nothing afterwards.
    ///
    /// # Errors
    /// Those of `change` and of finishing.
    pub fn rebuild(&mut self, change: impl FnOnce(Module) -> Result<Module, Error>) -> Result<(), Error> {
        self.check_unknown_kept()?;
        self.editor = Editor::new(change(self.editor.snapshot()?)?);
        if let Some(observer) = &mut self.observer {
            observer.rebuilt();
        }
        self.guard = Guard::new(&mut self.editor)?;
        Ok(())
    }

    /// Runs `change` on every function that has a body.
    ///
    /// # Errors
    /// The first that `change` gives.
    pub fn for_each_function(
        &mut self,
        mut change: impl FnMut(&mut Self, Function) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let functions: SmallVec<[_; 8]> =
            self.functions().filter(|&function| self.entry_block(function).is_some()).collect();
        for function in functions {
            self.attempt_in(function, |cx| {
                crate::flow::hints::drop_false_merges(cx, function);
                change(cx, function)
            })?;
        }
        Ok(())
    }

    /// [`for_each_function`](Self::for_each_function) for an engine that cannot fail.
    pub(crate) fn each_function_with(&mut self, mut engine: impl FnMut(&mut Self, Function)) -> Result<(), Error> {
        self.for_each_function(|cx, function| {
            engine(cx, function);
            Ok(())
        })
    }

    /// [`each_function_with`](Self::each_function_with) for an engine that needs only the editor.
    pub(crate) fn each_function(&mut self, mut engine: impl FnMut(&mut Editor, Function)) -> Result<(), Error> {
        self.each_function_with(|cx, function| engine(cx, function))
    }

    /// Runs an engine on a function until it changes nothing, or a few times.
    pub(crate) fn repeat_while_changing(&mut self, function: Function, mut engine: impl FnMut(&mut Self, Function)) {
        for _ in 0..REPEAT_LIMIT {
            let revision = self.function_revision(function);
            engine(self, function);
            if self.function_revision(function) == revision {
                break;
            }
        }
    }
}
