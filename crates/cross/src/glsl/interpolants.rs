//! What ESSL's `interpolateAt*` functions can take.
//!
//! Their first argument must not select a field (ESSL 3.20, "Interpolation Functions"). So a block with such a member is
//! declared without an instance name, which makes its members global names. It still matches the stage before.

use spirv_kit_grammar::GlslOp;

use super::dialect::Glsl;
use super::keywords;
use crate::error::{Error, Result};
use crate::transform::names::{self, Owner};
use crate::tree::{Expr, Kind, Program, Var};

pub(super) fn choose_anonymous_blocks(program: &mut Program<'_>, glsl: &mut Glsl<'_>) -> Result<()> {
    let is_interpolation = |kind| {
        matches!(
            kind,
            Kind::Glsl(GlslOp::InterpolateAtCentroid | GlslOp::InterpolateAtOffset | GlslOp::InterpolateAtSample)
        )
    };
    if !program.has_node(|node| is_interpolation(node.kind)) {
        return Ok(());
    }
    program.rewrite(|program, expr| {
        if is_interpolation(program[expr].kind)
            && let Some(block) = enclosing_block(program, program.arg(expr, 0))?
            && glsl.anonymous_blocks.insert(block)
        {
            reserve_member_names(program, block)?;
        }
        Ok(expr)
    })
}

/// The variable whose member holds a place, if the place is within a member at all.
fn enclosing_block(program: &Program<'_>, mut place: Expr) -> Result<Option<Var>> {
    while let Some(&whole) = program.args(place).first() {
        if let Some(structure) = program.as_struct(program[whole].ty) {
            return match program[whole].kind {
                Kind::Var(var) if program[structure].is_block() => Ok(Some(var)),
                _ => Err(refusal(program, "a member of a structure or of an array of blocks")),
            };
        }
        place = whole;
    }
    Ok(None)
}

/// The members cannot be renamed, since the stage before has their names too. Everything else gives way to them.
fn reserve_member_names(program: &mut Program<'_>, block: Var) -> Result<()> {
    let members = program.members(program[block].ty).to_vec();
    for (member, index) in members.into_iter().zip(0..) {
        let name = match &program.texts[member.name] {
            "" => names::of_unnamed_member(index),
            name => name.to_owned(),
        };
        let text = program.texts.intern(&name);
        if keywords::is_reserved(&name, Owner::Global) || program.texts.is_reserved(text) {
            let what = format!("a member of a block if its name '{name}' is taken outside the block");
            return Err(refusal(program, &what));
        }
        program.texts.reserve(&name);
    }
    Ok(())
}

fn refusal(program: &Program<'_>, what: &str) -> Error {
    program.unsupported(format_args!("ESSL cannot interpolate {what}; flatten the inputs and outputs of both stages"))
}
