//! Repeats each use of a descriptor that is chosen at run time in a switch, with a constant index in each case.

use super::{slot_of, variables};
use crate::ErrorKind;
use crate::analysis::{traits, validity};
use crate::flow::cases;
use crate::prelude::*;

/// A module gets at most this many cases.
const CASE_LIMIT: u64 = 1 << 18;
/// The operand of an access chain that chooses the descriptor.
const DESCRIPTOR_INDEX: usize = view::AccessChain::INDEXES;

pub(super) fn switch_on_indices(cx: &mut Context<'_>) -> Result {
    let editor = &mut cx.editor;
    let mut case_count = 0;
    for variable in variables(editor, |_| true) {
        let array = editor.pointee_of(variable).filter(|&ty| editor.op_of(ty) == Op::TypeArray);
        let Some(count) = array.filter(|_| slot_of(editor, variable).is_some()).and_then(|ty| editor.element_count(ty))
        else {
            continue;
        };
        // Backwards, so that splitting a block moves little.
        for chain in editor.user_handles(variable).into_iter().rev() {
            let Some(view::AnyAccessChain { indexes: &[index, ..], .. }) = editor.inst(chain).view() else { continue };
            if editor.int_value(index).is_some() {
                continue;
            }
            if count == 1 {
                let zero = editor.u32_constant(0);
                editor.set_operand(chain, DESCRIPTOR_INDEX, zero);
                continue;
            }
            let (handles, consumers) = follow(editor, chain)?;
            case_count += u64::from(count) * consumers.len() as u64;
            if case_count > CASE_LIMIT {
                return Err(Error::new(ErrorKind::Limit, format!("the switches would have over {CASE_LIMIT} cases")));
            }
            let derived = Set::from_iter(handles.iter().copied());
            for consumer in consumers.into_iter().rev() {
                add_switch(editor, chain, count, &cases::path_to(editor, consumer, &derived));
            }
            for inst in handles {
                editor.remove(inst);
            }
        }
    }
    if case_count > 0 {
        cx.each_function(cases::reunite_sampled_images)?;
    }
    Ok(())
}

/// The pointers and handles that derive from `chain`, and the instructions that make something else of those.
fn follow(editor: &Editor, chain: Inst) -> Result<(Vec<Inst>, Vec<Inst>)> {
    let mut handles = vec![chain];
    let mut consumers = Vec::new();
    let mut seen = Set::default();
    let mut next = 0;
    while let Some(&handle) = handles.get(next) {
        next += 1;
        for user in editor.users(editor.inst(handle).id()).filter(|user| seen.insert(user.handle())) {
            match user.op() {
                _ if cases::derives_handle(editor, user) => handles.push(user.handle()),
                op if op == Op::Phi
                    || op.is_terminator()
                    || traits::has_value(user) && !validity::can_carry(editor, user) =>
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

/// Replaces the last instruction of `path`. The last element is the default, since no other index is allowed.
fn add_switch(editor: &mut Editor, chain: Inst, count: u32, path: &[Inst]) {
    let Some(&consumer) = path.last() else { return };
    let index = editor.inst(chain).id_at(DESCRIPTOR_INDEX);
    let [pointer, result] = [chain, consumer].map(|inst| editor.inst(inst).id());
    cases::replace_by_switch(editor, consumer, index, count, |editor, at, element| {
        let mut copies = Map::default();
        cases::copy_path(editor, path, at, &mut copies);
        let constant = editor.u32_constant(element);
        let chain_copy = editor.def_handle(*copies.get(&pointer)?)?;
        editor.set_operand(chain_copy, DESCRIPTOR_INDEX, constant);
        copies.get(&result).copied()
    });
}
