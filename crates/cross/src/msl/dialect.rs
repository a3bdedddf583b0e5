//! How Metal spells types, literals and the expressions that are its own.

use spirv_kit_grammar::{Decoration, Dim};

use super::features::LONGS;
use super::metal::{Metal, descriptor_count};
use crate::print::{Dialect, Precedence, Printer, common_name};
use crate::tree::{Base, Decorations, Expr, Hint, Image, Kind, Length, Number, Stmt, Text, Ty, Type, Var};
use crate::{Error, ErrorKind};

pub(super) type MetalPrinter<'p, 'o> = Printer<'p, Metal<'o>>;

/// The name of a number's components.
pub(super) fn number_name(number: Number) -> &'static str {
    let width = number.bits.ilog2() as usize - 3;
    match number.base {
        Base::Bool => "bool",
        Base::Int => ["char", "short", "int", "long"][width],
        Base::Uint => ["uchar", "ushort", "uint", "ulong"][width],
        Base::Float if number.bits == 16 => "half",
        Base::Float => "float",
        _ => "bfloat",
    }
}

/// A scalar's or vector's name.
pub(super) fn vector_name(number: Number) -> String {
    [number_name(number), length_suffix(number)].concat()
}

/// What a vector's name has after that of its components.
pub(super) fn length_suffix(number: Number) -> &'static str {
    ["", "", "2", "3", "4"][number.components as usize]
}

impl Dialect for Metal<'_> {
    fn ty(printer: &mut Printer<'_, Self>, ty: Ty) {
        match printer.program.as_number(ty).and_then(common_name) {
            Some(name) => printer.push(name),
            None => printer.qualified_type(ty, &Decorations::default()),
        }
    }

    #[inline]
    fn literal(printer: &mut Printer<'_, Self>, number: Number, bits: u64) {
        let name = || number_name(number);
        let signed = number.sign_extend(bits);
        let single = f32::from_bits(bits as u32);
        let half = half::f16::from_bits(bits as u16);
        match (number.base, number.bits) {
            (_, 64) if !printer.dialect.has(&LONGS) => printer.display(format_args!("size_t({signed})")),
            (Base::Uint, 32 | 64) => {
                printer.integer(bits);
                printer.push(if number.bits == 64 { "ul" } else { "u" });
            }
            (Base::Int, 32) if signed == i64::from(i32::MIN) => printer.push("int(0x80000000u)"),
            (Base::Int, 64) if signed == i64::MIN => printer.push("long(0x8000000000000000ul)"),
            (Base::Int, 32 | 64) => {
                printer.integer(signed);
                printer.push(if number.bits == 64 { "l" } else { "" });
            }
            (Base::Int, _) => printer.display(format_args!("{}({signed})", name())),
            (Base::Uint | Base::Bool, _) => printer.display(format_args!("{}({bits})", name())),
            (Base::Float, 32) if single.is_finite() => printer.float(single),
            (Base::Float, 32) => printer.display(format_args!("as_type<float>({bits:#x}u)")),
            (Base::Float, 16) if half.is_finite() => printer.display(format_args!("half({:?})", half.to_f32())),
            _ => printer.display(format_args!("as_type<{}>(ushort({bits:#x}))", name())),
        }
    }

    fn local(printer: &mut Printer<'_, Self>, var: Var) {
        let variable = &printer.program[var];
        if matches!(printer.program[variable.ty], Type::Array { .. }) {
            return printer.declare(variable.ty, "", variable.name);
        }
        Self::ty(printer, variable.ty);
        printer.push(" ");
        printer.text(variable.name);
    }

    #[inline]
    fn special(printer: &mut Printer<'_, Self>, expr: Expr) -> bool {
        let program = printer.program;
        let node = &program[expr];
        if matches!(node.kind, Kind::Swizzle(_) | Kind::Intrinsic(_)) {
            return false;
        }
        let [base, index] = program.operands(expr);
        match node.kind {
            Kind::Member(member) if printer.is_pointed_to(base) => {
                printer.pointer_to(base);
                printer.push("->");
                printer.text(
                    program.members(program[base].ty).get(member as usize).map(|own| own.name).unwrap_or_default(),
                );
            }
            Kind::Deref | Kind::Index if printer.is_pointed_to(expr) => {
                printer.push("(*");
                printer.pointer_to(expr);
                printer.push(")");
            }
            Kind::Index if printer.is_heap(base) => printer.pointer_to(expr),
            Kind::Index if printer.is_wrapped(base) => {
                printer.operand(base, Precedence::Primary);
                printer.push(".at[");
                printer.expr(index);
                printer.push("]");
            }
            // No postfix operator follows an address but through `pointer_to`.
            Kind::AddressOf => {
                printer.push("(");
                Self::ty(printer, node.ty);
                printer.push(")&");
                printer.expr(base);
            }
            Kind::Convert
                if matches!(program[node.ty], Type::Pointer(_))
                    || matches!(program.type_of(base), Type::Pointer(_)) =>
            {
                printer.push("reinterpret_cast<");
                Self::ty(printer, node.ty);
                printer.push(">");
                printer.arguments(&[base]);
            }
            Kind::Zero if matches!(program[node.ty], Type::Pointer(_)) => printer.push("nullptr"),
            Kind::Zero | Kind::Construct if matches!(program[node.ty], Type::CooperativeMatrix { .. }) => {
                printer.filled_matrix(expr);
            }
            Kind::Zero | Kind::Construct if program.is_aggregate(node.ty) => {
                Self::ty(printer, node.ty);
                printer.braces_of(expr);
            }
            _ => return false,
        }
        true
    }

    /// Metal has no hints for branches.
    fn hint(printer: &mut Printer<'_, Self>, _: &Stmt, hint: Hint) {
        match hint {
            Hint::Unroll => printer.line("#pragma unroll"),
            Hint::DontUnroll => printer.line("#pragma nounroll"),
            Hint::Flatten | Hint::DontFlatten => {}
        }
    }

    fn initializer(printer: &mut Printer<'_, Self>, value: Expr) {
        if !printer.program.is_aggregate(printer.program[value].ty) {
            return printer.expr(value);
        }
        // One of C's arrays cannot be copied from a constant.
        let value = if printer.is_native_array(value) { printer.program.spelled_out(value) } else { value };
        let node = &printer.program[value];
        if matches!(node.kind, Kind::Zero | Kind::Construct) {
            printer.braces_of(value);
        } else {
            printer.expr(value);
        }
    }
}

impl MetalPrinter<'_, '_> {
    fn is_wrapped(&self, array: Expr) -> bool {
        let ty = self.program[array].ty;
        matches!(self.program[ty], Type::Array { .. })
            && self.dialect.wrapped.contains(&ty)
            && !matches!(self.program[array].kind, Kind::Var(_) if self.program.is_unsized(ty))
    }

    fn is_native_array(&self, value: Expr) -> bool {
        matches!(self.program.type_of(value), Type::Array { .. }) && !self.is_wrapped(value)
    }

    fn is_heap(&self, place: Expr) -> bool {
        matches!(self.program[place].kind, Kind::Var(var) if Metal::is_heap(self.program, var))
    }

    /// A cooperative matrix whose elements are all zero, or all one scalar.
    fn filled_matrix(&mut self, matrix: Expr) {
        let Type::CooperativeMatrix { element, .. } = self.program.type_of(matrix) else { return };
        self.out.extend(["make_filled_simdgroup_matrix<", number_name(element), ", 8, 8>("]);
        match self.program.args(matrix).first() {
            Some(&value) => self.expr(value),
            None => Metal::literal(self, element, 0),
        }
        self.push(")");
    }

    /// Whether a place is what a physical pointer, or an element of an array of buffers, points to.
    fn is_pointed_to(&self, place: Expr) -> bool {
        match (self.program[place].kind, self.program[self.program.arg(place, 0)].kind) {
            (Kind::Index, Kind::Var(var)) => {
                descriptor_count(self.program, var).is_some() && !self.program.is_opaque(self.program[var].ty)
            }
            (kind, _) => kind == Kind::Deref,
        }
    }

    fn pointer_to(&mut self, place: Expr) {
        let [base, index] = self.program.operands(place);
        if matches!(self.program[base].kind, Kind::AddressOf) {
            self.arguments(&[base]);
        } else {
            self.operand(base, Precedence::Primary);
        }
        if matches!(self.program[place].kind, Kind::Index) {
            self.push("[");
            self.expr(index);
            self.push(if self.is_heap(base) { "].value" } else { "]" });
        }
    }

    fn braces_of(&mut self, value: Expr) {
        let parts = self.program.args(value);
        if parts.is_empty() {
            return self.push("{}");
        }
        let is_wrapped = self.is_wrapped(value);
        self.push(if is_wrapped { "{ { " } else { "{ " });
        self.list(parts, |printer, &part| {
            if printer.is_native_array(part) { Metal::initializer(printer, part) } else { printer.expr(part) }
        });
        self.push(if is_wrapped { " } }" } else { " }" });
    }

    /// The type that is left when the dimensions that follow a name are taken away.
    pub(super) fn element_type(&self, mut ty: Ty) -> Ty {
        while let Type::Array { element, .. } = self.program[ty]
            && !self.dialect.wrapped.contains(&ty)
            && !self.dialect.templates.contains_key(&ty)
            && !(self.program.is_opaque(ty) && self.program[self.program.innermost(ty)] != Type::RayQuery)
        {
            ty = element;
        }
        ty
    }

    /// `T name[2]`, or with an address space `space T (&name)[2]`.
    pub(super) fn declare(&mut self, ty: Ty, space: &str, name: Text) {
        let element = self.element_type(ty);
        self.type_in(space, element);
        let (before, after) = match (space, element == ty) {
            ("", _) => (" ", ""),
            (_, true) => ("& ", ""),
            (_, false) => (" (&", ")"),
        };
        self.push(before);
        self.text(name);
        self.push(after);
        self.outer_dimensions(ty);
    }

    /// A type in an address space, which may be none.
    pub(super) fn type_in(&mut self, space: &str, ty: Ty) {
        // A qualifier before a pointer type would be its pointee's.
        let is_pointer = matches!(self.program[ty], Type::Pointer(_));
        if !space.is_empty() && !is_pointer {
            self.out.extend([space, " "]);
        }
        Metal::ty(self, ty);
        if !space.is_empty() && is_pointer {
            self.out.extend([" ", space]);
        }
    }

    pub(super) fn outer_dimensions(&mut self, mut ty: Ty) {
        if !matches!(self.program[ty], Type::Array { .. }) {
            return;
        }
        let last = self.element_type(ty);
        while let Type::Array { element, length, .. } = self.program[ty]
            && ty != last
        {
            self.push("[");
            self.length(length);
            self.push("]");
            ty = element;
        }
    }

    fn length(&mut self, length: Length) {
        match length {
            Length::Fixed(length) => self.integer(length),
            Length::Constant(var) => self.text(self.program[var].name),
            Length::Runtime => self.push("1"),
        }
    }

    /// A type, with the access that the decorations of its variable give to a texture.
    pub(super) fn qualified_type(&mut self, ty: Ty, decorations: &Decorations) {
        let program = self.program;
        match program[ty] {
            Type::Void => self.push("void"),
            Type::Number(Number { bits: 64, .. }) if !self.dialect.has(&LONGS) => self.push("size_t"),
            Type::Number(number) => {
                self.push(number_name(number));
                if number.is_matrix() {
                    self.out.extend([char::from(b'0' + number.columns), 'x']);
                }
                self.out.extend((!number.is_scalar()).then_some(char::from(b'0' + number.components)));
            }
            Type::Struct(handle) => self.text(program[handle].name),
            Type::Array { .. } | Type::Word(_) if self.dialect.templates.contains_key(&ty) => self.template(ty),
            Type::Word(text) => self.text(text),
            Type::Array { element, length, .. } => {
                self.push(if program.is_opaque(ty) { "array<" } else { "spvArray<" });
                self.qualified_type(element, decorations);
                self.push(", ");
                self.length(length);
                self.push(">");
            }
            Type::Image(image) | Type::SampledImage(image) => self.texture(image, decorations),
            Type::Sampler { .. } => self.push("sampler"),
            Type::Pointer(pointee) => {
                self.type_in(self.dialect.pointer_space, pointee);
                self.push("*");
            }
            Type::AccelerationStructure => self.push("raytracing::acceleration_structure<raytracing::instancing>"),
            Type::RayQuery => {
                self.push("raytracing::intersection_query<raytracing::instancing, raytracing::triangle_data>")
            }
            Type::CooperativeMatrix { element, .. } => self.out.extend(["simdgroup_", number_name(element), "8x8"]),
            _ => self.fail(Error::new(ErrorKind::Unsupported, "Metal has no such type")),
        }
    }

    fn template(&mut self, ty: Ty) {
        let template = &self.dialect.templates[&ty];
        let name = template.name;
        let types = template.types.clone();
        let rest = template.rest.clone();
        self.out.extend([name, "<"]);
        self.list(types, Metal::ty);
        self.out.extend([&rest, ">"]);
    }

    fn texture(&mut self, image: Image, decorations: &Decorations) {
        self.push(if image.depth { "depth" } else { "texture" });
        self.push(match self.dialect.texture_dim(image) {
            Dim::Buffer => "_buffer",
            Dim::Dim1D => "1d",
            Dim::Dim3D => "3d",
            Dim::Cube => "cube",
            _ => "2d",
        });
        self.push(if image.multisampled { "_ms" } else { "" });
        self.push(if image.arrayed { "_array<" } else { "<" });
        self.push(if image.depth { "float" } else { number_name(image.texel) });
        let access = match () {
            () if !image.storage || decorations.has(Decoration::NonWritable) => None,
            () if decorations.has(Decoration::NonReadable) => Some(", access::write"),
            () => Some(", access::read_write"),
        };
        if decorations.has(Decoration::Coherent) {
            self.out.extend([access.unwrap_or(", access::read"), ", memory_coherence_device"]);
        } else {
            self.out.extend(access);
        }
        self.push(">");
    }
}
