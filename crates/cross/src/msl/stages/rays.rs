//! Metal has no ray tracing pipeline. Each of its stages becomes a plain function, for a kernel of the host's to call.

use spirv_kit_grammar::{BuiltIn, ExecutionModel as Stage, Op, StorageClass};

use super::Connector;
use crate::error::Result;
use crate::transform::interface;
use crate::tree::Storage;

pub(in crate::msl) fn is_plain_function(stage: Stage) -> bool {
    matches!(
        stage,
        Stage::RayGenerationKHR
            | Stage::IntersectionKHR
            | Stage::AnyHitKHR
            | Stage::ClosestHitKHR
            | Stage::MissKHR
            | Stage::CallableKHR
    )
}

impl Connector<'_, '_, '_> {
    pub(super) fn ray_stage(&mut self) -> Result<()> {
        if self.program.has_op(|op| crate::msl::lower::pipeline_method(op).is_some()) {
            let ty = self.program.word_type("spvRayPipeline");
            self.metal.context = Some(self.parameter("spvPipeline", ty, StorageClass::IncomingRayPayloadKHR, ""));
        }
        let reports = self.program.has_op(|op| op == Op::ReportIntersectionKHR);
        for &var in &self.usage.globals {
            match (self.program[var].class(), self.built_in_of(var)) {
                (Some(StorageClass::Input), Some(built_in)) => {
                    self.program[var].name = self.program.texts.intern(&interface::built_in_name(built_in));
                    // A hit that is accepted shortens the ray.
                    if reports && built_in == BuiltIn::RayTmaxKHR {
                        self.program[var].storage = Storage::Global(StorageClass::IncomingRayPayloadKHR);
                    }
                }
                (
                    Some(
                        StorageClass::IncomingRayPayloadKHR
                        | StorageClass::IncomingCallableDataKHR
                        | StorageClass::HitAttributeKHR
                        | StorageClass::ShaderRecordBufferKHR,
                    ),
                    _,
                ) => {}
                _ => continue,
            }
            self.metal.receive(var, "");
        }
        Ok(())
    }
}
