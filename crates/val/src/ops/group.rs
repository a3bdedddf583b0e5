//! Instructions that a group of invocations runs together, uniformly or not, and pipes.

use spirv_kit_grammar::{AccessQualifier, GroupOperation, Op, StorageClass, Version};
use spirv_kit_ir::{Id, InstRef, view, view_family};

use super::signature::{OPERAND_TYPE, expect};
use super::want::{
    ANY, BOOL, BOOLS, EXECUTION_SCOPE, FLOAT, FLOATS, FOURTH, I32, INT, INTS, NUMBERS, SAME, SECOND, SIZE, THIRD, UINT,
    UINTS, Want, declared_by, element_of,
};
use crate::context::Context;
use crate::report::{Check, one_of};

rules! {
    /// `ClusteredReduce` is followed by a cluster size and a partitioned operation by a ballot. A rotation's cluster
    /// size is a power of two.
    GROUP_OPERATION_OPERAND;
    /// Under Vulkan, `OpGroupNonUniformBallotBitCount` does `Reduce`, `InclusiveScan` or `ExclusiveScan`.
    BALLOT_COUNT_OPERATION = "OpGroupNonUniformBallotBitCount-04685";
}

const SCOPE: Want = EXECUTION_SCOPE;
const VALUES: Want = INTS.or(FLOAT).or(BOOL);
const BALLOT: Want = UINT.times(4);
const EVENT: Want = declared_by(Op::TypeEvent);
const PIPE: Want = declared_by(Op::TypePipe);
const RESERVATION: Want = declared_by(Op::TypeReserveId);
const PACKET: Want = ANY.pointer_in(&[StorageClass::Generic]);
const SHARED: &[StorageClass] = &[StorageClass::Workgroup, StorageClass::CrossWorkgroup];

signatures! { Op:
    GroupNonUniformElect => BOOL, [SCOPE];
    GroupNonUniformAll | GroupNonUniformAny => BOOL, [SCOPE, BOOL];
    GroupNonUniformAllEqual => BOOL, [SCOPE, VALUES];
    GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast => VALUES, [SCOPE, SAME, UINT], then broadcast;
    GroupNonUniformQuadSwap => VALUES, [SCOPE, SAME, UINT.constant()];
    GroupNonUniformBroadcastFirst | GroupNonUniformShuffle | GroupNonUniformShuffleXor | GroupNonUniformShuffleUp
    | GroupNonUniformShuffleDown => VALUES, [SCOPE, SAME, UINT];
    GroupNonUniformRotateKHR => VALUES, [SCOPE, SAME, UINT, UINT.constant()], then rotate;
    GroupNonUniformBallot => BALLOT, [SCOPE, BOOL];
    GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract => BOOL, [SCOPE, BALLOT, UINT];
    GroupNonUniformBallotBitCount => UINT, [SCOPE, ANY, BALLOT], then ballot_count;
    GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB => UINT, [SCOPE, BALLOT];
    GroupNonUniformIAdd | GroupNonUniformIMul | GroupNonUniformSMin | GroupNonUniformSMax | GroupNonUniformBitwiseAnd
    | GroupNonUniformBitwiseOr | GroupNonUniformBitwiseXor => INTS, [SCOPE, ANY, SAME], then reduction;
    GroupNonUniformUMin | GroupNonUniformUMax => UINTS, [SCOPE, ANY, SAME], then reduction;
    GroupNonUniformFAdd | GroupNonUniformFMul | GroupNonUniformFMin | GroupNonUniformFMax =>
        FLOATS, [SCOPE, ANY, SAME], then reduction;
    GroupNonUniformLogicalAnd | GroupNonUniformLogicalOr | GroupNonUniformLogicalXor =>
        BOOLS, [SCOPE, ANY, SAME], then reduction;

    GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR => BOOL, [BOOL];

    GroupAll | GroupAny => BOOL, [SCOPE, BOOL];
    GroupBroadcast => VALUES, [SCOPE, SAME];
    GroupIAdd | GroupUMin | GroupSMin | GroupUMax | GroupSMax | GroupIMulKHR | GroupBitwiseAndKHR | GroupBitwiseOrKHR
    | GroupBitwiseXorKHR | GroupIAddNonUniformAMD | GroupUMinNonUniformAMD | GroupSMinNonUniformAMD
    | GroupUMaxNonUniformAMD | GroupSMaxNonUniformAMD => INTS, [SCOPE, ANY, SAME];
    GroupFAdd | GroupFMin | GroupFMax | GroupFMulKHR | GroupFAddNonUniformAMD | GroupFMinNonUniformAMD
    | GroupFMaxNonUniformAMD => FLOATS, [SCOPE, ANY, SAME];
    GroupLogicalAndKHR | GroupLogicalOrKHR | GroupLogicalXorKHR => BOOLS, [SCOPE, ANY, SAME];
    GroupAsyncCopy =>
        EVENT, [SCOPE, NUMBERS.pointer_in(SHARED), element_of(SECOND).pointer_in(SHARED), SIZE, SIZE, EVENT], then copy;
    GroupWaitEvents => ANY, [SCOPE, I32, EVENT.pointer()];

    ReadPipe => I32, [PIPE, PACKET, I32, I32], then reads;
    WritePipe => I32, [PIPE, PACKET, I32, I32], then writes;
    ReservedReadPipe => I32, [PIPE, RESERVATION, I32, PACKET, I32, I32], then reads;
    ReservedWritePipe => I32, [PIPE, RESERVATION, I32, PACKET, I32, I32], then writes;
    ReserveReadPipePackets => RESERVATION, [PIPE, I32, I32, I32], then reads;
    ReserveWritePipePackets => RESERVATION, [PIPE, I32, I32, I32], then writes;
    GroupReserveReadPipePackets => RESERVATION, [SCOPE, PIPE, I32, I32, I32], then reads;
    GroupReserveWritePipePackets => RESERVATION, [SCOPE, PIPE, I32, I32, I32], then writes;
    CommitReadPipe => ANY, [PIPE, RESERVATION, I32, I32], then reads;
    CommitWritePipe => ANY, [PIPE, RESERVATION, I32, I32], then writes;
    GroupCommitReadPipe => ANY, [SCOPE, PIPE, RESERVATION, I32, I32], then reads;
    GroupCommitWritePipe => ANY, [SCOPE, PIPE, RESERVATION, I32, I32], then writes;
    IsValidReserveId => BOOL, [RESERVATION];
    GetNumPipePackets | GetMaxPipePackets => I32, [PIPE, I32, I32], then one_way;
    ConstantPipeStorage => declared_by(Op::TypePipeStorage), [];
    CreatePipeFromPipeStorage => PIPE, [declared_by(Op::TypePipeStorage)];
}

fn broadcast(cx: &Context, inst: InstRef) -> Check {
    // From SPIR-V 1.5 the index need only be dynamically uniform, which cannot be checked.
    if cx.version >= Version::V1_5 { Ok(()) } else { expect(cx, inst, THIRD, ANY.constant()) }
}

fn rotate(cx: &Context, inst: InstRef) -> Check {
    let size = inst.fields::<view::GroupNonUniformRotateKHR>().cluster_size.and_then(|size| cx.int_value(size));
    let Some(size) = size else { return Ok(()) };
    ensure!(cx, inst, size.is_power_of_two(), GROUP_OPERATION_OPERAND, "the cluster size {size} is no power of two");
    Ok(())
}

fn ballot_count(cx: &Context, inst: InstRef) -> Check {
    let view::GroupNonUniformBallotBitCount { operation, .. } = inst.fields();
    ensure!(
        cx,
        inst,
        !cx.vulkan || is!(operation, GroupOperation::{Reduce | InclusiveScan | ExclusiveScan}),
        BALLOT_COUNT_OPERATION,
        "the bits of a ballot cannot be counted with {operation}"
    );
    Ok(())
}

view_family! {
    /// A non-uniform reduction or scan.
    struct Reduction<'m> {
        operation: GroupOperation,
        /// For a partitioned operation, the ballot.
        cluster_size: Option<Id>,
    }
    view::GroupNonUniformIAdd | view::GroupNonUniformIMul | view::GroupNonUniformSMin | view::GroupNonUniformSMax
    | view::GroupNonUniformUMin | view::GroupNonUniformUMax | view::GroupNonUniformFAdd | view::GroupNonUniformFMul
    | view::GroupNonUniformFMin | view::GroupNonUniformFMax | view::GroupNonUniformBitwiseAnd
    | view::GroupNonUniformBitwiseOr | view::GroupNonUniformBitwiseXor | view::GroupNonUniformLogicalAnd
    | view::GroupNonUniformLogicalOr | view::GroupNonUniformLogicalXor => { operation, cluster_size },
}

fn reduction(cx: &Context, inst: InstRef) -> Check {
    let Reduction { operation, cluster_size, .. } = inst.fields();
    let is_partitioned =
        is!(operation, GroupOperation::{PartitionedReduceNV | PartitionedInclusiveScanNV | PartitionedExclusiveScanNV});
    let is_complete = cluster_size.is_some() || !(is_partitioned || operation == GroupOperation::ClusteredReduce);
    ensure!(
        cx,
        inst,
        is_complete,
        GROUP_OPERATION_OPERAND,
        "{operation} needs {} after the value",
        if is_partitioned { "a ballot" } else { "a cluster size" }
    );
    expect(cx, inst, FOURTH, if is_partitioned { INT.times(4) } else { UINT.constant() })
}

fn copy(cx: &Context, inst: InstRef) -> Check {
    let view::GroupAsyncCopy { destination, source, .. } = inst.fields();
    ensure!(
        cx,
        inst,
        cx.value_type(destination).storage != cx.value_type(source).storage,
        OPERAND_TYPE,
        "OpGroupAsyncCopy copies between Workgroup and CrossWorkgroup memory, not within one of them"
    );
    Ok(())
}

fn reads(cx: &Context, inst: InstRef) -> Check {
    pipe_access(cx, inst, &[AccessQualifier::ReadOnly])
}

fn writes(cx: &Context, inst: InstRef) -> Check {
    pipe_access(cx, inst, &[AccessQualifier::WriteOnly])
}

fn one_way(cx: &Context, inst: InstRef) -> Check {
    pipe_access(cx, inst, &[AccessQualifier::ReadOnly, AccessQualifier::WriteOnly])
}

view_family! {
    /// An instruction that works on a pipe.
    struct PipeAccess<'m> {
        pipe: Id,
    }
    view::ReadPipe | view::WritePipe | view::ReservedReadPipe | view::ReservedWritePipe | view::ReserveReadPipePackets
    | view::ReserveWritePipePackets | view::GroupReserveReadPipePackets | view::GroupReserveWritePipePackets
    | view::CommitReadPipe | view::CommitWritePipe | view::GroupCommitReadPipe | view::GroupCommitWritePipe
    | view::GetNumPipePackets | view::GetMaxPipePackets => { pipe },
}

fn pipe_access(cx: &Context, inst: InstRef, allowed: &[AccessQualifier]) -> Check {
    let pipe = cx.value_type(inst.fields::<PipeAccess>().pipe).id;
    ensure!(
        cx,
        inst,
        cx.def_as::<view::TypePipe>(pipe).is_some_and(|ty| allowed.contains(&ty.qualifier)),
        OPERAND_TYPE,
        "{} needs a {} pipe, which {} is not",
        inst.op(),
        one_of(allowed),
        cx.show(pipe)
    );
    Ok(())
}
