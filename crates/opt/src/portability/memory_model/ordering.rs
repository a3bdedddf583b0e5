//! Gives atomics and barriers the scopes and semantics that mean the same under Vulkan's memory model.

use spirv_kit_grammar::{ExecutionModel, MemorySemantics, OperandKind, Scope};

use super::Marks;
use crate::portability::{entries, reached_from};
use crate::prelude::*;

/// Rewrites the memory scope of an atomic or a barrier, which is at the position `scope`, and the semantics after it.
pub(super) fn upgrade_order(editor: &mut Editor, handle: Inst, scope: usize, marks: Marks) {
    use MemorySemantics as Semantics;
    match editor.u32_value(editor.inst(handle).id_at(scope)).map(Scope) {
        // What GLSL450 calls a device, Vulkan calls a queue family.
        Some(Scope::Device) => set_constant(editor, handle, scope, Scope::QueueFamily.0),
        Some(_) => {}
        None => editor.add_capability(Capability::VulkanMemoryModelDeviceScope),
    }
    // Vulkan allows no ordering at the scope of one invocation.
    let is_private = editor.u32_value(editor.inst(handle).id_at(scope)) == Some(Scope::Invocation.0);
    if is_private && editor.inst(handle).op() == Op::MemoryBarrier {
        return editor.remove(handle);
    }
    for operand in scope + 1..editor.inst(handle).operands().len() {
        let inst = editor.inst(handle);
        let is_semantics = inst.operand_kinds()[operand] == OperandKind::IdMemorySemantics;
        let Some(mut semantics) = editor.u32_value(inst.id_at(operand)).filter(|_| is_semantics).map(Semantics) else {
            continue;
        };
        // A compare-exchange has a second semantics, for when the values differ.
        let is_for_failure = operand > scope + 1;
        semantics = if is_private { Semantics::None } else { legal_semantics(inst.op(), is_for_failure, semantics) };
        if marks.contains(Marks::VOLATILE) {
            semantics |= Semantics::Volatile;
        }
        set_constant(editor, handle, operand, semantics.0);
    }
}

/// Vulkan wants both an order and the memory that it orders, or neither. No result is weaker than `old`.
fn legal_semantics(op: Op, is_for_failure: bool, old: MemorySemantics) -> MemorySemantics {
    use MemorySemantics as Semantics;
    let all_memory = Semantics::UniformMemory | Semantics::WorkgroupMemory | Semantics::ImageMemory;
    let is_ordered = old.intersects(Semantics::Acquire | Semantics::Release | Semantics::AcquireRelease);
    let is_fence = op == Op::MemoryBarrier || op == Op::ControlBarrier && old.intersects(all_memory);
    let order = match op {
        _ if is_ordered => Semantics::None,
        _ if !is_fence && !old.contains(Semantics::SequentiallyConsistent) => return old.without(all_memory),
        Op::AtomicStore => Semantics::Release,
        _ if op == Op::AtomicLoad || is_for_failure => Semantics::Acquire,
        _ => Semantics::AcquireRelease,
    };
    let memory = if old.intersects(all_memory) { Semantics::None } else { all_memory };
    old.without(Semantics::SequentiallyConsistent) | order | memory
}

/// Makes an operand a constant with this value, unless it is one.
fn set_constant(editor: &mut Editor, inst: Inst, operand: usize, value: u32) {
    if editor.u32_value(editor.inst(inst).id_at(operand)) != Some(value) {
        let constant = editor.u32_constant(value);
        editor.set_operand(inst, operand, constant);
    }
}

/// A barrier in a tessellation control shader ordered its outputs without saying so.
pub(super) fn order_patch_outputs(editor: &mut Editor) {
    use MemorySemantics as Semantics;
    let functions = reached_from(editor, entries(editor, |stage| stage == ExecutionModel::TessellationControl));
    let code = || functions.iter().flat_map(|&function| editor.function_insts(function));
    let is_output = |(_, id)| editor.pointer_class(id) == Some(StorageClass::Output);
    if !code().flat_map(InstRef::id_operands).any(is_output) {
        return;
    }
    for barrier in code().filter(|inst| inst.op() == Op::ControlBarrier).map(Inst::from).collect::<Vec<_>>() {
        let view::ControlBarrier { memory, semantics, .. } = editor.inst(barrier).fields();
        let Some(semantics) = editor.u32_value(semantics) else { continue };
        let kept = Semantics(semantics).without(Semantics::Acquire | Semantics::Release);
        let ordered = kept | Semantics::AcquireRelease | Semantics::OutputMemory;
        set_constant(editor, barrier, view::ControlBarrier::SEMANTICS, ordered.0);
        if editor.u32_value(memory) == Some(Scope::Invocation.0) {
            set_constant(editor, barrier, view::ControlBarrier::MEMORY, Scope::Workgroup.0);
        }
    }
}
