//! What Vulkan asks of each built-in. The numbers are those of its VUIDs; 0 stands for a rule that has none.

use StorageClass as Class;

use crate::ops::want::*;
use crate::prelude::*;

/// The rules of one built-in.
pub(super) struct Row {
    pub(super) built_in: BuiltIn,
    pub(super) ty: (Want, u16),
    pub(super) stages: (Stages, u16),
    /// Further stages in which compilers put it, although Vulkan does not list them.
    pub(super) tolerated: Stages,
    /// Its storage classes in any stage.
    pub(super) classes: (&'static [Class], u16),
    /// Stages that allow only one of those.
    pub(super) directions: &'static [(Stages, Class, u16)],
    pub(super) arraying: Arraying,
    /// An execution mode that an entry point needs in order to use it.
    pub(super) mode: Option<(ExecutionMode, u16)>,
}

/// Whether some stages have an array of the built-in.
#[derive(Clone, Copy)]
pub(super) enum Arraying {
    Never,
    PerVertex,
    /// A mesh shader has one for each primitive, and these rules for it.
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
        ty: (ty, first + 2),
        stages: (stages, first),
        tolerated: Stages::NONE,
        classes: (INPUT, first + 1),
        directions: &[],
        arraying: Arraying::Never,
        mode: None,
    }
}

const fn output(built_in: BuiltIn, ty: Want, stages: Stages, first: u16) -> Row {
    Row { classes: (OUTPUT, first + 1), ..input(built_in, ty, stages, first) }
}

/// An input of any stage. Its VUIDs count up from `first`: storage class, type.
const fn anywhere(built_in: BuiltIn, ty: Want, first: u16) -> Row {
    Row { stages: (Stages::ALL, 0), ..input(built_in, ty, Stages::ALL, first - 1) }
}

/// What one stage passes to the next. The VUIDs are those of stage, storage class and type.
const fn passed(
    built_in: BuiltIn,
    ty: Want,
    stages: Stages,
    vuids: [u16; 3],
    directions: &'static [(Stages, Class, u16)],
) -> Row {
    Row { ty: (ty, vuids[2]), classes: (EITHER, vuids[1]), directions, ..input(built_in, ty, stages, vuids[0]) }
}

/// The vertex indices of a mesh shader's primitives.
const fn indices(built_in: BuiltIn, ty: Want, mode: ExecutionMode, first: u16) -> Row {
    Row {
        stages: (Stages::MESH_EXT, first),
        mode: Some((mode, first + 1)),
        arraying: Arraying::Indices { length: first + 5 },
        ..output(built_in, ty.array(), Stages::MESH_EXT, first + 1)
    }
}

const fn heap(built_in: BuiltIn, vuid: u16) -> Row {
    Row { classes: (&[Class::UniformConstant], vuid), ty: (ANY, 0), ..anywhere(built_in, ANY, vuid) }
}

/// An output of NVIDIA's mesh shaders for each view. Its VUIDs count up from `first`: stage, storage class, the
/// decoration `PerViewNV`, type.
const fn per_view(built_in: BuiltIn, ty: Want, levels: usize, first: u16) -> Row {
    Row { ty: (ty, first + 3), ..output(built_in, ty, Stages::MESH_NV, first) }.nested(levels)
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
const FIRST: Stages = VERTEX.or(MESH);
const BEFORE_RASTER: Stages = FIRST.or(Stages::TESSELLATION).or(GEOMETRY);
const RASTER: Stages = BEFORE_RASTER.or(FRAGMENT);
const LAYERED: Stages = RASTER.without(CONTROL);
const AT_OBJECT: Stages = Stages::HIT.or(Stages::INTERSECTION);
const ON_RAY: Stages = AT_OBJECT.or(Stages::MISS);
const WITH_VIEWS: Stages = BEFORE_RASTER.without(Stages::MESH_EXT);
const TASK_OR_MESH_NV: Stages = Stages::TASK_NV.or(Stages::MESH_NV);
const TILED: Stages = FRAGMENT.or(Stages::COMPUTE);
const READS_PRIMITIVE: Stages = Stages::TESSELLATION.or(FRAGMENT).or(AT_OBJECT);

const VEC2: Want = F32.times(2);
const VEC3: Want = F32.times(3);
const IVEC3: Want = I32.times(3);
const MASK: Want = I32.times(4);

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    passed(BuiltIn::Position, F32.times(4), BEFORE_RASTER, [4318, 4320, 4321],
        &[(FIRST, Class::Output, 4319)]).per_vertex(),
    passed(BuiltIn::PointSize, F32, BEFORE_RASTER, [4314, 4316, 4317], &[(FIRST, Class::Output, 4315)]).per_vertex(),
    passed(BuiltIn::ClipDistance, F32.array(), RASTER, [4187, 4190, 4191],
        &[(FIRST, Class::Output, 4188), (FRAGMENT, Class::Input, 4189)]).per_vertex(),
    passed(BuiltIn::CullDistance, F32.array(), RASTER, [4196, 4199, 4200],
        &[(FIRST, Class::Output, 4197), (FRAGMENT, Class::Input, 4198)]).per_vertex(),
    passed(BuiltIn::PrimitiveId, I32, READS_PRIMITIVE.or(GEOMETRY).or(MESH), [4330, 4335, 4337],
        &[(READS_PRIMITIVE, Class::Input, 4334), (MESH, Class::Output, 4336)])
        .per_primitive(7040, 10595, 10596),
    passed(BuiltIn::Layer, I32, LAYERED, [4272, 0, 4276],
        &[(BEFORE_RASTER, Class::Output, 4274), (FRAGMENT, Class::Input, 4275)]).per_primitive(7039, 10592, 10593),
    passed(BuiltIn::ViewportIndex, I32, LAYERED, [4404, 0, 4408],
        &[(BEFORE_RASTER, Class::Output, 4406), (FRAGMENT, Class::Input, 4407)]).per_primitive(7060, 10601, 10602),
    output(BuiltIn::PrimitiveShadingRateKHR, I32, FIRST.or(GEOMETRY), 4484).per_primitive(7059, 10598, 10599),

    input(BuiltIn::VertexIndex, I32, VERTEX, 4398),
    input(BuiltIn::InstanceIndex, I32, VERTEX, 4263),
    input(BuiltIn::BaseInstance, I32, VERTEX, 4181),
    input(BuiltIn::BaseVertex, I32, VERTEX, 4184),
    input(BuiltIn::DrawIndex, I32, FIRST.or(Stages::TASK), 4207),
    input(BuiltIn::ViewIndex, I32, RASTER.without(Stages::MESH_NV), 4401).tolerating(Stages::ALL.without(Stages::COMPUTE)),
    anywhere(BuiltIn::DeviceIndex, I32, 4205),

    input(BuiltIn::InvocationId, I32, CONTROL.or(GEOMETRY), 4257),
    input(BuiltIn::PatchVertices, I32, Stages::TESSELLATION, 4308),
    input(BuiltIn::TessCoord, VEC3, EVALUATION, 4387),
    passed(BuiltIn::TessLevelOuter, F32.array_of(4), Stages::TESSELLATION, [4390, 0, 4393],
        &[(CONTROL, Class::Output, 4391), (EVALUATION, Class::Input, 4392)]),
    passed(BuiltIn::TessLevelInner, F32.array_of(2), Stages::TESSELLATION, [4394, 0, 4397],
        &[(CONTROL, Class::Output, 4395), (EVALUATION, Class::Input, 4396)]),

    input(BuiltIn::FragCoord, F32.times(4), FRAGMENT, 4210),
    Row { mode: Some((ExecutionMode::DepthReplacing, 4216)), ..output(BuiltIn::FragDepth, F32, FRAGMENT, 4213) },
    output(BuiltIn::FragStencilRefEXT, INT, FRAGMENT, 4223),
    input(BuiltIn::FragInvocationCountEXT, I32, FRAGMENT, 4217),
    input(BuiltIn::FragSizeEXT, I32.times(2), FRAGMENT, 4220),
    input(BuiltIn::FrontFacing, BOOL, FRAGMENT, 4229),
    input(BuiltIn::FullyCoveredEXT, BOOL, FRAGMENT, 4232),
    input(BuiltIn::HelperInvocation, BOOL, FRAGMENT, 4239),
    input(BuiltIn::PointCoord, F32.times(2), FRAGMENT, 4311),
    input(BuiltIn::SampleId, I32, FRAGMENT, 4354),
    passed(BuiltIn::SampleMask, I32.array(), FRAGMENT, [4357, 4358, 4359], &[]),
    input(BuiltIn::SamplePosition, F32.times(2), FRAGMENT, 4360),
    input(BuiltIn::ShadingRateKHR, I32, FRAGMENT, 4490),
    input(BuiltIn::BaryCoordKHR, VEC3, FRAGMENT, 4154),
    input(BuiltIn::BaryCoordNoPerspKHR, VEC3, FRAGMENT, 4160),

    input(BuiltIn::GlobalInvocationId, IVEC3, WORKGROUP, 4236),
    input(BuiltIn::LocalInvocationId, IVEC3, WORKGROUP, 4281),
    input(BuiltIn::LocalInvocationIndex, I32, WORKGROUP, 4284),
    input(BuiltIn::NumWorkgroups, IVEC3, WORKGROUP.without(TASK_OR_MESH_NV), 4296).tolerating(TASK_OR_MESH_NV),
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
    input(BuiltIn::BaryCoordNoPerspCentroidAMD, VEC2.lanes(&[3]), FRAGMENT, 4163),
    input(BuiltIn::BaryCoordNoPerspSampleAMD, VEC2, FRAGMENT, 4166),
    input(BuiltIn::BaryCoordPullModelAMD, VEC3, FRAGMENT, 4169),
    input(BuiltIn::BaryCoordSmoothAMD, VEC2, FRAGMENT, 4172),
    input(BuiltIn::BaryCoordSmoothCentroidAMD, VEC2, FRAGMENT, 4175),
    input(BuiltIn::BaryCoordSmoothSampleAMD, VEC2, FRAGMENT, 4178),

    input(BuiltIn::TileOffsetQCOM, I32.times(2), TILED, 10626),
    // Vulkan says two components, where compilers add the number of layers.
    input(BuiltIn::TileDimensionQCOM, I32.times(2).lanes(&[3]), TILED, 10629),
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
    passed(BuiltIn::PositionPerViewNV, F32.times(4), WITH_VIEWS, [4322, 4324, 4325], &[(FIRST, Class::Output, 4323)])
        .nested(1),
    output(BuiltIn::ViewportMaskNV, I32, WITH_VIEWS.without(CONTROL), 4409).nested(1).tolerating(CONTROL),
    output(BuiltIn::ViewportMaskPerViewNV, I32, WITH_VIEWS, 4412).nested(1),
];
