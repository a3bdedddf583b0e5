//! Decides which values get a variable; the others are computed inside their users.
//!
//! Expressions and statements are numbered in the order in which they run. One walk backwards then knows, at each
//! expression, how often and how late its users would compute it, and when the memory that it reads is next written.

use std::mem::replace;

use spirv_kit_grammar::{BuiltIn, Decoration, Effects, Op, StorageClass};

use crate::error::Result;
use crate::limits::MAX_EXPRESSION_DEPTH;
use crate::tree::{Block, Expr, Flags, Kind, Program, Stmt, Storage, Ty, Var};

/// How deep expressions nest, give or take a place's path.
const MAX_DEPTH: u16 = 24;

type Time = u32;

#[derive(Clone, Copy)]
enum Event {
    Compute(Expr),
    /// A statement computes this operand.
    Use(Expr),
    Write(Expr),
    /// Control may arrive or leave here.
    Boundary,
}

#[derive(Clone, Copy, Default)]
struct Demand {
    /// When it is computed in the module; zero if not seen yet.
    time: Time,
    /// How often it would be printed.
    count: u32,
    latest: Time,
    depth: u16,
    /// Whether a user may skip it, as `&&` and `?:` do.
    guarded: bool,
}

/// What a read of a place can conflict with.
#[derive(Clone, Copy, PartialEq)]
enum Memory {
    ReadOnly,
    Local(Var),
    /// A global that nothing else aliases.
    Global(Var),
    Shared,
}

fn memory(program: &Program<'_>, place: Expr) -> Memory {
    let Some(var) = program.root(place) else { return Memory::Shared };
    let variable = &program[var];
    match variable.storage {
        Storage::Local | Storage::Temporary => Memory::Local(var),
        Storage::Constant | Storage::Parameter => Memory::ReadOnly,
        Storage::Global(StorageClass::Private | StorageClass::Output) => Memory::Global(var),
        Storage::Global(StorageClass::Input) => {
            let changes =
                matches!(variable.decorations.built_in(), Some(BuiltIn::HelperInvocation | BuiltIn::RayTmaxKHR));
            if changes || variable.decorations.has(Decoration::Volatile) { Memory::Shared } else { Memory::ReadOnly }
        }
        Storage::Global(StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::PushConstant) => {
            Memory::ReadOnly
        }
        Storage::Global(_) | Storage::Reference(_) => Memory::Shared,
    }
}

/// The time of the next event of each kind.
#[derive(Clone, Copy)]
struct Next {
    boundary: Time,
    shared_write: Time,
    global_write: Time,
    /// An expression with side effects, which may write any global.
    effect: Time,
    access: Time,
}

#[derive(Default)]
pub(super) struct Temporaries {
    demands: Vec<Demand>,
    next_write: Vec<Time>,
    /// Each event, and the innermost loop around it.
    events: Vec<(Event, Option<u32>)>,
    /// The times so far; they go on across functions, so that the tables need no clearing.
    start: Time,
    /// Each loop's first and last time, and the loop around it.
    loops: Vec<(Time, Time, Option<u32>)>,
    open_loop: Option<u32>,
    /// The expressions that become statements, latest first, and whether each needs a variable.
    kept: Vec<(Expr, bool)>,
    /// The time of each statement, in the order of a walk.
    statement_times: Vec<Time>,
    has_effects: Vec<bool>,
}

impl Temporaries {
    pub(super) fn new(program: &Program<'_>) -> Self {
        Self {
            start: 1,
            events: Vec::with_capacity(program.expr_count() * 3 / 2),
            statement_times: Vec::with_capacity(program.expr_count()),
            kept: Vec::with_capacity(program.expr_count() / 4),
            has_effects: vec![false; program.functions.len()],
            ..Self::default()
        }
    }

    pub(super) fn place(&mut self, program: &mut Program<'_>, body: &mut Block) -> Result<()> {
        self.demands.resize(program.expr_count(), Demand::default());
        self.next_write.resize(program.variables.len(), 0);
        self.schedule_block(program, body);
        self.decide(program)?;
        self.statement_times.reverse();
        self.rebuild(program, body);
        self.start = self.now();
        self.events.clear();
        Ok(())
    }

    fn now(&self) -> Time {
        self.start + self.events.len() as Time
    }

    fn push(&mut self, event: Event) {
        self.events.push((event, self.open_loop));
    }

    #[inline]
    fn schedule(&mut self, program: &mut Program<'_>, expr: Expr) {
        if self.demands[expr.index()].time < self.start && !program.is_constant(expr) {
            self.schedule_new(program, expr);
        }
    }

    fn schedule_new(&mut self, program: &mut Program<'_>, expr: Expr) {
        for index in 0..program.args(expr).len() {
            self.schedule(program, program.arg(expr, index));
        }
        if let Kind::Call(callee) = program[expr].kind
            && !program[callee].is_pure
        {
            let writes = self.has_effects[callee.index()];
            program[expr].effects = if writes { Effects::ALL } else { Effects::READS | Effects::CONVERGENT };
        }
        self.demands[expr.index()] = Demand { time: self.now(), ..Demand::default() };
        self.push(Event::Compute(expr));
    }

    fn schedule_block(&mut self, program: &mut Program<'_>, block: &Block) {
        for stmt in block {
            if let Stmt::Value(expr) = *stmt {
                self.schedule(program, expr);
                self.statement_times.push(self.now());
                continue;
            }
            if let Stmt::Store { place, value } = *stmt {
                self.schedule(program, place);
                self.schedule(program, value);
                self.statement_times.push(self.now());
                self.events.extend(
                    [Event::Use(place), Event::Use(value), Event::Write(place)].map(|event| (event, self.open_loop)),
                );
                continue;
            }
            stmt.exprs().for_each(|&expr| self.schedule(program, expr));
            self.statement_times.push(self.now());
            stmt.exprs().for_each(|&expr| self.push(Event::Use(expr)));
            if !matches!(stmt, Stmt::Line { .. }) {
                self.push(Event::Boundary);
            }
            if !stmt.has_blocks() {
                continue;
            }
            let outer = self.open_loop;
            if let Stmt::Loop(_) = stmt {
                self.open_loop = Some(self.loops.len() as u32);
                self.loops.push((self.now(), 0, outer));
            }
            for inner in stmt.blocks() {
                self.schedule_block(program, inner);
                self.push(Event::Boundary);
            }
            if let Some(index) = self.open_loop.filter(|_| self.open_loop != outer) {
                self.loops[index as usize].1 = self.now();
                self.open_loop = outer;
            }
        }
    }

    /// A use in a loop that starts after `time` happens again until that loop ends.
    fn last_repeat(&self, time: Time, mut latest: Time) -> Time {
        let mut around = self.events.get(latest.wrapping_sub(self.start) as usize).and_then(|event| event.1);
        while let Some((_, end, outer)) = around.map(|index| self.loops[index as usize]).filter(|span| span.0 > time) {
            (latest, around) = (end, outer);
        }
        latest
    }

    fn demand(&mut self, expr: Expr, by: Demand) {
        let demand = &mut self.demands[expr.index()];
        demand.count = demand.count.saturating_add(by.count);
        demand.latest = demand.latest.max(by.latest);
        demand.depth = demand.depth.max(by.depth);
        demand.guarded |= by.guarded;
    }

    fn write(&mut self, program: &mut Program<'_>, place: Expr, time: Time, next: &mut Next) {
        let memory = memory(program, place);
        if let Some(var) = program.root(place) {
            program[var].written = true;
            self.next_write[var.index()] = time;
        }
        next.access = time;
        if !matches!(memory, Memory::Local(_)) {
            self.has_effects[program.current.unwrap_or_default().index()] = true;
            next.global_write = time;
        }
        if memory == Memory::Shared {
            next.shared_write = time;
        }
    }

    /// The time until which a place keeps its value.
    fn unchanged_until(&self, memory: Memory, next: &Next) -> Time {
        let own = |var: Var| Some(self.next_write[var.index()]).filter(|&time| time >= self.start).unwrap_or(Time::MAX);
        match memory {
            Memory::ReadOnly => Time::MAX,
            Memory::Local(var) => own(var),
            Memory::Global(var) => own(var).min(next.effect),
            Memory::Shared => next.shared_write.min(next.effect),
        }
    }

    fn decide(&mut self, program: &mut Program<'_>) -> Result<()> {
        let never = Time::MAX;
        let mut next = Next { boundary: never, shared_write: never, global_write: never, effect: never, access: never };
        for index in (0..self.events.len()).rev() {
            let time = self.start + index as Time;
            match self.events[index].0 {
                Event::Boundary => next.boundary = time,
                Event::Write(place) => self.write(program, place, time, &mut next),
                Event::Use(expr) => self.demand(expr, Demand { count: 1, latest: time, ..Demand::default() }),
                Event::Compute(expr) => self.compute(program, expr, time, &mut next)?,
            }
        }
        Ok(())
    }

    fn compute(&mut self, program: &mut Program<'_>, expr: Expr, time: Time, next: &mut Next) -> Result<()> {
        let node = program[expr];
        let demand = self.demands[expr.index()];
        if demand.count == 0 && !node.effects.writes() {
            return Ok(());
        }
        let inlined = demand.count > 0 && self.can_inline(program, expr, time, next);
        if !inlined {
            self.kept.push((expr, demand.count > 0 && node.ty != Ty::default()));
        }
        let mut passed = if inlined { demand } else { Demand { count: 1, latest: time, ..Demand::default() } };
        passed.depth += 1;
        if passed.count > 1 || passed.depth > MAX_DEPTH {
            program.origin = node.origin;
            program.spend((passed.count as usize - 1).saturating_mul(program.args(expr).len()))?;
            if passed.depth > MAX_EXPRESSION_DEPTH {
                return Err(
                    program.past_limit(format_args!("an expression nests more than {MAX_EXPRESSION_DEPTH} deep"))
                );
            }
        }
        if node.effects.writes() {
            // Nothing touches memory between here and the user, so the operands count as computed here.
            passed.latest = time;
            (next.effect, next.global_write, next.shared_write) = (time, time, time);
            self.has_effects[program.current.unwrap_or_default().index()] = true;
        }
        let may_skip =
            matches!(node.kind, Kind::Ternary | Kind::Binary(crate::tree::BinaryOp::And | crate::tree::BinaryOp::Or));
        for index in 0..program.args(expr).len() {
            let arg = program.arg(expr, index);
            self.demand(arg, Demand { guarded: passed.guarded || may_skip && index > 0, ..passed });
            let is_written = match node.kind {
                Kind::Call(callee) => program[callee].parameters.get(index).is_some_and(|&var| program[var].written),
                kind => node.effects.writes() && kind != Kind::Load,
            };
            if is_written && program.is_place(arg) {
                self.write(program, arg, time, next);
            }
        }
        if !node.effects.is_pure() || matches!(node.kind, Kind::Load) && memory(program, expr) != Memory::ReadOnly {
            next.access = time;
        }
        Ok(())
    }

    fn can_inline(&self, program: &Program<'_>, expr: Expr, time: Time, next: &Next) -> bool {
        let node = &program[expr];
        let demand = self.demands[expr.index()];
        if node.flags.intersects(Flags::PLACE)
            || node.flags.intersects(Flags::INLINE)
            || program.is_opaque(node.ty)
            || matches!(node.kind, Kind::Op(Op::ImageTexelPointer))
        {
            return true;
        }
        if node.flags.intersects(Flags::NAMED) || node.flags.intersects(Flags::PRECISE) || demand.depth > MAX_DEPTH {
            return false;
        }
        let is_next_door = demand.count == 1 && demand.latest < next.boundary;
        if node.effects.writes() {
            return is_next_door && !demand.guarded && demand.latest < next.access;
        }
        match node.kind {
            Kind::Load => {
                let memory = memory(program, expr);
                let is_parameter =
                    program.root(expr).is_some_and(|var| matches!(program[var].storage, Storage::Reference(_)));
                (is_next_door || memory != Memory::Shared || is_parameter)
                    && self.last_repeat(time, demand.latest) <= self.unchanged_until(memory, next)
            }
            Kind::Member(_) | Kind::Swizzle(_) | Kind::Field(_) => true,
            Kind::Index if program.is_constant(program.arg(expr, 1)) => true,
            _ if !is_next_door || node.effects.is_convergent() && demand.guarded => false,
            _ if node.effects.is_pure() => true,
            kind => {
                let places = program.args(expr).iter().filter(|&&arg| program.is_place(arg));
                let write = if let Kind::Call(_) = kind { next.global_write } else { next.shared_write };
                demand.latest
                    <= places.map(|&place| self.unchanged_until(memory(program, place), next)).fold(write, Time::min)
            }
        }
    }

    fn rebuild(&mut self, program: &mut Program<'_>, block: &mut Block) {
        for mut stmt in replace(block, Vec::with_capacity(block.len())) {
            let time = self.statement_times.pop().unwrap_or(Time::MAX);
            while let Some((expr, named)) = self.kept.pop_if(|kept| self.demands[kept.0.index()].time < time) {
                block.push(if named { name(program, expr) } else { Stmt::Value(expr) });
            }
            if !matches!(stmt, Stmt::Value(_)) {
                if stmt.has_blocks() {
                    stmt.blocks_mut().for_each(|inner| self.rebuild(program, inner));
                }
                block.push(stmt);
            }
        }
    }
}

/// The statement that stores `expr` in a new variable, of which `expr` becomes a load.
fn name(program: &mut Program<'_>, expr: Expr) -> Stmt {
    let node = program[expr];
    program.origin = node.origin;
    let place = program.temporary(node.ty);
    if let Some(var) = program.as_variable(place) {
        if node.flags.intersects(Flags::NAMED) {
            program[var].name = program.source_names[program[var].id];
        }
        for (flag, decoration) in
            [(Flags::RELAXED, Decoration::RelaxedPrecision), (Flags::PRECISE, Decoration::NoContraction)]
        {
            if node.flags.intersects(flag) {
                program[var].decorations.set(decoration, 0);
            }
        }
    }
    let value = program.load(place);
    (program[expr], program[value]) = (program[value], node);
    Stmt::Store { place, value }
}
