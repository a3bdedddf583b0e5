//! What holds of the tree after every step, whatever the target.
//!
//! The tree does not know the target's own functions and types, so their operands are not judged.

use super::{BinaryOp, Expr, Form, Func, Kind, Number, Program, Stmt, Ty, Type, Var};

/// What is wrong, in the words of a dump.
type Verdict = Result<(), String>;

macro_rules! require {
    ($condition:expr, $($flaw:tt)*) => {
        if !$condition {
            return Err(format!($($flaw)*));
        }
    };
}

/// The statements around the current one.
#[derive(Clone, Copy, Default)]
struct Around {
    has_loop: bool,
    has_loop_or_switch: bool,
}

struct Verifier<'p, 'm> {
    program: &'p Program<'m>,
    /// `None` for the initializers of globals.
    function: Option<Func>,
    /// Where each function stands in the order of printing.
    positions: Vec<Option<usize>>,
    is_verified: Vec<bool>,
    /// The function that uses each local.
    owners: Vec<Option<Func>>,
    is_declared: Vec<bool>,
}

impl Program<'_> {
    pub(crate) fn verify(&self) -> Verdict {
        let mut verifier = Verifier {
            program: self,
            function: None,
            positions: vec![None; self.functions.len()],
            is_verified: vec![false; self.expr_count()],
            owners: vec![None; self.variables.len()],
            is_declared: vec![false; self.variables.len()],
        };
        require!(self.emitted.is_empty(), "{} statements were emitted into no block", self.emitted.len());
        for initializer in self.globals.iter().filter_map(|&var| self[var].initializer) {
            verifier.expr(initializer)?;
        }
        for (position, &function) in self.call_order.iter().enumerate() {
            verifier.function = Some(function);
            let verdict = verifier.block(&self[function].body, Around::default());
            verdict.map_err(|flaw| format!("{flaw}, in {}", self.show_function(function)))?;
            verifier.positions[function.index()] = Some(position);
        }
        Ok(())
    }
}

impl Verifier<'_, '_> {
    fn block(&mut self, block: &[Stmt], around: Around) -> Verdict {
        block.iter().try_for_each(|stmt| self.stmt(stmt, around))
    }

    fn stmt(&mut self, stmt: &Stmt, around: Around) -> Verdict {
        let program = self.program;
        if let Stmt::Loop(repeat) = stmt {
            // What a `for` declares is in scope in its test.
            self.block(&repeat.init, around)?;
        }
        stmt.exprs().try_for_each(|&expr| self.expr(expr))?;
        match *stmt {
            Stmt::Store { place, value } => {
                require!(self.is_writable(place), "{} is stored to, and is no place", program.show_expr(place));
                self.expect(value, program[place].ty)
            }
            Stmt::Declare { var, value } => {
                self.is_declared[var.index()] = true;
                value.map_or(Ok(()), |value| self.expect(value, program[var].ty))
            }
            Stmt::If { condition, ref branches, .. } => {
                self.expect_condition(condition)?;
                branches.iter().try_for_each(|branch| self.block(branch, around))
            }
            Stmt::Loop(ref repeat) => {
                stmt.exprs().try_for_each(|&test| self.expect_condition(test))?;
                let inside = Around { has_loop: true, has_loop_or_switch: true };
                self.block(&repeat.body, inside)?;
                self.block(&repeat.continuing, inside)
            }
            Stmt::Switch { selector, ref cases, .. } => {
                let is_integer = program.number_of(selector).is_integer();
                require!(is_integer, "the selector {} is no integer", program.show_expr(selector));
                let inside = Around { has_loop_or_switch: true, ..around };
                cases.iter().try_for_each(|case| self.block(&case.body, inside))
            }
            Stmt::Break if !around.has_loop_or_switch => Err("a break stands in no loop or switch".into()),
            Stmt::Continue if !around.has_loop => Err("a continue stands in no loop".into()),
            Stmt::Return(Some(value)) => self.expect(value, program[self.function.unwrap_or_default()].result),
            _ => Ok(()),
        }
    }

    /// A target can also write through what its own functions give, such as a texel or a reference.
    fn is_writable(&self, place: Expr) -> bool {
        let mut base = place;
        while matches!(self.program[base].kind, Kind::Member(_) | Kind::Index | Kind::Swizzle(_) | Kind::Field(_)) {
            base = self.program.arg(base, 0);
        }
        self.program.is_place(base)
            || self.program.is_opaque(self.program[base].ty)
            || matches!(self.program[base].kind, Kind::Intrinsic(_) | Kind::Method(_) | Kind::Word(_))
    }

    /// Whether the target may take one type for the other.
    fn agree(&self, found: Ty, needed: Ty) -> bool {
        let program = self.program;
        let is_known = |ty| !matches!(program[program.innermost(ty)], Type::Word(_)) && !program.is_opaque(ty);
        let are_alike = match (program[found], program[needed]) {
            (Type::Array { element: a, length: m, .. }, Type::Array { element: b, length: n, .. }) => {
                m == n && self.agree(a, b)
            }
            _ => found == needed,
        };
        are_alike || !is_known(found) || !is_known(needed)
    }

    fn expect(&self, value: Expr, needed: Ty) -> Verdict {
        let program = self.program;
        let found = program[value].ty;
        require!(
            self.agree(found, needed),
            "{} has the type {}, where {} is needed",
            program.show_expr(value),
            program.show_type(found),
            program.show_type(needed)
        );
        Ok(())
    }

    fn expect_condition(&self, condition: Expr) -> Verdict {
        let is_boolean = self.program.type_of(condition) == Type::Number(Number::BOOL);
        require!(is_boolean, "the condition {} is no Boolean", self.program.show_expr(condition));
        Ok(())
    }

    /// Walks with a stack of its own, since a chain of expressions can be as long as the module.
    fn expr(&mut self, root: Expr) -> Verdict {
        let mut pending = vec![root];
        while let Some(expr) = pending.pop() {
            require!(expr != Expr::default(), "an operand of {} is missing", self.program.show_expr(root));
            if let Kind::Var(var) = self.program[expr].kind {
                self.variable(var)?;
            } else if !std::mem::replace(&mut self.is_verified[expr.index()], true) {
                self.node(expr).map_err(|flaw| format!("{flaw}, in {}", self.program.show_expr(expr)))?;
                pending.extend(self.program.args(expr));
            }
        }
        Ok(())
    }

    fn variable(&mut self, var: Var) -> Verdict {
        let program = self.program;
        if !program[var].is_local() {
            return Ok(());
        }
        let name = || program.show_variable(var);
        let Some(function) = self.function else { return Err(format!("an initializer uses the local {}", name())) };
        let owner = *self.owners[var.index()].get_or_insert(function);
        require!(owner == function, "the local {} is also used in {}", name(), program.show_function(owner));
        let is_declared = program.form == Form::Graph || self.is_declared[var.index()];
        require!(is_declared, "the local {} is used before its declaration", name());
        Ok(())
    }

    fn node(&self, expr: Expr) -> Verdict {
        let program = self.program;
        let node = &program[expr];
        let args = program.args(expr);
        match (node.kind, args) {
            (Kind::Load, &[place]) => {
                require!(self.is_writable(place), "what is loaded is no place");
                self.expect(place, node.ty)
            }
            (Kind::Member(index), &[whole]) => match program.members(program[whole].ty).get(index as usize) {
                Some(member) => self.expect(expr, member.ty),
                None => Err("there is no such member".into()),
            },
            (Kind::Index, &[_, index]) => {
                let is_number = program.as_number(program[index].ty).is_some_and(Number::is_integer);
                require!(is_number, "the index is no integer");
                Ok(())
            }
            (Kind::Swizzle(swizzle), &[vector]) => {
                let count = program.as_number(program[vector].ty).map_or(4, |number| number.components);
                require!(swizzle.as_slice().iter().all(|&component| component < count), "there is no such component");
                Ok(())
            }
            (Kind::Binary(op), &[left, right]) => self.binary(op, left, right),
            (Kind::Ternary, &[condition, if_true, if_false]) => {
                self.expect_condition(condition)?;
                self.expect(if_true, node.ty)?;
                self.expect(if_false, node.ty)
            }
            (Kind::Call(callee), _) => {
                require!(self.positions[callee.index()].is_some(), "the callee is not printed before its caller");
                let parameters = &program[callee].parameters;
                require!(parameters.len() == args.len(), "the callee has {} parameters", parameters.len());
                Ok(())
            }
            (Kind::Unary(_) | Kind::Convert | Kind::Deref | Kind::AddressOf | Kind::Field(_), [_]) => Ok(()),
            (Kind::Literal(_) | Kind::Zero | Kind::String(_) | Kind::Word(_), []) => Ok(()),
            (Kind::Construct | Kind::Op(_) | Kind::Glsl(_) | Kind::Ext(..) | Kind::Intrinsic(_), _) => Ok(()),
            (Kind::Method(_), [_, ..]) => Ok(()),
            _ => Err(format!("{} operands do not fit", args.len())),
        }
    }

    /// No language converts operands as another does, so the tree has every conversion.
    fn binary(&self, op: BinaryOp, left: Expr, right: Expr) -> Verdict {
        let program = self.program;
        let (Some(left), Some(right)) = (program.as_number(program[left].ty), program.as_number(program[right].ty))
        else {
            return Ok(());
        };
        if matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight) {
            require!(left.is_integer() && right.is_integer(), "a shift needs integers");
        } else {
            require!(left.with_components(1) == right.with_components(1), "the operands have different components");
        }
        let are_vectors = [left, right].iter().all(|number| !number.is_scalar() && !number.is_matrix());
        require!(!are_vectors || left.components == right.components, "the operands have different lengths");
        Ok(())
    }
}
