//! Gives zero to the variables that may be read before they are written.
//!
//! SPIR-V gives such a read any value, but FXC (X4000) and DXC's validator refuse it, even on a path that is never taken.

use smallvec::SmallVec;
use spirv_kit_grammar::{Effects, StorageClass};

use super::dialect::Hlsl;
use crate::error::Result;
use crate::transform::aggregates;
use crate::tree::{Block, Expr, Func, Kind, Program, Stmt, Storage, Ty, Type, Var};

#[derive(Clone, Copy, Default)]
struct State {
    /// Whether all of it has been written on every path to this point.
    is_assigned: bool,
    is_read_unassigned: bool,
    has_whole_store: bool,
    has_any_store: bool,
    /// Whether a part of it is written at an index that is computed.
    has_indexed_store: bool,
}

struct Walk<'a, 'm> {
    program: &'a Program<'m>,
    states: Vec<State>,
    /// The variables that are assigned, in the order in which they became so.
    assigned: SmallVec<[Var; 32]>,
}

/// Clears the workgroup memory that only atomic operations write, which FXC takes to be unwritten. It runs before
/// `Structure`.
pub(super) fn zero_atomic_cells(program: &mut Program<'_>) -> Result<()> {
    let is_shared = |var: &Var| program[*var].class() == Some(StorageClass::Workgroup);
    if !program.globals.iter().any(is_shared) {
        return Ok(());
    }
    let mut is_unwritten = vec![false; program.variables.len()];
    program.lent_variables().for_each(|var| is_unwritten[var.index()] = true);
    program.walk(|stmt| {
        if let Stmt::Store { place, .. } = *stmt {
            program.root(place).into_iter().for_each(|var| is_unwritten[var.index()] = false);
        }
    });
    let cells =
        Vec::from_iter(program.globals.iter().copied().filter(|var| is_shared(var) && is_unwritten[var.index()]));
    if cells.is_empty() {
        return Ok(());
    }
    program.current = Some(program.entry.function);
    program.prepend_to_entry(|program| {
        for var in cells {
            let place = program.place(var);
            let zero = program.zero(program[var].ty);
            aggregates::store_parts(program, place, zero, &|program, place| program.is_aggregate(program[place].ty))?;
        }
        let barrier = program.intrinsic_with("GroupMemoryBarrierWithGroupSync", Ty::default(), &[], Effects::ALL);
        program.anchor(barrier);
        Ok(())
    })?;
    program.current = None;
    Ok(())
}

/// It runs after `Structure`.
pub(super) fn zero(program: &mut Program<'_>, hlsl: &Hlsl<'_>) -> Result<()> {
    let mut states = vec![State::default(); program.variables.len()];
    let may_get_zero = |program: &Program<'_>, var: Var| {
        let ty = program[var].ty;
        !program.is_opaque(ty) && !program.as_struct(ty).is_some_and(|handle| hlsl.semantics.contains_key(&handle))
    };
    let is_bare_global = |program: &Program<'_>, var: Var, state: State| {
        matches!(program[var].class(), Some(StorageClass::Private | StorageClass::Output))
            && program[var].initializer.is_none()
            && !state.has_whole_store
            && !hlsl.parameters.contains_key(&var)
    };

    // The statements alone tell which functions are worth a look at their expressions.
    let mut declare_bare_locals = SmallVec::<[Func; 8]>::new();
    for &function in &program.call_order {
        let mut has_bare_local = false;
        Stmt::walk(&program[function].body, &mut |stmt| match *stmt {
            Stmt::Declare { var, value: None } => has_bare_local |= may_get_zero(program, var),
            Stmt::Store { place, .. } => {
                if let Kind::Var(var) = program[place].kind {
                    states[var.index()].has_whole_store = true;
                }
            }
            _ => {}
        });
        if has_bare_local {
            declare_bare_locals.push(function);
        }
    }
    let has_bare_global = program.globals.iter().any(|&var| is_bare_global(program, var, states[var.index()]));
    let functions = if has_bare_global { &program.call_order[..] } else { &declare_bare_locals };
    if functions.is_empty() {
        return Ok(());
    }
    let mut walk = Walk { program, states, assigned: SmallVec::new() };
    for &function in functions {
        walk.branch(&program[function].body);
    }
    let states = walk.states;
    let needs_zero = |program: &Program<'_>, var: Var| {
        let state = states[var.index()];
        // Clearing an array takes an instruction for each element. The compilers insist on it only where they can follow each
        // element of a local one.
        let hides_gaps = if program[var].is_local() { state.has_indexed_store } else { state.has_any_store };
        let is_filled = || matches!(program[program[var].ty], Type::Array { .. }) && hides_gaps;
        state.is_read_unassigned && may_get_zero(program, var) && !is_filled()
    };

    for position in 0..program.globals.len() {
        let var = program.globals[position];
        if is_bare_global(program, var, states[var.index()]) && needs_zero(program, var) {
            zero_global(program, hlsl, var);
        }
    }
    if !(0..states.len()).map(Var::new).any(|var| program[var].is_local() && needs_zero(program, var)) {
        return Ok(());
    }
    program.for_each_body(|program, body| {
        Stmt::walk_mut(body, &mut |stmt| {
            if let Stmt::Declare { var, value: value @ None } = stmt
                && needs_zero(program, *var)
            {
                *value = Some(program.zero(program[*var].ty));
            }
        });
        Ok(())
    })
}

/// DXC mishandles the initializer of a static array or structure (see `copies::initialize_by_stores`), so there each
/// function that Direct3D calls starts with a store.
fn zero_global(program: &mut Program<'_>, hlsl: &Hlsl<'_>, var: Var) {
    let value = program.zero(program[var].ty);
    if hlsl.target.is_for_fxc() || program.is_library() || !program.is_aggregate(program[var].ty) {
        program[var].initializer = Some(value);
        return;
    }
    let place = program.place(var);
    for function in [program.entry.function].into_iter().chain(hlsl.patch_function) {
        // Only a declaration can spell these zeros.
        let zeros = program.add_variable(program[var].ty, Storage::Local);
        program[zeros].name = program.texts.intern("zeros");
        let declaration = Stmt::Declare { var: zeros, value: Some(value) };
        let store = Stmt::Store { place, value: program.read(zeros) };
        program[function].body.splice(0..0, [declaration, store]);
    }
}

impl<'a> Walk<'a, '_> {
    /// Walks statements that may not run, and gives the variables that they assign.
    fn branch(&mut self, block: &Block) -> SmallVec<[Var; 16]> {
        let before = self.assigned.len();
        block.iter().for_each(|stmt| self.stmt(stmt));
        let own = SmallVec::from_slice(&self.assigned[before..]);
        self.assigned.truncate(before);
        own.iter().for_each(|var: &Var| self.states[var.index()].is_assigned = false);
        own
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match *stmt {
            Stmt::Store { place, value } => {
                self.read(value);
                self.write(place);
            }
            Stmt::Declare { var, value: Some(value) } => {
                self.read(value);
                self.assign(var);
            }
            Stmt::If { condition, ref branches, .. } => {
                self.read(condition);
                let [mut accepted, rejected] = [0, 1].map(|side| self.branch(&branches[side]));
                match [0, 1].map(|side| branches[side].last().is_some_and(Stmt::is_jump)) {
                    [true, _] => accepted = rejected,
                    [false, true] => {}
                    [false, false] => {
                        accepted.sort_unstable();
                        accepted = rejected.into_iter().filter(|var| accepted.binary_search(var).is_ok()).collect();
                    }
                }
                accepted.into_iter().for_each(|var| self.assign(var));
            }
            _ => {
                if let Stmt::Loop(repeat) = stmt {
                    repeat.init.iter().for_each(|stmt| self.stmt(stmt));
                }
                stmt.operand().into_iter().for_each(|&expr| self.read(expr));
                if stmt.has_blocks() {
                    stmt.blocks().for_each(|inner| drop(self.branch(inner)));
                }
            }
        }
    }

    fn assign(&mut self, var: Var) {
        let state = &mut self.states[var.index()];
        state.has_whole_store = true;
        state.has_any_store = true;
        if !std::mem::replace(&mut state.is_assigned, true) {
            self.assigned.push(var);
        }
    }

    fn write(&mut self, mut place: Expr) {
        let program = self.program;
        if let Kind::Var(var) = program[place].kind {
            return self.assign(var);
        }
        let mut is_indexed = false;
        while let [base, indices @ ..] = program.args(place) {
            is_indexed |= indices.iter().any(|&index| program.as_literal(index).is_none());
            indices.iter().for_each(|&index| self.read(index));
            place = *base;
        }
        if let Kind::Var(var) = program[place].kind {
            let state = &mut self.states[var.index()];
            state.has_any_store = true;
            state.has_indexed_store |= is_indexed;
        }
    }

    fn read(&mut self, expr: Expr) {
        self.operands(&[expr], false);
    }

    /// Reads a list of operands. If their user `has_results`, it writes those that are places instead.
    fn operands<'p>(&mut self, mut operands: &'p [Expr], mut has_results: bool)
    where
        'a: 'p,
    {
        let program = self.program;
        while let [operand, ref rest @ ..] = *operands {
            operands = rest;
            if has_results && program.is_place(operand) {
                self.write(operand);
                continue;
            }
            let operand = program.skip_load(operand);
            let node = &program[operand];
            if let Kind::Var(var) = node.kind {
                let state = &mut self.states[var.index()];
                state.is_read_unassigned |= !state.is_assigned;
            } else if !program.is_constant(operand) {
                let gives_results = node.effects.writes() && matches!(node.kind, Kind::Intrinsic(_) | Kind::Method(_));
                if rest.is_empty() {
                    operands = program.args(operand);
                    has_results = gives_results;
                } else {
                    self.operands(program.args(operand), gives_results);
                }
            }
        }
    }
}
