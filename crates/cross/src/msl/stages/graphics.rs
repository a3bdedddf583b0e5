//! Vertex and fragment functions.

use spirv_kit_grammar::{BuiltIn, Decoration, ExecutionModel, Op, OpClass, StorageClass};

use super::Connector;
use crate::error::Result;
use crate::msl::metal::{Metal, add_global};
use crate::msl::records::{self, Field, Record, Role};
use crate::msl::{MslContents, built_ins, features};
use crate::tree::{BinaryOp, Expr, Kind, Number, Program, Stmt, Ty, Var};

/// At first, only a vertex function without outputs could write memory.
pub(in crate::msl) fn check_vertex_writes(program: &mut Program<'_>, metal: &Metal<'_>) -> Result<()> {
    let is_vertex = matches!(program.entry.stage, ExecutionModel::Vertex | ExecutionModel::TessellationEvaluation);
    let has_outputs = program[program.entry.function].result != Ty::default();
    if !is_vertex || !has_outputs || metal.has(&features::VERTEX_TEXTURE_WRITES) {
        return Ok(());
    }
    let is_in_buffer =
        |place| program.root(place).is_none_or(|var| program[var].class() == Some(StorageClass::StorageBuffer));
    let mut writes = Vec::new();
    for &expr in &program.instructions {
        match program[expr].kind {
            Kind::Op(Op::ImageWrite) => writes.push((expr, &features::VERTEX_TEXTURE_WRITES)),
            // Before 3.1 the atomics of an image work on a buffer too.
            Kind::Op(op) if op.class() == OpClass::Atomic && op != Op::AtomicLoad => {
                writes.push((expr, &features::VERTEX_BUFFER_WRITES));
            }
            _ => {}
        }
    }
    program.walk(|stmt| match *stmt {
        Stmt::Store { place, .. } if is_in_buffer(place) => writes.push((place, &features::VERTEX_BUFFER_WRITES)),
        _ => {}
    });
    writes.into_iter().try_for_each(|(expr, feature)| {
        program.origin = program[expr].origin;
        metal.need(program, feature)
    })
}

impl Connector<'_, '_, '_> {
    pub(super) fn vertex(&mut self) -> Result<()> {
        let inputs = self.start("vertex ", |_| false)?;
        let mut fields = records::fields_of(self.program, &inputs, Role::Attributes)?;
        records::fill_locations(&mut fields);
        self.stage_in(&inputs, fields, Role::Attributes)?;
        if self.metal.options.capture_output { self.capture() } else { self.rasterize() }
    }

    pub(super) fn fragment(&mut self) -> Result<()> {
        let tests_early = built_ins::tests_early(self.program);
        let qualifier = if tests_early { "[[early_fragment_tests]] fragment " } else { "fragment " };
        let inputs =
            self.start(qualifier, |built_in| matches!(built_in, BuiltIn::ClipDistance | BuiltIn::CullDistance))?;
        if self.program.has_op(|op| op == Op::BeginInvocationInterlockEXT) {
            self.metal.need(self.program, &features::RASTER_ORDER_GROUPS)?;
        }
        self.track_demotion()?;
        self.layer_subpass_inputs()?;
        let mut fields = self.fields_with_built_ins(&inputs, Role::Interpolants)?;
        self.mark_pulled(&mut fields)?;
        self.stage_in(&inputs, fields, Role::Interpolants)?;

        let outputs = self.declared(StorageClass::Output);
        let mut fields = self.fields_with_built_ins(&outputs, Role::Colors)?;
        records::fill_locations(&mut fields);
        for field in fields.iter_mut().filter(|field| field.attribute.is_none()) {
            let Some(number) = self.program.as_number(field.ty) else { continue };
            if !matches!(number.bits, 16 | 32) {
                return Err(self.program.unsupported("Metal's colours have components of 16 or 32 bits"));
            }
            if self.metal.options.pad_fragment_output {
                field.ty = self.program.intern(number.with_components(4));
            }
        }
        self.result(&outputs, fields, Role::Colors)
    }

    /// On some devices `simd_is_helper_thread` stays false after a discard, so the shader keeps a flag of its own.
    fn track_demotion(&mut self) -> Result<()> {
        let needs_flag = self.program.has_op(|op| op == Op::IsHelperInvocationEXT)
            && self.program.has_op(|op| op == Op::DemoteToHelperInvocation)
            && self.program.find_built_in(BuiltIn::HelperInvocation, StorageClass::Private).is_none();
        if needs_flag {
            let ty = self.program.intern(Number::BOOL);
            let flag = add_global(self.program, "gl_HelperInvocation", ty, StorageClass::Private);
            self.program[flag].decorations.set(Decoration::BuiltIn, BuiltIn::HelperInvocation.0);
            let at_first = built_ins::is_helper_thread(self.program, self.metal)?;
            built_ins::assign(self.program, flag, at_first);
        }
        Ok(())
    }

    pub(super) fn fields_with_built_ins(&mut self, variables: &[Var], role: Role) -> Result<Vec<Field>> {
        let (built_ins, others): (Vec<Var>, Vec<Var>) =
            variables.iter().partition(|&&var| self.built_in_of(var).is_some());
        let mut fields = records::fields_of(self.program, &others, role)?;
        for var in built_ins {
            built_ins::add_fields(self.program, self.metal, var, &mut fields)?;
        }
        Ok(fields)
    }

    fn stage_in(&mut self, inputs: &[Var], fields: Vec<Field>, role: Role) -> Result<()> {
        self.make_private(inputs);
        if fields.is_empty() {
            return Ok(());
        }
        let mut record = Record::new(self.program, self.metal, "in", fields, role);
        let holder = self.stage_in_parameter("in", &record);
        self.redirect(&mut record, holder);
        self.interpolate(&record, holder)?;
        record.unpack(self.program, holder, None)
    }

    pub(super) fn stage_in_parameter(&mut self, name: &str, record: &Record) -> Expr {
        let holder = self.parameter(name, record.ty, StorageClass::Input, "stage_in");
        self.metal.received.rotate_right(1);
        holder
    }

    /// Returns the outputs to the rasterizer.
    pub(super) fn rasterize(&mut self) -> Result<()> {
        let mut outputs = self.declared(StorageClass::Output);
        if super::has_layered_views(self.metal) && !outputs.is_empty() {
            outputs.push(self.layer_output(&outputs)?);
        }
        let mut fields = self.fields_with_built_ins(&outputs, Role::Varyings)?;
        if !fields.is_empty() {
            self.ensure_position(&mut fields);
        }
        self.result(&outputs, fields, Role::Varyings)
    }

    /// Metal insists on a position.
    pub(super) fn ensure_position(&mut self, fields: &mut Vec<Field>) {
        if !fields.iter().any(|field| field.decorations.built_in() == Some(BuiltIn::Position)) {
            let ty = self.program.intern(Number::FLOAT.with_components(4));
            let attribute = Some("position".into());
            let decorations = [(Decoration::BuiltIn, BuiltIn::Position.0)].into_iter().collect();
            fields.push(Field { name: "gl_Position".into(), ty, attribute, decorations, ..Field::default() });
        }
    }

    fn result(&mut self, outputs: &[Var], fields: Vec<Field>, role: Role) -> Result<()> {
        self.make_private(outputs);
        if fields.is_empty() {
            return Ok(());
        }
        let mut record = Record::new(self.program, self.metal, "out", fields, role);
        let out = add_global(self.program, "out", record.ty, StorageClass::Private);
        let holder = self.program.place(out);
        let entry = self.program.entry.function;
        self.program[entry].result = record.ty;
        self.redirect(&mut record, holder);
        for var in record.pieces().map(|(.., piece)| piece.var).chain([out]) {
            self.program[var].initializer = Some(self.program.zero(self.program[var].ty));
        }
        self.at_end(|program| {
            record.pack(program, holder, None)?;
            let result = program.load(holder);
            program.emit(Stmt::Return(Some(result)));
            Ok(())
        })
    }

    /// Writes the outputs to this vertex's place in a buffer.
    fn capture(&mut self) -> Result<()> {
        let mut outputs = self.declared(StorageClass::Output);
        self.make_private(&outputs);
        outputs
            .retain(|&var| self.metal.options.point_size_built_in || self.built_in_of(var) != Some(BuiltIn::PointSize));
        if outputs.is_empty() {
            return Ok(());
        }
        let fields = records::fields_of(self.program, &outputs, Role::Memory)?;
        let mut record = Record::new(self.program, self.metal, "out", fields, Role::Memory);
        let instance = self.counted_from(BuiltIn::InstanceIndex, BuiltIn::BaseInstance)?;
        let vertex = self.counted_from(BuiltIn::VertexIndex, BuiltIn::BaseVertex)?;
        let buffer = self.buffer(MslContents::Outputs, record.ty);
        let count = self.indirect_count();
        let count = self.program.load(count);
        let before = self.program.binary(BinaryOp::Mul, instance, count);
        let index = self.program.binary(BinaryOp::Add, before, vertex);
        let holder = self.reference("out", record.ty, buffer, index);
        self.redirect(&mut record, holder);
        self.at_end(|program| record.pack(program, holder, None))
    }

    fn counted_from(&mut self, index: BuiltIn, base: BuiltIn) -> Result<Expr> {
        let index = self.value(index)?;
        let base = self.value(base)?;
        Ok(self.program.binary(BinaryOp::Sub, index, base))
    }
}
