//! Subgroup operations.

use spirv_kit_grammar::{GroupOperation, Op, Scope};

use super::Lower;
use crate::error::Result;
use crate::glsl::features::*;
use crate::tree::{Args, Base, Expr, Number};

const VOTE: Feature = extension(&["GL_KHR_shader_subgroup_vote"], 140, 310);
const SHUFFLE: Feature = extension(&["GL_KHR_shader_subgroup_shuffle"], 140, 310);
const RELATIVE: Feature = extension(&["GL_KHR_shader_subgroup_shuffle_relative"], 140, 310);
const QUAD: Feature = extension(&["GL_KHR_shader_subgroup_quad"], 140, 310);
const ROTATE: Feature = extension(&["GL_KHR_shader_subgroup_rotate"], 140, 310);
const ARITHMETIC: Feature = extension(&["GL_KHR_shader_subgroup_arithmetic"], 140, 310);
const CLUSTERED: Feature = extension(&["GL_KHR_shader_subgroup_clustered"], 140, 310);

/// The function, less `subgroup`, for an operation on a value and perhaps some indices.
fn function(op: Op) -> Option<(&'static str, Feature)> {
    Some(match op {
        Op::GroupNonUniformElect => ("Elect", SUBGROUPS),
        Op::GroupNonUniformAll | Op::SubgroupAllKHR => ("All", VOTE),
        Op::GroupNonUniformAny | Op::SubgroupAnyKHR => ("Any", VOTE),
        Op::GroupNonUniformAllEqual | Op::SubgroupAllEqualKHR => ("AllEqual", VOTE),
        Op::GroupNonUniformBroadcast | Op::SubgroupReadInvocationKHR => ("Broadcast", BALLOT),
        Op::GroupNonUniformBroadcastFirst | Op::SubgroupFirstInvocationKHR => ("BroadcastFirst", BALLOT),
        Op::GroupNonUniformBallot | Op::SubgroupBallotKHR => ("Ballot", BALLOT),
        Op::GroupNonUniformInverseBallot => ("InverseBallot", BALLOT),
        Op::GroupNonUniformBallotBitExtract => ("BallotBitExtract", BALLOT),
        Op::GroupNonUniformBallotFindLSB => ("BallotFindLSB", BALLOT),
        Op::GroupNonUniformBallotFindMSB => ("BallotFindMSB", BALLOT),
        Op::GroupNonUniformShuffle => ("Shuffle", SHUFFLE),
        Op::GroupNonUniformShuffleXor => ("ShuffleXor", SHUFFLE),
        Op::GroupNonUniformShuffleUp => ("ShuffleUp", RELATIVE),
        Op::GroupNonUniformShuffleDown => ("ShuffleDown", RELATIVE),
        Op::GroupNonUniformQuadBroadcast => ("QuadBroadcast", QUAD),
        Op::GroupNonUniformQuadSwap => ("QuadSwap", QUAD),
        Op::GroupNonUniformRotateKHR => ("Rotate", ROTATE),
        Op::GroupNonUniformQuadAllKHR => ("QuadAll", QUAD_CONTROL),
        Op::GroupNonUniformQuadAnyKHR => ("QuadAny", QUAD_CONTROL),
        _ => return None,
    })
}

fn reduction(op: Op) -> Option<&'static str> {
    if op == Op::GroupNonUniformBallotBitCount { Some("BitCount") } else { crate::lower::subgroup_arithmetic(op) }
}

impl Lower<'_, '_, '_> {
    pub(super) fn group(&mut self, op: Op) -> Result<Option<Expr>> {
        if let Some(call) = self.older_group(op) {
            return Ok(Some(call));
        }
        let mut args = self.program.arg_list(self.expr);
        let name = if let Some(name) = reduction(op) {
            self.take_scope(&mut args)?;
            let operation =
                GroupOperation(self.known(if args.is_empty() { Expr::default() } else { args.remove(0) })?);
            let (kind, feature) = match operation {
                GroupOperation::Reduce => ("", ARITHMETIC),
                GroupOperation::InclusiveScan => ("Inclusive", ARITHMETIC),
                GroupOperation::ExclusiveScan => ("Exclusive", ARITHMETIC),
                GroupOperation::ClusteredReduce => ("Clustered", CLUSTERED),
                _ => return Err(self.program.unsupported(format_args!("{operation} has no translation"))),
            };
            self.need(if name == "BitCount" { &BALLOT } else { &feature })?;
            format!("{}{kind}{name}", if name == "BitCount" { "Ballot" } else { "" })
        } else if let Some((name, feature)) = function(op) {
            self.need(&feature)?;
            if op.info().is_some_and(|info| info.name().contains("GroupNonUniform"))
                && !matches!(name, "QuadAll" | "QuadAny")
            {
                self.take_scope(&mut args)?;
            }
            match (name, &args[..]) {
                ("QuadSwap", &[_, direction]) => {
                    args.pop();
                    format!("{name}{}", ["Horizontal", "Vertical", "Diagonal"][self.known(direction)?.min(2) as usize])
                }
                ("Broadcast", &[_, lane]) if !self.program.is_constant(lane) => {
                    self.need(&SHUFFLE).map(|()| "Shuffle".into())?
                }
                ("Rotate", [_, _, _]) => "ClusteredRotate".into(),
                _ => name.into(),
            }
        } else {
            return Ok(None);
        };
        let is_of_mask = name.contains("Ballot");
        for (position, arg) in args.iter_mut().enumerate() {
            *arg = if position > 0 || is_of_mask { self.integer(*arg, Base::Uint) } else { *arg };
        }
        let value = args.first().map_or(Number::BOOL, |&value| self.program.number_of(value));
        self.need(&match (value.base, value.bits) {
            (Base::Float, 16) => extension(&["GL_EXT_shader_subgroup_extended_types_float16"], 140, 310),
            (Base::Float, _) | (_, 32) => ALWAYS,
            (_, 8) => extension(&["GL_EXT_shader_subgroup_extended_types_int8"], 140, 310),
            (_, 16) => extension(&["GL_EXT_shader_subgroup_extended_types_int16"], 140, 310),
            _ => extension(&["GL_EXT_shader_subgroup_extended_types_int64"], 140, 310),
        })?;
        let name = format!("subgroup{name}");
        Ok(Some(if is_of_mask { self.call_signed(&name, Base::Uint, &args) } else { self.call(&name, &args) }))
    }

    /// The operations that came before subgroups need less of a device, so they keep their form where GLSL has it.
    fn older_group(&mut self, op: Op) -> Option<Expr> {
        let vote = extension(&["GL_ARB_shader_group_vote"], 430, NO_ES);
        let ballot = extension(&["GL_ARB_shader_ballot"], 450, NO_ES);
        let (name, feature) = match op {
            Op::SubgroupAllKHR => ("allInvocationsARB", vote),
            Op::SubgroupAnyKHR => ("anyInvocationARB", vote),
            Op::SubgroupAllEqualKHR => ("allInvocationsEqualARB", vote),
            Op::SubgroupReadInvocationKHR => ("readInvocationARB", ballot),
            Op::SubgroupFirstInvocationKHR => ("readFirstInvocationARB", ballot),
            Op::SubgroupBallotKHR => ("ballotARB", ballot),
            _ => return None,
        };
        let mut args = self.program.arg_list(self.expr);
        if self.result().bits != 32 || !self.dialect.target.enable(&feature) {
            return None;
        }
        args.iter_mut().skip(1).for_each(|lane| *lane = self.integer(*lane, Base::Uint));
        if op != Op::SubgroupBallotKHR {
            return Some(self.call(name, &args));
        }
        let mask = self.call_as(name, Number::scalar(Base::Uint, 64), &args);
        let low = self.call_as("unpackUint2x32", Number::UINT.with_components(2), &[mask]);
        let zero = self.program.uint(0);
        let mask = self.program.vector(Number::UINT.with_components(4), &[low, zero, zero]);
        Some(self.program.convert(mask, self.result()))
    }

    fn take_scope(&self, args: &mut Args) -> Result<()> {
        if args.is_empty() || Scope(self.known(args.remove(0))?) != Scope::Subgroup {
            return Err(self.program.unsupported("GLSL has group operations only for subgroups"));
        }
        Ok(())
    }
}
