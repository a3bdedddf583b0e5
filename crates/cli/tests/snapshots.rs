//! Runs each `test-data/**/*.spvasm` whose first line is a command, against the `.snap` file beside it.
//!
//! A snapshot shows that the optimizer's output has changed, and not whether it is right. So each module that
//! `spirv-opt` writes is also validated, and run beside its input. docs/development.md describes the files.
//!
//! `INSTA_UPDATE=always cargo test -p spirv-kit-cli --test snapshots [FILTER]` rewrites the snapshots.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};
use spirv_kit::grammar::Op;
use spirv_kit::interp::{self, Comparison};
use spirv_kit::{Diagnostic, Module, TargetEnv, binary, text, val};
use spirv_kit_cli::{MemoryHost, Tool};

/// Starts the line of a file whose output is not valid. The code of the first error follows.
const INVALID: &str = "; Invalid: ";
/// Starts the line of a file whose results are not shown to stay the same. What the interpreter says follows.
const VERDICT: &str = "; Verdict: ";

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test-data").canonicalize().unwrap();
    let files = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let texts = files.filter(|path| path.extension().is_some_and(|extension| extension == "spvasm"));
    let trials: Vec<Trial> = texts.filter_map(|path| trial(&root, path)).collect();
    assert!(!trials.is_empty(), "{} has no tests", root.display());
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn trial(root: &Path, path: PathBuf) -> Option<Trial> {
    let source = std::fs::read(&path).unwrap();
    // A snapshot beside a file with no command means that the first line has a typing mistake.
    if TestFile::parse(&path, &source).is_none() && !path.with_extension("snap").exists() {
        return None;
    }
    Some(Trial::test(path.strip_prefix(root).unwrap().display().to_string(), move || {
        let file = TestFile::parse(&path, &source).ok_or("the first line is not `; COMMAND FLAGS`")?;
        let run = file.run();
        // This comes first, so that a wrong module never becomes a snapshot.
        if file.tool == Tool::Opt && run.status == 0 {
            check_optimized(&file, &run)?;
        }
        let mut transcript = run.transcript();
        if file.has_flag("--outdir") {
            transcript = transcript.replace(std::path::MAIN_SEPARATOR, "/");
        }
        let name = path.file_stem().unwrap().to_str().unwrap();
        insta::with_settings!(
            { snapshot_path => path.parent().unwrap(), prepend_module_to_snapshot => false, omit_expression => true },
            { insta::assert_snapshot!(name, transcript) }
        );
        Ok(())
    }))
}

/// A file whose first line is its command, such as `; spirv-val --target-env vulkan1.3`.
struct TestFile<'f> {
    name: &'f str,
    source: &'f [u8],
    tool: Tool,
    flags: Vec<&'f str>,
}

impl<'f> TestFile<'f> {
    fn parse(path: &'f Path, source: &'f [u8]) -> Option<Self> {
        let first_line = source.split(|byte| *byte == b'\n').next()?.strip_prefix(b";")?;
        let mut words = str::from_utf8(first_line).ok()?.split_whitespace();
        let tool = Tool::from_name(words.next()?)?;
        Some(Self { name: path.file_name()?.to_str()?, source, tool, flags: words.collect() })
    }

    /// The file itself. For `spirv-diff` it holds two modules, and `-` or `+` starts a line that only one of them has.
    fn inputs(&self) -> Vec<(&'f str, Vec<u8>)> {
        if self.tool != Tool::Diff {
            return vec![(self.name, self.source.to_vec())];
        }
        let side = |own: u8, other: u8| {
            let lines = self.source.split_inclusive(|&byte| byte == b'\n').filter(|line| !line.starts_with(&[other]));
            lines.flat_map(|line| line.strip_prefix(&[own]).unwrap_or(line)).copied().collect()
        };
        vec![("old.spvasm", side(b'-', b'+')), ("new.spvasm", side(b'+', b'-'))]
    }

    fn run(&self) -> Run {
        let inputs = self.inputs();
        let host = inputs.iter().fold(MemoryHost::default(), |host, (name, text)| host.with_file(name, &**text));
        let status = self.tool.parse(self.flags.iter().copied().chain(inputs.iter().map(|(name, _)| *name))).run(&host);
        let mut outputs = vec![("stdout".to_owned(), host.stdout()), ("stderr".to_owned(), host.stderr().into())];
        let is_input = |path: &Path, bytes: &[u8]| inputs.iter().any(|(name, text)| path == *name && bytes == text);
        let written = host.files().into_iter().filter(|(path, bytes)| !is_input(path, bytes));
        outputs.extend(written.map(|(path, bytes)| (path.display().to_string(), bytes)));
        outputs.retain(|(_, bytes)| !bytes.is_empty());
        Run { status, outputs }
    }

    fn has_flag(&self, name: &str) -> bool {
        self.flags.iter().any(|flag| flag.split('=').next() == Some(name))
    }

    fn target_env(&self) -> Option<TargetEnv> {
        let mut words = self.flags.iter().flat_map(|flag| flag.split('='));
        words.find(|&word| word == "--target-env")?;
        words.next()?.parse().ok()
    }

    /// Fails unless the file has the line `start` + `found`, or nothing was found and it has no such line.
    fn expect_line(&self, start: &str, found: Option<&str>) -> Result<(), Failed> {
        let source = String::from_utf8_lossy(self.source);
        let stated = source.lines().find_map(|line| line.strip_prefix(start));
        match found {
            _ if found == stated => Ok(()),
            Some(found) => Err(format!("this is not what the file states:\n{start}{found}").into()),
            None => Err(format!("the line that starts with `{start}` is no longer true").into()),
        }
    }
}

/// All that a command did.
struct Run {
    status: u8,
    /// The name and the bytes of each stream or file that it wrote to.
    outputs: Vec<(String, Vec<u8>)>,
}

impl Run {
    /// The text of the snapshot, with binaries disassembled.
    fn transcript(&self) -> String {
        let mut options = text::DisassembleOptions::default();
        // Ids stay numbers, so that a test sees how they were assigned.
        options.friendly_names = false;
        options.unknown_opcodes = true;

        let mut transcript = format!("exit status {}\n", self.status);
        for (name, bytes) in &self.outputs {
            let listing = text::disassemble_to_string(&bytemuck::pod_collect_to_vec(bytes), &options);
            let shown = listing.unwrap_or_else(|_| String::from_utf8_lossy(bytes).into_owned());
            write!(transcript, "--- {name}\n{shown}").unwrap();
        }
        transcript
    }

    fn module(&self) -> Option<Module> {
        self.outputs.iter().find_map(|(_, bytes)| binary::read(&bytemuck::pod_collect_to_vec(bytes)).ok())
    }
}

/// The output must be valid and give the input's results, unless the file states what happens instead.
fn check_optimized(file: &TestFile, run: &Run) -> Result<(), Failed> {
    let after = run.module().ok_or("the command wrote no module")?;
    // The command's relaxations are for its input, so they do not apply here.
    let error = val::validate(&after, file.target_env().unwrap_or_default()).err();
    file.expect_line(INVALID, error.map(|error| Diagnostic::from(error).code))?;

    let assembly = file.target_env().map(text::AssembleOptions::from).unwrap_or_default();
    let before = binary::read(&text::assemble(file.source, &assembly)?)?;
    let mut options = interp::Options::quick();
    options.fast_math = file.has_flag("--fast-math");
    // Once a pass has fixed the constants, only their defaults can be compared.
    options.specialize = !file.has_flag("--freeze-spec-const") && !file.has_flag("--specialize");
    let verdict = match interp::compare(&before, &after, &options) {
        // That proves little if a module that does nothing would pass too.
        Comparison::Same if interp::compare(&before, &emptied(&before), &options) == Comparison::Same => {
            Some("runs, and has no results to compare".to_owned())
        }
        Comparison::Same => None,
        other => Some(other.to_string()),
    };
    file.expect_line(VERDICT, verdict.as_deref())
}

/// The module with nothing but `OpReturn` in the function of each entry point.
fn emptied(module: &Module) -> Module {
    let entry_functions = Vec::from_iter(module.entry_points().map(|entry| entry.entry_point));
    let mut words = module.header().words().to_vec();
    let mut insts = module.insts();
    while let Some(inst) = insts.next() {
        words.extend(inst.words());
        if inst.op() == Op::Function && entry_functions.contains(&inst.id()) {
            let label = insts.find(|inst| inst.op() == Op::Label).unwrap();
            let end = insts.find(|inst| inst.op() == Op::FunctionEnd).unwrap();
            let plain_return = 1 << 16 | u32::from(Op::Return.0);
            words.extend([label.words(), &[plain_return], end.words()].concat());
        }
    }
    binary::read(&words).unwrap()
}
