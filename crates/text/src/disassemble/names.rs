//! The name of each id, kept in one arena so that printing an id is one copy.

use std::fmt;

use spirv_kit_grammar::PaddedName;
use spirv_kit_ir::{Id, IdMap, Module};

use crate::number::{push_name, write_word};

/// What to call the ids of one module in text.
///
/// A friendly name comes from an id's first `OpName`, else from the built-in that it is decorated as,
/// else from the type or constant that it is: `%main`, `%gl_Position`, `%v4float`, `%int_n1`. Any other
/// id goes by its number. No two defined ids share a name.
#[derive(Clone, Debug, Default)]
pub struct Names {
    /// The names, each with its `%`, and then room for a whole block.
    pub(super) arena: Vec<u8>,
    pub(super) spans: IdMap<Span>,
    /// The ids that have a span.
    pub(super) named: Vec<Id>,
}

/// A name's place in the arena; empty for an id that has none. No name starts at 0.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    pub(super) start: u32,
    pub(super) length: u32,
}

impl Span {
    /// Whether the id has a name, or has been defined without one and so goes by its number.
    #[inline]
    pub(super) fn is_settled(self) -> bool {
        self.start != 0
    }

    #[inline]
    pub(super) fn settle(&mut self) {
        self.start = self.start.max(1);
    }

    #[inline]
    pub(super) fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }
}

impl Names {
    /// The friendly names of a module's ids.
    pub fn new(module: &Module) -> Self {
        super::friendly::name_all(module)
    }

    /// Calls every id by its number.
    pub fn raw() -> Self {
        Self::default()
    }

    /// An id with its `%`.
    pub fn show(&self, id: Id) -> impl fmt::Display + use<> {
        let mut name = Vec::new();
        self.write(&mut name, id);
        name.into_iter().map(char::from).collect::<String>()
    }

    /// Each id that does not go by its number, and its name with the `%`.
    pub(super) fn friendly(&self) -> impl Iterator<Item = (Id, PaddedName<'_>)> {
        self.named.iter().map(|&id| (id, self.padded(self.spans[id])))
    }

    #[inline(always)]
    pub(super) fn padded(&self, span: Span) -> PaddedName<'_> {
        PaddedName::new(&self.arena[span.start as usize..], span.length as usize)
    }

    /// The length of an id's name with its `%`.
    #[inline]
    pub(super) fn length(&self, id: Id) -> usize {
        match self.spans[id].length {
            0 => 2 + id.0.max(1).ilog10() as usize,
            length => length as usize,
        }
    }

    #[inline]
    pub(super) fn write(&self, out: &mut Vec<u8>, id: Id) {
        let span = self.spans[id];
        if span.length == 0 {
            out.push(b'%');
            write_word(out, id.0);
        } else {
            push_name(out, self.padded(span));
        }
    }
}
