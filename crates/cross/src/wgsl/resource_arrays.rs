//! Gives each element of an array of resources a variable of its own, since WGSL has no such arrays.
//!
//! A use through a computed index becomes a switch, with a case for each element.

use spirv_kit_grammar::{Op, StorageClass};

use super::Wgsl;
use crate::collections::HashMap;
use crate::error::Result;
use crate::tree::{Case, Expr, Kind, Program, Stmt, Ty, Type, Var, Variable};

/// Each element takes a binding, and few devices have more than this for one kind of resource.
const MAX_CHOICES: u32 = 64;

fn is_array_of_resources(program: &Program<'_>, var: Var) -> bool {
    use StorageClass as Class;
    matches!(program[var].class(), Some(Class::Uniform | Class::UniformConstant | Class::StorageBuffer))
        && matches!(program[program[var].ty], Type::Array { .. })
}

/// Whether an expression only leads to a resource or to memory, and so is computed by its user.
fn is_path(program: &Program<'_>, expr: Expr) -> bool {
    program.is_place(expr)
        || program.is_opaque(program[expr].ty)
        || program[expr].kind == Kind::Op(Op::ImageTexelPointer)
}

/// The array of resources that an expression is an element of.
fn indexed_array(program: &Program<'_>, expr: Expr) -> Option<Var> {
    let (Kind::Index, Kind::Var(var)) = (program[expr].kind, program[program.arg(expr, 0)].kind) else { return None };
    is_array_of_resources(program, var).then_some(var)
}

/// The first element of an array of resources on a path. It looks no further than a path of a valid module is long.
fn find_element(program: &Program<'_>, mut path: Expr) -> Option<Expr> {
    for _ in 0..crate::limits::MAX_EXPRESSION_DEPTH {
        let [base, sampler] = program.operands(path);
        if !is_path(program, path) {
            break;
        }
        if indexed_array(program, path).is_some() {
            return Some(path);
        }
        if program[path].kind == Kind::Op(Op::SampledImage) && indexed_array(program, program.arg(sampler, 0)).is_some()
        {
            return Some(program.arg(sampler, 0));
        }
        path = base;
    }
    None
}

struct Splitter<'a, 'o> {
    wgsl: &'a mut Wgsl<'o>,
    elements: HashMap<(Var, u32), Var>,
}

pub(super) fn split(program: &mut Program<'_>, wgsl: &mut Wgsl<'_>) -> Result<()> {
    if !program.globals.iter().any(|&var| is_array_of_resources(program, var)) {
        return Ok(());
    }
    let mut splitter = Splitter { wgsl, elements: HashMap::default() };
    program.rewrite_places(|program, place| {
        let array = indexed_array(program, place)?;
        let index = program.as_literal(program.arg(place, 1))?;
        Some(splitter.element(program, array, index as u32))
    })?;
    program.rewrite(|program, expr| if is_path(program, expr) { Ok(expr) } else { splitter.compute(program, expr) })?;
    program.rewrite_stores(
        |program, place| find_element(program, place).is_some(),
        |program, place, value| {
            let Some(element) = find_element(program, place) else { return Ok(()) };
            program.anchor(value);
            splitter.switch(program, element, &mut |_, program, chosen| {
                let place = replaced(program, place, element, chosen);
                program.store(place, value);
                Ok(())
            })
        },
    )
}

type Arm<'f, S> = &'f mut dyn FnMut(&mut S, &mut Program<'_>, Expr) -> Result<()>;

impl Splitter<'_, '_> {
    /// The variable for one element, as a place.
    fn element(&mut self, program: &mut Program<'_>, array: Var, index: u32) -> Expr {
        let var = *self.elements.entry((array, index)).or_insert_with(|| {
            let name = format!("{}_{index}", program.name_or_id(array).trim_end_matches('_'));
            let name = program.texts.intern(&name);
            let ty = program.part_type(program[array].ty, 0);
            program.variables.push(Variable { name, ty, ..program[array].clone() });
            let var = Var::new(program.variables.len() - 1);
            program.globals.push(var);
            self.wgsl.resources.entry(var).or_default().element = Some(index);
            var
        });
        program.place(var)
    }

    /// The value of an expression whose operands may lead into arrays of resources.
    fn compute(&mut self, program: &mut Program<'_>, expr: Expr) -> Result<Expr> {
        let Some(element) = find_element(program, program.arg(expr, 0)) else { return Ok(expr) };
        let ty = program[expr].ty;
        let result = (ty != Ty::default()).then(|| program.temporary(ty));
        self.switch(program, element, &mut |splitter, program, chosen| {
            let copy = replaced(program, expr, element, chosen);
            if matches!(program[copy].kind, Kind::Op(_)) {
                program.instructions.push(copy);
            }
            // An image and its sampler may both be chosen.
            let value = splitter.compute(program, copy)?;
            match result {
                Some(place) => program.store(place, value),
                None => _ = program.anchor(value),
            }
            Ok(())
        })?;
        Ok(match result {
            Some(place) => program.load(place),
            None => program.bool(true),
        })
    }

    /// Emits a switch on the index of `element`. An index out of bounds takes the last case.
    fn switch(&mut self, program: &mut Program<'_>, element: Expr, arm: Arm<'_, Self>) -> Result<()> {
        let array = indexed_array(program, element).unwrap_or_default();
        let Some(count) = program.part_count(program[array].ty).filter(|&count| count <= MAX_CHOICES) else {
            return Err(program.unsupported(format_args!(
                "WGSL has no arrays of resources, so a computed index can choose among at most {MAX_CHOICES} of them"
            )));
        };
        let mut cases = Vec::new();
        for index in 0..count {
            program.spend(1)?;
            let chosen = self.element(program, array, index);
            let mut body = program.block(|program| arm(self, program, chosen))?;
            body.push(Stmt::Break);
            cases.push(Case { values: vec![index.into()], is_default: index + 1 == count, body });
        }
        program.emit(Stmt::Switch { selector: program.arg(element, 1), cases: cases.into(), hint: None });
        Ok(())
    }
}

/// A copy of an expression in which the path to `element` leads to `chosen`.
fn replaced(program: &mut Program<'_>, expr: Expr, element: Expr, chosen: Expr) -> Expr {
    if expr == element {
        return chosen;
    }
    let mut args = program.arg_list(expr);
    let is_in_sampler =
        program[expr].kind == Kind::Op(Op::SampledImage) && program.arg(program.arg(expr, 1), 0) == element;
    if let Some(path) = args.get_mut(usize::from(is_in_sampler)) {
        *path = replaced(program, *path, element, chosen);
    }
    let node = program[expr];
    program.add_with(node.kind, node.ty, &args, node.effects)
}
