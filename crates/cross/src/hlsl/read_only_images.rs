//! Turns the storage images that nothing may write into textures.
//!
//! A function is lifted once for each image that it is passed, so one function can be given images of both kinds.

use spirv_kit_grammar::{Decoration, Dim, Op};

use super::types;
use crate::collections::HashMap;
use crate::error::Result;
use crate::tree::{BinaryOp, Image, Kind, Program, Type, Var};

const CUBE_FACES: u64 = 6;

pub(super) fn to_textures(program: &mut Program<'_>) -> Result<()> {
    let as_read_only = |&var: &Var| {
        let image = program.as_image(program[var].ty).filter(|&image| types::is_writable(image))?;
        program[var].decorations.has(Decoration::NonWritable).then_some((var, image))
    };
    let chosen = Vec::from_iter(program.globals.iter().filter_map(as_read_only));
    for &(var, image) in &chosen {
        // A `TextureCube` cannot be loaded from, so the faces stay layers, as they are in a storage image.
        let shape = if image.dim == Dim::Cube { Image { dim: Dim::Dim2D, arrayed: true, ..image } } else { image };
        let texture = program.intern(Type::Image(Image { storage: false, ..shape }));
        program[var].ty = program.with_innermost(program[var].ty, texture);
    }
    let originals: HashMap<Var, Image> = chosen.into_iter().collect();

    program.rewrite(|program, expr| {
        if let Some(var) = program.root(expr).filter(|var| originals.contains_key(var)) {
            let texture = program.innermost(program[var].ty);
            program[expr].ty = program.with_innermost(program[expr].ty, texture);
        }
        if program[expr].kind != Kind::Op(Op::ImageQuerySize) {
            return Ok(expr);
        }
        let original = program.root(program.arg(expr, 0)).and_then(|var| originals.get(&var));
        if !original.is_some_and(|image| image.dim == Dim::Cube && image.arrayed) {
            return Ok(expr);
        }
        let number = program.number_of(expr);
        let per_cube = [1, 1, CUBE_FACES].map(|count| program.literal(number.with_components(1), count));
        let per_cube = program.vector(number, &per_cube);
        Ok(program.binary(BinaryOp::Div, expr, per_cube))
    })
}
