//! Repeats each use of a descriptor that is chosen at run time in a switch, with a constant index in each case.

use super::{slot_of, variables};
use crate::ErrorKind;
use crate::analysis::{memory, traits};
use crate::flow::surgery;
use crate::prelude::*;

/// A module gets at most this many cases.
const CASE_LIMIT: u64 = 1 << 18;

pub(super) fn switch_on_indices(cx: &mut Context<'_>) -> Result {
    let (editor, mut cases) = (&mut cx.editor, 0);
    for variable in variables(editor, |_| true) {
        let array = editor.pointee_of(variable).filter(|&ty| editor.op_of(ty) == Op::TypeArray);
        let Some(count) = array.filter(|_| slot_of(editor, variable).is_some()).and_then(|ty| editor.element_count(ty))
        else {
            continue;
        };
        // Backwards, so that splitting a block moves little.
        for chain in editor.user_handles(variable).into_iter().rev() {
            let (inst, index) = (editor.inst(chain), editor.inst(chain).id_at(1));
            if !memory::is_chain(inst.op()) || index == Id::NONE || editor.int_value(index).is_some() {
                continue;
            }
            if count == 1 {
                let zero = editor.u32_constant(0);
                editor.set_operand(chain, 1, zero);
                continue;
            }
            let (handles, consumers) = follow(editor, chain)?;
            cases += u64::from(count) * consumers.len() as u64;
            if cases > CASE_LIMIT {
                return Err(Error::new(ErrorKind::Limit, format!("the switches would have over {CASE_LIMIT} cases")));
            }
            let derived = Set::from_iter(handles.iter().copied());
            for consumer in consumers.into_iter().rev() {
                add_switch(editor, chain, count, &path_to(editor, consumer, &derived));
            }
            handles.into_iter().for_each(|inst| editor.remove(inst));
        }
    }
    if cases > 0 {
        reunite_sampled_images(editor);
    }
    Ok(())
}

/// The pointers and handles that derive from `chain`, and the instructions that make something else of those.
fn follow(editor: &Editor, chain: Inst) -> Result<(Vec<Inst>, Vec<Inst>)> {
    let (mut handles, mut consumers, mut seen) = (vec![chain], Vec::new(), Set::default());
    let mut next = 0;
    while let Some(&handle) = handles.get(next) {
        next += 1;
        for user in editor.users(editor.inst(handle).id()).filter(|user| seen.insert(user.handle())) {
            match user.op() {
                Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject | Op::ImageTexelPointer => {
                    handles.push(user.handle())
                }
                Op::Load | Op::SampledImage | Op::Image | Op::CompositeExtract
                    if traits::holds_handle(editor, user.ty()) =>
                {
                    handles.push(user.handle());
                }
                op if op == Op::Phi
                    || op.is_terminator()
                    || traits::holds_handle(editor, user.ty())
                    || traits::is_storage_only(editor, user.ty()) =>
                {
                    return Err(Error::unsupported(user, "no switch can give this value"));
                }
                _ => consumers.push(user.handle()),
            }
        }
    }
    consumers.sort_unstable();
    Ok((handles, consumers))
}

/// `consumer`, after the derived instructions that it needs, each after its own operands.
fn path_to(editor: &Editor, consumer: Inst, derived: &Set<Inst>) -> Vec<Inst> {
    let (mut path, mut pending, mut done) = (Vec::new(), vec![consumer], Set::default());
    while let Some(&inst) = pending.last() {
        let mut operands = editor.inst(inst).id_operands().filter_map(|(_, id)| editor.def_handle(id));
        match operands.find(|def| derived.contains(def) && done.insert(*def)) {
            Some(def) => pending.push(def),
            None => path.extend(pending.pop()),
        }
    }
    path
}

/// Replaces the last instruction of `path`. The last element is the default, since no other index is allowed.
fn add_switch(editor: &mut Editor, chain: Inst, count: u32, path: &[Inst]) {
    let Some(&consumer) = path.last() else { return };
    editor.inst(consumer).block().into_iter().for_each(|block| surgery::empty_loop_header(editor, block));
    let Some(head) = editor.inst(consumer).block() else { return };
    let (tail, index) = (editor.split_block(head, consumer), editor.inst(chain).id_at(1));
    let (merge, result) = (editor.label(tail), editor.inst(consumer).id());
    let is_wide = matches!(editor.value_type(index), Type::Int { width: 64, .. });
    let (mut cases, mut edges) = (Vec::new(), Vec::new());
    for element in 0..count {
        let (label, mut copies) = (editor.fresh_id(), Map::default());
        let case = editor.add_block_before(tail, label);
        for &inst in path {
            let old = editor.inst(inst).id();
            copies.extend(old.present().map(|old| (old, editor.fresh_id())));
            let copy = editor.add_copy(At::EndOf(case), inst, |id| copies.get(&id).copied().unwrap_or(id));
            if let Some(&new) = copies.get(&old) {
                editor.copy_decorations(old, new);
            }
            if inst == chain {
                let constant = editor.u32_constant(element);
                editor.set_operand(copy, 1, constant);
            }
        }
        editor.add(At::EndOf(case), Op::Branch, merge);
        cases.push((element, is_wide.then_some(0_u32), label));
        edges.extend(copies.get(&result).map(|&value| (value, label)));
    }
    let default = cases.pop().map(|(_, _, label)| label);
    editor.add(At::EndOf(head), Op::SelectionMerge, (merge, SelectionControl::None));
    editor.add(At::EndOf(head), Op::Switch, (index, default, cases));
    if result != Id::NONE && editor.is_used(result) {
        let phi = editor.add_value(editor.after_label(tail), Op::Phi, editor.type_of(result), edges);
        editor.copy_non_uniform(result, phi);
        editor.replace(consumer, phi);
    } else {
        editor.remove(consumer);
    }
}

/// An `OpSampledImage` must be in the block that uses it.
fn reunite_sampled_images(editor: &mut Editor) {
    let all = editor.section(Section::Functions).filter(|inst| inst.op() == Op::SampledImage);
    for (handle, old) in all.map(|inst| (inst.handle(), inst.id())).collect::<Vec<_>>() {
        for user in editor.user_handles(old) {
            if editor.inst(user).block() != editor.inst(handle).block() {
                let new = editor.fresh_id();
                let renamed = |id| if id == old { new } else { id };
                editor.add_copy(At::Before(user), handle, renamed);
                editor.copy_decorations(old, new);
                editor.map_operands(user, renamed);
            }
        }
        editor.remove_if_dead(old);
    }
}
