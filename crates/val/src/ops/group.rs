//! Instructions that a group of invocations runs together, uniformly or not, and pipes.

use super::vocabulary::*;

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
const PACKET: Want = ANY.behind(&[StorageClass::Generic]);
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
        EVENT, [SCOPE, NUMBERS.behind(SHARED), element_of(1).behind(SHARED), SIZE, SIZE, EVENT], then copy;
    GroupWaitEvents => ANY, [SCOPE, I32, EVENT.behind(&[])];

    ReadPipe => I32, [PIPE, PACKET, I32, I32], then reads::<0>;
    WritePipe => I32, [PIPE, PACKET, I32, I32], then writes::<0>;
    ReservedReadPipe => I32, [PIPE, RESERVATION, I32, PACKET, I32, I32], then reads::<0>;
    ReservedWritePipe => I32, [PIPE, RESERVATION, I32, PACKET, I32, I32], then writes::<0>;
    ReserveReadPipePackets => RESERVATION, [PIPE, I32, I32, I32], then reads::<0>;
    ReserveWritePipePackets => RESERVATION, [PIPE, I32, I32, I32], then writes::<0>;
    GroupReserveReadPipePackets => RESERVATION, [SCOPE, PIPE, I32, I32, I32], then reads::<1>;
    GroupReserveWritePipePackets => RESERVATION, [SCOPE, PIPE, I32, I32, I32], then writes::<1>;
    CommitReadPipe => ANY, [PIPE, RESERVATION, I32, I32], then reads::<0>;
    CommitWritePipe => ANY, [PIPE, RESERVATION, I32, I32], then writes::<0>;
    GroupCommitReadPipe => ANY, [SCOPE, PIPE, RESERVATION, I32, I32], then reads::<1>;
    GroupCommitWritePipe => ANY, [SCOPE, PIPE, RESERVATION, I32, I32], then writes::<1>;
    IsValidReserveId => BOOL, [RESERVATION];
    GetNumPipePackets | GetMaxPipePackets => I32, [PIPE, I32, I32], then one_way;
    ConstantPipeStorage => declared_by(Op::TypePipeStorage), [];
    CreatePipeFromPipeStorage => PIPE, [declared_by(Op::TypePipeStorage)];
}

fn broadcast(cx: &Context, inst: InstRef) -> Check {
    if cx.version >= Version::V1_5 { Ok(()) } else { expect(cx, inst, 2, ANY.constant()) }
}

fn rotate(cx: &Context, inst: InstRef) -> Check {
    let size = cx.int_value(inst.id_at(3)).unwrap_or(1);
    ensure!(cx, inst, size.is_power_of_two(), GROUP_OPERATION_OPERAND, "the cluster size {size} is no power of two");
    Ok(())
}

fn ballot_count(cx: &Context, inst: InstRef) -> Check {
    let operation: GroupOperation = inst.enum_at(1);
    ensure!(
        cx,
        inst,
        !cx.vulkan || is!(operation, GroupOperation::{Reduce | InclusiveScan | ExclusiveScan}),
        BALLOT_COUNT_OPERATION,
        "the bits of a ballot cannot be counted with {operation}"
    );
    Ok(())
}

fn reduction(cx: &Context, inst: InstRef) -> Check {
    let operation: GroupOperation = inst.enum_at(1);
    let is_partitioned =
        is!(operation, GroupOperation::{PartitionedReduceNV | PartitionedInclusiveScanNV | PartitionedExclusiveScanNV});
    let is_complete = inst.operands().len() > 3 || !(is_partitioned || operation == GroupOperation::ClusteredReduce);
    ensure!(
        cx,
        inst,
        is_complete,
        GROUP_OPERATION_OPERAND,
        "{operation} needs {} after the value",
        if is_partitioned { "a ballot" } else { "a cluster size" }
    );
    expect(cx, inst, 3, if is_partitioned { INT.times(4) } else { UINT.constant() })
}

fn copy(cx: &Context, inst: InstRef) -> Check {
    ensure!(
        cx,
        inst,
        cx.operand(inst, 1).storage != cx.operand(inst, 2).storage,
        OPERAND_TYPE,
        "OpGroupAsyncCopy copies between Workgroup and CrossWorkgroup memory, not within one of them"
    );
    Ok(())
}

fn reads<const SLOT: usize>(cx: &Context, inst: InstRef) -> Check {
    pipe_access(cx, inst, SLOT, &[AccessQualifier::ReadOnly])
}

fn writes<const SLOT: usize>(cx: &Context, inst: InstRef) -> Check {
    pipe_access(cx, inst, SLOT, &[AccessQualifier::WriteOnly])
}

fn one_way(cx: &Context, inst: InstRef) -> Check {
    pipe_access(cx, inst, 0, &[AccessQualifier::ReadOnly, AccessQualifier::WriteOnly])
}

fn pipe_access(cx: &Context, inst: InstRef, slot: usize, allowed: &[AccessQualifier]) -> Check {
    let pipe = cx.operand(inst, slot).id;
    ensure!(
        cx,
        inst,
        cx.def(pipe).is_some_and(|def| allowed.contains(&def.enum_at(0))),
        OPERAND_TYPE,
        "{} needs a {} pipe, which {} is not",
        inst.op(),
        one_of(allowed),
        cx.show(pipe)
    );
    Ok(())
}
