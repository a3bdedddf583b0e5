//! Removes what no result depends on.

mod code;
mod components;
mod globals;
pub(crate) mod passes;

pub(crate) use self::code::remove_dead_code;
pub(crate) use self::components::remove_dead_components;
pub(crate) use self::globals::{remove_dead_functions, remove_dead_globals, remove_unread_stores, trim_interfaces};
use crate::analysis::marks::Marks;
use crate::prelude::*;

/// Tables that serve one function after another.
#[derive(Default)]
pub(crate) struct Liveness {
    insts: Marks<Inst>,
    components: Marks<Inst, components::Mask>,
    pending: Vec<Inst>,
    doubtful: Vec<(Inst, Node)>,
}

/// An extract that goes with a dead insert can leave more components unread.
fn sweep_components(cx: &mut Context<'_>) -> Result {
    cx.each_function_with(|cx, function| cx.repeat_while_changing(function, remove_dead_components))
}

pub(crate) fn remove_all_dead(cx: &mut Context<'_>) -> Result {
    remove_dead_functions(cx);
    remove_unread_stores(cx);
    cx.each_function_with(|cx, function| {
        crate::flow::prune(cx, function);
        remove_dead_code(cx, function);
    })?;
    remove_dead_functions(cx);
    remove_dead_globals(cx, |_| true);
    Ok(())
}
