//! Descriptors that are chosen by a non-uniform index, and used without `NonUniform`.
//!
//! Vulkan wants the decoration on the operand of the instruction that accesses the resource, and not on the index
//! (VUID-RuntimeSpirv-NonUniform-06274). So each choice is followed to its accesses.

use hashbrown::{HashMap, HashSet};
use spirv_kit_ir::grammar::{Decoration, Op, StorageClass};
use spirv_kit_ir::{Id, InstRef, Type, view};
use spirv_kit_uniformity::Level;

use crate::Rule;
use crate::context::Context;
use crate::report::Finding;

/// How a pointer or a handle came about.
#[derive(Clone, Copy)]
struct Choice<'m> {
    /// The access chain into the array of descriptors.
    chain: view::AnyAccessChain<'m>,
    /// Whether the index, or any step since, is decorated.
    is_marked: bool,
}

pub(crate) fn check<'m>(cx: &Context<'m>) -> Vec<Finding<'m>> {
    let mut findings = Vec::new();
    if cx.runs_alone() {
        return findings;
    }
    let mut choices = HashMap::<Id, Choice<'m>>::new();
    let mut reported = HashSet::new();
    for inst in cx.code() {
        if let Some(choice) = non_uniform_choice(cx, inst) {
            choices.insert(inst.id(), choice);
            continue;
        }
        for (_, operand) in inst.id_operands() {
            let Some(mut choice) = choices.get(&operand).copied() else { continue };
            let is_decorated = cx.has(operand, Decoration::NonUniform);
            choice.is_marked |= is_decorated;
            // A descriptor that goes to a callee or a variable is accessed out of sight, so any mark will do.
            let is_sound = if hands_on(inst, operand) { choice.is_marked } else { is_decorated };
            if is_step(inst) {
                choices.insert(inst.id(), choice);
            } else if !is_sound && reported.insert(choice.chain.inst.id()) {
                let cause = Some(choice.chain.inst);
                findings.push(Finding { rule: Rule::MissingNonUniform, inst, subject: choice.chain.base, cause });
            }
        }
    }
    findings
}

/// An index that is uniform for a subgroup passes, since that is how shaders serve one descriptor at a time.
fn non_uniform_choice<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Option<Choice<'m>> {
    let chain: view::AnyAccessChain<'m> = inst.view()?;
    let variable: view::Variable<'_> = cx.module.def_as(chain.base)?;
    let element = cx.array_element(cx.module.pointee(variable.inst.ty())?)?;
    // Arrays of acceleration structures may be indexed in any way, and those of numbers are OpenGL's plain uniforms.
    let holds_descriptors = match variable.storage_class {
        StorageClass::Uniform | StorageClass::StorageBuffer => true,
        StorageClass::UniformConstant => is_handle(cx.module.ty(element)),
        _ => false,
    };
    let &index = chain.indexes.first()?;
    let is_non_uniform = holds_descriptors
        && !cx.module.op_of(index).is_constant()
        && cx.uniformity().operand(inst, index) == Level::Invocation;
    is_non_uniform.then(|| Choice { chain, is_marked: cx.has(index, Decoration::NonUniform) })
}

fn is_handle(ty: Type<'_>) -> bool {
    matches!(ty, Type::Image(_) | Type::Sampler | Type::SampledImage { .. })
}

/// Whether the result refers to the same resource as an operand, which has not been accessed yet.
fn is_step(inst: InstRef<'_>) -> bool {
    match inst.op() {
        Op::Load => is_handle(inst.module().ty(inst.ty())),
        Op::CopyObject | Op::SampledImage | Op::Image | Op::ImageTexelPointer => true,
        _ => inst.is::<view::AnyAccessChain<'_>>() || inst.is::<view::AnyPtrAccessChain<'_>>(),
    }
}

fn hands_on(inst: InstRef<'_>, operand: Id) -> bool {
    match inst.op() {
        Op::Store => inst.fields::<view::Store<'_>>().object == operand,
        op => matches!(op, Op::FunctionCall | Op::ReturnValue | Op::Phi | Op::Select | Op::CompositeConstruct),
    }
}
