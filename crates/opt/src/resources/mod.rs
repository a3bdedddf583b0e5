//! Changes how a shader declares what the host binds, and what it exchanges with other stages.

mod bindings;
mod combine;
mod components;
mod descriptors;
mod indexing;
pub(crate) mod interface_passes;
mod live_inputs;
mod members;
mod packing;
mod parts;
pub(crate) mod passes;
mod separate;
mod varyings;

pub use self::live_inputs::LiveInputs;
pub(crate) use self::members::remove_dead_members;
pub use self::packing::PackingRule;
use crate::prelude::*;
use crate::registry::number;

/// Where the host binds a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DescriptorSlot {
    /// Its `DescriptorSet`.
    pub set: u32,
    /// Its `Binding`.
    pub binding: u32,
}

/// Parses two numbers with a colon between them.
fn number_pair(text: &str) -> std::result::Result<(u32, u32), String> {
    let (first, second) = text.split_once(':').ok_or_else(|| format!("`{text}` has no colon"))?;
    Ok((number(first)?, number(second)?))
}

/// Parses a list such as `0:1 0:2`.
fn parse_slots(text: &str) -> std::result::Result<Vec<DescriptorSlot>, String> {
    let parse_slot = |pair| number_pair(pair).map(|(set, binding)| DescriptorSlot { set, binding });
    text.split_whitespace().map(parse_slot).collect()
}

/// The global variables of the storage classes that `is_chosen` accepts.
fn variables(module: &Module, is_chosen: impl Fn(StorageClass) -> bool) -> Vec<Id> {
    let all = module.views::<view::Variable<'_>>(Section::Globals);
    all.filter(|found| is_chosen(found.storage_class)).map(|found| found.inst.id()).collect()
}

/// The descriptor set and the binding of a variable.
fn slot_of(editor: &Editor, variable: Id) -> Option<DescriptorSlot> {
    let set = editor.decoration_value(variable, Decoration::DescriptorSet)?;
    let binding = editor.decoration_value(variable, Decoration::Binding)?;
    Some(DescriptorSlot { set, binding })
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
