//! Ray queries, and the calls of a ray tracing stage to the pipeline that the host writes.

use spirv_kit_grammar::{Decoration, Effects, Op, StorageClass};

use super::Lower;
use crate::error::Result;
use crate::tree::{Args, BinaryOp, Expr, Kind, Number, Var};

/// The method of the host's `spvRayPipeline` that does what an instruction says.
pub(in crate::msl) fn pipeline_method(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::TraceRayKHR | Op::TraceNV => "trace_ray",
        Op::TraceRayMotionNV => "trace_ray_at_time",
        Op::ExecuteCallableKHR | Op::ExecuteCallableNV => "execute_callable",
        Op::ReportIntersectionKHR => "report_intersection",
        Op::IgnoreIntersectionKHR | Op::IgnoreIntersectionNV => "ignore_intersection",
        Op::TerminateRayKHR | Op::TerminateRayNV => "terminate_ray",
        _ => return None,
    })
}

/// The method of `intersection_query`; `*` stands for `candidate` or `committed`.
fn query_method(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::RayQueryProceedKHR => "next",
        Op::RayQueryTerminateKHR => "abort",
        Op::RayQueryConfirmIntersectionKHR => "commit_triangle_intersection",
        Op::RayQueryGenerateIntersectionKHR => "commit_bounding_box_intersection",
        Op::RayQueryGetRayTMinKHR => "get_ray_min_distance",
        Op::RayQueryGetWorldRayOriginKHR => "get_world_space_ray_origin",
        Op::RayQueryGetWorldRayDirectionKHR => "get_world_space_ray_direction",
        Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR => "is_candidate_non_opaque_bounding_box",
        Op::RayQueryGetIntersectionTypeKHR => "get_*_intersection_type",
        Op::RayQueryGetIntersectionTKHR => "get_*_distance",
        Op::RayQueryGetIntersectionInstanceCustomIndexKHR => "get_*_user_instance_id",
        Op::RayQueryGetIntersectionInstanceIdKHR => "get_*_instance_id",
        Op::RayQueryGetIntersectionGeometryIndexKHR => "get_*_geometry_id",
        Op::RayQueryGetIntersectionPrimitiveIndexKHR => "get_*_primitive_id",
        Op::RayQueryGetIntersectionBarycentricsKHR => "get_*_triangle_barycentric_coord",
        Op::RayQueryGetIntersectionFrontFaceKHR => "is_*_triangle_front_facing",
        Op::RayQueryGetIntersectionObjectRayOriginKHR => "get_*_ray_origin",
        Op::RayQueryGetIntersectionObjectRayDirectionKHR => "get_*_ray_direction",
        Op::RayQueryGetIntersectionObjectToWorldKHR => "get_*_object_to_world_transform",
        Op::RayQueryGetIntersectionWorldToObjectKHR => "get_*_world_to_object_transform",
        _ => return None,
    })
}

impl Lower<'_, '_, '_> {
    pub(super) fn ray(&mut self, op: Op) -> Result<Option<Expr>> {
        if let Some((name, pipeline)) = pipeline_method(op).zip(self.dialect.context) {
            return self.call_pipeline(op, name, pipeline).map(Some);
        }
        if op != Op::RayQueryInitializeKHR {
            return query_method(op).map(|name| self.query(op, name)).transpose();
        }
        let [query, structure, flags, mask, origin, near, direction, far] = self.program.operands(self.expr);
        let flags = self.unsigned(flags);
        let mask = self.unsigned(mask);
        let byte = self.program.uint(0xFF);
        let ray = self.option("raytracing::ray", &[origin, direction, near, far]);
        let mask = self.program.binary(BinaryOp::BitAnd, mask, byte);
        let parameters = self.option("spvIntersectionParams", &[flags]);
        Ok(Some(self.method("reset", self.ty(), &[query, ray, structure, mask, parameters])))
    }

    fn query(&mut self, op: Op, name: &str) -> Result<Expr> {
        let mut args = self.program.arg_list(self.expr);
        let is_candidate = name.contains('*') && self.known(args.pop().unwrap_or_default())? == 0;
        let name = match op {
            Op::RayQueryGetIntersectionTKHR if is_candidate => "get_candidate_triangle_distance".into(),
            _ => name.replace('*', if is_candidate { "candidate" } else { "committed" }),
        };
        let is_integer = self.program.as_number(self.ty()).is_some_and(Number::is_integer);
        let uint = self.program.intern(Number::UINT);
        Ok(match op {
            Op::RayQueryGetIntersectionTypeKHR => {
                let ty = self.program.word_type("raytracing::intersection_type");
                let kind = self.method(&name, ty, &args);
                // Metal counts none, triangle, box; a candidate is never none.
                let kind = self.program.add(Kind::Convert, uint, &[kind]);
                let none = self.program.uint(1);
                let kind = if is_candidate { self.program.binary(BinaryOp::Sub, kind, none) } else { kind };
                self.as_result(kind)
            }
            Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR => {
                let is_clear = self.method(&name, self.ty(), &args);
                self.program.not(is_clear)
            }
            _ if is_integer => {
                let id = self.method(&name, uint, &args);
                self.as_result(id)
            }
            _ => self.method(&name, self.ty(), &args),
        })
    }

    fn call_pipeline(&mut self, op: Op, name: &str, pipeline: Expr) -> Result<Expr> {
        let mut args: Args = self.program.arg_list(self.expr);
        // The first extension names a payload by its location.
        if matches!(op, Op::TraceNV | Op::ExecuteCallableNV) {
            let location = Some(self.known(args.pop().unwrap_or_default())?);
            let classes = match op {
                Op::TraceNV => [StorageClass::RayPayloadKHR, StorageClass::IncomingRayPayloadKHR],
                _ => [StorageClass::CallableDataKHR, StorageClass::IncomingCallableDataKHR],
            };
            let is_it = |&var: &Var| {
                self.program[var].class().is_some_and(|own| classes.contains(&own))
                    && self.program[var].decorations.get(Decoration::Location) == location
            };
            let payload = self.program.globals.iter().copied().find(is_it);
            let payload =
                payload.ok_or_else(|| self.program.error(crate::ErrorKind::Invalid, "no payload has this location"))?;
            if self.program[payload].class() == Some(classes[1]) && !self.dialect.homes.contains_key(&payload) {
                self.dialect.receive(payload, "");
            }
            args.push(self.program.place(payload));
        }
        // The methods take integers as `uint`s. A payload is a place, and keeps its type.
        for arg in &mut args {
            if !self.program.is_place(*arg) && self.program.number_of(*arg).is_integer() {
                *arg = self.unsigned(*arg);
            }
        }
        args.insert(0, pipeline);
        Ok(self.program.method(name, self.ty(), &args, Effects::ALL))
    }
}
