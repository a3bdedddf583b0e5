//! Declares a row-major matrix as the column-major one with the same bytes, where GLSL cannot say `row_major`.
//!
//! That is its transpose, so each access transposes again. The qualifier exists only for the members of a block: a plain
//! uniform has none, and a structure within a block has one for all its matrices.

use spirv_kit_grammar::{Decoration, Op, StorageClass};

use super::blocks::{self, MatrixOrders};
use super::dialect::Glsl;
use crate::collections::{HashMap, HashSet};
use crate::error::Result;
use crate::transform::aggregates;
use crate::tree::{Args, Expr, Kind, Member, Number, Program, Struct, Ty, Type, Var};

pub(super) fn transpose(program: &mut Program<'_>, glsl: &mut Glsl<'_>) -> Result<()> {
    if !program.structs.iter().flat_map(|def| &def.members).any(|member| is_row_major(program, member)) {
        return Ok(());
    }
    let mut orders = MatrixOrders::default();
    let chosen =
        Vec::from_iter(program.globals.iter().copied().filter(|&var| is_chosen(program, glsl, &mut orders, var)));
    if chosen.is_empty() {
        return Ok(());
    }
    let mut transposer = Transposer { variables: chosen.iter().copied().collect(), structs: HashMap::default() };
    let new_types = Vec::from_iter(chosen.iter().map(|&var| transposer.stored_type(program, program[var].ty)));
    aggregates::split_accesses(program, |program, place| transposer.changes(program, place))?;
    for (var, ty) in chosen.into_iter().zip(new_types) {
        program[var].ty = ty;
    }
    program.rewrite(|program, expr| Ok(transposer.rewrite(program, expr)))?;
    program.rewrite_stores(
        |program, place| transposer.holds(program, place),
        |program, place, value| {
            transposer.locate(program, place).store(program, value);
            Ok(())
        },
    )
}

fn is_row_major(program: &Program<'_>, member: &Member) -> bool {
    member.decorations.has(Decoration::RowMajor) && program.holds_matrices(member.ty)
}

fn is_chosen(program: &Program<'_>, glsl: &Glsl<'_>, orders: &mut MatrixOrders, var: Var) -> bool {
    let is_uniform = matches!(program[var].class(), Some(StorageClass::Uniform | StorageClass::PushConstant));
    // A flattened buffer is read by its addresses.
    if is_uniform && glsl.options.flatten_uniform_buffers {
        return false;
    }
    let is_block = blocks::block_of(program, glsl, var).is_some();
    program.members(program.innermost(program[var].ty)).iter().any(|member| {
        let order = orders.within(program, member);
        order.has_row_major && if is_block { order.has_column_major } else { is_uniform }
    })
}

struct Transposer {
    variables: HashSet<Var>,
    /// What each structure within them becomes: itself, if it holds no row-major matrix.
    structs: HashMap<Struct, Ty>,
}

/// Where a place of the module's is in a variable that has its new type.
#[derive(Clone, Copy)]
enum Location {
    Same(Expr),
    /// A matrix, or an array of them.
    Transposed(Expr),
    Column {
        transposed: Expr,
        column: Expr,
    },
}

impl Transposer {
    fn stored_type(&mut self, program: &mut Program<'_>, ty: Ty) -> Ty {
        let innermost = program.innermost(ty);
        let Some(handle) = program.as_struct(innermost) else { return ty };
        if !self.structs.contains_key(&handle) {
            let mut def = program[handle].clone();
            let mut is_changed = false;
            for member in &mut def.members {
                let old = member.ty;
                if is_row_major(program, member) {
                    let matrix = transposed_type(program, program.innermost(old));
                    member.ty = program.with_innermost(old, matrix);
                    member.decorations.remove(Decoration::RowMajor);
                    is_changed = true;
                } else {
                    member.ty = self.stored_type(program, old);
                    is_changed |= member.ty != old;
                }
            }
            self.structs.insert(handle, if is_changed { program.add_struct(def) } else { innermost });
        }
        program.with_innermost(ty, self.structs[&handle])
    }

    fn holds(&self, program: &Program<'_>, place: Expr) -> bool {
        program.is_place(place) && program.root(place).is_some_and(|var| self.variables.contains(&var))
    }

    /// Whether an array or a structure may differ from the one that is stored in its place.
    fn changes(&self, program: &Program<'_>, place: Expr) -> bool {
        let innermost = program.innermost(program[place].ty);
        let is_replaced = |handle| self.structs.get(&handle).is_some_and(|&stored| stored != innermost);
        self.holds(program, place)
            && (program.holds_matrices(innermost) || program.as_struct(innermost).is_some_and(is_replaced))
    }

    fn locate(&self, program: &mut Program<'_>, place: Expr) -> Location {
        let [whole, index] = program.operands(place);
        let index = match program[place].kind {
            Kind::Var(var) => return Location::Same(program.place(var)),
            Kind::Index => index,
            Kind::Member(member) => program.int(member as i32),
            Kind::Swizzle(components) => program.int(components.as_slice().first().copied().unwrap_or(0).into()),
            _ => return Location::Same(place),
        };
        let is_transposed = matches!(program[place].kind, Kind::Member(member)
            if program.members(program[whole].ty).get(member as usize).is_some_and(|own| is_row_major(program, own)));
        let location = match self.locate(program, whole) {
            Location::Same(whole) if is_transposed => Location::Transposed(program.element(whole, index)),
            Location::Same(whole) => Location::Same(program.element(whole, index)),
            Location::Transposed(array) if program.is_aggregate(program[array].ty) => {
                Location::Transposed(program.element(array, index))
            }
            Location::Transposed(transposed) => Location::Column { transposed, column: index },
            Location::Column { transposed, column } => {
                let row = program.element(transposed, index);
                Location::Same(program.element(row, column))
            }
        };
        if let Location::Same(new) | Location::Transposed(new) = location {
            let flags = program[place].flags;
            program[new].flags.insert(flags);
        }
        location
    }

    /// Places stay as they are, and each expression that uses one gets the new place.
    fn rewrite(&self, program: &mut Program<'_>, expr: Expr) -> Expr {
        let [first, second] = program.operands(expr);
        let untransposed =
            |value: Expr| (program[value].kind == Kind::Op(Op::Transpose)).then(|| program.arg(value, 0));
        match (program[expr].kind, untransposed(first), untransposed(second)) {
            _ if program.is_place(expr) => expr,
            (Kind::Load, ..) if self.holds(program, first) => self.locate(program, first).load(program),
            (Kind::Op(Op::Transpose), Some(matrix), _) => matrix,
            (Kind::Op(Op::MatrixTimesVector), Some(matrix), _) => {
                program.add(Kind::Op(Op::VectorTimesMatrix), program[expr].ty, &[second, matrix])
            }
            (Kind::Op(Op::VectorTimesMatrix), _, Some(matrix)) => {
                program.add(Kind::Op(Op::MatrixTimesVector), program[expr].ty, &[matrix, first])
            }
            _ => {
                // An atomic operation, or the length of an array.
                for (position, operand) in program.arg_list(expr).into_iter().enumerate() {
                    if self.holds(program, operand)
                        && let Location::Same(place) = self.locate(program, operand)
                    {
                        program.set_arg(expr, position, place);
                    }
                }
                expr
            }
        }
    }
}

impl Location {
    fn load(self, program: &mut Program<'_>) -> Expr {
        match self {
            Self::Same(place) => program.load(place),
            Self::Transposed(place) => {
                let stored = program.load(place);
                program.anchor(stored);
                transposed(program, stored)
            }
            Self::Column { transposed, column } => {
                let places = row_of(program, transposed, column);
                let components: Args = places.iter().map(|&place| program.load(place)).collect();
                program.vector(program.number_of(transposed).with_components(places.len() as u8), &components)
            }
        }
    }

    fn store(self, program: &mut Program<'_>, value: Expr) {
        match self {
            Self::Same(place) => program.store(place, value),
            Self::Transposed(place) => {
                let value = transposed(program, value);
                program.store(place, value);
            }
            Self::Column { transposed, column } => {
                for (place, component) in row_of(program, transposed, column).into_iter().zip(0..) {
                    let part = program.swizzle(value, [component]);
                    program.store(place, part);
                }
            }
        }
    }
}

/// The places of the components in one row of a matrix.
fn row_of(program: &mut Program<'_>, matrix: Expr, row: Expr) -> Args {
    let columns = 0..program.number_of(matrix).columns;
    let in_column = |column: u8| {
        let column = program.part(matrix, column.into());
        program.element(column, row)
    };
    columns.map(in_column).collect()
}

fn transposed_type(program: &mut Program<'_>, ty: Ty) -> Ty {
    let Type::Number(matrix) = program[ty] else { return ty };
    program.intern(Number { components: matrix.columns, columns: matrix.components, ..matrix })
}

fn transposed(program: &mut Program<'_>, matrix: Expr) -> Expr {
    let ty = transposed_type(program, program[matrix].ty);
    let value = program.add(Kind::Op(Op::Transpose), ty, &[matrix]);
    program.instructions.push(value);
    value
}

/// Passes each row-major matrix that is read from a uniform buffer through a function that returns it.
pub(super) fn wrap_loads(program: &mut Program<'_>, glsl: &mut Glsl<'_>) -> Result<()> {
    if !program.structs.iter().flat_map(|def| &def.members).any(|member| is_row_major(program, member)) {
        return Ok(());
    }
    let precision = if glsl.target.is_es() { "highp " } else { "" };
    program.rewrite(|program, expr| {
        let matrix = program.as_number(program[expr].ty).filter(|number| number.is_matrix());
        let buffer = || program.root(expr).filter(|&var| program[var].class() == Some(StorageClass::Uniform));
        let Some(matrix) = matrix.filter(|_| program[expr].kind == Kind::Load && buffer().is_some()) else {
            return Ok(expr);
        };
        if !crate::tree::Address::of(program, program.arg(expr, 0)).row_major {
            return Ok(expr);
        }
        let ty = format!("{precision}{}", super::types::number_name(matrix));
        program.helpers.insert(format!("{ty} spvWorkaroundRowMajor({ty} matrix)\n{{\n    return matrix;\n}}\n"));
        Ok(program.intrinsic("spvWorkaroundRowMajor", program[expr].ty, &[expr]))
    })
}
