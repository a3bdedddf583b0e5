//! What Vulkan asks of each built-in, from its chapter "Built-In Variables". The numbers are those of its VUIDs.

use spirv_kit_grammar::{BuiltIn, ExecutionMode, StorageClass as Class};

use crate::context::Stages;
use crate::ops::want::{ANY, BOOL, F32, I32, INT, Want};

/// Something that Vulkan asks, with the number of the VUID that asks it, if one does.
#[derive(Clone, Copy)]
pub(super) struct Cited<T> {
    pub(super) rule: T,
    pub(super) vuid: Option<u16>,
}

const fn cited<T>(rule: T, vuid: u16) -> Cited<T> {
    Cited { rule, vuid: Some(vuid) }
}

const fn uncited<T>(rule: T) -> Cited<T> {
    Cited { rule, vuid: None }
}

/// Stages that have a built-in only as an input, or only as an output.
#[derive(Clone, Copy)]
pub(super) struct Direction {
    pub(super) stages: Stages,
    pub(super) class: Class,
    pub(super) vuid: u16,
}

const fn read_by(stages: Stages, vuid: u16) -> Direction {
    Direction { stages, class: Class::Input, vuid }
}

const fn written_by(stages: Stages, vuid: u16) -> Direction {
    Direction { stages, class: Class::Output, vuid }
}

/// The VUIDs of a built-in that do not simply count up.
struct Vuids {
    stage: u16,
    class: Option<u16>,
    ty: u16,
}

/// The rules of one built-in.
pub(super) struct Row {
    pub(super) built_in: BuiltIn,
    pub(super) ty: Cited<Want>,
    pub(super) stages: Cited<Stages>,
    /// Further stages in which compilers put it, although Vulkan does not list them.
    pub(super) tolerated: Stages,
    /// Its storage classes in any stage.
    pub(super) classes: Cited<&'static [Class]>,
    /// Stages that allow only one of those.
    pub(super) directions: &'static [Direction],
    pub(super) arraying: Arraying,
    /// An execution mode that an entry point needs in order to use it.
    pub(super) mode: Option<Cited<ExecutionMode>>,
}

/// Whether some stages have an array of the built-in.
#[derive(Clone, Copy)]
pub(super) enum Arraying {
    Never,
    PerVertex,
    /// A mesh shader has one for each primitive, and the rules of these VUIDs for it.
    PerPrimitive {
        decoration: u16,
        ty: u16,
        length: u16,
        block_length: u16,
    },
    /// It is itself an array with an element for each primitive of a mesh shader.
    Indices {
        length: u16,
    },
    /// Its type lies under at least this many levels of arrays. NVIDIA's mesh shaders and multiple views add more.
    Nested {
        levels: usize,
    },
}

const INPUT: &[Class] = &[Class::Input];
const OUTPUT: &[Class] = &[Class::Output];
const EITHER: &[Class] = &[Class::Input, Class::Output];

/// An input of some stages. Its VUIDs count up from `first`: stage, storage class, type.
const fn input(built_in: BuiltIn, ty: Want, stages: Stages, first: u16) -> Row {
    Row {
        built_in,
        ty: cited(ty, first + 2),
        stages: cited(stages, first),
        tolerated: Stages::empty(),
        classes: cited(INPUT, first + 1),
        directions: &[],
        arraying: Arraying::Never,
        mode: None,
    }
}

const fn output(built_in: BuiltIn, ty: Want, stages: Stages, first: u16) -> Row {
    Row { classes: cited(OUTPUT, first + 1), ..input(built_in, ty, stages, first) }
}

/// An input of any stage. Its VUIDs count up from `first`: storage class, type.
const fn anywhere(built_in: BuiltIn, ty: Want, first: u16) -> Row {
    Row { stages: uncited(Stages::ALL), ..input(built_in, ty, Stages::ALL, first - 1) }
}

/// What one stage passes to the next.
const fn passed(built_in: BuiltIn, ty: Want, stages: Stages, vuids: Vuids, directions: &'static [Direction]) -> Row {
    Row {
        ty: cited(ty, vuids.ty),
        classes: Cited { rule: EITHER, vuid: vuids.class },
        directions,
        ..input(built_in, ty, stages, vuids.stage)
    }
}

/// The vertex indices of a mesh shader's primitives. Its VUIDs count up from `first`: stage, mode, storage class, type,
/// one that cannot be checked, length.
const fn indices(built_in: BuiltIn, ty: Want, mode: ExecutionMode, first: u16) -> Row {
    Row {
        stages: cited(Stages::MESH_EXT, first),
        mode: Some(cited(mode, first + 1)),
        arraying: Arraying::Indices { length: first + 5 },
        ..output(built_in, ty.array(), Stages::MESH_EXT, first + 1)
    }
}

const fn heap(built_in: BuiltIn, vuid: u16) -> Row {
    Row { classes: cited(&[Class::UniformConstant], vuid), ty: uncited(ANY), ..anywhere(built_in, ANY, vuid) }
}

/// An output of NVIDIA's mesh shaders for each view. Its VUIDs count up from `first`: stage, storage class, the
/// decoration `PerViewNV`, type.
const fn per_view(built_in: BuiltIn, ty: Want, levels: usize, first: u16) -> Row {
    Row { ty: cited(ty, first + 3), ..output(built_in, ty, Stages::MESH_NV, first) }.nested(levels)
}

impl Row {
    const fn nested(self, levels: usize) -> Self {
        Self { arraying: Arraying::Nested { levels }, ..self }
    }

    const fn tolerating(self, tolerated: Stages) -> Self {
        Self { tolerated, ..self }
    }

    const fn per_vertex(self) -> Self {
        Self { arraying: Arraying::PerVertex, ..self }
    }

    /// Takes the VUIDs of the decoration `PerPrimitiveEXT`, of the type, and of the array's length.
    const fn per_primitive(self, decoration: u16, ty: u16, length: u16) -> Self {
        Self { arraying: Arraying::PerPrimitive { decoration, ty, length, block_length: length + 1 }, ..self }
    }

    pub(super) fn of(built_in: BuiltIn) -> Option<&'static Self> {
        ROWS.iter().find(|row| row.built_in == built_in)
    }
}

const VERTEX: Stages = Stages::VERTEX;
const CONTROL: Stages = Stages::TESS_CONTROL;
const EVALUATION: Stages = Stages::TESS_EVALUATION;
const GEOMETRY: Stages = Stages::GEOMETRY;
const FRAGMENT: Stages = Stages::FRAGMENT;
const MESH: Stages = Stages::MESH;
const WORKGROUP: Stages = Stages::WORKGROUP;
/// The stages that start a pipeline's geometry.
const PRODUCERS: Stages = VERTEX.union(MESH);
const BEFORE_RASTER: Stages = PRODUCERS.union(Stages::TESSELLATION).union(GEOMETRY);
const RASTER: Stages = BEFORE_RASTER.union(FRAGMENT);
const LAYERED: Stages = RASTER.difference(CONTROL);
const AT_OBJECT: Stages = Stages::HIT.union(Stages::INTERSECTION);
const ON_RAY: Stages = AT_OBJECT.union(Stages::MISS);
const WITH_VIEWS: Stages = BEFORE_RASTER.difference(Stages::MESH_EXT);
const TASK_OR_MESH_NV: Stages = Stages::TASK_NV.union(Stages::MESH_NV);
const TILED: Stages = FRAGMENT.union(Stages::COMPUTE);
const READS_PRIMITIVE: Stages = Stages::TESSELLATION.union(FRAGMENT).union(AT_OBJECT);

const VEC2: Want = F32.times(2);
const VEC3: Want = F32.times(3);
const IVEC3: Want = I32.times(3);
const MASK: Want = I32.times(4);

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    passed(BuiltIn::Position, F32.times(4), BEFORE_RASTER,
        Vuids { stage: 4318, class: Some(4320), ty: 4321 },
        &[written_by(PRODUCERS, 4319)]).per_vertex(),
    passed(BuiltIn::PointSize, F32, BEFORE_RASTER,
        Vuids { stage: 4314, class: Some(4316), ty: 4317 },
        &[written_by(PRODUCERS, 4315)]).per_vertex(),
    passed(BuiltIn::ClipDistance, F32.array(), RASTER,
        Vuids { stage: 4187, class: Some(4190), ty: 4191 },
        &[written_by(PRODUCERS, 4188), read_by(FRAGMENT, 4189)]).per_vertex(),
    passed(BuiltIn::CullDistance, F32.array(), RASTER,
        Vuids { stage: 4196, class: Some(4199), ty: 4200 },
        &[written_by(PRODUCERS, 4197), read_by(FRAGMENT, 4198)]).per_vertex(),
    passed(BuiltIn::PrimitiveId, I32, READS_PRIMITIVE.union(GEOMETRY).union(MESH),
        Vuids { stage: 4330, class: Some(4335), ty: 4337 },
        &[read_by(READS_PRIMITIVE, 4334), written_by(MESH, 4336)])
        .per_primitive(7040, 10595, 10596),
    passed(BuiltIn::Layer, I32, LAYERED,
        Vuids { stage: 4272, class: None, ty: 4276 },
        &[written_by(BEFORE_RASTER, 4274), read_by(FRAGMENT, 4275)]).per_primitive(7039, 10592, 10593),
    passed(BuiltIn::ViewportIndex, I32, LAYERED,
        Vuids { stage: 4404, class: None, ty: 4408 },
        &[written_by(BEFORE_RASTER, 4406), read_by(FRAGMENT, 4407)]).per_primitive(7060, 10601, 10602),
    output(BuiltIn::PrimitiveShadingRateKHR, I32, PRODUCERS.union(GEOMETRY), 4484).per_primitive(7059, 10598, 10599),

    input(BuiltIn::VertexIndex, I32, VERTEX, 4398),
    input(BuiltIn::InstanceIndex, I32, VERTEX, 4263),
    input(BuiltIn::BaseInstance, I32, VERTEX, 4181),
    input(BuiltIn::BaseVertex, I32, VERTEX, 4184),
    input(BuiltIn::DrawIndex, I32, PRODUCERS.union(Stages::TASK), 4207),
    input(BuiltIn::ViewIndex, I32, RASTER.difference(Stages::MESH_NV), 4401)
        .tolerating(Stages::ALL.difference(Stages::COMPUTE)),
    anywhere(BuiltIn::DeviceIndex, I32, 4205),

    input(BuiltIn::InvocationId, I32, CONTROL.union(GEOMETRY), 4257),
    input(BuiltIn::PatchVertices, I32, Stages::TESSELLATION, 4308),
    input(BuiltIn::TessCoord, VEC3, EVALUATION, 4387),
    passed(BuiltIn::TessLevelOuter, F32.array_of(4), Stages::TESSELLATION,
        Vuids { stage: 4390, class: None, ty: 4393 },
        &[written_by(CONTROL, 4391), read_by(EVALUATION, 4392)]),
    passed(BuiltIn::TessLevelInner, F32.array_of(2), Stages::TESSELLATION,
        Vuids { stage: 4394, class: None, ty: 4397 },
        &[written_by(CONTROL, 4395), read_by(EVALUATION, 4396)]),

    input(BuiltIn::FragCoord, F32.times(4), FRAGMENT, 4210),
    Row { mode: Some(cited(ExecutionMode::DepthReplacing, 4216)), ..output(BuiltIn::FragDepth, F32, FRAGMENT, 4213) },
    output(BuiltIn::FragStencilRefEXT, INT, FRAGMENT, 4223),
    input(BuiltIn::FragInvocationCountEXT, I32, FRAGMENT, 4217),
    input(BuiltIn::FragSizeEXT, I32.times(2), FRAGMENT, 4220),
    input(BuiltIn::FrontFacing, BOOL, FRAGMENT, 4229),
    input(BuiltIn::FullyCoveredEXT, BOOL, FRAGMENT, 4232),
    input(BuiltIn::HelperInvocation, BOOL, FRAGMENT, 4239),
    input(BuiltIn::PointCoord, F32.times(2), FRAGMENT, 4311),
    input(BuiltIn::SampleId, I32, FRAGMENT, 4354),
    passed(BuiltIn::SampleMask, I32.array(), FRAGMENT,
        Vuids { stage: 4357, class: Some(4358), ty: 4359 },
        &[]),
    input(BuiltIn::SamplePosition, F32.times(2), FRAGMENT, 4360),
    input(BuiltIn::ShadingRateKHR, I32, FRAGMENT, 4490),
    input(BuiltIn::BaryCoordKHR, VEC3, FRAGMENT, 4154),
    input(BuiltIn::BaryCoordNoPerspKHR, VEC3, FRAGMENT, 4160),

    input(BuiltIn::GlobalInvocationId, IVEC3, WORKGROUP, 4236),
    input(BuiltIn::LocalInvocationId, IVEC3, WORKGROUP, 4281),
    input(BuiltIn::LocalInvocationIndex, I32, WORKGROUP, 4284),
    input(BuiltIn::NumWorkgroups, IVEC3, WORKGROUP.difference(TASK_OR_MESH_NV), 4296).tolerating(TASK_OR_MESH_NV),
    input(BuiltIn::WorkgroupId, IVEC3, WORKGROUP, 4422),
    input(BuiltIn::WorkgroupSize, IVEC3, WORKGROUP, 4425),
    input(BuiltIn::NumSubgroups, I32, WORKGROUP, 4293),
    input(BuiltIn::SubgroupId, I32, WORKGROUP, 4367),
    anywhere(BuiltIn::SubgroupEqMask, MASK, 4370),
    anywhere(BuiltIn::SubgroupGeMask, MASK, 4372),
    anywhere(BuiltIn::SubgroupGtMask, MASK, 4374),
    anywhere(BuiltIn::SubgroupLeMask, MASK, 4376),
    anywhere(BuiltIn::SubgroupLtMask, MASK, 4378),
    anywhere(BuiltIn::SubgroupLocalInvocationId, I32, 4380),
    anywhere(BuiltIn::SubgroupSize, I32, 4382),

    output(BuiltIn::CullPrimitiveEXT, BOOL, Stages::MESH_EXT, 7034).per_primitive(7038, 7036, 10589),
    indices(BuiltIn::PrimitivePointIndicesEXT, I32, ExecutionMode::OutputPoints, 7041),
    indices(BuiltIn::PrimitiveLineIndicesEXT, I32.times(2), ExecutionMode::OutputLinesEXT, 7047),
    indices(BuiltIn::PrimitiveTriangleIndicesEXT, IVEC3, ExecutionMode::OutputTrianglesEXT, 7053),

    input(BuiltIn::LaunchIdKHR, IVEC3, Stages::RAY_TRACING, 4266),
    input(BuiltIn::LaunchSizeKHR, IVEC3, Stages::RAY_TRACING, 4269),
    input(BuiltIn::CullMaskKHR, I32, ON_RAY, 6735),
    input(BuiltIn::IncomingRayFlagsKHR, I32, ON_RAY, 4248),
    input(BuiltIn::RayTmaxKHR, F32, ON_RAY, 4348),
    input(BuiltIn::RayTminKHR, F32, ON_RAY, 4351),
    input(BuiltIn::WorldRayDirectionKHR, VEC3, ON_RAY, 4428),
    input(BuiltIn::WorldRayOriginKHR, VEC3, ON_RAY, 4431),
    input(BuiltIn::InstanceCustomIndexKHR, I32, AT_OBJECT, 4251),
    input(BuiltIn::InstanceId, I32, AT_OBJECT, 4254),
    input(BuiltIn::RayGeometryIndexKHR, I32, AT_OBJECT, 4345),
    input(BuiltIn::ObjectRayDirectionKHR, VEC3, AT_OBJECT, 4299),
    input(BuiltIn::ObjectRayOriginKHR, VEC3, AT_OBJECT, 4302),
    input(BuiltIn::ObjectToWorldKHR, F32.matrix_of(4, 3), AT_OBJECT, 4305),
    input(BuiltIn::WorldToObjectKHR, F32.matrix_of(4, 3), AT_OBJECT, 4434),
    input(BuiltIn::HitKindKHR, I32, Stages::HIT, 4242),
    input(BuiltIn::HitTNV, F32, Stages::HIT, 4245),
    input(BuiltIn::HitTriangleVertexPositionsKHR, VEC3.array_of(3), Stages::HIT, 8747),

    heap(BuiltIn::SamplerHeapEXT, 11239),
    heap(BuiltIn::ResourceHeapEXT, 11241),
    anywhere(BuiltIn::SMCountNV, I32, 4363),
    anywhere(BuiltIn::SMIDNV, I32, 4365),
    anywhere(BuiltIn::WarpsPerSMNV, I32, 4418),
    anywhere(BuiltIn::WarpIDNV, I32, 4420),
    anywhere(BuiltIn::CoreCountARM, I32, 7595),
    anywhere(BuiltIn::CoreMaxIDARM, I32, 7597),
    anywhere(BuiltIn::CoreIDARM, I32, 7599),
    anywhere(BuiltIn::WarpMaxIDARM, I32, 7601),
    anywhere(BuiltIn::WarpIDARM, I32, 7603),
    anywhere(BuiltIn::ShaderIndexAMDX, I32, 9175),

    input(BuiltIn::BaryCoordNoPerspAMD, VEC2, FRAGMENT, 4157),
    // Vulkan says three components, where SPV_AMD_shader_explicit_vertex_parameter and compilers have two.
    input(BuiltIn::BaryCoordNoPerspCentroidAMD, VEC2.with_components(&[3]), FRAGMENT, 4163),
    input(BuiltIn::BaryCoordNoPerspSampleAMD, VEC2, FRAGMENT, 4166),
    input(BuiltIn::BaryCoordPullModelAMD, VEC3, FRAGMENT, 4169),
    input(BuiltIn::BaryCoordSmoothAMD, VEC2, FRAGMENT, 4172),
    input(BuiltIn::BaryCoordSmoothCentroidAMD, VEC2, FRAGMENT, 4175),
    input(BuiltIn::BaryCoordSmoothSampleAMD, VEC2, FRAGMENT, 4178),

    input(BuiltIn::TileOffsetQCOM, I32.times(2), TILED, 10626),
    // Vulkan says two components, where compilers add the number of layers.
    input(BuiltIn::TileDimensionQCOM, I32.times(2).with_components(&[3]), TILED, 10629),
    input(BuiltIn::TileApronSizeQCOM, I32.times(2), TILED, 10632),

    input(BuiltIn::CurrentRayTimeNV, F32, ON_RAY, 4942),
    input(BuiltIn::HitIsSphereNV, BOOL, Stages::HIT, 10513),
    input(BuiltIn::HitIsLSSNV, BOOL, Stages::HIT, 10516),
    input(BuiltIn::HitSpherePositionNV, VEC3, Stages::HIT, 10519),
    input(BuiltIn::HitSphereRadiusNV, F32, Stages::HIT, 10522),
    input(BuiltIn::HitLSSPositionsNV, VEC3.array_of(2), Stages::HIT, 10525),
    input(BuiltIn::HitLSSRadiiNV, F32.array_of(2), Stages::HIT, 10528),
    input(BuiltIn::ClusterIDNV, I32, Stages::HIT, 10531),

    output(BuiltIn::TaskCountNV, I32, Stages::TASK_NV, 4384),
    output(BuiltIn::PrimitiveCountNV, I32, Stages::MESH_NV, 4327),
    output(BuiltIn::PrimitiveIndicesNV, I32.array(), Stages::MESH_NV, 4338),
    input(BuiltIn::MeshViewCountNV, I32, TASK_OR_MESH_NV, 4287),
    input(BuiltIn::MeshViewIndicesNV, I32.array(), TASK_OR_MESH_NV, 4290),
    per_view(BuiltIn::ClipDistancePerViewNV, F32, 2, 4192),
    per_view(BuiltIn::CullDistancePerViewNV, F32, 2, 4201),
    per_view(BuiltIn::LayerPerViewNV, I32, 1, 4277),
    passed(BuiltIn::PositionPerViewNV, F32.times(4), WITH_VIEWS,
        Vuids { stage: 4322, class: Some(4324), ty: 4325 },
        &[written_by(PRODUCERS, 4323)])
        .nested(1),
    output(BuiltIn::ViewportMaskNV, I32, WITH_VIEWS.difference(CONTROL), 4409).nested(1).tolerating(CONTROL),
    output(BuiltIn::ViewportMaskPerViewNV, I32, WITH_VIEWS, 4412).nested(1),
];
