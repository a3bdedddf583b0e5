//! Decides which values get a variable; the others are computed inside their users.
//!
//! Expressions and statements are numbered in the order in which they run. One walk backwards then knows, at each
//! expression, how often and how late its users would compute it, and when the memory that it reads is next written.

use smallvec::{SmallVec, smallvec};
use spirv_kit_grammar::{BuiltIn, Decoration, Effects, Op, StorageClass};

use crate::error::Result;
use crate::limits::MAX_EXPRESSION_DEPTH;
use crate::tree::{BinaryOp, Block, Expr, Flags, Kind, Program, Stmt, Storage, Ty, Var};

/// How deep expressions nest, give or take a place's path.
const MAX_DEPTH: u16 = 24;

type Time = u32;

/// An event has two times: at the first it computes its operands, and at the second it stores or branches.
const TIMES_PER_EVENT: Time = 2;

#[derive(Clone, Copy)]
enum Event {
    Compute(Expr),
    Store {
        place: Expr,
        value: Expr,
    },
    /// Control may arrive or leave here: at the end of a block, or at a statement with this operand or the default one.
    Boundary(Expr),
    Line,
}

/// An index into [`Temporaries::loops`].
type LoopIndex = u32;
const NO_LOOP: LoopIndex = LoopIndex::MAX;

#[derive(Clone, Copy)]
struct LoopSpan {
    start: Time,
    end: Time,
    outer: LoopIndex,
}

/// An expression that becomes a statement.
#[derive(Clone, Copy)]
struct Kept {
    expr: Expr,
    needs_variable: bool,
    /// How many [anchors](Temporaries::anchors) of the function come after it.
    anchors_after: u32,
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
#[derive(Clone, Copy)]
enum Memory {
    ReadOnly,
    Local(Var),
    /// A global that nothing else aliases.
    Global(Var),
    /// What a parameter stands for, which may be any memory.
    Referenced,
    Shared,
}

/// The memory of a place with this [root](Program::root).
#[inline]
fn memory(program: &Program<'_>, root: Option<Var>) -> Memory {
    let Some(var) = root else { return Memory::Shared };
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
        Storage::Reference(_) => Memory::Referenced,
        Storage::Global(_) => Memory::Shared,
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
    events: Vec<(Event, LoopIndex)>,
    /// The times so far; they go on across functions, so that the tables need no clearing.
    start: Time,
    loops: Vec<LoopSpan>,
    open_loop: LoopIndex,
    /// Latest first.
    kept: Vec<Kept>,
    /// Counts the ends of inner blocks and the statements that stay where they are, which are all but the values.
    /// The walk backwards counts them up, and `rebuild` counts them down.
    anchors: u32,
    has_effects: SmallVec<[bool; 16]>,
}

impl Temporaries {
    pub(super) fn new(program: &Program<'_>) -> Self {
        Self {
            demands: Vec::with_capacity(program.expr_count() * 3 / 2),
            next_write: Vec::with_capacity(program.variables.len() * 2),
            start: 1,
            open_loop: NO_LOOP,
            events: Vec::with_capacity(program.expr_count() + 16),
            has_effects: smallvec![false; program.functions.len()],
            ..Self::default()
        }
    }

    pub(super) fn place(&mut self, program: &mut Program<'_>, body: &mut Block) -> Result<()> {
        self.demands.resize(program.expr_count(), Demand::default());
        self.next_write.resize(program.variables.len(), 0);
        self.schedule_block(program, body);
        self.decide(program)?;
        self.rebuild(program, body);
        self.start = self.now();
        self.events.clear();
        Ok(())
    }

    fn now(&self) -> Time {
        self.start + self.events.len() as Time * TIMES_PER_EVENT
    }

    #[inline]
    fn push(&mut self, event: Event) {
        self.events.push((event, self.open_loop));
    }

    #[inline]
    fn is_pending(&self, program: &Program<'_>, expr: Expr) -> bool {
        self.demands[expr.index()].time < self.start && !program.is_constant(expr)
    }

    #[inline(always)]
    fn schedule(&mut self, program: &Program<'_>, expr: Expr) {
        if !self.is_pending(program, expr) {
            return;
        }
        for &operand in program.args(expr) {
            if self.is_pending(program, operand) {
                self.schedule_operand(program, operand);
            }
        }
        self.demands[expr.index()] = Demand { time: self.now(), ..Demand::default() };
        self.push(Event::Compute(expr));
    }

    /// Most operands have had a statement of their own, and never get here.
    #[inline(never)]
    fn schedule_operand(&mut self, program: &Program<'_>, operand: Expr) {
        self.schedule(program, operand);
    }

    fn schedule_block(&mut self, program: &Program<'_>, block: &Block) {
        for stmt in block {
            match *stmt {
                Stmt::Value(expr) => self.schedule(program, expr),
                Stmt::Store { place, value } => {
                    self.schedule(program, place);
                    self.schedule(program, value);
                    self.push(Event::Store { place, value });
                }
                Stmt::Line { .. } => self.push(Event::Line),
                _ => self.schedule_control_flow(program, stmt),
            }
        }
    }

    fn schedule_control_flow(&mut self, program: &Program<'_>, stmt: &Stmt) {
        let operand = stmt.operand().copied().unwrap_or_default();
        self.schedule(program, operand);
        self.push(Event::Boundary(operand));
        if !stmt.has_blocks() {
            return;
        }
        let outer = self.open_loop;
        if let Stmt::Loop(_) = stmt {
            self.open_loop = self.loops.len() as LoopIndex;
            self.loops.push(LoopSpan { start: self.now(), end: 0, outer });
        }
        for inner in stmt.blocks() {
            self.schedule_block(program, inner);
            self.push(Event::Boundary(Expr::default()));
        }
        if self.open_loop != outer {
            self.loops[self.open_loop as usize].end = self.now();
            self.open_loop = outer;
        }
    }

    /// A use in a loop that starts after `time` happens again until that loop ends.
    fn last_repeat(&self, time: Time, mut latest: Time) -> Time {
        let position = latest.wrapping_sub(self.start) / TIMES_PER_EVENT;
        let mut around = self.events.get(position as usize).map_or(NO_LOOP, |&(_, around)| around);
        while let Some(span) = self.loops.get(around as usize).filter(|span| span.start > time) {
            latest = span.end;
            around = span.outer;
        }
        latest
    }

    #[inline]
    fn demand(&mut self, expr: Expr, by: Demand) {
        let demand = &mut self.demands[expr.index()];
        demand.count = demand.count.saturating_add(by.count);
        demand.latest = demand.latest.max(by.latest);
        demand.depth = demand.depth.max(by.depth);
        demand.guarded |= by.guarded;
    }

    fn write(&mut self, program: &mut Program<'_>, place: Expr, time: Time, next: &mut Next) {
        let root = program.root(place);
        let memory = memory(program, root);
        if let Some(var) = root {
            program[var].written = true;
            self.next_write[var.index()] = time;
        }
        next.access = time;
        if !matches!(memory, Memory::Local(_)) {
            self.has_effects[program.current.unwrap_or_default().index()] = true;
            next.global_write = time;
        }
        if matches!(memory, Memory::Referenced | Memory::Shared) {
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
            Memory::Referenced | Memory::Shared => next.shared_write.min(next.effect),
        }
    }

    fn decide(&mut self, program: &mut Program<'_>) -> Result<()> {
        let never = Time::MAX;
        let mut next = Next { boundary: never, shared_write: never, global_write: never, effect: never, access: never };
        for index in (0..self.events.len()).rev() {
            let time = self.start + index as Time * TIMES_PER_EVENT;
            let once = Demand { count: 1, latest: time, ..Demand::default() };
            match self.events[index].0 {
                Event::Compute(expr) => {
                    self.compute(program, expr, time, &mut next)?;
                    continue;
                }
                Event::Store { place, value } => {
                    self.write(program, place, time + 1, &mut next);
                    self.demand(value, once);
                    self.demand(place, once);
                }
                Event::Boundary(operand) => {
                    next.boundary = time + 1;
                    self.demand(operand, once);
                }
                Event::Line => {}
            }
            self.anchors += 1;
        }
        Ok(())
    }

    fn compute(&mut self, program: &mut Program<'_>, expr: Expr, time: Time, next: &mut Next) -> Result<()> {
        if let Kind::Call(callee) = program[expr].kind
            && !program[callee].is_pure
        {
            let writes = self.has_effects[callee.index()];
            program[expr].effects = if writes { Effects::ALL } else { Effects::READS | Effects::CONVERGENT };
        }
        let node = &program[expr];
        let effects = node.effects;
        let demand = self.demands[expr.index()];
        if demand.count == 0 && !effects.writes() {
            return Ok(());
        }
        let is_call = matches!(node.kind, Kind::Call(_));
        let may_skip = matches!(node.kind, Kind::Ternary | Kind::Binary(BinaryOp::And | BinaryOp::Or));
        let read = if matches!(node.kind, Kind::Load) { memory(program, program.root(expr)) } else { Memory::ReadOnly };
        let inlined = demand.count > 0
            && (node.flags.intersects(Flags::PLACE | Flags::INLINE)
                || self.can_move(program, expr, read, demand, next)
                || program.is_opaque(node.ty)
                || matches!(node.kind, Kind::Op(Op::ImageTexelPointer)));
        if !inlined {
            let needs_variable = demand.count > 0 && node.ty != Ty::default();
            self.kept.push(Kept { expr, needs_variable, anchors_after: self.anchors });
        }

        let mut passed = if inlined { demand } else { Demand { count: 1, latest: time, ..Demand::default() } };
        passed.depth += 1;
        if passed.count > 1 || passed.depth > MAX_DEPTH {
            charge(program, expr, passed)?;
        }
        if effects.writes() {
            // Nothing touches memory between here and the user, so the operands count as computed here.
            passed.latest = time;
            (next.effect, next.global_write, next.shared_write) = (time, time, time);
            self.has_effects[program.current.unwrap_or_default().index()] = true;
        }
        for &operand in program.args(expr) {
            self.demand(operand, passed);
            passed.guarded |= may_skip;
        }
        if is_call || effects.writes() {
            self.write_operands(program, expr, time, next);
        }
        if !effects.is_pure() || !matches!(read, Memory::ReadOnly) {
            next.access = time;
        }
        Ok(())
    }

    /// Notes the places that a call, or an expression that writes, is given to write.
    fn write_operands(&mut self, program: &mut Program<'_>, expr: Expr, time: Time, next: &mut Next) {
        for index in 0..program.args(expr).len() {
            let operand = program.arg(expr, index);
            let is_written = match program[expr].kind {
                Kind::Call(callee) => program[callee].parameters.get(index).is_some_and(|&var| program[var].written),
                kind => !matches!(kind, Kind::Load),
            };
            if is_written && program.is_place(operand) {
                self.write(program, operand, time, next);
            }
        }
    }

    /// Whether a value can be computed at its uses instead. For a load, `read` is the memory that it reads.
    fn can_move(&self, program: &Program<'_>, expr: Expr, read: Memory, demand: Demand, next: &Next) -> bool {
        let node = &program[expr];
        if node.flags.intersects(Flags::NAMED | Flags::PRECISE) || demand.depth > MAX_DEPTH {
            return false;
        }
        let is_next_door = demand.count == 1 && demand.latest < next.boundary;
        if node.effects.writes() {
            return is_next_door && !demand.guarded && demand.latest < next.access;
        }
        match node.kind {
            Kind::Load => {
                (is_next_door || !matches!(read, Memory::Shared))
                    && self.last_repeat(demand.time, demand.latest) <= self.unchanged_until(read, next)
            }
            Kind::Member(_) | Kind::Swizzle(_) | Kind::Field(_) => true,
            Kind::Index if program.is_constant(program.arg(expr, 1)) => true,
            _ if !is_next_door || node.effects.is_convergent() && demand.guarded => false,
            _ if node.effects.is_pure() => true,
            kind => {
                let places = program.args(expr).iter().filter(|&&arg| program.is_place(arg));
                let writes = places.map(|&place| self.unchanged_until(memory(program, program.root(place)), next));
                let write = if let Kind::Call(_) = kind { next.global_write } else { next.shared_write };
                demand.latest <= writes.fold(write, Time::min)
            }
        }
    }

    /// Replaces the values of a block by the statements of those that are kept.
    fn rebuild(&mut self, program: &mut Program<'_>, block: &mut Block) {
        // Kept values seldom outnumber the values that have gone before them, so the block is rebuilt in place.
        let mut filled = 0;
        let mut overflow = Vec::new();
        for position in 0..block.len() {
            if matches!(block[position], Stmt::Value(_)) {
                continue;
            }
            while let Some(stmt) = self.next_kept(program) {
                if filled < position {
                    block[filled] = stmt;
                    filled += 1;
                } else {
                    overflow.push((filled, stmt));
                }
            }
            self.anchors -= 1;
            if block[position].has_blocks() {
                for inner in block[position].blocks_mut() {
                    self.rebuild(program, inner);
                    self.anchors -= 1;
                }
            }
            block.swap(filled, position);
            filled += 1;
        }
        block.truncate(filled);
        block.extend(std::iter::from_fn(|| self.next_kept(program)));
        if !overflow.is_empty() {
            Stmt::insert_all(block, overflow);
        }
    }

    /// The statement of the next kept value, if that goes before the next anchor.
    #[inline]
    fn next_kept(&mut self, program: &mut Program<'_>) -> Option<Stmt> {
        let kept = self.kept.pop_if(|kept| kept.anchors_after == self.anchors)?;
        Some(if kept.needs_variable { name(program, kept.expr) } else { Stmt::Value(kept.expr) })
    }
}

/// Counts the work of printing an expression's operands as often and as deep as `passed` says.
fn charge(program: &mut Program<'_>, expr: Expr, passed: Demand) -> Result<()> {
    program.origin = program[expr].origin;
    program.spend((passed.count as usize - 1).saturating_mul(program.args(expr).len()))?;
    if passed.depth > MAX_EXPRESSION_DEPTH {
        return Err(program.past_limit(format_args!("an expression nests more than {MAX_EXPRESSION_DEPTH} deep")));
    }
    Ok(())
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
