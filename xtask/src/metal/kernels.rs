//! Runs our kernels as C++, and compares their buffers with lavapipe's.

use std::fmt::Write as _;
use std::fs;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use rayon::prelude::*;
use spirv_kit::Module;
use spirv_kit::cross::{MslBinding, MslContents, MslTranslation};
use spirv_kit::interp::{Binding, Buffers, Resource};
use spirv_kit::reflect::Reflection;

use super::Case;
use super::clang::{Clang, Mode, sources, succeed};
use crate::cross::worker::hash;
use crate::lavapipe::dispatch::{BUFFER_BYTES, Dispatch, Fill};
use crate::lavapipe::{Verdict, ask_interpreter};

/// How many kernels are compiled together.
const BATCH: usize = 40;
/// These three are host.c's.
const INDICES: usize = 256;
const GAVE_UP: i32 = 77;
const DIVIDED_BY_ZERO: i32 = 78;

/// From best to worst.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Outcome {
    /// Every byte is lavapipe's.
    Identical,
    /// The interpreter finds that a device may give these buffers, as when a sine is rounded otherwise.
    Allowed,
    NoVerdict(String),
    Different(String),
}

pub(super) fn run(cases: &[&Case]) -> Result<Vec<Outcome>> {
    let clang = Clang::new(Mode::Run)?;
    let host = clang.folder.join("host.o");
    succeed(Command::new("cc").args(["-O1", "-c", "-o"]).arg(&host).arg(sources().join("host.c")))?;
    let batches = cases.par_chunks(BATCH).map(|batch| run_batch(&clang, &host, batch)).collect::<Result<Vec<_>>>()?;
    Ok(batches.into_iter().flatten().collect())
}

fn run_batch(clang: &Clang, host: &Path, cases: &[&Case]) -> Result<Vec<Outcome>> {
    match (build(clang, host, cases), cases) {
        (Ok(program), _) => cases.iter().enumerate().map(|(number, case)| judge(&program, number, case)).collect(),
        (Err(error), [_]) => {
            Ok(vec![Outcome::Different(format!("it does not compile: {}", error.to_string().replace('\n', " ")))])
        }
        (Err(_), _) => {
            let (first, second) = cases.split_at(cases.len() / 2);
            Ok(run_batch(clang, host, first)?.into_iter().chain(run_batch(clang, host, second)?).collect())
        }
    }
}

fn build(clang: &Clang, host: &Path, cases: &[&Case]) -> Result<PathBuf> {
    let mut source = String::new();
    for (number, case) in cases.iter().enumerate() {
        writeln!(source, "namespace kernel_{number} {{\n{}}}", with_caller(case)?)?;
    }
    let callers: String = (0..cases.len()).map(|number| format!("kernel_{number}::call_kernel, ")).collect();
    writeln!(source, "extern \"C\" void (*const kernels[])(Thread) = {{ {callers}}};")?;
    let program = clang.folder.join(hash(&source));
    if !program.exists() {
        let (file, object) = (program.with_extension("cpp"), program.with_extension("o"));
        fs::write(&file, source)?;
        succeed(clang.command().args(["-O0", "-emit-obj", "-mrelocation-model", "pic", "-o"]).arg(&object).arg(&file))?;
        succeed(Command::new("cc").arg("-o").arg(&program).arg(&object).arg(host).arg("-lm"))?;
        fs::remove_file(object)?;
    }
    Ok(program)
}

/// A kernel's text, and a function that gives each parameter what its attribute says.
fn with_caller(case: &Case) -> Result<String> {
    let (mut text, mut ending) = (String::new(), String::new());
    for line in case.translation.source.lines().filter(|line| !line.starts_with("#include")) {
        let storage = if line.starts_with("    threadgroup ") && !line.contains(" = ") { "static" } else { "" };
        let linkage = if line.contains("[[function_constant(") { "extern " } else { "" };
        writeln!(text, "{storage}{linkage}{line}")?;
        if let Some(name) = line.strip_prefix("#ifndef ") {
            writeln!(ending, "#undef {name}")?;
        }
        if let Some((name, parameters)) = line.strip_prefix("kernel void ").and_then(|rest| rest.split_once('(')) {
            let argument = |(declaration, attribute): (&str, &str)| match attribute.strip_prefix("buffer") {
                Some(index) if declaration.contains('&') => format!("t.reference{index}"),
                Some(index) => format!("t.pointer{index}"),
                None => format!("t.{attribute}()"),
            };
            let arguments: Vec<String> =
                parameters.split("]]").filter_map(|own| own.split_once("[[")).map(argument).collect();
            writeln!(ending, "void call_kernel(::Thread t) {{ {name}({}); }}", arguments.join(", "))?;
        }
    }
    Ok(text + &ending)
}

fn judge(program: &Path, number: usize, case: &Case) -> Result<Outcome> {
    let mut worst = Outcome::Identical;
    for (fill, flag) in Fill::of_entry(&case.entry).into_iter().zip(&case.entry.runs) {
        let dispatch = Dispatch::of(&case.module, fill)?;
        // Lavapipe takes longest, so a digest of its buffers is kept.
        let record = program.with_file_name(format!("../lavapipe-{}", hash((&case.entry.words()?, flag))));
        let expected = fs::read_to_string(&record).or_else(|_| {
            let digest = dispatch.run(&case.module).map(|buffers| hash(&buffers)).unwrap_or_default();
            fs::write(&record, &digest).map(|()| digest)
        })?;
        worst = worst.max(match execute(program, number, case, &dispatch) {
            _ if expected.is_empty() => Outcome::NoVerdict("lavapipe gave no result".into()),
            Ok(Err(reason)) => Outcome::NoVerdict(reason.into()),
            Ok(Ok(results)) if hash(&results) == expected => Outcome::Identical,
            // After a crash the inputs stand for the results, to learn whether the module is itself undefined.
            results => {
                let trouble = results.as_ref().err().map(|error| format!("{error:#}; ")).unwrap_or_default();
                match ask_interpreter(
                    &case.module,
                    &dispatch,
                    &results.ok().and_then(Result::ok).unwrap_or_else(|| outputs(&dispatch)),
                ) {
                    Verdict::Same if trouble.is_empty() => Outcome::Allowed,
                    Verdict::Same => Outcome::NoVerdict(trouble + "it writes nothing that is defined"),
                    Verdict::CannotTell(reason) => Outcome::NoVerdict(trouble + &reason),
                    Verdict::Different(what) => Outcome::Different(trouble + &what),
                }
            }
        });
    }
    Ok(worst)
}

/// The storage buffers, as they are before the kernel runs.
fn outputs(dispatch: &Dispatch) -> Buffers {
    let storage: Vec<Resource> = dispatch.storage_buffers().collect();
    dispatch.inputs().into_iter().filter(|(name, _)| storage.contains(name)).collect()
}

fn workgroup_size(module: &Module) -> Result<[u32; 3]> {
    let size = Reflection::new(module)?.entry_points().next().and_then(|entry| entry.workgroup_size?.value());
    size.context("the kernel has no size")
}

/// The number of the buffer at each index, as a host would bind them from the slots. The sizes are the last buffer.
fn bound(interface: &MslTranslation, inputs: &Buffers) -> Result<[u32; INDICES]> {
    let mut bound = [inputs.len() as u32; INDICES];
    for slot in &interface.slots {
        let MslContents::Resource { set, binding, .. } = slot.contents else { continue };
        for element in 0..slot.count {
            let is_push = set == MslBinding::PUSH_CONSTANT_SET;
            let name =
                if is_push { Resource::PushConstants } else { Resource::Buffer(Binding { set, binding, element }) };
            let number =
                inputs.keys().position(|own| *own == name).context("a slot is for no buffer of the module's")?;
            *bound.get_mut((slot.index + element) as usize).context("the kernel has too many buffers")? = number as u32;
        }
    }
    Ok(bound)
}

/// The storage buffers after the kernel has run, or why it is known that it cannot.
fn execute(program: &Path, number: usize, case: &Case, dispatch: &Dispatch) -> Result<Result<Buffers, &'static str>> {
    let (inputs, interface) = (dispatch.inputs(), &case.translation);
    let words =
        workgroup_size(&case.module)?.into_iter().chain([inputs.len() as u32 + 1]).chain(bound(interface, &inputs)?);
    let mut request: Vec<u8> = words.flat_map(u32::to_ne_bytes).collect();
    for bytes in inputs.values() {
        request.extend_from_slice(bytes);
        request.resize(request.len() + BUFFER_BYTES - bytes.len(), 0);
    }
    request.extend((BUFFER_BYTES as u32).to_ne_bytes().repeat(BUFFER_BYTES / 4));
    let mut child =
        Command::new(program).arg(number.to_string()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    child.stdin.take().context("the kernel has no input")?.write_all(&request)?;
    let output = child.wait_with_output()?;
    match output.status.code() {
        Some(0) => {}
        Some(GAVE_UP) => return Ok(Err("the stand-in cannot run the functions of SIMD groups")),
        Some(DIVIDED_BY_ZERO) => return Ok(Err("the result of a division of integers is undefined")),
        _ => bail!("the kernel ended with {}", output.status),
    }
    let storage: Vec<Resource> = dispatch.storage_buffers().collect();
    let results = inputs.into_keys().zip(output.stdout.chunks(BUFFER_BYTES).map(Arc::from));
    Ok(Ok(results.filter(|(name, _)| storage.contains(name)).collect()))
}
