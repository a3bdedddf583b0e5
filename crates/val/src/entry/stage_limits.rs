//! Holds the demands of instructions against the entry points that reach them.

use std::fmt;

use crate::context::Limit;
use crate::prelude::*;

pub(super) fn check(cx: &Context) {
    let mut limits = cx.limits.take();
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
        "" => write!(formatter, "{}", cx.inst(inst).op()),
        _ => formatter.write_str(subject),
    });
    let (model, name) = (entry.model, cx.show(entry.function));
    match demand {
        Demand::Stage(stages) => {
            ensure!(
                cx,
                inst,
                stages.any(entry.stage),
                rule,
                "{subject} is only for {stages}, but the {model} entry point {name} reaches it"
            );
        }
        Demand::Mode(stages, modes) => {
            ensure!(
                cx,
                inst,
                !stages.any(entry.stage) || modes.iter().any(|&mode| cx.has_mode(entry, mode)),
                rule,
                "{subject} needs the execution mode {}, which the {model} entry point {name} lacks",
                one_of(modes)
            );
        }
    }
    Ok(())
}
