//! `spirv-reduce` and `spirv-fuzz` as processes, with shell scripts for tests.
#![cfg(unix)]

use std::path::Path;
use std::process::Command;

const SHADER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../test-data/mutate/collatz.spvasm");
const REDUCE: &str = env!("CARGO_BIN_EXE_spirv-reduce");
const FUZZ: &str = env!("CARGO_BIN_EXE_spirv-fuzz");

/// Whether the command succeeds, and what it says. The script is the test, if there is one.
fn run(folder: &Path, program: &str, flags: &str, script: &str) -> (bool, String) {
    let mut command = Command::new(program);
    command.current_dir(folder).env("DIS", env!("CARGO_BIN_EXE_spirv-dis")).arg(SHADER).args(flags.split(' '));
    command.args(["--", "sh", "-c", script, "test"].iter().filter(|_| !script.is_empty()));
    let output = command.output().unwrap();
    (output.status.success(), String::from_utf8(output.stderr).unwrap())
}

fn files(folder: &Path) -> Vec<String> {
    let mut names =
        Vec::from_iter(folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn reducing_leaves_only_its_output_and_what_was_there() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("try0001.spv"), "mine").unwrap();
    let (ok, said) = run(
        folder.path(),
        REDUCE,
        "-o out.spv --jobs 2 --temp-file-prefix=try",
        r#""$DIS" "$1" | grep -q OpBitReverse"#,
    );
    assert!(ok && said.contains("to 12 instructions"), "{said}");
    assert_eq!(files(folder.path()), ["out.spv", "try0001.spv"]);
    assert_eq!(std::fs::read(folder.path().join("try0001.spv")).unwrap(), b"mine");
}

#[test]
fn the_best_module_survives_a_kill() {
    let folder = tempfile::tempdir().unwrap();
    let (ok, _) =
        run(folder.path(), REDUCE, "-o out.spv", r#"case "$1" in *0003.spv) kill -9 $PPID;; *) cp "$1" last;; esac"#);
    let [saved, last] = ["out.spv", "last"].map(|name| std::fs::read(folder.path().join(name)).unwrap());
    assert!(!ok && saved == last);
}

/// The second test starts a child that ignores requests to end, and signals the command. `run` returns only when the
/// child is gone, since it holds the command's standard error.
#[test]
fn a_signal_leaves_the_best_module_and_nothing_else() {
    for (signal, program, flags) in [("INT", REDUCE, "-o out.spv"), ("TERM", FUZZ, "-o out.spv --shrink a.json")] {
        let folder = tempfile::tempdir().unwrap();
        assert!(run(folder.path(), FUZZ, "-o /dev/null --seed=1 --enable-all-passes --record a.json", "").0);
        let stubborn = format!("trap '' TERM; kill -{signal} $PPID; sleep 20; echo survived >&2");
        let script = format!(r#"case "$1" in *0002.spv) ({stubborn}) & wait;; *) cp "$1" last;; esac"#);
        let (ok, said) = run(folder.path(), program, flags, &script);
        assert!(!ok && !said.contains("survived"), "{said}");
        let mut left = files(folder.path());
        left.retain(|name| name != "out.transformations.json");
        assert_eq!(left, ["a.json", "last", "out.spv"]);
        let [saved, last] = ["out.spv", "last"].map(|name| std::fs::read(folder.path().join(name)).unwrap());
        assert_eq!(saved, last);
    }
}

#[test]
fn many_inputs_are_reduced_apart() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(SHADER, folder.path().join("twin.spvasm")).unwrap();
    let (ok, said) = run(folder.path(), REDUCE, "twin.spvasm --out-dir small", r#""$DIS" "$1" | grep -q OpBitReverse"#);
    assert!(
        ok && said.contains("twin.spvasm: reduced from") && said.matches("to 12 instructions").count() == 2,
        "{said}"
    );
    assert_eq!(files(folder.path()), ["small", "twin.spvasm"]);
    assert_eq!(files(&folder.path().join("small")), ["collatz.spv", "twin.spv"]);
}

#[test]
fn a_test_that_hangs_fails_or_is_missing_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let problems = [
        ("-o out.spv --timeout 0.05", "sleep 1000; true", "ended by --timeout"),
        ("-o out.spv", "false", "not interesting"),
        ("-o out.spv ./absent", "", "cannot run the test ./absent"),
        ("-o out.spv", "", "no test is given"),
    ];
    for (flags, script, expected) in problems {
        let (ok, said) = run(folder.path(), REDUCE, flags, script);
        assert!(!ok && said.contains(expected) && files(folder.path()).is_empty(), "{said}");
    }
}

#[test]
fn a_record_is_written_replayed_shrunk_and_never_lost() {
    let folder = tempfile::tempdir().unwrap();
    let (fuzz, read) = (
        |flags, script| run(folder.path(), FUZZ, flags, script),
        |name| std::fs::read(folder.path().join(name)).unwrap(),
    );
    assert!(fuzz("-o a.spv --seed=1 --enable-all-passes", "").0);
    assert!(fuzz("-o b.spv --replay a.transformations.json", "").0);
    assert_eq!(read("a.spv"), read("b.spv"));
    let (ok, said) = fuzz("-o c.spv --shrink a.transformations.json", r#""$DIS" "$1" | grep -q OpSpecConstant"#);
    assert!(ok && said.contains("to 1 transformations"), "{said}");
    assert!(fuzz("-o a.spv --replay a.transformations.json --replay-range=-2", "").1.contains("would replace"));
    assert_eq!(read("a.transformations.json"), read("b.transformations.json"));
}

#[test]
fn a_stream_gets_one_module_and_none_of_what_the_test_prints() {
    let folder = tempfile::tempdir().unwrap();
    assert!(run(folder.path(), FUZZ, "-o a.spv --seed=1", "").0);
    for (program, flags) in [(REDUCE, &[][..]), (FUZZ, &["--shrink", "a.transformations.json"])] {
        let [_, dash, device] = ["out.spv", "-", "/dev/fd/1"].map(|output| {
            let mut command = Command::new(program);
            command.current_dir(&folder).args([SHADER, "-o", output]).args(flags).args(["--", "echo"]).output().unwrap()
        });
        let file = std::fs::read(folder.path().join("out.spv")).unwrap();
        assert!(dash.stdout == file && device.stdout == file && device.status.success());
    }
}

#[test]
fn fuzzing_says_what_it_cannot_or_did_not_do() {
    let folder = tempfile::tempdir().unwrap();
    assert!(run(folder.path(), FUZZ, "-o a.one --seed=1", "").0);
    let cases = [
        ("-o b.spv --shrink a.one.transformations.json --step-limit=1", "true", true, "more may go"),
        ("-o b.spv --replay a.one.transformations.json --seed=1", "", false, "cannot be used with"),
        ("-o b.spv --replay-range=3", "", false, "--replay <RECORD>"),
        ("b.spv --out-dir=.", "", false, "would replace"),
    ];
    for (flags, script, succeeds, expected) in cases {
        let (ok, said) = run(folder.path(), FUZZ, flags, script);
        assert!(ok == succeeds && said.contains(expected), "{said}");
    }
}
