//! Functions of our own, for what a version of GLSL has no function for.

use crate::glsl::types::number_name;
use crate::print::formulas;
use crate::tree::{Base, Expr, Number, Program};

/// The body of a function of `a` and `b`, in which `$T` is the type of `a` and `$R` that of the result.
fn body(name: &str, operand: Number, result: Number) -> Option<String> {
    let size = usize::from(operand.lanes);
    if result.is_matrix() && result.columns != result.lanes {
        return None;
    }
    let columns = |column: &dyn Fn(usize) -> String| (0..size).map(column).collect::<Vec<_>>().join(", ");
    let text = match (name, operand.is_scalar()) {
        ("trunc", _) => "sign(a) * floor(abs(a))",
        ("round", _) => "sign(a) * floor(abs(a) + 0.5)",
        ("roundEven", _) => "floor(a + 0.5) - (1.0 - sign(fract(a + 0.5))) * mod(floor(a + 0.5), 2.0)",
        ("sinh", _) => "(exp(a) - exp(-a)) * 0.5",
        ("cosh", _) => "(exp(a) + exp(-a)) * 0.5",
        ("tanh", _) => "sign(a) * (1.0 - exp(-2.0 * abs(a))) / (1.0 + exp(-2.0 * abs(a)))",
        ("asinh", _) => "sign(a) * log(abs(a) + sqrt(a * a + 1.0))",
        ("acosh", _) => "log(a + sqrt(a * a - 1.0))",
        ("atanh", _) => "0.5 * log((1.0 + a) / (1.0 - a))",
        ("ldexp", _) => "a * exp2($T(b))",
        ("isnan", true) => "a != a",
        ("isnan", false) => "notEqual(a, a)",
        ("isinf", true) => "abs(a) > 3.4028235e38",
        ("isinf", false) => "greaterThan(abs(a), $T(3.4028235e38))",
        ("nMin", true) => "a != a ? b : b != b ? a : min(a, b)",
        ("nMax", true) => "a != a ? b : b != b ? a : max(a, b)",
        ("nMin", false) => "mix(mix(min(a, b), a, isnan(b)), b, isnan(a))",
        ("nMax", false) => "mix(mix(max(a, b), a, isnan(b)), b, isnan(a))",
        ("quantizeToF16", true) => "abs(a) < 6.1035156e-5 ? a * 0.0 : unpackHalf2x16(packHalf2x16(vec2(a))).x",
        ("outerProduct", false) => {
            return Some(format!("$R({})", columns(&|column| format!("a * b[{column}]"))));
        }
        ("transpose", false) => {
            return Some(format!("$T({})", columns(&|row| columns(&|column| format!("a[{column}][{row}]")))));
        }
        ("determinant", false) => return Some(formulas::determinant(size)),
        ("inverse", false) => {
            return Some(format!("$T({}) / ({})", formulas::adjugate(size).join(", "), formulas::determinant(size)));
        }
        _ => return None,
    };
    Some(text.into())
}

/// A call of our own version of the function `name`, if there is one.
pub(super) fn call(program: &mut Program<'_>, name: &str, result: Number, args: &[Expr]) -> Option<Expr> {
    let operand = Some(program.number_of(*args.first()?)).filter(|operand| operand.base == Base::Float)?;
    let body = body(name, operand, result)?.replace("$T", &number_name(operand)).replace("$R", &number_name(result));
    let name = format!("spv{}{}", name[..1].to_uppercase(), &name[1..]);
    let parameter = |(&arg, name)| format!("{} {name}", number_name(program.number_of(arg)));
    let parameters = args.iter().zip(["a", "b"]).map(parameter).collect::<Vec<_>>().join(", ");
    program.helpers.insert(format!("{} {name}({parameters})\n{{\n    return {body};\n}}\n", number_name(result)));
    let ty = program.intern(result);
    Some(program.intrinsic(&name, ty, args))
}
