//! Metal has no geometry stage. A kernel does its work, with a thread for each primitive and invocation: it reads
//! vertices from one buffer, and writes vertices and the indices of strips to two others.

use spirv_kit_grammar::{BuiltIn, ExecutionMode, Op, StorageClass};

use super::{Connector, replace_ops};
use crate::error::Result;
use crate::msl::records::{self, Purpose, Record, Role};
use crate::msl::{MslContents, built_ins, derived};
use crate::transform::interface::is_per_vertex;
use crate::tree::{BinaryOp, Expr, Number, Program, Stmt, Var};

const INPUT_VERTICES: [(ExecutionMode, u32); 5] = [
    (ExecutionMode::InputPoints, 1),
    (ExecutionMode::InputLines, 2),
    (ExecutionMode::Triangles, 3),
    (ExecutionMode::InputLinesAdjacency, 4),
    (ExecutionMode::InputTrianglesAdjacency, 6),
];

/// The places that emitting a vertex works on.
struct Emitter {
    record: Record,
    vertices: Expr,
    indices: Expr,
    /// The index of this thread's first vertex, and how many it may emit.
    first: Expr,
    room: Expr,
    vertex_count: Expr,
    /// Where the next index goes, and where the current strip began.
    cursor: Expr,
    strip: Expr,
}

impl Connector<'_, '_, '_> {
    pub(super) fn geometry(&mut self) -> Result<()> {
        let entry = &self.program.entry;
        let size = INPUT_VERTICES.iter().find(|input| entry.mode(input.0).is_some()).map(|input| input.1);
        let room = entry.mode(ExecutionMode::OutputVertices);
        let invocations = entry.mode(ExecutionMode::Invocations);
        let Some((size, room)) = size.zip(room) else {
            return Err(self
                .program
                .error(crate::ErrorKind::Invalid, "a geometry stage must declare its input and OutputVertices"));
        };
        if self.program.module.features().has_capability(spirv_kit_grammar::Capability::GeometryShaderPassthroughNV) {
            return Err(self.program.unsupported("Metal has no geometry stage that passes vertices through"));
        }
        // Inputs that are not used keep their places, unless the host says what the stage before writes.
        let keeps_unused =
            self.metal.options.shader_inputs.is_empty() && !self.metal.options.common.remove_unused_variables;
        let is_read = |&var: &Var| {
            self.program[var].class() == Some(StorageClass::Input)
                && self
                    .built_in_of(var)
                    .map_or(keeps_unused || self.usage.uses(var), |own| is_per_vertex(own) && self.usage.uses(var))
        };
        let inputs = Vec::from_iter(self.program.globals.iter().copied().filter(is_read));
        self.require_arrays(&inputs)?;
        let outputs = self.outputs()?;
        outputs.iter().try_for_each(|&var| built_ins::refuse_culling(self.program, var))?;
        self.start("kernel ", is_per_vertex)?;
        let [size, invocations, room, slots] =
            [size, invocations.unwrap_or(1), room, room.saturating_mul(2)].map(|n| self.program.uint(n));
        let thread = self.value(BuiltIn::GlobalInvocationId)?;
        let count = self.indirect_count();
        let [primitive, invocation] = [0, 1].map(|lane| self.program.part(thread, lane));
        let is_spare = self.program.binary(BinaryOp::GreaterEqual, primitive, count);
        self.program.emit(Stmt::branch(is_spare, vec![Stmt::Return(None)], Vec::new()));
        if !inputs.is_empty() {
            let fields = records::vertex_fields_in_memory(self.program, &inputs)?;
            let own = derived::thread(self.program, self.metal, 0)?;
            let first = self.program.binary(BinaryOp::Mul, own, size);
            self.read_vertices(&inputs, fields, first, size)?;
        }

        let fields = records::fields_of(self.program, &outputs, Role::Memory)?;
        let record = Record::new(self.program, self.metal, Purpose::Out, fields, Role::Memory)?;
        self.make_private(&outputs);
        let before = self.program.binary(BinaryOp::Mul, primitive, invocations);
        let number = self.program.binary(BinaryOp::Add, before, invocation);
        let [first_vertex, first_index] = [room, slots].map(|each| self.program.binary(BinaryOp::Mul, number, each));
        let uint = self.program.intern(Number::UINT);
        let vertices = self.buffer(MslContents::Outputs, record.ty);
        let all_indices = self.buffer(MslContents::Indices, uint);
        let indices = self.reference("spvOwnIndices", self.program[all_indices].ty, all_indices, first_index);
        let zero = self.program.uint(0);
        let restart = self.program.uint(u32::MAX);
        let starts =
            [("spvFirstVertex", first_vertex), ("spvVertexCount", zero), ("spvCursor", zero), ("spvStrip", zero)];
        let [first, vertex_count, cursor, strip] = starts.map(|(name, value)| {
            let place = self.global(name, uint, StorageClass::Private);
            self.program.store(place, value);
            place
        });
        self.program.count_to(slots, |program, index| {
            let slot = program.element(indices, index);
            program.store(slot, restart);
            Ok(())
        })?;
        let emitter = Emitter { record, vertices, indices, first, room, vertex_count, cursor, strip };
        replace_ops(self.program, |program, op, expr| {
            if matches!(op, Op::EmitStreamVertex | Op::EndStreamPrimitive)
                && program.as_literal(program.arg(expr, 0)) != Some(0)
            {
                return Err(program.unsupported("Metal has one stream of vertices"));
            }
            match op {
                Op::EmitVertex | Op::EmitStreamVertex => emitter.emit_vertex(program)?,
                Op::EndPrimitive | Op::EndStreamPrimitive => emitter.end_strip(program)?,
                _ => return Ok(None),
            }
            Ok(Some(zero))
        })
    }
}

fn increment(program: &mut Program<'_>, place: Expr) {
    let before = program.load(place);
    let one = program.uint(1);
    let after = program.binary(BinaryOp::Add, before, one);
    program.store(place, after);
}

impl Emitter {
    fn emit_vertex(&self, program: &mut Program<'_>) -> Result<()> {
        let count = program.load(self.vertex_count);
        let has_room = program.binary(BinaryOp::Less, count, self.room);
        let body = program.block(|program| {
            let first = program.load(self.first);
            let cursor = program.load(self.cursor);
            let index = program.binary(BinaryOp::Add, first, count);
            let vertex = program.element(self.vertices, index);
            let slot = program.element(self.indices, cursor);
            program.store(slot, index);
            self.record.pack(program, vertex, None)?;
            [self.vertex_count, self.cursor].into_iter().for_each(|place| increment(program, place));
            Ok(())
        })?;
        program.emit(Stmt::branch(has_room, body, Vec::new()));
        Ok(())
    }

    /// Leaves an index that restarts the strip, unless the strip is empty.
    fn end_strip(&self, program: &mut Program<'_>) -> Result<()> {
        let cursor = program.load(self.cursor);
        let strip = program.load(self.strip);
        let has_vertices = program.binary(BinaryOp::NotEqual, cursor, strip);
        let body = program.block(|program| {
            increment(program, self.cursor);
            let next = program.load(self.cursor);
            program.store(self.strip, next);
            Result::<()>::Ok(())
        })?;
        program.emit(Stmt::branch(has_vertices, body, Vec::new()));
        Ok(())
    }
}
