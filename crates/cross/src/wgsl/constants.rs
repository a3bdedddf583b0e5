//! Keeps WGSL from computing, before the shader runs, what it would refuse then.
//!
//! A division by zero, an overflow or an index out of bounds is an error in a constant expression, even in code that
//! never runs. In SPIR-V it is at worst an undefined value. A `let` makes the operand a value of the running shader.

use smallvec::SmallVec;
use spirv_kit_grammar::{Decoration, Op, StorageClass};

use super::{Wgsl, WgslOverride};
use crate::collections::{HashMap, HashSet};
use crate::error::Result;
use crate::transform::initializers;
use crate::tree::{
    Base, BinaryOp, Block, Expr, Kind, Length, Number, Program, Stmt, Storage, Type, UnaryOp, Usage, Var,
};

/// The largest number that `@id` takes.
const MAX_OVERRIDE_ID: u32 = 65535;

/// When WGSL computes an expression.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    ShaderCreation,
    PipelineCreation,
    Execution,
}

struct Phases<'w> {
    overrides: &'w mut HashMap<Var, Option<u32>>,
    known: Vec<Option<Phase>>,
}

pub(super) fn defer(program: &mut Program<'_>, wgsl: &mut Wgsl<'_>) -> Result<()> {
    let mut phases = Phases { overrides: &mut wgsl.overrides, known: vec![None; program.expr_count()] };
    phases.place_constants(program)?;
    // Few shaders have any, and this look costs less than a walk.
    if !(1..program.expr_count()).any(|index| phases.may_be_risky(program, Expr::new(index))) {
        return Ok(());
    }
    let mut prologues = vec![Block::new(); program.functions.len()];
    program.rewrite(|program, expr| {
        if let Some(function) = program.current
            && let Some(position) = phases.risky_operand(program, expr)
        {
            let operand = program.arg(expr, position);
            let place = program.temporary(program[operand].ty);
            let store = Stmt::Store { place, value: operand };
            // Branches can share a place, so its first use need not come before the others.
            if program.is_place(expr) {
                prologues[function.index()].push(store)
            } else {
                program.emit(store)
            }
            let deferred = program.load(place);
            program.set_arg(expr, position, deferred);
            phases.known[expr.index()] = Some(Phase::Execution);
        }
        Ok(expr)
    })?;
    for (function, prologue) in program.functions.iter_mut().zip(prologues) {
        function.body.splice(0..0, prologue);
    }
    Ok(())
}

impl Phases<'_> {
    /// Makes each named constant a `const`, an `override` or a private variable.
    fn place_constants(&mut self, program: &mut Program<'_>) -> Result<()> {
        let sizes = sizes(program);
        let needed_early = sources_of(program, &sizes);
        let mut computed_late = HashSet::default();
        let mut taken_ids = HashSet::default();
        for var in program.globals.clone() {
            let Some(initializer) = program[var].initializer else { continue };
            let is_open = program[var].decorations.has(Decoration::SpecId);
            let mut phase = if is_open { Phase::PipelineCreation } else { self.of(program, initializer) };
            // A size has to be known when the pipeline is created, so there it may fail for the host's values.
            let may_fail_late = needed_early.contains(&var);
            if program.any_within(initializer, &mut |expr| self.fails_in_initializer(program, expr, may_fail_late)) {
                phase = Phase::Execution;
            }
            let is_scalar = program.as_number(program[var].ty).is_some_and(Number::is_scalar);
            match (program[var].storage, phase) {
                (Storage::Constant, Phase::ShaderCreation) => {}
                (Storage::Constant, Phase::PipelineCreation) if is_scalar => {
                    // SPIR-V lets constants share an id, and WGSL does not.
                    let id = program[var].decorations.get(Decoration::SpecId);
                    self.overrides.insert(var, id.filter(|&id| id <= MAX_OVERRIDE_ID && taken_ids.insert(id)));
                }
                _ => program[var].storage = Storage::Global(StorageClass::Private),
            }
            if phase == Phase::Execution {
                computed_late.insert(var);
            }
        }
        if sizes.into_iter().any(|size| self.of(program, size) == Phase::Execution) {
            program.origin = Some(program.entry.origin);
            return Err(
                program.unsupported("WGSL cannot compute the size of the workgroup or its arrays from overrides")
            );
        }
        if computed_late.is_empty() {
            return Ok(());
        }
        initializers::to_stores(program, |var, _| computed_late.contains(&var))
    }

    fn fails_in_initializer(&mut self, program: &Program<'_>, expr: Expr, may_fail_late: bool) -> bool {
        self.risky_operand(program, expr).is_some_and(|position| {
            let has_bad_literal =
                position > 0 && self.of(program, program.arg(expr, position)) == Phase::ShaderCreation;
            !may_fail_late || has_bad_literal || self.of(program, expr) == Phase::ShaderCreation
        })
    }

    #[inline]
    fn of(&mut self, program: &Program<'_>, expr: Expr) -> Phase {
        self.known.get(expr.index()).copied().flatten().unwrap_or_else(|| self.compute(program, expr))
    }

    #[inline(never)]
    fn compute(&mut self, program: &Program<'_>, expr: Expr) -> Phase {
        let phase = match program[expr].kind {
            Kind::Literal(bits) if !is_finite(program.number_of(expr), bits.0) => Phase::Execution,
            Kind::Var(var) if program[var].storage != Storage::Constant => Phase::Execution,
            Kind::Var(var) if self.overrides.contains_key(&var) => Phase::PipelineCreation,
            Kind::Call(_) | Kind::Word(_) => Phase::Execution,
            _ if !program[expr].effects.is_pure() => Phase::Execution,
            _ => {
                program.args(expr).iter().fold(Phase::ShaderCreation, |latest, &arg| latest.max(self.of(program, arg)))
            }
        };
        if let Some(known) = self.known.get_mut(expr.index()) {
            *known = Some(phase);
        }
        phase
    }

    /// Whether an expression, in use or not, has an operand to defer. It must be asked in the order of their making.
    fn may_be_risky(&mut self, program: &Program<'_>, expr: Expr) -> bool {
        // Lowering has replaced every other instruction.
        let is_replaced = || matches!(program[expr].kind, Kind::Op(op) if op != Op::Bitcast);
        self.risky_operand(program, expr).is_some() && !is_replaced()
    }

    /// The position of an operand that has to be deferred.
    #[inline(always)]
    fn risky_operand(&mut self, program: &Program<'_>, expr: Expr) -> Option<usize> {
        // Operands come first in a walk, so asking for each expression keeps the recursion shallow.
        let phase = self.of(program, expr);
        if matches!(
            program[expr].kind,
            Kind::Literal(_) | Kind::Var(_) | Kind::Load | Kind::Member(_) | Kind::Swizzle(_) | Kind::Construct
        ) {
            return None;
        }
        if let Some(position) = self.risky_alone(program, expr) {
            return Some(position);
        }
        (phase != Phase::Execution && !cannot_fail(program, expr, phase)).then_some(0)
    }

    /// The same among the operands that WGSL checks even if the others are not known.
    #[inline(never)]
    fn risky_alone(&mut self, program: &Program<'_>, expr: Expr) -> Option<usize> {
        let all = |position: usize, test: &dyn Fn(f64) -> bool| {
            values(program, program.arg(expr, position)).is_some_and(|values| values.into_iter().all(test))
        };
        let pairwise = |position: usize, test: &dyn Fn(f64, f64) -> bool| {
            let [first, second] = [position, position + 1].map(|position| values(program, program.arg(expr, position)));
            first.zip(second).is_some_and(|(first, second)| first.into_iter().zip(second).all(|(a, b)| test(a, b)))
        };
        let mut is_early = |position: usize| self.of(program, program.arg(expr, position)) != Phase::Execution;
        let (position, is_risky) = match program[expr].kind {
            Kind::Binary(BinaryOp::Div | BinaryOp::Rem) if program.number_of(expr).is_integer() => {
                (1, is_early(1) && !all(1, &|divisor| divisor != 0.0))
            }
            Kind::Binary(BinaryOp::ShiftLeft | BinaryOp::ShiftRight) => {
                (1, is_early(1) && !all(1, &|count| count < 32.0))
            }
            Kind::Index => {
                let whole = program[program.arg(expr, 0)].ty;
                let least_count = if program.is_unsized(whole) { u32::MAX } else { 1 };
                let count = f64::from(program.part_count(whole).unwrap_or(least_count));
                (1, is_early(1) && !all(1, &|index| (0.0..count).contains(&index)))
            }
            Kind::Intrinsic(name) => match &program.texts[name] {
                "clamp" => (1, is_early(1) && is_early(2) && !pairwise(1, &|low, high| low <= high)),
                "smoothstep" => (0, is_early(0) && is_early(1) && !pairwise(0, &|low, high| low < high)),
                "extractBits" => {
                    (1, is_early(1) && is_early(2) && !pairwise(1, &|offset, count| offset + count <= 32.0))
                }
                "insertBits" => {
                    (2, is_early(2) && is_early(3) && !pairwise(2, &|offset, count| offset + count <= 32.0))
                }
                "ldexp" => {
                    let largest = if program.number_of(expr).bits == 16 { 16.0 } else { 128.0 };
                    (1, is_early(1) && !all(1, &|exponent| exponent <= largest))
                }
                name if name.starts_with("subgroupShuffle") => (1, is_early(1) && !all(1, &|lane| lane < 128.0)),
                _ => return None,
            },
            _ => return None,
        };
        is_risky.then_some(position)
    }
}

/// Whether an expression of constants or overrides has a value whatever they are.
fn cannot_fail(program: &Program<'_>, expr: Expr, phase: Phase) -> bool {
    use BinaryOp::{Add, And, BitAnd, BitOr, BitXor, Mul, Or, ShiftRight, Sub};
    let result = program.number_of(expr);
    // Literals alone are abstract numbers, which do not wrap round. An override has a concrete type.
    let wraps = phase == Phase::PipelineCreation && result.is_integer();
    match program[expr].kind {
        Kind::Binary(Add | Sub | Mul | ShiftRight) => wraps,
        Kind::Binary(BinaryOp::Div | BinaryOp::Rem) => wraps && result.base == Base::Uint,
        Kind::Binary(op) => op.is_comparison() || matches!(op, And | Or | BitAnd | BitOr | BitXor),
        Kind::Unary(UnaryOp::Negate) => wraps || result.base == Base::Float,
        Kind::Convert => wraps || result.bits == 32 && !result.is_integer(),
        Kind::Op(Op::Bitcast) => result.is_integer() && program.number_of(program.arg(expr, 0)).base == Base::Float,
        Kind::Intrinsic(_) | Kind::Op(_) => false,
        _ => true,
    }
}

/// Whether WGSL has a literal for a scalar.
pub(super) fn is_finite(number: Number, bits: u64) -> bool {
    number.base != Base::Float || value_of(number, bits).is_finite()
}

fn value_of(number: Number, bits: u64) -> f64 {
    match (number.base, number.bits) {
        (Base::Float, 16) => half::f16::from_bits(bits as u16).into(),
        (Base::Float, _) => f32::from_bits(bits as u32).into(),
        (Base::Int, _) => number.sign_extend(bits) as f64,
        _ => bits as f64,
    }
}

/// The components of a scalar or vector of literals.
pub(super) fn values(program: &Program<'_>, expr: Expr) -> Option<SmallVec<[f64; 4]>> {
    let scalar = |expr: Expr| {
        let named = program.as_variable(expr).map(|var| &program[var]);
        let fixed =
            named.filter(|named| named.storage == Storage::Constant && !named.decorations.has(Decoration::SpecId));
        let bits = program.as_literal(fixed.and_then(|fixed| fixed.initializer).unwrap_or(expr))?;
        Some(value_of(program.number_of(expr), bits))
    };
    let is_built = matches!(program[expr].kind, Kind::Construct);
    if !is_built && program.number_of(expr).is_scalar() {
        return scalar(expr).map(|value| SmallVec::from_buf_and_len([value; 4], 1));
    }
    let parts = if is_built { program.args(expr) } else { std::slice::from_ref(&expr) };
    // One part stands for all the components.
    parts.iter().cycle().take(program.number_of(expr).components.into()).map(|&part| scalar(part)).collect()
}

/// The size of the workgroup, and the lengths of its arrays that are not fixed.
fn sizes(program: &mut Program<'_>) -> Vec<Expr> {
    let mut sizes = Vec::from_iter(program.entry.workgroup_size.into_iter().flatten());
    for position in 0..program.globals.len() {
        if let Type::Array { length: Length::Constant(length), .. } = program[program[program.globals[position]].ty] {
            sizes.push(program.read(length));
        }
    }
    sizes
}

/// The constants that some expressions are computed from.
fn sources_of(program: &Program<'_>, exprs: &[Expr]) -> HashSet<Var> {
    let mut sources = HashSet::default();
    let mut seen = HashSet::default();
    let mut pending = Vec::from_iter(exprs.iter().copied().filter(|&expr| program.as_literal(expr).is_none()));
    while let Some(expr) = pending.pop() {
        if !seen.insert(expr) {
            continue;
        }
        if let Kind::Var(var) = program[expr].kind {
            sources.insert(var);
            pending.extend(program[var].initializer);
        }
        pending.extend(program.args(expr));
    }
    sources
}

pub(super) fn list_overrides(program: &Program<'_>, usage: &Usage, wgsl: &Wgsl<'_>) -> Vec<WgslOverride> {
    let describe = |&var: &Var| {
        let id = program[var].decorations.get(Decoration::SpecId)?;
        let name = program.texts[program[var].name].to_owned();
        let key = wgsl.overrides.get(&var)?.map_or_else(|| name.clone(), |id| id.to_string());
        Some(WgslOverride { id, name, key })
    };
    let mut overrides = Vec::from_iter(usage.globals.iter().filter_map(describe));
    overrides.sort_by_key(|own| own.id);
    overrides
}
