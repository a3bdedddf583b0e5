//! Flips Y and maps depth in the position that a vertex leaves with.

use spirv_kit_grammar::{BuiltIn, ExecutionModel, Op, StorageClass};

use super::shared;
use crate::CommonOptions;
use crate::error::Result;
use crate::tree::{BinaryOp, Kind, Number, Program, Stmt, UnaryOp, Var};

/// The range of depths in clip space that the target's API has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DepthRange {
    /// From `-w` to `w`, as in OpenGL.
    Symmetric,
    /// From zero to `w`.
    FromZero,
}

/// Does what the options ask for. Blocks of built-ins must have been split.
pub(crate) struct AdjustPosition<'o>(pub(crate) &'o CommonOptions, pub(crate) DepthRange);

shared!(AdjustPosition<'_>, "adjust the position", |step, program| adjust(program, step.0, step.1));

fn adjust(program: &mut Program<'_>, options: &CommonOptions, range: DepthRange) -> Result<()> {
    let stage = program.entry.stage;
    let position = program.find_built_in(BuiltIn::Position, StorageClass::Output);
    let Some(position) = position.filter(|_| options.flip_vertex_y || options.fixup_clip_space) else { return Ok(()) };
    program.rewrite_statements(|program, stmt| {
        let leaves = match stmt {
            Stmt::Return(_) => {
                matches!(stage, ExecutionModel::Vertex | ExecutionModel::TessellationEvaluation)
                    && program.current == Some(program.entry.function)
            }
            Stmt::Value(expr) => matches!(program[expr].kind, Kind::Op(Op::EmitVertex | Op::EmitStreamVertex)),
            _ => false,
        };
        if leaves {
            emit_adjustment(program, position, options, range);
        }
        program.emit(stmt);
        Ok(())
    })
}

fn emit_adjustment(program: &mut Program<'_>, position: Var, options: &CommonOptions, range: DepthRange) {
    let position = program.place(position);
    let [y, z, w] = [1, 2, 3].map(|component| program.part(position, component));
    if options.fixup_clip_space {
        let depth = program.load(z);
        let w = program.load(w);
        let depth = if range == DepthRange::Symmetric {
            let two = program.float(Number::FLOAT, 2.0);
            let doubled = program.binary(BinaryOp::Mul, two, depth);
            program.binary(BinaryOp::Sub, doubled, w)
        } else {
            let sum = program.binary(BinaryOp::Add, depth, w);
            let half = program.float(Number::FLOAT, 0.5);
            program.binary(BinaryOp::Mul, sum, half)
        };
        program.store(z, depth);
    }
    if options.flip_vertex_y {
        let height = program.load(y);
        let flipped = program.unary(UnaryOp::Negate, height);
        program.store(y, flipped);
    }
}
