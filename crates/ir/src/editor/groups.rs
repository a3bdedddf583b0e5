//! Replaces decoration groups by the decorations that they stand for, so that no pass has to look through one.
//!
//! A group may be applied twice, but most decorations may not be stated twice. So only those that are new are added.

use hashbrown::HashSet;
use spirv_kit_grammar::{Decoration, Op};

use super::Editor;
use crate::view::{self, AnyDecorate};
use crate::{EditError, Id, Inst, InstRef, Operands, Section, Words};

/// A struct, one of its members, and a decoration with its parameters.
type MemberDecoration = (Id, u32, Decoration, Words);

#[inline]
pub(super) fn is_group_op(op: Op) -> bool {
    matches!(op, Op::DecorationGroup | Op::GroupDecorate | Op::GroupMemberDecorate)
}

impl Editor {
    pub(super) fn flatten_decoration_groups(&mut self) {
        // A copy of an unknown decoration would be taken for a known one.
        let may_decorate_group = |inst: InstRef<'_>| {
            let target = inst.operands().first().copied().map(Id).unwrap_or_default();
            inst.block().is_none() && self.op_of(target) == Op::DecorationGroup
        };
        if self.unknown_insts().any(may_decorate_group) {
            return self.fail(EditError::UnknownInGroup);
        }

        let found = self.section(Section::Annotations).filter(|inst| is_group_op(inst.op()));
        let (groups, applications): (Vec<_>, Vec<_>) =
            found.map(Inst::from).partition(|&inst| self.inst(inst).op() == Op::DecorationGroup);
        let mut stated: HashSet<MemberDecoration> = self
            .views::<AnyDecorate>(Section::Annotations)
            .filter_map(|found| Some((found.target, found.member?, found.decoration, found.parameters.to_words())))
            .collect();
        for application in applications {
            let inst = self.inst(application);
            if let Some(view::GroupDecorate { decoration_group, targets, .. }) = inst.view() {
                let targets = targets.to_vec();
                for target in targets {
                    self.apply_group(decoration_group, target);
                }
            } else if let Some(view::GroupMemberDecorate { decoration_group, targets, .. }) = inst.view() {
                let members = targets.as_chunks().0.to_vec();
                self.apply_group_to_members(decoration_group, &members, &mut stated);
            }
            self.remove(application);
        }
        for group in groups {
            self.remove(group);
        }
    }

    fn apply_group(&mut self, group: Id, target: Id) {
        let content = |found: AnyDecorate<'_>| (found.member, found.decoration, found.parameters.to_words());
        let existing: Vec<_> = self.decorations(target).map(content).collect();
        self.copy_annotations(group, target, |inst| {
            inst.view().is_some_and(|found| !existing.contains(&content(found)))
        });
    }

    fn apply_group_to_members(&mut self, group: Id, members: &[[u32; 2]], stated: &mut HashSet<MemberDecoration>) {
        let decorations: Vec<_> =
            self.decorations(group).map(|found| (found.decoration, found.parameters.to_words())).collect();
        for &[structure, member] in members {
            for (decoration, parameters) in &decorations {
                if stated.insert((Id(structure), member, *decoration, parameters.clone())) {
                    self.decorate_member(Id(structure), member, *decoration, parameters);
                }
            }
        }
    }
}
