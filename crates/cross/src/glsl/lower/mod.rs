//! Turns the instructions that are left into GLSL's functions.

mod atomics;
mod bits;
mod cooperative;
mod groups;
mod images;
mod math;
mod stages;
mod vendors;

use spirv_kit_grammar::{BuiltIn, ExecutionModel, StorageClass};

use super::dialect::Glsl;
use super::features::*;
use super::indices;
use crate::error::Result;
use crate::lower::Lowering;
use crate::tree::{Base, Expr, ImageAccess, Kind, Program, Type, Usage, Var};

type Lower<'a, 'm, 'o> = crate::lower::Lower<'a, 'm, Glsl<'o>>;

impl Lowering for Glsl<'_> {
    const NAME: &'static str = "GLSL";

    fn any(lower: &mut Lower<'_, '_, '_>) -> Result<Expr> {
        let program = &mut *lower.program;
        let expr = lower.expr;
        let [a, b] = program.operands(expr);
        match program[expr].kind {
            Kind::Binary(op) => lower.binary_operator(op, a, b),
            Kind::Unary(op) => lower.unary_operator(op, a),
            Kind::Ternary if program.is_opaque(program[expr].ty) => {
                Err(program.unsupported("GLSL cannot choose between handles"))
            }
            Kind::Member(index) if matches!(program[a].kind, Kind::Construct) => Ok(program.part(a, index)),
            Kind::Index => {
                let index = lower.index(a, b);
                lower.program.set_arg(expr, 1, index);
                Ok(expr)
            }
            Kind::Zero if matches!(program.type_of(expr), Type::Pointer(_) | Type::CooperativeMatrix { .. }) => {
                lower.null()
            }
            // GLSL would take the memory behind a constant address for constant too.
            Kind::Deref
                if program.is_constant(program.arg(a, 0))
                    && matches!(program[a].kind, Kind::Construct | Kind::Convert) =>
            {
                let pointer = program.named_temporary("pointer", program[a].ty);
                program.store(pointer, a);
                let pointer = program.load(pointer);
                program.set_arg(expr, 0, pointer);
                Ok(expr)
            }
            Kind::AddressOf => Ok(lower.address_of(a)),
            Kind::Glsl(op) => lower.standard(op),
            Kind::Ext(set, number) => lower.vendor_set(set, number),
            Kind::Op(op) => lower.op(
                op,
                &[
                    Lower::arithmetic,
                    Lower::bits,
                    Lower::image_query,
                    Lower::synchronization,
                    Lower::group,
                    Lower::cooperative,
                    Lower::stage,
                    Lower::vendor,
                ],
            ),
            _ => Ok(expr),
        }
    }

    fn image_access(lower: &mut Lower<'_, '_, '_>, access: ImageAccess) -> Result<Expr> {
        lower.image_access(access)
    }
}

/// Refuses the calls that the version lacks, unless `Structure` has dropped them.
pub(super) fn check_calls(program: &mut Program<'_>, glsl: &mut Glsl<'_>) -> Result<()> {
    if glsl.lacking_calls.is_empty() {
        return Ok(());
    }
    let usage = Usage::new(program, false);
    let Some(&(call, feature)) = glsl.lacking_calls.iter().find(|&&(call, _)| usage.computes(call)) else {
        return Ok(());
    };
    program.origin = program[call].origin;
    Err(glsl.target.refusal(program, &feature))
}

impl Lower<'_, '_, '_> {
    /// An index in the form that GLSL insists on.
    fn index(&mut self, array: Expr, mut index: Expr) -> Expr {
        if self.program.as_literal(index).is_some() {
            return self.program.plain_index(array, index);
        }
        let root = self.program.root(array);
        let class = root.and_then(|var| self.program[var].class());
        let is_marked = indices::is_non_uniform_mark(self.program, index);
        if is_marked {
            // The mark has to stay outermost.
            let plain = self.program.plain_index(array, self.program.arg(index, 0));
            if self.dialect.target.vulkan {
                self.program[index].ty = self.program[plain].ty;
                self.program.set_arg(index, 0, plain);
            } else {
                index = plain;
            }
        }
        let is_uniform_enough = !is_marked || self.dialect.target.vulkan;
        let is_allowed =
            self.program.is_constant(index) || is_uniform_enough && self.allow_computed_index(array, class);
        if !is_allowed {
            self.dialect.searched_arrays.extend(root);
        }
        if self.program.entry.stage == ExecutionModel::TessellationControl && class == Some(StorageClass::Output) {
            let mut source = index;
            while matches!(self.program[source].kind, Kind::Convert) {
                source = self.program.arg(source, 0);
            }
            let is_invocation = |&var: &Var| self.program[var].decorations.built_in() == Some(BuiltIn::InvocationId);
            if let Some(var) = self.program.as_variable(source).filter(is_invocation) {
                return self.program.read(var);
            }
        }
        self.program.plain_index(array, index)
    }

    /// Turns on what an array needs for an index that is the same in all invocations, and says whether it can have one.
    fn allow_computed_index(&mut self, array: Expr, class: Option<StorageClass>) -> bool {
        let target = &mut self.dialect.target;
        let ty = self.program[array].ty;
        let is_whole = matches!(self.program[array].kind, Kind::Var(var) if !self.program[var].fixed_name);
        match class {
            _ if target.is_legacy() || !self.program.is_aggregate(ty) => true,
            _ if self.program.is_opaque(ty) => {
                // In ESSL that extension frees the indices of samplers, and not those of images.
                let is_storage_image = self.program.as_image(ty).is_some_and(|image| image.storage);
                let is_barred = is_storage_image && target.is_es() && !target.vulkan;
                !is_barred && target.enable(&GPU_SHADER5)
            }
            Some(StorageClass::Uniform) if is_whole => target.enable(&GPU_SHADER5),
            Some(StorageClass::StorageBuffer) if is_whole => !target.is_es(),
            Some(StorageClass::Output) if is_whole && self.program.entry.stage == ExecutionModel::Fragment => {
                !target.is_es()
            }
            _ => true,
        }
    }

    fn need(&mut self, feature: &Feature) -> Result<()> {
        self.dialect.target.need(self.program, feature)
    }

    fn has(&self, feature: &Feature) -> bool {
        self.dialect.target.has(feature)
    }

    /// A call whose integers have the signedness `base`, converted to the expression's type.
    fn call_signed(&mut self, name: &str, base: Base, args: &[Expr]) -> Expr {
        let Some(result) = self.program.as_number(self.ty()).filter(|result| result.is_integer()) else {
            return self.call(name, args);
        };
        let value = self.call_as(name, result.with_base(base), args);
        self.program.convert(value, result)
    }

    /// An integer scalar or vector as 32 bits of a signedness.
    fn integer(&mut self, value: Expr, base: Base) -> Expr {
        if self.program.number_of(value).is_integer() { self.with_32_bits(value, base) } else { value }
    }

    /// A call with the expression's type, effects and operands, of a function that needs a feature.
    fn plain_with(&mut self, name: &str, feature: &Feature) -> Result<Expr> {
        self.need(feature)?;
        Ok(self.plain(name))
    }
}
