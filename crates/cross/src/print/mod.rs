//! Prints the statements and expressions that C-like languages share.

mod expr;
mod stmt;

use std::fmt::{Display, Write};

pub(crate) use expr::Precedence;

use crate::Error;
use crate::error::Result;
use crate::tree::{Expr, Hint, Length, Number, Program, Stmt, Text, Ty, Type, Var};

/// What the macro that sets a specialization constant is called, before its number.
pub(crate) const CONSTANT_MACRO: &str = "SPIRV_CROSS_CONSTANT_ID_";

/// What HLSL and Metal call a scalar or vector of 32 bits.
#[inline]
pub(crate) fn common_name(number: Number) -> Option<&'static str> {
    #[rustfmt::skip]
    const NAMES: [&str; 16] = [
        "bool", "bool2", "bool3", "bool4",
        "int", "int2", "int3", "int4",
        "uint", "uint2", "uint3", "uint4",
        "float", "float2", "float3", "float4",
    ];
    number.common_index().map(|index| NAMES[index])
}

/// What a target spells in its own way.
pub(crate) trait Dialect: Sized {
    /// Whether `a << b << c` needs no parentheses.
    const CHAINS_SHIFTS: bool = true;
    /// Whether the language has `?:`. If not, [`special`](Self::special) prints a choice.
    const HAS_TERNARY: bool = true;

    /// A type, as a constructor or cast names it.
    fn ty(printer: &mut Printer<'_, Self>, ty: Ty);

    /// A scalar that is not a Boolean. Put it in parentheses unless it is a primary expression, or one with a minus.
    fn literal(printer: &mut Printer<'_, Self>, number: Number, bits: u64);

    /// A variable, as a place.
    fn variable(printer: &mut Printer<'_, Self>, var: Var) {
        printer.text(printer.program[var].name);
    }

    /// A local's declaration, without its initializer.
    fn local(printer: &mut Printer<'_, Self>, var: Var) {
        printer.declarator(printer.program[var].ty, printer.program[var].name);
    }

    /// Prints an expression if the target's form is not the usual one, and says whether it did. The form must be a
    /// primary expression. Variables, loads, literals and binary operators do not come here.
    fn special(_printer: &mut Printer<'_, Self>, _expr: Expr) -> bool {
        false
    }

    /// The value that a declaration starts with.
    fn initializer(printer: &mut Printer<'_, Self>, value: Expr) {
        printer.expr(value);
    }

    /// The line before a loop or a selection that has a hint, if the language can say that.
    fn hint(_printer: &mut Printer<'_, Self>, _stmt: &Stmt, _hint: Hint) {}

    /// Whether `#line` can name a file.
    fn has_line_files(&self) -> bool {
        true
    }
}

pub(crate) struct Printer<'p, D> {
    pub(crate) program: &'p Program<'p>,
    pub(crate) dialect: D,
    pub(crate) out: String,
    indent: usize,
    error: Option<Error>,
}

impl<'p, D: Dialect> Printer<'p, D> {
    pub(crate) fn new(program: &'p Program<'p>, dialect: D) -> Self {
        Self {
            program,
            dialect,
            out: String::with_capacity(program.module.inst_count() * 16 + 512),
            indent: 0,
            error: None,
        }
    }

    /// The text, or the first error.
    pub(crate) fn finish(self) -> Result<String> {
        if self.is_full() {
            let limit = self.program.allowance.bytes_of_text;
            return Err(self.program.past_limit(format_args!("the translation would be longer than {limit} bytes")));
        }
        self.error.map_or(Ok(self.out), Err)
    }

    #[cold]
    pub(crate) fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    /// Makes an error that names no instruction yet name the definition of `id`.
    #[inline]
    pub(crate) fn blame(&mut self, id: spirv_kit_ir::Id) {
        if let Some(error) = self.error.take_if(|error| error.inst().is_none()) {
            self.error = Some(error.at(self.program.module.def(id)));
        }
    }

    #[inline]
    pub(crate) fn push(&mut self, text: &str) {
        self.out.push_str(text);
    }

    /// Whether the text has passed its allowance. Names, lists and statements are then skipped.
    #[inline]
    pub(crate) fn is_full(&self) -> bool {
        self.out.len() > self.program.allowance.bytes_of_text
    }

    pub(crate) fn text(&mut self, text: Text) {
        if !self.is_full() {
            self.out.push_str(&self.program.texts[text]);
        }
    }

    pub(crate) fn integer(&mut self, value: impl itoa::Integer + TryInto<u8>) {
        match value.try_into() {
            Ok(digit @ 0..10) => self.out.push(char::from(b'0' + digit)),
            _ => self.out.push_str(itoa::Buffer::new().format(value)),
        }
    }

    /// Masks and other patterns of bits read best in hexadecimal.
    pub(crate) fn unsigned(&mut self, bits: u64) {
        let is_pattern = bits >= 0xFFFF && !bits.is_multiple_of(1000);
        if !is_pattern {
            return self.integer(bits);
        }
        self.push("0x");
        for position in (0..=bits.ilog2() / 4).rev() {
            let digit = (bits >> (position * 4) & 0xF) as usize;
            self.out.push(char::from(b"0123456789ABCDEF"[digit]));
        }
    }

    pub(crate) fn display(&mut self, value: impl Display) {
        let _ = write!(self.out, "{value}");
    }

    /// The shortest digits that read back as a finite value, with a point or an exponent.
    pub(crate) fn float(&mut self, value: f32) {
        self.out.push_str(zmij::Buffer::new().format_finite(value));
    }

    /// A string literal. Whatever is not printable ASCII, or could end the literal, is escaped.
    pub(crate) fn string(&mut self, text: Text) {
        self.push("\"");
        for byte in self.program.texts[text].bytes() {
            match byte {
                b'\n' => self.push("\\n"),
                b'"' | b'\\' => self.out.extend(['\\', byte.into()]),
                b' '..=b'~' => self.out.push(byte.into()),
                _ => self.display(format_args!("\\{byte:03o}")),
            }
        }
        self.push("\"");
    }

    /// Starts a line.
    pub(crate) fn start(&mut self) {
        (0..self.indent).for_each(|_| self.out.push_str("    "));
    }

    #[inline]
    pub(crate) fn line(&mut self, text: &str) {
        self.start();
        self.push(text);
        self.push("\n");
    }

    /// Ends a group of lines with an empty one, unless there is one.
    pub(crate) fn gap(&mut self) {
        if !self.out.is_empty() && !self.out.ends_with("\n\n") {
            self.push("\n");
        }
    }

    /// The host's own lines.
    pub(crate) fn header_lines(&mut self, lines: &[String]) {
        lines.iter().for_each(|line| self.out.extend([line, "\n"]));
    }

    /// A line with `{`, after which lines are indented.
    pub(crate) fn open(&mut self) {
        self.line("{");
        self.indent += 1;
    }

    /// The same with `{` at the end of the current line.
    pub(crate) fn open_in_line(&mut self) {
        self.push(" {\n");
        self.indent += 1;
    }

    /// `}`, without the end of the line.
    pub(crate) fn close(&mut self) {
        self.indent -= 1;
        self.start();
        self.push("}");
    }

    /// Prints `items` with commas between them.
    pub(crate) fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            if self.is_full() {
                return;
            }
            if index > 0 {
                self.push(", ");
            }
            print(self, item);
        }
    }

    /// `T name[2][3]`
    pub(crate) fn declarator(&mut self, ty: Ty, name: Text) {
        D::ty(self, self.program.innermost(ty));
        self.push(" ");
        self.text(name);
        if matches!(self.program[ty], Type::Array { .. }) {
            self.dimensions(ty);
        }
    }

    /// `[2][3]`
    pub(crate) fn dimensions(&mut self, mut ty: Ty) {
        while let Type::Array { element, length, .. } = self.program[ty] {
            self.push("[");
            match length {
                Length::Fixed(length) => self.integer(length),
                Length::Constant(var) => self.text(self.program[var].name),
                Length::Runtime => {}
            }
            self.push("]");
            ty = element;
        }
    }

    /// For a specialization constant, gives its macro the default value.
    pub(crate) fn constant_macro(&mut self, var: Var) {
        let variable = &self.program[var];
        let id = variable.decorations.get(spirv_kit_grammar::Decoration::SpecId);
        if let Some((id, value)) = id.zip(variable.initializer) {
            self.display(format_args!("#ifndef {CONSTANT_MACRO}{id}\n#define {CONSTANT_MACRO}{id} "));
            self.expr(value);
            self.push("\n#endif\n");
        }
    }

    /// Prints the program's helpers.
    pub(crate) fn helpers(&mut self) {
        for helper in &self.program.helpers {
            self.push(helper);
            self.gap();
        }
    }
}
