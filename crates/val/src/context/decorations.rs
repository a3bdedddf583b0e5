//! The decorations of each id and member, with groups resolved.

use std::num::NonZeroU32;

use spirv_kit_grammar::{BuiltIn, Decoration, LinkageType, Op};
use spirv_kit_ir::{Entity, Id, InstRef, Section, view};

use super::Context;
use crate::families::GroupApplication;
use crate::inst::annotation::GROUP_EXPANSION;
use crate::report::Check;

/// The decorations that groups may hand out, besides one for each word of the module.
const FREE_GROUP_DECORATIONS: usize = 1 << 20;

/// One decoration on one id or member.
#[derive(Clone, Copy)]
pub(crate) struct Decorated<'m> {
    pub(crate) target: Id,
    pub(crate) member: Option<u32>,
    pub(crate) kind: Decoration,
    pub(crate) parameters: &'m [u32],
    /// The instruction that names the decoration.
    pub(crate) inst: spirv_kit_ir::Inst,
    /// How many decorations of the same target start here.
    run: u32,
}

impl Decorated<'_> {
    /// The decorated id or member, for a message.
    pub(crate) fn describe(&self, cx: &Context) -> impl std::fmt::Display {
        std::fmt::from_fn(move |formatter| match self.member {
            Some(member) => write!(formatter, "member {member} of {}", cx.show(self.target)),
            None => write!(formatter, "{}", cx.show(self.target)),
        })
    }

    pub(crate) fn is_from_group(&self, cx: &Context) -> bool {
        cx.inst(self.inst).fields::<view::AnyDecorate>().target != self.target
    }

    /// The built-in that it makes its target, if it is `BuiltIn`.
    pub(crate) fn built_in(&self) -> Option<BuiltIn> {
        (self.kind == Decoration::BuiltIn).then(|| BuiltIn(self.value()))
    }

    /// The first parameter, or 0 for a decoration that has none.
    pub(crate) fn value(&self) -> u32 {
        self.parameters.first().copied().unwrap_or(0)
    }
}

impl<'m> Context<'m> {
    /// Gathers the decorations, sorted by target. A second pass hands those of each group to its targets.
    pub(super) fn index_decorations(&mut self) -> Check {
        let annotations = self.module.section(Section::Annotations);
        let mut all = Vec::with_capacity(span(annotations.clone()));
        let mut has_groups = false;
        for inst in annotations.clone() {
            match inst.view() {
                Some(view::AnyDecorate { target, member, decoration: kind, parameters, .. }) => {
                    all.push(Decorated { target, member, kind, parameters, inst: inst.handle(), run: 1 });
                }
                None => has_groups |= inst.op() == Op::DecorationGroup,
            }
        }
        self.store_decorations(all);
        if !has_groups {
            return Ok(());
        }
        let mut all = self.decorations.clone();
        // A group of n decorations applied to n targets would otherwise take memory quadratic in the module's size.
        let limit = FREE_GROUP_DECORATIONS + self.body().len();
        for application in annotations.filter_map(InstRef::view::<GroupApplication>) {
            let inst = application.inst;
            let shared = self.decorations(application.group);
            for (target, member) in application.targets() {
                all.extend(shared.iter().map(|&decoration| Decorated { target, member, ..decoration }));
                ensure!(self, inst, all.len() <= limit, GROUP_EXPANSION, "groups apply over {limit} decorations");
            }
        }
        self.store_decorations(all);
        Ok(())
    }

    fn store_decorations(&mut self, mut all: Vec<Decorated<'m>>) {
        // `Option` sorts `None` first, so the decorations of an id come before those of its members.
        all.sort_unstable_by_key(|each| (each.target, each.member, each.inst));
        let mut start = 0;
        for run in all.chunk_by_mut(|first, second| first.target == second.target) {
            run[0].run = run.len() as u32;
            self.ids[run[0].target].first_decoration = NonZeroU32::new(start + 1);
            start += run.len() as u32;
        }
        self.decorations = all;
    }

    /// Every decoration, by target. Those of a group appear on the group and on each of its targets.
    pub(crate) fn all_decorations(&self) -> &[Decorated<'m>] {
        &self.decorations
    }

    /// The decorations of an id, and after them those of its members, in order of member.
    #[inline]
    pub(crate) fn decorations(&self, id: Id) -> &[Decorated<'m>] {
        let Some(number) = self.ids[id].first_decoration else { return &[] };
        let from = &self.decorations[number.get() as usize - 1..];
        &from[..from[0].run as usize]
    }

    /// The decorations of one member of a structure.
    pub(crate) fn member_decorations(&self, ty: Id, member: u32) -> &[Decorated<'m>] {
        let all = self.decorations(ty);
        let from = &all[all.partition_point(|each| each.member < Some(member))..];
        &from[..from.iter().take_while(|each| each.member == Some(member)).count()]
    }

    /// A decoration of the id itself.
    #[inline]
    pub(crate) fn decoration(&self, id: Id, kind: Decoration) -> Option<&Decorated<'m>> {
        self.decorations(id).iter().take_while(|each| each.member.is_none()).find(|each| each.kind == kind)
    }

    /// Whether the id itself has a decoration.
    #[inline]
    pub(crate) fn is_decorated(&self, id: Id, kind: Decoration) -> bool {
        self.decoration(id, kind).is_some()
    }

    /// A decoration of one member of a structure.
    pub(crate) fn member_decoration(&self, ty: Id, member: u32, kind: Decoration) -> Option<&Decorated<'m>> {
        self.member_decorations(ty, member).iter().find(|each| each.kind == kind)
    }

    pub(crate) fn has_array_stride(&self, ty: Id) -> bool {
        self.is_decorated(ty, Decoration::ArrayStride) || self.is_decorated(ty, Decoration::ArrayStrideIdEXT)
    }

    /// Whether another module is to define the id.
    pub(crate) fn is_imported(&self, id: Id) -> bool {
        let linkage = self.decoration(id, Decoration::LinkageAttributes);
        // The linkage type follows a name of any length.
        linkage.is_some_and(|linkage| linkage.parameters.last() == Some(&LinkageType::Import.0))
    }

    /// Whether a variable is a descriptor heap.
    pub(crate) fn is_heap(&self, id: Id) -> bool {
        matches!(self.built_in(id), Some(BuiltIn::SamplerHeapEXT | BuiltIn::ResourceHeapEXT))
    }

    /// The built-in that the id itself is.
    pub(crate) fn built_in(&self, id: Id) -> Option<BuiltIn> {
        self.decoration(id, Decoration::BuiltIn).map(|found| BuiltIn(found.value()))
    }
}

/// How many instructions a section has. In a packed module the handles of its two ends tell.
fn span<'m>(mut insts: impl DoubleEndedIterator<Item = InstRef<'m>>) -> usize {
    let Some(first) = insts.next() else { return 0 };
    let last = insts.next_back().unwrap_or(first);
    last.handle().index() + 1 - first.handle().index()
}
