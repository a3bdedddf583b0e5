//! The instructions of particular stages: fragments, geometry, meshes and rays.

use spirv_kit_grammar::{Decoration, Effects, Op, Scope};

use super::Lower;
use crate::error::Result;
use crate::glsl::features::*;
use crate::tree::{Args, Base, Expr, Kind, Number, Ty};

/// A function's name, and a letter for each parameter: `i` and `u` for integers, `b` for an integer that GLSL takes as
/// a Boolean, `l` for a variable that is passed by its location, and `.` for the rest. Further operands are dropped.
fn function(op: Op, nv: bool) -> Option<(&'static str, &'static str, Feature)> {
    let query = |name, parameters| (name, parameters, RAY_QUERY);
    Some(match op {
        Op::EmitVertex => ("EmitVertex", "", ALWAYS),
        Op::EndPrimitive => ("EndPrimitive", "", ALWAYS),
        Op::EmitStreamVertex => ("EmitStreamVertex", "i", STREAMS),
        Op::EndStreamPrimitive => ("EndStreamPrimitive", "i", STREAMS),
        Op::IsHelperInvocationEXT => ("helperInvocationEXT", "", DEMOTE),
        Op::BeginInvocationInterlockEXT => ("beginInvocationInterlockARB", "", INTERLOCK),
        Op::EndInvocationInterlockEXT => ("endInvocationInterlockARB", "", INTERLOCK),
        Op::SetMeshOutputsEXT => ("SetMeshOutputsEXT", "uu", MESH),
        Op::EmitMeshTasksEXT => ("EmitMeshTasksEXT", "uuu", MESH),
        Op::TraceRayKHR => ("traceRayEXT", ".uuuuu....l", RAY_TRACING),
        Op::TraceRayMotionNV => ("traceRayMotionNV", ".uuuuu.....l", MOTION_BLUR),
        Op::TraceNV => ("traceNV", ".uuuuu....i", RAY_TRACING_NV),
        Op::ExecuteCallableKHR => ("executeCallableEXT", "ul", RAY_TRACING),
        Op::ExecuteCallableNV => ("executeCallableNV", "ui", RAY_TRACING_NV),
        Op::ReportIntersectionKHR if nv => ("reportIntersectionNV", ".u", RAY_TRACING_NV),
        Op::ReportIntersectionKHR => ("reportIntersectionEXT", ".u", RAY_TRACING),
        Op::IgnoreIntersectionNV => ("ignoreIntersectionNV", "", RAY_TRACING_NV),
        Op::TerminateRayNV => ("terminateRayNV", "", RAY_TRACING_NV),
        Op::RayQueryInitializeKHR => query("rayQueryInitializeEXT", "..uu...."),
        Op::RayQueryProceedKHR => query("rayQueryProceedEXT", "."),
        Op::RayQueryTerminateKHR => query("rayQueryTerminateEXT", "."),
        Op::RayQueryGenerateIntersectionKHR => query("rayQueryGenerateIntersectionEXT", ".."),
        Op::RayQueryConfirmIntersectionKHR => query("rayQueryConfirmIntersectionEXT", "."),
        Op::RayQueryGetIntersectionClusterIdNV => ("rayQueryGetIntersectionClusterIdNV", ".b", CLUSTERS),
        _ => return None,
    })
}

impl Lower<'_, '_, '_> {
    pub(super) fn stage(&mut self, op: Op) -> Result<Option<Expr>> {
        let [a, b] = self.program.operands(self.expr);
        if let Some((name, parameters, feature)) = function(op, self.dialect.nv_rays) {
            self.need(&feature)?;
            let args = self.arguments(parameters)?;
            return Ok(Some(self.call_signed(name, Base::Int, &args)));
        }
        let (word, feature) = match op {
            Op::Kill | Op::TerminateInvocation => ("discard", ALWAYS),
            Op::DemoteToHelperInvocation => ("demote", DEMOTE),
            Op::IgnoreIntersectionKHR => ("ignoreIntersectionEXT", RAY_TRACING),
            Op::TerminateRayKHR => ("terminateRayEXT", RAY_TRACING),
            Op::ConvertUToAccelerationStructureKHR => {
                let address = self.program.with_sign(a, Base::Uint);
                return Ok(Some(self.program.add(Kind::Convert, self.ty(), &[address])));
            }
            Op::ReadClockKHR => return self.clock(Scope(self.known(a)?)).map(Some),
            Op::RayQueryGetIntersectionTriangleVertexPositionsKHR => {
                self.need(&POSITION_FETCH)?;
                let committed = self.program.bool(self.known(b)? != 0);
                let positions = self.program.temporary(self.ty());
                let call = self.program.intrinsic_with(
                    "rayQueryGetIntersectionTriangleVertexPositionsEXT",
                    Ty::default(),
                    &[a, committed, positions],
                    Effects::ALL,
                );
                self.program.anchor(call);
                return Ok(Some(self.program.load(positions)));
            }
            _ => return self.ray_query(op),
        };
        self.need(&feature)?;
        Ok(Some(self.program.word(word, Ty::default(), Effects::ALL)))
    }

    fn arguments(&mut self, parameters: &str) -> Result<Args> {
        let operands = self.program.arg_list(self.expr);
        let each = |(arg, letter)| match letter {
            'i' => Ok(self.integer(arg, Base::Int)),
            'u' => Ok(self.integer(arg, Base::Uint)),
            'b' => self.known(arg).map(|value| self.program.bool(value != 0)),
            'l' => {
                let var = self
                    .program
                    .as_variable(arg)
                    .filter(|&var| self.program[var].decorations.has(Decoration::Location));
                let var = var.ok_or_else(|| self.program.unsupported("the data of a ray must be a whole variable"))?;
                self.program.kept.push(var);
                Ok(self.program.int(self.program[var].decorations.get(Decoration::Location).unwrap_or(0) as i32))
            }
            _ => Ok(arg),
        };
        operands.into_iter().zip(parameters.chars()).map(each).collect()
    }

    /// The getters of a ray query have the names of their instructions.
    fn ray_query(&mut self, op: Op) -> Result<Option<Expr>> {
        let name = op.to_string();
        let Some(what) = name.strip_prefix("OpRayQueryGet").and_then(|name| name.strip_suffix("KHR")) else {
            return Ok(None);
        };
        let is_unsigned =
            matches!(what, "IntersectionType" | "RayFlags" | "IntersectionInstanceShaderBindingTableRecordOffset");
        let args = self.arguments(".b")?;
        Ok(Some(self.call_signed(
            &format!("rayQueryGet{what}EXT"),
            if is_unsigned { Base::Uint } else { Base::Int },
            &args,
        )))
    }

    fn clock(&mut self, scope: Scope) -> Result<Expr> {
        let is_local = scope == Scope::Subgroup;
        self.need(&extension(
            if is_local { &["GL_ARB_shader_clock"] } else { &["GL_EXT_shader_realtime_clock"] },
            450,
            NO_ES,
        ))?;
        let width = if self.result().with_base(Base::Uint) == Number::UINT.with_components(2) { "2x32" } else { "" };
        Ok(self.call_signed(
            &if is_local { format!("clock{width}ARB") } else { format!("clockRealtime{width}EXT") },
            Base::Uint,
            &[],
        ))
    }
}
