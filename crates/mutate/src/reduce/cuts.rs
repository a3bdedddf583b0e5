//! The passes of the reducer, from large cuts to small.

use spirv_kit_ir::grammar::{Op, OperandKind, StorageClass};
use spirv_kit_ir::{Editor, Function, Id, Inst, InstRef, Section, view, view_family};

use super::draft::Loss;
use super::erase::{Eraser, is_code, is_idle};
use super::{flow, members, swaps};
use crate::cfg_editing::{self, all_calls, change_operands, restate_type};
use crate::require;

/// One of the ways in which a pass can cut at an instruction.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub(super) inst: Inst,
    pub(super) way: usize,
}

pub(super) struct Pass {
    pub(super) name: &'static str,
    /// How many ways there are to cut at an instruction.
    ways: fn(&Editor, InstRef<'_>) -> usize,
    pub(super) apply: fn(&mut Eraser, Cut) -> Option<()>,
    /// Whether the declarations that only the cut needed go with it.
    pub(super) sweeps: bool,
    /// Whether the result should always be valid.
    pub(super) is_sure: bool,
    /// Whether a failure tells of single instructions that must stay.
    pub(super) pinpoints: bool,
    pub(super) loss: Loss,
    /// Whether it changes only the function in which it cuts.
    is_local: bool,
}

const fn pass(
    name: &'static str,
    ways: fn(&Editor, InstRef<'_>) -> usize,
    apply: fn(&mut Eraser, Cut) -> Option<()>,
) -> Pass {
    Pass { name, ways, apply, sweeps: true, is_sure: false, is_local: true, pinpoints: true, loss: Loss::Plain }
}

/// A pass whose cuts remove so much that a failure says little about any one instruction.
const fn coarse(pass: Pass) -> Pass {
    Pass { pinpoints: false, ..pass }
}

/// A pass that puts something in the place of what it removes.
const fn replacing(pass: Pass) -> Pass {
    Pass { loss: Loss::Replaced, ..pass }
}

pub(super) static PASSES: &[Pass] = &[
    coarse(pass("entry points", |_, inst| (inst.op() == Op::EntryPoint).into(), erase_entry_point)),
    coarse(pass("function bodies", |_, inst| (inst.op() == Op::Function).into(), flow::empty_function)),
    coarse(pass(
        "constructs",
        |_, inst| matches!(inst.op(), Op::SelectionMerge | Op::LoopMerge).into(),
        flow::skip_construct,
    )),
    Pass { sweeps: false, ..pass("instructions", |_, inst| is_code(inst).into(), erase) },
    pass(
        "flow",
        |_, inst| matches!(inst.op(), Op::Function | Op::SelectionMerge | Op::LoopMerge).into(),
        flow::flatten,
    ),
    pass("branches", |_, inst| Some(inst.targets().count()).filter(|&count| count > 1).unwrap_or(0), flow::take_branch),
    pass("loops", |_, inst| (inst.op() == Op::LoopMerge).into(), flow::run_once),
    pass("blocks", |_, inst| (inst.op() == Op::Label).into(), join_successor),
    pass(
        "ends of functions",
        |_, inst| (inst.op().is_terminator() && inst.op() != Op::Return).into(),
        flow::return_early,
    ),
    Pass { is_sure: true, ..pass("names and sources", |_, inst| is_note(inst).into(), erase) },
    Pass { is_sure: true, ..pass("lines", |editor, inst| has_location(editor, inst).into(), forget_location) },
    Pass {
        is_local: false,
        ..pass(
            "uncalled functions",
            |editor, inst| (inst.op() == Op::Function && is_idle(editor, inst)).into(),
            flow::adopt,
        )
    },
    pass("unused declarations", |editor, inst| (!is_code(inst) && is_idle(editor, inst)).into(), erase_definition),
    replacing(pass("calls", |_, inst| (inst.op() == Op::FunctionCall).into(), inline)),
    Pass {
        is_local: false,
        ..pass("parameters", |_, inst| (inst.op() == Op::FunctionParameter).into(), erase_parameter)
    },
    replacing(pass("operations", |editor, inst| like_operands(editor, inst).count(), forward_operand)),
    replacing(pass("values", |editor, inst| is_used_value(editor, inst).into(), make_zero)),
    pass("operands", |_, inst| first_optional(inst).is_some().into(), drop_optional_operands),
    pass(
        "declarations",
        |editor, inst| (inst.section() == Some(Section::Globals) && editor.is_used(inst.id())).into(),
        erase,
    ),
    pass("pointers", |_, inst| pointer_of(inst).is_some().into(), localize),
    pass(
        "members",
        |_, inst| inst.view::<view::TypeStruct>().map_or(0, |structure| structure.member_types.len()),
        members::erase_member,
    ),
    Pass {
        is_local: false,
        ..pass("substitutes", |editor, inst| swaps::substitutes(editor, inst).len(), swaps::substitute)
    },
    Pass { is_local: false, ..pass("types", |editor, inst| swaps::can_hollow(editor, inst).into(), swaps::hollow) },
    pass("inputs", |editor, inst| swaps::other_inputs(editor, inst).len(), swaps::take_other_input),
    pass("decorations, modes and features", |_, inst| is_setting(inst).into(), erase),
    Pass {
        sweeps: false,
        ..pass("single declarations", |editor, inst| (!is_code(inst) && is_idle(editor, inst)).into(), erase_definition)
    },
];

impl Pass {
    /// Later instructions come first, since they are the users of earlier ones.
    pub(super) fn cuts(&self, editor: &Editor, scope: Option<Function>) -> Vec<Cut> {
        let insts = editor.insts().rev().filter(|inst| scope.is_none() || self.is_local && inst.function() == scope);
        insts
            .flat_map(|inst| (0..(self.ways)(editor, inst)).rev().map(move |way| Cut { inst: inst.handle(), way }))
            .collect()
    }
}

fn is_used_value(editor: &Editor, inst: InstRef<'_>) -> bool {
    is_code(inst) && inst.ty() != Id::NONE && editor.is_used(inst.id())
}

fn has_location(editor: &Editor, inst: InstRef<'_>) -> bool {
    editor.location(inst.handle()) != Default::default()
}

fn is_note(inst: InstRef<'_>) -> bool {
    matches!(
        inst.op(),
        Op::Name | Op::MemberName | Op::Source | Op::SourceExtension | Op::ModuleProcessed | Op::SourceContinued
    )
}

fn is_setting(inst: InstRef<'_>) -> bool {
    matches!(
        inst.section(),
        Some(Section::Capabilities | Section::Extensions | Section::ExecutionModes | Section::Annotations)
    )
}

fn erase(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    eraser.erase(cut.inst);
    Some(())
}

/// The function to which reduction is confined stays.
fn erase_definition(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    require(!eraser.is_confined())?;
    erase(eraser, cut)
}

fn forget_location(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    eraser.editor.set_location(cut.inst, Default::default());
    Some(())
}

fn erase_entry_point(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let editor = &mut eraser.editor;
    let function = editor.inst(cut.inst).fields::<view::EntryPoint>().entry_point;
    editor.remove(cut.inst);
    if editor.entry_points().all(|entry| entry.entry_point != function) {
        editor.remove_if(Section::ExecutionModes, |mode| {
            mode.view::<view::AnyExecutionMode>().is_some_and(|mode| mode.entry_point == function)
        });
    }
    Some(())
}

fn join_successor(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let block = eraser.editor.inst(cut.inst).block()?;
    cfg_editing::join_successor(&mut eraser.editor, block)
}

fn inline(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let block = eraser.editor.inst(cut.inst).block()?;
    cfg_editing::inline(&mut eraser.editor, cut.inst)?;
    while cfg_editing::join_successor(&mut eraser.editor, block).is_some() {}
    Some(())
}

fn erase_parameter(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let function = eraser.editor.inst(cut.inst).function()?;
    let index = eraser.editor.parameters(function).position(|parameter| parameter.handle() == cut.inst)?;
    for call in all_calls(&eraser.editor, function)? {
        change_operands(&mut eraser.editor, call, |operands| {
            _ = operands.remove(view::FunctionCall::ARGUMENTS + index)
        });
    }
    eraser.erase(cut.inst);
    restate_type(&mut eraser.editor, function);
    Some(())
}

/// The operands that could stand for the result.
fn like_operands<'m>(editor: &'m Editor, inst: InstRef<'m>) -> impl Iterator<Item = Id> + 'm {
    let is_alike = move |&id: &Id| {
        is_used_value(editor, inst)
            && id != inst.id()
            && editor.type_of(id) == inst.ty()
            && editor.op_of(id) != Op::Function
    };
    inst.id_operands().map(|(_, id)| id).filter(is_alike).take(3)
}

fn forward_operand(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let operand = like_operands(&eraser.editor, eraser.editor.inst(cut.inst)).nth(cut.way)?;
    eraser.editor.replace(cut.inst, operand);
    Some(())
}

/// For a test that runs the module, and so needs defined values.
fn make_zero(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let zero = eraser.editor.null_constant(eraser.editor.inst(cut.inst).ty());
    eraser.editor.replace(cut.inst, zero);
    Some(())
}

view_family! {
    /// A load or a store. Both have their pointer at [`view::Load::POINTER`].
    struct Access<'m> { pointer: Id }
    view::Load | view::Store => { pointer },
}

/// The pointer through which an instruction loads or stores, unless that is a variable of its function.
fn pointer_of(inst: InstRef<'_>) -> Option<InstRef<'_>> {
    let pointer = inst.module().def(inst.view::<Access>()?.pointer);
    pointer.filter(|pointer| pointer.op() != Op::Variable || pointer.function().is_none())
}

/// Gives a load or store a variable of its own, so that what it pointed into can go.
fn localize(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let editor = &mut eraser.editor;
    let inst = cut.inst;
    let old = pointer_of(editor.inst(inst))?;
    let pointee = editor.pointee(old.ty())?;
    let old = old.handle();
    let entry = editor.entry_block(editor.inst(inst).function()?)?;
    let pointer = editor.pointer_type(StorageClass::Function, pointee);
    let variable = editor.add_value(editor.after_label(entry), Op::Variable, pointer, StorageClass::Function);
    editor.set_operand(inst, view::Load::POINTER, variable);
    if is_code(editor.inst(old)) && is_idle(editor, editor.inst(old)) {
        editor.remove(old);
    }
    Some(())
}

/// Where an instruction's optional operands start, if it has any.
fn first_optional(inst: InstRef<'_>) -> Option<usize> {
    let mask = inst
        .operand_kinds()
        .iter()
        .position(|&kind| matches!(kind, OperandKind::MemoryAccess | OperandKind::ImageOperands));
    let initializer = inst.view::<view::Variable>().and_then(|variable| variable.initializer);
    mask.or(initializer.map(|_| view::Variable::INITIALIZER))
}

fn drop_optional_operands(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let first = first_optional(eraser.editor.inst(cut.inst))?;
    change_operands(&mut eraser.editor, cut.inst, |operands| operands.truncate(first));
    Some(())
}
