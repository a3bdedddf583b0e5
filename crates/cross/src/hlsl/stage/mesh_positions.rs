//! Flips Y and maps depth in a mesh shader. Its outputs cannot be read back, so each value changes as it is stored.

use spirv_kit_grammar::{BuiltIn, StorageClass};

use super::Connector;
use crate::CommonOptions;
use crate::error::Result;
use crate::tree::{BinaryOp, Expr, Kind, Number, Program, UnaryOp};

const Y: u8 = 1;
const Z: u8 = 2;

impl Connector<'_, '_, '_> {
    /// The stores must have been split into those of vectors and scalars.
    pub(super) fn adjust_positions(&mut self) -> Result<()> {
        let options = &self.hlsl.options.common;
        let positions = self.program.find_built_in(BuiltIn::Position, StorageClass::Output);
        if positions.is_none() || !options.flip_vertex_y && !options.fixup_clip_space {
            return Ok(());
        }
        self.program.rewrite_stores(
            |program, place| program.root(place) == positions,
            |program, place, value| {
                let is_whole = !program.number_of(place).is_scalar();
                let value =
                    if is_whole { whole(program, options, value) } else { component(program, options, place, value)? };
                program.store(place, value);
                Ok(())
            },
        )
    }
}

fn whole(program: &mut Program<'_>, options: &CommonOptions, position: Expr) -> Expr {
    let [x, mut y, mut z, w] = [0, 1, 2, 3].map(|component| program.part(position, component));
    if options.flip_vertex_y {
        y = program.unary(UnaryOp::Negate, y);
    }
    if options.fixup_clip_space {
        let sum = program.binary(BinaryOp::Add, z, w);
        let half = program.float(Number::FLOAT, 0.5);
        z = program.binary(BinaryOp::Mul, sum, half);
    }
    program.vector(program.number_of(position), &[x, y, z, w])
}

fn component(program: &mut Program<'_>, options: &CommonOptions, place: Expr, value: Expr) -> Result<Expr> {
    let known = if let Kind::Swizzle(picked) = program[place].kind { Some(picked.as_slice()[0]) } else { None };
    if options.fixup_clip_space && known.is_none_or(|component| component == Z) {
        return Err(program.unsupported("a mesh shader's depth can be mapped only if each position is stored whole"));
    }
    if !options.flip_vertex_y || known.is_some_and(|component| component != Y) {
        return Ok(value);
    }
    let flipped = program.unary(UnaryOp::Negate, value);
    if known.is_some() {
        return Ok(flipped);
    }
    let index = program.arg(place, 1);
    let y = program.literal(program.number_of(index), Y.into());
    let is_y = program.binary(BinaryOp::Equal, index, y);
    Ok(program.ternary(is_y, flipped, value))
}
