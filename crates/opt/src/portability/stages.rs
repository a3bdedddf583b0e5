//! Fits code and execution modes to the stages of a module.

use ExecutionModel as Stage;
use spirv_kit_grammar::{ExecutionMode, ExecutionModel, Extension, InstInfo, OpClass};

use super::{entries, reached_from};
use crate::prelude::*;

const RECONVERGES: ExecutionMode = ExecutionMode::MaximallyReconvergesKHR;

/// Whether an execution mode is to be added or removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ModeChange {
    /// Every entry point gets the mode.
    Add,
    /// No entry point keeps it.
    Remove,
}

impl ModeChange {
    pub(super) fn parse(text: &str) -> std::result::Result<Self, String> {
        match text {
            "add" => Ok(Self::Add),
            "remove" => Ok(Self::Remove),
            _ => Err(format!("`{text}` is neither `add` nor `remove`")),
        }
    }
}

/// The functions of the entry points that have one of these modes.
fn entries_with(module: &Module, modes: &[ExecutionMode]) -> Vec<Id> {
    let all = module.views::<view::AnyExecutionMode>(Section::ExecutionModes);
    all.filter(|found| modes.contains(&found.mode)).map(|found| found.entry_point).collect()
}

pub(super) fn add_reconvergence(cx: &mut Context<'_>) -> Result {
    for function in reached_from(cx, entries(cx, |_| true)) {
        if !cx.features().has_capability(Capability::Shader) {
            let reason = "maximal reconvergence is for shaders, and the module lacks the Shader capability";
            return Err(Error::unsupported(cx.function_def(function), reason));
        }
        check_reconverges(cx, function)?;
    }
    let mut has_it = Set::from_iter(entries_with(cx, &[RECONVERGES]));
    for function in entries(cx, |_| true).into_iter().filter(|&function| has_it.insert(function)) {
        cx.add_extension(Extension::SPV_KHR_maximal_reconvergence);
        cx.add(At::Section(Section::ExecutionModes), Op::ExecutionMode, (function, RECONVERGES));
    }
    Ok(())
}

/// The mode allows paths to join only at a loop's header, or at a block that a merge instruction or a switch names.
fn check_reconverges(editor: &mut Editor, function: Function) -> Result {
    let flow = editor.control_flow(function);
    for node in flow.nodes() {
        let end = editor.terminator(flow.block(node));
        if end.view::<view::BranchConditional>().is_some_and(|branch| branch.true_label == branch.false_label) {
            return Err(Error::unsupported(
                end,
                "maximal reconvergence forbids a branch whose two targets are the same",
            ));
        }
        let is_header = flow.own_loop(node).is_some();
        let names_it = |user: InstRef<'_>| matches!(user.op(), Op::SelectionMerge | Op::LoopMerge | Op::Switch);
        let may_join = flow.predecessors(node).len() < 2 || is_header || editor.users(flow.label(node)).any(names_it);
        if let Some(label) = editor.def(flow.label(node)).filter(|_| !may_join) {
            return Err(Error::unsupported(label, "maximal reconvergence forbids paths to join at this block"));
        }
    }
    Ok(())
}

pub(super) fn remove_reconvergence(cx: &mut Context<'_>) -> Result {
    cx.remove_if(Section::ExecutionModes, |inst| {
        inst.view::<view::AnyExecutionMode>().is_some_and(|found| found.mode == RECONVERGES)
    });
    cx.remove_extension(Extension::SPV_KHR_maximal_reconvergence);
    Ok(())
}

/// Code that any entry point may rightly run stays as it is.
pub(super) fn replace_invalid(cx: &mut Context<'_>) -> Result {
    if !cx.features().has_capability(Capability::Shader) || cx.features().has_capability(Capability::Linkage) {
        return Ok(());
    }
    let mut deriving = entries(cx, |stage| stage == Stage::Fragment);
    deriving
        .extend(entries_with(cx, &[ExecutionMode::DerivativeGroupQuadsKHR, ExecutionMode::DerivativeGroupLinearKHR]));
    remove_outside(cx, deriving, |op| {
        let name = || op.info().map_or("", InstInfo::name);
        op.class() == OpClass::Derivative || op == Op::ImageQueryLod || name().ends_with("ImplicitLod")
    });
    // Since 1.3, any stage may have a control barrier.
    if cx.version() < Version::V1_3 {
        let is_alone =
            |stage| matches!(stage, Stage::Vertex | Stage::TessellationEvaluation | Stage::Geometry | Stage::Fragment);
        let cooperating = entries(cx, |stage| !is_alone(stage));
        remove_outside(cx, cooperating, |op| op == Op::ControlBarrier);
    }
    Ok(())
}

/// Replaces the chosen instructions by zero in the functions that other entry points than `allowed` alone reach.
fn remove_outside(editor: &mut Editor, allowed: Vec<Id>, is_chosen: impl Fn(Op) -> bool) {
    let allowed = Set::from_iter(reached_from(editor, allowed));
    let others =
        reached_from(editor, entries(editor, |_| true)).into_iter().filter(|function| !allowed.contains(function));
    let chosen = others.flat_map(|function| editor.function_insts(function)).filter(|inst| is_chosen(inst.op()));
    for (inst, ty) in chosen.map(|inst| (inst.handle(), inst.ty())).collect::<Vec<_>>() {
        match ty.present().map(|ty| editor.null_constant(ty)) {
            Some(zero) => editor.replace(inst, zero),
            None => editor.remove(inst),
        }
    }
}
