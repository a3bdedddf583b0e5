//! glslang as a judge: many shaders in each process, and each verdict kept by the hash of its text.

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use spirv_kit::{Module, binary};
use spirv_kit_bench::paths;

/// The rules that glslang applies: `vulkan`, `gl`, `hlsl` or `hlsl9`. All but `gl` give a module.
pub(crate) type Dialect = &'static str;

/// How the complaint starts if glslang gave no answer.
pub(crate) const CRASH: &str = "glslang ended with";

/// What glslang made of a shader.
pub(crate) struct Compiled {
    /// The file with the text.
    pub(crate) path: PathBuf,
    pub(crate) complaint: Option<String>,
}

impl Compiled {
    pub(crate) fn module(&self) -> Result<Module> {
        Ok(binary::read_bytes(&std::fs::read(self.path.with_added_extension("spv"))?)?)
    }
}

/// The folder for texts, verdicts and modules.
pub(crate) fn folder() -> PathBuf {
    paths::root().join("target").join("cross")
}

pub(crate) fn hash(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

pub(crate) fn compile(dialect: Dialect, stage: &str, text: &str) -> Result<Compiled> {
    // Modules often give the same text, and two threads must not write one file.
    static TURNS: [std::sync::Mutex<()>; 16] = [const { std::sync::Mutex::new(()) }; 16];
    let name = hash((dialect, text));
    let _turn = TURNS[usize::from_str_radix(&name[..1], 16)?].lock();
    let path = folder().join(format!("{name}.{stage}"));
    let record = path.with_added_extension("verdict");
    let verdict = std::fs::read_to_string(&record).or_else(|_| {
        let driver = driver()?;
        std::fs::write(&path, text)?;
        let verdict = ask(driver, &format!("{dialect} {stage} {}\n", path.display()))?;
        std::fs::write(&record, &verdict)?;
        anyhow::Ok(verdict)
    })?;
    Ok(Compiled {
        path,
        complaint: (verdict.trim() != "ok").then(|| verdict.trim().trim_start_matches("fail ").into()),
    })
}

/// Builds xtask/drivers/glslbatch.c, once in each run.
fn driver() -> Result<&'static PathBuf> {
    static DRIVER: OnceLock<Result<PathBuf>> = OnceLock::new();
    let build = || {
        let judges = paths::judges()?;
        let driver = folder().join("glslbatch");
        std::fs::create_dir_all(folder())?;
        let mut cc = Command::new("cc");
        cc.args(["-O2", "-Wall", "-Wextra", "-Werror", "-o"]).arg(&driver);
        cc.arg(paths::root().join("xtask/drivers/glslbatch.c"));
        cc.arg("-isystem").arg(judges.join("include")).arg("-L").arg(judges.join("lib"));
        cc.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(judges.join("lib"));
        cc.args(["-lglslang", "-lglslang-default-resource-limits"]);
        ensure!(cc.status().context("cannot start cc")?.success(), "cannot build glslbatch: run `cargo xtask setup`");
        Ok(driver)
    };
    DRIVER.get_or_init(build).as_ref().map_err(|error| anyhow::anyhow!("{error:#}"))
}

fn ask(driver: &PathBuf, request: &str) -> Result<String> {
    thread_local!(static WORKER: RefCell<Option<Child>> = const { RefCell::new(None) });
    let mut worker = match WORKER.take() {
        Some(worker) => worker,
        None => {
            // On some shaders with `precise`, glslang allocates without end.
            let mut shell = Command::new("sh");
            shell.args(["-c", "ulimit -d 1000000; exec \"$0\""]).arg(driver);
            shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?
        }
    };
    worker.stdin.as_mut().context("glslbatch has no input")?.write_all(request.as_bytes())?;
    let mut answer = Vec::new();
    BufReader::new(worker.stdout.as_mut().context("glslbatch has no output")?).read_until(b'\n', &mut answer)?;
    if answer.is_empty() {
        return Ok(format!("{CRASH} {}", worker.wait()?));
    }
    WORKER.set(Some(worker));
    Ok(String::from_utf8_lossy(&answer).into())
}
