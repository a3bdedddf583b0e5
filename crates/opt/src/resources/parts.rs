//! Replaces a variable by one for each element or member.

use std::collections::BTreeMap;

use spirv_kit_ir::IdMap;

use crate::prelude::*;

/// How much each type takes of something: `own` if that answers, and else the sum over its parts.
pub(super) fn measure(module: &Module, own: impl Fn(Id) -> Option<u32>) -> IdMap<u32> {
    let mut amounts = module.id_map::<u32>();
    for ty in module.section(Section::Globals).filter(|inst| inst.op().is_type()).map(InstRef::id) {
        amounts[ty] = own(ty).unwrap_or_else(|| match module.ty(ty) {
            Type::Struct { members } => members.iter().fold(0, |sum: u32, &member| sum.saturating_add(amounts[member])),
            _ => module
                .element_type(ty, 0)
                .map_or(1, |element| amounts[element].saturating_mul(module.element_count(ty).unwrap_or(u32::MAX))),
        });
    }
    amounts
}

/// How much of that the parts before this one take.
pub(super) fn amount_before(module: &Module, amounts: &IdMap<u32>, composite: Id, index: u32) -> u32 {
    match module.ty(composite) {
        Type::Struct { members } => {
            members.iter().take(index as usize).fold(0, |sum, &member| sum.saturating_add(amounts[member]))
        }
        _ => module.element_type(composite, 0).map_or(0, |element| amounts[element].saturating_mul(index)),
    }
}

/// Whether a variable holds one composite, or one for each vertex.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Single,
    /// An array with an element for each vertex or primitive, all at the same locations.
    PerVertex,
}

/// An access chain that selects a part.
pub(super) struct PartChain {
    inst: Inst,
    pub(super) part: u32,
    /// All its indices from the variable on, but that of the part.
    other_indices: Vec<Id>,
}

/// The uses of a variable, sorted by how they select a part of it.
pub(super) struct Accesses {
    /// The type whose parts are selected.
    pub(super) composite: Id,
    pub(super) chains: Vec<PartChain>,
    /// Loads and stores of all parts, each with the index of its vertex.
    pub(super) wholes: Vec<(Inst, Option<Id>)>,
    /// The pointers between the variable and those.
    steps: Vec<Inst>,
}

impl Accesses {
    /// Fails with the first use that selects no certain part.
    pub(super) fn of(editor: &Editor, variable: Id, shape: Shape) -> std::result::Result<Self, Inst> {
        let pointee = editor.pointee_of(variable).unwrap_or_default();
        // How many indices come before the one that selects a part.
        let (depth, composite) = match shape {
            Shape::Single => (0, pointee),
            Shape::PerVertex => (1, editor.element_type(pointee, 0).unwrap_or_default()),
        };
        let count = editor.element_count(composite).unwrap_or(0);
        let mut found = Self { composite, chains: Vec::new(), wholes: Vec::new(), steps: Vec::new() };
        let mut pending = vec![(variable, Vec::new())];
        while let Some((pointer, before)) = pending.pop() {
            for handle in editor.user_handles(pointer) {
                let user = editor.inst(handle);
                match user.op() {
                    _ if let Some(step) = user.view::<view::PointerStep>() => {
                        let mut indices = [&before[..], step.indexes].concat();
                        if let Some(&index) = indices.get(depth) {
                            let part = editor.u32_value(index).filter(|&part| part < count).ok_or(handle)?;
                            indices.remove(depth);
                            found.chains.push(PartChain { inst: handle, part, other_indices: indices });
                        } else {
                            found.steps.push(handle);
                            pending.push((user.id(), indices));
                        }
                    }
                    Op::Load | Op::Store
                        if user.fields::<view::Access>().pointer == pointer && before.len() == depth =>
                    {
                        found.wholes.push((handle, before.first().copied()));
                    }
                    op if op.is_annotation() => {}
                    _ => return Err(handle),
                }
            }
        }
        Ok(found)
    }

    /// Sends every access to the variables that `make` gives for the parts, and gives those that were needed.
    pub(super) fn redirect(self, editor: &mut Editor, make: impl FnMut(&mut Editor, u32) -> Id) -> Vec<Id> {
        let mut parts = Parts { composite: self.composite, made: BTreeMap::new(), make };
        for chain in self.chains {
            let base = parts.variable(editor, chain.part);
            if chain.other_indices.is_empty() {
                editor.replace(chain.inst, base);
            } else {
                editor.rewrite(chain.inst, Op::AccessChain, (base, chain.other_indices));
            }
        }
        for (whole, vertex) in self.wholes {
            if editor.inst(whole).op() == Op::Store {
                parts.split_store(editor, whole, vertex);
            } else {
                parts.split_load(editor, whole, vertex);
            }
        }
        for step in self.steps {
            editor.remove(step);
        }
        parts.made.into_values().collect()
    }
}

/// The variables for the parts of a composite, each made when it is first needed.
struct Parts<Make> {
    composite: Id,
    made: BTreeMap<u32, Id>,
    make: Make,
}

impl<Make: FnMut(&mut Editor, u32) -> Id> Parts<Make> {
    fn variable(&mut self, editor: &mut Editor, part: u32) -> Id {
        *self.made.entry(part).or_insert_with(|| (self.make)(editor, part))
    }

    /// A pointer to a part of one vertex, and the type of that part.
    fn pointer(&mut self, editor: &mut Editor, at: At, part: u32, vertex: Option<Id>) -> (Id, Id) {
        let base = self.variable(editor, part);
        let ty = editor.element_type(self.composite, part).unwrap_or_default();
        let Some((vertex, class)) = vertex.zip(editor.pointer_class(base)) else { return (base, ty) };
        let pointer_type = editor.pointer_type(class, ty);
        (editor.at(at).access_chain(pointer_type, base, &[vertex]), ty)
    }

    fn split_store(&mut self, editor: &mut Editor, store: Inst, vertex: Option<Id>) {
        let view::Store { object, memory_access, .. } = editor.inst(store).fields();
        let memory_access = memory_access.words().to_words();
        let at = At::Before(store);
        for part in 0..editor.element_count(self.composite).unwrap_or(0) {
            let (pointer, ty) = self.pointer(editor, at, part, vertex);
            let value = editor.at(at).composite_extract(ty, object, &[part]);
            editor.add(at, Op::Store, (pointer, value, &memory_access));
        }
        editor.remove(store);
    }

    /// Each extract gets a load of its part. Only for other users are all parts loaded.
    fn split_load(&mut self, editor: &mut Editor, load: Inst, vertex: Option<Id>) {
        let id = editor.inst(load).id();
        let memory_access = editor.inst(load).fields::<view::Load>().memory_access.words().to_words();
        let count = editor.element_count(self.composite).unwrap_or(0);
        let mut load_part = |editor: &mut Editor, part| {
            let (pointer, ty) = self.pointer(editor, At::Before(load), part, vertex);
            let value = editor.add_value(At::Before(load), Op::Load, ty, (pointer, &memory_access));
            editor.copy_decorations(id, value);
            value
        };
        for user in editor.user_handles(id) {
            let Some(view::CompositeExtract { indexes: &[part, ref rest @ ..], .. }) = editor.inst(user).view() else {
                continue;
            };
            let rest = rest.to_words();
            let value = load_part(editor, part);
            if rest.is_empty() {
                editor.replace(user, value);
            } else {
                editor.rewrite(user, Op::CompositeExtract, (value, rest));
            }
        }
        if editor.is_used(id) {
            let values: Vec<Id> = (0..count).map(|part| load_part(editor, part)).collect();
            editor.rewrite(load, Op::CompositeConstruct, values);
        } else {
            editor.remove(load);
        }
    }
}
