//! Removes what no result depends on.

mod code;
mod globals;
mod lanes;

pub(crate) use self::code::remove_dead_code;
pub(crate) use self::globals::{remove_dead_functions, remove_dead_globals, remove_unread_stores, trim_interfaces};
pub(crate) use self::lanes::remove_dead_lanes;
use crate::analysis::marks::Marks;
use crate::analysis::memory;
use crate::prelude::*;

/// Tables that serve one function after another.
#[derive(Default)]
pub(crate) struct Liveness {
    insts: Marks<Inst>,
    lanes: Marks<Inst, lanes::Mask>,
    pending: Vec<Inst>,
}

pub(crate) static PASSES: PassGroup = PassGroup {
    title: "Dead code",
    with_unknown: WithUnknown::DoesWhatItCan,
    passes: &[
        PassInfo::new(
            "--eliminate-dead-code-aggressive",
            "Remove all that no output or side effect needs",
            remove_all_dead,
        ),
        PassInfo::new("--eliminate-dead-const", "Remove unused constants", |cx| {
            remove_dead_globals(cx, |inst| inst.op().is_constant());
            Ok(())
        }),
        PassInfo::new("--eliminate-dead-functions", "Remove functions that no entry point or export reaches", |cx| {
            remove_dead_functions(cx);
            Ok(())
        }),
        PassInfo::new("--eliminate-dead-inserts", "Remove inserts of elements that nothing reads", sweep_lanes),
        PassInfo::new("--eliminate-dead-variables", "Remove unused global variables", |cx| {
            remove_dead_globals(cx, |inst| matches!(inst.op(), Op::Variable | Op::UntypedVariableKHR));
            Ok(())
        }),
        PassInfo::new(
            "--remove-unused-interface-variables",
            "List in each entry point just the variables that it uses",
            |cx| {
                // An output's initializer writes it, although no function does.
                trim_interfaces(cx, |editor, id| {
                    let is_initialized_output = |def: InstRef<'_>| {
                        def.enum_at::<StorageClass>(0) == StorageClass::Output && def.operands().len() > 1
                    };
                    !editor.def(id).is_some_and(is_initialized_output) && !memory::is_named_by_location(editor, id)
                });
                Ok(())
            },
        ),
        PassInfo::new("--vector-dce", "Remove the work on vector components that nothing reads", sweep_lanes),
    ],
};

/// An extract that goes with a dead insert can leave more lanes unread.
fn sweep_lanes(cx: &mut Context<'_>) -> Result {
    cx.each_function_with(|cx, function| cx.repeat_while_changing(function, remove_dead_lanes))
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
