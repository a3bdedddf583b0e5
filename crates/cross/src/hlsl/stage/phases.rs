//! Cuts a tessellation control shader at its barriers, so that one thread can run all the invocations of a patch.
//!
//! Direct3D's control points cannot wait for each other, and its patch constant function is a single thread. So the
//! entry function comes to run one *phase* of one invocation for each call. What an invocation takes past a barrier is
//! kept in arrays, with an element for each invocation.

use spirv_kit_grammar::{Effects, Op, StorageClass as Class};

use crate::collections::HashMap;
use crate::error::Result;
use crate::transform::interface;
use crate::tree::{BinaryOp, Block, Expr, Flags, Kind, Length, Number, Program, Stmt, Storage, Type, Var};

/// Which control points a piece of code may write.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Writes {
    #[default]
    Nothing,
    /// Only that of its own invocation.
    Own,
    Any,
}

pub(super) struct Phases {
    /// The variable that tells the entry function which phase to run. There is none if there is no barrier.
    pub(super) selector: Option<Var>,
    /// What each phase writes.
    pub(super) writes: Vec<Writes>,
}

/// `invocation` is the built-in `InvocationId`, and there are `count` invocations.
pub(super) fn split(program: &mut Program<'_>, invocation: Var, count: u32) -> Result<Phases> {
    refuse_unrepeatable(program)?;
    program.rewrite_statements(|program, stmt| {
        if !is_op(program, &stmt, Op::MemoryBarrier) {
            program.emit(stmt);
        }
        Ok(())
    })?;
    let own_globals = written_globals(program);
    let mut phases = cut_at_barriers(program)?;
    let writes = writes_of(program, &phases, invocation);

    let entry = program.entry.function;
    program.current = Some(entry);
    let resets = program.block(|program| reset(program, &own_globals))?;
    phases[0].splice(0..0, resets);
    let selector = (phases.len() > 1).then(|| {
        let ty = program.intern(Number::UINT);
        program.add_global("spvPhase", ty, Storage::Global(Class::Private))
    });
    program[entry].body = match selector {
        None => phases.remove(0),
        Some(selector) => {
            let last = phases.len() - 1;
            let mut lives = Vec::from_iter(own_globals.iter().map(|&var| Life { var, first: 0, last }));
            lives.extend(Carrier::separate(program, &mut phases)?);
            for life in lives.iter().filter(|life| life.first < life.last) {
                keep_between_phases(program, &mut phases, life, invocation, count)?;
            }
            (0..).zip(phases).map(|(number, phase)| only_in_phase(program, selector, number, phase)).collect()
        }
    };
    program.current = None;
    Ok(Phases { selector, writes })
}

fn is_op(program: &Program<'_>, stmt: &Stmt, wanted: Op) -> bool {
    matches!(*stmt, Stmt::Value(expr) if program[expr].kind == Kind::Op(wanted))
}

/// Both functions of a hull shader run the module's code, and they run its invocations one after another.
fn refuse_unrepeatable(program: &mut Program<'_>) -> Result<()> {
    let mut found = None;
    program.walk(|stmt| match *stmt {
        Stmt::Store { place, .. } => {
            let class = program.root(place).and_then(|var| match program[var].storage {
                Storage::Global(class) | Storage::Reference(class) => Some(class),
                _ => None,
            });
            found = found.or((class == Some(Class::StorageBuffer)).then_some(place));
        }
        Stmt::Value(expr) => {
            let is_other_op =
                matches!(program[expr].kind, Kind::Op(op) if !matches!(op, Op::ControlBarrier | Op::MemoryBarrier));
            let is_unrepeatable = program[expr].effects.intersects(Effects::WRITES | Effects::CONVERGENT);
            found = found.or((is_other_op && is_unrepeatable).then_some(expr));
        }
        _ => {}
    });
    let Some(found) = found else { return Ok(()) };
    program.origin = program[found].origin.or(program.origin);
    Err(program.unsupported(
        "in HLSL the code of a control shader runs more than once, so it can have neither side effects nor subgroup \
         operations",
    ))
}

fn cut_at_barriers(program: &mut Program<'_>) -> Result<Vec<Block>> {
    let entry = program.entry.function;
    let mut phases = vec![Block::new()];
    let mut barriers = 0;
    program.walk(|stmt| barriers += usize::from(is_op(program, stmt, Op::ControlBarrier)));
    for stmt in std::mem::take(&mut program[entry].body) {
        match phases.last_mut() {
            Some(phase) if !is_op(program, &stmt, Op::ControlBarrier) => phase.push(stmt),
            _ => phases.push(Block::new()),
        }
    }
    let before_barriers = &phases[..phases.len() - 1];
    if before_barriers.len() != barriers || before_barriers.iter().any(|phase| Stmt::any_returns(phase)) {
        program.origin = Some(program.entry.origin);
        return Err(program.unsupported(
            "HLSL can have a control shader's barriers only in the entry function, outside control flow and before any \
             return",
        ));
    }
    Ok(phases)
}

/// The private variables that something may write. Each invocation has its own.
fn written_globals(program: &Program<'_>) -> Vec<Var> {
    let mut is_written = vec![false; program.variables.len()];
    program.lent_variables().for_each(|var| is_written[var.index()] = true);
    program.walk(|stmt| {
        if let Stmt::Store { place, .. } = *stmt {
            program.root(place).into_iter().for_each(|var| is_written[var.index()] = true);
        }
    });
    let is_own = |var: &Var| program[*var].class() == Some(Class::Private) && is_written[var.index()];
    program.globals.iter().copied().filter(is_own).collect()
}

/// Emits the stores that undo what the invocation before did to these variables.
fn reset(program: &mut Program<'_>, globals: &[Var]) -> Result<()> {
    for &var in globals {
        if let Some(value) = program[var].initializer {
            let place = program.place(var);
            program.store(place, value);
        }
    }
    Ok(())
}

fn writes_of(program: &Program<'_>, phases: &[Block], invocation: Var) -> Vec<Writes> {
    let of_place = |place: Expr| match program.root(place) {
        Some(var) if program[var].class() == Some(Class::Output) && interface::is_arrayed(program, var) => {
            if is_at_own_index(program, place, invocation) {
                Writes::Own
            } else {
                Writes::Any
            }
        }
        _ => Writes::Nothing,
    };
    let of_block = |block: &Block, of_functions: &[Writes]| {
        let mut writes = Writes::Nothing;
        Stmt::walk(block, &mut |stmt| match *stmt {
            Stmt::Store { place, .. } => writes = writes.max(of_place(place)),
            Stmt::Value(expr) => {
                if let Kind::Call(callee) = program[expr].kind {
                    let lent = program.args(expr).iter().filter(|&&arg| program[arg].flags.contains(Flags::PLACE));
                    writes =
                        lent.map(|&place| of_place(place)).fold(writes.max(of_functions[callee.index()]), Ord::max);
                }
            }
            _ => {}
        });
        writes
    };
    let mut of_functions = vec![Writes::Nothing; program.functions.len()];
    for &function in &program.call_order {
        of_functions[function.index()] = of_block(&program[function].body, &of_functions);
    }
    phases.iter().map(|phase| of_block(phase, &of_functions)).collect()
}

/// Whether the outermost index of a place is plainly the invocation's id.
pub(super) fn is_at_own_index(program: &Program<'_>, mut place: Expr, invocation: Var) -> bool {
    let mut index = Expr::default();
    while !matches!(program[place].kind, Kind::Var(_)) {
        index = program.arg(place, 1);
        place = program.arg(place, 0);
    }
    while program[index].kind == Kind::Convert {
        index = program.arg(index, 0);
    }
    program[index].kind == Kind::Load && program[program.arg(index, 0)].kind == Kind::Var(invocation)
}

/// The first and the last phase that use a variable.
struct Life {
    var: Var,
    first: usize,
    last: usize,
}

/// Leaves the phases with no expression in common. A value that a later phase uses gets there through a local.
struct Carrier<'p, 'm> {
    program: &'p mut Program<'m>,
    phase: usize,
    /// The phase that computes each expression.
    owners: Vec<Option<usize>>,
    /// What stands in the current phase for the expressions of earlier ones.
    substitutes: HashMap<Expr, Expr>,
    /// The place to which a value is stored at the end of its phase.
    spills: HashMap<Expr, Expr>,
    stores: Vec<(usize, Stmt)>,
    /// By the index of each local.
    lives: Vec<Option<Life>>,
}

impl<'p, 'm> Carrier<'p, 'm> {
    /// Gives the lives of all locals.
    fn separate(program: &'p mut Program<'m>, phases: &mut [Block]) -> Result<Vec<Life>> {
        let owners = vec![None; program.expr_count()];
        let (substitutes, spills, stores, lives) = Default::default();
        let mut carrier = Self { program, phase: 0, owners, substitutes, spills, stores, lives };
        for (number, phase) in phases.iter_mut().enumerate() {
            carrier.phase = number;
            carrier.substitutes.clear();
            carrier.block(phase);
            carrier.program.spend(0)?;
            // The substitutes are now operands of this phase's expressions.
            carrier.owners.resize(carrier.program.expr_count(), Some(number));
        }
        for (owner, store) in carrier.stores {
            phases[owner].push(store);
        }
        Ok(carrier.lives.into_iter().flatten().collect())
    }

    fn block(&mut self, block: &mut Block) {
        for stmt in block {
            stmt.exprs_mut().for_each(|expr| *expr = self.expr(*expr));
            stmt.blocks_mut().for_each(|inner| self.block(inner));
        }
    }

    fn note_use(&mut self, var: Var, first: usize) {
        self.lives.resize_with(self.program.variables.len(), || None);
        self.lives[var.index()].get_or_insert(Life { var, first, last: first }).last = self.phase;
    }

    fn expr(&mut self, expr: Expr) -> Expr {
        if let Kind::Var(var) = self.program[expr].kind {
            if self.program[var].is_local() {
                self.note_use(var, self.phase);
            }
            return expr;
        }
        match self.owners[expr.index()] {
            _ if self.program.is_constant(expr) => expr,
            Some(owner) if owner == self.phase => expr,
            Some(owner) => {
                let known = self.substitutes.get(&expr).copied();
                let substitute = known.unwrap_or_else(|| self.substitute(expr, owner));
                self.substitutes.insert(expr, substitute);
                substitute
            }
            None => {
                self.owners[expr.index()] = Some(self.phase);
                for (position, arg) in self.program.arg_list(expr).into_iter().enumerate() {
                    let arg = self.expr(arg);
                    self.program.set_arg(expr, position, arg);
                }
                expr
            }
        }
    }

    fn substitute(&mut self, expr: Expr, owner: usize) -> Expr {
        let node = self.program[expr];
        let source = (node.kind == Kind::Load).then(|| self.program.root(self.program.arg(expr, 0))).flatten();
        let reads_input = source.is_some_and(|var| self.program[var].class() == Some(Class::Input));
        // No variable can hold a place or a handle, and an input stays as it is.
        if reads_input || node.flags.contains(Flags::PLACE) || self.program.is_opaque(node.ty) {
            let mut args = self.program.arg_list(expr);
            args.iter_mut().for_each(|arg| *arg = self.expr(*arg));
            let again = self.program.add_with(node.kind, node.ty, &args, node.effects);
            self.program[again].flags.insert(node.flags & Flags::INHERITED);
            return again;
        }
        let place = *self.spills.entry(expr).or_insert_with(|| {
            let place = self.program.temporary(node.ty);
            self.stores.push((owner, Stmt::Store { place, value: expr }));
            place
        });
        self.program.root(place).into_iter().for_each(|var| self.note_use(var, owner));
        self.program.load(place)
    }
}

/// Saves a variable at the end of each phase of its life, and restores it at the start of the next.
fn keep_between_phases(
    program: &mut Program<'_>,
    phases: &mut [Block],
    life: &Life,
    invocation: Var,
    count: u32,
) -> Result<()> {
    let ty = program.intern(Type::Array { element: program[life.var].ty, length: Length::Fixed(count), stride: 0 });
    let name = program.member_name("saved", program[life.var].name, life.var.index() as u32);
    let saved = program.add_global(&name, ty, Storage::Global(Class::Private));
    let own_copy = |program: &mut Program<'_>| {
        let all = program.place(saved);
        let index = program.read(invocation);
        program.element(all, index)
    };
    for earlier in life.first..life.last {
        let save = Stmt::Store { place: own_copy(program), value: program.read(life.var) };
        phases[earlier].push(save);
        let copy = own_copy(program);
        let restore = Stmt::Store { place: program.place(life.var), value: program.load(copy) };
        program.spend(phases[earlier + 1].len() / 16)?;
        phases[earlier + 1].insert(0, restore);
    }
    Ok(())
}

fn only_in_phase(program: &mut Program<'_>, selector: Var, number: u32, phase: Block) -> Stmt {
    let current = program.read(selector);
    let number = program.uint(number);
    let condition = program.binary(BinaryOp::Equal, current, number);
    Stmt::branch(condition, phase, Block::new())
}
