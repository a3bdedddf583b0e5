//! Replaces each computed index that the version cannot have by a search for the index that it equals.
//!
//! ESSL 100 promises only indices made of constants and loop indices (its Appendix A), and WebGL 1 takes no others.
//! Later versions restrict the indices into arrays of resources, and OpenGL wants them the same in all invocations.

use std::mem::take;

use spirv_kit_grammar::{ExecutionModel, StorageClass};

use super::dialect::Glsl;
use super::features::NON_UNIFORM;
use super::{legacy, loops};
use crate::collections::{HashMap, HashSet};
use crate::error::Result;
use crate::transform::{interface, non_uniform};
use crate::tree::{
    Args, BinaryOp, Block, Expr, Kind, Length, Loop, Number, Program, Stmt, Storage, Test, Ty, Type, Var,
};

pub(super) const NON_UNIFORM_MARK: &str = "nonuniformEXT";

/// The most nodes in a variable's value that is written out again wherever the variable is an index.
const LARGEST_ALIAS: usize = 32;

/// Without Vulkan semantics, lowering takes the marks off again, and has those arrays searched.
pub(super) fn mark_non_uniform(program: &mut Program<'_>, glsl: &mut Glsl<'_>) -> Result<()> {
    let target = &mut glsl.target;
    let require = |program: &Program<'_>| if target.vulkan { target.need(program, &NON_UNIFORM) } else { Ok(()) };
    non_uniform::wrap_indices(program, NON_UNIFORM_MARK, require)
}

pub(super) fn is_non_uniform_mark(program: &Program<'_>, expr: Expr) -> bool {
    matches!(program[expr].kind, Kind::Intrinsic(name) if &program.texts[name] == NON_UNIFORM_MARK)
}

pub(super) fn legalize(program: &mut Program<'_>, glsl: &mut Glsl<'_>) -> Result<()> {
    if !glsl.follows_appendix_a && glsl.searched_arrays.is_empty() {
        return Ok(());
    }
    let mut is_reassigned = vec![false; program.variables.len()];
    program.lent_variables().for_each(|var| is_reassigned[var.index()] = true);
    program.walk(|stmt| {
        if let Stmt::Store { place, .. } = *stmt
            && let Some(var) = program.root(place)
        {
            is_reassigned[var.index()] = true;
        }
    });
    let mut legalizer = Legalizer {
        glsl,
        is_reassigned,
        holds_array: if glsl.follows_appendix_a { legacy::array_holders(program) } else { Vec::new() },
        loop_indices: HashSet::default(),
        aliases: Aliases::default(),
    };
    program.for_each_body(|program, body| {
        *body = legalizer.block(program, take(body))?;
        Ok(())
    })
}

/// The variables that are known to equal an expression of constants and loop indices.
#[derive(Default)]
pub(super) struct Aliases(HashMap<Var, Expr>);

impl Aliases {
    /// `expr` in terms of constants and loop indices, if it can be said in those.
    fn resolve(&self, program: &mut Program<'_>, expr: Expr) -> Option<Expr> {
        is_made_of(program, expr, |var| self.0.contains_key(&var)).then(|| self.substitute(program, expr))
    }

    /// `expr` as a constant expression, if it can be said as one.
    pub(super) fn constant(&self, program: &mut Program<'_>, expr: Expr) -> Option<Expr> {
        self.resolve(program, expr).filter(|&resolved| is_constant_expression(program, resolved))
    }

    fn substitute(&self, program: &mut Program<'_>, expr: Expr) -> Expr {
        if let Some(var) = program.as_variable(expr) {
            return self.0.get(&var).copied().unwrap_or(expr);
        }
        let operands: Args = program.arg_list(expr).into_iter().map(|arg| self.substitute(program, arg)).collect();
        with_operands(program, expr, &operands)
    }
}

/// Whether operators alone make `expr` of constants and of the variables that are allowed.
fn is_made_of(program: &Program<'_>, expr: Expr, is_allowed: impl Fn(Var) -> bool) -> bool {
    !program.any_within(expr, &mut |inner| match (program.as_variable(inner), program[inner].kind) {
        (Some(var), _) => program[var].storage != Storage::Constant && !is_allowed(var),
        (None, Kind::Literal(_) | Kind::Unary(_) | Kind::Binary(_) | Kind::Ternary) => false,
        (None, Kind::Convert | Kind::Construct | Kind::Swizzle(_)) => false,
        (None, _) => true,
    })
}

fn is_constant_expression(program: &Program<'_>, expr: Expr) -> bool {
    is_made_of(program, expr, |_| false)
}

/// Statements share expressions, so one that changes is copied.
fn with_operands(program: &mut Program<'_>, expr: Expr, operands: &[Expr]) -> Expr {
    let node = program[expr];
    if program.args(expr) == operands { expr } else { program.add_with(node.kind, node.ty, operands, node.effects) }
}

/// Emits the declaration of a new local, and gives its place.
fn declare(program: &mut Program<'_>, name: &str, ty: Ty, value: Option<Expr>) -> Expr {
    let var = program.add_variable(ty, Storage::Temporary);
    program[var].name = program.texts.intern(name);
    program.emit(Stmt::Declare { var, value });
    program.place(var)
}

struct Legalizer<'g> {
    glsl: &'g Glsl<'g>,
    is_reassigned: Vec<bool>,
    /// By type. ESSL 100 cannot assign such a value.
    holds_array: Vec<bool>,
    loop_indices: HashSet<Var>,
    aliases: Aliases,
}

impl Legalizer<'_> {
    fn block(&mut self, program: &mut Program<'_>, block: Block) -> Result<Block> {
        program.block(|program| block.into_iter().try_for_each(|stmt| self.stmt(program, stmt)))
    }

    fn stmt(&mut self, program: &mut Program<'_>, mut stmt: Stmt) -> Result<()> {
        match stmt {
            Stmt::Loop(repeat) if self.glsl.follows_appendix_a => return self.counted_loop(program, *repeat),
            Stmt::Loop(repeat) => return self.any_loop(program, *repeat),
            Stmt::Store { place, value } => {
                let place = self.operands(program, place)?;
                let value = self.expr(program, value)?;
                return self.search(program, place, &|place| Stmt::Store { place, value });
            }
            Stmt::Value(expr) => {
                let expr = self.operands(program, expr)?;
                return self.search(program, expr, &Stmt::Value);
            }
            Stmt::Declare { var, value: Some(value) } if self.glsl.follows_appendix_a => {
                self.note_alias(program, var, value)
            }
            _ => {}
        }
        for expr in stmt.exprs_mut() {
            *expr = self.expr(program, *expr)?;
        }
        for inner in stmt.blocks_mut() {
            *inner = self.block(program, take(inner))?;
        }
        program.emit(stmt);
        Ok(())
    }

    fn note_alias(&mut self, program: &mut Program<'_>, var: Var, value: Expr) {
        if self.is_reassigned.get(var.index()) != Some(&false) {
            return;
        }
        let Some(resolved) = self.aliases.resolve(program, value) else { return };
        let mut size = 0;
        let is_large = program.any_within(resolved, &mut |_| {
            size += 1;
            size > LARGEST_ALIAS
        });
        if !is_large {
            self.aliases.0.insert(var, resolved);
        }
    }

    /// A search is made of statements, so a header that needs one moves into the body.
    fn any_loop(&mut self, program: &mut Program<'_>, mut repeat: Loop) -> Result<()> {
        let test = repeat.test.iter().map(|(Test::Before(test) | Test::After(test))| test);
        let header = repeat.init.iter().chain(&repeat.continuing).flat_map(Stmt::exprs).chain(test);
        let needs_search = |&expr: &Expr| program.any_within(expr, &mut |inner| self.must_search(program, inner));
        if header.into_iter().any(needs_search) {
            take(&mut repeat.init).into_iter().try_for_each(|stmt| self.stmt(program, stmt))?;
            loops::test_in_body(program, &mut repeat);
            loops::end_iterations_with(program, &mut repeat.body, &take(&mut repeat.continuing))?;
        }
        repeat.body = self.block(program, take(&mut repeat.body))?;
        program.emit(Stmt::Loop(Box::new(repeat)));
        Ok(())
    }

    fn counted_loop(&mut self, program: &mut Program<'_>, mut repeat: Loop) -> Result<()> {
        let header = loops::take_header(program, &mut repeat, &self.aliases)?;
        take(&mut repeat.init).into_iter().try_for_each(|stmt| self.stmt(program, stmt))?;
        self.loop_indices.insert(header.index);
        let index = program.read(header.index);
        self.aliases.0.insert(header.index, index);
        self.aliases.0.extend(header.counter.map(|counter| (counter, index)));
        let mut body = self.block(program, take(&mut repeat.body))?;
        // The steps move a counter ahead of the index.
        if let Some(counter) = header.counter {
            self.aliases.0.remove(&counter);
        }
        let steps = self.block(program, take(&mut repeat.continuing))?;
        loops::end_iterations_with(program, &mut body, &steps)?;
        let counted = header.into_loop(program, body);
        program.emit(Stmt::Loop(Box::new(Loop { hint: repeat.hint, ..counted })));
        Ok(())
    }

    /// Whether no variable can hold an expression, so that the search has to be around its user.
    fn stays_with_user(&self, program: &Program<'_>, expr: Expr) -> bool {
        let ty = program[expr].ty;
        program.is_place(expr) || program.is_opaque(ty) || self.holds_array.get(ty.index()) == Some(&true)
    }

    /// Emits the searches that a value needs, and gives what stands for it afterwards.
    fn expr(&mut self, program: &mut Program<'_>, expr: Expr) -> Result<Expr> {
        let expr = self.operands(program, expr)?;
        if self.stays_with_user(program, expr) || self.illegal_index(program, expr).is_none() {
            return Ok(expr);
        }
        let place = declare(program, "found", program[expr].ty, None);
        self.search(program, expr, &|value| Stmt::Store { place, value })?;
        Ok(program.load(place))
    }

    fn operands(&mut self, program: &mut Program<'_>, expr: Expr) -> Result<Expr> {
        if program.is_constant(expr) {
            return Ok(expr);
        }
        let mut operands = program.arg_list(expr);
        for operand in &mut operands {
            *operand = self.expr(program, *operand)?;
        }
        if let (Kind::Index, [array, index]) = (program[expr].kind, &mut operands[..])
            && self.glsl.follows_appendix_a
            && let Some(resolved) = self.aliases.resolve(program, *index)
        {
            // A constant past the end would not compile, and only a literal one can be told from the others.
            let row = program.part_type(program[*array].ty, 0);
            let is_flattened = matches!(program[row], Type::Array { .. });
            if !is_constant_expression(program, resolved) {
                *index = resolved;
            } else if program.as_literal(resolved).is_some() && !is_flattened {
                *index = program.plain_index(*array, resolved);
            }
        }
        Ok(with_operands(program, expr, &operands))
    }

    fn must_search(&self, program: &Program<'_>, expr: Expr) -> bool {
        if program[expr].kind != Kind::Index {
            return false;
        }
        let [array, index] = program.operands(expr);
        let variable = if let Kind::Var(var) = program[array].kind { Some(var) } else { None };
        if !self.glsl.follows_appendix_a {
            let is_vertex_index = variable.is_some_and(|var| interface::is_arrayed(program, var));
            return self.is_searched_array(program, array)
                && !is_vertex_index
                && !is_constant_expression(program, index);
        }
        // A vertex shader may index uniforms freely. WebGL allows that for a whole variable, and not for a member.
        let is_uniform =
            |var: Var| matches!(program[var].class(), Some(StorageClass::Uniform | StorageClass::UniformConstant));
        let is_free = program.entry.stage == ExecutionModel::Vertex
            && variable.is_some_and(is_uniform)
            && !program.is_opaque(program[array].ty);
        !is_free && !is_made_of(program, index, |var| self.loop_indices.contains(&var))
    }

    /// Whether this is one of the arrays that lowering has listed, or a row of one.
    fn is_searched_array(&self, program: &Program<'_>, mut array: Expr) -> bool {
        while program[array].kind == Kind::Index {
            array = program.arg(array, 0);
        }
        matches!(program[array].kind, Kind::Var(var) if self.glsl.searched_arrays.contains(&var))
    }

    /// An element that must be searched for: `expr`, or one in the operands that stay with it.
    fn illegal_index(&self, program: &Program<'_>, expr: Expr) -> Option<Expr> {
        if self.must_search(program, expr) {
            return Some(expr);
        }
        let mut staying = program.args(expr).iter().filter(|&&operand| self.stays_with_user(program, operand));
        staying.find_map(|&operand| self.illegal_index(program, operand))
    }

    fn with_index(&self, program: &mut Program<'_>, expr: Expr, element: Expr, index: Expr) -> Expr {
        let mut operands = program.arg_list(expr);
        if expr == element {
            operands[1] = index;
        } else {
            for operand in &mut operands {
                if self.stays_with_user(program, *operand) {
                    *operand = self.with_index(program, *operand, element, index);
                }
            }
        }
        with_operands(program, expr, &operands)
    }

    /// Emits the statement that `using` makes of `expr`, inside a search for each illegal index of it.
    fn search(&mut self, program: &mut Program<'_>, expr: Expr, using: &dyn Fn(Expr) -> Stmt) -> Result<()> {
        let Some(element) = self.illegal_index(program, expr) else {
            program.emit(using(expr));
            return Ok(());
        };
        program.origin = program[element].origin;
        let [array, computed] = program.operands(element);
        let length = self.length(program, program[array].ty, program[element].ty)?;
        let computed = program.convert(computed, Number::INT);
        let wanted = declare(program, "wanted", program[computed].ty, Some(computed));
        let wanted = program.load(wanted);

        let try_index = |legalizer: &mut Self, program: &mut Program<'_>, index: Expr| {
            program.spend(1)?;
            let candidate = legalizer.with_index(program, expr, element, index);
            let body = program.block(|program| legalizer.search(program, candidate, using))?;
            Ok(Stmt::branch(program.binary(BinaryOp::Equal, wanted, index), body, Block::new()))
        };
        if self.glsl.follows_appendix_a {
            let header = loops::Header::up_to(program, length);
            self.loop_indices.insert(header.index);
            let index = program.read(header.index);
            let attempt = try_index(self, program, index)?;
            let search = header.into_loop(program, vec![attempt]);
            program.emit(Stmt::Loop(Box::new(search)));
            return Ok(());
        }
        let Some(length) = program.as_literal(length) else {
            let version = self.glsl.target.version;
            return Err(program.unsupported(format_args!("{version} can index this array only if its length is fixed")));
        };
        for index in 0..length {
            let index = program.int(index as i32);
            let attempt = try_index(self, program, index)?;
            program.emit(attempt);
        }
        Ok(())
    }

    /// How many values of the type `element` an index chooses among. In a flattened array that spans all dimensions.
    fn length(&self, program: &mut Program<'_>, mut whole: Ty, element: Ty) -> Result<Expr> {
        let mut fixed = 1_u32;
        let mut specialized = Vec::new();
        loop {
            match (program[whole], program.part_count(whole)) {
                (_, Some(count)) => fixed = fixed.saturating_mul(count),
                (Type::Array { length: Length::Constant(var), .. }, _) => specialized.push(var),
                _ => return Err(program.unsupported("an array without a length needs Vulkan semantics for this index")),
            }
            whole = program.part_type(whole, 0);
            if whole == element || !matches!(program[whole], Type::Array { .. }) {
                break;
            }
        }
        let mut length = program.int(i32::try_from(fixed).unwrap_or(i32::MAX));
        for var in specialized {
            let factor = program.read(var);
            let factor = program.convert(factor, Number::INT);
            length = if program.as_literal(length) == Some(1) {
                factor
            } else {
                program.binary(BinaryOp::Mul, length, factor)
            };
        }
        Ok(length)
    }
}
