//! Compiles kernels as C++ with the mock, and runs one threadgroup of them in xtask/metal/host.c.

use std::fmt::Write as _;
use std::fs;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use rayon::prelude::*;
use spirv_kit::cross::{MslBinding, MslContents, MslSlot, MslTable};
use spirv_kit::interp::{Binding, Resource};

use super::clang::{Clang, Mode, Standard, sources, succeed};
use super::{Case, Outcome};
use crate::cross::worker::hash;
use crate::lavapipe::dispatch::BUFFER_BYTES;

/// How many kernels are compiled together.
const BATCH: usize = 40;
/// These are host.c's and host.h's.
const INDICES: usize = 256;
const FIRST_TEXTURE: u32 = 128;
const GAVE_UP: i32 = 77;
const DIVIDED_BY_ZERO: i32 = 78;

/// One of the kernels in a program.
#[derive(Clone, Copy)]
pub(super) struct Kernel<'p> {
    pub(super) program: &'p Path,
    number: usize,
}

/// What a host gives a kernel.
pub(super) struct Launch<'b> {
    pub(super) size: [u32; 3],
    pub(super) buffers: Vec<&'b [u8]>,
    /// The number of a buffer, and that of another which has its address where the push constants end.
    pub(super) address: Option<(usize, usize)>,
}

/// The interpreter's name for an element of a slot, if it holds a resource of the module's.
pub(super) fn resource(slot: &MslSlot, element: u32) -> Option<Resource> {
    match slot.contents {
        MslContents::Resource { set: MslBinding::PUSH_CONSTANT_SET, .. } => Some(Resource::PushConstants),
        MslContents::Resource { set, binding, .. } => Some(Resource::Buffer(Binding { set, binding, element })),
        _ => None,
    }
}

/// Compiles each case, and gives what `judge` says of it.
pub(super) fn judge_all(
    cases: &[&Case],
    standard: Standard,
    judge: &(impl Fn(Kernel<'_>, &Case) -> Result<Outcome> + Sync),
) -> Result<Vec<Outcome>> {
    let clang = Clang::new(Mode::Run, standard)?;
    let host = clang.folder.join("host.o");
    succeed(Command::new("cc").args(["-O1", "-c", "-o"]).arg(&host).arg(sources().join("host.c")))?;
    let batches = cases.par_chunks(BATCH).map(|batch| judge_batch(&clang, &host, batch, judge));
    Ok(batches.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

fn judge_batch(
    clang: &Clang,
    host: &Path,
    cases: &[&Case],
    judge: &impl Fn(Kernel<'_>, &Case) -> Result<Outcome>,
) -> Result<Vec<Outcome>> {
    match (build(clang, host, cases), cases) {
        (Ok(program), _) => {
            cases.iter().enumerate().map(|(number, case)| judge(Kernel { program: &program, number }, case)).collect()
        }
        (Err(error), [_]) => {
            Ok(vec![Outcome::Different(format!("it does not compile: {}", error.to_string().replace('\n', " ")))])
        }
        (Err(_), _) => {
            let (first, second) = cases.split_at(cases.len() / 2);
            let mut outcomes = judge_batch(clang, host, first, judge)?;
            outcomes.extend(judge_batch(clang, host, second, judge)?);
            Ok(outcomes)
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
                None if attribute.starts_with("texture") => format!("t.{attribute}"),
                None => format!("t.{attribute}()"),
            };
            let arguments: Vec<String> =
                parameters.split("]]").filter_map(|own| own.split_once("[[")).map(argument).collect();
            writeln!(ending, "void call_kernel(::Thread t) {{ {name}({}); }}", arguments.join(", "))?;
        }
    }
    Ok(text + &ending)
}

impl Kernel<'_> {
    /// The buffers after the kernel has run, or why it is known that it cannot.
    ///
    /// `buffer_for` gives the number of the buffer for an element of a slot. Where it gives none, the kernel finds the
    /// size of a buffer in each word.
    pub(super) fn run(
        self,
        launch: &Launch<'_>,
        slots: &[MslSlot],
        buffer_for: impl Fn(&MslSlot, u32) -> Option<usize>,
    ) -> Result<Result<Vec<Vec<u8>>, &'static str>> {
        let sizes = launch.buffers.len();
        let mut bound = [sizes; INDICES];
        for slot in slots.iter().filter(|slot| slot.table != MslTable::Sampler) {
            let first = slot.index + if slot.table == MslTable::Texture { FIRST_TEXTURE } else { 0 };
            for element in 0..slot.count {
                let index = bound.get_mut((first + element) as usize).context("the kernel has too many buffers")?;
                *index = buffer_for(slot, element).unwrap_or(sizes);
            }
        }
        let (addressed, holder) = launch.address.unwrap_or((usize::MAX, 0));
        let numbers = [sizes + 1, addressed, holder].into_iter().chain(bound).map(|number| number as u32);
        let mut request: Vec<u8> = launch.size.into_iter().chain(numbers).flat_map(u32::to_ne_bytes).collect();
        for bytes in &launch.buffers {
            request.extend_from_slice(bytes);
            request.resize(request.len() + BUFFER_BYTES - bytes.len(), 0);
        }
        request.extend((BUFFER_BYTES as u32).to_ne_bytes().repeat(BUFFER_BYTES / 4));

        let mut command = Command::new(self.program);
        let mut child = command.arg(self.number.to_string()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        child.stdin.take().context("the kernel has no input")?.write_all(&request)?;
        let output = child.wait_with_output()?;
        match output.status.code() {
            Some(0) => Ok(Ok(output.stdout.chunks(BUFFER_BYTES).map(Vec::from).collect())),
            Some(GAVE_UP) => Ok(Err("the mock cannot run the functions of SIMD groups")),
            Some(DIVIDED_BY_ZERO) => Ok(Err("the result of a division of integers is undefined")),
            _ => bail!("the kernel ended with {}", output.status),
        }
    }
}
