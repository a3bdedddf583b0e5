//! Marks each index into an array of resources that may differ between invocations.

use spirv_kit_grammar::{Op, StorageClass};

use crate::error::Result;
use crate::tree::{Expr, Flags, Kind, Program};

/// Wraps each in a call of the function `name`. `require` may refuse that.
pub(crate) fn wrap_indices(
    program: &mut Program<'_>,
    name: &str,
    mut require: impl FnMut(&Program<'_>) -> Result<()>,
) -> Result<()> {
    if !program.has_node(|node| node.flags.intersects(Flags::NON_UNIFORM)) {
        return Ok(());
    }
    program.rewrite(|program, expr| {
        let is_marked = |expr: Expr| program[expr].flags.intersects(Flags::NON_UNIFORM);
        let is_pair = matches!(program[expr].kind, Kind::Op(Op::SampledImage));
        if is_marked(expr) || matches!(program[expr].kind, Kind::Index) && is_marked(program.arg(expr, 1)) {
            for handle in if is_pair { program.operands(expr) } else { [expr; 2] } {
                wrap_index(program, name, &mut require, handle)?;
            }
        }
        Ok(expr)
    })
}

fn wrap_index(
    program: &mut Program<'_>,
    name: &str,
    require: &mut impl FnMut(&Program<'_>) -> Result<()>,
    mut place: Expr,
) -> Result<()> {
    while matches!(
        program[place].kind,
        Kind::Load | Kind::Member(_) | Kind::Index | Kind::Swizzle(_) | Kind::Op(Op::Image | Op::ImageTexelPointer)
    ) {
        let [base, index] = program.operands(place);
        let is_resource = matches!(program[base].kind, Kind::Var(var) if matches!(program[var].class(), Some(StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer)));
        if matches!(program[place].kind, Kind::Index)
            && is_resource
            && !program.is_constant(index)
            && !matches!(program[index].kind, Kind::Intrinsic(_))
        {
            require(program)?;
            let wrapped = program.intrinsic(name, program[index].ty, &[index]);
            program[wrapped].flags.insert(Flags::INLINE);
            program.set_arg(place, 1, wrapped);
        }
        place = base;
    }
    Ok(())
}
