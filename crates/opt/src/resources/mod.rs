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
    let all = module.views::<view::Variable>(Section::Globals);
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
        Some(found) => editor.set_literal(found.inst.handle(), view::Decorate::PARAMETERS, value),
        None => editor.decorate(id, decoration, value),
    }
}

/// Adds a variable for a part of `whole`, with its storage class, its decorations and a name that ends in `suffix`.
fn add_part(editor: &mut Editor, whole: Id, ty: Id, suffix: &[u8]) -> Id {
    let class = editor.pointer_class(whole).unwrap_or(StorageClass::Private);
    let pointer = editor.pointer_type(class, ty);
    let part = editor.add_value(At::Section(Section::Globals), Op::Variable, pointer, class);
    inherit(editor, whole, part, suffix);
    part
}

/// Gives `part` the decorations of `whole`, and its name with a suffix.
fn inherit(editor: &mut Editor, whole: Id, part: Id, suffix: &[u8]) {
    editor.copy_decorations(whole, part);
    if let Some(name) = editor.name(whole) {
        editor.set_name(part, [name, suffix].concat());
    }
}

/// Makes a variable hold another type. The pointers derived from it follow.
fn retype(editor: &mut Editor, variable: Id, ty: Id) {
    let Some(def) = editor.def_as::<view::Variable>(variable) else { return };
    let class = def.storage_class;
    let def = def.inst.handle();
    let pointer = editor.pointer_type(class, ty);
    editor.set_type(def, pointer);
    crate::locals::retype_derived(editor, variable);
}

/// `innermost` within the same arrays as those that `ty` is made of.
fn in_arrays_of(editor: &mut Editor, ty: Id, innermost: Id) -> Id {
    let array = |ty| editor.def_as::<view::AnyArray>(ty);
    let arrays = std::iter::successors(array(ty), |outer| array(outer.element_type));
    let shapes: Vec<_> = arrays.map(|array| (array.inst.op(), array.length)).collect();
    shapes.into_iter().rfold(innermost, |element, (op, length)| editor.intern(op, Id::NONE, (element, length)))
}

/// Variables that others have taken the place of.
#[derive(Default)]
struct Successors(Vec<(Id, Vec<Id>)>);

impl Successors {
    fn add(&mut self, old: Id, new: Vec<Id>) {
        self.0.push((old, new));
    }

    /// Removes the variables. Where an entry point listed one, it lists those that took its place.
    fn install(self, editor: &mut Editor) {
        let successors: Map<Id, &[Id]> = self.0.iter().map(|(old, new)| (*old, &new[..])).collect();
        for entry in editor.section(Section::EntryPoints).handles() {
            let Some(entry) = editor.inst(entry).view::<view::EntryPoint>() else { continue };
            let mut pending = Vec::from_iter(entry.interface.iter().rev().copied());
            let mut listed = Vec::new();
            // A successor may have been split again.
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
        for &(old, _) in &self.0 {
            editor.remove_def(old);
        }
    }
}
