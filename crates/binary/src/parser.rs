//! A walk over a binary's instructions that allocates nothing.

use spirv_kit_grammar::Op;
use spirv_kit_ir::{Header, Id};

use crate::{ByteOrder, Error, header};

/// Splits a binary into instructions, checking only their lengths. It ends after its first error.
#[derive(Clone, Debug)]
#[must_use = "iterators are lazy"]
pub struct Parser<'a> {
    header: Header,
    order: ByteOrder,
    rest: &'a [u32],
    word_offset: usize,
}

impl<'a> Parser<'a> {
    /// Reads the header.
    ///
    /// # Errors
    /// If the words do not start with one.
    pub fn new(words: &'a [u32]) -> Result<Self, Error> {
        let (header, order) = header::parse(words, words.len())?;
        Ok(Self { header, order, rest: &words[Header::WORDS..], word_offset: Header::WORDS })
    }

    /// The module's header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The byte order of the words that were given.
    pub fn byte_order(&self) -> ByteOrder {
        self.order
    }
}

impl<'a> Iterator for Parser<'a> {
    type Item = Result<RawInst<'a>, Error>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let stated = (self.order.to_native(*self.rest.first()?) >> 16) as usize;
        let (word_offset, present) = (self.word_offset, self.rest.len());
        let Some(words) = self.rest.split_off(..stated).filter(|words| !words.is_empty()) else {
            self.rest = &[];
            return Some(Err(Error::BadLength { word_offset, stated, present }));
        };
        self.word_offset += stated;
        Some(Ok(RawInst { words, order: self.order, word_offset }))
    }
}

impl std::iter::FusedIterator for Parser<'_> {}

/// One instruction in a binary, known to the grammar or not.
#[derive(Clone, Copy, Debug)]
pub struct RawInst<'a> {
    words: &'a [u32],
    order: ByteOrder,
    word_offset: usize,
}

impl<'a> RawInst<'a> {
    /// The opcode.
    #[inline]
    pub fn op(&self) -> Op {
        Op(self.order.to_native(self.words[0]) as u16)
    }

    /// Where it starts in the binary, in words.
    pub fn word_offset(&self) -> usize {
        self.word_offset
    }

    /// All its words, in this machine's byte order.
    #[inline]
    pub fn words(&self) -> impl ExactSizeIterator<Item = u32> + use<'a> {
        let order = self.order;
        self.words.iter().map(move |&word| order.to_native(word))
    }

    /// The result type, or [`Id::NONE`].
    pub fn ty(&self) -> Id {
        self.words().nth(1).filter(|_| self.op().shape().has_type).map_or(Id::NONE, Id)
    }

    /// The result id, or [`Id::NONE`].
    pub fn id(&self) -> Id {
        let shape = self.op().shape();
        self.words().nth(1 + usize::from(shape.has_type)).filter(|_| shape.has_result).map_or(Id::NONE, Id)
    }

    /// The words after the result type and result id.
    pub fn operands(&self) -> impl ExactSizeIterator<Item = u32> + use<'a> {
        let shape = self.op().shape();
        self.words().skip(1 + usize::from(shape.has_type) + usize::from(shape.has_result))
    }
}
