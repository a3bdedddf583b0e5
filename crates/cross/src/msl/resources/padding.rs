//! Fills the ids of an argument buffer that the entry point does not use, so that the others keep their places.

use std::collections::BTreeMap;
use std::ops::Range;

use super::slots::index_in;
use crate::error::Result;
use crate::msl::metal::{Metal, Placeholder};
use crate::msl::{MslBinding, MslDescriptorKind, MslTable};
use crate::tree::{Program, Var};
use crate::{Error, ErrorKind};

pub(super) struct ArgumentBuffer {
    pub(super) var: Var,
    /// The ids that members have, from start to end.
    taken: BTreeMap<u32, u32>,
}

impl ArgumentBuffer {
    pub(super) fn new(var: Var) -> Self {
        Self { var, taken: BTreeMap::new() }
    }

    pub(super) fn take(&mut self, ids: Range<u32>) {
        self.taken.insert(ids.start, ids.end);
    }

    /// The first id of its last member.
    pub(super) fn last_member(&self) -> u32 {
        self.taken.last_key_value().map_or(0, |(&first, _)| first)
    }

    /// The first run of these ids that no member has.
    fn first_gap(&self, ids: Range<u32>) -> Option<Range<u32>> {
        let earlier = self.taken.range(..ids.start).next_back();
        let mut start = earlier.map_or(ids.start, |(_, &end)| end.max(ids.start));
        for (&first, &end) in self.taken.range(ids.start..) {
            if first > start || start >= ids.end {
                return Some(start..first.min(ids.end)).filter(|gap| !gap.is_empty());
            }
            start = start.max(end);
        }
        Some(start..ids.end).filter(|gap| !gap.is_empty())
    }

    /// Adds members of one kind at those of these ids that have none.
    pub(super) fn fill(
        &mut self,
        program: &mut Program<'_>,
        metal: &mut Metal<'_>,
        mut ids: Range<u32>,
        table: MslTable,
    ) {
        while let Some(gap) = self.first_gap(ids.clone()) {
            program.texts.reserve(&format!("spvUnused{}", gap.start));
            metal.placeholders.push(Placeholder { buffer: self.var, id: gap.start, count: gap.end - gap.start, table });
            ids.start = gap.end;
            self.take(gap);
        }
    }

    /// Fills every gap before the last member with what the host binds there.
    pub(super) fn pad(&mut self, program: &mut Program<'_>, metal: &mut Metal<'_>, set: u32) -> Result<()> {
        let end = self.last_member();
        let stage = program.entry.stage;
        let is_member = |own: &&MslBinding| {
            own.set == set && own.holds_for(stage) && own.binding != MslBinding::ARGUMENT_BUFFER_BINDING
        };
        for binding in metal.options.bindings.iter().filter(is_member) {
            let tables: &[MslTable] = match binding.kind {
                MslDescriptorKind::Unknown => &[],
                MslDescriptorKind::Buffer => &[MslTable::Buffer],
                MslDescriptorKind::Texture => &[MslTable::Texture],
                MslDescriptorKind::Sampler => &[MslTable::Sampler],
                MslDescriptorKind::CombinedImageSampler => &[MslTable::Texture, MslTable::Sampler],
            };
            for &table in tables {
                let first = index_in(binding, table);
                self.fill(program, metal, first..first.saturating_add(binding.count.max(1)).min(end), table);
            }
        }
        self.first_gap(0..end).map_or(Ok(()), |gap| {
            let message =
                format_args!("no binding says what is at id {} of the argument buffer of set {set}", gap.start);
            Err(Error::new(ErrorKind::Options, message))
        })
    }
}
