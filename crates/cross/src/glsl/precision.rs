//! Keeps full precision where the module asks for it.
//!
//! In SPIR-V each operation says whether it may be relaxed; in GLSL an operation is as precise as its most precise
//! operand. One that is not relaxed, and has only `mediump` operands, therefore gets a `highp` copy of one.

use spirv_kit_grammar::{Decoration, Op};

use super::dialect::Glsl;
use crate::error::Result;
use crate::tree::{Base, Decorations, Expr, Flags, Kind, Program};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precision {
    /// A literal or Boolean, which takes that of its neighbours.
    Open,
    Medium,
    High,
}

pub(super) fn protect(program: &mut Program<'_>, glsl: &mut Glsl<'_>) -> Result<()> {
    let target = &glsl.target;
    let is_relaxed = |decorations: &Decorations| decorations.has(Decoration::RelaxedPrecision);
    let has_relaxed = || {
        program.variables.iter().any(|variable| is_relaxed(&variable.decorations))
            || program.structs.iter().flat_map(|def| &def.members).any(|member| is_relaxed(&member.decorations))
            || program.has_node(|node| node.flags.intersects(Flags::RELAXED))
    };
    if !target.is_es() && !target.vulkan || !has_relaxed() {
        return Ok(());
    }
    let declared =
        |decorations: &Decorations| if is_relaxed(decorations) { Precision::Medium } else { Precision::High };
    let mut precisions = vec![Precision::High; program.expr_count()];
    program.rewrite(|program, expr| {
        let node = program[expr];
        let first = program.arg(expr, 0);
        let has_precision =
            program.as_number(node.ty).is_some_and(|number| number.base != Base::Bool && number.bits == 32);
        let of_operands = program.args(expr).iter().map(|arg| precisions[arg.index()]).max().unwrap_or(Precision::Open);
        precisions[expr.index()] = match node.kind {
            Kind::Literal(_) => Precision::Open,
            Kind::Var(var) => declared(&program[var].decorations),
            _ if !has_precision && program.as_number(node.ty).is_some() => Precision::Open,
            _ if node.flags.intersects(Flags::RELAXED) && !program.is_place(expr) => Precision::Medium,
            Kind::Member(index) => program
                .members(program[first].ty)
                .get(index as usize)
                .map_or(Precision::High, |member| declared(&member.decorations)),
            Kind::Load | Kind::Index | Kind::Swizzle(_) => precisions[first.index()],
            Kind::Call(function) => declared(&program[function].decorations),
            Kind::Op(_) if program.is_opaque(program[first].ty) => precisions[first.index()],
            Kind::Op(Op::Select) => of_operands,
            Kind::Op(_) | Kind::Glsl(_) | Kind::Unary(_) | Kind::Binary(_) | Kind::Convert
                if has_precision && of_operands == Precision::Medium && program.current.is_some() =>
            {
                let can_copy = |arg: &Expr| precisions[arg.index()] == Precision::Medium && !program.is_place(*arg);
                if let Some(position) = program.args(expr).iter().position(can_copy) {
                    let operand = program.arg(expr, position);
                    let copy = program.named_temporary("widened", program[operand].ty);
                    program.store(copy, operand);
                    let copy = program.load(copy);
                    program.set_arg(expr, position, copy);
                }
                Precision::High
            }
            _ => of_operands,
        };
        Ok(expr)
    })
}
