//! Turns the instructions that are left into GLSL's functions.

mod atomics;
mod bits;
mod groups;
mod images;
mod math;
mod polyfills;
mod stages;
mod vendors;

use spirv_kit_grammar::{BuiltIn, ExecutionModel, Op, StorageClass};

use super::dialect::Glsl;
use super::features::*;
use crate::error::Result;
use crate::tree::{Base, Expr, ImageAccess, Kind, Number, Program, Ty, Type, Var};

/// The lowering of one expression.
struct Lower<'a, 'm, 'o> {
    program: &'a mut Program<'m>,
    glsl: &'a mut Glsl<'o>,
    expr: Expr,
}

pub(super) fn instructions(program: &mut Program<'_>, glsl: &mut Glsl<'_>) -> Result<()> {
    program.rewrite(|program, expr| Lower { program, glsl, expr }.any())
}

impl Lower<'_, '_, '_> {
    fn any(&mut self) -> Result<Expr> {
        let (expr, [a, b]) = (self.expr, self.program.operands(self.expr));
        match self.program[expr].kind {
            Kind::Binary(op) => self.binary_operator(op, a, b),
            Kind::Unary(op) => self.unary_operator(op, a),
            Kind::Ternary if self.program.is_opaque(self.program[expr].ty) => {
                Err(self.program.unsupported("GLSL cannot choose between handles"))
            }
            Kind::Member(index) if self.program[a].kind == Kind::Construct => Ok(self.program.part(a, index)),
            Kind::Index => {
                let index = self.index(a, b)?;
                self.program.set_arg(expr, 1, index);
                Ok(expr)
            }
            Kind::Zero if matches!(self.program.type_of(expr), Type::Pointer(_) | Type::CooperativeMatrix { .. }) => {
                self.null()
            }
            Kind::Convert
                if self.program[a].kind == Kind::Convert
                    && self.program[self.program.arg(a, 0)].ty == self.ty()
                    && self.program.number_of(a).is_integer()
                    && self.program.number_of(expr).is_integer() =>
            {
                Ok(self.program.convert(a, self.program.number_of(expr)))
            }
            Kind::AddressOf => Ok(self.address_of(a)),
            Kind::Glsl(op) => self.standard(op),
            Kind::Ext(set, number) => self.vendor_set(set, number),
            Kind::Op(op) => self.op(op),
            _ => Ok(expr),
        }
    }

    fn op(&mut self, op: Op) -> Result<Expr> {
        if let Some(access) = ImageAccess::of(self.program, self.expr) {
            return self.image_access(access);
        }
        for family in [
            Self::arithmetic,
            Self::bits,
            Self::image_query,
            Self::synchronization,
            Self::group,
            Self::stage,
            Self::vendor,
        ] {
            if let Some(lowered) = family(self, op)? {
                return Ok(lowered);
            }
        }
        Err(self.program.unsupported(format_args!("{op} has no translation")))
    }

    /// An index in the form that GLSL insists on.
    fn index(&mut self, array: Expr, index: Expr) -> Result<Expr> {
        let ty = self.program[array].ty;
        if self.program.as_literal(index).is_some() {
            return Ok(self.program.plain_index(array, index));
        }
        let class = self.program.root(array).and_then(|var| self.program[var].class());
        let is_resource = self.program.is_opaque(ty)
            || class == Some(StorageClass::Uniform) && matches!(self.program[array].kind, Kind::Var(_));
        if is_resource && !self.program.is_constant(index) && !self.glsl.target.is_legacy() {
            self.glsl.target.enable(&GPU_SHADER5);
        }
        let is_of_buffers = class == Some(StorageClass::StorageBuffer)
            || class == Some(StorageClass::Output) && self.program.entry.stage == ExecutionModel::Fragment;
        if is_of_buffers
            && matches!(self.program[array].kind, Kind::Var(var) if !self.program[var].fixed_name)
            && self.program.is_aggregate(ty)
            && !self.program.is_constant(index)
        {
            self.need(&feature("a computed index into buffers or color outputs", core(110), NEVER))?;
        }
        if self.program.entry.stage == ExecutionModel::TessellationControl && class == Some(StorageClass::Output) {
            let mut source = index;
            while self.program[source].kind == Kind::Convert {
                source = self.program.arg(source, 0);
            }
            let is_invocation = |&var: &Var| self.program[var].decorations.built_in() == Some(BuiltIn::InvocationId);
            if let Some(var) = self.program.as_variable(source).filter(is_invocation) {
                return Ok(self.program.read(var));
            }
        }
        Ok(self.program.plain_index(array, index))
    }

    fn need(&mut self, feature: &Feature) -> Result<()> {
        self.glsl.target.need(self.program, feature)
    }

    fn has(&self, feature: &Feature) -> bool {
        self.glsl.target.has(feature)
    }

    fn ty(&self) -> Ty {
        self.program[self.expr].ty
    }

    /// A call with the expression's type and effects.
    fn call(&mut self, name: &str, args: &[Expr]) -> Expr {
        self.program.intrinsic_like(self.expr, name, args)
    }

    /// The same, with the expression's operands too.
    fn plain(&mut self, name: &str, feature: &Feature) -> Result<Expr> {
        self.need(feature)?;
        Ok(self.call(name, &self.program.arg_list(self.expr)))
    }

    /// A call that gives `number`, with the expression's effects.
    fn call_as(&mut self, name: &str, number: Number, args: &[Expr]) -> Expr {
        let ty = self.program.intern(number);
        self.program.intrinsic_with(name, ty, args, self.program[self.expr].effects)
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
        let number = self.program.number_of(value);
        if number.is_integer() {
            self.program.convert(value, Number::scalar(base, 32).with_lanes(number.lanes))
        } else {
            value
        }
    }

    /// An operand that GLSL can only take into account if it is known.
    fn known(&self, value: Expr) -> Result<u32> {
        self.program
            .as_literal(value)
            .map(|bits| bits as u32)
            .ok_or_else(|| self.program.unsupported("the operand must be a plain constant"))
    }
}
