//! What stands before the type in a declaration.

use std::borrow::Cow;

use smallvec::SmallVec;

#[derive(Clone, Default)]
pub(super) struct Qualifiers {
    /// Those in `layout(…)`, each with its value if it has one.
    layout: SmallVec<[(Cow<'static, str>, Option<u32>); 3]>,
    /// Those after it. Before GLSL 420 and ESSL 310 the order is fixed: invariance, interpolation, storage.
    words: SmallVec<[&'static str; 3]>,
}

impl Qualifiers {
    pub(super) fn of_word(word: &'static str) -> Self {
        let mut qualifiers = Self::default();
        qualifiers.word(word);
        qualifiers
    }

    /// Adds `name` to the layout.
    pub(super) fn flag(&mut self, name: impl Into<Cow<'static, str>>) {
        self.layout.push((name.into(), None));
    }

    /// Adds `name = value` to the layout.
    pub(super) fn value(&mut self, name: &'static str, value: u32) {
        self.layout.push((name.into(), Some(value)));
    }

    pub(super) fn word(&mut self, word: &'static str) {
        self.words.push(word);
    }

    /// Writes them, with a space at the end if there are any.
    pub(super) fn write(&self, out: &mut String) {
        for (position, (name, value)) in self.layout.iter().enumerate() {
            out.extend([if position == 0 { "layout(" } else { ", " }, name]);
            if let Some(value) = value {
                out.extend([" = ", itoa::Buffer::new().format(*value)]);
            }
        }
        if !self.layout.is_empty() {
            out.push_str(") ");
        }
        self.words.iter().for_each(|word| out.extend([word, " "]));
    }
}
