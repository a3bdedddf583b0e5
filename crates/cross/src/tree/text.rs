//! Interned strings: names, and the words of the target language.

use std::hash::BuildHasher;
use std::ops::{Index, Range};

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use super::Text;

pub(crate) struct Texts {
    buffer: String,
    spans: Vec<Range<usize>>,
    reserved: Vec<bool>,
    table: HashTable<Text>,
}

impl Texts {
    pub(super) fn new() -> Self {
        let mut texts = Self {
            buffer: String::with_capacity(512),
            spans: Vec::with_capacity(56),
            reserved: Vec::with_capacity(56),
            table: HashTable::with_capacity(56),
        };
        texts.intern("");
        texts
    }

    pub(crate) fn intern(&mut self, text: &str) -> Text {
        let Self { buffer, spans, reserved, table } = self;
        let hash = |text: &str| FixedState::default().hash_one(text);
        let stored = |handle: &Text| &buffer[spans[handle.index()].clone()];
        if let Some(&found) = table.find(hash(text), |handle| stored(handle) == text) {
            return found;
        }
        let handle = Text::new(spans.len());
        table.insert_unique(hash(text), handle, |handle| hash(stored(handle)));
        spans.push(buffer.len()..buffer.len() + text.len());
        buffer.push_str(text);
        reserved.push(false);
        handle
    }

    /// Interns a word that the output uses, so that no name from the module can hide it.
    pub(crate) fn reserve(&mut self, text: &str) -> Text {
        let handle = self.intern(text);
        self.reserved[handle.index()] = true;
        handle
    }

    pub(crate) fn is_reserved(&self, text: Text) -> bool {
        self.reserved[text.index()]
    }
}

impl Index<Text> for Texts {
    type Output = str;

    fn index(&self, text: Text) -> &str {
        &self.buffer[self.spans[text.index()].clone()]
    }
}

impl Text {
    pub(crate) fn is_empty(self) -> bool {
        self == Self::default()
    }
}
