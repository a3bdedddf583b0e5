//! Removes the arrays that are values, which C's arrays cannot be.
//!
//! Each gets a variable, and is copied element by element. Functions take and return them by reference. Only constants
//! are left, which are printed as braces.

use spirv_kit_grammar::{Effects, StorageClass};

use crate::collections::{HashMap, HashSet};
use crate::error::Result;
use crate::tree::{Expr, Flags, Func, Kind, Program, Stmt, Storage, Ty, Type, Var};

const REFERENCE: Storage = Storage::Reference(StorageClass::Function);

fn is_array(program: &Program<'_>, ty: Ty) -> bool {
    matches!(program[ty], Type::Array { .. }) && !program.is_opaque(ty)
}

/// Whether a value is an array, or is built from one.
fn holds_array(program: &Program<'_>, value: Expr) -> bool {
    let has_array_part = || program.args(value).iter().any(|&part| is_array(program, program[part].ty));
    is_array(program, program[value].ty) || program[value].kind == Kind::Construct && has_array_part()
}

/// Emits the stores that copy a value, none of which is of an array.
fn copy(program: &mut Program<'_>, target: Expr, value: Expr) -> Result<()> {
    if !holds_array(program, value) {
        program.store(target, value);
        return Ok(());
    }
    if program[value].kind == Kind::Construct {
        return (0..).zip(program.arg_list(value)).try_for_each(|(index, part)| {
            let place = program.part(target, index);
            copy(program, place, part)
        });
    }
    if program[value].kind != Kind::Load {
        // It is a part of another value, and is named anew for each element.
        program[value].flags.insert(Flags::INLINE);
    }
    program.for_each_part(program[value].ty, |program, index| {
        let place = program.element(target, index);
        let element = element_of(program, value, index);
        copy(program, place, element)
    })
}

fn element_of(program: &mut Program<'_>, array: Expr, index: Expr) -> Expr {
    if program[array].kind != Kind::Load {
        return program.element(array, index);
    }
    let place = program.element(program.arg(array, 0), index);
    program.load(place)
}

#[derive(Default)]
struct Arrays {
    /// The variables in a function that hold a value, and so do not change while that is in use.
    values: HashSet<Var>,
    /// The parameter through which each function gives its result.
    results: HashMap<Func, Var>,
}

pub(super) fn remove_values(program: &mut Program<'_>) -> Result<()> {
    let mut arrays = Arrays::default();
    program.call_order.clone().into_iter().for_each(|function| arrays.change_signature(program, function));
    program.rewrite(|program, expr| {
        // Functions share constants, so each user makes its own copy.
        let is_computed = program.current.is_some() && !program.is_constant(expr) && !program.is_place(expr);
        if is_computed { arrays.replace(program, expr) } else { Ok(expr) }
    })?;
    program.rewrite_statements(|program, stmt| {
        let result = program.current.and_then(|function| arrays.results.get(&function));
        match (stmt, result) {
            (Stmt::Store { place, value }, _) if is_array(program, program[place].ty) => copy(program, place, value)?,
            (Stmt::Return(Some(value)), Some(&result)) => {
                let place = program.place(result);
                copy(program, place, value)?;
                program.emit(Stmt::Return(None));
            }
            (other, _) => program.emit(other),
        }
        Ok(())
    })
}

impl Arrays {
    fn change_signature(&mut self, program: &mut Program<'_>, function: Func) {
        for parameter in program[function].parameters.clone() {
            if program[parameter].storage == Storage::Parameter && is_array(program, program[parameter].ty) {
                program[parameter].storage = REFERENCE;
                self.values.insert(parameter);
            }
        }
        if is_array(program, program[function].result) {
            let ty = std::mem::take(&mut program[function].result);
            let result = program.add_variable(ty, REFERENCE);
            program[result].name = program.texts.intern("result");
            program[function].parameters.push(result);
            program[function].is_pure = false;
            self.results.insert(function, result);
        }
    }

    fn new_variable(&mut self, program: &mut Program<'_>, ty: Ty) -> Expr {
        let place = program.temporary(ty);
        self.values.extend(program.root(place));
        place
    }

    /// A place in the function that holds a value from here on.
    fn place_of(&mut self, program: &mut Program<'_>, value: Expr) -> Result<Expr> {
        if program[value].kind == Kind::Load && program.root(value).is_some_and(|var| self.values.contains(&var)) {
            return Ok(program.arg(value, 0));
        }
        let place = self.new_variable(program, program[value].ty);
        copy(program, place, value)?;
        Ok(place)
    }

    /// What an expression becomes. If it is an array, that is a load of a place that does not change.
    fn replace(&mut self, program: &mut Program<'_>, expr: Expr) -> Result<Expr> {
        let [first, second, third] = program.operands(expr);
        let place = match program[expr].kind {
            Kind::Call(callee) => return self.call(program, expr, callee),
            Kind::Index if is_array(program, program[first].ty) => {
                let is_loaded = program[first].kind == Kind::Load;
                let array = if is_loaded { program.arg(first, 0) } else { self.place_of(program, first)? };
                program.element(array, second)
            }
            _ if !holds_array(program, expr) => return Ok(expr),
            Kind::Ternary => {
                let place = self.new_variable(program, program[expr].ty);
                let accept = program.block(|program| copy(program, place, second))?;
                let reject = program.block(|program| copy(program, place, third))?;
                program.emit(Stmt::branch(first, accept, reject));
                place
            }
            _ => self.place_of(program, expr)?,
        };
        Ok(program.load(place))
    }

    fn call(&mut self, program: &mut Program<'_>, call: Expr, callee: Func) -> Result<Expr> {
        for (position, argument) in program.arg_list(call).into_iter().enumerate() {
            if !program.is_place(argument) && is_array(program, program[argument].ty) {
                let place = self.place_of(program, argument)?;
                program.set_arg(call, position, place);
            }
        }
        if !self.results.contains_key(&callee) {
            return Ok(call);
        }
        let result = self.new_variable(program, program[call].ty);
        let mut arguments = program.arg_list(call);
        arguments.push(result);
        let call = program.add_with(Kind::Call(callee), Ty::default(), &arguments, Effects::ALL);
        program.anchor(call);
        Ok(program.load(result))
    }
}
