//! HLSL builds arrays and structures only in initializers, cannot choose between them, and returns no array.

use spirv_kit_grammar::StorageClass;

use crate::collections::{HashMap, HashSet};
use crate::error::Result;
use crate::transform::aggregates;
use crate::tree::{Expr, Flags, Func, Kind, Node, Program, Stmt, Storage, Ty, Type};

pub(super) fn simplify(program: &mut Program<'_>) -> Result<()> {
    return_arrays_by_parameter(program)?;
    if !builds_aggregates(program) {
        return Ok(());
    }
    aggregates::spell_zeros(program)?;
    let mut constants = HashMap::default();
    if may_need_names(program) {
        name_operands(program, &mut constants)?;
    }
    program.rewrite_actions(|program, mut stmt| {
        stmt.exprs_mut().for_each(|expr| *expr = name_constant(program, &mut constants, *expr));
        match stmt {
            Stmt::Store { place, value } if is_built(program, value) => {
                program.anchor(value);
                store_parts(program, place, value)?;
            }
            other => program.emit(other),
        }
        Ok(())
    })
}

/// Whether an array or structure may be chosen, or be built for more than one store or one other constructor. Unlike
/// [`find_shared`] this needs no walk, and counts the expressions that are out of use.
fn may_need_names(program: &Program<'_>) -> bool {
    let mut is_taken = vec![false; program.expr_count()];
    let mut takes_again = |value: Expr| std::mem::replace(&mut is_taken[value.index()], true);
    for user in program.exprs_where(|node| !node.flags.intersects(Flags::CONSTANT)) {
        let node = &program[user];
        if matches!(node.kind, Kind::Ternary) && program.is_aggregate(node.ty) {
            return true;
        }
        for &operand in program.args_of(node).iter().filter(|&&operand| is_built(program, operand)) {
            if !matches!(node.kind, Kind::Construct) || program.is_constant(operand) || takes_again(operand) {
                return true;
            }
        }
    }
    let is_computed = |value: Expr| is_built(program, value) && !program.is_constant(value);
    let mut is_shared = false;
    program.walk(|stmt| match *stmt {
        Stmt::Store { value, .. } if is_computed(value) => is_shared |= takes_again(value),
        Stmt::Return(Some(value)) => is_shared |= is_computed(value),
        _ => {}
    });
    is_shared
}

/// Puts constant constructors that are operands in named constants, and choices and shared constructors in variables.
fn name_operands(program: &mut Program<'_>, constants: &mut HashMap<Expr, Expr>) -> Result<()> {
    let needs_variable = find_shared(program)?;
    let may_change = |program: &Program<'_>, node: &Node| {
        !node.flags.intersects(Flags::CONSTANT)
            && (program.is_aggregate(node.ty) || program.args_of(node).iter().any(|&arg| is_built(program, arg)))
    };
    program.rewrite_where(may_change, |program, expr| {
        if program.current.is_none() {
            return Ok(expr);
        }
        for index in 0..program.args(expr).len() {
            let arg = name_constant(program, constants, program.arg(expr, index));
            program.set_arg(expr, index, arg);
        }
        let ty = program[expr].ty;
        if !program.is_aggregate(ty) || !matches!(program[expr].kind, Kind::Ternary) && !needs_variable[expr.index()] {
            return Ok(expr);
        }
        let place = program.temporary(ty);
        let [condition, left, right] = program.operands(expr);
        if matches!(program[expr].kind, Kind::Ternary) {
            let [accept, reject] = [left, right].map(|value| vec![Stmt::Store { place, value }]);
            program.emit(Stmt::branch(condition, accept, reject));
        } else {
            store_parts(program, place, expr)?;
        }
        Ok(program.load(place))
    })
}

/// Whether an array or structure is built or chosen anywhere but in the initializer of a constant.
fn builds_aggregates(program: &Program<'_>) -> bool {
    let builds = |node: &Node| {
        matches!(node.kind, Kind::Construct | Kind::Zero | Kind::Ternary) && program.is_aggregate(node.ty)
    };
    if !program.has_node(builds) {
        return false;
    }
    let constants = program.globals.iter().map(|&var| &program[var]).filter(|it| it.storage == Storage::Constant);
    let initializers: HashSet<Expr> =
        constants.filter_map(|it| it.initializer).filter(|&value| is_built(program, value)).collect();
    program.exprs_where(builds).any(|expr| !initializers.contains(&expr))
}

#[inline]
pub(super) fn is_built(program: &Program<'_>, expr: Expr) -> bool {
    matches!(program[expr].kind, Kind::Construct) && program.is_aggregate(program[expr].ty)
}

/// Marks each constructor that is more than a part of one other, or the value of one store.
fn find_shared(program: &mut Program<'_>) -> Result<Vec<bool>> {
    let mut uses = vec![0u8; program.expr_count()];
    let mut count = |expr: Expr, is_spelled_out: bool| {
        uses[expr.index()] = uses[expr.index()].saturating_add(if is_spelled_out { 1 } else { 2 });
    };
    let has_built_operand =
        |program: &Program<'_>, node: &Node| program.args_of(node).iter().any(|&arg| is_built(program, arg));
    program.rewrite_where(has_built_operand, |program, expr| {
        program.args(expr).iter().for_each(|&arg| count(arg, matches!(program[expr].kind, Kind::Construct)));
        Ok(expr)
    })?;
    program.walk(|stmt| match *stmt {
        Stmt::Store { value, .. } => count(value, true),
        Stmt::Return(Some(value)) => count(value, false),
        _ => {}
    });
    Ok(uses.iter().enumerate().map(|(index, &uses)| uses > 1 && is_built(program, Expr::new(index))).collect())
}

/// A constant constructor as a load of a named constant; anything else as it is.
fn name_constant(program: &mut Program<'_>, known: &mut HashMap<Expr, Expr>, value: Expr) -> Expr {
    if !program.is_constant(value) || !is_built(program, value) {
        return value;
    }
    *known.entry(value).or_insert_with(|| {
        let var = program.add_global("spvConstant", program[value].ty, Storage::Constant);
        program[var].initializer = Some(value);
        program.read(var)
    })
}

fn store_parts(program: &mut Program<'_>, place: Expr, value: Expr) -> Result<()> {
    if !is_built(program, value) {
        program.store(place, value);
        return program.spend(1);
    }
    for (index, part) in (0..).zip(program.arg_list(value)) {
        let target = program.part(place, index);
        store_parts(program, target, part)?;
    }
    program.spend(1)
}

fn return_arrays_by_parameter(program: &mut Program<'_>) -> Result<()> {
    let mut results = HashMap::<Func, Expr>::default();
    for position in 0..program.call_order.len() {
        let function = program.call_order[position];
        let ty = program[function].result;
        if matches!(program[ty], Type::Array { .. }) {
            let var = program.add_variable(ty, Storage::Reference(StorageClass::Function));
            program[var].name = program.texts.intern("spvReturnValue");
            program[function].parameters.push(var);
            program[function].result = Ty::default();
            results.insert(function, program.place(var));
        }
    }
    if results.is_empty() {
        return Ok(());
    }
    program.rewrite(|program, expr| {
        let node = program[expr];
        let mut args = program.arg_list(expr);
        if !matches!(node.kind, Kind::Call(callee) if results.contains_key(&callee)) {
            return Ok(expr);
        }
        let place = program.temporary(node.ty);
        args.push(place);
        let call = program.add_with(node.kind, Ty::default(), &args, node.effects);
        program.anchor(call);
        Ok(program.load(place))
    })?;
    program.rewrite_statements(|program, stmt| {
        match (&stmt, program.current.and_then(|function| results.get(&function))) {
            (&Stmt::Return(Some(value)), Some(&place)) => {
                program.emitted.extend([Stmt::Store { place, value }, Stmt::Return(None)])
            }
            _ => program.emit(stmt),
        }
        Ok(())
    })
}
