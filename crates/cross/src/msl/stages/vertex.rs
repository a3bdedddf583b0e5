//! Vertex stages, and what an evaluation stage shares with them: the way of their outputs to the rasterizer.

use spirv_kit_grammar::{BuiltIn, ExecutionModel, Op, OpClass, StorageClass};

use super::Connector;
use crate::error::Result;
use crate::msl::metal::Metal;
use crate::msl::records::{self, Purpose, Record, Role};
use crate::msl::{MslContents, built_ins, derived, features, locations};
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
        let is_kernel = self.metal.is_vertex_kernel();
        if is_kernel {
            self.stop_threads_without_vertex()?;
        }
        let inputs = self.start(if is_kernel { "kernel " } else { "vertex " }, |_| false)?;
        let mut fields = records::fields_of(self.program, &inputs, Role::Attributes)?;
        locations::fill_attributes(self.metal, &mut fields);
        self.stage_in(&inputs, fields, Role::Attributes)?;
        if self.metal.captures_vertices() { self.capture() } else { self.rasterize() }
    }

    /// A dispatch is rounded up to whole threadgroups.
    fn stop_threads_without_vertex(&mut self) -> Result<()> {
        let thread = self.value(BuiltIn::GlobalInvocationId)?;
        let size = derived::region(self.program, self.metal, "grid_size")?;
        let is_outside = self.program.binary(BinaryOp::GreaterEqual, thread, size);
        let boolean = self.program.intern(Number::BOOL);
        let is_spare = self.program.intrinsic("any", boolean, &[is_outside]);
        self.program.emit(Stmt::branch(is_spare, vec![Stmt::Return(None)], Vec::new()));
        Ok(())
    }

    /// Returns the outputs to the rasterizer, unless the host has turned that off.
    pub(super) fn rasterize(&mut self) -> Result<()> {
        let options = self.metal.options;
        let mut outputs = self.outputs()?;
        let position = self.find(&outputs, BuiltIn::Position);
        let is_disabled = options.disable_rasterization || options.auto_disable_rasterization && position.is_none();
        if super::has_layered_views(self.metal) && !outputs.is_empty() {
            self.add_layer_output(&mut outputs)?;
        }
        if options.point_size_default && !self.metal.interface.writes_point_size && !outputs.is_empty() {
            let ty = self.program.intern(Number::FLOAT);
            let place = self.add_output(&mut outputs, BuiltIn::PointSize, ty);
            let size = self.program.float(Number::FLOAT, options.default_point_size.get().into());
            self.program.store(place, size);
        }
        if let Some(position) = position.filter(|_| options.emulate_reversed_depth_viewport) {
            self.reverse_depth(position, self.find(&outputs, BuiltIn::ViewportIndex))?;
        }
        if is_disabled && let Some(distances) = self.take(&mut outputs, BuiltIn::CullDistance) {
            self.make_private(&[distances]);
        }

        let mut fields = self.fields_with_built_ins(&outputs, Role::Varyings)?;
        if !fields.is_empty() {
            self.ensure_position(&mut fields);
        }
        self.result(&outputs, fields, Role::Varyings, !is_disabled)
    }

    /// Reverses the depth at the end, when it is from 0 to `w` whatever the shader's convention is.
    fn reverse_depth(&mut self, position: Var, viewport: Option<Var>) -> Result<()> {
        let mut mask = self.metal.auxiliary_word(self.program, MslContents::ReversedDepthViewports, 0);
        self.at_end(|program| {
            if let Some(viewport) = viewport {
                let index = program.read(viewport);
                let index = program.convert(index, Number::UINT);
                mask = program.binary(BinaryOp::ShiftRight, mask, index);
            }
            let [zero, one] = [0, 1].map(|number| program.uint(number));
            let bit = program.binary(BinaryOp::BitAnd, mask, one);
            let is_reversed = program.binary(BinaryOp::NotEqual, bit, zero);
            let position = program.place(position);
            let [place, w] = [2, 3].map(|component| program.part(position, component));
            let [z, w] = [place, w].map(|component| program.load(component));
            let value = program.binary(BinaryOp::Sub, w, z);
            program.emit(Stmt::branch(is_reversed, vec![Stmt::Store { place, value }], Vec::new()));
            Ok(())
        })
    }

    /// Writes the outputs to this vertex's place in a buffer.
    fn capture(&mut self) -> Result<()> {
        let mut outputs = self.outputs()?;
        self.make_private(&outputs);
        outputs
            .retain(|&var| self.metal.options.point_size_built_in || self.built_in_of(var) != Some(BuiltIn::PointSize));
        if outputs.is_empty() {
            return Ok(());
        }
        let fields = records::vertex_fields_in_memory(self.program, &outputs)?;
        let role = if self.metal.is_vertex_kernel() { Role::Memory } else { Role::Captured };
        let mut record = Record::new(self.program, self.metal, Purpose::Out, fields, role)?;
        let index = self.captured_index()?;
        let buffer = self.buffer(MslContents::Outputs, record.ty);
        let holder = self.reference("out", record.ty, buffer, index);
        self.redirect(&mut record, holder);
        self.at_end(|program| record.pack(program, holder, None))
    }

    /// A kernel's vertices are in the order of the draw, and a vertex function's in that of their indices.
    fn captured_index(&mut self) -> Result<Expr> {
        let (instance, vertex, count);
        if self.metal.is_vertex_kernel() {
            instance = derived::thread(self.program, self.metal, 1)?;
            vertex = derived::thread(self.program, self.metal, 0)?;
            let size = derived::region(self.program, self.metal, "grid_size")?;
            count = self.program.part(size, 0);
        } else {
            instance = self.counted_from(BuiltIn::InstanceIndex, BuiltIn::BaseInstance)?;
            vertex = self.counted_from(BuiltIn::VertexIndex, BuiltIn::BaseVertex)?;
            count = self.indirect_count();
        }
        let before = self.program.binary(BinaryOp::Mul, instance, count);
        Ok(self.program.binary(BinaryOp::Add, before, vertex))
    }

    fn counted_from(&mut self, index: BuiltIn, base: BuiltIn) -> Result<Expr> {
        let index = self.value(index)?;
        built_ins::counted_from(self.program, self.metal, index, base)
    }
}
