//! Holds the demands of instructions against the entry points that reach them.

use std::fmt;

use crate::context::{Context, Demand, EntryPoint, Limit};
use crate::report::{Check, one_of};

pub(super) fn check(cx: &Context) {
    let mut limits = cx.limits.take();
    // Instructions are in the order of their functions, so this sorts by function too.
    limits.sort_by_key(|limit| limit.inst);
    for entry in &cx.entries {
        for &function in &entry.functions {
            let from = &limits[limits.partition_point(|limit| limit.function < function)..];
            for limit in from.iter().take_while(|limit| limit.function == function) {
                let _ = check_limit(cx, entry, limit);
            }
        }
    }
}

fn check_limit(cx: &Context, entry: &EntryPoint, &Limit { inst, demand, rule, subject, .. }: &Limit) -> Check {
    let subject = fmt::from_fn(|formatter| match subject {
        Some(subject) => formatter.write_str(subject),
        None => write!(formatter, "{}", cx.inst(inst).op()),
    });
    let model = entry.model;
    let name = cx.show(entry.function);
    match demand {
        Demand::Stage(stages) => {
            ensure!(
                cx,
                inst,
                stages.intersects(entry.stage),
                rule,
                "{subject} is only for {stages}, but the {model} entry point {name} reaches it"
            );
        }
        Demand::Mode(stages, modes) => {
            ensure!(
                cx,
                inst,
                !stages.intersects(entry.stage) || modes.iter().any(|&mode| cx.has_mode(entry, mode)),
                rule,
                "{subject} needs the execution mode {}, which the {model} entry point {name} lacks",
                one_of(modes)
            );
        }
    }
    Ok(())
}
