//! Gives the entry point the signature of its stage, and connects the inputs and outputs with it.

mod control;
mod evaluation;
mod fragment;
mod geometry;
mod graphics;
mod interpolation;
mod mesh;
mod outputs;
mod rays;
mod spare_threads;
mod tessellation;
mod vertex;
mod views;

use spirv_kit_grammar::{BuiltIn, Decoration, Effects, ExecutionModel as Stage, Op, StorageClass};

pub(super) use self::rays::is_plain_function;
pub(super) use self::spare_threads::{SpareThreads, lead_spare_threads};
pub(super) use self::vertex::check_vertex_writes;
pub(super) use self::views::{has_layered_views, instance_index, subpass_layer, view_index};
use super::metal::{Home, Metal, add_global};
use super::records::{Field, Piece, Purpose, Record, Role};
use super::{MslContents, built_ins};
use crate::collections::HashMap;
use crate::error::Result;
use crate::transform::aggregates;
use crate::tree::{Block, Expr, Kind, Program, Stmt, Storage, Ty, Usage, Var};

/// The member that a variable has become.
struct Redirect {
    /// The record, or for a variable with a dimension for the vertex the array of them.
    holder: Expr,
    field: u32,
    piece: Piece,
}

/// What is emitted while this lives runs at the start of the entry point.
struct Connector<'a, 'm, 'o> {
    program: &'a mut Program<'m>,
    metal: &'a mut Metal<'o>,
    usage: &'a Usage,
    /// The inputs that the stage declares.
    inputs: Vec<Var>,
    redirects: HashMap<Var, Redirect>,
    /// What runs at its end.
    epilogue: Block,
}

fn emit_barrier(program: &mut Program<'_>) {
    let flags = program.word("mem_flags::mem_threadgroup", Ty::default(), Effects::PURE);
    let barrier = program.intrinsic_with("threadgroup_barrier", Ty::default(), &[flags], Effects::ALL);
    program.anchor(barrier);
}

/// The inputs that are in use, and the other members of their blocks, which have the same id.
fn declared_inputs(program: &Program<'_>, usage: &Usage) -> Vec<Var> {
    let mut inputs = Vec::new();
    for block in program.globals.chunk_by(|&a, &b| program[a].id == program[b].id) {
        if block.iter().any(|&var| program[var].class() == Some(StorageClass::Input) && usage.uses(var)) {
            let is_declared = |&var: &Var| {
                program[var].class() == Some(StorageClass::Input)
                    && (usage.uses(var) || program[var].decorations.built_in().is_none())
            };
            inputs.extend(block.iter().copied().filter(is_declared));
        }
    }
    inputs
}

pub(super) fn connect(program: &mut Program<'_>, usage: &Usage, metal: &mut Metal<'_>) -> Result<()> {
    let stage = program.entry.stage;
    program.origin = Some(program.entry.origin);
    let inputs = declared_inputs(program, usage);
    let mut connector =
        Connector { program, metal, usage, inputs, redirects: HashMap::default(), epilogue: Block::new() };
    connector.declare_views()?;
    match stage {
        Stage::GLCompute => connector.start("kernel ", |_| false).map(drop)?,
        Stage::Vertex => connector.vertex()?,
        Stage::Fragment => connector.fragment()?,
        Stage::TessellationControl => connector.tessellation_control()?,
        Stage::TessellationEvaluation => connector.tessellation_evaluation()?,
        Stage::Geometry => connector.geometry()?,
        Stage::TaskEXT => connector.task()?,
        Stage::MeshEXT => connector.mesh()?,
        _ if is_plain_function(stage) => connector.ray_stage()?,
        _ => return Err(connector.program.unsupported(format_args!("Metal has no {stage} stage"))),
    }
    connector.finish()?;
    let leads_to_rasterizer =
        matches!(stage, Stage::Vertex | Stage::TessellationControl | Stage::TessellationEvaluation);
    metal.interface.is_rasterization_disabled =
        leads_to_rasterizer && program[program.entry.function].result == Ty::default();
    Ok(())
}

impl Connector<'_, '_, '_> {
    fn built_in_of(&self, var: Var) -> Option<BuiltIn> {
        self.program[var].decorations.built_in()
    }

    fn used(&self, class: StorageClass) -> Vec<Var> {
        self.usage.globals.iter().copied().filter(|&var| self.program[var].class() == Some(class)).collect()
    }

    /// Receives the built-in inputs but those that the stage `keeps` to itself, and gives all that are left.
    fn start(&mut self, qualifier: &str, keeps: impl Fn(BuiltIn) -> bool) -> Result<Vec<Var>> {
        self.metal.qualifier = qualifier.into();
        let inputs = std::mem::take(&mut self.inputs);
        let asks_for_samples = |&var: &Var| {
            self.program[var].decorations.has(Decoration::Sample)
                || matches!(self.built_in_of(var), Some(BuiltIn::SampleId | BuiltIn::SamplePosition))
        };
        let is_per_sample = self.metal.options.force_sample_rate_shading || inputs.iter().any(asks_for_samples);
        let (others, built_ins): (Vec<Var>, Vec<Var>) =
            inputs.into_iter().partition(|&var| self.built_in_of(var).is_none_or(&keeps));
        built_ins::receive(self.program, self.metal, &built_ins, is_per_sample)?;
        self.program.origin = Some(self.program.entry.origin);
        if let Some(&stray) = others.first().filter(|_| self.program.entry.has_workgroups()) {
            self.program.blame(self.program[stray].id);
            return Err(self.program.error(crate::ErrorKind::Invalid, "this stage has no inputs but built-ins"));
        }
        Ok(others)
    }

    fn value(&mut self, built_in: BuiltIn) -> Result<Expr> {
        built_ins::value(self.program, self.metal, built_in)
    }

    /// A new global, as a place.
    fn global(&mut self, name: &str, ty: Ty, class: StorageClass) -> Expr {
        let var = add_global(self.program, name, ty, class);
        self.program.place(var)
    }

    /// A new parameter, as a place.
    fn parameter(&mut self, name: &str, ty: Ty, class: StorageClass, attribute: &str) -> Expr {
        let var = add_global(self.program, name, ty, class);
        self.metal.receive(var, attribute);
        self.program.place(var)
    }

    /// An auxiliary buffer, as a place.
    fn buffer(&mut self, contents: MslContents, element: Ty) -> Expr {
        let var = self.metal.auxiliary(self.program, contents, element);
        self.program.place(var)
    }

    /// The first number of `spvIndirectParams`.
    fn indirect_count(&mut self) -> Expr {
        self.metal.auxiliary_word(self.program, MslContents::IndirectParameters, 0)
    }

    /// A name for an element of a buffer, or with an array type for the elements from there on.
    fn reference(&mut self, name: &str, ty: Ty, buffer: Expr, index: Expr) -> Expr {
        let var = add_global(self.program, name, ty, StorageClass::StorageBuffer);
        if let Some(whole) = self.program.root(buffer) {
            self.program[var].decorations = self.program[whole].decorations.clone();
        }
        self.program[var].initializer = Some(self.program.element(buffer, index));
        self.metal.homes.insert(var, Home::Reference);
        self.program.place(var)
    }

    /// Makes inputs the members of vertices in the buffer of inputs, of which the stage sees `count` from `first` on.
    fn read_vertices(&mut self, inputs: &[Var], fields: Vec<Field>, first: Expr, count: Expr) -> Result<()> {
        self.make_private(inputs);
        let mut record = Record::new(self.program, self.metal, Purpose::In, fields, Role::Memory)?;
        let buffer = self.buffer(MslContents::Inputs, record.ty);
        let vertices = self.reference("gl_in", self.program[buffer].ty, buffer, first);
        self.redirect(&mut record, vertices);
        self.unpack_vertices(&record, vertices, count)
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

    /// Refuses an input that has no dimension for the vertex.
    fn require_arrays(&mut self, inputs: &[Var]) -> Result<()> {
        let Some(&stray) = inputs.iter().find(|&&var| !Piece::whole(self.program, var).is_arrayed) else {
            return Ok(());
        };
        self.program.blame(self.program[stray].id);
        Err(self.program.error(
            crate::ErrorKind::Invalid,
            "an input of this stage must be an array, with an element for each vertex",
        ))
    }

    fn make_private(&mut self, variables: &[Var]) {
        variables.iter().for_each(|&var| self.program[var].storage = Storage::Global(StorageClass::Private));
    }

    /// Makes each variable that is just one member into that member of `holder`, and takes it out of the record.
    fn redirect(&mut self, record: &mut Record, holder: Expr) {
        let mut counts = HashMap::<Var, u32>::with_capacity_and_hasher(record.fields.len(), Default::default());
        record.pieces().for_each(|(.., piece)| *counts.entry(piece.var).or_default() += 1);
        self.redirects.reserve(counts.len());
        for (index, field) in (0..).zip(&mut record.fields) {
            let scalar = |ty| self.program.as_number(ty).map(|number| number.with_components(1));
            let fits = |piece: &Piece| {
                piece.ty == field.ty || scalar(piece.ty).is_some() && scalar(piece.ty) == scalar(field.ty)
            };
            let is_member = |piece: &Piece| {
                counts[&piece.var] == 1 && piece.path.is_empty() && !field.notes.is_pulled && fits(piece)
            };
            field.pieces.retain(|piece| {
                let is_redirected = is_member(piece);
                if is_redirected {
                    self.redirects.insert(piece.var, Redirect { holder, field: index, piece: piece.clone() });
                }
                !is_redirected
            });
        }
    }

    /// Adds what `build` emits to the epilogue.
    fn at_end(&mut self, build: impl FnOnce(&mut Program<'_>) -> Result<()>) -> Result<()> {
        self.epilogue.extend(self.program.block(|program| build(program))?);
        Ok(())
    }

    fn finish(self) -> Result<()> {
        let Self { program, redirects, epilogue, .. } = self;
        let prologue = std::mem::take(&mut program.emitted);
        append(program, epilogue);
        let entry = program.entry.function;
        if !prologue.is_empty() {
            program[entry].body.splice(0..0, prologue);
        }
        if redirects.is_empty() {
            return Ok(());
        }
        let redirect_of = |program: &Program<'_>, place: Expr| match program[place].kind {
            Kind::Var(var) => redirects.get(&var),
            _ => None,
        };
        if redirects.values().any(|redirect| redirect.piece.is_arrayed) {
            aggregates::split_accesses(program, |program, place| {
                redirect_of(program, place).is_some_and(|own| own.piece.is_arrayed)
            })?;
        }
        program.rewrite_places(|program, place| {
            let [base, index] = program.operands(place);
            let (redirect, record) = match (program[place].kind, program[base].kind) {
                (Kind::Var(var), _) => {
                    redirects.get(&var).filter(|own| !own.piece.is_arrayed).map(|own| (own, own.holder))?
                }
                (Kind::Index, Kind::Var(var)) => redirects
                    .get(&var)
                    .filter(|own| own.piece.is_arrayed)
                    .map(|own| (own, program.element(own.holder, index)))?,
                (Kind::Swizzle(lanes), Kind::Swizzle(_)) => {
                    return Some(program.swizzle(base, lanes.as_slice().iter().copied()));
                }
                (Kind::Index, Kind::Swizzle(_)) => return Some(lane_of_swizzle(program, base, index)),
                _ => return None,
            };
            let member = program.part(record, redirect.field);
            Some(redirect.piece.components_of(program, member))
        })
    }
}

/// A lane, by a variable index, of consecutive lanes of a vector.
fn lane_of_swizzle(program: &mut Program<'_>, swizzle: Expr, index: Expr) -> Expr {
    let Kind::Swizzle(lanes) = program[swizzle].kind else { return swizzle };
    let first = program.literal(program.number_of(index), lanes.as_slice()[0].into());
    let index = program.binary(crate::tree::BinaryOp::Add, index, first);
    program.element(program.arg(swizzle, 0), index)
}

/// Runs `epilogue` wherever the entry point returns.
fn append(program: &mut Program<'_>, epilogue: Block) {
    if epilogue.is_empty() {
        return;
    }
    let entry = program.entry.function;
    let mut body = std::mem::take(&mut program[entry].body);
    body.pop_if(|last| matches!(last, Stmt::Return(None)));
    if let [only @ Stmt::Return(_)] = &epilogue[..] {
        replace_returns(&mut body, only);
    } else {
        body = program.falling_through(body);
    }
    body.extend(epilogue);
    program[entry].body = body;
}

fn replace_returns(block: &mut Block, with: &Stmt) {
    for stmt in block {
        match stmt {
            Stmt::Return(_) => *stmt = with.clone(),
            _ if stmt.has_blocks() => stmt.blocks_mut().for_each(|inner| replace_returns(inner, with)),
            _ => {}
        }
    }
}

/// Replaces the instructions for which `rule` gives an expression; the statements that it emits go before.
fn replace_ops(
    program: &mut Program<'_>,
    mut rule: impl FnMut(&mut Program<'_>, Op, Expr) -> Result<Option<Expr>>,
) -> Result<()> {
    keeping_prologue(program, |program| {
        program.rewrite(|program, expr| match program[expr].kind {
            Kind::Op(op) => Ok(rule(program, op, expr)?.unwrap_or(expr)),
            _ => Ok(expr),
        })
    })
}

/// Rewrites the functions, while the statements that have been emitted for the entry point's start wait.
fn keeping_prologue(program: &mut Program<'_>, rewrite: impl FnOnce(&mut Program<'_>) -> Result<()>) -> Result<()> {
    let prologue = std::mem::take(&mut program.emitted);
    rewrite(program)?;
    program.emitted = prologue;
    Ok(())
}
