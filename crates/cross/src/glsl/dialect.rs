//! How GLSL spells types, literals and locals, and what the transforms tell the printer.

use spirv_kit_grammar::Decoration;
use spirv_kit_ir::Id;

use super::declarations::Declaration;
use super::features::*;
use super::packing::Layout;
use super::{GlslFramebufferFetch, GlslOptions, GlslPrecision, GlslSlot, extensions, types};
use crate::collections::{HashMap, HashSet};
use crate::print::{Dialect, Precedence, Printer};
use crate::tree::{Base, Decorations, Expr, Hint, Kind, Length, Number, Stmt, Struct, Text, Ty, Type, Var};
use crate::{FinalName, SlotClaims};

pub(super) type GlslPrinter<'a> = Printer<'a, Glsl<'a>>;

/// What the `precision` statements of ESSL say.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct DefaultPrecisions {
    pub(super) float: GlslPrecision,
    pub(super) int: GlslPrecision,
}

pub(super) struct Glsl<'o> {
    pub(super) target: Target,
    pub(super) options: &'o GlslOptions,
    pub(super) flat_arrays: bool,
    /// Loops and indices keep to Appendix A of ESSL 100.
    pub(super) follows_appendix_a: bool,
    pub(super) has_varying_locations: bool,
    /// The ids whose names the caller has chosen.
    pub(super) kept_names: HashSet<Id>,
    pub(super) traces_rays: bool,
    /// Ray tracing is spelled as in `GL_NV_ray_tracing`.
    pub(super) nv_rays: bool,
    /// The lines that follow from the execution modes.
    pub(super) modes: String,
    /// The arrays of vertices that are printed as a member of an array of blocks, with that array's name.
    pub(super) vertex_arrays: HashMap<Var, Text>,
    /// What the module calls each value that is named after its location.
    pub(super) source_names: HashMap<Var, Text>,
    /// The name of the block around such a value, if it has one.
    pub(super) wrappers: HashMap<Var, Text>,
    /// The arrays that can only have constant indices.
    pub(super) searched_arrays: HashSet<Var>,
    /// The calls of functions that the version lacks. They are errors only if their results are used.
    pub(super) lacking_calls: Vec<(Expr, Feature)>,
    pub(super) read_images: HashSet<Var>,
    pub(super) written_images: HashSet<Var>,
    /// The layout of each block of memory.
    pub(super) layouts: HashMap<Struct, Layout>,
    /// The unused words before each member of a structure, and after the last.
    pub(super) padding: HashMap<Struct, Vec<u32>>,
    /// The block that declares each pointer type.
    pub(super) references: HashMap<Ty, Struct>,
    pub(super) default_precisions: DefaultPrecisions,
    /// The types that the host has chosen for variables.
    pub(super) type_names: HashMap<Var, Text>,
    /// The outputs that start as the attachment's colour.
    pub(super) fetched_outputs: HashMap<Var, GlslFramebufferFetch>,
    /// Resources that have another's binding, and must not share its slot.
    pub(super) displaced: Vec<Var>,
    pub(super) dummy_sampler_binding: Option<u32>,
    pub(super) names: Vec<FinalName>,
    pub(super) declarations: Vec<Declaration>,
    pub(super) slots: Vec<GlslSlot>,
    pub(super) claims: SlotClaims,
}

impl<'o> Glsl<'o> {
    pub(super) fn new(target: Target, options: &'o GlslOptions) -> Self {
        let asks_for_locations = target.vulkan || options.separate_shader_objects;
        Self {
            follows_appendix_a: target.is_es() && target.is_legacy() && !options.unrestricted_essl_100,
            has_varying_locations: target.has(&VARYING_LOCATIONS)
                || asks_for_locations && target.can_have(&VARYING_LOCATIONS),
            kept_names: options.keep_names_of.iter().copied().collect(),
            flat_arrays: options.flatten_multidimensional_arrays || !target.can_have(&ARRAYS_OF_ARRAYS),
            target,
            options,
            traces_rays: false,
            nv_rays: false,
            modes: String::new(),
            vertex_arrays: HashMap::default(),
            source_names: HashMap::default(),
            wrappers: HashMap::default(),
            searched_arrays: HashSet::default(),
            lacking_calls: Vec::new(),
            read_images: HashSet::default(),
            written_images: HashSet::default(),
            layouts: HashMap::default(),
            padding: HashMap::default(),
            references: HashMap::default(),
            default_precisions: DefaultPrecisions::default(),
            type_names: HashMap::default(),
            fetched_outputs: HashMap::default(),
            displaced: Vec::new(),
            dummy_sampler_binding: None,
            names: Vec::new(),
            declarations: Vec::new(),
            slots: Vec::new(),
            claims: SlotClaims::default(),
        }
    }

    pub(super) fn ray_suffix(&self) -> &'static str {
        if self.nv_rays { "NV" } else { "EXT" }
    }
}

impl Dialect for Glsl<'_> {
    fn ty(printer: &mut Printer<'_, Self>, ty: Ty) {
        let program = printer.program;
        match program[ty] {
            Type::Word(text) => printer.text(text),
            Type::Void | Type::Unknown(_) => printer.push("void"),
            Type::Number(number) => types::write_number(&mut printer.out, number),
            Type::Array { .. } => {
                Self::ty(printer, program.innermost(ty));
                dimensions(printer, ty);
            }
            Type::Struct(handle) => printer.text(program[handle].name),
            Type::Image(image) => types::write_image(&mut printer.out, &printer.dialect.target, image, false),
            Type::SampledImage(image) => types::write_image(&mut printer.out, &printer.dialect.target, image, true),
            Type::Sampler { comparison } => printer.push(if comparison { "samplerShadow" } else { "sampler" }),
            Type::Pointer(_) => {
                printer.text(printer.dialect.references.get(&ty).map(|&block| program[block].name).unwrap_or_default())
            }
            Type::AccelerationStructure => printer.out.extend(["accelerationStructure", printer.dialect.ray_suffix()]),
            Type::RayQuery => printer.push("rayQueryEXT"),
            Type::CooperativeMatrix { element, shape } => {
                printer.push("coopmat<");
                types::write_number(&mut printer.out, element);
                for size in shape {
                    printer.push(", ");
                    match program.as_literal(size) {
                        Some(size) => printer.integer(size),
                        None => printer.expr(size),
                    }
                }
                printer.push(">");
            }
        }
    }

    #[inline]
    fn literal(printer: &mut Printer<'_, Self>, number: Number, bits: u64) {
        let signed = number.sign_extend(bits);
        match (number.base, number.bits) {
            (Base::Int, 32) if signed == i64::from(i32::MIN) => printer.push("(-2147483647 - 1)"),
            (Base::Int, 32) => printer.integer(signed),
            (Base::Int, 64) if signed == i64::MIN => printer.push("(-9223372036854775807l - 1l)"),
            (Base::Int, 64) => printer.display(format_args!("{signed}l")),
            (Base::Uint, 32 | 64) => {
                printer.unsigned(bits);
                printer.push(if number.bits == 64 { "ul" } else { "u" });
            }
            (Base::Float, 32) => float(printer, f32::from_bits(bits as u32)),
            (Base::Float, 64) if f64::from_bits(bits).is_finite() => {
                printer.display(format_args!("{:?}lf", f64::from_bits(bits)))
            }
            (Base::Float, 64) => printer.display(format_args!("({:?}lf / 0.0lf)", dividend(f64::from_bits(bits)))),
            (base, _) => {
                types::write_number(&mut printer.out, number);
                printer.push("(");
                match base {
                    Base::Int => printer.integer(signed),
                    Base::Float => float(printer, half::f16::from_bits(bits as u16).to_f32()),
                    _ if base.is_encoded() => float(printer, decode(base, bits as u16)),
                    _ => printer.integer(bits),
                }
                printer.push(")");
            }
        }
    }

    fn local(printer: &mut Printer<'_, Self>, var: Var) {
        let variable = &printer.program[var];
        if variable.decorations.has(Decoration::NoContraction) {
            printer.push("precise ");
        }
        declarator(printer, variable.ty, variable.name, &variable.decorations);
    }

    fn hint(printer: &mut Printer<'_, Self>, _: &Stmt, hint: Hint) {
        let (name, _) = extensions::attribute(hint);
        printer.line(name);
    }

    #[inline]
    fn special(printer: &mut Printer<'_, Self>, expr: Expr) -> bool {
        let program = printer.program;
        match program[expr].kind {
            Kind::Index if !printer.dialect.vertex_arrays.is_empty() => {
                let [array, index] = program.operands(expr);
                let Kind::Var(var) = program[array].kind else { return false };
                let Some(&blocks) = printer.dialect.vertex_arrays.get(&var) else { return false };
                printer.text(blocks);
                printer.push("[");
                printer.expr(index);
                printer.push("].");
                printer.text(program[var].name);
            }
            Kind::Deref => {
                printer.operand(program.arg(expr, 0), Precedence::Primary);
                printer.push(if super::blocks::is_own_reference(program, program[expr].ty) { "" } else { ".value" });
            }
            Kind::Construct if !printer.dialect.padding.is_empty() => {
                let padding =
                    program.as_struct(program[expr].ty).and_then(|handle| printer.dialect.padding.get(&handle));
                let Some(padding) = padding.cloned() else { return false };
                let parts = padding.into_iter().enumerate().flat_map(|(index, words)| {
                    std::iter::repeat_n(None, words as usize).chain(program.args(expr).get(index).map(Some))
                });
                Self::ty(printer, program[expr].ty);
                printer.push("(");
                printer.list(parts, |printer, part| match part {
                    Some(&part) => printer.expr(part),
                    None => printer.push("0.0"),
                });
                printer.push(")");
            }
            _ => return false,
        }
        true
    }
}

/// What gives an infinity or a NaN when it is divided by zero.
fn dividend(value: f64) -> f64 {
    if value.is_nan() { 0.0 } else { value.signum() }
}

fn float(printer: &mut Printer<'_, Glsl<'_>>, value: f32) {
    if value.is_finite() {
        printer.float(value);
    } else if printer.dialect.target.has(&BIT_CASTS) {
        printer.display(format_args!("uintBitsToFloat(0x{:X}u)", value.to_bits()));
    } else {
        printer.display(format_args!("({:?} / 0.0)", dividend(value.into())));
    }
}

fn decode(encoding: Base, bits: u16) -> f32 {
    let half = |bits| half::f16::from_bits(bits).to_f32();
    match encoding {
        Base::Float8E5M2 => half(bits << 8),
        Base::Float8E4M3 if bits & 0x7F == 0x7F => f32::NAN,
        // As a half, its exponent's bias is too large by eight.
        Base::Float8E4M3 => half((bits & 0x80) << 8 | (bits & 0x7F) << 7) * 256.0,
        _ => half::bf16::from_bits(bits).to_f32(),
    }
}

/// `mediump `, or `highp ` for the types that have no default.
pub(super) fn precision(printer: &mut Printer<'_, Glsl<'_>>, ty: Ty, decorations: &Decorations) {
    let program = printer.program;
    let target = &printer.dialect.target;
    if !target.is_es() && !target.vulkan {
        return;
    }
    let is_relaxed = decorations.has(Decoration::RelaxedPrecision);
    match program[program.innermost(ty)] {
        Type::Number(number) if number.bits == 32 && number.base != Base::Bool => {
            let defaults = printer.dialect.default_precisions;
            let default = if number.is_integer() { defaults.int } else { defaults.float };
            let own = if is_relaxed { GlslPrecision::Medium } else { GlslPrecision::High };
            if own != default {
                printer.out.extend([own.keyword(), " "]);
            }
        }
        Type::Image(_) | Type::SampledImage(_) | Type::Sampler { .. } if is_relaxed => printer.push("mediump "),
        Type::Image(_) | Type::SampledImage(_) | Type::Sampler { .. } if target.is_es() => printer.push("highp "),
        _ => {}
    }
}

/// `mediump T name[2][3]`
pub(super) fn declarator(printer: &mut Printer<'_, Glsl<'_>>, ty: Ty, name: Text, decorations: &Decorations) {
    precision(printer, ty, decorations);
    Glsl::ty(printer, printer.program.innermost(ty));
    printer.push(" ");
    printer.text(name);
    dimensions(printer, ty);
}

pub(super) fn dimensions(printer: &mut Printer<'_, Glsl<'_>>, mut ty: Ty) {
    let program = printer.program;
    if !printer.dialect.flat_arrays
        || !matches!(program[ty], Type::Array { element, .. } if matches!(program[element], Type::Array { .. }))
    {
        return printer.dimensions(ty);
    }
    let mut product = 1_u32;
    let mut constants = Vec::new();
    let mut is_sized = true;
    while let Type::Array { element, length, .. } = program[ty] {
        match length {
            Length::Fixed(length) => product = product.saturating_mul(length),
            Length::Constant(var) => constants.push(var),
            Length::Runtime => is_sized = false,
        }
        ty = element;
    }
    printer.push("[");
    if is_sized {
        constants.iter().for_each(|&var| printer.out.extend(["int(", &program.texts[program[var].name], ") * "]));
        printer.integer(product);
    }
    printer.push("]");
}
