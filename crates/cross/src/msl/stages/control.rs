//! The control stage: a kernel with a threadgroup for each patch, or with the invocations of all patches in one row.

use spirv_kit_grammar::{BuiltIn, Decoration, StorageClass};

use super::tessellation::{HALF, Levels};
use super::{Connector, emit_barrier, keeping_prologue};
use crate::error::Result;
use crate::msl::metal::{Home, add_global, unsized_array};
use crate::msl::records::{self, Piece, Purpose, Record, Role};
use crate::msl::{MslContents, built_ins, features, locations};
use crate::transform::aggregates;
use crate::tree::{BinaryOp, Expr, Kind, Length, Number, Program, Stmt, Storage, Type, Var};

/// The most threads that a threadgroup has on any device.
const MAX_THREADS: u32 = 1024;
/// Hosts put the fewest patches in a threadgroup that fill whole SIMD groups, and those have at most so many threads.
const MAX_PATCHES: u32 = 64;

impl Connector<'_, '_, '_> {
    pub(super) fn tessellation_control(&mut self) -> Result<()> {
        self.describe_patch()?;
        let invocations = self.metal.interface.patch_control_points;
        let invocations =
            invocations.ok_or_else(|| self.program.unsupported("Metal needs OutputVertices in the control stage"))?;
        let mut inputs = self.start_patch("kernel ")?;
        let count = self.indirect_count();
        if let Some(var) = self.take(&mut inputs, BuiltIn::PatchVertices) {
            built_ins::assign(self.program, var, count);
        }
        self.require_arrays(&inputs)?;
        if self.metal.has_many_patches() {
            self.mark_end_of_spare_threads(invocations)?;
            self.read_patch(&inputs)?;
        } else {
            self.share_attributes(&inputs)?;
            self.mark_end_of_spare_threads(invocations)?;
        }

        let mut declared = self.declared_outputs();
        self.take_levels(&mut declared);
        let buffer_of = |&var: &Var| {
            if Piece::whole(self.program, var).is_arrayed { MslContents::Outputs } else { MslContents::PatchOutputs }
        };
        let buffers = Vec::from_iter(declared.iter().map(buffer_of));
        let mut outputs = self.outputs()?;
        let levels = self.take_levels(&mut outputs);
        let (per_vertex, per_patch): (Vec<Var>, Vec<Var>) =
            outputs.iter().partition(|&&var| Piece::whole(self.program, var).is_arrayed);
        let [patch, own_patch] = [self.value(BuiltIn::PrimitiveId)?, self.value(BuiltIn::PrimitiveId)?];
        let size = self.program.uint(invocations);
        let first = self.program.binary(BinaryOp::Mul, patch, size);
        self.shared_outputs(&per_vertex, Purpose::Out, first)?;
        self.shared_outputs(&per_patch, Purpose::PatchOut, own_patch)?;
        // As in SPIRV-Cross, a buffer stays although all that it would hold is masked.
        let uint = self.program.intern(Number::UINT);
        buffers.into_iter().for_each(|contents| _ = self.buffer(contents, uint));
        self.factors(&levels)
    }

    fn read_patch(&mut self, inputs: &[Var]) -> Result<()> {
        if inputs.is_empty() {
            return Ok(());
        }
        let fields = records::vertex_fields_in_memory(self.program, inputs)?;
        let patch = self.value(BuiltIn::PrimitiveId)?;
        let stride = self.indirect_count();
        let first = self.program.binary(BinaryOp::Mul, patch, stride);
        let count = self.indirect_count();
        self.read_vertices(inputs, fields, first, count)
    }

    /// Each thread is given one vertex, and all need all.
    fn share_attributes(&mut self, inputs: &[Var]) -> Result<()> {
        let mut fields = records::fields_of(self.program, inputs, Role::Attributes)?;
        locations::fill_attributes(self.metal, &mut fields);
        self.make_private(inputs);
        let invocation = self.value(BuiltIn::InvocationId)?;
        if fields.is_empty() {
            return Ok(());
        }
        let mut record = Record::new(self.program, self.metal, Purpose::In, fields, Role::Attributes)?;
        let own = self.stage_in_parameter("in", &record);
        let ty = unsized_array(self.program, record.ty);
        let index = self.metal.options.shader_input_workgroup_index;
        self.metal.interface.input_threadgroup_memory = Some(index);
        let vertices = self.parameter("gl_in", ty, StorageClass::Workgroup, &format!("threadgroup({index})"));
        let place = self.program.element(vertices, invocation);
        let value = self.program.load(own);
        let count = self.indirect_count();
        let has_vertex = self.program.binary(BinaryOp::Less, invocation, count);
        self.program.emit(Stmt::branch(has_vertex, vec![Stmt::Store { place, value }], Vec::new()));
        emit_barrier(self.program);
        self.redirect(&mut record, vertices);
        self.unpack_vertices(&record, vertices, count)
    }

    fn shared_outputs(&mut self, outputs: &[Var], purpose: Purpose, index: Expr) -> Result<()> {
        if outputs.is_empty() {
            return Ok(());
        }
        let fields = records::patch_fields_in_memory(self.program, outputs)?;
        let mut record = Record::new(self.program, self.metal, purpose, fields, Role::Memory)?;
        let holder = if purpose == Purpose::PatchOut {
            let buffer = self.buffer(MslContents::PatchOutputs, record.ty);
            self.reference("patchOut", record.ty, buffer, index)
        } else {
            let buffer = self.buffer(MslContents::Outputs, record.ty);
            self.reference("gl_out", self.program[buffer].ty, buffer, index)
        };
        self.redirect(&mut record, holder);
        match record.pieces().next() {
            Some(_) => {
                Err(self.program.error(crate::ErrorKind::Invalid, "outputs of different types share a location"))
            }
            None => Ok(()),
        }
    }

    /// Whether anything but a store may use a variable.
    pub(super) fn is_read(&self, var: Var) -> bool {
        let program = &*self.program;
        let is_load = |expr: Expr| program[expr].kind == Kind::Load && program.root(expr) == Some(var);
        (0..program.expr_count()).map(Expr::new).any(is_load) || program.lent_variables().any(|lent| lent == var)
    }

    /// Puts an output in threadgroup memory, where each patch has its own.
    pub(super) fn share_within_patch(&mut self, var: Var) -> Result<()> {
        self.program[var].storage = Storage::Global(StorageClass::Workgroup);
        if !self.metal.has_many_patches() {
            return Ok(());
        }
        let invocations = self.metal.interface.patch_control_points.unwrap_or(1);
        let patches = (MAX_THREADS / invocations).clamp(1, MAX_PATCHES);
        if self.metal.has(&features::THREAD_LIMITS) {
            self.metal.qualifier = format!("[[max_total_threads_per_threadgroup({})]] kernel ", patches * invocations);
        }
        let ty = self.program.intern(Type::Array {
            element: self.program[var].ty,
            length: Length::Fixed(patches),
            stride: 0,
        });
        let all = add_global(self.program, "spvOfEachPatch", ty, StorageClass::Workgroup);
        self.program[all].decorations.set(Decoration::Location, 0);
        let all = self.program.place(all);
        let patch = self.value(BuiltIn::PrimitiveId)?;
        let patches = self.program.uint(patches);
        let index = self.program.binary(BinaryOp::Rem, patch, patches);
        self.program[var].initializer = Some(self.program.element(all, index));
        self.metal.homes.insert(var, Home::Reference);
        // It is declared after what it names.
        self.program.globals.retain(|&other| other != var);
        self.program.globals.push(var);
        Ok(())
    }

    /// The levels are floats that every invocation can read. At the end the first writes them as halves.
    fn factors(&mut self, levels: &[Levels]) -> Result<()> {
        let buffer = self.factor_buffer();
        if levels.is_empty() {
            return Ok(());
        }
        let patch = self.value(BuiltIn::PrimitiveId)?;
        if self.metal.has_many_patches() && !levels.iter().any(|own| self.is_read(own.var)) {
            let ty = self.program.part_type(self.program[buffer].ty, 0);
            let factors = self.reference("spvFactors", ty, buffer, patch);
            levels.iter().for_each(|own| self.make_private(&[own.var]));
            return keeping_prologue(self.program, |program| store_directly(program, levels, factors));
        }
        levels.iter().try_for_each(|own| self.share_within_patch(own.var))?;
        let invocation = self.value(BuiltIn::InvocationId)?;
        self.at_end(|program| {
            emit_barrier(program);
            let factors = program.element(buffer, patch);
            let mut stores = Vec::new();
            for own in levels {
                let all = program.place(own.var);
                for index in 0..own.count {
                    let index = program.int(index as i32);
                    let source = program.element(all, index);
                    let value = program.load(source);
                    stores.push(Stmt::Store {
                        place: own.factor(program, factors, index),
                        value: program.convert(value, HALF),
                    });
                }
            }
            let zero = program.uint(0);
            let is_first = program.binary(BinaryOp::Equal, invocation, zero);
            program.emit(Stmt::branch(is_first, stores, Vec::new()));
            Ok(())
        })
    }
}

/// Levels that are only written go straight to the patch's factors, and need no memory for each patch of the group.
fn store_directly(program: &mut Program<'_>, levels: &[Levels], factors: Expr) -> Result<()> {
    let levels_of = |program: &Program<'_>, place| levels.iter().find(|own| program.root(place) == Some(own.var));
    let is_level = |program: &Program<'_>, place| levels_of(program, place).is_some();
    aggregates::split_accesses(program, is_level)?;
    program.rewrite_stores(is_level, |program, place, value| {
        let Some(own) = levels_of(program, place) else { return Ok(()) };
        let [_, index] = program.operands(place);
        let index = program.convert(index, Number::UINT);
        let store = Stmt::Store { place: own.factor(program, factors, index), value: program.convert(value, HALF) };
        // A triangle has fewer levels than the shader's arrays.
        match program.as_literal(index) {
            Some(index) if index >= own.count.into() => {}
            Some(_) => program.emit(store),
            None => {
                let count = program.uint(own.count);
                let is_in_domain = program.binary(BinaryOp::Less, index, count);
                program.anchor(value);
                program.emit(Stmt::branch(is_in_domain, vec![store], Vec::new()));
            }
        }
        Ok(())
    })
}
