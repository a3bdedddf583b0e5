//! Derivatives in control flow that can differ within a quad of fragments.

use spirv_kit_ir::grammar::{BuiltIn, Decoration, Op, StorageClass};
use spirv_kit_ir::{ControlFlow, InstRef, Section, view};
use spirv_kit_uniformity::{Level, Sources, Uniformity};

use crate::Rule;
use crate::context::Context;
use crate::divergence::{Divergence, functions_with};
use crate::report::Finding;

/// A quad lies within one subgroup, so what is uniform for a quad is given this level.
const QUAD: Level = Level::Subgroup;

fn takes_derivative(inst: InstRef<'_>) -> bool {
    (Op::DPdx..=Op::FwidthCoarse).contains(&inst.op())
        || matches!(
            inst.op(),
            Op::ImageQueryLod
                | Op::ImageSampleImplicitLod
                | Op::ImageSampleDrefImplicitLod
                | Op::ImageSampleProjImplicitLod
                | Op::ImageSampleProjDrefImplicitLod
                | Op::ImageSparseSampleImplicitLod
                | Op::ImageSparseSampleDrefImplicitLod
                | Op::ImageSparseSampleProjImplicitLod
                | Op::ImageSparseSampleProjDrefImplicitLod
        )
}

pub(crate) fn check<'m>(cx: &Context<'m>) -> Vec<Finding<'m>> {
    let module = cx.module;
    let functions = functions_with(module, takes_derivative);
    if functions.is_empty() {
        return Vec::new();
    }
    let flat = with_flat_inputs(cx);
    let likely = Uniformity::estimate(module, &with_quad_values(cx, flat.clone()));
    let plain_sources = without_variables(cx, flat);

    let mut findings = Vec::new();
    for (function, derivatives) in functions {
        let flow = ControlFlow::new(module, function);
        let plain = Uniformity::of_function(module, &plain_sources, function, &flow);
        let divergent = Divergence::new(module, &flow, &likely, QUAD);
        let unproven = Divergence::new(module, &flow, &plain, QUAD);
        for in_block in derivatives.chunk_by(|one, next| one.block() == next.block()) {
            let before = findings.len();
            findings.extend(in_block.iter().filter_map(|&inst| divergent.finding(Rule::DivergentDerivative, inst)));
            if findings.len() == before {
                findings.extend(unproven.finding(Rule::UnprovenDerivative, in_block[0]));
            }
        }
    }
    findings
}

/// The fragments of a quad belong to one primitive, so they agree on its flat inputs.
fn with_flat_inputs(cx: &Context<'_>) -> Sources {
    let mut sources = Sources::of(cx.module);
    for variable in cx.module.views::<view::Variable<'_>>(Section::Globals) {
        let is_flat =
            [Decoration::Flat, Decoration::PerPrimitiveEXT].iter().any(|&flat| cx.variable_has(variable.inst, flat));
        if variable.storage_class == StorageClass::Input && is_flat {
            sources.assume(variable.inst.id(), QUAD);
        }
    }
    sources
}

/// They also agree on the built-ins that describe the primitive, and on what they have voted on or broadcast.
fn with_quad_values(cx: &Context<'_>, mut sources: Sources) -> Sources {
    use BuiltIn as B;
    for (variable, built_in) in cx.built_ins() {
        if let B::FrontFacing | B::PrimitiveId | B::Layer | B::ViewportIndex | B::ViewIndex = built_in {
            sources.assume(variable, QUAD);
        }
    }
    for inst in cx.code() {
        if let Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR | Op::GroupNonUniformQuadBroadcast =
            inst.op()
        {
            sources.assume(inst.id(), QUAD);
        }
    }
    sources
}

/// What is left if no value is followed through a local variable.
fn without_variables(cx: &Context<'_>, mut sources: Sources) -> Sources {
    cx.code().filter(|inst| inst.op() == Op::Variable).for_each(|local| sources.assume(local.id(), Level::Invocation));
    sources
}
