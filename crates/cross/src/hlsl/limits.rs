//! Refuses what FXC cannot compile, where that depends on how values flow.

use std::cell::OnceCell;

use spirv_kit_grammar::{BuiltIn, ExecutionModel, StorageClass};

use super::ShaderModel;
use super::dialect::Hlsl;
use super::hints;
use super::variability::{Variabilities, Variability};
use crate::error::Result;
use crate::tree::{Base, Block, Expr, Kind, Program, Stmt, Type, Var};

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
    always_runs: Vec<bool>,
}

/// It runs after `Structure`.
pub(super) fn fit(program: &mut Program<'_>, hlsl: &mut Hlsl<'_>) -> Result<()> {
    let mut must_unroll = false;
    if hlsl.target.is_for_fxc() {
        let always_runs = vec![false; program.functions.len()];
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
            let mut outcome = Ok(());
            program.walk(|stmt| {
                if outcome.is_ok() {
                    outcome = self.stmt(stmt);
                }
            });
            outcome?;
        }
        if program.entry.stage == ExecutionModel::GLCompute {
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
        self.variabilities.get_or_init(|| Variabilities::of(self.program)).get(self.program, expr)
    }

    /// Whether an index is known while compiling, if need be by unrolling.
    fn resolves(&mut self, index: Expr) -> bool {
        let is_static = self.variability(index) == Variability::Static;
        self.must_unroll |= is_static && !self.program.is_constant(index);
        is_static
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
            Kind::Swizzle(components) if self.is_position(base) && components.as_slice().iter().all(|&it| it < 2) => {
                return Ok(());
            }
            Kind::Load if self.is_position(base) || self.is_position(program.arg(base, 0)) => {
                let picks_x_or_y =
                    matches!(program[base].kind, Kind::Swizzle(it) if it.as_slice().iter().all(|&it| it < 2));
                return if picks_x_or_y { Ok(()) } else { excess(ShaderModel::V4_0, "a fragment's depth and `w`") };
            }
            Kind::Literal(bits) if !self.hlsl.target.is_chosen && program.number_of(expr).base != Base::Float => {
                if program.number_of(expr).sign_extend(bits.0).unsigned_abs() > LARGEST_LEGACY_INTEGER {
                    return excess(ShaderModel::V4_0, "integers of more than 24 bits");
                }
            }
            _ => {}
        }
        if program.is_constant(expr) && program.is_aggregate(program[expr].ty) {
            return Ok(());
        }
        program.args(expr).iter().try_for_each(|&arg| self.expr(arg))
    }

    fn is_position(&self, expr: Expr) -> bool {
        let built_in = self.program.as_variable(expr).and_then(|var| self.program[var].decorations.built_in());
        built_in == Some(BuiltIn::FragCoord)
    }

    fn is_array_of_resources(&self, place: Expr) -> bool {
        self.program.root(place).is_some_and(|var| self.hlsl.resources.contains_key(&var))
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
                let what = "a store of different values to one address by all invocations";
                return Err(Excess { expr: value, model: ShaderModel::V6_0, what });
            }
            if Stmt::any_returns(std::slice::from_ref(stmt)) {
                break;
            }
        }
        Ok(())
    }
}
