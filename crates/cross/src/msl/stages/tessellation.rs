//! Tessellation: a kernel writes patches and factors to buffers, and a vertex function runs after the tessellator.

use spirv_kit_grammar::{BuiltIn, Decoration, Effects, ExecutionMode, StorageClass};

use super::{Connector, emit_barrier};
use crate::error::Result;
use crate::msl::built_ins::{self, has_triangles};
use crate::msl::metal::{Metal, Template, unsized_array};
use crate::msl::records::{self, Field, Piece, Record, Role};
use crate::msl::{MslContents, MslPatchDomain, MslPlatform};
use crate::transform::interface::is_per_vertex;
use crate::tree::{Base, BinaryOp, Expr, Length, Number, Stmt, Storage, Type, Var};

const LEVELS: [BuiltIn; 2] = [BuiltIn::TessLevelOuter, BuiltIn::TessLevelInner];

/// How many outer and inner levels the domain has.
fn level_counts(metal: &Metal<'_>) -> [u32; 2] {
    if has_triangles(metal) { [3, 1] } else { [4, 2] }
}

impl Connector<'_, '_, '_> {
    /// Takes a built-in out of a list.
    fn take(&self, variables: &mut Vec<Var>, built_in: BuiltIn) -> Option<Var> {
        variables.extract_if(.., |&mut var| self.built_in_of(var) == Some(built_in)).last()
    }

    /// Vulkan lets either stage name the domain, and the other one then has to be told.
    fn domain(&self) -> Result<MslPatchDomain> {
        let modes =
            [(ExecutionMode::Triangles, MslPatchDomain::Triangles), (ExecutionMode::Quads, MslPatchDomain::Quads)];
        let declared = modes.into_iter().find_map(|(mode, domain)| self.program.entry.mode(mode).map(|_| domain));
        match (declared, self.metal.options.patch_domain) {
            (Some(declared), Some(given)) if declared != given => Err(self
                .program
                .error(crate::ErrorKind::Options, "the stage tessellates another domain than the options say")),
            (declared, given) => Ok(declared.or(given).unwrap_or(MslPatchDomain::Quads)),
        }
    }

    fn start_patch(&mut self, qualifier: &str) -> Result<Vec<Var>> {
        if self.program.entry.mode(ExecutionMode::Isolines).is_some() {
            return Err(self.program.unsupported("Metal cannot tessellate isolines"));
        }
        self.metal.interface.patch_domain = Some(self.domain()?);
        self.start(qualifier, |own| is_per_vertex(own) || LEVELS.contains(&own) || own == BuiltIn::PatchVertices)
    }

    /// Copies the first `count` vertices into the variables that the record still has.
    fn unpack_vertices(&mut self, record: &Record, vertices: Expr, count: Expr) -> Result<()> {
        let lengths = record.pieces().filter_map(|(.., piece)| self.program.part_count(self.program[piece.var].ty));
        let Some(room) = lengths.min() else { return Ok(()) };
        let room = self.program.uint(room);
        let count = self.program.intrinsic("min", self.program[room].ty, &[count, room]);
        self.program.count_to(count, |program, index| {
            let vertex = program.element(vertices, index);
            record.unpack(program, vertex, Some(index))
        })
    }

    pub(super) fn tessellation_control(&mut self) -> Result<()> {
        let mut inputs = self.start_patch("kernel ")?;
        let size = self.program.entry.mode(ExecutionMode::OutputVertices);
        let invocations =
            size.ok_or_else(|| self.program.unsupported("Metal needs OutputVertices in the control stage"))?;
        let size = self.program.uint(invocations);
        let count = self.indirect_count();
        let count = self.program.load(count);
        if let Some(var) = self.take(&mut inputs, BuiltIn::PatchVertices) {
            built_ins::assign(self.program, var, count);
        }
        self.require_arrays(&inputs)?;
        let mut fields = records::fields_of(self.program, &inputs, Role::Attributes)?;
        records::fill_locations(&mut fields);
        self.make_private(&inputs);
        let invocation = self.value(BuiltIn::InvocationId)?;
        if !fields.is_empty() {
            // Each thread is given one vertex, and all need all.
            let mut record = Record::new(self.program, self.metal, "in", fields, Role::Attributes);
            let own = self.stage_in_parameter("in", &record);
            let ty = unsized_array(self.program, record.ty);
            let vertices = self.parameter("gl_in", ty, StorageClass::Workgroup, "threadgroup(0)");
            let place = self.program.element(vertices, invocation);
            let value = self.program.load(own);
            let has_vertex = self.program.binary(BinaryOp::Less, invocation, count);
            self.program.emit(Stmt::branch(has_vertex, vec![Stmt::Store { place, value }], Vec::new()));
            emit_barrier(self.program);
            self.redirect(&mut record, vertices);
            self.unpack_vertices(&record, vertices, count)?;
        }
        self.mark_end_of_spare_threads(invocations)?;

        let mut outputs = self.declared(StorageClass::Output);
        let levels = LEVELS.map(|built_in| self.take(&mut outputs, built_in));
        let (per_vertex, per_patch): (Vec<Var>, Vec<Var>) =
            outputs.iter().partition(|&&var| Piece::whole(self.program, var).is_arrayed);
        let patch = self.value(BuiltIn::PrimitiveId)?;
        let first = self.program.binary(BinaryOp::Mul, patch, size);
        self.shared_outputs(&per_vertex, MslContents::Outputs, first)?;
        self.shared_outputs(&per_patch, MslContents::PatchOutputs, patch)?;
        self.factors(levels)
    }

    fn shared_outputs(&mut self, outputs: &[Var], contents: MslContents, index: Expr) -> Result<()> {
        if outputs.is_empty() {
            return Ok(());
        }
        let is_per_patch = contents == MslContents::PatchOutputs;
        let fields = records::fields_of(self.program, outputs, Role::Memory)?;
        let mut record =
            Record::new(self.program, self.metal, if is_per_patch { "patchOut" } else { "out" }, fields, Role::Memory);
        let buffer = self.buffer(contents, record.ty);
        let vertices = unsized_array(self.program, record.ty);
        let holder = if is_per_patch {
            self.reference("patchOut", record.ty, buffer, index)
        } else {
            self.reference("gl_out", vertices, buffer, index)
        };
        self.redirect(&mut record, holder);
        match record.pieces().next() {
            Some(_) => {
                Err(self.program.error(crate::ErrorKind::Invalid, "outputs of different types share a location"))
            }
            None => Ok(()),
        }
    }

    /// The levels are floats that every invocation can read. At the end the first writes them as halves.
    fn factors(&mut self, levels: [Option<Var>; 2]) -> Result<()> {
        let name = if has_triangles(self.metal) {
            "MTLTriangleTessellationFactorsHalf"
        } else {
            "MTLQuadTessellationFactorsHalf"
        };
        let ty = self.program.word_type(name);
        let buffer = self.buffer(MslContents::TessellationFactors, ty);
        if levels == [None; 2] {
            return Ok(());
        }
        let patch = self.value(BuiltIn::PrimitiveId)?;
        let invocation = self.value(BuiltIn::InvocationId)?;
        let counts = level_counts(self.metal);
        self.at_end(|program| {
            emit_barrier(program);
            let factors = program.element(buffer, patch);
            let half = Number::scalar(Base::Float, 16);
            let mut stores = Vec::new();
            let names = ["edgeTessellationFactor", "insideTessellationFactor"];
            for ((level, count), name) in levels.into_iter().zip(counts).zip(names) {
                let Some(level) = level else { continue };
                program[level].storage = Storage::Global(StorageClass::Workgroup);
                let element = program.intern(half);
                let array = program.intern(Type::Array { element, length: Length::Fixed(count), stride: 1 });
                let field = program.field(factors, name, if count == 1 { element } else { array });
                let level = program.place(level);
                for index in 0..count {
                    let source = program.part(level, index);
                    let place = if count == 1 { field } else { program.part(field, index) };
                    let value = program.load(source);
                    stores.push(Stmt::Store { place, value: program.convert(value, half) });
                }
            }
            let zero = program.uint(0);
            let is_first = program.binary(BinaryOp::Equal, invocation, zero);
            program.emit(Stmt::branch(is_first, stores, Vec::new()));
            Ok(())
        })
    }

    pub(super) fn tessellation_evaluation(&mut self) -> Result<()> {
        let domain = if self.domain()? == MslPatchDomain::Triangles { "triangle" } else { "quad" };
        let size = self.program.entry.mode(ExecutionMode::OutputVertices).unwrap_or(0);
        let size = if self.metal.options.platform == MslPlatform::Ios { String::new() } else { format!(", {size}") };
        let mut inputs = self.start_patch(&format!("[[patch({domain}{size})]] vertex "))?;
        if self.metal.options.capture_output {
            return Err(self
                .program
                .unsupported("the vertices that a tessellator makes have no index at which to capture them"));
        }
        let count = self.take(&mut inputs, BuiltIn::PatchVertices);
        let levels = LEVELS.map(|built_in| self.take(&mut inputs, built_in));
        let (per_vertex, per_patch): (Vec<Var>, Vec<Var>) =
            inputs.iter().partition(|&&var| Piece::whole(self.program, var).is_arrayed);
        let mut vertex_fields = records::fields_of(self.program, &per_vertex, Role::Attributes)?;
        let mut patch_fields = records::fields_of(self.program, &per_patch, Role::Attributes)?;
        patch_fields.extend(self.level_fields(levels));
        if count.is_some() && vertex_fields.is_empty() {
            // Only the vertices know their count.
            self.ensure_position(&mut vertex_fields);
            vertex_fields[0].attribute = None;
        }
        records::fill_locations(vertex_fields.iter_mut().chain(&mut patch_fields));
        inputs.extend(levels.into_iter().flatten());
        self.make_private(&inputs);

        let vertices = (!vertex_fields.is_empty())
            .then(|| Record::new(self.program, self.metal, "in", vertex_fields, Role::Attributes));
        if let Some(record) = &vertices {
            let ty = unsized_array(self.program, record.ty);
            self.metal
                .templates
                .insert(ty, Template { name: "patch_control_point", types: vec![record.ty], rest: String::new() });
            let decorations = [(Decoration::BuiltIn, u32::MAX), (Decoration::Location, u32::MAX)].into_iter().collect();
            patch_fields.push(Field {
                name: "gl_in".into(),
                ty,
                decorations,
                attribute: Some(String::new()),
                ..Field::default()
            });
        }
        if !patch_fields.is_empty() {
            let mut patch = Record::new(self.program, self.metal, "patchIn", patch_fields, Role::Attributes);
            let holder = self.stage_in_parameter("patchIn", &patch);
            self.redirect(&mut patch, holder);
            patch.unpack(self.program, holder, None)?;
            if let Some(mut record) = vertices {
                let all = self.program.part(holder, patch.fields.len() as u32 - 1);
                let ty = self.program.word_type("size_t");
                let size = self.program.method("size", ty, &[all], Effects::PURE);
                let uint = self.program.intern(Number::UINT);
                let size = self.program.add(crate::tree::Kind::Convert, uint, &[size]);
                count.into_iter().for_each(|var| built_ins::assign(self.program, var, size));
                self.redirect(&mut record, all);
                self.unpack_vertices(&record, all, size)?;
            }
        }
        self.rasterize()
    }

    /// A triangle's four levels are one attribute; a quad's are two.
    fn level_fields(&mut self, levels: [Option<Var>; 2]) -> Vec<Field> {
        let is_joined = has_triangles(self.metal);
        let mut fields = Vec::<Field>::new();
        for ((level, count), start) in levels.into_iter().zip(level_counts(self.metal)).zip([0, 3]) {
            let Some(level) = level else { continue };
            let mut field = Field::whole(self.program, level);
            let whole = field.pieces.remove(0);
            let start = if is_joined { start } else { 0 };
            if fields.is_empty() || !is_joined {
                let ty = self.program.intern(Number::FLOAT.with_components(if is_joined { 4 } else { count as u8 }));
                fields.push(Field {
                    name: if is_joined { "gl_TessLevel".into() } else { field.name.clone() },
                    ty,
                    ..field
                });
            }
            let pieces = (0..count)
                .map(|index| Piece { first_component: start + index as u8, ..whole.part(self.program, index) });
            let last = fields.len() - 1;
            fields[last].pieces.extend(pieces);
        }
        fields
    }
}
