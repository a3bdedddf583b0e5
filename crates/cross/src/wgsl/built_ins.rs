//! The built-in values that WGSL has.

use spirv_kit_grammar::{BuiltIn, ExecutionModel as Stage, StorageClass};

use super::extensions::Extensions;
use crate::tree::Number;

pub(super) struct Row {
    /// The word in `@builtin`.
    pub(super) name: &'static str,
    /// Its type, or that of its elements.
    pub(super) number: Number,
    pub(super) needs: Extensions,
}

pub(super) fn find(built_in: BuiltIn, stage: Stage, class: StorageClass) -> Option<Row> {
    const POSITION: Number = Number::FLOAT.with_components(4);
    const GRID: Number = Number::UINT.with_components(3);
    let core = |name, number| Row { name, number, needs: Extensions::empty() };
    let index = |name, needs| Row { name, number: Number::UINT, needs };
    if class == StorageClass::Output {
        return Some(match (built_in, stage) {
            (BuiltIn::Position, Stage::Vertex) => core("position", POSITION),
            (BuiltIn::ClipDistance, Stage::Vertex) => {
                Row { name: "clip_distances", number: Number::FLOAT, needs: Extensions::CLIP_DISTANCES }
            }
            (BuiltIn::FragDepth, Stage::Fragment) => core("frag_depth", Number::FLOAT),
            (BuiltIn::SampleMask, Stage::Fragment) => core("sample_mask", Number::UINT),
            _ => return None,
        });
    }
    let of_workgroup = Extensions::SUBGROUPS | Extensions::SUBGROUP_ID;
    Some(match (built_in, stage) {
        (BuiltIn::VertexIndex, Stage::Vertex) => core("vertex_index", Number::UINT),
        (BuiltIn::InstanceIndex, Stage::Vertex) => core("instance_index", Number::UINT),
        (BuiltIn::FragCoord, Stage::Fragment) => core("position", POSITION),
        (BuiltIn::FrontFacing, Stage::Fragment) => core("front_facing", Number::BOOL),
        (BuiltIn::SampleId, Stage::Fragment) => core("sample_index", Number::UINT),
        (BuiltIn::SampleMask, Stage::Fragment) => core("sample_mask", Number::UINT),
        (BuiltIn::PrimitiveId, Stage::Fragment) => index("primitive_index", Extensions::PRIMITIVE_INDEX),
        (BuiltIn::LocalInvocationId, Stage::GLCompute) => core("local_invocation_id", GRID),
        (BuiltIn::LocalInvocationIndex, Stage::GLCompute) => core("local_invocation_index", Number::UINT),
        (BuiltIn::GlobalInvocationId, Stage::GLCompute) => core("global_invocation_id", GRID),
        (BuiltIn::WorkgroupId, Stage::GLCompute) => core("workgroup_id", GRID),
        (BuiltIn::NumWorkgroups, Stage::GLCompute) => core("num_workgroups", GRID),
        (BuiltIn::SubgroupSize, Stage::GLCompute | Stage::Fragment) => index("subgroup_size", Extensions::SUBGROUPS),
        (BuiltIn::SubgroupLocalInvocationId, Stage::GLCompute | Stage::Fragment) => {
            index("subgroup_invocation_id", Extensions::SUBGROUPS)
        }
        (BuiltIn::SubgroupId, Stage::GLCompute) => index("subgroup_id", of_workgroup),
        (BuiltIn::NumSubgroups, Stage::GLCompute) => index("num_subgroups", of_workgroup),
        _ => return None,
    })
}
