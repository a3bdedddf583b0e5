//! Mesh shaders, whose outputs are arrays among the parameters, and the task shaders that start them.

use std::fmt::Write;

use spirv_kit_grammar::{BuiltIn, Decoration, Effects, ExecutionMode as Mode, Op, StorageClass as Class};

use super::signature::Field;
use super::{Connector, mesh_arrays, mesh_counts, mesh_gaps};
use crate::collections::HashMap;
use crate::error::Result;
use crate::hlsl::dialect::Parameter;
use crate::transform::{aggregates, interface, records, retype};
use crate::tree::{BinaryOp, Expr, Kind, Length, Member, Number, Program, Stmt, Storage, StructDef, Ty, Type, Var};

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
    /// Gives the statement that ends `main`. DXC allows one call of `DispatchMesh`, so the module's only note the counts.
    pub(super) fn task(&mut self) -> Result<Stmt> {
        let payload = self.payload()?.unwrap_or_else(|| {
            let word = self.program.intern(Number::UINT);
            let ty = self.payload_type(word);
            self.program.add_global("spvNoPayload", ty, Storage::Global(Class::TaskPayloadWorkgroupEXT))
        });
        let program = &mut *self.program;
        // DXC 1.9 fails on the copy of a whole constant array or structure into the payload.
        aggregates::split_accesses(program, |program, place| program.root(place) == Some(payload))?;
        let number = Number::UINT.with_components(3);
        let ty = program.intern(number);
        let counts = program.add_global("spvMeshGroups", ty, Storage::Global(Class::Private));
        program[counts].initializer = Some(program.zero(ty));
        program.rewrite(|program, expr| {
            if !matches!(program[expr].kind, Kind::Op(Op::EmitMeshTasksEXT)) {
                return Ok(expr);
            }
            let sizes = program.operands::<3>(expr).map(|size| program.convert(size, Number::UINT));
            let sizes = program.vector(number, &sizes);
            let place = program.place(counts);
            program.store(place, sizes);
            Ok(program.bool(true))
        })?;
        let counts = program.read(counts);
        let [x, y, z] = [0, 1, 2].map(|axis| program.part(counts, axis));
        let payload = program.place(payload);
        Ok(Stmt::Value(program.intrinsic_with("DispatchMesh", Ty::default(), &[x, y, z, payload], Effects::ALL)))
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
        let topology = self.by_mode(&TOPOLOGIES)?;
        let (topology, corners) = topology.ok_or_else(|| self.program.unsupported("HLSL has no meshes of points"))?;
        let _ = writeln!(self.hlsl.attributes, "[outputtopology(\"{topology}\")]");
        if let Some(payload) = self.payload()? {
            self.take_as_parameter(payload, Parameter { qualifiers: ["in payload ", ""], ..Parameter::default() });
        }
        interface::split(self.program, |program, var| program[var].class() == Some(Class::Output))?;
        mesh_counts::make_one_call(self.program)?;
        self.split_stores()?;
        self.adjust_positions()?;
        mesh_gaps::fill(self.program)?;
        let outputs = self.globals(Class::Output);
        let unsigned = |&var: &Var| {
            let is_integer = self.program.as_number(self.program.innermost(self.program[var].ty))?.is_integer();
            (is_integer && self.program[var].decorations.has(Decoration::BuiltIn)).then_some((var, Number::UINT))
        };
        let changes: Vec<_> = outputs.iter().filter_map(unsigned).collect();
        retype::components(self.program, &changes)?;

        let mut homes = HashMap::<Var, Home>::default();
        for (fields, (name, parameter, qualifier, mode)) in self.mesh_fields(&outputs)?.into_iter().zip(ARRAYS) {
            if fields.is_empty() && mode != Mode::OutputVertices {
                continue;
            }
            let record = self.declare(name, Class::Output, fields);
            let array = self.output_array(parameter, record.ty, qualifier, mode);
            for (member, _, piece) in record.pieces() {
                homes.entry(piece.var).or_insert(Home {
                    array,
                    member: Some(member),
                    first_component: piece.first_component,
                });
            }
        }
        let element = self.program.intern(Number::UINT.with_components(corners));
        let array = self.output_array("gl_PrimitiveIndicesEXT", element, "out indices ", Mode::OutputPrimitivesEXT);
        let indices = outputs.iter().filter(|&&var| self.program[var].decorations.built_in().is_some_and(is_indices));
        homes.extend(indices.map(|&var| (var, Home { array, member: None, first_component: 0 })));
        self.program.globals.retain(|var| !homes.contains_key(var));
        move_outputs(self.program, &homes)
    }

    /// Leaves only stores of scalars and vectors to the outputs, whose members may be wider than the variables.
    fn split_stores(&mut self) -> Result<()> {
        let is_output = |program: &Program<'_>, place| {
            program.root(place).is_some_and(|var| program[var].class() == Some(Class::Output))
        };
        aggregates::split_accesses(self.program, is_output)?;
        let is_corner = |program: &Program<'_>, place| {
            let built_in = program.root(place).and_then(|var| program[var].decorations.built_in());
            built_in.is_some_and(is_indices) && program.number_of(place).is_scalar()
        };
        self.program.rewrite_stores(is_corner, |program, _, _| {
            Err(program.unsupported("HLSL can only write all the indices of a primitive at once"))
        })?;
        let is_matrix =
            |program: &Program<'_>, place| is_output(program, place) && program.number_of(place).is_matrix();
        self.program.rewrite_stores(is_matrix, |program, place, value| {
            program.for_each_part(program[place].ty, |program, index| {
                let column = program.element(place, index);
                let value = program.element(value, index);
                program.store(column, value);
                Ok(())
            })
        })
    }

    /// The fields for each vertex, and those for each primitive.
    fn mesh_fields(&mut self, outputs: &[Var]) -> Result<[Vec<Field>; 2]> {
        let (mut built_ins, own): (Vec<Var>, Vec<Var>) =
            outputs.iter().partition(|&&var| self.program[var].decorations.built_in().is_some());
        let fields = self.located_fields(Class::Output, &own)?;
        let mut fields = mesh_arrays::pack(self.program, fields)?;
        // The fragment shader widens its inputs, and declares the locations that it skips.
        let is_padded = self.pads(&own);
        if is_padded {
            self.line_up(&mut fields, true);
        }
        built_ins.sort_by_key(|&var| self.program[var].decorations.get(Decoration::BuiltIn));
        for var in built_ins {
            self.program.blame(self.program[var].id);
            let mut field = Field::whole(self.program, var);
            let Some(built_in) = field.decorations.built_in().filter(|&it| !is_indices(it)) else { continue };
            if built_in == BuiltIn::PointSize && self.hlsl.options.point_size_compat {
                continue;
            }
            let (semantic, ..) = self.system_value(built_in).ok_or_else(|| self.missing(built_in))?;
            field.attribute = Some(semantic.into());
            if PER_PRIMITIVE.contains(&built_in) {
                field.decorations.set(Decoration::PerPrimitiveEXT, 0);
            }
            match built_in {
                BuiltIn::Position if is_padded => fields.insert(0, field),
                BuiltIn::ClipDistance | BuiltIn::CullDistance => self.distances(&mut fields, var, semantic)?,
                _ => fields.push(field),
            }
        }
        let (per_primitive, per_vertex) =
            fields.into_iter().partition(|it| it.decorations.has(Decoration::PerPrimitiveEXT));
        Ok([per_vertex, per_primitive])
    }
}

fn is_indices(built_in: BuiltIn) -> bool {
    matches!(built_in, BuiltIn::PrimitiveTriangleIndicesEXT | BuiltIn::PrimitiveLineIndicesEXT)
}

/// Where an output is in the parameters of `main`.
#[derive(Clone, Copy)]
struct Home {
    array: Expr,
    /// The first of its members. The array of indices has none.
    member: Option<u32>,
    first_component: u8,
}

/// Replaces the places in each output by those in its home.
fn move_outputs(program: &mut Program<'_>, homes: &HashMap<Var, Home>) -> Result<()> {
    // The places that have moved, and still have arrays or matrices to be indexed.
    let mut moved = HashMap::<Expr, (Var, Home)>::default();
    // Where each vector that has moved starts in its member.
    let mut first_components = HashMap::<Expr, u8>::default();
    program.rewrite(|program, expr| {
        let [base, index] = program.operands(expr);
        let (place, var, home) = match (program[expr].kind, program[base].kind) {
            (Kind::Index, Kind::Var(var)) if let Some(&home) = homes.get(&var) => {
                let element = program.element(home.array, index);
                (home.member.map_or(element, |member| program.part(element, member)), var, home)
            }
            // DXC 1.9 loses a store to `member.xyz[index]`.
            (Kind::Index, Kind::Swizzle(_)) if let Some(&first) = first_components.get(&base) => {
                let mut index = program.convert(index, Number::UINT);
                if first > 0 {
                    let first = program.uint(first.into());
                    index = program.binary(BinaryOp::Add, index, first);
                }
                return Ok(program.element(program.arg(base, 0), index));
            }
            // Folds `member.zw.y` into `member.w`.
            (Kind::Swizzle(picked), Kind::Swizzle(_)) if first_components.contains_key(&base) => {
                return Ok(program.swizzle(base, picked.as_slice().iter().copied()));
            }
            (Kind::Index, _) if let Some(&(var, home)) = moved.get(&base) => {
                if matches!(program[var].decorations.built_in(), Some(BuiltIn::ClipDistance | BuiltIn::CullDistance)) {
                    return distance(program, var, home, base, index);
                }
                (program.element(base, index), var, home)
            }
            _ => return Ok(expr),
        };
        Ok(match records::as_vector(program, program[expr].ty) {
            Some(number) => {
                let own = program.swizzle(place, home.first_component..home.first_component + number.components);
                first_components.insert(own, home.first_component);
                own
            }
            None => {
                moved.insert(place, (var, home));
                place
            }
        })
    })
}

/// A clip or cull distance. They are spread over vectors, of which `first` is the first.
fn distance(program: &mut Program<'_>, var: Var, home: Home, first: Expr, index: Expr) -> Result<Expr> {
    let count = program.part_count(records::Piece::whole(program, var).ty).unwrap_or(0);
    match program.as_literal(index) {
        _ if count == 1 => Ok(first),
        Some(index) => {
            let index = index.min(count.saturating_sub(1).into()) as u32;
            let vector = program.part(program.arg(first, 0), home.member.unwrap_or(0) + index / 4);
            Ok(program.part(vector, index % 4))
        }
        None if count <= 4 => Ok(program.element(first, index)),
        None => Err(program.unsupported("a mesh shader cannot compute the index among more than 4 distances in HLSL")),
    }
}
