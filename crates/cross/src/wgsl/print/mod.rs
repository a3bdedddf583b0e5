//! Prints the module. Expressions are those of the shared printer; WGSL's types and statements are its own.

mod declarations;
mod statements;

use spirv_kit_grammar::Op;

use super::{Wgsl, constants};
use crate::error::Result;
use crate::print::{Dialect, Precedence, Printer};
use crate::tree::{Base, Expr, Kind, Length, Number, Program, Stmt, Storage, Ty, Type, Usage, Var};

/// The function that keeps a number from being a constant expression.
const OPAQUE: &str = "\
// WGSL has no constant for an infinity or a NaN.
fn spvOpaque(bits: u32) -> u32 {
    return bits;
}
";

struct Spelling<'w> {
    wgsl: &'w Wgsl<'w>,
    /// For each variable, whether it is written after its declaration, and so needs `var`.
    is_assigned: Vec<bool>,
    needs_opaque: bool,
}

type Writer<'p> = Printer<'p, Spelling<'p>>;

pub(super) fn module(program: &Program<'_>, usage: &Usage, wgsl: &Wgsl<'_>) -> Result<String> {
    let spelling = Spelling { wgsl, is_assigned: assigned_variables(program), needs_opaque: false };
    let mut printer = Printer::new(program, spelling);
    declarations::print(&mut printer, usage);
    if printer.dialect.needs_opaque {
        printer.gap();
        printer.push(OPAQUE);
    }
    printer.finish()
}

/// A parameter that stands for a place needs a pointer only if the function writes it.
fn is_pointer(program: &Program<'_>, parameter: Var) -> bool {
    matches!(program[parameter].storage, Storage::Reference(_)) && program[parameter].written
}

fn assigned_variables(program: &Program<'_>) -> Vec<bool> {
    let mut is_assigned = vec![false; program.variables.len()];
    let mut note = |place: Expr| program.root(place).into_iter().for_each(|var| is_assigned[var.index()] = true);
    program.walk(|stmt| {
        if let Stmt::Store { place, .. } = *stmt {
            note(place);
        }
    });
    if program.call_order.len() > 1 {
        for (call, callee) in program.calls() {
            let passed = program.args(call).iter().zip(&program[callee].parameters);
            passed.filter(|&(_, &parameter)| is_pointer(program, parameter)).for_each(|(&arg, _)| note(arg));
        }
    }
    is_assigned
}

/// The name of a scalar or vector type.
pub(super) fn vector_name(number: Number) -> Option<&'static str> {
    let names = match (number.base, number.bits) {
        (Base::Bool, _) => ["bool", "vec2<bool>", "vec3<bool>", "vec4<bool>"],
        (Base::Int, 32) => ["i32", "vec2i", "vec3i", "vec4i"],
        (Base::Uint, 32) => ["u32", "vec2u", "vec3u", "vec4u"],
        (Base::Float, 32) => ["f32", "vec2f", "vec3f", "vec4f"],
        (Base::Float, 16) => ["f16", "vec2h", "vec3h", "vec4h"],
        _ => return None,
    };
    names.get(usize::from(number.components).checked_sub(1)?).copied()
}

impl Dialect for Spelling<'_> {
    const CHAINS_SHIFTS: bool = false;
    const HAS_TERNARY: bool = false;

    fn ty(printer: &mut Printer<'_, Self>, ty: Ty) {
        let program = printer.program;
        match program[ty] {
            Type::Number(number) if number.is_matrix() => {
                let digit = |count: u8| char::from(b'0' + count);
                let letter = if number.bits == 16 { 'h' } else { 'f' };
                printer.push("mat");
                printer.out.extend([digit(number.columns), 'x', digit(number.components), letter]);
            }
            Type::Number(number) => printer.push(vector_name(number).unwrap_or_default()),
            Type::Array { element, length, .. } => {
                printer.push("array<");
                Self::ty(printer, element);
                printer.push(if length == Length::Runtime { "" } else { ", " });
                match length {
                    Length::Fixed(count) => printer.integer(count),
                    Length::Constant(var) => printer.text(program[var].name),
                    Length::Runtime => {}
                }
                printer.push(">");
            }
            Type::Struct(handle) => printer.text(program[handle].name),
            Type::Word(text) => printer.text(text),
            _ => printer.fail(program.unsupported("WGSL has values only of numbers, arrays and structures")),
        }
    }

    /// An `i32` or `f32` needs no suffix: it is what an abstract number becomes, and `constants` has deferred all
    /// arithmetic on literals alone.
    #[inline]
    fn literal(printer: &mut Printer<'_, Self>, number: Number, bits: u64) {
        match (number.base, number.bits) {
            _ if !constants::is_finite(number, bits) => {
                printer.dialect.needs_opaque = true;
                let (ty, component) = if number.bits == 16 { ("vec2h", ".x") } else { ("f32", "") };
                printer.display(format_args!("bitcast<{ty}>(spvOpaque(0x{bits:X}u)){component}"));
            }
            (Base::Float, 16) => {
                printer.float(half::f16::from_bits(bits as u16).into());
                printer.push("h");
            }
            (Base::Float, _) => float(printer, f32::from_bits(bits as u32)),
            (Base::Int, _) => printer.integer(number.sign_extend(bits)),
            _ => {
                printer.unsigned(bits);
                printer.push("u");
            }
        }
    }

    fn variable(printer: &mut Printer<'_, Self>, var: Var) {
        let program = printer.program;
        if !is_pointer(program, var) {
            return printer.text(program[var].name);
        }
        printer.push("(*");
        printer.text(program[var].name);
        printer.push(")");
    }

    #[inline]
    fn special(printer: &mut Printer<'_, Self>, expr: Expr) -> bool {
        let program = printer.program;
        let args = program.args(expr);
        match program[expr].kind {
            Kind::Zero | Kind::Construct => {
                Self::ty(printer, program[expr].ty);
                arguments(printer, args, |_| false);
            }
            Kind::Op(Op::Bitcast) => {
                printer.push("bitcast<");
                Self::ty(printer, program[expr].ty);
                printer.push(">");
                printer.arguments(args);
            }
            Kind::Ternary => {
                let [condition, if_true, if_false] = program.operands(expr);
                printer.push("select");
                arguments(printer, &[if_false, if_true, condition], |_| false);
            }
            Kind::Intrinsic(name) => {
                printer.text(name);
                arguments(printer, args, |position| program.is_place(args[position]));
            }
            Kind::Call(callee) => {
                printer.text(program[callee].name);
                let parameters = &program[callee].parameters;
                arguments(printer, args, |position| {
                    parameters.get(position).is_some_and(|&var| is_pointer(program, var))
                });
            }
            _ => return false,
        }
        true
    }
}

/// An abstract float is rounded twice, first to a double. The shortest digits can then be too large, or one step off.
fn float<'w>(printer: &mut Printer<'_, Spelling<'w>>, value: f32) {
    /// Up to this many characters, a double tells the digits from the middle between two floats.
    const SURELY_EXACT: usize = 8;
    let start = printer.out.len();
    printer.float(value);
    let digits = &printer.out[start..];
    let reads_back = |read: f64| read as f32 == value && read.abs() <= f32::MAX.into();
    if digits.len() > SURELY_EXACT && !digits.parse().is_ok_and(reads_back) {
        printer.out.truncate(start);
        printer.push(zmij::Buffer::new().format_finite(f64::from(value)));
    }
}

/// `(a, &b)`, where `takes_pointer` tells by its position which argument is passed as a pointer.
fn arguments<'w>(printer: &mut Printer<'_, Spelling<'w>>, args: &[Expr], takes_pointer: impl Fn(usize) -> bool) {
    let program = printer.program;
    // `a < b, c > d` would be read as a list of template arguments.
    let last_loose = args.iter().rposition(|&arg| printer.precedence(arg) <= Precedence::Comparison).unwrap_or(0);
    printer.push("(");
    printer.list(args.iter().enumerate(), |printer, (position, &arg)| match program[arg].kind {
        Kind::Var(var) if takes_pointer(position) && is_pointer(program, var) => printer.text(program[var].name),
        _ if takes_pointer(position) => {
            printer.push("&");
            printer.expr(arg);
        }
        _ => printer.operand(arg, if position < last_loose { Precedence::Sum } else { Precedence::Any }),
    });
    printer.push(")");
}
