//! Built-ins: most are system values, and the rest are computed or come from the host.

use spirv_kit_grammar::StorageClass as Class;
use spirv_kit_grammar::{BuiltIn, Decoration, Dim, Effects, ExecutionMode as Mode, ExecutionModel as Stage, Op};

use super::signature::Field;
use super::{Connector, assign};
use crate::error::Result;
use crate::hlsl::dialect::Parameter;
use crate::hlsl::lower;
use crate::hlsl::{HlslRegister, ShaderModel};
use crate::transform::interface::{self, built_in_input};
use crate::transform::records::Piece;
use crate::tree::{BinaryOp, Decorations, Expr, Kind, Member, Number, Stmt, Storage, StructDef, Type, Var};

const FLOAT4: Number = Number::FLOAT.with_components(4);
const UINT3: Number = Number::UINT.with_components(3);

impl Connector<'_, '_, '_> {
    /// A built-in's semantic, its type, and the first model that has it.
    pub(super) fn system_value(&self, built_in: BuiltIn) -> Option<(&'static str, Number, ShaderModel)> {
        let is_legacy = self.hlsl.target.is_legacy();
        let has_mode = |mode| self.program.entry.mode(mode).is_some();
        let bounds_depth = self.hlsl.target.has(ShaderModel::V5_0);
        Some(match built_in {
            BuiltIn::Position if is_legacy => ("POSITION", FLOAT4, ShaderModel::V3_0),
            BuiltIn::PointSize if is_legacy => ("PSIZE", Number::FLOAT, ShaderModel::V3_0),
            BuiltIn::FragCoord if is_legacy => ("VPOS", FLOAT4, ShaderModel::V3_0),
            BuiltIn::FragDepth if is_legacy => ("DEPTH", Number::FLOAT, ShaderModel::V3_0),
            BuiltIn::FrontFacing if is_legacy => ("VFACE", Number::FLOAT, ShaderModel::V3_0),
            BuiltIn::Position | BuiltIn::FragCoord => ("SV_Position", FLOAT4, ShaderModel::V4_0),
            BuiltIn::FragDepth if bounds_depth && has_mode(Mode::DepthGreater) => {
                ("SV_DepthGreaterEqual", Number::FLOAT, ShaderModel::V5_0)
            }
            BuiltIn::FragDepth if bounds_depth && has_mode(Mode::DepthLess) => {
                ("SV_DepthLessEqual", Number::FLOAT, ShaderModel::V5_0)
            }
            BuiltIn::FragDepth => ("SV_Depth", Number::FLOAT, ShaderModel::V4_0),
            BuiltIn::FrontFacing => ("SV_IsFrontFace", Number::BOOL, ShaderModel::V4_0),
            BuiltIn::ClipDistance => ("SV_ClipDistance", Number::FLOAT, ShaderModel::V4_0),
            BuiltIn::CullDistance => ("SV_CullDistance", Number::FLOAT, ShaderModel::V4_0),
            BuiltIn::VertexIndex | BuiltIn::VertexId => ("SV_VertexID", Number::UINT, ShaderModel::V4_0),
            BuiltIn::InstanceIndex | BuiltIn::InstanceId => ("SV_InstanceID", Number::UINT, ShaderModel::V4_0),
            BuiltIn::PrimitiveId => ("SV_PrimitiveID", Number::UINT, ShaderModel::V4_0),
            BuiltIn::Layer => ("SV_RenderTargetArrayIndex", Number::UINT, ShaderModel::V4_0),
            BuiltIn::ViewportIndex => ("SV_ViewportArrayIndex", Number::UINT, ShaderModel::V4_0),
            BuiltIn::GlobalInvocationId => ("SV_DispatchThreadID", UINT3, ShaderModel::V4_0),
            BuiltIn::LocalInvocationId => ("SV_GroupThreadID", UINT3, ShaderModel::V4_0),
            BuiltIn::LocalInvocationIndex => ("SV_GroupIndex", Number::UINT, ShaderModel::V4_0),
            BuiltIn::WorkgroupId => ("SV_GroupID", UINT3, ShaderModel::V4_0),
            BuiltIn::SampleId => ("SV_SampleIndex", Number::UINT, ShaderModel::V4_1),
            BuiltIn::SampleMask => ("SV_Coverage", Number::UINT, ShaderModel::V5_0),
            BuiltIn::InvocationId => ("SV_GSInstanceID", Number::UINT, ShaderModel::V5_0),
            BuiltIn::FragStencilRefEXT => ("SV_StencilRef", Number::UINT, ShaderModel::V5_1),
            BuiltIn::FullyCoveredEXT => ("SV_InnerCoverage", Number::UINT, ShaderModel::V5_1),
            BuiltIn::ViewIndex => ("SV_ViewID", Number::UINT, ShaderModel::V6_1),
            BuiltIn::BaryCoordKHR | BuiltIn::BaryCoordNoPerspKHR => {
                ("SV_Barycentrics", Number::FLOAT.with_components(3), ShaderModel::V6_1)
            }
            BuiltIn::ShadingRateKHR | BuiltIn::PrimitiveShadingRateKHR => {
                ("SV_ShadingRate", Number::UINT, ShaderModel::V6_4)
            }
            BuiltIn::CullPrimitiveEXT => ("SV_CullPrimitive", Number::BOOL, ShaderModel::V6_5),
            BuiltIn::BaseVertex if self.knows_bases() => ("SV_StartVertexLocation", Number::INT, ShaderModel::V6_8),
            BuiltIn::BaseInstance if self.knows_bases() => {
                ("SV_StartInstanceLocation", Number::UINT, ShaderModel::V6_8)
            }
            _ => return None,
        })
    }

    /// Whether the draw's first vertex and instance are system values, and do not come from the host.
    fn knows_bases(&self) -> bool {
        self.hlsl.target.has(ShaderModel::V6_8) && !self.hlsl.options.nonzero_base_vertex_and_instance
    }

    /// Direct3D insists on this beside a bounded depth.
    pub(super) fn position_sampling(&self) -> Decorations {
        let is_bounded =
            [Mode::DepthGreater, Mode::DepthLess].iter().any(|&mode| self.program.entry.mode(mode).is_some());
        let qualifiers = [(Decoration::NoPerspective, 0), (Decoration::Centroid, 0)];
        qualifiers.into_iter().filter(|_| is_bounded && self.hlsl.target.has(ShaderModel::V5_0)).collect()
    }

    /// Adds the inputs from which others are computed.
    pub(super) fn add_implied_built_ins(&mut self) -> Result<()> {
        for (index, base) in
            [(BuiltIn::VertexIndex, BuiltIn::BaseVertex), (BuiltIn::InstanceIndex, BuiltIn::BaseInstance)]
        {
            if self.knows_bases() && self.program.find_built_in(index, Class::Input).is_some() {
                built_in_input(self.program, base, Number::INT);
            }
        }
        let program = &mut *self.program;
        let is_subpass = |&var: &Var| program.as_image(program[var].ty).is_some_and(|it| it.dim == Dim::SubpassData);
        if program.entry.stage != Stage::Fragment {
            return Ok(());
        }
        if program.globals.iter().any(is_subpass) {
            built_in_input(program, BuiltIn::FragCoord, FLOAT4);
        }
        let has_input = |built_in| program.find_built_in(built_in, Class::Input).is_some();
        let is_at_sample = |&var: &Var| {
            let members = program.members(program.innermost(program[var].ty));
            let mut all = members.iter().map(|member| &member.decorations).chain([&program[var].decorations]);
            program[var].class() == Some(Class::Input) && all.any(|decorations| decorations.has(Decoration::Sample))
        };
        if has_input(BuiltIn::SamplePosition)
            || has_input(BuiltIn::SampleMask) && program.globals.iter().any(is_at_sample)
        {
            built_in_input(program, BuiltIn::SampleId, Number::UINT);
        }
        if !self.hlsl.target.has(ShaderModel::V6_6) && program.has_op(|op| op == Op::IsHelperInvocationEXT) {
            built_in_input(program, BuiltIn::HelperInvocation, Number::BOOL);
        }
        let Some(helper) = program.find_built_in(BuiltIn::HelperInvocation, Class::Input) else { return Ok(()) };
        if !self.hlsl.target.has(ShaderModel::V6_6) {
            built_in_input(program, BuiltIn::SampleMask, Number::UINT);
        }
        // Each demotion writes it.
        program.rewrite_statements(|program, stmt| {
            if matches!(stmt, Stmt::Value(expr) if matches!(program[expr].kind, Kind::Op(Op::DemoteToHelperInvocation)))
            {
                let place = program.place(helper);
                let yes = program.bool(true);
                program.store(place, yes);
            }
            program.emit(stmt);
            Ok(())
        })
    }

    pub(super) fn missing(&self, built_in: BuiltIn) -> crate::Error {
        let hint = match built_in {
            BuiltIn::PointSize => "; the point-size compatibility option drops it",
            BuiltIn::PointCoord => "; the point-coordinate compatibility option makes it a constant",
            _ => "",
        };
        self.program.unsupported(format_args!("HLSL has no built-in {built_in}{hint}"))
    }

    pub(super) fn name_built_in(&mut self, var: Var, built_in: BuiltIn) {
        if self.program[var].name.is_empty() {
            self.program[var].name = self.program.texts.intern(&interface::built_in_name(built_in));
        }
    }

    /// For a system value that cannot be a member, because the stage gets an array of its structure of inputs.
    pub(super) fn receive_as_parameter(&mut self, var: Var, semantic: &'static str, number: Number) {
        let ty = self.program.intern(number);
        let form = Parameter { semantic: Some(semantic), ..Parameter::default() };
        let source = self.parameter("system_value", ty, Storage::Parameter, form);
        let value = self.program.load(source);
        self.prologue.push(assign(self.program, var, value));
    }

    pub(super) fn built_in(&mut self, fields: &mut Vec<Field>, var: Var) -> Result<()> {
        let Some(built_in) = self.program[var].decorations.built_in() else { return Ok(()) };
        self.name_built_in(var, built_in);
        let Some((semantic, number, model)) = self.system_value(built_in) else { return self.computed(var, built_in) };
        self.hlsl.target.need(self.program, model, semantic)?;
        let ty = self.program.intern(number);
        let mut decorations = Decorations::default();
        let mut semantic_text = String::from(semantic);
        let mut piece = Piece::whole(self.program, var);
        let is_input = self.program[var].class() == Some(Class::Input);
        match built_in {
            BuiltIn::ClipDistance | BuiltIn::CullDistance => return self.distances(fields, var, semantic),
            BuiltIn::PrimitiveId | BuiltIn::InvocationId if is_input && self.program.entry.stage == Stage::Geometry => {
                self.receive_as_parameter(var, semantic, number);
                return Ok(());
            }
            BuiltIn::SampleMask if matches!(self.program[piece.ty], Type::Array { .. }) => {
                piece = piece.part(self.program, 0)
            }
            BuiltIn::BaryCoordKHR | BuiltIn::BaryCoordNoPerspKHR => {
                decorations = self.program[var].decorations.clone();
                if built_in == BuiltIn::BaryCoordNoPerspKHR {
                    decorations.set(Decoration::NoPerspective, 0);
                    let is_second = self.program.find_built_in(BuiltIn::BaryCoordKHR, Class::Input).is_some();
                    semantic_text.extend(is_second.then_some('1'));
                }
            }
            BuiltIn::FragCoord => decorations = self.position_sampling(),
            BuiltIn::FrontFacing if self.hlsl.target.is_legacy() => {
                let face = self.legacy_face(var);
                piece = Piece::whole(self.program, face);
            }
            _ => {}
        }
        let name = self.program.name_or_id(var).into_owned();
        fields.push(Field {
            name,
            ty,
            decorations,
            attribute: Some(semantic_text),
            pieces: [piece].into(),
            ..Field::default()
        });
        self.adjust(var, built_in);
        Ok(())
    }

    /// An array of distances is spread over vectors.
    pub(super) fn distances(&mut self, fields: &mut Vec<Field>, var: Var, semantic: &str) -> Result<()> {
        let whole = Piece::whole(self.program, var);
        let count = self.program.parts_to_spell(whole.ty)?;
        for first in (0..count).step_by(4) {
            let components = (count - first).min(4) as u8;
            let index = first / 4;
            let piece = |first_component| Piece {
                first_component,
                ..whole.part(self.program, first + u32::from(first_component))
            };
            fields.push(Field {
                pieces: (0..components).map(piece).collect(),
                name: format!("{}{index}", self.program.name_or_id(var)),
                ty: self.program.intern(Number::FLOAT.with_components(components)),
                attribute: Some(format!("{semantic}{index}")),
                ..Field::default()
            });
        }
        Ok(())
    }

    /// The variable that receives `VFACE`, whose sign tells the side.
    fn legacy_face(&mut self, front_facing: Var) -> Var {
        let ty = self.program.intern(Number::FLOAT);
        let face = self.program.add_global("spvFace", ty, Storage::Global(Class::Private));
        let sign = self.program.read(face);
        let zero = self.program.zero(ty);
        let place = self.program.place(front_facing);
        let value = self.program.binary(BinaryOp::Greater, sign, zero);
        self.prologue.push(Stmt::Store { place, value });
        face
    }

    fn update(&mut self, place: Expr, op: BinaryOp, operand: Expr) -> Stmt {
        let old = self.program.load(place);
        let operand = self.program.convert(operand, self.program.number_of(place));
        Stmt::Store { place, value: self.program.binary(op, old, operand) }
    }

    /// Makes up for where Direct3D's value is not Vulkan's.
    fn adjust(&mut self, var: Var, built_in: BuiltIn) {
        let place = self.program.place(var);
        let is_legacy = self.hlsl.target.is_legacy();
        let stmt = match built_in {
            BuiltIn::FragCoord if is_legacy => {
                let xy = self.program.swizzle(place, 0..2);
                let half = self.program.float(Number::FLOAT.with_components(2), 0.5);
                self.update(xy, BinaryOp::Add, half)
            }
            BuiltIn::FragCoord => {
                let place = self.program.swizzle(place, [3]);
                let one = self.program.float(Number::FLOAT, 1.0);
                let w = self.program.load(place);
                Stmt::Store { place, value: self.program.binary(BinaryOp::Div, one, w) }
            }
            BuiltIn::VertexIndex | BuiltIn::InstanceIndex if self.hlsl.options.nonzero_base_vertex_and_instance => {
                let base = self.vertex_info(built_in == BuiltIn::InstanceIndex);
                self.update(place, BinaryOp::Add, base)
            }
            BuiltIn::VertexIndex | BuiltIn::InstanceIndex if self.knows_bases() => {
                let base = if built_in == BuiltIn::VertexIndex { BuiltIn::BaseVertex } else { BuiltIn::BaseInstance };
                let base = self.input(base);
                self.update(place, BinaryOp::Add, base)
            }
            // `SV_Coverage` has the whole pixel's, even if each sample is shaded on its own.
            BuiltIn::SampleMask
                if self.program[var].class() == Some(Class::Input)
                    && self.program.find_built_in(BuiltIn::SampleId, Class::Input).is_some() =>
            {
                let is_array = self.program.is_aggregate(self.program[var].ty);
                let mask = if is_array { self.program.part(place, 0) } else { place };
                let one = self.program.uint(1);
                let sample = self.input(BuiltIn::SampleId);
                let own_bit = self.program.binary(BinaryOp::ShiftLeft, one, sample);
                self.update(mask, BinaryOp::BitAnd, own_bit)
            }
            BuiltIn::Position if is_legacy => return self.shift_by_half_a_pixel(place),
            _ => return,
        };
        self.prologue.push(stmt);
    }

    /// Direct3D 9 has the centres of pixels at whole numbers.
    fn shift_by_half_a_pixel(&mut self, position: Expr) {
        let ty = self.program.intern(FLOAT4);
        let shift = self.program.add_global("gl_HalfPixel", ty, Storage::Global(Class::UniformConstant));
        for (component, op) in [(0, BinaryOp::Sub), (1, BinaryOp::Add)] {
            let shift = self.program.read(shift);
            let whole = self.program.load(position);
            let shift = self.program.swizzle(shift, [component]);
            let w = self.program.swizzle(whole, [3]);
            let place = self.program.swizzle(position, [component]);
            let distance = self.program.binary(BinaryOp::Mul, shift, w);
            let stmt = self.update(place, op, distance);
            self.epilogue.push(stmt);
        }
    }

    /// A constant buffer that the host fills, as a place. Its members are packed, and get `prefix` before their names.
    fn host_buffer(
        &mut self,
        name: &str,
        prefix: &str,
        members: &[(&str, Number)],
        register: Option<HlslRegister>,
    ) -> Expr {
        let member = |(index, &(name, number)): (u32, &(&str, Number))| Member {
            name: self.program.texts.intern(name),
            ty: self.program.intern(number),
            decorations: [(Decoration::Offset, index * 4)].into_iter().collect(),
        };
        let members = (0..).zip(members).map(member).collect();
        let name = self.program.texts.intern(name);
        let decorations = [(Decoration::Block, 0)].into_iter().collect();
        let ty = self.program.add_struct(StructDef { name, decorations, members, ..StructDef::default() });
        let var = self.program.add_global(prefix, ty, Storage::Global(Class::Uniform));
        self.hlsl.given_registers.extend(register.map(|register| (var, register)));
        self.program.place(var)
    }

    fn vertex_info(&mut self, instance: bool) -> Expr {
        let members = [("BaseVertex", Number::INT), ("BaseInstance", Number::INT)];
        let register = self.hlsl.options.vertex_info_register;
        let buffer = self
            .vertex_info
            .unwrap_or_else(|| self.host_buffer("SPIRV_Cross_VertexInfo", "SPIRV_Cross", &members, register));
        self.hlsl.has_vertex_info = true;
        self.vertex_info = Some(buffer);
        let member = self.program.part(buffer, instance.into());
        self.program.load(member)
    }

    /// The first number in another built-in input.
    fn input(&mut self, built_in: BuiltIn) -> Expr {
        let var = built_in_input(self.program, built_in, Number::UINT);
        let value = self.program.read(var);
        if self.program.is_aggregate(self.program[var].ty) { self.program.part(value, 0) } else { value }
    }

    pub(super) fn computed(&mut self, var: Var, built_in: BuiltIn) -> Result<()> {
        let ty = self.program[var].ty;
        let options = self.hlsl.options;
        let value = match built_in {
            BuiltIn::PointSize if options.point_size_compat => return Ok(()),
            BuiltIn::PointCoord if options.point_coord_compat => {
                self.program.float(Number::FLOAT.with_components(2), 0.5)
            }
            BuiltIn::DeviceIndex => self.program.uint(0),
            BuiltIn::BaseVertex | BuiltIn::BaseInstance => self.vertex_info(built_in == BuiltIn::BaseInstance),
            BuiltIn::NumWorkgroups => {
                let buffer = self.host_buffer(
                    "SPIRV_Cross_NumWorkgroups",
                    "SPIRV_Cross_NumWorkgroups_1",
                    &[("count", UINT3)],
                    options.workgroup_count_register,
                );
                let count = self.program.part(buffer, 0);
                self.program.load(count)
            }
            BuiltIn::HelperInvocation if self.hlsl.target.has(ShaderModel::V6_6) => {
                self.program.intrinsic_with("IsHelperLane", ty, &[], Effects::READS)
            }
            BuiltIn::HelperInvocation => {
                let coverage = self.input(BuiltIn::SampleMask);
                let none = self.program.zero(self.program[coverage].ty);
                self.program.binary(BinaryOp::Equal, coverage, none)
            }
            BuiltIn::SamplePosition => {
                let sample = self.input(BuiltIn::SampleId);
                let half = self.program.float(Number::FLOAT, 0.5);
                let from_centre = self.program.intrinsic("GetRenderTargetSamplePosition", ty, &[sample]);
                self.program.binary(BinaryOp::Add, from_centre, half)
            }
            _ => lower::wave_built_in(self.program, self.hlsl, built_in)?.ok_or_else(|| self.missing(built_in))?,
        };
        self.prologue.push(assign(self.program, var, value));
        Ok(())
    }
}
