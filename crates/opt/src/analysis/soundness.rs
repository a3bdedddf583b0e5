//! The little that passes take for granted even when validation is off: whole functions, defined ids, and no
//! definition that rests on itself.

use crate::prelude::*;

/// Passes list the components of a vector, and no instruction could name more.
const COMPONENT_LIMIT: u32 = 0xFFFF;

/// Fails at the first instruction that no pass could work with.
pub(crate) fn check(module: &Module) -> Result {
    let refuse = |inst, problem| Err(Error::unsupported(inst, format!("the module is invalid: {problem}")));
    for inst in module.section(Section::Globals) {
        if let Some(problem) = global(module, inst) {
            return refuse(inst, problem);
        }
    }
    let mut function_start = None;
    for section in [Section::Functions, Section::Graphs] {
        for inst in module.section(section) {
            if inst.op() == Op::Function {
                function_start = Some(inst.handle());
            }
            let problem = match section {
                _ if is_plain(module, inst, function_start) || is_plain_flow(module, inst) => continue,
                Section::Graphs if inst.function().is_none() => look_back(module, inst),
                _ => local(module, inst),
            };
            if let Some(problem) = problem {
                return refuse(inst, problem);
            }
        }
    }
    Ok(())
}

/// Whether `inst` is a step within a block, whose operands are global or come before it in its function. Most are.
#[inline]
fn is_plain(module: &Module, inst: InstRef<'_>, function_start: Option<Inst>) -> bool {
    let is_at_hand = |def: InstRef<'_>| {
        let is_own = Some(def.handle()) > function_start && def.handle() < inst.handle() && def.op() != Op::Label;
        is_own || def.section() == Some(Section::Globals)
    };
    inst.block().is_some()
        // These name blocks, which takes the full check.
        && !(Op::Phi..=Op::Switch).contains(&inst.op())
        && (inst.id() == Id::NONE || module.op_of(inst.ty()).is_type())
        && inst.id_operands().all(|(_, id)| module.def(id).is_some_and(is_at_hand))
}

/// Whether `inst` is the label of a whole block, or a branch to a block of its own function.
#[inline]
fn is_plain_flow(module: &Module, inst: InstRef<'_>) -> bool {
    let Some(block) = inst.block() else { return false };
    match inst.view() {
        Some(view::Branch { target_label, .. }) => module
            .block_named(target_label)
            .is_some_and(|target| module.function_of(target) == module.function_of(block)),
        None => inst.op() == Op::Label && module.terminator(block).op().is_terminator(),
    }
}

fn undefined(id: Id) -> String {
    format!("{id} is never defined")
}

/// What is wrong with an instruction among the declarations.
fn global(module: &Module, inst: InstRef<'_>) -> Option<String> {
    if Section::of(inst.op()) != Section::Globals || inst.op() == Op::Label || inst.op().is_terminator() {
        return Some("this instruction is out of place".to_owned());
    }
    let part_count = match inst.op() {
        Op::TypeVector => inst.fields::<view::TypeVector>().component_count,
        Op::TypeMatrix => inst.fields::<view::TypeMatrix>().column_count,
        _ => 0,
    };
    if part_count > COMPONENT_LIMIT {
        return Some(format!("this type has more than {COMPONENT_LIMIT} parts"));
    }
    look_back(module, inst)
}

/// What is wrong with the operands of an instruction outside functions, which must be defined before it.
fn look_back(module: &Module, inst: InstRef<'_>) -> Option<String> {
    let may_look_ahead =
        || matches!(inst.op(), Op::TypeForwardPointer | Op::GraphEntryPointARM) || inst.ext_inst().is_some();
    inst.referenced_ids().find_map(|id| match module.def(id) {
        None => Some(undefined(id)),
        Some(def) if def.handle() < inst.handle() || may_look_ahead() => None,
        // Function pointers and forward pointers are named before they are defined.
        Some(def) if matches!(def.op(), Op::Function | Op::TypePointer) => None,
        Some(_) => Some(format!("{id} is used before its definition")),
    })
}

/// What is wrong with an instruction among the functions.
fn local(module: &Module, inst: InstRef<'_>) -> Option<String> {
    // Nothing is known of where an unknown opcode may stand.
    inst.op().info()?;
    let op = inst.op();
    let function = inst.function();
    let is_loose_note = matches!(op, Op::Line | Op::NoLine) || inst.ext_inst().is_some();
    if function.is_none() && !is_loose_note {
        return Some("this instruction is outside any block".to_owned());
    }
    if op.is_type() {
        return Some("this instruction is out of place".to_owned());
    }
    if inst.ty() != Id::NONE && module.ty(inst.ty()) == Type::None {
        return Some(format!("{} is not a type", inst.ty()));
    }
    let is_whole = match (op, inst.block(), function) {
        (Op::Label, Some(block), _) => {
            let last = module.terminator(block).op();
            last.is_terminator() || last.info().is_none()
        }
        (Op::Function, _, Some(function)) => {
            module.function_insts(function).next_back().is_some_and(|last| last.op() == Op::FunctionEnd)
        }
        (Op::FunctionParameter, ..) => inst.previous().is_some_and(|before| before.block().is_none()),
        (Op::SelectionMerge | Op::LoopMerge, ..) => {
            inst.next().is_some_and(|next| next.op().is_branch() || next.op().info().is_none())
        }
        _ => true,
    };
    if !is_whole {
        return Some("this instruction belongs to a block or function that is not whole".to_owned());
    }
    inst.id_operands().find_map(|(index, id)| {
        let Some(def) = module.def(id) else { return Some(undefined(id)) };
        let names_block = match op {
            Op::Branch | Op::SelectionMerge | Op::LoopMerge => true,
            Op::BranchConditional | Op::Switch => index != view::Decision::SELECTOR,
            Op::Phi => !view::is_phi_value(index),
            _ => false,
        };
        let is_label = def.op() == Op::Label;
        if names_block != is_label && !is_loose_note {
            return Some(format!("{id} {} a label", if is_label { "is" } else { "is not" }));
        }
        // Declarations and functions are at hand everywhere.
        if def.section() < Some(Section::Functions) || def.op() == Op::Function || function.is_none() {
            return None;
        }
        if def.function().is_some_and(|owner| Some(owner) != function) {
            return Some(format!("{id} belongs to another function"));
        }
        let is_early = def.handle() >= inst.handle() && !is_label && op != Op::Phi && !is_loose_note;
        is_early.then(|| format!("{id} is used before its definition"))
    })
}
