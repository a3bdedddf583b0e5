//! The name of each id, kept in one arena so that printing an id is one copy.

use std::fmt;

use spirv_kit_ir::{Id, IdMap, Module};

use crate::number::{push_start, write_word};

/// Names up to this long are copied as a block of this size, which is faster than copying them exactly.
const BLOCK: usize = 32;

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
}

/// A name's place in the arena; empty for an id that has none.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    pub(super) start: u32,
    pub(super) length: u32,
}

impl Span {
    #[inline]
    pub(super) fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }
}

impl Names {
    /// The friendly names of a module's ids.
    pub fn new(module: &Module) -> Self {
        super::friendly::name_all(module, Self::with_room_for(module)).finish()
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

    /// As [`raw`](Self::raw), but with each number spelled once, ahead of its uses.
    pub(super) fn numbered(module: &Module) -> Self {
        let mut names = Self::with_room_for(module);
        module.insts().map(|inst| inst.id()).filter(|&id| id != Id::NONE).for_each(|id| names.add_number(id));
        names.finish()
    }

    fn with_room_for(module: &Module) -> Self {
        Self { arena: Vec::with_capacity(module.inst_count() * 12 + BLOCK), spans: module.id_map() }
    }

    fn finish(mut self) -> Self {
        self.arena.extend_from_slice(&[0; BLOCK]);
        self
    }

    #[inline]
    pub(super) fn add_number(&mut self, id: Id) {
        let start = self.arena.len();
        write_number(&mut self.arena, id);
        self.spans[id] = Span { start: start as u32, length: (self.arena.len() - start) as u32 };
    }

    /// The length of an id's name with its `%`.
    #[inline]
    pub(super) fn length(&self, id: Id) -> usize {
        match self.spans[id].length {
            0 => 2 + id.0.max(1).ilog10() as usize,
            length => length as usize,
        }
    }

    #[inline(always)]
    pub(super) fn write(&self, out: &mut Vec<u8>, id: Id) {
        let range = self.spans[id].range();
        match self.arena.get(range.start..).and_then(<[u8]>::first_chunk::<BLOCK>) {
            Some(block) if (1..=BLOCK).contains(&range.len()) => push_start(out, block, range.len()),
            _ => self.write_exactly(out, id),
        }
    }

    fn write_exactly(&self, out: &mut Vec<u8>, id: Id) {
        match &self.arena[self.spans[id].range()] {
            [] => write_number(out, id),
            name => out.extend_from_slice(name),
        }
    }
}

/// Writes `%` and an id's number.
#[inline(always)]
fn write_number(out: &mut Vec<u8>, id: Id) {
    out.push(b'%');
    write_word(out, id.0);
}
