//! Records in the scopes of inlined code which call they came through.

use spirv_kit_ir::Location;

use crate::prelude::*;

/// Operands of `DebugScope` and `DebugInlinedAt`, counted from the set.
const SCOPE: usize = 2;
const SCOPE_INLINED_AT: usize = 3;
const OUTER_CALL: usize = 4;
/// The first line of a `DebugLine`.
const LINE_START: usize = 3;

pub(super) struct Scopes {
    call: Location,
    /// The new `DebugInlinedAt` for each in the callee; for [`Id::NONE`], that of the call itself.
    chains: Map<Id, Id>,
    /// The new `DebugScope` for each scope and chain in the callee.
    scopes: Map<[Id; 2], Inst>,
}

impl Scopes {
    pub(super) fn new(editor: &Editor, call: Inst) -> Self {
        Self { call: editor.location(call), chains: Map::default(), scopes: Map::default() }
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

    fn scope(&mut self, editor: &mut Editor, template: Inst) -> Option<Inst> {
        let inst = editor.inst(template);
        let key = [inst.id_at(SCOPE).present()?, inst.id_at(SCOPE_INLINED_AT)];
        if let Some(&known) = self.scopes.get(&key) {
            return Some(known);
        }
        let (set, number) = (inst.id_at(0), inst.word_at(1));
        let chain = self.chain(editor, key[1])?;
        let scope = editor.add_location_part(template, (set, number, key[0], chain));
        self.scopes.insert(key, scope);
        Some(scope)
    }

    /// A copy of a chain of calls with this call at its outer end.
    fn chain(&mut self, editor: &mut Editor, innermost: Id) -> Option<Id> {
        if !self.chains.contains_key(&Id::NONE) {
            self.chains.insert(Id::NONE, self.describe_call(editor)?);
        }
        let (mut link, mut missing) = (innermost, Vec::new());
        while !self.chains.contains_key(&link) {
            let def = editor.def(link).filter(|_| missing.len() < editor.inst_count())?;
            missing.push(def.handle());
            link = def.id_at(OUTER_CALL);
        }
        missing.into_iter().rev().try_fold(self.chains[&link], |outer, link| {
            let inst = editor.inst(link);
            let (id, ty, operands) = (inst.id(), inst.ty(), (inst.operands().get(..OUTER_CALL)?, outer).to_words());
            let copy = editor.add_value(At::Section(Section::Globals), Op::ExtInst, ty, operands);
            self.chains.insert(id, copy);
            Some(copy)
        })
    }

    fn describe_call(&self, editor: &mut Editor) -> Option<Id> {
        let inst = editor.inst(self.call.scope?);
        let (ty, set, kind) = (inst.ty(), inst.id_at(0), inst.ext_inst()?.0);
        let (scope, outer) = (inst.id_at(SCOPE).present()?, inst.id_at(SCOPE_INLINED_AT).present());
        let debug_line = self.call.debug_line.and_then(|line| editor.u32_value(editor.inst(line).id_at(LINE_START)));
        let line = debug_line.or(self.call.line.map(|line| editor.inst(line).word_at(1))).unwrap_or(0);
        // Only the newest set holds its numbers in constants.
        let line = if kind == ExtInstSet::ShaderDebugInfo { editor.u32_constant(line).0 } else { line };
        let operands = (set, ShaderDebugOp::DebugInlinedAt.0, line, scope, outer);
        Some(editor.add_value(At::Section(Section::Globals), Op::ExtInst, ty, operands))
    }
}
