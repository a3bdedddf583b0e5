//! `--out-dir`

use spirv_kit_cli::{MemoryHost, Tool};

const SHADER: &str = include_str!("../../../test-data/examples/gradient.spvasm");

fn written(host: &MemoryHost) -> Vec<String> {
    host.files()
        .into_iter()
        .filter(|(path, _)| path.starts_with("out"))
        .map(|(path, _)| path.display().to_string().replace(std::path::MAIN_SEPARATOR, "/"))
        .collect()
}

#[test]
fn a_bad_file_does_not_stop_the_rest() {
    let cases = [(Tool::As, "spv"), (Tool::Dis, "spvasm"), (Tool::Opt, "spv"), (Tool::Spvc, "glsl")];
    for (tool, extension) in cases {
        let host = MemoryHost::default()
            .with_file("a.spvasm", SHADER)
            .with_file("bad.spvasm", "OpWrong")
            .with_file("in/c.frag", SHADER);
        assert_eq!(tool.parse(["a.spvasm", "bad.spvasm", "in/c.frag", "--out-dir", "out"]).run(&host), 1);
        assert_eq!(written(&host), [format!("out/a.{extension}"), format!("out/c.frag.{extension}")]);
        assert!(host.stderr().contains("bad.spvasm") && host.stderr().contains("1 of 3 inputs failed"));
    }
}

#[test]
fn a_folder_keeps_its_shape() {
    let host = MemoryHost::default()
        .with_file("in/x/a.spvasm", SHADER)
        .with_file("in/y/a.spvasm", SHADER)
        .with_file("in/notes.txt", "");
    assert_eq!(Tool::As.parse(["in", "--out-dir=out"]).run(&host), 0);
    assert_eq!(written(&host), ["out/x/a.spv", "out/y/a.spv"]);
}

#[test]
fn no_output_replaces_another() {
    let host = MemoryHost::default().with_file("x/a.spvasm", SHADER).with_file("y/a.spvasm", SHADER);
    assert_eq!(Tool::As.parse(["x/a.spvasm", "y/a.spvasm", "--out-dir=out"]).run(&host), 1);
    assert_eq!(Tool::As.parse(["x/a.spvasm", "y/a.spvasm", "-o", "out/a.spv"]).run(&host), 1);
    assert!(
        written(&host).is_empty()
            && host.stderr().contains("would both become")
            && host.stderr().contains("needs --out-dir")
    );
}

#[test]
fn every_definition_is_consistent() {
    Tool::ALL.iter().for_each(|tool| tool.definition().debug_assert());
    assert!(Tool::Opt.definition().get_arguments().any(|flag| flag.get_long() == Some("merge-return")));
}

#[test]
fn each_variant_of_a_batch_is_that_of_a_single_run() {
    let inputs = || MemoryHost::default().with_file("a.spvasm", SHADER).with_file("bad.spvasm", "OpWrong");
    let (batch, single) = (inputs().with_file("b.spvasm", SHADER), inputs());
    assert_eq!(Tool::Fuzz.parse("--seed=3 a.spvasm bad.spvasm b.spvasm --out-dir out".split(' ')).run(&batch), 1);
    assert_eq!(written(&batch), ["out/a.spv", "out/a.transformations.json", "out/b.spv", "out/b.transformations.json"]);
    assert_eq!(Tool::Fuzz.parse("--seed=3 a.spvasm -o out/a.spv".split(' ')).run(&single), 0);
    assert!(single.files().iter().all(|file| batch.files().contains(file)));
    assert_eq!(Tool::Fuzz.parse("a.spvasm bad.spvasm -o out/c.spv".split(' ')).run(&single), 1);
    assert!(single.stderr().contains("needs --out-dir"));
}

#[test]
fn many_grammars_give_a_header_each() {
    let grammar = r#"{ "revision": 1, "instructions": [{ "opname": "Spin", "opcode": 1 }] }"#;
    let host = MemoryHost::default()
        .with_file("in/extinst.one.grammar.json", grammar)
        .with_file("in/extinst.two.grammar.json", grammar)
        .with_file("bad.json", "{");
    assert_eq!(Tool::Headers.parse(["in", "--name=Both", "--out-dir=out"]).run(&host), 1);
    assert!(written(&host).is_empty() && host.stderr().contains("would both become"), "{}", host.stderr());
    assert_eq!(Tool::Headers.parse(["bad.json", "in", "--out-dir=out"]).run(&host), 1);
    assert!(written(&host).len() == 2 && host.stderr().contains("1 of 3 inputs failed"));
}

#[test]
fn earlier_outputs_below_a_folder_are_not_inputs() {
    let host = MemoryHost::default().with_file("out/a.spv", SHADER).with_file("out/new/a.spv", "stale");
    assert_eq!(Tool::Opt.parse(["out", "--out-dir=out/new"]).run(&host), 0);
    assert_eq!(written(&host), ["out/a.spv", "out/new/a.spv"]);
}

#[test]
fn standard_input_is_one_input_and_no_batch() {
    let host = MemoryHost::default().with_stdin(SHADER);
    assert_eq!(Tool::As.parse(["-", "--out-dir=out"]).run(&host), 1);
    assert_eq!(Tool::As.parse(["-", "-o", "out/a.spv"]).run(&host), 0);
    assert_eq!(written(&host), ["out/a.spv"]);
}
