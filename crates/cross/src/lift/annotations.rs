//! Names and decorations, by target.

use spirv_kit_grammar::Decoration;
use spirv_kit_ir::view::{self, AnyDecorate, MemberName, Name};
use spirv_kit_ir::{Id, IdMap, Section};

use crate::collections::HashMap;
use crate::error::Result;
use crate::limits::MAX_NAME;
use crate::tree::{Decorations, Flags, Program, Text};

/// Few modules name more members than this.
const USUAL_MEMBERS: usize = 28;

#[derive(Clone, Copy)]
struct Entry {
    member: Option<u32>,
    decoration: Decoration,
    value: u32,
    /// One more than the index of the target's entry before this; zero at the end.
    next: u32,
}

pub(super) struct Annotations {
    heads: IdMap<u32>,
    entries: Vec<Entry>,
    member_names: HashMap<(Id, u32), Text>,
}

impl Annotations {
    /// Also fills in the program's `source_names`.
    pub(super) fn new(program: &mut Program<'_>) -> Result<Self> {
        let module = program.module;
        let mut this = Self {
            heads: module.id_map(),
            entries: Vec::with_capacity(module.inst_count() / 8 + 16),
            member_names: HashMap::default(),
        };
        let mut buffer = String::new();
        for inst in module.section(Section::Names) {
            if let Some(name) = inst.view::<Name>() {
                program.source_names[name.target] = program.texts.intern(identifier(name.name, &mut buffer));
            } else if let Some(name) = inst.view::<MemberName>() {
                let text = program.texts.intern(identifier(name.name, &mut buffer));
                if this.member_names.is_empty() {
                    this.member_names.reserve(USUAL_MEMBERS);
                }
                this.member_names.insert((name.ty, name.member), text);
            }
        }
        for inst in module.section(Section::Annotations) {
            if let Some(AnyDecorate { target, member, decoration, parameters, .. }) = inst.view() {
                this.push(
                    target,
                    Entry { member, decoration, value: parameters.first().copied().unwrap_or(0), next: 0 },
                );
            } else if let Some(view::GroupDecorate { decoration_group, targets, .. }) = inst.view() {
                this.apply_group(program, decoration_group, targets.iter().map(|&target| (target, None)))?;
            } else if let Some(view::GroupMemberDecorate { decoration_group, targets, .. }) = inst.view() {
                let members = targets.as_chunks().0.iter().map(|&[target, member]| (Id(target), Some(member)));
                this.apply_group(program, decoration_group, members)?;
            }
        }
        Ok(this)
    }

    fn apply_group(
        &mut self,
        program: &Program<'_>,
        group: Id,
        targets: impl ExactSizeIterator<Item = (Id, Option<u32>)>,
    ) -> Result<()> {
        let decorations = self.of(group);
        program.spend(self.entries(group).count() + decorations.iter().count() * targets.len())?;
        for (target, member) in targets {
            for (decoration, value) in decorations.iter() {
                self.push(target, Entry { member, decoration, value, next: 0 });
            }
        }
        Ok(())
    }

    fn push(&mut self, target: Id, entry: Entry) {
        self.entries.push(Entry { next: self.heads[target], ..entry });
        self.heads[target] = self.entries.len() as u32;
    }

    fn entries(&self, target: Id) -> impl Iterator<Item = &Entry> {
        let entry = |link: u32| self.entries.get((link as usize).checked_sub(1)?);
        std::iter::successors(entry(self.heads[target]), move |last| entry(last.next))
    }

    pub(super) fn of(&self, target: Id) -> Decorations {
        let mut all = Decorations::default();
        for entry in self.entries(target).filter(|entry| entry.member.is_none()) {
            all.set(entry.decoration, entry.value);
        }
        all
    }

    /// Each decoration of a member of `target`, with the member's index.
    pub(super) fn of_members(&self, target: Id) -> impl Iterator<Item = (u32, Decoration, u32)> {
        self.entries(target).filter_map(|entry| Some((entry.member?, entry.decoration, entry.value)))
    }

    pub(super) fn member_name(&self, target: Id, member: u32) -> Text {
        self.member_names.get(&(target, member)).copied().unwrap_or_default()
    }

    /// The decorations of a value that expressions keep.
    pub(super) fn flags(&self, value: Id) -> Flags {
        let mut flags = Flags::default();
        for entry in self.entries(value) {
            match entry.decoration {
                Decoration::RelaxedPrecision => flags.insert(Flags::RELAXED),
                Decoration::NoContraction => flags.insert(Flags::PRECISE),
                Decoration::NonUniform => flags.insert(Flags::NON_UNIFORM),
                Decoration::NoSignedWrap => flags.insert(Flags::NO_SIGNED_WRAP),
                _ => {}
            }
        }
        flags
    }
}

const UNDERSCORE: u8 = 1;
const ILLEGAL: u8 = 2;

/// For each byte, one of the two above, or zero for a letter or digit.
const CLASSES: [u8; 256] = {
    let mut classes = [ILLEGAL; 256];
    let mut byte = 0_u8;
    while byte.is_ascii() {
        if byte.is_ascii_alphanumeric() {
            classes[byte as usize] = 0;
        }
        byte += 1;
    }
    classes[b'_' as usize] = UNDERSCORE;
    classes
};

/// Whether a name is an identifier as it is. Most are, so the loop does not look for an early way out.
fn is_plain(name: &[u8]) -> bool {
    let mut flaws = 0;
    let mut previous = 0;
    for &byte in name {
        let class = CLASSES[usize::from(byte)];
        flaws |= class & (previous | ILLEGAL);
        previous = class;
    }
    flaws == 0 && name.len() <= MAX_NAME && name.first().is_some_and(|first| !first.is_ascii_digit()) && name != b"_"
}

/// `name` up to a mangled signature, with letters, digits and single underscores only, and no digit first.
pub(super) fn identifier<'b>(name: &'b [u8], buffer: &'b mut String) -> &'b str {
    if is_plain(name)
        && let Ok(name) = str::from_utf8(name)
    {
        return name;
    }
    if name.is_empty() {
        return "";
    }
    buffer.clear();
    buffer.reserve(MAX_NAME);
    for &byte in name.iter().take_while(|&&byte| byte != b'(').take(MAX_NAME) {
        if byte.is_ascii_digit() && buffer.is_empty() {
            buffer.push('_');
        }
        if byte.is_ascii_alphanumeric() {
            buffer.push(byte.into());
        } else if !buffer.ends_with('_') {
            buffer.push('_');
        }
    }
    if buffer == "_" { "" } else { buffer }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_identifiers() {
        let cases =
            [("a_b1", "a_b1"), ("_a", "_a"), ("a__b", "a_b"), ("1a", "_1a"), ("f(vf4;", "f"), ("é.x", "_x"), ("_", "")];
        for (name, expected) in cases {
            assert_eq!(identifier(name.as_bytes(), &mut String::new()), expected);
        }
    }
}
