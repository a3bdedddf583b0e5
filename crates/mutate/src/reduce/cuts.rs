//! The passes of the reducer, from large cuts to small.

use super::erase::{Eraser, is_idle};
use super::{flow, members};
use crate::prelude::*;
use crate::surgery::{self, all_calls, change_operands, restate_type};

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
    /// Whether what only the cut needed goes with it.
    pub(super) sweeps: bool,
    /// Whether the result should always be valid.
    pub(super) is_sure: bool,
    /// Whether it changes only the function in which it cuts.
    is_local: bool,
}

const fn pass(
    name: &'static str,
    ways: fn(&Editor, InstRef<'_>) -> usize,
    apply: fn(&mut Eraser, Cut) -> Option<()>,
) -> Pass {
    Pass { name, ways, apply, sweeps: true, is_sure: false, is_local: true }
}

pub(super) static PASSES: &[Pass] = &[
    Pass { is_sure: true, ..pass("names and sources", |_, inst| is_note(inst).into(), erase) },
    Pass {
        is_sure: true,
        ..pass("lines", |editor, inst| (editor.location(inst.handle()) != Default::default()).into(), forget_location)
    },
    pass("entry points", |_, inst| (inst.op() == Op::EntryPoint).into(), erase_entry_point),
    pass("function bodies", |_, inst| (inst.op() == Op::Function).into(), flow::empty_function),
    pass("constructs", |_, inst| matches!(inst.op(), Op::SelectionMerge | Op::LoopMerge).into(), flow::skip_construct),
    pass("statements", |editor, inst| (is_code(inst) && !editor.is_used(inst.id())).into(), erase),
    pass("values", |editor, inst| (is_code(inst) && editor.is_used(inst.id())).into(), erase),
    pass("unused declarations", |editor, inst| (!is_code(inst) && is_idle(editor, inst)).into(), erase_definition),
    pass("branches", |_, inst| Some(inst.targets().count()).filter(|&count| count > 1).unwrap_or(0), flow::take_branch),
    pass("loops", |_, inst| (inst.op() == Op::LoopMerge).into(), flow::run_once),
    pass(
        "blocks",
        |_, inst| (inst.op() == Op::Label).into(),
        |eraser, cut| {
            let block = eraser.editor.inst(cut.inst).block()?;
            surgery::join_successor(&mut eraser.editor, block)
        },
    ),
    Pass { sweeps: false, ..pass("single instructions", |_, inst| is_code(inst).into(), erase) },
    pass("calls", |_, inst| (inst.op() == Op::FunctionCall).into(), inline),
    pass(
        "ends of functions",
        |_, inst| (inst.op().is_terminator() && inst.op() != Op::Return).into(),
        flow::return_early,
    ),
    Pass {
        is_local: false,
        ..pass("parameters", |_, inst| (inst.op() == Op::FunctionParameter).into(), erase_parameter)
    },
    pass(
        "operations",
        |editor, inst| like_operands(editor, inst).count(),
        |eraser, cut| {
            let operand = like_operands(&eraser.editor, eraser.editor.inst(cut.inst)).nth(cut.way)?;
            eraser.editor.replace(cut.inst, operand);
            Some(())
        },
    ),
    pass(
        "values that can be zero",
        |editor, inst| (inst.ty() != Id::NONE && is_code(inst) && editor.is_used(inst.id())).into(),
        make_zero,
    ),
    pass("operands", |_, inst| first_optional(inst).is_some().into(), drop_optional_operands),
    pass(
        "declarations",
        |editor, inst| (inst.section() == Some(Section::Globals) && editor.is_used(inst.id())).into(),
        erase,
    ),
    pass("pointers", |editor, inst| (is_code(inst) && editor.pointee(inst.ty()).is_some()).into(), localize),
    pass(
        "members",
        |_, inst| if inst.op() == Op::TypeStruct { inst.operands().len() } else { 0 },
        members::erase_member,
    ),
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

fn is_code(inst: InstRef<'_>) -> bool {
    inst.block().is_some()
        && !inst.op().is_terminator()
        && !matches!(inst.op(), Op::Label | Op::SelectionMerge | Op::LoopMerge)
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
    let function = editor.inst(cut.inst).id_at(1);
    editor.remove(cut.inst);
    if editor.entry_points().all(|entry| entry.function != function) {
        editor.remove_where(Section::ExecutionModes, |mode| mode.id_at(0) == function);
    }
    Some(())
}

fn inline(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let block = eraser.editor.inst(cut.inst).block()?;
    surgery::inline(&mut eraser.editor, cut.inst)?;
    while surgery::join_successor(&mut eraser.editor, block).is_some() {}
    Some(())
}

fn erase_parameter(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let function = eraser.editor.inst(cut.inst).function()?;
    let index = eraser.editor.parameters(function).position(|parameter| parameter.handle() == cut.inst)?;
    for call in all_calls(&eraser.editor, function)? {
        change_operands(&mut eraser.editor, call, |operands| _ = operands.remove(index + 1));
    }
    eraser.erase(cut.inst);
    restate_type(&mut eraser.editor, function);
    Some(())
}

/// The operands that could stand for the result.
fn like_operands<'m>(editor: &'m Editor, inst: InstRef<'m>) -> impl Iterator<Item = Id> + 'm {
    let is_alike = move |&id: &Id| {
        is_code(inst)
            && inst.ty() != Id::NONE
            && id != inst.id()
            && editor.type_of(id) == inst.ty()
            && editor.op_of(id) != Op::Function
    };
    inst.id_operands().map(|(_, id)| id).filter(is_alike).take(3)
}

/// For a test that runs the module, and so needs defined values.
fn make_zero(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let zero = eraser.editor.null_constant(eraser.editor.inst(cut.inst).ty());
    eraser.editor.replace(cut.inst, zero);
    Some(())
}

/// A pointer into something becomes a variable of its own, so that the something can go.
fn localize(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let (editor, inst) = (&mut eraser.editor, cut.inst);
    let (pointee, entry) =
        (editor.pointee(editor.inst(inst).ty())?, editor.entry_block(editor.inst(inst).function()?)?);
    let pointer = editor.pointer_type(StorageClass::Function, pointee);
    let variable = editor.add_value(editor.after_label(entry), Op::Variable, pointer, StorageClass::Function);
    editor.replace(inst, variable);
    Some(())
}

/// Where an instruction's optional operands start, if it has any.
fn first_optional(inst: InstRef<'_>) -> Option<usize> {
    let mask = inst
        .operand_kinds()
        .iter()
        .position(|&kind| matches!(kind, OperandKind::MemoryAccess | OperandKind::ImageOperands));
    mask.or((inst.op() == Op::Variable && inst.operands().len() > 1).then_some(1))
}

fn drop_optional_operands(eraser: &mut Eraser, cut: Cut) -> Option<()> {
    let first = first_optional(eraser.editor.inst(cut.inst))?;
    change_operands(&mut eraser.editor, cut.inst, |operands| operands.truncate(first));
    Some(())
}
