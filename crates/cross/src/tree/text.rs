//! Interned strings: names, and the words of the target language.

use std::hash::{BuildHasher, Hasher};
use std::ops::{Index, Range};

use foldhash::fast::FixedState;
use hashbrown::{HashTable, hash_table};

use super::Text;

pub(crate) struct Texts {
    buffer: String,
    entries: Vec<Entry>,
    table: HashTable<Text>,
}

struct Entry {
    span: Range<usize>,
    is_reserved: bool,
}

impl Texts {
    pub(super) fn with_capacity(count: usize) -> Self {
        let mut texts = Self {
            buffer: String::with_capacity(count * 12),
            entries: Vec::with_capacity(count),
            table: HashTable::with_capacity(count),
        };
        texts.intern("");
        texts
    }

    pub(crate) fn count(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn intern(&mut self, text: &str) -> Text {
        let Self { buffer, entries, table } = self;
        let hash = hash_of(text.as_bytes());
        let stored = |handle: &Text| &buffer.as_bytes()[entries[handle.index()].span.clone()];
        let is_it = |handle: &Text| stored(handle) == text.as_bytes();
        let handle = Text::new(entries.len());
        match table.entry(hash, is_it, |handle| hash_of(stored(handle))) {
            hash_table::Entry::Occupied(found) => return *found.get(),
            hash_table::Entry::Vacant(free) => free.insert(handle),
        };
        entries.push(Entry { span: buffer.len()..buffer.len() + text.len(), is_reserved: false });
        buffer.push_str(text);
        handle
    }

    /// Interns a word that the output uses, so that no name from the module can hide it.
    pub(crate) fn reserve(&mut self, text: &str) -> Text {
        let handle = self.intern(text);
        self.entries[handle.index()].is_reserved = true;
        handle
    }

    pub(crate) fn is_reserved(&self, text: Text) -> bool {
        self.entries[text.index()].is_reserved
    }
}

fn hash_of(text: &[u8]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    hasher.write(text);
    hasher.finish()
}

impl Index<Text> for Texts {
    type Output = str;

    fn index(&self, text: Text) -> &str {
        &self.buffer[self.entries[text.index()].span.clone()]
    }
}

impl Text {
    pub(crate) fn is_empty(self) -> bool {
        self == Self::default()
    }
}

/// `before`, a number in decimal and `after`. It is several times as fast as `format!`.
pub(crate) fn numbered(before: &str, number: u32, after: &str) -> String {
    joined([before, itoa::Buffer::new().format(number), after])
}

/// Three short strings as one. It is faster than `concat`, which is made for any number of them.
pub(crate) fn joined([first, second, third]: [&str; 3]) -> String {
    let mut all = String::with_capacity(first.len() + second.len() + third.len());
    all.push_str(first);
    all.push_str(second);
    if !third.is_empty() {
        all.push_str(third);
    }
    all
}
