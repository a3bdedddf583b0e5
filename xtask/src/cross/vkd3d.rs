//! Runs FXC's and DXC's bytecode on lavapipe. vkd3d turns it back into SPIR-V, with bindings of its own.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail, ensure};
use spirv_kit::cross::{HlslSlot, HlslTranslation, ShaderModel};
use spirv_kit::grammar::{Decoration, Op};
use spirv_kit::interp::Buffers;
use spirv_kit::ir::{Editor, Id, Section, view};
use spirv_kit::{Module, binary};
use spirv_kit_bench::paths;

use crate::lavapipe::dispatch::{Dispatch, PUSH_CONSTANTS_AS_BUFFER, WORKGROUP_COUNT};
use crate::triage::first_line;

/// The module for the bytecode beside the file `text`, with the sets and bindings of the one that was translated.
/// It fails for what vkd3d lacks.
pub(crate) fn recompile(translation: &HlslTranslation, text: &Path) -> Result<Module> {
    let format = if translation.shader_model < ShaderModel::V6_0 { "dxbc-tpf" } else { "dxbc-dxil" };
    let mut vkd3d = Command::new(paths::debian_judges()?.join("bin/vkd3d-compiler"));
    vkd3d.args(["-x", format, "-b", "spirv-binary", "--buffer-uav=storage-buffer"]);
    let output = vkd3d.arg(text.with_added_extension("bin")).output().context("cannot start vkd3d-compiler")?;
    let log = String::from_utf8_lossy(&output.stderr);
    let complaint = first_line(&log).rsplit(".bin").next().unwrap_or_default();
    ensure!(output.status.success(), "vkd3d fails{complaint}");
    // It skips an instruction that it does not know.
    ensure!(!log.contains("Unhandled") && !log.contains("Unrecognized"), "vkd3d is incomplete{complaint}");
    let module = binary::read_bytes(&output.stdout)?;

    let listing = std::fs::read_to_string(text.with_added_extension("asm"))?;
    let names = names_in(&listing);
    let mut bindings = HashMap::<Id, (u32, u32)>::new();
    let mut taken = HashSet::new();
    for name in module.views::<view::Name<'_>>(Section::Names) {
        // A constant buffer has its register after its id: `cb0_4`.
        let own = String::from_utf8_lossy(name.name);
        let Some(&in_text) = names.get(own.split('_').next().unwrap_or_default()) else { continue };
        if module.op_of(name.target) == Op::Variable {
            let slot = translation.slots.iter().find(|slot| slot.name == in_text);
            let binding = binding_of(slot.ok_or_else(|| anyhow!("no slot is reported for {in_text}"))?)?;
            ensure!(taken.insert(binding), "one buffer would have two kinds of descriptor");
            bindings.insert(name.target, binding);
        }
    }

    let mut editor = Editor::new(module.clone());
    for decorate in module.views::<view::AnyDecorate<'_>>(Section::Annotations) {
        let number = match (decorate.decoration, bindings.get(&decorate.target)) {
            (Decoration::DescriptorSet, Some(&(set, _))) => set,
            (Decoration::Binding, Some(&(_, binding))) => binding,
            (Decoration::Binding, None) => bail!("vkd3d has a resource that the listing lacks"),
            _ => continue,
        };
        editor.rewrite(decorate.inst.handle(), Op::Decorate, (decorate.target, decorate.decoration, number));
    }
    Ok(editor.finish()?)
}

/// From the table of resources in a listing, each one's name by its id, such as `u0` or `cb1`.
fn names_in(listing: &str) -> HashMap<String, &str> {
    let table = listing.lines().skip_while(|line| !line.contains("Resource Bindings:")).skip(4);
    let rows = table.map(|line| Vec::from_iter(line.split_whitespace())).take_while(|columns| columns.len() > 5);
    // After the comment's mark come the name, the type, the format and the dimension. Before 5.1 the register is the id.
    rows.map(|columns| (columns[5].to_lowercase(), columns[1])).collect()
}

fn binding_of(slot: &HlslSlot) -> Result<(u32, u32)> {
    ensure!(slot.count == Some(1), "vkd3d-compiler declares no arrays of resources");
    let at = match slot.binding {
        Some(binding) => return Ok((slot.set, binding)),
        None if slot.id == Id::NONE => WORKGROUP_COUNT,
        None => PUSH_CONSTANTS_AS_BUFFER,
    };
    Ok((at.set, at.binding))
}

/// What a recompiled module leaves in the storage buffers of the original's dispatch. Compilers drop unused buffers.
pub(crate) fn run(original: &Dispatch, recompiled: &Module) -> Result<Buffers> {
    let mut written = Dispatch::of(recompiled, original.fill)?.run(recompiled)?;
    let mut inputs = original.inputs();
    let contents = |buffer| Some((buffer, written.remove(&buffer).or_else(|| inputs.remove(&buffer))?));
    Ok(original.storage_buffers().filter_map(contents).collect())
}
