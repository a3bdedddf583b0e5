//! Names and decorations by subject, in a table that can be edited.
//!
//! Invariant: a string is never moved or freed while the table lives, so that C can hold on to it.

use std::borrow::Cow;
use std::ffi::CStr;
use std::sync::Arc;

use spirv_kit_grammar::{Decoration, OperandKind};
use spirv_kit_ir::{Entity, Header, Id, IdMap, InstRef, Module, Section, Type, view, view_family};

/// What has a name and decorations: an id, or a member of a struct type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subject {
    /// The id.
    pub id: Id,
    /// The member's index.
    pub member: Option<u32>,
}

impl Subject {
    /// A member of the struct type `id`.
    pub fn member(id: Id, member: u32) -> Self {
        Self { id, member: Some(member) }
    }
}

impl From<Id> for Subject {
    fn from(id: Id) -> Self {
        Self { id, member: None }
    }
}

/// A name, or the first parameter of a decoration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Value {
    #[default]
    Nothing,
    Number(u32),
    /// A number, and which word of the parsed binary holds it.
    ParsedNumber {
        number: u32,
        offset: u32,
    },
    /// The string that starts at this word of the parsed binary.
    ParsedString(u32),
    /// The string with this position among those that were added.
    AddedString(u32),
}

impl Value {
    /// What the last `count` words of an instruction start with.
    #[inline]
    fn of_tail(inst: InstRef<'_>, count: usize) -> Self {
        let position = inst.words().len() - count;
        let offset = (inst.word_offset() + position) as u32;
        match inst.word_kinds().get(position) {
            None => Self::Nothing,
            Some(&OperandKind::LiteralString) => Self::ParsedString(offset),
            Some(_) => Self::ParsedNumber { number: inst.words()[position], offset },
        }
    }

    pub(super) fn number(self) -> Option<u32> {
        match self {
            Self::Number(number) | Self::ParsedNumber { number, .. } => Some(number),
            _ => None,
        }
    }
}

/// A position in `records` or `entries`. The first of each is a blank that stands for none.
type Link = u32;

#[derive(Clone, Copy, Debug, Default)]
struct Record {
    name: Value,
    /// The head of the list of its decorations. Each is there once and is one of the grammar's, so the list is short.
    decorations: Link,
    /// The first of the consecutive records of its members.
    members: Link,
    member_count: u32,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    decoration: Decoration,
    value: Value,
    next: Link,
}

#[derive(Clone, Debug)]
pub(super) struct Index {
    parsed: Arc<Module>,
    ids: IdMap<Link>,
    records: Vec<Record>,
    entries: Vec<Entry>,
    added: Vec<Arc<CStr>>,
}

impl Index {
    pub(super) fn new(module: &Arc<Module>) -> Self {
        // Names and decorations stand before the first type.
        let first_type = module.section(Section::Globals).next();
        let expected = first_type.map_or(0, |inst| inst.handle().index()) + 1;
        let mut index = Self {
            parsed: Arc::clone(module),
            ids: module.id_map(),
            records: Vec::with_capacity(expected),
            entries: Vec::with_capacity(expected),
            added: Vec::new(),
        };
        index.records.push(Record::default());
        index.entries.push(Entry { decoration: Decoration(0), value: Value::Nothing, next: 0 });
        for inst in module.section(Section::Names) {
            if let Some(name) = inst.view::<AnyName<'_>>() {
                let value = Value::of_tail(inst, inst.words_from(name.position).len());
                index.set_name(module, name.subject, value);
            }
        }
        for inst in module.section(Section::Annotations).filter(|inst| !inst.is_unknown()) {
            if let Some(view::AnyDecorate { target, member, decoration, parameters, .. }) = inst.view() {
                index.decorate(
                    module,
                    Subject { id: target, member },
                    decoration,
                    Value::of_tail(inst, parameters.len()),
                );
            } else if let Some(view::GroupDecorate { decoration_group, targets, .. }) = inst.view() {
                index.apply_group(module, decoration_group, targets.iter().map(|&target| target.into()));
            } else if let Some(view::GroupMemberDecorate { decoration_group, targets, .. }) = inst.view() {
                let members = targets.as_chunks().0.iter().map(|&[ty, member]| Subject::member(Id(ty), member));
                index.apply_group(module, decoration_group, members);
            }
        }
        index
    }

    /// The word of a group's decoration belongs to all its subjects, so none has it as its own number.
    fn apply_group(&mut self, module: &Module, group: Id, subjects: impl Iterator<Item = Subject>) {
        let shared = |value: Value| value.number().map_or(value, Value::Number);
        let applied =
            Vec::from_iter(self.decorations(group.into()).map(|(decoration, value)| (decoration, shared(value))));
        for subject in subjects {
            applied.iter().for_each(|&(decoration, value)| self.decorate(module, subject, decoration, value));
        }
    }

    /// Takes in the names and decorations of the ids from `first` on, which the driver has added to `module`.
    pub(super) fn add_new_ids(&mut self, module: &Module, first: Id) {
        for name in module.views::<AnyName<'_>>(Section::Names).filter(|name| name.subject.id >= first) {
            self.rename(module, name.subject, name.inst.string_at(name.position));
        }
        for found in module.views::<view::AnyDecorate<'_>>(Section::Annotations).filter(|found| found.target >= first) {
            let value = found.parameters.first().copied().map_or(Value::Nothing, Value::Number);
            self.decorate(module, Subject { id: found.target, member: found.member }, found.decoration, value);
        }
    }

    /// It is blank if the subject has nothing.
    #[inline]
    fn record(&self, subject: Subject) -> &Record {
        let whole = &self.records[self.ids[subject.id] as usize];
        match subject.member {
            None => whole,
            Some(member) if member < whole.member_count => &self.records[(whole.members + member) as usize],
            Some(_) => &self.records[0],
        }
    }

    /// Makes room for a subject, unless it is a member that `module` lacks.
    #[inline]
    fn place(&mut self, module: &Module, subject: Subject) -> Option<usize> {
        let link = &mut self.ids[subject.id];
        if *link == 0 {
            *link = self.records.len() as Link;
            self.records.push(Record::default());
        }
        let whole = *link as usize;
        let Some(member) = subject.member else { return Some(whole) };
        if self.records[whole].members == 0 {
            let Type::Struct { members } = module.ty(subject.id) else { return None };
            let first = self.records.len();
            self.records.resize(first + members.len(), Record::default());
            self.records[whole].members = first as Link;
            self.records[whole].member_count = members.len() as u32;
        }
        let Record { members, member_count, .. } = self.records[whole];
        (member < member_count).then(|| (members + member) as usize)
    }

    pub(super) fn name(&self, subject: Subject) -> &CStr {
        self.string(self.record(subject).name)
    }

    #[inline]
    fn links(&self, first: Link) -> impl Iterator<Item = usize> {
        let present = |link: Link| (link != 0).then_some(link as usize);
        std::iter::successors(present(first), move |&position| present(self.entries[position].next))
    }

    #[inline]
    pub(super) fn decorations(&self, subject: Subject) -> impl Iterator<Item = (Decoration, Value)> {
        let entries = self.links(self.record(subject).decorations).map(|position| self.entries[position]);
        entries.map(|entry| (entry.decoration, entry.value))
    }

    #[inline]
    pub(super) fn decoration(&self, subject: Subject, wanted: Decoration) -> Option<Value> {
        self.decorations(subject).find(|&(decoration, _)| decoration == wanted).map(|(_, value)| value)
    }

    /// It is empty unless the value is a string.
    pub(super) fn string(&self, value: Value) -> &CStr {
        match value {
            // A module outside an editor is packed, so its body is borrowed.
            Value::ParsedString(offset) if let Cow::Borrowed(body) = self.parsed.body() => {
                let bytes = bytemuck::cast_slice(&body[offset as usize - Header::WORDS..]);
                CStr::from_bytes_until_nul(bytes).unwrap_or_default()
            }
            Value::AddedString(position) => &self.added[position as usize],
            _ => c"",
        }
    }

    /// `text` ends at its first zero byte.
    pub(super) fn add_string(&mut self, text: &[u8]) -> Value {
        let ended = [text, &[0]].concat();
        self.added.push(CStr::from_bytes_until_nul(&ended).unwrap_or_default().into());
        Value::AddedString(self.added.len() as u32 - 1)
    }

    #[inline]
    fn set_name(&mut self, module: &Module, subject: Subject, name: Value) {
        if let Some(record) = self.place(module, subject) {
            self.records[record].name = name;
        }
    }

    pub(super) fn rename(&mut self, module: &Module, subject: Subject, name: &[u8]) {
        let name = self.add_string(name);
        self.set_name(module, subject, name);
    }

    #[inline]
    pub(super) fn decorate(&mut self, module: &Module, subject: Subject, decoration: Decoration, value: Value) {
        let Some(record) = self.place(module, subject) else { return };
        let next = self.records[record].decorations;
        let old = self.links(next).find(|&position| self.entries[position].decoration == decoration);
        match old {
            Some(position) => self.entries[position].value = value,
            None => {
                self.records[record].decorations = self.entries.len() as Link;
                self.entries.push(Entry { decoration, value, next });
            }
        }
    }

    pub(super) fn undecorate(&mut self, module: &Module, subject: Subject, unwanted: Decoration) {
        let kept = Vec::from_iter(self.decorations(subject).filter(|&(decoration, _)| decoration != unwanted));
        let Some(record) = self.place(module, subject) else { return };
        self.records[record].decorations = 0;
        kept.into_iter().for_each(|(decoration, value)| self.decorate(module, subject, decoration, value));
    }
}

view_family! {
    /// The name of an id or of a member, whose string starts at the operand `position`.
    struct AnyName<'m> { subject: Subject, position: usize }
    view::Name => { target; subject = Subject::from(target), position = view::Name::NAME },
    view::MemberName => { ty, member; subject = Subject::member(ty, member), position = view::MemberName::NAME },
}
