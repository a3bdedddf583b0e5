//! rspirv and naga, each beside us on the modules that both sides accept.

use std::hint::black_box;
use std::panic::{self, AssertUnwindSafe};

use anyhow::{Result, anyhow};
use naga::back::{glsl, hlsl, msl, pipeline_constants, wgsl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use rspirv::binary::{Assemble, Disassemble};
use spirv_kit::{binary, text};
use spirv_kit_bench::corpus::Entry;

use crate::translating::{TRANSLATIONS, WEBGPU};
use crate::{Selection, allows, side_by_side};

/// A peer may recurse on the depth of a module, and an overflow cannot be caught.
const STACK_BYTES: usize = 1 << 30;

type Work<'a> = Box<dyn Fn() + 'a>;

pub(crate) fn run(selection: &Selection) -> Result<()> {
    std::thread::scope(|scope| {
        let table = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || table(selection))?;
        table.join().map_err(|_| anyhow!("the measurement panicked"))?
    })
}

fn table(selection: &Selection) -> Result<()> {
    println!("\nRust libraries in process, on the modules that both sides accept. Neither side validates.");
    let columns = format!("{:>16}{:>16}{:>16}{:>10}", "modules", "our ns/inst", "peer's ns/inst", "speed-up");
    println!("{:8}{:8}{:10}{columns}", "tool", "peer", "set");
    for (set, large) in selection.sets() {
        let modules = selection.entries(large)?.iter().map(Entry::words).collect::<Result<Vec<_>>>()?;
        let row = Row { selection, set, modules: &modules };
        row.compare(
            "read",
            "rspirv",
            |words| repeatable(words, |words| binary::read(words).ok()),
            |words| repeatable(words, |words| rspirv::dr::load_words(words).ok()),
        );
        row.compare(
            "write",
            "rspirv",
            |words| repeatable(binary::read(words).ok()?, |module| Some(binary::write(module))),
            |words| repeatable(rspirv::dr::load_words(words).ok()?, |module| Some(module.assemble())),
        );
        row.compare(
            "dis",
            "rspirv",
            |words| repeatable(words, |words| disassemble(words)),
            |words| repeatable(words, |words| Some(rspirv::dr::load_words(words).ok()?.disassemble())),
        );
        for (target, write) in NAGA_WRITERS {
            for ours in TRANSLATIONS.iter().filter(|row| row.target == target) {
                row.compare(
                    ours.tool,
                    "naga",
                    |words| repeatable(words, |words| ours.ours(words).then_some(())),
                    |words| repeatable(words, move |words| naga(words, write)),
                );
            }
        }
    }
    Ok(())
}

/// A job that is ready to run again, if it succeeds once. Making its input is not timed.
fn repeatable<'a, I: 'a, O>(input: I, job: impl Fn(&I) -> Option<O> + 'a) -> Option<Work<'a>> {
    job(&input)?;
    Some(Box::new(move || drop(black_box(job(&input)))))
}

struct Row<'a> {
    selection: &'a Selection,
    set: &'a str,
    modules: &'a [Vec<u32>],
}

impl<'a> Row<'a> {
    fn compare(
        &self,
        tool: &str,
        peer: &str,
        ours: impl Fn(&'a [u32]) -> Option<Work<'a>>,
        theirs: impl Fn(&'a [u32]) -> Option<Work<'a>>,
    ) {
        if !allows(&self.selection.tool, tool) {
            return;
        }
        let both = |words: &'a Vec<u32>| Some((words, [ours(words)?, without_panic(|| theirs(words))?]));
        let (accepted, jobs): (Vec<_>, Vec<_>) = self.modules.iter().filter_map(both).unzip();
        let [ours, theirs] =
            side_by_side(self.selection.passes, &accepted, [&|index| jobs[index][0](), &|index| jobs[index][1]()]);
        let share = format!("{} of {}", accepted.len(), self.modules.len());
        println!("{tool:8}{peer:8}{:10}{share:>16}{ours:16.1}{theirs:16.1}{:9.2}x", self.set, theirs / ours);
    }
}

/// A peer's panic is a silent refusal.
fn without_panic<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    panic::set_hook(hook);
    outcome.ok().flatten()
}

/// rspirv shows ids as numbers and lines nothing up, so we do likewise.
fn disassemble(words: &[u32]) -> Option<Vec<u8>> {
    let mut options = text::DisassembleOptions::default();
    (options.friendly_names, options.indent) = (false, false);
    text::disassemble(words, &options).ok()
}

type NagaWriter = fn(&naga::Module, &ModuleInfo) -> Option<String>;

const NAGA_WRITERS: [(&str, NagaWriter); 4] =
    [("glsl450", naga_glsl), ("hlsl50", naga_hlsl), ("msl30", naga_msl), (WEBGPU, naga_wgsl)];

/// naga's writers need what its validator works out, so that runs with every check off.
fn naga(words: &[u32], write: NagaWriter) -> Option<String> {
    let module = naga::front::spv::Frontend::new(words.iter().copied(), &Default::default()).parse().ok()?;
    let info = Validator::new(ValidationFlags::empty(), Capabilities::all()).validate(&module).ok()?;
    if module.overrides.is_empty() {
        return write(&module, &info);
    }
    let (module, info) = pipeline_constants::process_overrides(&module, &info, None, &Default::default()).ok()?;
    write(&module, &info)
}

fn naga_glsl(module: &naga::Module, info: &ModuleInfo) -> Option<String> {
    let entry = module.entry_points.first()?;
    let options = glsl::Options { version: glsl::Version::Desktop(450), ..Default::default() };
    let pipeline =
        glsl::PipelineOptions { shader_stage: entry.stage, entry_point: entry.name.clone(), multiview: None };
    let mut source = String::new();
    glsl::Writer::new(&mut source, module, info, &options, &pipeline, Default::default()).ok()?.write().ok()?;
    Some(source)
}

fn naga_hlsl(module: &naga::Module, info: &ModuleInfo) -> Option<String> {
    let options = hlsl::Options { shader_model: hlsl::ShaderModel::V5_0, ..Default::default() };
    let mut source = String::new();
    hlsl::Writer::new(&mut source, &options, &Default::default()).write(module, info, None).ok()?;
    Some(source)
}

fn naga_msl(module: &naga::Module, info: &ModuleInfo) -> Option<String> {
    let options = msl::Options { lang_version: (3, 0), ..Default::default() };
    let (source, entries) = msl::write_string(module, info, &options, &Default::default()).ok()?;
    entries.entry_point_names.iter().all(Result::is_ok).then_some(source)
}

fn naga_wgsl(module: &naga::Module, info: &ModuleInfo) -> Option<String> {
    wgsl::write_string(module, info, wgsl::WriterFlags::empty()).ok()
}
