//! Gives specialization constants their values, and removes what those rule out.

mod constants;
mod values;

pub use self::values::{SpecValue, SpecValues};
use crate::prelude::*;
use crate::registry::bind;
use crate::simplify::{self, Parts};
use crate::{Options, Pass, Pipeline, dead, flow, pipeline, recipes};

const FORM: &str = "\"ID:VALUE …\"";

pub(crate) static PASSES: PassGroup = PassGroup {
    title: "Specialization",
    with_unknown: WithUnknown::Runs,
    passes: &[
        PassInfo::new(
            "--fold-spec-const-op-composite",
            "Compute the specialization operations whose operands are fixed",
            |cx| {
                constants::fold(cx);
                Ok(())
            },
        )
        .with_unknown(WithUnknown::DoesWhatItCan),
        PassInfo::new("--freeze-spec-const", "Fix each specialization constant at its default", |cx| {
            constants::freeze(cx);
            Ok(())
        })
        .changing_results(),
        PassInfo::with_argument(
            "--set-spec-const-default-value",
            FORM,
            None,
            "Set the defaults of specialization constants",
            |text| {
                let values: SpecValues = text.parse().map_err(|error: Error| error.to_string())?;
                Ok(bind(move |cx| values.run(cx)))
            },
        )
        .changing_results(),
        PassInfo::with_argument(
            "--specialize",
            FORM,
            None,
            "Fix all specialization constants, and remove what they rule out",
            |text| {
                let values: SpecValues = text.parse().map_err(|error: Error| error.to_string())?;
                Ok(bind(move |cx| {
                    cx.step("specialize", |cx| values.run(cx))?;
                    constants::freeze(cx);
                    cx.attempt(|cx| {
                        constants::fold(cx);
                        constants::unify(cx);
                        Ok(())
                    })?;
                    recipes::Goal::Speed.run(cx)
                }))
            },
        )
        .changing_results(),
        PassInfo::new("--unify-const", "Declare each constant once", |cx| {
            constants::unify(cx);
            Ok(())
        })
        .with_unknown(WithUnknown::DoesWhatItCan),
    ],
};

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
        affected.iter().for_each(|&function| _ = editor.control_flow(function));
        editor.void_type();
        Ok(Self { editor, affected, options })
    }

    /// The module with these values, and the defaults for all other constants. Values for ids that it lacks are ignored.
    ///
    /// # Errors
    /// If a value does not fit the type of its constant.
    pub fn specialize(&self, values: &SpecValues) -> std::result::Result<Module, Error> {
        let mut cx = Context::new(self.editor.clone(), &self.options, None)?;
        values.run(&mut cx)?;
        constants::freeze(&mut cx);
        cx.attempt(|cx| {
            constants::fold(cx);
            Ok(())
        })?;
        cx.attempt(|cx| self.remove_ruled_out(cx))?;
        crate::spelling::mend(&mut cx);
        cx.check_unknown_kept()?;
        pipeline::fit_ids(cx.editor.finish()?, self.options.max_id_bound)
    }

    fn remove_ruled_out(&self, cx: &mut Context<'_>) -> Result {
        let start = cx.revision();
        for &function in &self.affected {
            cx.attempt_in(function, |cx| {
                simplify::simplify(cx, function, Parts::ALGEBRA);
                if cx.function_revision(function) > start {
                    dead::remove_dead_code(cx, function);
                    flow::join_blocks(cx, function);
                }
                Ok(())
            })?;
        }
        if cx.revision() != start {
            dead::remove_dead_functions(cx);
            dead::remove_dead_globals(cx, |_| true);
        }
        Ok(())
    }
}
