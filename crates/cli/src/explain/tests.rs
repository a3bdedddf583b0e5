//! Each rule of the validator has a module that breaks it and a neighbour that is valid, in `rule-examples/`.

use std::fs;

use spirv_kit::val;

use super::example::{RuleExample, RuleExamples};
use crate::{MemoryHost, Tool};

/// Only a module of thousands of lines breaks this rule, so its test writes one.
const GROUP_EXPANSION: &str = "group-expansion";

/// The files as they are now, so that this executable can be run again after an edit without compiling.
fn example_files() -> Vec<String> {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/rule-examples")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

/// The errors and warnings that `spirv-val` reports.
fn problems(module: String, flags: &[&str]) -> Vec<serde_json::Value> {
    let host = MemoryHost::default().with_stdin(module);
    Tool::Val.parse([flags, &["--message-format=json"]].concat()).run(&host);
    assert_eq!(host.stderr(), "");
    serde_json::Deserializer::from_slice(&host.stdout()).into_iter().map(Result::unwrap).collect()
}

/// What is wrong with an example, if anything.
fn fault(name: &str, example: &RuleExample) -> Option<String> {
    let describe = |problem: &serde_json::Value| format!("{} {}", problem["code"], problem["message"]);
    let found = problems(example.broken(), example.flags());
    if !found.iter().any(|problem| problem["code"] == name || problem["vuid"] == name) {
        let instead = found.first().map_or("no problem".to_owned(), describe);
        return Some(format!("{name}: the broken module gives {instead}"));
    }
    let remaining = problems(example.mended(), example.flags());
    remaining.first().map(|problem| format!("{name}: the mended module gives {}", describe(problem)))
}

#[test]
fn each_example_breaks_its_rule_and_is_valid_once_mended() {
    let files = example_files();
    let examples = RuleExamples::new(files.iter().map(String::as_str));
    let faults: Vec<String> = examples.iter().filter_map(|(name, example)| fault(name, &example)).collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn each_rule_has_an_example() {
    let files = example_files();
    let examples = RuleExamples::new(files.iter().map(String::as_str));
    let codes = val::rules().map(val::Rule::code).filter(|&code| code != GROUP_EXPANSION);
    let lacking: Vec<&str> = codes.filter(|code| examples.first_of(code).is_none()).collect();
    assert!(lacking.is_empty(), "rule-examples/ has nothing for: {}", lacking.join(" "));
}

#[test]
fn explain_shows_the_first_example_of_a_code_or_vuid() {
    let files = example_files();
    let examples = RuleExamples::new(files.iter().map(String::as_str));
    for (name, _) in examples.iter() {
        let host = MemoryHost::default();
        assert_eq!(Tool::Val.parse(["--explain", name]).run(&host), 0, "{name}");
        let shown = examples.first_of(name).unwrap().to_string();
        assert!(host.stdout().ends_with(shown.as_bytes()), "is the file of {name} in `EXAMPLE_FILES`?");
    }
}

#[test]
fn groups_apply_a_bounded_number_of_decorations() {
    let module = |targets: usize| {
        let mut text = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n".to_owned();
        text.extend((0..1024).map(|index| format!("OpDecorateString %group UserSemantic \"{index}\"\n")));
        text += "%group = OpDecorationGroup\n";
        text.extend((0..targets).map(|index| format!("OpGroupDecorate %group %value{index}\n")));
        text += "%float = OpTypeFloat 32\n";
        text.extend((0..targets).map(|index| format!("%value{index} = OpUndef %float\n")));
        text
    };
    assert_eq!(problems(module(1100), &[])[0]["code"], GROUP_EXPANSION);
    assert!(problems(module(1000), &[]).is_empty());
}
