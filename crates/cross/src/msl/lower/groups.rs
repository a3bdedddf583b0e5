//! Subgroups, which are Metal's SIMD groups, its quads, or single threads.

use spirv_kit_grammar::{BuiltIn, ExecutionModel, GroupOperation, Op};

use super::Lower;
use crate::error::Result;
use crate::gate::Feature;
use crate::msl::built_ins::{self, BALLOT};
use crate::msl::derived;
use crate::msl::features::{self, QUAD_BALLOTS, QUAD_SHUFFLES, QUAD_VOTES, SIMD_GROUPS, SIMD_REDUCTIONS, SIMD_VOTES};
use crate::msl::metal::Subgroups;
use crate::tree::{Base, BinaryOp, Expr, Kind, Number, Stmt};

/// How the values of lanes are combined.
#[derive(Clone, Copy, PartialEq)]
enum Combination {
    Operator(BinaryOp),
    Least,
    Greatest,
}

fn combination(op: Op) -> Option<(Combination, &'static str)> {
    use Combination::{Greatest, Least, Operator};
    Some(match op {
        Op::GroupNonUniformIAdd | Op::GroupNonUniformFAdd => (Operator(BinaryOp::Add), "sum"),
        Op::GroupNonUniformIMul | Op::GroupNonUniformFMul => (Operator(BinaryOp::Mul), "product"),
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => (Operator(BinaryOp::BitAnd), "and"),
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => (Operator(BinaryOp::BitOr), "or"),
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => (Operator(BinaryOp::BitXor), "xor"),
        Op::GroupNonUniformSMin | Op::GroupNonUniformUMin | Op::GroupNonUniformFMin => (Least, "min"),
        Op::GroupNonUniformSMax | Op::GroupNonUniformUMax | Op::GroupNonUniformFMax => (Greatest, "max"),
        _ => return None,
    })
}

/// The function that fetches another lane's value, and the position of that value among the operands.
fn shuffle(op: Op) -> Option<(&'static str, usize, &'static Feature)> {
    Some(match op {
        Op::GroupNonUniformBroadcast => ("simd_broadcast", 1, &SIMD_GROUPS),
        Op::GroupNonUniformShuffle => ("simd_shuffle", 1, &SIMD_GROUPS),
        Op::GroupNonUniformShuffleXor => ("simd_shuffle_xor", 1, &SIMD_GROUPS),
        Op::GroupNonUniformShuffleUp => ("simd_shuffle_up", 1, &SIMD_GROUPS),
        Op::GroupNonUniformShuffleDown => ("simd_shuffle_down", 1, &SIMD_GROUPS),
        Op::GroupNonUniformQuadBroadcast => ("quad_broadcast", 1, &QUAD_SHUFFLES),
        Op::GroupNonUniformBroadcastFirst => ("simd_broadcast_first", 1, &SIMD_VOTES),
        Op::SubgroupFirstInvocationKHR => ("simd_broadcast_first", 0, &SIMD_VOTES),
        Op::SubgroupReadInvocationKHR => ("simd_shuffle", 0, &SIMD_GROUPS),
        _ => return None,
    })
}

/// For a shuffle by a distance, how that and the own lane give the other one.
fn relative_shuffle(op: Op) -> Option<BinaryOp> {
    match op {
        Op::GroupNonUniformShuffleXor => Some(BinaryOp::BitXor),
        Op::GroupNonUniformShuffleUp => Some(BinaryOp::Sub),
        Op::GroupNonUniformShuffleDown => Some(BinaryOp::Add),
        _ => None,
    }
}

impl Lower<'_, '_, '_> {
    pub(super) fn group(&mut self, op: Op) -> Result<Option<Expr>> {
        let [a, b, c, d] = self.program.operands(self.expr);
        if let Some((name, position, feature)) = shuffle(op) {
            let value = self.program.arg(self.expr, position);
            let lane = self.program.args(self.expr).get(position + 1).copied();
            if let Some((distance, step)) = lane.filter(|&own| !self.program.is_constant(own)).zip(relative_shuffle(op))
            {
                // Metal's functions need one distance for the whole group, and SPIR-V's do not.
                let own = self.lane()?;
                let distance = self.unsigned(distance);
                let source = self.program.binary(step, own, distance);
                return self.exchange("simd_shuffle", feature, value, Some(source)).map(Some);
            }
            return self.exchange(name, feature, value, lane).map(Some);
        }
        if let Some((combination, name)) = combination(op) {
            return self.combine(combination, name, GroupOperation(self.known(b)?), c, d).map(Some);
        }
        Ok(Some(match op {
            Op::GroupNonUniformElect => self.elect()?,
            Op::GroupNonUniformAll => self.all(b)?,
            Op::GroupNonUniformAny => self.any(b)?,
            Op::SubgroupAllKHR => self.all(a)?,
            Op::SubgroupAnyKHR => self.any(a)?,
            Op::GroupNonUniformQuadAllKHR => self.need_lanes(&QUAD_VOTES).map(|()| self.plain("quad_all"))?,
            Op::GroupNonUniformQuadAnyKHR => self.need_lanes(&QUAD_VOTES).map(|()| self.plain("quad_any"))?,
            Op::GroupNonUniformBallot => self.ballot(b)?,
            Op::SubgroupBallotKHR => self.ballot(a)?,
            Op::GroupNonUniformAllEqual | Op::SubgroupAllEqualKHR => {
                let value = if op == Op::SubgroupAllEqualKHR { a } else { b };
                let first = self.exchange("simd_broadcast_first", &SIMD_VOTES, value, None)?;
                let equal = self.program.binary(BinaryOp::Equal, value, first);
                let equal = if self.program.number_of(value).is_scalar() {
                    equal
                } else {
                    self.pure("all", Number::BOOL, &[equal])
                };
                self.all(equal)?
            }
            Op::GroupNonUniformQuadSwap => {
                let mask = self.program.uint(self.known(c)?.wrapping_add(1));
                self.exchange("quad_shuffle_xor", &QUAD_SHUFFLES, b, Some(mask))?
            }
            Op::GroupNonUniformRotateKHR => {
                let lane = self.lane()?;
                let distance = self.unsigned(c);
                let size =
                    if self.program.args(self.expr).len() > 3 { self.unsigned(d) } else { self.subgroup_size()? };
                let first = self.cluster_start(size)?;
                let moved = self.program.binary(BinaryOp::Add, lane, distance);
                let within = self.program.binary(BinaryOp::Rem, moved, size);
                let source = self.program.binary(BinaryOp::Add, first, within);
                self.exchange("simd_shuffle", &SIMD_GROUPS, b, Some(source))?
            }
            Op::GroupNonUniformInverseBallot | Op::GroupNonUniformBallotBitExtract => {
                let lane = if op == Op::GroupNonUniformInverseBallot { self.lane()? } else { self.unsigned(c) };
                self.pure("spvHasLane", Number::BOOL, &[b, lane])
            }
            Op::GroupNonUniformBallotBitCount => self.of_ballot("spvCountLanes", c, GroupOperation(self.known(b)?))?,
            Op::GroupNonUniformBallotFindLSB => self.of_ballot("spvFirstLane", b, GroupOperation::Reduce)?,
            Op::GroupNonUniformBallotFindMSB => self.of_ballot("spvLastLane", b, GroupOperation::Reduce)?,
            _ => return Ok(None),
        }))
    }

    pub(super) fn need_lanes(&self, feature: &Feature) -> Result<()> {
        match self.program.entry.stage {
            ExecutionModel::Vertex | ExecutionModel::TessellationEvaluation => {
                return Err(self.program.unsupported("Metal has no SIMD groups in vertex functions"));
            }
            ExecutionModel::Fragment if !self.is_for_quads() => self.need(&features::FRAGMENT_SIMD_GROUPS)?,
            _ => {}
        }
        self.need(feature)
    }

    fn is_for_quads(&self) -> bool {
        self.dialect.subgroups() == Subgroups::Quads
            || matches!(
                self.program[self.expr].kind,
                Kind::Op(
                    Op::GroupNonUniformQuadBroadcast
                        | Op::GroupNonUniformQuadSwap
                        | Op::GroupNonUniformQuadAllKHR
                        | Op::GroupNonUniformQuadAnyKHR
                )
            )
    }

    /// The bits past the size of the group are undefined in Metal (MSL 4.1, 6.10.2.1), and zero in SPIR-V.
    fn ballot(&mut self, predicate: Expr) -> Result<Expr> {
        let votes = self.votes(predicate)?;
        if self.dialect.subgroups() != Subgroups::SimdGroups {
            return Ok(votes);
        }
        let count = self.lane_count()?;
        let lanes = built_ins::lanes_below(self.program, count);
        Ok(self.program.binary(BinaryOp::BitAnd, votes, lanes))
    }

    fn lane(&mut self) -> Result<Expr> {
        built_ins::value(self.program, self.dialect, BuiltIn::SubgroupLocalInvocationId)
    }

    /// The size that the shader is told.
    fn subgroup_size(&mut self) -> Result<Expr> {
        derived::subgroup_size(self.program, self.dialect)
    }

    /// The size that the group has.
    fn lane_count(&mut self) -> Result<Expr> {
        built_ins::value(self.program, self.dialect, BuiltIn::SubgroupSize)
    }

    fn cluster_start(&mut self, size: Expr) -> Result<Expr> {
        let lane = self.lane()?;
        let within = self.program.binary(BinaryOp::Rem, lane, size);
        Ok(self.program.binary(BinaryOp::Sub, lane, within))
    }

    /// A bit for each lane that is active and has the predicate.
    fn votes(&mut self, predicate: Expr) -> Result<Expr> {
        let (name, feature) = match self.dialect.subgroups() {
            Subgroups::SimdGroups => ("spvBallot", &SIMD_VOTES),
            Subgroups::Quads => ("spvQuadBallot", &QUAD_BALLOTS),
            Subgroups::SingleThreads => {
                let own = self.unsigned(predicate);
                let none = self.program.uint(0);
                return Ok(self.program.vector(BALLOT, &[own, none, none, none]));
            }
        };
        self.need_lanes(feature)?;
        Ok(self.call_as(name, BALLOT, &[predicate]))
    }

    fn simd_vote(&mut self, name: &str, args: &[Expr]) -> Result<Expr> {
        self.need_lanes(&SIMD_VOTES)?;
        Ok(self.call_as(name, Number::BOOL, args))
    }

    // Quads had ballots before they had these three.

    fn any(&mut self, predicate: Expr) -> Result<Expr> {
        match self.dialect.subgroups() {
            Subgroups::SimdGroups => self.simd_vote("simd_any", &[predicate]),
            Subgroups::SingleThreads => Ok(predicate),
            Subgroups::Quads => {
                let votes = self.votes(predicate)?;
                let votes = self.program.part(votes, 0);
                let none = self.program.uint(0);
                Ok(self.program.binary(BinaryOp::NotEqual, votes, none))
            }
        }
    }

    fn all(&mut self, predicate: Expr) -> Result<Expr> {
        if self.dialect.subgroups() == Subgroups::SimdGroups {
            return self.simd_vote("simd_all", &[predicate]);
        }
        let fails = self.program.not(predicate);
        let any_fails = self.any(fails)?;
        Ok(self.program.not(any_fails))
    }

    fn elect(&mut self) -> Result<Expr> {
        let yes = self.program.bool(true);
        match self.dialect.subgroups() {
            Subgroups::SimdGroups => self.simd_vote("simd_is_first", &[]),
            Subgroups::SingleThreads => Ok(yes),
            Subgroups::Quads => {
                let active = self.votes(yes)?;
                let first = self.pure("spvFirstLane", Number::UINT, &[active]);
                let own = self.lane()?;
                Ok(self.program.binary(BinaryOp::Equal, own, first))
            }
        }
    }

    /// The function of a SIMD group, or its twin if subgroups are quads.
    fn function_of_group(&self, name: &str, feature: &Feature) -> Result<String> {
        let Some(operation) = name.strip_prefix("simd_").filter(|_| self.dialect.subgroups() == Subgroups::Quads)
        else {
            return self.need_lanes(feature).map(|()| name.into());
        };
        self.need_lanes(match operation {
            "broadcast_first" => &QUAD_BALLOTS,
            _ if operation == "broadcast" || operation.starts_with("shuffle") => &QUAD_SHUFFLES,
            _ => feature,
        })?;
        Ok(format!("quad_{operation}"))
    }

    /// A function that moves a value between lanes. Metal moves neither Booleans nor 64 bits.
    fn exchange(&mut self, name: &str, feature: &Feature, value: Expr, lane: Option<Expr>) -> Result<Expr> {
        if name.starts_with("simd_") && self.dialect.subgroups() == Subgroups::SingleThreads {
            return Ok(value);
        }
        let name = &self.function_of_group(name, feature)?;
        let number = self.program.number_of(value);
        let short = Number::scalar(Base::Uint, 16);
        let lane = lane.map(|lane| self.with_component_type(lane, short));
        let call = |lower: &mut Self, part: Expr| {
            lower.call_as(name, lower.program.number_of(part), &[part].into_iter().chain(lane).collect::<Vec<_>>())
        };
        if number.bits == 64 {
            let whole = |index| {
                let own = self.program.swizzle(value, [index]);
                let halves = self.reinterpret(own, Number::UINT.with_components(2));
                let halves = call(self, halves);
                self.reinterpret(halves, number.with_components(1))
            };
            let parts: Vec<Expr> = (0..number.components).map(whole).collect();
            return Ok(self.program.vector(number, &parts));
        }
        let value = if number.base == Base::Bool { self.with_component_type(value, short) } else { value };
        let moved = call(self, value);
        Ok(self.program.convert(moved, number))
    }

    /// The lane after the last that an operation takes in.
    fn end_of(&mut self, operation: GroupOperation) -> Result<Expr> {
        match operation {
            GroupOperation::Reduce => self.subgroup_size(),
            GroupOperation::ExclusiveScan => self.lane(),
            GroupOperation::InclusiveScan => {
                let lane = self.lane()?;
                let one = self.program.uint(1);
                Ok(self.program.binary(BinaryOp::Add, lane, one))
            }
            _ => Err(self.program.unsupported(format_args!("Metal has nothing like {operation}"))),
        }
    }

    fn of_ballot(&mut self, name: &str, ballot: Expr, operation: GroupOperation) -> Result<Expr> {
        let end = self.end_of(operation)?;
        let mask = built_ins::lanes_below(self.program, end);
        let lanes = self.program.binary(BinaryOp::BitAnd, ballot, mask);
        let result = self.pure(name, Number::UINT, &[lanes]);
        Ok(self.as_result(result))
    }

    fn combine(
        &mut self,
        combination: Combination,
        name: &str,
        operation: GroupOperation,
        value: Expr,
        cluster: Expr,
    ) -> Result<Expr> {
        let value = if self.result().base == Base::Bool { self.unsigned(value) } else { value };
        let number = self.program.number_of(value);
        let has_scans = matches!(combination, Combination::Operator(BinaryOp::Add | BinaryOp::Mul));
        let prefix = match operation {
            _ if number.bits == 64 => None,
            GroupOperation::Reduce => Some("simd_"),
            GroupOperation::InclusiveScan if has_scans => Some("simd_prefix_inclusive_"),
            GroupOperation::ExclusiveScan if has_scans => Some("simd_prefix_exclusive_"),
            _ => None,
        };
        let is_alone = self.dialect.subgroups() == Subgroups::SingleThreads;
        let result = match prefix.map(|prefix| format!("{prefix}{name}")) {
            _ if is_alone && operation == GroupOperation::ExclusiveScan => self.identity(combination, number),
            _ if is_alone => value,
            Some(name) => {
                self.function_of_group(&name, &SIMD_REDUCTIONS).map(|name| self.call_as(&name, number, &[value]))?
            }
            None => self.combine_by_loop(combination, operation, value, cluster)?,
        };
        Ok(self.as_result(result))
    }

    /// Every lane fetches every other's value, and takes in those that are active and within its range.
    fn combine_by_loop(
        &mut self,
        combination: Combination,
        operation: GroupOperation,
        value: Expr,
        cluster: Expr,
    ) -> Result<Expr> {
        let number = self.program.number_of(value);
        let yes = self.program.bool(true);
        let (first, end) = if operation == GroupOperation::ClusteredReduce {
            let size = self.unsigned(cluster);
            let first = self.cluster_start(size)?;
            (first, self.program.binary(BinaryOp::Add, first, size))
        } else {
            (self.program.uint(0), self.end_of(operation)?)
        };
        let active = self.votes(yes)?;
        let count = self.lane_count()?;
        let [below, within] = [first, end].map(|lane| built_ins::lanes_below(self.program, lane));
        let range = self.program.binary(BinaryOp::BitXor, within, below);
        let lanes = self.program.binary(BinaryOp::BitAnd, active, range);
        let total = self.program.temporary(self.program[value].ty);
        let identity = self.identity(combination, number);
        [value, lanes].into_iter().for_each(|own| _ = self.program.anchor(own));
        self.program.store(total, identity);
        let dialect = &mut *self.dialect;
        let expr = self.expr;
        self.program.count_to(count, |program, lane| {
            let mut lower = Lower { program, dialect, expr };
            let other = lower.exchange("simd_shuffle", &SIMD_GROUPS, value, Some(lane))?;
            let other = lower.program.anchor(other);
            let so_far = lower.program.load(total);
            let value = match combination {
                Combination::Operator(op) => lower.program.binary(op, so_far, other),
                Combination::Least => lower.like_first("min", &[so_far, other]),
                Combination::Greatest => lower.like_first("max", &[so_far, other]),
            };
            let counts = lower.pure("spvHasLane", Number::BOOL, &[lanes, lane]);
            program.emit(Stmt::branch(counts, vec![Stmt::Store { place: total, value }], Vec::new()));
            Ok(())
        })?;
        Ok(self.program.load(total))
    }

    /// The value that changes no result.
    fn identity(&mut self, combination: Combination, number: Number) -> Expr {
        let sign = 1 << (number.bits - 1);
        let (float, signed, unsigned) = match combination {
            Combination::Operator(BinaryOp::Mul) => (1.0, 1, 1),
            Combination::Operator(BinaryOp::BitAnd) => (0.0, u64::MAX, u64::MAX),
            Combination::Operator(_) => (0.0, 0, 0),
            Combination::Least => (f64::INFINITY, sign - 1, u64::MAX),
            Combination::Greatest => (f64::NEG_INFINITY, sign, 0),
        };
        match number.base {
            Base::Float => self.program.float(number, float),
            Base::Int => self.program.literal(number, signed),
            _ => self.program.literal(number, unsigned),
        }
    }
}
