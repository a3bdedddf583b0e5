//! How HLSL spells types, literals and locals, and what the transforms tell the printer.

use spirv_kit_grammar::{Decoration, Op, StorageClass};

use super::model::Target;
use super::{HlslBinding, HlslOptions, HlslPatch, HlslRegister, HlslRegisterClass, HlslSignature, types};
use crate::SlotClaims;
use crate::collections::{HashMap, HashSet};
use crate::print::{Dialect, Precedence, Printer};
use crate::tree::{Base, Expr, Func, Hint, Kind, Number, Program, Stmt, Struct, Ty, Type, Var};

pub(super) type HlslPrinter<'a> = Printer<'a, Hlsl<'a>>;

pub(super) struct Hlsl<'o> {
    pub(super) target: Target,
    pub(super) options: &'o HlslOptions,
    /// The entry point's attributes, a line each, but for the size of its workgroup.
    pub(super) attributes: String,
    /// What the names of unordered access views start with.
    pub(super) writable: &'static str,
    pub(super) resources: HashMap<Var, Resource>,
    pub(super) claims: SlotClaims,
    /// The registers that the host gives to the constant buffers that the translation adds.
    pub(super) given_registers: HashMap<Var, HlslRegister>,
    pub(super) used_bindings: Vec<HlslBinding>,
    pub(super) has_vertex_info: bool,
    /// The storage buffers that are `StructuredBuffer`s. They keep their blocks, whose one member is not spelled.
    pub(super) structured: HashSet<Var>,
    /// How many render targets a fragment shader's outputs span.
    pub(super) render_targets: u32,
    /// The constant buffers that are arrays of registers, each with the global for that unless it is their member.
    pub(super) expanded: HashMap<Var, Option<Var>>,
    /// The storage buffers that are not declared, each with the one at its binding that is.
    pub(super) aliases: HashMap<Var, Var>,
    /// The sampler that goes with each combined image sampler.
    pub(super) samplers: HashMap<Var, Var>,
    /// The semantic of each member of the structures that enter and leave the stage.
    pub(super) semantics: HashMap<Struct, Vec<String>>,
    /// The entry point's parameters. Those that are globals are handed on to the functions that use them.
    pub(super) parameters: HashMap<Var, Parameter>,
    /// The structures that are declared as `[raypayload]`.
    pub(super) payloads: HashSet<Struct>,
    pub(super) patch: Option<HlslPatch>,
    /// The function that gives a hull shader's patch constants.
    pub(super) patch_function: Option<Func>,
    pub(super) outputs: HlslSignature,
}

pub(super) struct Resource {
    pub(super) class: HlslRegisterClass,
    pub(super) set: u32,
    pub(super) binding: Option<u32>,
    /// Whether the entry point uses it, or did before it was optimized.
    pub(super) is_used: bool,
    pub(super) register: Option<u32>,
    pub(super) space: u32,
    pub(super) has_moved: bool,
    pub(super) form: Form,
}

/// How a resource is declared.
pub(super) enum Form {
    /// As its type says.
    Handle,
    /// `ByteAddressBuffer`
    Bytes,
    /// `StructuredBuffer<T>`
    Structured,
    /// `ConstantBuffer<T>`
    Template,
    /// `cbuffer`. Its members are globals, and those with an `Offset` get a `packoffset`.
    Members(Vec<Var>),
}

#[derive(Clone, Copy, Default)]
pub(super) struct Parameter {
    /// What comes before its type in the entry point, and in other functions.
    pub(super) qualifiers: [&'static str; 2],
    /// The template of which its type is the argument. An array's length is a second one.
    pub(super) template: Option<&'static str>,
    pub(super) semantic: Option<&'static str>,
}

impl<'o> Hlsl<'o> {
    pub(super) fn new(options: &'o HlslOptions, target: Target) -> Self {
        Self {
            target,
            claims: SlotClaims::default(),
            given_registers: HashMap::default(),
            used_bindings: Vec::new(),
            has_vertex_info: false,
            structured: HashSet::default(),
            render_targets: 0,
            options,
            attributes: String::new(),
            writable: "RW",
            resources: HashMap::default(),
            expanded: HashMap::default(),
            aliases: HashMap::default(),
            samplers: HashMap::default(),
            semantics: HashMap::default(),
            parameters: HashMap::default(),
            payloads: HashSet::default(),
            patch: None,
            patch_function: None,
            outputs: HlslSignature::default(),
        }
    }

    /// Whether a variable is a storage buffer that is read and written by address.
    pub(super) fn is_addressed(&self, program: &Program<'_>, var: Var) -> bool {
        program[var].class() == Some(StorageClass::StorageBuffer) && !self.structured.contains(&var)
    }

    /// Whether an expression is a structured buffer, or an array of them, and not a part of one.
    pub(super) fn is_structured_buffer(&self, program: &Program<'_>, expr: Expr) -> bool {
        let is_whole = |var: Var| program.innermost(program[var].ty) == program.innermost(program[expr].ty);
        !self.structured.is_empty()
            && program.root(expr).is_some_and(|var| self.structured.contains(&var) && is_whole(var))
    }
}

impl Dialect for Hlsl<'_> {
    fn ty(printer: &mut Printer<'_, Self>, ty: Ty) {
        let program = printer.program;
        let hlsl = &printer.dialect;
        match program[program.innermost(ty)] {
            Type::Void => printer.push("void"),
            Type::Number(number) => types::write_number(&mut printer.out, &hlsl.target, number),
            Type::Struct(handle) => printer.text(program[handle].name),
            Type::Image(image) | Type::SampledImage(image) => {
                types::write_image(&mut printer.out, &hlsl.target, image, hlsl.writable)
            }
            Type::Sampler { comparison: true } => printer.push("SamplerComparisonState"),
            Type::Sampler { comparison: false } => printer.push("SamplerState"),
            Type::AccelerationStructure => printer.push("RaytracingAccelerationStructure"),
            Type::RayQuery => printer.push("RayQuery<RAY_FLAG_NONE>"),
            _ => printer.fail(program.unsupported("HLSL has no such type")),
        }
    }

    #[inline]
    fn literal(printer: &mut Printer<'_, Self>, number: Number, bits: u64) {
        let signed = number.sign_extend(bits);
        if number.bits == 16 && printer.dialect.target.native_16_bits {
            types::write_number(&mut printer.out, &printer.dialect.target, number);
            printer.push("(");
            match number.base {
                Base::Float => float(printer, half::f16::from_bits(bits as u16).to_f32()),
                Base::Int => printer.integer(signed),
                _ => printer.integer(bits),
            }
            return printer.push(")");
        }
        let double = f64::from_bits(bits);
        match (number.base, number.bits) {
            (Base::Int, 64) if signed == i64::MIN => printer.push("(-9223372036854775807ll - 1ll)"),
            (Base::Int, 64) => printer.display(format_args!("{signed}ll")),
            (Base::Int, _) if signed == i64::from(i32::MIN) => printer.push("int(0x80000000u)"),
            (Base::Int, _) => printer.integer(signed),
            (Base::Uint, _) if printer.dialect.target.is_legacy() => printer.integer(bits),
            (Base::Uint, _) => {
                printer.unsigned(bits);
                printer.push(if number.bits == 64 { "ull" } else { "u" });
            }
            (_, 16) => float(printer, half::f16::from_bits(bits as u16).to_f32()),
            (_, 64) if double.is_finite() => printer.display(format_args!("{double:?}L")),
            (_, 64) => printer.display(format_args!("asdouble(0x{:X}u, 0x{:X}u)", bits as u32, bits >> 32)),
            _ => float(printer, f32::from_bits(bits as u32)),
        }
    }

    fn local(printer: &mut Printer<'_, Self>, var: Var) {
        let variable = &printer.program[var];
        if variable.decorations.has(Decoration::NoContraction) {
            printer.push("precise ");
        }
        printer.declarator(variable.ty, variable.name);
    }

    #[inline]
    fn special(printer: &mut Printer<'_, Self>, expr: Expr) -> bool {
        let program = printer.program;
        if !matches!(program[expr].kind, Kind::Construct | Kind::Member(_) | Kind::Op(_)) {
            return false;
        }
        match (program[expr].kind, program.args(expr)) {
            (Kind::Construct, &[scalar])
                if program.number_of(scalar).is_scalar() && !program.is_aggregate(program[expr].ty) =>
            {
                // A constructor wants every component. DXC gives `(1).xx` 64 bits, and then fails on it as an offset.
                let number = program.number_of(expr);
                if program.as_literal(scalar).is_some() && number.base != Base::Float {
                    Self::ty(printer, program[expr].ty);
                    printer.arguments(&[scalar; 4][..number.components.min(4).into()]);
                } else {
                    printer.operand(scalar, Precedence::Primary);
                    printer.push(&".xxxx"[..=number.components.into()]);
                }
            }
            (Kind::Member(_), &[buffer]) if printer.dialect.is_structured_buffer(program, buffer) => {
                printer.expr(buffer)
            }
            (Kind::Op(Op::ImageTexelPointer), [image, indices @ ..]) => {
                printer.expr(*image);
                printer.push(if indices.len() > 1 { ".sample" } else { "" });
                for &index in indices {
                    printer.push("[");
                    printer.expr(index);
                    printer.push("]");
                }
            }
            (Kind::Op(Op::ImageWrite), &[texel, value]) => {
                printer.expr(texel);
                printer.push(" = ");
                printer.expr(value);
            }
            _ => return false,
        }
        true
    }

    fn initializer(printer: &mut Printer<'_, Self>, value: Expr) {
        let program = printer.program;
        let ty = program[value].ty;
        if !program.is_aggregate(ty) || !matches!(program[value].kind, Kind::Construct | Kind::Zero) {
            return printer.expr(value);
        }
        // FXC has no empty list.
        if matches!(program[value].kind, Kind::Zero) || is_empty(program, value) {
            printer.push("(");
            Self::ty(printer, ty);
            printer.dimensions(ty);
            return printer.push(")0");
        }
        let parts = program.args(value).iter().filter(|&&part| !is_empty(program, part));
        printer.push("{ ");
        printer.list(parts, |printer, &part| Self::initializer(printer, part));
        printer.push(" }");
    }

    fn hint(printer: &mut Printer<'_, Self>, _: &Stmt, hint: Hint) {
        printer.line(match hint {
            Hint::Unroll => "[unroll]",
            Hint::DontUnroll => "[loop]",
            Hint::Flatten => "[flatten]",
            Hint::DontFlatten => "[branch]",
        });
    }
}

/// Whether a value is built of nothing but structures without members. The elements of an array are all alike.
fn is_empty(program: &Program<'_>, value: Expr) -> bool {
    fn holds_nothing(program: &Program<'_>, ty: Ty, steps_left: &mut u32) -> bool {
        let ty = program.innermost(ty);
        *steps_left = steps_left.saturating_sub(1);
        *steps_left > 0
            && program.as_struct(ty).is_some()
            && program.members(ty).iter().all(|member| holds_nothing(program, member.ty, steps_left))
    }
    holds_nothing(program, program[value].ty, &mut 256)
}

fn float(printer: &mut Printer<'_, Hlsl<'_>>, value: f32) {
    if value.is_finite() {
        printer.float(value);
        printer.push("f");
    } else if printer.dialect.target.is_legacy() {
        printer.display(format_args!("({:?}f / 0.0f)", if value.is_nan() { 0.0 } else { value.signum() }));
    } else {
        printer.display(format_args!("asfloat(0x{:X}u)", value.to_bits()));
    }
}
