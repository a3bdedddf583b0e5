//! The example compiler's shaders compute what their expressions say.

use std::process::Command;

fn run(expression: &str) -> Result<Vec<f32>, String> {
    let output = Command::new(env!("CARGO_BIN_EXE_expression_compiler")).arg(expression).output().unwrap();
    if !output.status.success() {
        return Err(String::from_utf8(output.stderr).unwrap());
    }
    let lines = String::from_utf8(output.stdout).unwrap();
    Ok(lines.lines().map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect())
}

#[test]
fn operators_keep_their_precedence() {
    assert_eq!(run("(x - 5)^3 / 2 + sqrt(x)").unwrap(), [-31.0, 1.5, 35.0, 669.5]);
    assert_eq!(run("1 - x - 2 * -x^2 + x^0").unwrap(), [3.0, 30.0, 155.0, 498.0]);
}

#[test]
fn a_malformed_expression_is_refused() {
    assert!(run("(x + 1").unwrap_err().contains("`)`"));
    assert!(run("x x").unwrap_err().contains("an operator"));
    assert!(run("x +").unwrap_err().contains("a number"));
}
