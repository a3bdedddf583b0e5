//! What subgroup operations give, from the values of the invocations that meet at one.

use smallvec::smallvec;
use spirv_kit_eval::Operation::{self, Core, Glsl};
use spirv_kit_eval::{Shape, Value, evaluate};
use spirv_kit_ir::grammar::{GlslOp as G, GroupOperation, Op};
use spirv_kit_ir::{Id, InstRef, view, view_family};

use super::meetings::Member;
use super::{Cells, Invocation, Machine};
use crate::Cell;
use crate::error::{Halt, Supported};

/// What it costs to combine two values.
const COMBINE_COST: usize = 8;

view_family! {
    /// An operation that combines the values of all, or of some, active invocations.
    struct Reduction<'m> { operation: GroupOperation, value: Id, cluster_size: Option<Id> }
    view::GroupNonUniformIAdd | view::GroupNonUniformFAdd | view::GroupNonUniformIMul
    | view::GroupNonUniformFMul | view::GroupNonUniformSMin | view::GroupNonUniformUMin
    | view::GroupNonUniformFMin | view::GroupNonUniformSMax | view::GroupNonUniformUMax
    | view::GroupNonUniformFMax | view::GroupNonUniformBitwiseAnd | view::GroupNonUniformBitwiseOr
    | view::GroupNonUniformBitwiseXor | view::GroupNonUniformLogicalAnd | view::GroupNonUniformLogicalOr
    | view::GroupNonUniformLogicalXor => { operation, value, cluster_size },
    view::GroupNonUniformBallotBitCount => { operation, value; cluster_size = None },
}

view_family! {
    /// An operation to which each invocation brings a value. `index` says which lane or bit it wants.
    struct Contribution<'m> { value: Id, index: Option<Id> }
    Reduction | view::GroupNonUniformAllEqual | view::GroupNonUniformBroadcastFirst | view::GroupNonUniformInverseBallot
    | view::GroupNonUniformBallotFindLSB | view::GroupNonUniformBallotFindMSB => { value; index = None },
    view::GroupNonUniformAll | view::GroupNonUniformAny | view::GroupNonUniformBallot
    | view::GroupNonUniformQuadAllKHR | view::GroupNonUniformQuadAnyKHR => { predicate: value; index = None },
    view::GroupNonUniformBroadcast | view::GroupNonUniformShuffle => { value, invocation_id; index = Some(invocation_id) },
    view::GroupNonUniformBallotBitExtract | view::GroupNonUniformQuadBroadcast => { value, index; index = Some(index) },
    view::GroupNonUniformShuffleUp | view::GroupNonUniformShuffleDown
    | view::GroupNonUniformRotateKHR => { value, delta; index = Some(delta) },
    view::GroupNonUniformShuffleXor => { value, mask; index = Some(mask) },
    view::GroupNonUniformQuadSwap => { value, direction; index = Some(direction) },
}

impl<'m> Machine<'m> {
    pub(super) fn run_subgroup_operation(&mut self, inst: InstRef<'m>, group: &mut [Invocation]) -> Result<(), Halt> {
        let brought = inst.view::<Contribution>().map(|brought| brought.value);
        let scan = inst.view::<Reduction>().map(|reduction| reduction.operation);
        let is_partitioned = scan.is_some_and(|scan| scan.0 > GroupOperation::ClusteredReduce.0);
        let is_known = (brought.is_some() || inst.op() == Op::GroupNonUniformElect) && !is_partitioned;
        self.outcome.is_modelled |= self.conditions.variation.subgroup_size.is_none();
        let (members, origin) = self.members(brought, group)?;
        // A plain reduction is the same for all, and is worked out once.
        let is_uniform = scan == Some(GroupOperation::Reduce) && combiner(inst.op()).is_some();
        let mut last = None;
        self.give_each(inst, group, origin, |machine, own| {
            if !is_known {
                return machine.answer(inst);
            }
            if last.is_none() || !is_uniform {
                machine.spend(members.len() * if scan.is_some() { COMBINE_COST } else { 1 });
                last = machine.subgroup_result(inst, &members[own], &members, machine.lanes.into())?;
            }
            match &last {
                Some(value) => Ok(value.clone()),
                // The lane that it asks may be one of those that do not run.
                None if machine.is_sample() => machine.answer(inst),
                None => machine.filled(inst.ty(), None),
            }
        })
    }

    /// `None` is an undefined result.
    fn subgroup_result(
        &self,
        inst: InstRef<'_>,
        own: &Member,
        members: &[Member],
        size: u64,
    ) -> Result<Option<Cells>, Halt> {
        let &Member { lane, ref value } = own;
        let first = members.iter().map(|member| member.lane).min();
        let from =
            |source: Cell| members.iter().find(|member| Some(member.lane) == source).map(|member| member.value.clone());
        let single = |cell: Cell| Some(smallvec![cell]);
        let defined = |id: Option<Id>| self.scalar(id?).ok().flatten();
        let index = defined(inst.view::<Contribution>().and_then(|brought| brought.index));
        // A bit for each lane whose predicate holds.
        let votes =
            || members.iter().try_fold(0u64, |votes, Member { lane, value }| Some(votes | (*value.first()?)? << lane));
        // The first two words of a ballot operand, less the bits beyond the subgroup.
        let ballot = || Some(((*value.first()?)? | (*value.get(1)?)? << 32) & u64::MAX >> (64 - size));
        let takes_part = |other: u64| {
            let reduction: Reduction<'_> = inst.fields();
            match reduction.operation {
                GroupOperation::InclusiveScan => other <= lane,
                GroupOperation::ExclusiveScan => other < lane,
                // The size is a power of two, so the lanes of one cluster differ only in the bits below it.
                GroupOperation::ClusteredReduce => {
                    defined(reduction.cluster_size).is_some_and(|size| other ^ lane < size)
                }
                _ => true,
            }
        };
        Ok(match inst.op() {
            Op::GroupNonUniformElect => single(Some((first == Some(lane)).into())),
            Op::GroupNonUniformAll => {
                single(votes().map(|votes| (votes.count_ones() as usize == members.len()).into()))
            }
            Op::GroupNonUniformAny => single(votes().map(|votes| (votes != 0).into())),
            Op::GroupNonUniformAllEqual => {
                let is_defined = members.iter().all(|member| !member.value.contains(&None));
                single(is_defined.then(|| members.iter().all(|other| other.value == *value).into()))
            }
            Op::GroupNonUniformBallot => votes().map(|votes| [votes & 0xffff_ffff, votes >> 32, 0, 0].map(Some).into()),
            Op::GroupNonUniformInverseBallot => single(ballot().map(|bits| bits >> lane & 1)),
            Op::GroupNonUniformBallotBitExtract => {
                single(ballot().zip(index.filter(|&index| index < size)).map(|(bits, index)| bits >> index & 1))
            }
            Op::GroupNonUniformBallotBitCount => single(
                ballot()
                    .map(|bits| (0..size).filter(|&other| bits >> other & 1 == 1 && takes_part(other)).count() as u64),
            ),
            Op::GroupNonUniformBallotFindLSB => {
                single(ballot().and_then(|bits| (0..size).find(|other| bits >> other & 1 == 1)))
            }
            Op::GroupNonUniformBallotFindMSB => single(ballot().and_then(u64::checked_ilog2).map(u64::from)),
            Op::GroupNonUniformBroadcastFirst => from(first),
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle => from(index),
            Op::GroupNonUniformShuffleXor => from(index.map(|mask| lane ^ mask)),
            Op::GroupNonUniformShuffleUp => from(index.and_then(|delta| lane.checked_sub(delta))),
            Op::GroupNonUniformShuffleDown => from(index.and_then(|delta| lane.checked_add(delta))),
            Op::GroupNonUniformQuadBroadcast => from(index.filter(|&index| index < 4).map(|index| lane & !3 | index)),
            Op::GroupNonUniformQuadSwap => {
                from(index.filter(|&direction| direction < 3).map(|direction| lane ^ (direction + 1)))
            }
            op @ (Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR) => {
                let quad = members.iter().filter(|other| other.lane / 4 == lane / 4);
                let quad = quad.fold(0u64, |lanes, other| lanes | 1 << other.lane);
                let is_all = op == Op::GroupNonUniformQuadAllKHR;
                single(votes().map(|votes| if is_all { votes & quad == quad } else { votes & quad != 0 }.into()))
            }
            Op::GroupNonUniformRotateKHR => {
                let cluster = defined(inst.fields::<view::GroupNonUniformRotateKHR>().cluster_size).unwrap_or(size);
                let within = cluster.wrapping_sub(1);
                from(index.map(|delta| lane & !within | lane.wrapping_add(delta) & within))
            }
            op => {
                let operation = combiner(op).supported()?;
                let shape = self.layouts[inst.ty()].shape.supported()?;
                let mut total = identity(operation, shape);
                for Member { value, .. } in members.iter().filter(|other| takes_part(other.lane)) {
                    let next = evaluate(operation, shape, &[&total, &Value::new(shape, value.clone())]).supported()?;
                    total = self.conditions.variation.disturb_result(operation, &next);
                }
                Some(total.components().collect())
            }
        })
    }
}

fn combiner(op: Op) -> Option<Operation> {
    Some(match op {
        Op::GroupNonUniformIAdd => Core(Op::IAdd),
        Op::GroupNonUniformFAdd => Core(Op::FAdd),
        Op::GroupNonUniformIMul => Core(Op::IMul),
        Op::GroupNonUniformFMul => Core(Op::FMul),
        Op::GroupNonUniformSMin => Glsl(G::SMin),
        Op::GroupNonUniformUMin => Glsl(G::UMin),
        Op::GroupNonUniformFMin => Glsl(G::NMin),
        Op::GroupNonUniformSMax => Glsl(G::SMax),
        Op::GroupNonUniformUMax => Glsl(G::UMax),
        Op::GroupNonUniformFMax => Glsl(G::NMax),
        Op::GroupNonUniformBitwiseAnd => Core(Op::BitwiseAnd),
        Op::GroupNonUniformBitwiseOr => Core(Op::BitwiseOr),
        Op::GroupNonUniformBitwiseXor => Core(Op::BitwiseXor),
        Op::GroupNonUniformLogicalAnd => Core(Op::LogicalAnd),
        Op::GroupNonUniformLogicalOr => Core(Op::LogicalOr),
        Op::GroupNonUniformLogicalXor => Core(Op::LogicalNotEqual),
        _ => return None,
    })
}

/// The value that `operation` leaves its other operand alone with, which an exclusive scan gives the first lane.
fn identity(operation: Operation, shape: Shape) -> Value {
    let scalar = shape.scalar;
    let bits = match operation {
        Core(Op::IMul) => Some(1),
        Core(Op::FMul) => scalar.nearest_bits(1.0),
        Core(Op::BitwiseAnd | Op::LogicalAnd) | Glsl(G::UMin) => Some(scalar.mask()),
        Glsl(G::SMin) => Some(scalar.mask() >> 1),
        Glsl(G::SMax) => Some(!(scalar.mask() >> 1)),
        Glsl(G::NMin) => scalar.nearest_bits(f64::INFINITY),
        Glsl(G::NMax) => scalar.nearest_bits(f64::NEG_INFINITY),
        _ => Some(0),
    };
    Value::new(shape, std::iter::repeat(bits))
}
