//! Inputs that the shader interpolates at places of its choice: Metal declares those as `interpolant`s.

use spirv_kit_grammar::{BuiltIn, Decoration, Effects, GlslOp};

use super::Connector;
use crate::collections::HashSet;
use crate::error::Result;
use crate::msl::records::{Field, Record};
use crate::msl::{built_ins, features};
use crate::transform::records;
use crate::tree::{BinaryOp, Expr, Kind, Number, Program};

fn is_interpolation(kind: Kind) -> bool {
    matches!(
        kind,
        Kind::Glsl(GlslOp::InterpolateAtCentroid | GlslOp::InterpolateAtSample | GlslOp::InterpolateAtOffset)
    )
}

impl Field {
    /// The value of an interpolant where its decorations say.
    pub(in crate::msl) fn pull(&self, program: &mut Program<'_>, member: Expr) -> Expr {
        let name = if self.decorations.has(Decoration::Centroid) {
            "interpolate_at_centroid"
        } else {
            "interpolate_at_center"
        };
        match self.notes.sample {
            Some(sample) => {
                let sample = program.read(sample);
                program.method("interpolate_at_sample", self.ty, &[member, sample], Effects::PURE)
            }
            None => program.method(name, self.ty, &[member], Effects::PURE),
        }
    }
}

impl Connector<'_, '_, '_> {
    pub(super) fn mark_pulled(&mut self, fields: &mut [Field]) -> Result<()> {
        let mut pulled = HashSet::default();
        for expr in self.program.instructions.iter().copied() {
            if is_interpolation(self.program[expr].kind) {
                self.program.origin = self.program[expr].origin;
                self.metal.need(self.program, &features::PULLED_INTERPOLATION)?;
                pulled.extend(self.program.root(self.program.arg(expr, 0)));
            }
        }
        for field in fields.iter_mut().filter(|field| pulled.contains(&field.pieces[0].var)) {
            field.notes.is_pulled = !field.decorations.has(Decoration::Flat);
            if field.decorations.has(Decoration::Sample) {
                field.notes.sample = Some(built_ins::variable(self.program, self.metal, BuiltIn::SampleId)?);
            }
        }
        Ok(())
    }

    pub(super) fn interpolate(&mut self, record: &Record, holder: Expr) -> Result<()> {
        if !self.program.instructions.iter().any(|&expr| is_interpolation(self.program[expr].kind)) {
            return Ok(());
        }
        let prologue = std::mem::take(&mut self.program.emitted);
        self.program.rewrite(|program, expr| {
            let kind = program[expr].kind;
            let [place, at] = program.operands(expr);
            let Some(var) = program
                .root(place)
                .filter(|&var| is_interpolation(kind) && program[var].decorations.built_in().is_none())
            else {
                return Ok(expr);
            };
            let (name, at) = match kind {
                Kind::Glsl(GlslOp::InterpolateAtSample) => {
                    ("interpolate_at_sample", Some(program.convert(at, Number::UINT)))
                }
                // Metal measures from the pixel's corner.
                Kind::Glsl(GlslOp::InterpolateAtOffset) => {
                    let number = Number::FLOAT.with_components(2);
                    let offset = program.convert(at, number);
                    let centre = program.float(number, 0.5);
                    ("interpolate_at_offset", Some(program.binary(BinaryOp::Add, offset, centre)))
                }
                _ => ("interpolate_at_centroid", None),
            };
            let copy = program.temporary(program[var].ty);
            for (index, field, piece) in record.pieces().filter(|(.., piece)| piece.var == var) {
                let member = program.part(holder, index);
                let args: Vec<Expr> = [member].into_iter().chain(at).collect();
                let value = if field.notes.is_pulled {
                    program.method(name, field.ty, &args, Effects::CONVERGENT)
                } else {
                    program.load(member)
                };
                let target = piece.place_in(program, copy, None);
                let value = piece.components_of(program, value);
                records::copy(program, target, value)?;
            }
            let place = if self.redirects.contains_key(&var) { place } else { same_part(program, copy, place) };
            Ok(program.load(place))
        })?;
        self.program.emitted = prologue;
        Ok(())
    }
}

/// The part of `whole` that `like` is of its variable.
fn same_part(program: &mut Program<'_>, whole: Expr, like: Expr) -> Expr {
    let node = program[like];
    let mut args = program.arg_list(like);
    let Some(base) = args.first_mut() else { return whole };
    *base = same_part(program, whole, *base);
    program.add(node.kind, node.ty, &args)
}
