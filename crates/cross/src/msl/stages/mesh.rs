//! Object and mesh functions. A mesh's outputs are in threadgroup memory, and are handed to Metal at the end.

use spirv_kit_grammar::{BuiltIn, Decoration, Effects, ExecutionMode, Op, StorageClass};

use super::{Connector, emit_barrier, replace_ops};
use crate::error::Result;
use crate::msl::features;
use crate::msl::metal::Template;
use crate::msl::records::{Purpose, Record, Role};
use crate::transform::interface::is_per_vertex;
use crate::tree::{BinaryOp, Expr, Number, Program, Stmt, Storage, Ty, Var};

const TOPOLOGIES: [(ExecutionMode, &str, BuiltIn); 3] = [
    (ExecutionMode::OutputPoints, "point", BuiltIn::PrimitivePointIndicesEXT),
    (ExecutionMode::OutputLinesEXT, "line", BuiltIn::PrimitiveLineIndicesEXT),
    (ExecutionMode::OutputTrianglesEXT, "triangle", BuiltIn::PrimitiveTriangleIndicesEXT),
];

fn call(program: &mut Program<'_>, name: &str, args: &[Expr]) {
    let call = program.method(name, Ty::default(), args, Effects::ALL);
    program.anchor(call);
}

impl Connector<'_, '_, '_> {
    fn start_meshing(&mut self, qualifier: &str) -> Result<()> {
        self.metal.need(self.program, &features::MESHES)?;
        self.used(StorageClass::TaskPayloadWorkgroupEXT).into_iter().for_each(|var| self.metal.receive(var, "payload"));
        self.start(qualifier, |_| false).map(drop)
    }

    pub(super) fn task(&mut self) -> Result<()> {
        self.start_meshing("[[object]] ")?;
        let ty = self.program.word_type("mesh_grid_properties");
        self.metal.context = Some(self.parameter("spvMeshGrid", ty, StorageClass::Input, ""));
        Ok(())
    }

    pub(super) fn mesh(&mut self) -> Result<()> {
        self.start_meshing("[[mesh]] ")?;
        let entry = &self.program.entry;
        let topology = TOPOLOGIES.into_iter().find(|topology| entry.mode(topology.0).is_some());
        let limits = entry.mode(ExecutionMode::OutputVertices).zip(entry.mode(ExecutionMode::OutputPrimitivesEXT));
        let Some(((_, topology, index_built_in), (max_vertices, max_primitives))) = topology.zip(limits) else {
            return Err(self
                .program
                .error(crate::ErrorKind::Invalid, "a mesh stage must declare its topology and its limits"));
        };
        if self.metal.options.emulate_reversed_depth_viewport {
            return Err(self.program.unsupported("the depth of a mesh's vertices is not reversed for their viewports"));
        }
        let outputs = self.outputs()?;
        let (indices, members): (Vec<Var>, Vec<Var>) =
            outputs.iter().partition(|&&var| self.built_in_of(var) == Some(index_built_in));
        let (per_primitive, per_vertex): (Vec<Var>, Vec<Var>) = members.iter().partition(|&&var| {
            self.program[var].decorations.has(Decoration::PerPrimitiveEXT)
                || self.built_in_of(var).is_some_and(|built_in| !is_per_vertex(built_in))
        });
        let mut fields = self.fields_with_built_ins(&per_vertex, Role::Varyings)?;
        self.ensure_position(&mut fields);
        let vertex = Record::new(self.program, self.metal, Purpose::MeshVertex, fields, Role::Varyings)?;
        let fields = self.fields_with_built_ins(&per_primitive, Role::Varyings)?;
        let primitive = (!fields.is_empty())
            .then(|| Record::new(self.program, self.metal, Purpose::MeshPrimitive, fields, Role::Varyings))
            .transpose()?;
        outputs.iter().for_each(|&var| self.program[var].storage = Storage::Global(StorageClass::Workgroup));

        let ty = self.program.word_type("mesh");
        let types = vec![vertex.ty, primitive.as_ref().map_or(Ty::default(), |own| own.ty)];
        let rest = format!(", {max_vertices}, {max_primitives}, topology::{topology}");
        self.metal.templates.insert(ty, Template { name: "mesh", types, rest });
        let mesh = self.parameter("spvMesh", ty, StorageClass::Input, "");
        let counts = self.counts()?;
        let thread = self.value(BuiltIn::LocalInvocationIndex)?;
        let size = self.value(BuiltIn::WorkgroupSize)?;
        self.at_end(|program| {
            emit_barrier(program);
            let counts = program.load(counts);
            let [x, y, z] = [0, 1, 2].map(|lane| program.part(size, lane));
            let [vertex_count, primitive_count] = [0, 1].map(|lane| program.part(counts, lane));
            call(program, "set_primitive_count", &[mesh, primitive_count]);
            let plane = program.binary(BinaryOp::Mul, x, y);
            let threads = program.binary(BinaryOp::Mul, plane, z);
            program.count_by(thread, vertex_count, threads, |program, index| {
                hand_over(program, "set_vertex", mesh, &vertex, index)
            })?;
            program.count_by(thread, primitive_count, threads, |program, index| {
                indices.iter().for_each(|&var| set_indices(program, mesh, var, index));
                primitive.iter().try_for_each(|record| hand_over(program, "set_primitive", mesh, record, index))
            })
        })
    }

    /// The place of the counts of vertices and primitives, which are zero until the shader sets them.
    fn counts(&mut self) -> Result<Expr> {
        let number = Number::UINT.with_components(2);
        let ty = self.program.intern(number);
        let counts = self.global("spvMeshSizes", ty, StorageClass::Workgroup);
        let none = self.program.zero(ty);
        let thread = crate::msl::built_ins::variable(self.program, self.metal, BuiltIn::LocalInvocationIndex)?;
        let store_by_first = |program: &mut Program<'_>, value: Expr| {
            let thread = program.read(thread);
            let zero = program.uint(0);
            let is_first = program.binary(BinaryOp::Equal, thread, zero);
            program.emit(Stmt::branch(is_first, vec![Stmt::Store { place: counts, value }], Vec::new()));
            zero
        };
        store_by_first(self.program, none);
        replace_ops(self.program, |program, op, expr| {
            Ok((op == Op::SetMeshOutputsEXT).then(|| {
                let both = program.operands::<2>(expr).map(|count| program.convert(count, Number::UINT));
                let both = program.vector(number, &both);
                store_by_first(program, both)
            }))
        })?;
        Ok(counts)
    }
}

fn hand_over(program: &mut Program<'_>, method: &str, mesh: Expr, record: &Record, index: Expr) -> Result<()> {
    let copy = program.named_temporary("element", record.ty);
    let zero = program.zero(record.ty);
    program.store(copy, zero);
    record.pack(program, copy, Some(index))?;
    let value = program.load(copy);
    call(program, method, &[mesh, index, value]);
    Ok(())
}

fn set_indices(program: &mut Program<'_>, mesh: Expr, indices: Var, primitive: Expr) {
    let all = program.place(indices);
    let own = program.element(all, primitive);
    let corners = program.number_of(own).components;
    let own = program.load(own);
    for corner in 0..corners {
        let [count, offset] = [corners, corner].map(|number| program.uint(number.into()));
        let first = program.binary(BinaryOp::Mul, primitive, count);
        let position = program.binary(BinaryOp::Add, first, offset);
        let vertex = program.swizzle(own, [corner]);
        call(program, "set_index", &[mesh, position, vertex]);
    }
}
