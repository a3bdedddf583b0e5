//! Gives specialization constants their values, and removes what those rule out.

mod constants;
pub(crate) mod passes;
mod values;

pub use self::values::{SpecValue, SpecValues};
use crate::prelude::*;
use crate::simplify::{self, Parts};
use crate::{Options, Pass, Pipeline, dead, flow, pipeline, recipes};

fn parse_values(text: &str) -> std::result::Result<SpecValues, String> {
    text.parse().map_err(|error: Error| error.to_string())
}

/// Fixes every constant, at its given value or else its default, and then runs `-O`.
fn specialize_and_optimize(cx: &mut Context<'_>, values: &SpecValues) -> Result {
    cx.step("specialize", |cx| values.run(cx))?;
    constants::freeze(cx);
    cx.attempt_edit(|cx| {
        constants::fold(cx);
        constants::unify(cx);
    })?;
    recipes::Goal::Speed.run(cx)
}

/// A module that is prepared once, to be specialized many times.
///
/// ```
/// use spirv_kit_opt::{SpecValues, Specializer};
///
/// # let source = "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Fragment %main \"main\"
/// #     OpExecutionMode %main OriginUpperLeft OpDecorate %hidden SpecId 7
/// #     %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %hidden = OpSpecConstantTrue %bool
/// #     %main = OpFunction %void None %action %start = OpLabel OpSelectionMerge %end None
/// #     OpBranchConditional %hidden %drop %end %drop = OpLabel OpKill %end = OpLabel OpReturn OpFunctionEnd";
/// # let module = spirv_kit_binary::read(&spirv_kit_text::assemble(source, &Default::default())?)?;
/// let specializer = Specializer::new(module, Default::default())?;
/// let variant = specializer.specialize(&SpecValues::default().with(7, false))?;
/// assert!(variant.insts().all(|inst| inst.op() != spirv_kit_ir::grammar::Op::Kill));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Specializer {
    editor: Editor,
    /// The functions that use a specialization constant. No other can change.
    affected: Vec<Function>,
    options: Options,
}

impl Specializer {
    /// Optimizes as `-O` does all that does not depend on the constants.
    ///
    /// # Errors
    /// As for [`Pipeline::run`].
    pub fn new(module: Module, options: Options) -> std::result::Result<Self, Error> {
        let mut editor = Editor::new(Pipeline::performance().with_options(options.clone()).apply(module)?);
        let is_affected = |&function: &Function| {
            editor
                .function_insts(function)
                .flat_map(InstRef::id_operands)
                .any(|(_, id)| editor.op_of(id).is_spec_constant())
        };
        let affected: Vec<Function> = editor.functions().filter(is_affected).collect();
        // Every variant starts from a copy, so what is worked out now is worked out for all of them.
        for &function in &affected {
            editor.control_flow(function);
        }
        // Asking for any type builds the editor's table of types.
        editor.void_type();
        Ok(Self { editor, affected, options })
    }

    /// The module with these values, and the defaults for all other constants. Values for ids that it lacks are
    /// ignored.
    ///
    /// # Errors
    /// If a value does not fit the type of its constant.
    pub fn specialize(&self, values: &SpecValues) -> std::result::Result<Module, Error> {
        let mut cx = Context::new(self.editor.clone(), &self.options, None)?;
        values.run(&mut cx)?;
        constants::freeze(&mut cx);
        cx.attempt_edit(|cx| constants::fold(cx))?;
        cx.attempt(|cx| self.remove_ruled_out(cx))?;
        crate::legalize::after_pass::legalize(&mut cx);
        cx.check_unknown_kept()?;
        pipeline::fit_ids(cx.editor.finish()?, self.options.max_id_bound)
    }

    /// The short form of `-O` that each variant needs: folding, and removing what that leaves dead.
    fn remove_ruled_out(&self, cx: &mut Context<'_>) -> Result {
        let start = cx.revision();
        for &function in &self.affected {
            cx.attempt_edit_in(function, |cx| {
                simplify::simplify(cx, function, Parts::ALGEBRA);
                if cx.function_revision(function) > start {
                    dead::remove_dead_code(cx, function);
                    flow::join_blocks(cx, function);
                }
            })?;
        }
        if cx.revision() != start {
            dead::remove_dead_functions(cx);
            dead::remove_dead_globals(cx, |_| true);
        }
        Ok(())
    }
}
