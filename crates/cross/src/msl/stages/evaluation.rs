//! The evaluation stage: a vertex function that has a patch as attributes, or reads it from the control stage's buffers.

use spirv_kit_grammar::{BuiltIn, Decoration, Effects};

use super::Connector;
use super::tessellation::Levels;
use crate::ErrorKind;
use crate::error::Result;
use crate::msl::built_ins::{self, has_triangles};
use crate::msl::metal::{Template, unsized_array};
use crate::msl::records::{self, Field, Piece, Purpose, Record, Role};
use crate::msl::{MslContents, MslPlatform, locations};
use crate::tree::{BinaryOp, Kind, Number, Var};

/// The inputs that the control stage gives.
struct Patch {
    per_vertex: Vec<Var>,
    per_patch: Vec<Var>,
    levels: Vec<Levels>,
    /// The built-in with the count of its vertices.
    count: Option<Var>,
}

impl Connector<'_, '_, '_> {
    pub(super) fn tessellation_evaluation(&mut self) -> Result<()> {
        self.describe_patch()?;
        let domain = if has_triangles(self.metal) { "triangle" } else { "quad" };
        let size = self.metal.interface.patch_control_points.unwrap_or(0);
        let size = if self.metal.options.platform == MslPlatform::Ios { String::new() } else { format!(", {size}") };
        let mut inputs = self.start_patch(&format!("[[patch({domain}{size})]] vertex "))?;
        if self.metal.options.capture_output {
            return Err(self
                .program
                .unsupported("the vertices that a tessellator makes have no index at which to capture them"));
        }
        let count = self.take(&mut inputs, BuiltIn::PatchVertices);
        let levels = self.take_levels(&mut inputs);
        let (per_vertex, per_patch) = inputs.iter().partition(|&&var| Piece::whole(self.program, var).is_arrayed);
        let patch = Patch { per_vertex, per_patch, levels, count };
        if self.metal.options.raw_buffer_tese_input {
            self.patch_from_buffers(&patch)?
        } else {
            self.patch_from_attributes(&patch)?
        }
        self.make_private(&inputs);
        patch.levels.iter().for_each(|levels| self.make_private(&[levels.var]));
        self.rasterize()
    }

    fn patch_from_buffers(&mut self, patch: &Patch) -> Result<()> {
        if !patch.per_vertex.is_empty() || patch.count.is_some() {
            let Some(size) = self.metal.interface.patch_control_points else {
                let message =
                    "to read a patch's vertices from a buffer, the stage or the options must give their count";
                return Err(self.program.error(ErrorKind::Options, message));
            };
            let size = self.program.uint(size);
            patch.count.into_iter().for_each(|var| built_ins::assign(self.program, var, size));
            if !patch.per_vertex.is_empty() {
                let fields = records::patch_fields_in_memory(self.program, &patch.per_vertex)?;
                let id = self.value(BuiltIn::PrimitiveId)?;
                let first = self.program.binary(BinaryOp::Mul, id, size);
                self.read_vertices(&patch.per_vertex, fields, first, size)?;
            }
        }
        if !patch.per_patch.is_empty() {
            let fields = records::patch_fields_in_memory(self.program, &patch.per_patch)?;
            let mut record = Record::new(self.program, self.metal, Purpose::PatchIn, fields, Role::Memory)?;
            let buffer = self.buffer(MslContents::PatchInputs, record.ty);
            let id = self.value(BuiltIn::PrimitiveId)?;
            let holder = self.reference("patchIn", record.ty, buffer, id);
            self.redirect(&mut record, holder);
            record.unpack(self.program, holder, None)?;
        }
        for levels in &patch.levels {
            let buffer = self.factor_buffer();
            let id = self.value(BuiltIn::PrimitiveId)?;
            let factors = self.program.element(buffer, id);
            let all = self.program.place(levels.var);
            for index in 0..levels.count {
                let index = self.program.int(index as i32);
                let source = levels.factor(self.program, factors, index);
                let factor = self.program.load(source);
                let level = self.program.convert(factor, Number::FLOAT);
                let target = self.program.element(all, index);
                self.program.store(target, level);
            }
        }
        Ok(())
    }

    fn patch_from_attributes(&mut self, patch: &Patch) -> Result<()> {
        let mut vertex_fields = records::fields_of(self.program, &patch.per_vertex, Role::Attributes)?;
        let mut patch_fields = records::fields_of(self.program, &patch.per_patch, Role::Attributes)?;
        patch_fields.extend(self.level_fields(&patch.levels));
        if patch.count.is_some() && vertex_fields.is_empty() {
            // Only the vertices know their count.
            self.ensure_position(&mut vertex_fields);
            vertex_fields[0].attribute = None;
        }
        locations::fill_attributes(self.metal, vertex_fields.iter_mut().chain(&mut patch_fields));

        let mut vertices = None;
        if !vertex_fields.is_empty() {
            let record = Record::new(self.program, self.metal, Purpose::In, vertex_fields, Role::Attributes)?;
            let ty = unsized_array(self.program, record.ty);
            let template = Template { name: "patch_control_point", types: vec![record.ty], rest: String::new() };
            self.metal.templates.insert(ty, template);
            // These put it last.
            let decorations = [(Decoration::BuiltIn, u32::MAX), (Decoration::Location, u32::MAX)].into_iter().collect();
            let attribute = Some(String::new());
            patch_fields.push(Field { name: "gl_in".into(), ty, decorations, attribute, ..Field::default() });
            vertices = Some(record);
        }
        if patch_fields.is_empty() {
            return Ok(());
        }
        let mut whole = Record::new(self.program, self.metal, Purpose::PatchIn, patch_fields, Role::Attributes)?;
        let holder = self.stage_in_parameter("patchIn", &whole);
        self.redirect(&mut whole, holder);
        whole.unpack(self.program, holder, None)?;

        let Some(mut record) = vertices else { return Ok(()) };
        let all = self.program.part(holder, whole.fields.len() as u32 - 1);
        let ty = self.program.word_type("size_t");
        let size = self.program.method("size", ty, &[all], Effects::PURE);
        let uint = self.program.intern(Number::UINT);
        let size = self.program.add(Kind::Convert, uint, &[size]);
        patch.count.into_iter().for_each(|var| built_ins::assign(self.program, var, size));
        self.redirect(&mut record, all);
        self.unpack_vertices(&record, all, size)
    }

    /// A triangle's four levels are one attribute; a quad's are two.
    fn level_fields(&mut self, levels: &[Levels]) -> Vec<Field> {
        let is_joined = has_triangles(self.metal);
        let mut fields = Vec::<Field>::new();
        for &Levels { var, count, .. } in levels {
            let mut field = Field::whole(self.program, var);
            let whole = field.pieces.remove(0);
            let start = if is_joined && self.built_in_of(var) == Some(BuiltIn::TessLevelInner) { 3 } else { 0 };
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
