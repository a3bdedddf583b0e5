//! Turns the grammar's names of instructions and operands into Rust names.

use crate::Operand;

/// Operands whose name in the grammar is a sentence, a list, or a keyword of Rust.
const FIELDS: &[(&str, &str)] = &[
    ("AliasScope 1, AliasScope 2, ...", "alias_scopes"),
    ("Argument 0, Argument 1, ...", "arguments"),
    ("Condition 0, Operand 0, +\nCondition 1, Operand 1, +\n...", "conditions_and_operands"),
    ("D~ref~", "dref"),
    ("Macro", "macro_definition"),
    ("Member 0 type, member 1 type, ...", "member_types"),
    ("Operand 1, Operand 2, ...", "arguments"),
    ("Parameter 0 Type, Parameter 1 Type, ...", "parameter_types"),
    ("The name of the opaque type.", "name"),
    ("Type", "ty"),
    ("Use", "usage"),
    ("Value, Name, Value, Name, ...", "enumerators"),
    ("Variable, Parent, ...", "edges"),
];

/// Runs of letters that are one word, although their case changes, and how to spell them before splitting.
const WORDS: &[(&str, &str)] = &[
    ("DPdx", "Dpdx"),
    ("DPdy", "Dpdy"),
    ("NDrange", "NdRange"),
    ("2DBlock", "_2dBlock"),
    ("BFloat", "Bfloat"),
    ("ASin", "Asin"),
    ("ACos", "Acos"),
    ("ATan", "Atan"),
];

/// The name of an operand as a field or parameter. One that the grammar leaves unnamed is called after its kind.
pub(super) fn field_name(operand: &Operand) -> String {
    if let Some((_, field)) = FIELDS.iter().find(|(name, _)| *name == operand.name) {
        return (*field).to_owned();
    }
    match (operand.kind.as_str(), operand.name.as_str()) {
        ("PairLiteralIntegerIdRef", _) => "cases".to_owned(),
        (kind, "") => snake_case(kind),
        (_, name) => snake_case(name),
    }
}

/// The name of the method that adds an instruction: "FMul" gives `f_mul`.
pub(super) fn method_name(instruction: &str) -> String {
    match instruction {
        "Return" => "return_void".to_owned(),
        _ => snake_case(instruction),
    }
}

/// The name of an instruction's view. OpenCL.std spells its instructions in snake case.
pub(super) fn type_name(instruction: &str) -> String {
    let words = instruction.split('_').filter(|word| !word.is_empty());
    words.map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

pub(super) fn snake_case(name: &str) -> String {
    let respelt = WORDS.iter().fold(name.to_owned(), |name, (word, spelling)| name.replace(word, spelling));
    heck::ToSnakeCase::to_snake_case(respelt.as_str())
}
