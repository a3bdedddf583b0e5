//! The images and samplers that take part in depth comparisons.

use hashbrown::{HashMap, HashSet};
use spirv_kit_ir::grammar::Op;
use spirv_kit_ir::{Id, Module, view};

use crate::reached_instructions;

/// The global variables whose image or sampler `function` may use in a depth comparison, itself or through its calls.
/// They are in the order of their ids.
pub fn compared_variables(module: &Module, function: Id) -> Vec<Id> {
    let mut pending = Vec::new();
    // For a parameter its arguments, and for a local variable what is stored in it.
    let mut assigned = HashMap::<Id, Vec<Id>>::new();
    for inst in reached_instructions(module, function) {
        if let Some(view::ImageAccess { image, dref: Some(_), .. }) = inst.view() {
            pending.push(image);
        } else if let Some(view::FunctionCall { function: callee, arguments, .. }) = inst.view() {
            let parameters = module.function_named(callee).into_iter().flat_map(|callee| module.parameters(callee));
            for (parameter, &argument) in parameters.zip(arguments) {
                assigned.entry(parameter.id()).or_default().push(argument);
            }
        } else if let Some(view::Store { pointer, object, .. }) = inst.view()
            && matches!(module.op_of(module.type_of(object)), Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage)
        {
            assigned.entry(pointer).or_default().push(object);
        }
    }

    let mut seen = HashSet::new();
    let mut variables = Vec::new();
    while let Some(handle) = pending.pop() {
        let Some(def) = module.def(handle).filter(|_| seen.insert(handle)) else { continue };
        pending.extend(assigned.get(&handle).into_iter().flatten());
        match def.op() {
            Op::Variable | Op::UntypedVariableKHR if def.block().is_none() => variables.push(handle),
            Op::AccessChain | Op::InBoundsAccessChain => pending.push(def.fields::<view::AnyAccessChain<'_>>().base),
            Op::Load => pending.push(def.fields::<view::Load<'_>>().pointer),
            Op::Phi => pending.extend(def.phi_edges().map(|(value, _)| value)),
            Op::Select => {
                let view::Select { object_1, object_2, .. } = def.fields();
                pending.extend([object_1, object_2]);
            }
            Op::SampledImage | Op::Image | Op::CopyObject => pending.extend(def.id_operands().map(|(_, id)| id)),
            _ => {}
        }
    }
    variables.sort_unstable();
    variables
}
