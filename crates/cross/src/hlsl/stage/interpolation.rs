//! Inputs that the shader interpolates at places of its choice.
//!
//! DXC evaluates only what it can trace to a member of the input structure, and loses the trace in an array. So each
//! such member is copied to a variable of its own.

use spirv_kit_grammar::{Decoration, GlslOp, StorageClass};

use super::Connector;
use super::signature::Field;
use crate::collections::HashMap;
use crate::error::Result;
use crate::hlsl::ShaderModel;
use crate::transform::records::{self, Piece};
use crate::tree::{Base, BinaryOp, Expr, Kind, Number, Program, Storage, Var};

/// Direct3D counts offsets in sixteenths of a pixel, from -8 to 7.
const STEPS_PER_PIXEL: f64 = 16.0;
const LAST_STEP: i32 = 7;

fn function_for(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::Glsl(GlslOp::InterpolateAtCentroid) => Some("EvaluateAttributeCentroid"),
        Kind::Glsl(GlslOp::InterpolateAtSample) => Some("EvaluateAttributeAtSample"),
        Kind::Glsl(GlslOp::InterpolateAtOffset) => Some("EvaluateAttributeSnapped"),
        _ => None,
    }
}

/// A vector of an input, and the variable that holds it for evaluation. A flat one is the same everywhere.
struct Interpolant {
    piece: Piece,
    holder: Var,
    is_flat: bool,
}

impl Connector<'_, '_, '_> {
    pub(super) fn has_interpolation_functions(&self) -> bool {
        self.program.instructions.iter().any(|&expr| function_for(self.program[expr].kind).is_some())
    }

    pub(super) fn interpolate(&mut self, inputs: &mut [Field]) -> Result<()> {
        if !self.has_interpolation_functions() {
            return Ok(());
        }
        let program = &mut *self.program;
        let calls = program.instructions.iter().filter(|&&expr| function_for(program[expr].kind).is_some());
        let mut interpolants: HashMap<Var, Vec<Interpolant>> =
            calls.filter_map(|&call| Some((program.root(program.arg(call, 0))?, Vec::new()))).collect();
        for field in inputs {
            for piece in field.pieces.clone() {
                let Some(own) = interpolants.get_mut(&piece.var) else { continue };
                let mut holder = piece.var;
                if !piece.path.is_empty() {
                    let name = format!("{}_interpolant", field.name);
                    holder = program.add_global(&name, piece.ty, Storage::Global(StorageClass::Private));
                    field
                        .pieces
                        .push(Piece { first_component: piece.first_component, ..Piece::whole(program, holder) });
                }
                own.push(Interpolant { piece, holder, is_flat: field.decorations.has(Decoration::Flat) });
            }
        }
        let target = &self.hlsl.target;
        program.rewrite(|program, expr| {
            let Some(name) = function_for(program[expr].kind) else { return Ok(expr) };
            target.need(program, ShaderModel::V5_0, "interpolation functions")?;
            let [place, _] = program.operands(expr);
            let Some((var, own)) = program.root(place).and_then(|var| Some((var, interpolants.get(&var)?))) else {
                return Ok(expr);
            };
            let at = position(program, expr);
            let copy = program.temporary(program[var].ty);
            for Interpolant { piece, holder, is_flat } in own {
                let mut value = program.read(*holder);
                if !is_flat {
                    let args = Vec::from_iter([value].into_iter().chain(at));
                    value = program.intrinsic_with(name, piece.ty, &args, program[expr].effects);
                }
                let part = piece.place_in(program, copy, None);
                records::copy(program, part, value)?;
            }
            let whole = program.place(var);
            let part = program.rebased(place, whole, copy);
            Ok(program.load(part))
        })
    }
}

/// The operand that says where a call interpolates, if it has one.
fn position(program: &mut Program<'_>, call: Expr) -> Option<Expr> {
    let operand = *program.args(call).get(1)?;
    if program[call].kind == Kind::Glsl(GlslOp::InterpolateAtSample) {
        return Some(program.convert(operand, Number::UINT));
    }
    let pair = Number::FLOAT.with_components(2);
    let offset = program.convert(operand, pair);
    let scale = program.float(Number::FLOAT, STEPS_PER_PIXEL);
    let steps = program.binary(BinaryOp::Mul, offset, scale);
    let steps = program.convert(steps, pair.with_base(Base::Int));
    // Half a pixel would wrap round to the other side.
    let last = program.literal(pair.with_base(Base::Int), LAST_STEP as u64);
    Some(program.intrinsic("min", program[steps].ty, &[steps, last]))
}
