//! Records in the scopes of inlined code which call they came through.
//!
//! The three debug-information sets have these operands in the same places, so the positions are those of the newest.

use spirv_kit_grammar::{ExtInstSet, ShaderDebugOp};
use spirv_kit_ir::Location;

use crate::debug_info;
use crate::prelude::*;
use crate::view::shader_debug::{DebugInlinedAt, DebugLine, DebugScope};

/// The debug scopes for the code of one inlined call.
pub(super) struct Scopes {
    call: Location,
    /// The `DebugInlinedAt` of the call itself, once it is needed.
    own_link: Option<Id>,
    /// The new `DebugInlinedAt` for each in the callee.
    chains: Map<Id, Id>,
    /// The new `DebugScope` for each scope and chain in the callee.
    scopes: Map<(Id, Option<Id>), Inst>,
}

impl Scopes {
    pub(super) fn new(editor: &Editor, call: Inst) -> Self {
        Self { call: editor.location(call), own_link: None, chains: Map::default(), scopes: Map::default() }
    }

    /// Gives `copy` the location of `original`, as seen from the caller.
    #[inline]
    pub(super) fn place(&mut self, editor: &mut Editor, original: Inst, copy: Inst) {
        if !editor.has_locations() {
            return;
        }
        let mut location = editor.location(original);
        if location == Location::default() {
            location = self.call;
        } else if let Some(scope) = location.scope {
            location.scope = Some(self.scope(editor, scope).unwrap_or(scope));
        }
        editor.set_location(copy, location);
    }

    /// The `DebugScope` that is like `template`, but inlined at this call.
    fn scope(&mut self, editor: &mut Editor, template: Inst) -> Option<Inst> {
        let inst = editor.inst(template);
        let lexical_scope = inst.id_at(DebugScope::SCOPE).present()?;
        let inlined_at = inst.id_at(DebugScope::INLINED_AT).present();
        if let Some(&known) = self.scopes.get(&(lexical_scope, inlined_at)) {
            return Some(known);
        }
        let view::AnyExtInst { set, instruction, .. } = inst.fields();
        let chain = self.chain(editor, inlined_at)?;
        let scope = editor.add_location_part(template, (set, instruction, lexical_scope, chain));
        self.scopes.insert((lexical_scope, inlined_at), scope);
        Some(scope)
    }

    /// A copy of a chain of calls with this call at its outer end.
    fn chain(&mut self, editor: &mut Editor, innermost: Option<Id>) -> Option<Id> {
        if self.own_link.is_none() {
            self.own_link = self.describe_call(editor);
        }
        // Walks outwards to the end of the chain, or to a link that has its copy already.
        let mut outer = self.own_link?;
        let mut missing = Vec::new();
        let mut next = innermost;
        while let Some(link) = next {
            if let Some(&copy) = self.chains.get(&link) {
                outer = copy;
                break;
            }
            // In an invalid module the chain can be a cycle.
            let def = editor.def(link).filter(|_| missing.len() < editor.inst_count())?;
            missing.push(def.handle());
            next = def.id_at(DebugInlinedAt::INLINED).present();
        }
        for link in missing.into_iter().rev() {
            let inst = editor.inst(link);
            let id = inst.id();
            let operands = (inst.operands().get(..DebugInlinedAt::INLINED)?, outer).to_words();
            outer = editor.add_value(At::Section(Section::Globals), Op::ExtInst, inst.ty(), operands);
            self.chains.insert(id, outer);
        }
        Some(outer)
    }

    /// Adds a `DebugInlinedAt` for the place of the call.
    fn describe_call(&self, editor: &mut Editor) -> Option<Id> {
        let inst = editor.inst(self.call.scope?);
        let ty = inst.ty();
        let set = debug_info::set_of(inst);
        let kind = inst.ext_inst()?.0;
        let scope = inst.id_at(DebugScope::SCOPE).present()?;
        let outer = inst.id_at(DebugScope::INLINED_AT).present();
        let debug_line =
            self.call.debug_line.and_then(|line| editor.u32_value(editor.inst(line).id_at(DebugLine::LINE_START)));
        let line = debug_line.or(self.call.line.map(|line| editor.inst(line).fields::<view::Line>().line)).unwrap_or(0);
        // Only the newest set holds its numbers in constants.
        let line = if kind == ExtInstSet::ShaderDebugInfo { editor.u32_constant(line).0 } else { line };
        let operands = (set, ShaderDebugOp::DebugInlinedAt.0, line, scope, outer);
        Some(editor.add_value(At::Section(Section::Globals), Op::ExtInst, ty, operands))
    }
}
