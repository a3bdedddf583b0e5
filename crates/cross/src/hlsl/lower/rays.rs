//! Ray queries.

use spirv_kit_grammar::Op;

use super::Lower;
use crate::error::Result;
use crate::hlsl::ShaderModel;
use crate::tree::{Base, Expr, Flags, Number, Program, Ty, UnaryOp};

const RAY: &str = "\
RayDesc spvRay(float3 origin, float near, float3 direction, float far)
{
    RayDesc ray = { origin, near, direction, far };
    return ray;
}
";

/// A `RayDesc` of the origin, the least distance, the direction and the greatest distance.
pub(in crate::hlsl) fn ray_description(program: &mut Program<'_>, parts: [Expr; 4]) -> Expr {
    program.helpers.insert(RAY.into());
    let ray = program.intrinsic("spvRay", Ty::default(), &parts);
    program[ray].flags.insert(Flags::INLINE);
    ray
}

/// The method for an instruction whose only other operands are its arguments.
fn plain_method(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::RayQueryProceedKHR => "Proceed",
        Op::RayQueryTerminateKHR => "Abort",
        Op::RayQueryConfirmIntersectionKHR => "CommitNonOpaqueTriangleHit",
        Op::RayQueryGenerateIntersectionKHR => "CommitProceduralPrimitiveHit",
        Op::RayQueryGetRayTMinKHR => "RayTMin",
        Op::RayQueryGetRayFlagsKHR => "RayFlags",
        Op::RayQueryGetWorldRayDirectionKHR => "WorldRayDirection",
        Op::RayQueryGetWorldRayOriginKHR => "WorldRayOrigin",
        Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR => "CandidateProceduralPrimitiveNonOpaque",
        _ => return None,
    })
}

/// What follows `Candidate` or `Committed` in the name of a property of an intersection.
fn property(op: Op, is_committed: bool) -> Option<&'static str> {
    Some(match op {
        Op::RayQueryGetIntersectionTypeKHR => ["Type", "Status"][usize::from(is_committed)],
        Op::RayQueryGetIntersectionTKHR => ["TriangleRayT", "RayT"][usize::from(is_committed)],
        Op::RayQueryGetIntersectionInstanceCustomIndexKHR => "InstanceID",
        Op::RayQueryGetIntersectionInstanceIdKHR => "InstanceIndex",
        Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR => "InstanceContributionToHitGroupIndex",
        Op::RayQueryGetIntersectionGeometryIndexKHR => "GeometryIndex",
        Op::RayQueryGetIntersectionPrimitiveIndexKHR => "PrimitiveIndex",
        Op::RayQueryGetIntersectionBarycentricsKHR => "TriangleBarycentrics",
        Op::RayQueryGetIntersectionFrontFaceKHR => "TriangleFrontFace",
        Op::RayQueryGetIntersectionObjectRayDirectionKHR => "ObjectRayDirection",
        Op::RayQueryGetIntersectionObjectRayOriginKHR => "ObjectRayOrigin",
        Op::RayQueryGetIntersectionObjectToWorldKHR => "ObjectToWorld4x3",
        Op::RayQueryGetIntersectionWorldToObjectKHR => "WorldToObject4x3",
        _ => return None,
    })
}

impl Lower<'_, '_, '_> {
    pub(super) fn ray_query(&mut self, op: Op) -> Result<Option<Expr>> {
        let node = self.program[self.expr];
        let args = self.program.arg_list(self.expr);
        let is_committed = self.program.as_literal(self.program.arg(self.expr, 1)) == Some(1);
        let value = if op == Op::RayQueryInitializeKHR {
            let [query, scene, flags, mask, ray @ ..] = self.program.operands::<8>(self.expr);
            let ray = ray_description(self.program, ray);
            let [flags, mask] = [flags, mask].map(|value| self.with_32_bits(value, Base::Uint));
            self.program.method("TraceRayInline", node.ty, &[query, scene, flags, mask, ray], node.effects)
        } else if let Some(name) = plain_method(op) {
            let value = self.program.method(name, node.ty, &args, node.effects);
            if name.ends_with("ProceduralPrimitiveNonOpaque") { self.program.unary(UnaryOp::Not, value) } else { value }
        } else if let Some(name) = property(op, is_committed) {
            let name = format!("{}{name}", if is_committed { "Committed" } else { "Candidate" });
            let number = if self.result().is_integer() { Number::UINT } else { self.result() };
            let value = self.method_as(&name, number, &[self.program.arg(self.expr, 0)]);
            self.as_result(value)
        } else {
            return Ok(None);
        };
        self.need(ShaderModel::V6_5, "ray queries")?;
        Ok(Some(value))
    }
}
