//! The entry point, `main`. It copies the stage's inputs to static variables, calls the module's function, and copies
//! the outputs from theirs.

mod built_ins;
mod geometry;
mod mesh;
mod record;

use std::fmt::Write;

use spirv_kit_grammar::{Effects, ExecutionMode as Mode, ExecutionModel as Stage, StorageClass as Class};

use self::record::Field;
use super::dialect::{Hlsl, Parameter};
use crate::error::Result;
use crate::tree::{Block, Expr, Func, Function, Kind, Program, Stmt, Storage, Ty, Var};

struct Connector<'a, 'm, 'o> {
    program: &'a mut Program<'m>,
    hlsl: &'a mut Hlsl<'o>,
    parameters: Vec<Var>,
    /// What runs once the inputs have been copied, and before the outputs are.
    prologue: Block,
    epilogue: Block,
    vertex_info: Option<Expr>,
}

/// Refuses a stage that the model lacks, names the module's function after it, and notes its attributes.
pub(super) fn describe(program: &mut Program<'_>, hlsl: &mut Hlsl<'_>) -> Result<()> {
    program.origin = Some(program.entry.origin);
    let (name, model, what) = match program.entry.stage {
        Stage::Vertex => ("vert_main", 30, ""),
        Stage::Fragment => ("frag_main", 30, ""),
        Stage::Geometry => ("geom_main", 40, "geometry shaders"),
        Stage::GLCompute => ("comp_main", 40, "compute shaders"),
        Stage::MeshEXT => ("mesh_main", 65, "mesh shaders"),
        Stage::TaskEXT => ("task_main", 65, "task shaders"),
        stage => return Err(program.unsupported(format_args!("the stage {stage} has no translation to HLSL"))),
    };
    hlsl.target.need(program, model, what)?;
    let entry = program.entry.function;
    program[entry].name = program.texts.intern(name);
    if !program.entry.has_workgroups() {
        program.entry.workgroup_size = None;
    } else if program.entry.workgroup_size.is_none() {
        return Err(program.error(crate::ErrorKind::Invalid, "the entry point has no size of workgroup"));
    }
    if program.entry.mode(Mode::EarlyFragmentTests).is_some() {
        hlsl.target.want(program, 50, "early fragment tests")?;
        let _ = writeln!(hlsl.attributes, "[earlydepthstencil]");
    }
    Ok(())
}

pub(super) fn connect(program: &mut Program<'_>, hlsl: &mut Hlsl<'_>) -> Result<()> {
    let (parameters, prologue, epilogue) = Default::default();
    Connector { program, hlsl, parameters, prologue, epilogue, vertex_info: None }.run()
}

impl Connector<'_, '_, '_> {
    fn run(mut self) -> Result<()> {
        let stage = self.program.entry.stage;
        self.add_implied_built_ins()?;
        let inputs = self.fields(Class::Input)?;
        let outputs = if stage == Stage::MeshEXT { Vec::new() } else { self.fields(Class::Output)? };
        self.program.origin = Some(self.program.entry.origin);
        let mut body = if stage == Stage::Geometry { self.receive_vertices(inputs)? } else { self.receive(inputs)? };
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
            Stage::TaskEXT => self.task()?,
            _ if outputs.is_empty() => {}
            _ => {
                let (copies, value) = self.gather(outputs)?;
                result = self.program[value].ty;
                body.extend(copies.into_iter().chain([Stmt::Return(Some(value))]));
            }
        }
        let (name, parameters) = (self.program.texts.reserve("main"), std::mem::take(&mut self.parameters));
        let main =
            self.add_function(Function { name, fixed_name: true, result, parameters, body, ..Function::default() });
        self.program.call_order.push(main);
        self.program.entry.function = main;
        Ok(())
    }

    fn receive(&mut self, inputs: Vec<Field>) -> Result<Block> {
        if inputs.is_empty() {
            return Ok(Block::new());
        }
        let record = self.declare("SPIRV_Cross_Input", Class::Input, inputs);
        let source = self.parameter("stage_input", record.ty, Storage::Parameter, Parameter::default());
        self.program.block(|program| {
            record.pieces().try_for_each(|(index, field, piece)| {
                let member = program.part(source, index);
                let value = program.load(member);
                if !piece.is_arrayed {
                    return piece.receive(program, value, None);
                }
                (0..program.part_count(program[piece.var].ty).unwrap_or(0).min(3)).try_for_each(|corner| {
                    let corner = program.int(corner as i32);
                    let value = program.intrinsic("GetAttributeAtVertex", field.ty, &[value, corner]);
                    piece.receive(program, value, Some(corner))
                })
            })
        })
    }

    /// The statements that fill the structure of outputs, and its value.
    fn gather(&mut self, outputs: Vec<Field>) -> Result<(Block, Expr)> {
        let record = self.declare("SPIRV_Cross_Output", Class::Output, outputs);
        let target = self.program.named_temporary("stage_output", record.ty);
        let copies = self.program.block(|program| {
            // Compilers want every component written.
            for (index, field) in (0..).zip(&record.fields) {
                let components = |ty| program.as_number(ty).map_or(0, |number| u32::from(number.components));
                if field.pieces.iter().map(|piece| components(piece.ty)).sum::<u32>() < components(field.ty) {
                    let member = program.part(target, index);
                    let zero = program.zero(field.ty);
                    program.store(member, zero);
                }
            }
            record.pack(program, target, None)
        })?;
        Ok((copies, self.program.load(target)))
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
