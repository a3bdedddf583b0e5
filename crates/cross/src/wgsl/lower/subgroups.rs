//! Operations on subgroups and quads.

use spirv_kit_grammar::{BuiltIn, ExecutionModel, GroupOperation, Op, Scope};

use super::Lower;
use crate::error::Result;
use crate::lower::subgroup_arithmetic;
use crate::tree::{Args, Base, BinaryOp, Expr, Number};
use crate::wgsl::extensions::Extensions;
use crate::wgsl::stage;

pub(in crate::wgsl) fn is_of_subgroup(op: Op) -> bool {
    (Op::GroupNonUniformElect.0..=Op::GroupNonUniformQuadSwap.0).contains(&op.0)
}

impl Lower<'_, '_, '_> {
    pub(super) fn subgroup(&mut self, op: Op) -> Result<Option<Expr>> {
        if !is_of_subgroup(op) {
            return Ok(None);
        }
        let [scope, a, b] = self.program.operands(self.expr);
        if Scope(self.known(scope)?) != Scope::Subgroup || self.program.entry.stage == ExecutionModel::Vertex {
            return Err(self
                .program
                .unsupported("WGSL has only operations on subgroups, in fragment and compute stages"));
        }
        self.dialect.extensions |= Extensions::SUBGROUPS;
        let lane = self.program.as_literal(b);
        Ok(Some(match op {
            Op::GroupNonUniformElect => self.call("subgroupElect", &[]),
            Op::GroupNonUniformAll => self.call("subgroupAll", &[a]),
            Op::GroupNonUniformAny => self.call("subgroupAny", &[a]),
            Op::GroupNonUniformBallot => self.call("subgroupBallot", &[a]),
            Op::GroupNonUniformAllEqual => {
                let first = self.across("subgroupBroadcastFirst", a, None);
                let equal = self.program.binary(BinaryOp::Equal, a, first);
                let is_scalar = self.program.number_of(a).is_scalar();
                let all_equal = if is_scalar { equal } else { self.program.intrinsic("all", self.ty(), &[equal]) };
                self.call("subgroupAll", &[all_equal])
            }
            Op::GroupNonUniformBroadcastFirst => self.across("subgroupBroadcastFirst", a, None),
            Op::GroupNonUniformBroadcast if lane.is_some_and(|lane| lane < 128) => {
                self.across("subgroupBroadcast", a, Some(b))
            }
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle => self.across("subgroupShuffle", a, Some(b)),
            Op::GroupNonUniformShuffleXor => self.across("subgroupShuffleXor", a, Some(b)),
            Op::GroupNonUniformShuffleUp => self.across("subgroupShuffleUp", a, Some(b)),
            Op::GroupNonUniformShuffleDown => self.across("subgroupShuffleDown", a, Some(b)),
            Op::GroupNonUniformQuadBroadcast => {
                let lane = self.known(b)? % 4;
                let lane = self.program.uint(lane);
                self.across("quadBroadcast", a, Some(lane))
            }
            Op::GroupNonUniformQuadSwap => {
                let name = ["quadSwapX", "quadSwapY", "quadSwapDiagonal"][self.known(b)?.min(2) as usize];
                self.across(name, a, None)
            }
            Op::GroupNonUniformBallotBitExtract => self.ballot_bit(a, b),
            Op::GroupNonUniformInverseBallot => {
                let own = stage::built_in_parameter(self.program, self.dialect, BuiltIn::SubgroupLocalInvocationId)?;
                let own = self.program.read(own);
                self.ballot_bit(a, own)
            }
            Op::GroupNonUniformBallotBitCount => self.count_ballot(GroupOperation(self.known(a)?), b)?,
            _ => {
                let Some(word) = subgroup_arithmetic(op) else { return Ok(None) };
                let has_scans = matches!(word, "Add" | "Mul");
                let kind = match GroupOperation(self.known(a)?) {
                    GroupOperation::Reduce => "",
                    GroupOperation::InclusiveScan if has_scans => "Inclusive",
                    GroupOperation::ExclusiveScan if has_scans => "Exclusive",
                    other => return Err(self.untranslated(format_args!("{op} with {other}"))),
                };
                self.across(&["subgroup", kind, word].concat(), b, None)
            }
        }))
    }

    /// A function of a value in all invocations. Those take no Booleans.
    fn across(&mut self, name: &str, value: Expr, lane: Option<Expr>) -> Expr {
        let number = self.program.number_of(value);
        let carried = if number.base == Base::Bool { self.with_32_bits(value, Base::Uint) } else { value };
        let mut args = Args::from_slice(&[carried]);
        args.extend(lane.map(|lane| self.with_32_bits(lane, Base::Uint)));
        let result = self.call_as(name, self.program.number_of(carried), &args);
        self.program.convert(result, number)
    }

    fn ballot_bit(&mut self, ballot: Expr, lane: Expr) -> Expr {
        let lane = self.with_32_bits(lane, Base::Uint);
        let program = &mut *self.program;
        let [one, width] = [1, 32].map(|value| program.uint(value));
        let index = program.binary(BinaryOp::Div, lane, width);
        let position = program.binary(BinaryOp::Rem, lane, width);
        let word = program.element(ballot, index);
        let bit = program.intrinsic("extractBits", program[one].ty, &[word, position, one]);
        program.convert(bit, Number::BOOL)
    }

    /// The bits that are set for the lanes of the subgroup, or for those up to this one.
    fn count_ballot(&mut self, operation: GroupOperation, ballot: Expr) -> Result<Expr> {
        let bound = if operation == GroupOperation::Reduce {
            BuiltIn::SubgroupSize
        } else {
            BuiltIn::SubgroupLocalInvocationId
        };
        let bound = stage::built_in_parameter(self.program, self.dialect, bound)?;
        let program = &mut *self.program;
        let mut end = program.read(bound);
        let [zero, one] = [0, 1].map(|value| program.uint(value));
        if operation == GroupOperation::InclusiveScan {
            end = program.binary(BinaryOp::Add, end, one);
        }
        let ty = program[zero].ty;
        let counts = [0, 1, 2, 3].map(|index| {
            let first = program.uint(32 * index);
            let clipped = program.intrinsic("max", ty, &[end, first]);
            // `extractBits` takes no more bits than there are.
            let wanted = program.binary(BinaryOp::Sub, clipped, first);
            let word = program.part(ballot, index);
            let bits = program.intrinsic("extractBits", ty, &[word, zero, wanted]);
            program.intrinsic("countOneBits", ty, &[bits])
        });
        let sum = counts[1..].iter().fold(counts[0], |sum, &count| program.binary(BinaryOp::Add, sum, count));
        Ok(self.as_result(sum))
    }
}
