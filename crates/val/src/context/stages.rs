//! Sets of execution models, and what an instruction demands of the entry points that reach it.

use std::fmt;

use bitflags::bitflags;
use spirv_kit_grammar::{ExecutionMode, ExecutionModel};
use spirv_kit_ir::{Function, Inst, InstRef};

use super::Context;
use crate::Rule;
use crate::report::one_of;

bitflags! {
    /// A set of execution models.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Stages: u32 {
        const VERTEX = 1 << 0;
        const TESS_CONTROL = 1 << 1;
        const TESS_EVALUATION = 1 << 2;
        const GEOMETRY = 1 << 3;
        const FRAGMENT = 1 << 4;
        const COMPUTE = 1 << 5;
        const KERNEL = 1 << 6;
        const TASK_NV = 1 << 7;
        const MESH_NV = 1 << 8;
        const RAY_GENERATION = 1 << 9;
        const INTERSECTION = 1 << 10;
        const ANY_HIT = 1 << 11;
        const CLOSEST_HIT = 1 << 12;
        const MISS = 1 << 13;
        const CALLABLE = 1 << 14;
        const TASK_EXT = 1 << 15;
        /// Any model that is newer than this list.
        const OTHER = 1 << 17;
        const MESH_EXT = 1 << 16;
    }
}

impl_when!(Stages);

/// The model of each flag of [`Stages`], in the order of their bits.
const MODELS: [ExecutionModel; 17] = [
    ExecutionModel::Vertex,
    ExecutionModel::TessellationControl,
    ExecutionModel::TessellationEvaluation,
    ExecutionModel::Geometry,
    ExecutionModel::Fragment,
    ExecutionModel::GLCompute,
    ExecutionModel::Kernel,
    ExecutionModel::TaskNV,
    ExecutionModel::MeshNV,
    ExecutionModel::RayGenerationKHR,
    ExecutionModel::IntersectionKHR,
    ExecutionModel::AnyHitKHR,
    ExecutionModel::ClosestHitKHR,
    ExecutionModel::MissKHR,
    ExecutionModel::CallableKHR,
    ExecutionModel::TaskEXT,
    ExecutionModel::MeshEXT,
];

impl Stages {
    pub(crate) const ALL: Self = Self::all();
    pub(crate) const TESSELLATION: Self = Self::TESS_CONTROL.union(Self::TESS_EVALUATION);
    pub(crate) const TASK: Self = Self::TASK_NV.union(Self::TASK_EXT);
    pub(crate) const MESH: Self = Self::MESH_NV.union(Self::MESH_EXT);
    /// The shader stages that run in workgroups.
    pub(crate) const WORKGROUP: Self = Self::COMPUTE.union(Self::TASK).union(Self::MESH);
    pub(crate) const HIT: Self = Self::ANY_HIT.union(Self::CLOSEST_HIT);
    pub(crate) const RAY_TRACING: Self =
        Self::RAY_GENERATION.union(Self::INTERSECTION).union(Self::HIT).union(Self::MISS).union(Self::CALLABLE);

    /// Models that are newer than this table share one bit.
    pub(crate) fn of(model: ExecutionModel) -> Self {
        Self::from_bits_retain(1 << MODELS.iter().position(|&known| known == model).unwrap_or(MODELS.len()))
    }
}

impl fmt::Display for Stages {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        one_of(MODELS.into_iter().filter(|&model| self.intersects(Self::of(model)))).fmt(formatter)
    }
}

/// What an instruction needs of each entry point that reaches it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Demand {
    /// It is of one of these stages.
    Stage(Stages),
    /// If it is of one of these stages, it has one of these modes.
    Mode(Stages, &'static [ExecutionMode]),
}

/// The first instruction of a function to make some demand.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub(crate) function: Function,
    pub(crate) inst: Inst,
    pub(crate) demand: Demand,
    pub(crate) rule: &'static Rule,
    /// What makes the demand, for the message, if not the opcode itself.
    pub(crate) subject: Option<&'static str>,
}

impl Context<'_> {
    /// Lets only these stages reach an instruction.
    pub(crate) fn limit_stages(&self, inst: InstRef, stages: Stages, rule: &'static Rule) {
        self.note(inst, Demand::Stage(stages), rule, None);
    }

    /// As [`limit_stages`](Self::limit_stages), for a limit that comes from an operand. `subject` reads like "the
    /// Workgroup scope".
    pub(crate) fn limit_stages_for(&self, inst: InstRef, stages: Stages, rule: &'static Rule, subject: &'static str) {
        self.note(inst, Demand::Stage(stages), rule, Some(subject));
    }

    /// Lets these stages reach an instruction only with one of these execution modes.
    pub(crate) fn demand_mode(
        &self,
        inst: InstRef,
        stages: Stages,
        modes: &'static [ExecutionMode],
        rule: &'static Rule,
    ) {
        self.note(inst, Demand::Mode(stages, modes), rule, None);
    }

    /// Notes a demand, which `entry::stage_limits` later holds against the call graph.
    fn note(&self, inst: InstRef, demand: Demand, rule: &'static Rule, subject: Option<&'static str>) {
        let Some(function) = inst.function() else { return };
        let mut limits = self.limits.borrow_mut();
        // A function may make one demand a thousand times, and one message is enough.
        let mut own = limits.iter().rev().take_while(|limit| limit.function == function);
        if !own.any(|limit| std::ptr::eq(limit.rule, rule) && limit.demand == demand) {
            limits.push(Limit { function, inst: inst.handle(), demand, rule, subject });
        }
    }
}
