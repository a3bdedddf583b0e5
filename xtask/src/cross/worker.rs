//! Compilers that judge many shaders in one process, and the verdicts that are kept by the hash of each text.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use spirv_kit_bench::paths;

/// How a complaint starts if the judge crashed or took too long.
pub(crate) const NO_ANSWER: &str = "the judge gave no answer";

/// FXC can spend hours on unrolling a loop.
const PATIENCE: Duration = Duration::from_secs(60);

/// The folder for texts, verdicts and what the judges make of them.
pub(crate) fn folder() -> PathBuf {
    paths::root().join("target").join("cross")
}

pub(crate) fn hash(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// What a judge made of a shader, or of the stages of a program.
pub(crate) struct Compiled {
    /// The file with the first text.
    pub(crate) path: PathBuf,
    pub(crate) complaint: Option<String>,
}

/// The text of one stage, which has glslang's name.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Shader<'a> {
    pub(crate) stage: &'a str,
    pub(crate) text: &'a str,
}

/// Writes the shaders to files and has `ask` judge those, unless its answer is known. `rules` names the judge with its
/// settings. An answer is `ok` or a complaint.
pub(crate) fn judge(
    rules: &str,
    shaders: &[Shader<'_>],
    ask: impl FnOnce(&[PathBuf]) -> Result<String>,
) -> Result<Compiled> {
    // Modules often give the same text, and two threads must not write one file.
    static LOCKS: [Mutex<()>; 16] = [const { Mutex::new(()) }; 16];
    let name = hash((rules, shaders));
    let _lock = LOCKS[usize::from_str_radix(&name[..1], 16)?].lock();
    let files: Vec<PathBuf> = shaders.iter().map(|shader| folder().join(format!("{name}.{}", shader.stage))).collect();
    let path = files.first().context("there is nothing to judge")?.clone();
    let record = path.with_added_extension("verdict");
    let answer = match std::fs::read_to_string(&record) {
        Ok(known) => known,
        Err(_) => {
            std::fs::create_dir_all(folder())?;
            files.iter().zip(shaders).try_for_each(|(file, shader)| std::fs::write(file, shader.text))?;
            let answer = ask(&files)?;
            std::fs::write(&record, &answer)?;
            answer
        }
    };
    let answer = answer.trim();
    Ok(Compiled { path, complaint: (answer != "ok").then(|| answer.trim_start_matches("fail ").into()) })
}

/// A process that answers requests.
pub(crate) struct Worker {
    process: Child,
    answers: Receiver<String>,
    /// The byte that ends each request and each answer.
    terminator: u8,
}

impl Worker {
    pub(crate) fn start(command: &mut Command, terminator: u8) -> Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let hint = format!("cannot start {:?}: see what .ci/run installs", command.get_program());
        let mut process = command.spawn().context(hint)?;
        let output = BufReader::new(process.stdout.take().context("the judge has no output")?);
        let (sender, answers) = mpsc::channel();
        std::thread::spawn(move || {
            let mut received = output.split(terminator).map_while(Result::ok);
            received.try_for_each(|answer| sender.send(String::from_utf8_lossy(&answer).into_owned()))
        });
        Ok(Self { process, answers, terminator })
    }

    /// `None` if the judge has ended or takes too long.
    pub(crate) fn ask(&mut self, request: &str) -> Option<String> {
        let input = self.process.stdin.as_mut()?;
        input.write_all(&[request.as_bytes(), &[self.terminator]].concat()).ok()?;
        self.next_answer()
    }

    pub(super) fn next_answer(&mut self) -> Option<String> {
        self.answers.recv_timeout(PATIENCE).ok()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Lends this thread's worker of the given name. One that gives no answer is replaced the next time.
pub(crate) fn with_worker(
    name: &'static str,
    start: impl FnOnce() -> Result<Worker>,
    talk: impl FnOnce(&mut Worker) -> Option<String>,
) -> Result<String> {
    thread_local!(static WORKERS: RefCell<HashMap<&'static str, Worker>> = RefCell::default());
    let mut worker = WORKERS.with_borrow_mut(|workers| workers.remove(name)).map_or_else(start, Ok)?;
    let Some(answer) = talk(&mut worker) else { return Ok(NO_ANSWER.into()) };
    WORKERS.with_borrow_mut(|workers| workers.insert(name, worker));
    Ok(answer)
}

/// Builds xtask/drivers/NAME.c, once in each run, and gives the program.
pub(super) fn driver(name: &'static str, add_libraries: impl FnOnce(&mut Command) -> Result<()>) -> Result<PathBuf> {
    static BUILT: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    let mut built = BUILT.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    let program = folder().join(name);
    if !built.contains(&name) {
        let mut cc = Command::new("cc");
        cc.args(["-O2", "-Wall", "-Wextra", "-Werror", "-o"]).arg(&program);
        cc.arg(paths::root().join("xtask/drivers").join(Path::new(name).with_extension("c")));
        add_libraries(&mut cc)?;
        ensure!(cc.status().context("cannot start cc")?.success(), "cannot build {name}: see what .ci/run installs");
        built.push(name);
    }
    Ok(program)
}
