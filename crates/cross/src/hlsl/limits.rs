//! Refuses what FXC cannot compile, where that depends on how values flow.

use std::cell::OnceCell;

use smallvec::{SmallVec, smallvec};
use spirv_kit_grammar::{ExecutionModel, StorageClass};

use super::ShaderModel;
use super::dialect::Hlsl;
use super::variability::{Variabilities, Variability};
use super::{hints, legacy_position};
use crate::error::Result;
use crate::tree::{Base, BinaryOp, Block, Expr, Kind, Program, Stmt, Storage, Type, UnaryOp, Var};

/// Direct3D 9 holds integers as floats, which are exact up to here.
const LARGEST_LEGACY_INTEGER: u64 = 1 << 24;

/// The first thing found that needs a later model.
struct Excess {
    expr: Expr,
    model: ShaderModel,
    what: &'static str,
}

struct Checker<'a, 'm> {
    program: &'a Program<'m>,
    hlsl: &'a Hlsl<'a>,
    /// Few shaders need it.
    variabilities: OnceCell<Variabilities>,
    must_unroll: bool,
    /// The functions that every invocation calls.
    always_runs: SmallVec<[bool; 16]>,
}

/// It runs after `Structure`.
pub(super) fn fit(program: &mut Program<'_>, hlsl: &mut Hlsl<'_>) -> Result<()> {
    let mut must_unroll = false;
    if hlsl.target.is_for_fxc() {
        let always_runs = smallvec![false; program.functions.len()];
        let mut checker = Checker { program, hlsl, variabilities: OnceCell::new(), must_unroll, always_runs };
        let outcome = checker.run();
        must_unroll = checker.must_unroll;
        if let Err(Excess { expr, model, what }) = outcome {
            program.origin = program[expr].origin.or(Some(program.entry.origin));
            hlsl.target.need(program, model, what)?;
        }
    }
    hints::choose(program, &hlsl.target, must_unroll)
}

impl Checker<'_, '_> {
    fn run(&mut self) -> Result<(), Excess> {
        let program = self.program;
        let is_indexed = |var: &Var| matches!(program[program[*var].ty], Type::Array { .. });
        if self.hlsl.target.is_legacy()
            || !self.hlsl.target.has(ShaderModel::V5_1) && self.hlsl.resources.keys().any(is_indexed)
        {
            program.call_order.iter().try_for_each(|&function| self.block(&program[function].body))?;
        }
        if self.hlsl.target.is_legacy()
            && let Some(expr) = legacy_position::find_depth_read(program)
        {
            return Err(Excess { expr, model: ShaderModel::V4_0, what: "a fragment's depth and `w`" });
        }
        let mut sizes = program.entry.workgroup_size.into_iter().flatten();
        if program.entry.stage == ExecutionModel::GLCompute && sizes.any(|size| hints::known(program, size) > Some(1.0))
        {
            self.always_runs[program.entry.function.index()] = true;
            for &function in program.call_order.iter().rev() {
                if self.always_runs[function.index()] {
                    self.find_race(&program[function].body)?;
                }
            }
        }
        Ok(())
    }

    fn variability(&self, expr: Expr) -> Variability {
        if self.program.is_constant(expr) && !self.program.is_place(expr) {
            return Variability::Static;
        }
        self.variabilities.get_or_init(|| Variabilities::of(self.program, self.hlsl)).get(self.program, expr)
    }

    /// Whether a value is known while compiling, if need be by unrolling.
    fn resolves(&mut self, index: Expr) -> bool {
        let is_static = self.variability(index) == Variability::Static;
        self.must_unroll |= is_static && !self.program.is_constant(index);
        is_static
    }

    fn block(&mut self, block: &Block) -> Result<(), Excess> {
        for stmt in block {
            self.stmt(stmt)?;
            // FXC drops a branch that constants rule out before it looks for what the model lacks.
            let truth = match *stmt {
                Stmt::If { condition, .. } if self.hlsl.target.is_chosen => truth_by_default(self.program, condition),
                _ => None,
            };
            let mut blocks = stmt.blocks().zip([true, false].into_iter().cycle());
            blocks.try_for_each(|(inner, side)| if truth == Some(!side) { Ok(()) } else { self.block(inner) })?;
        }
        Ok(())
    }

    fn stmt(&mut self, stmt: &Stmt) -> Result<(), Excess> {
        let program = self.program;
        if let &Stmt::Store { mut place, .. } = stmt
            && self.hlsl.target.is_legacy()
        {
            while let [base, indices @ ..] = program.args(place) {
                if !indices.iter().all(|&index| self.resolves(index)) {
                    return Err(Excess { expr: place, model: ShaderModel::V4_0, what: "stores by a computed index" });
                }
                place = *base;
            }
        }
        stmt.exprs().try_for_each(|&expr| self.expr(expr))
    }

    fn expr(&mut self, expr: Expr) -> Result<(), Excess> {
        let program = self.program;
        let [base, index] = program.operands(expr);
        let excess = |model, what| Err(Excess { expr, model, what });
        match program[expr].kind {
            Kind::Index if self.is_array_of_resources(base) && !self.resolves(index) => {
                return excess(ShaderModel::V5_1, "computed indices into arrays of resources");
            }
            _ if !self.hlsl.target.is_legacy() => {}
            _ if works_on_bits(program, expr) && reads_variable(program, expr) => {
                return excess(ShaderModel::V4_0, "operations on bits");
            }
            _ if !self.hlsl.target.is_chosen && is_too_large_for_float(program, expr) => {
                return excess(ShaderModel::V4_0, "integers of more than 24 bits");
            }
            _ => {}
        }
        if program.is_constant(expr) && program.is_aggregate(program[expr].ty) {
            return Ok(());
        }
        program.args(expr).iter().try_for_each(|&arg| self.expr(arg))
    }

    fn is_array_of_resources(&self, place: Expr) -> bool {
        let is_resource = |var| self.hlsl.resources.contains_key(&var) && !self.hlsl.structured.contains(&var);
        self.program.root(place).is_some_and(is_resource) || self.hlsl.is_structured_buffer(self.program, place)
    }

    /// FXC refuses a store that every invocation makes to one address, each with a value of its own (X3694).
    fn find_race(&mut self, block: &Block) -> Result<(), Excess> {
        let program = self.program;
        for stmt in block {
            let store = match *stmt {
                Stmt::Value(expr) => match (program[expr].kind, program.args(expr)) {
                    (Kind::Call(callee), _) => {
                        self.always_runs[callee.index()] = true;
                        None
                    }
                    (Kind::Method(name), &[_, address, value]) if program.texts[name].starts_with("Store") => {
                        Some((address, value))
                    }
                    _ => None,
                },
                Stmt::Store { place, value } => {
                    let is_shared =
                        program.root(place).is_some_and(|var| program[var].class() == Some(StorageClass::Workgroup));
                    is_shared
                        .then(|| (program.arg(place, 1), value))
                        .filter(|_| matches!(program[place].kind, Kind::Var(_)))
                }
                _ => None,
            };
            if let Some((address, value)) = store
                && self.variability(address) < Variability::Varying
                && self.variability(value) == Variability::Varying
            {
                let what = "a race in which all invocations store to one address";
                return Err(Excess { expr: value, model: ShaderModel::V6_0, what });
            }
            if Stmt::any_returns(std::slice::from_ref(stmt)) {
                break;
            }
        }
        Ok(())
    }
}

fn is_too_large_for_float(program: &Program<'_>, expr: Expr) -> bool {
    let number = program.number_of(expr);
    let is_large = |bits| number.sign_extend(bits).unsigned_abs() > LARGEST_LEGACY_INTEGER;
    program.as_literal(expr).is_some_and(is_large) && number.base != Base::Float
}

fn works_on_bits(program: &Program<'_>, expr: Expr) -> bool {
    use BinaryOp::{BitAnd, BitOr, BitXor, ShiftLeft, ShiftRight};
    match program[expr].kind {
        Kind::Binary(BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight) | Kind::Unary(UnaryOp::Complement) => true,
        Kind::Intrinsic(name) => matches!(&program.texts[name], "asfloat" | "asint" | "asuint"),
        _ => false,
    }
}

pub(super) fn reads_variable(program: &Program<'_>, expr: Expr) -> bool {
    program.any_within(
        expr,
        &mut |inner| matches!(program[inner].kind, Kind::Var(var) if program[var].storage != Storage::Constant),
    )
}

/// The value of a simple condition on constants, with those for specialization at their defaults.
fn truth_by_default(program: &Program<'_>, condition: Expr) -> Option<bool> {
    let [left, right] = program.operands(condition);
    match program[condition].kind {
        Kind::Binary(BinaryOp::Equal) => Some(hints::known(program, left)? == hints::known(program, right)?),
        Kind::Binary(BinaryOp::NotEqual) => Some(hints::known(program, left)? != hints::known(program, right)?),
        Kind::Unary(UnaryOp::Not) => truth_by_default(program, left).map(|truth| !truth),
        _ => hints::known(program, condition).map(|value| value != 0.0),
    }
}
