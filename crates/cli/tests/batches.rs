//! `--out-dir`

use spirv_kit_cli::{MemoryHost, Tool};

const SHADER: &str = include_str!("../../../test-data/examples/gradient.spvasm");

fn written(host: &MemoryHost) -> Vec<String> {
    host.files()
        .into_iter()
        .filter(|(path, _)| path.starts_with("out"))
        .map(|(path, _)| path.display().to_string())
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
