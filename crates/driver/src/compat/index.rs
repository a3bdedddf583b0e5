//! Names and decorations by subject, in a table that can be edited.
//!
//! Invariant: a string is never moved or freed while the table lives, so that C can hold on to it.

use std::ffi::CStr;
use std::sync::Arc;

use hashbrown::HashMap;
use smallvec::SmallVec;
use spirv_kit_grammar::{Decoration, Op, OperandKind};
use spirv_kit_ir::{Header, Id, InstRef, Module, Section, view};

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

    /// One word, which hashes faster than the fields.
    fn key(self) -> u64 {
        u64::from(self.id.0) << 32 | u64::from(self.member.map_or(0, |member| member.saturating_add(1)))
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
    /// What starts at this word of the parsed binary: a number or a string.
    Parsed(u32),
    /// The string with this position among those that were added.
    Added(u32),
}

#[derive(Clone, Debug, Default)]
struct Record {
    name: Value,
    /// Each once. Only those of the grammar are kept, so the list is short.
    decorations: SmallVec<[(Decoration, Value); 2]>,
}

#[derive(Clone, Debug)]
pub(super) struct Index {
    parsed: Arc<Module>,
    /// Positions in `records`, by [`Subject::key`].
    positions: HashMap<u64, u32>,
    records: Vec<Record>,
    added: Vec<Arc<CStr>>,
}

/// Where the last `count` words of an instruction start.
fn tail(inst: InstRef<'_>, count: usize) -> Value {
    if count == 0 { Value::Nothing } else { Value::Parsed((inst.word_offset() + inst.words().len() - count) as u32) }
}

impl Index {
    pub(super) fn new(parsed: Arc<Module>) -> Self {
        let module = &*Arc::clone(&parsed);
        let names = module.section(Section::Names);
        let expected = names.clone().count().max(module.section(Section::Annotations).count() / 2) + 8;
        let mut index = Self {
            parsed,
            positions: HashMap::with_capacity(expected),
            records: Vec::with_capacity(expected),
            added: Vec::new(),
        };
        for inst in names {
            if let Some(view::Name { target, .. }) = inst.view() {
                index.set_name(target.into(), tail(inst, inst.words_from(view::Name::NAME).len()));
            } else if let Some(view::MemberName { ty, member, .. }) = inst.view() {
                index.set_name(Subject::member(ty, member), tail(inst, inst.words_from(view::MemberName::NAME).len()));
            }
        }
        for inst in module.section(Section::Annotations).filter(|inst| !inst.is_unknown()) {
            if let Some(view::AnyDecorate { target, member, decoration, parameters, .. }) = inst.view() {
                index.decorate(Subject { id: target, member }, decoration, tail(inst, parameters.len()));
            } else if let Some(view::GroupDecorate { decoration_group, targets, .. }) = inst.view() {
                index.apply_group(decoration_group, targets.iter().map(|&target| target.into()));
            } else if let Some(view::GroupMemberDecorate { decoration_group, targets, .. }) = inst.view() {
                let members = targets.as_chunks().0.iter().map(|&[ty, member]| Subject::member(Id(ty), member));
                index.apply_group(decoration_group, members);
            }
        }
        index
    }

    /// The word of a group's decoration belongs to all its subjects, so none has it as its own number.
    fn apply_group(&mut self, group: Id, subjects: impl Iterator<Item = Subject>) {
        let applied = self.decorations(group.into()).iter().map(|&(decoration, value)| match value {
            Value::Parsed(_) if !takes_string(decoration) => {
                (decoration, Value::Number(self.number(value).unwrap_or(0)))
            }
            _ => (decoration, value),
        });
        let applied = Vec::from_iter(applied);
        for subject in subjects {
            applied.iter().for_each(|&(decoration, value)| self.decorate(subject, decoration, value));
        }
    }

    /// Takes in the names and decorations of the ids from `first` on, which the driver has added to `module`.
    pub(super) fn add_new_ids(&mut self, module: &Module, first: Id) {
        for inst in module.section(Section::Names).chain(module.section(Section::Annotations)) {
            let (subject, name) = match inst.op() {
                Op::Name => {
                    let view::Name { target, name, .. } = inst.fields();
                    (Subject::from(target), name)
                }
                Op::MemberName => {
                    let view::MemberName { ty, member, name, .. } = inst.fields();
                    (Subject::member(ty, member), name)
                }
                _ => {
                    if let Some(found) = inst.view::<view::AnyDecorate<'_>>().filter(|found| found.target >= first) {
                        let value = found.parameters.first().copied().map_or(Value::Nothing, Value::Number);
                        self.decorate(Subject { id: found.target, member: found.member }, found.decoration, value);
                    }
                    continue;
                }
            };
            if subject.id >= first {
                self.rename(subject, name);
            }
        }
    }

    fn record(&self, subject: Subject) -> Option<&Record> {
        self.positions.get(&subject.key()).map(|&position| &self.records[position as usize])
    }

    fn record_mut(&mut self, subject: Subject) -> &mut Record {
        let position = *self.positions.entry(subject.key()).or_insert_with(|| {
            self.records.push(Record::default());
            self.records.len() as u32 - 1
        });
        &mut self.records[position as usize]
    }

    pub(super) fn name(&self, subject: Subject) -> &CStr {
        self.record(subject).map_or(c"", |record| self.string(record.name))
    }

    pub(super) fn decorations(&self, subject: Subject) -> &[(Decoration, Value)] {
        self.record(subject).map_or(&[], |record| &record.decorations)
    }

    pub(super) fn decoration(&self, subject: Subject, wanted: Decoration) -> Option<Value> {
        self.decorations(subject).iter().find(|&&(decoration, _)| decoration == wanted).map(|&(_, value)| value)
    }

    pub(super) fn number(&self, value: Value) -> Option<u32> {
        match value {
            Value::Number(number) => Some(number),
            Value::Parsed(offset) => self.words_at(offset).first().copied(),
            Value::Nothing | Value::Added(_) => None,
        }
    }

    pub(super) fn string(&self, value: Value) -> &CStr {
        match value {
            Value::Parsed(offset) => {
                CStr::from_bytes_until_nul(bytemuck::cast_slice(self.words_at(offset))).unwrap_or_default()
            }
            Value::Added(position) => &self.added[position as usize],
            Value::Nothing | Value::Number(_) => c"",
        }
    }

    /// A module outside an editor is packed, so its body is borrowed.
    fn words_at(&self, offset: u32) -> &[u32] {
        match self.parsed.body() {
            std::borrow::Cow::Borrowed(body) => &body[offset as usize - Header::WORDS..],
            std::borrow::Cow::Owned(_) => &[],
        }
    }

    /// `text` ends at its first zero byte.
    pub(super) fn add_string(&mut self, text: &[u8]) -> Value {
        let ended = [text, &[0]].concat();
        self.added.push(CStr::from_bytes_until_nul(&ended).unwrap_or_default().into());
        Value::Added(self.added.len() as u32 - 1)
    }

    fn set_name(&mut self, subject: Subject, name: Value) {
        self.record_mut(subject).name = name;
    }

    pub(super) fn rename(&mut self, subject: Subject, name: &[u8]) {
        let name = self.add_string(name);
        self.set_name(subject, name);
    }

    pub(super) fn decorate(&mut self, subject: Subject, decoration: Decoration, value: Value) {
        let decorations = &mut self.record_mut(subject).decorations;
        match decorations.iter_mut().find(|(own, _)| *own == decoration) {
            Some((_, old)) => *old = value,
            None => decorations.push((decoration, value)),
        }
    }

    pub(super) fn undecorate(&mut self, subject: Subject, decoration: Decoration) {
        self.record_mut(subject).decorations.retain(|(own, _)| *own != decoration);
    }
}

/// Whether a decoration's first parameter is a string.
pub(super) fn takes_string(decoration: Decoration) -> bool {
    let known = OperandKind::Decoration.enumerant(decoration.0);
    known.and_then(|known| known.parameters().first()).is_some_and(|first| first.kind == OperandKind::LiteralString)
}
