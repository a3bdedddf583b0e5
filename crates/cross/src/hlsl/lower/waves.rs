//! Subgroup operations, which are HLSL's wave operations.

use spirv_kit_grammar::{BuiltIn, Effects, GroupOperation, Op};

use super::{Lower, helpers};
use crate::error::Result;
use crate::hlsl::ShaderModel;
use crate::hlsl::dialect::Hlsl;
use crate::tree::{Base, BinaryOp, Expr, Number, Program};

const BALLOT: Number = Number::UINT.with_components(4);

/// The value of a built-in, if it is one that describes the wave.
pub(in crate::hlsl) fn wave_built_in(
    program: &mut Program<'_>,
    hlsl: &mut Hlsl<'_>,
    built_in: BuiltIn,
) -> Result<Option<Expr>> {
    let mut lower = Lower { program, dialect: hlsl, expr: Expr::default() };
    let [none, before, with] = [None, Some(Lanes::Before), Some(Lanes::UpToThis)];
    let value = match built_in {
        BuiltIn::SubgroupSize => lower.lane_count(),
        BuiltIn::SubgroupLocalInvocationId => lower.lane_index(),
        BuiltIn::SubgroupEqMask => lower.lanes_between(before, Lanes::UpToThis),
        BuiltIn::SubgroupLtMask => lower.lanes_between(none, Lanes::Before),
        BuiltIn::SubgroupLeMask => lower.lanes_between(none, Lanes::UpToThis),
        BuiltIn::SubgroupGeMask => lower.lanes_between(before, Lanes::All),
        BuiltIn::SubgroupGtMask => lower.lanes_between(with, Lanes::All),
        _ => return Ok(None),
    };
    lower.need(ShaderModel::V6_0, "wave operations")?;
    Ok(Some(value))
}

/// A run of lanes from the first.
#[derive(Clone, Copy)]
enum Lanes {
    Before,
    UpToThis,
    All,
}

/// What follows `WaveActive` in the name of a reduction, and its operator if it has a scan.
fn reduction(op: Op) -> Option<(&'static str, Option<BinaryOp>)> {
    Some(match op {
        Op::GroupNonUniformIAdd | Op::GroupNonUniformFAdd => ("Sum", Some(BinaryOp::Add)),
        Op::GroupNonUniformIMul | Op::GroupNonUniformFMul => ("Product", Some(BinaryOp::Mul)),
        Op::GroupNonUniformSMin | Op::GroupNonUniformUMin | Op::GroupNonUniformFMin => ("Min", None),
        Op::GroupNonUniformSMax | Op::GroupNonUniformUMax | Op::GroupNonUniformFMax => ("Max", None),
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => ("BitAnd", Some(BinaryOp::BitAnd)),
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => ("BitOr", Some(BinaryOp::BitOr)),
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => ("BitXor", Some(BinaryOp::BitXor)),
        _ => return None,
    })
}

/// The instruction of SPIR-V 1.3 that does the same as an older one, which has no scope.
fn successor(op: Op) -> Option<Op> {
    Some(match op {
        Op::SubgroupAllKHR => Op::GroupNonUniformAll,
        Op::SubgroupAnyKHR => Op::GroupNonUniformAny,
        Op::SubgroupAllEqualKHR => Op::GroupNonUniformAllEqual,
        Op::SubgroupBallotKHR => Op::GroupNonUniformBallot,
        Op::SubgroupFirstInvocationKHR => Op::GroupNonUniformBroadcastFirst,
        Op::SubgroupReadInvocationKHR => Op::GroupNonUniformShuffle,
        _ => return None,
    })
}

impl Lower<'_, '_, '_> {
    fn lane_index(&mut self) -> Expr {
        let ty = self.program.intern(Number::UINT);
        self.program.intrinsic_with("WaveGetLaneIndex", ty, &[], Effects::PURE)
    }

    fn lane_count(&mut self) -> Expr {
        let ty = self.program.intern(Number::UINT);
        self.program.intrinsic_with("WaveGetLaneCount", ty, &[], Effects::PURE)
    }

    fn ballot_of(&mut self, lanes: Lanes) -> Expr {
        let index = self.lane_index();
        let count = match lanes {
            Lanes::Before => index,
            Lanes::UpToThis => self.with_constant(BinaryOp::Add, index, 1),
            Lanes::All => self.lane_count(),
        };
        self.helper(helpers::FIRST_LANES, BALLOT, &[count])
    }

    fn lanes_between(&mut self, without: Option<Lanes>, with: Lanes) -> Expr {
        let without = without.map(|lanes| self.ballot_of(lanes));
        let with = self.ballot_of(with);
        without.map_or(with, |without| self.program.binary(BinaryOp::BitXor, with, without))
    }

    /// What a helper makes of some lanes of a ballot.
    fn of_ballot(&mut self, helper: helpers::Helper, ballot: Expr, lanes: Lanes) -> Expr {
        let mask = self.ballot_of(lanes);
        let masked = self.program.binary(BinaryOp::BitAnd, ballot, mask);
        let value = self.helper(helper, Number::UINT, &[masked]);
        self.as_result(value)
    }

    fn read_lane(&mut self, value: Expr, op: BinaryOp, distance: Expr) -> Expr {
        let own = self.lane_index();
        let distance = self.with_32_bits(distance, Base::Uint);
        let lane = self.program.binary(op, own, distance);
        self.call("WaveReadLaneAt", &[value, lane])
    }

    /// These functions take no Booleans.
    fn read_in_quad(&mut self, name: &str, value: Expr, lane: Option<Expr>) -> Expr {
        let own = self.result();
        let number = if own.base == Base::Bool { own.with_base(Base::Uint) } else { own };
        let args = Vec::from_iter([self.program.convert(value, number)].into_iter().chain(lane));
        let read = self.call_as(name, number, &args);
        self.as_result(read)
    }

    pub(super) fn wave(&mut self, op: Op) -> Result<Option<Expr>> {
        let [first, second, third] = self.program.operands(self.expr);
        let (op, a, b) = successor(op).map_or((op, second, third), |op| (op, first, second));
        let value = match op {
            Op::GroupNonUniformElect => self.call("WaveIsFirstLane", &[]),
            Op::GroupNonUniformAll => self.call("WaveActiveAllTrue", &[a]),
            Op::GroupNonUniformAny => self.call("WaveActiveAnyTrue", &[a]),
            Op::GroupNonUniformAllEqual => {
                let lanes = self.program.number_of(a).components;
                let equal = self.call_as("WaveActiveAllEqual", Number::BOOL.with_components(lanes), &[a]);
                if lanes == 1 { equal } else { self.call("all", &[equal]) }
            }
            Op::GroupNonUniformBallot => self.call("WaveActiveBallot", &[a]),
            Op::GroupNonUniformBroadcastFirst => self.call("WaveReadLaneFirst", &[a]),
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle => self.call("WaveReadLaneAt", &[a, b]),
            Op::GroupNonUniformShuffleXor => self.read_lane(a, BinaryOp::BitXor, b),
            Op::GroupNonUniformShuffleUp => self.read_lane(a, BinaryOp::Sub, b),
            Op::GroupNonUniformShuffleDown => self.read_lane(a, BinaryOp::Add, b),
            Op::GroupNonUniformQuadBroadcast => self.read_in_quad("QuadReadLaneAt", a, Some(b)),
            Op::GroupNonUniformQuadSwap => {
                let names = ["QuadReadAcrossX", "QuadReadAcrossY", "QuadReadAcrossDiagonal"];
                self.read_in_quad(names[self.known(b)?.min(2) as usize], a, None)
            }
            Op::GroupNonUniformInverseBallot | Op::GroupNonUniformBallotBitExtract => {
                let lane = if op == Op::GroupNonUniformInverseBallot {
                    self.lane_index()
                } else {
                    self.with_32_bits(b, Base::Uint)
                };
                self.helper(helpers::BALLOT_BIT, Number::BOOL, &[a, lane])
            }
            Op::GroupNonUniformBallotFindLSB => self.of_ballot(helpers::BALLOT_LOWEST, a, Lanes::All),
            Op::GroupNonUniformBallotFindMSB => self.of_ballot(helpers::BALLOT_HIGHEST, a, Lanes::All),
            Op::GroupNonUniformBallotBitCount => {
                let lanes = match GroupOperation(self.known(a)?) {
                    GroupOperation::InclusiveScan => Lanes::UpToThis,
                    GroupOperation::ExclusiveScan => Lanes::Before,
                    _ => Lanes::All,
                };
                self.of_ballot(helpers::BALLOT_COUNT, b, lanes)
            }
            _ => {
                let Some((name, operator)) = reduction(op) else { return Ok(None) };
                self.reduce(name, operator, GroupOperation(self.known(a)?), b)?
            }
        };
        self.need(ShaderModel::V6_0, "wave operations")?;
        Ok(Some(value))
    }

    fn reduce(
        &mut self,
        name: &str,
        operator: Option<BinaryOp>,
        operation: GroupOperation,
        value: Expr,
    ) -> Result<Expr> {
        let on_bits = name.starts_with("Bit");
        let number = if on_bits { self.result().with_base(Base::Uint) } else { self.result() };
        let value = self.program.convert(value, number);
        let reduced = match (operation, operator) {
            (GroupOperation::Reduce, _) => self.call_as(&format!("WaveActive{name}"), number, &[value]),
            (GroupOperation::InclusiveScan | GroupOperation::ExclusiveScan, Some(operator)) => {
                let before = if on_bits {
                    self.need(ShaderModel::V6_5, "scans of bits")?;
                    let yes = self.program.bool(true);
                    let active = self.call_as("WaveActiveBallot", BALLOT, &[yes]);
                    self.call_as(&format!("WaveMultiPrefix{name}"), number, &[value, active])
                } else {
                    self.call_as(&format!("WavePrefix{name}"), number, &[value])
                };
                if operation == GroupOperation::InclusiveScan {
                    self.program.binary(operator, before, value)
                } else {
                    before
                }
            }
            _ => return Err(self.program.unsupported(format_args!("HLSL has no {operation} of this operation"))),
        };
        Ok(self.as_result(reduced))
    }
}
