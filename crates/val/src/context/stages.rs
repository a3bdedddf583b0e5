//! Sets of execution models, and what an instruction demands of the entry points that reach it.

use std::fmt;

use spirv_kit_ir::{Function, Inst};

use crate::prelude::*;

flags! {
    /// A set of execution models.
    Stages(u32) {
        VERTEX = 0,
        TESS_CONTROL = 1,
        TESS_EVALUATION = 2,
        GEOMETRY = 3,
        FRAGMENT = 4,
        COMPUTE = 5,
        KERNEL = 6,
        TASK_NV = 7,
        MESH_NV = 8,
        RAY_GENERATION = 9,
        INTERSECTION = 10,
        ANY_HIT = 11,
        CLOSEST_HIT = 12,
        MISS = 13,
        CALLABLE = 14,
        TASK_EXT = 15,
        MESH_EXT = 16,
    }
}

/// The model of each bit.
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
    pub(crate) const ALL: Self = Self(u32::MAX);
    pub(crate) const TESSELLATION: Self = Self::TESS_CONTROL.or(Self::TESS_EVALUATION);
    pub(crate) const TASK: Self = Self::TASK_NV.or(Self::TASK_EXT);
    pub(crate) const MESH: Self = Self::MESH_NV.or(Self::MESH_EXT);
    /// The shader stages that run in workgroups.
    pub(crate) const WORKGROUP: Self = Self::COMPUTE.or(Self::TASK).or(Self::MESH);
    pub(crate) const HIT: Self = Self::ANY_HIT.or(Self::CLOSEST_HIT);
    pub(crate) const RAY_TRACING: Self =
        Self::RAY_GENERATION.or(Self::INTERSECTION).or(Self::HIT).or(Self::MISS).or(Self::CALLABLE);

    /// Models that are newer than this table share one bit.
    pub(crate) fn of(model: ExecutionModel) -> Self {
        Self(1 << MODELS.iter().position(|&known| known == model).unwrap_or(MODELS.len()))
    }
}

impl fmt::Display for Stages {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        one_of(MODELS.into_iter().filter(|&model| self.any(Self::of(model)))).fmt(formatter)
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
    /// What makes the demand, for the message; empty for the opcode itself.
    pub(crate) subject: &'static str,
}

impl Context<'_> {
    /// Lets only these stages reach an instruction.
    pub(crate) fn limit_stages(&self, inst: InstRef, stages: Stages, rule: &'static Rule) {
        self.demand(inst, Demand::Stage(stages), rule, "");
    }

    /// Notes a demand, to be checked against the call graph. `subject` reads like "the Workgroup scope".
    pub(crate) fn demand(&self, inst: InstRef, demand: Demand, rule: &'static Rule, subject: &'static str) {
        let Some(function) = inst.function() else { return };
        let mut limits = self.limits.borrow_mut();
        let mut own = limits.iter().rev().take_while(|limit| limit.function == function);
        if !own.any(|limit| std::ptr::eq(limit.rule, rule) && limit.demand == demand) {
            limits.push(Limit { function, inst: inst.handle(), demand, rule, subject });
        }
    }
}
