//! Replaces the loads and stores of each variable by values, and writes the phis that those need.

use super::{Access, Accesses, Held, Promoter, Variable};
use crate::analysis::decorations;
use crate::debug_info;
use crate::prelude::*;

impl Promoter {
    /// Walks the dominator tree, replaces each access by what its variable holds there, and fills in the edges of the
    /// sites.
    pub(super) fn rename(
        &mut self,
        editor: &mut Editor,
        flow: &ControlFlow,
        order: &[Node],
        accesses: &Accesses,
        sites: &EntityMap<Node, Vec<usize>>,
    ) {
        // What each change replaced, and the node that made it.
        let mut undo: Vec<(Node, usize, Held)> = Vec::with_capacity(accesses.all.len());
        let mut start = 0;
        for (&node, &end) in order.iter().zip(&accesses.ends) {
            // Leaves the subtrees that this node is not in.
            while let Some((_, variable, held)) = undo.pop_if(|&mut (above, ..)| !flow.dominates(above, node)) {
                self.variables[variable].held = held;
            }
            for &site in &sites[node] {
                let variable = self.sites[site].variable;
                undo.push((node, variable, std::mem::replace(&mut self.variables[variable].held, Held::Merged(site))));
            }
            for access in &accesses.all[start..end] {
                if !self.variables[access.variable].stays
                    && let Some(value) = self.replace_access(editor, access)
                {
                    let held = &mut self.variables[access.variable].held;
                    undo.push((node, access.variable, std::mem::replace(held, Held::Value(value))));
                }
            }
            for &site in flow.successors(node).iter().flat_map(|&next| &sites[next]) {
                let site = &mut self.sites[site];
                let held = if flow.is_reachable(node) { self.variables[site.variable].held } else { Held::Undefined };
                site.edges.push((held, node));
            }
            start = end;
        }
    }

    /// Removes a load or a store, and gives what the variable holds after a store.
    fn replace_access(&mut self, editor: &mut Editor, &Access { inst, variable }: &Access) -> Option<Id> {
        let view::Access { pointer, stored, .. } = editor.inst(inst).fields();
        let path = SmallVec::<[u32; 2]>::from_slice(&self.pointers.get(&pointer)?.1);
        let Variable { ty, held, .. } = self.variables[variable];
        let Some(stored) = stored else {
            match self.value(editor, held, ty) {
                whole if path.is_empty() => editor.forward(inst, whole),
                whole => editor.rewrite(inst, Op::CompositeExtract, (whole, &path[..])),
            }
            return None;
        };
        let value = if path.is_empty() {
            stored
        } else {
            let whole = self.value(editor, held, ty);
            editor.at(At::Before(inst)).composite_insert(ty, stored, whole, &path)
        };
        for &declaration in &self.variables[variable].declarations {
            debug_info::add_value(editor, declaration, At::Before(inst), value);
        }
        editor.remove(inst);
        Some(value)
    }

    /// The id of what a variable holds. Asking for that of a site is what makes its phi needed.
    fn value(&mut self, editor: &mut Editor, held: Held, ty: Id) -> Id {
        match held {
            Held::Undefined => editor.undef(ty),
            Held::Value(value) => value,
            Held::Merged(site) => *self.sites[site].result.get_or_insert_with(|| {
                self.needed.push(site);
                editor.fresh_id()
            }),
        }
    }

    /// Writes the phis that are needed, which may make others needed.
    pub(super) fn write_phis(&mut self, editor: &mut Editor, flow: &ControlFlow) {
        let mut descriptions = Vec::new();
        while let Some(index) = self.needed.pop() {
            let site = &mut self.sites[index];
            let edges = std::mem::take(&mut site.edges);
            let block = flow.block(site.node);
            let result = site.result.unwrap_or_default();
            let variable = site.variable;
            let Variable { id, ty, .. } = self.variables[variable];
            let mut operands = Words::new();
            for (held, source) in edges {
                operands.extend([self.value(editor, held, ty).0, flow.label(source).0]);
            }
            editor.define(editor.after_label(block), Op::Phi, ty, result, operands);
            decorations::inherit_precision(editor, id, None, result);
            descriptions
                .extend(self.variables[variable].declarations.iter().map(|&declared| (block, declared, result)));
        }
        // Only now is it known where the phis of each block end.
        let mut starts = Map::default();
        for (block, declaration, result) in descriptions {
            let at = *starts.entry(block).or_insert_with(|| editor.start_of(block));
            debug_info::add_value(editor, declaration, at, result);
        }
    }
}
