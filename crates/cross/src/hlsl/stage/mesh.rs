//! Mesh shaders, whose outputs are arrays among the parameters, and the task shaders that start them.

use std::fmt::Write;

use spirv_kit_grammar::{BuiltIn, Decoration, ExecutionMode as Mode, Op, StorageClass as Class};

use super::Connector;
use super::record::Field;
use crate::collections::HashMap;
use crate::error::Result;
use crate::hlsl::dialect::Parameter;
use crate::transform::{aggregates, interface, retype};
use crate::tree::{Expr, Kind, Length, Member, Number, Storage, StructDef, Ty, Type, Var};

const TOPOLOGIES: [(Mode, Option<(&str, u8)>); 3] = [
    (Mode::OutputTrianglesEXT, Some(("triangle", 3))),
    (Mode::OutputLinesEXT, Some(("line", 2))),
    (Mode::OutputPoints, None),
];

const PER_PRIMITIVE: [BuiltIn; 5] = [
    BuiltIn::PrimitiveId,
    BuiltIn::Layer,
    BuiltIn::ViewportIndex,
    BuiltIn::CullPrimitiveEXT,
    BuiltIn::PrimitiveShadingRateKHR,
];

/// For vertices and for primitives: the structure, the parameter, its qualifier, and the mode that gives its length.
const ARRAYS: [(&str, &str, &str, Mode); 2] = [
    ("gl_MeshPerVertexEXT", "gl_MeshVerticesEXT", "out vertices ", Mode::OutputVertices),
    ("gl_MeshPerPrimitiveEXT", "gl_MeshPrimitivesEXT", "out primitives ", Mode::OutputPrimitivesEXT),
];

impl Connector<'_, '_, '_> {
    pub(super) fn task(&mut self) -> Result<()> {
        let payload = self.payload()?.unwrap_or_else(|| {
            let word = self.program.intern(Number::UINT);
            let ty = self.payload_type(word);
            self.program.add_global("spvNoPayload", ty, Storage::Global(Class::TaskPayloadWorkgroupEXT))
        });
        self.program.rewrite(|program, expr| {
            if !matches!(program[expr].kind, Kind::Op(Op::EmitMeshTasksEXT)) {
                return Ok(expr);
            }
            let ([x, y, z], payload) = (program.operands(expr), program.place(payload));
            Ok(program.intrinsic_like(expr, "DispatchMesh", &[x, y, z, payload]))
        })
    }

    fn payload_type(&mut self, ty: Ty) -> Ty {
        let [name, member] = ["SPIRV_Cross_Payload", "value"].map(|name| self.program.texts.intern(name));
        let members = vec![Member { name: member, ty, ..Member::default() }];
        self.program.add_struct(StructDef { name, members, ..StructDef::default() })
    }

    /// The payload, which must be a structure.
    fn payload(&mut self) -> Result<Option<Var>> {
        let Some(&var) = self.globals(Class::TaskPayloadWorkgroupEXT).first() else { return Ok(None) };
        if self.program.as_struct(self.program[var].ty).is_none() {
            self.program[var].ty = self.payload_type(self.program[var].ty);
            self.program.rewrite(|program, expr| {
                let whole = (program[expr].kind == Kind::Var(var)).then(|| program.place(var));
                Ok(whole.map_or(expr, |whole| program.part(whole, 0)))
            })?;
        }
        Ok(Some(var))
    }

    fn output_array(&mut self, name: &str, element: Ty, qualifier: &'static str, mode: Mode) -> Expr {
        let length = Length::Fixed(self.program.entry.mode(mode).unwrap_or(1).max(1));
        let ty = self.program.intern(Type::Array { element, length, stride: 0 });
        let form = Parameter { qualifiers: [qualifier, "inout "], ..Parameter::default() };
        self.parameter(name, ty, Storage::Global(Class::Output), form)
    }

    pub(super) fn mesh(&mut self) -> Result<()> {
        let common = &self.hlsl.options.common;
        if common.flip_vertex_y || common.fixup_clip_space {
            return Err(self.program.unsupported("the positions of a mesh shader cannot be flipped or mapped"));
        }
        let topology = self.by_mode(&TOPOLOGIES)?;
        let (topology, corners) = topology.ok_or_else(|| self.program.unsupported("HLSL has no meshes of points"))?;
        let _ = writeln!(self.hlsl.attributes, "[outputtopology(\"{topology}\")]");
        if let Some(payload) = self.payload()? {
            self.take_as_parameter(payload, Parameter { qualifiers: ["in payload ", ""], ..Parameter::default() });
        }
        interface::split(self.program, |program, var| program[var].class() == Some(Class::Output))?;
        aggregates::split_accesses(
            self.program,
            |program, place| matches!(program[place].kind, Kind::Var(var) if program[var].class() == Some(Class::Output)),
        )?;
        let mut outputs = self.globals(Class::Output);
        let unsigned = |&var: &Var| {
            let is_integer = self.program.as_number(self.program.innermost(self.program[var].ty))?.is_integer();
            (is_integer && self.program[var].decorations.has(Decoration::BuiltIn)).then_some((var, Number::UINT))
        };
        let changes: Vec<_> = outputs.iter().filter_map(unsigned).collect();
        retype::components(self.program, &changes)?;
        outputs.sort_by_key(|&var| {
            [Decoration::BuiltIn, Decoration::Location].map(|it| self.program[var].decorations.get(it))
        });

        // Each output's array, and its member there. The third array holds the indices.
        let (mut records, mut homes) = ([Vec::new(), Vec::new()], HashMap::default());
        for var in outputs {
            self.program.blame(self.program[var].id);
            homes.extend(self.mesh_output(var, &mut records)?.map(|home| (var, home)));
        }
        let mut arrays = [Expr::default(); 3];
        for (index, (record, (name, parameter, qualifier, mode))) in records.into_iter().zip(ARRAYS).enumerate() {
            if !record.is_empty() || index == 0 {
                let element = self.declare(name, Class::Output, record).ty;
                arrays[index] = self.output_array(parameter, element, qualifier, mode);
            }
        }
        let element = self.program.intern(Number::UINT.with_components(corners));
        arrays[2] = self.output_array("gl_PrimitiveIndicesEXT", element, "out indices ", Mode::OutputPrimitivesEXT);
        self.program.globals.retain(|var| !homes.contains_key(var));
        self.program.rewrite(|program, expr| {
            let [whole, index] = program.operands(expr);
            let (Kind::Index, Kind::Var(var)) = (program[expr].kind, program[whole].kind) else { return Ok(expr) };
            let Some(&(array, member)) = homes.get(&var) else { return Ok(expr) };
            let element = program.element(arrays[array], index);
            Ok(member.map_or(element, |member| program.part(element, member)))
        })
    }

    fn mesh_output(&mut self, var: Var, records: &mut [Vec<Field>; 2]) -> Result<Option<(usize, Option<u32>)>> {
        let (ty, mut decorations) = (self.type_per_vertex(var), self.program[var].decorations.clone());
        let built_in = decorations.built_in();
        let semantic = match built_in {
            Some(BuiltIn::PrimitiveTriangleIndicesEXT | BuiltIn::PrimitiveLineIndicesEXT) => {
                return Ok(Some((2, None)));
            }
            Some(BuiltIn::PointSize) if self.hlsl.options.point_size_compat => return Ok(None),
            Some(built_in) => self.system_value(built_in).ok_or_else(|| self.missing(built_in))?.0.into(),
            None if decorations.get(Decoration::Component) > Some(0) => {
                return Err(self.program.unsupported("the outputs of a mesh shader cannot share a location in HLSL"));
            }
            None => format!("TEXCOORD{}", decorations.get(Decoration::Location).unwrap_or(0)),
        };
        self.check_interpolation(&mut decorations, ty, var)?;
        let is_per_primitive =
            decorations.has(Decoration::PerPrimitiveEXT) || built_in.is_some_and(|it| PER_PRIMITIVE.contains(&it));
        let array = usize::from(is_per_primitive);
        records[array].push(Field { decorations, attribute: Some(semantic), ..Field::whole(self.program, var) });
        Ok(Some((array, Some(records[array].len() as u32 - 1))))
    }
}
