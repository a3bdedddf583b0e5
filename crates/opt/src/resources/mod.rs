//! Changes how a shader declares what the host binds, and what it exchanges with other stages.

mod bindings;
mod combine;
mod components;
mod descriptors;
mod indexing;
mod live_inputs;
mod members;
mod packing;
mod parts;
mod separate;
mod varyings;

use self::descriptors::Split;
pub use self::live_inputs::LiveInputs;
pub(crate) use self::members::remove_dead_members;
use crate::prelude::*;
use crate::registry::{bind, number};

pub(crate) static PASSES: PassGroup = PassGroup {
    title: "Resources",
    with_unknown: WithUnknown::Refuses,
    passes: &[
        PassInfo::with_argument(
            "--convert-to-sampled-image",
            "\"SET:BINDING ...\"",
            None,
            "Combine the image and the sampler at each of these bindings",
            |text| {
                let slots = text.split_whitespace().map(pair).collect::<std::result::Result<Set<_>, _>>()?;
                Ok(bind(move |cx| combine::combine(cx, &slots)))
            },
        )
        .changing_results(),
        PassInfo::new(
            "--descriptor-array-scalar-replacement",
            "Give each element of a descriptor array a binding",
            |cx| descriptors::split(cx, Split::Arrays),
        )
        .changing_results(),
        PassInfo::new(
            "--descriptor-composite-scalar-replacement",
            "Give each member of a struct of descriptors a binding",
            |cx| descriptors::split(cx, Split::Structs),
        )
        .changing_results(),
        PassInfo::new(
            "--descriptor-scalar-replacement",
            "Give each descriptor in an array or struct a binding",
            |cx| descriptors::split(cx, Split::Both),
        )
        .changing_results(),
        PassInfo::new(
            "--eliminate-dead-members",
            "Remove unread struct members; the others keep their offsets",
            |cx| {
                remove_dead_members(cx);
                Ok(())
            },
        )
        .with_unknown(WithUnknown::DoesWhatItCan),
        PassInfo::new(
            "--replace-desc-array-access-using-var-index",
            "Switch over the elements of a descriptor array in place of indexing it",
            indexing::switch_on_indices,
        )
        .changing_results(),
        PassInfo::new(
            "--resolve-binding-conflicts",
            "Raise bindings until no entry point uses one twice; samplers give way",
            bindings::resolve_conflicts,
        )
        .with_unknown(WithUnknown::Runs)
        .changing_results(),
        PassInfo::new(
            "--split-combined-image-sampler",
            "Make an image and a sampler, at the same binding, of each combined one",
            separate::separate,
        )
        .changing_results(),
        PassInfo::with_argument(
            "--struct-packing",
            "NAME:RULE",
            None,
            "Give a struct's members the least offsets under std140, std430, scalar or hlslCbuffer",
            packing::parse,
        )
        .changing_results(),
        PassInfo::with_argument(
            "--switch-descriptorset",
            "FROM:TO",
            None,
            "Move one descriptor set to another",
            |text| {
                let (from, to) = pair(text)?;
                Ok(bind(move |cx| bindings::switch_set(cx, from, to)))
            },
        )
        .with_unknown(WithUnknown::Runs)
        .changing_results(),
    ],
};

pub(crate) static INTERFACE_PASSES: PassGroup = PassGroup {
    title: "Interfaces between stages",
    with_unknown: WithUnknown::Refuses,
    passes: &[
        PassInfo::new(
            "--analyze-live-input",
            "Note in an OpString the list that --eliminate-dead-output-stores takes",
            live_inputs::note,
        )
        .changing_results(),
        PassInfo::new("--eliminate-dead-input-components", "Cut the unread end off each vertex input", |cx| {
            components::shorten(cx, StorageClass::Input, |stage| stage == ExecutionModel::Vertex)
        }),
        PassInfo::new(
            "--eliminate-dead-input-components-any-stage",
            "Cut the unread end off each input, which the stage before must match",
            |cx| components::shorten(cx, StorageClass::Input, |_| true),
        )
        .changing_results(),
        PassInfo::new(
            "--eliminate-dead-output-components",
            "Cut the unwritten end off each output, which the next stage must match",
            |cx| components::shorten(cx, StorageClass::Output, |_| true),
        )
        .changing_results(),
        PassInfo::with_argument(
            "--eliminate-dead-output-stores",
            "LOCATION,BUILTIN,...",
            None,
            "Remove the stores to outputs that are not in the list",
            |text| {
                let live = LiveInputs::parse(text)?;
                Ok(bind(move |cx| live.remove_other_stores(cx)))
            },
        )
        .changing_results(),
        PassInfo::new(
            "--eliminate-dead-outputs",
            "Remove outputs that are never written, which the next stage must not declare",
            components::remove_unused_outputs,
        )
        .changing_results(),
        PassInfo::new(
            "--interface-variable-scalar-replacement",
            "Make a variable of each element of an input or output array or matrix",
            varyings::split,
        )
        .changing_results(),
    ],
};

fn pair(text: &str) -> std::result::Result<(u32, u32), String> {
    let (first, second) = text.split_once(':').ok_or_else(|| format!("`{text}` has no colon"))?;
    Ok((number(first)?, number(second)?))
}

/// The global variables of the storage classes that `is_chosen` accepts.
fn variables(module: &Module, is_chosen: impl Fn(StorageClass) -> bool) -> Vec<Id> {
    let all = module.views::<view::Variable<'_>>(Section::Globals);
    all.filter(|found| is_chosen(found.storage_class)).map(|found| found.inst.id()).collect()
}

/// The descriptor set and the binding of a variable.
fn slot_of(editor: &Editor, variable: Id) -> Option<(u32, u32)> {
    editor
        .decoration_value(variable, Decoration::DescriptorSet)
        .zip(editor.decoration_value(variable, Decoration::Binding))
}

/// Gives `id` a decoration that has one number, in place of any that it has.
fn set_number(editor: &mut Editor, id: Id, decoration: Decoration, value: u32) {
    match editor.decoration(id, decoration) {
        Some(found) => editor.set_literal(found.inst.handle(), 2, value),
        None => editor.decorate(id, decoration, value),
    }
}

/// Adds a variable for a part of `whole`, with its storage class, its decorations and a name that ends in `suffix`.
fn add_part(editor: &mut Editor, whole: Id, ty: Id, suffix: &[u8]) -> Id {
    let class = editor.storage_class(editor.type_of(whole)).unwrap_or(StorageClass::Private);
    let pointer = editor.pointer_type(class, ty);
    let part = editor.add_value(At::Section(Section::Globals), Op::Variable, pointer, class);
    inherit(editor, whole, part, suffix);
    part
}

fn inherit(editor: &mut Editor, whole: Id, part: Id, suffix: &[u8]) {
    editor.copy_decorations(whole, part);
    if let Some(name) = editor.name(whole) {
        editor.set_name(part, [name, suffix].concat());
    }
}

/// Makes a variable hold another type. The pointers derived from it follow.
fn retype(editor: &mut Editor, variable: Id, ty: Id) {
    let Some(def) = editor.def(variable) else { return };
    let (def, class) = (def.handle(), def.enum_at(0));
    let pointer = editor.pointer_type(class, ty);
    editor.set_type(def, pointer);
    crate::locals::retype_derived(editor, variable);
}

/// `innermost` within the same arrays as those that `ty` is made of.
fn in_arrays_of(editor: &mut Editor, ty: Id, innermost: Id) -> Id {
    let array = |ty| editor.def(ty).filter(|def| matches!(def.op(), Op::TypeArray | Op::TypeRuntimeArray));
    let arrays = std::iter::successors(array(ty), |outer| array(outer.id_at(0)));
    let shapes: Vec<_> = arrays.map(|def| (def.op(), def.id_at(1).present())).collect();
    shapes.into_iter().rfold(innermost, |element, (op, length)| editor.intern(op, Id::NONE, (element, length)))
}

/// Variables that others have taken the place of.
#[derive(Default)]
struct Successors(Vec<(Id, Vec<Id>)>);

impl Successors {
    /// Removes the variables. Where an entry point listed one, it lists those that took its place.
    fn install(self, editor: &mut Editor) {
        let successors: Map<Id, &[Id]> = self.0.iter().map(|(old, new)| (*old, &new[..])).collect();
        for entry in editor.section(Section::EntryPoints).handles() {
            let Some(entry) = editor.inst(entry).view::<view::EntryPoint<'_>>() else { continue };
            let (mut pending, mut listed) = (Vec::from_iter(entry.interface.iter().rev().copied()), Vec::new());
            while let Some(id) = pending.pop() {
                match successors.get(&id) {
                    Some(new) => pending.extend(new.iter().rev()),
                    None => listed.push(id),
                }
            }
            let operands = (entry.execution_model, entry.entry_point, entry.name, listed).to_words();
            editor.rewrite(entry.inst.handle(), Op::EntryPoint, operands);
        }
        // A buffer can name another as its counter.
        editor.remove_if(Section::Annotations, |inst| inst.referenced_ids().any(|id| successors.contains_key(&id)));
        self.0.iter().for_each(|&(old, _)| editor.remove_def(old));
    }
}
