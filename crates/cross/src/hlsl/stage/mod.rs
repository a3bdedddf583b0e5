//! The entry point, `main`. It copies the stage's inputs to static variables, calls the module's function, and copies
//! the outputs from theirs.

mod arrays;
mod built_ins;
mod copies;
mod geometry;
mod interpolation;
mod matching;
mod mesh;
mod mesh_arrays;
mod mesh_counts;
mod mesh_gaps;
mod mesh_positions;
mod phases;
pub(super) mod ray_tracing;
mod semantics;
mod signature;
mod tessellation;

use std::fmt::Write;

use spirv_kit_grammar::{Effects, ExecutionMode as Mode, ExecutionModel as Stage, StorageClass as Class};

use self::semantics::Semantics;
use self::signature::{Field, Record};
use super::dialect::{Hlsl, Parameter};
use crate::error::Result;
use crate::hlsl::ShaderModel;
use crate::transform::names::Owner;
use crate::tree::{Block, Expr, Func, Function, Kind, Length, Program, Stmt, Storage, Ty, Type, Var};

struct Connector<'a, 'm, 'o> {
    program: &'a mut Program<'m>,
    hlsl: &'a mut Hlsl<'o>,
    semantics: Semantics<'o>,
    parameters: Vec<Var>,
    /// What runs once the inputs have been copied, and before the outputs are.
    prologue: Block,
    epilogue: Block,
    vertex_info: Option<Expr>,
}

/// What `main` does and gives. Its parameters are the connector's.
struct Main {
    body: Block,
    result: Ty,
}

/// What a stage's function is called, the first model that has the stage, and what errors call it.
fn stage_row(stage: Stage) -> Option<(&'static str, ShaderModel, &'static str)> {
    Some(match stage {
        Stage::Vertex => ("vert_main", ShaderModel::V3_0, "vertex shaders"),
        Stage::Fragment => ("frag_main", ShaderModel::V3_0, "fragment shaders"),
        Stage::Geometry => ("geom_main", ShaderModel::V4_0, "geometry shaders"),
        Stage::GLCompute => ("comp_main", ShaderModel::V4_0, "compute shaders"),
        Stage::MeshEXT => ("mesh_main", ShaderModel::V6_5, "mesh shaders"),
        Stage::TaskEXT => ("task_main", ShaderModel::V6_5, "task shaders"),
        Stage::TessellationControl => ("hull_main", ShaderModel::V5_0, "hull shaders"),
        Stage::TessellationEvaluation => ("domain_main", ShaderModel::V5_0, "domain shaders"),
        _ => ray_tracing::shader_kind(stage).map(|_| ("ray_main", ShaderModel::V6_3, "ray-tracing pipelines"))?,
    })
}

/// The first model that has the entry point's stage.
pub(super) fn lowest_model(program: &Program<'_>) -> ShaderModel {
    stage_row(program.entry.stage).map(|(_, model, _)| model).unwrap_or_default()
}

/// Refuses a stage that the model lacks, names the module's function after it, and notes its attributes.
pub(super) fn describe(program: &mut Program<'_>, hlsl: &mut Hlsl<'_>) -> Result<()> {
    program.origin = Some(program.entry.origin);
    if program.is_library() {
        return Ok(());
    }
    let stage = program.entry.stage;
    let (name, model, what) = stage_row(stage)
        .ok_or_else(|| program.unsupported(format_args!("the stage {stage} has no translation to HLSL")))?;
    hlsl.target.need(program, model, what)?;
    let entry = program.entry.function;
    program[entry].name = program.texts.intern(name);
    if program.entry.has_workgroups() {
        check_workgroup(program, hlsl)?;
    } else {
        program.entry.workgroup_size = None;
    }
    if program.entry.mode(Mode::EarlyFragmentTests).is_some() {
        hlsl.target.need(program, ShaderModel::V5_0, "early fragment tests")?;
        let _ = writeln!(hlsl.attributes, "[earlydepthstencil]");
    }
    Ok(())
}

fn check_workgroup(program: &Program<'_>, hlsl: &Hlsl<'_>) -> Result<()> {
    let sizes = program.entry.workgroup_size;
    let sizes =
        sizes.ok_or_else(|| program.error(crate::ErrorKind::Invalid, "the entry point has no size of workgroup"))?;
    // The host may still define a specialization constant, so only literals count.
    let [width, height, depth] = sizes.map(|size| program.as_literal(size).unwrap_or(1));
    let invocations = width.saturating_mul(height).saturating_mul(depth);
    let (most, deepest) = if program.entry.stage == Stage::GLCompute { (1024, 64) } else { (128, 128) };
    if invocations > most || depth > deepest {
        let message = format_args!("Direct3D's workgroups have at most {most} invocations, and {deepest} along Z");
        return Err(program.unsupported(message));
    }
    let shares_memory = program.globals.iter().any(|&var| program[var].class() == Some(Class::Workgroup));
    if invocations > 768 || depth > 1 || shares_memory {
        hlsl.target.need(program, ShaderModel::V5_0, "workgroups that are this large or share memory")?;
    }
    Ok(())
}

pub(super) fn check_library(program: &mut Program<'_>) -> Result<()> {
    let named = program.named_variables();
    let is_connected = |var: &Var| matches!(program[*var].class(), Some(Class::Input | Class::Output));
    let Some(var) = program.globals.iter().copied().filter(is_connected).find(|var| named[var.index()]) else {
        return Ok(());
    };
    program.blame(program[var].id);
    Err(program.unsupported("in HLSL only an entry point has inputs and outputs, and a library has none"))
}

pub(super) fn connect(program: &mut Program<'_>, hlsl: &mut Hlsl<'_>) -> Result<()> {
    let (parameters, prologue, epilogue) = Default::default();
    let semantics = Semantics::new(program, hlsl.options);
    Connector { program, hlsl, semantics, parameters, prologue, epilogue, vertex_info: None }.run()
}

impl Connector<'_, '_, '_> {
    fn run(mut self) -> Result<()> {
        let stage = self.program.entry.stage;
        let Main { body, result } = match ray_tracing::shader_kind(stage) {
            Some(kind) => self.ray_stage(kind)?,
            None if stage == Stage::TessellationControl => self.hull()?,
            None => self.single_call()?,
        };
        let is_keyword = |name: &str| super::keywords::is_reserved(name, Owner::Global);
        let name = crate::lift::entry_name(self.program, &self.hlsl.options.common, is_keyword);
        let name = self.program.texts.reserve(&name);
        let parameters = std::mem::take(&mut self.parameters);
        let main =
            self.add_function(Function { name, fixed_name: true, result, parameters, body, ..Function::default() });
        self.program.call_order.push(main);
        self.program.entry.function = main;
        Ok(())
    }

    /// The `main` of a stage that receives its inputs, runs the module's function once, and hands on its outputs.
    fn single_call(&mut self) -> Result<Main> {
        let stage = self.program.entry.stage;
        self.add_implied_built_ins()?;
        let is_domain = stage == Stage::TessellationEvaluation;
        let mut inputs = if is_domain { Vec::new() } else { self.fields(Class::Input)? };
        self.interpolate(&mut inputs)?;
        let outputs = if stage == Stage::MeshEXT { Vec::new() } else { self.fields(Class::Output)? };
        self.program.origin = Some(self.program.entry.origin);
        let mut body = match stage {
            Stage::Geometry => self.receive_vertices(inputs)?,
            Stage::TessellationEvaluation => self.receive_patch()?,
            _ => self.receive(inputs)?,
        };
        body.append(&mut self.prologue);
        let own = self.program.entry.function;
        body.push(Stmt::Value(self.call(own)));
        body.append(&mut self.epilogue);
        let mut result = Ty::default();
        match stage {
            Stage::Geometry => self.stream(outputs)?,
            Stage::MeshEXT => {
                self.mesh()?;
                // Not every compiler lets the arrays of outputs be passed on, so the module's function moves into `main`.
                body.pop();
                body.append(&mut self.program[own].body);
                self.program.call_order.retain(|&function| function != own);
            }
            Stage::TaskEXT => body.push(self.task()?),
            _ if outputs.is_empty() => {}
            _ => {
                let (copies, value) = self.gather(outputs)?;
                result = self.program[value].ty;
                body.extend(copies.into_iter().chain([Stmt::Return(Some(value))]));
            }
        }
        Ok(Main { body, result })
    }

    fn receive(&mut self, inputs: Vec<Field>) -> Result<Block> {
        if inputs.is_empty() {
            return Ok(Block::new());
        }
        let record = self.declare("SPIRV_Cross_Input", Class::Input, inputs);
        let source = self.parameter("stage_input", record.ty, Storage::Parameter, Parameter::default());
        self.program.block(|program| copies::unpack(program, &record, source, None))
    }

    /// Takes an array of vertices as the first parameter, and gives the statements that copy from it.
    fn receive_array(&mut self, record: &Record, count: u32, form: Parameter) -> Result<Block> {
        let ty = self.program.intern(Type::Array { element: record.ty, length: Length::Fixed(count), stride: 0 });
        let vertices = self.parameter("stage_input", ty, Storage::Parameter, form);
        self.parameters.rotate_right(1);
        self.program.block(|program| {
            (0..count).try_for_each(|vertex| {
                let source = program.part(vertices, vertex);
                let vertex = program.int(vertex as i32);
                copies::unpack(program, record, source, Some(vertex))
            })
        })
    }

    /// The statements that fill the structure of outputs, and its value.
    fn gather(&mut self, outputs: Vec<Field>) -> Result<(Block, Expr)> {
        let record = self.declare("SPIRV_Cross_Output", Class::Output, outputs);
        let target = self.program.named_temporary("stage_output", record.ty);
        let stores = self.program.block(|program| copies::pack(program, &record, target, None))?;
        Ok((stores, self.program.load(target)))
    }

    /// A new parameter of `main`, as a place.
    fn parameter(&mut self, name: &str, ty: Ty, storage: Storage, form: Parameter) -> Expr {
        let var = self.program.add_variable(ty, storage);
        self.program[var].name = self.program.texts.intern(name);
        self.program.globals.extend(self.program[var].class().map(|_| var));
        self.take_as_parameter(var, form);
        self.program.place(var)
    }

    fn take_as_parameter(&mut self, var: Var, form: Parameter) {
        self.parameters.push(var);
        self.hlsl.parameters.insert(var, form);
    }

    fn add_function(&mut self, function: Function) -> Func {
        self.program.functions.push(function);
        Func::new(self.program.functions.len() - 1)
    }

    fn call(&mut self, function: Func) -> Expr {
        self.program.add_with(Kind::Call(function), Ty::default(), &[], Effects::ALL)
    }

    fn globals(&self, class: Class) -> Vec<Var> {
        self.program.globals.iter().copied().filter(|&var| self.program[var].class() == Some(class)).collect()
    }
}

/// The store of a number to a variable, whose own type may have another sign.
fn assign(program: &mut Program<'_>, var: Var, value: Expr) -> Stmt {
    let place = program.place(var);
    Stmt::Store { place, value: program.convert(value, program.number_of(place)) }
}
