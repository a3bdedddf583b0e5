//! Built-ins that are attributes by default, and that some options make follow from others.

use spirv_kit_grammar::{BuiltIn, ExecutionModel};

use super::built_ins::{self, UINT3};
use super::metal::{Metal, Subgroups};
use super::{MslContents, MslIndexType, MslPlatform, features};
use crate::error::Result;
use crate::tree::{Base, BinaryOp, Expr, Number, Program};

/// Whether [`value`] gives a built-in.
pub(super) fn covers(program: &Program<'_>, metal: &Metal<'_>, built_in: BuiltIn) -> bool {
    match built_in {
        BuiltIn::VertexIndex | BuiltIn::VertexId | BuiltIn::InstanceIndex => metal.is_vertex_kernel(),
        BuiltIn::BaseVertex | BuiltIn::BaseInstance => {
            let lacks_bases = metal.options.platform == MslPlatform::Ios && !metal.options.ios_base_vertex_instance;
            metal.is_vertex_kernel() || lacks_bases && program.entry.stage == ExecutionModel::Vertex
        }
        BuiltIn::InvocationId | BuiltIn::PrimitiveId => metal.has_many_patches(),
        BuiltIn::SubgroupSize => metal.subgroups() != Subgroups::SimdGroups,
        BuiltIn::SubgroupLocalInvocationId | BuiltIn::SubgroupId | BuiltIn::NumSubgroups => {
            metal.subgroups() == Subgroups::SingleThreads
        }
        _ => false,
    }
}

pub(super) fn value(program: &mut Program<'_>, metal: &mut Metal<'_>, built_in: BuiltIn) -> Result<Expr> {
    Ok(match built_in {
        // A kernel for vertices has the vertex along X and the instance along Y, and its origin is their bases.
        BuiltIn::BaseVertex | BuiltIn::BaseInstance if metal.is_vertex_kernel() => {
            let origin = region(program, metal, "grid_origin")?;
            program.part(origin, (built_in == BuiltIn::BaseInstance).into())
        }
        BuiltIn::VertexIndex | BuiltIn::VertexId => {
            let vertex = drawn_vertex(program, metal)?;
            let base = value(program, metal, BuiltIn::BaseVertex)?;
            program.binary(BinaryOp::Add, vertex, base)
        }
        BuiltIn::InstanceIndex => {
            let instance = thread(program, metal, 1)?;
            let base = value(program, metal, BuiltIn::BaseInstance)?;
            program.binary(BinaryOp::Add, instance, base)
        }
        // The invocations of all patches are in one row.
        BuiltIn::InvocationId | BuiltIn::PrimitiveId => {
            let thread = thread(program, metal, 0)?;
            let invocations = program.uint(metal.interface.patch_control_points.unwrap_or(1));
            let op = if built_in == BuiltIn::InvocationId { BinaryOp::Rem } else { BinaryOp::Div };
            program.binary(op, thread, invocations)
        }
        BuiltIn::SubgroupSize => program.uint(if metal.subgroups() == Subgroups::Quads { 4 } else { 1 }),
        BuiltIn::SubgroupId => built_ins::value(program, metal, BuiltIn::LocalInvocationIndex)?,
        BuiltIn::NumSubgroups => {
            let size = built_ins::value(program, metal, BuiltIn::WorkgroupSize)?;
            let [x, y, z] = [0, 1, 2].map(|axis| program.part(size, axis));
            let plane = program.binary(BinaryOp::Mul, x, y);
            program.binary(BinaryOp::Mul, plane, z)
        }
        // The only lane of a subgroup, or a base that the device lacks.
        _ => program.uint(0),
    })
}

/// The thread's position in the grid along one axis.
pub(super) fn thread(program: &mut Program<'_>, metal: &mut Metal<'_>, axis: u32) -> Result<Expr> {
    let position = built_ins::value(program, metal, BuiltIn::GlobalInvocationId)?;
    Ok(program.part(position, axis))
}

/// The `grid_origin` or `grid_size` of the stage-in region that the host sets.
pub(super) fn region(program: &mut Program<'_>, metal: &mut Metal<'_>, attribute: &'static str) -> Result<Expr> {
    metal.need(program, &features::GRID_REGION)?;
    let var = metal.system_value(program, attribute, UINT3);
    Ok(program.read(var))
}

/// The vertex that a kernel's thread works on, without the base.
fn drawn_vertex(program: &mut Program<'_>, metal: &mut Metal<'_>) -> Result<Expr> {
    let position = thread(program, metal, 0)?;
    let bits = match metal.options.vertex_index_type {
        MslIndexType::None => return Ok(position),
        MslIndexType::Uint16 => 16,
        MslIndexType::Uint32 => 32,
    };
    let ty = program.intern(Number::scalar(Base::Uint, bits));
    let indices = metal.auxiliary(program, MslContents::VertexIndices, ty);
    let indices = program.place(indices);
    let own = program.element(indices, position);
    let index = program.load(own);
    Ok(program.convert(index, Number::UINT))
}

/// The first workgroup of the dispatch.
pub(super) fn dispatch_base(program: &mut Program<'_>, metal: &mut Metal<'_>) -> Result<Expr> {
    if metal.has(&features::GRID_REGION) {
        return region(program, metal, "grid_origin");
    }
    let words = [0, 1, 2].map(|axis| metal.auxiliary_word(program, MslContents::DispatchBase, axis));
    Ok(program.vector(UINT3, &words))
}

/// The size of a subgroup that the shader is told, which may be more than Metal's.
pub(super) fn subgroup_size(program: &mut Program<'_>, metal: &mut Metal<'_>) -> Result<Expr> {
    match metal.options.fixed_subgroup_size {
        size @ 1.. if metal.subgroups() != Subgroups::SingleThreads => Ok(program.uint(size)),
        _ => built_ins::value(program, metal, BuiltIn::SubgroupSize),
    }
}
