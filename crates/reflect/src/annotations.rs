//! Names and decorations by target, with decoration groups applied.

use std::borrow::Cow;

use hashbrown::HashMap;
use spirv_kit_ir::grammar::{Decoration, Op};
use spirv_kit_ir::view::{AnyDecorate, GroupDecorate, GroupMemberDecorate, MemberName, Name};
use spirv_kit_ir::{Id, Module, Section};

use crate::Error;
use crate::allowance::Allowance;

/// An id, or one of its members.
type Target = (Id, Option<u32>);

#[derive(Clone, Debug, Default)]
pub(crate) struct Annotations<'m> {
    names: HashMap<Target, &'m [u8]>,
    decorations: HashMap<(Target, Decoration), u32>,
}

impl<'m> Annotations<'m> {
    pub(crate) fn new(module: &'m Module, allowance: &mut Allowance) -> Result<Self, Error> {
        let mut annotations = Self::default();
        for inst in module.section(Section::Names) {
            let whole = inst.view::<Name<'m>>().map(|found| ((found.target, None), found.name));
            let member = inst.view::<MemberName<'m>>().map(|found| ((found.ty, Some(found.member)), found.name));
            annotations.names.extend(whole.or(member));
        }

        let mut groups = HashMap::<Id, Vec<(Decoration, u32)>>::new();
        for found in module.views::<AnyDecorate<'m>>(Section::Annotations) {
            let value = found.parameters.first().copied().unwrap_or(1);
            let is_new =
                annotations.decorations.insert(((found.target, found.member), found.decoration), value).is_none();
            if is_new && module.op_of(found.target) == Op::DecorationGroup {
                groups.entry(found.target).or_default().push((found.decoration, value));
            }
        }
        for inst in module.section(Section::Annotations) {
            let mut apply = |group: Id, target: (Id, Option<u32>)| {
                let applied = groups.get(&group).map_or(&[][..], Vec::as_slice);
                allowance.spend(applied.len())?;
                let decorations = applied.iter().map(|&(decoration, value)| ((target, decoration), value));
                annotations.decorations.extend(decorations);
                Ok::<_, Error>(())
            };
            if let Some(GroupDecorate { decoration_group, targets, .. }) = inst.view() {
                for &target in targets {
                    apply(decoration_group, (target, None))?;
                }
            } else if let Some(GroupMemberDecorate { decoration_group, targets, .. }) = inst.view() {
                for &[structure, member] in targets.as_chunks().0 {
                    apply(decoration_group, (Id(structure), Some(member)))?;
                }
            }
        }
        Ok(annotations)
    }

    pub(crate) fn name(&self, id: Id, member: Option<u32>) -> Option<Cow<'m, str>> {
        self.names.get(&(id, member)).filter(|name| !name.is_empty()).map(|name| String::from_utf8_lossy(name))
    }

    pub(crate) fn decoration(&self, id: Id, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&((id, member), decoration)).copied()
    }
}
