//! Links hundreds of corpus modules. The reference's linker has no C interface, so both sides run as processes.

use std::collections::BTreeMap;
use std::ffi::OsString;

use anyhow::{Result, anyhow};
use spirv_kit::grammar::{BuiltIn, Decoration, ExtInstSet, Op};
use spirv_kit::ir::{Editor, Operands, Section, view};
use spirv_kit::{Module, binary, link};
use spirv_kit_bench::corpus;
use spirv_kit_bench::reference::Reference;

use crate::{Selection, best_time, processes};

const COUNTS: [usize; 2] = [200, 1000];

/// Before SPIR-V 1.2 no execution mode can say such a size, and so the linker refuses it.
fn has_specialized_workgroup(module: &Module) -> bool {
    module.views::<view::AnyDecorate<'_>>(Section::Annotations).any(|found| {
        found.decoration == Decoration::BuiltIn
            && found.parameters == [BuiltIn::WorkgroupSize.0]
            && module.op_of(found.target).is_spec_constant()
    })
}

/// The largest family of ordinary Vulkan 1.3 modules with one version and memory model, entry points renamed.
fn linkable_modules(flags: &[String], may_have_debug_info: bool) -> Result<Vec<Module>> {
    let mut families = BTreeMap::<_, Vec<Module>>::new();
    for (number, entry) in
        corpus::entries()?.iter().enumerate().filter(|(_, entry)| !entry.is_large() && entry.val == flags)
    {
        let module = binary::read(&entry.words()?)?;
        let has_debug_info = module.insts().any(|inst| inst.op() == Op::Line || inst.is_debug_info());
        let is_from_clspv = module.features().import_of(ExtInstSet::ClspvReflection).is_some();
        if is_from_clspv || has_specialized_workgroup(&module) || has_debug_info && !may_have_debug_info {
            continue;
        }
        let family =
            (module.version(), module.memory_model().map(|models| (models.addressing_model.0, models.memory_model.0)));
        let mut editor = Editor::new(module);
        for (index, inst) in editor.section(Section::EntryPoints).handles().into_iter().enumerate() {
            let Some(old) = editor.inst(inst).view::<view::EntryPoint<'_>>() else { continue };
            let operands =
                (old.execution_model, old.entry_point, format!("main_{number}_{index}").as_str(), old.interface)
                    .to_words();
            editor.rewrite(inst, Op::EntryPoint, operands);
        }
        families.entry(family).or_default().push(editor.finish()?);
    }
    Ok(families.into_values().max_by_key(Vec::len).unwrap_or_default())
}

fn link_all(modules: &[Module]) -> Result<Module> {
    let inputs: Vec<_> = modules.iter().map(|module| link::Input::new("a corpus module", module)).collect();
    Ok(link::link(&inputs, &Default::default())?.module)
}

pub(crate) fn run(selection: &Selection) -> Result<()> {
    let (reference, flags) = (Reference::load()?, ["--target-env", "vulkan1.3"].map(str::to_owned));
    println!();
    let any = linkable_modules(&flags, true)?;
    for modules in COUNTS.map(|count| &any[..count.min(any.len())]) {
        let verdict = reference.judge(&flags)?.validate(&binary::write(&link_all(modules)?));
        verdict.map_err(|message| anyhow!("{} linked modules are invalid: {message}", modules.len()))?;
        println!("{} linked modules are valid by the reference.", modules.len());
    }

    let (plain, folder) = (linkable_modules(&flags, false)?, processes::scratch_folder()?);
    processes::print_heading();
    for modules in COUNTS.map(|count| &plain[..count.min(plain.len())]) {
        let mut line: Vec<OsString> = ["-o", "/dev/null"].map(OsString::from).into();
        for (number, module) in modules.iter().enumerate() {
            let path = folder.join(format!("link-{number}.spv"));
            std::fs::write(&path, bytemuck::cast_slice(&binary::write(module)))?;
            line.push(path.into());
        }
        processes::compare(selection, "spirv-link", "FILES", &modules.len().to_string(), &[line])?;
    }
    // Every tenth module stands for the whole as well as a tenth of it can.
    for modules in [plain.iter().step_by(10).cloned().collect(), plain] {
        let instructions: usize = modules.iter().map(Module::inst_count).sum();
        let time = best_time(selection.passes * 3, || drop(link_all(&modules)));
        println!(
            "In process, {instructions} instructions: {:.1} ns each",
            time.as_nanos() as f64 / instructions as f64
        );
    }
    Ok(())
}
