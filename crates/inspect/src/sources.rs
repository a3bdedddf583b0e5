//! What a module records of how it was compiled: the source files, and the compiler's arguments.

use hashbrown::HashSet;
use spirv_kit_ir::grammar::SourceLanguage;
use spirv_kit_ir::view::{opencl_debug, shader_debug};
use spirv_kit_ir::{Id, Module, Section, view, view_family};
use spirv_kit_text::embedded_text;

use crate::Error;
use crate::safe_paths::SafePaths;

/// The sources may be this many times as large as the module. DXC embeds some files twice.
const MAX_GROWTH: usize = 16;
/// SPIR-V 1.0 has no `OpModuleProcessed`, so glslang starts the source with such lines.
const PROCESS_COMMENT: &str = "// OpModuleProcessed ";
/// Starts the process in which DXC records its command line.
const DXC_COMMAND: &str = "dxc-cl-option:";

view_family! {
    /// An instruction that stands for a source file.
    struct AnySource<'m> { file: Option<Id> }
    view::Source => { file },
    shader_debug::DebugSource | opencl_debug::DebugSource => { file; file = Some(file) },
}

/// A source file that a module embeds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Source {
    /// The name that the module gives it, which may be any text. If that is empty, one such as `unnamed-0.glsl`.
    pub name: String,
    /// A relative path like the name, with `/` between its parts, that is safe to write to on any system. It never
    /// leaves the folder that it is joined to, and clashes with that of no other source of the module.
    pub safe_path: String,
    /// Its content.
    pub text: Vec<u8>,
}

fn string(module: &Module, id: Id) -> Option<&[u8]> {
    module.def_as::<view::String<'_>>(id).map(|def| def.string)
}

/// The files whose text is in `OpSource` or `DebugSource` instructions, in the module's order and each once.
///
/// # Errors
/// If they are far larger than the module, as they can be if it names one string again and again.
pub fn sources(module: &Module) -> Result<Vec<Source>, Error> {
    let limit = MAX_GROWTH * size_of_val(&*module.body());
    let mut room = limit;
    let extension = match module.views::<view::Source<'_>>(Section::Sources).next().map(|it| it.source_language) {
        Some(SourceLanguage::GLSL | SourceLanguage::ESSL) => "glsl",
        Some(SourceLanguage::HLSL) => "hlsl",
        _ => "txt",
    };
    let mut seen = HashSet::new();
    let mut paths = SafePaths::default();
    let mut sources = Vec::new();
    for source in module.insts().filter_map(|inst| inst.view::<AnySource<'_>>()) {
        let name = source.file.and_then(|file| string(module, file)).unwrap_or_default();
        let pieces = embedded_text(source.inst);
        for piece in pieces.iter().chain([&name]) {
            room = room.checked_sub(piece.len()).ok_or(Error::SourcesTooLarge { limit })?;
        }
        let text = pieces.concat();
        if text.is_empty() || !seen.insert((name, text.clone())) {
            continue;
        }
        let name = match name {
            [] => format!("unnamed-{}.{extension}", sources.len()),
            _ => String::from_utf8_lossy(name).into_owned(),
        };
        sources.push(Source { safe_path: paths.claim(&name), name, text });
    }
    Ok(sources)
}

/// The compiler's command line, from `DebugEntryPoint` or from DXC's record of it. A module without one gives the
/// options and steps in its `OpModuleProcessed` instructions, as glslang writes them. Each is listed once.
pub fn compiler_arguments(module: &Module) -> Vec<String> {
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    let mut seen = HashSet::new();
    let entry_points = module.views::<shader_debug::DebugEntryPoint<'_>>(Section::Globals);
    let ids = entry_points.map(|entry| entry.command_line_arguments).filter(|&id| seen.insert(id));
    let of_entry_points = Vec::from_iter(ids.filter_map(|id| string(module, id)).map(text));

    let processes = module.views::<view::ModuleProcessed<'_>>(Section::Processes);
    let processes = Vec::from_iter(processes.map(|it| text(it.process)));
    let of_dxc =
        Vec::from_iter(processes.iter().filter_map(|it| Some(it.strip_prefix(DXC_COMMAND)?.trim().to_owned())));

    let first_text = module.insts().find_map(|inst| embedded_text(inst).first().copied()).map(text).unwrap_or_default();
    let comments =
        Vec::from_iter(first_text.lines().map_while(|it| it.strip_prefix(PROCESS_COMMENT)).map(String::from));

    let without_repeats = |mut lines: Vec<String>| {
        let mut seen = HashSet::new();
        lines.retain(|line| !line.is_empty() && seen.insert(line.clone()));
        lines
    };
    let records = [of_entry_points, of_dxc, processes, comments];
    records.into_iter().map(without_repeats).find(|lines| !lines.is_empty()).unwrap_or_default()
}
