//! Memory semantics.

use spirv_kit_grammar::{Capability, MemoryModel, MemorySemantics, Op, OpClass, Scope};
use spirv_kit_ir::{Id, InstRef};

use super::scope::{control_word, memory_scope};
use super::signature::needs;
use crate::context::Context;
use crate::report::Check;

rules! {
    /// Memory semantics have at most one of `Acquire`, `Release`, `AcquireRelease` and `SequentiallyConsistent`.
    SEVERAL_MEMORY_ORDERS = "MemorySemantics-10865";
    /// Vulkan and its memory model have no `SequentiallyConsistent` order. Use `AcquireRelease`.
    SEQUENTIAL_CONSISTENCY = "MemorySemantics-10866";
    /// An atomic store reads nothing, so it cannot acquire.
    STORE_ACQUIRES = "MemorySemantics-10867";
    /// An atomic load writes nothing, so it cannot release.
    LOAD_RELEASES = "MemorySemantics-10868";
    /// Under Vulkan, `OpMemoryBarrier` acquires, releases or does both.
    RELAXED_MEMORY_BARRIER = "MemorySemantics-10869";
    /// Under Vulkan, semantics with a memory order name the memory that is ordered:
    /// `UniformMemory`, `WorkgroupMemory`, `ImageMemory` or `OutputMemory`.
    ORDER_WITHOUT_MEMORY = "MemorySemantics-10870";
    /// Under Vulkan, semantics that name some memory also have a memory order.
    MEMORY_WITHOUT_ORDER = "MemorySemantics-10871";
    /// `MakeAvailable` goes with `Release` or `AcquireRelease`.
    AVAILABLE_WITHOUT_RELEASE = "MemorySemantics-10872";
    /// `MakeVisible` goes with `Acquire` or `AcquireRelease`.
    VISIBLE_WITHOUT_ACQUIRE = "MemorySemantics-10873";
    /// Only atomic instructions have `Volatile` semantics.
    VOLATILE_BARRIER = "MemorySemantics-13551";
    /// A compare-exchange that fails writes nothing, so its `Unequal` semantics cannot release.
    UNEQUAL_RELEASES = "UnequalMemorySemantics-10875";
    /// The `Unequal` semantics of a compare-exchange have no stronger order than its `Equal` semantics.
    UNEQUAL_ORDER = "UnequalMemorySemantics-10876";
    /// Under Vulkan, the `Unequal` semantics of a compare-exchange name only memory that its
    /// `Equal` semantics name.
    UNEQUAL_MEMORY = "UnequalMemorySemantics-10877";
    /// The `Unequal` semantics of a compare-exchange have `MakeVisible` only if its `Equal` semantics do.
    UNEQUAL_VISIBLE = "UnequalMemorySemantics-10878";
    /// Both semantics of a compare-exchange are `Volatile`, or neither is.
    UNEQUAL_VOLATILE = "UnequalMemorySemantics-10879";
    /// Under Vulkan, semantics at the `Invocation` scope are relaxed.
    INVOCATION_SEMANTICS = "None-04641";
}

type Bits = MemorySemantics;

const ACQUIRES: Bits = Bits::Acquire.union(Bits::AcquireRelease);
const RELEASES: Bits = Bits::Release.union(Bits::AcquireRelease);
const ORDERS: Bits = ACQUIRES.union(RELEASES).union(Bits::SequentiallyConsistent);
const VULKAN_MEMORY: Bits =
    Bits::UniformMemory.union(Bits::WorkgroupMemory).union(Bits::ImageMemory).union(Bits::OutputMemory);

const CAPABILITIES: [(Bits, Capability, &str); 5] = [
    (Bits::UniformMemory, Capability::Shader, "UniformMemory semantics"),
    (Bits::OutputMemory, Capability::VulkanMemoryModel, "OutputMemory semantics"),
    (Bits::MakeAvailable, Capability::VulkanMemoryModel, "MakeAvailable semantics"),
    (Bits::MakeVisible, Capability::VulkanMemoryModel, "MakeVisible semantics"),
    (Bits::Volatile, Capability::VulkanMemoryModel, "Volatile semantics"),
];

/// Checks a memory scope and the semantics that go with it, and gives those if they are known.
pub(super) fn scope_and_semantics(cx: &Context, inst: InstRef, scope: Id, semantics_id: Id) -> Check<Option<Bits>> {
    memory_scope(cx, inst, scope)?;
    let bits = semantics(cx, inst, semantics_id)?;
    let is_private = cx.vulkan && cx.u32_value(scope) == Some(Scope::Invocation.0);
    ensure!(
        cx,
        inst,
        !is_private || !bits.is_some_and(|bits| bits.intersects(ORDERS)),
        INVOCATION_SEMANTICS,
        "at the Invocation scope the semantics must have no memory order"
    );
    Ok(bits)
}

fn semantics(cx: &Context, inst: InstRef, id: Id) -> Check<Option<Bits>> {
    let Some(bits) = control_word(cx, inst, id, "memory semantics")?.map(MemorySemantics) else { return Ok(None) };
    let op = inst.op();
    let name = cx.show(id);
    let has = |any| bits.intersects(any);
    ensure!(cx, inst, (bits & ORDERS).0.count_ones() <= 1, SEVERAL_MEMORY_ORDERS, "{name} has several memory orders");
    ensure!(
        cx,
        inst,
        !has(Bits::SequentiallyConsistent) || !(cx.vulkan || cx.memory_model == MemoryModel::Vulkan),
        SEQUENTIAL_CONSISTENCY,
        "{name} is SequentiallyConsistent, which Vulkan lacks"
    );
    ensure!(
        cx,
        inst,
        !(is!(op, Op::{AtomicStore | AtomicFlagClear}) && has(ACQUIRES)),
        STORE_ACQUIRES,
        "{op} cannot acquire, as {name} asks"
    );
    ensure!(cx, inst, !(op == Op::AtomicLoad && has(RELEASES)), LOAD_RELEASES, "{op} cannot release, as {name} asks");
    if cx.vulkan {
        ensure!(
            cx,
            inst,
            op != Op::MemoryBarrier || has(ORDERS),
            RELAXED_MEMORY_BARRIER,
            "{op} needs a memory order, but {name} has none"
        );
        ensure!(
            cx,
            inst,
            !has(ORDERS) || has(VULKAN_MEMORY),
            ORDER_WITHOUT_MEMORY,
            "{name} has a memory order, but names no memory that Vulkan has"
        );
        ensure!(
            cx,
            inst,
            has(ORDERS) || !has(VULKAN_MEMORY),
            MEMORY_WITHOUT_ORDER,
            "{name} names memory, but has no memory order"
        );
    }
    for (bit, capability, subject) in CAPABILITIES {
        if has(bit) {
            needs(cx, inst, capability, subject)?;
        }
    }
    ensure!(
        cx,
        inst,
        !has(Bits::MakeAvailable) || has(RELEASES),
        AVAILABLE_WITHOUT_RELEASE,
        "{name} has MakeAvailable, but does not release"
    );
    ensure!(
        cx,
        inst,
        !has(Bits::MakeVisible) || has(ACQUIRES),
        VISIBLE_WITHOUT_ACQUIRE,
        "{name} has MakeVisible, but does not acquire"
    );
    ensure!(
        cx,
        inst,
        !has(Bits::Volatile) || op.class() == OpClass::Atomic,
        VOLATILE_BARRIER,
        "{op} cannot be Volatile, as {name} asks"
    );
    Ok(Some(bits))
}

/// Checks the semantics of a compare-exchange that fails against those of one that succeeds.
pub(super) fn unequal_semantics(cx: &Context, inst: InstRef, equal: Option<Bits>, unequal: Id) -> Check {
    let Some(unequal) = semantics(cx, inst, unequal)? else { return Ok(()) };
    ensure!(cx, inst, !unequal.intersects(RELEASES), UNEQUAL_RELEASES, "the Unequal semantics cannot release");
    let Some(equal) = equal else { return Ok(()) };
    let extra = unequal.without(equal);
    // `Acquire` is no stronger than any other order that the Equal semantics may have.
    let is_stronger =
        extra.contains(Bits::SequentiallyConsistent) || (extra.contains(Bits::Acquire) && !equal.intersects(ORDERS));
    ensure!(cx, inst, !is_stronger, UNEQUAL_ORDER, "the Unequal semantics have a stronger order than the Equal ones");
    ensure!(
        cx,
        inst,
        !cx.vulkan || !extra.intersects(VULKAN_MEMORY),
        UNEQUAL_MEMORY,
        "the Unequal semantics name memory that the Equal ones do not"
    );
    ensure!(
        cx,
        inst,
        !extra.contains(Bits::MakeVisible),
        UNEQUAL_VISIBLE,
        "the Unequal semantics have MakeVisible, but the Equal ones do not"
    );
    ensure!(
        cx,
        inst,
        equal & Bits::Volatile == unequal & Bits::Volatile,
        UNEQUAL_VOLATILE,
        "only one of the Equal and Unequal semantics is Volatile"
    );
    Ok(())
}
