//! How every command behaves, tried on the real executables.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

const EXAMPLE: &str = include_str!("../../../test-data/examples/gradient.spvasm");
const AS: &str = env!("CARGO_BIN_EXE_spirv-as");
const DIS: &str = env!("CARGO_BIN_EXE_spirv-dis");
const VAL: &str = env!("CARGO_BIN_EXE_spirv-val");

/// A folder to run commands in. It starts with the example as `good.spvasm` and `good.spv`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("good.spvasm", EXAMPLE);
        folder.succeed(AS, "good.spvasm -o good.spv");
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn command(&self, program: &str, args: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).args(args.split_whitespace()).env_remove("CLICOLOR_FORCE");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, program: &str, args: &str, stdin: &[u8]) -> Output {
        let mut child = self.command(program, args).spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin).unwrap();
        child.wait_with_output().unwrap()
    }

    /// Standard output of a run that must succeed in silence.
    #[track_caller]
    fn succeed(&self, program: &str, args: &str) -> Vec<u8> {
        let output = self.run(program, args, b"");
        assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr)), (Some(0), "".into()));
        output.stdout
    }

    /// Standard error of a run that must fail with `status`.
    #[track_caller]
    fn fail(&self, program: &str, args: &str, status: i32) -> String {
        let output = self.run(program, args, b"");
        assert_eq!(output.status.code(), Some(status), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }
}

#[test]
fn dashes_and_defaults_name_the_standard_streams_and_out_spv() {
    let folder = Folder::new();
    let binary = folder.read("good.spv");
    assert_eq!(folder.run(AS, "- -o -", EXAMPLE.as_bytes()).stdout, binary);
    folder.succeed(AS, "good.spvasm");
    assert_eq!(folder.read("out.spv"), binary);
    assert_eq!(folder.run(DIS, "", &binary).stdout, folder.succeed(DIS, "good.spv"));
    assert!(folder.run(VAL, "", &binary).status.success());
}

#[test]
fn text_as_people_save_it_gives_the_same_module() {
    let folder = Folder::new();
    let marked = format!("\u{feff}{}", EXAMPLE.replace('\n', "\r\n").replace("  ", "\t"));
    let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for saved in [marked.into_bytes(), little, big, EXAMPLE.replace('\n', "\r").into_bytes()] {
        folder.write("saved.spvasm", saved);
        assert_eq!(folder.succeed(AS, "saved.spvasm -o -"), folder.read("good.spv"));
        assert_eq!(folder.succeed(DIS, "saved.spvasm"), folder.succeed(DIS, "good.spv"));
        folder.succeed(VAL, "saved.spvasm");
    }
}

#[test]
fn line_ends_change_neither_the_version_nor_the_line_of_an_error() {
    let folder = Folder::new();
    for line_end in ["\n", "\r\n", "\r"] {
        folder.write("old.spvasm", format!("; SPIR-V\n; Version: 1.3\n{EXAMPLE}").replace('\n', line_end));
        assert_eq!(folder.succeed(AS, "old.spvasm -o -")[4..8], 0x0001_0300_u32.to_ne_bytes());
        folder.write("bad.spvasm", "OpCapability Shader\n\n  OpWrong\nOpNop".replace('\n', line_end));
        assert!(folder.fail(AS, "bad.spvasm", 247).starts_with("error: 3: 3: "));
    }
}

#[test]
fn bytes_in_a_string_are_kept() {
    let line = b"%1 = OpString \"a\r\n\xff\"\n";
    assert_eq!(Folder::new().run(DIS, "--no-header --no-indent", line).stdout, line);
}

#[test]
fn other_forms_of_a_binary_read_the_same() {
    let folder = Folder::new();
    let binary = folder.read("good.spv");
    folder.write("swapped.spv", binary.chunks(4).flat_map(|word| word.iter().rev().copied()).collect::<Vec<_>>());
    folder.write("dump.txt", binary.iter().map(|byte| format!("0x{byte:02x}, ")).collect::<String>());
    for name in ["swapped.spv", "dump.txt"] {
        assert_eq!(folder.succeed(DIS, name), folder.succeed(DIS, "good.spv"));
        folder.succeed(VAL, name);
    }
}

#[test]
fn bad_input_is_refused_with_its_name_and_the_cause() {
    let folder = Folder::new();
    let binary = folder.read("good.spv");
    folder.write("empty.spv", "");
    folder.write("odd.spv", &binary[..30]);
    folder.write("cut.spv", &binary[..12]);
    folder.write("shader.frag", "// A comment\n#version 450\nvoid main() {}\n");
    folder.write("archive.spv", b"PK\x03\x04\x14\x00\x00\x00");
    folder.write("coloured.spvasm", folder.succeed(DIS, "good.spv --color"));
    let causes = [
        ("coloured.spvasm", "colour codes"),
        ("empty.spv", "is empty"),
        ("odd.spv", "4-byte words"),
        ("cut.spv", "cut short"),
        ("shader.frag", "GLSL"),
        ("archive.spv", "not SPIR-V"),
        ("missing.spv", "cannot read"),
    ];
    for (name, cause) in causes {
        for program in [DIS, VAL] {
            let output = folder.run(program, name, b"");
            let message = String::from_utf8_lossy(&output.stderr);
            assert!(!output.status.success() && message.contains(name) && message.contains(cause), "{output:?}");
        }
    }
    assert!(folder.fail(AS, "good.spv", 251).contains("good.spv is a SPIR-V binary"));
    assert!(folder.fail(AS, "empty.spv", 251).contains("empty.spv"));
    assert!(folder.fail(VAL, "--frobnicate", 1).contains("--frobnicate"));
}

#[test]
fn a_failed_run_leaves_the_output_and_a_good_one_may_replace_the_input() {
    let folder = Folder::new();
    let binary = folder.read("good.spv");
    folder.write("bad.spvasm", "OpCapability Shader\nOpNothing");
    assert!(folder.fail(AS, "bad.spvasm -o good.spv", 247).starts_with("error: 2: 1: "));
    assert!(folder.fail(AS, "good.spvasm -o nowhere/out.spv", 1).contains("cannot write nowhere/out.spv"));
    assert_eq!(folder.read("good.spv"), binary);

    folder.succeed(AS, "good.spvasm -o good.spvasm");
    assert_eq!(folder.read("good.spvasm"), binary);
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 3, "a temporary file is left");
}

#[cfg(unix)]
#[test]
fn output_goes_through_links_and_to_devices() {
    let folder = Folder::new();
    folder.succeed(AS, "good.spvasm -o /dev/null");
    assert_eq!(folder.succeed(AS, "good.spvasm -o /dev/stdout"), folder.read("good.spv"));
    std::os::unix::fs::symlink("target.spv", folder.path("link.spv")).unwrap();
    for _dangling_then_not in 0..2 {
        folder.succeed(AS, "good.spvasm -o link.spv");
        assert!(folder.path("link.spv").is_symlink());
        assert_eq!(folder.read("target.spv"), folder.read("good.spv"));
    }
}

#[cfg(windows)]
#[test]
fn output_goes_to_the_null_device() {
    let folder = Folder::new();
    folder.succeed(AS, "good.spvasm -o NUL");
    folder.succeed(DIS, "good.spv -o nul");
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 2);
}

#[cfg(any(windows, target_vendor = "apple"))]
#[test]
fn names_that_differ_in_case_are_one_file() {
    let folder = Folder::new();
    folder.write("other/GOOD.spvasm", EXAMPLE);
    assert!(folder.fail(AS, "good.spvasm other/GOOD.spvasm --out-dir out", 1).contains("would both become"));
    assert!(!folder.path("out/good.spv").exists());
}

#[cfg(windows)]
#[test]
fn a_path_may_have_either_slash_and_a_verbatim_prefix() {
    let folder = Folder::new();
    folder.write("a/b/in.spvasm", EXAMPLE);
    let verbatim = fs::canonicalize(folder.path("a")).unwrap().join("verbatim.spv");
    assert!(folder.command(AS, r"a\b/in.spvasm -o").arg(&verbatim).status().unwrap().success());
    assert_eq!(folder.read("a/verbatim.spv"), folder.read("good.spv"));
}

#[cfg(windows)]
#[test]
fn a_read_only_file_is_not_replaced() {
    let folder = Folder::new();
    folder.write("kept.spv", "kept");
    let writable = fs::metadata(folder.path("kept.spv")).unwrap().permissions();
    let mut read_only = writable.clone();
    read_only.set_readonly(true);
    fs::set_permissions(folder.path("kept.spv"), read_only).unwrap();
    assert!(folder.fail(AS, "good.spvasm -o kept.spv", 1).contains("read-only"));
    assert_eq!(folder.read("kept.spv"), b"kept");
    fs::set_permissions(folder.path("kept.spv"), writable).unwrap();
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::new();
    let mut child = folder.command(DIS, "-").spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(EXAMPLE.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn the_last_colour_flag_wins_and_files_get_none() {
    let folder = Folder::new();
    let has_color = |bytes: Vec<u8>| bytes.contains(&0x1b);
    assert!(has_color(folder.succeed(DIS, "good.spv --no-color --color")));
    assert!(!has_color(folder.succeed(DIS, "good.spv --color --no-color")));
    folder.succeed(DIS, "good.spv --color -o text");
    assert!(!has_color(folder.read("text")));
}

#[test]
fn folders_are_searched_for_modules_and_reported_in_path_order() {
    let folder = Folder::new();
    let binary = folder.read("good.spv");
    // JSON must escape the quotes, or on Windows, which forbids those, the backslashes.
    let awkward = if cfg!(windows) { "tree/deep/a b.spv" } else { "tree/deep/a \"quoted\".spv" };
    for name in ["tree/z.spv", awkward, "tree/notes.txt", "alone.spv"] {
        folder.write(name, &binary[..12]);
    }
    folder.write("tree/good.spv", &binary);
    assert!(folder.fail(VAL, "tree alone.spv", 1).ends_with("3 of 4 modules failed\n"));

    let output = folder.run(VAL, "--message-format json tree alone.spv", b"");
    let problems = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
    let files: Vec<PathBuf> = problems.map(|problem| problem.unwrap()["file"].as_str().unwrap().into()).collect();
    assert_eq!(files, ["alone.spv", awkward, "tree/z.spv"].map(PathBuf::from));
    assert!(!output.status.success() && output.stderr.is_empty());
}

#[test]
fn the_code_in_an_error_can_be_explained_and_allowed() {
    let folder = Folder::new();
    // The example is SPIR-V 1.6, and breaks no other rule of Vulkan 1.2.
    let output = folder.run(VAL, "good.spv --target-env vulkan1.2 --message-format json", b"");
    let problem: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let code = problem["code"].as_str().unwrap();
    let message = folder.fail(VAL, "good.spv --target-env vulkan1.2", 1);
    assert!(message.starts_with("error: line 0: ") && message.contains(&format!("--explain {code}")), "{message}");

    assert!(folder.succeed(VAL, &format!("--explain {code}")).starts_with(code.as_bytes()));
    folder.succeed(VAL, &format!("good.spv --target-env vulkan1.2 --allow {code}"));
    assert!(folder.fail(VAL, "good.spv --allow no-such-rule", 1).contains("no rule has this code"));
}

#[test]
fn text_has_its_own_version_or_else_the_environments() {
    let folder = Folder::new();
    folder.write("versioned.spvasm", format!("; Version: 1.6\n{EXAMPLE}"));
    folder.succeed(VAL, "good.spvasm --target-env vulkan1.0");
    assert!(folder.fail(VAL, "versioned.spvasm --target-env vulkan1.0", 1).contains("1.6"));
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let folder = Folder::new();
    fs::File::create(folder.path("huge.spv")).unwrap().set_len((1 << 30) + 4).unwrap();
    let output = folder.run(DIS, "huge.spv", b"");
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("huge.spv: it is over the limit of 1 GiB"));
}
