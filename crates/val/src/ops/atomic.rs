//! Atomic instructions and barriers.

use spirv_kit_grammar::{Capability, MemorySemantics, Op, Scope, StorageClass, TargetEnv, Version};
use spirv_kit_ir::{Id, InstRef, view, view_family};

use super::scope::scope;
use super::semantics::{scope_and_semantics, unequal_semantics};
use super::signature::{INSTRUCTION_STAGE, expect, needs};
use super::want::{
    ANY, BOOL, EXECUTION_SCOPE, FIRST, FLOAT, FLOATS, I32, INT, INTS, POINTER, RESULT, SAME, Slot, Want, declared_by,
    same_as,
};
use crate::context::{Context, Stages};
use crate::memory::access::writable;
use crate::report::Check;

rules! {
    /// Atomic instructions work on memory that can be written and shared, and in a kernel on `Function` memory too.
    /// OpenCL allows `Function`, `Workgroup`, `CrossWorkgroup` and, from 2.0, `Generic`.
    ATOMIC_STORAGE_CLASS;
    /// Under Vulkan, atomic instructions work on `Uniform`, `Workgroup`, `Image`, `StorageBuffer`,
    /// `PhysicalStorageBuffer` and `TaskPayloadWorkgroupEXT` memory.
    VULKAN_ATOMIC_STORAGE_CLASS = "None-04686";
    /// Under Vulkan, only compute shaders have split barriers.
    SPLIT_BARRIER_STAGE = "SplitBarrierEXT-13552";
    /// Under Vulkan, the execution scope of a split barrier is `Workgroup` or `Subgroup`.
    SPLIT_BARRIER_SCOPE = "OpControlBarrierArriveEXT-13553";
    /// Under Vulkan, arriving at a split barrier is relaxed or has the `Release` order.
    ARRIVAL_ORDER = "MemorySemantics-13556";
    /// Under Vulkan, waiting at a split barrier is relaxed or has the `Acquire` order.
    WAIT_ORDER = "MemorySemantics-13557";
}

const TO_RESULT: Want = SAME.pointer();
const NAMED_BARRIER: Want = declared_by(Op::TypeNamedBarrier);

// The scopes and semantics are `ANY` here, since they have rules of their own.
signatures! { Op:
    AtomicLoad => INT.or(FLOAT), [TO_RESULT], then atomic;
    AtomicStore => ANY, [POINTER, ANY, ANY, INT.or(FLOAT)], then store;
    AtomicExchange => INTS.or(FLOAT), [TO_RESULT, ANY, ANY, SAME], then atomic;
    AtomicCompareExchange | AtomicCompareExchangeWeak => INT, [TO_RESULT, ANY, ANY, ANY, SAME, SAME], then atomic;
    AtomicIIncrement | AtomicIDecrement | AtomicIAdd | AtomicISub | AtomicSMin | AtomicUMin | AtomicSMax | AtomicUMax
    | AtomicAnd | AtomicOr | AtomicXor => INT, [TO_RESULT, ANY, ANY, SAME], then atomic;
    AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => FLOATS, [TO_RESULT, ANY, ANY, SAME], then atomic;
    AtomicFlagTestAndSet => BOOL, [I32.pointer()], then flag;
    AtomicFlagClear => ANY, [I32.pointer()], then flag;

    ControlBarrier => ANY, [EXECUTION_SCOPE], then control_barrier;
    ControlBarrierArriveEXT | ControlBarrierWaitEXT => ANY, [], then split_barrier;
    MemoryBarrier => ANY, [], then orders_memory;
    NamedBarrierInitialize => NAMED_BARRIER, [I32];
    MemoryNamedBarrier => ANY, [NAMED_BARRIER], then orders_memory;
}

view_family! {
    /// Any barrier.
    struct Barrier<'m> {
        memory: Id,
        semantics: Id,
    }
    view::ControlBarrier | view::MemoryBarrier | view::MemoryNamedBarrier | SplitBarrier => { memory, semantics },
}

view_family! {
    /// `OpControlBarrierArriveEXT` or `OpControlBarrierWaitEXT`.
    struct SplitBarrier<'m> {
        execution: Id,
        memory: Id,
        semantics: Id,
    }
    view::ControlBarrierArriveEXT | view::ControlBarrierWaitEXT => { execution, memory, semantics },
}

view_family! {
    /// A compare-exchange, weak or not.
    struct CompareExchange<'m> {
        /// The semantics that hold when it stores nothing.
        unequal: Id,
    }
    view::AtomicCompareExchange | view::AtomicCompareExchangeWeak => { unequal },
}

fn orders_memory(cx: &Context, inst: InstRef) -> Check {
    let Barrier { memory, semantics, .. } = inst.fields();
    scope_and_semantics(cx, inst, memory, semantics)?;
    Ok(())
}

fn store(cx: &Context, inst: InstRef) -> Check {
    let value = Slot::at(view::AtomicStore::VALUE);
    expect(cx, inst, Slot::at(view::AtomicStore::POINTER), same_as(value).pointer())?;
    atomic(cx, inst)
}

fn flag(cx: &Context, inst: InstRef) -> Check {
    // A flag has no value whose type an untyped pointer could take.
    expect(cx, inst, FIRST, declared_by(Op::TypePointer))?;
    atomic(cx, inst)
}

fn atomic(cx: &Context, inst: InstRef) -> Check {
    let view::Atomic { pointer, memory, semantics, .. } = inst.fields();
    let data = inst.view::<view::AtomicStore>().map_or(cx.result_type(inst), |store| cx.value_type(store.value));
    if data.is_int_of(64) {
        needs(cx, inst, Capability::Int64Atomics, "64-bit integers")?;
    }
    if let Some(class) = cx.value_type(pointer).storage {
        storage_class(cx, inst, class)?;
        if inst.op() != Op::AtomicLoad {
            writable(cx, inst, pointer, class)?;
        }
    }
    if data.is_vector() {
        expect(cx, inst, RESULT, FLOAT.bits(16).vector().with_components(&[2, 4]))?;
        needs(cx, inst, Capability::AtomicFloat16VectorNV, "vectors")?;
    } else if let Some(capability) = float_capability(inst.op(), data.width) {
        needs(cx, inst, capability, "floats of this width")?;
    }
    let equal = scope_and_semantics(cx, inst, memory, semantics)?;
    match inst.view() {
        Some(CompareExchange { unequal, .. }) => unequal_semantics(cx, inst, equal, unequal),
        None => Ok(()),
    }
}

fn float_capability(op: Op, width: u32) -> Option<Capability> {
    Some(match (op, width) {
        (Op::AtomicFAddEXT, 16) => Capability::AtomicFloat16AddEXT,
        (Op::AtomicFAddEXT, 32) => Capability::AtomicFloat32AddEXT,
        (Op::AtomicFAddEXT, 64) => Capability::AtomicFloat64AddEXT,
        (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, 16) => Capability::AtomicFloat16MinMaxEXT,
        (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, 32) => Capability::AtomicFloat32MinMaxEXT,
        (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, 64) => Capability::AtomicFloat64MinMaxEXT,
        _ => return None,
    })
}

/// SPIR-V 2.16.1 lists the classes, and 2.16.2 and each environment narrow the list.
fn storage_class(cx: &Context, inst: InstRef, class: StorageClass) -> Check {
    let op = inst.op();
    let in_vulkan = is!(class, StorageClass::{Uniform | Workgroup | Image | StorageBuffer
        | PhysicalStorageBuffer | TaskPayloadWorkgroupEXT});
    let in_opencl = is!(class, StorageClass::{Function | Workgroup | CrossWorkgroup | Generic});
    ensure!(
        cx,
        inst,
        in_vulkan || in_opencl || class == StorageClass::AtomicCounter,
        ATOMIC_STORAGE_CLASS,
        "{op} cannot work on {class} memory"
    );
    if cx.shader {
        ensure!(cx, inst, in_vulkan || !cx.vulkan, VULKAN_ATOMIC_STORAGE_CLASS, "{op} cannot work on {class} memory");
        ensure!(
            cx,
            inst,
            class != StorageClass::Function,
            ATOMIC_STORAGE_CLASS,
            "in a shader {op} cannot work on Function memory"
        );
    }
    let lacks_generic = cx.options.target_env == TargetEnv::OpenCl1_2 && class == StorageClass::Generic;
    ensure!(
        cx,
        inst,
        !cx.opencl || (in_opencl && !lacks_generic),
        ATOMIC_STORAGE_CLASS,
        "in this version of OpenCL {op} cannot work on {class} memory"
    );
    Ok(())
}

fn control_barrier(cx: &Context, inst: InstRef) -> Check {
    orders_memory(cx, inst)?;
    if cx.version < Version::V1_3 {
        let stages = Stages::TESS_CONTROL | Stages::COMPUTE | Stages::KERNEL | Stages::TASK_NV | Stages::MESH_NV;
        cx.limit_stages_for(inst, stages, &INSTRUCTION_STAGE, "before SPIR-V 1.3, OpControlBarrier");
    }
    Ok(())
}

fn split_barrier(cx: &Context, inst: InstRef) -> Check {
    let SplitBarrier { execution, semantics, .. } = inst.fields();
    let execution = scope(cx, inst, execution)?;
    orders_memory(cx, inst)?;
    if !cx.vulkan {
        return Ok(());
    }
    cx.limit_stages(inst, Stages::COMPUTE, &SPLIT_BARRIER_STAGE);
    if let Some(scope) = execution.filter(|&scope| !is!(scope, Scope::{Workgroup | Subgroup})) {
        fail!(cx, inst, SPLIT_BARRIER_SCOPE, "the execution scope must be Workgroup or Subgroup, not {scope}")?;
    }
    let (rule, opposite) = match inst.op() {
        Op::ControlBarrierArriveEXT => (&ARRIVAL_ORDER, MemorySemantics::Acquire),
        _ => (&WAIT_ORDER, MemorySemantics::Release),
    };
    let refused = MemorySemantics(cx.u32_value(semantics).unwrap_or(0)) & (opposite | MemorySemantics::AcquireRelease);
    ensure!(cx, inst, refused.0 == 0, rule, "{} cannot have the order {refused}", inst.op());
    Ok(())
}
