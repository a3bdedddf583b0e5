//! Raises a module to a later version of SPIR-V, by rewriting what that version no longer has.
//!
//! Each input is raised before it is compared with the others, so that an old import fits a new export. The longer
//! interface lists of SPIR-V 1.4 depend on the other inputs, and are completed after linking.

mod buffer_blocks;
mod layouts;

use spirv_kit_ir::grammar::{Dim, Op, Version};
use spirv_kit_ir::{At, Editor, Id, Inst, InstBuilder, InstRef, Operands, Section, Type, view, view_family};

/// What a module does that has no form in the later version, as the end of a sentence.
pub(crate) type Obstacle = String;

type Rewrite = fn(&mut Editor) -> Result<(), Obstacle>;

/// Each rewrite, after the first version that needs it.
const REWRITES: &[(Version, Rewrite)] = &[
    (Version::V1_4, buffer_blocks::to_storage_buffers),
    (Version::V1_4, |editor| rename(editor, Op::AtomicCompareExchangeWeak, Op::AtomicCompareExchange)),
    // After the buffers, whose types it may copy.
    (Version::V1_5, layouts::remove_from_private_memory),
    (Version::V1_6, |editor| rename(editor, Op::LessOrGreater, Op::FOrdNotEqual)),
    (Version::V1_6, separate_branch_targets),
    (Version::V1_6, unwrap_sampled_buffers),
];

pub(crate) fn upgrade(editor: &mut Editor, version: Version) -> Result<(), Obstacle> {
    let old_version = editor.version();
    for &(first_version, rewrite) in REWRITES {
        if old_version < first_version && first_version <= version {
            rewrite(editor)?;
        }
    }
    editor.set_version(version);
    Ok(())
}

fn find(editor: &Editor, section: Section, is_wanted: impl Fn(InstRef<'_>) -> bool) -> Vec<Inst> {
    editor.section(section).filter(|&inst| is_wanted(inst)).map(Inst::from).collect()
}

/// Replaces a removed opcode by the one that the specification defines it as.
fn rename(editor: &mut Editor, removed: Op, successor: Op) -> Result<(), Obstacle> {
    for inst in find(editor, Section::Functions, |inst| inst.op() == removed) {
        let operands = editor.inst(inst).operands().to_words();
        editor.rewrite(inst, successor, operands);
    }
    Ok(())
}

/// From SPIR-V 1.6 the two targets of an `OpBranchConditional` differ.
fn separate_branch_targets(editor: &mut Editor) -> Result<(), Obstacle> {
    let has_one_target = |inst: InstRef<'_>| {
        inst.view::<view::BranchConditional<'_>>().is_some_and(|branch| branch.true_label == branch.false_label)
    };
    for branch in find(editor, Section::Functions, has_one_target) {
        let target = editor.inst(branch).fields::<view::BranchConditional>().true_label;
        let is_selection = |&block: &_| editor.merge_inst(block).is_some_and(|merge| merge.op() == Op::SelectionMerge);
        let Some(header) = editor.inst(branch).block().filter(is_selection) else {
            editor.rewrite(branch, Op::Branch, target);
            continue;
        };
        // Blocks inside the selection may leave through its merge block, so it stays, with a side that never runs.
        let detour = editor.fresh_id();
        let detour_block = editor.add_block_after(header, detour);
        editor.at(At::EndOf(detour_block)).branch(target);
        let always = editor.bool_constant(true);
        editor.rewrite(branch, Op::BranchConditional, [always, target, detour]);
        copy_phi_edges(editor, target, editor.label(header), detour);
    }
    Ok(())
}

/// Gives the phis of `block` the same values from `new_source` as from `source`.
fn copy_phi_edges(editor: &mut Editor, block: Id, source: Id, new_source: Id) {
    let phis = editor.block_named(block).into_iter().flat_map(|block| editor.phis(block));
    for phi in Vec::from_iter(phis.map(Inst::from)) {
        let Some((value, _)) = editor.inst(phi).phi_edges().find(|&(_, from)| from == source) else { continue };
        let edges = (editor.inst(phi).operands(), value, new_source).to_words();
        editor.rewrite(phi, Op::Phi, edges);
    }
}

view_family! {
    /// Joins an image with a sampler, or takes it out again.
    struct ImageConversion<'m> { image: Id }
    view::SampledImage => { image },
    view::Image => { sampled_image: image },
}

/// From SPIR-V 1.6 a texel buffer is a plain image. It never used its sampler, and its descriptor stays the same.
fn unwrap_sampled_buffers(editor: &mut Editor) -> Result<(), Obstacle> {
    let is_buffer = |editor: &Editor, ty| matches!(editor.ty(ty), Type::Image(image) if image.dim == Dim::Buffer);
    let is_sampled_buffer = |inst: InstRef<'_>| {
        inst.view::<view::TypeSampledImage>().is_some_and(|sampled| is_buffer(editor, sampled.image_type))
    };
    let wrappers = find(editor, Section::Globals, is_sampled_buffer);
    if wrappers.is_empty() {
        return Ok(());
    }
    for wrapper in wrappers {
        let image_type = editor.inst(wrapper).fields::<view::TypeSampledImage>().image_type;
        editor.replace(wrapper, image_type);
    }
    let converts = |inst: InstRef<'_>| inst.is::<ImageConversion>() && is_buffer(editor, inst.ty());
    for conversion in find(editor, Section::Functions, converts) {
        let image = editor.inst(conversion).fields::<ImageConversion>().image;
        editor.rewrite(conversion, Op::CopyObject, image);
    }
    Ok(())
}
