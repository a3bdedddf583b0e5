//! Barriers in control flow that can differ within a workgroup.

use spirv_kit_ir::grammar::Scope;
use spirv_kit_ir::{ControlFlow, Id, InstRef, view, view_family};
use spirv_kit_uniformity::Level;

use crate::Rule;
use crate::context::Context;
use crate::divergence::{Divergence, functions_with};
use crate::report::Finding;

view_family! {
    /// An instruction at which the invocations of a scope meet.
    struct Barrier<'m> { execution: Id }
    view::ControlBarrier | view::ControlBarrierArriveEXT | view::ControlBarrierWaitEXT => { execution },
}

/// A barrier for a subgroup waits only for the invocations that are active, and so may stand anywhere.
fn waits_for_workgroup(inst: InstRef<'_>) -> bool {
    inst.view::<Barrier<'_>>().is_some_and(|it| inst.module().u32_value(it.execution) == Some(Scope::Workgroup.0))
}

pub(crate) fn check<'m>(cx: &Context<'m>) -> Vec<Finding<'m>> {
    let mut findings = Vec::new();
    if cx.runs_alone() {
        return findings;
    }
    for (function, barriers) in functions_with(cx.module, waits_for_workgroup) {
        let flow = ControlFlow::new(cx.module, function);
        let divergence = Divergence::new(cx.module, &flow, cx.uniformity(), Level::Workgroup);
        findings.extend(barriers.into_iter().filter_map(|inst| divergence.finding(Rule::DivergentBarrier, inst)));
    }
    findings
}
