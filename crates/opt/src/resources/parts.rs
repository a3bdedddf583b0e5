//! Replaces a variable by one for each element or member.

use std::collections::BTreeMap;

use spirv_kit_ir::IdMap;

use crate::analysis::memory;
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

/// The uses of a variable, sorted by how they select a part of it.
pub(super) struct Accesses {
    /// The type whose parts are selected.
    pub(super) composite: Id,
    /// 1 if the variable is an array of that, with an element for each vertex.
    depth: usize,
    /// Access chains, each with the part that it selects and all its indices from the variable on.
    pub(super) chains: Vec<(Inst, u32, Vec<Id>)>,
    /// Loads and stores of all parts, each with the index of its vertex.
    pub(super) wholes: Vec<(Inst, Option<Id>)>,
    /// The pointers between the variable and those.
    steps: Vec<Inst>,
}

impl Accesses {
    /// Fails with the first use that selects no certain part.
    pub(super) fn of(editor: &Editor, variable: Id, is_per_vertex: bool) -> std::result::Result<Self, Inst> {
        let (depth, pointee) = (usize::from(is_per_vertex), editor.pointee_of(variable).unwrap_or_default());
        let composite = if is_per_vertex { editor.element_type(pointee, 0).unwrap_or_default() } else { pointee };
        let count = editor.element_count(composite).unwrap_or(0);
        let mut found = Self { composite, depth, chains: Vec::new(), wholes: Vec::new(), steps: Vec::new() };
        let mut pending = vec![(variable, Vec::new())];
        while let Some((pointer, before)) = pending.pop() {
            for handle in editor.user_handles(pointer) {
                let user = editor.inst(handle);
                match user.op() {
                    op if memory::is_chain(op) || op == Op::CopyObject => {
                        let indices = [&before[..], user.ids_from(1)].concat();
                        if let Some(&index) = indices.get(depth) {
                            let part = editor.u32_value(index).filter(|&part| part < count).ok_or(handle)?;
                            found.chains.push((handle, part, indices));
                        } else {
                            found.steps.push(handle);
                            pending.push((user.id(), indices));
                        }
                    }
                    Op::Load | Op::Store if user.id_at(0) == pointer && before.len() == depth => {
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
    pub(super) fn redirect(self, editor: &mut Editor, mut make: impl FnMut(&mut Editor, u32) -> Id) -> Vec<Id> {
        let mut made = BTreeMap::new();
        let mut variable = |editor: &mut Editor, part| *made.entry(part).or_insert_with(|| make(editor, part));
        for (chain, part, mut indices) in self.chains {
            let base = variable(editor, part);
            indices.remove(self.depth);
            if indices.is_empty() {
                editor.replace(chain, base);
            } else {
                editor.rewrite(chain, Op::AccessChain, (base, indices));
            }
        }
        let parts = 0..editor.element_count(self.composite).unwrap_or(0);
        for (whole, vertex) in self.wholes {
            let (at, inst) = (At::Before(whole), editor.inst(whole));
            let (id, stored, operands) = (inst.id(), inst.id_at(1), inst.operands().to_words());
            let mut pointer = |editor: &mut Editor, part| {
                let (base, ty) =
                    (variable(editor, part), editor.element_type(self.composite, part).unwrap_or_default());
                let (Some(vertex), Some(class)) = (vertex, editor.storage_class(editor.type_of(base))) else {
                    return (base, ty);
                };
                let pointer = editor.pointer_type(class, ty);
                (editor.add_value(at, Op::AccessChain, pointer, (base, vertex)), ty)
            };
            if id == Id::NONE {
                for part in parts.clone() {
                    let (pointer, ty) = pointer(editor, part);
                    let value = editor.add_value(at, Op::CompositeExtract, ty, (stored, part));
                    editor.add(at, Op::Store, (pointer, value, &operands[2..]));
                }
                editor.remove(whole);
                continue;
            }
            let mut load = |editor: &mut Editor, part| {
                let (pointer, ty) = pointer(editor, part);
                let value = editor.add_value(at, Op::Load, ty, (pointer, &operands[1..]));
                editor.copy_decorations(id, value);
                value
            };
            for extract in editor.user_handles(id) {
                let inst = editor.inst(extract);
                if let Some((&part, rest)) =
                    inst.view::<view::CompositeExtract<'_>>().and_then(|found| found.indexes.split_first())
                {
                    let rest = rest.to_words();
                    let value = load(editor, part);
                    if rest.is_empty() {
                        editor.replace(extract, value);
                    } else {
                        editor.rewrite(extract, Op::CompositeExtract, (value, rest));
                    }
                }
            }
            if editor.is_used(id) {
                let values: Vec<Id> = parts.clone().map(|part| load(editor, part)).collect();
                editor.rewrite(whole, Op::CompositeConstruct, values);
            } else {
                editor.remove(whole);
            }
        }
        self.steps.into_iter().for_each(|step| editor.remove(step));
        made.into_values().collect()
    }
}
