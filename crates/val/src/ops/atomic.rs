//! Atomic instructions and barriers.

use super::scope::scope;
use super::semantics::scope_and_semantics;
use super::vocabulary::*;
use crate::memory::access::writable;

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

const TO_RESULT: Want = SAME.behind(&[]);
const NAMED_BARRIER: Want = declared_by(Op::TypeNamedBarrier);

signatures! { Op:
    AtomicLoad => INT.or(FLOAT), [TO_RESULT], then atomic;
    AtomicStore => ANY, [POINTER, ANY, ANY, INT.or(FLOAT)], then store;
    AtomicExchange => INTS.or(FLOAT), [TO_RESULT, ANY, ANY, SAME], then atomic;
    AtomicCompareExchange | AtomicCompareExchangeWeak => INT, [TO_RESULT, ANY, ANY, ANY, SAME, SAME], then atomic;
    AtomicIIncrement | AtomicIDecrement | AtomicIAdd | AtomicISub | AtomicSMin | AtomicUMin | AtomicSMax | AtomicUMax
    | AtomicAnd | AtomicOr | AtomicXor => INT, [TO_RESULT, ANY, ANY, SAME], then atomic;
    AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => FLOATS, [TO_RESULT, ANY, ANY, SAME], then atomic;
    AtomicFlagTestAndSet => BOOL, [I32.behind(&[])], then flag;
    AtomicFlagClear => ANY, [I32.behind(&[])], then flag;

    ControlBarrier => ANY, [EXECUTION_SCOPE], then control_barrier;
    ControlBarrierArriveEXT | ControlBarrierWaitEXT => ANY, [], then split_barrier;
    MemoryBarrier => ANY, [], then |cx, inst| scope_and_semantics(cx, inst, 0);
    NamedBarrierInitialize => NAMED_BARRIER, [I32];
    MemoryNamedBarrier => ANY, [NAMED_BARRIER], then |cx, inst| scope_and_semantics(cx, inst, 1);
}

fn store(cx: &Context, inst: InstRef) -> Check {
    expect(cx, inst, 0, same_as(3).behind(&[]))?;
    atomic(cx, inst)
}

fn flag(cx: &Context, inst: InstRef) -> Check {
    expect(cx, inst, 0, declared_by(Op::TypePointer))?;
    atomic(cx, inst)
}

fn atomic(cx: &Context, inst: InstRef) -> Check {
    let data = if inst.op() == Op::AtomicStore { cx.operand(inst, 3) } else { cx.result(inst) };
    if data.is_int_of(64) {
        needs(cx, inst, Capability::Int64Atomics, "64-bit integers")?;
    }
    if let Some(class) = cx.operand(inst, 0).storage {
        storage_class(cx, inst, class)?;
        if inst.op() != Op::AtomicLoad {
            writable(cx, inst, inst.id_at(0), class)?;
        }
    }
    if data.is_vector() {
        expect(cx, inst, RESULT, FLOAT.bits(16).vector().lanes(&[2, 4]))?;
        needs(cx, inst, Capability::AtomicFloat16VectorNV, "vectors")?;
    } else if let Some(capability) = float_capability(inst.op(), data.width) {
        needs(cx, inst, capability, "floats of this width")?;
    }
    scope_and_semantics(cx, inst, 1)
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
    scope_and_semantics(cx, inst, 1)?;
    if cx.version < Version::V1_3 {
        let stages = Stages::TESS_CONTROL | Stages::COMPUTE | Stages::KERNEL | Stages::TASK_NV | Stages::MESH_NV;
        cx.demand(inst, Demand::Stage(stages), &INSTRUCTION_STAGE, "before SPIR-V 1.3, OpControlBarrier");
    }
    Ok(())
}

fn split_barrier(cx: &Context, inst: InstRef) -> Check {
    let [execution, _, semantics] = inst.ids();
    let execution = scope(cx, inst, execution)?;
    scope_and_semantics(cx, inst, 1)?;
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
