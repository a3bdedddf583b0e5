//! What a pass is, and how it is watched.

use spirv_kit_ir::Editor;

use crate::{Context, Error};

/// A change to a module.
///
/// ```
/// use spirv_kit_ir::{Section, grammar::Op};
/// use spirv_kit_opt::{Context, Error, Pass, Pipeline};
///
/// struct ForgetMemberNames;
///
/// impl Pass for ForgetMemberNames {
///     fn name(&self) -> &str {
///         "forget-member-names"
///     }
///
///     fn run(&self, cx: &mut Context) -> Result<(), Error> {
///         cx.remove_if(Section::Names, |inst| inst.op() == Op::MemberName);
///         Ok(())
///     }
/// }
///
/// let pipeline = Pipeline::performance().then(ForgetMemberNames);
/// assert_eq!(pipeline.names().last(), Some("forget-member-names"));
/// ```
pub trait Pass: Send + Sync {
    /// The name in reports and errors.
    fn name(&self) -> &str;

    /// Whether the module computes the same afterwards, from the same bindings and specialization.
    /// `Pipeline::verify` blames only a pass that says so.
    fn keeps_results(&self) -> bool {
        true
    }

    /// Whether it turns specialization constants into plain ones. `Pipeline::verify` then tries only their defaults.
    fn fixes_spec_constants(&self) -> bool {
        false
    }

    /// Whether its only aim is a shorter module. A pipeline of only such passes never gives more bytes than it got.
    fn only_shrinks(&self) -> bool {
        false
    }

    /// Whether it only tunes other passes. A pipeline puts it first, so that it holds for all of them.
    fn is_setting(&self) -> bool {
        false
    }

    /// Makes the change.
    ///
    /// # Errors
    /// If it cannot handle the module. The caller's module then stays as it was.
    fn run(&self, cx: &mut Context<'_>) -> Result<(), Error>;
}

/// Watches a pipeline. Each pass is a step, and the steps of a large pass nest inside it.
pub trait Observer {
    /// A step is about to run. `depth` is zero for a pass.
    ///
    /// # Errors
    /// To stop the pipeline.
    fn before(&mut self, _step: &str, _depth: usize, _editor: &Editor) -> Result<(), Error> {
        Ok(())
    }

    /// The running step has [rebuilt](Context::rebuild) the module, so ids from before may mean something else.
    fn rebuilt(&mut self) {}

    /// A step has run.
    ///
    /// # Errors
    /// To stop the pipeline.
    fn after(&mut self, _step: &str, _depth: usize, _editor: &Editor) -> Result<(), Error> {
        Ok(())
    }
}
