//! Operators and mathematical functions.

use spirv_kit_grammar::{Effects, GlslOp, Op};

use super::Lower;
use crate::error::Result;
use crate::glsl::features::*;
use crate::tree::{Args, Base, BinaryOp, Expr, Kind, Number, UnaryOp};

/// The function for an instruction of GLSL.std.450 that takes the same operands.
fn standard_function(op: GlslOp) -> Option<(&'static str, Feature)> {
    let old = |name| (name, ALWAYS);
    Some(match op {
        GlslOp::Round => ("round", GLSL_130),
        GlslOp::RoundEven => ("roundEven", GLSL_130),
        GlslOp::Trunc => ("trunc", GLSL_130),
        GlslOp::FAbs | GlslOp::SAbs => old("abs"),
        GlslOp::FSign | GlslOp::SSign => old("sign"),
        GlslOp::Floor => old("floor"),
        GlslOp::Ceil => old("ceil"),
        GlslOp::Fract => old("fract"),
        GlslOp::Radians => old("radians"),
        GlslOp::Degrees => old("degrees"),
        GlslOp::Sin => old("sin"),
        GlslOp::Cos => old("cos"),
        GlslOp::Tan => old("tan"),
        GlslOp::Asin => old("asin"),
        GlslOp::Acos => old("acos"),
        GlslOp::Atan | GlslOp::Atan2 => old("atan"),
        GlslOp::Sinh => ("sinh", GLSL_130),
        GlslOp::Cosh => ("cosh", GLSL_130),
        GlslOp::Tanh => ("tanh", GLSL_130),
        GlslOp::Asinh => ("asinh", GLSL_130),
        GlslOp::Acosh => ("acosh", GLSL_130),
        GlslOp::Atanh => ("atanh", GLSL_130),
        GlslOp::Pow => old("pow"),
        GlslOp::Exp => old("exp"),
        GlslOp::Log => old("log"),
        GlslOp::Exp2 => old("exp2"),
        GlslOp::Log2 => old("log2"),
        GlslOp::Sqrt => old("sqrt"),
        GlslOp::InverseSqrt => old("inversesqrt"),
        GlslOp::Determinant => ("determinant", DETERMINANTS),
        GlslOp::MatrixInverse => ("inverse", INVERSES),
        GlslOp::FMin | GlslOp::UMin | GlslOp::SMin => old("min"),
        GlslOp::FMax | GlslOp::UMax | GlslOp::SMax => old("max"),
        GlslOp::FClamp | GlslOp::UClamp | GlslOp::SClamp => old("clamp"),
        GlslOp::FMix => old("mix"),
        GlslOp::Step => old("step"),
        GlslOp::SmoothStep => old("smoothstep"),
        GlslOp::Fma => ("fma", GPU_SHADER5),
        GlslOp::Ldexp => ("ldexp", BIT_FIELDS),
        GlslOp::PackSnorm4x8 => ("packSnorm4x8", PACK_4X8),
        GlslOp::PackUnorm4x8 => ("packUnorm4x8", PACK_4X8),
        GlslOp::PackSnorm2x16 => ("packSnorm2x16", PACK_2X16),
        GlslOp::PackUnorm2x16 => ("packUnorm2x16", PACK_2X16),
        GlslOp::PackHalf2x16 => ("packHalf2x16", PACK_2X16),
        GlslOp::PackDouble2x32 => ("packDouble2x32", DOUBLES),
        GlslOp::UnpackSnorm2x16 => ("unpackSnorm2x16", PACK_2X16),
        GlslOp::UnpackUnorm2x16 => ("unpackUnorm2x16", PACK_2X16),
        GlslOp::UnpackHalf2x16 => ("unpackHalf2x16", PACK_2X16),
        GlslOp::UnpackSnorm4x8 => ("unpackSnorm4x8", PACK_4X8),
        GlslOp::UnpackUnorm4x8 => ("unpackUnorm4x8", PACK_4X8),
        GlslOp::UnpackDouble2x32 => ("unpackDouble2x32", DOUBLES),
        GlslOp::Length => old("length"),
        GlslOp::Distance => old("distance"),
        GlslOp::Cross => old("cross"),
        GlslOp::Normalize => old("normalize"),
        GlslOp::FaceForward => old("faceforward"),
        GlslOp::Reflect => old("reflect"),
        GlslOp::Refract => old("refract"),
        GlslOp::InterpolateAtCentroid => ("interpolateAtCentroid", INTERPOLATION),
        GlslOp::InterpolateAtOffset => ("interpolateAtOffset", INTERPOLATION),
        _ => return None,
    })
}

fn core_function(op: Op) -> Option<(&'static str, Feature)> {
    Some(match op {
        Op::Dot => ("dot", ALWAYS),
        Op::FMod => ("mod", ALWAYS),
        Op::Any => ("any", ALWAYS),
        Op::All => ("all", ALWAYS),
        Op::IsNan => ("isnan", GLSL_130),
        Op::IsInf => ("isinf", GLSL_130),
        Op::Transpose => ("transpose", GLSL_120),
        Op::OuterProduct => ("outerProduct", GLSL_120),
        Op::DPdx => ("dFdx", DERIVATIVES),
        Op::DPdy => ("dFdy", DERIVATIVES),
        Op::Fwidth => ("fwidth", DERIVATIVES),
        Op::DPdxFine => ("dFdxFine", DERIVATIVE_CONTROL),
        Op::DPdyFine => ("dFdyFine", DERIVATIVE_CONTROL),
        Op::FwidthFine => ("fwidthFine", DERIVATIVE_CONTROL),
        Op::DPdxCoarse => ("dFdxCoarse", DERIVATIVE_CONTROL),
        Op::DPdyCoarse => ("dFdyCoarse", DERIVATIVE_CONTROL),
        Op::FwidthCoarse => ("fwidthCoarse", DERIVATIVE_CONTROL),
        _ => return None,
    })
}

fn is_narrow(number: Number) -> bool {
    number.bits < 32
}

impl Lower<'_, '_, '_> {
    pub(super) fn binary_operator(&mut self, op: BinaryOp, a: Expr, b: Expr) -> Result<Expr> {
        match op {
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div => {
                // A scalar beside a vector stands for all components.
                let is_vector = |value: Expr| {
                    self.program
                        .as_number(self.program[value].ty)
                        .is_some_and(|number| !number.is_scalar() && !number.is_matrix())
                };
                let splat =
                    |(position, value): (usize, Expr)| match (self.program[value].kind, self.program.args(value)) {
                        (Kind::Construct, &[scalar]) if self.program.number_of(scalar).is_scalar() => {
                            Some((position, scalar))
                        }
                        _ => None,
                    };
                if is_vector(a)
                    && is_vector(b)
                    && let Some((position, scalar)) = [(1, b), (0, a)].into_iter().find_map(splat)
                {
                    self.program.set_arg(self.expr, position, scalar);
                }
            }
            BinaryOp::Rem if self.dialect.target.is_legacy() => return Ok(self.program.remainder(a, b)),
            BinaryOp::Rem
            | BinaryOp::BitAnd
            | BinaryOp::BitOr
            | BinaryOp::BitXor
            | BinaryOp::ShiftLeft
            | BinaryOp::ShiftRight => {
                self.need(&GLSL_130.called("operators on bits"))?;
                // Mesa takes no count of 64 bits for a shift.
                if matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight) && self.program.number_of(b).bits == 64 {
                    let count = self.integer(b, Base::Uint);
                    self.program.set_arg(self.expr, 1, count);
                }
            }
            _ if self.program.number_of(a).is_scalar() => {}
            BinaryOp::And | BinaryOp::Or => {
                return Ok(self
                    .program
                    .componentwise(&[a, b], |program, parts| program.binary(op, parts[0], parts[1])));
            }
            _ => return Ok(self.compare(op, a, b)),
        }
        Ok(self.expr)
    }

    pub(super) fn unary_operator(&mut self, op: UnaryOp, a: Expr) -> Result<Expr> {
        match op {
            UnaryOp::Complement => self.need(&GLSL_130.called("operators on bits"))?,
            UnaryOp::Not if !self.program.number_of(a).is_scalar() => return Ok(self.call("not", &[a])),
            _ => {}
        }
        Ok(self.expr)
    }

    /// A comparison, component by component.
    pub(super) fn compare(&mut self, op: BinaryOp, a: Expr, b: Expr) -> Expr {
        let number = self.program.number_of(a);
        let name = match op {
            _ if number.is_scalar() => return self.program.binary(op, a, b),
            BinaryOp::Less => "lessThan",
            BinaryOp::LessEqual => "lessThanEqual",
            BinaryOp::Greater => "greaterThan",
            BinaryOp::GreaterEqual => "greaterThanEqual",
            BinaryOp::Equal => "equal",
            _ => "notEqual",
        };
        let wide = if self.lacks_narrow_functions(&[a]) { Number { bits: 32, ..number } } else { number };
        let operands = [a, b].map(|operand| self.program.convert(operand, wide));
        self.call_as(name, number.with_base(Base::Bool), &operands)
    }

    pub(super) fn select(&mut self, condition: Expr, if_true: Expr, if_false: Expr) -> Expr {
        let number = self.program.number_of(if_true);
        if self.program.number_of(condition).is_scalar() {
            self.program.ternary(condition, if_true, if_false)
        } else if self.program.current.is_some()
            && !self.lacks_narrow_functions(&[if_true])
            && self.has(if number.base == Base::Float { &GLSL_130 } else { &INTEGER_MIX })
        {
            self.call_as("mix", number, &[if_false, if_true, condition])
        } else {
            self.select_componentwise(condition, if_true, if_false)
        }
    }

    /// A call of a built-in function.
    fn function(&mut self, name: &str, feature: &Feature, args: &[Expr]) -> Result<Expr> {
        let result = self.result();
        if self.dialect.target.is_legacy() && result.is_integer() && self.has(feature) {
            // These take only floats yet, which hold any integer that such a version promises.
            let floats = result.with_base(Base::Float);
            let args: Args = args.iter().map(|&arg| self.program.convert(arg, floats)).collect();
            let value = self.call_as(name, floats, &args);
            return Ok(self.program.convert(value, result));
        }
        if self.lacks_narrow_functions(args) {
            self.need(feature)?;
            return self.widened(args, |lower, args, result| Ok(lower.call_as(name, result, args)));
        }
        let call = self.call(name, args);
        if !self.dialect.target.enable(feature) {
            self.dialect.lacking_calls.push((call, *feature));
        }
        Ok(call)
    }

    /// Desktop GLSL has functions of 8-bit and 16-bit numbers only from 450 on, and OpenGL's extensions have few of them.
    /// What is interpolated has to stay the variable that it is.
    fn lacks_narrow_functions(&self, args: &[Expr]) -> bool {
        let target = &self.dialect.target;
        !(target.vulkan && target.at_least(450, 310))
            && args.iter().any(|&arg| is_narrow(self.program.number_of(arg)))
            && !args.iter().any(|&arg| self.program.is_place(arg))
    }

    /// What `build` gives for operands and a result of at least 32 bits.
    fn widened(
        &mut self,
        args: &[Expr],
        build: impl FnOnce(&mut Self, &[Expr], Number) -> Result<Expr>,
    ) -> Result<Expr> {
        let widened = |number| if is_narrow(number) { Number { bits: 32, ..number } } else { number };
        let args: Args =
            args.iter().map(|&arg| self.program.convert(arg, widened(self.program.number_of(arg)))).collect();
        let result = self.result();
        let value = build(self, &args, widened(result))?;
        Ok(self.program.convert(value, result))
    }

    pub(super) fn arithmetic(&mut self, op: Op) -> Result<Option<Expr>> {
        let [a, b, c] = self.program.operands(self.expr);
        if let Some((name, feature)) = core_function(op) {
            return self.function(name, &feature, &self.program.arg_list(self.expr)).map(Some);
        }
        Ok(Some(match op {
            Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix => {
                self.program.add(Kind::Binary(BinaryOp::Mul), self.ty(), &[a, b])
            }
            Op::Select => self.select(a, b, c),
            Op::SMod => self.program.binary(BinaryOp::Rem, a, b),
            _ => return Ok(None),
        }))
    }

    fn is_component(&self, place: Expr) -> bool {
        let whole = self.program.as_number(self.program[self.program.arg(place, 0)].ty);
        self.program.is_place(place) && whole.is_some_and(|whole| !whole.is_matrix())
    }

    /// Whether a place is within a structure or block, which ESSL cannot interpolate (ESSL 3.20, "Interpolation Functions").
    /// A block without an instance name would be legal, but Mesa does not link it to a named one. Text for Vulkan goes
    /// to glslang, which takes any block.
    fn is_in_structure(&self, mut place: Expr) -> bool {
        let program = &*self.program;
        while !program.args(place).is_empty() {
            place = program.arg(place, 0);
            if let Some(handle) = program.as_struct(program[place].ty)
                && !(program[handle].is_block() && self.dialect.target.vulkan)
            {
                return true;
            }
        }
        false
    }

    pub(super) fn standard(&mut self, op: GlslOp) -> Result<Expr> {
        let [a, b] = self.program.operands(self.expr);
        let result = self.result();
        match op {
            GlslOp::FindILsb | GlslOp::FindSMsb | GlslOp::FindUMsb => {
                self.count_bits(if op == GlslOp::FindILsb { "findLSB" } else { "findMSB" }, a)
            }
            GlslOp::Modf | GlslOp::ModfStruct | GlslOp::Frexp | GlslOp::FrexpStruct => self.split_float(op, a, b),
            GlslOp::InterpolateAtCentroid | GlslOp::InterpolateAtOffset | GlslOp::InterpolateAtSample
                if self.is_component(a) && !self.dialect.target.at_least(440, NO_ES) =>
            {
                // Only a whole vector can be interpolated.
                let component = self.program[a].kind;
                let mut args = self.program.arg_list(self.expr);
                let node = self.program[self.expr];
                let mut picked = self.program.arg_list(a);
                args[0] = picked[0];
                self.expr = self.program.add_with(node.kind, self.program[args[0]].ty, &args, node.effects);
                picked[0] = self.standard(op)?;
                Ok(self.program.add(component, node.ty, &picked))
            }
            GlslOp::InterpolateAtCentroid | GlslOp::InterpolateAtOffset | GlslOp::InterpolateAtSample
                if self.dialect.target.is_es() && self.is_in_structure(a) =>
            {
                let message = "ESSL cannot interpolate a member of a structure or block; flatten the inputs and outputs of both stages";
                Err(self.program.unsupported(message))
            }
            GlslOp::InterpolateAtSample => {
                self.need(&INTERPOLATION)?;
                let sample = self.integer(b, Base::Int);
                Ok(self.call("interpolateAtSample", &[a, sample]))
            }
            GlslOp::Ldexp if result.bits != 16 || self.lacks_narrow_functions(&[a]) => {
                let exponent = self.integer(b, Base::Int);
                self.function("ldexp", &BIT_FIELDS, &[a, exponent])
            }
            _ => {
                let (name, feature) = standard_function(op).ok_or_else(|| self.untranslated(format_args!("{op:?}")))?;
                let is_transcendental = (GlslOp::Radians.0..=GlslOp::Log2.0).contains(&op.0);
                if is_transcendental && result.bits == 64 {
                    return Err(self.program.unsupported(format_args!("GLSL has no {name} of 64-bit floats")));
                }
                self.function(name, &feature, &self.program.arg_list(self.expr))
            }
        }
    }

    /// `modf` and `frexp`, whose second result goes to `place` or into a structure.
    fn split_float(&mut self, op: GlslOp, value: Expr, place: Expr) -> Result<Expr> {
        let given = self.program.number_of(value);
        let number = if self.lacks_narrow_functions(&[value]) { Number { bits: 32, ..given } } else { given };
        let value = self.program.convert(value, number);
        let is_modf = matches!(op, GlslOp::Modf | GlslOp::ModfStruct);
        self.need(if is_modf { &GLSL_130 } else { &BIT_FIELDS })?;
        let second_type =
            self.program.intern(if is_modf { number } else { Number::INT.with_components(number.components) });
        let second = self.program.named_temporary(if is_modf { "whole" } else { "exponent" }, second_type);
        let name = if is_modf { "modf" } else { "frexp" };
        let first = self.program.intrinsic_with(name, self.program[value].ty, &[value, second], Effects::WRITES);
        self.program.anchor(first);
        let first = self.program.convert(first, given);
        let second = self.program.load(second);
        Ok(self.two_results(first, second, place))
    }
}
