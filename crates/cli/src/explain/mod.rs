//! `spirv-val --explain`: what a rule demands, with a module that breaks it and the change that mends it.

mod example;
#[cfg(test)]
mod tests;

use spirv_kit::val;

use example::RuleExamples;

macro_rules! example_files {
    ($($name:literal),+ $(,)?) => {
        [$(include_str!(concat!("../../rule-examples/", $name, ".txt"))),+]
    };
}

/// The files of `rule-examples/`. Nothing reads them until a rule is explained.
static EXAMPLE_FILES: &[&str] = &example_files![
    "bases",
    "built-ins",
    "control-flow",
    "decorations",
    "entry-points",
    "extended",
    "images",
    "memory",
    "module",
    "operations",
    "types",
    "vulkan",
    // These also have rarer examples of the rules above.
    "wider-checks",
    "with-extensions",
];

/// The text for a rule, which the user asked for by `name`: its code, or one of its VUIDs.
pub(crate) fn explanation(rule: &val::Rule, name: &str) -> String {
    let vuid = rule.vuid().map(|vuid| format!(" [{vuid}]")).unwrap_or_default();
    let mut text = format!("{}{vuid}\n\n{}\n", rule.code(), rule.explanation().trim_end());

    let examples = RuleExamples::new(EXAMPLE_FILES.iter().copied());
    if let Some(example) = examples.first_of(name).or_else(|| examples.first_of(rule.code())) {
        let command = [&["spirv-val"], example.flags()].concat().join(" ");
        text += &format!("\nFor `{command}`, this module breaks the rule.\n");
        text += "It is valid without the lines marked `-`, and with those marked `+`.\n\n";
        text += &example.to_string();
    }
    text
}
