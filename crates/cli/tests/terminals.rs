//! Names and strings from users reach a terminal as text.

use std::io;
use std::path::{Path, PathBuf};

use spirv_kit_cli::{Host, MemoryHost, Stream, Tool};

const HOSTILE: &str = "\x1b[2J\x1b]0;title\x07\nerror: forged";
const SHADER: &str = include_str!("../../../test-data/examples/gradient.spvasm");

/// A host whose two streams a person watches.
struct Terminal(MemoryHost);

impl Host for Terminal {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.read(path)
    }

    fn read_stdin(&self) -> io::Result<Vec<u8>> {
        self.0.read_stdin()
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        self.0.write(path, bytes)
    }

    fn print(&self, _stream: Stream, bytes: &[u8]) -> io::Result<()> {
        self.0.print(Stream::Stderr, bytes)
    }

    fn files_below(&self, path: &Path) -> Option<Vec<io::Result<PathBuf>>> {
        self.0.files_below(path)
    }

    fn is_terminal(&self, _stream: Stream) -> bool {
        true
    }
}

/// What the terminal shows, which must quote the hostile text and not obey it.
#[track_caller]
fn shown(tool: Tool, args: &[&str], name: &str, text: &str) -> String {
    let terminal = Terminal(MemoryHost::default().with_file(name, text));
    tool.parse(args.iter().chain([&name])).run(&terminal);
    let shown = terminal.0.stderr();
    assert!(shown.contains(r"\u{1b}[2J") && !shown.contains(['\x1b', '\x07']), "{tool:?}: {shown:?}");
    shown
}

#[test]
fn a_file_name_stays_on_its_line() {
    let runs: [(Tool, &[&str], &str); 6] = [
        (Tool::Val, &[], "OpWrong"),
        (Tool::Link, &[], ""),
        (Tool::Headers, &[], "{"),
        (Tool::Dis, &["--out-dir=out"], "OpWrong"),
        (Tool::Opt, &["--verify", "--out-dir=out"], SHADER),
        (Tool::Spvc, &["--entry=absent"], SHADER),
    ];
    for (tool, args, text) in runs {
        assert!(!shown(tool, args, HOSTILE, text).contains("\nerror: forged"), "{tool:?}");
    }
    assert!(!shown(Tool::Val, &[], &format!("--{HOSTILE}"), "").contains("\nerror: forged"));
}

#[test]
fn a_string_of_the_module_is_shown_and_not_obeyed() {
    let text = format!(
        "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450 %file = OpString \"{HOSTILE}\"
         %void = OpTypeVoid %action = OpTypeFunction %void %f = OpFunction %void None %action %entry = OpLabel
         OpLine %file 1 1
         %sum = OpFAdd %void %f %f OpReturn OpFunctionEnd"
    );
    assert!(!shown(Tool::Val, &[], "in", &text).contains("\nerror: forged"));
    shown(Tool::Dis, &[], "in", &text);
    shown(Tool::Diff, &["in"], "in", &text);
    shown(Tool::Opt, &["--skip-validation", "--print-all", "--strip-debug", "-o", "out"], "in", &text);
}

#[test]
fn an_embedded_source_and_its_name_are_shown_and_not_obeyed() {
    let text = format!(
        "OpEntryPoint Vertex %main \"{HOSTILE}\" %file = OpString \"{HOSTILE}\" OpSource GLSL 450 %file \"{HOSTILE}\"
         OpModuleProcessed \"{HOSTILE}\" %float = OpTypeFloat 32 %input = OpTypePointer Input %float
         OpLine %file 1 1
         %unused = OpVariable %input Input"
    );
    for flag in ["--list", "--entrypoint", "--compiler-cmd"] {
        assert!(!shown(Tool::Objdump, &[flag], "in", &text).contains("\nerror: forged"), "{flag}");
    }
    shown(Tool::Objdump, &["--source"], "in", &text);
    assert!(!shown(Tool::Lint, &[], "in", &text).contains("\nerror: forged"));
}
